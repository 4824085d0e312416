"""What a stored result belongs to: the code and the settings that computed it."""

from collections.abc import Mapping

from heurika.running.fingerprint.code import is_code, same_digest
from heurika.running.fingerprint.parts import digest_parts

#: In place of the digest of a part that the code itself changes, such as a counter or a cache.
STATE = "state"


def has_own_code(*things: object) -> bool:
    """Whether any of these reaches a function of the user's, which may not bear running twice.

    >>> has_own_code(lambda x: x), has_own_code(sum, Fingerprint)
    (True, False)
    """
    return any(map(is_code, digest_parts({str(n): t for n, t in enumerate(things)}).values()))


class Fingerprint:
    """Digests of named functions, classes and objects, and of all that they reach.

    Only the user's own code counts. A library's is known by its name and its settings.

    >>> def scaled(factor):
    ...     return lambda x: factor * x
    >>> stored = Fingerprint({"function": scaled(2)}).record()
    >>> [Fingerprint({"function": scaled(factor)}).changes(stored) for factor in (2, 3)]
    [[], ['function > factor']]
    """

    def __init__(self, things: Mapping[str, object]) -> None:
        self._things = things
        self._digests = digest_parts(things)

    def changes(self, stored: Mapping[str, str]) -> list[str]:
        """The parts that differ from those of a record.

        A part that only one of the two has is not listed: it shows in the digest of what holds
        it, or else it came or went with a library's upgrade.
        """
        return [
            part
            for part, digest in self._digests.items()
            if stored.get(part, STATE) != STATE and not same_digest(stored[part], digest)
        ]

    def record(self, stored: Mapping[str, str] | None = None) -> dict[str, str]:
        """What to store in place of ``stored``. Store it again once the code has run.

        What has changed since this fingerprint was taken is the code's own state, and no longer
        counts. Nor does what ``stored`` has marked as state.
        """
        now, stored = digest_parts(self._things), stored or {}

        def is_state(part: str, digest: str) -> bool:
            moved = now.get(part, digest) != digest and not is_code(digest)
            return moved or stored.get(part) == STATE

        return {part: STATE if is_state(part, was) else was for part, was in self._digests.items()}

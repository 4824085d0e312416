"""The data files and programs that code names, and whether they have changed."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import FunctionType

from heurika.running.fingerprint import STATE
from heurika.running.fingerprint.code import instructions, is_own_file
from heurika.running.fingerprint.parts import digest_parts

#: A file of more bytes than this is known by its size and date.
LARGEST_READ = 2**25
#: A longer text is neither a path nor a command.
LONGEST_TEXT = 1000
#: More names than this are data, and looking for them all would be slow.
MOST_NAMES = 1000
_FILE = "file "


class NamedFiles:
    """The files that the strings and paths in the user's code may stand for.

    It is a guess: one of them may be a report that the function never reads. So a change is a
    reason to check a stored value, and not yet one to refuse it.
    """

    def __init__(self, things: Mapping[str, object], journal: Path | None) -> None:
        reached: list[object] = []
        digest_parts(things, reached.append)
        functions = [each for each in reached if type(each) is FunctionType]
        own = [each.__code__ for each in functions if is_own_file(each.__code__.co_filename)]
        constants = [s.argval for code in own for s in instructions(code) if "CONST" in s.opname]
        constants += [entry for each in constants if isinstance(each, tuple) for entry in each]
        names = dict.fromkeys(name for each in constants + reached for name in _names(each))
        self._names = sorted(islice(filter(str.isprintable, names), MOST_NAMES))
        sources = sorted({Path(code.co_filename).resolve() for code in own})
        homes = list(dict.fromkeys([Path.cwd(), *(source.parent for source in sources)]))
        within = (home / name for home in homes for name in self._names)
        self._folders = list(dict.fromkeys([*homes, *filter(os.path.isdir, within)]))
        self._ignored = {*sources, journal and journal.resolve()}
        self._digests = self._read()
        #: Set it once the stored values are taken to hold for the files as they now are.
        self.accepted = False

    def changes(self, stored: Mapping[str, str]) -> list[str]:
        """The names of the files that differ from those of a record."""
        return [
            key.removeprefix(_FILE)
            for key, digest in self._digests.items()
            if stored.get(key, STATE) not in (STATE, digest)
        ]

    def record(self, stored: Mapping[str, str]) -> dict[str, str]:
        """What to store in place of ``stored``. A file that has changed meanwhile is an output."""
        earlier = {key: digest for key, digest in stored.items() if key.startswith(_FILE)}
        record = earlier | self._digests if self.accepted else self._digests | earlier
        written = [key for key, now in self._read().items() if now != self._digests.get(key)]
        known = [key for key, digest in earlier.items() if digest == STATE]
        return dict(sorted((record | dict.fromkeys(written + known, STATE)).items()))

    def _read(self) -> dict[str, str]:
        digests = {}
        for name in self._names:
            with suppress(OSError, ValueError):  # it is no path, or may not be read
                found = next(filter(os.path.isfile, (f / name for f in self._folders)), None)
                program = len(name) > 2 and shutil.which(name)  # "w" is a mode
                if (path := found or program) and Path(path).resolve() not in self._ignored:
                    digests[_FILE + name] = _digest(Path(path))
        return digests


def _names(thing: object) -> list[str]:
    """A text and its words, since it may be a command."""
    if type(thing) is str or issubclass(type(thing), Path):
        text = str(thing)
        if len(text) <= LONGEST_TEXT:
            return [name.strip("\"'") for name in (text, *text.split())]
    return []


def _digest(path: Path) -> str:
    status = path.stat()
    if status.st_size > LARGEST_READ:
        return f"{status.st_size} {status.st_mtime_ns}"
    with path.open("rb") as file:
        return hashlib.sha256(file.read(status.st_size)).hexdigest()[:16]

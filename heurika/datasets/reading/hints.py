"""What a heading suggests, for what values cannot show: a batch looks like any other category."""

import re
import unicodedata
from collections.abc import Hashable
from enum import Enum
from functools import lru_cache

_NUMBER = r"(?: ?(?:id|no|nr|num|number|#|code|name|label|index))"
_ANY = r"(?:.* )?"
_DEVIATION = r"(?:std ?dev|stdev|std|sd|s d|sem|standard (?:deviation|error)|uncertainty|±|\+/)"
_ERROR = r"(?:err|error|errors|unc|sigma|σ|se|ci|ci95|dev|deviation|var|variance|rsd|cv)"
_AVERAGE = r"(?:mean|avg|average|median)"


class Hint(Enum):
    """Each is a pattern for the `words` of a heading."""

    COUNTER = (
        r"#|no|nr|s/n|sn|sl? no|idx|index|id|num|number|lfd nr"
        rf"|(?:row|run|entry|serial|exp|expt|experiment|test|trial|obs|observation|record|item|order"
        rf"|run order|std order|measurement|sample|specimen|point|versuch){_NUMBER}?"
    )
    BATCH = (
        rf"{_ANY}(?:batch|lot|wafer|ingot|lote){_NUMBER}?"
        rf"|(?:run|heat|melt|cast|plate|campaign|session|subject|patient){_NUMBER}?"
        rf"|(?:mix|cell|series|exp|experiment|trial|group|block){_NUMBER}"
    )
    SAMPLE = rf"{_ANY}(?:id|(?:sample|specimen|coupon){_NUMBER}?)|probe|name"
    SUBSTANCE = rf"{_ANY}(?:formula|compound|composition)s?"
    LABEL = rf"{_ANY}(?:name|material|alloy|label)s?"
    CLASS = rf"{_ANY}(?:class|label|category|type|kind|phase|species|cluster){_NUMBER}?"
    REMARK = (
        rf"{_ANY}(?:comment|note|remark|bemerkung(?:en)?|kommentar|doi|url|ref|reference|citation)s?"
        r"(?: \d+)?"
    )
    DATE = rf"{_ANY}(?:date|datum|fecha|timestamp|datetime)(?: .*)?"
    TIME = r"(?:elapsed )?(?:time|t|zeit|day|week|month|year|hour)s?(?: (?:s|min|h|d|no|number))?"

    def fits(self, name: Hashable) -> bool:
        """Whether the heading is of this kind.

        >>> [Hint.BATCH.fits(name) for name in ("Lot No.", "powderBatch", "batch_size")]
        [True, True, False]
        """
        return name not in _SYMBOLS and re.fullmatch(self.value, words(name)) is not None


#: Nitric oxide, tin and a temperature, which would pass for "no.", "s.n." and a time.
_SYMBOLS = ("NO", "Sn", "T")


@lru_cache(20_000, typed=True)
def words(name: Hashable) -> str:
    """A heading as lower-case words, less any unit in brackets."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", str(name)))
    text = re.sub(r"(?<=.)[\[(][^\])]*[\])]", " ", text)
    return " ".join(re.sub(r"[_.:-]", " ", text).casefold().split())


@lru_cache(20_000, typed=True)
def stem(name: Hashable) -> str:
    """What the headings of replicates share.

    >>> {stem(name) for name in ("strength_1", "Strength rep 2", "strength B", "mean strength")}
    {'strength'}
    """
    number = r"(?:\b(?:rep|replicate|run|trial|test) ?|#)?\d+\b|(?<=.) (?:[a-e]|i{1,3})\b"
    return " ".join(re.sub(rf"{number}|\b{_AVERAGE}\b", " ", words(name)).split())


def deviation_of(name: Hashable) -> str | None:
    """The `stem` of what the heading gives the deviation of, which is empty for a bare "SD".

    >>> [deviation_of(name) for name in ("y_std", "SD (MPa)", "error of yield", "sigma")]
    ['y', '', 'yield', None]

    Beside another word for a deviation, σ is what was measured, as a conductivity or a stress is:

    >>> [deviation_of(name) for name in ("σ error", "sigma_y SD", "σ y")]
    ['σ', 'sigma y', 'y']
    """
    symbol, _, after = words(name).partition(" ")
    if symbol in ("σ", "sigma") and re.search(rf"(?:^| )(?:{_DEVIATION}|{_ERROR})$", after):
        return stem(f"{symbol} {deviation_of(after) or ''}")
    rest, plain = re.subn(rf"(?:^| ){_DEVIATION}(?: of)?(?= |$)|±", " ", words(name))
    rest, other = re.subn(rf"(?:^| ){_ERROR}(?: of| in)?(?= |$)", " ", rest)
    return stem(rest) if plain or (other and stem(rest)) else None

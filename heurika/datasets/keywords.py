"""Messages about tables name the commands' options. Callers in Python also get the keywords."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from heurika.core.errors import InputError

_OPTION = re.compile(r"(?<!\S)--([a-z][a-z-]+)")
_SPELT_OTHERWISE = {"from": "candidates=", "no-sites": "sites=False"}


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Add a note to an error that names options. The commands print no notes."""
    try:
        yield
    except InputError as error:
        keywords = [
            f"{_SPELT_OTHERWISE.get(option, option.replace('-', '_') + '=')} for --{option}"
            for option in dict.fromkeys(_OPTION.findall(str(error)))
        ]
        if keywords:
            error.add_note(f"In Python, write {', '.join(keywords)}.")
        raise

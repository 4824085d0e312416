"""The works that a paragraph of method cites, by author and year."""

import re
from importlib.resources import files

_ENTRY = re.compile(r"^\s*(?=@)", re.MULTILINE)
_KEY = re.compile(r"@\w+\s*\{\s*([\w:./+-]+)\s*,")
_FIELD = re.compile(r'(\w+)\s*=\s*(\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|"[^"]*"|\d+)')
_MARKUP = re.compile(r"""\\[^\w\s]|\\[a-z](?=\{)|[{}\\"]""")


def bibtex_entries(bibtex: str) -> dict[str, str]:
    """Each entry's text by its key."""
    return {key[1]: entry.strip() for entry in _ENTRY.split(bibtex) if (key := _KEY.match(entry))}


def works(citations: str) -> list[str]:
    """Each paragraph, which is BibTeX or plain words. A blank line within an entry ends none."""
    found = [""]
    for paragraph in re.split(r"\n\s*\n", citations):
        is_open = _KEY.search(found[-1]) and found[-1].count("{") > found[-1].count("}")
        found.append(f"{found.pop()}\n{paragraph}" if is_open else paragraph)
    return [work if _KEY.search(work) else " ".join(work.split()) for work in found if work.strip()]


class References:
    """Collects what is cited.

    >>> references = References()
    >>> references.cite_own("varma2006")
    ' (Varma and Simon, 2006)'
    >>> references.entries()[0][:42]
    'Varma, Sudhir; Simon, Richard (2006). Bias'
    """

    def __init__(self) -> None:
        self._entries: dict[str, str] = {}

    def cite(self, citations: str) -> str:
        """The brackets that follow a name in the text. Plain words stand in them as they are."""
        cited = []
        for work in works(citations):
            self._entries |= (entries := bibtex_entries(work))
            fields = map(_fields, entries.values())
            cited += [f"{_short(each)}, {each.get('year', 'no date')}" for each in fields] or [work]
        return f" ({'; '.join(cited)})" if cited else ""

    def cite_own(self, key: str) -> str:
        """The same for one of the methods that heurika itself applies."""
        own = files(__package__).joinpath("references.bib").read_text(encoding="utf-8")
        return self.cite(bibtex_entries(own)[key])

    def entries(self) -> list[str]:
        return sorted(map(_line, map(_fields, self._entries.values())))

    def bibtex(self) -> str:
        return "\n".join(f"{entry}\n" for entry in self._entries.values())


def _fields(entry: str) -> dict[str, str]:
    found = _FIELD.findall(entry)
    return {name.lower(): " ".join(_MARKUP.sub("", text).split()) for name, text in found}


def _short(fields: dict[str, str]) -> str:
    authors = (fields.get("author") or fields.get("title") or "anonymous").split(" and ")
    names = [each.partition(",")[0] if "," in each else each.split()[-1] for each in authors]
    return f"{names[0]} et al." if len(names) > 2 else " and ".join(names)


def _line(fields: dict[str, str]) -> str:
    source = fields.get("journal") or fields.get("booktitle") or fields.get("publisher")
    place = [source, fields.get("volume"), fields.get("pages", "").replace("--", "–")]
    parts = [
        f"{fields.get('author', '').replace(' and ', '; ')} ({fields.get('year', 'no date')})",
        fields.get("title"),
        ", ".join(filter(None, place)),
        fields.get("doi") and f"doi:{fields['doi']}",
    ]
    return ". ".join(filter(None, parts))

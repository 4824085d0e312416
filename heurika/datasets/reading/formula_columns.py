"""Numeric descriptors of a column of chemical formulas."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from heurika.core.arrays import Indices, Mask
from heurika.core.errors import InputError
from heurika.core.wording import listed
from heurika.datasets.chemistry.descriptors import elemental
from heurika.datasets.chemistry.elements import ElementData, atomic_numbers, element_data
from heurika.datasets.chemistry.formulas import Composition, atoms, composition
from heurika.datasets.chemistry.sites import SITE_DESCRIPTORS, site_descriptors
from heurika.datasets.reading.headings import find
from heurika.datasets.reading.sheet import Sheet
from heurika.datasets.table import MADE

#: The key under which ``X.attrs`` holds the `FormulaDescriptors`.
ATTRIBUTE = "heurika.formula"

#: Sites are described where this share of the formulas are perovskites.
_MOSTLY = 0.8
#: A dash or a dot that has more than one reading, so that a note says which was taken.
_DOUBTFUL = re.compile(r"[-−–] ?[\d(]|\d[·⋅•∙]\d|\.\d+ ?H2O")
_MOST_SHOWN, _MOST_NAMED = 3, 30


@dataclass(frozen=True)
class FormulaDescriptors:
    """Which descriptors were made, of which column and from which data, to make them again.

    ``held`` has the elements of the table's formulas.
    """

    column: str
    descriptors: tuple[str, ...]
    elements: ElementData = field(default_factory=element_data, repr=False, compare=False)
    held: tuple[str, ...] = ()

    def apply(self, sheet: Sheet, name: Hashable) -> pd.DataFrame:
        """These descriptors for every row of the column ``name``; NaN where it is empty.

        Those of the sites are also NaN for a formula whose sites cannot be worked out.
        """
        filled = np.flatnonzero(pd.notna(sheet.text(name)))
        if not len(filled):
            raise sheet.fault(name, 0, "the formula is missing")
        sites = not set(self.descriptors).isdisjoint(SITE_DESCRIPTORS)
        made = _Compounds(sheet, name, filled, self.elements, sites).descriptors
        return made[list(self.descriptors)].set_axis(filled).reindex(range(len(sheet.rows)))


class _Compounds:
    """The ``descriptors`` of the formulas at these positions, with those of sites if ``sites``.

    ``firsts`` has each composition's first position, and ``spellings`` each row's formula as it is
    written there. ``siteless`` says by first position why a compound is no perovskite.
    """

    def __init__(
        self, sheet: Sheet, name: Hashable, positions: Indices, elements: ElementData, sites: bool
    ) -> None:
        cells, faults, first_of_row = sheet.cells(name).written(), [], []
        self.firsts: dict[Composition, int] = {}
        for position in positions.tolist():
            try:
                first_of_row.append(self.firsts.setdefault(composition(cells[position]), position))
            except InputError as error:
                faults.append(sheet.fault(name, position, str(error)))
        sheet.refuse(faults)
        made = pd.DataFrame(elemental(list(self.firsts), elements), list(self.firsts.values()))
        refused: dict[int, str] = {}
        if sites:
            made[list(SITE_DESCRIPTORS)], refused = site_descriptors(list(self.firsts), elements)
        self.siteless = {made.index[each]: cause for each, cause in refused.items()}
        self.descriptors = made.loc[first_of_row].reset_index(drop=True)
        self.spellings = [cells[first] for first in first_of_row]


def with_descriptors(
    X: pd.DataFrame, sheet: Sheet, name: Hashable, kept: Mask, sites: bool | None, wanted: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """X with descriptors of the ``kept`` formulas: those ``wanted``, or all that vary; and notes.

    Its index is each composition's first spelling. With ``sites=None``, the descriptors of
    perovskite sites are made if most formulas have them.
    """
    found = _Compounds(sheet, name, np.flatnonzero(kept), element_data(), sites is not False)
    made, cells = found.descriptors, np.array(sheet.text(name), object)
    # These notes show up a misreading, such as the boron and carbon of YBCO.
    held = tuple(symbol for symbol in atomic_numbers() if made[f"fraction_{symbol}"].any())
    notes = [f"The formulas hold {', '.join(held)}."]
    for formula in list(filter(_DOUBTFUL.search, cells[list(found.firsts.values())]))[:_MOST_SHOWN]:
        amounts = " ".join(f"{symbol}{amount:.4g}" for symbol, amount in atoms(formula).items())
        notes.append(f'"{formula}" was read as {amounts}.')
    fitting = 0 if sites is False else 1 - len(found.siteless) / len(found.firsts)
    if sites and not fitting:
        position, cause = min(found.siteless.items())
        cause = f'"{cells[position]}" does not fit the sites of a perovskite: {cause}'
        raise sheet.fault(name, position, f"{cause}; nor does any other, so give --no-sites")
    if sites or fitting >= _MOSTLY:
        notes.append("The formulas are perovskites, so their sites are described too.")
        if rows := [f"{cells[at]} in row {sheet.rows[at]}" for at in found.siteless]:
            notes.append(
                f"No sites could be worked out for {listed(rows, _MOST_NAMED)}; a model takes the "
                "median for their descriptors of sites, and --no-sites does without."
            )
    else:
        made = made.drop(columns=list(SITE_DESCRIPTORS), errors="ignore")
        if fitting > 0.5:
            count = len(found.siteless)
            notes.append(f"No site descriptors, since {count} formulas are no perovskites.")
    if respelt := np.count_nonzero(cells[kept] != found.spellings):
        notes.append(f"Rows of one composition share its first spelling ({respelt} renamed).")
    made = made.drop(columns=sheet.names, errors="ignore")  # the table's own column goes first
    if wanted:
        made = made[list(dict.fromkeys(find(each, [*made, *sheet.names]) for each in wanted))]
    elif len(made) > 1:
        made = made.loc[:, made.max() - made.min() > 1e-9]
    X = pd.concat([X.reset_index(drop=True), made], axis=1)
    X.index = pd.Index(found.spellings, name=name)
    X.attrs |= {ATTRIBUTE: FormulaDescriptors(str(name), tuple(made), held=held), MADE: tuple(made)}
    return X, [f'Made {made.shape[1]} descriptors of "{name}".', *notes]

"""Descriptors that any compound has, after Ward, Agrawal, Choudhary and Wolverton (2016).

The atoms of all compositions lie end to end in one array, and ``starts`` says where each begins.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.datasets.chemistry.elements import ElementData, atomic_numbers
from heurika.datasets.chemistry.formulas import Composition

STATES = ("lowest_state", "middle_state", "highest_state")
#: Charges are balanced among so many of the commonest elements.
BALANCED = 5
#: A formula unit of more atoms is taken for a solid solution.
MOST_ATOMS = 60


def elemental(compositions: Sequence[Composition], elements: ElementData) -> dict[str, Floats]:
    """Statistics of the elements' properties, the stoichiometry, and each element's fraction.

    >>> from heurika.datasets.chemistry.elements import element_data
    >>> made = elemental([(("H", 0.5), ("F", 0.5))], element_data())
    >>> made["mean_atomic_number"].tolist(), made["anion_atomic_number"].tolist()
    ([5.0], [9.0])
    """
    numbers = atomic_numbers()
    counts = np.array([len(each) for each in compositions])
    starts, owner = counts.cumsum() - counts, np.repeat(np.arange(len(counts)), counts)
    shares = np.array([share for each in compositions for _, share in each])
    element = np.array([numbers[symbol] - 1 for each in compositions for symbol, _ in each])
    values = np.column_stack(list(elements.properties.values()))[element]
    negativity = np.array(elements.properties["electronegativity"])[element]
    by_negativity = np.lexsort([negativity, owner])
    by_share = np.lexsort([-negativity, -shares, owner])
    cation, anion = by_negativity[starts], by_negativity[starts + counts - 1]

    def total(terms: Floats) -> Floats:
        return np.add.reduceat(terms, starts)

    means = total(shares[:, None] * values)
    others = shares.copy()
    others[anion[counts > 1]] = 0
    statistics = {
        "mean": means,
        "spread": np.sqrt(total(shares[:, None] * (values - means[owner]) ** 2)),
        "min": np.minimum.reduceat(values, starts),
        "max": np.maximum.reduceat(values, starts),
        "main": values[by_share[starts]],
        "anion": values[anion],
        "cation": values[cation],
        "cations": total(others[:, None] * values) / total(others)[:, None].clip(1e-300),
    }
    made = {
        f"{kind}_{name}": column
        for kind, columns in statistics.items()
        for name, column in zip(elements.properties, columns.T, strict=True)
    }
    made |= {
        "element_count": counts.astype(float),
        "mixing_entropy": -total(shares * np.log(shares.clip(1e-300))),
        "main_share": shares[by_share[starts]],
        "anion_share": shares[anion],
        "cation_share": shares[cation],
    }
    made |= _formula_unit(shares, starts, total(shares * (element + 1)))
    if set(STATES) <= elements.properties.keys():  # a model file of format 1 has none
        states = np.column_stack([elements.properties[name] for name in STATES])[element]
        states[anion] = states[anion, :1]
        places = np.arange(BALANCED)
        commonest = by_share[np.minimum(starts[:, None] + places, len(shares) - 1)]
        present = (places < counts[:, None])[..., None]
        made |= _charge_balance((shares[:, None] * states)[commonest] * present)
    fractions = np.zeros((len(numbers), len(counts)))
    fractions[element, owner] = shares
    # Rounded, so that a property which all the elements share has no spread at all.
    rounded = {name: np.round(column, 7) for name, column in made.items()}
    return rounded | {f"fraction_{symbol}": fractions[z - 1] for symbol, z in numbers.items()}


def _formula_unit(shares: Floats, starts: Indices, electrons: Floats) -> dict[str, Floats]:
    """The fewest atoms with whole amounts, and whether their electrons can all pair."""
    atoms = np.full(len(starts), MOST_ATOMS + 1.0)
    for count in range(MOST_ATOMS, 0, -1):
        amounts = shares * count
        atoms[np.logical_and.reduceat(np.abs(amounts - amounts.round()) < 1e-8, starts)] = count
    found = atoms <= MOST_ATOMS
    odd = np.where(found, np.round(atoms * electrons) % 2, 0.5)
    return {"unit_atoms": atoms, "odd_electrons": odd}


def _charge_balance(charges: Floats) -> dict[str, Floats]:
    """The net charge an atom over all choices of states; by composition, element and state."""
    net = np.zeros((len(charges), 1))
    for choices in charges.swapaxes(0, 1):
        net = (net[:, :, None] + choices[:, None, :]).reshape(len(net), -1)
    return {
        "charge_imbalance": np.abs(net).min(axis=1),
        "lowest_net_charge": net.min(axis=1),
        "highest_net_charge": net.max(axis=1),
    }


def are_symbols(labels: Iterable[str]) -> bool:
    """Whether a category's values are elements. Two values, or single letters, may be any code.

    >>> are_symbols(["Fe", "Ni", "V"]), are_symbols(["B", "C", "F"]), are_symbols(["In", "Out"])
    (True, False, False)
    """
    labels = set(labels)
    return len(labels) > 2 and labels <= atomic_numbers().keys() and max(map(len, labels)) > 1


def of_symbols(symbols: Sequence[str | None], elements: ElementData) -> Floats:
    """A row a symbol and a column for each of ``elements.properties``; NaN for other text.

    >>> from heurika.datasets.chemistry.elements import element_data
    >>> of_symbols(["Fe", None], element_data())[:, 0].tolist()
    [26.0, nan]
    """
    table = np.column_stack([(np.nan, *values) for values in elements.properties.values()])
    return table[[atomic_numbers().get(symbol or "", 0) for symbol in symbols]]

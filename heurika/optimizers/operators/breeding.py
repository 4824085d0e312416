"""Crossover and mutation of whole points, with operators that suit each part of the space."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import ContractError, InputError
from heurika.core.parameters import Binary, Permutation
from heurika.core.task import Task
from heurika.core.wording import listed
from heurika.optimizers.operators.crossover import Crossover, OrderCrossover, Uniform
from heurika.optimizers.operators.genes import (
    Codec,
    Encoding,
    Genes,
    GrayBits,
    GrayCodes,
    Reals,
    number_columns,
)
from heurika.optimizers.operators.mutation import BitFlip, Inversion, Mutation

#: The default chance that a bit of a Gray-coded number flips: one number in ten changes.
GRAY_RATE = 0.005
#: The default chance that an ordering mutates. If all did, a good one would never be passed on.
ORDERING_RATE = 0.5


class Part(NamedTuple):
    """Some coordinates: the encodings in which they can be read, best first, and operators."""

    codecs: Mapping[Encoding, Codec]
    crossover: Crossover
    mutation: Mutation


class Breeder:
    """Makes children. The numbers and choices are one part, and each bit string or ordering one.

    >>> from heurika.testing import make_task
    >>> breeder = Breeder(make_task([(0, 1)] * 9), (Uniform(), BitFlip()))
    >>> parents = np.array([[-1.0] * 9, [1.0] * 9])
    >>> (breeder.children(parents, 2, crossover_rate=0, mutation_rate=0) == parents).all().item()
    True

    Args:
        task: The search.
        numbers: The default operators for numbers and choices. If that mutation takes Gray codes,
            numbers are bits to any operator that takes bits.
        crossover: If given, it replaces the default in every part whose genes it takes.
        mutation: Likewise.
    """

    def __init__(
        self,
        task: Task,
        numbers: tuple[Crossover, Mutation],
        crossover: Crossover | None = None,
        mutation: Mutation | None = None,
    ) -> None:
        self._task = task
        parts = _default_parts(task, *numbers)
        if crossover:
            parts = _replaced(parts, "crossover", crossover)
        if mutation:
            parts = _replaced(parts, "mutation", mutation)
        self._parts = [
            (part, _encodings(part.crossover, part)[0], _encodings(part.mutation, part)[0])
            for part in parts
        ]

    def children(
        self, parents: Floats, count: int, crossover_rate: float, mutation_rate: float | None
    ) -> Floats:
        """So many children, at most one a parent. The first half of the parents mate the second.

        The default ``mutation_rate`` is `GRAY_RATE` for the bits of numbers, `ORDERING_RATE` for an
        ordering, and for other genes one in the length of their part.
        """
        task, children = self._task, np.empty((count, parents.shape[1]))
        for (codecs, crossover, mutation), crossed_as, mutated_as in self._parts:
            couples = codecs[crossed_as].read(parents).reshape(2, len(parents) // 2, -1)
            genes = crossover.recombine(couples, crossover_rate, task).reshape(len(parents), -1)
            genes = _checked(crossover, genes[:count], crossed_as, (count, couples.shape[2]))
            if mutated_as != crossed_as:
                codecs[crossed_as].write(children, genes)
                genes = codecs[mutated_as].read(children)
            rate = mutation_rate
            if rate is None:
                rate = _default_rate(mutated_as, "gray" in codecs, genes.shape[1])
            genes = _checked(mutation, mutation.mutate(genes, rate, task), mutated_as, genes.shape)
            codecs[mutated_as].write(children, genes)
        return children


def _default_parts(task: Task, crossover: Crossover, mutation: Mutation) -> list[Part]:
    parts = []
    if len(columns := number_columns(task.space)):
        where = slice(None) if len(columns) == task.dimensions else columns
        codecs: dict[Encoding, Codec] = {}
        if "gray" in mutation.encodings:
            codecs = {"gray": GrayCodes(where), "bits": GrayBits(where)}
        parts.append(Part(codecs | {"reals": Reals(where)}, crossover, mutation))
    for bits in task.space.blocks_of(Binary):
        parts.append(Part({"bits": bits}, Uniform(), BitFlip()))
    for ordering in task.space.blocks_of(Permutation):
        parts.append(Part({"orderings": ordering}, OrderCrossover(), Inversion()))
    return parts


def _replaced(parts: list[Part], role: str, operator: Crossover | Mutation) -> list[Part]:
    if not any(_encodings(operator, part) for part in parts):
        present = dict.fromkeys(list(part.codecs)[-1] for part in parts)
        raise InputError(
            f'the operator "{operator.label}" takes {listed(operator.encodings)}, '
            f"but this space has only {listed(present)}"
        )
    changes: dict[str, Any] = {role: operator}
    return [part._replace(**changes) if _encodings(operator, part) else part for part in parts]


def _encodings(operator: Crossover | Mutation, part: Part) -> list[Encoding]:
    return [encoding for encoding in part.codecs if encoding in operator.encodings]


def _default_rate(encoding: Encoding, of_numbers: bool, length: int) -> float:
    if encoding == "orderings":
        return ORDERING_RATE
    return GRAY_RATE if of_numbers and encoding != "reals" else min(1 / length, 0.5)


def _checked(
    operator: Crossover | Mutation, genes: Genes, encoding: Encoding, shape: tuple[int, ...]
) -> Genes:
    if not isinstance(genes, np.ndarray) or genes.shape != shape:
        found = getattr(genes, "shape", "None" if genes is None else f"a {type(genes).__name__}")
        fault = f"must return an array of the shape {shape}, not {found}"
    elif encoding == "orderings" and (np.sort(genes) != np.arange(shape[1])).any():
        fault = "returned an ordering that lacks or repeats an item"
    else:
        return genes
    raise ContractError(f'the operator "{operator.label}" {fault}')

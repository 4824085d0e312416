"""The optimizers of a benchmark: their display names, and the sweeps of their settings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from heurika.bench.provenance import Subject, optimizer_subject
from heurika.bench.setup import OptimizerEntry
from heurika.core.errors import InputError
from heurika.core.optimizer import Optimizer
from heurika.plugins.lookup import OptimizerLike, get_optimizer
from heurika.plugins.specs import literal, sweep

Optimizers: TypeAlias = OptimizerLike | Sequence[OptimizerLike] | Mapping[str, OptimizerLike]

MOST_OPTIMIZERS = 200
_SELF_EXPLAINING = re.compile(r"\w+=(?!true|false|none)(?=[a-z])", re.IGNORECASE)


def contenders(optimizers: Optimizers) -> dict[str, Subject]:
    """By name, each optimizer that is given, and each combination of a sweep.

    >>> list(contenders(["Ours=pso", "de:population=20|50"]))
    ['Ours', 'de:population=20', 'de:population=50']
    """
    given: Any = optimizers
    if isinstance(given, Mapping) and given.keys() != {"name", "settings"}:
        named = [(str(name), each) for name, each in given.items()]
    else:
        listed = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
        named = [split_name(each) if isinstance(each, str) else ("", each) for each in listed]
    found: dict[str, Subject] = {}
    for name, subject in (pair for each in named for pair in _swept(*each)):
        if found.setdefault(name, subject) is not subject:
            raise InputError(
                f'the optimizer "{name}" is given twice; drop one, or write NAME={name}'
            )
    if not found:
        raise InputError("name at least one optimizer")
    return found


def split_name(text: str) -> tuple[str, str]:
    """The display name, if there is one, and the rest.

    >>> split_name("Ours=ga:population=50"), split_name("ga:population=50")
    (('Ours', 'ga:population=50'), ('', 'ga:population=50'))
    """
    match = re.fullmatch(r"([^=:]+)=(.+)", text)
    return (match[1].strip(), match[2].strip()) if match else ("", text)


def contender(optimizer: Optimizer, heading: str = "", **swept: Any) -> Subject:
    entry = OptimizerEntry(
        **optimizer.spec(),
        label=optimizer.label,
        heading=heading or _heading(optimizer, optimizer.label),
        title=optimizer.title,
        citation=optimizer.bibliography,
        **swept,
    )
    return optimizer_subject(optimizer, entry)


def _swept(name: str, given: OptimizerLike) -> Iterator[tuple[str, Subject]]:
    combinations = sweep(given) if isinstance(given, str) else [({}, given)]
    for number, (chosen, spec) in enumerate(combinations):
        if number == MOST_OPTIMIZERS:
            raise InputError(f"a sweep has at most {MOST_OPTIMIZERS} combinations; try --tune")
        optimizer = get_optimizer(spec)
        if not chosen:
            yield name or optimizer.label, contender(optimizer, name)
            return
        family = name or optimizer.spec()["name"]
        member = f"{family}:{','.join(map('='.join, chosen.items()))}"
        swept = {s: v if isinstance(v := literal(t), int | float) else t for s, t in chosen.items()}
        yield member, contender(optimizer, _heading(optimizer, member), sweep=family, swept=swept)


def _heading(optimizer: Optimizer, spec: str) -> str:
    """A given name, or else the abbreviation in its title or its class; then its settings."""
    name, _, settings = spec.partition(":")
    if name == optimizer.spec()["name"]:
        short, cls = re.search(r"\((\S+)\)$", optimizer.title), type(optimizer).__name__
        name = short[1] if short else cls if cls.lower() == name.replace("-", "") else name
    settings = _SELF_EXPLAINING.sub("", settings).replace(",", ", ")
    return f"{name} ({settings})" if settings else name

"""A problem as JSON, so that a journal can tell it from another and be read without it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from heurika.core.constraints import TextConstraint
from heurika.core.errors import InputError
from heurika.core.evaluator import Evaluator
from heurika.core.objective import FunctionObjective
from heurika.core.parameters import Binary, Choice, Integer, Mixture, Parameter, Permutation, Real
from heurika.core.parameters.vector import BIT, Vector
from heurika.core.space import Space
from heurika.core.wording import stable_repr
from heurika.running.opened_files import is_own_module


def identity(evaluator: Evaluator) -> dict[str, Any]:
    """What a journal's values depend on: the objective, its constraints and the options."""
    objective = evaluator.objective
    found = dict(objective.identity())
    if isinstance(objective, FunctionObjective):
        found["function"] = objective.function
    elif is_own_module(type(objective).__module__):
        found["objective"] = objective
    kinds = "constraint", "equality constraint"
    for kind, constraints in zip(kinds, evaluator.constraints.values(), strict=True):
        if constraints:
            found[f"number of {kind}s"] = len(constraints)
        for n, each in enumerate(constraints, start=1):
            found[f"{kind} {n}"] = each.text if isinstance(each, TextConstraint) else each.function
    for name, parameter in evaluator.space.parameters.items():
        if not is_json(options := parameter.parts[0].options):
            found[f"options of {name}"] = options
    return found


def is_json(thing: object) -> bool:
    """Whether it can be stored as JSON. Anything else is compared by its fingerprint."""
    if isinstance(thing, dict):
        return all(map(is_json, thing.items()))
    if isinstance(thing, list | tuple):
        return all(map(is_json, thing))
    return isinstance(thing, str | int | float | None)


def describe_space(space: Space) -> dict[str, Any]:
    """Each parameter in order, with its settings and its conditions by code."""
    names = list(space.parameters)
    described = []
    for position, (name, parameter) in enumerate(space.parameters.items()):
        entry: dict[str, Any] = {"name": name}
        for key, setting in parameter.to_json().items():
            entry[key] = list(map(_plain, setting)) if isinstance(setting, list) else setting
        if needs := space.conditions.needs.get(position):
            entry["when"] = {names[parent]: sorted(codes) for parent, codes in needs.items()}
        described.append(entry)
    return {"named": space.named, "parameters": described}


def rebuild_space(described: Mapping[str, Any]) -> Space:
    """The space of a description. An option that JSON cannot hold comes back as its text."""
    try:
        entries = {entry["name"]: entry for entry in described["parameters"]}
        parameters = {name: _parameter(entry) for name, entry in entries.items()}
        for name, entry in entries.items():
            if needs := entry.get("when"):
                when = {
                    parent: parameters[parent].values(np.array(codes, float)[:, None])
                    for parent, codes in needs.items()
                }
                parameters[name] = replace(parameters[name], when=when)
        listed = list(parameters.values())
        bare = listed[0] if len(listed) == 1 and isinstance(listed[0], Vector) else None
        return Space(parameters if described["named"] else bare or listed)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"its space is malformed: {error}") from None


def _parameter(entry: Mapping[str, Any]) -> Parameter:
    """The inverse of `Parameter.to_json`. Each kind checks its own settings."""
    match entry:
        case {"low": float(low), "high": float(high), "log": log, "integer": bool(whole)}:
            return (Integer if whole else Real)(low, high, log, step=entry.get("step"))
        case {"options": list(options)} if not any(isinstance(o, dict | list) for o in options):
            return Choice(options)
        case {"bits": bits}:
            return Binary(bits)
        case {"items": items}:
            return Permutation(items)
        case {"names": list(names), "lows": lows, "highs": highs, "total": total, "step": step}:
            bounds = list(zip(lows, highs, strict=True))
            return Mixture(
                dict(zip(names, bounds, strict=True)) if names else bounds, total, step=step
            )
    raise InputError(f'"{entry["name"]}" is no kind of parameter')


def difference(stored: Mapping[str, Any], given: Mapping[str, Any]) -> str | None:
    """The first way in which two descriptions of a problem differ, in words."""
    for key in {**stored, **given}:
        was, now = stored.get(key), given.get(key)
        if was != now and key == "space" and was and now:
            if _bit_by_bit(was) != _bit_by_bit(now):
                return f"another space: {_space_difference(was, now)}"
        elif was != now:
            return f"another {key}: it has {_shown(was)}, and this has {_shown(now)}"
    return None


def is_widened(stored: Mapping[str, Any] | None, space: Space) -> bool:
    """Whether a space differs from the stored one only by wider ranges, or options at the end."""
    given = describe_space(space)
    if stored is None or stored == given or rebuild_space(stored).free.keys() != space.free.keys():
        return False
    for wide, narrow in zip(given["parameters"], stored["parameters"], strict=False):
        if "options" in wide and "options" in narrow:
            del wide["options"][len(narrow["options"]) :]
        with suppress(InputError, KeyError):  # each end must be a value of the wider range
            wide |= {end: _parameter(wide).code(narrow[end]) for end in ("low", "high")}
    return given == stored


def _plain(option: Any) -> Any:
    option = option.tolist() if hasattr(option, "tolist") else option
    exact = isinstance(option, str | int | float | None) and option == option
    return option if exact else stable_repr(option)


def _bit_by_bit(described: Mapping[str, Any]) -> dict[str, Any]:
    """Named bits are the same search as a choice of False or True under each name."""
    space = rebuild_space(described)
    parameters: dict[str, Parameter] = {}
    for name, parameter in space.parameters.items():
        named_bits = isinstance(parameter, Binary) and not parameter.when and parameter.names
        parameters |= dict.fromkeys(named_bits, BIT) if named_bits else {name: parameter}
    return describe_space(Space(parameters)) | {"named": space.named}


def _space_difference(stored: Mapping[str, Any], given: Mapping[str, Any]) -> str:
    was, now = rebuild_space(stored).parameters, rebuild_space(given).parameters
    for name in {**was, **now}:
        if was.get(name) != now.get(name):
            return f'"{name}" is {_shown(was.get(name))} there, and {_shown(now.get(name))} here'
    return f"its parameters are {', '.join(was)}, in that order"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    when = getattr(value, "when", None)
    return "none" if value is None else f"{value} when {when}" if when else str(value)

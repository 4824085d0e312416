"""Digests of the user's own code, of the data that it uses, and of the files that it has read.

They show the changes that evaluating one stored trial again cannot: those to a noisy function, and
those that spare that trial. What is unsure to matter is left out, and left to that evaluation.
"""

import dis
import functools
import hashlib
import inspect
import io
import numbers
import platform
import random
import sys
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from heurika.core.wording import stable_repr
from heurika.running.opened_files import STATE, InputFiles, is_own_file, is_own_module

#: What a thing is in itself, and what it holds, by name.
Pieces: TypeAlias = tuple[object, Mapping[str, object]]

#: What holds more than this, or lies deeper, is one part with all that is in it.
MOST_PARTS, DEEPEST = 50, 12
_PLAIN = {type(None), bool, int, float, complex, str, bytes, range}
#: Packages whose objects only report on work or carry it. Like open files and random streams, they
#: are new in each process.
_BYSTANDERS = {"logging", "loguru", "rich", "tqdm", "os", "queue", "threading"}
_BYSTANDERS |= {"concurrent", "distributed", "multiprocessing"}
_STREAMS = io.IOBase, random.Random, np.random.Generator, np.random.RandomState
_SEEDS = np.random.BitGenerator, np.random.SeedSequence
#: Instructions that depend on line breaks, or on what else was compiled with the function.
_INCIDENTAL = {"NOP", "EXTENDED_ARG", "PUSH_NULL"}


class Fingerprint:
    """Digests of named functions, classes and objects, and of all that they reach.

    Make it before they are called, since what then changes is their own state and does not count.

    >>> def scaled(factor):
    ...     return lambda x: factor * x
    >>> stored = Fingerprint({"function": scaled(2)}).record()
    >>> [Fingerprint({"function": scaled(factor)}).changes(stored) for factor in (2, 3)]
    [[], ['function > factor']]
    """

    def __init__(self, things: Mapping[str, object]) -> None:
        self._files = InputFiles()
        self._things, self._digests = things, _digests(things)

    def add_files(self, opened: Mapping[str, bool]) -> bool:
        """Take in what `watching` saw, and say whether the record has to be stored again."""
        return self._files.add(opened)

    def changes(self, stored: Mapping[str, str]) -> list[str]:
        """The parts and files that a record has too, and that differ from it."""
        now = self._digests | self._files.digests(stored)
        return [part for part in now if _differ(stored.get(part, STATE), now[part])]

    def record(self, stored: Mapping[str, str] | None = None) -> dict[str, str]:
        """What to store in place of ``stored``. Store it again once the code has run."""
        now, stored = _digests(self._things), stored or {}
        record = {p: was if now.get(p, was) == was else STATE for p, was in self._digests.items()}
        record |= self._files.digests(stored)
        return {part: STATE if stored.get(part) == STATE else record[part] for part in record}


def has_own_code(*things: object) -> bool:
    """Whether any of these reaches a function of the user's, which may not bear running twice.

    >>> has_own_code(lambda x: x), has_own_code(sum, Fingerprint)
    (True, False)
    """
    digests = _digests({str(position): thing for position, thing in enumerate(things)})
    return any(digest.startswith("code") for digest in digests.values())


def _differ(stored: str, now: str) -> bool:
    """Code that another Python compiled cannot be compared, nor can the data of release 0.2."""
    if stored.startswith("code") and now.startswith("code"):
        was, new = stored.split(), now.split()
        return was[1:2] == new[1:2] and was[2:3] != new[2:3]
    return stored.startswith(("code", "data")) and stored != now


def _digests(things: Mapping[str, object]) -> dict[str, str]:
    """A digest for each part, named by the shortest way to it: ``function > helper > SCALE``."""
    digests: dict[str, str] = {}
    seen: dict[int, tuple[str, object]] = {}  # holding each thing, so that its id stays its own
    queue = deque((name, thing, 0, "") for name, thing in things.items())
    while queue:
        part, thing, depth, folder = queue.popleft()
        own = type(thing) is FunctionType and is_own_file(thing.__code__.co_filename)
        if own:
            folder = ascii(str(Path(inspect.getfile(thing)).absolute().parent))[1:-1]  # type: ignore[arg-type]
        held: Mapping[str, object] = {}
        if id(thing) not in seen:
            try:
                content, held = _pieces(thing)
                text = ascii(content)
            except Exception:  # a proxy that is not bound yet, say; its kind is all that is known
                text = type(thing).__name__
            if folder[1:] and not own:  # a path within the code's own folder moves with it
                text = text.replace(folder, "")
            seen[id(thing)] = _hashed(text), thing
        digest, earlier = seen[id(thing)][0], digests.get(part, "")
        is_code = own or earlier.startswith("code")
        kind = f"code {platform.python_version()}" if is_code else "data"
        digests[part] = f"{kind} {_hashed(earlier + digest) if earlier else digest}"
        if depth >= DEEPEST or (len(held) > MOST_PARTS and isinstance(thing, dict | list | tuple)):
            queue.extend((part, each, DEEPEST, folder) for each in held.values())
        else:
            queue.extend((f"{part} > {key}", each, depth + 1, folder) for key, each in held.items())
    return digests


def _pieces(thing: Any) -> Pieces:
    if type(thing) in _PLAIN:
        return thing, {}
    if isinstance(thing, FunctionType):
        return _function(thing)
    if isinstance(thing, MethodType):
        return "method", {thing.__name__: thing.__func__, "self": thing.__self__}
    if isinstance(thing, functools.partial):
        return "partial", {"function": thing.func, "arguments": thing.args, **thing.keywords}
    if isinstance(thing, type | ModuleType):
        return _namespace(thing)
    content, held = _data(thing) or _object(thing)
    if is_own_module(type(thing).__module__):
        attributes = _attributes(thing)
        return (content, list(attributes)), {**held, **attributes, "class": type(thing)}
    return content, held


def _function(function: FunctionType) -> Pieces:
    """Its code, with its defaults and the variables and modules that it names."""
    code, held = function.__code__, {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            held[name] = cell.cell_contents
    if not is_own_file(code.co_filename):  # a library's, which may wrap one of the user's
        named = _library_name(function)
        return named, held if "<locals>" in named[1] or is_own_module(named[0]) else {}
    positional = code.co_varnames[: code.co_argcount]
    held |= dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    held |= (function.__kwdefaults__ or {}) | _attributes(function)
    steps, scope = list(_instructions(code)), function.__globals__
    for position, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
            held[step.argval] = scope[step.argval]
        elif step.opname == "IMPORT_NAME":
            level, wanted = (each.argval for each in steps[position - 2 : position])
            with suppress(Exception):  # the function may never get there, or will fail itself
                name = resolve_name("." * level + step.argval, scope.get("__package__"))
                if is_own_module(name):
                    __import__(name, fromlist=wanted or ())
                    held[f"import {name}"] = sys.modules[name]
    names = {step.argval for step in steps if isinstance(step.argval, str)}
    return _bytecode(code), dict(sorted(_used(held, names, ())))


def _used(
    held: Mapping[str, object], names: Set[str], within: tuple[object, ...]
) -> Iterator[tuple[str, object]]:
    """These things; but of a module of the user's, only what a function names, if it names any."""
    for name, thing in held.items():
        members = _namespace(thing)[1] if isinstance(thing, ModuleType) else {}
        if used := {f"{name}.{each}": members[each] for each in names & members.keys()}:
            yield from _used(used, names, (*within, thing)) if thing not in within else ()
        elif name not in ("__name__", "__doc__"):
            yield name, thing


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of a function, and of the functions and comprehensions within it."""
    yield from (step for step in dis.get_instructions(code) if step.opname not in _INCIDENTAL)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _bytecode(code: CodeType) -> list[object]:
    """What runs, without its layout. Unlike the source, it is there in a notebook's workers too."""
    bytecode = dis.Bytecode(code)
    steps = [step for step in bytecode if step.opname not in _INCIDENTAL]
    offsets = [step.offset for step in steps]

    def operand(step: dis.Instruction) -> object:
        if step.opcode in dis.hasjrel:
            return bisect_left(offsets, step.argval)
        value = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
        if isinstance(value, CodeType):
            return _bytecode(value)
        return sorted(map(repr, value)) if isinstance(value, frozenset) else value

    guarded = [bisect_left(offsets, e.start) for e in getattr(bytecode, "exception_entries", ())]
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [arguments, guarded, [(s.opname.replace("_METHOD", "_ATTR"), operand(s)) for s in steps]]


def _namespace(thing: type | ModuleType) -> Pieces:
    """The members of the user's class or module. A library's is known by its name."""
    if not is_own_module(thing.__module__ if isinstance(thing, type) else thing.__name__):
        return _library_name(thing) if isinstance(thing, type) else thing.__name__, {}
    # Names between underscores are Python's or a library's, unless they are methods.
    held = {
        name: member
        for name, member in sorted(vars(thing).items())
        if (isinstance(member, FunctionType) or not name[0] == name[-1] == "_")
        and not name.startswith("__annotate")  # Python 3.14 makes a method of the annotations
    }
    written = [name for name in held if name[0] != "_" and isinstance(held[name], FunctionType)]
    return written, held | {"bases": getattr(thing, "__bases__", ())}


def _data(thing: Any) -> Pieces | None:
    """Numbers, paths, containers, arrays and tables, by their contents alone."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(thing, pandas.DataFrame | pandas.Series):
        columns = [column.to_numpy() for _, column in pandas.DataFrame(thing).items()]
        return "table", {"labels": [axis.to_numpy() for axis in thing.axes], "values": columns}
    if isinstance(thing, np.ndarray | np.generic):
        if thing.dtype.kind not in "biufc":
            return thing.shape, {"values": thing.tolist()}
        if thing.ndim and thing.size <= MOST_PARTS:  # the function may fill some of its cells
            return thing.shape, dict(zip(map(str, range(thing.size)), thing.flat, strict=True))
        cells = hashlib.sha256(np.ascontiguousarray(thing).ravel().data).hexdigest()
        return (thing.shape, thing.dtype.str, cells), {}
    if isinstance(thing, numbers.Number | str | PurePath):
        return str(thing), {}
    if isinstance(thing, set | frozenset):
        thing = sorted(thing, key=stable_repr)
    if isinstance(thing, list | tuple):
        if _PLAIN.issuperset(map(type, thing)):
            return list(thing), {}
        return len(thing), {str(position): each for position, each in enumerate(thing)}
    if isinstance(thing, dict):
        if all(isinstance(key, str) for key in thing):
            return list(thing), thing
        return "mapping", {"keys": list(thing), "values": list(thing.values())}
    return None


def _object(thing: Any) -> Pieces:
    """Any other object, by its class and its attributes."""
    name, attributes = _library_name(type(thing)), _attributes(thing)
    if is_own_module(type(thing).__module__):  # its module's name depends on how it was run
        return None, {}
    if isinstance(thing, property):
        return name, {"get": thing.fget}
    if isinstance(thing, staticmethod | classmethod) or "__wrapped__" in attributes:
        return name, {"function": thing.__wrapped__}  # a cache, or a compiler
    if name[0] in _BYSTANDERS or isinstance(thing, _STREAMS + _SEEDS):
        return name, {}
    if hasattr(thing, "get_params"):  # a default is the library's to change
        for setting, declared in inspect.signature(type(thing)).parameters.items():
            default = declared.default
            if type(default) in _PLAIN and repr(attributes.get(setting)) == repr(default):
                attributes[setting] = "its default"
    if not attributes and not callable(thing):  # written in C, as a date is: what pickle would keep
        with suppress(Exception):
            _, *state = thing.__reduce_ex__(4)
            attributes = {"state": [list(s) if isinstance(s, Iterator) else s for s in state]}
    return (name, str(getattr(thing, "__name__", ""))), attributes


def _attributes(thing: object) -> dict[str, Any]:
    state: Any = None
    with suppress(TypeError):  # an object written in C
        state = object.__getstate__(thing)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, {})
    slots = {name: value for name, value in in_slots.items() if "fields_set" not in name}
    return dict(sorted({**(in_dict or getattr(thing, "__dict__", {})), **slots}.items()))


def _library_name(thing: Any) -> tuple[str, str]:
    """The package and the name, since the modules between them are the library's to move."""
    return str(thing.__module__).partition(".")[0], thing.__qualname__


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]

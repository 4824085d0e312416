"""Taking functions and objects apart, into everything that their results can depend on."""

import copyreg
import functools
import hashlib
import inspect
import io
import os
import random
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from heurika.core.wording import stable_repr
from heurika.running.fingerprint.code import (
    code_digest,
    hashed,
    instructions,
    is_own_file,
    is_own_module,
)

#: What a thing is in itself, and what it holds, by name.
Pieces: TypeAlias = tuple[object, Mapping[str, object]]

#: What holds more than this, or lies deeper, is one part with all that is in it.
MOST_PARTS, DEEPEST = 50, 12
_PLAIN = {type(None), bool, int, float, complex, str, bytes, range}
#: Packages whose objects only report on work or carry it. Like open files and random streams, they
#: are new in each process.
_BYSTANDERS = {
    *("logging", "loguru", "rich", "tqdm"),
    *("concurrent", "distributed", "multiprocessing", "queue", "threading"),
}
_STREAMS = io.IOBase, random.Random, np.random.Generator, np.random.RandomState


def digest_parts(
    things: Mapping[str, object], visit: Callable[[object], None] | None = None
) -> dict[str, str]:
    """A digest for each part, named by the shortest way to it: ``function > helper > SCALE``.

    ``visit`` is shown each thing that is a part of its own.
    """
    digests: dict[str, str] = {}
    seen: dict[int, tuple[str, object]] = {}  # holding each thing, so that its id stays its own
    functions: Counter[str] = Counter()
    homes: tuple[str, ...] = ()  # the folder of the function that reached a thing
    queue = deque((name, thing, 0, homes) for name, thing in things.items())
    while queue:
        part, thing, depth, homes = queue.popleft()
        if type(thing) is FunctionType and is_own_file(file := thing.__code__.co_filename):
            folder = Path(file).parent
            homes = (str(folder), str(folder.resolve())) if len(folder.parts) > 1 else ()
        thing = _moved(thing, homes)
        if visit and depth < DEEPEST:
            visit(thing)
        held: Mapping[str, object] = {}
        try:
            if id(thing) in seen:
                content: object = "as", seen[id(thing)][0]
            else:
                content, held = (thing, held) if type(thing) in _PLAIN else _pieces(thing)
            text = ascii(content)
        except Exception:  # a proxy that is not bound yet, say; its kind is all that is known
            content = text = type(thing).__name__
        if held and not isinstance(thing, tuple):  # equal tuples may or may not be one object
            seen[id(thing)] = part, thing
        if type(thing) is FunctionType and isinstance(content, str):  # see `same_digest`
            functions[part] += 1
            digests[f"{part} > function {functions[part]}" if part in digests else part] = content
        else:
            digests[part] = hashed([digests.get(part), text])
        crowded = len(held) > MOST_PARTS and isinstance(thing, Mapping | list | tuple | Set)
        if crowded or depth >= DEEPEST:
            queue.extend((part, each, DEEPEST, homes) for each in held.values())
        else:
            queue.extend((f"{part} > {key}", each, depth + 1, homes) for key, each in held.items())
    return digests


def _pieces(thing: Any) -> Pieces:
    if isinstance(thing, FunctionType):
        return _function(thing)
    if isinstance(thing, MethodType):
        return "method", {thing.__name__: thing.__func__, "self": thing.__self__}
    if isinstance(thing, functools.partial):
        arguments = {"arguments": thing.args, "keywords": thing.keywords}
        return "partial", {"function": thing.func, **arguments}
    if isinstance(thing, type):
        return _class(thing)
    if isinstance(thing, ModuleType):
        own = is_own_module(thing.__name__)
        return ("module", _members(thing)) if own else (thing.__name__, {})
    content, held = _data(thing) or _object(thing)
    if is_own_module(type(thing).__module__):
        attributes = _attributes(thing)
        return (content, sorted(attributes)), {**held, **attributes, "class": type(thing)}
    return content, held


def _function(function: FunctionType) -> Pieces:
    code, held = function.__code__, {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            held[name] = cell.cell_contents
    if not is_own_file(code.co_filename):
        named = _library_name(function)
        decorated = "<locals>" not in function.__qualname__ and not is_own_module(named[0])
        return named, {} if decorated else held
    positional = code.co_varnames[: code.co_argcount]
    held |= dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    held |= (function.__kwdefaults__ or {}) | _members(function)
    steps = list(instructions(code))
    for step in steps:
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
            held[step.argval] = function.__globals__[step.argval]
    held |= _imported(steps, function.__globals__.get("__package__"))
    names = {step.argval for step in steps if isinstance(step.argval, str)}
    reached = (each for name, thing in held.items() for each in _used(name, thing, names, ()))
    return code_digest(code), dict(sorted(reached))


def _imported(steps: list[Any], package: str | None) -> dict[str, ModuleType]:
    """The user's modules that a function imports when it is called."""
    modules = {}
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
    for level, wanted, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):  # the function may never get there, or will fail itself
                name = resolve_name("." * level.argval + step.argval, package)
                if is_own_module(name):
                    __import__(name, fromlist=wanted.argval or ())  # these may be modules too
                    modules[f"import {name}"] = sys.modules[name]
    return modules


def _used(
    name: str, thing: object, names: set[str], within: tuple[object, ...]
) -> Iterator[tuple[str, object]]:
    """A thing; but of a module of the user's, only what a function names, if it names any."""
    if isinstance(thing, ModuleType) and is_own_module(thing.__name__) and "getattr" not in names:
        if thing in within:
            return
        if used := names & _members(thing).keys():
            for each in used:
                yield from _used(f"{name}.{each}", vars(thing)[each], names, (*within, thing))
            return
    if name not in ("__name__", "__doc__"):
        yield name, thing


def _moved(thing: object, homes: tuple[str, ...]) -> object:
    """A path as seen from the code's own folder, with which it moves."""
    if issubclass(type(thing), str | Path) and (text := str(thing)).startswith(homes):
        for home in homes:
            if Path(text).is_relative_to(home):
                return Path(text).relative_to(home)
    return thing


def _class(cls: type) -> Pieces:
    if not is_own_module(cls.__module__):
        return _library_name(cls), {}
    held, written = {}, []
    for name, member in sorted(vars(cls).items()):
        if name.startswith("__annotate"):  # Python 3.14 makes a method of the annotations
            continue
        # Names between underscores are Python's or a library's, unless they are methods.
        method = isinstance(member, FunctionType) and cls.__name__ in member.__code__.co_qualname
        if method or not (name[0] == name[-1] == "_" or name == "_abc_impl"):
            held[name] = member
        if method or (name[0] != "_" and type(member).__module__ in ("builtins", "numpy")):
            written.append(name)
    return written, held | {"bases": cls.__bases__}


def _data(thing: Any) -> Pieces | None:
    """Containers, arrays and tables, by their contents alone."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(thing, pandas.DataFrame):
        columns = [column.to_numpy() for _, column in thing.items()]
        return "table", {"columns": thing.columns, "index": thing.index, "values": columns}
    if pandas and isinstance(thing, pandas.Series):
        return "column", {"index": thing.index, "values": thing.to_numpy()}
    if pandas and isinstance(thing, pandas.Index):
        return _data(thing.to_numpy())
    if isinstance(thing, np.ndarray | np.generic):
        if thing.dtype.kind not in "biufc":
            return thing.shape, {"values": thing.tolist()}
        if thing.ndim and thing.size <= MOST_PARTS:  # the function may fill some of its cells
            return (thing.shape, thing.dtype.str), _by_position(thing.ravel().tolist())
        cells = hashlib.sha256(np.ascontiguousarray(thing).ravel().data).hexdigest()
        return (thing.shape, thing.dtype.str, cells), {}
    if isinstance(thing, os.PathLike):
        return Path(thing).as_posix(), {}
    if isinstance(thing, set | frozenset):
        thing = sorted(thing, key=stable_repr)
    if isinstance(thing, list | tuple):
        if len(thing) > MOST_PARTS and _PLAIN.issuperset(map(type, thing)):
            return list(thing), {}
        return len(thing), _by_position(thing)
    if isinstance(thing, dict | MappingProxyType):
        if all(isinstance(key, str) for key in thing):
            return list(thing), thing
        return "mapping", {"keys": list(thing), "values": list(thing.values())}
    return None


def _object(thing: Any) -> Pieces:
    cls, attributes = type(thing), _attributes(thing)
    if is_own_module(cls.__module__):
        return repr(thing) if isinstance(thing, str | int | float) else None, {}
    name = _library_name(cls)
    if isinstance(thing, property | functools.cached_property):
        return name, {"get": thing.fget if isinstance(thing, property) else thing.func}
    if isinstance(thing, staticmethod | classmethod) or "__wrapped__" in attributes:
        return name, {"function": thing.__wrapped__}  # a cache, or a compiler
    if name[0] in _BYSTANDERS or isinstance(thing, _STREAMS) or inspect.isdatadescriptor(thing):
        return name, {}
    if hasattr(thing, "get_params"):  # a default is the library's to change
        for setting, declared in inspect.signature(cls).parameters.items():
            default = declared.default
            if type(default) in _PLAIN and repr(attributes.get(setting)) == repr(default):
                attributes[setting] = "its default"
    if attributes:
        return name, attributes
    try:
        reduced = copyreg.dispatch_table.get(cls, lambda each: each.__reduce_ex__(4))(thing)
    except Exception:  # it cannot be stored: a lock, a connection, or an object of C++
        return (name, stable_repr(thing)), {}
    if isinstance(reduced, str):
        return (name, reduced), {}
    return name, {"state": [list(p) if isinstance(p, Iterator) else p for p in reduced[1:]]}


def _attributes(thing: object) -> dict[str, Any]:
    state: Any = None
    with suppress(TypeError):  # an object written in C
        state = object.__getstate__(thing)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, {})
    slots = {name: value for name, value in in_slots.items() if "fields_set" not in name}
    return dict(sorted({**(in_dict or getattr(thing, "__dict__", {})), **slots}.items()))


def _by_position(items: Iterable[object]) -> dict[str, object]:
    return {str(position): each for position, each in enumerate(items)}


def _members(holder: object) -> dict[str, Any]:
    return {name: each for name, each in sorted(vars(holder).items()) if not name.startswith("__")}


def _library_name(thing: Any) -> tuple[str, str]:
    """The package and the name, since the modules between them are the library's to move."""
    return str(thing.__module__).partition(".")[0], thing.__qualname__

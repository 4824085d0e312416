"""Objects as plain data and back: a tree for JSON, and numbered parts for what is bulky.

Unpacking makes only numbers, text, containers, arrays and classes that are already installed as
surrogates. Anything else goes through skops, which makes only the types that are trusted.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from heurika.core.errors import InputError, one_line
from heurika.core.surrogate import Surrogate
from heurika.core.transforms import Scaling
from heurika.datasets.reading.cells import spell
from heurika.plugins.lookup import component, surrogate_names
from heurika.surrogates.blend import Blend
from heurika.surrogates.classifier import Classifier

#: The estimators whose state is stored as plain data.
OURS = (Surrogate, Classifier)
#: skops knows a class by its module, and earlier releases had some in other modules.
_MOVED_MODULES = {
    "heurika.core.scaling": "heurika.core.transforms",
    "heurika.surrogates.boosting": "heurika.surrogates.trees",
    "heurika.surrogates.mean": "heurika.surrogates.linear",
}


class Packer:
    """`pack` gives the tree, and collects in ``parts`` the files that the tree refers to."""

    def __init__(self) -> None:
        self.parts: dict[str, bytes] = {}

    def pack(self, value: Any) -> Any:
        if isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) is list:
            return [self.pack(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.pack(list(value))}
        if type(value) is dict:
            return {"dict": [self.pack(list(item)) for item in value.items()]}
        if isinstance(value, pd.Timestamp):  # a column's name, which skops could not build again
            return {"timestamp": value.isoformat()}
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, pd.DataFrame):
            columns = {label: _plain(column) for label, column in value.items()}
            return {"frame": self.pack([columns, _plain(value.index), value.index.name])}
        if isinstance(value, Scaling):
            return {"scaling": self.pack([np.asarray(value.mean), np.asarray(value.spread)])}
        if isinstance(value, OURS):
            settings = value.get_params(deep=False)
            state = {name: each for name, each in vars(value).items() if name not in settings}
            return {"surrogate": self.pack([_name_of(type(value)), settings, state])}
        return {"skops": self._part("skops", _through_skops(value))}

    def _array(self, array: Any) -> Any:
        if array.dtype.hasobject:
            return {"objects": self.pack([list(array.shape), list(array.flat)])}
        stream = io.BytesIO()
        np.save(stream, array, allow_pickle=False)
        return {"array": self._part("npy", stream.getvalue())}

    def _part(self, suffix: str, content: bytes) -> str:
        name = f"parts/{len(self.parts)}.{suffix}"
        self.parts[name] = content
        return name


@dataclass(frozen=True)
class Unpacker:
    """The reverse of `Packer`. ``trusted`` holds classes, and full names of types for skops."""

    read: Callable[[str], bytes]
    trusted: Sequence[type | str]

    def unpack(self, tree: Any) -> Any:
        if isinstance(tree, list):
            return [self.unpack(item) for item in tree]
        if not isinstance(tree, dict):
            return tree
        ((kind, packed),) = tree.items()
        match kind, self.unpack(packed):
            case "tuple", items:
                return tuple(items)
            case "dict", items:
                return dict(items)
            case "timestamp", str(text):
                return pd.Timestamp(text)
            case "array", name:
                return np.load(io.BytesIO(self.read(name)), allow_pickle=False)
            case "objects", [shape, items]:
                return np.fromiter(items, object, len(items)).reshape(shape)
            case "frame", [columns, index, name]:
                return pd.DataFrame(columns, pd.Index(index, name=name))
            case "scaling", [np.ndarray() as mean, np.ndarray() as spread]:
                return Scaling(mean, spread)
            case "surrogate", [str(name), dict(settings), dict(state)]:
                surrogate = self._surrogate_class(name)(**settings)
                if any(callable(getattr(type(surrogate), key, None)) for key in state):
                    raise ValueError("it would replace a method")
                vars(surrogate).update(state)
                return surrogate
            case "skops", name:
                return self._from_skops(_with_current_modules(self.read(name)))
        raise ValueError(f'unknown or malformed entry "{kind}"')

    def _surrogate_class(self, name: str) -> Any:
        for cls in (Classifier, Blend, *self.trusted):
            if isinstance(cls, type) and issubclass(cls, OURS) and _name_of(cls) == name:
                return cls
        if name in surrogate_names():  # never a path, which would run a file
            return component("surrogate", name)
        if name.startswith("class "):
            cls = name.removeprefix("class ")
            raise InputError(
                f"it holds a model of the {name}, which no plugin offers; give the class with "
                f"--trust FILE.py:{cls}, or in Python trusted=[{cls}]"
            )
        raise InputError(f'it needs the surrogate "{name}"; install the plugin that offers it')

    def _from_skops(self, content: bytes) -> Any:
        from skops.io import get_untrusted_types, loads

        asked = get_untrusted_types(data=content)
        trusted = {_full_name(each) for each in (*self.trusted, Blend, Scaling, np.dtype)}
        if any(name.startswith("heurika.surrogates.") for name in asked):  # steps of a pipeline
            classes = (component("surrogate", name) for name in surrogate_names())
            trusted |= set(map(_full_name, classes))
        if doubted := [name for name in asked if name not in trusted]:
            flags = " ".join(f"--trust {name}" for name in doubted)
            raise InputError(
                "it holds types that a crafted file could misuse; if you trust its source, give "
                f"{flags}, or in Python trusted={doubted}"
            )
        try:
            return loads(content, trusted=asked)
        except ImportError as error:
            if str(error.name).startswith(("_", "sklearn")):  # scikit-learn has moved a part
                raise
            raise InputError(f'it needs the package "{error.name}"; install it') from error


def _with_current_modules(content: bytes) -> bytes:
    """A skops file that names our classes where they are now. Its types are yet to be checked."""
    with ZipFile(io.BytesIO(content)) as stored:
        schema = original = stored.read("schema.json").decode()
        for old, new in _MOVED_MODULES.items():
            schema = schema.replace(f'"__module__": "{old}"', f'"__module__": "{new}"')
        if schema == original:
            return content
        with ZipFile(stream := io.BytesIO(), "w") as current:
            for name in stored.namelist():
                current.writestr(name, schema if name == "schema.json" else stored.read(name))
    return stream.getvalue()


def _name_of(cls: type) -> str:
    """The name by which a plugin offers this class, or else that of the class itself."""
    name = vars(cls).get("name")
    offered = name in surrogate_names() and component("surrogate", name) is cls
    return str(name) if offered or cls is Blend else f"class {cls.__name__}"


def _full_name(cls: type | str) -> str:
    return cls if isinstance(cls, str) else f"{cls.__module__}.{cls.__name__}"


def _plain(cells: Any) -> Any:
    """A column or an index as an array of numbers or dates, or else as a list of text."""
    if isinstance(cells.dtype, np.dtype) and not cells.dtype.hasobject:
        return cells.to_numpy()
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return cells.to_numpy(float, na_value=np.nan)
    return [spell(cell) or None for cell in cells.tolist()]


def _through_skops(value: Any) -> bytes:
    from skops.io import dumps, get_untrusted_types

    try:
        content: bytes = dumps(value)
    except Exception as error:
        raise InputError(f"{type(value).__name__} cannot be saved: {one_line(error)}") from error
    for name in get_untrusted_types(data=content):
        if "<lambda>" in name:
            raise InputError("a lambda cannot be saved without its code; use a named function")
    return content

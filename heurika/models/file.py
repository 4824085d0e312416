"""``model.heurika``: a zip of ``model.json`` and the arrays that it refers to. It holds no code.

The annotations of `Model` are its schema. pydantic holds what is read to them, and `_misfits`
checks the sizes.
"""

import io
import json
import platform
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from importlib.metadata import version
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from heurika.core.errors import InputError, one_line
from heurika.datasets.writing import write_files
from heurika.models.class_model import ClassModel
from heurika.models.model import Model
from heurika.models.packing import Packer, Unpacker

#: Format 3 adds models of classes. Any other is written in format 2, which earlier releases read.
FORMAT_VERSION = 3
_FORMATS = {Model: 2, ClassModel: 3}
FILE_NAME = "model.heurika"
MAX_BYTES = 2_000_000_000
_MANIFEST = "model.json"
_ELEMENTS, _FORMAT_1_MOST_LEVELS = 103, 200


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write a model, with its training rows. Any file there is replaced whole or not at all.

    >>> from tempfile import TemporaryDirectory
    >>> import heurika as hk
    >>> model = hk.tune("linear", hk.load("diabetes"), evaluate=False).model
    >>> with TemporaryDirectory() as folder:
    ...     save_model(model, Path(folder, "model.heurika"))
    ...     load_model(Path(folder, "model.heurika")).target
    'progression'
    """
    if not isinstance(model, Model):
        raise InputError(f"expected a Model, such as tuned.model, not {type(model).__name__}")
    path = Path(path).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f'"{path}" must name a file, in a folder that exists')
    write_files(path.parent, {path.name: model_bytes(model)})


def model_bytes(model: Model) -> bytes:
    """The content of a model's file."""
    packer = Packer()
    libraries = {name: version(name) for name in ("heurika", "numpy", "scikit-learn")}
    header = _Header(
        format="heurika model",
        format_version=_FORMATS.get(type(model), 2),
        versions=libraries | {"python": platform.python_version()},
    )
    content = {field.name: getattr(model, field.name) for field in fields(model)}
    content |= {
        name: content[name] and asdict(content[name]) for name in ("columns", "calibration")
    }
    trees = {name: packer.pack(value) for name, value in content.items()}
    parts = {_MANIFEST: json.dumps(dict(header, model=trees)).encode(), **packer.parts}
    if sum(map(len, parts.values())) > MAX_BYTES:
        raise InputError(f"a model file holds at most {MAX_BYTES / 1e9:.0f} GB; use fewer rows")
    stream = io.BytesIO()
    with ZipFile(stream, "w") as archive:
        for name, part in parts.items():  # undated, so that one model always gives one file
            archive.writestr(ZipInfo(name), part, ZIP_DEFLATED, compresslevel=1)
    return stream.getvalue()


def load_model(path: str | PathLike[str], *, trusted: Iterable[type | str] = ()) -> Model:
    """Read a model file, or the ``model.heurika`` of a folder. No code in the file is run.

    ``trusted`` adds what may be built: your own `Surrogate` classes, and the types of a foreign
    estimator that skops does not vouch for. The error for such a file names them.

    >>> from tempfile import TemporaryDirectory
    >>> import heurika as hk, numpy as np
    >>> X = np.arange(8.0)[:, None]
    >>> with TemporaryDirectory() as folder:
    ...     model = hk.tune("linear", X, 3 * X[:, 0], evaluate=False).model
    ...     save_model(model, Path(folder, "model.heurika"))
    ...     load_model(folder).predict([[10]]).round(9).tolist()
    [30.0]
    """
    path = Path(path).expanduser()
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f'there is no model file "{path}"; heurika tune --out DIR writes one')
    with path.open("rb") as stream:
        try:
            with ZipFile(stream) as archive:
                return _read(archive, trusted)
        except InputError as error:
            raise InputError(f'cannot load "{path}": {error}') from error
        except Exception as error:  # damage can surface anywhere, as any kind of error
            raise InputError(
                f'"{path}" is damaged, or is not a heurika model ({_fault(error)[:120]}); '
                "copy it again, or tune again"
            ) from error


def _read(archive: ZipFile, trusted: Iterable[type | str]) -> Model:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"it holds more than the limit of {MAX_BYTES / 1e9:.0f} GB")
    manifest = json.loads(archive.read(_MANIFEST))
    header = _Header.model_validate(manifest)
    if header.format_version > FORMAT_VERSION:
        raise InputError(f"it was written by heurika {header.versions['heurika']}; upgrade")
    saved, installed = header.versions["scikit-learn"], version("scikit-learn")
    drifted = saved != installed and any(name.endswith(".skops") for name in archive.namelist())
    try:
        unpacker = Unpacker(archive.read, list(trusted))
        model = _validated({k: unpacker.unpack(v) for k, v in manifest["model"].items()}, header)
        if model.fill is not None or drifted:  # a misfit of an estimator fails here, and not later
            model.predict(model.training[:1])
    except Exception as error:
        if not drifted:
            raise
        cause = str(error) if isinstance(error, InputError) else one_line(error)[:120]
        raise InputError(
            f"its estimator was saved with scikit-learn {saved}, and this is {installed}; "
            f"install that version, or tune again (here: {cause})"
        ) from error
    return model


def _validated(content: dict[str, Any], header: "_Header") -> Model:
    content = _from_format_1(content) if header.format_version == 1 else content
    schema = _StoredClasses if header.format_version == _FORMATS[ClassModel] else _Stored
    model = schema.model_validate({"model": content}).model
    for cause in _misfits(model):
        raise ValueError(cause)
    return model


def _fault(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return one_line(error)
    first = error.errors(include_input=False)[0]
    return " ".join(f"{'.'.join(map(str, first['loc'][:4]))}: {first['msg']}".split())


class _Header(BaseModel):
    """What ``model.json`` has in every format."""

    format: Literal["heurika model"]
    format_version: Annotated[int, Field(strict=True, ge=1)]
    versions: dict[str, Annotated[str, Field(pattern=r"^[\w.+!-]{1,60}$")]]


class _Stored(BaseModel, extra="forbid", arbitrary_types_allowed=True):
    model: Model


class _StoredClasses(_Stored):
    model: ClassModel


def _misfits(model: Model) -> Iterator[str]:
    """What is wrong with a model whose parts have the right types."""
    columns, known, rows = model.columns, model.calibration, len(model.training)
    arrays: list[Any] = [model.fill, model.measured, model.residuals, model.residual_groups]
    if known:
        each: list[Any] = [known.rows, known.groups, known.values, known.errors, known.widths]
        arrays += [*each, known.weights]
        if len(set(map(len, each))) > 1 or known.weights.shape != (4,):
            yield "the calibration's arrays do not fit together"
        if known.rows.dtype.kind == "f" or not set(known.rows) <= set(range(rows)):
            yield "the calibration names a row that the model does not have"
    if any(a is not None and (a.ndim != 1 or a.dtype.kind not in "iuf") for a in arrays):
        yield "expected a row of numbers"
    if not hasattr(model.estimator, "predict"):
        yield "the estimator cannot predict"
    if model.training.shape[1:] != (len(columns.labels),):
        yield "the training rows have other columns than the model"
    if model.measured is not None and len(model.measured) != rows:
        yield "the training rows and their targets differ in number"
    groups = model.residual_groups
    if groups is not None and (model.residuals is None or len(groups) != len(model.residuals)):
        yield "the residuals and their groups differ in number"
    described = {*columns.levels, *columns.hashed, *columns.symbols, *columns.units, *columns.made}
    if not described <= set(columns.labels):
        yield "it describes a column that the model does not have"
    names = (*columns.labels, columns.row_names)
    parts = (part for name in names for part in (name if isinstance(name, tuple) else [name]))
    if not all(isinstance(part, str | int | float | pd.Timestamp | None) for part in parts):
        yield "a column's name is no text, number or date"
    if any(len(set(levels)) < len(levels) for levels in columns.levels.values()):
        yield "a category has a value twice"
    for data in filter(None, (columns.elements, getattr(columns.formulas, "elements", None))):
        radii = [pair for ions in data.radii.values() for pair in ions.values()]
        table = np.reshape([*data.properties.values()], (len(data.properties), _ELEMENTS))
        if not (np.isfinite(table).all() and np.isfinite(radii).all()):
            yield "its data of the elements are not finite"


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """The same model in format 2, which stores what format 1 took from the reading release."""
    labels, levels, named, formulas = content["columns"]
    if formulas is not None:
        column, descriptors = formulas
        # The values that those models were trained with, from mendeleev 1.4.0. Never correct them.
        elements = json.loads(files(__package__).joinpath("format_1_elements.json").read_bytes())
        formulas = {"column": column, "descriptors": descriptors, "elements": elements}
    training, row_names = content["training"], None
    if isinstance(training, pd.DataFrame):
        row_names = training.index.name
        if row_names is None and training.index.equals(pd.RangeIndex(len(training))):
            training.index += 1  # the numbers by which a sweep has known these rows
    columns = {
        "labels": labels,
        "levels": levels,
        "named": named,
        "formulas": formulas,
        "hashed": tuple(label for label in levels if len(levels[label]) > _FORMAT_1_MOST_LEVELS),
        "row_names": row_names,
        "blank_is_level": False,
    }
    return content | {"columns": columns}

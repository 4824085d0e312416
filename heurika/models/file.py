"""``model.heurika``: a zip of ``model.json`` and the arrays that it refers to. It holds no code."""

import io
import json
import platform
from collections.abc import Iterable
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pydantic import ValidationError

from heurika.core.errors import InputError, one_line
from heurika.datasets.writing import write_files
from heurika.models import format_1
from heurika.models.model import Model
from heurika.models.packing import Packer, Unpacker
from heurika.models.schema import Header, as_content, as_model

FORMAT_VERSION = 2
FILE_NAME = "model.heurika"
MAX_BYTES = 2_000_000_000
_MANIFEST = "model.json"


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
    header = Header(
        format="heurika model",
        format_version=FORMAT_VERSION,
        versions=libraries | {"python": platform.python_version()},
    )
    trees = {name: packer.pack(value) for name, value in as_content(model).items()}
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
    header = Header.model_validate(manifest)
    if header.format_version > FORMAT_VERSION:
        raise InputError(f"it was written by heurika {header.versions['heurika']}; upgrade")
    unpacker = Unpacker(archive.read, trusted, header.versions["scikit-learn"])
    content = {name: unpacker.unpack(tree) for name, tree in manifest["model"].items()}
    model = as_model(format_1.migrate(content) if header.format_version == 1 else content)
    # Parts that do not fit together fail here, and not later.
    if model.fill is not None:
        model.predict(model.training[:1])
    elif unpacker.saved_with != version("scikit-learn"):
        with unpacker.naming_versions():
            model.predict(model.training[:1])
    return model


def _fault(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return one_line(error)
    first = error.errors(include_input=False)[0]
    return " ".join(f"{'.'.join(map(str, first['loc'][:3])) or 'model'}: {first['msg']}".split())

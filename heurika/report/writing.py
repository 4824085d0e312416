"""`write_report`: a folder with a result's page, figures, tables and model."""

from pathlib import Path
from typing import Any

from heurika.core.errors import InputError
from heurika.datasets.writing import as_csv, claim_outputs, write_files
from heurika.models.file import model_bytes
from heurika.report.kinds import pictures_of, report_of

PAGE, MODEL = "report.html", "model.heurika"


def claim(kind: type, folder: str | Path, force: bool = False) -> list[Path]:
    """Make the folder for a result of this class, or refuse if that would replace a file."""
    return claim_outputs(folder, [PAGE, *report_of(kind).FILES], force)


def write_report(result: Any, folder: str | Path, force: bool = False, *, row: Any = None) -> Path:
    """Write ``report.html``, the figures as SVG, the tables as CSV and any ``model.heurika``.

    It takes the result of `tune`, `compare`, `select`, `anomalies` or `suggest`, replaces nothing
    without ``force``, and returns the page's path. For anomalies, ``row`` is the one to draw.

    >>> import tempfile
    >>> import heurika as hk
    >>> tuned = hk.tune("linear", hk.load("diabetes"), evaluate=False)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sorted(path.name for path in write_report(tuned, folder).parent.iterdir())
    ['model.heurika', 'report.html', 'trials.csv']
    """
    kind, folder = report_of(type(result)), Path(folder)
    claim(type(result), folder, force)
    pictures = pictures_of(result, {"row": row})
    page = kind.page(result, pictures)
    files: dict[str, str | bytes] = {PAGE: page.html(), **page.files}
    files |= {f"{name}.csv": as_csv(each, index=True) for name, each in kind.tables(result).items()}
    files |= {f"{name}.svg": picture.svg for name, picture in pictures.items()}
    if MODEL in kind.FILES:
        try:
            files[MODEL] = model_bytes(result.model)
        except InputError:  # a foreign estimator may refuse to be saved; the rest is still of use
            if not (folder / MODEL).exists():
                write_files(folder, files, stale=kind.FILES)
            raise
    # An earlier run's file must not pass for part of this one.
    write_files(folder, files, stale=kind.FILES)
    return folder / PAGE

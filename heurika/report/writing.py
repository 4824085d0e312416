"""`write_report`: a folder with a result's page, figures, tables and model."""

from pathlib import Path
from typing import Any

from heurika.datasets.writing import claim_outputs, write_csv
from heurika.models.file import save_model
from heurika.report.kinds import kind_of, pictures_of

PAGE, MODEL = "report.html", "model.heurika"


def claim(kind: type, folder: str | Path, force: bool = False) -> list[Path]:
    """Make the folder for a result of this class, or refuse if that would replace a file."""
    return claim_outputs(folder, [PAGE, *kind_of(kind).FILES], force)


def write_report(result: Any, folder: str | Path, force: bool = False, *, row: Any = None) -> Path:
    """Write ``report.html``, the figures as SVG, the tables as CSV and any ``model.heurika``.

    It takes what `figures` takes, replaces nothing without ``force``, and returns the page's path.

    >>> import tempfile
    >>> import heurika as hk
    >>> tuned = hk.tune("linear", hk.load("diabetes"), evaluate=False)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sorted(path.name for path in write_report(tuned, folder).parent.iterdir())
    ['model.heurika', 'report.html', 'trials.csv']
    """
    kind, folder = kind_of(type(result)), Path(folder)
    claimed = claim(type(result), folder, force)
    pictures, tables = pictures_of(result, row), kind.tables(result)
    html = kind.page(result, pictures).html()
    # An earlier run's file must not pass for part of this one.
    for path in claimed:
        path.unlink(missing_ok=True)
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv", index=True)
    for name, picture in pictures.items():
        (folder / f"{name}.svg").write_bytes(picture.svg)
    (folder / PAGE).write_text(html, encoding="utf-8")
    if MODEL in kind.FILES:  # last, since a foreign estimator may refuse to be saved
        save_model(result.model, folder / MODEL)
    return folder / PAGE

"""From a result to its page, and from there to a screen, a figure or a folder.

A result's class names the module here that describes it: ``class Tuned(Plottable, page="tuning")``.
That module has ``page(result, *, options)`` and ``FILES``, the names of all that such a result can
write beside its report. ``page="table:description_page"`` names another function, with no files.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heurika.core.errors import InputError, unknown
from heurika.core.wording import printable
from heurika.reports.layout import as_cell, as_html, as_text
from heurika.reports.page import Page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT, MODEL = "report.html", "model.heurika"


def page_of(result: Any, **options: Any) -> Page:
    """The page of a result. An option that is None counts as not given."""
    make, _ = _described(type(result))
    given = {name: value for name, value in options.items() if value is not None}
    known = list(make.__kwdefaults__ or ())
    for name in given.keys() - known:
        raise unknown("option", name, known, f"for the figures of {type(result).__name__}")
    return make(result, **given)


def text(result: Any) -> str:
    page = page_of(result)
    return printable(page.brief) or as_text(page)


def cell(result: Any) -> str:
    return as_cell(page_of(result))


def plot(result: Any, name: str | None, options: dict[str, Any]) -> Figure:
    """The figure of this name, or else the first."""
    page = page_of(result, **options)
    if not (pictures := page.pictures):
        raise InputError(f"there is nothing to draw. {page.verdict}")
    if name is not None and name not in list(pictures):
        raise unknown("figure", name, pictures)
    return pictures[name or next(iter(pictures))].figure


def figures(result: Any, *, row: Any = None, names: list[str] | None = None) -> dict[str, Figure]:
    """All the matplotlib figures of a result, by name. Its ``plot`` draws one of them.

    A figure that has nothing to show is left out. ``row`` chooses a row of anomalies or of an
    explanation, and ``names`` labels the objectives of a search.

    >>> import heurika as hk
    >>> tuned = hk.tune("krr", hk.load("diabetes"), budget=10, evaluate=False, seed=0)
    >>> list(figures(tuned))
    ['convergence', 'parameters']
    """
    pictures = page_of(result, row=row, names=names).pictures
    return {name: picture.figure for name, picture in pictures.items()}


def write_report(
    result: Any,
    folder: str | Path,
    force: bool = False,
    *,
    row: Any = None,
    names: list[str] | None = None,
) -> Path:
    """Write ``report.html``, the figures as SVG, the tables as CSV and any ``model.heurika``.

    It takes any result, such as that of `minimize`, `tune` or `suggest`, replaces nothing without
    ``force``, and returns the page's path. ``row`` and ``names`` are those of `figures`.

    >>> import tempfile
    >>> import heurika as hk
    >>> tuned = hk.tune("linear", hk.load("diabetes"), evaluate=False)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sorted(path.name for path in write_report(tuned, folder).parent.iterdir())
    ['model.heurika', 'report.html', 'trials.csv']
    """
    from heurika.datasets.writing import claim_outputs, write_files

    page, folder = page_of(result, row=row, names=names), Path(folder)
    claim(type(result), folder, force)
    _, possible = _described(type(result))
    files = {REPORT: as_html(page), **contents(page)}
    files |= {f"{name}.svg": picture.svg for name, picture in page.pictures.items()}
    claim_outputs(folder, files, force)
    if MODEL in possible:
        from heurika.models.file import model_bytes

        try:
            files[MODEL] = model_bytes(result.model)
        except InputError:  # a foreign estimator may refuse to be saved; the rest is still of use
            if not (folder / MODEL).exists():
                write_files(folder, files, stale=possible)
            raise
    # An earlier run's file must not pass for part of this one.
    write_files(folder, files, stale=possible)
    return folder / REPORT


def claim(kind: type, folder: str | Path, force: bool = False) -> None:
    """Make the folder for the report of such a result, or refuse if that would replace a file."""
    from heurika.datasets.writing import claim_outputs

    claim_outputs(folder, [REPORT, *_described(kind)[1]], force)


def contents(page: Page) -> dict[str, str | bytes]:
    """The page's files, with its tables as CSV."""
    from heurika.datasets.writing import as_csv

    return {
        name: each if isinstance(each, str | bytes) else as_csv(each, index=True)
        for name, each in page.files().items()
    }


def _described(kind: type) -> tuple[Callable[..., Page], tuple[str, ...]]:
    """The function that makes the page of such a result, and the files that it can have."""
    if not (place := getattr(kind, "_page", "")):
        raise InputError(
            f"expected a result, such as that of tune or minimize, not a {kind.__name__}"
        )
    name, _, function = place.partition(":")
    module = import_module(f"heurika.reports.{name}")
    if function:
        return getattr(module, function), ()
    return module.page, getattr(module, "FILES", ())

"""What a notebook shows of a result: its summary, and one of its figures."""

from typing import Any

from matplotlib.figure import Figure

from heurika.core.errors import InputError, unknown
from heurika.report.kinds import pictures_of, summary_of
from heurika.report.page import render_template


def summary_html(result: Any) -> str:
    """A cell's output. It draws nothing, and shows only the corner of a large table."""
    return render_template("cell.html", summary_of(result), figures=list(pictures_of(result, {})))


def plot(result: Any, name: str | None, options: dict[str, Any]) -> Figure:
    """The figure of this name, or else the first."""
    pictures = pictures_of(result, options)
    if not pictures:
        raise InputError(f"there is nothing to draw. {summary_of(result).verdict}")
    if name is not None and name not in list(pictures):
        raise unknown("figure", name, pictures)
    return pictures[name or next(iter(pictures))].figure

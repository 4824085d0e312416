"""The progress bar, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_WIDTH, _REDRAW_SECONDS = 100, 0.25


@contextmanager
def progress_bar(label: str, total: float, shown: bool) -> Iterator[Callable[[float], None] | None]:
    """A bar with an estimate of the time left. Yields the function that advances it, if shown."""
    if not shown:
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        "left,",
        TimeElapsedColumn(),
        "gone",
        console=console,
        disable=console.is_jupyter,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,  # steps may be minutes apart
    ) as bar:
        task = bar.add_task(escape(label), total=total)
        if console.is_jupyter:
            yield from _in_a_notebook(bar, task)
        else:
            yield lambda steps: bar.advance(task, steps)


def _in_a_notebook(bar: "Progress", task: "TaskID") -> Iterator[Callable[[float], None]]:
    """The same bar as a line of text that is written over, since rich's own needs ipywidgets."""
    from rich.console import Console

    console, due = Console(force_jupyter=False, width=_WIDTH, color_system=None), 0.0

    def draw(end: str = "") -> None:
        with console.capture() as line:
            console.print(bar.get_renderable())
        print(f"\r{line.get().rstrip():{_WIDTH}}", end=end, file=sys.stderr, flush=True)

    def advance(steps: float) -> None:
        nonlocal due
        bar.advance(task, steps)
        if monotonic() >= due:
            due = monotonic() + _REDRAW_SECONDS
            draw()

    draw()
    try:
        yield advance
    finally:
        draw(end="\n")

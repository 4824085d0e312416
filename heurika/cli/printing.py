"""What commands print: a result's page, as text or as JSON, and what goes to standard error."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from heurika.core.wording import printable

if TYPE_CHECKING:
    from heurika.core.result import Result
    from heurika.datasets.table import Table

_json_stream: ContextVar[TextIO] = ContextVar("json_stream")


@dataclass(frozen=True)
class Output:
    """The options that say where a result goes."""

    json: bool = False
    out: Path | None = None
    force: bool = False

    def show(self, result: Any, table: "Table | None" = None) -> None:
        """Print a result or a `Page`, without what was said of the ``table`` when it was read.

        Under ``json`` the notes and warnings are printed too, for a person to see.
        """
        from heurika.reports.layout import as_record, as_text
        from heurika.reports.page import Page
        from heurika.reports.showing import page_of

        page = result if isinstance(result, Page) else page_of(result)
        said: Collection[str] = () if table is None else {*table.notes, *table.warnings}
        if self.json:
            for remark in (*page.notes, *page.warnings):
                if remark not in said:
                    print(printable(remark))
            print_json(as_record(page))
        else:
            print("" if table is None else "\n", as_text(page, None, said), sep="")

    def show_search(self, result: "Result") -> None:
        """The best candidate in two lines, as Python prints it; a front with its table."""
        if self.json or len(result.history.directions) > 1:
            self.show(result)
        else:
            print(result)

    def claim(self, kind: type) -> None:
        """Refuse an ``--out`` that is taken or cannot be written, before any work."""
        if self.out:
            from heurika.reports.showing import claim

            claim(kind, self.out, self.force)

    def write(self, result: Any, row: str | None = None) -> None:
        """Write the result's report, if ``--out`` asks for it."""
        if self.out:
            from heurika.reports.showing import write_report

            report = write_report(result, self.out, self.force, row=row)
            print(f"\nWritten to {self.out}; open {report}")


def print_json(record: Mapping[str, Any]) -> None:
    from heurika.reports.layout import as_json

    print(as_json(record), file=_json_stream.get())


def on_terminal() -> bool:
    """Whether to show progress: only to a person who is watching."""
    return sys.stderr.isatty()


@contextmanager
def json_alone() -> Iterator[None]:
    """Keep standard output for `print_json`.

    All else goes to standard error, whether heurika prints it, or a user's code or its processes.
    """
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        # For good, since compiled code may hold its output back until the process ends.
        sys.stdout.flush()
        sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, buffering=1)
        os.dup2(2, 1)
    _json_stream.set(sys.stdout)
    with redirect_stdout(sys.stderr):
        yield


@contextmanager
def command_streams() -> Iterator[None]:
    """Redirected output is UTF-8, as the files that heurika writes are, whatever the locale."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    logger, notes = logging.getLogger("heurika"), _Notes()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    finally:
        logger.removeHandler(notes)
        logger.setLevel(level)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The stream is looked up now, since a progress bar replaces it.
        print(f"note: {record.getMessage()}", file=sys.stderr)


def _show_warning(message: Warning | str, *where: object, **more: object) -> None:
    print(f"warning: {message}", file=sys.stderr)

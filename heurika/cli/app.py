"""The ``heurika`` program: it finds the command, runs it, and reports any error."""

import atexit
import gc
import sys
import traceback
from contextlib import AbstractContextManager, nullcontext

import click

from heurika.cli.command import INTERRUPTED
from heurika.cli.commands import ask, bench, minimize, models, plugins, suggest, tables, tuning
from heurika.cli.printing import command_streams
from heurika.core.errors import FIRST_ERROR, InputError, one_line
from heurika.core.wording import printable

COMMANDS = (
    *(tuning.tune_command, tuning.compare_command, tuning.select_command),
    *(tables.describe_command, tables.anomalies_command),
    *(models.predict_command, models.explain_command, models.sweep_command, models.export_command),
    *(suggest.suggest_command, minimize.minimize_command, ask.ask_command, ask.tell_command),
    minimize.watch_command,
    *(plugins.list_command, plugins.new_command, plugins.check_command, bench.bench_command),
)


class _Unsorted(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Unsorted, commands=COMMANDS)
@click.version_option(package_name="heurika", message="heurika %(version)s")
def program() -> None:
    """Any optimizer tunes any model, with an error estimate that holds on new samples."""


def main(arguments: list[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
        _spare_the_collector()
    try:
        with command_streams(), _announcing_compilation(arguments):
            return _run(arguments or ["--help"])
    except KeyboardInterrupt:
        return INTERRUPTED
    except InputError as error:
        return _refuse(str(error))
    except click.ClickException as error:
        return _refuse(f"{error.format_message()} (see --help)")
    except MemoryError as error:
        detail = f" ({error})" if str(error) else ""
        return _refuse(f"the memory ran out{detail}; use fewer rows, trials or workers")
    except Exception as error:
        if any(note.startswith(FIRST_ERROR) for note in getattr(error, "__notes__", ())):
            from heurika.running.opened_files import is_own_file

            frames = traceback.extract_tb(error.__traceback__)
            own = [f" ({at.filename}:{at.lineno})" for at in frames if is_own_file(at.filename)]
            return _refuse(f"every candidate failed: {one_line(error)}{''.join(own[-1:])}")
        if isinstance(error, OSError):
            return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        raise


def _run(arguments: list[str]) -> int:
    try:
        return int(program(arguments, "heurika", standalone_mode=False) or 0)
    except click.Abort as abort:  # in which click wraps Ctrl-C, and any EOFError of a user's code
        raise abort.__cause__ or abort from None


def _spare_the_collector() -> None:
    """The libraries load a million objects that last, and searching those for garbage is slow."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _announcing_compilation(arguments: list[str]) -> AbstractContextManager[None]:
    if not arguments or "--help" in arguments:
        return nullcontext()  # so that help does not wait for numpy
    from heurika.surrogates.solvers.compiling import on_compiling

    message = "Compiling a fast solver; this takes a few seconds, once for each."
    return on_compiling(lambda: print(message, file=sys.stderr))


def _refuse(cause: str) -> int:
    print("error:", printable(" ".join(cause.splitlines())), file=sys.stderr)
    return 2

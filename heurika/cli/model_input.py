"""The model argument and its options, for the commands that use a saved model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from heurika.models.model import Model

Level = Annotated[float, Option("--level", help="The share of new samples that an interval holds.")]


@dataclass(frozen=True)
class ModelInput:
    """A saved model as the command line names it."""

    model: Annotated[Path, Argument(help="A model.heurika, or the folder that tune --out wrote.")]
    trust: Annotated[
        list[str] | None,
        Option("--trust", metavar="TYPE", help="A type that the file may hold, or file.py:Class."),
    ] = None

    def load(self) -> "Model":
        from heurika.models.file import load_model
        from heurika.plugins.specs import from_file, is_file_spec

        trusted = [from_file(name) if is_file_spec(name) else name for name in self.trust or ()]
        return load_model(self.model, trusted=trusted)

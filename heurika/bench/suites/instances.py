"""Where the problems of orderings and of bits come from: a seed, or the user's files."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from heurika.bench.problem import Problem
from heurika.core.arrays import Floats
from heurika.core.errors import InputError, whole_number


def generator(dimensions: int, instance: int, most: int) -> np.random.Generator:
    """The random numbers of one instance of one size."""
    if whole_number("dimensions", dimensions, 2) > most:
        raise InputError(f"this suite has at most {most:,} dimensions, not {dimensions:,}")
    return np.random.default_rng([dimensions, whole_number("instance", instance)])


def refuse_sizes(dimensions: int | None, instance: int) -> None:
    if dimensions is not None or instance != 1:
        raise InputError("a file has its own dimensions and instance; give it without them")


def read_problems(
    location: str, suffixes: Sequence[str], parse: Callable[[str, str], Iterable[Problem]]
) -> list[Problem]:
    """What ``parse`` makes of the name and text of a file, or of each such file in a folder."""
    given = Path(str(location)).expanduser()
    paths = [given]
    if given.is_dir():
        # A hidden file, such as .DS_Store, has no suffix either, as the graphs of Gset have none.
        files = (path for path in given.iterdir() if path.is_file() and path.name[0] != ".")
        paths = sorted(path for path in files if path.suffix.lower() in suffixes)
        if not paths:
            endings = ", ".join(filter(None, suffixes))
            raise InputError(f"the folder {given} has no file that ends in {endings}")
    problems: list[Problem] = []
    for path in paths:
        try:
            problems += parse(path.stem, path.read_text("utf-8-sig", errors="replace"))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"cannot use {path}: {error}") from None
    return problems


def numbers(text: str, subject: str, shape: tuple[int, ...]) -> Floats:
    """The numbers in a text, which must fill this shape exactly."""
    try:
        found = np.array(text.split(), float)
    except ValueError as error:
        raise InputError(f"{subject} must be numbers; {error!s:.80}") from None
    if not np.isfinite(found).all():
        raise InputError(f"{subject} must be finite")
    if len(found) != math.prod(shape):
        raise InputError(f"expected {math.prod(shape):,} numbers in {subject}, not {len(found):,}")
    return found.reshape(shape)

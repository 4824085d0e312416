"""What a benchmark consists of, as data: it is stored beside the runs, and names no code."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field, JsonValue, NonNegativeInt, PositiveInt

from heurika.bench.problem import PRECISION
from heurika.core.arrays import Floats
from heurika.core.errors import InputError, unknown

MAX_RUNS = 1_000_000
#: In a `Key`, the problem of a test of centre bias, and what precedes that of a timing.
CENTRE_BIAS, COMPLEXITY = "centre bias", "complexity on "


class Key(NamedTuple):
    """What a result belongs to. The optimizer and the problem go by their ids."""

    optimizer: str
    problem: str
    budget: int
    seed: int


class OptimizerEntry(BaseModel):
    """An optimizer. ``id`` stands for its settings and code, and its runs are stored under it.

    Attributes:
        heading: Its name in a paper.
        sweep: The name of the sweep that it is part of, in which it has the values ``swept``.
    """

    id: str = ""
    name: str
    settings: dict[str, JsonValue]
    label: str
    heading: str
    title: str = ""
    citation: str = ""
    sweep: str = ""
    swept: dict[str, JsonValue] = {}


class Instance(BaseModel):
    """One `Problem`. ``id`` stands for its space and its functions."""

    id: str = ""
    number: int = 1
    optimum: float | None = None


class ProblemEntry(BaseModel):
    """A row of the tables: a problem in one dimension, with all its instances.

    Attributes:
        front: Some points of the Pareto front, if there are several objectives.
        pooled_front: That front is not known, so it is pooled from the runs when they are read.
        front_size: The most points of a run's front that are scored, if not all are.
        reevaluated: It is noisy, so the result of a run is a mean of further evaluations.
        timed: The evaluations of the runs that measure complexity on it, if any do.
        measures: The names of the further figures of each run.
        ranked_by: The one of them that ranks the optimizers, if the value does not.
        held_out: The rows that a run's search does not see, as a multiple of those that it does.
        baseline: What a run has to beat on those rows, in words.
        power: That of the mean which pools the errors of the runs.
    """

    name: str
    dimensions: int
    budget: PositiveInt
    instances: list[Instance] = Field(min_length=1)
    front: list[list[float]] = []
    pooled_front: bool = False
    front_size: int | None = None
    reevaluated: bool = False
    timed: int = 0
    speed_scores: bool = False
    measures: list[str] = []
    higher_is_better: list[str] = []
    ranked_by: str = ""
    held_out: float = 0.0
    baseline: str = ""
    power: PositiveInt = 1
    suite: str = ""
    method: str = ""
    facts: dict[str, int | str] = {}
    citation: str = ""

    @property
    def title(self) -> str:
        """What tells it from every other row."""
        return f"{self.name} in {self.dimensions} dimensions"

    @property
    def has_optimum(self) -> bool:
        """Whether the optimum is known, so that an error of 0 means that it was found."""
        return bool(self.front) or all(each.optimum is not None for each in self.instances)

    @property
    def ranked_by_optimum(self) -> bool:
        """Whether the runs are ranked by their distance from a known optimum."""
        return self.has_optimum and not self.ranked_by

    @property
    def all_measures(self) -> list[str]:
        """With the hypervolume, if there are several objectives."""
        return [*self.measures, *["hypervolume"] * bool(self.front)]

    @property
    def sign(self) -> int:
        """−1 if the runs are ranked by a measure that should be high, and else 1."""
        return -1 if self.ranked_by in ("hypervolume", *self.higher_is_better) else 1

    def summary(self, errors: Floats) -> dict[str, float]:
        """Of the errors times `sign`. The plain mean of small folds' RMSEs would be too low."""
        feasible = self.sign * errors[np.isfinite(errors)]
        mean = np.mean(feasible**self.power) ** (1 / self.power) if len(feasible) else np.nan
        size = np.abs(feasible).max(initial=0) or 1  # so that squares do not overflow
        std = size * np.std(feasible / size, ddof=1) if len(feasible) > 1 else np.nan
        median, best = np.median(self.sign * errors), self.sign * errors.min()
        return {"median": median, "mean": mean, "std": std, "best": best, "feasible": len(feasible)}


class Tuning(BaseModel):
    """How the settings of the optimizer ``tuned`` were found from those of ``untuned``."""

    tuned: str
    untuned: str
    settings: dict[str, JsonValue]
    ranges: dict[str, str]
    tuner: OptimizerEntry
    trials: int
    runs: int
    problems: list[str]


class Setup(BaseModel):
    """A whole benchmark. ``seeds`` has the number of runs from each; only a merger has several."""

    suite: str | None
    seeds: dict[NonNegativeInt, PositiveInt] = Field(min_length=1)
    optimizers: dict[str, OptimizerEntry] = Field(min_length=1)
    problems: dict[str, ProblemEntry] = Field(min_length=1)
    control: str | None = None
    tuning: Tuning | None = None
    centre_bias: bool = True
    versions: dict[str, list[str]] = {}

    def model_post_init(self, _: object) -> None:
        check_total(self.runs * len(self.optimizers) * len(self.problems))

    @property
    def seed(self) -> int:
        return next(iter(self.seeds))

    @property
    def runs(self) -> int:
        return sum(self.seeds.values())

    def changed(self, **fields: object) -> "Setup":
        return self.model_copy(update=fields)

    def with_control(self, control: str | None) -> "Setup":
        """With the optimizer of this name, or else this label, as its control, if one is given."""
        names = {e.label: n for n, e in reversed(self.optimizers.items())}
        names |= {name: name for name in self.optimizers}
        if control and control not in names:
            raise unknown("control", control, self.optimizers, "it is one of the optimizers")
        return self.changed(control=names[control]) if control else self

    def with_headings(self) -> "Setup":
        """With each optimizer under its name in a paper, unless another has the same."""
        counts = Counter(entry.heading for entry in self.optimizers.values())
        free = {heading for heading in counts if counts[heading] == 1} - self.optimizers.keys()
        new = {n: e.heading if e.heading in free else n for n, e in self.optimizers.items()}
        tuning = self.tuning and self.tuning.model_copy(
            update={"tuned": new[self.tuning.tuned], "untuned": new[self.tuning.untuned]}
        )
        optimizers = {new[name]: entry for name, entry in self.optimizers.items()}
        return self.changed(
            optimizers=optimizers, control=new.get(self.control or ""), tuning=tuning
        )

    def repeats(self, problem: str) -> Iterator[tuple[Instance, int]]:
        """The instance and the seed of each run. Optimizers share them, and problems do not."""
        entry = self.problems[problem]
        for seed, runs in self.seeds.items():
            for run in range(runs):
                sequence = np.random.SeedSequence([seed, zlib.crc32(entry.name.encode()), run])
                instance = entry.instances[run % len(entry.instances)]
                yield instance, int(sequence.generate_state(1)[0] >> 1)

    def by_dimension(self) -> dict[int | None, list[str]]:
        """The problems of each dimension that was asked for, or all under None if it was one.

        A problem that has a dimension of its own goes with the first.
        """
        counts = Counter(entry.name for entry in self.problems.values())
        sizes = sorted({e.dimensions for e in self.problems.values() if counts[e.name] > 1})
        groups: dict[int | None, list[str]] = {size: [] for size in sizes} or {None: []}
        for label, entry in self.problems.items():
            groups.get(entry.dimensions, next(iter(groups.values()))).append(label)
        return groups

    def run_keys(self) -> dict[tuple[str, str, int], Key]:
        """By problem, optimizer and the number of the run."""
        return {
            (problem, name, run): Key(optimizer.id, instance.id, entry.budget, seed)
            for problem, entry in self.problems.items()
            for run, (instance, seed) in enumerate(self.repeats(problem))
            for name, optimizer in self.optimizers.items()
        }

    def bias_keys(self) -> dict[str, Key]:
        tested = self.optimizers if self.centre_bias else {}
        return {name: Key(entry.id, CENTRE_BIAS, 0, self.seed) for name, entry in tested.items()}

    def timing_keys(self) -> dict[tuple[str, str], Key]:
        return {
            (problem, name): Key(optimizer.id, COMPLEXITY + entry.instances[0].id, entry.timed, 0)
            for problem, entry in self.problems.items()
            for name, optimizer in self.optimizers.items()
            if entry.timed
        }


def check_total(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"a benchmark has at most {MAX_RUNS:,} runs in all, not {runs:,}")


def optimum_tolerance(optimum: float) -> float:
    """How far a value may lie below an optimum that is stated to seven digits."""
    return PRECISION + 1e-6 * abs(optimum)


def labelled(entries: Iterable[ProblemEntry]) -> dict[str, ProblemEntry]:
    """By name, to which the dimension is added where a problem comes in several."""
    entries = list(entries)
    counts = Counter(entry.name for entry in entries)
    return {e.name + f" {e.dimensions}-D" * (counts[e.name] > 1): e for e in entries}


def digest(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]

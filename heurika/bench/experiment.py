"""`benchmark`: every optimizer on every problem, many times, with its settings tuned if wanted."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from heurika.bench import suites
from heurika.bench.contenders import Optimizers, contender, contenders
from heurika.bench.fronts import subsample
from heurika.bench.problem import Problem
from heurika.bench.provenance import problem_subjects, versions
from heurika.bench.run import TIMED_EVALUATIONS, held_out
from heurika.bench.runner import Runner
from heurika.bench.setup import Instance, ProblemEntry, Setup, Tuning, check_total, labelled
from heurika.bench.store import Store
from heurika.core.contract import check_fit
from heurika.core.errors import InputError, whole_number
from heurika.core.objective import Objective, Outcome
from heurika.core.optimizer import Optimizer
from heurika.core.space import Space, SpaceLike
from heurika.datasets.writing import claim_outputs
from heurika.plugins.lookup import OptimizerLike, get_optimizer, with_settings
from heurika.running.minimize import minimize
from heurika.running.plan import Location

if TYPE_CHECKING:  # statistics are slow to load, and a mistake should be refused at once
    from heurika.bench.results import Benchmark

RUNS = 30
#: Runs of each candidate of an optimizer's settings on each training problem.
TRAINING_RUNS = 5


def benchmark(
    optimizers: Optimizers,
    suite: suites.SuiteLike = "classic",
    *,
    dimensions: int | Iterable[int] | None = None,
    runs: int | None = None,
    budget: int | None = None,
    front_size: int | None = None,
    seed: int = 0,
    control: str | None = None,
    centre_bias: bool | None = None,
    tune: SpaceLike | None = None,
    tuner: OptimizerLike = "auto",
    trials: int = 30,
    store: Location | None = None,
    merge: Sequence[Location] = (),
    assume_same: bool = False,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> "Benchmark":
    """Compare optimizers with equal budgets and paired seeds, and test the differences.

    >>> result = benchmark(["pso", "random"], dimensions=5, runs=3, budget=500, workers=1)
    >>> result.winner
    'pso'

    Args:
        optimizers: Names, ``"name:setting=value"`` or instances. ``"Ours=name"``, or a dict, gives
            display names, and ``"name:setting=20|50|100"`` sweeps a setting.
        suite: A name, ``"name:setting=value"``, a `Problem`, or a list of them.
        dimensions: One or several, for a suite that lets you choose.
        runs: How many of each optimizer on each problem. The default is the suite's own, or 30.
        budget: Evaluations in a run. The default is each problem's own.
        front_size: With several objectives, score so many points of each run's front, as
            published tables do. The default is all of them, or 100 if the Pareto front is unknown.
        seed: The seeds of all runs follow from it.
        control: Compare the others with this optimizer alone, in place of all pairs.
        centre_bias: Whether to test each optimizer for it. By default that takes no more
            evaluations than the benchmark, and is left out if those are too few.
        tune: A space of the first optimizer's settings. They are tuned on half of the problems,
            and the benchmark is run on the other half.
        tuner: The optimizer that tunes them.
        trials: How many candidates it tries.
        store: A file that keeps each run as it ends. A later call does only the runs that are new.
        merge: Other folders or stores, whose runs count as done.
        assume_same: Code that was edited since its runs were stored computes the same.
        workers: Processes to use. The default is one a core for the built-in suites, and one for
            a `Problem` that is not marked ``parallel``.
        executor: A ``concurrent.futures`` executor or a Dask client, in place of workers.
        progress: Show a bar on standard error.
    """
    entered = contenders(optimizers)
    algorithms = [each.thing for each in entered.values()]
    rows = _rows(suites.suite(suite, dimensions), algorithms, front_size)
    runs, title = _runs(runs, rows), suite if isinstance(suite, str) else None
    check_total(runs * len(entered) * len(rows))
    setup = Setup(
        suite=title,
        seeds={whole_number("seed", seed, 0): runs},
        optimizers={name: each.entry for name, each in entered.items()},
        problems=labelled(_entry(row, budget) for row in rows),
        centre_bias=centre_bias is not False,
        versions=versions(algorithms, (problem for row in rows for problem in row), title),
    ).with_control(control)
    search = None if tune is None else SettingsSearch(setup, algorithms[0], tune, tuner, trials)
    problems = problem_subjects(rows, setup)

    # Every mistake has been refused by now, before anything slow is loaded or a file is made.
    from heurika.bench.reading import assemble, merge_stores

    if store is not None:
        claim_outputs(Path(store).expanduser().parent, [])
    with Store.writing(store) as opened:
        merge_stores(opened, [merge] if isinstance(merge, str | Path) else merge)
        runner = Runner(opened, assume_same, workers, executor, progress)
        runner.add(*entered.values(), *problems)
        setup = search.run(runner) if search else setup
        if not opened.setups():  # else the last whole benchmark stays readable
            opened.save_setup(setup)
        reused = runner.complete(setup)
        runner.measure_optimizers(setup, in_full=bool(centre_bias))
        opened.save_setup(setup)
        if reused:
            logging.getLogger("heurika").info(
                f"reused {reused:,} of {len(setup.run_keys()):,} runs"
            )
        return assemble(opened, setup)


def _rows(
    problems: list[Problem], optimizers: list[Optimizer], front_size: int | None
) -> list[list[Problem]]:
    """The instances of each row of the tables, if every optimizer suits them."""
    if front_size is not None and all(problem.objectives == 1 for problem in problems):
        raise InputError("a front's size is for several objectives, and these problems have one")
    rows: dict[object, list[Problem]] = {}
    for problem in problems:
        row = rows.setdefault((problem.name, problem.search_space.dimensions), [])
        row.append(problem if front_size is None else replace(problem, front_size=front_size))
        for optimizer in optimizers:
            try:
                check_fit(optimizer, problem.search_space, problem.objectives)
            except InputError as error:
                raise InputError(f'on "{problem.name}": {error}') from None
    return list(rows.values())


def _runs(given: int | None, rows: list[list[Problem]]) -> int:
    """The runs of each optimizer in a row of the tables. Every instance needs one."""
    instances, own = max(map(len, rows)), max(problem.runs or 0 for row in rows for problem in row)
    usual = own or (instances if instances > 1 else RUNS)
    runs = whole_number("runs", max(usual, instances) if given is None else given)
    if runs < instances:
        raise InputError(f"{runs} run(s) cannot cover {instances} instances; raise the runs")
    return runs


def _entry(instances: list[Problem], budget: int | None) -> ProblemEntry:
    """What is recorded of a row of the tables. Its ids come later, from the store."""
    problem, split = held_out(instances[0], 0)
    copied = "name", "suite", "method", "facts", "citation", "ranked_by", "speed_scores"
    entry = ProblemEntry(
        **{field: getattr(problem, field) for field in copied},
        dimensions=instances[0].search_space.dimensions,
        budget=whole_number("budget", problem.default_budget if budget is None else budget),
        instances=[Instance(number=each.instance, optimum=each.optimum) for each in instances],
        front=[] if problem.front is None else subsample(problem.front),
        pooled_front=problem.objectives > 1 and problem.front is None,
        front_size=problem.scored_points,
        timed=min(budget or TIMED_EVALUATIONS, TIMED_EVALUATIONS) if problem.timed else 0,
        measures=list(problem.measures),
        higher_is_better=list(problem.higher_is_better),
        held_out=split.ratio if split else 0,
    )
    if split and problem.ranked_by == split.measure:
        entry.baseline, entry.power = split.baseline_name, split.power
    return entry


class SettingsSearch(Objective):
    """The search for the first optimizer's best settings, on every other problem of a benchmark.

    A candidate's value, from −1 to 1, is the mean relative difference between its runs and those of
    the untuned optimizer, so that every problem has the same weight.
    """

    deterministic = True
    space: Space

    def __init__(
        self, setup: Setup, untuned: Optimizer, space: SpaceLike, tuner: OptimizerLike, trials: int
    ) -> None:
        if len({entry.name for entry in setup.problems.values()}) < 2:
            raise InputError("tuning needs two problems or more: some to tune on, some held out")
        self.setup, self.untuned, self.space = setup, untuned, Space(space)
        self.name, self.entry = next(iter(setup.optimizers.items()))
        self.tuner, self.trials = get_optimizer(tuner), whole_number("trials", trials)
        if not self.space.named:
            raise InputError('name each setting to tune, as in {"population": hk.Integer(10, 100)}')
        points = np.random.default_rng(0).uniform(-1, 1, (20, self.space.dimensions))
        tried = list(map(self._tried, self.space.decode(points)))
        if all(isinstance(each, InputError) for each in tried):
            raise InputError(tried[0])

    def run(self, runner: Runner) -> Setup:
        """The setup of the held-out problems, with the tuned optimizer first.

        Every other problem is held out, in all its dimensions, since suites list theirs by kind.
        """
        setup, self._runner = self.setup, runner
        names = list(dict.fromkeys(entry.name for entry in setup.problems.values()))[::2]
        trained = {label: entry for label, entry in setup.problems.items() if entry.name in names}
        runs, name = min(setup.runs, TRAINING_RUNS), f"{self.name} tuned"
        self._training = setup.changed(problems=trained, seeds={setup.seed: runs}, control=None)
        found = minimize(self, optimizer=self.tuner, budget=self.trials, seed=setup.seed, workers=1)
        best = with_settings(self.untuned, found.params)
        runner.add(tuned := contender(best, f"{self.entry.heading} tuned"))
        tuning = Tuning(
            tuned=name,
            untuned=self.name,
            settings={setting: tuned.entry.settings[setting] for setting in found.params},
            ranges={setting: each.describe() for setting, each in self.space.parameters.items()},
            tuner=contender(self.tuner).entry,
            trials=found.evaluations,
            runs=runs,
            problems=names,
        )
        others = {label: entry for label, entry in setup.problems.items() if label not in trained}
        optimizers = {name: tuned.entry, **setup.optimizers}
        return setup.changed(
            problems=others, optimizers=optimizers, tuning=tuning, control=setup.control or name
        )

    def evaluate(self, candidates: Sequence[dict[str, Any]]) -> Iterator[float | Outcome]:
        from heurika.bench.reading import assemble
        from heurika.bench.statistics import relative_differences

        for optimizer in map(self._tried, candidates):
            if isinstance(optimizer, InputError):
                yield Outcome(error=str(optimizer))
                continue
            self._runner.add(tried := contender(optimizer))
            setup = self._training.changed(optimizers={"old": self.entry, "new": tried.entry})
            self._runner.complete(setup)
            errors = assemble(self._runner.store, setup).errors
            yield float(relative_differences(errors[:, 1], errors[:, 0]).mean())

    def _tried(self, settings: dict[str, Any]) -> Optimizer | InputError:
        try:
            return with_settings(self.untuned, settings)
        except InputError as error:  # some settings may not go together
            return error

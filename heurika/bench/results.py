"""What a benchmark found, as tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from heurika.bench.problem import PRECISION
from heurika.bench.ranking import Ranking
from heurika.bench.run import PROGRESS, SELECTION_SCORE, Run, checkpoints
from heurika.bench.setup import Key, Setup, optimum_tolerance
from heurika.bench.statistics import differences
from heurika.core.arrays import Floats
from heurika.core.display import Plottable
from heurika.core.errors import one_of
from heurika.core.wording import shown

#: An optimizer that uses less of its budget than this is said to stop early.
WHOLE_BUDGET = 0.98
TARGETS = 51


class Benchmark(Ranking, Plottable, page="benchmark.page"):
    """Every run of a benchmark, as tables, and the statistical tests of them.

    An *error* is a run's best feasible value less the problem's optimum, or the value itself where
    no optimum is known. With several objectives it is the IGD+ of the run's front. Where a
    problem is ranked by a measure, such as the error on held-out rows, it is that. It is infinite
    if the run found nothing feasible. For a measure that should be high, `runs` has the measure,
    and `errors` and `baselines` have its negative.

    >>> import heurika as hk
    >>> bowl = hk.Problem("bowl", lambda x: (x[0] - 3) ** 2, [(0, 10)], optimum=0)
    >>> result = hk.benchmark(["de", "random"], [bowl], runs=3, budget=600, workers=1)
    >>> result.ranks.to_dict()
    {'de': 1.0, 'random': 2.0}

    Attributes:
        stored: Every result, as a store holds it.
        records: By problem, what is kept of each run: a list for each optimizer.
        curves: By problem, the errors at each checkpoint: (optimizers, runs, checkpoints).
    """

    def __init__(self, setup: Setup, stored: Mapping[Key, Any]) -> None:
        self.setup, self.stored, problems = setup, stored, setup.problems
        keys, runs = setup.run_keys(), range(setup.runs)
        self.records: dict[str, list[list[Run]]] = {
            problem: [[stored[keys[problem, name, k]] for k in runs] for name in setup.optimizers]
            for problem in problems
        }
        self.biases = {n: stored[key] for n, key in setup.bias_keys().items() if key in stored}
        self.curves = {problem: self._curves(problem) for problem in problems}
        self._finals = np.array(list(map(self._final_errors, problems)))
        has_optimum = np.reshape([e.ranked_by_optimum for e in problems.values()], (-1, 1, 1))
        self._solved, baselines = has_optimum & (np.abs(self._finals) < PRECISION), None
        if all(entry.baseline for entry in problems.values()):
            figures = [[run.baseline for run in each[0]] for each in self.records.values()]
            baselines = np.array([[entry.sign] for entry in problems.values()]) * figures
        super().__init__(setup, np.where(self._solved, 0, self._finals), baselines)

    def only(self, problems: Sequence[str]) -> "Benchmark":
        """The benchmark of some of its problems, such as those of one dimension."""
        known = self.setup.problems
        entries = {name: known[one_of("problem", name, known)] for name in problems}
        return Benchmark(self.setup.changed(problems=entries), self.stored)

    def by(self, measure: str) -> "Benchmark":
        """The benchmark of the problems that have this measure, ranked and tested by it."""
        ranked = {
            "ranked_by": one_of("measure", measure, self.measures),
            "baseline": "",
            "power": 1,
        }
        entries = {
            name: entry if entry.ranked_by == measure else entry.model_copy(update=ranked)
            for name, entry in self.setup.problems.items()
            if measure in entry.all_measures
        }
        return Benchmark(self.setup.changed(problems=entries), self.stored)

    @cached_property
    def in_print(self) -> "Benchmark":
        """The benchmark with its optimizers named as in a paper, such as "CMA-ES"."""
        return Benchmark(self.setup.with_headings(), self.stored)

    def parts(self) -> Iterator[tuple[str, str, "Benchmark"]]:
        """Each dimension's benchmark, after the words that set its files and captions apart."""
        for size, problems in self.setup.by_dimension().items():
            words = (f"-{size}D", f" in {size} dimensions") if size else ("", "")
            yield *words, self.only(problems) if size else self

    @property
    def measures(self) -> list[str]:
        """The names of the further figures of the runs."""
        return list(dict.fromkeys(name for entry in self.entries for name in entry.all_measures))

    @property
    def measure(self) -> str:
        """What a paper calls the errors."""
        names = {
            e.ranked_by
            or ("IGD+" if e.front or e.pooled_front else "error" if e.has_optimum else "best value")
            for e in self.entries
        }
        return "error" if len(names) > 1 else names.pop()

    @property
    def settings(self) -> dict[str, Any]:
        """All that it takes to repeat the benchmark, versions included."""
        unshown = {"__all__": {"front", "citation", "heading", "title", "method"}}
        settings = self.setup.model_dump(
            mode="json", exclude={"optimizers": unshown, "problems": unshown}, exclude_defaults=True
        )
        return {"runs": self.setup.runs, "seed": self.setup.seed, **settings}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with the seed that repeats it."""
        rows = []
        for finals, problem, entry in zip(self._finals, self.problems, self.entries, strict=True):
            instances = [instance.number for instance, _ in self.setup.repeats(problem)]
            for (j, k), error in np.ndenumerate(finals):
                run = self.records[problem][j][k]
                row = {"problem": problem, "optimizer": self.optimizers[j], "run": k}
                row |= run.model_dump(include={"seed", "evaluations", "failures"})
                row |= {"value": run.curve[-1], "error": entry.sign * error}
                row |= {"instance": instances[k]} if len(entry.instances) > 1 else {}
                rows.append(row | {name: run.measure(name) for name in entry.all_measures})
        return pd.DataFrame(rows)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The errors by problem and optimizer. ``mean`` and ``std`` are of the feasible runs.

        The mean of held-out errors is that of all their rows, pooled.
        """
        each = zip(self.entries, self._finals, strict=True)
        rows = [entry.summary(runs) for entry, finals in each for runs in finals]
        index = pd.MultiIndex.from_product([self.problems, self.optimizers])
        return pd.DataFrame(rows, index.set_names(["problem", "optimizer"]))

    @cached_property
    def standings(self) -> pd.DataFrame:
        """The ranks, also in each dimension; CEC's score; the budget used if any stopped early."""
        table = self.ranks.to_frame()
        for size, problems in self.setup.by_dimension().items():
            if size:
                table[f"{size}-D"] = self.only(problems).ranks
        if all(entry.speed_scores for entry in self.entries):
            table["CEC score"] = pd.Series(sum(map(self._scores, self.problems)), self.optimizers)
        if (self.budget_used < WHOLE_BUDGET).any():
            table["budget used"] = self.budget_used
        return table

    @cached_property
    def budget_used(self) -> pd.Series:
        """Each optimizer's share of the budget, in the runs that did not reach the optimum."""
        budgets = self.runs["problem"].map({p: e.budget for p, e in self.setup.problems.items()})
        shares = (self.runs["evaluations"] / budgets).mask(self._solved.ravel())
        return shares.groupby(self.runs["optimizer"], sort=False).mean().fillna(1.0)

    @cached_property
    def centre_bias(self) -> pd.DataFrame:
        """Each optimizer's errors with the optimum at the centre, shifted, and near a corner."""
        rows = {name: asdict(bias) | {"biased": bias.biased} for name, bias in self.biases.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("optimizer")

    @cached_property
    def complexity(self) -> pd.DataFrame:
        """CEC's times in seconds: of a test loop, of a run's evaluations, and of the whole run."""
        rows = [
            {"dimensions": self.setup.problems[problem].dimensions, "optimizer": optimizer}
            | asdict(times)
            | {"(T2-T1)/T0": (times.T2 - times.T1) / times.T0}
            for (problem, optimizer), key in self.setup.timing_keys().items()
            if (times := self.stored.get(key))
        ]
        return pd.DataFrame(rows)

    @cached_property
    def designs(self) -> dict[str, pd.DataFrame]:
        """By problem, each optimizer's best feasible design: variables, constraints and value."""
        tables = {}
        for problem in self.problems:
            best = self.curves[problem][:, :, -1].argmin(axis=1)
            runs = [each[k] for each, k in zip(self.records[problem], best, strict=True)]
            if any(run.design for run in runs):
                value = SELECTION_SCORE if self.setup.problems[problem].held_out else "f(x)"
                rows = [
                    r.design and r.design | {value: r.measures.get(value, r.curve[-1])}
                    for r in runs
                ]
                tables[problem] = pd.DataFrame(rows, pd.Index(self.optimizers, name="optimizer"))
        return tables

    @cached_property
    def solutions(self) -> pd.Series:
        """Each run's best candidate: its variables by name, or else a list of numbers."""
        index = self.runs.set_index(["problem", "optimizer", "run"]).index
        runs = (run for problem in self.problems for each in self.records[problem] for run in each)
        return pd.Series([run.design or run.solution for run in runs], index, name="solution")

    @cached_property
    def logs(self) -> pd.DataFrame:
        """Diversity and logged numbers as the budget goes by: medians over problems and runs."""
        columns = {}
        for j, optimizer in enumerate(self.optimizers):
            logs = [run.log for problem in self.problems for run in self.records[problem][j]]
            for figure in dict.fromkeys(name for log in logs for name in log):
                levels = pd.DataFrame([log[figure] for log in logs if figure in log])
                columns[figure, optimizer] = levels.median().to_numpy()
        return pd.DataFrame(columns, pd.Index(PROGRESS, name="share of budget"))

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The mean rank of each value within its sweep, averaged over its other settings."""
        entries, rows = self.setup.optimizers, []
        for sweep in dict.fromkeys(entry.sweep for entry in entries.values() if entry.sweep):
            members = {name: entry for name, entry in entries.items() if entry.sweep == sweep}
            among = Benchmark(self.setup.changed(optimizers=members, control=None), self.stored)
            swept = pd.DataFrame([entry.swept for entry in members.values()], dtype=object)
            for setting, values in swept.items():
                means = pd.DataFrame(among.block_ranks.T).groupby(values, sort=False).mean()
                rows += [(sweep, setting, v, row.mean(), row.sem()) for v, row in means.iterrows()]
        columns = ["sweep", "setting", "value", "mean rank", "standard error"]
        return pd.DataFrame(rows, columns=columns, dtype=object)

    @property
    def gain(self) -> float | None:
        """By what share tuned settings lower the error: the median over held-out problems."""
        if (tuning := self.setup.tuning) is None:
            return None
        medians = np.median(self.errors, axis=2).T
        before, after = (medians[self.optimizers.index(n)] for n in (tuning.untuned, tuning.tuned))
        with np.errstate(all="ignore"):
            shares = (gaps := differences(before, after)) / np.abs(before)
        return float(np.median(np.where(np.isnan(shares), np.sign(gaps), shares)))

    @property
    def verdict(self) -> str:
        """What may be claimed, in a sentence or two."""
        if (tuning := self.setup.tuning) is None or (gain := self.gain) is None:
            return self.finding
        return (
            f"{self.finding} Tuned on other problems, {tuning.untuned} has "
            f"{shown(tuning.settings)}. On these held-out ones that "
            f"{'lowers' if gain >= 0 else 'raises'} its error by {abs(gain):.0%} at the median."
        )

    @property
    def cautions(self) -> list[str]:
        """What a reader should know beside the verdict, such as who has a centre bias."""
        found = []
        if self.across_problems and (runs := self.setup.runs) < (few := self.fewest_results):
            found = [
                f"No problem can be won or lost with fewer than {few} runs, and each has {runs}."
            ]
        for name, share in self.budget_used[self.budget_used < WHOLE_BUDGET].items():
            found.append(f"{name} stopped early, and used {share:.0%} of the budget on average.")
        for problem, entry, errors in zip(self.problems, self.entries, self.errors, strict=True):
            if entry.ranked_by_optimum and errors.min() < 0:
                found.append(f"Runs on {problem} went below its stated optimum.")
        return found + [f"{name} {b.finding}." for name, b in self.biases.items() if b.biased]

    def _final_errors(self, problem: str) -> Floats:
        entry, records = self.setup.problems[problem], self.records[problem]
        if not entry.ranked_by:
            return self.curves[problem][:, :, -1]
        figures = np.array([[run.measure(entry.ranked_by) for run in runs] for runs in records])
        return np.where(figures == np.inf, np.inf, entry.sign * figures)

    def _curves(self, problem: str) -> Floats:
        entry = self.setup.problems[problem]
        values = np.array([[run.curve for run in runs] for runs in self.records[problem]])
        if not entry.has_optimum:
            return values
        optima = [instance.optimum or 0 for instance, _ in self.setup.repeats(problem)]
        errors = values - np.array(optima)[:, None]
        # Rounding or noise can take a value a little below the optimum, which is no merit.
        slight = entry.reevaluated | (errors >= -optimum_tolerance(max(optima, key=abs)))
        return np.where((errors < 0) & slight, 0, errors)

    def _scores(self, problem: str) -> Any:
        """Section 2.3 of CEC 2022: a point for each rival's run that is beaten, half for a tie."""
        curves, steps = self.curves[problem], checkpoints(self.setup.problems[problem].budget)
        exact = np.array([[r.solved_after or 0 for r in runs] for runs in self.records[problem]])
        speeds = np.where(exact, exact, steps[(curves < PRECISION).argmax(axis=2)])
        results = np.where(curves[:, :, -1] < PRECISION, -1 / speeds, curves[:, :, -1])
        places = rankdata(-results).reshape(results.shape)
        return places.sum(axis=1) - self.setup.runs * (self.setup.runs + 1) / 2


def gaps_and_targets(result: Benchmark, problem: str) -> tuple[Floats, Floats]:
    """The distance of each curve from the optimum, and the distances that count as targets.

    These are BBOB's, from 100 down to 1e-8. Where the optimum is unknown, the best value of any run
    stands for it, and the targets fall over four decades from the gap of a typical first trial.
    """
    curves = result.curves[problem]
    finite = np.isfinite(curves)
    if result.setup.problems[problem].has_optimum or not finite.any():
        return curves, np.geomspace(100, PRECISION, TARGETS)
    # Runs on different rows of a table cannot be set against each other.
    axes = (0, 2) if result.setup.problems[problem].held_out else None
    gaps = curves - np.nan_to_num(curves.min(axis=axes, keepdims=True))
    first = np.where(finite, gaps, -np.inf).max(axis=2)[finite.any(axis=2)]
    return gaps, (np.median(first) or 1.0) * np.geomspace(1, 1e-4, TARGETS)


def quartiles(result: Benchmark, problem: str) -> Floats:
    """Of the gaps over the runs, no lower than the last target: (3, optimizers, checkpoints)."""
    gaps, targets = gaps_and_targets(result, problem)
    return np.asarray(np.maximum(_quartiles(gaps), targets[-1]))


def target_shares(result: Benchmark) -> pd.DataFrame:
    """The share of all problems' targets that each optimizer has reached, by evaluations."""
    shares = []
    for name, problem in result.setup.problems.items():
        gaps, targets = gaps_and_targets(result, name)
        reached = TARGETS - targets[::-1].searchsorted(gaps)
        share = reached.mean(axis=1).T / TARGETS
        shares.append(pd.DataFrame(share, checkpoints(problem.budget), result.optimizers))
    evaluations = np.unique(np.concatenate([share.index for share in shares]))
    total: pd.DataFrame = sum(share.reindex(evaluations, method="ffill") for share in shares)
    return (total / len(shares)).rename_axis("evaluations")


def curve_table(result: Benchmark) -> pd.DataFrame:
    """The quartiles and the mean of the errors, by problem, optimizer and evaluations."""
    tables = []
    for problem, curves in result.curves.items():
        steps = checkpoints(result.setup.problems[problem].budget)
        low, median, high = _quartiles(curves)
        columns = {"median": median, "q1": low, "q3": high, "mean": curves.mean(axis=1)}
        index = pd.MultiIndex.from_product([[problem], result.optimizers, steps])
        tables.append(pd.DataFrame({name: each.ravel() for name, each in columns.items()}, index))
    return pd.concat(tables).rename_axis(["problem", "optimizer", "evaluations"])


def _quartiles(curves: Floats) -> Floats:
    # Without interpolation, since a run that has nothing feasible yet is at infinity.
    low, high = np.quantile(curves, [0.25, 0.75], axis=1, method="nearest")
    return np.array([low, np.median(curves, axis=1), high])

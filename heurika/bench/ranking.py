"""How the errors of a benchmark rank its optimizers, and what may be claimed."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from heurika.bench import statistics
from heurika.bench.setup import Setup
from heurika.bench.statistics import ALPHA, differences, paired_tests, relative_differences
from heurika.core.arrays import Floats
from heurika.core.wording import listed

_CLAIMS = {
    "win": "significantly better than",
    "tie": "not shown to differ from",
    "loss": "significantly worse than",
}


class Ranking:
    """The statistical tests of a benchmark's errors.

    The tests over the suite need independent results, or *blocks*. Those are the problems, of which
    a function in several dimensions counts once; or the runs, if there is only one function.

    Attributes:
        errors: (problems, optimizers, runs); lower is better.
        baselines: The errors without any search, if every problem has those: (problems, runs).
        control: The optimizer that the others are compared with, if not all pairs are.
        pairs: The positions of the optimizers that are compared. Holm's correction is over these.
    """

    def __init__(self, setup: Setup, errors: Floats, baselines: Floats | None = None) -> None:
        self.setup, self.errors, self.baselines = setup, errors, baselines
        self.problems, self.optimizers = list(setup.problems), list(setup.optimizers)
        self.entries, self.control = list(setup.problems.values()), setup.control
        self.across_problems = len({entry.name for entry in self.entries}) > 1
        self.pairs = list(combinations(range(len(self.optimizers)), 2))
        if self.control is not None:
            first = self.optimizers.index(self.control)
            self.pairs = [(first, j) for j in range(len(self.optimizers)) if j != first]

    @cached_property
    def block_ranks(self) -> Floats:
        """A row a block, and a column an optimizer. Ties share their ranks."""
        return self._by_block(rankdata(self._typical(self.errors), axis=1))

    @cached_property
    def ranks(self) -> pd.Series:
        """Each optimizer's mean rank, the best first."""
        ranks = pd.Series(self.block_ranks.mean(axis=0), self.optimizers, name="mean rank")
        return ranks.rename_axis("optimizer").sort_values(kind="stable")

    @cached_property
    def friedman(self) -> tuple[float, float] | None:
        """Friedman's χ² and p. It needs three optimizers."""
        return statistics.friedman(self.block_ranks) if len(self.optimizers) > 2 else None

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Each pair on each problem: Wilcoxon's test of the paired runs, Holm-corrected over pairs.

        ``effect`` is the chance that a run of the optimizer beats a run of its rival.
        """
        rows = []
        for problem, entry, runs in zip(self.problems, self.entries, self.errors, strict=True):
            gaps = (differences(runs[i], runs[j]) for i, j in self.pairs)
            tests = paired_tests(gaps, entry.held_out)
            for (i, j), (p, outcome) in zip(self.pairs, tests, strict=True):
                effect = statistics.effect_size(runs[i], runs[j])
                rows.append((problem, self.optimizers[i], self.optimizers[j], p, effect, outcome))
        header = ["problem", "optimizer", "rival", "p", "effect", "outcome"]
        return pd.DataFrame(rows, columns=header)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Each pair over the whole suite: its wins, ties and losses, and the test across problems.

        That is Wilcoxon's on the relative differences of the medians, Holm-corrected over pairs.
        Every outcome is a tie if Friedman's test finds nothing, or no model beats the baseline.
        """
        decides = self._beats_baseline and (self.friedman is None or self.friedman[1] < ALPHA)
        overall, rows = self._over_suite(self.errors, self.pairs), []
        by_pair = self.tests.groupby(["optimizer", "rival"], sort=False)
        for (pair, tests), (p, outcome) in zip(by_pair, overall, strict=True):
            counts = map(list(tests["outcome"]).count, _CLAIMS)
            rows.append((*pair, *counts, tests["effect"].mean(), p, outcome if decides else "tie"))
        header = ["optimizer", "rival", "wins", "ties", "losses", "effect", "p", "outcome"]
        return pd.DataFrame(rows, columns=header)

    @property
    def baseline(self) -> str:
        """What `baselines` are the errors of, in words."""
        return listed(dict.fromkeys(entry.baseline for entry in self.entries))

    @property
    def fewest_results(self) -> int:
        """A test of fewer paired results would find nothing, even if all of them agreed."""
        return int(np.log2(2 * len(self.pairs) / ALPHA)) + 1 if self.pairs else 0

    @property
    def has_too_few_results(self) -> bool:
        """Whether the test over the suite has fewer blocks than `fewest_results`."""
        return len(self.block_ranks) < self.fewest_results

    @property
    def winner(self) -> str | None:
        """The optimizer that is significantly better than every other, if there is one."""
        first, *others = self.ranks.index
        return str(first) if others and len(self.beaten_by(first)) == len(others) else None

    def beaten_by(self, optimizer: str) -> list[str]:
        """The optimizers that the test across problems finds this one better than."""
        pairs = self.comparisons[["optimizer", "rival", "outcome"]].itertuples(index=False)
        decided = [(a, b) if o == "win" else (b, a) for a, b, o in pairs if o != "tie"]
        return [worse for better, worse in decided if better == optimizer]

    @property
    def finding(self) -> str:
        """What may be claimed, in a sentence."""
        first, *others = self.ranks.index
        ranked_by = listed(dict.fromkeys(entry.ranked_by or "value" for entry in self.entries))
        count = f"{len(self.block_ranks)} {'problems' if self.across_problems else 'runs'}"
        over = count + f", by the {ranked_by}" * any(entry.ranked_by for entry in self.entries)
        if not others:
            return f"Only {first} was run, so there is nothing to compare."
        if self.winner:
            rivals = others[0] if len(others) == 1 else "every other optimizer"
            return f"{first} is significantly better than {rivals} over {over} (p < {ALPHA})."
        if self.has_too_few_results:
            return f"No winner: {count} are too few for a significant difference over them."
        if not self._beats_baseline:
            return f"No winner: over {over}, even the best is not shown to beat {self.baseline}."
        if self.friedman and self.friedman[1] >= ALPHA:
            return f"No winner: Friedman's test finds no difference over {over}."
        if self.control is None:
            level = listed(other for other in others if other not in self.beaten_by(first))
            claim = f"ranks first over {over}, but is not significantly better than {level}"
            return f"No winner: {first} {claim}."
        rivals_by = self.comparisons.groupby("outcome")["rival"].agg(list)
        found = [f"{_CLAIMS[o]} {listed(rivals_by[o])}" for o in _CLAIMS if o in rivals_by]
        found[-1] = "and " * (len(found) > 1) + found[-1]
        return f"Over {over}, {self.control} is {'; '.join(found)} (level {ALPHA})."

    @cached_property
    def _beats_baseline(self) -> bool:
        """Whether the first in rank does. If not, there is nothing to be better at."""
        if self.baselines is None:
            return True
        first = self.errors[:, self.optimizers.index(self.ranks.index[0])]
        return self._over_suite(np.stack([first, self.baselines], axis=1), [(0, 1)])[0][1] == "win"

    def _over_suite(
        self, errors: Floats, pairs: Sequence[tuple[int, int]]
    ) -> list[tuple[float, str]]:
        first, second = (self._typical(errors)[:, [pair[k] for pair in pairs]] for k in (0, 1))
        gaps = (relative_differences if len(errors) > 1 else differences)(first, second)
        held_out = 0 if self.across_problems else self.entries[0].held_out
        return paired_tests(self._by_block(gaps).T, held_out)

    def _typical(self, errors: Floats) -> Floats:
        """Each problem's medians or, of a lone function, its runs."""
        return np.median(errors, axis=2, keepdims=True) if self.across_problems else errors

    def _by_block(self, figures: Floats) -> Floats:
        """From (problems, columns, runs) to a row a block, averaged over a function's sizes."""
        names = np.array([entry.name for entry in self.entries])
        return np.hstack([figures[names == name].mean(axis=0) for name in dict.fromkeys(names)]).T

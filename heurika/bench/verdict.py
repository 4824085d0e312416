"""What a benchmark may claim, in words."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count

from heurika.bench.centre_bias import CentreBias
from heurika.bench.ranking import Ranking
from heurika.bench.statistics import ALPHA
from heurika.core.wording import listed, shown

#: An optimizer that uses less of its budget than this is said to stop early.
WHOLE_BUDGET = 0.98


def verdict(result: Ranking, name: Callable[[str], str] = str) -> str:
    """``name`` gives what to call each optimizer."""
    return " ".join(filter(None, [_finding(result, name), _tuning(result, name)]))


def cautions(
    result: Ranking, biases: Mapping[str, CentreBias | str], name: Callable[[str], str] = str
) -> Iterator[str]:
    tests, runs = result.significance, result.setup.runs
    if tests.across_problems and tests.too_few(runs):
        needed = next(more for more in count(runs) if not tests.too_few(more))
        yield f"No problem can be won or lost with fewer than {needed} runs, and each has {runs}."
    for optimizer, share in result.budget_used[result.budget_used < WHOLE_BUDGET].items():
        yield f"{name(optimizer)} stopped early, and used {share:.0%} of the budget on average."
    for problem, errors in zip(result.problems, result.errors, strict=True):
        if result.setup.problems[problem].has_optimum and errors.min() < 0:
            yield f"Runs on {problem} went below its stated optimum."
    for optimizer, bias in biases.items():
        if isinstance(bias, str):
            yield f"{name(optimizer)} was not tried for centre bias: {bias}."
        elif bias.biased:
            yield f"{name(optimizer)} {bias.finding}."


def _finding(result: Ranking, name: Callable[[str], str]) -> str:
    tests = result.significance
    first, *others = result.ranks.index
    blocks = f"{tests.blocks} {'problems' if tests.across_problems else 'runs'}"
    if not others:
        return f"Only {name(first)} was run, so there is nothing to compare."
    if result.winner:
        rivals = name(others[0]) if len(others) == 1 else "every other optimizer"
        return f"{name(first)} is significantly better than {rivals} over {blocks} (p < {ALPHA})."
    if tests.too_few(tests.blocks):
        return f"No winner: {blocks} are too few for a significant difference over them."
    if result.friedman and result.friedman[1] >= ALPHA:
        return f"No winner: Friedman's test finds no difference over {blocks}."
    if result.control is None:
        level = listed(name(other) for other in others if other not in result.beaten_by(first))
        return (
            f"No winner: {name(first)} ranks first over {blocks}, but is not significantly better "
            f"than {level}."
        )
    claims = {
        "win": "significantly better than",
        "tie": "not shown to differ from",
        "loss": "significantly worse than",
    }
    by_outcome = result.comparisons.groupby("outcome")["rival"].agg(list)
    found = [
        f"{c} {listed(map(name, by_outcome[o]))}" for o, c in claims.items() if o in by_outcome
    ]
    found[-1] = "and " * (len(found) > 1) + found[-1]
    return f"Over {blocks}, {name(result.control)} is {'; '.join(found)} (level {ALPHA})."


def _tuning(result: Ranking, name: Callable[[str], str]) -> str:
    if (tuning := result.setup.tuning) is None or (gain := result.gain) is None:
        return ""
    return (
        f"Tuned on other problems, {name(tuning.untuned)} has {shown(tuning.settings)}. On these "
        f"held-out ones that {'lowers' if gain >= 0 else 'raises'} its error by {abs(gain):.0%} "
        "at the median."
    )

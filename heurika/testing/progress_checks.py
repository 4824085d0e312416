"""The checks that an optimizer learns from its losses. The name of each is its title.

The optimum is hidden at a uniformly random point. Then n points that ignore the losses come within
r of it with a chance of at most n times the share of the cube that a ball of radius r fills. That
bound stands in for random search: it needs no second set of runs, and favours no kind of algorithm.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from heurika.bench.suites.classic import noise
from heurika.core.arrays import Floats
from heurika.testing.findings import Fault, prerequisite, reporting_errors
from heurika.testing.optimizer_checks import OptimizerUnderTest, bowl, same_trials

#: Runs go on until the evidence against chance (an e-value) reaches this. A blind search gets
#: there at most one time in so many, by Ville's inequality.
EVIDENCE_NEEDED = 1000
MOST_RUNS = 16
#: Among orderings or bits no such bound is at hand, so a run is ranked among random searches.
RANDOM_SEARCHES = 63

#: Gives the values of points, from the points and their distances to the hidden optimum.
Landscape: TypeAlias = Callable[[Floats, Floats], Floats]

_COMPRESS = (
    "failed and infeasible points have losses above 1e105, so use only the order of losses, or "
    "pass them through hk.compress"
)
_BY_DIFFERENCES = "move by differences between points, never by a multiple of a point itself"


def checks_for(tested: OptimizerUnderTest) -> Iterator[Callable[[OptimizerUnderTest], str | None]]:
    """They are chosen once the first run has shown what kind of space it takes."""
    adaptive, is_continuous = tested.optimizer.adaptive, tested.is_continuous
    if tested.optimizer.multi_objective:
        yield copes_with_many_objectives
    if tested.can_be_biased:
        yield centre_bias  # first, as it is the usual reason for not beating random search
    if not adaptive:
        yield ignores_the_losses_as_declared
        return
    yield from (beats_random_search, converges_despite_failures)
    if is_continuous:
        yield finds_a_small_feasible_region
        if tested.optimizer.multi_objective:
            yield from (approaches_a_front, spreads_over_a_front)


def copes_with_many_objectives(tested: OptimizerUnderTest) -> None:
    def values(count: int, X: Floats) -> Floats:
        """Bowls in very different units, of which the last is flat. A fifth of the points fail."""
        bowls = [1000**n * bowl(X - n / count) for n in range(count - 1)]
        return np.column_stack([*bowls, np.where(noise(X) < 0.2, np.nan, 0)])

    mend = f"size arrays by task.objectives, and guard divisions by a range; {_COMPRESS}"
    for count in 3, 5:
        with reporting_errors(f"with {count} objectives, one of them flat, and failures", mend):
            tested.run(partial(values, count), budget=tested.first_run.budget, objectives=count)


def ignores_the_losses_as_declared(tested: OptimizerUnderTest) -> None:
    if not same_trials(tested.run(bowl), tested.run(lambda X: -bowl(X))):
        raise Fault(
            "it says adaptive = False, yet its points differ between two objectives",
            "remove that line, unless the points are meant to be fixed by the seed alone",
        )


@prerequisite
def beats_random_search(tested: OptimizerUnderTest) -> None:
    if _beats_chance(tested, lambda X, distance: distance**2):
        return
    if _beats_chance(tested, lambda X, distance: -(distance**2)):
        raise Fault(
            "it moves uphill: it finds the highest point, not the lowest",
            "lower losses are always better, also under maximize; look for a wrong < or argmax",
        )
    raise _no_progress(
        tested,
        f"on a {tested.dimensions}-dimensional bowl, in {MOST_RUNS} runs of {tested.long_budget} "
        "evaluations",
        "steer by the losses that yield returns, with steps that suit the cube [-1, 1]; a design "
        "that is not meant to learn, such as a grid, says adaptive = False",
    )


def converges_despite_failures(tested: OptimizerUnderTest) -> None:
    def failing(X: Floats, distance: Floats) -> Floats:
        return np.where(noise(X) < 0.2, np.nan, distance**2)

    _demand_progress(tested, "when a fifth of the candidates fail", _COMPRESS, failing)


def finds_a_small_feasible_region(tested: OptimizerUnderTest) -> None:
    # A random search of this length would find it one time in ten.
    volume = 0.1 / tested.long_budget / _ball_share(tested.dimensions, 1)
    radius = volume ** (1 / tested.dimensions)

    def deceptive(X: Floats, distance: Floats) -> Floats:
        return 1000 + np.where(distance <= radius, 1, -1) * distance**2

    when = "when few points are feasible, and values are near 1,000"
    _demand_progress(tested, when, _COMPRESS, deceptive, radius=radius)


def approaches_a_front(tested: OptimizerUnderTest) -> None:
    def both(X: Floats, distance: Floats) -> Floats:
        """The front runs through the hidden point, along one more axis that comes first."""
        return np.asarray(distance[:, None] ** 2 + 0.1 * X[:, :1] * [1, -1])

    mend = "it is sent a row of losses for each point; prefer the rows that no other row dominates"
    space = [(-1, 1)] * (tested.dimensions + 1)
    _demand_progress(tested, "with two objectives", mend, both, space=space, objectives=2)


def spreads_over_a_front(tested: OptimizerUnderTest) -> None:
    def both(X: Floats) -> Floats:  # the front runs from -1 to 1 on the first axis
        return np.asarray(bowl(X[:, 1:])[:, None] + (X[:, :1] + np.array([1, -1])) ** 2)

    along = tested.run(both, objectives=2, budget=tested.long_budget).history.points[:, 0]
    if (share := np.ptp(np.quantile(along[len(along) // 2 :], [0.05, 0.95])) / 2) < 0.25:
        mend = "use every column of the losses, and prefer rows far from the others, as by crowding"
        raise Fault(f"its later points keep to {share:.0%} of the front", mend, "warning")


def centre_bias(tested: OptimizerUnderTest) -> str:
    if tested.bias.biased:
        mend = f"{_BY_DIFFERENCES}; or keep it as it is, and judge it on shifted problems only"
        raise Fault(f"it {tested.bias.finding}", mend, "warning")
    return f"it {tested.bias.finding}"


def _demand_progress(
    tested: OptimizerUnderTest, when: str, mend: str, landscape: Landscape, **options: Any
) -> None:
    with reporting_errors(when, mend):
        if not _beats_chance(tested, landscape, **options):
            raise _no_progress(tested, when, mend)


def _no_progress(tested: OptimizerUnderTest, when: str, mend: str) -> Fault:
    finding = f"it is no better than random search {when}"
    if tested.can_be_biased and tested.bias.biased:
        return Fault(f"{finding}; its centre bias may be the cause", f"{_BY_DIFFERENCES}; {mend}")
    return Fault(finding, mend)


def _beats_chance(
    tested: OptimizerUnderTest, landscape: Landscape, radius: float = 0, **options: Any
) -> bool:
    """If there is a ``radius``, only points so near to the optimum are feasible."""

    def distance(X: Floats) -> Floats:
        return np.asarray(np.linalg.norm(X[:, -tested.dimensions :] - optimum, axis=1))

    evidence = 1.0
    options["constraints"] = [lambda X: distance(X) - radius] if radius else []
    for _ in range(MOST_RUNS):
        optimum, options["seed"] = _random_points(tested, 1), int(tested.rng.integers(2**31))
        trials = tested.run(
            lambda X: landscape(X, distance(X)), budget=tested.long_budget, **options
        ).history
        if tested.is_continuous:
            p_value = len(trials) * _ball_share(tested.dimensions, distance(trials.points).min())
        else:
            nearest = distance(tested.space.locate(trials.codes)).min()
            others = [
                distance(_random_points(tested, len(trials))).min() for _ in range(RANDOM_SEARCHES)
            ]
            p_value = np.mean(np.r_[others, nearest] <= nearest)
        # By chance alone, 0.5/√p has a mean of at most 1, so it is an e-value.
        evidence *= 0.5 / math.sqrt(min(max(p_value, 1e-100), 1))
        if evidence >= EVIDENCE_NEEDED:
            return True
    return False


def _random_points(tested: OptimizerUnderTest, count: int) -> Floats:
    """Each at the place that stands for its candidate."""
    points = tested.rng.uniform(-1, 1, (count, tested.dimensions))
    return points if tested.is_continuous else tested.space.locate(tested.space.resolve(points))


def _ball_share(dimensions: int, radius: float) -> float:
    """The volume of a ball, over that of the cube."""
    return math.pow(math.pi * radius**2 / 4, dimensions / 2) / math.gamma(dimensions / 2 + 1)

"""The checks that an optimizer runs soundly. The name of each is its title."""

import json
import pickle
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np

from heurika.bench.centre_bias import (
    CentreBias,
    budget_for,
    dimensions_for,
    measure_bias,
    on_points,
    space_of,
    twice,
    usual_budget,
)
from heurika.core.arrays import Floats
from heurika.core.errors import ContractError, InputError
from heurika.core.optimizer import Optimizer
from heurika.core.parameters import Binary, Choice, Integer, Mixture, Parameter, Permutation, Real
from heurika.core.result import Result
from heurika.core.space import Space
from heurika.core.task import Task
from heurika.core.trials import Trials
from heurika.optimizers.chain import Chain
from heurika.running.minimize import maximize, minimize
from heurika.running.workers.pool import pickled
from heurika.testing.findings import SEEDING, Fault, cause_of, prerequisite, reporting_errors

GENERATIONS = 30
LEAST_BUDGET = 20

_GUARD_DIVISIONS = (
    "guard each division by a spread or a sum of losses, which may be zero, negative or huge"
)
_READ_BACK = (
    "yield the array that you keep, not a copy, and read the points from it after the yield; or "
    "write takes_replacements = False"
)
_BATCHES_REPLACED = 30
_BUDGET_PER_SPACE = 150
_SPACES = {
    "choices, integers and a condition": {
        "rate": Real(1e-5, 0.1, log=True),
        "kind": Choice(["plain", "deep", "wide"]),
        "depth": Integer(1, 3, when={"kind": "deep"}),
        "fixed": Real(2, 2),
    },
    "an ordering": {"tour": Permutation(6)},
    "bits": {"bits": Binary(8)},
    "a mixture": {"parts": Mixture([(0.3, 0.9), (0, 0.3), (0, 0.4)])},
    "steps, an ordering, bits and a mixture together": {
        "heat": Real(300, 900, step=25),
        "layers": Integer(2, 20, step=2),
        "order": Permutation(3),
        "bits": Binary(2),
        "parts": Mixture(3, step=0.1),
    },
}


class OptimizerUnderTest:
    """Runs in the cube, sized by the optimizer's default budget so that a slow one gets few."""

    #: Whether its space is the cube itself, and not one of orderings, bits or the like.
    is_continuous = True

    def __init__(self, optimizer: Optimizer, budget: int | None, seed: int) -> None:
        self.optimizer, self.given_budget, self.seed = optimizer, budget, seed
        self.rng = np.random.default_rng(seed)

    @cached_property
    def long_budget(self) -> int:
        """The budget of a run that has to make progress."""
        return self.given_budget or max(
            budget_for(self.optimizer, GENERATIONS, self.kind), LEAST_BUDGET
        )

    @property
    def short_budget(self) -> int:
        """The budget of a run that only has to work."""
        return max(self.long_budget // 4, LEAST_BUDGET)

    def begin(self, kind: type[Parameter]) -> None:
        """Make the first run, in which no state that it keeps can have a part, on this kind."""
        usual = self.given_budget or usual_budget(self.optimizer, kind)
        self.kind, self.space = kind, space_of(kind, dimensions_for(usual))
        self.dimensions, self.is_continuous = self.space.dimensions, not self.space.named
        self.first_run = self.run(rounded_bowl, budget=min(max(usual // 4, LEAST_BUDGET), 400))

    @cached_property
    def bias(self) -> CentreBias:
        return measure_bias(self.optimizer, self.seed, self.given_budget)

    @property
    def can_be_biased(self) -> bool:
        """Whether the test of centre bias suits it, which has reals and one objective."""
        return self.is_continuous and self.optimizer.single_objective

    def run(
        self,
        function: Callable[..., Any],
        space: Any = None,
        budget: int = 0,
        search: Callable[..., Result] = minimize,
        **options: Any,
    ) -> Result:
        """By default a short run of a vectorized function over the cube."""
        usual = {"optimizer": self.optimizer, "seed": self.seed, "vectorized": True}
        space = Space(space or self.space)
        if not self.is_continuous:
            function = on_points(function, space)
        if not self.optimizer.single_objective and "objectives" not in options:
            function, options["objectives"] = twice(function), 2
        return search(function, space, budget=budget or self.short_budget, **usual | options)


def bowl(X: Floats) -> Floats:
    return np.asarray(((X - 0.3) ** 2).sum(axis=1))


def rounded_bowl(X: Floats) -> Floats:
    """A bowl on which many values tie, though seldom all of a batch."""
    return bowl(X).round(2)


@prerequisite
def keeps_to_the_contract(tested: OptimizerUnderTest) -> None:
    only_for, errors, mend = tested.optimizer.only_for, [], ""
    kinds: list[type[Parameter]] = [only_for] if only_for else [Real, Permutation, Binary]
    for kind in kinds:
        try:
            tested.begin(kind)
            mend = f"if it is only for orderings or bits, write only_for = hk.{kind.__name__}"
            break
        except Exception as error:
            errors.append(error)
    # It is no fault to refuse a kind, as one with an operator for orderings refuses reals.
    faults = [e for e in errors if isinstance(e, ContractError) or not isinstance(e, InputError)]
    if faults or not hasattr(tested, "first_run"):
        if isinstance(first := (faults or errors)[0], ContractError):
            raise first
        raise Fault(f"in its first run: {cause_of(first)}", mend) from first


def repeats_a_seeded_run(tested: OptimizerUnderTest) -> None:
    tested.run(lambda X: bowl(-X) - 100, seed=tested.seed + 1)  # low, in case it keeps its best
    if not same_trials(tested.first_run, tested.run(rounded_bowl, budget=tested.first_run.budget)):
        raise Fault(
            "the same seed gave other trials the second time: it keeps state between runs, or has "
            "another source of randomness",
            "keep state in local variables of search, not on the object, its class or its module; "
            + SEEDING,
        )


def can_be_recorded_and_sent_to_workers(tested: OptimizerUnderTest) -> None:
    mend = "let settings be numbers, text, tuples or operators, and create the rest inside search"
    with reporting_errors("in storing its settings", mend):
        json.dumps(tested.optimizer.spec())
        tested.run(bowl, optimizer=pickle.loads(pickled(tested.optimizer)), budget=20)


def stays_in_the_cube(tested: OptimizerUnderTest) -> None:
    mend = "bring back every point before it is yielded, as with np.clip(points, -1, 1)"
    signs = np.resize([1, -1], tested.dimensions)
    with reporting_errors("with the optimum in a corner", mend):
        points = tested.run(lambda X: X @ signs).history.points
    learns = tested.optimizer.adaptive and tested.is_continuous and tested.dimensions > 1
    if learns and points.size > 100 and points[len(points) // 2 :].min() >= 0:
        raise Fault(
            "it keeps to [0, 1], though the best point has negative coordinates",
            "the cube is [-1, 1]: start from task.initial(n), and clip to -1 and 1",
        )


def copes_with_flat_or_extreme_values(tested: OptimizerUnderTest) -> None:
    functions: dict[str, Callable[[Floats], Floats]] = {
        "a flat objective": lambda X: np.zeros(len(X)),
        "negative values": lambda X: bowl(X) - 1000,
        "values of ±1e300": lambda X: 1e300 * (bowl(X) - 2),
    }
    for what, function in functions.items():
        with reporting_errors(f"with {what}", _GUARD_DIVISIONS):
            tested.run(function)


def spends_any_budget(tested: OptimizerUnderTest) -> None:
    mend = (
        "yield batches until the search is closed, since the last is cut to fit; to stop sooner, "
        'return "the reason"'
    )
    for budget in (1, 2, min(137, tested.short_budget + 1)):
        with reporting_errors(f"with a budget of {budget}", mend):
            result = tested.run(bowl, budget=budget)
        if result.evaluations < budget and result.reason == "the optimizer finished":
            raise Fault(f"it stopped at {result.evaluations} of {budget}, and gave no reason", mend)


def searches_every_kind_of_space(tested: OptimizerUnderTest) -> str:
    mend = "work on task.dimensions coordinates in [-1, 1]; the search loop decodes them"
    with reporting_errors("in the smallest space", mend):
        tested.run(bowl, space_of(tested.kind, 1))
    if tested.optimizer.only_for or not tested.is_continuous:
        return f"it is only for {tested.kind.__name__}, so it was tried on that alone"
    budget, refusals = min(tested.short_budget, _BUDGET_PER_SPACE), []
    for what, space in _SPACES.items():
        with reporting_errors(f"with {what}", mend):
            try:
                tested.run(_weighted_sum, space, budget, vectorized=False)
            except ContractError:
                raise
            except InputError as refusal:  # as when one of its operators is for reals
                refusals.append(f"it refuses {what}: {refusal}")
    with reporting_errors("with an equality", "a point that misses it has a loss above 1e105"):
        tested.run(bowl, budget=budget, equalities=[lambda X: X[:, 0] - X[:, 1]])
    return "; ".join(refusals)


def _weighted_sum(**parameters: Any) -> float:
    numbers = np.hstack([each for each in parameters.values() if not isinstance(each, str)])
    return float(numbers @ np.sin(np.arange(1, len(numbers) + 1)))


def runs_inside_a_hybrid(tested: OptimizerUnderTest) -> None:
    mend = "count with task.budget and task.remaining, as task.trials may hold earlier trials"
    start = list(tested.space.decode(tested.rng.uniform(-1, 1, (2, tested.dimensions))))
    with reporting_errors("under task.run, with starting points and batches of four", mend):
        tested.run(bowl, optimizer=Chain(stages=(tested.optimizer,) * 2), start=start, batch_size=4)


def takes_up_a_replaced_row(tested: OptimizerUnderTest) -> str:
    """Two runs are told the same losses, and in one the best rows are other points."""
    if not (tested.optimizer.adaptive and tested.optimizer.takes_replacements):
        return "it does not, as it says, so hybrids replace none of its rows"

    def proposals(replacing: bool) -> list[bytes]:
        asked: list[bytes] = []
        rng, budget = np.random.default_rng(tested.seed), min(tested.long_budget, 1000)
        objectives = 1 if tested.optimizer.single_objective else 2
        parent = Task(Trials(tested.space, ["minimize"] * objectives), budget, rng)
        with closing(parent.spawn(tested.optimizer)) as child:
            while (points := child.ask()) is not None and len(asked) < _BATCHES_REPLACED:
                asked.append(points.tobytes())
                losses = bowl(points) if objectives == 1 else twice(bowl)(points)
                if len(asked) > 1:
                    losses[-1] = -len(asked)
                    if replacing:
                        points[-1] = rng.uniform(-1, 1, tested.dimensions)
                child.tell(losses)
        return asked

    with reporting_errors("when a hybrid replaced the last row of each batch", _READ_BACK):
        asked = proposals(replacing=False)
        ignores = len(asked) > 3 and asked == proposals(replacing=True)
    if ignores:
        detail = "it takes the loss of a replaced row for that of its own point"
        raise Fault(f"{detail}, so islands, memetic and assisted mislead it", _READ_BACK, "warning")
    return "" if len(asked) > 3 else "it had too few batches to tell"


def treats_maximize_as_minimize(tested: OptimizerUnderTest) -> None:
    # With a constraint, since an algorithm may read the values only then.
    limits = [lambda X: X[:, 0] - 0.2] if tested.is_continuous else []
    lowest = tested.run(bowl, constraints=limits)
    highest = tested.run(lambda X: -bowl(X), constraints=limits, search=maximize)
    if same_trials(lowest, highest):
        return
    if same_trials(lowest, tested.run(bowl, constraints=limits)):  # or else it never repeats
        raise Fault(
            "it tries other points to maximize -f than to minimize f, so one goes backwards",
            "task.trials.values have the user's sign; read task.trials.signed_values",
        )


def same_trials(first: Result, second: Result) -> bool:
    return np.array_equal(first.history.points, second.history.points)

"""A test problem."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from heurika.core.errors import InputError
from heurika.core.objective import Objective
from heurika.core.result import Result
from heurika.core.space import Space, SpaceLike
from heurika.plugins.lookup import OptimizerLike
from heurika.running.minimize import minimize

#: The default budget of a problem, for each of its dimensions.
BUDGET_PER_DIMENSION = 1000
#: An error this small counts as solved, so that rounding decides no comparison.
PRECISION = 1e-8


@dataclass(frozen=True, eq=False)
class Problem:
    """Something to minimize, as `minimize` takes it, with a name and what is known of its optimum.

    >>> bowl = Problem("bowl", lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 2, optimum=0)
    >>> bowl.solve("random", seed=0).value - bowl.optimum < 0.1
    True

    Attributes:
        optimum: The best known value. Results are then reported as errors above it.
        solution: A candidate that has this value.
        budget: The default number of evaluations, where 1,000 a dimension does not suit.
    """

    name: str
    objective: Callable[..., Any] | Objective
    space: SpaceLike | None = None
    _: KW_ONLY
    vectorized: bool = False
    constraints: Sequence[Callable[..., Any]] = ()
    optimum: float | None = None
    solution: Any = None
    budget: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError(f"a problem's first argument is its name, not {self.name!r}")
        if isinstance(self.objective, Objective):
            if tuple(self.objective.directions) != ("minimize",):
                raise InputError(f'the problem "{self.name}" must have one value, to be minimized')
        elif self.space is None:
            raise InputError(f'the problem "{self.name}" needs a space: bounds, or parameters')

    @property
    def search_space(self) -> Space:
        """The space that was given, or the objective's own."""
        return Space(getattr(self.objective, "space", ()) if self.space is None else self.space)

    @property
    def default_budget(self) -> int:
        """The number of evaluations in a run for which none is given."""
        return self.budget or BUDGET_PER_DIMENSION * max(self.search_space.dimensions, 1)

    def solve(
        self, optimizer: OptimizerLike, *, budget: int | None = None, seed: int | None = None
    ) -> Result:
        """One run of an optimizer."""
        return minimize(
            self.objective,
            self.space,
            optimizer=optimizer,
            budget=self.default_budget if budget is None else budget,
            seed=seed,
            vectorized=self.vectorized,
            constraints=self.constraints,
        )

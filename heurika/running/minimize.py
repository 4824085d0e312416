"""`minimize` and `maximize`."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec

from heurika.core.constraints import Constraints
from heurika.core.errors import InputError, check_options, whole_number
from heurika.core.evaluator import Evaluator
from heurika.core.objective import Direction, FunctionObjective, Objective
from heurika.core.result import Result
from heurika.core.space import Space, SpaceLike
from heurika.optimizers.operators.halving import Pruner
from heurika.plugins.lookup import OptimizerLike
from heurika.running.plan import Location
from heurika.running.search import run_search
from heurika.running.workers.evaluation import Workers

P = ParamSpec("P")


def _checking_keywords(function: Callable[P, Result]) -> Callable[P, Result]:
    """Answer a misspelt keyword with the nearest one, which Python itself does only from 3.13."""
    known = signature(function).parameters

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> Result:
        check_options(keywords, known)
        return function(*arguments, **keywords)

    return checked


@_checking_keywords
def minimize(
    objective: Callable[..., Any] | Objective,
    space: SpaceLike | None = None,
    *,
    optimizer: OptimizerLike = "auto",
    budget: int | None = None,
    seed: int | None = None,
    vectorized: bool = False,
    objectives: int = 1,
    constraints: Constraints = None,
    equalities: Constraints = None,
    start: Any = None,
    measured: Any = None,
    target: float | None = None,
    time_limit: float | None = None,
    batch_size: int | None = None,
    in_flight: int | None = None,
    noisy: bool | None = None,
    pruner: str | Pruner | None = "halving",
    callback: Callable[[Result], object] | None = None,
    on_trial: Callable[[dict[str, Any]], object] | None = None,
    progress: bool | Callable[[int], object] = False,
    workers: Workers | None = None,
    executor: Any = None,
    timeout: float | None = None,
    lean: bool = False,
    journal: Location | None = None,
    assume_same: bool = False,
) -> Result:
    """Search a space for the lowest value of a function or an `Objective`.

    >>> result = minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 2, optimizer="gsa", seed=0)
    >>> result.params.round(2).tolist()
    [1.0, 1.0]

    Args:
        objective: ``f(x)`` for a list of bounds, ``f(**params)`` for a dict of parameters.
        space: The bounds or the parameters. An `Objective` brings its own.

    Other Parameters:
        optimizer: A name, ``"name:setting=value"``, or an instance. The default is ``"auto"``.
        budget: The number of candidates, repeats included. The default is the optimizer's own.
        seed: Repeats a run. Without it one is drawn, and kept in the result.
        vectorized: The function and the constraints take a whole batch, and return a value a row.
        objectives: How many values the function returns.
        constraints: Text such as ``"x + 2*y <= 1"``, or functions called like the objective.
            Feasible is where each function is at most 0.
        equalities: More such functions, or equations as text. Each must be within 1e-4 of 0.
        start: Candidates to evaluate first, exactly as given; or an earlier result, its trials or
            its journal, for its best five.
        measured: Such an earlier search, or ``(candidate, value)`` pairs. They become the first
            trials, outside the budget. The best is evaluated again, to see that they still hold.
        target: Stop after the batch in which a feasible value is this good.
        time_limit: Start no evaluation after so many seconds.
        batch_size: Candidates at a time, for optimizers that are free to choose.
        in_flight: Candidates under way at once. Unless ``batch_size`` is given, it follows from
            the workers. It is kept in the result; with the seed, it repeats a run on any machine.
        noisy: Whether to end by repeating the best candidates, for a fair choice and a mean with
            its standard error. By default ``"auto"`` finds out, and other optimizers do not.
        pruner: Stops hopeless trials of a function that yields its value as it goes, or calls
            `report`. It is named as an optimizer is. With None, every trial runs to its end.
        callback: Called with the result so far after each batch. A true answer stops the search.
        on_trial: Called as each evaluation ends, with a dict of its row of ``result.trials``.
        progress: Show a bar on standard error.
        workers: Processes that share the work; -1 is one a core, and ``"auto"`` is that once
            the function proves slow enough. By default it runs here, one call at a time.
        executor: In their place, a ``concurrent.futures`` executor or a Dask client.
        timeout: Seconds after which a candidate is killed and counts as failed.
        lean: Let go of old trials' parameters, to save memory; ``result.trials`` is then lost.
            If the optimizer turns out to need them, the search runs again without this.
        journal: A file that stores each trial. The same call again resumes from it.
        assume_same: Do not check that the function still gives the stored or measured values.

    Raises:
        Interrupted: On Ctrl-C, with the result so far.
    """
    return _optimize("minimize", **locals())


_DEFAULTS = vars(minimize)["__wrapped__"].__kwdefaults__


def _taking_the_same(model: Callable[P, Result]) -> Callable[[Any], Callable[P, Result]]:
    """Give a function the model's signature, for help, editors and type checkers alike."""

    def decorate(function: Any) -> Callable[P, Result]:
        function.__signature__ = signature(model)
        return _checking_keywords(function)

    return decorate


@_taking_the_same(minimize)
def maximize(objective: Any, space: SpaceLike | None = None, **options: Any) -> Result:
    """Search for the highest value. It takes what `minimize` takes.

    >>> maximize(lambda n: -((n - 3) ** 2), {"n": [1, 2, 3, 4]}, optimizer="grid").params
    {'n': 3}
    """
    return _optimize("maximize", objective, space, **_DEFAULTS | options)


def _optimize(
    direction: Direction,
    objective: Any,
    space: SpaceLike | None,
    vectorized: bool,
    objectives: int,
    constraints: Constraints,
    equalities: Constraints,
    **options: Any,
) -> Result:
    if not isinstance(objective, Objective):
        if space is None:
            raise InputError("a function needs a space: a list of bounds, or a dict of parameters")
        directions = [direction] * whole_number("objectives", objectives)
        objective = FunctionObjective(objective, Space(space), directions, vectorized)
    elif space is not None:
        raise InputError("an Objective has a space of its own; give it there, and leave this out")
    elif direction not in objective.directions:
        other = "maximize" if direction == "minimize" else "minimize"
        raise InputError(f"this objective is to be {other}d; call {other}, not {direction}")
    return run_search(Evaluator(objective, constraints, equalities, vectorized), **options)

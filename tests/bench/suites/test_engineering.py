import numpy as np
import pytest
from scipy.optimize import minimize

from heurika.bench.suites.engineering import spring_limits, suite

PROBLEMS = {problem.name: problem for problem in suite()}
PUBLISHED = {
    "pressure-vessel": 6059.714335,
    "welded-beam": 1.724852,
    "spring": 0.01266523,
    "speed-reducer": 2994.471066,
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_solution_is_feasible_and_has_the_best_published_value(name):
    problem = PROBLEMS[name]
    point = problem.search_space.decode(problem.search_space.encode([problem.solution]))
    assert problem.constraints[0](point).max() < 1e-12
    assert problem.objective(point)[0] == pytest.approx(PUBLISHED[name], rel=3e-7)
    assert problem.objective(point)[0] == pytest.approx(problem.optimum, rel=1e-8)


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_gradient_method_ends_at_the_best_known_value_and_no_lower(name):
    problem = PROBLEMS[name]
    # Integers stay at their best.
    bounds = [
        each if isinstance(each, tuple) else (best, best)
        for each, best in zip(problem.space, problem.solution, strict=True)
    ]
    found = minimize(
        lambda x: problem.objective(x[None])[0] / PUBLISHED[name],
        1.02 * problem.solution,
        bounds=bounds,
        constraints={"type": "ineq", "fun": lambda x: -problem.constraints[0](x[None])[0]},
        options={"ftol": 1e-13},
    )
    assert found.fun == pytest.approx(1, abs=1e-6)


def test_a_spring_whose_wire_fills_its_coil_is_infeasible():
    assert spring_limits(np.array([[0.5, 0.5, 5.0]])).max() == np.inf

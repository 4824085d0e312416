import moocore
import numpy as np
import pytest
from pymoo.problems import get_problem
from pymoo.util.remote import Remote
from scipy.optimize import minimize

import heurika as hk
from heurika.bench.fronts import igd_plus


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(Remote, "get_instance", lambda: pytest.fail("pymoo would download a file"))


@pytest.mark.parametrize("objectives", [2, 3])
def test_the_optimal_candidates_of_wfg_lie_on_its_fronts_and_cover_them(objectives):
    for problem in hk.suite("wfg", objectives=objectives):
        if problem.front is None:
            assert (problem.name, objectives) == ("WFG3", 3)
            continue
        theirs = get_problem(problem.name.lower(), n_var=24, n_obj=objectives)
        # The variables of a group are averaged, so they are made equal to reach the ends.
        positions = np.random.default_rng(0).random((2000, objectives - 1))
        positions = positions.repeat(4 // (objectives - 1), axis=1)
        best = problem.objective(theirs._positional_to_optimal(positions))
        if problem.name == "WFG1":  # its bias makes much of the rounding of 0.35
            best = problem.objective(theirs._positional_to_optimal(positions**50))
            best -= best[:, 0].min()
        best = moocore.filter_dominated(best)
        assert moocore.igd_plus(problem.front, best) < 0.03 * (objectives - 1), problem.name
        # Those two mix the variables of a group, so these positions reach only part of the front.
        assert igd_plus(best, problem.front) < 0.06 or problem.name in ("WFG6", "WFG9")


def test_the_fronts_of_mw_are_pymoo_s_where_it_has_them_without_a_download():
    for problem in hk.suite("mw", functions=[1, 2, 3, 4, 6, 8, 12]):
        with np.errstate(divide="ignore"):
            theirs = get_problem(problem.name.lower()).pareto_front()
        ours = problem.front
        assert max(igd_plus(ours, theirs), igd_plus(theirs, ours)) < 0.003 * 10 ** (
            ours.shape[1] - 2
        )
        assert ours.max(axis=0) == pytest.approx(theirs.max(axis=0), abs=0.03)
    (mw11,) = hk.suite("mw", functions=11)
    assert mw11.front.tolist().count([1, 1]) == 1  # the paper's isolated point


def test_a_search_of_mw_keeps_to_its_constraints_and_does_not_pass_its_front():
    (problem,) = hk.suite("mw", dimensions=3, functions=7)
    found = problem.solve("nsga2", budget=3000, seed=0).front[["value_1", "value_2"]].to_numpy()
    assert moocore.igd_plus(problem.front, found) < 1e-3
    assert igd_plus(found, problem.front) < 0.01


@pytest.mark.parametrize("problem", hk.suite("cec2006"), ids=lambda problem: problem.name)
def test_a_descent_from_the_published_solution_of_cec_2006_ends_at_its_optimum(problem):
    def slack(x):
        (outcome,) = problem.objective(x[None])
        return np.r_[-outcome.violations, 1e-4 - outcome.equalities, 1e-4 + outcome.equalities]

    found = minimize(
        lambda x: problem.objective(x[None])[0].values[0],
        np.atleast_2d(get_problem(f"g{int(problem.name[1:])}").pareto_set())[0],
        method="SLSQP",
        bounds=problem.space,
        constraints={"type": "ineq", "fun": slack},
        options={"ftol": 1e-11, "maxiter": 20},
    )
    assert found.fun == pytest.approx(problem.optimum, rel=1e-7)


def test_only_wfg2_and_wfg3_refuse_an_odd_number_of_dimensions():
    assert len(hk.suite("wfg", dimensions=11, functions=4)[0].space) == 11
    with pytest.raises(hk.InputError, match="even number of dimensions"):
        hk.suite("wfg", dimensions=11)

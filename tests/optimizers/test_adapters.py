"""Each adapter against the real library: a direct call with the same seed is the expected value."""

import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import numpy as np
import pytest

import heurika as hk
from heurika.optimizers.operators.adapter import NativeProblem
from heurika.plugins.lookup import get_optimizer

BOX = [(-8, 8), (0, 4)]
LOW, HIGH = np.array(BOX, float).T
SPECS = [
    "mealpy:algorithm=OriginalWOA,pop_size=10",
    "minion:algorithm=LSRTDE",
    "nevergrad:algorithm=Cobyla",
    "optuna:n_startup_trials=5",
    "pymoo:algorithm=CMAES",
]


def bowl(x):
    return float(((np.asarray(x) - 1) ** 2).sum())


def by_mealpy(f, budget, seed):
    import mealpy

    problem = {"bounds": mealpy.FloatVar(LOW, HIGH), "obj_func": f, "log_to": None}
    mealpy.GWO.OriginalGWO(epoch=(budget - 10) // 10, pop_size=10).solve(problem, seed=seed)


def by_minion(f, budget, seed):
    import minionpy

    minionpy.jSO(lambda X: list(map(f, X)), BOX, maxevals=budget, seed=seed).optimize()


def by_nevergrad(f, budget, seed):
    import nevergrad as ng

    box = ng.p.Array(init=(LOW + HIGH) / 2, lower=LOW, upper=HIGH)
    box.random_state = np.random.RandomState(seed)
    ng.optimizers.TwoPointsDE(box, budget).minimize(f)


def by_optuna(f, budget, seed):
    import optuna

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=5, seed=seed))
    study.optimize(lambda t: f([t.suggest_float(f"x{i}", *BOX[i]) for i in (0, 1)]), budget)


def by_pymoo(f, budget, seed):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.optimize import minimize
    from pymoo.problems.functional import FunctionalProblem

    problem = FunctionalProblem(2, f, xl=LOW, xu=HIGH)
    minimize(problem, GA(pop_size=10), ("n_eval", budget), seed=seed)


@pytest.mark.parametrize(
    ("spec", "directly"),
    [
        ("mealpy:algorithm=OriginalGWO,pop_size=10", by_mealpy),
        ("minion:algorithm=jSO", by_minion),
        ("nevergrad:algorithm=TwoPointsDE", by_nevergrad),
        (SPECS[3], by_optuna),
        ("pymoo:pop_size=10", by_pymoo),
    ],
)
def test_an_adapter_tries_what_the_library_itself_would(spec, directly, monkeypatch):
    optimizer, tried = get_optimizer(spec), []
    search = type(optimizer).library_search
    monkeypatch.setattr(type(optimizer), "library_search", lambda o, task, _: search(o, task, 7))
    result = hk.minimize(bowl, BOX, optimizer=optimizer, budget=60)
    directly(lambda x: tried.append(list(x)) or bowl(x), 60, 7)
    np.testing.assert_allclose(result.trials[["x0", "x1"]], tried[:60], atol=1e-9)


@pytest.mark.parametrize("spec", SPECS)
def test_a_library_leaves_no_trace_and_its_version_is_recorded(spec, capsys):
    def states():
        return random.getstate(), np.random.get_state(), set(threading.enumerate())  # noqa: NPY002

    optimizer = get_optimizer(spec)
    np.random.standard_normal(3)  # noqa: NPY002  (which leaves it a spare number)
    before = states()
    first, again = (hk.minimize(bowl, BOX, optimizer=spec, budget=15, seed=1) for _ in range(2))
    np.testing.assert_equal(states(), before)
    assert first.trials.equals(again.trials)
    assert capsys.readouterr() == ("", "")
    (library,) = optimizer.requires
    assert optimizer.spec()["versions"] == {library: version(library)}


@pytest.mark.parametrize("spec", [*SPECS, "minion:algorithm=CMAES"])
def test_searches_in_threads_go_as_in_one_and_their_functions_are_heard(spec, capsys):
    def talking(x):
        time.sleep(1e-4)  # so that the threads take turns
        print(end=".")
        return bowl(x)

    def values(seed):
        return hk.minimize(talking, BOX, optimizer=spec, budget=15, seed=seed).history.values

    stdout = sys.stdout
    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(values, range(3)))
    assert sys.stdout is stdout
    assert capsys.readouterr().out == "." * 45
    np.testing.assert_array_equal(together, list(map(values, range(3))))


def test_nevergrad_repeats_a_seed_where_it_runs_cma():
    spec = "nevergrad:algorithm=CmaFmin2"
    first, again = (hk.minimize(bowl, BOX, optimizer=spec, budget=20, seed=0) for _ in range(2))
    assert first.trials.equals(again.trials)


def test_a_dropped_search_may_be_collected_in_the_thread_of_a_library():
    class Collecting(hk.operators.Adapter):
        requires = ("numpy",)
        algorithms = classmethod(lambda cls: {"Any": object})

        def library_search(self, task, seed):
            next(dropped := get_optimizer(SPECS[3]).search(task))
            return hk.operators.as_generator(lambda f: (dropped.close(), f([0, 0])))

    results, optimizer = [], Collecting(algorithm="Any")
    search = threading.Thread(
        target=lambda: results.append(hk.minimize(bowl, BOX, optimizer=optimizer)), daemon=True
    )
    search.start()
    search.join(20)
    assert [result.value for result in results] == [bowl([0, 2])]


@pytest.mark.parametrize("spec", ["minion:algorithm=jSO", "minion:algorithm=PSO", SPECS[4]])
def test_a_tiny_box_is_searched_as_well_as_any(spec):
    tiny = [(1e-9, 1e-8)] * 3
    result = hk.minimize(lambda x: bowl(x / 3e-9), tiny, optimizer=spec, budget=3000, seed=0)
    assert result.value < 1e-6
    assert result.evaluations == 3000 or "pymoo" in spec


@pytest.mark.parametrize("algorithm", ["L_BFGS_B", "L_BFGS", "DA"])
def test_a_library_that_is_cut_short_says_nothing(algorithm, capfd):
    optimizer = hk.Minion(algorithm=algorithm)
    result = hk.minimize(lambda x: bowl(x) ** 2, BOX, optimizer=optimizer, budget=12, seed=0)
    assert (result.evaluations, *capfd.readouterr()) == (12, "", "")


@pytest.mark.parametrize(
    ("sampler", "limits", "value", "constraints"),
    [
        ("TPESampler", {}, 2, []),
        ("TPESampler", {"constraints": [lambda x: [-3, 0.5]]}, 2, [-3, 0.5]),
        ("TPESampler", {"equalities": [lambda x: -1]}, 2, [1 - 1e-4]),
        ("RandomSampler", {"constraints": [lambda x: [-3, 0.5]]}, 2 + 1000 * 3 * 0.5, []),
    ],
)
def test_optuna_is_told_each_signed_constraint_or_else_a_penalty(
    sampler, limits, value, constraints, monkeypatch
):
    import optuna

    study, answers = optuna.create_study(), iter([np.nan, 2, np.nan, 2])
    monkeypatch.setattr(optuna, "create_study", lambda **_: study)
    optimizer = hk.Optuna(algorithm=sampler)
    hk.minimize(lambda x: next(answers), BOX, optimizer=optimizer, budget=4, **limits)
    unknown, told, failed = study.trials[:3]
    assert unknown.state.name == "FAIL"
    assert (told.value, list(told.constraints.values())) == (value, constraints)
    assert [limit > 0 for limit in failed.constraints.values()] == [True] * len(constraints)


def test_an_algorithm_of_pymoo_that_ignores_constraints_gets_a_penalty():
    options = {"optimizer": "pymoo:algorithm=SimpleCMAES", "budget": 300, "seed": 0}
    result = hk.minimize(bowl, BOX, constraints=[lambda x: 4 - x[0]], **options)
    assert result.value == pytest.approx(9, abs=0.3)


def test_what_the_function_draws_from_the_global_state_changes_no_trial():
    def drawing(x):
        return bowl(x) + 0 * np.random.random()  # noqa: NPY002

    first, again = (
        hk.minimize(f, BOX, optimizer=SPECS[4], budget=30, seed=1) for f in (bowl, drawing)
    )
    assert first.trials.equals(again.trials)


def test_a_library_is_told_moderate_values_for_infeasible_and_failed_points():
    told = []

    class Listener(hk.Optimizer):
        def search(self, task):
            problem = NativeProblem(task)
            yield problem.to_cube([[1], [3], [4]])
            told.extend(problem.penalised().ravel())

    def height(x):
        return -x[0] if x[0] < 4 else np.nan

    hk.maximize(height, [(0, 4)], constraints=[lambda x: x[0] - 2.5], optimizer=Listener())
    # 3 + 1,000·(1 + 3)·0.5; and the failure as far again behind that as the best is ahead of it.
    assert told == pytest.approx([1, 2003, 4005])


@pytest.mark.parametrize("spec", ["pymoo:algorithm=MOEAD", "pymoo:algorithm=NSGA3", "optuna"])
def test_several_objectives_give_a_front_within_the_constraints(spec):
    options = {"objectives": 2, "constraints": [lambda x: 0.5 - x[0]], "seed": 0}
    budget = 25 if spec == "optuna" else 150
    result = hk.minimize(
        lambda x: (x[0], 1 - x[0]), [(0, 1)], optimizer=spec, budget=budget, **options
    )
    assert len(result.front) > 10
    assert result.front["x0"].min() >= 0.5


def test_pymoo_breeds_orderings_with_its_own_operators():
    def inversions(order):
        return np.triu(order[:, None] > order).sum()

    options = {"optimizer": "pymoo:pop_size=20", "budget": 600, "seed": 0}
    assert hk.minimize(inversions, hk.Permutation(7), **options).params.tolist() == [*range(7)]


def test_nevergrads_metamodels_run_on_todays_numpy():
    assert (
        hk.minimize(bowl, BOX, optimizer="nevergrad:algorithm=MetaModel", budget=30, seed=0).value
        < 1
    )


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ("mealpy:algorithm=OriginalGOW", 'did you mean "OriginalGWO"'),
        ("mealpy:popsize=10", 'did you mean "pop_size"'),
        ("pymoo:popsize=10", 'did you mean "pop_size"'),
        ("minion:algorithm=jSO,populationsize=10", 'did you mean "population_size"'),
        ("optuna:algorithm=tpe_sampler", 'did you mean "TPESampler"'),
    ],
)
def test_a_misspelt_name_is_refused_and_not_swallowed(spec, advice):
    with pytest.raises(hk.InputError, match=advice):
        get_optimizer(spec)


def test_a_missing_library_is_refused_with_a_line_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mealpy", None)
    hk.Mealpy.algorithms.cache_clear()
    with pytest.raises(hk.InputError, match="pip install --no-deps mealpy"):
        get_optimizer("mealpy")

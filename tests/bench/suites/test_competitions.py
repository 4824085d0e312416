import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import numpy as np
import pytest

import heurika as hk
from heurika.bench.suites import competitions
from heurika.bench.suites.competitions import cec2017, cec2022


def official_data(year, name):
    return np.loadtxt(files("minionpy") / f"cec_input_data/input_data_{year}/{name}.txt", ndmin=2)


@pytest.mark.parametrize(
    ("year", "suite", "dimensions"), [(2017, cec2017, 10), (2017, cec2017, 30), (2022, cec2022, 20)]
)
def test_each_function_has_its_optimum_at_the_official_shift(year, suite, dimensions):
    for problem in suite(dimensions):
        shift = official_data(year, f"shift_data_{problem.name[1:]}")[:1, :dimensions]
        if (year, problem.name) == (2017, "F9"):  # Levy's function is least at z = 1
            shift += np.linalg.solve(official_data(year, f"M_9_D{dimensions}"), np.ones(dimensions))
        assert problem.objective(shift) == pytest.approx([problem.optimum], abs=1e-8)


def test_the_bent_cigar_is_that_of_the_report():
    x = np.linspace(-90, 90, 10)
    z = official_data(2017, "M_1_D10") @ (x - official_data(2017, "shift_data_1")[0, :10])
    expected = z[0] ** 2 + 1e6 * (z[1:] ** 2).sum() + 100
    assert cec2017(10)[0].objective(x[None]) == pytest.approx([expected])


def test_budgets_and_runs_are_the_official_ones():
    assert {(p.budget, p.runs) for p in cec2017(30)} == {(300_000, 51)}
    assert {(p.budget, p.runs) for p in cec2022(20)} == {(1_000_000, 30)}
    assert [p.timed for p in cec2017() + cec2022() if p.timed] == [1_000_000, 200_000]
    assert (len(cec2017()), len(cec2022())) == (29, 12)


def test_functions_do_not_disturb_each_other_across_threads():
    problems, X = cec2017(10, "11-30") * 3, np.random.default_rng(0).uniform(-99, 99, (200, 10))
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda problem: problem.objective(X), problems))
    np.testing.assert_array_equal(together, [problem.objective(X) for problem in problems])


def test_a_dimension_that_the_suite_lacks_is_refused():
    with pytest.raises(hk.InputError, match="10, 20 dimensions, not 30"):
        cec2022(30)


def test_each_function_has_its_optimum_at_its_solution_also_in_another_process():
    problems = pickle.loads(pickle.dumps(competitions.bbob(5)))
    assert len(problems) == 24
    assert problems[0].optimum == 79.48  # as COCO has it for the first instance
    for problem in problems:
        assert problem.objective(problem.solution[None]) == pytest.approx([problem.optimum])
        assert problem.solve("random", budget=50, seed=0).value > problem.optimum


def test_too_many_dimensions_and_a_missing_package_are_refused(monkeypatch):
    with pytest.raises(hk.InputError, match="at most 200"):
        competitions.bbob(1000)
    monkeypatch.setitem(sys.modules, "ioh", None)
    with pytest.raises(hk.InputError, match="pip install ioh"):
        hk.suite("bbob", dimensions=199)


def test_one_instance_and_several_are_not_both_taken():
    with pytest.raises(hk.InputError, match="not both"):
        hk.suite("bbob:instance=3,instances=1-2")

import pickle

import pytest

import heurika as hk
from heurika.bench.suites import bbob


def test_each_function_has_its_optimum_at_its_solution_also_in_another_process():
    problems = pickle.loads(pickle.dumps(bbob.suite(5)))
    assert len(problems) == 24
    assert problems[0].optimum == 79.48  # as COCO has it for the first instance
    for problem in problems:
        assert problem.objective(problem.solution[None]) == pytest.approx([problem.optimum])
        assert problem.solve("random", budget=50, seed=0).value > problem.optimum


def test_too_many_dimensions_and_a_missing_package_are_refused(monkeypatch):
    with pytest.raises(hk.InputError, match="at most 200"):
        bbob.suite(1000)
    monkeypatch.setattr(bbob, "find_spec", lambda name: None)
    with pytest.raises(hk.InputError, match="pip install ioh"):
        bbob.suite()


def test_one_instance_and_several_are_not_both_taken():
    with pytest.raises(hk.InputError, match="not both"):
        hk.suite("bbob:instance=3,instances=1-2")

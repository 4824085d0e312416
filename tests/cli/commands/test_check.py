import json

import pytest

SOURCE = """
import heurika as hk

class Wolf(hk.Optimizer):
    name = "wolf"

    def search(self, task):
        while True:
            yield 2 * task.initial(10)

speed = 3
"""
OPERATOR = """
from functools import cache

import heurika as hk

@cache
def share():
    return 0.5

class Blend(hk.operators.Crossover):
    name = "blend"

    def cross(self, first, second, task):
        weights = task.rng.uniform(-share(), 1 + share(), first.shape)
        steps = weights * (second - first)
        return (first + steps).clip(-1, 1), (second - steps).clip(-1, 1)
"""


def test_a_fault_in_a_lone_file_gives_status_1_and_the_mend(cli, tmp_path):
    (tmp_path / "wolf.py").write_text(SOURCE)
    run = cli("check", f"{tmp_path}/wolf.py:Wolf")
    assert run.status == 1
    assert "outside the cube" in run.out
    assert "np.clip" in run.out
    assert cli("check", f"{tmp_path}/wolf.py:speed").refused("subclass")


def test_optimizers_and_surrogates_are_told_apart(cli):
    run = cli("check", "random", "mean", "--json")
    found = json.loads(run.out)
    assert (run.status, found["passed"]) == (0, True)
    assert "centre bias" in [finding["check"] for finding in found["findings"]["random"]]
    assert "repeats a fit" in [finding["check"] for finding in found["findings"]["mean"]]


def test_a_misspelt_name_is_refused_before_any_check(cli):
    run = cli("check", "random", "svm")
    assert run.refused('did you mean "svr"')
    assert not run.out


def test_a_lone_file_may_hold_an_operator_and_a_cached_function(cli, tmp_path):
    (tmp_path / "mine.py").write_text(OPERATOR)
    run = cli(
        "check", f"ga:population=20,crossover_operator={tmp_path}/mine.py:Blend", "--budget", 600
    )
    assert " 0 failed" in run.out


def test_an_operator_alone_is_checked_in_an_optimizer_that_takes_its_kind(cli):
    run = cli("check", "linear-decay:start=0.8", "--budget", 300)
    assert "pso:inertia=linear-decay" in run.err
    assert "passed  keeps to the contract" in run.out
    assert cli("check", "ga:crossover_operator=swap").refused("goes in ga:mutation_operator=swap")


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ("beta = 2", 'beta needs a type, as in "beta: float = 1.5" (line 4)'),
        ("class Small(hk.GA): population = 5", "population needs a type"),
        ("def __init__(self): self.pop = 30", "sets self.pop, but it is frozen"),
        ("size: int = sizes", "name 'sizes' is not defined (line 6)"),
    ],
)
def test_a_slip_in_the_class_is_named_in_plain_words(cli, tmp_path, slip, cause):
    (tmp_path / "wolf.py").write_text(SOURCE.replace('"wolf"\n', f'"wolf"\n    {slip}'))
    assert cli("check", f"{tmp_path}/wolf.py:Wolf").refused(cause)


def test_a_pruner_has_checks_of_its_own(cli):
    run = cli("check", "halving:keep=0.5")
    assert run.status == 0
    assert "passed  stops hopeless trials" in run.out

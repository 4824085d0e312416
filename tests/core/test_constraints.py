import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.core.evaluator import Evaluator
from heurika.core.objective import FunctionObjective
from heurika.core.outcomes import Outcomes
from heurika.core.trials import Trials

BOX = hk.Space([(0, 4)] * 2)
NAN = np.nan


def search(function=sum, **options):
    return hk.minimize(function, BOX, optimizer="random", budget=40, seed=0, **options)


def outcomes_of(codes, constraints=(), equalities=()):
    evaluator = Evaluator(FunctionObjective(sum, BOX), constraints, equalities)
    outcomes, done = Outcomes.blank(len(codes), 1), 0
    for piece in evaluator.stream(np.array(codes, float)):
        outcomes.put(done + np.arange(len(piece)), piece)
        done += len(piece)
    return outcomes


@pytest.mark.parametrize(
    ("function", "vectorized"),
    [
        (lambda x: np.ma.log(x[:1] - 2).sum(), False),
        (lambda x: np.ma.log(x[:1] - 2), False),
        (lambda x: hk.Outcome(np.ma.log(x[0] - 2)), False),
        (lambda X: np.ma.log(X[:, 0] - 2), True),
        (lambda X: list(np.ma.log(X[:, 0] - 2)), True),
        (lambda X: np.ma.masked_less(X[:, 0].astype(int), 2), True),
        (lambda X: pd.Series(X[:, 0], dtype="Float64").mask(X[:, 0] < 2), True),
    ],
)
def test_a_masked_value_is_a_failure(function, vectorized):
    trials = search(function, vectorized=vectorized).trials
    assert trials["error"].notna().tolist() == (trials["x0"] < 2).tolist()


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_masked_constraint_is_a_failure(vectorized):
    trials = search(
        lambda x: x.T[0], constraints=[lambda x: np.ma.log(x.T[0] - 2)], vectorized=vectorized
    ).trials
    assert trials["error"].notna().tolist() == (trials["x0"] < 2).tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": [lambda x: x[0] >= 2]},
        {"constraints": [lambda x: bool(x[0] >= 2)]},
        {"constraints": [lambda x: x >= 2]},
        {"constraints": [lambda x: [x[1] - 1, x[0] >= 2]]},
        {"constraints": [lambda x: x[0] > 1 and x[1] - 1]},
        {"constraints": [lambda x: pd.Series({"a": 1.5, "b": True})]},
        {"function": lambda x: hk.Outcome(1, violations=x[0] >= 2)},
        {"function": lambda x: hk.Outcome(1, violations=(0.5, x[0] >= 2))},
        {"function": lambda X: X[:, 0], "constraints": [lambda X: X >= 2], "vectorized": True},
    ],
)
def test_a_constraint_that_returns_truth_values_is_refused_with_the_right_form(options):
    with pytest.raises(hk.InputError, match=r"for x\[0\] >= 2, return 2 - x\[0\]"):
        search(**options)


def test_an_equality_that_returns_truth_values_is_refused_with_its_own_form():
    with pytest.raises(hk.InputError, match=r"for x\[0\] == 2, return x\[0\] - 2"):
        search(lambda x: hk.Outcome(1, equalities=x[0] == 2))


def test_an_objective_may_return_truth_values():
    assert search(lambda x: x[0] > 2).value == 0


def test_a_list_that_the_function_reuses_does_not_overwrite_earlier_values():
    buffer = [0.0]

    def reusing(x):
        buffer[0] = x[0]
        return buffer

    trials = search(reusing).trials
    assert trials["value"].equals(trials["x0"])


def test_each_constraint_keeps_its_own_value_and_an_equality_has_a_tolerance():
    outcomes = outcomes_of(
        [[1, 3], [2.00005, 0], [4, 0.5]],
        constraints=[lambda x: x - 2.5, lambda x: 1 - x[1]],
        equalities=[lambda x: x[0] - 2],
    )
    expected = [[-1.5, 0.5, -2], [-0.49995, -2.5, 1], [1.5, -2, 0.5]]
    np.testing.assert_allclose(outcomes.of_kind("inequalities"), expected)
    np.testing.assert_allclose(outcomes.of_kind("equalities"), [[-1], [0.00005], [2]])
    assert outcomes.violations == pytest.approx([0.5 + 0.9999, 1, 2 + 1.9999], abs=1e-12)


def test_a_failure_has_no_constraint_values_and_short_rows_are_filled_out():
    outcomes = outcomes_of(
        [[1, 1], [2, 1], [0, 1]],
        constraints=[lambda x: [-5] * int(x[0]), lambda x: 2 / int(x[0])],
    )
    np.testing.assert_equal(
        outcomes.of_kind("inequalities"), [[-5, 2, NAN], [-5, -5, 1], [NAN] * 3]
    )
    assert outcomes.violations.tolist() == [2, 1, 0]
    assert outcomes.errors[2] == "ZeroDivisionError: division by zero"


def test_trials_gain_columns_when_constraints_first_appear():
    trials, points = Trials(BOX, ["minimize"]), np.zeros((300, 2))
    trials.add(points[:1], points[:1], Outcomes.read([1.0], 1))
    assert trials.inequalities.shape == trials.equalities.shape == (1, 0)
    trials.add(points[:1], points[:1], Outcomes.read([hk.Outcome(1, [-1, 2], equalities=3)], 1))
    trials.add(points, points, Outcomes.read([1.0] * 300, 1))
    np.testing.assert_equal(trials.inequalities[[0, 1, -1]], [[NAN, NAN], [-1, 2], [NAN, NAN]])
    np.testing.assert_equal(trials.outcomes(np.array([1, 0])).of_kind("equalities"), [[3], [NAN]])


def test_the_result_has_the_constraint_values_of_its_best():
    result = search(lambda x: hk.Outcome(x[0], violations=1 - x, equalities=x[0] / 1e5))
    assert result.feasible
    assert result.inequalities.tolist() == (1 - result.params).tolist()
    assert result.equalities.tolist() == [result.params[0] / 1e5]


@pytest.mark.parametrize(
    ("function", "options", "whose"),
    [
        (lambda X: X.sum(axis=0), {}, "the objective gave 6"),
        (lambda X: X[0] ** 2 + X[-1], {}, "the objective gave 6"),
        (lambda X: X.sum(axis=1), {"constraints": [lambda X: X.T - 1]}, "a constraint gave 6"),
    ],
)
def test_mixing_up_rows_and_columns_is_refused_also_in_a_square_batch(function, options, whose):
    with pytest.raises(hk.InputError, match=whose):
        hk.minimize(
            function,
            [(0, 1)] * 6,
            optimizer="pso:population=6",
            budget=60,
            vectorized=True,
            **options,
        )


def test_a_constraint_that_fails_for_a_whole_batch_fails_those_candidates():
    outcomes = outcomes_of([[1, 1]], constraints=[lambda x: None])
    assert (outcomes.errors[0], outcomes.constraints) == ("a constraint returned None", {})

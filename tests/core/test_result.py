from dataclasses import dataclass

import numpy as np
import pytest

import heurika as hk
from heurika.core.outcomes import Outcomes


def result_of(answers, directions=("minimize",), stage="mine"):
    """Trial i has the parameter n = i."""
    space = hk.Space({"n": hk.Integer(0, 99)})
    trials, codes = hk.Trials(space, directions), np.arange(len(answers), dtype=float)[:, None]
    if answers:
        trials.add(space.locate(codes), codes, Outcomes.read(answers, len(directions)), stage)
    return hk.Result(trials, hk.DE(population=5), budget=10, seed=7, reason="done")


@pytest.mark.parametrize(
    ("answers", "summary"),
    [
        ([3, 1.23456789], "best value 1.23457 at n=1\n2 trials by {0}; done"),
        ([3, np.nan], "best value 3 at n=0\n2 trials by {0}, 1 failed; done"),
        ([np.nan], "no success\n1 trials by {0}, 1 failed; done"),
        (
            [hk.Outcome(1, violations=3), hk.Outcome(2, violations=0.12345)],
            "no feasible trial (least violation 0.123); best value 2 at n=1\n2 trials by {0}; done",
        ),
    ],
)
def test_the_summary_says_what_was_found_and_by_whom(answers, summary):
    assert repr(result_of(answers)) == summary.replace("{0}", "de:population=5, seed 7")


def test_the_summary_of_a_resumed_search_credits_each_maker():
    result = result_of([1, 2, 3])
    result.reused, result.made_by = 2, {"a": 2, "b": 1}
    assert repr(result).endswith("3 trials (2 by a; 1 by b), 2 reused from the journal; done")


def test_the_front_is_the_feasible_trials_that_none_beats_in_order_of_the_first_objective():
    answers = [(3, 5), (1, 2), (2, 1), hk.Outcome((0, 9), violations=1), (2, 4), (np.nan, 0)]
    result = result_of(answers, ["minimize", "maximize"])
    assert result.front.index.tolist() == [1, 4, 0]
    assert list(result.front) == ["n", "value_1", "value_2", "violation", "error"]
    assert result.hypervolume([4, 0]) == 1 * 2 + 1 * 4 + 1 * 5
    assert repr(result).startswith("a front of 3 candidates\n")
    assert "best" not in result.log
    with pytest.raises(hk.InputError, match="needs 2 values"):
        result.hypervolume([4])
    with pytest.raises(hk.InputError, match=r"see result\.front"):
        _ = result.params


def test_with_one_objective_the_front_is_the_best_trial_and_with_none_feasible_it_is_empty():
    assert result_of([2, 1, 1]).front.index.tolist() == [1]
    infeasible = result_of([hk.Outcome((1, 1), violations=1)], ["minimize"] * 2)
    assert (len(infeasible.front), infeasible.hypervolume([9, 9])) == (0, 0)


def test_before_any_trial_there_is_no_best():
    assert not result_of([]).feasible
    with pytest.raises(hk.InputError, match="no candidate has been evaluated"):
        _ = result_of([]).value


def test_errors_and_details_stay_with_their_trials():
    answers = [1, hk.Outcome(error=KeyError("k"), details="a"), hk.Outcome(2, details=[5])]
    result = result_of(answers)
    table = result.trials[["error", "details"]].fillna("-")
    assert table["error"].tolist() == ["-", "KeyError: 'k'", "-"]
    assert table["details"].tolist() == ["-", "a", [5]]
    assert (table.index.name, result.log.index.name) == ("trial", "batch")
    taken = result.history.outcomes(np.array([2, 1]))
    assert (taken.errors, taken.details) == ({1: "KeyError: 'k'"}, {0: [5], 1: "a"})


@pytest.mark.parametrize(("first", "feasible"), [(1, True), (7, False)])
def test_a_confirmation_gives_the_means_of_its_successes(first, feasible):
    repeats = zip([1e200, 2e200, 4e200, 5e200], [first, -1, -2, -2], strict=True)
    result = result_of([np.nan, *(hk.Outcome(*each) for each in repeats)], stage="confirmation")
    assert (result.best_trial, result.feasible) == (1, feasible)
    assert result.inequalities == pytest.approx([(first - 5) / 4])
    # The variance is 10/3, and Student's t with three degrees of freedom has a variance of 3.
    assert (result.value, result.standard_error) == pytest.approx((3e200, 2.5**0.5 * 1e200))
    assert ("infeasible on average" in result.finding) != feasible


def test_inactive_parameters_are_gaps_in_columns_of_their_own_types():
    when = {"on": True}
    space = {"on": [False, True], "kind": hk.Choice(["a", "b"], when=when)}
    space |= {"n": hk.Integer(1, 2, when=when), "m": hk.Integer(1, 2)}
    start = [{"on": False, "m": 1}, {"on": True, "kind": "a", "n": 2, "m": 2}]
    table = hk.minimize(lambda **_: 0, space, start=start, budget=2).trials[list(space)]
    assert table.isna().to_numpy().tolist() == [[False, True, True, False], [False] * 4]
    assert table.iloc[1].tolist() == [True, "a", 2, 2]
    assert table.dtypes[["on", "n", "m"]].tolist() == [bool, "Int64", "int64"]


@pytest.mark.parametrize(
    ("front", "knee"),
    [
        ([(0, 900), (1, 200), (4, 150), (10, 0)], 1),  # a bulge, in other units
        ([(0, 10), (5, 9), (7, 7), (9, 5), (10, 0)], 2),  # none
        ([(3, 3), (4, 4)], 0),
        ([(0, 1e300), (1, 9e299), (5, 1e299), (10, 0)], 2),
    ],
)
def test_the_knee_is_the_bulge_of_the_front_or_else_its_middle(front, knee):
    design = result_of([(a, -b) for a, b in front], ("minimize", "maximize")).knee
    assert (design.trial, design.params) == (knee, {"n": knee})
    assert design.values.tolist() == [front[knee][0], -front[knee][1]]


def test_the_knee_of_a_hollow_front_of_three_objectives_is_not_a_corner():
    edges, corners = [(0, 0.6, 0.8), (0.6, 0, 0.8), (0.8, 0.6, 0)], 0.01 + np.eye(3)
    front = [(0.58, 0.58, 0.58), *edges, *corners]
    assert result_of(front, ("minimize",) * 3).knee.trial == 0


def test_weights_apply_to_shares_of_the_front_and_pass_over_what_is_infeasible():
    answers = [(0, 900), (1, 200), (10, 0), hk.Outcome((0, 0), violations=1)]
    result = result_of(answers, ("minimize",) * 2)
    assert [result.best_for(w).trial for w in ([9, 1], [1, 1], [1, 5], [0, 1])] == [0, 1, 2, 2]
    for weights in [1, -1], [0, 0], [1, np.nan], [1, np.inf], ["mass", "sag"], [1]:
        with pytest.raises(hk.InputError, match="2 weights"):
            result.best_for(weights)


def test_an_earlier_result_has_none_of_the_failures_that_came_after_it():
    def value(n):
        return n if n < 2 else hk.Outcome(error="too large", details={"n": n})

    results, start = [], [{"n": 1}]
    hk.minimize(value, {"n": [1, 2, 3]}, optimizer="grid", start=start, callback=results.append)
    assert (results[0].failures, results[0].trials["error"].isna().tolist()) == (0, [True])
    assert (results[0].history.errors, results[0].history.details) == ({}, {})
    assert "too large" not in results[0]._repr_html_()
    assert list(results[-1].history.details) == [1, 2]


def test_a_function_that_reports_may_return_its_own_kind_of_outcome():
    @dataclass(frozen=True)
    class Timed(hk.Outcome):
        seconds: float = 0

    def train(n):
        yield 9
        return Timed(n, seconds=3)

    assert hk.minimize(train, {"n": [2, 1]}, optimizer="grid", pruner=None).value == 1

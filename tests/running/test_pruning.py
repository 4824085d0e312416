import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.optimizers.bayes.results import misleading

SPACE, EPOCHS = {"x": (0, 1), "y": (0, 1)}, 12


def truth(x, y):
    return (x - 0.3) ** 2 + (y - 0.6) ** 2


def yielding(x, y):
    for epoch in range(1, EPOCHS + 1):
        yield truth(x, y) + 0.1 / epoch**2 - 0.1 / EPOCHS**2


def calling_back(x, y):
    for loss in yielding(x, y):
        hk.report(loss)


class Always(hk.operators.Pruner):
    def stops(self, losses, rivals):
        return True


def search(function=yielding, **options):
    return hk.minimize(function, SPACE, **{"budget": 40, "seed": 0} | options)


def test_a_value_is_what_is_returned_or_else_the_last_report():
    def function(kind):
        yield from (5, 1, 3)
        return {"none": None, "number": 7, "outcome": hk.Outcome(details="kept")}[kind]

    space = {"kind": ["none", "number", "outcome"]}
    trials = hk.minimize(function, space, optimizer="grid", pruner=None).trials.set_index("kind")
    assert trials["value"].to_dict() == {"none": 3, "number": 7, "outcome": 3}
    assert trials["steps"].tolist() == [3, 3, 3]


@pytest.mark.parametrize("optimizer", ["auto", "ga", "gsa", "random", "islands", "optuna"])
def test_any_optimizer_prunes_within_its_first_batch_and_ends_on_a_finished_trial(optimizer):
    result = search(optimizer=optimizer)
    trials = result.trials
    assert result.pruned > 10
    assert (trials["pruned"] == (trials["steps"] < EPOCHS)).all()
    assert (trials["pruned"] == trials["value"].isna()).all()
    assert (result.failures, result.pruned) == (0, trials["pruned"].sum())
    assert result.value == pytest.approx(truth(**result.params))
    assert result.standard_error is None


def test_yielding_reporting_and_maximizing_are_the_same_search():
    def negated(x, y):
        return (-loss for loss in yielding(x, y))

    trials = search(optimizer="de").trials
    pd.testing.assert_frame_equal(search(calling_back, optimizer="de").trials, trials)
    highest = hk.maximize(negated, SPACE, optimizer="de", budget=40, seed=0).trials
    pd.testing.assert_frame_equal(highest.assign(value=-highest["value"]), trials)


def test_a_pruned_trial_is_no_result_however_well_it_began():
    def overfitting(x, y):
        yield from (-x, 1 + y)

    result = search(overfitting, optimizer="random", pruner=Always())
    assert (result.best_trial, result.pruned) == (0, 39)
    assert (result.history.losses[1:] > result.value).all()
    assert result.log["best"].tolist() == [result.value]


@pytest.mark.parametrize("scale", [1e-300, 1e150, -1e150])
def test_a_pruned_trial_is_no_result_whatever_the_size_of_the_values(scale):
    def scaled(x, y):
        yield from (x, x)
        return scale

    result = search(scaled, optimizer="random", pruner=Always())
    assert (result.value, result.pruned) == (scale, 39)


def test_a_pruned_function_is_closed_and_cannot_pass_for_finished_by_catching_it():
    closed = []

    def tidy(x, y):
        try:
            yield from (x, y)
        finally:
            closed.append(x)

    def catching(x, y):
        try:
            calling_back(x, y)
        except BaseException:
            return -1

    assert search(tidy, optimizer="random", pruner=Always()).trials["x"].tolist() == closed
    assert search(catching, optimizer="random").value > 0


def test_an_infeasible_or_failed_trial_prunes_no_other():
    def function(x, y):
        yield from (x, x)
        if x < 0.2:
            raise MemoryError

    start = [{"x": x, "y": 0} for x in (0.1, 0.3, 0.6, 0.9)]
    with pytest.warns(hk.FailureWarning):
        result = search(function, start=start, budget=4, constraints=["x >= 0.5"], pruner=Always())
    assert result.trials["pruned"].tolist() == [False, False, False, True]
    assert result.value == 0.6


def test_reports_that_run_against_the_value_do_not_stop_the_better_trials():
    def accuracy(x, y):
        calling_back(x, y)
        return 1 - truth(x, y)

    start = [{"x": x, "y": 0.6} for x in (0.9, 1, 0.6, 0.3)]
    assert hk.maximize(accuracy, SPACE, start=start, budget=4).value == 1


def test_a_constraint_may_call_code_that_reports():
    def limit(x, y):
        calling_back(x, y)
        return 0.5 - x

    found = search(optimizer="random", constraints=limit).trials
    assert found["violation"].to_numpy() == pytest.approx((0.5 - found["x"]).clip(0))


def test_a_slow_starter_is_spared_where_the_best_trial_settled_early():
    def boosting(rate):
        return ((1 - rate) ** step + 0.2 * rate for step in range(1, 201))

    start = [{"rate": rate} for rate in (0.5, 0.4, 0.05, 0.001)]
    result = hk.minimize(boosting, {"rate": (0, 1)}, start=start, budget=4)
    assert result.params == {"rate": 0.05}
    assert result.trials["pruned"].tolist() == [False, False, False, True]


def test_a_length_that_no_parameter_equals_is_found_too():
    def train(x, y):
        return ((x - 0.3) ** 2 + 1 / epoch for epoch in range(1, int(8 * 25**y) + 1))

    assert search(train, optimizer="random", start=[{"x": 0.3, "y": 0}]).value < 1 / 30


def test_the_optimizer_is_told_where_a_pruned_trial_would_have_ended():
    result = search(optimizer="random", pruner=Always())
    ends = truth(result.trials["x"], result.trials["y"]).clip(lower=result.value)
    assert result.history.losses == pytest.approx(ends.to_numpy())


@pytest.mark.parametrize("optimizer", ["auto", "bayes"])
def test_the_first_design_is_cut_short_only_where_trials_are_pruned(optimizer):
    def designed(pruner):
        log = hk.minimize(
            lambda x: yielding(*x[:2]),
            [(0, 1)] * 7,
            optimizer=optimizer,
            budget=1000,
            pruner=pruner,
            seed=0,
            callback=lambda result: result.evaluations > 20,
        ).log
        return log["evaluations"].tolist()

    assert designed("halving")[:3] == [8, 9, 10]
    assert designed(None)[1] >= 18


def test_automatic_workers_change_no_trial_and_do_not_start_to_wait_for_each_other(monkeypatch):
    monkeypatch.setattr("heurika.running.workers.pool.all_cores", lambda: 4)
    monkeypatch.setattr("heurika.running.workers.evaluation.SLOW_SECONDS", 0)
    monkeypatch.setattr("heurika.running.workers.evaluation.WORTH_WORKERS", 0)
    calls = []
    result = search(lambda x, y: calls.append(x) or yielding(x, y), optimizer="ga", workers="auto")
    pd.testing.assert_frame_equal(result.trials, search(optimizer="ga").trials)
    assert len(calls) == 40  # all in this process


@pytest.mark.parametrize("lengths", [hk.Integer(2, 200, log=True), [2, 8, 50, 200]])
@pytest.mark.parametrize("in_flight", [1, 4])
def test_a_short_best_trial_does_not_stop_those_with_more_epochs(lengths, in_flight):
    def train(x, epochs):
        return ((x - 0.3) ** 2 + 1 / epoch for epoch in range(1, epochs + 1))

    space, start = {"x": (0, 1), "epochs": lengths}, [{"x": 0.3, "epochs": 8}]
    options = {"optimizer": "random", "budget": 40, "seed": 0, "in_flight": in_flight}
    pruned, whole = (
        hk.minimize(train, space, start=start, pruner=each, **options) for each in ("halving", None)
    )
    assert pruned.pruned > 10
    assert pruned.value == whole.value < 1 / 8


def test_a_curve_is_not_taken_for_level_where_it_falls_fastest():
    def descent(rate):
        return (rate / 2 + (1 - rate / 2) * (1 - rate) ** step for step in range(1, 51))

    start = [{"rate": 0.24}, {"rate": 0.1}]
    assert hk.minimize(descent, {"rate": (0, 1)}, start=start, budget=2).params == {"rate": 0.1}


def test_a_trial_that_diverges_is_stopped_and_has_failed():
    def diverging(x, y):
        return (np.nan if x > 0.5 else loss for loss in yielding(x, y))

    trials = search(diverging, start=[{"x": 0, "y": 0}, {"x": 1, "y": 0}], budget=2).trials
    assert trials["steps"][1] <= 2
    assert "nan" in trials["error"][1]


def test_noise_is_measured_on_whole_trials():
    rng = np.random.default_rng(0)

    def noisy(x, y):
        return np.array([*yielding(x, y)]) + rng.normal(0, 0.02)

    result = search(lambda x, y: (yield from noisy(x, y)), budget=100)
    repeats = result.trials.query("stage in ['noise check', 'race', 'confirmation']")
    assert set(repeats["steps"]) == {EPOCHS}
    assert result.pruned > 40
    assert abs(result.value - truth(**result.params)) < 3 * result.standard_error


def test_a_trial_that_was_stopped_before_its_constraints_does_not_race_as_feasible():
    def limited(x, y):
        yield from np.array([*yielding(x, y)]) + rng.normal(0, 0.02)
        return hk.Outcome(violations=[0.4 - x + rng.normal(0, 0.01)])

    for seed in range(15):
        rng = np.random.default_rng(seed)
        assert search(limited, optimizer="de", budget=120, noisy=True, seed=seed).params["x"] >= 0.4


def uneven(x, y):
    """Some candidates report nothing, and they finish in no order."""
    time.sleep(0.004 * y)
    return truth(x, y) + 1 if x > 0.6 else calling_back(x, y)


@pytest.mark.parametrize("optimizer", ["auto", "ga"])
def test_a_run_repeats_whoever_evaluates_it(optimizer):
    alone = search(uneven, optimizer=optimizer, budget=70, in_flight=4)
    assert alone.pruned > 5
    for threads in 2, 7:
        with ThreadPoolExecutor(threads) as executor:
            shared = search(uneven, optimizer=optimizer, budget=70, in_flight=4, executor=executor)
        pd.testing.assert_frame_equal(shared.trials, alone.trials)


@pytest.mark.parametrize(("optimizer", "in_flight"), [("auto", 1), ("auto", 4), ("ga", 4)])
def test_an_interrupted_run_resumes_exactly(tmp_path, optimizer, in_flight):
    calls = []

    def interrupted(x, y):
        calls.append(x)
        if len(calls) == 17:
            raise KeyboardInterrupt
        return yielding(x, y)

    options = {"optimizer": optimizer, "in_flight": in_flight}
    whole, journal = search(**options), tmp_path / "run.db"
    with pytest.raises(hk.Interrupted):
        search(interrupted, journal=journal, **options)
    resumed = search(interrupted, journal=journal, **options)
    assert (resumed.reused, len(calls)) == (16, 40 + 2)  # the interrupted one, and the check
    pd.testing.assert_frame_equal(resumed.trials, whole.trials)
    pd.testing.assert_frame_equal(hk.read_journal(journal)[list(whole.trials)], whole.trials)


def test_a_later_search_takes_no_pruned_trial_for_a_finished_one(tmp_path):
    options = {"optimizer": "random", "journal": tmp_path / "run.db"}
    earlier, wider = search(**options), SPACE | {"x": (-1, 1)}
    for given in {"measured": earlier}, {"measured": options["journal"]}, options:
        trials = hk.minimize(yielding, wider, budget=42, seed=0, **given).trials.dropna(
            subset="value"
        )
        assert trials["value"].to_numpy() == pytest.approx(truth(trials["x"], trials["y"]))


def test_a_report_is_one_number_and_outside_a_search_does_nothing():
    assert hk.report(1.0) is None
    with pytest.warns(hk.FailureWarning), pytest.raises(TypeError, match="one number at a time"):
        search(lambda x, y: (yield {"loss": x}))


def test_the_figures_draw_each_curve_and_no_pruned_value():
    result = search(optimizer="random")
    lengths = [len(line.get_xdata()) for line in result.plot("curves").axes[0].lines]
    assert sorted(lengths) == sorted(result.trials["steps"])
    dots = result.plot("convergence").axes[0].collections[0].get_offsets()
    assert dots[:, 1].count() == 40 - result.pruned


SCREENING = {"budget": 100, "callback": lambda result: result.evaluations >= 30}


@pytest.mark.parametrize("function", [yielding, calling_back])
def test_auto_screens_its_first_trials_and_finishes_the_best(function):
    trials = search(function, **SCREENING).trials
    screened, promoted = trials[:15], trials.loc[15]
    assert trials["steps"][:16].tolist() == [2] * 15 + [EPOCHS]
    assert screened[["value", "error"]].isna().all(axis=None)
    assert promoted["value"] == pytest.approx(truth(screened["x"], screened["y"]).min())


@pytest.mark.parametrize(
    "options",
    [
        {"budget": 99},
        {"start": [{"x": 0, "y": 0}]},
        {"in_flight": 2},
        {"time_limit": 600},
        {"optimizer": "bayes"},
        {"pruner": Always()},
        {"pruner": None},
        {"pruner": f"halving:warmup={EPOCHS}"},
    ],
)
def test_otherwise_the_first_trial_runs_to_its_end(options):
    assert not search(**SCREENING | options).trials["pruned"][0]


@pytest.mark.parametrize("answer", [lambda loss: 50 + loss, lambda loss: hk.Outcome(loss, [1])])
def test_a_screened_trial_is_neither_the_result_nor_at_the_target(answer):
    def function(x, y):
        yield from yielding(x, y)
        return answer(truth(x, y))

    result = search(function, target=10, **SCREENING)
    assert result.evaluations == 30
    assert not result.trials["pruned"][result.best_trial]


def test_a_search_that_ends_in_its_screening_says_so_and_goes_on_from_its_journal(tmp_path):
    journal = tmp_path / "run.db"
    early = search(budget=100, journal=journal, callback=lambda result: True)
    assert str(early).startswith("no result yet")
    assert np.isnan(early.value)
    assert search(journal=journal, **SCREENING).trials.equals(search(**SCREENING).trials)


def test_screening_ends_once_there_prove_to_be_equalities():
    trials = search(equalities=[lambda x, y: x - y], **SCREENING).trials
    assert not trials["pruned"][trials["batch"] == 1].iloc[0]


def test_a_search_that_began_under_a_time_limit_is_not_screened_when_it_goes_on(tmp_path):
    options = {"budget": 100, "journal": tmp_path / "run.db"}
    search(time_limit=600, callback=lambda result: True, **options)
    assert not len(search(**options | SCREENING).history.screened)


def test_a_trial_that_diverges_does_not_end_the_screening():
    def function(x, y):
        yield from (np.nan if x > 0.7 else loss for loss in yielding(x, y))

    first = search(function, **SCREENING).trials[:15]
    assert first["pruned"].tolist() == (first["x"] <= 0.7).tolist()
    assert not first["pruned"].all()


def test_screening_is_the_same_in_a_worker():
    with ThreadPoolExecutor(1) as executor:
        apart = search(executor=executor, in_flight=1, **SCREENING)
    assert apart.trials.equals(search(**SCREENING).trials)


@pytest.mark.parametrize("sign", [1, -1])
def test_slow_starters_win_although_the_screening_favours_fast_ones(sign):
    def train(rate):
        for step in range(1, 201):
            yield sign * ((1 - rate) ** step + rate)

    rates = np.geomspace(0.001, 0.9, 1000)
    options = {"budget": 100, "seed": 0, "callback": lambda result: result.evaluations >= 40}
    run = hk.minimize if sign > 0 else hk.maximize
    result = run(train, {"rate": hk.Real(0.001, 0.9, log=True)}, **options)
    assert sign * result.value == pytest.approx(((1 - rates) ** 200 + rates).min(), rel=0.02)


def test_a_constraint_that_screening_cannot_see_does_not_mislead_the_search():
    def function(x, y):
        for epoch in range(1, 31):
            yield (loss := truth(x, y) + 0.1 / epoch**0.5)
        return hk.Outcome(loss - 0.1 / 30**0.5, [x + y - 0.5])

    assert search(function, budget=100).value == pytest.approx(truth(0.1, 0.4), rel=0.15)


def test_the_search_leaves_fast_starters_that_diverge_later():
    def train(x, y):
        for epoch in range(1, 31):
            yield np.nan if x > 0.6 and epoch > 8 else y**2 + np.exp(-epoch * 100**x / 100)

    assert search(train, **SCREENING).failures <= 6  # of 15, as many as blind draws would give


def test_a_screened_search_finds_the_best_accuracy_although_it_is_told_losses():
    def accuracy(x, y):
        calling_back(x, y)
        return 1 - truth(x, y)

    result = hk.maximize(accuracy, SPACE, seed=0, **SCREENING)
    assert result.pruned == 15
    assert result.value == pytest.approx(1, abs=0.005)


def test_a_bug_after_the_screened_steps_is_raised():
    def function(x, y):
        yield from yielding(x, y)
        raise KeyError("accuracy")

    with pytest.warns(hk.FailureWarning), pytest.raises(KeyError, match="accuracy"):
        search(function, budget=100)


@pytest.mark.parametrize("threads", [False, True])
def test_one_trial_finishes_within_any_time_limit(threads):
    def slow_to_start(x, y):
        time.sleep(0.3)
        yield from yielding(x, y)

    with ThreadPoolExecutor(1) as executor:
        options = {"executor": executor, "in_flight": 1} if threads else {}
        result = search(slow_to_start, budget=100, time_limit=0.25, **options)
    assert result.trials["value"].count() == 1


def test_a_screened_candidate_that_is_forgotten_may_be_tried_again():
    def train(slowness, depth):
        rate = 0.9 / 10 ** (slowness / 4)
        for step in range(1, 101):
            yield (1 - rate) ** step + rate / 10 + (depth - 4) ** 2 * step / 1e4

    space = {"slowness": hk.Integer(0, 11), "depth": hk.Integer(0, 9)}
    best = hk.minimize(train, space, optimizer="grid", budget=120, pruner=None).value
    assert {hk.minimize(train, space, budget=100, seed=seed).value for seed in range(8)} == {best}


def test_no_screened_trial_is_drawn_as_the_best_so_far():
    [line] = search(**SCREENING).plot("parameters").axes[0].lines
    assert line.get_xdata()[0] == 15


def test_a_slower_trial_survives_its_first_step_among_rivals_that_are_all_fast():
    def boosting(rate):
        return ((1 - rate) ** step + rate / 10 for step in range(1, 101))

    start = [{"rate": rate} for rate in (0.1, 0.11, 0.12, 0.13, 0.14, 0.15, 0.07)]
    result = hk.minimize(boosting, {"rate": (0, 1)}, start=start, budget=len(start))
    assert result.params == {"rate": 0.07}


@pytest.mark.parametrize(
    ("leap", "overflows_from", "forgotten"), [(0, 1, 0), (0, 0.3, 0), (30, 1, 15)]
)
def test_screening_is_forgotten_if_the_best_made_nearly_all_its_fall_in_two_steps(
    leap, overflows_from, forgotten
):
    def train(x, y):  # a steady fall, after a leap that takes the fastest trials two steps
        for step in range(1, 31):
            loss = 1 - step / 40 + leap * (1 - x) ** step + y / 100
            yield np.inf if step == 1 and y > overflows_from else loss

    assert len(misleading(search(train, **SCREENING).history)) == forgotten

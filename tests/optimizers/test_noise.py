import numpy as np
import pytest
from scipy import stats

import heurika as hk
from heurika.optimizers.noise import race

BOX = [(-5, 5)] * 3


def bowl(X):
    return ((X - 1) ** 2).sum(axis=-1)


def noisy_search(seed=0, truth=bowl, space=BOX, deviation=1, search=hk.minimize, **options):
    noise = np.random.default_rng(seed)

    def measured(X):
        return truth(X) + deviation * noise.normal(size=len(X))

    return search(measured, space, vectorized=True, seed=seed, **{"budget": 1500} | options)


@pytest.mark.parametrize(
    ("options", "error"),
    [({}, 0.1), ({"in_flight": 12}, 0.1), ({"optimizer": "de", "noisy": True}, 0.25)],
)
def test_the_result_is_good_on_average_and_its_value_is_a_mean_of_fresh_repeats(options, error):
    result = noisy_search(**options)
    repeats = result.trials.query("batch == batch.max()")
    assert result.evaluations == 1500
    assert bowl(result.params) < error
    assert (repeats[["x0", "x1", "x2"]] == result.params).all(axis=None)
    assert len(repeats) == 90  # three tenths of the last fifth
    assert result.value == pytest.approx(repeats["value"].mean())
    assert result.standard_error == pytest.approx(repeats["value"].sem() * stats.t(89).std())
    assert abs(result.value - bowl(result.params)) < 3 * result.standard_error
    assert f"± {result.standard_error:.2g} (noisy; 90 repeats)" in repr(result)


@pytest.mark.parametrize("options", [{"optimizer": "de"}, {"noisy": False}])
def test_without_it_the_value_is_the_lowest(options):
    result = noisy_search(budget=400, **options)
    assert (result.value, result.standard_error) == (result.trials["value"].min(), None)


@pytest.mark.parametrize(("budget", "checks"), [(11, 0), (50, 1), (400, 3)])
def test_a_deterministic_function_pays_a_few_evaluations(budget, checks):
    result = noisy_search(deviation=1e-16, truth=lambda X: bowl(X) + 1, budget=budget)
    assert (result.trials["stage"] == "noise check").sum() == checks
    assert (result.value, result.standard_error) == (result.trials["value"].min(), None)


def test_slight_noise_does_not_cost_precision():
    assert bowl(noisy_search(deviation=1e-6).params) < 1e-6


def test_noise_that_is_only_near_the_optimum_is_found_later():
    noise = np.random.default_rng(0)
    result = hk.minimize(lambda x: bowl(x) + (bowl(x) < 0.01) * noise.normal(0, 0.01), BOX, seed=0)
    assert result.standard_error < 0.01


def test_the_best_of_a_few_options_is_found_with_the_rest_of_the_budget():
    result = noisy_search(truth=lambda X: X[:, 0] / 2, space=[hk.Integer(0, 9)], search=hk.maximize)
    assert (result.params.tolist(), result.evaluations) == ([9], 1500)
    assert result.value == pytest.approx(4.5, abs=0.2)


def test_a_search_that_is_cut_short_still_has_a_fair_value():
    result = noisy_search(budget=5000, callback=lambda so_far: so_far.evaluations > 2000)
    assert result.value > result.trials["value"].min() + 1.5
    assert abs(result.value - bowl(result.params)) < 3 * result.standard_error


def test_a_lucky_value_does_not_reach_the_target():
    assert noisy_search(target=-2).reason == "the budget is spent"


def test_the_result_keeps_to_the_constraints():
    result = noisy_search(constraints=[lambda X: X[:, 0]])
    assert result.feasible
    assert -0.5 < result.params[0] <= 0


def test_a_noisy_search_resumes_to_the_same_end(tmp_path):
    def stop(so_far):
        return so_far.evaluations > 300

    noise = np.random.default_rng(0)
    options = {"budget": 600, "seed": 0, "journal": tmp_path / "run.db"}
    runs = [
        hk.minimize(lambda x: bowl(x) + noise.normal(), BOX, callback=callback, **options)
        for callback in (stop, None, None)
    ]
    assert runs[1].reused == runs[0].evaluations
    assert (runs[2].reused, runs[2].value) == (600, runs[1].value)
    assert hk.read_journal(options["journal"])["segment"].max() == 0


@pytest.mark.parametrize(("behind", "winner"), [(0.01, 0.0), (3, 0.3)])
def test_a_rival_has_to_beat_the_favourite_by_more_than_the_noise(behind, winner):
    means, found = {0.0: behind, 0.1: 9, 0.2: 5, 0.3: 0, 0.4: 7}, []

    class Racing(hk.Optimizer):
        def search(self, task):
            found.append((yield from race(task, np.array([*means])[:, None], 120)).item())

    result = noisy_search(
        truth=lambda X: np.array([means[x] for x in X[:, 0]]), space=[(-1, 1)], optimizer=Racing()
    )
    assert found == [winner]
    # Rounds of 40, 39 and 40 trials, for five, three and two runners.
    assert result.trials["x0"].value_counts().to_dict() == {0: 41, 0.3: 41, 0.2: 21, 0.1: 8, 0.4: 8}


def test_noisy_is_refused_for_several_objectives():
    with pytest.raises(hk.InputError, match="one objective"):
        hk.minimize(lambda x: x[:2], BOX, objectives=2, noisy=True)


def test_rounding_that_depends_on_the_size_of_a_batch_is_not_noise():
    result = noisy_search(deviation=0, truth=lambda X: bowl(X) + 1e-7 * len(X), budget=400)
    assert result.standard_error is None
    assert (result.trials["stage"] == "noise check").sum() <= 6


@pytest.mark.parametrize("options", [{"budget": 150}, {}, {"optimizer": "de", "noisy": True}])
def test_a_target_below_the_truth_is_not_reached_by_a_lucky_first_batch(options):
    searches = (noisy_search(seed, deviation=30, target=-10, **options) for seed in range(5))
    assert {result.reason for result in searches} == {"the budget is spent"}


def test_a_target_well_above_the_truth_is_reached_and_confirmed():
    result = noisy_search(target=5)
    assert (result.reason, bowl(result.params) < 5) == ("the target is reached", True)
    assert result.evaluations < 1000
    assert result.trials["stage"].iloc[-8:].eq("confirmation").all()


def test_a_target_ends_a_search_without_noise_and_changes_none_of_its_trials():
    short, whole = (noisy_search(deviation=0, target=target) for target in (1e-3, None))
    assert short.reason == "the target is reached"
    assert short.trials[:-1].equals(whole.trials[: short.evaluations - 1])
    assert short.trials.iloc[-1][["stage", "value"]].tolist() == ["noise check", short.value]


@pytest.mark.parametrize(
    ("measure", "budget"),
    [
        (lambda truth, rng: truth + (truth < 0.5) * rng.normal(0, 3), 300),  # only near the optimum
        (lambda truth, rng: truth - 1000 * (rng.random() < 0.02), 300),  # a rare glitch
        (lambda truth, rng: truth + rng.normal(0, 100), 11),  # too short for a check
    ],
)
def test_noise_that_the_checks_miss_does_not_reach_the_target(measure, budget):
    rng, options = np.random.default_rng(0), {"target": -3, "budget": budget}
    for seed in range(5):
        result = hk.minimize(lambda x: measure(bowl(x), rng), BOX, seed=seed, **options)
        assert result.reason == "the budget is spent"


@pytest.mark.parametrize("options", [{}, {"optimizer": "de", "noisy": True}])
@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_constraint_holds_on_average(seed, options):
    noise = np.random.default_rng(seed)
    limit = [lambda X: (X**2).sum(axis=1) - 4 + noise.normal(0, 0.5, len(X))]
    options = {"vectorized": True, "constraints": limit, "seed": seed, **options}
    result = hk.maximize(lambda X: X.sum(axis=1), [(0, 5)] * 2, **options)
    truth = result.params @ result.params - 4
    assert result.feasible
    assert -1.6 < truth < 0
    assert result.inequalities == pytest.approx([truth], abs=0.2)


def test_a_constraint_that_holds_only_by_luck_is_not_called_met():
    noise = np.random.default_rng(0)
    result = noisy_search(deviation=0, constraints=[lambda X: 1 + noise.normal(size=len(X))])
    assert result.history.violations.min() == 0
    assert not result.feasible


def test_slight_noise_does_not_keep_the_search_from_a_narrow_deep_well():
    def wells(X):
        return np.minimum(0.05 * ((X + 3) ** 2).sum(axis=-1) + 1, 3 * bowl(X - 2.5))

    options = {"budget": 2000, "target": 0.4}
    found = [noisy_search(seed, wells, BOX[:2], 1e-6, **options).value for seed in range(20)]
    assert sum(value < 0.5 for value in found) >= 10  # a local search finds it once in five


def test_on_an_equality_it_does_no_worse_than_a_search_that_ignores_noise():
    problem = lambda X: X.sum(axis=1), [(-2, 2)] * 2, 0.01
    circle = {"equalities": [lambda X: (X**2).sum(axis=1) - 2], "budget": 400}
    aware, naive = (
        np.mean([noisy_search(seed, *problem, noisy=noisy, **circle).params for seed in range(5)])
        for noisy in (None, False)
    )
    assert aware < naive + 0.01


def test_two_standard_errors_hold_the_truth_on_a_small_budget():
    results = [noisy_search(seed, optimizer="random", noisy=True, budget=30) for seed in range(200)]
    held = [abs(each.value - bowl(each.params)) < 2 * each.standard_error for each in results]
    assert 0.92 <= np.mean(held) <= 0.98


@pytest.mark.parametrize("options", [{}, {"optimizer": "ga:stall=2", "noisy": True}])
def test_with_nothing_feasible_it_looks_until_the_budget_is_spent(options):
    result = noisy_search(constraints=[lambda X: 1 + 0 * X[:, 0]], **options)
    assert (result.evaluations, result.feasible) == (1500, False)


@pytest.mark.parametrize("more", [1, 4, 11])
@pytest.mark.parametrize("by", ["journal", "measured"])
def test_a_few_more_trials_of_a_noisy_search_end_on_repeats_and_not_on_luck(by, more, tmp_path):
    noise, journal = np.random.default_rng(0), tmp_path / "run.db"

    def search(**options):
        return hk.minimize(lambda x: bowl(x) + noise.normal(), BOX, seed=0, **options)

    search(budget=30, journal=journal)
    result = search(budget=more + 30 * (by == "journal"), **{by: journal})
    repeats = result.trials.query("stage == 'confirmation' and trial >= 30")
    assert result.evaluations == 30 + more
    assert result.value == pytest.approx(repeats["value"].mean())


def test_a_few_more_trials_repeat_nothing_if_the_earlier_repeats_agreed():
    first = hk.minimize(bowl, BOX, budget=15, seed=0)
    assert first.trials["value"].duplicated().any()
    assert hk.minimize(bowl, BOX, budget=4, seed=0, measured=first).standard_error is None

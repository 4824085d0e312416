import threading
import tracemalloc

import numpy as np
import pytest
from scipy.optimize import curve_fit, least_squares

import heurika as hk

TIMES = np.linspace(0, 50, 40)
TRUTH, BOUNDS = [5, 0.3, 2], [(0, 100), (0, 20), (-10, 30)]


def decay(times, height, rate, base):
    return height * np.exp(-rate * times) + base


MEASURED = decay(TIMES, *TRUTH) + np.random.default_rng(0).normal(0, 0.05, len(TIMES))
BEST, COVARIANCE = curve_fit(decay, TIMES, MEASURED, TRUTH)
ERRORS = np.sqrt(COVARIANCE.diagonal())


def residuals(p):
    return decay(TIMES, *p) - MEASURED


def fit(p):
    return hk.Outcome(residuals=residuals(p))


def errors_of(result):
    return list(result.parameter_errors.values())


@pytest.mark.parametrize(
    ("space", "options"),
    [
        (BOUNDS, {}),
        (BOUNDS, {"budget": 1000, "lean": True}),
        (BOUNDS, {"budget": 900, "in_flight": 12}),
        (BOUNDS, {"budget": 30, "start": [TRUTH]}),
        (BOUNDS, {"budget": 3000, "optimizer": "cmaes"}),
        ([(0, 1e6), (0, 1e4), (-1e5, 1e6)], {}),
        ([hk.Real(1e-4, 1e4, log=True)] * 3, {}),
    ],
)
def test_parameters_and_their_errors_are_those_of_curve_fit(space, options):
    threads = threading.active_count()
    result = hk.minimize(fit, space, seed=0, **{"budget": 300} | options)
    assert result.params == pytest.approx(BEST, rel=1e-4)
    assert errors_of(result) == pytest.approx(ERRORS, rel=1e-3)
    assert not result.undetermined
    assert threading.active_count() == threads


def test_other_optimizers_see_the_sum_of_squares():
    options = {"optimizer": "de", "budget": 200, "seed": 0}
    given = hk.minimize(fit, BOUNDS, **options).history
    summed = hk.minimize(lambda p: (residuals(p) ** 2).sum(), BOUNDS, **options).history
    assert np.array_equal(given.points, summed.points)
    assert given.values == pytest.approx(summed.values)


def test_trials_far_from_the_best_give_no_errors():
    result = hk.minimize(fit, BOUNDS, optimizer="random", budget=200, seed=0)
    assert np.isnan(errors_of(result)).all()
    assert "no standard errors" in str(result)


@pytest.mark.parametrize("budget", [400, 1200])
def test_parameters_that_act_only_together_or_not_at_all_are_undetermined(budget):
    def tangled(a, b, rate, base, unused):
        return fit([a * b, rate, base])

    space = {"a": (0, 10), "b": (0, 50), "rate": (0, 2), "base": (0, 9), "unused": (0, 1)}
    result = hk.minimize(tangled, space, budget=budget, seed=0)
    assert result.undetermined == ["a", "b", "unused"]
    assert errors_of(result)[2:4] == pytest.approx(ERRORS[1:], rel=1e-3)
    assert "The data do not determine a, b" in str(result)


@pytest.mark.parametrize("seed", range(4))
def test_a_parameter_with_no_effect_spoils_no_other_error(seed):
    result = hk.minimize(lambda p: fit(p[:3]), [*BOUNDS, (0.1, 4)], budget=400, seed=seed)
    assert errors_of(result) == pytest.approx([*ERRORS, np.inf], rel=1e-3)


def test_a_choice_of_model_is_searched_and_has_no_error():
    def either(shape, height, rate, base):
        return fit([height, rate if shape == "decay" else 0, base])

    space = dict(zip(["height", "rate", "base"], BOUNDS, strict=True))
    result = hk.minimize(either, {"shape": ["flat", "decay"], **space}, budget=400, seed=0)
    assert result.parameter_errors == pytest.approx(dict(zip(space, ERRORS, strict=True)), rel=1e-3)


@pytest.mark.parametrize("rule", ["x[0] + x[2] <= 6", "x[0] + x[2] == 6"])
def test_a_constraint_is_met_at_the_least_cost(rule):
    least = 2 * least_squares(lambda p: residuals([*p, 6 - p[0]]), TRUTH[:2]).cost
    result = hk.minimize(fit, BOUNDS, constraints=[rule], budget=300, seed=0)
    assert result.feasible
    assert result.value == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize("digits", [15, 4])
@pytest.mark.parametrize("excess", [0.01, 0.03, 0.1, 2])
def test_a_fit_ends_on_a_constraint_however_slightly_it_binds(excess, digits):
    def printed(p):
        return hk.Outcome(residuals=decay(TIMES, *p).round(digits) - MEASURED)

    height = BEST[0] - excess
    least = 2 * least_squares(lambda p: residuals([height, *p]), TRUTH[1:]).cost
    result = hk.minimize(printed, BOUNDS, constraints=[lambda p: p[0] - height], budget=250, seed=0)
    assert result.feasible
    assert result.value == pytest.approx(least, rel=2e-3)


@pytest.mark.parametrize("digits", [15, 3])
@pytest.mark.parametrize("kind", ["constraints", "equalities"])
def test_a_fit_follows_a_curved_constraint_that_may_be_rounded(kind, digits):
    least = 2 * least_squares(lambda p: residuals([p[0], 1 / p[0], p[1]]), TRUTH[::2]).cost
    slope = {kind: [lambda p: round(p[0] * p[1], digits) - 1]}
    result = hk.minimize(fit, BOUNDS, budget=200, seed=0, **slope)
    assert result.feasible
    assert result.value == pytest.approx(least, rel=5e-3)


def test_a_fit_whose_constraints_cannot_be_met_ends_on_the_nearest_miss():
    result = hk.minimize(fit, BOUNDS, constraints=["x[1] >= 21"], budget=150, seed=0)
    assert not result.feasible
    assert result.params[1] == pytest.approx(20)


def test_scattered_failures_do_not_end_a_descent():
    def flaky(p):
        return fit(p if hash(tuple(p)) % 5 else p * np.nan)

    result = hk.minimize(flaky, BOUNDS, budget=300, seed=0)
    assert result.failures > 30
    assert result.params == pytest.approx(BEST, rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_slight_noise_does_not_keep_a_fit_from_its_descents(seed):
    rng = np.random.default_rng(seed)

    def jittery(p):
        return hk.Outcome(residuals=residuals(p) + rng.normal(0, 0.002, len(TIMES)))

    result = hk.minimize(jittery, BOUNDS, budget=500, seed=seed)
    assert (np.abs(result.params - BEST) < ERRORS).all()


def test_rounded_residuals_get_wider_differences():
    def printed(p):
        return hk.Outcome(residuals=decay(TIMES, *p).round(4) - MEASURED)

    result = hk.minimize(printed, BOUNDS, budget=300, seed=0)
    assert result.params == pytest.approx(BEST, rel=1e-3)


@pytest.mark.parametrize("form", [".5f", ".3f", "g"])
@pytest.mark.parametrize("seed", range(3))
def test_a_solver_that_prints_few_digits_is_fitted_on_a_small_budget(form, seed):
    def printed(p):
        return hk.Outcome(residuals=[float(f"{y:{form}}") for y in decay(TIMES, *p)] - MEASURED)

    result = hk.minimize(printed, BOUNDS, budget=150, seed=seed)
    assert (np.abs(result.params - BEST) < ERRORS / 3).all()
    assert not result.undetermined


@pytest.mark.parametrize("seed", range(6))
def test_rounded_residuals_may_be_weighted(seed):
    sigma = np.random.default_rng(3).uniform(0.03, 0.09, len(TIMES))
    best, covariance = curve_fit(decay, TIMES, MEASURED, TRUTH, sigma)

    def weighted(p):
        return hk.Outcome(residuals=(decay(TIMES, *p).round(3) - MEASURED) / sigma)

    result = hk.minimize(weighted, BOUNDS, budget=150, seed=seed)
    assert (np.abs(result.params - best) < covariance.diagonal() ** 0.5 / 3).all()
    assert not result.undetermined


def test_steps_that_are_lost_in_rounding_do_not_spoil_the_errors():
    def printed(p):
        return hk.Outcome(residuals=decay(TIMES, *p).round(5) - MEASURED)

    result = hk.minimize(printed, BOUNDS, budget=300, seed=0)
    assert errors_of(result) == pytest.approx(ERRORS, rel=0.1)


@pytest.mark.parametrize("seed", [0, 7, 21])
def test_a_rounded_mean_has_the_error_of_a_mean(seed):
    readings = np.array([3.1, 2.8, 3.0, 3.3, 2.9])

    def level(p):
        return hk.Outcome(residuals=p[0].round(5) - readings)

    result = hk.minimize(level, [(0, 9)], budget=400, seed=seed)
    assert errors_of(result) == pytest.approx([readings.std(ddof=1) / 5**0.5], rel=0.1)


def test_the_even_steps_of_a_grid_are_not_taken_for_rounding():
    x = np.arange(6.0)
    line = hk.minimize(
        lambda p: hk.Outcome(residuals=p[0] * x - x**2), [(0, 10)], optimizer="grid", budget=101
    )
    variance = curve_fit(np.multiply, x, x**2, [1])[1].item()
    assert errors_of(line) == pytest.approx([variance**0.5], rel=1e-3)


def test_a_descent_on_a_plateau_does_not_repeat_one_candidate():
    result = hk.minimize(lambda p: hk.Outcome(residuals=[1, 2]), BOUNDS, budget=150, seed=0)
    assert len(np.unique(result.history.points, axis=0)) > 120


def test_a_resumed_fit_has_the_same_trials_and_errors(tmp_path):
    options = {"budget": 300, "seed": 0}
    whole = hk.minimize(fit, BOUNDS, **options)
    options["journal"] = tmp_path / "fit.db"
    first = hk.minimize(fit, BOUNDS, callback=lambda so_far: so_far.evaluations > 150, **options)
    resumed = hk.minimize(fit, BOUNDS, **options)
    assert resumed.reused == first.evaluations
    assert resumed.trials.equals(whole.trials)
    assert resumed.parameter_errors == whole.parameter_errors


def test_memory_does_not_grow_with_trials_times_residuals():
    def long(p):
        return hk.Outcome(residuals=np.tile(residuals(p), 100))

    tracemalloc.start()
    hk.minimize(long, BOUNDS, budget=800, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 800 * 4000 * 8 / 3


def test_a_buffer_may_be_used_again():
    buffer = np.empty(len(TIMES))

    def reusing(p):
        buffer[:] = residuals(p)
        return hk.Outcome(residuals=buffer)

    assert hk.minimize(reusing, BOUNDS, budget=300, seed=0).params == pytest.approx(BEST, rel=1e-4)


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        (hk.Outcome(1.0, residuals=[1.0]), "in place of a value"),
        (hk.Outcome(residuals=np.array([1j])), "real numbers"),
        (hk.Outcome(residuals=[]), "real numbers"),
        (hk.Outcome(residuals=[1, np.nan]), "residual 1 is NaN"),
        (np.ones(9), r"Outcome\(residuals="),
    ],
)
def test_wrong_residuals_are_refused(outcome, cause):
    with pytest.raises(hk.InputError, match=cause):
        hk.minimize(lambda p: outcome, BOUNDS, budget=9)

"""The importance of parameters, and the plots against them."""

import numpy as np
import pytest

import heurika as hk


def ishigami(x):
    return np.sin(x[0]) + 7 * np.sin(x[1]) ** 2 + 0.1 * x[2] ** 4 * np.sin(x[0])


def mixed(rate, kind, idle):
    return np.log10(rate) + {"a": 0, "b": 2, "c": 1}[kind] if idle else np.nan


MIXED = {"idle": hk.Integer(0, 9), "kind": ["a", "b", "c"], "rate": hk.Real(1e-4, 1, log=True)}


@pytest.fixture(scope="module")
def result():
    return hk.maximize(mixed, MIXED, optimizer="random", budget=60, seed=0)


def test_importance_matches_the_total_indices_of_ishigami_s_function():
    found = hk.minimize(ishigami, [(-np.pi, np.pi)] * 3, optimizer="ga", budget=1000, seed=0)
    total = np.array([0.5576, 0.4424, 0.2437])
    assert found.importance.tolist() == pytest.approx(total / total.sum(), abs=0.03)


def test_importance_is_over_the_whole_space_though_trials_crowd_round_the_best():
    found = hk.minimize(lambda x: [1, 0, 3, 2] @ x**2, [(-1, 1)] * 4, budget=2000, seed=0)
    expected = {"x2": 9 / 14, "x3": 4 / 14, "x0": 1 / 14, "x1": 0}
    assert found.importance.to_dict() == pytest.approx(expected, abs=0.02)
    assert list(found.importance.index) == list(expected)


def test_importance_knows_choices_log_scales_and_failures(result):
    # The variances are 16/12 and 2/3.
    expected = {"rate": 2 / 3, "kind": 1 / 3, "idle": 0}
    assert result.failures
    assert result.importance.to_dict() == pytest.approx(expected, abs=0.02)
    assert result.importance.attrs["r2"] > 0.99


def test_importance_holds_though_nearly_every_trial_is_pruned():
    def train(x):
        yield from (2 * x[0] + x[1] + 1 / step for step in range(1, 30))

    found = hk.minimize(train, [(0, 1)] * 3, optimizer="random", budget=60, seed=0)
    assert found.pruned > 45
    assert found.importance.to_dict() == pytest.approx({"x0": 0.8, "x1": 0.2, "x2": 0}, abs=0.02)


@pytest.mark.parametrize(("budget", "cause"), [(4, "needs 7 trials"), (9, "one value")])
def test_importance_is_refused_where_nothing_can_be_said(budget, cause):
    found = hk.minimize(lambda x: 1, [(0, 1)] * 2, optimizer="random", budget=budget)
    with pytest.raises(hk.InputError, match=cause):
        _ = found.importance


def test_the_plots_show_each_finished_trial(result):
    finished = result.trials.dropna(subset="value")

    def dots(axes):
        return set(map(tuple, axes.collections[0].get_offsets().tolist()))

    against = result.plot("values").axes[2]
    assert dots(against) == set(zip(finished["rate"], finished["value"], strict=True))
    pair = result.plot("pair", parameters=["rate", "idle"]).axes[0]
    assert dots(pair) == set(zip(finished["rate"], finished["idle"], strict=True))
    assert (against.get_xscale(), pair.get_ylabel()) == ("log", "idle")
    with pytest.raises(hk.InputError, match='did you mean "rate"'):
        result.plot("pair", parameters=["rat", "idle"])


@pytest.mark.parametrize(
    "part",
    [hk.Integer(3, 32, log=True), hk.Integer(2, 8, log=True)]
    + [
        hk.Real(*ends, log=True) for ends in [(0.04, 0.7), (0.3, 0.4), (0.002, 0.009), (1e-3, 0.09)]
    ],
    ids=repr,
)
def test_the_ticks_of_a_short_log_range_do_not_run_into_each_other(part):
    space = dict.fromkeys("abc", part)
    figure = hk.minimize(lambda a, b, c: a, space, optimizer="random", budget=60, seed=0).plot(
        "values"
    )
    figure.draw_without_rendering()
    low, high = (axes := figure.axes[0]).get_xlim()
    labels = [each for each in axes.get_xticklabels(which="both") if each.get_text()]
    boxes = [each.get_window_extent() for each in labels if low <= each.get_position()[0] <= high]
    assert len(boxes) >= 2
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)

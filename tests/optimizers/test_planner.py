from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from heurika.optimizers.bayes.acquisition import Acquisition
from heurika.optimizers.bayes.model import MEASURED, Model, Observations, Response
from heurika.optimizers.planner import Validated

LINE = np.linspace(-1, 1, 201)[:, None]
TRIED = LINE[::25]


def planned(responses, rows, values, allowed=True):
    return Acquisition(responses, Observations(rows, values, np.full(len(rows), allowed)))


def first_pick(planner, rows=LINE):
    return rows[planner.choose(rows, 1)[0], 0]


def validated(planner):
    [(response, model)] = planner.models.items()
    return Validated(model, planner.evidence[response])


@pytest.mark.parametrize(("sign", "limits"), [(-1, (-np.inf, 0.4)), (1, (0.4, np.inf))])
def test_the_best_within_a_limit_on_another_result_lies_at_that_limit(sign, limits):
    responses = [Response("y", sign), Response("z", 0, limits=limits)]
    planner = planned(responses, TRIED, np.hstack([5 * TRIED, TRIED]))
    assert first_pick(planner) == pytest.approx(0.4, abs=0.07)


def test_while_no_row_meets_a_limit_it_goes_where_one_is_likely_to():
    rows = TRIED[:6]
    planner = planned([Response("y"), Response("z", 0, limits=(0.4, np.inf))], rows, rows * [1, 1])
    assert first_pick(planner) > 0.4


@pytest.mark.parametrize("slack", [0, 0.05])
@pytest.mark.parametrize("limits", [(-np.inf, 0.1), (0.1, np.inf), (-0.2, 0.1), (2, 3)])
def test_the_chance_of_a_limit_is_that_of_a_normal_value(limits, slack):
    model = Model(Response("z", 0, limits=limits), TRIED, np.sin(9 * TRIED[:, 0]), MEASURED)
    law = stats.norm(mean := LINE[::40, 0], 0.3)
    low, high = model.to_working(np.array(limits))
    expected = law.sf(low - slack) - law.sf(high + slack)
    assert np.exp(model.log_chance(mean, 0.3, slack)) == pytest.approx(expected, abs=1e-9)


def test_a_limit_that_any_gain_in_the_goal_would_meet_does_not_hold_it_back():
    rng = np.random.default_rng(0)
    rows, pool = rng.uniform(-1, 1, (12, 3)), rng.uniform(-1, 1, (200, 3))
    y = np.sin(2 * rows).sum(axis=1)

    limit = Response("z", 0, limits=(np.quantile(y, 0.6), np.inf))
    planner = planned([Response("y", -1), limit], rows, np.c_[y, y])
    looser = planned([Response("y", -1), replace(limit, limits=(-9, 9))], rows, np.c_[y, y])
    best = np.argsort(-looser(pool))[:20]
    assert planner(pool[best]) == pytest.approx(looser(pool[best]), abs=0.1)


@pytest.mark.parametrize("limits", [(60, np.inf), (60, 60.5)])
def test_the_best_turnover_is_at_the_least_loading_whose_yield_is_enough(limits):
    loadings = np.linspace(0.5, 2.5, 9)
    yields = 100 * (1 - np.exp(-loadings))
    responses = [Response("turnover", -1), Response("yield", 0, limits=limits)]
    planner = planned(responses, TRIED, np.c_[yields / loadings, yields])
    assert 1.5 + first_pick(planner) == pytest.approx(-np.log(1 - 0.6), abs=0.04)


@pytest.mark.parametrize("limits", [(-np.inf, 0.1), (-0.2, 0.1), (2, np.inf)])
def test_the_measurements_within_limits_have_the_mean_of_a_truncated_normal(limits):
    model = Model(Response("z", 0, limits=limits), TRIED, np.sin(9 * TRIED[:, 0]), MEASURED)
    mean, latent = model.predict(LINE[::40])
    deviation = np.hypot(latent, model.noise)
    ends = (model.to_working(np.array(limits))[:, None] - mean) / deviation
    values, weights = model.within_limits(LINE[::40])
    found = (model.to_working(values) * weights).sum(axis=1)
    assert (abs(found - stats.truncnorm.mean(*ends, mean, deviation)) < deviation / 10).all()


def two_campaigns(old, new, count):
    """Forty rows of an old campaign and a few of a new one; the last feature tells them apart."""
    x = np.append(np.linspace(-1, 1, 40), np.linspace(-0.9, 0.9, count))
    allowed = np.arange(len(x)) >= 40
    values = np.where(allowed, new(x), old(x))[:, None]
    return planned([Response("y", -1)], np.column_stack([x, allowed]), values, allowed=allowed)


NEW_LINE = np.hstack([LINE, np.ones_like(LINE)])


def test_a_related_campaign_shows_a_peak_that_the_new_rows_miss():
    def peaked(x):
        return np.exp(-(((x - 0.22) / 0.1) ** 2)) + 0.3 * np.sin(2 * x)

    planner = two_campaigns(lambda x: 50 + 40 * peaked(x), lambda x: 5 + 3 * peaked(x), 5)
    assert first_pick(planner, NEW_LINE) == pytest.approx(0.22, abs=0.05)


@pytest.mark.parametrize("old", [lambda x: 90 - 80 * (x - 0.6) ** 2, lambda x: 50 * np.sin(7 * x)])
def test_an_unrelated_campaign_misleads_neither_the_choice_nor_the_intervals(old):
    planner = two_campaigns(old, lambda x: 9 - 2 * (x + 0.4) ** 2, 10)
    assert first_pick(planner, NEW_LINE) == pytest.approx(-0.4, abs=0.15)
    _, lower, upper = validated(planner).predict(NEW_LINE)
    truth = 9 - 2 * (LINE[:, 0] + 0.4) ** 2
    assert np.mean((lower <= truth) & (truth <= upper)) >= 0.9
    assert np.median(upper - lower) < 3


def test_a_campaign_that_agrees_does_not_widen_the_intervals():
    def law(x):
        return 50 - 20 * (x - 0.3) ** 2

    both, x = two_campaigns(lambda x: law(x) - 5, law, 6), np.linspace(-0.9, 0.9, 6)[:, None]
    _, lower, upper = validated(both).predict(NEW_LINE)
    _, least, most = validated(planned([Response("y", -1)], x, law(x))).predict(LINE)
    assert np.median(upper - lower) <= np.median(most - least)
    assert np.mean((lower <= law(LINE[:, 0])) & (law(LINE[:, 0]) <= upper)) >= 0.9


def test_a_zero_in_an_earlier_campaign_rules_out_a_log_scale():
    planner = two_campaigns(lambda x: 50 * x.clip(0), lambda x: np.exp(3 * x), 10)
    assert validated(planner).predict(NEW_LINE).min() >= 0  # and none is NaN
    assert [model.scale.accepts(np.zeros(1)) for model in planner.models.values()] == [True]


def test_the_verdict_is_that_of_the_allowed_rows():
    rng = np.random.default_rng(0)
    noisy = [two_campaigns(np.exp, lambda x: rng.normal(size=len(x)), 12) for _ in range(10)]
    assert (
        sum(validated(each).verdict()[0] for each in noisy) <= 1
    )  # a test at 2.3% errs now and then
    assert (
        "4 experiments in the allowed region"
        in validated(two_campaigns(np.sin, np.sin, 4)).verdict()[1]
    )


def test_with_no_allowed_row_the_others_guide_it():
    assert first_pick(two_campaigns(lambda x: -((x - 0.5) ** 2), np.sin, 0), NEW_LINE) > 0


def test_rows_beyond_a_range_where_another_law_holds_are_kept_apart():
    x = np.linspace(-1, 1, 25)[:, None]
    values = np.where(x <= 0, (x + 0.46) ** 2, 40 * np.sin(20 * x) - 50)
    planner = planned([Response("y")], x, values, allowed=x[:, 0] <= 0)
    assert first_pick(planner, LINE[:101]) == pytest.approx(-0.46, abs=0.1)


def test_a_result_over_decades_is_matched_and_bounded_on_a_log_scale():
    rows = np.linspace(-1, 1, 12)[:, None]
    planner = planned([Response("y", match=1)], rows, 10 ** (3 * rows + 1))
    assert first_pick(planner) == pytest.approx(-1 / 3, abs=0.02)
    _, lower, upper = validated(planner).predict(np.array([[-1 / 3]])).ravel()
    assert 0.1 < lower < 1 < upper < 10


def test_a_campaign_that_agrees_near_the_new_rows_may_still_differ_far_from_them():
    x = np.append(np.linspace(-1, 1, 40), np.linspace(-1, -0.4, 8))
    new, y = np.arange(48) >= 40, 10 + np.sin(8 * x) + 6 * np.maximum(x, 0)
    planner = planned([Response("y", -1)], np.c_[x, new / 100], y[:, None], new)
    value, lower, _ = validated(planner).predict(np.array([[-0.7, 0.01], [1, 0.01]]))
    assert value[0] - lower[0] < 1
    assert lower[1] < 10 + np.sin(8) < value[1]  # as it is if the old one's rise is its own

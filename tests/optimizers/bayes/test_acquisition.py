import moocore
import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

import heurika as hk
from heurika.optimizers.bayes.acquisition import (
    Acquisition,
    Boxes,
    log_expected_approach,
    log_expected_improvement,
    reference_point,
)
from heurika.optimizers.bayes.model import Observations, Response

LINE = np.linspace(-1, 1, 201)[:, None]
TRIED = LINE[::25]


def acquisition(losses, rows=TRIED, responses=None, **options):
    responses = responses or list(map(Response, range(losses.shape[1])))
    return Acquisition(responses, Observations(rows, losses, np.ones(len(rows), bool)), **options)


@pytest.mark.parametrize(("radius", "miss"), [(1, 0.3), (0.2, -3), (5, 0)])
def test_the_expected_approach_is_the_integral(radius, miss):
    law = stats.norm(miss, 0.8)
    expected = law.expect(lambda m: radius - abs(m), lb=-radius, ub=radius, points=[0])
    found = log_expected_approach(*np.array([[radius], [miss], [0.8]]))
    assert np.exp(found) == pytest.approx([expected], rel=1e-5)


@pytest.mark.parametrize("objectives", [2, 3])
def test_the_expected_gain_in_hypervolume_is_the_mean_of_many_draws(objectives):
    rng, reference = np.random.default_rng(0), np.full(objectives, 1.1)
    front = rng.dirichlet(np.ones(objectives), 5)
    boxes, mean = Boxes(front, reference), np.linspace(0.2, 0.5, objectives)
    improvements = [
        log_expected_improvement(edges[None] - centre, np.array(0.2))
        for edges, centre in zip(boxes.edges, mean, strict=True)
    ]
    draws = stats.qmc.MultivariateNormalQMC(mean, 0.04 * np.eye(objectives), rng=0).random(1024)
    after = [moocore.hypervolume(np.vstack([front, draw]), ref=reference) for draw in draws]
    expected = np.mean(after) - moocore.hypervolume(front, ref=reference)
    assert np.exp(boxes.log_expected_gain(improvements)) == pytest.approx([expected], rel=0.01)


def test_the_reference_point_lets_a_short_front_grow():
    losses = np.array([[0.0, 1], [1, 0], [9, 1]])
    assert reference_point(losses[:2], losses, far=True).tolist() == [9, 1.1]


def test_a_batch_spreads_along_the_pareto_front():
    chosen = LINE[acquisition(np.hstack([TRIED + 0.5, TRIED - 0.5]) ** 2).choose(LINE, 4), 0]
    assert np.sort(chosen) == pytest.approx([-0.375, -0.125, 0.125, 0.375], abs=0.05)


def test_a_value_is_matched_on_both_sides_of_a_bowl():
    chosen = LINE[acquisition(TRIED**2, responses=[Response("y", match=0.4)]).choose(LINE, 2), 0]
    assert np.sort(chosen) == pytest.approx([-(0.4**0.5), 0.4**0.5], abs=0.04)


def test_another_model_can_stand_in_for_the_mean():
    response = Response("y", predictor=lambda rows: (rows[:, 0] - 0.6) ** 2 - 1)
    advice = acquisition(TRIED**2, responses=[response], explore=False)
    assert LINE[advice.choose(LINE, 1), 0] == pytest.approx([0.6])


def test_with_no_exploring_the_best_predicted_beats_the_unknown():
    rows, pool = np.linspace(-1, -0.5, 6)[:, None], np.array([[1.0], [-0.76]])
    losses = np.cos(12 * (rows + 1))
    assert acquisition(losses, rows, explore=False).choose(pool, 1).tolist() == [1]


def test_a_batch_keeps_apart_from_itself_and_from_what_is_pending():
    advice = acquisition(TRIED)
    advice.add_pending(LINE[[3]])
    chosen = LINE[advice.choose(LINE, 4)]
    assert pdist(np.vstack([chosen, LINE[[3]]])).min() > 0.05
    assert np.abs(chosen - TRIED.T).min() > 0.0099


def test_gaps_and_failures_leave_each_objective_its_own_rows():
    losses = np.hstack([TRIED, 2 - TRIED])
    losses[0], losses[3, 0], losses[4, 1] = np.nan, np.nan, np.nan
    models = acquisition(losses).models
    found = [models[Response(j)].interval(TRIED[3:5], 0.9)[0] for j in range(2)]
    assert np.column_stack(found) == pytest.approx(np.hstack([TRIED, 2 - TRIED])[3:5], abs=0.05)


def test_a_long_table_is_thinned_around_the_best():
    rng = np.random.default_rng(0)
    rows, pool = rng.uniform(-1, 1, (300, 2)), rng.uniform(-1, 1, (5_000, 2))
    advice = acquisition(((rows - 0.3) ** 2).sum(axis=1, keepdims=True), rows, memory=40)
    assert pool[advice.choose(pool, 1)[0]] == pytest.approx([0.3, 0.3], abs=0.1)


def test_bayes_makes_no_near_copies_of_an_optimum_in_a_corner():
    result = hk.minimize(sum, [(0, 1)] * 2, optimizer="bayes", budget=40, seed=0)
    assert result.value == 0
    assert np.count_nonzero(pdist(result.history.codes, "chebyshev") <= 0.005) <= 1


def test_bayes_finds_a_front():
    options = {"optimizer": "bayes", "budget": 25, "objectives": 2, "seed": 0}
    result = hk.minimize(lambda x: (x[0], 1 - x[0] + x[1]), [(0, 1)] * 2, **options)
    assert result.hypervolume([1, 1]) > 0.45  # of 0.5


def test_no_trial_breaks_a_known_constraint():
    space = {
        "x": (0, 1),
        "y": (0, 1),
        "gas": ["Ar", "N2"],
        "n": hk.Integer(1, 9, when={"gas": "N2"}),
    }
    bayes = hk.Bayes(constraints=["x + y <= 1", "if gas = Ar then x <= 0.2", "n >= 8"])

    def cost(x, y, gas, n=0):
        return -2 * x - y + n

    result = hk.minimize(cost, space, optimizer=bayes, budget=25, seed=0)
    assert result.evaluations == 25
    assert result.trials.query("x + y > 1 or (gas == 'Ar' and x > 0.2) or n < 8").empty
    assert result.value == pytest.approx(-1.2, abs=0.05)


def test_a_known_constraint_that_nothing_meets_is_named():
    bayes = hk.Bayes(constraints=["x0 <= 0.9", "x0 >= 2"])
    with pytest.raises(hk.InputError, match='no candidate was found that meets "x0 >= 2";'):
        hk.minimize(sum, [(0, 1)], optimizer=bayes)

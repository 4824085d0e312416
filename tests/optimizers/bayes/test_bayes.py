from itertools import islice

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import heurika as hk
from heurika.core.outcomes import Outcomes
from heurika.optimizers.bayes import model, results
from heurika.optimizers.bayes.acquisition import Acquisition, log_expected_improvement
from heurika.optimizers.bayes.search import features
from heurika.surrogates.solvers.gaussian_process import Hyperparameters


def branin(x, y):
    valley = y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


def mostly_reaches(best, tolerance, function, space, **options):
    """Whether three seeds of five do. The last two run only if they are needed."""
    results = (hk.minimize(function, space, optimizer="bayes", seed=s, **options) for s in range(5))
    reached = (result for result in results if best <= result.value < best + tolerance)
    return len(list(islice(reached, 3))) == 3


@pytest.mark.parametrize("gain", [-4.0, -0.5, 0.0, 3.0])
def test_the_expected_improvement_is_the_integral(gain):
    expected = stats.norm(gain, 2).expect(lambda g: g, lb=0)
    found = log_expected_improvement(np.array([gain]), np.array([2.0]))
    assert np.exp(found) == pytest.approx([expected], rel=1e-6)


def test_hopeless_points_are_still_ranked():
    scores = log_expected_improvement(-np.array([50.0, 100.0, 1000.0]), np.ones(3))
    assert (np.diff(scores) < 0).all()


@pytest.mark.parametrize("batch_size", [1, 4])
def test_branin_is_solved_in_sixty_trials(batch_size):
    space = {"x": (-5, 10), "y": (0, 15)}
    assert mostly_reaches(0.397887, 0.02, branin, space, budget=60, batch_size=batch_size)


def test_a_batch_has_the_size_that_is_asked_for_and_no_repeats():
    counts = []
    options = {"optimizer": "bayes", "budget": 32, "batch_size": 8, "seed": 0}
    space = {"x": hk.Integer(-5, 10), "y": hk.Integer(0, 15)}
    result = hk.minimize(branin, space, callback=lambda r: counts.append(r.evaluations), **options)
    assert counts == [8, 16, 24, 32]
    assert not result.trials.duplicated(["x", "y"]).any()


def test_it_leaves_an_easy_branch_that_has_no_more_to_give(branches):
    assert mostly_reaches(0, 1e-3, *branches)


def test_it_finds_an_optimum_on_a_constraint():
    space, limits = {"x": (0, 4), "y": (0, 4)}, [lambda x, y: 1 - x * y]
    assert mostly_reaches(2, 0.1, lambda x, y: x + y, space, constraints=limits, budget=50)


def kriging(U, y, noise, at):
    """The textbook mean and deviation, with a Matérn 3/2 kernel and a fitted constant."""

    def kernel(a, b):
        r = np.sqrt(3) * np.linalg.norm(a[:, None] - b, axis=2)
        return (1 + r) * np.exp(-r)

    inverse, cross = np.linalg.inv(kernel(U, U) + noise * np.eye(len(U))), kernel(at, U)
    residuals = y - (inverse @ y).sum() / inverse.sum()
    variance = residuals @ inverse @ residuals / (len(y) - 1)
    unexplained = 1 - np.diag(cross @ inverse @ cross.T)
    return (y - residuals)[0] + cross @ inverse @ residuals, np.sqrt(variance * unexplained)


@pytest.fixture
def unlearnt(monkeypatch):
    """Every model keeps a length of 0.5, a warp of 1 and a noise of 0.01."""
    found = Hyperparameters(np.array([0.5]), 0.01, 1.5, warps=np.ones(1))
    monkeypatch.setattr(model, "learn", lambda *_, **__: found)
    return lambda x: 2 * np.expm1(x)


def acquisition_after(outcomes, direction="minimize"):
    trials = hk.Trials(hk.Space([(-1, 1)]), [direction])
    points = np.linspace(-1, 1, len(outcomes))[:, None]
    trials.add(points, points, Outcomes.read(outcomes, 1))
    losses, feasible = results(trials)
    responses = [model.Response("y", 1 if direction == "minimize" else -1)]
    seen = model.Observations(points, losses, np.ones(len(points), bool))
    acquisition = Acquisition(responses, seen, feasible=feasible, fitting=model.COMPUTED)
    return acquisition, acquisition.informed, points


def improvement(best, mean, deviation):
    z = (best - mean) / deviation
    return (best - mean) * stats.norm.cdf(z) + deviation * stats.norm.pdf(z)


AT = np.array([[-0.7], [0.1], [0.6]])
#: The values 4, 1, 2 and 9 lie 3, 0, 1 and 8 above the best, and the median of those gaps is 3.
WARPED = np.log1p(np.array([3, 0, 1, 8]) / 6)


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_the_acquisition_is_the_expected_improvement_of_warped_values(unlearnt, direction, sign):
    acquisition, _, X = acquisition_after([sign * value for value in (4, 1, 2, 9)], direction)
    expected = improvement(0, *kriging(unlearnt(X), WARPED, 0.01, unlearnt(AT)))
    assert np.exp(acquisition(AT)) == pytest.approx(expected, rel=1e-6)


def test_under_constraints_it_is_over_the_best_feasible_and_times_the_chance_of_that(unlearnt):
    acquisition, _, X = acquisition_after([4, hk.Outcome(1, violations=5), 2, 9])
    gain = improvement(WARPED[2], *kriging(unlearnt(X), WARPED, 0.01, unlearnt(AT)))
    mean, deviation = kriging(unlearnt(X), np.array([-1, 1, -1, -1]), 0.01, unlearnt(AT))
    expected = gain * stats.norm.cdf(0, mean, deviation)
    assert np.exp(acquisition(AT)) == pytest.approx(expected, rel=1e-6)


def test_a_pending_point_is_believed_to_have_its_predicted_value(unlearnt):
    acquisition, _, X = acquisition_after([4, 1, 2, 9])
    acquisition.add_pending(AT[:1])
    believed = kriging(unlearnt(X), WARPED, 0.01, unlearnt(AT[:1]))[0]
    known = unlearnt(np.vstack([X, AT[:1]])), np.append(WARPED, believed)
    noise = np.array([0.01] * len(X) + [1e-4])
    expected = improvement(0, *kriging(*known, noise, unlearnt(AT[1:])))
    assert np.exp(acquisition(AT[1:])) == pytest.approx(expected, rel=1e-6)


def test_tied_or_failed_trials_give_no_model():
    assert not acquisition_after([3, 3, np.nan])[1]


def test_the_next_trial_is_where_the_acquisition_is_highest(unlearnt):
    start = np.linspace(-1, 1, 4)[:, None]
    values = iter([4, 1, 2, 9, 0])
    options = {"optimizer": "bayes:initial=4", "start": start, "budget": 5, "seed": 0}
    chosen = hk.minimize(lambda x: next(values), [(-1, 1)], **options).history.codes[-1, 0]
    line = np.linspace(-1, 1, 2001)[:, None]
    gains = improvement(0, *kriging(unlearnt(start), WARPED, 0.01, unlearnt(line)))
    assert chosen == pytest.approx(line[gains.argmax(), 0], abs=0.005)


def test_features_put_like_candidates_near_each_other():
    space = hk.Space(
        {
            "on": hk.Binary(2),
            "order": hk.Permutation(["a", "b", "c"]),
            "mix": hk.Mixture({"p": (0.5, 1), "q": (0, 1), "fixed": 0.1}),
            "T": hk.Real(0, 30, step=10, when={"n": 8}),
            "n": [8, 1, 2],
        }
    )
    candidate = {"on": [1, 0], "order": ["c", "a", "b"], "mix": [0.8, 0.1, 0.1], "T": 30}
    rows = features(space, space.codes([candidate | {"n": 8}, candidate | {"n": 2}]))
    places, shares, bits = [0, 2 / 3, -2 / 3], [0.5, -0.5], [0.5, -0.5]
    expected = [[*bits, *places, *shares, 0.75, 2 / 3], [*bits, *places, *shares, 0, 0]]
    np.testing.assert_allclose(rows, expected, atol=1e-9)


def test_many_candidates_in_flight_do_not_crowd_round_one_hope():
    def slope(x, y):
        return -x - y

    space, disc = {"x": (0, 2), "y": (0, 2)}, ["x**2 + y**2 <= 1"]
    options = {"optimizer": "bayes", "budget": 64, "in_flight": 32, "constraints": disc}
    for seed in range(2):
        later = hk.minimize(slope, space, seed=seed, **options).history.points[32:]
        assert np.median(np.sort(cdist(later, later), axis=1)[:, 1]) > 0.04

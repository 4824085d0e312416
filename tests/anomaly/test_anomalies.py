import numpy as np
import pandas as pd
import pytest

import heurika as hk

BRANCHES = hk.KRR(alpha=0.01, sigma=0.5, scale=False)
FLAT, APART = np.arange(18), np.arange(50, 68)


@pytest.fixture(scope="module")
def fork():
    options = {"model": BRANCHES, "bags": 30_000, "size": 0.35, "delta": 0.03, "seed": 0}
    return hk.anomalies(hk.load("bifurcation"), **options)


def test_the_flat_part_has_one_mode_and_the_fork_two(fork):
    modes = fork.bags.modes.map(len)
    assert set(modes[FLAT]) == {1}
    assert set(modes[APART]) == {2}


def test_adjacent_points_of_two_branches_disagree_and_those_of_one_branch_help(fork):
    matrix = fork.dissimilarity.to_numpy()
    assert matrix[APART, APART + 1] == pytest.approx(0.99, abs=0.03)
    assert (matrix[APART, APART + 2] < 0).all()
    assert matrix[np.ix_(FLAT, FLAT)].max() <= 0.02


def test_clustering_recovers_the_two_branches(fork):
    clusters = fork.clusters(2).to_numpy()
    lower, upper = set(clusters[30::2]), set(clusters[31::2])
    assert sorted([*lower, *upper]) == [0, 1]


def test_votes_are_the_share_of_accurate_bags_that_lack_a_row_beyond_chance(smooth):
    X, y, _ = smooth(0, planted=1, rows=20)
    found = hk.anomalies(X, y, model=BRANCHES, bags=2000, size=0.7, delta=9, radius=99, seed=0)
    out = found.bags.predictions.notna().to_numpy(float)  # within this delta, all are accurate
    chance = 5 / 19
    votes = (out.T @ out / out.sum(axis=0) - chance) / (1 - chance)
    np.fill_diagonal(votes, 0)
    np.testing.assert_allclose(found.dissimilarity, (votes + votes.T) / 2, atol=1e-3)


def test_contributions_are_each_bags_coefficients_times_the_kernel(fork):
    X, y = hk.load("bifurcation", return_X_y=True)
    contributions = fork.contributions(60)
    assert set(contributions.columns[:2]) == {59, 61}
    assert contributions.index.is_monotonic_increasing
    line = contributions.iloc[100]
    bag = line.index[line != 0]
    model = hk.KRR(**BRANCHES.get_params()).fit(X.loc[bag], y[bag])
    kernel = np.exp(-np.abs(X["x"][bag] - X["x"][60]) / 0.5).to_numpy()
    assert line[bag].to_numpy() == pytest.approx(model.dual_coef_ * kernel)
    assert model.predict(X.loc[[60]]) == pytest.approx([line.name])


def test_bags_of_ten_sizes_are_drawn(fork):
    assert list(fork.sizes) == pytest.approx(np.linspace(0.5, 0.95, 10))
    assert set(fork.sizes[0.5].predictions.notna().sum(axis=1)) == {35}


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.thorough) for n in range(2, 8))]
)
def test_three_planted_outliers_rank_first_and_none_is_claimed_without_them(smooth, seed):
    X, y, outliers = smooth(seed, planted=3)
    assert set(hk.anomalies(X, y, bags=2000, seed=seed).ranking.index[:3]) == outliers
    assert hk.anomalies(*smooth(seed)[:2], bags=2000, seed=seed).anomalies.empty


@pytest.mark.parametrize("model", ["krr", "svr"])
def test_an_anomaly_is_named_with_the_neighbours_that_it_disagrees_with(model):
    x = pd.DataFrame({"x": np.linspace(0, 6, 40)}, [f"s{row}" for row in range(40)])
    y = np.sin(x["x"]) + (x.index == "s17")
    found = hk.anomalies(x, y, model=model, bags=300, seed=0)
    assert found.anomalies.index.tolist() == ["s17"]
    assert {"s16", "s18"} <= set(found.anomalies["neighbours"].iloc[0])


def test_a_krr_of_selected_descriptors_has_its_contributions(smooth):
    X, y, _ = smooth(0, rows=30)
    X = pd.DataFrame(X, columns=["a", "b"]).assign(noise=np.random.default_rng(1).random(30))
    selection = hk.select("krr", X, y, budget=200, evaluate=False, seed=0)
    found = hk.anomalies(X, y, model=selection, bags=200, seed=0)
    assert found.dataset.columns.names == ["a", "b"]
    assert found.contributions(0).shape == (300, 29)


def test_a_tuned_model_keeps_its_settings_and_only_krr_has_contributions(smooth):
    X, y, _ = smooth(0, rows=30)
    tuned = hk.tune("svr", X, y, budget=10, evaluate=False, seed=0)
    found = hk.anomalies(X, y, model=tuned, bags=200, seed=0)
    assert tuned.params.items() <= found.estimator.get_params().items()
    with pytest.raises(hk.InputError, match="fast bags"):
        found.contributions(0)


def test_a_smooth_target_in_many_descriptors_gets_a_smooth_kernel():
    X = np.random.default_rng(0).uniform(-1, 1, (100, 5))
    y = np.sin(X.sum(axis=1) / 2) + 0.3 * (np.arange(100) == 17)
    found = hk.anomalies(X, y, bags=500, seed=0)
    assert (found.params["kernel"], found.anomalies.index.tolist()) == ("gaussian", [17])


@pytest.mark.parametrize("unit", [1e90, 1e-90])
def test_the_unit_changes_nothing_and_a_tables_few_groups_refuse_nothing(unit):
    x = pd.Series(np.linspace(0, 6, 40), name="x")
    y = (np.sin(x) + (x.index == 17)) * unit
    found = hk.anomalies(hk.Table(x.to_frame(), y, pd.Series(x.index % 4)), bags=500, seed=0)
    assert found.anomalies.index.tolist() == [17]
    assert "groups are too few" in repr(found)

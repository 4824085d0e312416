import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

import heurika as hk

KRR = hk.KRR(alpha=0.01, sigma=2.0, scale=False)


def refitted(model, X, y, predictions):
    """What a fit to each bag predicts for the rows that it leaves out."""
    expected = np.full(predictions.shape, np.nan)
    for line, out in zip(expected, ~np.isnan(predictions), strict=True):
        line[out] = model.fit(X[~out], y[~out]).predict(X[out])
    return expected


@pytest.mark.parametrize(
    ("model", "rows"),
    [(KRR, 40), (KRR, 300), (hk.Linear(), 40), (KNeighborsRegressor(3), 40)],
    ids=["krr", "krr on many rows", "linear", "scikit-learn"],
)
def test_each_bag_predicts_as_its_refit_does(smooth, model, rows):
    X, y, _ = smooth(0, rows=rows)
    X[1] = X[2] = X[3]  # a group, so that bags differ in size
    predictions = hk.bag(model, X, y, bags=100, seed=0).predictions.to_numpy()[:20]
    np.testing.assert_allclose(predictions, refitted(model, X, y, predictions), atol=1e-8)


def test_bags_have_their_share_of_the_groups_and_each_row_has_an_equal_chance(smooth):
    X, y, _ = smooth(0)
    bags = hk.bag(KRR, X, y, bags=5000, size=0.7, groups=np.arange(100) // 2, seed=0)
    out = bags.predictions.notna().to_numpy()
    assert set(out.sum(axis=1)) == {30}
    assert (out[:, ::2] == out[:, 1::2]).all()
    assert bags.summary["bags"].to_numpy() == pytest.approx(1500, rel=0.1)


def test_the_summary_and_the_histogram_are_those_of_the_predictions(smooth):
    bags = hk.bag(KRR, *smooth(0)[:2], bags=200, seed=0)
    predictions = bags.predictions
    assert bags.summary["mean"].to_numpy() == pytest.approx(predictions.mean())
    assert bags.summary["std"].to_numpy() == pytest.approx(predictions.std(ddof=0))
    histogram = bags.distribution(7)
    middles = ((histogram["low"] + histogram["high"]) / 2).repeat(histogram["bags"])
    half_a_bin = 0.501 * (histogram["high"] - histogram["low"]).max()
    np.testing.assert_allclose(middles, np.sort(predictions[7].dropna()), atol=half_a_bin)


def test_no_more_is_kept_of_more_bags(smooth):
    few, many = (hk.bag(KRR, *smooth(0)[:2], bags=n, seed=0) for n in (3000, 10_000))
    assert many.count == 10_000
    assert many.predictions.shape == few.predictions.shape


def test_threads_change_nothing(smooth):
    X, y, _ = smooth(0, planted=2)
    one, four = (hk.anomalies(X, y, model=KRR, bags=13_000, seed=3, workers=n) for n in (1, 4))
    pd.testing.assert_frame_equal(one.bags.summary, four.bags.summary, check_exact=True)
    pd.testing.assert_frame_equal(one.dissimilarity, four.dissimilarity, check_exact=True)


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (5001, {}, "at most 5,000 rows"),
        (9, {}, "too few rows"),
        (30, {"size": 66}, "between 0 and 1"),
        (30, {"bags": 10**10}, "bags must be at most 1,000,000,000"),
        (30, {"groups": np.arange(30) % 4}, "at least 10 groups"),
    ],
)
def test_what_cannot_be_bagged_is_refused(smooth, rows, options, words):
    with pytest.raises(hk.InputError, match=words):
        hk.bag("krr", *smooth(0, rows=rows)[:2], **options)

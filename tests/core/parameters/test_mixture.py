import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import heurika as hk
from heurika.core.parameters import Mixture

BOUNDS = {
    "three free": [(0, 1)] * 3,
    "six free": [(0, 1)] * 6,
    "cathode": [(0.3, 0.9), (0, 0.3), (0, 0.4)],
    "all capped": [(0, 0.3)] * 6,
    "nearly full": [(0, 0.3), (0.1, 0.4), (0, 0.2), (0, 0.3)],
    "capped and free": [(0, 1), (0.1, 0.2), (0, 1), (0, 1), (0, 0.3), (0, 1)],
}


def sample(mixture, count, seed=0):
    coordinates = np.random.default_rng(seed).uniform(-1, 1, (count, len(mixture.axes)))
    return mixture.resolve(coordinates)


def by_rejection(bounds, count):
    lows, highs = np.array(bounds).T
    drawn = lows + (1 - lows.sum()) * np.random.default_rng(1).dirichlet([1] * len(lows), count)
    return drawn[(drawn <= highs).all(axis=1)]


def by_enumeration(bounds, steps):
    ranges = [range(round(low * steps), round(high * steps) + 1) for low, high in bounds]
    rows = ((*row, steps - sum(row)) for row in itertools.product(*ranges[:-1]))
    return {tuple(part / steps for part in row) for row in rows if row[-1] in ranges[-1]}


@pytest.mark.parametrize("bounds", BOUNDS.values(), ids=BOUNDS)
def test_a_mixture_is_distributed_as_rejection_sampling_has_it(bounds):
    ours, theirs = sample(Mixture(bounds), 20_000), by_rejection(bounds, 150_000)
    blend = np.random.default_rng(2).normal(size=(len(bounds), 2))
    for direction in [*np.eye(len(bounds)), *blend.T]:
        assert stats.ks_2samp(ours @ direction, theirs @ direction, method="asymp").pvalue > 1e-3


@pytest.mark.parametrize("bounds", BOUNDS.values(), ids=BOUNDS)
def test_with_a_step_every_listed_mixture_is_as_likely_as_the_next(bounds):
    mixture, expected = Mixture(bounds, step=0.1), by_enumeration(bounds, 10)
    rows, counts = np.unique(sample(mixture, 20 * len(expected)), axis=0, return_counts=True)
    assert set(map(tuple, rows)) == expected == set(map(tuple, mixture.every_code()))
    assert mixture.size == len(expected)
    assert stats.chisquare(counts).pvalue > 1e-3
    assert np.array_equal(mixture.resolve(mixture.locate(rows)), rows)


def test_a_trace_part_is_uniform_within_its_own_range():
    dopant = sample(Mixture([(0, 1), (0, 1e-6), (0, 1)]), 5000)[:, 1]
    assert stats.kstest(dopant, "uniform", (0, 1e-6)).pvalue > 1e-3


def test_a_part_among_many_has_the_beta_distribution():
    parts = sample(Mixture([(0, 0.9)] * 40), 3000)  # a cap that is all but never met
    for column in (0, 20, 39):
        assert stats.kstest(parts[:, column], "beta", (1, 39)).pvalue > 1e-3


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 60)), min_size=1, max_size=9),
    st.floats(0, 1),
    st.sampled_from([None, 0.01]),
)
def test_every_point_of_the_cube_is_a_feasible_mixture(spans, fill, step):
    lows, widths = np.array(spans).T
    total = (lows.sum() + round(fill * widths.sum())) / 100
    if total == 0:
        return
    lows, highs = lows / 100, (lows + widths) / 100
    mixture = Mixture(list(zip(lows, highs, strict=True)), total, step=step)
    points = np.random.default_rng(0).uniform(-1.5, 1.5, (200, len(mixture.axes))).clip(-1, 1)
    codes = mixture.resolve(points)
    assert ((lows <= codes) & (codes <= highs)).all()
    assert codes.sum(axis=1) == pytest.approx(total, abs=1e-12)
    assert mixture.resolve(mixture.locate(codes)) == pytest.approx(codes, abs=1e-6)
    assert mixture.code(codes[0]) == codes[0].tolist()


@pytest.mark.parametrize("step", [None, 0.05])
def test_one_large_part_among_many_can_be_located(step):
    mixture, codes = Mixture(60, step=step), np.zeros((1, 60))
    codes[0, [0, 7, 59]] = 0.85, 0.1, 0.05
    assert mixture.resolve(mixture.locate(codes)) == pytest.approx(codes)


def test_bounds_draw_in_to_the_steps_and_a_fixed_part_need_not_be_on_one():
    mixture = Mixture({"a": (0.33, 0.47), "binder": 0.02, "b": (0, 1)}, total=1.02, step=0.05)
    assert mixture.values(np.unique(mixture.every_code(), axis=0)) == [
        {"a": a, "binder": 0.02, "b": b} for a, b in [(0.35, 0.65), (0.4, 0.6), (0.45, 0.55)]
    ]


def test_bounds_that_leave_one_mixture_make_a_constant():
    space = hk.Space({"m": Mixture([(0, 0.1), (0, 0.2), (0, 0.7)])})
    assert space.dimensions == 0
    assert space.decode(np.empty((1, 0)))[0]["m"].tolist() == [0.1, 0.2, 0.7]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Mixture([(0.6, 1), (0.5, 1)]), "at least 1.1, above its total"),
        (lambda: Mixture({"a": (30, 90), "b": (0, 30)}), "at least 30, above its total of 1"),
        (lambda: Mixture([(0, 0.4), (0, 0.5)]), "at most 0.9, short of its total"),
        (lambda: Mixture([(0, 0.55), (0, 0.48)], step=0.1), "at most 0.9 in steps of 0.1"),
        (lambda: Mixture(3, step=0.3), "0.9 or 1.2, but never"),
        (lambda: Mixture({"a": (0.11, 0.19), "b": (0, 1)}, step=0.1), "a has no multiple of 0.1"),
        (lambda: Mixture({"a": (0.5, 0.2), "b": (0, 1)}), "low is above high in part a"),
        (lambda: Mixture({"a": "half", "b": (0, 1)}), "part a needs"),
        (lambda: Mixture([(0, np.inf), (0, 1)]), "part 0 needs"),
        (lambda: Mixture(["a", "a"]), "names that all differ"),
        (lambda: Mixture(3, total=0), "total"),
        (lambda: Mixture(3, step=-1), "a step must be a finite number above 0"),
        (lambda: Mixture(3, step=1e-9), "too fine"),
        (lambda: Mixture(10**6), "at most 1,000 parts"),
        (lambda: Mixture(3).code([0.5, 0.5, 0.5]), "sum to 1.5, not to 1"),
        (lambda: Mixture(2, step=0.1).code([0.55, 0.45]), "part 0: 0.55 is not .* steps of 0.1"),
        (lambda: Mixture(["Ni", "Co"]).code({"Ni": 1}), '"Co" is missing'),
        (lambda: Mixture(["Ni", "Co"]).code({"Ni": 1, "Co": 0, "Mn": 0}), 'unknown part "Mn"'),
    ],
)
def test_an_impossible_mixture_is_refused_with_its_cause(make, cause):
    with pytest.raises(hk.InputError, match=cause):
        make()


def test_a_mixture_as_weighed_is_kept_and_located_nearby():
    mixture = Mixture({"a": (0, 0.5), "b": (0, 1), "c": (0, 1)}, step=0.1)
    weighed = np.array([mixture.code({"a": 0.52, "b": 0.29, "c": 0.2}, strict=False)])
    assert weighed.tolist() == [[0.52, 0.29, 0.2]]
    assert mixture.resolve(mixture.locate(weighed)).tolist() == [[0.5, 0.3, 0.2]]


def test_a_part_that_misses_its_bound_by_rounding_is_drawn_in():
    assert Mixture([(0, 0.3), (0, 1)]).code([0.1 + 0.2, 0.7]) == [0.3, 0.7]
    with pytest.raises(hk.InputError, match=r"part 0: 0\.31 is not a number from 0\.0 to 0\.3"):
        Mixture([(0, 0.3), (0, 1)]).code([0.31, 0.69])


def test_the_size_of_a_lattice_counts_only_the_parts_that_vary():
    assert Mixture([(0, 1), (0, 1), 0.1, (0, 1)]).grid_size(levels=4) == 10

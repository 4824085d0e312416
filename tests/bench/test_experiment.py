import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import heurika as hk


class Scatter(hk.Optimizer):
    """Quick to try for centre bias, as its default budget is small."""

    name = "scatter"
    size: int = 20

    def default_budget(self, space):
        return 20

    def search(self, task):
        while True:
            yield task.initial(self.size)


def bowl(name="bowl", centre=1.0, calls=None, **options):
    def function(X):
        if calls is not None:
            calls.append(len(X))
        return ((X - centre) ** 2).sum(axis=1) + 7

    return hk.Problem(name, function, [(-5, 5)] * 2, vectorized=True, optimum=7, **options)


def bench(optimizers=None, suite=None, **options):
    options = {"runs": 3, "budget": 60, "workers": 1} | options
    return hk.benchmark(optimizers or [Scatter(), Scatter(size=7)], suite or bowl(), **options)


def test_budgets_are_equal_and_seeds_are_paired_within_a_problem():
    runs = bench(suite=[bowl("one"), bowl("two")]).runs
    assert set(runs["evaluations"]) == {60}
    assert set(runs.groupby(["problem", "run"])["seed"].nunique()) == {1}
    assert runs["seed"].nunique() == 6


def test_a_recorded_seed_repeats_its_run_and_the_curve_is_the_best_so_far():
    result = bench(Scatter())
    again = bowl().solve(Scatter(), budget=60, seed=result.runs["seed"][2])
    assert result.runs["error"][2] == again.value - 7
    expected = np.minimum.accumulate(again.history.values[:10]) - 7
    assert result.curves["bowl"][0, 2, :10].tolist() == expected.tolist()


def test_a_run_that_stops_early_keeps_its_best_and_an_infeasible_one_has_none():
    few = hk.Problem("few", lambda n: n, {"n": [3, 1, 2]})
    runs = bench("grid", [few, bowl(constraints=[lambda X: X[:, 0] + 9])], runs=1).runs
    assert runs[["evaluations", "value"]].to_numpy().tolist() == [[3, 1], [60, np.inf]]


def test_workers_and_an_executor_give_the_same_runs():
    alone = bench("random").runs
    assert_frame_equal(bench("random", workers=2).runs, alone)
    with ThreadPoolExecutor(2) as executor:
        assert_frame_equal(bench("random", workers=None, executor=executor).runs, alone)


def test_an_interrupted_benchmark_repeats_only_the_run_that_it_was_in(tmp_path):
    class Interrupting(list):
        def append(self, size):
            if self.count(20) == 7:  # in the third run, of three batches each
                raise KeyboardInterrupt
            super().append(size)

    store, calls = tmp_path / "runs.sqlite", []
    with pytest.raises(KeyboardInterrupt):
        bench(Scatter(), bowl(calls=Interrupting()), runs=5, store=store)
    resumed = bench(Scatter(), bowl(calls=calls), runs=5, store=store)
    assert calls.count(20) == 3 * 3
    assert_frame_equal(resumed.runs, bench(Scatter(), runs=5).runs)
    assert resumed.settings["versions"]["numpy"] == [np.__version__]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"runs": 4}, "runs is 3 there and 4 here"),
        ({"seed": 1}, "seed is 0 there and 1 here"),
        ({"budget": 50}, "bowl.budget is 60 there and 50 here"),
        ({"optimizers": [Scatter()]}, "optimizers include scatter:size=7"),
        ({"suite": [bowl(), bowl("other")]}, "problems lack other"),
        ({"suite": bowl(centre=2.0)}, "bowl.function is"),
    ],
)
def test_a_store_of_other_settings_is_refused_with_the_difference(tmp_path, change, named):
    store = tmp_path / "runs.sqlite"
    bench(store=store)
    before = store.read_bytes()
    with pytest.raises(hk.InputError, match=named):
        bench(store=store, **change)
    assert store.read_bytes() == before


def test_a_noisy_problem_can_be_resumed(tmp_path):
    rng = np.random.default_rng(0)
    noisy = hk.Problem("noisy", lambda x: rng.random(), [(0, 1)])
    first = bench(suite=noisy, store=tmp_path / "runs")
    assert_frame_equal(bench(suite=noisy, store=tmp_path / "runs").runs, first.runs)


def test_a_file_that_is_no_store_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes").write_text("my notes " * 50)
    with closing(sqlite3.connect(tmp_path / "database")) as database:
        database.execute("CREATE TABLE mine (x)")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(hk.InputError, match="cannot hold the runs"):
            bench(store=path)
        assert path.read_bytes() == before


def test_an_optimizer_for_other_spaces_is_benchmarked_without_its_centre_bias():
    class Bits(Scatter):
        def search(self, task):
            if not task.space.named:
                raise hk.InputError("it takes only choices")
            yield from super().search(task)

    result = bench(Bits(), hk.Problem("bit", lambda bit: bit, {"bit": [0, 1]}))
    assert result.cautions == ["scatter was not tried for centre bias: it takes only choices."]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"optimizers": ["de", "de"]}, 'optimizer "de" is given twice'),
        ({"suite": [bowl(), bowl()]}, 'problem "bowl" is given twice'),
        ({"suite": "clasic"}, 'did you mean "classic"'),
        ({"suite": "classic:shift=0"}, 'did you mean "shifted"'),
        ({"suite": "engineering", "dimensions": 5}, "their own dimensions"),
        ({"suite": "classic:dimensions=3", "dimensions": 5}, "given twice"),
        ({"suite": [3]}, "must be an hk.Problem"),
        ({"suite": lambda x: x.sum()}, "hk.Problem"),
        ({"runs": 0}, "runs must be"),
        ({"runs": 10**9}, "at most 1,000,000"),
    ],
)
def test_mistakes_are_refused(options, cause):
    with pytest.raises(hk.InputError, match=cause):
        bench(**options)

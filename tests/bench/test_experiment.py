import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import heurika as hk
from heurika.bench.run import run_once


class Scatter(hk.Optimizer):
    """Quick to try for centre bias, as its default budget is small."""

    name = "scatter"
    size: int = 20

    def default_budget(self, space):
        return 20

    def search(self, task):
        while True:
            yield task.initial(self.size)


def bowl(name="bowl", centre=1.0, **options):
    def function(X):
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


def test_a_users_problem_runs_one_at_a_time_unless_workers_are_asked_for():
    here = os.getpid()
    elsewhere = hk.Problem("where", lambda x: float(os.getpid() != here), [(0, 1)])
    assert set(bench(Scatter(), elsewhere, workers=None).runs["value"]) == {0}


def test_an_early_stop_is_shown_beside_the_ranks_unless_the_optimum_was_found():
    class Quitter(Scatter):
        name = "quitter"

        def search(self, task):
            yield task.initial(15)
            return "it stalled"

    result = bench([Scatter(), Quitter()])
    assert result.standings["budget used"].to_dict() == {"scatter": 1, "quitter": 0.25}
    assert "quitter stopped early, and used 25% of the budget on average." in result.cautions
    flat = hk.Problem("flat", lambda x: 0, [(0, 1)], optimum=0)
    assert list(bench([Scatter(), Quitter()], flat).standings) == ["mean rank"]


def test_a_value_below_the_stated_optimum_is_refused():
    wrong = hk.Problem("line", lambda x: x[0], [(0, 1)], optimum=0.5)
    with pytest.raises(hk.InputError, match=r'"line" found 0\..*below its stated optimum of 0.5'):
        bench(suite=wrong)


def test_a_noisy_problem_is_judged_by_its_result_and_not_by_its_luckiest_draw():
    rng = np.random.default_rng(0)
    noisy = hk.Problem("noise", lambda X: 5 + rng.normal(size=len(X)), [(0, 1)], vectorized=True)
    # The lowest of 60 draws is near 2.7, and a mean of 25 is within 0.8 of 5.
    assert bench(suite=noisy).runs["value"].to_numpy() == pytest.approx(5, abs=0.8)


def test_the_candidate_that_is_judged_is_the_one_that_the_search_returns():
    def noisy(X):
        return X[:, 0] + rng.normal(0, 0.3, len(X))

    problem = hk.Problem("line", noisy, [(0, 1)], vectorized=True, noiseless=lambda X: X[:, 0])
    for seed in range(2):
        rng = np.random.default_rng(seed)
        run = run_once(hk.Auto(), problem, 300, seed, noisy=True)
        rng = np.random.default_rng(seed)
        assert run.curve[-1] == problem.solve("auto", budget=300, seed=seed).params[0]


def test_a_problem_that_knows_its_noise_is_judged_without_it():
    (quartic,) = hk.suite("classic", dimensions=2, functions=7)
    run = bench(Scatter(), quartic).runs.iloc[1]
    x, y = quartic.solve(Scatter(), budget=60, seed=run["seed"]).params - quartic.solution
    assert run["error"] == pytest.approx(x**4 + 2 * y**4)


def test_instances_share_a_row_and_take_the_runs_in_turn():
    result = bench(Scatter(), "bbob:functions=1-2,instances=1-3", dimensions=2, runs=None)
    assert result.problems == ["f01-sphere", "f02-ellipsoid"]
    assert result.runs["instance"].tolist() == [1, 2, 3] * 2
    (problem,), run = hk.suite("bbob", 2, functions=2, instances=3), result.runs.iloc[5]
    again = problem.solve(Scatter(), budget=60, seed=run["seed"])
    assert run["error"] == again.value - problem.optimum


def test_a_problem_with_dimensions_of_its_own_is_run_once():
    result = bench(Scatter(), "classic:functions=[1,17]", dimensions=[3, 4], runs=1)
    assert result.setup.by_dimension() == {
        3: ["f01-sphere 3-D", "f17-branin"],
        4: ["f01-sphere 4-D"],
    }


def test_the_best_design_has_its_variables_and_the_value_of_each_constraint():
    problem = bowl(constraints=[lambda X: X - 0.5], variables=["width", "depth"])
    result = bench(Scatter(), problem)
    width, depth, g1, g2, f = result.designs["bowl"].loc[
        "scatter", ["width", "depth", "g1(x)", "g2(x)", "f(x)"]
    ]
    assert (g1, g2) == (width - 0.5, depth - 0.5)
    assert f == result.runs["value"].min() == pytest.approx((width - 1) ** 2 + (depth - 1) ** 2 + 7)


def test_what_an_optimizer_logs_is_kept_as_the_budget_goes_by():
    class Logging(Scatter):
        def search(self, task):
            while True:
                task.log(left=task.remaining)
                yield task.initial(20)

    logs = bench({"mine": Logging()}, budget=200).logs
    assert logs["left", "mine"].iloc[[4, 20, 40]].tolist() == [200, 120, 20]
    assert logs["diversity", "mine"].to_numpy() == pytest.approx(0.5, abs=0.05)


def test_a_log_is_blank_where_its_optimizer_was_not_running():
    class Logging(Scatter):
        def search(self, task):
            while True:
                task.log(step=3)
                yield task.initial(20)

    middle = hk.Chain(stages=[Scatter(), Logging(), Scatter()], shares=[0.25, 0.5, 0.25])
    logs = bench({"chain": middle}, budget=400).logs
    assert logs["step", "chain"].dropna().index[[0, -1]].tolist() == [0.25, 0.75]
    assert logs["diversity", "chain"].notna().all()
    assert bench({"long": Scatter(size=7)}, runs=1, budget=5000).logs.notna().all(axis=None)


def test_complexity_parts_the_optimizers_time_from_the_functions(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("heurika.bench.run.perf_counter", lambda: clock[0])
    monkeypatch.setattr("heurika.bench.run.time_test_loop", lambda rounds: 4e-6 * rounds)

    def second_each(X):
        clock[0] += len(X)
        return X[:, 0]

    class Thinking(Scatter):
        def search(self, task):
            while True:
                clock[0] += 2
                yield task.initial(20)

    problem = hk.Problem("timed", second_each, [(0, 1)], vectorized=True, timed=True)
    (times,) = bench(Thinking(), problem).complexity.to_dict("records")
    assert [times[name] for name in ("T0", "T1", "T2", "(T2-T1)/T0")] == [4, 60, 66, 1.5]


def test_settings_are_tuned_on_some_problems_and_judged_on_the_others():
    class Aiming(Scatter):
        name = "aiming"
        aim: float = -0.8

        def search(self, task):
            while True:
                yield self.aim + 0.01 * task.initial(20)

    problems = [bowl(f"bowl {n}", centre=1 + n / 100) for n in range(4)]
    result = bench(Aiming(), problems, tune={"aim": [-0.5, 0.2, 0.9]}, tuner="grid", budget=20)
    assert result.problems == ["bowl 1", "bowl 3"]
    assert result.setup.tuning.problems == ["bowl 0", "bowl 2"]
    assert (result.setup.tuning.settings, result.control) == ({"aim": 0.2}, "aiming tuned")
    assert result.gain == pytest.approx(1, abs=1e-3)
    assert "lowers its error by 100%" in result.verdict


def test_an_optimizer_for_other_spaces_is_benchmarked_without_its_centre_bias():
    class Named(Scatter):
        def search(self, task):
            if not task.space.named:
                raise hk.InputError("it takes only names")
            yield from super().search(task)

    problem = hk.Problem("rate", lambda rate: rate, {"rate": (0, 1)})
    result = bench(Named(), problem, centre_bias=True)
    assert (result.cautions, len(result.centre_bias)) == ([], 0)


def test_centre_bias_is_tested_within_the_benchmarks_effort_unless_that_is_overruled(tmp_path):
    def budgets(optimizer="pso:population=500", problem=None, **options):
        result = bench(optimizer, problem, store=tmp_path / "runs.sqlite", **options)
        return [bias.budget for bias in result.biases.values()]

    assert budgets() == []
    assert budgets(budget=20_000, centre_bias=False) == []
    assert budgets(budget=20_000) == [3 * 20_000 // 36]
    assert budgets(Scatter(), centre_bias=True) == [20]
    assert budgets("nsga2:population=1000", "zdt:functions=1,dimensions=2", budget=20_000) == []


def test_the_table_of_centre_bias_names_those_that_it_lacks():
    assert "Not tested: pso." in str(bench([Scatter(), "pso"], budget=300))
    assert "Not tested" not in str(bench(budget=300))


def test_each_measure_of_a_run_is_recorded_and_tested_and_its_solution_is_kept():
    measures = {"left": lambda r: r.params[0], "batches": lambda r: r.trials["batch"].nunique()}
    result = bench(suite=bowl(measures=measures), runs=6)
    assert result.runs["batches"].tolist() == [3] * 6 + [9] * 6
    assert result.runs["left"].tolist() == [x for x, _ in result.solutions]
    errors = [(x - 1) ** 2 + (y - 1) ** 2 for x, y in result.solutions]
    assert result.runs["error"].tolist() == pytest.approx(errors)
    assert (result.winner, result.by("batches").winner) == (None, "scatter")
    ranked = bench(suite=bowl(measures=measures, ranked_by="batches"), runs=6)
    assert "better than scatter:size=7 over 6 runs, by the batches" in ranked.verdict
    with pytest.raises(hk.InputError, match='did you mean "batches"'):
        result.by("batch")
    with pytest.raises(hk.InputError, match='did you mean "bowl"'):
        result.only(["bowls"])


def test_a_measure_cannot_take_the_name_of_a_figure_that_would_hide_it():
    with pytest.raises(hk.InputError, match=r'measure "error".*rename'):
        bowl(measures={"error": lambda result: -result.value})


def test_the_evaluation_that_first_reaches_the_optimum_is_kept():
    answers = iter([1.0] * 16 + [0.0] * 44)
    problem = hk.Problem("drop", lambda x: next(answers), [(0, 1)], optimum=0)
    assert run_once(Scatter(), problem, 60, 0, noisy=False).solved_after == 17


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
        ({"suite": "cec2017", "dimensions": [10, 20]}, "dimensions, not 20"),
        ({"suite": "bbob:instances=1-5"}, "cannot cover 5 instances"),
        ({"suite": "bbob:functions=20-25"}, "there is no 25"),
        ({"suite": "zdt"}, 'on "ZDT1".*one objective'),
        ({"suite": [bowl(), hk.Problem("bad", lambda x: x[9], [(0, 1)])]}, '"bad".*IndexError'),
        ({"suite": bowl(measures={"odd": lambda r: r.parms})}, 'measure "odd" failed.*parms'),
        ({"control": "scater"}, 'did you mean "scatter"'),
        ({"optimizers": "de:population=20|x"}, "population=x"),
        ({"tune": {"size": hk.Integer(1, 9)}}, "two problems or more"),
        ({"suite": "classic", "tune": {"sise": hk.Integer(1, 9)}}, 'did you mean "size"'),
        ({"suite": "classic", "tune": {"size": (1, 9)}}, "valid integer"),
        ({"suite": lambda: {}["data"]}, "failed to give its problems: KeyError"),
        ({"suite": lambda: __import__("my_own_module")}, "No module named 'my_own_module'$"),
        ({"runs": 0}, "runs must be"),
        ({"runs": 10**9}, "at most 1,000,000"),
    ],
)
def test_mistakes_are_refused_before_any_run(options, cause, tmp_path):
    with pytest.raises(hk.InputError, match=cause):
        bench(**options, store=tmp_path / "runs.sqlite")
    assert not list(tmp_path.iterdir())

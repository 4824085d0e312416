import numpy as np
import pytest
from pydantic import ValidationError

import heurika as hk

BOX = [(-5, 5)] * 3


def sphere(x):
    return float(x @ x)


def optimizer_of(search, **attributes):
    namespace = {"__module__": __name__, "name": "probe", "search": search, **attributes}
    return type("Probe", (hk.Optimizer,), namespace)()


class HillClimb(hk.Optimizer):
    name = "hill-climb"
    neighbours: int = 10

    def search(self, task):
        best = task.initial(1)
        (lowest,) = yield best
        while True:
            noise = task.rng.normal(0, 0.05, (self.neighbours, task.dimensions))
            points = np.clip(best + noise, -1, 1)
            losses = yield points
            if losses.min() < lowest:
                best, lowest = points[losses.argmin()], losses.min()


class Counted(hk.Objective):
    deterministic = True

    def __init__(self, space):
        self.space, self.seen = space, []

    def evaluate(self, candidates):
        self.seen += candidates
        return [params.get("n", 0) for params in candidates]


@pytest.mark.parametrize("budget", [1, 100, 137])
def test_the_last_batch_is_cut_and_the_optimizer_is_never_sent_a_short_one(budget):
    sent, closed = [], []

    def search(self, task):
        try:
            while True:
                sent.append(len((yield task.initial(100))))
        finally:
            closed.append(True)

    result = hk.minimize(sphere, BOX, optimizer=optimizer_of(search), budget=budget)
    assert len(result.trials) == budget
    assert (sent, closed) == ([100] * (budget > 100), [True])


def test_the_generator_is_closed_when_a_callback_raises():
    closed = []

    def search(self, task):
        try:
            while True:
                yield task.initial(2)
        finally:
            closed.append(True)

    with pytest.raises(ZeroDivisionError):
        hk.minimize(sphere, BOX, optimizer=optimizer_of(search), callback=lambda result: 1 / 0)
    assert closed


def test_the_earliest_of_equal_values_is_the_best():
    result = hk.minimize(lambda x: 1.0, BOX, optimizer=HillClimb(), budget=50)
    assert result.params.tolist() == result.trials.iloc[0, :3].tolist()


def test_an_objective_that_changes_its_array_changes_nothing():
    def spoiler(x):
        value = sphere(x)
        x[:] = 99
        return value

    options = {
        "optimizer": HillClimb(),
        "budget": 60,
        "seed": 1,
        "constraints": [lambda x: x[0] - 9],
    }
    assert hk.minimize(spoiler, BOX, **options).trials.equals(
        hk.minimize(sphere, BOX, **options).trials
    )


def test_a_reused_output_buffer_does_not_overwrite_earlier_values():
    buffer = np.empty(2)

    def both(x):
        buffer[:] = x[0], -x[0]
        return buffer

    trials = hk.minimize(both, BOX, objectives=2, optimizer="nsga2", budget=30).trials
    assert trials["value_1"].tolist() == trials["x0"].tolist()


def test_maximize_tries_what_minimize_of_the_negative_tries_and_keeps_the_sign():
    options = {"optimizer": HillClimb(), "budget": 80, "seed": 3}
    up, down = (
        hk.maximize(lambda x: -sphere(x), BOX, **options),
        hk.minimize(sphere, BOX, **options),
    )
    assert up.params.tolist() == down.params.tolist()
    assert up.value == -down.value == -sphere(up.params)


def test_a_run_without_a_seed_records_the_one_that_repeats_it():
    first = hk.minimize(sphere, BOX, optimizer=HillClimb(), budget=30)
    again = hk.minimize(sphere, BOX, optimizer=HillClimb(), budget=30, seed=first.seed)
    assert first.trials.equals(again.trials)


@pytest.mark.parametrize("optimizer", hk.optimizer_names())
def test_starting_points_come_first_and_exactly_as_given(optimizer):
    start = [{"C": 7970.066, "n": 3}, {"C": 0.1 + 0.2, "n": 9}]
    space = {"C": hk.Real(1e-3, 1e4, log=True), "n": hk.Integer(1, 9)}
    result = hk.minimize(lambda C, n: C * n, space, optimizer=optimizer, start=start, budget=12)
    assert result.trials[["C", "n"]][:2].to_dict("records") == start


def test_the_best_starting_point_is_handed_out_and_is_not_evaluated_twice():
    start = [[4, 4, 4], [0.1, 0.1, 0.1], [3, 3, 3]]
    result = hk.minimize(sphere, BOX, optimizer=HillClimb(), start=start, budget=13, seed=0)
    assert result.trials["value"][3:].max() < 3
    assert not result.trials.duplicated().any()


def test_failures_are_recorded_counted_and_the_first_is_shown_at_once():
    calls = []

    def flaky(x):
        calls.append(x)
        return {1: lambda: 1 / 0, 2: lambda: np.nan, 3: lambda: -np.inf}.get(
            len(calls) % 15, lambda: sphere(x)
        )()

    with pytest.warns(hk.FailureWarning, match="ZeroDivisionError") as shown:
        result = hk.minimize(flaky, BOX, optimizer=HillClimb(), budget=600, seed=0)
    assert (len(shown), result.failures) == (1, 120)
    assert result.value < 0.1
    assert "120 failed" in repr(result)
    assert result.trials["error"][0] == "ZeroDivisionError: division by zero"


@pytest.mark.filterwarnings("ignore::heurika.FailureWarning")
def test_a_search_with_no_success_raises_the_first_error():
    with pytest.raises(KeyError, match="typo"):
        hk.minimize(lambda x: {}["typo"], BOX, budget=5)
    with pytest.raises(TypeError, match="returned None"):
        hk.minimize(lambda x: None, BOX, budget=5)
    with pytest.raises(hk.InputError, match=r"all 5 candidates failed.*nan"):
        hk.minimize(lambda x: np.nan, BOX, budget=5)


@pytest.mark.filterwarnings("ignore::heurika.FailureWarning")
def test_in_a_batch_that_raises_only_the_culprits_fail():
    def picky(X):
        if (X[:, 0] > 3).any():
            raise ValueError("too far")
        return X[:, 0]

    trials = hk.minimize(picky, BOX, vectorized=True, optimizer="random", budget=50, seed=0).trials
    assert trials["error"].notna().tolist() == (trials["x0"] > 3).tolist()


@pytest.mark.parametrize(
    ("function", "space", "options", "cause"),
    [
        (lambda a, b: 0, BOX, {}, "cannot be called"),
        (lambda rate: 0, {"rat": (0, 1)}, {}, "rat"),
        (lambda k, d: 0, {"k": [1, 2], "d": hk.Real(0, 1, when={"k": 2})}, {}, "default"),
        (lambda x: x, BOX, {}, "objectives=3"),
        (lambda X: X.sum(axis=0), BOX, {"vectorized": True, "optimizer": "ga"}, "3 answer"),
        (sphere, [], {}, "empty"),
        (sphere, None, {}, "needs a space"),
        (sphere, BOX, {"budgit": 5}, 'did you mean "budget"'),
        (sphere, BOX, {"budget": 0}, "at least 1"),
        (sphere, BOX, {"seed": -1}, "seed"),
        (sphere, BOX, {"time_limit": -1}, "time_limit.*above 0"),
        (sphere, BOX, {"start": [[0, 0, 9]]}, '"x2".*-5.0 to 5.0'),
        (sphere, BOX, {"start": [0, 0, 0]}, "list of candidates"),
        (lambda x: x[:2], BOX, {"objectives": 2, "optimizer": HillClimb()}, "one objective.*auto"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(function, space, options, cause):
    with pytest.raises(hk.InputError, match=cause):
        hk.minimize(function, space, **options)


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        (np.full((2, 3), 1.001), "outside the cube"),
        (np.full((2, 3), np.nan), "NaN"),
        (np.zeros(3), r"shape \(3,\)"),
        (np.zeros((0, 3)), r"shape \(0, 3\).*at least one row"),
        (np.zeros((2, 3), complex), "complex128; yield a real array"),
        (None, "NoneType"),
    ],
)
def test_a_broken_contract_names_the_optimizer(batch, cause):
    def search(self, task):
        yield batch

    with pytest.raises(hk.ContractError, match=f'"probe".*{cause}'):
        hk.minimize(sphere, BOX, optimizer=optimizer_of(search))


def test_a_deterministic_objective_is_asked_once_a_candidate_until_none_is_left():
    objective = Counted({"kind": ["a", "b"], "n": hk.Integer(1, 3, when={"kind": "b"})})
    result = hk.minimize(objective, optimizer="random", budget=1000, seed=0)
    assert sorted(params.get("n", 0) for params in objective.seen) == [0, 1, 2, 3]
    assert (result.reason, result.params) == ("the space is exhausted", {"kind": "a"})
    assert result.trials["value"].tolist() == result.trials["n"].fillna(0).tolist()


def test_a_plain_function_is_always_called():
    calls = []
    hk.minimize(lambda n: calls.append(n) or n, {"n": [1, 2]}, optimizer="random", budget=20)
    assert len(calls) == 20


def test_a_space_of_constants_is_evaluated_once():
    result = hk.minimize(sphere, [(2, 2)], optimizer="gsa")
    assert (result.value, result.evaluations) == (4, 1)


def test_minimize_refuses_an_objective_that_is_to_be_maximised():
    objective = Counted({"n": [1, 2]})
    objective.directions = ("maximize",)
    with pytest.raises(hk.InputError, match="call maximize"):
        hk.minimize(objective)
    assert hk.maximize(objective).value == 2


def test_an_early_infeasible_point_never_outranks_a_later_feasible_one():
    result = hk.minimize(
        lambda x: 1000 + x[0],
        BOX,
        constraints=[lambda x: sphere(x - 3) - 0.25],
        start=[[-5, 0, 0]],
        optimizer=HillClimb(),
        budget=2000,
        seed=0,
    )
    assert result.feasible
    assert result.value == pytest.approx(1002.5, abs=0.05)


def test_with_no_feasible_trial_the_result_says_so_and_is_the_nearest_miss():
    result = hk.minimize(
        sphere, BOX, constraints=[lambda x: [9 - x[0], -1]], optimizer="random", budget=50
    )
    assert not result.feasible
    assert "no feasible trial" in repr(result)
    assert result.params[0] == result.trials["x0"].max()


def test_a_target_a_callback_and_the_optimizer_can_each_stop_the_search():
    def search(self, task):
        yield task.initial(3)
        return "it is bored"

    options = {"optimizer": HillClimb(), "seed": 0}
    reached = hk.minimize(sphere, BOX, target=1, **options)
    assert reached.value <= 1 < reached.trials["value"][:-10].min()
    assert (
        hk.minimize(sphere, BOX, callback=lambda r: r.evaluations > 20, **options).evaluations == 21
    )
    assert hk.minimize(sphere, BOX, optimizer=optimizer_of(search)).reason == "it is bored"


class Hybrid(hk.Optimizer):
    name = "hybrid"
    first: hk.Optimizer = hk.Random()
    second: hk.Optimizer = HillClimb(neighbours=7)

    def search(self, task):
        best = yield from task.run(self.first, budget=30)
        assert best.tolist() == task.trials.points[task.trials.losses.argmin()].tolist()
        yield from task.run(self.second, budget=45, start=best)
        return "both have run"


def test_nested_optimizers_get_their_shares_and_the_second_goes_on_from_the_first():
    result = hk.minimize(sphere, BOX, optimizer=Hybrid(), budget=1000, seed=0)
    points, values = result.trials.iloc[:, :3].to_numpy(), result.trials["value"]
    assert (result.evaluations, result.reason) == (75, "both have run")
    assert np.abs(points[30:37] - points[values[:30].argmin()]).max() < 1
    assert hk.minimize(sphere, BOX, optimizer=Hybrid(), budget=41).evaluations == 41


def test_two_runs_of_one_nested_optimizer_draw_different_points():
    result = hk.minimize(sphere, BOX, optimizer=Hybrid(second=hk.Random()), budget=75, seed=0)
    assert not result.trials.duplicated().any()


def test_a_nested_optimizer_serialises_as_its_name_and_settings():
    assert Hybrid().model_dump()["second"] == {"name": "hill-climb", "settings": {"neighbours": 7}}


def test_settings_are_frozen_and_a_misspelt_one_names_the_nearest():
    with pytest.raises(ValidationError, match="frozen"):
        HillClimb().neighbours = 3
    with pytest.raises(ValueError, match='did you mean "neighbours"'):
        HillClimb(neighbors=3)


def test_several_objectives_give_a_matrix_of_losses_and_a_front():
    shapes = []

    def search(self, task):
        points = task.space.encode([[0, 3], [1, 1], [2, 2], [3, 0]])
        shapes.append((yield points).shape)

    optimizer = optimizer_of(search, multi_objective=True)
    result = hk.minimize(lambda x: x, [(0, 4)] * 2, objectives=2, optimizer=optimizer)
    assert shapes == [(4, 2)]
    assert result.front.index.tolist() == [0, 1, 3]
    assert result.hypervolume([4, 4]) == 4 * 1 + 3 * 2 + 1 * 1
    with pytest.raises(hk.InputError, match="front"):
        _ = result.params


def test_a_parameter_called_value_keeps_its_own_column():
    trials = hk.minimize(lambda value: -value, {"value": [1, 2]}, optimizer="grid").trials
    assert trials["param_value"].tolist() == (-trials["value"]).tolist()


def test_a_wide_search_stores_its_points_alone_and_still_has_its_start_exactly():
    start = np.linspace(0.1, 0.2, 200)
    result = hk.minimize(sum, [(0, 3)] * 200, optimizer="random", budget=5, start=[start])
    assert np.array_equal(result.params, start)
    assert np.array_equal(result.history.codes_of(0), start)
    assert [sum(row) for row in result.history.codes] == result.trials["value"].tolist()
    assert result.history._codes.size == 0

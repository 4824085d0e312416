from contextlib import suppress

import numpy as np
import pytest

import heurika as hk
from heurika.plugins.lookup import get_optimizer

CUBE = [(-1, 1)] * 3


def scripted(search, **attributes):
    members = {"search": lambda self, task: search(task), "name": "script", **attributes}
    return type("Scripted", (hk.Optimizer,), members)()


def bowl(x):
    return ((x - 0.3) ** 2).sum()


def to_its_end(child):
    while (points := child.ask()) is not None:
        yield from child.evaluate(points)


@pytest.mark.parametrize("in_flight", [1, 8])
def test_interleaved_children_each_make_the_trials_that_they_would_make_alone(in_flight):
    members, children = [hk.GA(population=30), hk.PSO(), hk.DE()], []

    def search(task):
        for seed, member in enumerate(members):
            children.append(task.spawn(member, 500, rng=np.random.default_rng([seed, 0])))
        while asked := [(c, points) for c in children if (points := c.ask()) is not None]:
            for child, points in asked:
                yield from child.submit(points)
            yield from task.wait()

    result = hk.minimize(bowl, CUBE, optimizer=scripted(search), in_flight=in_flight, budget=9999)
    assert result.trials["stage"].value_counts().to_dict() == {"ga": 500, "pso": 500, "de": 500}
    for seed, (member, child) in enumerate(zip(members, children, strict=True)):
        alone = hk.minimize(bowl, CUBE, optimizer=member, budget=500, seed=seed)
        assert np.array_equal(child.trials.values, alone.history.values)
        assert np.array_equal(child.best_point, alone.history.best_point)


def test_a_row_that_an_outer_search_replaces_is_read_back_at_any_depth():
    heard = []

    def innermost(task):
        points = np.zeros((2, 3))
        heard.extend([(yield points).tolist(), points.tolist()])

    def outermost(task):
        middle = scripted(lambda its: to_its_end(its.spawn(scripted(innermost))))
        child = task.spawn(middle)
        while (points := child.ask()) is not None:
            yield from child.evaluate(np.vstack([points[0], np.ones(3)]))

    hk.minimize(sum, CUBE, optimizer=scripted(outermost))
    assert heard == [[0, 3], [[0, 0, 0], [1, 1, 1]]]


def test_told_losses_cost_the_child_and_not_the_parent_and_evaluated_rows_keep_theirs():
    heard = []

    def inner(task):
        task.log(size=4)
        heard.append((yield np.full((4, 3), 0.5)).tolist())
        heard.extend([task.remaining, task.trials.values[task.last_trials][:2].tolist()])

    def search(task):
        child = task.spawn(scripted(inner), budget=100)
        heard.append((yield from child.evaluate(child.ask(), only=[1])).tolist())
        child.tell([7, 0, hk.FAILED, 2e125])
        heard.append((child.ask(), task.remaining))

    result = hk.maximize(sum, CUBE, optimizer=scripted(search), budget=5)
    assert heard == [[-1.5], [7, -1.5, hk.FAILED, 2e125], 96, [-7, 1.5], (None, 4)]
    assert result.log[["stage", "size"]].to_numpy().tolist() == [["script", 4]]


@pytest.mark.parametrize("name", ["ga", "gsa", "de", "pso", "cmaes", "auto", "bayes"])
def test_any_optimizer_can_search_the_numbers_of_its_parent(name):
    def search(task):
        child = task.spawn(get_optimizer(name), 60 if name == "bayes" else 2000)
        while (points := child.ask()) is not None:
            child.tell([bowl(point) for point in points])
        yield child.best_point[None]

    result = hk.minimize(bowl, CUBE, optimizer=scripted(search), budget=5, seed=0)
    assert (result.evaluations, result.value < 0.01) == (1, True)


def test_a_child_reads_each_constraint_and_begins_from_the_starting_points_for_nothing():
    heard = []

    def inner(task):
        yield task.initial(2)
        heard.extend([task.remaining, task.trials.inequalities[task.last_trials[0]].tolist()])

    options = {"start": [[0.5, 0, 0]], "constraints": [lambda x: x[:2] - 1]}
    outer = scripted(lambda task: to_its_end(task.spawn(scripted(inner), 10)))
    assert hk.minimize(sum, CUBE, optimizer=outer, **options).evaluations == 2
    assert heard == [9, [-0.5, -1]]


def test_a_child_of_a_few_coordinates_leaves_the_others_as_in_the_best_trial():
    found = []

    def search(task):
        child = task.spawn(hk.NelderMead(), 200, coordinates=[2, 0])
        yield from to_its_end(child)
        found.extend([child.task.dimensions, child.best_point])

    result = hk.minimize(bowl, CUBE, optimizer=scripted(search), start=[[1, -1, 1], [0, 0.5, 0]])
    assert (result.trials["x1"][2:] == 0.5).all()
    assert found == [2, pytest.approx([0.3, 0.5, 0.3], abs=1e-4)]


def test_a_child_minimizes_one_objective_made_of_several():
    found = []

    def search(task):
        child = task.spawn(hk.CMAES(), 600, objective=lambda values: values @ [1, 3])
        yield from to_its_end(child)
        found.extend([task.objectives, child.task.objectives, child.best_point])

    def two(x):
        return -x @ x, -(x - 1) @ (x - 1)

    outer = scripted(search, multi_objective=True)
    hk.maximize(two, CUBE, objectives=2, optimizer=outer, seed=0)
    assert found == [2, 1, pytest.approx([0.75] * 3, abs=1e-3)]


def test_children_are_closed_when_their_parent_ends():
    closed, kept = [], []

    def inner(task):
        with suppress(GeneratorExit):
            while True:
                yield task.initial(1)
        closed.append(True)

    def search(task):
        kept.append(task.spawn(scripted(inner), 100))
        yield from to_its_end(kept[0])

    hk.minimize(sum, CUBE, optimizer=scripted(search), budget=3)
    assert closed == [True]


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda child: child.tell([1.0]), r"the shape \(30, 1\)"),
        (lambda child: next(child.evaluate(child.ask()[:2])), "the batch that ask gave"),
    ],
)
def test_an_answer_that_does_not_fit_the_batch_is_refused(misuse, words):
    child = hk.testing.make_task(CUBE).spawn(hk.DE())
    child.ask()
    with pytest.raises(hk.ContractError, match=words):
        misuse(child)


def test_a_child_advances_by_whole_batches_and_its_other_coordinates_can_be_moved():
    class Moving(hk.Optimizer):
        def search(self, task):
            child = task.spawn(hk.DE(population=4), coordinates=[0])
            for other in (0.5, -0.25):
                child.hold([0, other])
                yield from child.advance(5)

    result = hk.minimize(sum, [(-1, 1)] * 2, optimizer=Moving(), seed=0)
    assert result.history.points[:, 1].tolist() == [0.5] * 8 + [-0.25] * 8


@pytest.mark.parametrize("returned", [np.zeros(3), (np.zeros(3), 0.27), 0.27])
def test_a_search_that_returns_its_best_just_finishes(returned):
    def search(task):
        yield task.initial(5)
        return returned

    result = hk.minimize(bowl, CUBE, optimizer=scripted(search), budget=20)
    assert (result.evaluations, result.reason) == (5, "the optimizer finished")

import tracemalloc

import numpy as np
import pytest

import heurika as hk
from heurika.core import lean_trials
from heurika.core.lean_trials import Forgotten, LeanTrials
from heurika.core.loop import SearchLoop, SearchPlan
from heurika.core.outcomes import Outcomes
from heurika.core.trials import Trials


def search(kind, optimizer, budget=2000, dimensions=3):
    space = hk.Space([(-1, 2)] * dimensions)
    loop = SearchLoop(kind(space, ["minimize"]), SearchPlan(optimizer, budget, seed=0))
    while batch := loop.ask():
        values = np.cos(9 * batch.codes).sum(axis=1)
        batch.fill(np.arange(len(batch)), Outcomes.read(values, 1))
        loop.tell(batch)
    return loop.result()


@pytest.fixture
def forgetful(monkeypatch):
    monkeypatch.setattr(lean_trials, "MOST_NUMBERS", 0)


class Returning(hk.Optimizer):
    """Hands points of long ago to a run, and goes on from the best of a run that is no record."""

    def search(self, task):
        corners = np.array([[1.0, 1, 1], [-1, -1, 1], [0, 0, 0]])
        yield corners[[0, 2]]
        yield from task.run(hk.DE(population=10), budget=600)
        yield from task.run(hk.DE(population=10), budget=300, start=[*corners[:2], -corners[2]])
        best = yield from task.run(Scatter(), budget=600)
        yield from task.run(hk.NelderMead(), start=best)


class Scatter(hk.Optimizer):
    def search(self, task):
        while True:
            yield task.initial(5)


@pytest.mark.usefixtures("forgetful")
@pytest.mark.parametrize(
    ("optimizer", "budget"), [(hk.CMAES, 2000), (hk.NelderMead, 700), (Returning, 1600)]
)
def test_a_search_that_forgets_has_the_same_trials_best_and_log(optimizer, budget):
    lean, whole = (search(kind, optimizer(), budget) for kind in (LeanTrials, Trials))
    assert np.array_equal(lean.history.values, whole.history.values)
    assert np.array_equal(lean.params, whole.params)
    assert np.array_equal(lean.history.points_of(slice(-3, None)), whole.history.points[-3:])
    columns = lean.log.columns.drop(["exploration", "exploitation"])
    assert lean.log[columns].equals(whole.log.loc[lean.log.index, columns])
    with pytest.raises(Forgotten):
        lean.history.points_of(range(lean.evaluations))


def test_the_log_is_spread_over_the_budget():
    log = search(LeanTrials, Scatter(), budget=5000).log
    assert log["evaluations"].tolist() == [5, *range(50, 5001, 50)]


@pytest.mark.usefixtures("forgetful")
@pytest.mark.parametrize(("reads_after", "in_time"), [(5, True), (500, False)])
def test_reading_every_point_keeps_them_all_unless_it_is_too_late(reads_after, in_time):
    class Reader(hk.Optimizer):
        def search(self, task):
            yield from task.run(Scatter(), budget=reads_after)
            yield task.trials.points[:1]
            yield from task.run(Scatter())

    if in_time:
        assert len(search(LeanTrials, Reader()).trials) == 2000
    else:
        with pytest.raises(Forgotten):
            search(LeanTrials, Reader())


def test_memory_does_not_grow_with_the_points_of_a_long_run():
    tracemalloc.start()
    search(LeanTrials, hk.Random(), budget=4000, dimensions=500)  # 32 MB, were all kept
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6


@pytest.mark.usefixtures("forgetful")
def test_an_earlier_result_keeps_its_best_while_the_search_goes_on():
    results = []
    hk.minimize(sum, [(0, 1)], optimizer=Scatter(), budget=200, lean=True, callback=results.append)
    for result in results:
        assert (
            result.params[0]
            == result.value
            == pytest.approx(result.history.best_point[0] / 2 + 0.5)
        )


@pytest.mark.usefixtures("forgetful")
def test_any_point_is_found_again_and_no_other_is_taken_for_it():
    lean, whole = (search(kind, Scatter(), budget=200).history for kind in (LeanTrials, Trials))
    assert lean.find(whole.codes).tolist() == list(range(200))
    assert lean.find(np.nextafter(whole.codes[:1], 0)) == -1
    assert np.array_equal(lean.codes_of([-1, lean.best]), whole.codes[[-1, whole.best]])
    with pytest.raises(IndexError):
        lean.points_of(200)

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import heurika as hk

BOX = [(-5, 5)] * 2


def bowl(x):
    return ((x - 1) ** 2).sum()


def uneven(x):
    time.sleep(hash(x[0]) % 7 / 2000)
    return bowl(x)


class Steady(hk.Optimizer):
    """Each point depends on exactly which outcomes are in, and which are pending."""

    name = "steady"

    def search(self, task):
        while True:
            task.log(told=len(task.trials), pending=len(task.pending))
            seen = task.trials.losses.sum() + task.pending.sum()
            yield from task.submit(np.sin(seen + task.rng.random((task.room, task.dimensions))))


def steady(function=bowl, **options):
    return hk.minimize(function, BOX, **{"optimizer": Steady(), "budget": 30, "seed": 0} | options)


def test_so_many_are_in_flight_and_they_are_told_in_order():
    result = steady(in_flight=4, budget=8)
    assert result.log["told"].tolist() == [0, 0, 0, 0, 1, 2, 3, 4]
    assert result.log["pending"].tolist() == [0, 1, 2, 3, 3, 3, 3, 3]
    assert result.trials["batch"].tolist() == list(range(8))


@pytest.mark.parametrize("optimizer", [Steady(), "auto"], ids=str)
def test_the_recorded_number_repeats_a_parallel_run_in_one_process(optimizer):
    with ThreadPoolExecutor(4) as pool:
        parallel = steady(uneven, optimizer=optimizer, executor=pool)
    assert parallel.in_flight == 12
    assert "seed 0, 12 in flight" in repr(parallel)
    assert steady(optimizer=optimizer, in_flight=12).trials.equals(parallel.trials)


def test_the_default_optimizer_goes_on_past_a_slow_candidate():
    calls, passed = iter(range(100)), threading.Event()

    def straggling(x):
        call = next(calls)
        if call == 68:
            passed.set()
        assert call != 45 or passed.wait(20)
        return bowl(x)

    with ThreadPoolExecutor(8) as pool:
        assert hk.minimize(straggling, BOX, budget=70, executor=pool, seed=0).failures == 0


def test_a_batch_size_keeps_the_trials_of_one_worker():
    with ThreadPoolExecutor(4) as pool:
        assert steady(executor=pool, batch_size=1).trials.equals(steady().trials)


def test_a_stage_ends_with_its_outcomes_in_and_its_share_spent():
    class Stages(hk.Optimizer):
        def search(self, task):
            best = yield from task.run(Steady(), budget=9)
            assert (len(task.trials), len(task.pending)) == (9, 0)
            assert best.tolist() == task.trials.best_point.tolist()
            yield from task.run(hk.DE(population=5))

    assert steady(optimizer=Stages(), in_flight=4).evaluations == 30


def test_what_is_in_flight_at_a_stop_is_kept():
    result = steady(in_flight=4, callback=lambda so_far: so_far.evaluations >= 10)
    assert result.trials.equals(steady(in_flight=4).trials[:13])


def test_a_run_that_is_interrupted_resumes_exactly_with_other_workers(tmp_path):
    calls = iter(range(100))

    def interrupted(x):
        if next(calls) == 17:
            raise KeyboardInterrupt
        return uneven(x)

    options = {"journal": tmp_path / "run.db", "assume_same": True}
    with ThreadPoolExecutor(4) as pool, pytest.raises(hk.Interrupted) as interruption:
        steady(interrupted, executor=pool, **options)
    resumed = steady(**options)
    assert 6 <= resumed.reused == interruption.value.result.evaluations
    assert resumed.trials.equals(steady(in_flight=12).trials)


@pytest.mark.parametrize(
    ("optimizer", "segments"), [("de:population=5", 1), (Steady(), 2)], ids=str
)
def test_workers_that_are_added_on_a_resume_are_used(tmp_path, optimizer, segments):
    options = {"optimizer": optimizer, "journal": tmp_path / "run.db"}
    first = steady(callback=lambda so_far: so_far.evaluations >= 10, **options)
    with ThreadPoolExecutor(4) as pool:
        second = steady(executor=pool, **options)
    assert (second.in_flight, second.evaluations, second.reused) == (12, 30, 10)
    assert second.trials["value"][:10].equals(first.trials["value"])
    assert hk.read_journal(options["journal"])["segment"].nunique() == segments
    assert steady(**options).in_flight == 12


def test_auto_notices_equalities_although_its_first_candidates_were_in_flight():
    result = hk.minimize(bowl, BOX, equalities=[sum], budget=300, in_flight=32, seed=0)
    assert (result.trials["stage"] == "bayes").sum() == 32
    assert result.feasible

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import heurika as hk

BOX = [(-5, 5)] * 2
GA = {"optimizer": "ga:population=10", "budget": 60, "seed": 0}


class Simulation:
    """Counts its calls, and is interrupted when it has none left."""

    def __init__(self, stop_at=10**9):
        self.calls, self.left = 0, stop_at

    def __call__(self, x):
        if not self.left:
            raise KeyboardInterrupt
        self.calls, self.left = self.calls + 1, self.left - 1
        return np.nan if x[1] > 4 else float(x @ x)


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run.db"


def interrupted(journal, at, **options):
    with pytest.raises(hk.Interrupted):
        hk.minimize(Simulation(at), BOX, journal=journal, **options)


@pytest.mark.parametrize("optimizer", [*hk.optimizer_names(), "optuna:algorithm=RandomSampler"])
def test_a_resumed_run_has_the_trials_of_an_unbroken_one_and_checks_one(optimizer, journal):
    options = {"optimizer": optimizer, "budget": 45, "start": [[1, 2]]}
    interrupted(journal, 17, **options)
    resumed = hk.minimize(rest := Simulation(), BOX, journal=journal, **options)
    unbroken = hk.minimize(Simulation(), BOX, seed=resumed.seed, **options)
    assert resumed.trials.equals(unbroken.trials)
    assert resumed.log.equals(unbroken.log)
    assert (resumed.reused, rest.calls) == (17, resumed.evaluations - 17 + 1)


def test_every_kind_of_parameter_and_constraint_resumes_and_goes_through_a_worker(journal):
    space = {
        "tour": hk.Permutation(["a", "b", "c", "d"]),
        "use": hk.Binary(3),
        "alloy": hk.Mixture({"Ni": (0.3, 0.9), "Co": (0, 0.3), "Mn": (0, 0.4)}),
        "T": hk.Real(300, 900, step=25),
    }

    def run(**options):
        return hk.minimize(
            lambda tour, use, alloy, T: tour.index("c") + use.sum() + alloy["Co"] + T / 900,
            space,
            constraints=[lambda T, **rest: [T - 800, 400 - T]],
            equalities=[lambda alloy, **rest: alloy["Ni"] - 0.5],
            **GA | options,
        )

    run(journal=journal, callback=lambda result: result.evaluations >= 20)
    resumed, unbroken = run(journal=journal, timeout=60), run()
    assert resumed.reused >= 20
    assert resumed.trials.equals(unbroken.trials)
    assert np.array_equal(resumed.history.equalities, unbroken.history.equalities)
    assert np.array_equal(resumed.history.inequalities, unbroken.history.inequalities)
    assert hk.read_journal(journal)[unbroken.trials.columns].equals(unbroken.trials)


def test_a_run_killed_outright_repeats_only_what_was_in_flight(journal, tmp_path):
    script = (
        "import time, heurika as hk\n"
        "def f(x): print(end='.', flush=True); time.sleep(0.01); return float(x @ x)\n"
        f"hk.minimize(f, {BOX}, journal={str(journal)!r}, **{GA})"
    )
    calls = 0
    for wait in (1, 14, 23, None):
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as run:
            calls += len(run.stdout.read(wait))
            run.kill()
            calls += len(run.stdout.read())
    unbroken = hk.minimize(lambda x: float(x @ x), BOX, **GA).trials
    assert hk.read_journal(journal)[unbroken.columns].equals(unbroken)
    assert 60 <= calls <= 60 + 3 + 3  # and each resume checks one


def test_an_objective_that_answers_in_batches_is_stored_before_its_batch_ends(journal):
    stored = []

    class Slow(hk.Objective):
        space = BOX

        def evaluate(self, candidates):
            stored.append(len(hk.read_journal(journal)))
            time.sleep(0.11 * len(candidates))
            return [hk.Outcome(1.0, details={"runs": np.arange(2)})] * len(candidates)

    hk.minimize(Slow(), optimizer="random", budget=3, journal=journal)
    assert stored == [0, 1, 2]
    assert hk.read_journal(journal)["runs"].tolist() == [[0, 1]] * 3


def test_a_raised_budget_keeps_every_trial_and_goes_on_from_the_best(journal):
    first = hk.minimize(Simulation(), BOX, journal=journal, **GA)
    longer = hk.minimize(more := Simulation(), BOX, journal=journal, **GA | {"budget": 100})
    stored = hk.read_journal(journal)
    assert (more.calls, longer.evaluations) == (40 + 1, 100)
    assert longer.trials[:60].equals(first.trials)
    assert stored["segment_cause"].unique().tolist() == ["the start", "a change of budget"]
    assert stored["value"][60:70].median() < stored["value"][:10].median() / 3


def test_batches_stages_and_logged_figures_outlast_a_change_of_plan(journal):
    class Cooling(hk.Optimizer):
        name = "cooling"

        def search(self, task):
            for step in range(99):
                task.stage = "cold" if step else "hot"
                task.log(temperature=8 / 2**step)
                yield task.initial(3)

    hk.minimize(sum, BOX, optimizer=Cooling(), budget=8, journal=journal)
    result = hk.minimize(sum, BOX, optimizer="random", budget=10, journal=journal)
    assert result.log["temperature"].fillna(0).tolist() == [8, 4, 2, 0]
    assert result.log["evaluations"].tolist() == [3, 6, 8, 10]
    stored = hk.read_journal(journal)
    assert stored["batch"].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 3, 3]
    assert stored["stage"].tolist() == ["hot"] * 3 + ["cold"] * 5 + ["random"] * 2


def test_a_lower_budget_or_an_early_stop_hides_no_stored_trial(journal):
    hk.minimize(Simulation(), BOX, journal=journal, **GA)
    for change in ({"budget": 20}, {"target": 1e9}, {}):
        assert hk.minimize(Simulation(1), BOX, journal=journal, **GA | change).evaluations == 60


def test_a_replay_that_diverges_starts_a_recorded_segment(journal):
    drift = [0.0]

    class Drifting(hk.Optimizer):
        name = "drifting"

        def search(self, task):
            yield task.initial(10)
            while True:
                yield task.initial(10) * (1 - drift[0])

    options = {"optimizer": Drifting(), "budget": 50, "seed": 0}
    interrupted(journal, 25, **options)
    before, drift[0] = hk.read_journal(journal), 1e-12
    result = hk.minimize(rest := Simulation(), BOX, journal=journal, **options)
    after = hk.read_journal(journal)
    assert (rest.calls, result.evaluations) == (25 + 1, 50)
    assert after["x0"][:25].equals(before["x0"])
    assert set(after["segment_cause"][25:]) == {"the replay diverged"}
    assert hk.minimize(Simulation(1), BOX, journal=journal, **options).trials.equals(result.trials)


def test_a_journal_for_another_problem_is_refused_with_the_difference(journal):
    hk.minimize(sum, BOX, journal=journal, **GA)
    with pytest.raises(hk.InputError, match=r'another space: "x1" is .*high=5.0.* there.*high=4.0'):
        hk.minimize(sum, [(-5, 5), (-5, 4)], journal=journal)
    with pytest.raises(hk.InputError, match=r"another direction: it has minimize.*has maximize"):
        hk.maximize(sum, BOX, journal=journal)
    with pytest.raises(hk.InputError, match="another number of constraints"):
        hk.minimize(sum, BOX, constraints=[sum], journal=journal)


def test_a_journal_answers_only_for_its_own_code_unless_that_is_vouched_for(journal):
    def run(function, limit, **more):
        return hk.minimize(function, BOX, constraints=[lambda x: x[0] - limit], **GA | more)

    def chatty(x):
        print("at", x)
        return x @ x

    run(lambda x: x @ x, 1, journal=journal)
    with pytest.raises(hk.InputError, match=r"changed: constraint 1 > limit\).*--assume-same"):
        run(lambda x: x @ x, 2, journal=journal)
    with pytest.raises(hk.InputError, match=r"changed: function\)"):
        run(chatty, 1, journal=journal)
    assert run(chatty, 1, journal=journal, assume_same=True).reused == 60
    assert "60 reused" in repr(run(chatty, 1, journal=journal))


def test_a_choice_between_functions_is_part_of_the_problem(journal):
    def run(power):
        return hk.minimize(lambda f: f(2), {"f": [abs, lambda x: x**power]}, journal=journal)

    run(2)
    with pytest.raises(hk.InputError, match="options of f > 1 > power"):
        run(3)


def test_trials_are_credited_to_what_made_them(journal):
    hk.minimize(sum, BOX, journal=journal, **GA)
    other = {"optimizer": "gsa", "seed": 2, "journal": journal}
    assert "60 trials by ga:population=10, seed 0" in repr(
        hk.minimize(sum, BOX, budget=60, **other)
    )
    made_by = hk.minimize(sum, BOX, budget=70, **other).made_by
    assert made_by == {"ga:population=10, seed 0": 60, "gsa, seed 2": 10}


def test_a_trial_that_timed_out_is_tried_again_when_it_has_longer(journal):
    def run(timeout):
        options = {"optimizer": "grid", "timeout": timeout, "journal": journal}
        return hk.minimize(lambda n: time.sleep(0.5 * (n == 1)) or n, {"n": [2, 1]}, **options)

    assert run(0.25).failures == run(0.25).failures == 1
    result = run(None)
    assert (result.value, result.failures, result.reused, result.evaluations) == (1, 0, 1, 2)


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE searches SET problem = '[]'",
        "UPDATE searches SET problem = json_remove(problem, '$.direction')",
        "UPDATE searches SET problem = json_remove(problem, '$.space.parameters[0].low')",
        "UPDATE searches SET problem = json_insert(problem, '$.direction[1]', 'minimize')",
        "UPDATE segments SET settings = json_set(settings, '$.budget', 'many')",
        "UPDATE segments SET settings = json_remove(settings, '$.optimizer.name')",
        "DROP TABLE trials",
    ],
)
def test_an_edited_journal_is_refused_as_damaged(journal, edit):
    hk.minimize(sum, BOX, journal=journal, **GA)
    with closing(sqlite3.connect(journal, isolation_level=None)) as database:
        database.execute(edit)
    with pytest.raises(hk.InputError, match="damaged"):
        hk.read_journal(journal)


def test_a_journal_in_a_read_only_folder_can_be_read_and_not_resumed(journal):
    hk.minimize(sum, BOX, journal=journal, **GA)
    Path(f"{journal}.lock").unlink(missing_ok=True)
    journal.parent.chmod(0o555)
    try:
        if os.access(journal.parent, os.W_OK):
            pytest.skip("this user may write anywhere")
        assert len(hk.read_journal(journal)) == 60
        with pytest.raises(hk.InputError, match="a folder that you can write to"):
            hk.minimize(sum, BOX, journal=journal, **GA)
    finally:
        journal.parent.chmod(0o755)


def test_a_second_writer_is_refused_while_a_reader_is_not(journal):
    def meanwhile(result):
        assert len(hk.read_journal(journal)) == result.evaluations
        with pytest.raises(hk.InputError, match="another run is writing"):
            hk.minimize(sum, BOX, journal=journal)
        return True

    assert hk.minimize(sum, BOX, journal=journal, callback=meanwhile, **GA).evaluations == 10


@pytest.mark.parametrize("harm", ["cut", "bit", "text", "foreign", "newer"])
def test_a_damaged_or_foreign_file_is_refused_and_left_as_it_is(journal, harm):
    result = hk.minimize(sum, BOX, journal=journal, **GA)
    content = journal.read_bytes()
    value = np.float64(result.value).tobytes()
    if harm in ("foreign", "newer"):
        with closing(sqlite3.connect(journal)) as database:
            database.execute(
                f"PRAGMA {'user_version' if harm == 'newer' else 'application_id'} = 9"
            )
    else:
        harmed = {
            "cut": content[:-5000],
            "bit": content.replace(value, bytes(8)),
            "text": b"a,b\n" * 99,
        }
        journal.write_bytes(harmed[harm])
    content = journal.read_bytes()
    with pytest.raises(hk.InputError, match=r"damaged or is not a journal|upgrade heurika"):
        hk.minimize(sum, BOX, journal=journal, **GA)
    assert journal.read_bytes() == content


def test_a_flipped_bit_is_reported_as_damage_or_changes_nothing(journal, monkeypatch):
    monkeypatch.setattr("heurika.running.journal.log.time", lambda: 1e9)  # the same bytes each run

    def run():
        return hk.minimize(sum, BOX, constraints="x0 <= 1", journal=journal, **GA | {"budget": 12})

    run()
    stored, content, rng = hk.read_journal(journal), journal.read_bytes(), np.random.default_rng(0)
    refusals = []
    for place in rng.choice(np.flatnonzero(np.frombuffer(content, np.uint8)), 150):
        harmed = bytearray(content)
        harmed[place] ^= 1 << rng.integers(8)
        journal.write_bytes(harmed)
        try:
            assert hk.read_journal(journal).equals(stored)
            assert run().reused == 12
        except hk.InputError as error:
            refusals.append(str(error))
    assert len(refusals) > 100
    assert all("is damaged" in each or "upgrade heurika" in each for each in refusals)


def test_a_full_disk_is_a_clear_error_and_the_run_resumes_later(journal):
    options = GA | {"budget": 3000, "optimizer": "random"}
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, limits[1]))
    try:
        with pytest.raises(hk.InputError, match="free space"):
            hk.minimize(sum, BOX, journal=journal, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert 0 < len(hk.read_journal(journal)) < 3000
    resumed = hk.minimize(sum, BOX, journal=journal, **options)
    assert resumed.trials.equals(hk.minimize(sum, BOX, **options).trials)


def test_a_journal_of_format_1_opens_and_goes_on(journal):
    shutil.copy(Path(__file__).with_name("format_1.journal"), journal)
    stored = hk.read_journal(journal)
    assert stored["kind"].tolist() == ["b", "a", "b"]
    assert stored["rate"].tolist() == [0.5, 0.01, 0.25]
    assert stored["value"].tolist()[:2] == [1.5, 2.5]
    assert stored["error"][2] == "the furnace broke"
    space = {
        "rate": hk.Real(1e-3, 1, log=True),
        "kind": ["a", "b"],
        "n": hk.Integer(1, 5, when={"kind": "b"}),
    }
    assert [proposal.id for proposal in hk.AskTell(space, journal=journal).pending] == [3]


def test_a_damaged_index_does_not_hide_the_search(journal):
    hk.minimize(sum, BOX, journal=journal, **GA | {"budget": 12})
    entry = b"\x03\x03\x0d\x09"  # SQLite's record of the name "" and the row 1
    assert journal.read_bytes().count(entry) == 1
    journal.write_bytes(journal.read_bytes().replace(entry, b"\x03\x03\x09\x09"))
    assert len(hk.read_journal(journal)) == 12

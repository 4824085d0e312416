"""Several jobs that ask and tell on one journal."""

import subprocess
import sys

import pytest

import heurika as hk
from heurika.cli.app import main
from heurika.running.journal import experiments

SPACE = {"x": (0, 1), "y": (0, 1)}
JOB = """
import sys, time, heurika as hk
search = hk.AskTell({"x": (0, 1), "y": (0, 1)}, budget=24, journal=sys.argv[1])
while proposals := search.ask(1):
    time.sleep(0.05)
    search.tell(proposals[0].id, proposals[0].params["x"] + 10 * proposals[0].params["y"])
    print(proposals[0].id, proposals[0].params["x"])
"""


@pytest.fixture
def clock(monkeypatch):
    now = [1e9]
    monkeypatch.setattr(experiments, "time", lambda: now[0])
    return now


def test_several_processes_lose_nothing_and_meet_no_lock(tmp_path):
    command = [sys.executable, "-c", JOB, tmp_path / "run.db"]
    jobs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    told = [line.split() for job in jobs for line in job.communicate()[0].splitlines()]
    assert [job.returncode for job in jobs] == [0] * 4
    trials = hk.read_journal(tmp_path / "run.db")
    assert sorted((int(id), float(x)) for id, x in told) == list(trials["x"].items())
    assert len(trials[["x", "y"]].drop_duplicates()) == 24  # two may share an x on the bound
    assert trials["value"].equals(trials["x"] + 10 * trials["y"])


def test_the_default_has_a_new_candidate_until_the_budget_is_spent():
    search = hk.AskTell({"n": hk.Integer(0, 30)}, budget=12, seed=0, constraints="n <= 14")
    dead, *others = (search.ask(1)[0] for _ in range(8))
    for proposal in reversed(others):
        search.tell(proposal, proposal.params["n"])
    others += search.ask(3) + search.ask(3)
    assert [each.id for each in others] == list(range(1, 12))
    asked = {each.params["n"] for each in (dead, *others)}
    assert len(asked) == 12
    assert max(asked) <= 14
    assert search.ask(1) == []


def test_a_small_space_is_handed_out_once():
    search = hk.AskTell({"n": [1, 2, 3], "m": ["a", "b"]}, budget=50, seed=0)
    asked = [tuple(each.params.values()) for _ in range(9) for each in search.ask(1)]
    assert sorted(asked) == [(n, m) for n in (1, 2, 3) for m in "ab"]


def test_what_is_not_told_in_time_is_given_up_and_may_still_be_told(clock):
    search = hk.AskTell(SPACE, optimizer="ga:population=4", budget=12, seed=0, expires=60)
    dead, *others = search.ask()
    search.tell_all({each.id: 1.0 for each in others})
    clock[0] += 59
    assert (search.ask(), search.pending) == ([], [dead])
    clock[0] += 2
    assert search.ask()
    assert search.result().history.errors == {dead.id: "not told in time"}
    search.tell(dead, 0.5)
    assert (search.result().value, search.result().failures) == (0.5, 0)
    with pytest.raises(hk.InputError, match="told already"):
        search.tell(dead, 0.7)


def test_the_command_asks_for_more_or_for_what_is_pending(tmp_path, capsys, clock):
    def ids(*options):
        assert not main(["ask", "--journal", str(tmp_path / "lab.db"), *options])
        return [line.split(",")[0] for line in capsys.readouterr().out.splitlines()[1:]]

    assert ids("--space", "x=0:1", "-n", "5") == list("01234")
    clock[0] += 100
    assert ids("-n", "2") == list("56")
    assert ids("--pending") == list("0123456")
    assert ids("--pending", "--expires", "50") == list("56")

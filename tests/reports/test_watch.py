"""Following a search: from its journal, trial by trial, and by its forecast."""

import sys

import pytest

import heurika as hk
from heurika.cli.app import main
from heurika.reports import watch
from heurika.running import progress
from heurika.running.journal import log


def test_watching_a_run_shows_its_pace_and_changes_nothing(tmp_path, capsys, monkeypatch):
    journal, now, seen = tmp_path / "run.db", [1e9], []
    for module in log, watch:
        monkeypatch.setattr(module, "time", lambda: now[0])

    def look(trial):
        now[0] += 9999 if trial["trial"] == 3 else 30  # one long pause
        assert not main(["watch", str(journal)])
        seen.append(capsys.readouterr().out)

    def cost(x):
        return x[0] if x[0] < 0.7 else float("nan")

    options = {"optimizer": "de", "budget": 12, "seed": 0}
    monkeypatch.setattr("heurika.core.evaluator.PATIENCE", -1)  # one trial at a time
    watched = hk.minimize(cost, [(0, 1)], journal=journal, on_trial=look, **options)
    assert watched.trials.equals(hk.minimize(cost, [(0, 1)], **options).trials)
    values, status = watched.trials["value"][:8], seen[7]
    assert f"Best value {values.min():.6g}, from 8 trials by de" in status
    assert f"{values.isna().sum()} failed; running" in status
    assert "8 of 12 trials, 30 s each, the last 30 s ago; about 2 min left" in status
    assert not main(["watch", str(journal), "--out", str(tmp_path / "report")])
    shown = capsys.readouterr().out
    assert all(part in shown for part in ("12 of 12 trials", "█", "▁", "stopped"))
    assert (tmp_path / "report" / "convergence.svg").exists()


def test_before_the_first_trial_it_gives_no_count(tmp_path, capsys):
    def cost(x):
        assert not main(["watch", str(tmp_path / "run.db")])
        return x[0]

    hk.minimize(cost, [(0, 1)], budget=1, journal=tmp_path / "run.db")
    assert "No trials yet" in (shown := capsys.readouterr().out)
    assert "0 of 0" not in shown
    assert "No result yet, from 0 trials; running." in shown


def test_in_a_terminal_it_goes_on_until_the_search_ends(tmp_path, capsys, monkeypatch):
    search = hk.AskTell([(0, 1)], optimizer="random", budget=3, journal=tmp_path / "run.db")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr("time.sleep", lambda _: search.tell(search.ask(1)[0], 1.0))
    assert not main(["watch", str(tmp_path / "run.db")])
    assert "3 of 3 trials" in capsys.readouterr().out


def test_details_are_columns_and_each_trial_is_heard_of():
    def cost(x):
        return hk.Outcome(1 / x, details={"twice": 2 * x, "x": "mine", "value": 0})

    heard = []
    with pytest.warns(hk.FailureWarning):
        result = hk.minimize(cost, {"x": [1, 0, 2]}, optimizer="grid", on_trial=heard.append)
    trials = result.trials.sort_values("x")
    assert trials["twice"].tolist()[1:] == [2, 4]
    assert (trials["details_x"].iloc[1], trials["value"].iloc[2]) == ("mine", 0.5)
    assert [each["x"] for each in heard] == result.trials["x"].tolist()
    assert [each["x"] for each in heard if each["error"]] == [0]
    assert sorted(each["twice"] for each in heard if each["x"]) == [2, 4]


@pytest.mark.parametrize(
    ("seconds", "options", "said"),
    [
        (6, {}, True),
        (0.01, {}, False),
        (6, {"budget": 6000}, False),
        (6, {"time_limit": 9e9}, False),
    ],
)
def test_a_slow_search_with_no_budget_is_foretold_once(monkeypatch, caplog, seconds, options, said):
    calls = []
    monkeypatch.setattr(progress, "monotonic", lambda: seconds * len(calls))
    hk.minimize(lambda x: calls.append(1) or x @ x, [(0, 1)] * 6, optimizer="de", seed=0, **options)
    assert len(caplog.messages) == said
    assert not said or "at 6 s a trial, the default budget of 6,000 will take about" in caplog.text

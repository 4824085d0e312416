"""The journals of an earlier release resume, and keep every stored trial."""

import pickle
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import check_scoring

import heurika as hk

MADE_WITH = runpy.run_path(str(Path(__file__).with_name("make.py")))
STUDY = {"budget": 4, "cv": 3, "seed": 0}


@pytest.fixture(params=["0.1.0", "0.2.0", "0.3.0"])
def release(request):
    return Path(__file__).with_name(request.param)


@pytest.fixture
def copied(release, tmp_path):
    return lambda name: shutil.copy(release / f"{name}.journal", tmp_path)


@pytest.fixture
def stored(release):
    return lambda name: pd.read_csv(release / f"{name}.trials.csv")


def test_another_function_is_refused_and_the_right_one_still_resumes(copied):
    options = {"constraints": [MADE_WITH["ball"]], "budget": 90, "journal": copied("minimize")}
    with pytest.raises(hk.InputError, match="name a new journal"):
        hk.minimize(lambda x: x @ x, MADE_WITH["BOX"], **options)
    assert hk.minimize(MADE_WITH["bowl"], MADE_WITH["BOX"], **options).reused == 90


def test_a_search_goes_on_and_is_from_then_on_tied_to_its_function(copied, stored):
    options = {"constraints": [MADE_WITH["ball"]], "optimizer": "de", "journal": copied("minimize")}
    result = hk.minimize(MADE_WITH["bowl"], MADE_WITH["BOX"], budget=100, **options)
    assert (result.reused, result.evaluations) == (90, 100)
    assert result.trials["value"][:90].tolist() == pytest.approx(stored("minimize")["value"])
    with pytest.raises(hk.InputError, match="changed: function"):
        hk.minimize(sum, MADE_WITH["BOX"], **options)


def test_a_front_over_a_conditional_space_is_reused(copied, stored):
    space = {
        "rate": hk.Real(1e-4, 1, log=True),
        "layers": hk.Integer(1, 4),
        "kind": ["a", "b"],
        "degree": hk.Integer(2, 3, when={"kind": "b"}),
    }
    options = {"objectives": 2, "budget": 40, "journal": copied("front")}
    result = hk.minimize(MADE_WITH["mixed"], space, **options)
    assert result.reused == 40
    assert result.trials["value_1"].tolist() == pytest.approx(stored("front")["value_1"])


@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("tune", lambda **given: hk.tune("krr", optimizer="random", **given)),
        ("compare", lambda **given: hk.compare(["svr"], optimizers=["random"], **given)),
        ("select", lambda **given: hk.select("krr", **given | {"budget": 12})),
    ],
)
def test_a_tuning_adds_no_trial(copied, stored, name, run):
    X, y = hk.load("double-perovskites", return_X_y=True)
    run(X=X, y=y, journal=(journal := copied(name)), **STUDY)
    assert len(hk.read_journal(journal)) == len(stored(name))


@pytest.mark.skipif(
    repr(check_scoring(Ridge())) != "Ridge.score" or pickle.DEFAULT_PROTOCOL != 4,
    reason="it knows its scorer as scikit-learn printed it, and its table as Python pickled it",
)
def test_search_cv_reuses_its_trials_but_not_for_another_estimator(copied):
    X, y = hk.load("double-perovskites", return_X_y=True)
    options = {"space": {"alpha": [0.1, 1.0, 10.0]}, "cv": 3, "journal": copied("search-cv")}
    with pytest.raises(hk.InputError, match=r"model|no longer holds"):
        hk.SearchCV(Lasso(), **options).fit(X, y)
    assert hk.SearchCV(Ridge(), **options).fit(X, y).search_.reused == 3


@pytest.mark.parametrize(
    ("name", "function"), [("pruned", "training"), ("screened", "training"), ("fit", "misfit")]
)
def test_curves_and_residuals_are_reused(name, function, tmp_path):
    journal = shutil.copy(Path(__file__).with_name("0.3.0") / f"{name}.journal", tmp_path)
    count = len(hk.read_journal(journal))
    result = hk.minimize(MADE_WITH[function], MADE_WITH["BOX"], budget=20, journal=journal)
    assert result.reused == count
    assert result.pruned > 0 if function == "training" else result.parameter_errors is not None


def test_an_open_batch_can_be_told_and_the_search_asked_on(release, copied, cli, tmp_path):
    journal, sheet = copied("ask-tell"), tmp_path / "results.csv"
    sheet.write_text("id,value\n3,2.5\n")
    assert "best value 2.5" in cli("tell", sheet, "--journal", journal).out
    asked = cli("ask", "--journal", journal).out.splitlines()
    first = "4" if release.name < "0.3" else "5"  # an older search first finishes its batch
    assert [line.partition(",")[0] for line in asked[:2]] == ["id", first]

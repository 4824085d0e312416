"""What users stored with an earlier release opens whole, and gives the same answers."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import heurika as hk

HERE = Path(__file__).parent


def label(path):
    return f"{path.parent.name}-{path.stem}"


@pytest.mark.parametrize("file", sorted(HERE.glob("*/*.heurika")), ids=label)
def test_a_saved_model_predicts_as_it_did(file, tmp_path):
    expected = json.loads(file.with_name("predictions.json").read_text())[file.stem]
    new_rows = file.with_name(f"{file.stem.partition('-')[0]}-new.csv")
    model = hk.load_model(file)
    hk.save_model(model, tmp_path / "again.heurika")
    for each in model, hk.load_model(tmp_path / "again.heurika"):
        predicted = each.predict_interval(new_rows)
        for column, values in expected.items():
            same = pytest.approx(values, rel=1e-9) if isinstance(values[0], float) else values
            assert predicted[column].tolist() == same


@pytest.mark.parametrize("journal", sorted(HERE.glob("*/*.journal")), ids=label)
def test_a_journal_gives_every_trial_that_it_did(journal, tmp_path):
    hk.read_journal(shutil.copy(journal, tmp_path)).to_csv(tmp_path / "trials.csv")
    expected = pd.read_csv(journal.with_suffix(".trials.csv"))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "trials.csv")[expected.columns], expected)


@pytest.mark.parametrize("store", sorted(HERE.glob("*/benchmark")), ids=label)
def test_a_benchmark_gives_every_run_that_it_did(store, tmp_path):
    runs = hk.read_benchmark(shutil.copytree(store, tmp_path / "copy")).runs
    expected = pd.read_csv(store / "runs.csv")
    assert runs["value"].tolist() == pytest.approx(expected["value"].tolist(), nan_ok=True)

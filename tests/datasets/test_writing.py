import csv

import pandas as pd
import pytest

from heurika import InputError
from heurika.datasets.writing import claim_outputs, write_csv


def test_text_stays_text_and_numbers_keep_every_digit(tmp_path):
    names = pd.Index(["=1+1", " @x", "a\r=b", "-1.5"], name="+name")
    write_csv(pd.DataFrame({"-y": [-0.1 - 0.2] * 4}, names), tmp_path / "a.csv", index=True)
    with (tmp_path / "a.csv").open(newline="") as stream:
        first, second = zip(*csv.reader(stream), strict=True)
    assert first == ("'+name", "'=1+1", "' @x", "a\n=b", "-1.5")
    assert second[:2] == ("'-y", "-0.30000000000000004")


def test_nothing_is_replaced_without_force(tmp_path):
    (path,) = claim_outputs(tmp_path / "new" / "folder", ["a.csv"])
    path.write_text("kept")
    with pytest.raises(InputError, match="--force"):
        claim_outputs(path.parent, ["b.csv", "a.csv"])
    with pytest.raises(InputError, match="need a folder"):
        claim_outputs(path, ["b.csv"], force=True)
    assert claim_outputs(path.parent, ["a.csv"], force=True)[0].read_text() == "kept"

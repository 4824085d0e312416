import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from heurika import InputError
from heurika.datasets.writing import claim_outputs, protecting, write_files, write_table


def test_text_stays_text_and_numbers_keep_every_digit(tmp_path):
    names = pd.Index(["=1+1", " @x", "a\r=b", "-1.5"], name="+name")
    write_table(pd.DataFrame({"-y": [-0.1 - 0.2] * 4}, names), tmp_path / "a.csv", index=True)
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


def test_no_file_is_replaced_unless_all_can_be_written(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write"):
        write_files(tmp_path, {"old.csv": "new", "file/below.csv": "new"}, stale=["file"])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "old.csv": "old",
        "file": "",
    }


def test_stale_files_go_once_their_successors_are_written(tmp_path):
    write_files(tmp_path, {"a": "1", "b": "2", "mine": "3"})
    write_files(tmp_path, {"a": "Σ"}, stale=["a", "b"])
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "a": "Σ".encode(),
        "mine": b"3",
    }


def test_an_input_is_refused_as_an_output_under_any_name(tmp_path):
    (tmp_path / "lab.csv").touch()
    (tmp_path / "link.csv").symlink_to("lab.csv")
    with protecting([tmp_path / "link.csv"]), pytest.raises(InputError, match="is an input"):
        claim_outputs(tmp_path, ["lab.csv"], force=True)


def test_a_workbook_keeps_numbers_as_numbers_and_text_as_text(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "{=A1}", "http://a.b"], "n": [1.5, None, 2]})
    write_table(frame, tmp_path / "next.XLSX")
    rows = openpyxl.load_workbook(tmp_path / "next.XLSX").active
    assert list(rows.values) == [("=a", "n"), ("=1+1", 1.5), ("{=A1}", None), ("http://a.b", 2)]
    assert {(cell.data_type, cell.hyperlink) for cell in rows["A"]} == {("s", None)}


@pytest.mark.parametrize(
    "make",
    [
        lambda: pd.DataFrame({"note": ["x" * 32_768], "y": [1]}),
        lambda: pd.DataFrame({"x" * 32_768: [1], "y": [1]}),
        lambda: pd.DataFrame({"list": [list(range(10_000))], "y": [1]}),
        lambda: pd.DataFrame(np.ones((1, 16_385))),
        lambda: pd.DataFrame({"y": range(1_048_576)}),
    ],
)
def test_what_a_workbook_cannot_hold_is_refused(tmp_path, make):
    with pytest.raises(InputError, match=r"name the file \.csv"):
        write_table(make(), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_workbook_holds_its_longest_cell_whole(tmp_path):
    write_table(pd.DataFrame({"note": ["x" * 32_767], "y": [1]}), tmp_path / "a.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1] == ("x" * 32_767, 1)

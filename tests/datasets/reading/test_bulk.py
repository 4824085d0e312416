import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.datasets.reading import frames
from heurika.datasets.reading.bulk import Bulk

ROWS, MIDDLE = 4_200, 3_000


def lines(digits=4):
    values = np.random.default_rng(0).normal(size=(ROWS, 2)).round(digits).tolist()
    rows = (f"S{i},{i % 7:02},{x!r},{y!r}" for i, (x, y) in enumerate(values))
    return ["name,lot,x,y", *rows]


def outcome(path, **options):
    """All that can be read of the file, or the refusal."""
    try:
        sheet = frames.read_sheet(path, **options)
        frame = hk.read_frame(path, **options)
    except hk.InputError as error:
        return str(error)
    remarks = [sheet.measured(name).remarks for name in filter(sheet.is_numeric, sheet.names)]
    return frame.to_csv(), sheet.notes, remarks, [sheet.text(name) for name in sheet.names]


def assert_as_by_rows(path, monkeypatch, **options):
    found = outcome(path, **options)
    monkeypatch.setattr(Bulk, "of", lambda *_: None)
    assert found == outcome(path, **options)


@pytest.mark.parametrize("digits", [4, 17])
@pytest.mark.parametrize(("marks", "newline"), [(",.", "\n"), (";,", "\r\n"), ("\t.", "\n")])
def test_a_long_regular_file_is_read_exactly_and_not_by_rows(
    tmp_path, monkeypatch, digits, marks, newline
):
    rows = ["A title", "", *lines(digits), "", "* measured in two different weeks"]
    path = tmp_path / "long.csv"
    path.write_bytes(newline.join(rows).translate(str.maketrans(",.", marks)).encode())
    monkeypatch.delattr(frames, "_by_rows")
    frame = hk.read_frame(path)
    expected = np.random.default_rng(0).normal(size=(ROWS, 2)).round(digits)
    assert np.array_equal(frame[["x", "y"]], expected)
    assert frame.index.equals(pd.RangeIndex(4, ROWS + 4))
    assert frame["name"].tolist() == [f"S{i}" for i in range(ROWS)]
    assert frames.read_sheet(path).text("lot")[MIDDLE] == "04"


@pytest.mark.parametrize(
    "line",
    [
        *("", ",,,", "name,lot,x,y", "\nname,mass,T,p", "# a comment", "S,1,2", "S,1,2,3,4"),
        *("S,1,2\nS,1,2,3,4", '"S,1",1,2,3', "S,1,2,3\rT,1,2,3", " µ S ,1, 2 ,3", "S,,NA,-"),
        *("S,1,n.d.,3", "S,1,<0.1,3", "S,1,inf,3", "S,1,True,3", "S,1,2 K,3", "S,1,−2,3"),
        *("S,1.000,2,3", "S,1,1.7e-30,9.1e25", "S,1,1e999,3", "S,1,1 234.5,3", "S,1,-999,3"),
        "S,123456789012345678901,2,3",
    ],
)
def test_an_odd_line_in_the_middle_is_read_as_it_would_be_by_rows(tmp_path, monkeypatch, line):
    rows = lines()
    rows[MIDDLE] = line
    (path := tmp_path / "long.csv").write_bytes("\n".join(rows).encode())
    assert_as_by_rows(path, monkeypatch)


@pytest.mark.parametrize(
    ("place", "line", "options"),
    [
        (1_500, "\nname,mass,T,p", {}),
        (5, '"two\nlines",1,2,3', {}),
        (5, "S,1,n.d.,3", {"censored": "limit"}),
        (MIDDLE, "S,1,1.234,3", {"decimal": ","}),
        (MIDDLE, "S,1,lost,-999", {"missing": ["lost", -999]}),
        (MIDDLE, "sample,batch,u,v", {"header_row": MIDDLE + 1}),
    ],
)
def test_the_head_and_the_options_bear_on_the_middle(tmp_path, monkeypatch, place, line, options):
    rows = lines()
    rows[place] = line
    (path := tmp_path / "long.csv").write_bytes("\n".join(rows).encode())
    assert_as_by_rows(path, monkeypatch, **options)

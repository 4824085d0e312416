import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from heurika import InputError
from heurika.datasets.reading import files, frames
from heurika.datasets.reading.frames import read_frame, read_sheet

CLEAN = "name,T °C,strain,y\nA,1250.5,-0.25,1.5\nB,300,0.125,2\nC,45.25,-3,0.004\n"
EXPECTED = {
    "name": ["A", "B", "C"],
    "T °C": [1250.5, 300, 45.25],
    "strain": [-0.25, 0.125, -3],
    "y": [1.5, 2, 0.004],
}
HEADER, BODY = CLEAN.split("\n", 1)
CONTINENTAL = CLEAN.replace(",", ";").replace(".", ",")


def quoted(text, delimiter):
    lines = (line.split(delimiter) for line in text.splitlines())
    return "\n".join(",".join(f'"{cell}"' for cell in line) for line in lines)


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned by spaces": CLEAN.replace("T °C", '"T °C"').replace(",", "   ").replace("\n", " \n "),
    "decimal commas": CONTINENTAL,
    "decimal commas and tabs": CONTINENTAL.replace(";", "\t"),
    "quoted decimal commas": quoted(CONTINENTAL, ";"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "thousands points": CONTINENTAL.replace("1250,5", "1.250,5"),
    "thousands spaces": CONTINENTAL.replace("1250,5", "1\u202f250,5"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": quoted(CLEAN, ",").encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows text": CONTINENTAL.replace("-", "–").encode("cp1252"),
    "unicode minus": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("300", "３００"),
    "exponents": CLEAN.replace("300", "+3.0E+02").replace("0.004", ".4e-2"),
    "stray spaces": CLEAN.replace(",", " , ").replace("A", "\xa0A\u200b"),
    "control characters": CLEAN.replace("A", "\x1b[31mA\x1b[0m\0"),
    "title": "Run 7, annealed\n\n" + CLEAN,
    "padded title": "Run 7,,,\nOperator:,Kim,,\nRows,3,,\n,,,\n" + CLEAN,
    "long preamble": "# key: 1, 2\n" * 300 + CLEAN,
    "separator line": "sep=;\n" + CONTINENTAL,
    "group names": ",input,input,output\n" + CLEAN,
    "units": f"{HEADER}\n,°C,%,kJ/mol\n{BODY}",
    "dashes for units": f"{HEADER}\n,-,-,-\n{BODY}",
    "commented header": f"# {CLEAN}",
    "blank rows": CLEAN.replace("\nB", "\n\n  \n,,,\nB") + ",,,\n\n",
    "blank columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("\nC", f"\n{HEADER}\nC"),
    "repeated header and units, respaced": f"{HEADER}\n-,K,%,eV\n"
    + BODY.replace("\nC", "\nname, T °C, strain, y\n-, K, %, eV\nC"),
    "commented header, with spaces": "# " + CLEAN.replace("T °C", '"T °C"').replace(",", " "),
    "double-spaced": CLEAN.replace("\n", "\r\r\n"),
    "totals and notes": CLEAN + "Mean,531.9,-1.04,1.17\n\nNote: measured in air,,,\n",
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "big-endian utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "both decimal marks": CLEAN.replace(",", ";").replace("45.25", "45,25"),
    "row of tags": f"{HEADER}\nDATA,DATA,DATA,DATA\n{BODY}",
    "row of types and units": f"{HEADER}\ntext,float,float,float\n,K,1/MPa,eV\n{BODY}",
    "footnote in two cells": CLEAN + ",,,\nFound by difference,,,Found by difference\n",
    "numbered footnote": CLEAN + "1 measured in dry air,,,\n",
    "signature": CLEAN + "\nOperator,Kim,,\n",
    "table below": CLEAN + "\nFit\nslope,offset\n1.5,2\n",
    "table as wide below": CLEAN + "\nrun,a,b,c\nD,1,2,3\n",
    "table above": "gauge,length\n1,50\n2,75\n\n" + CLEAN,
    "table beside": "name,T °C,strain,y,,Fit,\nA,1250.5,-0.25,1.5,,a,b\n"
    "B,300,0.125,2,,1,2\nC,45.25,-3,0.004,,3,4\n,,,,,5,6\n",
    "values beside": CLEAN.replace(",y\n", ",y,,fit,value\n").replace(",1.5\n", ",1.5,,slope,2\n"),
    "blocks with titles": CLEAN.replace("\nC", f"\n\nBlock two\n{HEADER}\nC"),
    "means in Spanish": CLEAN + "Promedio:,531.92,-1.04,1.168\nDesv.,635.2,1.71,1.04\n",
    "settings that look like data": "6,20,0.5,Length\nDate,1.2.2020,Time,9\nScans,1\n" + CLEAN,
    "settings as wide as the table": "gain,2,3,high\nrange,1,10,auto\n" + CLEAN,
    "settings without labels": "1,2\n0.5,0.5,1,on\n\n" + CLEAN,
    "names with spaces, aligned": CLEAN.replace(",", "    "),
    "aligned below a title": "Run 7 of March\n\n" + CLEAN.replace(",", "  "),
    "header in one cell": f'"Sweep"\n3\n"  {HEADER.replace(",", "   ")}"\n{BODY}',
    "header with tabs in one cell": HEADER.replace(",", "\t") + "\n" + BODY,
    "rule below the header": f"{HEADER}\n{'-' * 30}\n{BODY}",
    "ruled title": f"=====\n Run 7\n=====\n{CLEAN}=====\n",
    "ruled sections": f"=====\n Up\n=====\n{CLEAN}=====\n Down\n=====\n{HEADER}\nD,1,2,3\n",
    "ruled pages": CLEAN.replace("\nC", f"\n*****\n{HEADER}\nC"),
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in [HEADER, ":---,---:,---,---", *BODY.split()]
    ),
    "reports side by side": "Meter,3500,|,Meter,3500,,\nArea:,410 m²/g,|,name,T °C,strain,y\n"
    + "".join(f",,|,{line}\n" for line in BODY.split()),
    "a short row of totals": CLEAN + "Total,1595.75\n",
    "totals that are out of date": CLEAN + "Total,1000,1,1\n",
    "a remark above the means": CLEAN + "Statistics of the three runs\nMean,531.9,-1.04,1.17\n",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.fixture
def read(tmp_path):
    def run(content, **form):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_frame(path, **form)

    return run


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize("form", SAME)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    assert read(SAME[form]).to_dict("list") == EXPECTED


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "N.A.", "nan", "-", "—", "?", "n.d.", "#DIV/0!"])
def test_the_usual_spellings_of_missing_are_gaps(read, gap):
    x = read(f"x,y\n{gap},1\n2.5,2\n{gap},3\n{gap},4\n")["x"]
    np.testing.assert_array_equal(x, [np.nan, 2.5, np.nan, np.nan])


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        ("3.905(2)", 3.905, None),
        ("41 ± 3", 41, None),
        ("41+/-3.5", 41, None),
        ("1.2(3)e-4", 1.2e-4, None),
        ("1.5e-3 ± 2e-4", 1.5e-3, None),
        ("(41,5 ± 3) MPa", 41.5, "MPa"),
        ("2.5×10⁻³ S/cm", 2.5e-3, "S/cm"),
        ("2 x 10^5", 2e5, None),
        ("2·10^5", 2e5, None),
        ("~7", 7, None),
        ("about 2.5", 2.5, None),
        ("10.177mV", 10.177, "mV"),
        ("−5 º C", -5, "°C"),
        ("25C", 25, "C"),
        ("10sccm", 10, "sccm"),
        ("12%", 12, "%"),
        ("160mAh/g", 160, "mAh/g"),
        ("3.5sccm", 3.5, "sccm"),
        ("$1,250.50", 1250.5, "$"),
    ],
)
def test_a_number_is_read_without_its_unit_and_its_uncertainty(cell, value, unit):
    sheet = read_sheet(pd.DataFrame({"x": [cell, None]}))
    assert sheet.is_numeric("x")
    assert (sheet.numbers("x")[0], sheet.unit("x")) == (value, unit)


@pytest.mark.parametrize(
    "cells",
    [
        "3C 4H 3C",
        "1A 1B 2A",
        "1st 2nd 3rd",
        "1a 2a 3a",
        "304L 316L 316L",
        "0.5BaTiO3 0.7BaTiO3",
        "1 2 1/2 1",
        "4 4 7 7 lab_B",
    ],
)
def test_labels_that_begin_with_a_digit_are_text(read, cells):
    rows = "".join(f"{cell},{i * i}\n" for i, cell in enumerate(cells.split()))
    assert read("kind,y\n" + rows)["kind"].tolist() == cells.split()


def test_a_row_of_units_gives_each_column_its_own(tmp_path):
    (tmp_path / "a.csv").write_text("T,ratio,y\n[K],-,in eV\n300,1.5,2\n400,2.5,3\n")
    sheet = read_sheet(tmp_path / "a.csv")
    assert list(map(sheet.unit, sheet.names)) == ["K", None, "eV"]


@pytest.mark.parametrize("marker", ["-999", "9999", "-9999.0", "999.9", "9.9e37"])
def test_a_marker_is_refused_until_an_option_settles_it(read, marker):
    content = f"x,y\n1.5,3\n{marker},1\n2.5,4\n4,1.5\n3,9\n"
    with pytest.raises(InputError, match=r'row 3, column "x": .* --missing .* --missing none'):
        read(content)
    assert read(content, missing=float(marker))["x"].mean() == 2.75
    assert read(content, missing="none")["x"][3] == float(marker)


def test_a_negative_number_across_a_row_is_a_marker(read):
    with pytest.raises(InputError, match="--missing -1 "):
        read("x,y\n13,48\n-1,-1\n17,44\n19,40\n16,46\n")


@pytest.mark.parametrize("far", ["-196", "0", "1200", "99.9"])
def test_a_real_value_far_from_the_others_is_no_marker(read, far):
    assert len(read(f"T,y\n{far},1\n{far},2\n20,3\n22,5\n25,4\n24,7\n")) == 6


def test_the_centre_point_of_a_design_is_no_row_of_means(read):
    assert len(read("a,b,y\n100,1,10.5\n200,1,20.5\n100,3,14.5\n200,3,24.5\n150,2,17.5\n")) == 5


def test_a_word_can_be_made_a_gap_after_reading():
    sheet = read_sheet(pd.DataFrame({"y": ["1,5", "Failed", "2"]}))
    np.testing.assert_array_equal(sheet.with_missing("failed").numbers("y"), [1.5, np.nan, 2])
    assert sheet.text("y")[1] == "Failed"


def test_sodium_neodymium_and_none_are_not_gaps_among_text(read):
    assert read("dopant,y\nNa,1\nNd,2\nNone,3\n")["dopant"].tolist() == ["Na", "Nd", "None"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x,y\n1,2\noops,3\n4,5\n", 'row 3, column "x": "oops" is not a number'),
        ("Title\n\nx,y\n1,2\n\n4,<0.1\n", 'row 6, column "y": "<0.1"'),
        ("name,y\na,oops\nb,3\nc,5\n", 'row 2, column "y"'),
        ("x,y\nlost,1\nlost,2\nlost,3\n7,4\n8,5\n", 'row 2, column "x"'),
        ("x,y\n12 K,1\n13 °C,2\n14 K,3\n", 'row 3, column "x": "13 °C" and "12 K" .* one unit'),
        ("x,y\n12%,1\n0.5,2\n", '"0.5" and "12%" are not in one unit'),
        ("x,y\n1,a1\nb,2\n3,4\n", r'(?s)row 3, column "x".*Also row 2, column "y"'),
        ("x,y\n1,2\n0.5-,3\n1.5-,3\n", 'row 3, column "x"'),
        ("x,y\n1,2\n10²,3\n", 'row 3, column "x"'),
        ("x,y\n1,2\n1_0,3\n", 'row 3, column "x"'),
        ("x,y\n1,2\ninf,3\n", 'row 3, column "x"'),
        ("x,y\n1,2\n1e999,3\n", 'row 3, column "x": the value is infinite'),
        ('x,y\n"1,234",2.5\n987,3\n', '"1,234" could be 1.234 or 1234; .*--decimal'),
        ("x;y\n1.234;2\n987;3\n", '"1.234" could be'),
        ("x\ty\n1.234\t2,5\n987\t3\n", '"1.234" could be'),
        ("x,y\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells and the header has 2"),
        ("x,z,y\n1,2,3\n3,4\n6,7,8\n", "row 3 has 2 cells and the header has 3"),
        ("#,T,y,notes\n1,300,5.5\n2,320,6\n", "row 2 has 3 cells and the header has 4"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "row 2"),
        ('x,y,note\n1,2,"a\n3,4,b\n', "line 2 has a quotation mark"),
        ('x,y,note\n1,2,"\n3,4,b\n5,6,"\n', "line 2 has a quotation mark"),
        ("name,x,y\nA,1,2\n\nB,broke,lost\nC,4,5\n", 'row 4, column "x"'),
        ("name,y\n,13.5\nB,lost\nC,7.5\nD,15\n", 'row 3, column "y"'),
        ("1,2\n3,4\n5,6\n", "no row of column names"),
        ("x,y\n", "no rows below"),
        ("", "empty"),
        (bytes(range(256)) * 9, "not a CSV, text or Excel file"),
        (b"PK\x03\x04 cut short", "not a workbook"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_place(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


@pytest.mark.parametrize(("decimal", "value"), [(".", 1234), (",", 1.234)])
def test_the_decimal_option_settles_a_doubt(read, decimal, value):
    assert read("x;y\n1,234;2\n987;3\n", decimal=decimal)["x"].tolist() == [value, 987]


def test_another_cell_settles_a_doubt(read):
    assert read("x;y\n1,234;2,5\n987;3\n")["x"].tolist() == [1.234, 987]
    assert read("x;y\n1,234;2\n0,987;3\n")["x"].tolist() == [1.234, 0.987]
    assert read("x,y\n1.234,2\n987,3\n")["x"].tolist() == [1.234, 987]
    assert read("x;y\n1,234;1,013.25\n987;3\n")["x"].tolist() == [1234, 987]
    assert read("x;y\n1.234;1.013,25\n987;3\n")["x"].tolist() == [1234, 987]


def test_options_settle_the_header_the_delimiter_and_the_encoding(read):
    assert read("400,410\n1,2\n3,4\n", header_row=1).columns.tolist() == ["400", "410"]
    assert read("x:y\n1:2\n", delimiter=":").to_dict("list") == {"x": [1], "y": [2]}
    assert read("масса,y\n1,2\n".encode("cp1251"), encoding="cp1251").columns[0] == "масса"
    assert read(CLEAN.encode("utf-8-sig"), encoding="utf-8-sig").to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("id,400,410,420,y\na,1,2,3,4\nb,5,6,7,8\n", ["id", "400", "410", "420", "y"]),
        ("# x y\n1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", ["x", "y"]),
        ("#,T,y,\n1,300,5.5\n2,320,6\n", ["#", "T", "y"]),
        ("# T y\n1 300 5.5\n2 320 6\n", ["#", "T", "y"]),
        (",gas,y\nA,Ar,failed\nB,N2,4\n", ["unnamed column 1", "gas", "y"]),
        ("formula,y\nBa0.5 Sr0.5 Ti O3,\nLa0.7 Sr0.3 Mn O3,\n", ["formula", "y"]),
        (",y\n0,2\n1,4\n", ["unnamed column 1", "y"]),
        ("x,x,y\n1,2,3\n4,5,6\n", ["x (1)", "x (2)", "y"]),
        ("the formula\nBaTiO3\nSrTiO3\n", ["the formula"]),
        ("formula,y\nBaTiO3,\nSrTiO3,\n", ["formula", "y"]),
        ("Ho₂ ρ,Å\n1,2\n3,4\n", ["Ho₂ ρ", "Å"]),
        ("Operator,Kim\n\nname,y\na,1\nb,2\n", ["name", "y"]),
        ("x,date\n1,1 Mar 2024\n2,02.03.2024\n", ["x", "date"]),
    ],
)
def test_unusual_headers_are_found(read, content, columns):
    frame = read(content)
    assert (frame.columns.tolist(), len(frame)) == (columns, 2)


def test_a_category_named_like_a_summary_stays(read):
    assert len(read("grade,y\naverage,1\ngood,2\ngood,3\naverage,4\n")) == 4


def test_rows_beyond_the_first_block_are_read_and_checked(read):
    body = "".join(f"{i},{i / 8}\n" for i in range(2500))
    assert read("x,y\n" + body)["y"].sum() == 2499 * 2500 / 16
    with pytest.raises(InputError, match='row 2502, column "y"'):
        read(f"x,y\n{body}7,seven\n")


def test_a_workbook_is_read_from_its_first_sheet_of_numbers(read):
    rows = [["Run 7"], [], [None, *EXPECTED], [None, None, "°C", "%", "eV"]]
    rows += [[None, *row] for row in zip(*EXPECTED.values(), strict=True)]
    content = saved(workbook(About=[["Read me"]], Data=rows, More=[["x"], [1], [2]]))
    assert read(content).to_dict("list") == EXPECTED
    assert read(content).index.tolist() == [5, 6, 7]
    assert read(content, sheet="more").to_dict("list") == {"x": [1, 2]}
    with pytest.raises(InputError, match='unknown sheet "Dta"; did you mean "Data"'):
        read(content, sheet="Dta")


def test_a_workbooks_own_numbers_keep_their_value_beside_typed_commas(read):
    content = saved(workbook(Data=[["x", "y"], [1.234, 1], ["2,5", 2]]))
    for decimal in (None, ",", "."):
        assert read(content, decimal=decimal)["x"].tolist() == [1.234, 2.5]


def test_a_merged_cell_holds_for_each_of_its_rows(read):
    book = workbook(Data=[["T", "y"], [300, 1], [None, 2], [400, 3]])
    book["Data"].merge_cells("A2:A3")
    assert read(saved(book))["T"].tolist() == [300, 300, 400]


def test_a_cell_merged_across_a_sample_holds_for_each_of_its_columns(read):
    book = workbook(Data=[["Title"], ["a", "b", "y"], [1, None, 5], [2, 3, 6]])
    book["Data"].merge_cells("A1:C1")
    book["Data"].merge_cells("A3:B3")
    assert read(saved(book))["b"].tolist() == [1, 3]


def test_a_formula_with_no_stored_value_is_named(read):
    rows = [["x", "y"], [1, "=A2*2"], [2, "=A3*2"]]
    stored_zeros = io.BytesIO()
    with xlsxwriter.Workbook(stored_zeros) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    for content in (saved(workbook(Data=rows)), stored_zeros.getvalue()):
        with pytest.raises(InputError, match='row 2, column "y": its formula has no stored value'):
            read(content)


def test_tables_past_the_limits_are_refused(read, monkeypatch):
    monkeypatch.setattr(frames, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="more than 100 cells"):
        read("x,y\n" + "1,2\n" * 600)
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="the limit is"):
        read(CLEAN)


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ",")]),
)
def test_every_digit_survives(tmp_path_factory, rows, dialect):
    frame = pd.DataFrame([*rows, (0.5, 0.5)], columns=["x", "y"])
    path = tmp_path_factory.getbasetemp() / "digits.csv"
    frame.to_csv(path, sep=dialect[0], decimal=dialect[1], index=False)
    # Some draws, such as -999, would be refused as markers of missing values.
    np.testing.assert_array_equal(read_frame(path, missing="none"), frame)


@pytest.mark.parametrize("form", ["{:.5f}", "{:.12f}", "{!r}", "{:.3e}", "{:+.0f}"])
def test_every_digit_of_a_long_column_survives(read, form):
    cells = [form.format(x) for x in np.random.default_rng(0).normal(0, 3, 40_000).tolist()]
    cells[0] = cells[20_000] = cells[-1] = "NaN"
    found = read("x,y\n" + "".join(f"{cell},1\n" for cell in cells))["x"]
    np.testing.assert_array_equal(found, list(map(float, cells)))


def test_windows_text_is_known_by_a_letter_far_down_the_file(read):
    assert read(("name,y\n" + "a,1\n" * 60_000 + "é,2\n").encode("cp1252"))["name"].iloc[-1] == "é"


def test_the_means_below_each_series_are_no_samples(read):
    series = (
        "A1,41\nA2,38\nA3,45\nMedia,41.3\nDesv,3.51\nB1,52\nB2,57\nB3,50\nMedia,53\nDesv,3.61\n"
    )
    assert read("probeta,y\n" + series)["y"].tolist() == [41, 38, 45, 52, 57, 50]


SPECIMENS = """specimen,mass,length,density,strength
S1,812,101,2.31,52.1
S2,820,100,2.36,48.3
S3,829,100,2.38,55.9
S4,808,102,2.28,0
S5,823,104,2.27,0
S6,831,100,2.39,0
"""


@pytest.mark.parametrize(
    "rows",
    [
        "Mittelwerte:,820.5,101.16666667,2.35,52.1",
        "Moyennes,820.5,101.17,2.332,52.1",
        ",820.5,101.167,2.3317,52.1",
        "Итого,4923,607,2.33,52.1",
        "平均,820.5,101.17,2.332,52.1\n偏差,9.138,1.602,0.0519,3.8",
        "Mean,820,101,2.35,52.1",
    ],
)
def test_a_row_that_summarises_only_some_columns_is_no_sample(read, rows):
    assert read(SPECIMENS + rows)["strength"].mean() == pytest.approx(26.05)


def test_the_centre_of_a_design_with_many_levels_is_a_sample():
    rng = np.random.default_rng(0)
    design = pd.DataFrame(rng.permuted(np.tile(np.arange(5, 100, 10), (6, 1)), axis=1).T / 100)
    design.loc[10] = 0.5
    assert len(read_sheet(design.assign(y=rng.normal(size=11))).rows) == 11


def test_zeros_are_a_sample_unless_they_close_a_numbered_list(read):
    rows = "".join(f"{n},{n * n + 0.5},{10 * n + 3}\n" for n in range(1, 7))
    assert len(read(f"dose,p,uptake\n{rows}0,0,0\n")) == 7
    assert len(read(f"No.,p,uptake\n{rows}0,0,0\n")) == 6
    assert len(read(f"No.,p,uptake\n{rows}0,0,0\nEnd of data\n")) == 6


@pytest.mark.parametrize(("last", "count"), [("Max,3,4", 5), ("SD,3,4", 5), ("Max,4,9", 4)])
def test_a_name_that_is_also_a_statistic_is_judged_by_its_values(read, last, count):
    assert len(read(f"name,x,y\nAnn,2.5,3\nBob,3.5,5\nEve,4,8\nTom,1,9\n{last}\n")) == count


def test_text_that_passes_for_binary_data_is_read_by_the_option_that_is_named(read):
    content = "x,y\n1,2\n3,5\n\x1a"
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding="utf-8")["y"].tolist() == [2, 5]


def test_signs_of_a_design_are_no_rule(read):
    assert len(read("a,b,c\n+,+,+\n-,-,-\n+,-,+\n")) == 3


@pytest.mark.parametrize(
    ("cell", "middle"),
    [
        ("80-120", 100),
        ("2 – 5", 3.5),
        ("0,5-0,7", 0.6),
        ("10 to 20", 15),
        ("-5..-1", -3),
        ("1~2", 1.5),
    ],
)
def test_a_range_among_numbers_is_taken_at_its_middle_if_asked(read, cell, middle):
    content = f"x;y\n12;1\n{cell};2\n35;4\n7;3\n"
    assert read(content, censored="limit")["x"].tolist() == [12, middle, 35, 7]


def test_a_column_of_ranges_is_a_category(read):
    assert read("mesh,y\n20-40,1\n40-60,2\n20-40,4\n")["mesh"][2] == "20-40"


def test_a_dropped_limit_may_have_any_unit(read):
    content = "T,yield\n40,0.21\n50,0.44\n60,0.52\n70,≥90%\n80,0.83\n45,0.47\n"
    assert read(content, censored="drop")["yield"].mean() == pytest.approx(0.494)
    with pytest.raises(InputError, match="another unit"):
        read(content, censored="limit")


@pytest.mark.parametrize("count", [1, 3, 30])
@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("added", ["", ",predicted_y,lower_y,upper_y,outside,reason\n"])
@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_suggestions_may_be_pasted_below_the_table(read, count, gap, added, form):
    pasted = "".join(f'D,{n},2,{n * n},4,1.5,7,False,"Like A, hotter."\n' for n in range(count))
    content = CLEAN + gap + (HEADER + added if added else "") + pasted + "E,1,2,3\n"
    if form == "xlsx":
        content = saved(workbook(Data=list(csv.reader(io.StringIO(content)))))
    frame = read(content)
    assert frame["y"].tolist() == [*EXPECTED["y"], *(n * n for n in range(count)), 3]

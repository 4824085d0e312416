"""An option that a refusal or a note names must work when it is given."""

import re
import shlex
import shutil
import subprocess
from itertools import combinations, product

import pytest

import heurika as hk
from heurika.cli.app import main

USUAL = ["12.5", "41.25", "3.5", "35", "60.75", "9.5", "44", "27.5"]
#: A column for each kind of cell that is refused.
KINDS = {
    "a word": ["broke"],
    "a limit": ["<0.1"],
    "a limit with no figure": ["<LOD"],
    "a limit in another unit": ["≥90%"],
    "ranges": ["80-120", "2-4", "20 to 30"],
    "a range with a unit": ["80-120 nm"],
    "ranges, limits and words": ["80-120", ">200", "lost"],
    "not detected": ["n.d."],
    "a marker": ["-999"],
    "two markers": ["-999", "9999"],
    "a marker and a word": ["-999", "lost"],
}
#: With other spellings of those kinds, which need no other options.
COLUMNS = KINDS | {
    "several words": ["broke", "lost", "see note", "broke"],
    "signs of the shell": ['5"x', "$HOME", "oh!"],
    "wide letters": ["ｌｏｓｔ", "—x"],
    "a long remark": ["the sample broke in the grips before any load was applied"],
    "two spellings of not detected": ["n.d.", "ND"],
    "a marker with decimals": ["999.9"],
    "a marker with an exponent": ["9.9e37"],
}
FILES = {
    "a doubtful comma": ("x;y\n1,234;2\n987;3\n5;7\n", {}),
    "a doubtful point": ("x;y\n1.234;2\n987;3\n5;7\n", {}),
    "a doubtful comma and a word": ("x;y\n1,234;2\n987;lost\n5;7\n8;1\n", {}),
    "a marker with a decimal comma": ("x;y\n1,5;2\n-999,9;3\n2,5;7\n4;1\n3;9\n", {}),
    "numbers for names": ("Spectra\n400,410\n1,2\n3,5\n", {}),
    "classes last": ("x,y,phase\n1,2.5,a\n4,3.1,b\n2,7.2,a\n7,1.4,b\n5,6,a\n9,2,b\n", {}),
    "a target that a shell would expand": (
        "x,cost $M,phase\n1,2.5,a\n4,3.1,b\n2,7.2,a\n7,1.4,b\n5,6,a\n9,2,b\n",
        {},
    ),
    "no perovskite": ("f,y\nNaCl,1.5\nMgO,4\nKBr,2\n", {"formula": "f", "sites": True}),
}
_OPTION = re.compile(r"""--([a-z-]+)(?: ("[^"]*"|'[^']*'|[^\s,;]*[^\s,;.]))?""")


def ways_to_follow(message):
    """The keywords for each way of taking one of the fixes that each line offers."""
    lines = []
    for line in message.splitlines():
        fixes, end = [], None
        for found in _OPTION.finditer(line):
            option = found[1], found[2] and shlex.split(found[2])[0]
            # Options that stand side by side are one fix.
            fixes.append([*fixes.pop(), option] if found.start() == end else [option])
            end = found.end() + 1
        assert fixes, line
        lines.append(fixes)
    for fixes in product(*lines):
        options = [option for fix in fixes for option in fix]
        single = {option for option in options if option[0] != "missing"}
        if len(single) == len(dict(single)):  # no option has two values
            keywords = {"missing": [value for name, value in options if name == "missing"]}
            yield keywords | dict(_keyword(*option) for option in single)


def _keyword(name, value):
    if name.startswith("no-"):
        return name.removeprefix("no-"), False
    return name.replace("-", "_"), int(value) if name == "header-row" else value


def assert_hints_work(path, **given):
    with pytest.raises(hk.InputError) as refusal:
        hk.read_table(path, **given)
    ways = list(ways_to_follow(str(refusal.value)))
    assert ways
    for keywords in ways:
        assert len(hk.read_table(path, **(given | keywords)).y) > 1


def table_with(path, descriptor, target):
    x, y = [*USUAL, *descriptor, *USUAL], [*target, *USUAL[::-1], *USUAL]
    path.write_text("x\ty\n" + "".join(f"{a}\t{b}\n" for a, b in zip(x, y, strict=False)), "utf-8")
    return path


@pytest.mark.parametrize("kind", COLUMNS)
def test_each_fix_for_a_column_works_at_once(tmp_path, kind):
    assert_hints_work(table_with(tmp_path / "a.tsv", [], COLUMNS[kind]), target="y")


def test_one_message_mends_any_two_columns(tmp_path):
    for descriptor, target in combinations(KINDS.values(), 2):
        assert_hints_work(table_with(tmp_path / "a.tsv", descriptor, target), target="y")


@pytest.mark.parametrize("kind", FILES)
def test_each_fix_for_a_file_works_at_once(tmp_path, kind):
    content, given = FILES[kind]
    (tmp_path / "a.csv").write_text(content)
    assert_hints_work(tmp_path / "a.csv", **given)


@pytest.mark.parametrize("between", ["\n", "\nFit\n", "\nFit\n\nof March\n", "====\nFit\n====\n"])
def test_the_note_on_another_table_names_its_header(tmp_path, between):
    path = tmp_path / "a.csv"
    path.write_text(f"x,y\n1,2.5\n2,4\n4,7\n5,1\n{between}slope,offset\n1.5,2\n3.5,7\n")
    (note,) = (note for note in hk.read_table(path).notes if "Another table" in note)
    (keywords,) = ways_to_follow(note)
    assert hk.read_table(path, **keywords).y.tolist() == [2, 7]


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
@pytest.mark.parametrize("kind", [*COLUMNS, *(kind for kind in FILES if not FILES[kind][1])])
def test_the_first_fix_works_when_pasted_into_a_shell(tmp_path, capsys, kind):
    path = table_with(tmp_path / "a.txt", [], COLUMNS.get(kind, []))
    if kind in FILES:
        path.write_text(FILES[kind][0])
    assert main(["describe", str(path)]) == 2
    fixes = re.compile(f"(?:{_OPTION.pattern} ?)+")
    pasted = " ".join(fixes.search(line)[0] for line in capsys.readouterr().err.split("Also"))
    passed = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {pasted}"], encoding="utf-8")
    assert main(["describe", str(path), *passed.splitlines()]) == 0

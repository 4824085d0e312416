"""The manual's code runs as written: a page at a time, in order, in an empty folder."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
run = runpy.run_path(DOCS / "run_pages.py")["run"]


def pages():
    for page in [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]:
        if re.search("^```(python|sh)$", page.read_text(encoding="utf-8"), re.MULTILINE):
            slow = page.parent.name == "tutorials" or page.name == "coming-from.md"
            yield pytest.param(page, id=page.name, marks=[pytest.mark.thorough] if slow else [])


@pytest.mark.parametrize("page", list(pages()))
def test_a_page_runs(page):
    text, figures = run(page)
    assert "```text\n```" not in text, "a block that is shown with output printed nothing"
    assert [path for path in figures if not path.exists()] == []


def test_a_page_gets_the_output_and_figures_of_its_code(tmp_path):
    template = (
        '```text title="n.txt"\n6\n```\n\n'
        "```sh\ncat n.txt\n```\n\n```text\n{}\n```\n\nProse.\n\n```text\nkept\n```\n\n"
        "```python\nfrom matplotlib.figure import Figure\nprint(6 * 7)\nFigure()\n```\n\n"
        "```text\n{}\n```\n\n![Nothing](empty.png)\n"
    )
    page = tmp_path / "page.md"
    page.write_text(template.format("stale", "stale"))
    text, figures = run(page)
    assert text == template.format(6, 42)
    assert figures[tmp_path / "empty.png"].startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "text", ["```sh\nfalse\ntrue\n```\n", "<!-- fails -->\n```sh\ntrue\n```\n"]
)
def test_a_command_that_ends_otherwise_than_its_page_says_is_an_error(text, tmp_path):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(RuntimeError, match="status"):
        run(tmp_path / "page.md")


def test_every_page_is_in_the_menu():
    listed = re.findall(r"[\w/-]+\.md", (ROOT / "mkdocs.yml").read_text())
    assert sorted(listed) == sorted(p.relative_to(DOCS).as_posix() for p in DOCS.rglob("*.md"))


def test_every_public_name_loads_by_itself():
    code = "import heurika as hk; hk.solvers, hk.operators, [getattr(hk, n) for n in hk.__all__]"
    subprocess.run([sys.executable, "-c", code], check=True)

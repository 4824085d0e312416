"""Run the code of Markdown pages, and write its output and figures into them.

    python docs/run_pages.py README.md docs/tuning.md

A page's ``python`` and ``sh`` blocks run in order, in a folder that has only the CSV files beside
the page. The output is stored in the Markdown, so that it shows in the repository as on the site.

* A ``text`` block straight after a code block holds what that block prints.
* An image straight after those holds the figure that is the block's last expression.
* A block with ``title="name"`` is saved under that name, and not run.
* A block after the line ``<!-- fails -->`` must exit with an error. Any other must not.
"""

import ast
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from unittest.mock import patch

from heurika.cli.app import main

BLOCK = re.compile(
    r"^(?P<fails><!-- fails -->\n)?"
    r'```(?P<language>\w+)(?: title="(?P<file>[^"]+)")?\n(?P<code>(?s:.*?))^```\n'
    r"(?:\n```text\n(?P<output>(?s:.*?))^```\n)?"
    r"(?:\n!\[[^]]*\]\((?P<image>[^)]+)\))?",
    re.MULTILINE,
)
PLAIN_COMMANDS = re.compile(r"(heurika [^\n|<>$&\\]*\n)+")


class Session:
    """One reader, working through a page in the current folder."""

    def __init__(self):
        self.namespace = {"__name__": "__main__"}
        self.has_saved_files = False

    def save(self, name, content):
        Path(name).write_text(content, encoding="utf-8")
        self.has_saved_files = True

    def python(self, code):
        """What the code prints, and the value of its last expression."""
        statements = ast.parse(code).body
        last = statements.pop().value if isinstance(statements[-1], ast.Expr) else None
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(ast.Module(statements, []), "<page>", "exec"), self.namespace)
            value = last and eval(compile(ast.Expression(last), "<page>", "eval"), self.namespace)
        return printed.getvalue(), value

    def shell(self, code):
        """What the commands print, and their exit status."""
        # This process has the libraries loaded, but would not see a module that has been edited.
        if PLAIN_COMMANDS.fullmatch(code) and not self.has_saved_files:
            with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
                statuses = [main(shlex.split(line, True)[1:]) for line in code.splitlines()]
            return printed.getvalue(), max(statuses)
        with TemporaryFile("w+", encoding="utf-8") as printed:
            status = subprocess.call(["bash", "-ec", code], stdout=printed, stderr=printed)
            printed.seek(0)
            return printed.read(), status


def environment(folder):
    """The commands are this Python's, and pip installs into the page's folder, offline."""
    packages = str(folder / ".packages")
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join(filter(None, [packages, os.getenv("PYTHONPATH")])),
        "PYTHONUNBUFFERED": "1",  # so that warnings stay in their place among the other lines
        "PIP_TARGET": packages,
        "PIP_NO_DEPS": "1",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards
        "PIP_ROOT_USER_ACTION": "ignore",
    }


def run(page):
    """The page's text with fresh output, and its figures by their paths."""
    session, figures = Session(), {}

    def refreshed(block):
        if block["file"]:
            session.save(block["file"], block["code"])
            return block[0]
        if block["language"] == "python":
            printed, value = session.python(block["code"])
            if block["image"]:
                figures[page.parent / block["image"]] = as_png(value)
        elif block["language"] == "sh":
            printed, status = session.shell(block["code"])
            if bool(status) != bool(block["fails"]):
                raise RuntimeError(f"{page.name}: status {status} from\n{block['code']}{printed}")
        else:
            return block[0]
        if block["output"] is None:
            return block[0]
        start, end = (place - block.start() for place in block.span("output"))
        return block[0][:start] + tidy(printed) + block[0][end:]

    with TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for table in page.parent.glob("*.csv"):
            shutil.copy(table, folder)
        text = page.read_text(encoding="utf-8")
        with (
            chdir(folder),
            patch.dict(os.environ, environment(folder)),
            patch.object(sys, "path", [str(folder), *sys.path]),
        ):
            return BLOCK.sub(refreshed, text).replace(f"{folder}{os.sep}", ""), figures


def tidy(printed):
    """Without stray spaces, or the notice that only a first run prints."""
    lines = printed.strip("\n").splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines if not line.startswith("Compiling "))


def as_png(figure):
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=120, metadata={"Software": None})
    return content.getvalue()


if __name__ == "__main__":
    for page in (Path(name).resolve() for name in sys.argv[1:]):
        print("Running", page.name)
        text, figures = run(page)
        page.write_text(text, encoding="utf-8")
        for path, content in figures.items():
            path.write_bytes(content)

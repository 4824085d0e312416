"""Cells in a real Jupyter kernel, with no magic and no pyplot unless a test says so."""

import base64
import io
import os
import signal
import threading
import time

import psutil
import pytest
from matplotlib.image import imread
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

pytestmark = pytest.mark.thorough

START = """
import heurika as hk, numpy as np, pandas as pd, pathlib, sys, time

def bowl(x):
    return float(((x - 1) ** 2).sum())

class Hop(hk.Optimizer):
    name = "hop"

    def search(self, task):
        while True:
            yield task.rng.uniform(-1, 1, (8, task.dimensions))

BOX = [(-5, 5)] * 2
X = np.random.default_rng(0).uniform(size=(30, 2))
y = np.sin(3 * X[:, 0]) + X[:, 1]
"""
RESULTS = {
    "search": 'hk.minimize(bowl, BOX, optimizer="de", budget=200)',
    "front": "hk.minimize(lambda x: (x[0], bowl(x)), BOX, objectives=2, budget=200)",
    "tuning": 'hk.tune("krr", X, y, budget=5, cv=2)',
    "comparison": 'hk.compare(["krr"], X, y, budget=5, cv=2)',
    "benchmark": 'hk.benchmark([Hop(), "de"], "engineering", runs=2, budget=99, workers=1)',
    "plan": 'hk.suggest(pd.DataFrame({"a": X[:, 0], "y": y}), maximize="y", count=2)',
}


class Kernel:
    def __init__(self, folder):
        self.client = NotebookClient(new_notebook(), timeout=120, allow_errors=True)
        self.client.km = self.client.create_kernel_manager()
        self.client.km.transport, self.client.km.ip = "ipc", str(folder / "k")
        environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        self._running = self.client.setup_kernel(cwd=folder, env=environment, cleanup_kc=True)

    def __enter__(self):
        self._running.__enter__()
        self.client.reset_execution_trackers()
        assert self.run(START) == []
        return self

    def __exit__(self, *error):
        self._running.__exit__(*error)

    def run(self, code):
        cells = self.client.nb.cells
        cells.append(new_code_cell(code))
        return self.client.execute_cell(cells[-1], len(cells) - 1).outputs

    def printed(self, code):
        outputs = self.run(code)
        assert {output.output_type for output in outputs} == {"stream"}, outputs
        return "".join(output.text for output in outputs)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("k")) as running:
        yield running


def images(outputs):
    return [imread(io.BytesIO(base64.b64decode(each.data["image/png"]))) for each in outputs]


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_shows_as_a_summary_and_its_plot_as_one_opaque_image(kernel, kind):
    [summary] = kernel.run(f"result = {RESULTS[kind]}\nresult")
    assert 'class="verdict"' in summary.data["text/html"]
    [image] = images(kernel.run("result.plot()"))
    assert image[..., 3].min() == 1
    assert image[..., :3].std() > 0.02
    assert kernel.printed('print("matplotlib.pyplot" in sys.modules)') == "False\n"


def test_a_figure_shows_once_beside_pyplot_and_from_a_loop(tmp_path):
    with Kernel(tmp_path) as kernel:
        kernel.run(f"result = {RESULTS['search']}")
        assert len(images(kernel.run("for _ in range(2): result.plot().show()"))) == 2
        assert len(images(kernel.run("import matplotlib.pyplot as plt; plt.plot([1, 2]);"))) == 1
        assert len(images(kernel.run("result.plot()"))) == 1
        assert kernel.run("figure = result.plot()") == []


def test_progress_is_a_bar_without_widgets(kernel):
    shown = kernel.printed("hk.minimize(bowl, BOX, optimizer=Hop(), budget=80, progress=True);")
    assert "100%" in shown.split("\r")[-1]
    assert "ipywidgets" not in shown


def test_an_interrupted_search_ends_its_workers_and_a_new_kernel_resumes_it(tmp_path):
    search = """
def slow(x):
    time.sleep(0.05)
    pathlib.Path(f"call {x[0]}").touch()
    return bowl(x)

def search(budget):
    return hk.minimize(slow, BOX, optimizer=Hop(), budget=budget, workers=2, journal="search.db")
"""

    def interrupt():
        deadline = time.monotonic() + 60
        while len(list(tmp_path.glob("call *"))) < 20 and time.monotonic() < deadline:
            time.sleep(0.05)
        workers.extend(psutil.Process(kernel.client.km.provisioner.pid).children())
        os.killpg(kernel.client.km.provisioner.pgid, signal.SIGINT)  # as the stop button does

    workers = []
    with Kernel(tmp_path) as kernel:
        kernel.run(search)
        threading.Thread(target=interrupt).start()
        [error] = kernel.run("search(100_000)")
        assert error.ename == "Interrupted"
        assert "sys.last_value.result" in "".join(error.traceback)
        done = int(kernel.printed("print(sys.last_value.result.evaluations)"))
        assert done >= 8
        assert len(psutil.wait_procs(workers, timeout=2)[0]) >= 2
    with Kernel(tmp_path) as kernel:
        kernel.run(search)
        resumed = f"result = search({done + 50}); print(result.reused, result.evaluations)"
        reused, evaluations = map(int, kernel.printed(resumed).split())
        assert reused >= done
        assert evaluations == done + 50
        [error] = kernel.run("def bowl(x): return 0.0\nsearch(10)")
        assert "other code" in error.evalue

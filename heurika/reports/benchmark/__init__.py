"""The folder of a benchmark's report. Writing it again loses no run, and no edit of the user's."""

import hashlib
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from heurika.bench.store import STORE, Store
from heurika.datasets.writing import claim_outputs, write_files
from heurika.reports.layout import as_html
from heurika.reports.showing import REPORT

if TYPE_CHECKING:
    from heurika.bench.results import Benchmark

#: The files of every benchmark, by which a folder is known to hold a report.
FILES = (REPORT, "settings.json", "runs.csv", "summary.csv", "section.tex", "references.bib")
#: Where a file goes that is in the way, and is not as it was written.
EDITED = "edited"


def write_benchmark(result: "Benchmark", folder: str | Path, *, force: bool = False) -> None:
    """Write ``report.html``, a paper's section with its tables and figures, and every run.

    >>> import tempfile, heurika as hk
    >>> bowl = hk.Problem("bowl", lambda x: (x[0] - 3) ** 2, [(0, 10)], optimum=0)
    >>> result = hk.benchmark(["random"], [bowl], runs=2, budget=20, workers=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_benchmark(result, folder)
    ...     Path(folder, "section.tex").exists(), hk.read_benchmark(folder).setup.runs
    (True, 2)
    """
    claim_outputs(folder := Path(folder).expanduser(), FILES, force)
    with Store.writing(folder / STORE) as store:
        publish(result, folder, store, force)


def publish(result: "Benchmark", folder: Path, store: Store, force: bool = False) -> list[str]:
    """Bring the report and its store up to date, and return where any files were set aside.

    Unless ``force``, an edited file stays as long as the results in it do.
    """
    from heurika.reports.benchmark.page import page

    written = store.record("files", dict[str, str]) or {}
    described = page(result)
    files = described.files() | {REPORT: as_html(described)}
    digests = {name: _digest(content) for name, content in files.items()}
    names = files.keys() | {name for name in written if Path(name).name == name}
    present = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    aside = {}
    for name, content in present.items():
        if written.get(name, "") == digests.get(name) and not force:
            del files[name]
        elif _digest(content) not in (written.get(name), digests.get(name)):
            aside[_free_place(folder, name)] = content
    write_files(folder, aside | files, stale=present.keys() - digests.keys())
    store.save_record("files", digests)
    store.save(result.stored, replace=force)
    store.add_versions(result.setup.versions)
    store.save_setup(result.setup)
    return sorted(aside)


def _digest(content: bytes | str) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def _free_place(folder: Path, name: str) -> str:
    places = (f"{EDITED}/{f'{number}-' * (number > 1)}{name}" for number in count(1))
    return next(place for place in places if not (folder / place).exists())

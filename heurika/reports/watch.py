"""How a search stands, read from its journal: the best, the rate, the time left and the curve."""

from dataclasses import replace
from pathlib import Path
from time import time

import numpy as np

from heurika.core.errors import InputError
from heurika.core.result import Result
from heurika.core.wording import duration, shown
from heurika.plugins.lookup import get_optimizer
from heurika.reports import search
from heurika.reports.page import Page, Section
from heurika.running.journal.file import JournalFile
from heurika.running.journal.log import stored_logs

_WIDTH, _BARS = 40, np.array(list("▁▂▃▄▅▆▇█"))
_WRITES = "SELECT time + 0, count(*) FROM trials WHERE time GROUP BY 1 ORDER BY 1 DESC LIMIT 200"


def status(path: Path) -> tuple[Result, Page]:
    """The journal's latest search, from a copy in memory. No lock is taken."""
    with JournalFile.reading(path) as journal:
        if not (logs := list(stored_logs(journal))):
            raise InputError(f'the journal "{path}" holds no search yet')
        _, log = max(reversed(logs), key=lambda each: each[1].last_segment())
        trials, makers = log.trials(), log.made_by()
        plan = {"budget": 0, "seed": 0} | journal.last_settings()
        times, counts = np.reshape(journal.read(_WRITES), (-1, 2)).T
        is_asked = journal.read("SELECT 1 FROM proposals LIMIT 1")
    left = plan["budget"] - len(trials)
    # SQLite removes this file when the last connection closes. Ask and tell keep none open.
    running = left > 0 if is_asked else Path(f"{path.expanduser().resolve()}-wal").exists()
    # A journal names no code to run, so the default stands in for its optimizer.
    reason = "running" if running else "stopped"
    result = Result(trials, get_optimizer("auto"), plan["budget"], plan["seed"], reason)
    count = f"{len(trials):,} of {plan['budget']:,} trials" if plan["budget"] else "No trials yet"
    result.made_by, lines = makers, [count]
    pace = {"budget": plan["budget"]}
    if len(gaps := np.sort(-np.diff(times))):
        each = np.minimum(gaps, gaps[-2:][0]).sum() / counts[:-1].sum()  # the longest is a pause
        lines[0] += f", {duration(each)} each, the last {duration(time() - times[0])} ago"
        lines[0] += f"; about {duration(each * left)} left" * (running and left > 0)
        pace |= {"seconds_a_trial": each, "seconds_left": each * max(left, 0)}
    if result.feasible and not trials.directions[1:]:
        best = (best := trials.best_so_far())[~np.isnan(best)]
        best = best[np.linspace(0, len(best) - 1, _WIDTH).astype(int)]
        heights = np.log(best) if best.min() > 0 else best
        bars = _BARS[np.interp(heights, (heights.min(), heights.max()), (0, 7)).round().astype(int)]
        lines.append(f"The best so far: {shown(best[0])} {''.join(bars)} {shown(best[-1])}")
    page = search.page(result)
    sections = [*page.sections, Section("Progress", lines)]
    return result, replace(page, sections=sections, data=lambda: page.data() | pace)

"""The summary of what `bag` found."""

from heurika.anomaly.distributions import Bags
from heurika.report.page import Page, Section


def summary(bags: Bags) -> Page:
    rows = bags.summary.sort_values("error", ascending=False, kind="stable")
    sections = [Section("Each row's predictions, the largest error first", [rows])]
    return Page("Out-of-bag predictions", f"{bags!r}.", sections)

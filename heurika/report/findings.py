"""The summary of a component's checks."""

import pandas as pd

from heurika.report.page import Page, Section
from heurika.testing.findings import Findings


def summary(findings: Findings) -> Page:
    checks = pd.DataFrame(findings, columns=["check", "status", "detail"])
    faults = [each for each in findings if each.mend]
    return Page(
        "Checks",
        f"{findings.verdict}.",
        [Section("Findings", [checks])],
        tone="caution" if faults else "good",
        warnings=[f"{each.check}: {each.detail}. To mend it, {each.mend}." for each in faults],
    )

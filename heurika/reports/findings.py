"""The page of a component's checks."""

from heurika.reports.page import Page, Section
from heurika.testing.findings import Findings


def page(findings: Findings) -> Page:
    checks = {
        key: [getattr(each, key) for each in findings] for key in ("check", "status", "detail")
    }
    faults = [each for each in findings if each.mend]
    return Page(
        "Checks",
        f"{findings.verdict}.",
        [Section("Findings", [checks])],
        brief="\n".join([*map(str, findings), findings.verdict]),
        tone="caution" if faults else "good",
        warnings=[f"{each.check}: {each.detail}. To mend it, {each.mend}." for each in faults],
    )

"""The summary of what `describe` found."""

import pandas as pd

from heurika.core.wording import listed
from heurika.datasets.description import Description
from heurika.report.page import Page, Section


def summary(found: Description) -> Page:
    tallies = {
        name: listed(f"{level} ({count:,})" for level, count in counts.items())
        for name, counts in found.categories.items()
    }
    categories = pd.Series(tallies, name="values").rename_axis("column").to_frame()
    descriptors = len(found.statistics) - 1 + len(categories)
    return Page(
        f"Statistics of {found.statistics.index[0]} and its descriptors",
        f"{found.rows:,} rows and {descriptors:,} descriptor{'s' * (descriptors != 1)}.",
        [
            Section("Numbers", [found.statistics]),
            Section("Categories", [categories] if tallies else []),
        ],
        tone="caution" if found.warnings else "neutral",
        warnings=found.warnings,
    )

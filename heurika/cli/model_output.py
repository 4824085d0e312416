"""Predictions as the commands print them, with what a reader must know of them."""

import math
from typing import TYPE_CHECKING

from heurika.cli.printing import print_table

if TYPE_CHECKING:
    import pandas as pd

    from heurika.models.model import Model


def print_predictions(model: "Model", table: "pd.DataFrame", level: float) -> None:
    """Print rows that end in the columns of `Model.predict_interval`, and say what those mean."""
    header = [table.index.name or "", *table.columns[:-5], model.target, "lower", "upper", ""]
    print_table(
        header, [(*row[:-2], row[-1] and f"outside: {row[-1]}") for row in table.itertuples()]
    )
    print("", *remarks(model, table, level), sep="\n")


def remarks(model: "Model", table: "pd.DataFrame", level: float) -> list[str]:
    """What a reader must know of these predictions."""
    reach, share = model.reach(level), f"{100 * level:g}%"
    if math.isnan(reach):
        said = ["There are no intervals, since the model was tuned without outer folds."]
    elif math.isinf(reach):
        count = model.group_count or len(model.training)
        what = "groups of rows" if model.group_count else "training rows"
        highest = math.floor(100 * count / (count + 1)) / 100
        said = [f"{count} {what} are too few for {share} intervals; --level {highest} has some."]
    else:
        what = "samples from new groups" if model.group_count else "new samples"
        said = [f"The intervals hold {share} of {what} like the training rows."]
    if count := int(table["outside"].sum()):
        verb = "lies" if count == 1 else "lie"
        said.append(
            f"{count} of {len(table)} {verb} outside the training data; expect larger errors."
        )
    if (
        model.score
        and model.baseline
        and (model.score["rmse"] or 0) >= (model.baseline["rmse"] or 0)
    ):
        said.append("On held-out rows this model did no better than predicting the mean.")
    return said

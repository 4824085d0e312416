"""Why each experiment is suggested, in plain words."""

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.wording import listed, row_name, shown
from heurika.planning.experiments import Experiments

SPREAD = "Spreads the experiments, since the results do not yet show a trend."
#: A setting differs from another if by this share of the range that was tried.
_NOTICEABLE = 0.1


def reasons(
    experiments: Experiments,
    chosen: pd.DataFrame,
    forecast: tuple[Floats, Floats, Floats],
    explore: bool,
) -> list[str]:
    """A sentence or two for each row of ``chosen``."""
    value, lower, upper = forecast
    losses = _losses(experiments, value)
    targets = [
        np.inf * -goal.sign if goal.value is None else goal.value for goal in experiments.goals
    ]
    hopes = _losses(experiments, np.clip(targets, np.fmin(lower, value), np.fmax(upper, value)))
    if len(experiments.goals) > 1:
        return [_trade_off(experiments, *each, explore) for each in zip(losses, hopes, strict=True)]
    best = int(np.nanargmin(experiments.losses))
    record, lowest = (
        f"the best so far ({shown(float(experiments.results[best, 0]))})",
        experiments.losses[best, 0],
    )
    said = []
    changes = _changes(experiments, chosen, best)
    for place, (loss, hope) in enumerate(zip(losses[:, 0], hopes[:, 0], strict=True)):
        if not explore:
            why = "Among the best predicted." if place else "The best predicted."
        elif loss < lowest:
            why = f"Predicted to beat {record}."
        elif hope < lowest:
            why = f"Uncertain enough that it may beat {record}."
        else:
            why = f"Unlikely to beat {record}, but the most promising that is left."
        said.append(why + changes[place])
    return said


def _losses(experiments: Experiments, values: Floats) -> Floats:
    return np.column_stack(
        [goal.loss(y) for goal, y in zip(experiments.goals, values.T, strict=True)]
    )


def _trade_off(experiments: Experiments, loss: Floats, hope: Floats, explore: bool) -> str:
    known = experiments.losses[experiments.measured]
    beaten = np.mean(known > loss, axis=0)
    favoured = experiments.goals[int(beaten.argmax())].name
    side = "balancing the goals" if np.ptp(beaten) < 0.2 else f"favouring {favoured}"
    if not (known <= loss).all(axis=1).any():
        return f"Predicted to extend the Pareto front, {side}."
    if explore and not (known <= hope).all(axis=1).any():
        return f"Uncertain enough that it may extend the Pareto front, {side}."
    return f"Near the Pareto front, {side}."


def _changes(experiments: Experiments, chosen: pd.DataFrame, best: int) -> list[str]:
    """How each differs from the best experiment, where that is quickly said."""
    changes: list[list[str]] = [[] for _ in range(len(chosen))]
    for name, tried in experiments.settings.items():
        cells, before = tried.to_numpy(), tried.iat[best]
        numeric = cells.dtype.kind == "f"
        span = np.fmax.reduce(cells) - np.fmin.reduce(cells) if numeric else 0
        for change, now in zip(changes, chosen[name].tolist(), strict=True):
            if numeric and abs(now - before) > _NOTICEABLE * span:
                change.append(f"{'higher' if now > before else 'lower'} {name}")
            elif not numeric and now != before and not (pd.isna(now) and pd.isna(before)):
                change.append(f"another {name}")
    row = row_name(experiments.settings.index[best])
    most = min(3, experiments.settings.shape[1] - 1)

    def worded(change: list[str]) -> str:
        if not change:
            return f" Close to {row}."
        return f" Like {row}, with {listed(change)}." if len(change) <= most else ""

    return list(map(worded, changes))

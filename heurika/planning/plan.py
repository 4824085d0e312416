"""What `suggest` returns: the chosen settings, what is predicted for them, and why."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Mask
from heurika.core.display import Plottable
from heurika.core.errors import InputError
from heurika.core.wording import listed, row_name, shown
from heurika.datasets.reading.sheet import ROW
from heurika.optimizers.bayes.model import Response
from heurika.planning.candidates import CandidateList
from heurika.planning.experiments import CHANCE, FORECASTS, OUTSIDE, REASON, Experiments
from heurika.planning.forecast import Forecast
from heurika.planning.search import CandidateSpace

_SURVEY = 8_000
#: A setting differs from another if by this share of the range that was tried.
_NOTICEABLE = 0.1
_LOW_CHANCE = 0.25


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Plottable, page="plan"):
    """The next experiments.

    Attributes:
        table: A row a suggestion, best first: its settings; for each goal and each result with a
            limit, ``predicted_NAME`` and a 90% interval from ``lower_NAME`` to ``upper_NAME``; the
            ``chance`` that it does not fail and all such limits hold; whether it lies ``outside``
            what was measured; and its ``reason``.
        notes: The kind of each column, how the table was read, and where it looked.
        seed: Repeats these suggestions.

    >>> import heurika as hk
    >>> plan = hk.suggest(maximize="yield", space={"gas": ["Ar", "N2"]}, count=2, seed=0)
    >>> sorted(plan.settings["gas"]), plan.verdict
    (['Ar', 'N2'], 'There is no model yet: it needs results that differ.')
    """

    table: pd.DataFrame
    notes: tuple[str, ...]
    seed: int
    forecast: Forecast = field(kw_only=True)
    _among: CandidateList | CandidateSpace = field(kw_only=True)

    @property
    def beats_baseline(self) -> bool:
        """Whether the model has been shown to beat predicting the mean, for every goal."""
        return all(beats for beats, _ in self.forecast.verdicts)

    @property
    def verdict(self) -> str:
        """The same in words, with the errors."""
        goals, said = self.experiments.goals, [words for _, words in self.forecast.verdicts]
        if len(set(said)) == 1:
            return said[0]
        return " ".join(f"{goal.name}: {words}" for goal, words in zip(goals, said, strict=True))

    @property
    def experiments(self) -> Experiments:
        """Those so far."""
        return self.forecast.experiments

    @property
    def settings(self) -> pd.DataFrame:
        """The suggestions' settings alone, with the columns that follow from them."""
        first = self.table.columns.get_loc(f"{FORECASTS[0]}_{self.experiments.goals[0].name}")
        return self.table.iloc[:, :first]

    @property
    def predicted(self) -> list[Hashable]:
        """The results that are predicted: the goals, and then the others that have limits."""
        return [n for n in self.experiments.results if f"{FORECASTS[0]}_{n}" in self.table]

    @property
    def is_named(self) -> bool:
        """Whether the index of ``table`` holds the candidates' sample IDs."""
        return self.table.index.name not in (None, ROW, *self.table)

    def sheet(self) -> pd.DataFrame:
        """The suggestions as rows to paste below the table: its columns, then the predictions.

        The results are left empty, to be filled in at the bench.
        """
        sheet = self.table.reset_index(drop=not self.is_named)
        first = sheet.columns[: self.is_named + self.settings.shape[1]]
        for name in self.predicted:
            _, lower, upper = own = [f"{prefix}_{name}" for prefix in FORECASTS]
            if upper in sheet and 0 < (width := (sheet[upper] - sheet[lower]).min()) < math.inf:
                sheet[own] = sheet[own].round(2 - math.floor(math.log10(width)))
        made = self.experiments
        order = [*(made.sheet.names if made.sheet else ()), *first, *made.results, *sheet]
        derived = list(made.classes)
        sheet = sheet.reindex(columns=list(dict.fromkeys(order))).drop(columns=derived)
        return sheet.round(dict.fromkeys([CHANCE, *(f"predicted_{name}" for name in derived)], 2))

    def survey(self) -> pd.DataFrame:
        """Allowed settings from all over, with the model's predictions and its ``chance``."""
        rows = self._among.sample(_SURVEY).reset_index(drop=True)
        return rows.assign(**self.forecast.predict(rows))


def described(chosen: pd.DataFrame, forecast: Forecast, explore: bool) -> pd.DataFrame:
    """A plan's table: the settings, in the order of the lab's, with what is predicted and why."""
    experiments = forecast.experiments
    chosen = experiments.with_fixed(chosen, experiments.fixed)
    headings = experiments.sheet.names if experiments.sheet else experiments.settings
    order = [*filter(chosen.__contains__, headings), *chosen]
    columns = {name: _plain(chosen[name]) for name in dict.fromkeys(order)}
    spread = "Spreads the experiments, since the results do not yet show a trend."
    predicted = forecast.predict(chosen)
    own: dict[str, object] = {**predicted, OUTSIDE: True, REASON: spread}
    if forecast.informed:
        reasons = _reasons(experiments, forecast.eligible, chosen, predicted, explore)
        warning = np.where(predicted.get(CHANCE, 1) < _LOW_CHANCE, " But its chance is low.", "")
        own |= {OUTSIDE: forecast.outside(chosen), REASON: np.char.add(reasons, warning).tolist()}
    for name in own.keys() & columns.keys():
        raise InputError(
            f'a setting is named "{name}", as a column of the suggestions is; rename it'
        )
    return pd.DataFrame(columns | own, chosen.index)


def _plain(cells: pd.Series) -> np.ndarray:
    """Whole numbers without a decimal point, and text as text."""
    values = np.asarray(cells)
    whole = values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any()
    return values.astype(int) if whole else values


def _reasons(
    experiments: Experiments,
    eligible: Mask,
    chosen: pd.DataFrame,
    predicted: dict[str, Floats],
    explore: bool,
) -> list[str]:
    """A sentence or two for each row of ``chosen``."""
    if not eligible.any():
        return ["The most promising; no experiment so far meets all that is asked."] * len(chosen)
    goals = experiments.goals
    if len(goals) == 1 and experiments.classes:
        return ["Among the most promising."] * len(chosen)
    headings = ([f"{prefix}_{goal.name}" for goal in goals] for prefix in FORECASTS)
    value, lower, upper = (pd.DataFrame(predicted, columns=h).to_numpy(float) for h in headings)
    ideal = [np.inf * -goal.sign if goal.match is None else goal.match for goal in goals]
    losses = experiments.losses(value)
    hopes = experiments.losses(np.clip(ideal, np.fmin(lower, value), np.fmax(upper, value)))
    known = experiments.losses(experiments.values[eligible])
    if goals[1:]:
        aim, details = "extend the Pareto front", [_side(goals, known, loss) for loss in losses]
    else:
        best = np.flatnonzero(eligible)[known.argmin()]
        which = "best" if eligible[experiments.measured].all() else "best allowed"
        aim = f"beat the {which} so far ({shown(float(experiments.values[best, 0]))})"
        details = _changes(experiments, chosen, best)
    likely = np.broadcast_to(predicted.get(CHANCE, 1), len(chosen)) >= 0.5

    def why(place: int) -> str:
        if not explore:
            return f"{'Among the' if place else 'The'} best predicted of those not yet made."
        if likely[place] and not (known <= losses[place]).all(axis=1).any():
            return f"Predicted to {aim}."
        if not (known <= hopes[place]).all(axis=1).any():
            return f"Uncertain enough that it may {aim}."
        return f"Unlikely to {aim}, but the most promising that is left."

    return [why(place) + detail for place, detail in enumerate(details)]


def _side(goals: list[Response], known: Floats, loss: Floats) -> str:
    """Which goal it favours, by the share of the experiments that it beats in each."""
    beaten = np.mean(known > loss, axis=0)
    favoured = goals[int(beaten.argmax())].name
    return " It balances the goals." if np.ptp(beaten) < 0.2 else f" It favours {favoured}."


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

"""`suggest`: the next experiments, from the table of those so far."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any, TypeAlias, Unpack

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError, check_options, naming_keywords, unknown, whole_number
from heurika.core.loop import resolve_seed
from heurika.core.space import Space
from heurika.core.wording import listed
from heurika.datasets.reading.headings import match as match_name
from heurika.datasets.reading.tables import Options
from heurika.optimizers.bayes.model import MEASURED, ROUGH, Response
from heurika.optimizers.bayes.search import untried
from heurika.planning.candidates import CandidateList, Candidates, column_kinds, read_candidates
from heurika.planning.experiments import Experiments, Source, read_experiments
from heurika.planning.features import Features
from heurika.planning.forecast import Forecast
from heurika.planning.goals import Bounds, Constraints, Matches, Names, bounds_of, each_of, goals_of
from heurika.planning.plan import Plan, described
from heurika.planning.search import CandidateSpace, template_of, without_variables
from heurika.plugins.lookup import OptimizerLike, get_optimizer

Among: TypeAlias = CandidateList | CandidateSpace

MAX_COUNT = 400
#: A first design is drawn from so many candidates for each pick. With more it hugs the corners.
_DRAWS = 30


@naming_keywords()
def suggest(
    table: Source = None,
    *,
    maximize: Names = None,
    minimize: Names = None,
    match: Matches = None,
    count: int = 5,
    results: Names = None,
    space: Mapping[str, Any] | None = None,
    candidates: Candidates | None = None,
    constraints: str | Sequence[str] = (),
    bounds: Bounds = None,
    same: Names = None,
    explore: bool = True,
    model: object = None,
    optimizer: OptimizerLike | None = None,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Plan:
    """Suggest the experiments to make next.

    >>> T = [700, 750, 800, 850, 900]
    >>> lab = pd.DataFrame({"T": T, "strength": [50 - (t - 830) ** 2 / 500 for t in T]})
    >>> 810 <= suggest(lab, maximize="strength", count=1, seed=0).table["T"].item() <= 840
    True

    Args:
        table: A file's path, a DataFrame or a `Table`, or None before the first experiment. A row
            with no result is under way, and one whose result is ``failed`` gave none.
        maximize: The column, or columns, of which as much as possible is wanted. For the chance
            of a class, ``"phase=FCC"``.
        minimize: Those of which as little is wanted.
        match: Columns with the value that each should have, as ``{"gap": 1.4}``.
        count: How many experiments to suggest.
        results: The other columns that are measured and not set, where the table leaves a doubt.
        space: Ranges and choices, as for `minimize`, in place of those that the table has tried.
        candidates: A table or a file to choose among. With ``formula``, also a list of formulas
            or a template such as ``"Pb(Zr{x}Ti{1-x})O3"``.
        constraints: Text such as ``"Ni + Co <= 0.9"``, which every suggestion meets. One that names
            a result, as ``"purity >= 99"`` does, is modelled, and its ``chance`` is given.
        bounds: The least and most that results can be, as ``{"yield": (0, 100)}``.
        same: The settings whose value all the suggestions share, such as a furnace's temperature.
        explore: False asks for the best predicted new settings, with no credit for uncertainty.
        model: What `tune` takes, to predict in place of the Gaussian process.
        optimizer: Searches the space in place of the built-in sampling.
        seed: Repeats the suggestions. Without it one is drawn, and kept in the plan.
        **options: As for `read_table`, such as ``formula``, ``ignore`` and ``sheet``.
    """
    check_options(options, {*Options.__optional_keys__, *signature(suggest).parameters})
    if whole_number("count", count) > MAX_COUNT:
        raise InputError(f"at most {MAX_COUNT} experiments are suggested at a time, not {count}")
    seed = resolve_seed(seed)
    rng, goals = np.random.default_rng(seed), goals_of(maximize, minimize, match)
    _check_names(model, optimizer)
    experiments, among = _read(table, goals, results, space, candidates, optimizer, rng, options)
    made, levels = experiments.settings, _levels(experiments.settings, among.columns)
    rules = Constraints(constraints, {n: levels.get(n) for n in among.columns}, experiments)
    among.restrict(rules)
    shared = _shared(same, list(among.columns))
    examples = _joined(made, among.sample())
    features = Features(examples, levels, experiments.formula, among.log_scaled)
    if not features(made).shape[1]:
        raise InputError("no setting varies, in the table or among the candidates")
    allowed = among.contains(made) & ~rules.violations(made).any(axis=0)
    wanted, possible = rules.wanted(), bounds_of(bounds, experiments)
    rough = isinstance(among, CandidateList) and not levels and len(wanted) == 1
    fitting = ROUGH if rough else MEASURED
    forecast = Forecast(
        experiments, features, wanted, allowed, possible, model, fitting, explore, seed
    )

    def choose(among: Among, made: pd.DataFrame, count: int) -> pd.DataFrame:
        if forecast.informed:
            return among.choose(forecast.acquisition, features, features(made), count)
        return _first_design(among.sample(2 * _DRAWS * max(count, 40)), made, features, count, rng)

    chosen = choose(among, made, 1 if shared else count)
    if not len(chosen):
        raise InputError("every allowed candidate is in the table already; widen the --space")
    if shared and count > 1:
        alike = among.sharing(shared, chosen.astype(object).iloc[0])
        chosen = pd.concat([chosen, choose(alike, _joined(made, chosen), count - 1)])
    if isinstance(among, CandidateSpace):
        chosen = chosen.reset_index(drop=True)

    notes = [*_overview(experiments, allowed), *experiments.notes, *among.notes, *forecast.notes]
    if len(chosen) < count:
        which = f"with this {listed(shared)} " if shared else ""
        notes.append(f"Allowed candidates {which}that are not in the table: only {len(chosen)}.")
    suggestions = described(chosen, forecast, explore)
    return Plan(suggestions, tuple(notes), seed, forecast=forecast, _among=among)


def _read(
    table: Source,
    goals: list[Response],
    results: Names,
    space: Mapping[str, Any] | None,
    candidates: Candidates | None,
    optimizer: OptimizerLike | None,
    rng: np.random.Generator,
    options: Options,
) -> tuple[Experiments, Among]:
    """The experiments so far and what may be suggested, with the same settings in both."""
    given, formula = Space(space or {}), options.get("formula")
    if not given.named:
        raise InputError("the space needs a name for each setting, as in {'T': (700, 900)}")
    sheet, template = None, template_of(candidates, formula)
    if candidates is not None and not template:
        if optimizer is not None:
            raise InputError("every candidate is scored, so --from needs no --optimizer")
        sheet = read_candidates(candidates, formula, options.get("decimal"))
    named = None if results is None else each_of(results)
    in_list = column_kinds(sheet, formula) if sheet else ([], None)
    experiments = read_experiments(table, goals, named, given.parts, *in_list, dict(options))
    experiments = without_variables(experiments, template) if template else experiments
    if not (len(made := experiments.settings) or space or candidates is not None):
        raise InputError("with no rows yet, give --space NAME=LOW:HIGH for each setting, or --from")
    for name in given.parts:
        if match_name(name, experiments.results) is not None and name not in made:
            raise InputError(
                f'"{name}" is a result, so limit it by a --constraint, not by --space; '
                "if you do set it, name it with --keep"
            )
    among: Among = (
        CandidateList(sheet, experiments, given)
        if sheet
        else CandidateSpace(experiments, given, template, optimizer, rng)
    )
    return replace(experiments, settings=made.reindex(columns=among.settings)), among


def _first_design(
    sample: pd.DataFrame,
    made: pd.DataFrame,
    features: Features,
    count: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Rows of the sample that use each category, and each pair, equally often, and lie far apart.

    Balance comes first: rows should have few levels in common (Xu, Technometrics 44, 2002). Among
    equally balanced rows, each pick is the farthest from all others (maximin).
    """
    new = rng.permutation(np.flatnonzero(untried(features(sample), features(made))))
    sample = sample.iloc[new[: _DRAWS * max(count, 10)]]
    rows, both = features(sample), _joined(made, sample)
    factors = [c for _, c in both.items() if c.dtype.kind != "f" or 2 * c.nunique() <= count]
    levels = np.array([pd.factorize(c)[0] for c in factors]).reshape(-1, len(both))

    def overlap(row: int) -> Floats:
        """With each row of the sample; a row of ``made`` has a negative number."""
        shared = (levels[:, len(made) :] == levels[:, [len(made) + row]]).sum(axis=0, dtype=float)
        return np.asarray(shared * shared * shared)

    def best() -> int:
        free = np.where(distances < 0, np.inf, overlaps)
        return int(np.where(free == free.min(), distances, -1).argmax())

    overlaps = sum(map(overlap, range(-len(made), 0)), np.zeros(len(rows)))
    distances = cdist(rows, features(made)).min(axis=1, initial=np.inf)
    picks: list[int] = []
    for _ in range(min(count, len(rows))):
        picks.append(pick := best())
        overlaps += overlap(pick)
        distances = np.minimum(distances, cdist(rows[[pick]], rows)[0])
        distances[pick] = -1
    for place in 2 * list(range(len(picks))):  # an early pick may have spoilt the balance
        overlaps -= overlap(pick := picks[place])
        if distances[other := best()] >= 0 and overlaps[other] < overlaps[pick]:
            picks[place], distances[pick], distances[other] = other, 0, -1
        overlaps += overlap(picks[place])
    return sample.iloc[picks]


def _joined(made: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([made, more[made.columns]]) if len(made) else more[made.columns]


def _check_names(model: object, optimizer: OptimizerLike | None) -> None:
    """A misspelt name is refused at once, even where it would not be used yet."""
    if optimizer is not None:
        get_optimizer(optimizer)
    if model is not None:
        from heurika.tuning.tune import tuners_for

        tuners_for([(model, None)], "auto")


def _levels(made: pd.DataFrame, offered: pd.DataFrame) -> dict[Hashable, list[str]]:
    """The values of each category, whether they were tried or are on offer."""
    levels = {name: cells.dropna() for name, cells in made.select_dtypes(exclude="number").items()}
    for name, cells in offered.select_dtypes("category").items():
        levels[name] = [*levels.get(name, ()), *cells.cat.categories]
    return {name: list(dict.fromkeys(cells)) for name, cells in levels.items()}


def _shared(same: Names, known: list[Hashable]) -> list[Hashable]:
    entries = (entry if match_name(entry, known) else entry.split(",") for entry in each_of(same))
    words = [word.strip() for entry in entries for word in each_of(entry)]
    for word in (word for word in words if match_name(word, known) is None):
        raise unknown("setting", word, known)
    return list(dict.fromkeys(match_name(word, known) for word in words))


def _overview(experiments: Experiments, allowed: Mask) -> list[str]:
    """The kind of each column, and how many rows there are of each kind."""
    kinds = {"Settings": list(experiments.settings), "Results": list(experiments.results)}
    for name, values in experiments.fixed.items():
        kinds.setdefault(f"Fixed by {values.index.name}", []).append(name)
    counts = ", ".join(f"{count} {kind}" for kind, count in experiments.counts.items())
    tally = f"Experiments so far: {counts or 'none'}."
    if beyond := np.count_nonzero(experiments.measured & ~allowed):
        tally += f" Outside what may be suggested, and so only evidence: {beyond}."
    return [" ".join(f"{kind}: {listed(names, 40)}." for kind, names in kinds.items()), tally]

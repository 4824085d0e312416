"""The paragraph of method, for a paper: what was done, as the result records it."""

from collections.abc import Sequence
from functools import singledispatch
from importlib.metadata import version

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from heurika.core.folds import Fold
from heurika.core.optimizer import Optimizer
from heurika.core.result import Result
from heurika.core.space import Params
from heurika.core.surrogate import Surrogate, is_scaled, transform_of
from heurika.core.wording import listed, shown
from heurika.datasets.chemistry import sites
from heurika.models.class_model import ClassModel
from heurika.models.columns import Columns
from heurika.models.model import Model
from heurika.report.progress import searched
from heurika.report.references import References
from heurika.surrogates.blend import Blend
from heurika.surrogates.classifier import scorer_of
from heurika.tuning.dataset import Dataset
from heurika.tuning.held_out import LATEST_ROWS
from heurika.tuning.metrics import CC, MAPE
from heurika.tuning.splitting import splits_groups
from heurika.tuning.subsets import SUBSET
from heurika.tuning.tuned import Tuned

MOST_NAMED = 12
_TURNED_BACK = "of the target, and its predictions were turned back before they were scored."
_SCALES = {
    "log": f"The model was fitted to the logarithm {_TURNED_BACK}",
    "sqrt": f"The model was fitted to the square root {_TURNED_BACK}",
    "nonnegative": "Predictions below zero were set to zero.",
}


def tuning_method(tuned: Tuned, references: References, choice: str = "") -> str:
    """``choice`` tells of any choice of descriptors."""
    searches, scale = searched(tuned.searches), transform_of(tuned.model.estimator)
    model = _model(tuned, references)
    sentences = [
        f"We modelled {tuned.dataset.target} by {model}, {data(tuned.dataset)}.",
        origin(tuned.dataset.columns, references),
        _probabilities(tuned.model, tuned, references),
        preparation(tuned.dataset, scorer_of(tuned.model.estimator)),
        _SCALES.get(scale.name, ""),
        choice,
        *(_search(name, search, tuned, references) for name, search in searches.items()),
        _weights(tuned) if tuned.is_blend else "",
    ]
    if searches and tuned.search_rows < len(tuned.dataset):
        sentences.append(f"Each search used {tuned.search_rows:,} samples drawn at random.")
    if tuned.params:
        sentences.append(f"The final model has {_final(tuned)}.")
    sentences += [
        _evaluation(tuned, bool(searches), references),
        _intervals(tuned.model, references),
    ]
    return paragraph(*sentences, software(tuned.seed))


def origin(columns: Columns, references: References) -> str:
    """Where the descriptors come from that the table did not have."""
    said, source = [], "properties of the elements, as compiled from the mendeleev package"
    if columns.formulas:
        made = set(columns.formulas.descriptors)
        if elemental := made - set(sites.SITE_DESCRIPTORS):
            said.append(
                f"From each formula we made {len(elemental):,} descriptors of its composition: "
                f"statistics of the {source}, with the stoichiometry and the elements' fractions"
                f"{references.cite_own('ward2016')}."
            )
        if on_sites := made & set(sites.SITE_DESCRIPTORS):
            said.append(
                f"We placed the ions on the sites of a perovskite, and made {len(on_sites)} "
                f"descriptors of their charges and ionic radii{references.cite_own('shannon1976')}."
            )
    if columns.symbols:
        said.append(f"We described {listed(columns.symbols)} also by the {source}.")
    return paragraph(*said)


def paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def model_name(estimator: BaseEstimator, label: str = "") -> str:
    """A model in words, with the settings that its label fixes."""
    name = getattr(estimator, "name", type(estimator).__name__)
    settings = label.partition(":")[2]
    return (getattr(estimator, "title", "") or name) + (f" ({settings})" if settings else "")


def optimizer_name(optimizer: Optimizer) -> str:
    if optimizer.title:
        return f'the optimizer "{optimizer.label}", {optimizer.title}'
    return f'the optimizer "{optimizer.label}"'


def data(dataset: Dataset) -> str:
    count = len(dataset.columns.labels)
    descriptors = f"{count:,} descriptors" if count > 1 else "one descriptor"
    return f"using {len(dataset):,} samples and {descriptors} ({listed(inputs(dataset.columns))})"


def inputs(columns: Columns) -> list[object]:
    """The descriptors' names, with all that were made of a formula as one entry."""
    formulas = columns.formulas
    if not formulas:
        return list(columns.labels)
    own = [label for label in columns.labels if label not in formulas.descriptors]
    return [*own, f"those made of {formulas.column}"]


def preparation(dataset: Dataset, estimator: BaseEstimator) -> str:
    """What was done to the table before a model saw it."""
    own = isinstance(estimator, Surrogate)
    steps = {
        "Text descriptors were one-hot encoded.": own and dataset.columns.levels,
        "Missing descriptors were replaced by the median.": own and np.isnan(dataset.matrix).any(),
        "Descriptors and target were standardised.": all(map(is_scaled, _members(estimator))),
        "Samples were weighted in fitting and in scoring.": dataset.weights is not None,
    }
    return paragraph(*(step for step, taken in steps.items() if taken))


def grouping(dataset: Dataset, folds: Sequence[Fold]) -> str:
    """That rows which belong together stayed together, if there are any and they did."""
    if splits_groups(folds, dataset) or len(np.unique(dataset.groups)) == len(dataset):
        return ""
    return "Samples with the same descriptors, name or group were held out together."


def software(seed: int) -> str:
    return f"We used heurika {version('heurika')} with seed {seed}."


def _members(estimator: BaseEstimator) -> list[BaseEstimator]:
    return list(estimator.members) if isinstance(estimator, Blend) else [estimator]


def _model(tuned: Tuned, references: References) -> str:
    names = listed(
        model_name(each, label) + references.cite(getattr(each, "citation", ""))
        for label, each in tuned.estimators.items()
    )
    if tuned.is_blend:
        return f"a blend of {names}"
    kernel = getattr(_members(scorer_of(tuned.model.estimator))[0], "kernel", None)
    told = not isinstance(kernel, str) or "kernel" in tuned.params or "kernel=" in tuned.label
    return names + ("" if told else f" with the {kernel} kernel")


def _search(label: str, search: Result, tuned: Tuned, references: References) -> str:
    varying = (block for block in search.history.space.varying if block.name != SUBSET)
    ranges = [f"{block.name} {block.parameter.describe()}" for block in varying]
    if ranges[MOST_NAMED:]:
        ranges[MOST_NAMED:] = [f"and {len(ranges) - MOST_NAMED:,} more"]
    whose = f" of {model_name(tuned.estimators[label], label)}" if tuned.is_blend else ""
    subject = f"The hyperparameters{whose} ({'; '.join(ranges)})" if ranges else "They"
    rows = "on a holdout set" if tuned.protocol == "holdout" else "in an inner cross-validation"
    metric = tuned.dataset.kind.blend_metrics(tuned.metric)[0] if tuned.is_blend else tuned.metric
    return (
        f"{subject} were chosen among {search.evaluations:,} candidates by "
        f"{optimizer_name(search.optimizer)}{references.cite(search.optimizer.bibliography)}, "
        f"for the best {metric.label.removesuffix(' %')} {rows}."
    )


def _weights(tuned: Tuned) -> str:
    _, metric = tuned.dataset.kind.blend_metrics(tuned.metric)
    said = (
        "The members' weights, which are not negative and sum to 1, were chosen for the best "
        f"{metric.label.removesuffix(' %')} of their inner out-of-fold predictions."
    )
    subsets = scorer_of(tuned.model.estimator).subsets
    if any(len(subset) < tuned.dataset.matrix.shape[1] for subset in subsets):
        said += " The kernel models took the descriptors that mattered most to a forest."
    return said


def _final(tuned: Tuned) -> str:
    def settings(params: Params) -> str:
        return listed(f"{name} = {shown(value)}" for name, value in params.items())

    if not tuned.is_blend:
        return settings(tuned.params)
    return listed(
        f"{model_name(tuned.estimators[label], label)} ({settings(params)})"
        for label, params in tuned.params.items()
    )


def _evaluation(tuned: Tuned, was_searched: bool, references: References) -> str:
    if not tuned.folds:
        return "The model's error on new samples was not estimated."
    together = grouping(tuned.dataset, tuned.folds[0])
    if (groups := tuned.grouping) and groups.is_curve:
        together = (
            f"Samples that differ only in {groups.names} form a curve, and each of the "
            f"{groups.groups.max() + 1:,} curves was held out whole, in inner and outer folds."
        )
    elif groups:
        together = f"Samples with one value of {groups.names} were held out together."
    error, plain = tuned.dataset.kind.error, tuned.model.baseline_name
    rows = "the" if tuned.baseline_name == plain else f"the {LATEST_ROWS} latest"
    figure = f"{error.label} {shown(tuned.baseline[error.name])}"
    baseline = f"{figure} for the {plain} of {rows} training samples"
    found = f"{_scores(tuned)}, against {baseline}"
    if tuned.protocol == "holdout":
        caution = "As they also chose the model, this understates the error on new samples."
        on = f"On the {len(tuned.predictions):,} holdout samples, the model had {found}."
        return paragraph(together, on, caution if was_searched else "")
    return paragraph(
        f"The error was estimated by {tuned.evaluation}{references.cite_own('varma2006')}: all "
        "of the above was repeated without each outer fold, which was then predicted.",
        together,
        f"The pooled predictions had{', on average,' * (len(tuned.folds) > 1)} {found}.",
        "The gain exceeds two paired standard errors."
        if tuned.beats_baseline
        else "The model is not shown to be better by two paired standard errors.",
        *(
            f"Refitted without a new search, it had {error.label} {shown(score[error.name])} for "
            f"{rows}."
            for rows, score in tuned.other_scores.items()
            if score[error.name] is not None
        ),
        tuned.condition,
    )


@singledispatch
def _probabilities(model: Model, tuned: Tuned, references: References) -> str:
    return ""


@_probabilities.register
def _(model: ClassModel, tuned: Tuned, references: References) -> str:
    counts = tuned.dataset.table.y.value_counts(sort=False)
    regressed = "Each class's score came from regressing its indicator, 1 or 0, as the target."
    factors = listed(map(shown, np.ravel(priority := model.estimator.priority)))
    return paragraph(
        f"The classes were {listed(f'{name} ({n:,} samples)' for name, n in counts.items())}.",
        "" if is_classifier(scorer_of(model.estimator)) else regressed,
        "A softmax of the scores and their logarithms, fitted to inner out-of-fold predictions, "
        f"turned them into probabilities{references.cite_own('platt1999')}.",
        f"For the best {tuned.metric.label}, the predicted class was that with the highest "
        f"probability times its factor ({factors})."
        if np.ptp(priority)
        else "The likeliest class was predicted.",
    )


@singledispatch
def _intervals(model: Model, references: References) -> str:
    if model.calibration is None or np.isinf(model.reach()):
        return ""
    return (
        "Prediction intervals are locally weighted conformal ones, calibrated on those held-out "
        f"predictions{references.cite_own('lei2018')}."
    )


@_intervals.register
def _(model: ClassModel, references: References) -> str:
    return (model.residuals is not None) * (
        "Sets of classes are conformal ones for each class, calibrated on those held-out "
        f"predictions{references.cite_own('vovk2012')}, and always hold the predicted class."
    )


def _scores(tuned: Tuned) -> str:
    usual = (each for each in tuned.metric.usual if each not in (MAPE, CC))
    labels = {metric.name: metric.label for metric in (*usual, tuned.metric)}
    known = (name for name in labels if tuned.score[name] is not None)
    return listed(f"{labels[name]} {shown(tuned.score[name])}" for name in known)

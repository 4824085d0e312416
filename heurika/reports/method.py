"""The paragraph of method, for a paper: what was done, as the result records it."""

from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from heurika.core.folds import Fold
from heurika.core.result import Result
from heurika.core.space import Params
from heurika.core.surrogate import Surrogate, is_scaled
from heurika.core.wording import listed, shown
from heurika.datasets.chemistry import sites
from heurika.models.class_model import ClassModel
from heurika.models.columns import Columns
from heurika.models.model import Model
from heurika.reports.progress import searched
from heurika.reports.references import References
from heurika.reports.scores import in_words, telling
from heurika.surrogates.blend import Blend
from heurika.surrogates.classifier import scorer_of
from heurika.tuning.dataset import Dataset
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
    searches, dataset, model = searched(tuned.searches), tuned.dataset, tuned.model
    sampled = searches and tuned.search_rows < len(dataset)
    return paragraph(
        f"We modelled {dataset.target} by {_model(tuned, references)}, {data(dataset)}.",
        origin(dataset.columns, references),
        _probabilities(model, tuned, references) if isinstance(model, ClassModel) else "",
        preparation(dataset, scorer_of(model.estimator)),
        _SCALES.get(tuned.transform, ""),
        choice,
        *(_search(name, search, tuned, references) for name, search in searches.items()),
        _weights(tuned) if tuned.is_blend else "",
        f"Each search used {tuned.search_rows:,} samples drawn at random." if sampled else "",
        f"The final model has {_final(tuned)}." if tuned.params else "",
        _evaluation(tuned, references),
        _intervals(model, references),
        software(tuned.seed),
    )


def origin(columns: Columns, references: References) -> str:
    """Where the descriptors come from that the table did not have."""
    said, source = [], "properties of the elements, as compiled from the mendeleev package"
    if elemental := set(columns.made) - set(sites.SITE_DESCRIPTORS):
        said.append(
            f"From each formula we made {len(elemental):,} descriptors of its composition: "
            f"statistics of the {source}, with the stoichiometry and the elements' fractions"
            f"{references.cite_own('ward2016')}."
        )
    if on_sites := set(columns.made) & set(sites.SITE_DESCRIPTORS):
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


def data(dataset: Dataset) -> str:
    count = len(dataset.columns.labels)
    descriptors = f"{count:,} descriptors" if count > 1 else "one descriptor"
    return f"using {len(dataset):,} samples and {descriptors} ({listed(inputs(dataset.columns))})"


def inputs(columns: Columns) -> list[object]:
    """The descriptors' names, with all that were made of a formula as one entry."""
    own: list[object] = [label for label in columns.labels if label not in columns.made]
    return [*own, f"those made of {columns.formulas.column}"] if columns.formulas else own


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
    metric = tuned.dataset.kind.blend_metrics[0] if tuned.is_blend else tuned.metric
    optimizer = f'"{search.optimizer.label}", {search.optimizer.title}'.removesuffix(", ")
    return (
        f"{subject} were chosen among {search.evaluations:,} candidates by the optimizer "
        f"{optimizer}{references.cite(search.optimizer.bibliography)}, "
        f"for the best {metric.label.removesuffix(' %')} {rows}."
    )


def _weights(tuned: Tuned) -> str:
    _, metric = tuned.dataset.kind.blend_metrics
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


def _evaluation(tuned: Tuned, references: References) -> str:
    if not tuned.folds:
        return tuned.verdict
    together = grouping(tuned.dataset, tuned.folds[0])
    if (groups := tuned.grouping) and groups.is_curve:
        together = (
            f"Samples that differ only in {groups.names} form a curve, and each of the "
            f"{groups.groups.max() + 1:,} curves was held out whole, in inner and outer folds."
        )
    elif groups:
        together = f"Samples with one value of {groups.names} were held out together."
    how, pooled = tuned.evaluation, "predictions"
    if tuned.protocol == "nested":
        pooled = "pooled predictions"
        how += (
            f"{references.cite_own('varma2006')}: all of the above was repeated without each "
            "outer fold, which was then predicted"
        )
    found = in_words(tuned.score, telling(tuned.score, tuned.dataset.y, tuned.metric))
    return paragraph(
        f"The error was estimated by {how}.",
        together,
        f"The {pooled} had{', on average,' * (len(tuned.folds) > 1)} {found}.",
        *(
            f"Refitted without a new search, it had {figure} for {rows}."
            for rows, score in tuned.other_scores.items()
            if (figure := in_words(score, [tuned.dataset.kind.error]))
        ),
        tuned.verdict,
    )


def _probabilities(model: ClassModel, tuned: Tuned, references: References) -> str:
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


def _intervals(model: Model, references: References) -> str:
    if isinstance(model, ClassModel) and model.residuals is not None:
        return (
            "Sets of classes are conformal ones for each class, calibrated on those held-out "
            f"predictions{references.cite_own('vovk2012')}, and always hold the predicted class."
        )
    if model.calibration is None or np.isinf(model.reach()):
        return ""
    return (
        "Prediction intervals are locally weighted conformal ones, calibrated on those held-out "
        f"predictions{references.cite_own('lei2018')}."
    )

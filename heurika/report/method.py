"""The paragraph of method, for a paper: what was done, as the result records it."""

from importlib.metadata import version
from typing import Any

import numpy as np

from heurika.core.parameters import Choice, Parameter, Range
from heurika.core.result import Result
from heurika.core.surrogate import Surrogate, is_scaled
from heurika.core.wording import shown
from heurika.report.search_figures import searched
from heurika.surrogates.blend import Blend
from heurika.tuning.blending import BlendingRecipe
from heurika.tuning.metrics import METRICS, Scores
from heurika.tuning.sample import Sample
from heurika.tuning.tuned import Tuned

MODELS = {
    "svr": "support vector regression",
    "krr": "kernel ridge regression",
    "elm": "an extreme learning machine",
    "gp": "Gaussian process regression",
    "linear": "linear regression",
    "stepwise": "stepwise regression",
    "mean": "the mean of the training samples",
}
MOST_NAMED = 12


def tuning_method(tuned: Tuned, choice: str = "", skipped: int = 0) -> str:
    """``choice`` tells of any choice of descriptors, whose switches are ``skipped`` parameters."""
    searches = searched(tuned.searches)
    sentences = [
        f"We modelled {tuned.sample.target} by {_model(tuned)}, {data(tuned.sample)}.",
        preparation(tuned.sample, tuned.model.estimator),
        choice,
        *(_search(name, search, tuned, skipped) for name, search in searches.items()),
    ]
    if searches and tuned.search_rows < len(tuned.sample):
        sentences.append(f"Each search used {tuned.search_rows:,} samples drawn at random.")
    if tuned.params:
        sentences.append(f"The final model has {_settings(tuned.params)}.")
    return paragraph(*sentences, _evaluation(tuned, bool(searches)), software(tuned.seed))


def paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def listed(names: Any) -> str:
    """Names as a sentence lists them.

    >>> listed(["a", "b", "c"]), listed([1])
    ('a, b and c', '1')
    """
    names = [str(name) for name in names]
    if len(names) > MOST_NAMED:
        names[MOST_NAMED - 1 :] = [f"{len(names) - MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def model_name(label: str) -> str:
    """A model's label in words, with the settings that it fixes."""
    name, _, settings = label.partition(":")
    return MODELS.get(name, name) + (f" ({settings})" if settings else "")


def data(sample: Sample) -> str:
    labels = sample.columns.labels
    descriptors = f"{len(labels):,} descriptors" if len(labels) > 1 else "one descriptor"
    return f"using {len(sample):,} samples and {descriptors} ({listed(labels)})"


def preparation(sample: Sample, estimator: Any) -> str:
    """What was done to the table before a model saw it."""
    own = isinstance(estimator, Surrogate)
    steps = {
        "Text descriptors were one-hot encoded.": own and sample.columns.levels,
        "Missing descriptors were replaced by the median.": own and np.isnan(sample.matrix).any(),
        "Descriptors and target were standardised.": all(map(is_scaled, _members(estimator))),
        "Samples were weighted in fitting and in scoring.": sample.weights is not None,
    }
    return paragraph(*(step for step, taken in steps.items() if taken))


def grouping(sample: Sample, folds: Any) -> str:
    """That rows which belong together stayed together, if there are any and they did."""
    groups = sample.groups
    split = any(np.isin(groups[test], groups[train]).any() for train, test in folds)
    if split or len(np.unique(groups)) == len(groups):
        return ""
    return "Samples with the same descriptors, name or group were held out together."


def software(seed: int) -> str:
    return f"We used heurika {version('heurika')} with seed {seed}."


def _members(estimator: Any) -> list[Any]:
    return list(estimator.members) if isinstance(estimator, Blend) else [estimator]


def _model(tuned: Tuned) -> str:
    recipe = tuned.nested.recipe
    if isinstance(recipe, BlendingRecipe):
        members = listed(model_name(each.label) for each in (recipe.searched.model, *recipe.others))
        return f"a blend of {members}, weighted for the least cross-validated squared error"
    kernel = getattr(_members(tuned.model.estimator)[0], "kernel", None)
    told = not isinstance(kernel, str) or "kernel" in tuned.params or "kernel=" in tuned.label
    return model_name(tuned.label) + ("" if told else f" with the {kernel} kernel")


def _search(name: str, search: Result, tuned: Tuned, skipped: int) -> str:
    parameters = list(search.history.space.parameters.items())[skipped:]
    ranges = [_range(title, parameter) for title, parameter in parameters if parameter.size > 1]
    if ranges[MOST_NAMED:]:
        ranges[MOST_NAMED:] = [f"and {len(ranges) - MOST_NAMED:,} more"]
    whose = "" if name == tuned.label else f" of {model_name(name)}"
    subject = f"The parameters{whose} ({'; '.join(ranges)})" if ranges else "They"
    rows = "on a holdout set" if tuned.protocol == "holdout" else "in cross-validation"
    return (
        f"{subject} were chosen among {search.evaluations:,} candidates by the optimizer "
        f'"{search.optimizer.label}", for the best {tuned.metric.label.removesuffix(" %")} {rows}.'
    )


def _range(name: str, parameter: Parameter) -> str:
    if isinstance(parameter, Range):
        scale = ", log scale" if parameter.log else ""
        return f"{name} from {shown(parameter.low)} to {shown(parameter.high)}{scale}"
    options = parameter.options if isinstance(parameter, Choice) else ()
    return f"{name} among {listed(map(shown, options))}"


def _settings(params: dict[str, Any]) -> str:
    return listed(
        f"{model_name(name)} ({_settings(value)})"
        if isinstance(value, dict)
        else f"{name} = {shown(value)}"
        for name, value in params.items()
    )


def _evaluation(tuned: Tuned, was_searched: bool) -> str:
    if tuned.nested.held_out is None:
        return "The model's error on new samples was not estimated."
    together = grouping(tuned.sample, tuned.nested.held_out.draws[0])
    baseline = f"an RMSE of {shown(tuned.baseline['rmse'])} for predicting the training mean"
    found = f"{_scores(tuned.score)}, against {baseline}"
    if tuned.protocol == "holdout":
        caution = "As they also chose the model, this understates the error on new samples."
        on = f"On the {len(tuned.predictions):,} holdout samples, the model had {found}."
        return paragraph(together, on, caution if was_searched else "")
    return paragraph(
        f"The error was estimated by {tuned.evaluation}: all of the above was repeated without "
        "each outer fold, which was then predicted.",
        together,
        f"The pooled predictions had{', on average,' * (len(tuned.scores_by_draw) > 1)} {found}.",
        "The gain exceeds two paired standard errors."
        if tuned.beats_baseline
        else "The model is not better than the mean by two paired standard errors.",
    )


def _scores(score: Scores) -> str:
    names = [name for name in ("rmse", "mae", "r2") if score[name] is not None]
    return listed(f"{METRICS[name].label} {shown(score[name])}" for name in names)

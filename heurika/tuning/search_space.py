"""The model that a user names, and which of its hyperparameters are searched."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags

from heurika.core.errors import InputError
from heurika.core.parameters import Parameter
from heurika.core.space import Space
from heurika.core.surrogate import Surrogate
from heurika.plugins.lookup import check_parameter_names, get_surrogate
from heurika.plugins.specs import split_spec
from heurika.tuning.dataset import Dataset
from heurika.tuning.target_kinds import IF_CLASSES

Ranges: TypeAlias = Mapping[str, Any] | Space | None

#: What stands for a blend of several models, wherever a model is named.
BLEND = "auto"
MOST_VALUES_TRIED = 50


def is_blend(model: object) -> bool:
    return isinstance(model, str) and model == BLEND


def get_regressor(model: Any) -> tuple[BaseEstimator, str]:
    """The estimator, and its label: the name with the settings that were typed or changed.

    >>> get_regressor("krr:alpha=1")
    (KRR(alpha=1), 'krr:alpha=1')
    """
    if is_blend(model):
        raise InputError(f'the model "{BLEND}" is a blend of models; name one, such as "svr"')
    estimator = get_surrogate(model)
    if not isinstance(estimator, Surrogate):
        name = type(estimator).__name__
        kind = get_tags(estimator).estimator_type if isinstance(estimator, BaseEstimator) else None
        if kind not in (None, "regressor", "classifier"):
            raise InputError(f"{name} is a {kind}, and predicts no target; tune it with SearchCV")
        return estimator, name
    settings = split_spec(model)[1] if isinstance(model, str) else _changed(estimator)
    listed = ",".join(f"{name}={value}" for name, value in settings.items())
    return estimator, f"{getattr(estimator, 'name', type(estimator).__name__)}:{listed}".rstrip(":")


def takes_classes(classes: bool | None, estimators: Iterable[BaseEstimator]) -> bool | None:
    """Whether the target holds classes, if the user says so or a classifier does."""
    for each in filter(is_classifier, estimators):
        if classes is False:
            raise InputError(f"{type(each).__name__} predicts classes; {IF_CLASSES}")
        return True
    return classes


def model_identity(estimator: BaseEstimator, label: str) -> object:
    """What a journal knows a model by: a surrogate's label, or all of any other estimator."""
    return label if isinstance(estimator, Surrogate) else clone(estimator)


def search_space(
    estimator: BaseEstimator, dataset: Dataset, space: Ranges = None, ranges: Ranges = None
) -> Space:
    """The space to search on these rows. A misspelt name or option is refused.

    A ``space`` is searched as it is. Otherwise it is the surrogate's own, less the settings that
    the user gave, and with the user's ``ranges`` in place of its own.
    """
    if not isinstance(getattr(space, "parameters", space) or {}, Mapping):
        raise InputError(f"a model's space is a dict of its hyperparameters, not {space!r}")
    if space is not None and ranges:
        raise InputError("give a whole space, or ranges that change the default; not both")
    given = Space(ranges or {} if space is None else space)
    if not isinstance(estimator, Surrogate):
        if space is None and not ranges:
            name = type(estimator).__name__
            raise InputError(f"{name} has no default space; give space=, or {{}} to search none")
        check_parameter_names(estimator, given.parameters)
        return given
    estimator.check_size(*dataset.matrix.shape)
    X, y = dataset.inputs(dataset.fill_for(estimator)), dataset.kind.targets(dataset.y)[0]

    def default_space(**settings: object) -> dict[str, Parameter]:
        return dict(clone(estimator).set_params(**settings).default_space(X, y))

    # A default space may have names that get_params does not list.
    check_parameter_names(estimator, given.parameters.keys() - default_space().keys())
    given = Space({n: _fitting(estimator, n, p) for n, p in given.parameters.items()})
    settings = {n: p.extremes() for n, p in given.parameters.items() if n in estimator.get_params()}
    for name, values in settings.items():
        for value in values[:: 1 + len(values) // MOST_VALUES_TRIED]:
            default_space(**{name: value})  # which refuses a bad setting
    if space is not None:
        return given
    # A setting such as the kernel decides which others there are, and their ranges.
    single = {n: each[0] for n, each in settings.items() if given.parameters[n].size == 1}
    own, fixed = default_space(**single), estimator.given_settings()
    return Space({name: own[name] for name in own if name not in fixed} | given.parameters)


def _fitting(estimator: Surrogate, name: str, parameter: Parameter) -> Parameter:
    """``nodes=1:50`` is a range of whole numbers, since the class declares ``nodes: int``."""
    declared = inspect.signature(type(estimator).__init__).parameters.get(name)
    whole = declared and declared.annotation in (int, "int")
    return parameter.in_whole_numbers() if whole else parameter


def _changed(estimator: Surrogate) -> dict[str, object]:
    """The settings that differ from those of the class."""
    defaults = inspect.signature(type(estimator).__init__).parameters
    given = estimator.given_settings()
    return {
        name: given[name] for name in given if repr(given[name]) != repr(defaults[name].default)
    }

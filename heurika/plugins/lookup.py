"""From a name, a spec, a class or an instance to the component itself."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeGuard, TypeVar, get_args, overload

from pydantic import ValidationError

from heurika.core.component import Component, Operator, Spec
from heurika.core.errors import ContractError, InputError, unknown
from heurika.core.optimizer import Optimizer
from heurika.plugins.registry import Kind, installed
from heurika.plugins.slips import frozen_attribute
from heurika.plugins.specs import from_file, is_file_spec, split_list, split_spec
from heurika.plugins.upgrades import upgraded_settings

if TYPE_CHECKING:
    import pandas as pd

    from heurika.datasets.table import Table

OptimizerLike: TypeAlias = str | Optimizer | type[Optimizer] | Mapping[str, Any]
C = TypeVar("C", bound=Component)


def optimizer_names() -> list[str]:
    """The names of the installed optimizers.

    >>> "gsa" in optimizer_names()
    True
    """
    return installed().names("optimizer")


def surrogate_names() -> list[str]:
    """The names of the installed surrogates.

    >>> "svr" in surrogate_names()
    True
    """
    return installed().names("surrogate")


def dataset_names() -> list[str]:
    """The names that `load` takes.

    >>> "diabetes" in dataset_names()
    True
    """
    return installed().names("dataset")


@overload
def load(name: str, *, return_X_y: Literal[False] = False) -> "Table": ...
@overload
def load(name: str, *, return_X_y: Literal[True]) -> "tuple[pd.DataFrame, pd.Series]": ...
def load(name: str, *, return_X_y: bool = False) -> Any:
    """A bundled table, or a plugin's.

    >>> X, y = load("double-perovskites", return_X_y=True)
    >>> X.shape, X.index[0]
    ((27, 4), 'Ho2CrMnO6')
    """
    table = installed().get("dataset", name)()
    return (table.X, table.y) if return_X_y else table


def get_optimizer(optimizer: OptimizerLike) -> Optimizer:
    """An optimizer, from any way of naming one. A mapping is stored data, and loads no file."""
    return _build(optimizer, Optimizer, stored=False)  # type: ignore[type-abstract]


def with_settings(optimizer: Optimizer, settings: Mapping[str, Any]) -> Optimizer:
    """A copy with these settings changed. Operators and optimizers among them may be named."""
    name = optimizer.spec()["name"]
    return _configured(type(optimizer), name, {**dict(optimizer), **settings}, stored=False)


def current_spec(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """An optimizer's stored spec as this release writes it, so that the two can be compared."""
    try:
        settings = get_optimizer(stored).spec()["settings"]
    except InputError:  # it is not installed, but the components within it may be
        given = stored["settings"].items()
        settings = {name: current_spec(each) if _is_spec(each) else each for name, each in given}
    return {**stored, "settings": settings}


def _build(given: object, base: type[C], stored: bool) -> C:
    kind = _kind(base)
    if isinstance(given, base):
        return given
    if isinstance(given, type) and issubclass(given, base):
        return given()
    if isinstance(given, str):
        name, settings = split_spec(given)
    elif _is_spec(given):
        name, settings, stored = given["name"], upgraded_settings(given), True
    else:
        raise InputError(f"expected an {kind} or its name, not {given!r}")
    if stored and name not in installed().names(kind):
        raise InputError(
            f'the stored {kind} "{name}" is not installed, and a stored name never runs a '
            "file; install its plugin, or give the optimizer again"
        )
    cls: type[C] = component_class(kind, name, base)
    return _configured(cls, name, settings, stored)


def _configured(cls: type[C], name: str, settings: dict[str, Any], stored: bool) -> C:
    try:
        for setting in settings.keys() & cls.model_fields.keys():
            annotation = cls.model_fields[setting].annotation
            settings[setting] = _with_components(settings[setting], annotation, stored)
        return cls(**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["loc"]:
            setting = str(fault["loc"][0])
            value = f"={settings[setting]}" if setting in settings else ""
            cause = f"{setting}{value}: {cause[0].lower()}{cause[1:]}"
        raise InputError(f'{_kind(cls)} "{name}": {frozen_attribute(error) or cause}') from None


def host_of(operator: type) -> str:
    """The start of a spec that runs this kind of operator, or nothing if none takes it.

    >>> import heurika as hk
    >>> host_of(hk.operators.Swap)
    'ga:mutation_operator='
    """
    for name in "ga", "de", "pso":
        for setting, field in component("optimizer", name).model_fields.items():
            if (kind := _component_type(field.annotation)) and issubclass(operator, kind):
                return f"{name}:{setting}="
    return ""


def _kind(cls: type[Component]) -> Kind:
    return "operator" if issubclass(cls, Operator) else "optimizer"


def _with_components(value: object, annotation: object, stored: bool) -> object:
    """A setting's value, with the components that it names built, if it takes any."""
    base = _component_type(annotation)
    if base is None:
        return value
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        value = split_list(value[1:-1])
    if isinstance(value, list | tuple):
        return [_with_components(each, base, stored) for each in value]
    return _build(value, base, stored) if isinstance(value, str | Mapping) else value


def _component_type(annotation: object) -> type[Component] | None:
    if isinstance(annotation, type) and issubclass(annotation, Component):
        return annotation
    return next(filter(None, map(_component_type, get_args(annotation))), None)


def _is_spec(given: object) -> TypeGuard[Spec]:
    return (
        isinstance(given, Mapping)
        and given.keys() - {"versions"} == {"name", "settings"}
        and isinstance(given["settings"], Mapping)
    )


def get_surrogate(model: Any) -> Any:
    """A surrogate, from any way of naming one. Any scikit-learn regressor passes through."""
    if isinstance(model, str):
        name, settings = split_spec(model)
        surrogate = component("surrogate", name)()
        check_parameter_names(surrogate, settings)
        return surrogate.set_params(**settings)
    if not all(hasattr(model, method) for method in ("fit", "predict", "get_params")):
        raise InputError(f'expected a regressor or a name such as "svr", not {model!r}')
    return model() if isinstance(model, type) else model


def check_parameter_names(estimator: Any, names: Any) -> None:
    """Refuse a name that is not a parameter of the estimator."""
    known = estimator.get_params()
    for name in names:
        # The parameters of a step are not known while the step itself is being searched.
        if name not in known and name.rpartition("__")[0] not in names:
            raise unknown("parameter", name, known, f"for {type(estimator).__name__}")


def component(kind: Kind, name: str) -> Any:
    """What a plugin offers under a name, checked if it must be of a class."""
    if kind == "surrogate":
        from heurika.core.surrogate import Surrogate

        return component_class(kind, name, Surrogate)
    if kind in ("optimizer", "operator"):
        return component_class(kind, name, Optimizer if kind == "optimizer" else Operator)
    return installed().get(kind, name)


def component_class(kind: Kind, name: str, base: type) -> Any:
    """The class that a registered name or a ``file.py:Class`` stands for."""
    in_file = is_file_spec(name)
    cls = from_file(name) if in_file else installed().get(kind, name)
    if not (isinstance(cls, type) and issubclass(cls, base)):
        home = "hk.operators" if kind == "operator" else "hk"
        host = isinstance(cls, type) and host_of(cls)
        raise ContractError(
            f'the {kind} "{name}" must be a subclass of {home}.{base.__name__}'
            + (f"; its kind goes in {host}{name}" if host else "")
        )
    if not in_file and vars(cls).get("name") != name:
        raise ContractError(
            f'the {kind} "{name}" needs the line name = "{name}" in the body of {cls.__name__} '
            "itself, not inherited and with no annotation"
        )
    if missing := getattr(cls, "__abstractmethods__", None):
        raise ContractError(f'the {kind} "{name}" must define {", ".join(sorted(missing))}')
    return cls

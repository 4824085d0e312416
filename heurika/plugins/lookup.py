"""From a name, a spec, a class or an instance to the component itself."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from pydantic import ValidationError

from heurika.core.errors import ContractError, InputError, unknown
from heurika.core.optimizer import Optimizer
from heurika.plugins.registry import Kind, installed
from heurika.plugins.specs import from_file, is_file_spec, split_spec

if TYPE_CHECKING:
    import pandas as pd

    from heurika.datasets.table import Table

OptimizerLike: TypeAlias = str | Optimizer | type[Optimizer] | Mapping[str, Any]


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
    """An optimizer, from any way of naming one."""
    if isinstance(optimizer, Optimizer):
        return optimizer
    if isinstance(optimizer, type) and issubclass(optimizer, Optimizer):
        return optimizer()
    if isinstance(optimizer, str):
        name, settings = split_spec(optimizer)
    elif isinstance(optimizer, Mapping) and optimizer.keys() == {"name", "settings"}:
        name, settings = optimizer["name"], dict(optimizer["settings"])  # from `Optimizer.spec`
    else:
        raise InputError(f'expected an optimizer or a name such as "ga", not {optimizer!r}')
    cls: type[Optimizer] = component("optimizer", name)
    for setting, field in cls.model_fields.items():
        if field.annotation is Optimizer and setting in settings:
            settings[setting] = get_optimizer(settings[setting])
    try:
        return cls(**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["loc"]:
            setting = str(fault["loc"][0])
            given = f"={settings[setting]}" if setting in settings else ""
            cause = f"{setting}{given}: {cause[0].lower()}{cause[1:]}"
        raise InputError(f'optimizer "{name}": {cause}') from None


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
    """What a plugin offers under a name, checked if it is an optimizer or a surrogate."""
    if kind == "surrogate":
        from heurika.core.surrogate import Surrogate

        return component_class(kind, name, Surrogate)
    if kind == "optimizer":
        return component_class(kind, name, Optimizer)
    return installed().get(kind, name)


def component_class(kind: Kind, name: str, base: type) -> Any:
    """The class that a registered name or a ``file.py:Class`` stands for."""
    in_file = is_file_spec(name)
    cls = from_file(name) if in_file else installed().get(kind, name)
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise ContractError(f'the {kind} "{name}" must be a subclass of hk.{base.__name__}')
    if not in_file and vars(cls).get("name") != name:
        raise ContractError(
            f'the {kind} "{name}" needs the line name = "{name}" in the body of {cls.__name__} '
            "itself, not inherited and with no annotation"
        )
    if missing := getattr(cls, "__abstractmethods__", None):
        raise ContractError(f'the {kind} "{name}" must define {", ".join(sorted(missing))}')
    return cls

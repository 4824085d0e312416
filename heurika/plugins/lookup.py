"""From a name, a spec, a class or an instance to the component itself."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias, TypeGuard, TypeVar, get_origin

from pydantic import ValidationError

from heurika.core.component import (
    Component,
    Operator,
    Spec,
    describe_error,
    nested_settings,
    regressor,
)
from heurika.core.errors import ContractError, InputError, unknown
from heurika.core.optimizer import Optimizer
from heurika.optimizers.operators.halving import Pruner
from heurika.plugins.registry import Kind, installed
from heurika.plugins.specs import from_file, is_file_spec, split_spec

OptimizerLike: TypeAlias = str | Optimizer | type[Optimizer] | Mapping[str, Any]
C = TypeVar("C", bound=Component)

#: Release 0.1.0 stored these values for defaults that followed the task, where None now stands.
#: Its specs are known by having exactly the settings listed.
_DEFAULTS_OF_0_1: dict[tuple[str, str], dict[str, float]] = {
    ("ga", "crossover mutation population selection stall"): {"population": 100, "mutation": 0.005},
    ("gsa", "agents alpha g0"): {"agents": 30},
    ("nsga2", "crossover crossover_index mutation mutation_index population"): {"population": 100},
}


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


def get_optimizer(optimizer: OptimizerLike) -> Optimizer:
    """An optimizer, from any way of naming one. A mapping is stored data, and loads no file."""
    built: Optimizer = _build(optimizer, Optimizer, stored=False)
    return built


def get_pruner(pruner: object) -> Pruner | None:
    """A pruner, from any way of naming an operator; None for None or ``"none"``."""
    return None if pruner in (None, "none") else _build(pruner, Pruner, stored=False)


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


def get_surrogate(model: Any) -> Any:
    """A surrogate, from any way of naming one. Any scikit-learn regressor passes through."""
    return _build_model(model, stored=False)


def with_components(
    cls: type[Component], settings: Mapping[str, Any], stored: bool = False
) -> dict[str, Any]:
    """The settings, with each optimizer, operator and surrogate that they name built."""

    def built(value: object, base: type) -> object:
        if isinstance(value, list | tuple):
            return type(value)(built(each, base) for each in value)
        if value is not None and not issubclass(base, Component):
            return _build_model(value, stored)
        return _build(value, base, stored) if isinstance(value, str | Mapping | type) else value

    settings = dict(settings)
    for setting, base in nested_settings(cls).items():
        if setting in settings:
            value = settings[setting]
            takes_list = get_origin(cls.model_fields[setting].annotation) is tuple
            value = [value] if takes_list and not isinstance(value, list | tuple) else value
            settings[setting] = built(value, base)
    return settings


def host_of(operator: type) -> str:
    """The start of a spec that runs this kind of operator, or nothing if none takes it.

    >>> import heurika as hk
    >>> host_of(hk.operators.Swap)
    'ga:mutation_operator='
    """
    for name in "ga", "de", "pso":
        for setting, kind in nested_settings(component("optimizer", name)).items():
            if issubclass(operator, kind):
                return f"{name}:{setting}="
    return ""


def _build(given: object, base: Any, stored: bool) -> Any:
    kind = _kind(base)
    if isinstance(given, base):
        return given
    if isinstance(given, type) and issubclass(given, base):
        return given()
    if not (isinstance(given, str) or _is_spec(given)):
        raise InputError(f"expected an {kind} or its name, not {given!r}")
    stored = stored or _is_spec(given)
    name, settings = _read(kind, given, stored)
    return _configured(component(kind, name, base), name, settings, stored)


def _build_model(given: Any, stored: bool) -> Any:
    if not (isinstance(given, str) or _is_spec(given)):
        return regressor(given)
    name, settings = _read("surrogate", given, stored or _is_spec(given))
    surrogate = component("surrogate", name)()
    check_parameter_names(surrogate, settings)
    return surrogate.set_params(**settings)


def _read(kind: Kind, spec: str | Spec, stored: bool) -> tuple[str, dict[str, Any]]:
    """The name and the settings of a typed spec, or of a stored one as they are written today."""
    if isinstance(spec, str):
        name, settings = split_spec(spec)
    else:
        name, settings = str(spec["name"]), spec["settings"]
        old = _DEFAULTS_OF_0_1.get((name, " ".join(sorted(settings))), {})
        settings = {**settings, **{each: None for each in old if settings[each] == old[each]}}
    if stored and name not in installed().names(kind):
        raise InputError(
            f'the stored {kind} "{name}" is not installed, and a stored name never runs a '
            "file; install its plugin, or give the optimizer again"
        )
    return name, settings


def _configured(cls: type[C], name: str, settings: dict[str, Any], stored: bool) -> C:
    try:
        return cls(**with_components(cls, settings, stored))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        cause = cause.replace("a valid dictionary or instance", "the name or an instance")
        if fault["type"] == "frozen_instance":
            cause = describe_error(error)
        elif fault["loc"]:
            setting = str(fault["loc"][0])
            value = f"={settings[setting]}" if setting in settings else ""
            cause = f"{setting}{value}: {cause[0].lower()}{cause[1:]}"
        raise InputError(f'{_kind(cls)} "{name}": {cause}') from None


def _kind(cls: type[Component]) -> Kind:
    return "operator" if issubclass(cls, Operator) else "optimizer"


def _is_spec(given: object) -> TypeGuard[Spec]:
    return (
        isinstance(given, Mapping)
        and given.keys() - {"versions"} == {"name", "settings"}
        and isinstance(given["settings"], Mapping)
    )


def check_parameter_names(estimator: Any, names: Any) -> None:
    """Refuse a name that the estimator's ``set_params`` refuses.

    CatBoost and LightGBM take names that their ``get_params`` does not list.
    """
    from sklearn.base import clone

    known = estimator.get_params()
    for name in names:
        # The parameters of a step are not known while the step itself is being searched.
        if name not in known and name.rpartition("__")[0] not in names:
            try:
                clone(estimator).set_params(**{name: None})
            except Exception:
                in_steps = [each for each in known if each.endswith(f"__{name}")]
                hint = f"for {type(estimator).__name__}"
                raise unknown("parameter", name, in_steps or known, hint) from None


def component(kind: Kind, name: str, base: type | None = None) -> Any:
    """What a registered name or a ``file.py:Class`` stands for, checked if it must be a class."""
    if kind == "surrogate":
        from heurika.core.surrogate import Surrogate

        base = Surrogate
    if not (base := base or {"optimizer": Optimizer, "operator": Operator}.get(kind)):
        return installed().get(kind, name)
    in_file = is_file_spec(name)
    if kind == "operator" and not in_file and name not in installed().names(kind):
        raise unknown(kind, name, _operators_of(base), "heurika list shows all")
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


def _operators_of(base: type) -> Iterator[str]:
    """The names of the installed operators of one kind, less those that fail to load."""
    for name in installed().names("operator"):
        with suppress(InputError):
            yield component("operator", name, base).name

"""What optimizers and operators share: frozen settings, a name, and a record of both."""

import inspect
import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, NotRequired, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    PydanticUserError,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
    model_validator,
)
from pydantic_core import to_json
from typing_extensions import TypedDict  # before Python 3.12, pydantic takes no other

from heurika.core.errors import InputError, one_line, unknown
from heurika.core.wording import stable_repr


class Spec(TypedDict):
    """A component as JSON. A component among its settings is a `Spec` too."""

    name: str
    settings: dict[str, Any]
    versions: NotRequired[dict[str, str]]


class Component(BaseModel):
    """Frozen, validated settings. None stands for a default that follows from the task.

    A setting that is declared as an optimizer, an operator or a surrogate, or as a tuple of them,
    also takes names, specs and classes, and its default may be a name.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]
    #: What a report calls it, such as "a genetic algorithm"; by default, its name.
    title: ClassVar[str] = ""
    #: The BibTeX entry of its paper, for a report's references.
    citation: ClassVar[str] = ""
    #: The distributions that do its work, whose versions belong in its record.
    requires: ClassVar[tuple[str, ...]] = ()
    #: For a setting that takes an operator, the settings that have no effect once it is given.
    replaces: ClassVar[dict[str, tuple[str, ...]]] = {}

    @property
    def label(self) -> str:
        """The name, with each setting that is not at its default: ``ga:population=50``."""
        return _written(self, "{}:{}")

    @property
    def bibliography(self) -> str:
        """Its `citation`, and those of the components and surrogates among its settings."""
        return "\n\n".join(dict.fromkeys(filter(None, _citations(self))))

    def spec(self) -> Spec:
        """The name and every setting, for a record from which the run can be repeated."""
        spec = Spec(name=_own_name(self), settings=self.model_dump(mode="json"))
        if self.requires:
            from importlib.metadata import version

            spec["versions"] = {each: version(each) for each in self.requires}
        return spec

    def __eq__(self, other: object) -> bool:
        # Models, arrays and NaN are not equal to their copies, but are written the same.
        return type(other) is type(self) and _changed(other) == _changed(self)

    def __hash__(self) -> int:
        return hash(type(self))

    @model_validator(mode="before")
    @classmethod
    def _read_settings(cls, settings: object) -> object:
        if not isinstance(settings, dict):
            return settings
        if cls.model_config["extra"] != "allow":
            for setting in settings.keys() - cls.model_fields.keys():
                raise unknown("setting", setting, cls.model_fields)
        if nested := nested_settings(cls):
            defaults = {name: value for name, value in _defaults(cls).items() if name in nested}
            return _with_components(cls, defaults | settings)
        return settings

    @model_validator(mode="after")
    def _refuse_idle_settings(self) -> "Component":
        for operator, replaced in self.replaces.items():
            for setting in replaced:
                if {operator, setting} <= _changed(self).keys():
                    raise InputError(f"{operator} replaces {setting}; give only one of them")
        return self

    @model_serializer(mode="wrap")
    def _name_nested_components(self, serialise: SerializerFunctionWrapHandler) -> Any:
        settings = serialise(self)
        for setting, value in self:
            if isinstance(value, Component):
                settings[setting] = value.spec()
            elif _is_list_of(value, Component):
                settings[setting] = [each.spec() for each in value]
        return settings


class Operator(Component):
    """A replaceable step of an algorithm. Subclass one of its kinds, such as `Crossover`.

    >>> import heurika as hk
    >>> hk.GA(crossover_operator=hk.operators.SBX(eta=5)).label
    'ga:crossover_operator=sbx(eta=5.0)'
    """


@cache
def nested_settings(cls: type[Component]) -> dict[str, type]:
    """The settings that take components or surrogates, with the class that each is declared as."""

    def declared(annotation: object) -> type | None:
        if isinstance(annotation, type):
            return (
                annotation if issubclass(annotation, Component) or _is_model(annotation) else None
            )
        return next(filter(None, map(declared, get_args(annotation))), None)

    fields = cls.model_fields.items()
    return {setting: base for setting, field in fields if (base := declared(field.annotation))}


def parts_of(component: Component) -> Iterator[Any]:
    """The values of its `nested_settings`, with each item of a list by itself."""
    for setting in nested_settings(type(component)):
        value = getattr(component, setting)
        yield from value if isinstance(value, list | tuple) else [value]


def regressor(given: Any) -> Any:
    """What was given, if it has the methods of a scikit-learn regressor; made, if it is a class."""
    if not all(hasattr(given, method) for method in ("fit", "predict", "get_params")):
        raise InputError(f'expected a regressor or a name such as "svr", not {given!r}')
    return given() if isinstance(given, type) else given


def model_spec(model: Any) -> Spec:
    """The spec of a surrogate or another regressor. What JSON cannot hold is recorded as text."""
    settings = to_json(
        model.get_params(deep=False),
        inf_nan_mode="strings",
        fallback=lambda value: model_spec(value) if _is_model(value) else stable_repr(value),
    )
    return Spec(name=_own_name(model), settings=json.loads(settings))


def describe_error(error: BaseException) -> str:
    """One line on an error in a plugin's code, in its author's terms and not in pydantic's."""
    if isinstance(error, ValidationError) and error.errors()[0]["type"] == "frozen_instance":
        return (
            f"it sets self.{error.errors()[0]['loc'][0]}, but it is frozen; keep state in local "
            'variables, and declare a setting in the body of the class, as in "size: int = 30"'
        )
    codes = "model-field-missing-annotation", "model-field-overridden"
    lacks_type = isinstance(error, PydanticUserError) and error.code in codes
    if lacks_type and (line := re.search(r"[`'](\w+)", str(error))):
        return f'the setting {line[1]} needs a type, as in "{line[1]}: float = 1.5"'
    return one_line(error)


def _with_components(cls: type[Component], settings: dict[str, Any]) -> dict[str, Any]:
    values = (settings.get(name) for name in nested_settings(cls))
    if all(value is None or isinstance(value, Component | float) for value in values):
        return settings
    from heurika.plugins.lookup import with_components

    return with_components(cls, settings)


def _defaults(cls: type[Component]) -> dict[str, Any]:
    fields = {name: field for name, field in cls.model_fields.items() if not field.is_required()}
    return {name: field.get_default(call_default_factory=True) for name, field in fields.items()}


def _own_name(part: object) -> str:
    # A subclass is another algorithm, and must not be recorded as its parent.
    return str(vars(type(part)).get("name", type(part).__name__))


def _changed(part: Any) -> dict[str, str]:
    """The settings of a component or a model that are not at their defaults, as they are typed."""
    if isinstance(part, Component):
        settings, defaults = dict(part), _with_components(type(part), _defaults(type(part)))
    else:
        settings = part.get_params(deep=False)
        parameters = inspect.signature(type(part).__init__).parameters
        defaults = {name: parameter.default for name, parameter in parameters.items()}
    return {
        name: _as_typed(value)
        for name, value in settings.items()
        if name not in defaults or not _same(value, defaults[name])
    }


def _same(value: object, default: object) -> bool:
    return (value == default) is True or _as_typed(value) == _as_typed(default)


def _written(part: object, form: str) -> str:
    changed = ",".join(map("=".join, _changed(part).items()))
    return form.format(_own_name(part), changed) if changed else _own_name(part)


def _as_typed(value: Any) -> str:
    if isinstance(value, Component) or (_is_model(value) and not isinstance(value, type)):
        return _written(value, "{}({})")
    if _is_list_of(value, (Component, int, float)):
        return f"[{','.join(map(_as_typed, value))}]"
    return str(value)


def _citations(part: object) -> Iterator[str]:
    yield getattr(part, "citation", "")
    for each in parts_of(part) if isinstance(part, Component) else ():
        yield from _citations(each)


def _is_model(thing: object) -> bool:
    return hasattr(thing, "get_params")  # asking scikit-learn would load it for every search


def _is_list_of(value: object, kinds: Any) -> bool:
    return isinstance(value, list | tuple) and {isinstance(each, kinds) for each in value} == {True}

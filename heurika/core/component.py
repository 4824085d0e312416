"""What optimizers and operators share: frozen settings, a name, and a record of both."""

from typing import Any, ClassVar, NotRequired, TypedDict

from pydantic import (
    BaseModel,
    ConfigDict,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from heurika.core.errors import InputError, unknown


class Spec(TypedDict):
    """A component as JSON. A component among its settings is a `Spec` too."""

    name: str
    settings: dict[str, Any]
    versions: NotRequired[dict[str, str]]


class Component(BaseModel):
    """Frozen, validated settings. None stands for a default that follows from the task."""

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
        return self._written("{}:{}")

    def spec(self) -> Spec:
        """The name and every setting, for a record from which the run can be repeated."""
        spec = Spec(name=self._own_name(), settings=self.model_dump(mode="json"))
        if self.requires:
            from importlib.metadata import version

            spec["versions"] = {each: version(each) for each in self.requires}
        return spec

    def _own_name(self) -> str:
        # A subclass is another algorithm, and must not be recorded as its parent.
        return str(vars(type(self)).get("name", type(self).__name__))

    def _changed(self) -> dict[str, object]:
        fields = type(self).model_fields
        return {
            setting: value
            for setting, value in self
            if setting not in fields
            or value != fields[setting].get_default(call_default_factory=True)
        }

    def _written(self, form: str) -> str:
        changed = ",".join(f"{name}={_as_typed(value)}" for name, value in self._changed().items())
        return form.format(self._own_name(), changed) if changed else self._own_name()

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_settings(cls, settings: object) -> object:
        if isinstance(settings, dict) and cls.model_config["extra"] != "allow":
            for setting in settings.keys() - cls.model_fields.keys():
                raise unknown("setting", setting, cls.model_fields)
        return settings

    @model_validator(mode="after")
    def _refuse_idle_settings(self) -> "Component":
        for operator, replaced in self.replaces.items():
            for setting in replaced:
                if {operator, setting} <= self._changed().keys():
                    raise InputError(f"{operator} replaces {setting}; give only one of them")
        return self

    @model_serializer(mode="wrap")
    def _name_nested_components(self, serialise: SerializerFunctionWrapHandler) -> Any:
        settings = serialise(self)
        for setting, value in self:
            if isinstance(value, Component):
                settings[setting] = value.spec()
            elif _are_components(value):
                settings[setting] = [each.spec() for each in value]
        return settings


class Operator(Component):
    """A replaceable step of an algorithm. Subclass one of its kinds, such as `Crossover`.

    >>> import heurika as hk
    >>> hk.GA(crossover_operator=hk.operators.SBX(eta=5)).label
    'ga:crossover_operator=sbx(eta=5.0)'
    """


def _are_components(value: object) -> bool:
    return isinstance(value, list | tuple) and {isinstance(v, Component) for v in value} == {True}


def _as_typed(value: Any) -> str:
    if _are_components(value):
        return f"[{','.join(map(_as_typed, value))}]"
    return value._written("{}({})") if isinstance(value, Component) else str(value)

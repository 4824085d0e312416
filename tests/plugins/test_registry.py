import sys
import types
from importlib.metadata import EntryPoint

import pytest

import heurika as hk
from heurika.plugins import lookup
from heurika.plugins.registry import Registry

BUILTIN = EntryPoint("heurika", "heurika.plugins.builtin", "heurika")


class Scatter(hk.Optimizer):
    name = "scatter"
    inner: hk.Optimizer = hk.Random()

    def search(self, task):
        yield from task.run(self.inner)


@pytest.fixture
def install(monkeypatch):
    """Make the registry hold the built-ins and plugins with these hooks for optimizers."""

    def with_hooks(*entries, **hooks):
        for name, hook in hooks.items():
            module = types.ModuleType(name)
            module.heurika_optimizers = hk.hookimpl(hook)
            monkeypatch.setitem(sys.modules, name, module)
        entries = [*entries, *(EntryPoint(name, name, "heurika") for name in hooks), BUILTIN]
        registry = Registry(entries)
        monkeypatch.setattr(lookup, "installed", lambda: registry)
        return registry

    return with_hooks


def test_broken_plugins_are_reported_and_the_rest_keep_working(install):
    registry = install(
        EntryPoint("absent", "no_such_module", "heurika"),
        raises=lambda: 1 / 0,
        wrong_type=lambda: ["scatter"],
        lazy=lambda: {"late": "no_such_module:Late"},
        sound=lambda: {"scatter": Scatter},
    )
    assert [fault.split('"')[1] for fault in registry.faults] == ["absent", "raises", "wrong_type"]
    assert hk.minimize(sum, [(0, 1)], optimizer="scatter:inner=ga", budget=7).evaluations == 7
    with pytest.raises(hk.ContractError, match=r'"lazy" failed to load.*no_such_module'):
        lookup.get_optimizer("late")


def test_two_plugins_that_claim_a_name_are_both_named_when_it_is_used(install):
    install(first=lambda: {"scatter": Scatter}, second=lambda: {"scatter": Scatter})
    assert isinstance(lookup.get_optimizer("ga"), hk.GA)
    with pytest.raises(hk.InputError, match='"first" and "second"'):
        lookup.get_optimizer("scatter")


@pytest.mark.filterwarnings("ignore:Field name")
def test_an_inherited_or_annotated_name_is_refused(install):
    class Inherited(Scatter):
        pass

    class Annotated(Scatter):
        name: str = "annotated"

    install(plugin=lambda: {"scatter": Inherited, "annotated": Annotated, "thing": dict})
    for name in ("scatter", "annotated"):
        with pytest.raises(hk.ContractError, match="not inherited and with no annotation"):
            lookup.get_optimizer(name)
    with pytest.raises(hk.ContractError, match="subclass"):
        lookup.get_optimizer("thing")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("gas", 'unknown optimizer "gas"; did you mean "gsa"'),
        ("ga:populaton=5", 'did you mean "population"'),
        ("ga:population=-5", "population=-5: input should be greater"),
        ("ga:50", "setting=value"),
        ("missing.py:Wolf", "no file"),
        ("wolf.py", "wolf.py:Name"),
    ],
)
def test_a_wrong_spec_names_its_cause(spec, cause):
    with pytest.raises(hk.InputError, match=cause):
        lookup.get_optimizer(spec)


def test_a_class_in_a_file_takes_settings(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from __future__ import annotations\n"
        "import heurika as hk\n"
        "class Mine(hk.Optimizer):\n"
        "    size: int = 2\n"
        "    inner: hk.Optimizer | None = None\n"
        "    def search(self, task):\n"
        "        yield task.initial(self.size)\n"
    )
    assert hk.minimize(sum, [(0, 1)], optimizer=f"{tmp_path}/mine.py:Mine:size=5").evaluations == 5


@pytest.mark.parametrize("name", hk.optimizer_names())
def test_an_optimizer_is_made_again_from_its_spec(name):
    optimizer = lookup.get_optimizer(name)
    assert lookup.get_optimizer(optimizer.spec()) == optimizer

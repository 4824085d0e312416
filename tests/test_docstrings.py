"""Whoever asks for help on a public name is shown an example, which the doctests run."""

import doctest
import inspect

import pytest

import heurika as hk


def has_example(thing):
    examples = doctest.DocTestParser().get_examples(thing.__doc__ or "")
    return bool(examples) and not any(each.options.get(doctest.SKIP) for each in examples)


@pytest.mark.parametrize("module", [hk, hk.operators, hk.solvers, hk.testing])
def test_every_public_class_and_function_has_an_example_that_runs(module):
    things = {name: getattr(module, name) for name in module.__all__}
    documentable = [
        name
        for name, thing in things.items()
        if inspect.isclass(thing) or inspect.isfunction(thing)
    ]
    assert documentable
    assert [name for name in documentable if not has_example(things[name])] == []

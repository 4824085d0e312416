"""Optuna's tree-structured Parzen estimator, driven through its ask-and-tell interface."""

from contextlib import contextmanager

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution
from pydantic import Field

import heurika as hk


class OptunaTpe(hk.Optimizer):
    """Sample where good trials are dense and bad ones are not (Bergstra et al., 2011)."""

    name = "optuna-tpe"
    startup: int = Field(10, ge=1, description="Trials that are spread out before TPE takes over.")

    def default_budget(self, space: hk.Space) -> int:
        return 100  # each trial takes some milliseconds of thought

    def search(self, task: hk.Task) -> hk.Search:
        axes = {f"x{i}": axis(each) for i, each in enumerate(task.space.free.values())}
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=self.startup, seed=int(task.rng.integers(2**31))
        )
        with quiet():
            study = optuna.create_study(sampler=sampler)
        for point in task.initial(self.startup):
            study.enqueue_trial(dict(zip(axes, map(snap, axes.values(), point), strict=True)))
        size = self.startup
        while True:
            trials = [study.ask(axes) for _ in range(size)]
            losses = yield np.array([[trial.params[name] for name in axes] for trial in trials])
            with quiet():
                for trial, loss in zip(trials, losses, strict=True):
                    study.tell(trial, float(loss))  # TPE uses only the order of losses
            size = task.batch_size


def axis(parameter):
    """A coordinate of the cube. A choice has no order, so TPE picks among its options' points."""
    if isinstance(parameter, hk.Choice):
        return CategoricalDistribution(parameter.locate(np.arange(parameter.size)).tolist())
    return FloatDistribution(-1, 1)


def snap(axis, coordinate):
    """The nearest value that the axis has."""
    options = getattr(axis, "choices", [float(coordinate)])
    return min(options, key=lambda option: abs(option - coordinate))


@contextmanager
def quiet():
    """Optuna logs each study and trial, and its level is shared with the user's own studies."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)

"""Finding an optimizer's best settings on some problems, to be judged on the others."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from heurika.bench.contenders import Contender
from heurika.bench.reading import assemble
from heurika.bench.runner import Runner
from heurika.bench.setup import Setup, Tuning
from heurika.bench.statistics import relative_differences
from heurika.core.errors import InputError
from heurika.core.objective import Objective, Outcome
from heurika.core.optimizer import Optimizer
from heurika.core.space import Space, SpaceLike
from heurika.plugins.lookup import with_settings
from heurika.running.minimize import minimize

#: Runs of each candidate on each training problem.
TRAINING_RUNS = 5


class ConfigurationObjective(Objective):
    """How a candidate's errors compare with those of the untuned optimizer, from −1 to 1.

    It is the mean relative difference of paired runs, so that every problem has the same weight.
    """

    deterministic = True

    def __init__(self, space: SpaceLike, untuned: Contender, training: Setup, runner: Runner):
        self.space, self.untuned, self.training, self.runner = space, untuned, training, runner

    def evaluate(self, candidates: Sequence[dict[str, Any]]) -> Iterator[float | Outcome]:
        for settings in candidates:
            try:
                tried = Contender(with_settings(self.untuned.optimizer, settings))
            except InputError as error:  # some settings may not go together
                yield Outcome(error=str(error))
                continue
            pair = {"untuned": self.untuned, "tried": tried}
            entries = {name: self.runner.register_optimizer(each) for name, each in pair.items()}
            setup = self.training.model_copy(update={"optimizers": entries})
            self.runner.complete(setup)
            errors = assemble(self.runner.store, setup).errors
            yield float(relative_differences(errors[:, 1], errors[:, 0]).mean())


def check_settings(optimizer: Optimizer, space: SpaceLike, problems: set[str]) -> None:
    """Refuse too few problems, or a space in which no settings are valid."""
    if len(problems) < 2:
        raise InputError("tuning needs two problems or more: some to tune on, and some held out")
    space = Space(space)
    if not space.named:
        raise InputError('name each setting to tune, as in {"population": hk.Integer(10, 100)}')
    points = np.random.default_rng(0).uniform(-1, 1, (20, space.dimensions))
    faults = []
    for settings in space.decode(points):
        try:
            with_settings(optimizer, settings)
        except InputError as error:
            faults.append(error)
    if len(faults) == len(points):
        raise faults[0]


def tune_settings(
    runner: Runner,
    setup: Setup,
    untuned: Contender,
    space: SpaceLike,
    tuner: Optimizer,
    trials: int,
) -> Setup:
    """The setup of the held-out problems, with the tuned optimizer first.

    Every other problem is held out, in all its dimensions, since suites list theirs by kind.
    """
    names = list(dict.fromkeys(entry.name for entry in setup.problems.values()))[::2]
    trained = {label: entry for label, entry in setup.problems.items() if entry.name in names}
    runs = min(setup.runs, TRAINING_RUNS)
    training = setup.model_copy(
        update={"problems": trained, "seeds": {setup.seed: runs}, "control": None}
    )
    objective = ConfigurationObjective(space, untuned, training, runner)
    found = minimize(objective, optimizer=tuner, budget=trials, seed=setup.seed, workers=1)
    tuned = Contender(with_settings(untuned.optimizer, found.params), f"{untuned.name} tuned")
    entry = runner.register_optimizer(tuned)
    entry.heading = f"{setup.optimizers[untuned.name].heading} tuned"
    tuning = Tuning(
        tuned=tuned.name,
        untuned=untuned.name,
        settings={setting: entry.settings[setting] for setting in found.params},
        ranges={name: each.describe() for name, each in Space(space).parameters.items()},
        tuner=Contender(tuner).entry(id=""),
        trials=found.evaluations,
        runs=runs,
        problems=names,
    )
    held_out = {label: each for label, each in setup.problems.items() if label not in trained}
    optimizers = {tuned.name: entry, **setup.optimizers}
    changes = {"problems": held_out, "optimizers": optimizers, "tuning": tuning}
    return setup.model_copy(update=changes | {"control": tuned.name})

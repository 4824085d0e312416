"""The key under which each result of a benchmark is stored."""

from typing import NamedTuple

from heurika.bench.setup import Setup


class Key(NamedTuple):
    """What a result belongs to. The optimizer and the problem go by their ids."""

    optimizer: str
    problem: str
    budget: int
    seed: int

    @classmethod
    def of_bias(cls, optimizer: str, seed: int) -> "Key":
        return cls(optimizer, "centre bias", 0, seed)


def run_keys(setup: Setup) -> dict[tuple[str, str, int], Key]:
    """By problem, optimizer and the number of the run."""
    return {
        (problem, name, run): Key(optimizer.id, instance.id, entry.budget, seed)
        for problem, entry in setup.problems.items()
        for run, (instance, seed) in enumerate(setup.repeats(problem))
        for name, optimizer in setup.optimizers.items()
    }


def bias_keys(setup: Setup) -> dict[str, Key]:
    return {name: Key.of_bias(entry.id, setup.seed) for name, entry in setup.optimizers.items()}


def complexity_keys(setup: Setup) -> dict[tuple[str, str], Key]:
    return {
        (problem, name): Key(optimizer.id, f"complexity on {entry.instances[0].id}", entry.timed, 0)
        for problem, entry in setup.problems.items()
        for name, optimizer in setup.optimizers.items()
        if entry.timed
    }

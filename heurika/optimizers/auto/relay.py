"""Every family of methods in turn, on one problem or one part of it: a stage of `auto`."""

from pydantic import Field

from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.auto.descents import descents
from heurika.optimizers.auto.evolution import Evolution
from heurika.optimizers.auto.refinement import Refinement
from heurika.optimizers.auto.restarts import Restarts
from heurika.optimizers.operators.bins import bin_widths

#: Differential evolution overtakes CMA-ES at about this many trials times the dimensions squared.
EVOLUTION_NEEDS = 150
#: Where there are that many, it gets this share.
EVOLUTION_SHARE = 0.6


class Relay(Optimizer):
    """The quickest method first: a descent, restarts, differential evolution, and a last descent.

    The restarts and the evolution begin afresh, so that each may find what the others missed.
    """

    name = "relay"

    evolves: bool = Field(True, description="Whether differential evolution may have a share.")

    def search(self, task: Task) -> Search:
        trials, dimensions = task.trials, task.dimensions
        if bin_widths(task.space).any():  # a descent would keep the sample's integers and choices
            yield from task.run(Refinement(effort=10), task.remaining // 2)
        else:
            share = max(task.remaining // 2, 200 * dimensions)
            yield from task.run(descents(task), share, trials.best_point)

        # The budget may end in the middle of a run, so a little is kept to finish off its best.
        reserve = min(30 * dimensions, task.remaining // 10)
        share = task.remaining - reserve
        # Only CMA-ES and SQP can follow a constraint.
        if (
            self.evolves
            and share >= EVOLUTION_NEEDS * dimensions**2
            and not trials.violations.any()
        ):
            share = int((1 - EVOLUTION_SHARE) * share)
        yield from task.run(Restarts(), share)
        while (share := task.remaining - reserve) > max(20 * dimensions, 10 * task.batch_size):
            yield from task.run(Evolution(), share)
        yield from task.run(descents(task), start=trials.best_point)
        yield from task.run(Restarts())
        return None

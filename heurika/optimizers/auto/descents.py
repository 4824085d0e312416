"""Which kind of descent suits a search."""

import numpy as np

from heurika.core.losses import INFEASIBLE
from heurika.core.optimizer import Optimizer
from heurika.core.task import Task
from heurika.optimizers.auto.quasi_newton import QuasiNewton
from heurika.optimizers.auto.sqp import SQP
from heurika.optimizers.auto.trust_region import MOST_DIMENSIONS, TrustRegion
from heurika.optimizers.operators.bfgs import smooth_coordinates
from heurika.optimizers.operators.precision import resolution

#: A step of SQP costs the cube of the dimensions. Past these, only equalities are worth that.
MOST_SQP_DIMENSIONS = 100
#: Values whose last digit is more than this share of them are too coarse for small differences.
COARSE = 2e-7
#: A search of no more batches than this cannot spare them for gradients and line searches.
FEW_BATCHES = 400


def descents(task: Task, quota: int = 0) -> Optimizer:
    """SQP for constraints, quadratic models for few trials or coarse values, and otherwise BFGS."""
    trials = task.trials
    if trials.equalities.size or (
        task.dimensions <= MOST_SQP_DIMENSIONS and trials.violations.any()
    ):
        return SQP(quota=quota)
    if task.dimensions <= MOST_DIMENSIONS and smooth_coordinates(task.space).all():
        values = trials.losses[:8]
        values = values[values < INFEASIBLE]
        coarse = len(values) and (resolution(values) > COARSE * np.abs(values)).any()
        if coarse or len(trials) + task.remaining <= FEW_BATCHES * task.batch_size:
            return TrustRegion(quota=quota)
    return QuasiNewton(quota=quota)

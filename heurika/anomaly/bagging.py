"""`bag`: fit a model to many random subsets of the rows, and predict those left out."""

from typing import Any

from heurika.anomaly.distributions import Bags
from heurika.anomaly.drawing import SIZE, checked_size
from heurika.anomaly.fitter import BagFitter
from heurika.anomaly.preparing import (
    checked_bags,
    checked_dataset,
    default_bags,
    fixed_model,
    thread_count,
)
from heurika.anomaly.sampler import BagSampler
from heurika.core.seeds import resolve_seed
from heurika.running.workers.evaluation import Workers


def bag(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    bags: int | None = None,
    size: float = SIZE,
    groups: Any = None,
    seed: int | None = None,
    workers: Workers = 1,
    progress: bool = False,
) -> Bags:
    """The distribution of each row's predictions by the bags that leave it out.

    >>> import heurika as hk
    >>> model = hk.KRR(alpha=0.01, sigma=0.5, scale=False)
    >>> bags = bag(model, hk.load("bifurcation"), bags=5000, size=0.35, seed=0)
    >>> len(bags.modes[5]), len(bags.modes[60])
    (1, 2)

    Args:
        model: A name, which is tuned first; or a regressor, `Tuned` or `Model`, whose settings
            are kept. KRR needs no refits, and is by far the quickest.
        X: The descriptors, or a whole `Table`.
        y: The target.
        bags: How many to draw. By default it is scaled to the table and the model.
        size: Each bag's share of the rows, drawn without replacement.
        groups: A label a row. Rows with one label, one name or equal descriptors are in or out
            of a bag together.
        seed: Repeats a run. Without it one is drawn, and kept in the result.
        workers: Threads that share the bags; -1 is one a core, and ``"auto"`` is that unless the
            model is your own code. The result does not depend on it.
        progress: Show a bar.
    """
    bags, size, seed = checked_bags(bags), checked_size(size), resolve_seed(seed)
    dataset = checked_dataset(model, X, y, groups)
    estimator = fixed_model(model, dataset, seed).estimator
    sampler = BagSampler(BagFitter(estimator, dataset), seed, thread_count(workers, estimator))
    chunks = sampler.chunks(size, bags or default_bags(sampler, size), progress=progress)
    return Bags(dataset, chunks, size, seed)

"""`anomalies`: the rows that disagree with their neighbours (Nguyen et al., arXiv 2008.08818)."""

from typing import Any

import numpy as np

from heurika.anomaly.analysis import Anomalies
from heurika.anomaly.dissimilarity import Neighbourhood, VoteCounter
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
from heurika.anomaly.screening import screen
from heurika.core.arrays import Mask
from heurika.core.seeds import resolve_seed
from heurika.running.workers.evaluation import Workers
from heurika.surrogates.settings import positive

__all__ = ["Anomalies", "anomalies"]


def anomalies(
    X: Any,
    y: Any = None,
    *,
    model: Any = "krr",
    bags: int | None = None,
    size: float = SIZE,
    delta: float | None = None,
    radius: float | None = None,
    groups: Any = None,
    seed: int | None = None,
    workers: Workers = 1,
    progress: bool = False,
) -> Anomalies:
    """Find the rows that do not belong, and the neighbours that each disagrees with.

    >>> x = np.linspace(0, 6, 40)
    >>> y = np.sin(x)
    >>> y[17] += 1
    >>> anomalies(x[:, None], y, bags=2000, seed=0).anomalies.index.tolist()
    [17]

    Args:
        X: The descriptors, or a whole `Table`.
        y: The target.
        model: A name, which is tuned first; or a regressor, `Tuned` or `Model`, whose settings
            are kept. The default is KRR with a Laplacian kernel, or a Gaussian one where that
            fits clearly better.
        delta: A bag votes on a row's neighbours if it predicts the row within this, in the
            target's units. By default it is the median absolute error.
        radius: Rows are neighbours within this L1 distance, in standard deviations unless the
            model is unscaled. By default each row's radius takes in its 8 nearest.

    Other Parameters:
        bags: With ``size``, ``groups``, ``seed``, ``workers`` and ``progress``, as for `bag`.
    """
    bags, size, seed = checked_bags(bags), checked_size(size), resolve_seed(seed)
    delta = None if delta is None else positive("delta", delta)
    radius = None if radius is None else positive("radius", radius)
    dataset = checked_dataset(model, X, y, groups)
    chosen = fixed_model(model, dataset, seed)
    threads = thread_count(workers, chosen.estimator)

    def sampler_without(excluded: Mask) -> BagSampler:
        nonlocal chosen
        chosen = fixed_model(model, dataset.take(np.flatnonzero(~excluded)), seed)
        return BagSampler(BagFitter(chosen.estimator, dataset), seed, threads)

    sampler = BagSampler(BagFitter(chosen.estimator, dataset), seed, threads)
    neighbourhood = Neighbourhood(sampler.fitter, radius)
    sampler, errors = screen(sampler_without, sampler, neighbourhood.nearest)
    counter = VoteCounter(neighbourhood.close, dataset.groups, size, delta or errors.typical)
    chunks = sampler.chunks(size, bags or default_bags(sampler, size), progress=progress)
    distributions = Bags(dataset, counter.counting(chunks), size, seed)
    return Anomalies(sampler, chosen, distributions, neighbourhood, counter, errors)

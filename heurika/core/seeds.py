"""The seed of a run, which is always known, so that the run can be repeated."""

import numpy as np

from heurika.core.errors import whole_number


def resolve_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one that can be recorded."""
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    return whole_number("seed", seed, 0)

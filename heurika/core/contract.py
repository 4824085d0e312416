"""What an optimizer is held to, with a message for each way to break it."""

from typing import Any

import numpy as np

from heurika.core.arrays import Floats, largest_size
from heurika.core.errors import ContractError, InputError
from heurika.core.outcomes import as_numbers
from heurika.core.space import Space

_FLOAT = np.dtype(float)


class Submitted(np.ndarray):
    """Points whose losses the optimizer does not wait for. With no rows, it waits for all.

    >>> from heurika.testing import make_task
    >>> task = make_task([(0, 1)])
    >>> task.in_flight = 4
    >>> [type(points).__name__ for points in task.submit(np.zeros((2, 1)))]
    ['Submitted', 'Submitted']
    """


class NothingNew(Exception):
    """The optimizer keeps to what has been measured, so the search would never end."""


def check_fit(optimizer: Any, space: Space, objectives: int) -> None:
    """Refuse a problem that an optimizer is not made for."""
    if isinstance(optimizer, type) or not hasattr(optimizer, "search"):
        raise ContractError(f"expected an optimizer, such as hk.DE(), not {optimizer!r}")
    if objectives > 1 and not optimizer.multi_objective:
        raise InputError(
            f'the optimizer "{optimizer.label}" takes one objective, not {objectives}; use "auto"'
        )
    if objectives == 1 and not optimizer.single_objective:
        raise InputError(f'the optimizer "{optimizer.label}" needs several objectives, not one')
    if (kind := optimizer.only_for) is not None:
        for name, parameter, _, _ in space.varying:
            if not isinstance(parameter, kind):
                raise InputError(
                    f'the optimizer "{optimizer.label}" searches only a {kind.__name__}, but '
                    f'"{name}" is a {type(parameter).__name__}; use another optimizer'
                )


def checked_points(optimizer: Any, batch: Any, dimensions: int) -> Floats:
    """A batch as a matrix of points: the optimizer's own array, if rows can be written to it."""
    own = type(batch) is np.ndarray and batch.dtype is _FLOAT and batch.flags.writeable
    points: Floats | None = batch if own else as_numbers(batch)
    if points is None or points.shape[1:] != (dimensions,) or not len(points):
        kind = getattr(batch, "dtype", type(batch).__name__)
        found = kind if points is None else f"the shape {points.shape}"
        wanted = f"a real array of shape (points, {dimensions}) with at least one row"
        if points is not None and points.shape == (dimensions,):
            wanted += ", as point[None] is"
        raise broken(optimizer, f"yielded {found}; yield {wanted}")
    reach = largest_size(points)
    if reach > 1:
        raise broken(
            optimizer,
            f"yielded a coordinate of size {reach:.17g}, outside the cube [-1, 1]; "
            "bring it back, as with np.clip(points, -1, 1)",
        )
    if reach != reach:
        raise broken(optimizer, "yielded NaN; look for a division by zero, as when losses tie")
    return points


def broken(optimizer: Any, fault: str) -> ContractError:
    return ContractError(f'the optimizer "{optimizer.label}" {fault}')

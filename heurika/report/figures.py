"""`figures`: a result's figures, to adjust and publish."""

from typing import Any

from matplotlib.figure import Figure

from heurika.report.kinds import pictures_of


def figures(result: Any, **options: Any) -> dict[str, Figure]:
    """All the matplotlib figures of a result, by name. Its ``plot`` draws one of them.

    A figure that has nothing to show is left out. The options are those of ``plot``.

    >>> import heurika as hk
    >>> tuned = hk.tune("krr", hk.load("diabetes"), budget=10, evaluate=False, seed=0)
    >>> list(figures(tuned))
    ['convergence', 'parameters']
    """
    return {name: picture.figure for name, picture in pictures_of(result, options).items()}

"""`figures`: a result's figures, to adjust and publish."""

from typing import Any

from matplotlib.figure import Figure

from heurika.report.kinds import pictures_of


def figures(result: Any, *, row: Any = None) -> dict[str, Figure]:
    """The matplotlib figures of a result of `tune`, `compare`, `select` or `anomalies`, by name.

    A figure that has nothing to show is left out. For anomalies, ``row`` is the one whose
    distribution is drawn; by default it is the first of the ranking.

    >>> import heurika as hk
    >>> tuned = hk.tune("krr", hk.load("diabetes"), budget=10, evaluate=False, seed=0)
    >>> list(figures(tuned))
    ['convergence', 'parameters']
    """
    return {name: picture.figure for name, picture in pictures_of(result, row).items()}

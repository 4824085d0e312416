"""Tests and effect sizes for paired results, in which lower is better and infinity is the worst.

They follow Demšar, "Statistical comparisons of classifiers over multiple data sets" (2006).
"""

from collections.abc import Iterable

import numpy as np
from scipy import stats

from heurika.core.arrays import Floats

ALPHA = 0.05
_MOST_EXACT = 200


def friedman(ranks: Floats) -> tuple[float, float]:
    """The χ², corrected for ties, and the p of the hypothesis that all columns rank alike."""
    if not np.ptp(ranks, axis=1).any():
        return 0.0, 1.0
    statistic, p = stats.friedmanchisquare(*ranks.T)
    return float(statistic), float(p)


def signed_rank(differences: Floats) -> tuple[float, int]:
    """Wilcoxon's two-sided p, and the sign of the side with more rank. Zeros are dropped.

    >>> signed_rank(np.array([-1.0, -2, -3, -4, -5, -6, 0]))
    (0.03125, -1)
    """
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0, 0
    _, sizes, ties = np.unique(np.abs(differences), return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[sizes]  # as scipy's rankdata, several times faster
    balance = np.sign(differences) @ ranks
    if len(ranks) > _MOST_EXACT:
        tail = stats.norm.sf(abs(balance) / np.linalg.norm(ranks))
    else:
        tail = _chance_of_at_most((ranks.sum() - abs(balance)) / 2, ranks)
    return min(2 * float(tail), 1.0), int(np.sign(balance))


def _chance_of_at_most(total: float, ranks: Floats) -> float:
    """That the ranks which a coin picks sum to no more. scipy's exact test knows no ties."""
    chances = np.zeros(int(2 * total) + 1)  # of each sum, in halves since tied ranks end in .5
    chances[0] = 1
    for halves in (2 * ranks).astype(int):
        chances[halves:] += chances[:-halves]
        chances /= 2
    return float(chances.sum())


def corrected_t(differences: Floats, held_out: float) -> float:
    """The two-sided p of Nadeau and Bengio (2003), for errors on random splits of one table.

    The splits share their rows, so more of them cannot shrink the variance of the mean below
    ``held_out`` (test rows over training rows) times that of one.
    """
    if not np.isfinite(differences).all():
        differences = np.sign(differences)
    if len(differences) < 2 or not np.ptp(differences):
        return float(len(differences) < 2 or not differences.any())
    error = np.sqrt((1 / len(differences) + held_out) * differences.var(ddof=1))
    return float(2 * stats.t.sf(abs(differences.mean()) / error, len(differences) - 1))


def holm(p_values: Floats) -> Floats:
    """Raise p-values so that the chance of any false finding among them stays below the level.

    >>> holm(np.array([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    order = p_values.argsort()
    raised = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(raised, 1)[order.argsort()])


def paired_tests(gaps: Iterable[Floats], held_out: float = 0) -> list[tuple[float, str]]:
    """For the differences of each pair, its p after Holm's correction, and its outcome.

    Errors on ``held_out`` rows have to pass `corrected_t` as well as Wilcoxon's test.

    >>> paired_tests([-np.arange(1.0, 9), np.array([-1.0, 1])])
    [(0.015625, 'win'), (1.0, 'tie')]
    """
    tests = [(*signed_rank(each), corrected_t(each, held_out) if held_out else 0) for each in gaps]
    corrected = holm(np.array([max(p, least) for p, _, least in tests])).tolist()
    return [
        (p, "tie" if p >= ALPHA else "win" if sign < 0 else "loss")
        for p, (_, sign, _) in zip(corrected, tests, strict=True)
    ]


def effect_size(first: Floats, second: Floats) -> float:
    """Vargha and Delaney's A: the chance that a result of the first beats one of the second.

    >>> effect_size(np.array([1, 3]), np.array([3, 4]))
    0.875
    """
    beaten = [np.sort(first).searchsorted(second, side) for side in ("left", "right")]
    return float(np.mean(beaten) / len(first))


def differences(first: Floats, second: Floats) -> Floats:
    """``first - second``, where two infinities tie."""
    gaps = np.zeros(first.shape)
    np.subtract(first, second, out=gaps, where=first != second)
    return gaps


def relative_differences(first: Floats, second: Floats) -> Floats:
    """(a − b)/(|a| + |b|), which orders pairs as log(a/b) does, and is defined at 0 and infinity.

    The plain difference would give a problem as much say as its values are large.

    >>> relative_differences(np.array([1e-6, 3e6, 0, np.inf]), np.array([3e-6, 1e6, 0, 5])).round(9)
    array([-0.5,  0.5,  0. ,  1. ])
    """
    gaps, sizes = differences(first, second), np.abs(first) + np.abs(second)
    shares: Floats = np.sign(gaps)
    np.divide(gaps, sizes, out=shares, where=np.isfinite(sizes) & (sizes > 0))
    return shares

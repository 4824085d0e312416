"""How coarse values are, when a solver printed them or computed them in single precision."""

from decimal import Decimal

import numpy as np

from heurika.core.arrays import Floats

#: Values that look coarser than this many digits are taken to be round by nature, as counts are.
FEWEST_DIGITS = 4


def resolution(values: Floats) -> Floats:
    """The unit of each value's last digit, judged by the digits that the first few values use.

    >>> resolution(np.array([12.34, 0.5, 0.001234])).round(9).tolist()
    [0.01, 0.0001, 1e-06]
    >>> resolution(np.array([123.45, 15.5, 20.01])).round(9).tolist()
    [0.01, 0.01, 0.01]
    """
    sizes = np.abs(values)
    shown = [Decimal(repr(size)).normalize().as_tuple() for size in sizes[:8].tolist()]
    digits = max(FEWEST_DIGITS, *(len(number.digits) for number in shown))
    finest = 10.0 ** min(int(number.exponent) for number in shown)
    if digits > 9:
        single = sizes.max() < 1e38 and (sizes.astype(np.float32) == sizes).all()
        return sizes * (1e-7 if single else max(10.0 ** (1 - digits), 2e-16))
    leading = 10 ** np.floor(np.log10(np.maximum(sizes, 1e-200)))
    units = np.maximum(leading * 10.0 ** (1 - digits), finest)
    return np.asarray(np.minimum(units, leading * 10.0 ** (1 - FEWEST_DIGITS)))

import numpy as np
import pytest

import heurika as hk


@pytest.fixture
def branches():
    """A function and its space: the slope leads easily to 1, and the narrow bowl to 0."""
    space = {
        "shape": ["flat", "bowl", "slope"],
        "x": hk.Real(1e-3, 1e3, log=True),
        "n": hk.Integer(1, 30, when={"shape": "bowl"}),
    }

    def cost(shape, x, n=0):
        return {"flat": 2, "slope": 1 + x, "bowl": np.log(x / 5) ** 2 + abs(n - 17) / 9}[shape]

    return cost, space

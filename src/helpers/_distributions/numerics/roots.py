"""Many equations in one unknown, solved at once."""

from collections.abc import Callable

import numpy as np
from scipy.optimize.elementwise import find_root

from helpers._utils.checks import Array


def solve(
    function: Callable[[Array, Array], Array],
    low: Array,
    high: Array,
    rows: Array,
    precision: float | None = None,
) -> Array:
    """For each i, the x in [low, high] where function(x, rows[i]) changes sign.

    x is found to within `precision`, or by default as well as floats allow.
    """
    if not len(rows):
        return low
    tolerances = {"fatol": 1e-13} if precision is None else {"xatol": precision}
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        found = find_root(function, (low, high), args=(rows,), tolerances=tolerances)
    # Rounding can hide the change of sign when the root lies on an end.
    at_low, at_high = np.abs(found.f_bracket)
    return np.where(found.success, found.x, np.where(at_low <= at_high, low, high))

"""Many equations in one unknown, solved at once."""

from collections.abc import Callable

import numpy as np
from scipy.optimize.elementwise import find_root

from helpers._utils.checks import Array

_MOST_STEPS = 200
# After such a value and such a share of the bracket, the error is about its square.
_SMALL = 1e-6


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


def newton(
    function: Callable[[Array, Array], tuple[Array, Array]],
    below: Array,
    above: Array,
    start: Array,
) -> Array:
    """For each i, the root of function(x, i), which gives its value and its slope.

    The value is under 0 at `below`, and over 0 at `above`. A step that would leave
    that bracket halves it instead. From a good `start`, this takes far fewer steps
    than `solve`.
    """
    x, below, above = start.copy(), below.copy(), above.copy()
    widths = np.abs(above - below)
    moving = np.flatnonzero(widths)
    for k in range(_MOST_STEPS):
        if not len(moving):
            break
        at = x[moving]
        value, slope = function(at, moving)
        a = below[moving] = np.where(value < 0, at, below[moving])
        b = above[moving] = np.where(value < 0, above[moving], at)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            moved = at - value / slope
            # Later on, every other step halves, in case Newton's go round in a circle.
            is_inside = ((moved - a) * (moved - b) <= 0) & (k < 10 or k % 2 == 0)
            is_inside &= (moved != at) | (np.abs(value) < _SMALL)  # an infinite slope
        x[moving] = np.where(is_inside, moved, (a + b) / 2)
        is_short = np.abs(moved - at) < _SMALL * widths[moving]
        has_arrived = is_inside & is_short & (np.abs(value) < _SMALL)
        moving = moving[~has_arrived & (x[moving] != at)]
    return x

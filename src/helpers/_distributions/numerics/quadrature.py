"""Many integrals or sums at once, by adaptive Simpson's rule.

SciPy's adaptive rules share their points among all the integrands, and here each has
its kinks and jumps in places of its own.
"""

from collections.abc import Callable

import numpy as np

from helpers._utils.checks import Array

_TOLERANCE = 1e-8
_MOST_PANELS = 4096  # for each integrand, on average


def integrate(
    function: Callable[[Array, Array], Array],
    widths: Array,
    step: float,
    least_points: int,
) -> Array:
    """For each i, the integral of function(s, i) over s from 0 to widths[i].

    With a step, it is step × the sum over s = 0, step, 2 × step, …, and the function
    must be 0 from the width on. Simpson's rule extrapolates trapezoid sums to a
    spacing of 0. Extrapolating to a spacing of `step` gives the sum instead.
    """
    n = len(widths)
    if step:  # So that halving always lands on a whole number of steps.
        widths = step * 2 ** np.ceil(np.log2(np.maximum(widths / step, 4)))

    def simpson(a: Array, m: Array, b: Array, h: Array) -> Array:
        weight = (h - step**2 / h) / 6 if step else h / 6
        return h * (a / 2 + m + b / 2) - weight * (a - 2 * m + b)

    # A panel belongs to integrand `owner`, starts at `left`, and is 2h wide. The
    # function is a at its start, m in its middle and b at its end.
    owner = np.arange(n)
    left = np.zeros(n)
    h = widths / 2
    a, m, b = (function(k * h, owner) for k in range(3))
    totals = step * a / 2
    n_points = 2
    while len(owner):
        coarse = simpson(a, m, b, h)
        h = h / 2
        n_points *= 2
        am, mb = function(left + h, owner), function(left + 3 * h, owner)
        fine = simpson(a, am, m, h) + simpson(m, mb, b, h)
        size = np.abs(totals) + np.bincount(owner, np.abs(fine), n)
        is_rough = np.abs(fine - coarse) > _TOLERANCE * size[owner]
        halve = (is_rough | (n_points < least_points)) & (h > step)
        halve &= n_points < 2**50 and len(owner) < _MOST_PANELS * n
        totals += np.bincount(owner, np.where(halve, 0, fine), n)

        left = np.r_[left[halve], (left + 2 * h)[halve]]
        a, b = np.r_[a[halve], m[halve]], np.r_[m[halve], b[halve]]
        m = np.r_[am[halve], mb[halve]]
        h, owner = np.tile(h[halve], 2), np.tile(owner[halve], 2)
    return totals

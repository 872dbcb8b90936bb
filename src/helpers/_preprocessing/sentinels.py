"""A number such as −999, which may stand for a missing value or be a real one."""

import numpy as np

from helpers._utils.checks import Array

_FEWEST_REPEATS, _FEWEST_OTHER_VALUES = 3, 8
# How many times the other values' range lies between them and a sentinel.
_LEAST_GAP = 2


def find_sentinel(column: Array) -> float | None:
    """The least or greatest value, if it recurs and lies far from all the others."""
    known = column[~np.isnan(column)]
    for end in (known.min(), known.max()) if len(known) else ():
        if end % 1 or 0 <= end < 9:  # Nobody writes 0, 1 or 2.5 for a missing value.
            continue
        others = known[known != end]
        if len(known) - len(others) < _FEWEST_REPEATS or not len(others):
            continue
        is_far = np.abs(others - end).min() > _LEAST_GAP * np.ptp(others)
        if is_far and len(np.unique(others)) >= _FEWEST_OTHER_VALUES:
            return float(end)
    return None

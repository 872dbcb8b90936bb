"""Numbers that act as labels, such as a store's number or a day's gauge reading."""

import numpy as np
import pandas as pd
from scipy.stats import chi2

from helpers._utils.checks import Array
from helpers._utils.limits import MAX_LEVELS

_FEWEST_VALUES, _ROWS_A_VALUE, _MOST_TESTED = 50, 3, 100_000
# How many times the roughness of a smooth curve, seen through noise, marks a code.
_ROUGH = 5.0


def recurring_values(x: Array) -> Array:
    """The values that recur, if the column has many values and most do. Else none."""
    values, counts = np.unique(_rounded(x[~np.isnan(x)]), return_counts=True)
    recur = _FEWEST_VALUES <= len(values) <= min(len(x) / _ROWS_A_VALUE, MAX_LEVELS)
    return values[counts > 1] if recur else values[:0]


def positions(x: Array, values: Array) -> Array:
    """Each number's position in `values`, or −1."""
    return pd.Index(values).get_indexer(_rounded(x))


def _rounded(x: Array) -> Array:
    """Fractions as float32, in which type the same table may come later."""
    single = np.clip(x, -1e38, 1e38).astype(np.float32)
    return np.where(x % 1 > 0, single, x).astype(float)


def find_codes(
    values: Array, recurring: dict[int, Array], t: Array, groups: Array
) -> dict[int, Array]:
    """Of the `recurring` columns, given with their values, those that act as codes."""
    if not recurring:
        return {}
    # Rows of one group, or with the same features, would make any column look like one.
    rows = np.unique(groups, return_index=True)[1][:_MOST_TESTED]
    sample = pd.DataFrame(values[rows])
    distinct_rows = rows[~sample.duplicated()]
    log_counts = np.log(sample.nunique(dropna=False))
    codes = {}
    for j, distinct in recurring.items():
        # Unless the other columns are too coarse to tell this one's values apart.
        is_alone = log_counts.drop(j).sum() < log_counts[j]
        tested = rows if is_alone else distinct_rows
        if any(_is_rough(values[tested, j], own) for own in t[tested].T):
            codes[j] = distinct
    return codes


def _is_rough(x: Array, t: Array) -> bool:
    """Whether the mean of `t` jumps from each value of `x` to the next.

    Along a smooth curve, the second differences of the means are only noise.
    """
    if not len(values := recurring_values(x)):
        return False
    codes = positions(x, values)
    codes, t = codes[codes >= 0], t[codes >= 0]
    counts = np.bincount(codes)
    means = np.bincount(codes, t) / counts
    noise = np.square(t - means[codes]).sum() / (len(t) - len(values))
    # The median ignores a few real steps.
    variances = np.convolve(1 / counts, [1, 4, 1], "valid")
    roughness = np.median(np.diff(means, 2) ** 2 / variances) / chi2.median(1)
    return bool(roughness > _ROUGH * noise + 1e-4)

"""Numbers that act as labels, such as a store's number or a day's gauge reading."""

import numpy as np
import pandas as pd

from helpers._utils.checks import Array
from helpers._utils.limits import MAX_LEVELS

_FEWEST_VALUES, _ROWS_A_VALUE, _MOST_TESTED = 50, 3, 100_000
# Errors that differ by less than this share of the target's spread are a tie.
_TIE = 0.01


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
        if any(_own_rows_win(values[tested, j], own) for own in t[tested].T):
            codes[j] = distinct
    return codes


def _own_rows_win(x: Array, t: Array) -> bool:
    """Whether a held-out row is nearer its own value's mean than its neighbours' mean.

    Along a smooth curve the neighbouring values win, since they have more rows. Each
    value has one vote, so that neither a common value nor a few real steps decide.
    """
    if len(values := recurring_values(x)) < 3:
        return False
    codes = positions(x, values)
    codes, t = codes[codes >= 0], t[codes >= 0]
    counts, sums = np.bincount(codes), np.bincount(codes, t)
    own = (sums[codes] - t) / (counts[codes] - 1)
    beside = np.convolve(sums, [1, 0, 1], "same") / np.convolve(
        counts, [1, 0, 1], "same"
    )
    gains = np.bincount(codes, np.abs(t - beside[codes]) - np.abs(t - own)) / counts
    return bool(np.mean(gains > _TIE) > 0.5 + 1.5 / np.sqrt(len(values)))

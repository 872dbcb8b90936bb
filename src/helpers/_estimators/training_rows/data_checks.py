"""Warnings about training data that is legal, but is probably not what was meant."""

import warnings

import numpy as np

from helpers._preprocessing.sentinels import find_sentinel
from helpers._tables.schema import Table
from helpers._utils.checks import Array

# A target is wild if it lies this many times the others' range beyond them all.
_WILD_GAP = 20


def usual_range(y: Array) -> tuple[float, float]:
    """The least and greatest of the values, apart from up to 1% that are wild."""
    n_ends = min(len(y) // 100 + 1, 100)
    ordered = np.sort(y)
    low, high = ordered[0], ordered[-1]
    # Among rare events, the gap from the least of them to the next says nothing.
    if len(np.unique(ordered[n_ends:-n_ends])) < 20:
        return low, high
    for k in range(n_ends, 0, -1):
        inner_low, inner_high = ordered[k], ordered[-1 - k]
        gap = _WILD_GAP * (inner_high - inner_low)
        if ordered[-k] > inner_high + gap:
            high = min(high, inner_high)
        if ordered[k - 1] < inner_low - gap:
            low = max(low, inner_low)
    return low, high


def warn_of_odd_values(table: Table, targets: Array) -> None:
    """Name wild targets, and numbers that seem to stand for a missing value."""
    notes = []
    for y in targets.T:
        low, high = usual_range(y)
        wild = np.flatnonzero((y < low) | (y > high))
        sentinel = find_sentinel(y)
        if sentinel is not None:
            notes.append(
                f"y is {sentinel:g} in {(y == sentinel).sum():,} rows, far from all "
                "the others. If that stands for a missing value, drop those rows."
            )
        elif len(wild):
            row = wild[0] if table.source is None else table.source.index[wild[0]]
            notes.append(
                f"y is {y[wild[0]]:,.10g} in row {row}, while all but {len(wild)} lie "
                f"from {low:.4g} to {high:.4g}. If it is a mistake, correct it: it "
                "makes every predicted variance huge."
            )
    for column, values in zip(table.schema.columns, table.values.T, strict=True):
        if column.kind == "number" and (sentinel := find_sentinel(values)):
            notes.append(
                f"{column.name!r} is {sentinel:g} in {(values == sentinel).sum():,} "
                "rows, far from all the others, so it is learned as a separate case."
            )
    if notes:
        warnings.warn(" ".join(notes), stacklevel=3)

"""Which column is the rows' time, and which says what series each row belongs to."""

from typing import Any

import numpy as np
import pandas as pd

from helpers._tables.columns import Column, kind_of
from helpers._tables.schema import Table
from helpers._utils.checks import Array, check_finite

# A date with more gaps than this marks an event that only some rows had.
_MOST_UNDATED = 0.1
_FEWEST_TIMES = 4


def check_time(time: Any, n_rows: int) -> Array:
    """The argument `time` as numbers in the same order."""
    cells = pd.Series(time, name="time")
    if len(cells) != n_rows or kind_of(cells) not in ("number", "date", "duration"):
        raise ValueError(
            f"time must give each of the {n_rows} rows a date or a number."
        )
    values = Column.learn(cells).read(cells)
    check_finite(values, "time", "Drop those rows.")
    return values


def find_time_column(table: Table, time: Array | None, targets: Array) -> int | None:
    """The column that is the given `time`, or else the date that y follows most."""
    ranks, moves = None, {}
    for j, (column, x) in enumerate(
        zip(table.schema.columns, table.values.T, strict=True)
    ):
        if column.kind != "text" and time is not None and np.array_equal(x, time):
            return j
        if column.kind != "date" or np.isnan(x).mean() > _MOST_UNDATED:
            continue
        if pd.Series(x).nunique() >= _FEWEST_TIMES:
            ranks = pd.DataFrame(targets).rank() if ranks is None else ranks
            stretches = pd.qcut(x, int(len(x) ** (1 / 3)) + 1, False, duplicates="drop")
            moves[j] = ranks.groupby(stretches).transform("mean").var().sum()
    return max(moves, key=moves.__getitem__, default=None)


def find_series_column(
    table: Table, time_column: int | None, groups: Array
) -> int | None:
    """The column that makes the table a panel, or else its category with most levels.

    In a panel each series has one row at each time, or the user gave them as groups.
    """
    columns = table.schema.columns
    sizes = {j: len(c.levels) for j, c in enumerate(columns) if len(c.levels) > 1}
    largest = max(sizes, key=sizes.__getitem__, default=None)
    if time_column is None:
        return largest
    times = pd.factorize(table.values[:, time_column], use_na_sentinel=False)[0]
    found = {}
    for j, x in enumerate(table.values.T):
        if (
            columns[j].kind == "date"
            or j == time_column
            or (np.nan_to_num(x[:100]) % 1).any()
        ):
            continue
        levels, distinct = pd.factorize(x, use_na_sentinel=False)
        if not 1 < len(distinct) <= len(x) / _FEWEST_TIMES:
            continue
        if is_same_grouping(levels, groups):
            return j
        n_pairs = len(pd.unique(times * len(distinct) + levels))
        if n_pairs > max(
            0.99 * len(x),
            1.5 * (times.max() + 1),
            0.3 * len(distinct) * (times.max() + 1),
        ):
            found[j] = len(distinct)
    return min(found, key=found.__getitem__, default=largest)


def is_same_grouping(first: Array, second: Array) -> bool:
    """Whether two numberings put the same rows together."""
    return np.array_equal(pd.factorize(first)[0], pd.factorize(second)[0])


def run_through_time(groups: Array, time: Array) -> bool:
    """Whether the typical group spans most of the time, as a shop's sales do."""
    times = pd.Series(time).groupby(groups)
    return bool((times.max() - times.min()).median() > np.ptp(time) / 2)

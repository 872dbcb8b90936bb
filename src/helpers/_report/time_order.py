"""Notice rows that are ordered in time, on which shuffled folds flatter a model."""

import re

import numpy as np
import pandas as pd

from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.folds import neighbours_agree
from helpers._utils.checks import Array

_TIME_NAME = re.compile(
    r"(?i)(?:.*[\W_])?(?:year|quarter|month|week|day|hour|time|timestamp|date)"
    r"(?:[\W_](?:no|number|index))?|t|period|연도|년도|년|월|주차|일차"
)


class TimeOrderWarning(UserWarning):
    """The rows may be a series, though they were not scored as one."""


def _is_sorted(values: Array) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def counted_time(table: pd.DataFrame, y: Array) -> pd.Series | None:
    """A column of numbers, such as "week", that orders these rows into a series."""
    for name, cells in table.select_dtypes("number").items():
        values = cells.to_numpy(float, na_value=np.nan)
        is_time = _TIME_NAME.fullmatch(str(name)) and _is_sorted(values)
        if is_time and neighbours_agree(y, values):
            return cells
    return None


def time_warning(rows: Rows, pit: Array) -> str | None:
    """`pit` is where each target fell in its held-out distribution."""
    advice = (
        "If that is the order of time, these figures flatter the model, which saw each "
        "row's neighbours. To test it on the future, name the column that orders the "
        "rows, with --time or time=."
    )
    if _is_sorted(rows.y):  # Then neighbours are alike for that reason.
        return None
    in_turn = pd.factorize(rows.groups)[0]
    for column, values in zip(
        rows.table.schema.columns, rows.table.values.T, strict=True
    ):
        steps = np.diff(values)
        counts_up = (steps >= 0).all() and np.mean(steps == 1) > 0.5
        if column.kind == "number" and counts_up and neighbours_agree(rows.y, in_turn):
            return f"The rows look ordered by '{column.name}'. {advice}"
    if neighbours_agree(pit, in_turn):
        return f"The rows look ordered: neighbours have like errors. {advice}"
    return None

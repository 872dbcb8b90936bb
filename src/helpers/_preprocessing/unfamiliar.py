"""Cells of new rows that are unlike anything that a model was fitted on."""

import warnings

import numpy as np

from helpers._preprocessing.summary import TrainingSummary
from helpers._tables.schema import Table
from helpers._utils.checks import Array

_MOST_NAMED = 12
_BEYOND = "beyond the training dates"
_COMBINATION = "an unfamiliar combination"
# Among many rows like the training rows, a few combinations are new by chance.
_USUAL_SHARE = 0.02


def unfamiliar(table: Table, summary: TrainingSummary) -> dict[str, Array]:
    """For each problem, which cells have it, shape (n, columns)."""
    return {
        "an unseen value": summary.is_unseen_level(table.values),
        "a gap, where training had none": summary.is_newly_missing(table.values),
        "far outside the training range": summary.is_far(table.values),
        _BEYOND: _is_beyond_dates(table, summary),
        _COMBINATION: summary.is_odd_together(table.values),
    }


def _is_beyond_dates(table: Table, summary: TrainingSummary) -> Array:
    """Dates outside the training dates, but for those that are far outside."""
    is_date = np.array([column.kind == "date" for column in table.schema.columns])
    cells = is_date & ((table.values < summary.low) | (table.values > summary.high))
    return cells & ~summary.is_far(table.values) if cells.any() else cells


def warn_of_unfamiliar(table: Table, summary: TrainingSummary) -> None:
    """One warning that names each problem's columns, if there is any problem."""
    parts = []
    for problem, cells in unfamiliar(table, summary).items():
        if not cells.any() or problem == _BEYOND:  # That is what a forecast is.
            continue
        if problem == _COMBINATION and cells.any(axis=1).mean() < _USUAL_SHARE:
            continue
        counts = cells.sum(axis=0)
        worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        named = [f"{table.schema.names[j]!r} ({counts[j]:,})" for j in worst]
        parts.append(f"{problem}, in {', '.join(named[:_MOST_NAMED])}")
        if len(named) > _MOST_NAMED:
            parts[-1] += f" and {len(named) - _MOST_NAMED} more"
    if parts:
        warnings.warn(
            f"Some of these {len(table):,} rows are unlike the training rows, so their "
            f"predictions may be off: {'; '.join(parts)}. "
            "check_rows(model, X) lists them.",
            stacklevel=4,
        )

"""The column that says for how long, or on how many, each count was taken."""

from numbers import Integral
from typing import Any

import numpy as np

from helpers._tables.schema import Table
from helpers._utils.checks import Array


def find_exposure(table: Table, exposure: Any) -> int:
    """The position of the column that the setting `exposure` names."""
    names = table.schema.names
    if np.ndim(exposure):
        raise ValueError(
            "exposure takes a column's name or position, and not its values. Add them "
            "to X as a column."
        )
    if table.schema.from_frame and exposure in names:
        j = names.index(exposure)
    elif isinstance(exposure, Integral) and -len(names) <= int(exposure) < len(names):
        j = int(exposure) % len(names)
    else:
        raise ValueError(
            f"exposure is {exposure!r}, but the columns that reach the model are "
            f"{names[:20]}. Give one's name or position. A pipeline must pass it on "
            "unchanged, and keeps its name with set_output(transform='pandas')."
        )
    if table.schema.columns[j].kind not in ("number", "duration"):
        raise ValueError(f"The exposure {names[j]!r} must hold numbers. Convert it.")
    return j


def check_exposure(table: Table, j: int) -> Array:
    """Column j, which must be known and at least 0."""
    exposure = table.values[:, j].astype(float)
    if (is_wrong := ~(exposure >= 0)).any():
        raise ValueError(
            f"The exposure {table.schema.names[j]!r} is negative or missing in "
            f"{is_wrong.sum():,} rows, first at position {is_wrong.argmax()}. Correct "
            "or drop them. A pipeline must not scale that column."
        )
    return exposure


def check_counts(targets: Array, exposure: Array, has_bounds: bool) -> None:
    """Refuse targets that are not counts of events in that exposure."""
    if targets.shape[1] > 1 or has_bounds or (targets < 0).any() or (targets % 1).any():
        raise ValueError(
            "With an exposure, y must be one column of counts: whole numbers from 0, "
            "with no bounds or bands. Give the number of events, and not their rate."
        )
    if (is_wrong := (targets[:, 0] > 0) & (exposure == 0)).any():
        raise ValueError(
            f"{is_wrong.sum():,} rows have events but no exposure, first at position "
            f"{is_wrong.argmax()}. Correct or drop them."
        )
    if not targets.any():
        raise ValueError("y is 0 in every row, so there is no rate. Give more rows.")

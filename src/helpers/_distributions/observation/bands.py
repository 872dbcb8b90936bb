"""Targets that are known only to a band, given as `pandas.Interval`s."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers._distributions.observation.observation import Observation
from helpers._utils.checks import Array

_CLOSED: Any = ["neither", "left", "right", "both"]


class Bands(NamedTuple):
    """The rows' ends, shape (n, 2), which are NaN for a row with its own value."""

    ends: Array
    is_closed: Array  # (n, 2)

    @property
    def rows(self) -> Array:
        """Whether each row is a band."""
        return ~np.isnan(self.ends[:, 0])

    @property
    def are_whole_numbers(self) -> bool:
        """Whether they are written as "1 to 2" and "3 to 5" are, with gaps between."""
        lows, highs = (ends[np.isfinite(ends)] for ends in self.ends.T)
        return bool(
            self.is_closed[np.isfinite(self.ends)].all()
            and not (np.r_[lows, highs] % 1).any()
            and np.isin(highs + 1, lows).any()
            and not np.isin(highs, lows).any()
        )

    def take(self, rows: Any) -> "Bands":
        """Those of some rows."""
        return Bands(self.ends[rows], self.is_closed[rows])

    def latent(self, observation: Observation) -> tuple[Array, Array]:
        """The bounds of the latent values that lie in each band, each (n,)."""
        ends = np.where(np.isfinite(self.ends), self.ends, 0)
        from_here, past_here = (
            observation.lower_edge(ends),
            observation.upper_edge(ends),
        )
        lower = np.where(self.is_closed, from_here, past_here)[:, 0]
        upper = np.where(self.is_closed, past_here, from_here)[:, 1]
        start, end = observation.latent_range(lower)
        is_open = np.isinf(self.ends)
        return np.where(is_open[:, 0], start, lower), np.where(
            is_open[:, 1], end, upper
        )

    def with_values(self, y: Array) -> Array:
        """As a user gives them: an Interval for a band, and else the row's y."""
        cells = y.astype(object)
        for row in np.flatnonzero(self.rows):
            closed = _CLOSED[self.is_closed[row] @ [1, 2]]
            cells[row] = pd.Interval(*self.ends[row], closed)
        return cells


def split_bands(y: Any, censored: Any) -> tuple[Any, Any, Bands | None]:
    """y with a number in place of each Interval, `censored`, and the bands if any.

    That number is drawn evenly from the band, so that it shows no false step. A band
    with one end is also a censored row, and its number is that end.
    """
    if y is None or (cells := np.asarray(y)).dtype != object or not cells.ndim:
        return y, censored, None
    is_band = np.array([isinstance(cell, pd.Interval) for cell in cells.flat], bool)
    if not is_band.any():
        return y, censored, None
    censored = np.zeros(len(cells)) if censored is None else np.asarray(censored)
    if not cells.size == len(cells) == censored.size or censored[is_band].any():
        raise ValueError(
            "Intervals are for a single target, in rows that are not also censored. "
            "Write a censored row as pd.Interval(low, np.inf)."
        )
    cells = cells.ravel().copy()
    ends, is_closed = np.full((len(cells), 2), np.nan), np.zeros((len(cells), 2), bool)
    ends[is_band] = [(band.left, band.right) for band in cells[is_band]]
    is_closed[is_band] = [(b.closed_left, b.closed_right) for b in cells[is_band]]
    if (is_void := np.isinf(ends).all(axis=1)).any():
        raise ValueError(
            f"The interval at position {is_void.argmax()} has no end, so it says "
            "nothing. Drop such rows."
        )
    low, high = np.where(np.isinf(ends), ends[:, ::-1], ends).T
    drawn = low + (high - low) * np.random.default_rng(2**41).random(len(cells))
    cells[is_band] = drawn[is_band]
    censored = np.where(is_band, np.isinf(ends) @ [-1, 1], censored)
    ends[ends[:, 0] == ends[:, 1]] = np.nan  # It is one value.
    return cells, censored, Bands(ends, is_closed)

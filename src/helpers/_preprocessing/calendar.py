"""A date as a trend, and as its place in the day, the week and the year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers._storage.state import tagged
from helpers._utils.checks import Array

DAY, WEEK, YEAR = 1.0, 7.0, 365.0
N_DAYS = 12 * 31


@tagged("calendar")
@dataclass
class Calendar:
    """A date column's training range, in days since 1970, and its cycles' lengths."""

    first: float
    last: float
    periods: list[float]

    @classmethod
    def learn(cls, days: Array) -> "Calendar":
        """With the cycles that these dates go round, and fall at several places in."""
        days = np.unique(days[~np.isnan(days)])
        if len(days) < 2:
            return cls(0, 0, [])
        spacing = np.median(np.diff(days))
        varies = {
            DAY: np.ptp(days % 1) > 1e-6,
            # The first of each month falls on every weekday, which tells nothing.
            WEEK: np.ptp(np.floor(days) % 7) > 0 and spacing < 28,
            YEAR: spacing < 0.9 * YEAR,
        }
        periods = [p for p in varies if varies[p] and np.ptp(days) + spacing > 0.9 * p]
        return cls(days[0], days[-1], periods)

    def trend(self, days: Array) -> Array:
        """The days, held level beyond the training dates."""
        return np.clip(days, self.first, self.last)

    @property
    def is_indicator(self) -> list[bool]:
        """For each column of `cycles`, whether it holds only 0 and 1."""
        return [p == WEEK for p in self.periods for _ in range(7 if p == WEEK else 3)]

    def cycles(self, days: Array) -> Array:
        """Seven indicators for the week; for the rest, a phase, its sine and cosine."""
        parts = [np.empty((len(days), 0))]
        for period in self.periods:
            if period == WEEK:
                parts.append(np.floor(days)[:, None] % 7 == np.arange(7))
            else:
                share = phase(days, period)
                angle = 2 * np.pi * share
                parts.append(np.c_[share, np.sin(angle), np.cos(angle)])
        return np.hstack(parts)


def phase(days: Array, period: float) -> Array:
    """How far each date is through its day, week or year, from 0 to 1."""
    if period == YEAR:
        return day_of_year(days) / N_DAYS
    return np.floor(days) % 7 / 7 if period == WEEK else days % 1


def day_of_year(days: Array) -> Array:
    """From 0, as if each month had 31 days, so that a leap year moves no holiday."""
    dates = pd.DatetimeIndex(np.floor(days).astype("datetime64[D]"))
    return np.asarray(31 * (dates.month - 1) + dates.day - 1, float)


def years(days: Array) -> Array:
    """The year of each date, counted from 1970."""
    dates = np.nan_to_num(days).astype("datetime64[D]")
    return dates.astype("datetime64[Y]").astype(int)


def days_recur(days: Array) -> bool:
    """Whether the average day of the year that occurs, occurs in two years or more."""
    days = np.unique(np.floor(days[~np.isnan(days)]))
    return len(days) >= 2 * len(np.unique(day_of_year(days))) > 2

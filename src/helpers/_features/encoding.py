"""From a table's values to a matrix of features."""

from dataclasses import dataclass, field

import numpy as np

from helpers._base.checks import Array
from helpers._base.limits import check_size
from helpers._base.scaling import Scale, soft_clip
from helpers._distribution.records import Records
from helpers._features.calendar import N_DAYS, Calendar, day_of_year, days_recur, years
from helpers._features.codes import encode_code, find_codes, places, recurring_values
from helpers._features.target_encoding import cross_fitted, level_means
from helpers._features.trend import Trend
from helpers._tables.schema import Table

# A column with no more levels than this has an indicator for each, and nothing else.
_FEW_LEVELS = 16
# In the others, a level has an indicator if it holds this many rows, and this share.
_COMMON_ROWS, _COMMON_SHARE = 50, 0.01


@dataclass
class Encoding:
    """The table's columns, with text as indicators; then calendars and level means.

    The levels with means are those of a large category, a date's days of the year, and
    the values of a number that acts as a code.
    """

    n_columns: int
    indicators: dict[int, Array]  # For each text column, the levels that have one.
    calendars: dict[int, Calendar] = field(default_factory=dict)
    means: dict[int, Array] = field(default_factory=dict)
    codes: dict[int, Array] | None = None  # For each number with means, its values.

    @classmethod
    def learn(
        cls, table: Table, targets: Array, weights: Array, groups: Array
    ) -> tuple["Encoding", Array]:
        """The encoding, and the matrix to train on. `groups` are in random order."""
        encoding, columns = cls(len(table.schema.columns), {}), table.schema.columns
        many, recurring = [], {}
        for j, column in enumerate(columns):
            if column.kind == "date":
                encoding.calendars[j] = Calendar.learn(table.values[:, j])
                if days_recur(table.values[:, j]):
                    many.append(j)
            elif column.kind == "text":
                codes = _codes(table.values[:, j])
                counts, least = np.bincount(codes), 1.0
                if np.count_nonzero(counts) > _FEW_LEVELS:
                    least = max(_COMMON_ROWS, _COMMON_SHARE * len(table))
                    many.append(j)
                encoding.indicators[j] = np.flatnonzero(counts >= least)
            elif len(values := recurring_values(table.values[:, j])):
                recurring[j] = values
        width = len(encoding.sources) + 2 * targets.shape[1] * len(many)
        check_size(len(table), width, "X, with a column for each category,")
        parts = [matrix := encoding.apply(table.values)]
        if not (many or recurring):
            return encoding, matrix

        # What the numbers explain would only add noise to a level's mean.
        t = soft_clip(Scale.learn(targets).standardise(targets))
        numbers = ~np.isin(encoding.sources, list(encoding.indicators.keys() & many))
        if numbers.any():
            x, marks = matrix[:, numbers], encoding.is_indicator[numbers]
            t -= Trend.learn(x, marks, Records(t), weights, groups.argsort()).of(x)
        t -= np.average(t, 0, weights)
        encoding.codes = find_codes(table.values, recurring, t, groups)
        t = np.hstack([t, abs(t) - np.average(abs(t), 0, weights)])
        for j in many:
            is_date = j in encoding.calendars
            learn = encoding._learn_days if is_date else encoding._learn_levels
            parts.append(learn(j, table, t, weights, groups))
        for j, values in encoding.codes.items():
            codes = places(table.values[:, j], values)
            encoding.means[j], encoded = encode_code(codes, t, weights, groups)
            parts.append(encoded)
        return encoding, np.hstack(parts) if encoding.means else matrix

    def _learn_levels(
        self, j: int, table: Table, t: Array, weights: Array, groups: Array
    ) -> Array:
        codes = _codes(table.values[:, j])
        n_levels = len(table.schema.columns[j].levels)
        self.means[j] = level_means(codes, n_levels, t, weights)
        encoded = cross_fitted(codes, n_levels, t, weights, groups)
        # From the level and the other folds' mean, a model could tell this fold's.
        common = np.isin(codes, self.indicators[j])
        encoded[common] = self.means[j][codes[common]]
        return encoded

    def _learn_days(
        self, j: int, table: Table, t: Array, weights: Array, groups: Array
    ) -> Array:
        """A holiday shows in other years. A day with no rows is an ordinary one."""
        days = table.values[:, j]
        codes = np.nan_to_num(day_of_year(days), nan=N_DAYS).astype(int)
        self.means[j] = np.nan_to_num(level_means(codes, N_DAYS, t, weights))
        encoded = cross_fitted(codes, N_DAYS, t, weights, groups, years(days))
        return np.nan_to_num(encoded)

    @property
    def sources(self) -> Array:
        """For each column of the matrix, the column of the table that it came from."""
        added = [j for j, c in self.calendars.items() for _ in c.is_indicator]
        added += [j for j, means in self.means.items() for _ in means.T]
        return np.r_[self._own_sources, added].astype(int)

    @property
    def is_indicator(self) -> Array:
        added = [mark for c in self.calendars.values() for mark in c.is_indicator]
        added += [False for means in self.means.values() for _ in means.T]
        own = np.isin(self._own_sources, list(self.indicators))
        return np.r_[own, added].astype(bool)

    @property
    def _own_sources(self) -> Array:
        widths = [len(self.indicators.get(j, [j])) for j in range(self.n_columns)]
        return np.repeat(np.arange(self.n_columns), widths)

    def apply(self, values: Array) -> Array:
        if not (self.indicators or self.calendars or self.means):
            return values
        sources = self._own_sources
        matrix = np.asfortranarray(values[:, sources])
        for j, levels in self.indicators.items():
            matrix[:, sources == j] = values[:, j, None] == levels
        for j, calendar in self.calendars.items():
            matrix[:, sources == j] = calendar.trend(values[:, j, None])
        added = [c.cycles(values[:, j]) for j, c in self.calendars.items()]
        for j, means in self.means.items():
            levels = day_of_year(values[:, j]) if j in self.calendars else values[:, j]
            if self.codes and j in self.codes:
                levels = places(levels, self.codes[j])
            added.append(means[_codes(levels)])
        return np.hstack([matrix, *added]) if added else matrix


def _codes(values: Array) -> Array:
    return np.nan_to_num(values, nan=-1).astype(int)

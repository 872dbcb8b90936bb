"""From a table's values to a matrix of features."""

from dataclasses import dataclass, field, replace

import numpy as np

from helpers._distributions.observation.transform import Transform
from helpers._preprocessing.calendar import (
    N_DAYS,
    YEAR,
    Calendar,
    day_of_year,
    days_recur,
    years,
)
from helpers._preprocessing.codes import find_codes, positions, recurring_values
from helpers._preprocessing.scaling import Scale, soft_clip
from helpers._preprocessing.sentinels import find_sentinel
from helpers._preprocessing.skew import feature_scales
from helpers._preprocessing.summary import ENOUGH_UNKNOWN
from helpers._preprocessing.target_encoding import cross_fitted, level_means
from helpers._storage.state import tagged
from helpers._tables.schema import Table
from helpers._utils.checks import Array
from helpers._utils.limits import check_size

# A column with no more levels than this has an indicator for each, and nothing else.
_FEW_LEVELS = 16
# In the others, a level has an indicator if it holds this many rows, and this share.
_COMMON_ROWS, _COMMON_SHARE = 15, 0.01
# One group in so many shows the model what a new code is like. It is not the number of
# folds, so that each fold has its share.
_ONE_NEW_IN = 11
_MOST_SAMPLED = 2000


@tagged("encoding")
@dataclass
class Encoding:
    """The table's columns, then calendars, marks, ranks and target encodings.

    Each dict is keyed by a column's position in the table.

    Attributes
    ----------
    indicators : dict
        For a text column, the levels whose indicators take its place.
    calendars : dict
        For a date, its `Calendar`.
    means : dict
        The target encoding of a large category, of a date's days of the year, or of a
        number that acts as a code: a row for each level, and a last for unseen ones.
    codes : dict
        For such a number, the values that are its levels.
    sentinels : dict
        For a number, a value such as −999, which leaves a gap in its column.
    marked : list
        The columns whose sentinel has an indicator, so that it differs from a gap.
    ordered : dict
        For an ordered category, how many levels it has. Its rank is added as a number.
    transforms : dict
        For a skewed number, the logarithmic scale that it is put on.
    exposure : int or None
        A column that is no feature, and is all zeros in the matrix.
    """

    n_columns: int
    indicators: dict[int, Array] = field(default_factory=dict)
    calendars: dict[int, Calendar] = field(default_factory=dict)
    means: dict[int, Array] = field(default_factory=dict)
    codes: dict[int, Array] = field(default_factory=dict)
    sentinels: dict[int, float] = field(default_factory=dict)
    transforms: dict[int, Transform] = field(default_factory=dict)
    marked: list[int] = field(default_factory=list)
    ordered: dict[int, int] = field(default_factory=dict)
    exposure: int | None = None

    @classmethod
    def of_numbers(
        cls, table: Table, target: Array, exposure: int | None = None
    ) -> "Encoding":
        """One that only puts each number on its scale, chosen on a sample of rows."""
        kinds = [column.kind for column in table.schema.columns]
        columns = [j for j, kind in enumerate(kinds) if kind in ("number", "duration")]
        columns = [j for j in columns if j != exposure]
        encoding = cls(len(kinds), exposure=exposure)
        for j, column in enumerate(table.schema.columns):
            if column.n_ordered:
                encoding.ordered[j] = column.n_ordered
        for j in columns:
            if (sentinel := find_sentinel(table.values[:, j])) is not None:
                encoding.sentinels[j] = sentinel
                encoding.marked.append(j)
        rows = np.arange(0, len(table), len(table) // _MOST_SAMPLED + 1)
        numbers = encoding.apply(table.values[rows])[:, columns].astype(float)
        found = feature_scales(numbers, target[rows])
        encoding.transforms = {columns[k]: transform for k, transform in found.items()}
        return encoding

    def completed(
        self,
        table: Table,
        residuals: Array,
        weights: Array,
        groups: Array,
        time_column: int | None = None,
    ) -> tuple["Encoding", Array]:
        """With labels and dates encoded too, and the matrix to train on.

        That matrix is not what `apply` gives, since its target encodings are
        cross-fitted: a row's own target goes into its features only for a level that
        is common enough to have an indicator. They are of the `residuals` of a linear
        fit on the other columns, (n, c). `groups` are in random order.
        """
        encoding = replace(self, indicators={}, calendars={}, means={})
        many_levels, recurring = encoding._learn_columns(table, time_column)
        matrix = encoding.apply(table.values)
        if not (many_levels or recurring):
            return encoding, matrix

        residuals = soft_clip(Scale.learn(residuals).standardise(residuals))
        residuals -= np.average(residuals, 0, weights)
        encoding.codes = find_codes(table.values, recurring, residuals, groups)
        encoded = [*many_levels, *encoding.codes]
        width = matrix.shape[1] + 2 * residuals.shape[1] * len(encoded)
        check_size(len(table), width, "X, with a column for each category,")
        # A level's mean, and its spread.
        sizes = abs(residuals) - np.average(abs(residuals), 0, weights)
        t = np.hstack([residuals, sizes])
        parts = [encoding._learn_means(j, table, t, weights, groups) for j in encoded]
        return encoding, np.hstack([matrix, *parts]) if parts else matrix

    def apply(self, values: Array) -> Array:
        """The matrix of new rows, from a table's `values`."""
        changes = [self.indicators, self.calendars, self.means, self.sentinels]
        if not any(
            [*changes, self.transforms, self.ordered, self.exposure is not None]
        ):
            return values
        sources = self._own_sources
        matrix = np.asfortranarray(values[:, sources])
        matrix[:, sources == self.exposure] = 0
        for j, levels in self.indicators.items():
            matrix[:, sources == j] = values[:, j, None] == levels
        for j, sentinel in self.sentinels.items():
            matrix[np.ix_(values[:, j] == sentinel, sources == j)] = np.nan
        for j, transform in self.transforms.items():
            matrix[:, sources == j] = transform.to_latent(matrix[:, sources == j])
        for j, calendar in self.calendars.items():
            matrix[:, sources == j] = calendar.trend(values[:, j, None])
        added = [c.cycles(values[:, j]) for j, c in self.calendars.items()]
        added += [values[:, j, None] == self.sentinels[j] for j in self.marked]
        for j, n_levels in self.ordered.items():
            ranks = values[:, j, None]
            added.append(np.where((ranks >= 0) & (ranks < n_levels), ranks, np.nan))
        added += [means[self._levels(j, values)] for j, means in self.means.items()]
        return np.hstack([matrix, *added]) if added else matrix

    @property
    def sources(self) -> Array:
        """For each column of the matrix, the column of the table that it came from."""
        added = [j for j, c in self.calendars.items() for _ in c.is_indicator]
        added += [*self.marked, *self.ordered]
        added += [j for j, means in self.means.items() for _ in means.T]
        return np.r_[self._own_sources, added].astype(int)

    @property
    def is_indicator(self) -> Array:
        """For each column of the matrix, whether it holds only 0 and 1."""
        added = [mark for c in self.calendars.values() for mark in c.is_indicator]
        added += [True] * len(self.marked) + [False] * len(self.ordered)
        added += [False for means in self.means.values() for _ in means.T]
        own = np.isin(self._own_sources, list(self.indicators))
        return np.r_[own, added].astype(bool)

    @property
    def _own_sources(self) -> Array:
        widths = [len(self.indicators.get(j, [j])) for j in range(self.n_columns)]
        return np.repeat(np.arange(self.n_columns), widths)

    def _levels(self, j: int, values: Array) -> Array:
        """Each row's entry in `means[j]`; −1, the last, if it is missing or unseen."""
        levels = values[:, j]
        if j in self.calendars:
            levels = day_of_year(levels)
        elif j in self.codes:
            levels = positions(levels, self.codes[j])
        return np.nan_to_num(levels, nan=-1).astype(int)

    def _learn_columns(
        self, table: Table, time_column: int | None
    ) -> tuple[list[int], dict[int, Array]]:
        """Learn how each column enters the matrix by itself.

        The result is the columns with many levels, and the numbers that may be codes.
        """
        many_levels, recurring = [], {}
        for j, column in enumerate(table.schema.columns):
            values = table.values[:, j]
            if column.kind == "date":
                self.calendars[j] = Calendar.learn(values)
                if days_recur(values):
                    many_levels.append(j)
                elif (
                    j == time_column
                    and np.nanmax(values) - np.nanmin(values) < 2 * YEAR
                ):
                    # A single event would pass for a season. The baseline can tell.
                    self.calendars[j].periods = [
                        p for p in self.calendars[j].periods if p != YEAR
                    ]
            elif column.kind == "text":
                counts = table.level_counts(j)
                if np.count_nonzero(counts) > _FEW_LEVELS:
                    many_levels.append(j)
                self.indicators[j] = _indicated_levels(counts)
            elif j != self.exposure and len(distinct := recurring_values(values)):
                recurring[j] = distinct
        check_size(len(table), len(self.sources), "X, with a column for each category,")
        return many_levels, recurring

    def _learn_means(
        self, j: int, table: Table, t: Array, weights: Array, groups: Array
    ) -> Array:
        """Learn column j's target encoding, and return the training rows' values."""
        groupings = [groups]
        n_levels = len(self.codes.get(j, table.schema.columns[j].levels))
        if j in self.calendars:  # A holiday must show in other years.
            groupings.append(years(table.values[:, j]))
            n_levels = N_DAYS
        levels = self._levels(j, table.values) % (n_levels + 1)
        means = level_means(levels, n_levels, t, weights)
        encoded = cross_fitted(levels, n_levels, t, weights, *groupings)
        if j in self.indicators:
            # Beside the level's indicator, a cross-fitted mean would leak the fold's.
            is_common = np.isin(levels, self.indicators[j])
            encoded[is_common] = means[levels[is_common]]
        # The mean of a level with one row would be that row's target.
        means[np.bincount(levels, minlength=n_levels + 1) < 2] = np.nan
        means[-1] = encoded[levels == n_levels] = np.nan
        if j in self.codes:
            encoded[groups % _ONE_NEW_IN == 0] = np.nan

        # NaN marks a level with no rows. Where a model cannot learn what that means,
        # the level is an average one.
        if j in self.calendars or np.isnan(encoded[:, 0]).sum() < ENOUGH_UNKNOWN:
            means, encoded = np.nan_to_num(means), np.nan_to_num(encoded)
        self.means[j] = means
        return encoded


def _indicated_levels(counts: Array) -> Array:
    """The levels that get a column of their own, from each one's number of rows."""
    if np.count_nonzero(counts) > _FEW_LEVELS:
        return np.flatnonzero(counts >= max(_COMMON_ROWS, _COMMON_SHARE * counts.sum()))
    return np.flatnonzero(counts >= 2)


def check_indicators(table: Table) -> None:
    """Refuse a table whose categories would not fit, before any slow work on it."""
    texts = [j for j, c in enumerate(table.schema.columns) if c.kind == "text"]
    width = sum(len(_indicated_levels(table.level_counts(j))) for j in texts)
    check_size(len(table), max(width, 1), "X, with a column for each category,")

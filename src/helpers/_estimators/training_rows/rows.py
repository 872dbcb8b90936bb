"""The rows that a model is fitted on, and an estimator's record of their columns."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers._distributions.observation.bands import Bands, split_bands
from helpers._distributions.observation.intervals import (
    Intervals,
    check_censored,
    check_possible,
)
from helpers._distributions.observation.observation import Observations
from helpers._distributions.several.chosen_targets import Names, names_of
from helpers._estimators.training_rows.exposure import (
    check_counts,
    check_exposure,
    find_exposure,
)
from helpers._estimators.training_rows.groups import (
    check_groups,
    n_pieces,
    shuffled,
    with_copies,
    with_neighbours,
)
from helpers._estimators.training_rows.time import (
    check_time,
    find_series_column,
    find_time_column,
    is_same_grouping,
    run_through_time,
)
from helpers._tables.amounts import with_censoring
from helpers._tables.schema import Schema, Table, check_features
from helpers._utils.checks import Array, check_aligned, check_targets, check_weights
from helpers._utils.random import Seed, generator


@dataclass
class Rows:
    """Everything that `fit` is told about each row."""

    table: Table
    targets: Array  # (n, c)
    weights: Array
    groups: Array  # the user's, joined with exact copies; numbered from 0
    censored: Array  # −1, 0 or 1
    time: Array | None
    blocks: Array  # what is held out together: `groups`, joined by time
    names: Names = None  # of the targets
    time_column: int | None = None  # in the table, if the time is there
    series_column: int | None = None
    exposure_column: int | None = None
    bands: Bands | None = None
    # The baseline's, by support and transform. A copy of the rows starts with none.
    trials: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def check(
        cls,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        time: Any = None,
        exposure: Any = None,
    ) -> "Rows":
        """The arguments of `fit`, less any rows that weigh 0 or have no exposure."""
        table = Table.learn(X)
        n = len(table)
        weights = check_weights(sample_weight, n)
        given = {"sample_weight": sample_weight, "groups": groups, "time": time}
        check_aligned(X, y=y, censored=censored, **given)
        names = names_of(y)
        y, censored, bands = split_bands(*with_censoring(y, censored))
        targets = check_targets(y, n)
        sides = check_censored(censored, n)
        numbers = check_groups(groups, n)
        when = None if time is None else check_time(time, n)
        rows = cls(table, targets, weights, numbers, sides, when, numbers, names)
        rows.bands, is_kept = bands, weights > 0
        if exposure is not None:
            rows.exposure_column = j = find_exposure(table, exposure)
            check_counts(targets, check_exposure(table, j), rows.has_bounds)
            is_kept &= table.values[:, j] > 0
        rows = rows if is_kept.all() else rows[np.flatnonzero(is_kept)]
        rows._find_time()
        rows.groups = with_copies(rows.groups, rows.table.values, rows.targets)
        rows.blocks = with_neighbours(rows.groups, rows.time)
        return rows

    @classmethod
    def plain(cls, matrix: Array, y: Array, weights: Array, groups: Array) -> "Rows":
        """Rows of numbers, with one target and no time."""
        table, sides = Table.learn(matrix), np.zeros(len(y), np.int8)
        return cls(table, y[:, None], weights, groups, sides, None, groups)

    def _find_time(self) -> None:
        """Decide the time and the series. An undated row counts as the earliest."""
        j = self.time_column = find_time_column(self.table, self.time, self.targets)
        if self.time is None and j is not None:
            dates = self.table.values[:, j]
            self.time = np.nan_to_num(dates, nan=np.nanmin(dates))
        j = self.series_column = find_series_column(self.table, j, self.groups)
        if j is None or self.time is None or self.time_column is None:
            return
        # The model is to forecast these very series, so it is judged on other times.
        is_grouped = is_same_grouping(self.table.values[:, j], self.groups)
        if is_grouped and run_through_time(self.groups, self.time):
            self.groups = np.arange(len(self))

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Array) -> "Rows":
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        time = None if self.time is None else self.time[rows]
        return Rows(
            self.table[rows],
            self.targets[rows],
            self.weights[rows],
            groups,
            self.censored[rows],
            time,
            with_neighbours(groups, time),
            self.names,
            self.time_column,
            self.series_column,
            self.exposure_column,
            self.bands and self.bands.take(rows),
        )

    def shuffled(self, random_state: Seed) -> "Rows":
        """With groups and blocks numbered in random order, as `hold_out` needs.

        The rows stay in their order.
        """
        rng = generator(random_state)
        groups = shuffled(self.groups, rng)
        blocks = groups if self.time is None else shuffled(self.blocks, rng)
        return replace(self, groups=groups, blocks=blocks)

    def with_frequencies(self) -> "Rows":
        """With each row of a frequency table split into rows that count separately."""
        pieces = n_pieces(self.table, self.targets, self.weights)
        if (pieces == 1).all():
            return self
        origins = np.arange(len(self)).repeat(pieces)
        split = replace(self, weights=self.weights / pieces)[origins]
        # A row that is a group by itself gives as many groups as pieces.
        is_alone = (np.bincount(self.groups)[self.groups] == 1)[origins]
        apart = np.where(is_alone, -1 - np.arange(len(origins)), split.groups)
        groups = pd.factorize(apart)[0]
        return replace(split, groups=groups, blocks=with_neighbours(groups, split.time))

    def without_lone_labels(self) -> "Rows":
        """With each label that only one row has as an unseen one, with no name.

        A model would otherwise store that name, and the row's target beside it.
        """
        lone = {}
        for j, column in enumerate(self.table.schema.columns):
            if column.kind == "text" and not column.n_ordered:  # Those names are given.
                counts = self.table.level_counts(j)
                lone[j] = np.flatnonzero(counts < 2)
        table = self.table.under(self.table.schema.without_levels(lone))
        return replace(self, table=table or self.table)

    @property
    def y(self) -> Array:
        """The targets as users give them: (n,) or (n, c)."""
        if self.bands is not None:
            return self.bands.with_values(self.targets[:, 0])
        return self.targets[:, 0] if self.targets.shape[1] == 1 else self.targets

    @property
    def has_bounds(self) -> bool:
        """Whether any row is censored, or is a band."""
        return self.bands is not None or bool(self.censored.any())

    @property
    def sides(self) -> Array:
        """`censored`, for use beside `y`, whose bands already say which end is open."""
        return self.censored if self.bands is None else self.censored * ~self.bands.rows

    def intervals(self, observations: Observations) -> Intervals:
        """The latent values that could have given each row's targets."""
        if (j := self.exposure_column) is not None:
            exposure = self.table.values[:, [j]].astype(float)
            return Intervals.of_counts(self.targets, exposure)
        return Intervals.of(self.targets, observations, self.censored, self.bands)

    def check_possible(self, observations: Observations) -> None:
        """Refuse targets that could not have been observed."""
        own = slice(None) if self.bands is None else ~self.bands.rows
        check_possible(
            self.targets[own], observations, "The target y", self.censored[own]
        )
        if self.bands is not None:
            is_empty = self.bands.rows & ~np.less(*self.bands.latent(observations[0]))
            if is_empty.any():
                raise ValueError(
                    f"The band {self.y[is_empty][0]} holds no value of "
                    f"{observations[0].support}. Correct it, or give another support."
                )

    @property
    def n_groups(self) -> int:
        """How many groups there are."""
        return int(self.groups.max()) + 1


def refuse_bounds(rows: Rows) -> None:
    """For a model of the mean, which cannot learn from censored rows."""
    if rows.has_bounds:
        raise ValueError(
            "y is only a bound or a band in some rows, and a model of the mean needs "
            "numbers. Use compare_density_regressors."
        )


def keep_schema(estimator: Any, table: Table) -> None:
    """Record the columns on `estimator`, in scikit-learn's attributes too."""
    estimator.schema_ = table.schema
    names = table.schema.names
    estimator.n_features_in_ = len(names)
    if table.schema.from_frame and any(isinstance(name, str) for name in names):
        estimator.feature_names_in_ = np.array([*map(str, names)], object)


def read_rows(estimator: Any, X: Any) -> Table:
    """New rows, read by the schema that `estimator` was fitted with."""
    check_is_fitted(estimator)
    if isinstance(X, Table):
        if (table := X.under(estimator.schema_)) is not None:
            return table
        X = X.plain()
    schema: Schema = estimator.schema_
    X = shown = schema.in_order(check_features(X))
    is_frame = isinstance(X, pd.DataFrame)
    if is_frame and schema.from_frame and X.columns.tolist() == schema.names:
        return schema.read(X)
    if is_frame and any(isinstance(name, str) for name in X):
        # scikit-learn refuses a mix of names, such as "area" beside 2020.
        shown = X.set_axis(list(map(str, X.columns)), axis=1)
    validate_data(estimator, shown, reset=False, skip_check_array=True)
    return schema.read(X)

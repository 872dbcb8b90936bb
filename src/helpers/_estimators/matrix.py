"""The base of the estimators that learn from a matrix of numbers."""

import numpy as np
import pandas as pd

from helpers._distributions.components.gaussians import Gaussians
from helpers._estimators.base import DensityRegressor
from helpers._estimators.parts.decorrelation import Decorrelation
from helpers._estimators.parts.design import Design, limit_sides, standardised_targets
from helpers._estimators.parts.extrapolation import TargetRange, TrainingRange
from helpers._estimators.training_rows.groups import date_column
from helpers._estimators.training_rows.holdout import HeldOut
from helpers._estimators.training_rows.rows import Rows
from helpers._preprocessing.drift import Drift
from helpers._preprocessing.encoding import Encoding
from helpers._preprocessing.scaling import OUTLIER_LIMIT
from helpers._tables.schema import Table
from helpers._utils.checks import Array

_FEW_ROWS = 30


class MatrixRegressor(DensityRegressor):
    """It encodes the table and standardises the targets, and undoes both afterwards.

    A subclass writes `_fit_design` and `_predict_matrix`.
    """

    min_scale: float = 0.0
    # If not, it is fitted to targets that are decorrelated.
    _learns_correlations = True

    def _fit_design(self, design: Design) -> HeldOut | None:
        """As `_fit`, with the held-out mixtures in standardised units."""
        raise NotImplementedError

    def _predict_matrix(self, matrix: Array) -> Gaussians:
        """The mixtures of the standardised targets, for rows of the design matrix."""
        raise NotImplementedError

    @property
    def _shares_one_scale(self) -> bool:
        """Whether all targets must be standardised alike, so that spheres stay so."""
        return False

    @property
    def _least_sigma(self) -> float:
        return float(self.min_scale * self.target_scale_.spread.min())

    def _fit(self, rows: Rows) -> HeldOut | None:
        design = self._design(rows)
        self.drifts_ = _learn_drifts(rows, design, self.encoding_.sources)
        self.added_variance_ = _few_rows_variance(rows)
        level, _ = self._level(rows.table.values, design.targets.t.shape[1])
        design = design.minus(level) if self.drifts_ else design
        self.range_ = TrainingRange.learn(design.matrix, self._number_columns())
        self.target_range_ = TargetRange.learn(design)
        self.decorrelation_ = (
            None if self._learns_correlations else Decorrelation.learn(design)
        )
        if self.decorrelation_:
            design = self.decorrelation_.apply(design)
        held_out = self._fit_design(design)
        if held_out is None:
            return None
        standardised = self._correlated(held_out.gaussians).shifted(
            level[held_out.rows]
        )
        return HeldOut(held_out.rows, self._restored(standardised))

    def _design(self, rows: Rows) -> Design:
        """Learn `target_scale_` and `encoding_`, and apply them."""
        observations = self._observations(rows.targets.shape[1])
        self.target_scale_, targets = standardised_targets(
            rows, observations, shared=self._shares_one_scale
        )
        weights = rows.weights / rows.weights.mean()
        self.encoding_, matrix = Encoding.learn(
            rows.table, targets.points(), weights, rows.groups
        )
        return Design(
            matrix,
            self.encoding_.is_indicator,
            targets,
            limit_sides(targets, rows.censored),
            weights,
            rows.groups,
            rows.blocks,
        )

    def _number_columns(self) -> Array:
        """The columns of the matrix that are the table's own numbers."""
        sources, first = np.unique(self.encoding_.sources, return_index=True)
        kinds = np.array([column.kind for column in self.schema_.columns])
        return first[np.isin(kinds[sources], ["number", "duration"])]

    def _predict(self, table: Table) -> Gaussians:
        found = self._predict_values(self.summary_.imputed(table.values))
        rows = self.summary_.is_unknown(table.values).any(axis=1)
        if rows.any():
            # A row is wider by as much as its unknown cells could have moved it.
            alternatives = self.summary_.alternatives(table.values[rows])
            means = [self._predict_values(values).mean() for values in alternatives]
            variances = np.zeros((len(table), found.c))
            variances[rows] = np.square(means - found.mean()[rows]).mean(axis=0)
            found = found.with_noise(variances)
        return self._restored(found)

    def _predict_values(self, values: Array) -> Gaussians:
        """The standardised mixtures, for a table's `values`."""
        on_a_line = np.array(
            [not o.period for o in self._observations(self.n_targets_)]
        )
        matrix = self.encoding_.apply(values)
        found = self.range_.predict(self._predict_inside, matrix, on_a_line)
        if not self.drifts_ and not self.added_variance_:
            return found
        level, variance = self._level(values, found.c)
        return found.shifted(level).with_noise(variance + self.added_variance_)

    def _predict_inside(self, matrix: Array) -> Gaussians:
        """The standardised mixtures, for rows within the training range."""
        found = self._correlated(self._predict_matrix(matrix))
        return self.target_range_.apply(found) if self.target_range_ else found

    def _level(self, values: Array, n_targets: int) -> tuple[Array, Array]:
        """The drifting level of each row and its variance, (n, c); 0 with no drift."""
        levels, variances = np.zeros((2, len(values), n_targets))
        for k, drift in self.drifts_.items():
            levels[:, k] = drift.level(values[:, drift.column])
            variances[:, k] = drift.variance(values[:, drift.column])
        return levels, variances

    def _correlated(self, found: Gaussians) -> Gaussians:
        return self.decorrelation_.restore(found) if self.decorrelation_ else found

    def _restored(self, standardised: Gaussians) -> Gaussians:
        return standardised.affine(self.target_scale_.spread, self.target_scale_.centre)

    def _loss_offset(self, design: Design) -> float:
        """What turns a mean loss on the design into one in the target's own units.

        A density changes with the units, and a probability does not.
        """
        t = self.target_scale_.restore(design.targets.t)
        each = enumerate(self._observations(t.shape[1]))
        log_units = np.column_stack([o.log_slope(t[:, k]) for k, o in each])
        log_units += np.log(self.target_scale_.spread)
        is_exact = np.equal(*design.targets.offsets)
        return float(np.average((is_exact * log_units).sum(1), weights=design.weights))


def _few_rows_variance(rows: Rows) -> float:
    """What is added to each standardised variance, since so few rows can be held out.

    One or two held-out rows cannot stop a model from fitting the noise.
    """
    n = rows.n_groups
    if n < _FEW_ROWS:  # A few groups may still hold many different rows.
        n = len(pd.DataFrame(np.c_[rows.table.values, rows.targets]).drop_duplicates())
    return 3 * np.exp(-n / 3.5) if n < _FEW_ROWS else 0.0


def _time_column(rows: Rows) -> int | None:
    """The table's column that is the rows' time, or else the one with their dates."""
    for j, column in enumerate(rows.table.values.T):
        if rows.time is not None and np.array_equal(column, rows.time):
            return j
    return date_column(rows.table)


def _learn_drifts(rows: Rows, design: Design, sources: Array) -> dict[int, Drift]:
    """The level of each target that lies on a line and drifts, by its number."""
    if (column := _time_column(rows)) is None:
        return {}
    # What the other columns explain is no drift. The time is in the regression too, so
    # that a column that grows with it does not absorb the trend.
    trend = design.trend(design.groups.argsort())
    at_one_time = design.matrix.astype(float)
    at_one_time[:, sources == column] = np.nan
    residuals = np.clip(design.targets.t, -OUTLIER_LIMIT, OUTLIER_LIMIT)
    residuals -= trend.predict(at_one_time)

    dated = ~np.isnan(rows.table.values[:, column])
    time, weights = rows.table.values[dated, column], design.weights[dated]
    is_date = rows.table.schema.columns[column].kind == "date"
    periods = design.targets.periods
    drifts = {
        k: Drift.learn(column, time, own, weights, is_date)
        for k, own in enumerate(residuals[dated].T)
        if not (periods and periods[k])
    }
    return {k: drift for k, drift in drifts.items() if drift}

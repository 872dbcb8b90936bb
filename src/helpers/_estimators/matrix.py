"""The base of the estimators that learn from a matrix of numbers."""

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._estimators.base import DensityRegressor
from helpers._estimators.baseline.learn import Learned, learn_baseline, trials_of
from helpers._estimators.baseline.linear_model import Forecast
from helpers._estimators.parts.decorrelation import Decorrelation
from helpers._estimators.parts.design import (
    Design,
    limit_sides,
    standardised,
)
from helpers._estimators.parts.extrapolation import TargetRange, TrainingRange
from helpers._estimators.training_rows.holdout import HeldOut
from helpers._estimators.training_rows.rows import Rows
from helpers._tables.schema import Table
from helpers._utils.checks import Array


class MatrixRegressor(DensityRegressor):
    """It learns what the baseline leaves over, from the table as a matrix of numbers.

    A subclass writes `_fit_design` and `_predict_matrix`.
    """

    min_scale: float = 0.0
    # Trees learn neither a slope nor a correlation well. So they start from the whole
    # baseline more often, and are fitted to targets that are decorrelated.
    _has_trees = False

    @property
    def _numbers_a_row(self) -> int:  # type: ignore[override]
        """Trees are quickest when each meets many rows in turn."""
        return max(8, len(self.range_.low) // 8) if self._has_trees else 256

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
        trials = trials_of(rows, self.support_, self.transform_)
        learned = learn_baseline(rows, trials, for_trees=self._has_trees)
        self.baseline_ = learned.baseline
        design = self._design(rows, learned)
        self.range_ = TrainingRange.learn(
            design.matrix, *self._number_columns(learned.is_carried_on)
        )
        offset = self._loss_offset(
            rows, trials.targets.t, design, learned.left_out.unit
        )
        self.target_range_ = TargetRange.learn(design)
        self.decorrelation_ = Decorrelation.learn(design) if self._has_trees else None
        if self.decorrelation_:
            design = self.decorrelation_.apply(design)
        held_out = self._fit_design(design._replace(loss_offset=offset))
        if held_out is None:
            return None
        residuals = self._restored(self._bounded(held_out.gaussians))
        forecast = Forecast(*(part[held_out.rows] for part in learned.left_out))
        return HeldOut(held_out.rows, self.baseline_.add(residuals, forecast))

    def _design(self, rows: Rows, learned: Learned) -> Design:
        """Learn `target_scale_` and `encoding_`, and apply them."""
        self.target_scale_, targets = standardised(
            learned.residuals, learned.is_whole, shared=self._shares_one_scale
        )
        weights = rows.weights / rows.weights.mean()
        self.encoding_, matrix = learned.numbers.completed(
            rows.table, learned.level_targets, weights, rows.groups, rows.time_column
        )
        share = 1.0
        if targets.counts is not None:
            sigma = learned.baseline.models[0].noise ** 0.5
            share = float(np.clip(sigma / self.target_scale_.spread[0], 0.1, 1))
        return Design(
            matrix,
            self.encoding_.is_indicator,
            targets,
            limit_sides(targets, rows.censored),
            weights,
            rows.groups,
            rows.blocks,
            latent_share=share,
        )

    def _number_columns(self, is_carried_on: Array) -> tuple[Array, Array]:
        """The matrix's columns of plain numbers, and `is_carried_on` for each."""
        sources, first = np.unique(self.encoding_.sources, return_index=True)
        kinds = np.array([column.kind for column in self.schema_.columns])
        is_number = np.isin(kinds[sources], ["number", "duration"])
        return first[is_number], is_carried_on[sources[is_number]]

    def _predict(self, table: Table) -> Gaussians:
        values = self.summary_.imputed(table.values)
        found = self._predict_values(values, values)
        rows = self.summary_.is_unknown(table.values).any(axis=1)
        if not rows.any():
            return found
        # A row is wider by as much as its unknown cells could have moved it. The
        # baseline has already added its own doubt about a new label.
        is_new_label = self.summary_.is_unseen_level(values[rows])
        means = [
            self._predict_values(
                other, np.where(is_new_label, values[rows], other)
            ).mean()
            for other in self.summary_.alternatives(table.values[rows])
        ]
        variances = np.zeros((len(table), found.c))
        variances[rows] = np.square(means - found.mean()[rows]).mean(axis=0)
        return found.with_noise(variances)

    def _predict_values(self, values: Array, for_baseline: Array) -> Gaussians:
        """The latent mixtures, for a table's values."""
        on_a_line = np.array(
            [not o.period for o in self._observations(self.n_targets_)]
        )
        residuals = self.range_.predict(
            lambda matrix: self._bounded(self._predict_matrix(matrix)),
            self.encoding_.apply(values),
            on_a_line,
        )
        forecast = self.baseline_.forecast(for_baseline)
        return self.baseline_.add(self._restored(residuals), forecast)

    def _bounded(self, found: Gaussians) -> Gaussians:
        """A model's own mixtures, correlated again, and within the targets' range."""
        found = self.decorrelation_.restore(found) if self.decorrelation_ else found
        return self.target_range_.apply(found) if self.target_range_ else found

    def _restored(self, standardised: Gaussians) -> Gaussians:
        return standardised.affine(self.target_scale_.spread, self.target_scale_.centre)

    def _loss_offset(self, rows: Rows, t: Array, design: Design, unit: Array) -> float:
        """What turns a mean loss on the design into one in the target's own units.

        `t` holds the latent targets, and `unit` the baseline's; both are (n, c). A
        density changes with the units, and a probability is counted per step.
        """
        observations = self._observations(unit.shape[1])
        log_units = np.column_stack(
            [o.log_slope(t[:, k]) for k, o in enumerate(observations)]
        )
        log_units += np.log(self.target_scale_.spread * unit)
        is_exact = np.equal(*design.targets.offsets)
        each = zip(observations, rows.targets.T, strict=True)
        log_steps = np.column_stack([o.log_step(y, rows.censored) for o, y in each])
        offsets = np.where(is_exact, log_units, log_steps).sum(axis=1)
        return float(np.average(offsets, weights=design.weights))

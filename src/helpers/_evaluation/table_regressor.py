"""Let any regressor take the tables and targets that our own estimators take."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor

from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.any_model import fit_copy, parameters_named, with_exposure
from helpers._estimators.base import DensityRegressor
from helpers._estimators.baseline.task import LinearTask
from helpers._estimators.training_rows.exposure import check_exposure
from helpers._estimators.training_rows.rows import (
    Rows,
    keep_schema,
    read_rows,
    refuse_bounds,
)
from helpers._preprocessing.scaling import Scale, safe_units
from helpers._storage.state import Stored, tagged
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks


@tagged("TableRegressor")
class TableRegressor(Stored, RegressorMixin, BaseEstimator):
    """Any regressor, on a table with text, dates and gaps.

    The columns are encoded as by ``MDNRegressor``, from the training rows alone. A
    missing number becomes the median, beside a column that marks it. This is how
    ``compare_tree_regressors`` fits each model. Store it with ``joblib.dump``.

    Parameters
    ----------
    estimator : regressor
        It gets a plain matrix. In a search, its parameters are named as in
        ``estimator__max_depth``.
    exposure : column name or position, optional
        For counts. The estimator then learns the rate, with the exposure as each row's
        weight, and a prediction is that rate times the exposure.

    Attributes
    ----------
    estimators_ : list
        A fitted copy for each target. Read their importances with
        ``feature_importances``, which gives the table's own names.
    """

    _takes_table = True

    def __init__(self, estimator: Any, *, exposure: Any = None) -> None:
        self.estimator = estimator
        self.exposure = exposure

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Rows with the same label in ``groups`` stay out of each other's encoding."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        rows = Rows.check(X, y, sample_weight, groups, exposure=self.exposure)
        refuse_bounds(rows)
        self.exposure_column_ = j = rows.exposure_column
        if j is not None:
            exposure = rows.table.values[:, j]
            rows.targets = rows.targets / exposure[:, None]
            rows.weights = rows.weights * exposure / exposure.mean()
        rows = rows.without_lone_labels().shuffled(0)
        keep_schema(self, rows.table)
        task = LinearTask(rows, rows.targets[:, 0])
        residuals = np.column_stack(
            [task.without_lines(task.fit(Intervals(y)), y) for y in rows.targets.T]
        )
        self.encoding_, matrix = task.numbers.completed(
            rows.table, residuals, rows.weights, rows.groups
        )
        self.has_missing_ = np.isnan(matrix).any(axis=0)
        self.medians_ = pd.DataFrame(matrix).median().fillna(0).to_numpy()
        matrix = self._imputed(matrix)
        self.feature_units_ = safe_units(matrix)
        self.target_units_ = safe_units(rows.targets)
        if _has_part(self.estimator, TransformedTargetRegressor):
            # Its function, such as log1p, is meant for y's own units.
            n_targets = rows.targets.shape[1]
            self.target_units_ = Scale(np.zeros(n_targets), np.ones(n_targets))
        matrix = self.feature_units_.standardise(matrix)
        targets = self.target_units_.standardise(rows.targets)
        self.estimators_ = [
            fit_copy(self.estimator, Rows.plain(matrix, t, rows.weights, rows.groups))
            for t in targets.T
        ]
        return self

    def predict(self, X: Any) -> Array:
        """The mean, shape (n,) or (n, c)."""
        table = read_rows(self, X)
        values = table.values
        parts = []
        for rows in row_chunks(len(values), max(len(self.medians_) // 16, 1)):
            matrix = self._imputed(self.encoding_.apply(values[rows]))
            matrix = self.feature_units_.standardise(matrix)
            parts.append(np.column_stack([m.predict(matrix) for m in self.estimators_]))
        means = self.target_units_.restore(np.concatenate(parts))
        if self.exposure_column_ is not None:
            means *= check_exposure(table, self.exposure_column_)[:, None]
        return means[:, 0] if len(self.estimators_) == 1 else means

    def _imputed(self, matrix: Array) -> Array:
        missing = np.isnan(matrix)
        return np.hstack(
            [np.where(missing, self.medians_, matrix), missing[:, self.has_missing_]]
        )

    @property
    def _sources(self) -> Array:
        """For each column that the models see, the table's column behind it."""
        sources = self.encoding_.sources
        return np.r_[sources, sources[self.has_missing_]]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimators_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags


def _has_part(model: Any, kinds: Any) -> bool:
    return any(isinstance(p, kinds) for p in [model, *model.get_params().values()])


def on_table(model: Any, exposure: Any = None) -> Any:
    """`model` in a TableRegressor, unless a part of it already reads a table."""
    if not _has_part(model, TableRegressor | ColumnTransformer | DensityRegressor):
        return TableRegressor(model, exposure=exposure)
    if exposure is not None and not parameters_named(model, "exposure"):
        raise ValueError(
            "A ColumnTransformer's model takes no exposure. Leave one out."
        )
    return model if exposure is None else with_exposure(model, exposure)

"""Let any regressor take the tables and targets that our own estimators take."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone

from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.baseline.task import LinearTask
from helpers._estimators.training_rows.rows import Rows, keep_schema, read_rows
from helpers._preprocessing.scaling import safe_units
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks


class OnTable(RegressorMixin, BaseEstimator):
    """Fits `model` on a plain matrix, so that no column's name or type can upset it.

    Missing numbers become the median, beside a column that marks them. Each target
    gets a model of its own, since not every library takes several.
    """

    _takes_table = True

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Encode X, and fit a copy of the model for each target."""
        rows = Rows.check(X, y, groups=groups).without_lone_labels().shuffled(0)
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
        matrix = self.feature_units_.standardise(matrix)
        targets = self.target_units_.standardise(rows.targets)
        self.models_ = [clone(self.model).fit(matrix, t) for t in targets.T]
        return self

    def predict(self, X: Any) -> Array:
        """The mean, shape (n,) or (n, c)."""
        values = read_rows(self, X).values
        parts = []
        for rows in row_chunks(len(values), max(len(self.medians_) // 16, 1)):
            matrix = self._imputed(self.encoding_.apply(values[rows]))
            matrix = self.feature_units_.standardise(matrix)
            parts.append(np.column_stack([m.predict(matrix) for m in self.models_]))
        means = self.target_units_.restore(np.concatenate(parts))
        return means[:, 0] if len(self.models_) == 1 else means

    def _imputed(self, matrix: Array) -> Array:
        missing = np.isnan(matrix)
        return np.hstack(
            [np.where(missing, self.medians_, matrix), missing[:, self.has_missing_]]
        )

    @property
    def sources(self) -> Array:
        """For each column that the models see, the table's column behind it."""
        sources = self.encoding_.sources
        return np.r_[sources, sources[self.has_missing_]]

"""A linear fit, so that a model can learn only what it leaves over."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import RidgeCV

from helpers._distributions.observation.intervals import Intervals
from helpers._preprocessing.inputs import Inputs
from helpers._preprocessing.scaling import OUTLIER_LIMIT
from helpers._storage.state import tagged
from helpers._utils.checks import Array

MOST_ROWS = 4096
# A model that beats the linear fit by more nats than this has nothing to gain from it.
_CLEAR_LEAD = 0.3


def ridge(x: Array, t: Array, weights: Array) -> tuple[Array, Array]:
    """The slopes, shaped (c, inputs), and each RMS error on rows left out in turn."""
    clipped = np.clip(t, -OUTLIER_LIMIT, OUTLIER_LIMIT)  # Outliers would tilt the line.
    fit = RidgeCV(np.geomspace(0.01, 1000, 11), alpha_per_target=t.shape[1] > 1)
    fit.fit(x.astype(np.float64), clipped, weights / weights.mean())
    return fit.coef_.reshape(t.shape[1], -1), np.maximum(-fit.best_score_, 1e-8) ** 0.5


@tagged("trend")
@dataclass
class Trend:
    """A ridge regression without its intercept.

    Trees need many steps to climb a slope, and a small table has too few rows.
    """

    inputs: Inputs
    slopes: Array
    loss: float = np.inf  # its log score, with Gaussian noise

    @classmethod
    def learn(
        cls,
        matrix: Array,
        is_indicator: Array,
        targets: Intervals,
        weights: Array,
        rows: Array,
    ) -> "Trend":
        """From the first few thousand of `rows`, which are in random order."""
        rows = rows[:MOST_ROWS]
        matrix, targets, weights = matrix[rows], targets.take(rows), weights[rows]
        inputs = Inputs.learn(matrix, is_indicator, piecewise=False)
        x = inputs.apply(matrix)
        inliers = np.abs(np.c_[x, targets.t]).max(axis=1) < OUTLIER_LIMIT
        if inliers.mean() > 0.9:  # A few outliers would tilt it for all the rest.
            x, targets, weights = x[inliers], targets.take(inliers), weights[inliers]
        if len(x) < 3:
            return cls(inputs, np.zeros((targets.t.shape[1], x.shape[1])))
        slopes, error = ridge(x, targets.t, weights)
        residual = x @ slopes.T - targets.t
        residual -= np.average(residual, 0, weights)
        residual *= error / np.maximum(
            residual.std(axis=0), 1e-4
        )  # as large as on new rows
        log_phi = targets.terms(residual, np.log(error).reshape(1, -1), axis=1).log_phi
        return cls(inputs, slopes, -float(np.average(log_phi.sum(axis=1), 0, weights)))

    def rivals(self, loss: float) -> bool:
        """Whether this, with Gaussian noise, scores about as well as `loss`."""
        return bool(self.loss < loss + _CLEAR_LEAD)

    def predict(self, matrix: Array) -> Array:
        """The fit at each row, shape (n, c)."""
        return self.inputs.apply(matrix) @ self.slopes.T

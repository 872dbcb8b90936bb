"""Which features matter, as the length scales of a Gaussian process say."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import solve
from scipy.stats import rankdata

from helpers._estimators.parts.design import Design
from helpers._estimators.parts.kernel import Kernel, fit_kernel
from helpers._estimators.parts.screening import p_values
from helpers._preprocessing.scaling import OUTLIER_LIMIT
from helpers._utils.checks import Array

BATCH_ROWS = 400
_MOST_SCREENED = 10_000
_WHEN_TESTED = 0.3  # the least relevance of a column that passes a test
_ROWS_A_COLUMN = 1000  # With this many, an idle column has half the gain of the best.


class Sample(NamedTuple):
    """The rows that a kernel is fitted on, from a standardised, complete matrix."""

    x: Array
    t: Array
    weights: Array
    blocks: Array

    @classmethod
    def of(cls, design: Design, most_rows: int) -> "Sample":
        """Random rows. A near copy would hide the noise, so each group gives one."""
        rows = np.argsort(design.groups, kind="stable")
        _, first = np.unique(design.groups[rows], return_index=True)
        rows = rows[first] if len(first) >= min(len(rows) / 10, 100) else rows
        own = design.take(rows[:most_rows])
        weights = own.weights / own.weights.mean()
        return cls(
            own.matrix.astype(float), regression_targets(own), weights, own.blocks
        )

    def take(self, rows: Array | slice) -> "Sample":
        """Some of its rows."""
        return Sample(*(part[rows] for part in self))

    @property
    def batches(self) -> list[Array]:
        """The likelihood costs the cube of the rows, so it is summed over these."""
        return np.array_split(np.arange(len(self.x)), -(-len(self.x) // BATCH_ROWS))

    def kernel(self) -> Kernel:
        """The most probable one."""
        return fit_kernel(self.x, self.t, self.weights, self.batches)

    def errors(self, kernel: Kernel) -> Array:
        """The process's error on each row, while that is left out of its batch."""
        each = (self.take(rows) for rows in self.batches)
        return np.vstack([kernel.leave_one_out_errors(own.x, own.t) for own in each])


def regression_targets(design: Design) -> Array:
    """The targets for least squares: no outliers, and angles as points on circles."""
    return np.clip(design.targets.points(), -OUTLIER_LIMIT, OUTLIER_LIMIT)


def distinct_share(design: Design) -> float:
    """The share of the rows that are left without copies: one group, and one target."""
    pairs = pd.DataFrame({"group": design.groups, "t": design.targets.t[:, 0]})
    return 1 - float(pairs.duplicated().mean())


def feature_relevance(design: Design) -> Array:
    """From 0 to 1 for each column of a standardised, complete matrix.

    Length scales come from a few hundred rows, and speak only of the mean. So a column
    also counts if the process's errors depend on it, or their sizes do, on many more.
    The more rows there are to a column, the more the network can tell for itself.
    """
    n_rows, n_columns = design.matrix.shape
    many = Sample.of(design, _MOST_SCREENED)
    few, others = many.take(np.s_[:BATCH_ROWS]), many.take(np.s_[BATCH_ROWS:])
    kernel = few.kernel()
    covariance = kernel(few.x, few.x) + kernel.noise * np.eye(len(few.x))
    means = kernel(others.x, few.x) @ solve(covariance, few.t)
    errors = np.vstack([few.errors(kernel), others.t - means])
    sizes = np.linalg.norm(errors, axis=1, keepdims=True)
    is_used = [
        p_values(many.x, rankdata(v, axis=0)) < 0.01 / n_columns
        for v in (errors, sizes)
    ]
    relevance = kernel.relevance / kernel.relevance.max()
    relevance = np.maximum(relevance, _WHEN_TESTED * np.any(is_used, axis=0))
    least = n_rows / (n_rows + _ROWS_A_COLUMN * n_columns)
    return least + (1 - least) * relevance**1.5  # The power mutes the doubtful ones.

"""Which features matter, as the length scales of a Gaussian process say."""

import numpy as np
import pandas as pd
from scipy.stats import chi2, rankdata

from helpers._estimators.parts.design import Design
from helpers._estimators.parts.kernel import Kernel, fit_kernel
from helpers._preprocessing.scaling import OUTLIER_LIMIT
from helpers._utils.checks import Array

_BATCH_ROWS = 400
_SPREAD_RELEVANCE, _FOREST_RELEVANCE = 0.15, 0.3


def learn_kernel(design: Design, most_rows: int) -> Kernel:
    """The most probable kernel on a sample of a standardised, complete matrix."""
    rows = _sample(design, most_rows)
    x, t = design.matrix[rows].astype(float), regression_targets(design)[rows]
    return fit_kernel(
        x, t, design.weights[rows] / design.weights[rows].mean(), _batches(len(rows))
    )


def regression_targets(design: Design) -> Array:
    """The targets for least squares: no outliers, and angles as points on circles."""
    return np.clip(design.targets.points(), -OUTLIER_LIMIT, OUTLIER_LIMIT)


def distinct_share(design: Design) -> float:
    """The share of the rows that are left without copies: one group, and one target."""
    pairs = pd.DataFrame({"group": design.groups, "t": design.targets.t[:, 0]})
    return 1 - float(pairs.duplicated().mean())


def leave_one_out_errors(kernel: Kernel, design: Design) -> tuple[Array, Array]:
    """A sample of the matrix's rows, and the process's errors on them."""
    rows = _sample(design, 3 * _BATCH_ROWS)
    x, t = design.matrix[rows].astype(float), regression_targets(design)[rows]
    batches = _batches(len(rows))
    return x, np.vstack([kernel.leave_one_out_errors(x[k], t[k]) for k in batches])


def feature_relevance(design: Design) -> Array:
    """From 0 to 1 for each column of a standardised, complete matrix.

    A length scale speaks only of the mean. So a column also counts if the size of
    the process's errors depends on it, by Kruskal and Wallis's test on its quarters.
    And since the kernel's search can overlook a column, so does one that a forest used.
    """
    kernel = learn_kernel(design, _BATCH_ROWS)
    x, errors = leave_one_out_errors(kernel, design)
    ranks = rankdata(np.linalg.norm(errors, axis=1)) - (len(x) + 1) / 2
    moves_spread = []
    for column in x.T:
        quarters = np.searchsorted(np.quantile(column, [0.25, 0.5, 0.75]), column)
        sums, counts = np.bincount(quarters, ranks), np.bincount(quarters)
        statistic = (sums**2 / np.maximum(counts, 1)).sum() / (ranks.var() + 1e-12)
        moves_spread.append(chi2.sf(statistic, 3) < 0.01 / x.shape[1])
    least = _SPREAD_RELEVANCE * np.array(moves_spread)
    least[np.flatnonzero(design.matters)] = _FOREST_RELEVANCE
    return np.maximum(kernel.relevance / kernel.relevance.max(), least)


def _sample(design: Design, most_rows: int) -> Array:
    """Random rows. A near copy would hide the noise, so each group gives only one."""
    rows = np.argsort(design.groups, kind="stable")
    _, first = np.unique(design.groups[rows], return_index=True)
    rows = rows[first] if len(first) >= min(len(rows) / 10, 100) else rows
    return rows[:most_rows]


def _batches(n_rows: int) -> list[Array]:
    return np.array_split(np.arange(n_rows), -(-n_rows // _BATCH_ROWS))

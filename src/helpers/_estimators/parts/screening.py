"""A quick test of each feature by itself, which also sees a U or a wave."""

import numpy as np
from scipy.stats import chi2

from helpers._utils.checks import Array

_N_BINS = 8


def p_values(x: Array, t: Array) -> Array:
    """For each column of x, the chance of means of t so unequal among its quantiles.

    It is the χ² test of a one-way analysis of variance. t is shaped (n, c).
    """
    t = (t - t.mean(axis=0)) / (t.std(axis=0) + 1e-12)
    edges = np.quantile(x, np.arange(1, _N_BINS) / _N_BINS, axis=0)
    bins = sum(x > edge for edge in edges) + (x >= edges[-1]) * (edges[-1] > x.min(0))
    statistic, n_filled = np.zeros((2, x.shape[1]))
    for k in range(_N_BINS + 1):
        inside = (bins == k).astype(np.float32)
        counts = inside.sum(axis=0)
        statistic += ((t.T.astype(np.float32) @ inside) ** 2).sum(0) / np.maximum(
            counts, 1
        )
        n_filled += counts > 0
    return chi2.sf(statistic, np.maximum(n_filled - 1, 1) * t.shape[1])

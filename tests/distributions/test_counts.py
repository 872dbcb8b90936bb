"""Poisson counts with a log-normal mean, against SciPy's own sums."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.mixture import as_mixture
from helpers._distributions.numerics.poisson import poisson_terms
from helpers._distributions.scalar.counts import COUNT_TRANSFORM, count_mixtures

U = np.linspace(-9, 9, 36_001)
MASSES = stats.norm.pdf(U) * (U[1] - U[0])


def joint(counts, log_mean, sigma):
    return stats.poisson.pmf(np.c_[counts], np.exp(log_mean - sigma * U)) * MASSES


@pytest.mark.parametrize("sigma", [0.001, 0.3, 1.5])
@pytest.mark.parametrize(("count", "mean"), [(0, 0.01), (0, 5), (2, 0.1), (300, 280)])
def test_the_terms(count, mean, sigma):
    (p,) = joint([count], np.log(mean), sigma)
    found = poisson_terms(np.array([count]), np.log([mean]), np.array([sigma]))
    exact = np.log(p.sum()), p @ U / p.sum(), p @ U**2 / p.sum()
    assert_allclose(np.ravel(found), exact, atol=0.01, rtol=0.005)


def counts_of(exposure, sigma):
    one = np.ones((1, 1, 1))
    found = count_mixtures(
        Gaussians(one[0], 0 * one, sigma * one), np.array([exposure])
    )
    return as_mixture(found, "count", COUNT_TRANSFORM)


@pytest.mark.parametrize("sigma", [0.001, 0.3, 1])
@pytest.mark.parametrize("exposure", [1e-9, 1e-3, 0.2, 3, 15, 30, 50, 300])
def test_the_mixture_of_the_counts(exposure, sigma):
    d = counts_of(exposure, sigma)
    mean = exposure * np.exp(sigma**2 / 2)
    assert d.mean() == pytest.approx(mean, rel=0.005)
    assert d.var() == pytest.approx(mean + mean**2 * np.expm1(sigma**2), rel=0.06)
    counts = np.unique(d.quantiles(np.linspace(0.001, 0.999, 60)))
    exact = joint(counts, np.log(exposure), sigma).sum(axis=1)
    errors = abs(np.log(d.pdf_grid(counts)[0] / exact))
    assert errors @ exact / exact.sum() < (0.002 if exposure < 1 else 0.1)
    (peaks,) = d.modes()
    assert abs(peaks.locations[0] - d.mode()) <= 1 and len(peaks.weights) == 1

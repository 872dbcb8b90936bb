"""A Poisson count whose mean has a Gaussian logarithm."""

import numpy as np
from scipy.special import gammaln, wrightomega

from helpers._distributions.numerics.normal import Terms, softmax
from helpers._utils.checks import Array

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum()) + _NODES**2 / 2


def poisson_terms(counts: Array, log_mean: Array, sigma: Array) -> Terms:
    """For counts ~ Poisson(λ), where ln λ = `log_mean` − σ u and u is standard.

    The integral over u is by Gauss and Hermite's rule, round the integrand's peak. That
    peak has σ² λ = W(σ² exp(`log_mean` + σ² counts)), where W is Lambert's function.
    """
    sigma, counts = np.clip(sigma, 1e-6, 1e3, dtype=float), counts.astype(float)
    variance = sigma**2
    w = wrightomega(np.log(variance) + log_mean + variance * counts)
    peak, width = w / sigma - sigma * counts, (1 + w) ** -0.5
    shape = (-1,) + (1,) * peak.ndim
    u = peak + width * _NODES.reshape(shape)
    log_rate = np.minimum(log_mean - sigma * u, 300)
    joint = counts * log_rate - np.exp(log_rate) - u * u / 2
    shares, log_total = softmax(joint + _LOG_WEIGHTS.reshape(shape))
    shares *= u
    log_p = log_total + np.log(width) - gammaln(counts + 1)
    return Terms(log_p, shares.sum(axis=0), (shares * u).sum(axis=0))

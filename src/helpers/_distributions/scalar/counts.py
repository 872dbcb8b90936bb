"""From a mixture of the logarithm of a rate, to a mixture of the counts.

A count is Poisson, with a mean λ of exposure × rate. Small counts each get a narrow
component with their own probability. For a large λ, the count is nearly log-normal, so
one component with its mean and variance stands for it.
"""

import numpy as np
from scipy.special import ndtr
from scipy.stats import poisson

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.poisson import poisson_terms
from helpers._distributions.observation.transform import Transform
from helpers._utils.checks import Array

# The components are Gaussian in ln(1 + count).
COUNT_TRANSFORM = Transform("log", shift=-1.0)
_COUNTS, _LARGE = np.arange(72), 36.0
# A component is listed count by count, unless this much of its λ is large.
_MOST_LARGE = 0.05
# The middles of a grid's cells along ln λ, up to `_LARGE`. No σ is much below a cell.
_CELL, _LEAST_SIGMA = 0.05, 0.04
_GRID = np.log(_LARGE) - _CELL * (np.arange(280) + 0.5)
_POISSON = poisson.pmf(_COUNTS, np.exp(_GRID)[:, None])
_NEGLIGIBLE = 1e-10


def count_mixtures(log_rates: Gaussians, exposure: Array) -> Gaussians:
    """The latent mixtures of the counts, under `COUNT_TRANSFORM`."""
    found = Gaussians.join(
        _of_chunk(chunk, exposure[rows]) for rows, chunk in log_rates.chunks(128)
    )
    return found.components(np.flatnonzero(found.weights.any(axis=0)))


def _of_chunk(log_rates: Gaussians, exposure: Array) -> Gaussians:
    alpha, mu, sigma = (
        log_rates.weights,
        log_rates.means[..., 0],
        log_rates.scales[..., 0],
    )
    log_mean = mu + sigma**2 / 2 + np.log(np.maximum(exposure, 1e-100))[:, None]
    mean = np.exp(np.minimum(log_mean, 100))
    variance = mean + mean**2 * np.expm1(np.minimum(sigma**2, 100))

    sigma = np.clip(sigma, _LEAST_SIGMA, 10)
    mu = np.minimum(log_mean, 100) - sigma**2 / 2
    above = (mu - np.log(_LARGE)) / sigma
    is_large = ndtr(above) > _MOST_LARGE
    listed = alpha * ~is_large

    # What the listed components have of a large λ is one more log-normal.
    tail, first, second = (
        (listed * np.exp(k * mu + (k * sigma) ** 2 / 2) * ndtr(above + k * sigma)).sum(
            1
        )
        for k in range(3)
    )
    tail_mean = np.maximum(first / (tail + 1e-300), _LARGE)
    tail_variance = tail_mean + np.maximum(second / (tail + 1e-300) - tail_mean**2, 0)

    u = _GRID.astype(np.float32) - mu.astype(np.float32)[..., None]
    u /= sigma.astype(np.float32)[..., None]
    densities = np.exp(np.maximum(-0.5 * u * u, -60, out=u), out=u)
    heights = listed / sigma * _CELL / np.sqrt(2 * np.pi)
    chances = (heights.astype(np.float32)[:, None] @ densities)[:, 0] @ _POISSON
    # Below the grid there is no count above 1, so 1 and 0 are given exactly.
    for k in (0, 1):
        log_p = poisson_terms(np.array(k), mu, sigma).log_phi
        chances[:, k] = (listed * np.exp(log_p)).sum(axis=1)

    mean, variance = np.c_[tail_mean, mean], np.c_[tail_variance, variance]
    log_variance = np.log1p(variance / (mean + 1) ** 2) + 1e-12
    each = np.ones((len(alpha), 1))
    weights = np.c_[chances, tail, alpha * is_large]
    weights[:, 2:] *= weights[:, 2:] > _NEGLIGIBLE
    weights[exposure == 0, 1:] = 0
    return Gaussians(
        weights / weights.sum(axis=1, keepdims=True),
        np.c_[each * np.log1p(_COUNTS), np.log1p(mean) - log_variance / 2][..., None],
        np.c_[each * 0.04 / (1 + _COUNTS), np.sqrt(log_variance)][..., None],
    )

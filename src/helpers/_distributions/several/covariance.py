"""The covariance between the targets of a mixture."""

from functools import cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.observation.observation import Observations
from helpers._utils.checks import Array

N_POINTS = 2048


def plain_covariance(chunk: Gaussians) -> Array:
    """Σ α (L Lᵀ + (μ − mean)(μ − mean)ᵀ), shape (n, c, c)."""
    factors, offsets = chunk.as_full().scales, chunk.means - chunk.mean()[:, None]
    each = factors @ factors.swapaxes(2, 3) + offsets[..., None] * offsets[:, :, None]
    return np.einsum("nm,nmjk->njk", chunk.weights, each)


@cache
def _points(c: int) -> tuple[Array, Array]:
    """Sobol's points, as ascending levels that choose a component, and as noise."""
    points = qmc.Sobol(c + 1, seed=0).random(N_POINTS)
    points = points[points[:, 0].argsort()]
    return points[:, 0], ndtri(points[:, 1:].T.copy())


def observed_correlation(chunk: Gaussians, observations: Observations) -> Array:
    """That of what is observed, by quasi-Monte Carlo; shape (n, c, c)."""
    n, _, c = chunk.means.shape
    levels, noise = _points(c)
    ends = np.searchsorted(levels, chunk.weights.cumsum(axis=1))
    ends[:, -1] = N_POINTS
    counts = np.diff(ends, prepend=0).ravel()

    def drawn(values: Array) -> Array:
        return values.ravel().repeat(counts).reshape(n, N_POINTS)

    factors = chunk.as_full().scales
    y, is_kept = np.empty((n, c, N_POINTS)), np.ones((n, 1, N_POINTS), bool)
    for j, observation in enumerate(observations):
        t = drawn(chunk.means[..., j])
        for k in range(j + 1) if chunk.full else [j]:
            t += drawn(factors[..., j, k]) * noise[k]
        if observation.is_truncated:
            start, end = observation.latent_range(np.zeros(()))
            is_kept[:, 0] &= (start < t) & (t < end)
        y[:, j] = observation.observe(t)
    y *= is_kept
    y -= y.sum(axis=2, keepdims=True) / np.maximum(is_kept.sum(2, keepdims=True), 1)
    y *= is_kept
    products = y @ y.swapaxes(1, 2)
    sizes = np.sqrt(np.diagonal(products, 0, 1, 2)) + 1e-150
    correlation = products / sizes[:, None] / sizes[:, :, None]
    return np.where(np.eye(c, dtype=bool), 1, correlation)

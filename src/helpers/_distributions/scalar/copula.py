"""Uniform draws that move together: the Gaussian copula."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from helpers._utils.checks import Array, as_numbers, check_finite

_TOLERANCE = 1e-6


def correlated_levels(
    correlation: ArrayLike, size: int, n: int, rng: np.random.Generator
) -> Array:
    """Φ(z) for standard Gaussians z with this correlation; shape (size, n)."""
    r = as_numbers(correlation, "correlation")
    check_finite(r, "correlation", "Give numbers from −1 to 1.")
    noise = rng.standard_normal((size, n))
    z = _equally_correlated(noise, float(r)) if r.ndim == 0 else noise @ _root(r, n).T
    return np.clip(ndtr(z), 1e-15, 1 - 1e-15)


def _equally_correlated(noise: Array, r: float) -> Array:
    """The eigenvalues are 1 + (n − 1) r along the mean, and 1 − r across it."""
    n = max(noise.shape[1], 1)
    least = -1 / max(n - 1, 1)
    if not least - _TOLERANCE <= r <= 1:
        raise ValueError(
            f"correlation is {r:g}, which cannot hold for all pairs of {n} rows. Give "
            f"a number from {least:.3g} to 1."
        )
    mean = noise.sum(axis=1, keepdims=True) / n
    return (1 - r) ** 0.5 * (noise - mean) + max(1 + (n - 1) * r, 0) ** 0.5 * mean


def _root(r: Array, n: int) -> Array:
    """A matrix S with S Sᵀ = r, which may be singular."""
    if r.shape != (n, n):
        raise ValueError(
            f"correlation has shape {r.shape}, but the mixture has {n} rows. Give "
            f"shape {(n, n)}, or one number for all pairs."
        )
    if np.abs([*(r - r.T).ravel(), *(np.diag(r) - 1)]).max(initial=0) > _TOLERANCE:
        raise ValueError(
            "correlation must be symmetric, with ones on its diagonal. If it holds "
            "covariances, divide each by the two standard deviations."
        )
    values, vectors = np.linalg.eigh(r)
    if values.min(initial=0) < -_TOLERANCE * n:
        raise ValueError(
            f"No rows can have these correlations: the matrix has an eigenvalue of "
            f"{values.min():.3g}. Estimate it from complete rows, with np.corrcoef."
        )
    # The symmetric root, which does not depend on the signs that `eigh` chooses.
    return vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T

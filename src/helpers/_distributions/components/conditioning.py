"""Correlated Gaussian targets, of which some are known and some lie in intervals.

Knowing a value gives a Gaussian again. Knowing an interval does not, so the result is
replaced by the Gaussian with the same mean and covariance, one target at a time. That
is assumed-density filtering. The probability and the moments are exact for one interval
in a row, and close for more.

Here the targets lie on the first axes, then the components, then the rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from helpers._distributions.numerics.normal import HALF_LOG_2PI, log_density, truncated
from helpers._utils.checks import Array

_LEAST_SHARE_OF_VARIANCE = 1e-12


class Conditioned(NamedTuple):
    """What is known of d targets that were not observed exactly."""

    log_likelihood: Array  # (m, ...), of all that was observed
    mean: Array  # (d, m, ...)
    covariance: Array  # (d, d, m, ...)


def given_exact(u: Array, columns: Array, is_open: Array) -> Conditioned:
    """The offsets e of the open targets from their stand-ins t, given the exact ones.

    With W the inverse of the Cholesky factor, `u` is W (μ − t), shaped (c, m, ...).
    `columns` is those d columns of W whose targets are open in any row, (c, d, m, ...),
    and `is_open` says in which, (d, 1, ...). With G as those columns, u − G e is
    standard Gaussian, so e is a least-squares fit, with covariance (GᵀG)⁻¹.

    The likelihood lacks the term ln det W.
    """
    g = columns * is_open
    precision = np.einsum("kj...,kl...->jl...", g, g)
    diagonal = np.arange(len(is_open))
    precision[diagonal, diagonal] += ~is_open  # So that it has an inverse.
    covariance, log_determinant = _inverse(precision)
    covariance[diagonal, diagonal] *= is_open
    mean = np.einsum(
        "jl...,l...->j...", covariance, np.einsum("kj...,k...->j...", g, u)
    )
    left_over = u - np.einsum("kj...,j...->k...", g, mean)
    log_likelihood = log_density(left_over, 0.0).sum(axis=0) - log_determinant / 2
    log_likelihood += HALF_LOG_2PI * is_open.sum(axis=0)
    return Conditioned(log_likelihood, mean, covariance)


def within(
    prior: Conditioned, lower: Array, upper: Array, n_slices: int = 1
) -> Conditioned:
    """Also given that each target lies between its bounds, shaped (d, 1, ...).

    Equal bounds mark an exact target, and are passed over. Each interval is cut
    into `n_slices` pieces, with a copy of each component for each. The more there
    are, the nearer the result is to the truth.
    """
    for k in range(len(lower)):
        is_bounded = (lower[k] < upper[k]) & np.isfinite([lower[k], upper[k]]).any(0)
        if is_bounded.any():
            prior = _restrict(prior, k, (lower[k], upper[k]), is_bounded, n_slices)
    return prior


def _restrict(
    prior: Conditioned, k: int, bounds: tuple[Array, Array], where: Array, n_slices: int
) -> Conditioned:
    """Given that target k lies within `bounds`, in the rows `where` it is bounded."""
    sigma = np.sqrt(np.where(where, prior.covariance[k, k], 1))
    a = np.where(where, (bounds[0] - prior.mean[k]) / sigma, -np.inf)
    b = np.where(where, (bounds[1] - prior.mean[k]) / sigma, np.inf)
    slopes = prior.covariance[k] / sigma * where  # of each target, on target k's u
    log_likelihood, mean, covariance = prior
    if n_slices > 1:
        a, b = _slices(a, b, n_slices)
        log_likelihood = log_likelihood.repeat(n_slices, axis=0)
        slopes, mean = (array.repeat(n_slices, axis=1) for array in (slopes, mean))
        covariance = covariance.repeat(n_slices, axis=2)
    log_mass, u, u_squared = truncated(a, b)
    variance = np.clip(u_squared - u**2, _LEAST_SHARE_OF_VARIANCE, 1)
    return Conditioned(
        log_likelihood + log_mass,
        mean + slopes * u,
        covariance - slopes[:, None] * (slopes * (1 - variance)),
    )


def _slices(a: Array, b: Array, n_slices: int) -> tuple[Array, Array]:
    """Each interval of a standard Gaussian, in pieces of about equal probability."""
    _, mean, square = truncated(a, b)
    spread = np.sqrt(np.clip(square - mean**2, 0, 1))
    cuts = [mean + spread * z for z in ndtri(np.arange(1, n_slices) / n_slices)]
    edges = np.stack([a, *np.clip(cuts, a, b), b], axis=1)
    shape = -1, *a.shape[1:]
    return edges[:, :-1].reshape(shape), edges[:, 1:].reshape(shape)


def _inverse(matrices: Array) -> tuple[Array, Array]:
    """The inverse and ln det of positive definite matrices, by Gauss and Jordan.

    On thousands of tiny matrices this is several times as quick as `np.linalg.inv`.
    """
    inverse = matrices.copy()
    log_determinant = np.zeros(matrices.shape[2:])
    for k in range(len(matrices)):
        pivot = np.maximum(inverse[k, k], 1e-15 * matrices[k, k])
        column = inverse[:, k].copy()
        column[k] = 0
        inverse[:, k] = 0
        inverse[k, k] = 1
        inverse[k] /= pivot
        inverse -= column[:, None] * inverse[k]
        log_determinant += np.log(pivot)
    return inverse, log_determinant

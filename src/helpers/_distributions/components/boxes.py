"""A correlated Gaussian within a box, by Genz's quasi-Monte Carlo method.

Matching moments one interval at a time goes wrong where several intervals cut off the
same part of a Gaussian. This does not, and takes a hundred times as long.
"""

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, softmax
from scipy.stats.qmc import Sobol

from helpers._distributions.numerics.normal import log_mass
from helpers._utils.checks import Array

N_POINTS = 256


def points_within(
    mean: Array, covariance: Array, lower: Array, upper: Array
) -> tuple[Array, Array]:
    """Points in each of k boxes, (k, points, d), and ln of their weights, (k, points).

    `covariance` is shaped (k, d, d), and the others (k, d). Each coordinate in turn is
    drawn within its bounds, given the earlier ones. A point weighs the product of those
    bounds' probabilities, so the weights add up to the probability of the box.
    """
    k, d = mean.shape
    # The tightest bounds go first, which leaves the weights most even.
    sigma = np.sqrt(np.diagonal(covariance, 0, 1, 2))
    order = log_mass((lower - mean) / sigma, (upper - mean) / sigma).argsort(axis=1)
    boxes = np.arange(k)[:, None]
    ordered = covariance[boxes[..., None], order[..., None], order[:, None]]
    factor = np.linalg.cholesky(ordered * (1 + 1e-10 * np.eye(d)))
    lower, upper = (lower - mean)[boxes, order], (upper - mean)[boxes, order]

    levels = Sobol(d, scramble=False).random(N_POINTS) + 0.5 / N_POINTS
    u = np.zeros((k, N_POINTS, d))
    log_weights = np.full((k, N_POINTS), -np.log(N_POINTS))
    for j in range(d):
        centre = (u @ factor[:, j, :, None])[..., 0]
        a, b = ((end[:, [j]] - centre) / factor[:, j, [j]] for end in (lower, upper))
        log_weights += log_mass(a, b)
        u[..., j] = _truncated_quantile(a, b, levels[:, j])
    offsets = u @ factor.swapaxes(1, 2)
    unordered = np.take_along_axis(offsets, order.argsort(axis=1)[:, None], axis=2)
    return mean[:, None] + unordered, log_weights


def _truncated_quantile(a: Array, b: Array, level: Array) -> Array:
    """Of a standard Gaussian between a and b, by way of its accurate lower tail."""
    is_mirrored = a > -b
    level = np.where(is_mirrored, 1 - level, level)
    log_level = np.logaddexp(
        log_ndtr(np.minimum(a, -b)) + np.log1p(-level),
        log_ndtr(np.minimum(b, -a)) + np.log(level),
    )
    return np.where(is_mirrored, -1, 1) * ndtri_exp(log_level)


def as_pieces(
    points: Array, log_weights: Array, direction: Array, n_pieces: int
) -> tuple[Array, Array, Array]:
    """The ln weight, mean and covariance of runs of the points along `direction`.

    The shapes are (k, pieces), (k, pieces, d) and (k, pieces, d, d).
    """
    k, _, d = points.shape
    order = (points @ direction[..., None])[..., 0].argsort(axis=1)
    boxes = np.arange(k)[:, None]
    points = points[boxes, order].reshape(k, n_pieces, -1, d)
    log_weights = log_weights[boxes, order].reshape(k, n_pieces, -1)
    shares = softmax(np.maximum(log_weights, -1e300), axis=2)[..., None]
    mean = (shares * points).sum(axis=2)
    offsets = points - mean[:, :, None]
    covariance = (shares * offsets).swapaxes(2, 3) @ offsets
    return np.logaddexp.reduce(log_weights, axis=2), mean, covariance

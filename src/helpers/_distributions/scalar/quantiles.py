"""Quantiles of plain Gaussian mixtures on a line."""

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri_exp

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.roots import solve
from helpers._utils.checks import Array

_HALLEY_STEPS = 6
# Halley's method has arrived once a step is this share of the components' typical σ.
# It converges cubically, so the error that is left is about the cube of that.
_ARRIVED = 1e-4
# Farther out, only logarithms are accurate.
_LEAST_TAIL = 1e-5


def tail_quantile(chunk: Gaussians, log_tail: Array, side: Array) -> Array:
    """The t with mass exp(log_tail) below it (side 1) or above it (side −1)."""
    # Mirrored, an upper tail is a lower one, and is never computed as 1 − F.
    mu = chunk.means[..., 0] * side[:, None]
    sigma = chunk.scales[..., 0]
    log_alpha = chunk.log_weights()

    def excess(t: Array, rows: Array) -> Array:
        terms = log_alpha[rows] + log_ndtr((t[:, None] - mu[rows]) / sigma[rows])
        top = terms.max(axis=1)
        return top + np.log(np.exp(terms - top[:, None]).sum(axis=1)) - log_tail[rows]

    # The mixture's quantile lies between those of its components.
    own = mu + sigma * ndtri_exp(log_tail)[:, None]
    return side * solve(excess, own.min(axis=1), own.max(axis=1), np.arange(len(mu)))


def _bracketed_quantiles(chunk: Gaussians, q: Array) -> Array:
    """One quantile a row, by a search that cannot fail."""
    side = np.where(q <= 0.5, 1.0, -1.0)
    tail = np.minimum(q, 1 - q)
    inner = tail_quantile(chunk, np.log(np.where(tail > 0, tail, 0.5)), side)
    return np.where(tail > 0, inner, -side * np.inf)


def _rough_quantiles(chunk: Gaussians, levels: Array) -> Array:
    """A first guess: each component stands as a few weighted points, in order."""
    n, n_levels = levels.shape
    # More points cost more to sort, which pays only if they serve many levels.
    few, many = [-2, -0.7, 0.7, 2], [-4.5, -3, -2, -1, 0, 1, 2, 3, 4.5]
    offsets = np.array(many if n_levels > 4 else few)
    edges = ndtr((offsets[1:] + offsets[:-1]) / 2)
    shares = np.diff(np.concatenate([[0], edges, [1]]))
    points = (chunk.means + chunk.scales * offsets).reshape(n, -1)
    order = points.argsort(axis=1) + points.shape[1] * np.arange(n)[:, None]
    masses = (chunk.weights[..., None] * shares).take(order)
    below = masses.cumsum(axis=1) - masses / 2
    # Each row's levels are raised above the last's, so one interpolation serves all.
    raised = 2 * np.arange(n)[:, None]
    wanted = np.clip(levels, below[:, :1], below[:, -1:]) + raised
    return np.interp(wanted, (below + raised).ravel(), points.take(order).ravel())


def quantiles(chunk: Gaussians, levels: Array) -> Array:
    """For `levels` shaped (n, k), the t with F(t) = level, of the same shape.

    Halley's method finds most in two steps. A bracketing search finds the rest.
    """
    n, k = levels.shape
    if not n * k:
        return np.empty((n, k))
    t, q = _rough_quantiles(chunk, levels).ravel(), levels.ravel()
    alpha, mu, sigma = chunk.weights, chunk.means[..., 0], chunk.scales[..., 0]
    typical_sigma = np.exp(np.einsum("nm,nm->n", alpha, np.log(sigma)))
    tail = np.minimum(q, 1 - q)
    arrived = np.zeros(n * k, bool)
    moving = np.flatnonzero(tail > _LEAST_TAIL)
    with np.errstate(all="ignore"):
        inverse_sigma = 1 / sigma
        peaks = alpha * inverse_sigma / np.sqrt(2 * np.pi)
        for _ in range(_HALLEY_STEPS):
            if not len(moving):
                break
            rows = moving // k
            inverse = inverse_sigma[rows]
            u = (t[moving, None] - mu[rows]) * inverse
            excess = np.einsum("pm,pm->p", alpha[rows], ndtr(u)) - q[moving]
            heights = peaks[rows] * np.exp(-0.5 * u * u)
            density = np.einsum("pm->p", heights)
            slope = -np.einsum("pm,pm->p", heights, u * inverse)
            step = excess / density
            step /= np.clip(1 - step * slope / (2 * density), 0.5, 2)
            t[moving] -= step
            near = abs(excess) < _ARRIVED * tail[moving]
            near &= abs(step) < _ARRIVED * typical_sigma[rows]
            arrived[moving[near]] = True
            moving = moving[~near]
    rest = np.flatnonzero(~arrived)
    if len(rest):
        t[rest] = _bracketed_quantiles(chunk.take(rest // k), q[rest])
    return t.reshape(n, k)

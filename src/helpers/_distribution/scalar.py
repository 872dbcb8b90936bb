"""Quantiles and the CRPS of plain mixtures on a line."""

from collections.abc import Callable

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import erf, log_ndtr, ndtr, ndtri_exp

from helpers._base.checks import Array
from helpers._distribution.gaussians import Gaussians


def solve(
    function: Callable[[Array, Array], Array], low: Array, high: Array, rows: Array
) -> Array:
    """For each i, the x in [low, high] where function(x, rows[i]) changes sign."""
    if not len(rows):
        return low
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        found = find_root(
            function, (low, high), args=(rows,), tolerances={"fatol": 1e-13}
        )
    # Rounding can hide the change of sign when the root lies on an end.
    at_low, at_high = np.abs(found.f_bracket)
    return np.where(found.success, found.x, np.where(at_low <= at_high, low, high))


def tail_quantile(block: Gaussians, log_tail: Array, side: Array) -> Array:
    """The t with mass exp(log_tail) below it (side 1) or above it (side −1)."""
    # Mirrored, an upper tail is a lower one, and is never computed as 1 − F.
    mu, sigma = block.means[..., 0] * side[:, None], block.scales[..., 0]
    log_alpha = block.log_weights()

    def excess(t: Array, rows: Array) -> Array:
        terms = log_alpha[rows] + log_ndtr((t[:, None] - mu[rows]) / sigma[rows])
        top = terms.max(axis=1)
        return top + np.log(np.exp(terms - top[:, None]).sum(axis=1)) - log_tail[rows]

    # The mixture's quantile lies between those of its components.
    own = mu + sigma * ndtri_exp(log_tail)[:, None]
    return side * solve(excess, own.min(axis=1), own.max(axis=1), np.arange(len(mu)))


def ppf(block: Gaussians, q: Array) -> Array:
    side, tail = np.where(q <= 0.5, 1.0, -1.0), np.minimum(q, 1 - q)
    inner = tail_quantile(block, np.log(np.where(tail > 0, tail, 0.5)), side)
    return np.where(tail > 0, inner, -side * np.inf)


def _rough_quantiles(block: Gaussians, levels: Array) -> Array:
    """Interpolated between a few points of each component, shape (n, levels)."""
    # More points cost more to sort, which pays only if they serve many levels.
    few, many = [-2, -0.7, 0.7, 2], [-4.5, -3, -2, -1, 0, 1, 2, 3, 4.5]
    n, edges = len(block.weights), np.array(many if len(levels) > 4 else few)
    points = (block.means + block.scales * edges).reshape(n, -1)
    shares = np.diff(np.r_[0, ndtr((edges[1:] + edges[:-1]) / 2), 1])
    order = points.argsort(axis=1) + points.shape[1] * np.arange(n)[:, None]
    masses = (block.weights[..., None] * shares).take(order)
    below, offsets = masses.cumsum(axis=1) - masses / 2, 2 * np.arange(n)[:, None]
    wanted = np.clip(levels, below[:, :1], below[:, -1:]) + offsets
    return np.interp(wanted, (below + offsets).ravel(), points.take(order).ravel())


def quantiles(block: Gaussians, levels: Array) -> Array:
    """Shape (n, levels), by Halley's method, or by `ppf` where that is slow."""
    n, k = len(block.weights), len(levels)
    if not n * k:
        return np.empty((n, k))
    t, q = _rough_quantiles(block, levels).ravel(), np.tile(levels, n)
    alpha, mu, sigma = block.weights, block.means[..., 0], block.scales[..., 0]
    typical = np.exp(np.einsum("nm,nm->n", alpha, np.log(sigma)))
    tail = np.minimum(q, 1 - q)
    settled, moving = np.zeros(n * k, bool), np.flatnonzero(tail > 1e-5)
    with np.errstate(all="ignore"):
        inverses, peaks = 1 / sigma, alpha / (np.sqrt(2 * np.pi) * sigma)
        for _ in range(6):
            if not len(rows := moving // k):
                break
            inverse = inverses[rows]
            u = (t[moving, None] - mu[rows]) * inverse
            excess = np.einsum("pm,pm->p", alpha[rows], ndtr(u)) - q[moving]
            heights = peaks[rows] * np.exp(-0.5 * u * u)
            density = np.einsum("pm->p", heights)
            slope = -np.einsum("pm,pm->p", heights, u * inverse)
            step = excess / density
            step /= np.clip(1 - step * slope / (2 * density), 0.5, 2)
            t[moving] -= step
            near = (abs(excess) < 1e-4 * tail[moving]) & (
                abs(step) < 1e-4 * typical[rows]
            )
            settled[moving[near]], moving = True, moving[~near]
    if len(rest := np.flatnonzero(~settled)):
        t[rest] = ppf(block.take(rest // k), q[rest])
    return t.reshape(n, k)


def _mean_absolute(mu: Array, sigma: Array) -> Array:
    """E|X| for a Gaussian X."""
    u = mu / sigma / np.sqrt(2)
    return mu * erf(u) + sigma * np.sqrt(2 / np.pi) * np.exp(-u * u)


def crps(block: Gaussians, t: Array) -> Array:
    """E|T − t| − E|T − T′| / 2. Between any two components T − T′ is Gaussian."""
    alpha, mu, sigma = block.weights, block.means[..., 0], block.scales[..., 0]
    score = (alpha * _mean_absolute(mu - t[:, None], sigma)).sum(axis=1)
    score -= (alpha**2 * sigma).sum(axis=1) / np.sqrt(np.pi)
    for i in range(1, alpha.shape[1]):
        gaps = _mean_absolute(
            mu[:, :i] - mu[:, i, None], np.hypot(sigma[:, :i], sigma[:, i, None])
        )
        score -= alpha[:, i] * (alpha[:, :i] * gaps).sum(axis=1)
    return score

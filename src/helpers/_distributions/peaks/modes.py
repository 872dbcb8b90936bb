"""The peaks of Gaussian mixtures, by climbing the log density."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.normal import softmax
from helpers._distributions.observation.intervals import Intervals
from helpers._distributions.observation.transform import Transform
from helpers._utils.checks import Array

_MAX_STEPS = 200
# Distances are in local standard deviations.
_TRUST_RADIUS = 0.5
_ARRIVED = 1e-7
_SAME_PEAK = 0.02
# A lighter peak is most often a component that owns no training row near this one.
_LEAST_WEIGHT = 0.01

Each = Sequence[Transform | None]


class Modes(NamedTuple):
    """One row's peaks, heaviest first."""

    locations: Array
    weights: Array


def _principal_axes(precision: Array, scatter: Array) -> tuple[Array, Array]:
    """The generalised eigenvalues of `scatter` against `precision`, and their axes."""
    if precision.shape[1] == 1:
        return scatter[:, 0] / precision[:, 0], precision**-0.5
    whiten = np.linalg.inv(np.linalg.cholesky(precision))
    ratios, axes = np.linalg.eigh(whiten @ scatter @ whiten.swapaxes(1, 2))
    return ratios, whiten.swapaxes(1, 2) @ axes


def _jacobian_terms(t: Array, transforms: Each) -> Array:
    """For latent points (p, c): ln g′, and its first two derivatives."""
    found = np.zeros((3, *t.shape))
    for k, transform in enumerate(transforms):
        if transform:
            found[0, :, k] = transform.log_slope(t[:, k])
            found[1, :, k] = transform.curvature(t[:, k])
            found[2, :, k] = (
                1 - np.tanh(t[:, k]) ** 2 if transform.kind == "asinh" else 0
            )
    return found


def _climb(
    chunk: Gaussians,
    log_heights: Array,
    starts: Array,
    jacobian: Callable[[Array, Array], Array] | None = None,
) -> tuple[Array, Array, Array]:
    """From starts (n, s, c): the peaks, their log densities and local precisions.

    The step of EM always gains height, but crawls where the density is flat. So
    Newton's step is tried first, and EM's is taken whenever that loses height.
    `jacobian` gives the `_jacobian_terms` of some points and their rows.
    """
    n, s, c = starts.shape
    # Starting points last, so that NumPy's inner loops run over them.
    log_heights = log_heights.T
    means = chunk.means.transpose(1, 2, 0)
    precisions = chunk.precisions().transpose(1, 2, 3, 0)
    points = starts.reshape(n * s, c).copy()
    safe_points = points.copy()  # where EM's step would have led
    heights = np.full(n * s, -np.inf)
    radius = np.full(n * s, _TRUST_RADIUS)
    local = np.empty((n * s, c, c))
    moving = np.arange(n * s)
    for _ in range(_MAX_STEPS):
        if not len(moving):
            break
        rows = moving // s
        own = precisions.take(rows, axis=-1)
        offset = means.take(rows, axis=-1) - points[moving].T
        pull = np.einsum("mjkp,mkp->mjp", own, offset)
        distance = np.einsum("mjp,mjp->mp", pull, offset)
        pi, height = softmax(log_heights.take(rows, axis=-1) - 0.5 * distance)
        # The Hessian of the log density is scatter − precision.
        weighted = pi[:, None] * pull
        slope = weighted.sum(axis=0).T
        precision = np.einsum("mp,mjkp->pjk", pi, own)
        scatter = np.einsum("mjp,mkp->pjk", weighted, pull)
        scatter -= slope[:, :, None] * slope[:, None]
        if jacobian:
            log_slope, first, second = jacobian(points[moving], rows)
            height -= log_slope.sum(axis=1)
            slope -= first
            precision += second[..., None] * np.eye(c)
        ratios, axes = _principal_axes(precision, scatter)

        em = np.einsum("pjk,pj->pk", axes, slope)
        limit = np.maximum(np.abs(em), radius[moving, None])
        newton = np.abs(em) / np.maximum(1 - ratios, 1e-12)
        step = np.copysign(np.where(ratios > 1, limit, np.minimum(newton, limit)), em)

        fell = height < heights[moving] - 1e-12
        back, on = moving[fell], moving[~fell]
        points[back] = safe_points[back]
        heights[back] = -np.inf
        radius[back] /= 4
        heights[on] = height[~fell]
        local[on] = precision[~fell]
        safe_points[on] = points[on] + np.einsum("pjk,pk->pj", axes[~fell], em[~fell])
        points[on] += np.einsum("pjk,pk->pj", axes[~fell], step[~fell])
        moving = moving[fell | (np.abs(step).max(axis=1) > _ARRIVED)]
    points[moving] = safe_points[moving]
    return points.reshape(n, s, c), heights.reshape(n, s), local.reshape(n, s, c, c)


def _overlaps(chunk: Gaussians, n_tallest: int = 8, n_kept: int = 3) -> Array:
    """The highest few of the points where two tall components meet, and the mean.

    Two crossing ridges make a peak that no climb from a centre finds.
    """
    rows = np.arange(len(chunk.weights))[:, None]
    tall = np.argsort(-chunk.log_heights(), axis=1)[:, :n_tallest]
    precisions, means = chunk.precisions()[rows, tall], chunk.means[rows, tall]
    i, j = np.triu_indices(tall.shape[1], 1)
    pull = precisions[:, j] @ (means[:, j] - means[:, i])[..., None]
    shift = np.linalg.solve(precisions[:, i] + precisions[:, j], pull)[..., 0]
    points = np.concatenate([means[:, i] + shift, chunk.mean()[:, None]], axis=1)
    heights = logsumexp(chunk.log_joint(Intervals(points)), axis=2)
    return points[rows, np.argsort(-heights, axis=1)[:, :n_kept]]


def _standardised(chunk: Gaussians) -> tuple[Gaussians, Array, Array]:
    """The chunk in units where small steps are not rounded off, and 1/σ² is finite.

    Also each row's origin and unit, to convert back.
    """
    rows = np.arange(len(chunk.weights))
    origin = chunk.means[rows, chunk.weights.argmax(axis=1)][:, None]
    means = chunk.means - origin
    sizes = np.abs(chunk.scales)
    sizes = sizes.reshape(*chunk.weights.shape, np.prod(sizes.shape[2:])).max(axis=2)
    unit = np.maximum(np.abs(means).max(axis=2), sizes).max(axis=1, keepdims=True)
    scales = (chunk.scales.T / np.minimum(unit, 1e50 * sizes).T).T
    return (
        Gaussians(chunk.weights, means / unit[..., None], scales),
        origin,
        unit[..., None],
    )


def highest_mode(chunk: Gaussians) -> Array:
    """Each row's highest peak, shape (n, c)."""
    standard, origin, unit = _standardised(chunk)
    starts = np.concatenate([standard.means, _overlaps(standard)], axis=1)
    points, heights, _ = _climb(standard, chunk.log_heights(), starts)
    return (origin + unit * points)[np.arange(len(points)), heights.argmax(axis=1)]


def component_modes(
    chunk: Gaussians, periods: Array | None = None, transforms: Each = ()
) -> Array:
    """The peak that each centre climbs to, (n, m, c). One peak has one exact value.

    With `transforms`, these are the latent places of the peaks of y's density.
    """
    copies = chunk if periods is None else chunk.unrolled(periods)
    standard, origin, unit = _standardised(copies)
    starts = (chunk.means - origin) / unit

    def jacobian(points: Array, rows: Array) -> Array:
        terms = _jacobian_terms(origin[rows, 0] + unit[rows, 0] * points, transforms)
        return terms * unit[rows, 0] ** np.arange(3)[:, None, None]

    points, _, precisions = _climb(
        standard, copies.log_heights(), starts, jacobian if any(transforms) else None
    )
    apart = points[:, :, None] - points[:, None]
    if periods is not None:
        turn = (np.where(periods > 0, periods, 1) / unit)[:, None]
        apart -= (periods > 0) * turn * np.round(apart / turn)
    distance = np.einsum("nabj,najk,nabk->nab", apart, precisions, apart)
    # Climbs that end on one peak all take the result of the first of them.
    leaders = (np.maximum(distance, distance.swapaxes(1, 2)) < _SAME_PEAK**2).argmax(2)
    return np.take_along_axis(origin + unit * points, leaders[..., None], axis=1)


def merge_modes(locations: Array, weights: Array) -> list[Modes]:
    """For each row, the distinct locations of (n, m, c) and their summed weights.

    Those of negligible weight are left out, and the others then sum to 1.
    """
    leaders = (locations[:, :, None] == locations[:, None]).all(axis=3).argmax(axis=2)
    found = []
    for row, leader, alpha in zip(locations, leaders, weights, strict=True):
        sums = np.bincount(leader, alpha)
        n_real = max(np.count_nonzero(sums >= _LEAST_WEIGHT - 1e-12), 1)
        order = np.argsort(-sums, kind="stable")[:n_real]
        found.append(Modes(row[order], sums[order] / sums[order].sum()))
    return found

"""Processes along other axes than the features' own, where held-out rows support them.

A length scale for each feature cannot see that the target follows a difference of two.
One along each principal axis can, and so can a linear map that is itself learned.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from helpers._estimators.parts.averaging import best_weight
from helpers._estimators.parts.kernel import Kernel
from helpers._estimators.parts.relevance import Sample
from helpers._utils.checks import Array

N_FOLDS = 3
_MOST_AXES, _MOST_MIXED = 50, 20
_FEWEST_IN_A_FOLD = 10
_MOST_STEPS = 15
# The prior's σ for an entry of the map, as a share of its two features' relevance.
_MIXING = 0.15
_LEAST_RELEVANCE = 0.02
_LEAST_WEIGHT = 0.1


class Rotation(NamedTuple):
    """A kernel on x @ `axes`, and its process's weight in the average.

    If targets chose the axes, `by_fold` has those that were chosen without each fold.
    """

    axes: Array
    kernel: Kernel
    by_fold: list[Array]
    weight: float = 1.0


def supported_rotations(sample: Sample, kernel: Kernel) -> list[Rotation]:
    """Those that improve on the process with `kernel`, which keeps the weight left."""
    folds = sample.blocks % N_FOLDS
    fewest = np.bincount(folds, minlength=N_FOLDS).min()
    if sample.x.shape[1] < 2 or fewest < _FEWEST_IN_A_FOLD:
        return []
    errors, kept = sample.errors(kernel), list[Rotation]()
    for found in (_principal_axes(sample), _learned_axes(sample, kernel, folds)):
        own = np.empty_like(errors)
        for k, axes in enumerate(found.by_fold or [found.axes]):
            rows = (folds == k) | (not found.by_fold)
            own[rows] = sample._replace(x=sample.x @ axes).errors(found.kernel)[rows]
        weight, standard_error = best_weight(errors, own)
        if weight > max(standard_error, _LEAST_WEIGHT):
            weight = 1.0 if weight > 1 - _LEAST_WEIGHT else weight
            errors += weight * (own - errors)
            kept = [r._replace(weight=r.weight * (1 - weight)) for r in kept]
            kept.append(found._replace(weight=weight))
    return [rotation for rotation in kept if rotation.weight]


def _principal_axes(sample: Sample) -> Rotation:
    """Whitened, so that a difference of like columns is stretched up to tenfold."""
    x = sample.x - sample.x.mean(axis=0)
    _, sizes, directions = np.linalg.svd(x, full_matrices=False)
    variances = sizes**2 / len(x)
    n_axes = np.clip(np.sum(variances > 1e-5), 1, min(_MOST_AXES, len(x) // 5))
    axes = (directions.T / np.sqrt(variances + 0.01))[:, :n_axes]
    return Rotation(axes, sample._replace(x=sample.x @ axes).kernel(), [])


def _learned_axes(sample: Sample, kernel: Kernel, folds: Array) -> Rotation:
    """The average of the maps that are learned without each fold in turn."""
    mixed = np.argsort(-kernel.relevance)[:_MOST_MIXED]
    fits = [_fit_map(sample.take(folds != k), kernel, mixed) for k in range(N_FOLDS)]
    maps, logs = zip(*fits, strict=True)
    return Rotation(np.mean(maps, axis=0), _resized(kernel, np.mean(logs, 0)), [*maps])


def _resized(kernel: Kernel, logs: Array) -> Kernel:
    """For mapped inputs, and with factors on the three sizes."""
    smooth, linear, noise = np.exp(logs) * [kernel.smooth, kernel.linear, kernel.noise]
    relevance = np.ones_like(kernel.relevance)
    return Kernel(relevance, float(smooth), float(linear), float(noise))


def _fit_map(sample: Sample, kernel: Kernel, mixed: Array) -> tuple[Array, Array]:
    """The most probable A in u = x A, near diag(relevance); and ln of those factors.

    Only the features `mixed` are combined. Each parameter has a standard normal prior.
    """
    q, relevance = len(mixed), kernel.relevance[mixed] + _LEAST_RELEVANCE
    widths = _MIXING * np.sqrt(np.outer(relevance, relevance))
    batches = [sample.take(rows) for rows in sample.batches]

    def objective(parameters: Array) -> tuple[float, Array]:
        change = widths * parameters[:-3].reshape(q, q)
        resized = _resized(kernel, parameters[-3:] / 2)
        loss, gradient = parameters @ parameters / 2, parameters.copy()
        for x, t, weights, _ in batches:
            u = x * kernel.relevance
            u[:, mixed] += x[:, mixed] @ change
            own_loss, d_u, d_sizes = resized.loss_at(u, t, weights)
            loss += own_loss
            d_change = x[:, mixed].T @ d_u[:, mixed]
            gradient += np.r_[(widths * d_change).ravel(), d_sizes / 2]
        return loss / len(sample.x), gradient / len(sample.x)

    start = np.zeros(q * q + 3)
    options = {"maxfun": _MOST_STEPS, "ftol": 1e-4}
    bounds = [(-6, 6)] * len(start)
    found = minimize(objective, start, jac=True, bounds=bounds, options=options).x
    axes = np.diag(kernel.relevance)
    axes[np.ix_(mixed, mixed)] += widths * found[:-3].reshape(q, q)
    return axes, found[-3:] / 2

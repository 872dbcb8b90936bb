"""Choose a transform for a skewed target, where one clearly helps."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from helpers._distributions.observation.intervals import Intervals
from helpers._distributions.observation.observation import Observation, observations_of
from helpers._distributions.observation.support import Supports, each_support
from helpers._distributions.observation.transform import (
    Transform,
    Transforms,
    check_transform,
)
from helpers._estimators.baseline.linear_model import Fitted
from helpers._estimators.baseline.task import LinearTask
from helpers._estimators.parts.small_forest import SmallForest
from helpers._estimators.targets.infer_support import is_auto
from helpers._estimators.training_rows.rows import Rows
from helpers._preprocessing.skew import logarithm, logarithms, trimmed_skew
from helpers._utils.checks import Array, one_each

_MOST_ROWS, _FEWEST_ROWS = 1000, 10
_LEAST_SKEW = 0.75
_LEAST_GAIN = 0.05  # nats a row
# The evidence, in nats, that a linear model needs for a transform. A series that only
# wanders needs none, and less: its steps mostly grow with its level.
_LEAST_EVIDENCE, _FOR_WANDERING = 2.0, 6.0
# A line is carried on beyond the targets, so its scale must hold this much further. Not
# so with much noise, whose tail would then swamp the mean, nor in a series that
# wanders, whose growth seldom compounds.
_FURTHER, _STEADY = 1.5, 0.25


def resolve_transform(transform: Any, support: Supports, rows: Rows) -> Transforms:
    """The argument `transform` as it applies to these rows."""
    n_targets = rows.targets.shape[1]
    if rows.exposure_column is not None:
        if transform is not None and not is_auto(transform):
            raise ValueError("A rate has its own scale. Leave transform at 'auto'.")
        return None
    found = one_each(transform, "transform", n_targets)
    for k, own in enumerate(each_support(support, n_targets)):
        y = rows.targets[:, k]
        if is_auto(found[k]):
            found[k] = (
                None if own.period else _infer_transform(y, rows, Observation(own))
            )
        elif isinstance(found[k], str) and found[k] == "log":
            found[k] = _bounded(Transform("log"), np.r_[np.abs(y).max() or 1.0])
    rows.check_possible(observations_of(support, found, n_targets))
    return check_transform(found, n_targets)


def _bounded(transform: Transform, y: Array) -> Transform:
    """The same transform, as a straight line from the furthest target on."""
    ends = transform.to_latent(np.array([y.min(), y.max()]))
    joint = ends[1] if transform.kind == "log" else np.abs(ends).max()
    return replace(transform, linear_from=float(joint))


def _infer_transform(
    y: Array, rows: Rows, observation: Observation
) -> Transform | None:
    """The scale on which a small forest or the linear baseline finds y likeliest.

    Point masses say nothing of the shape, and are left out.
    """
    rng = np.random.default_rng(0)
    lower, upper = observation.latent_interval(y, rows.censored)
    is_exact = np.isfinite(upper - lower)
    chosen = _sample(rows, is_exact | (rows.censored != 0), rng)
    if len(chosen) < _FEWEST_ROWS or len(np.unique(y[chosen])) < 5:
        return None
    sample, has_time = rows[chosen], rows.time_column is not None
    seen = y[chosen] + observation.step * rng.uniform(-0.5, 0.5, len(chosen))
    curves = logarithms(y, 7) if abs(trimmed_skew(seen)) > _LEAST_SKEW else []
    log = logarithm(y)
    if log and has_time and rows.series_column is not None:
        curves = [log]  # A few series cannot choose an origin for all the others.
    elif log and (curves or has_time):  # A series that grows need not be skewed yet.
        curves.insert(0, log)
    if not curves:
        return None

    # Scale 0 is the plain one. Each loss is −ln p of a row, in y's own units.
    curves = [_bounded(curve, y) for curve in curves]
    latent = np.column_stack([seen, *(g.to_latent(seen) for g in curves)])
    is_exact = sample.censored == 0
    slopes = [g.log_slope(g.to_latent(seen)) * is_exact for g in curves]
    log_slopes = np.r_[0, np.mean(slopes, axis=1)]
    below, above = [
        np.where(sample.censored == side, np.copysign(np.inf, side), 0)
        for side in (-1, 1)
    ]
    by_forest = _forest_losses(sample, latent) + log_slopes
    by_line, fits = np.full(len(by_forest), np.inf), {}
    for k in {0, 1 if log else 0, int(by_forest.argmin())}:
        fits[k] = LinearTask(sample, latent[:, k]).fit(
            Intervals(latent[:, k], below, above)
        )
        by_line[k] = fits[k].loss + log_slopes[k]

    if (
        is_exact.all() and by_forest.min() < by_line.min()
    ):  # It takes bounds for values.
        losses, further = by_forest, 0.0
        least_gain = max(_LEAST_GAIN, 3 / len(sample))
    else:
        losses = by_line
        best_fit = fits[int(by_line.argmin())]
        further = _FURTHER * max(1 - np.sqrt(best_fit.noise.mean()), 0)
        further *= not (has_time and _share_of_walks(best_fit) > _STEADY)
        evidence = (
            _LEAST_EVIDENCE - _FOR_WANDERING * _share_of_walks(fits[0]) * has_time
        )
        least_gain = evidence / len(sample)
    if losses[0] - losses[1:].min() < least_gain:
        return None
    # Of those that are as good, the gentlest, whose means rest least on the tail.
    good = np.flatnonzero(losses[1:] < losses[1:].min() + 1 / len(sample) + 0.01)
    best = max((curves[k] for k in good), key=lambda curve: curve.scale)
    return replace(best, linear_from=best.linear_from + further)


def _share_of_walks(fitted: Fitted) -> float:
    """From 0 for a steady trend, to 1 where the walks are far larger than the noise."""
    model = fitted.model
    terms = model.terms.shared + model.terms.own
    is_walk = [term.is_walk and not term.period for term in terms]
    variance = model.variances[-1, is_walk].sum()
    return float(variance / (variance + 10 * model.noise))


def _forest_losses(sample: Rows, latent: Array) -> Array:
    """For each column of `latent`, its out-of-bag errors as Gaussian with one width."""
    values = sample.table.values
    forest = SmallForest(values, np.arange(values.shape[1]), np.ones(len(values), bool))
    variances = np.mean(forest.fit(latent) ** 2, axis=0) + 1e-6 * latent.var(axis=0)
    return (np.log(2 * np.pi * variances) + 1) / 2


def _sample(rows: Rows, is_usable: Array, rng: np.random.Generator) -> Array:
    """The positions of some usable rows at random; in a panel, of whole series."""
    order = rng.permutation(np.flatnonzero(is_usable))
    if rows.time_column is not None and rows.series_column is not None:
        series = pd.factorize(rows.table.values[order, rows.series_column])[0]
        order = order[np.argsort(series // 5, kind="stable")]
    return order[:_MOST_ROWS]

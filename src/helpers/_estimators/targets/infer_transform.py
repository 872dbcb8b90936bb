"""Choose a transform for a skewed target, where one clearly helps."""

from typing import Any

import numpy as np
from scipy.stats import skew
from sklearn.ensemble import ExtraTreesRegressor

from helpers._distributions.observation.intervals import check_possible
from helpers._distributions.observation.observation import Observation, observations_of
from helpers._distributions.observation.support import Supports, each_support
from helpers._distributions.observation.transform import (
    Transform,
    Transforms,
    check_transform,
)
from helpers._estimators.targets.infer_support import is_auto
from helpers._estimators.training_rows.rows import Rows
from helpers._preprocessing.scaling import Scale
from helpers._utils.checks import Array, one_each

_MOST_ROWS, _FEWEST_ROWS = 1000, 20
_LEAST_SKEW = 0.75
_LEAST_GAIN = 0.05  # nats a row


def resolve_transform(transform: Any, support: Supports, rows: Rows) -> Transforms:
    """The argument `transform` as it applies to these rows."""
    n_targets = rows.targets.shape[1]
    found = one_each(transform, "transform", n_targets)
    for k, own in enumerate(each_support(support, n_targets)):
        y = rows.targets[:, k]
        if is_auto(found[k]):
            found[k] = (
                None if own.period else _infer_transform(y, rows, Observation(own))
            )
        elif isinstance(found[k], str) and found[k] == "log":
            found[k] = _bounded("log", np.abs(y).max() or 1.0, 1.0)
    observations = observations_of(support, found, n_targets)
    check_possible(rows.targets, observations, "The target y", rows.censored)
    return check_transform(found, n_targets)


def _bounded(kind: str, largest: float, scale: float) -> Transform:
    """A transform that is a straight line from the largest target on."""
    joint = Transform(kind, scale).to_latent(np.array(largest))
    return Transform(kind, float(scale), linear_from=float(joint))


def _infer_transform(
    y: Array, rows: Rows, observation: Observation
) -> Transform | None:
    """asinh(y / c), with the c under which a small forest's errors are likeliest.

    The errors are out of bag, and are scored as Gaussian with one width. Point masses
    and censored rows say nothing of the shape, and are left out.
    """
    rng = np.random.default_rng(0)
    lower, upper = observation.latent_interval(y, rows.censored)
    chosen = rng.permutation(np.flatnonzero(np.isfinite(upper - lower)))[:_MOST_ROWS]
    if len(chosen) < _FEWEST_ROWS or len(np.unique(y[chosen])) < 5:
        return None
    largest = np.abs(y).max()
    y = y[chosen] + observation.step * rng.uniform(-0.5, 0.5, len(chosen))
    trimmed = np.clip(y, *np.quantile(y, [0.02, 0.98]))
    if not np.ptp(trimmed) or skew(trimmed / np.ptp(trimmed)) < _LEAST_SKEW:
        return None

    # With a scale below most targets, asinh is the logarithm.
    least, greatest = np.quantile(np.abs(y[y != 0]), [0.03, 0.9])
    scales = np.geomspace(least / 2, greatest, 7)
    candidates = [_bounded("asinh", largest, scale) for scale in scales]
    latent = np.column_stack([y, *(c.to_latent(y) for c in candidates)])
    log_slopes = [0, *(c.log_slope(c.to_latent(y)).mean() for c in candidates)]
    errors = _out_of_bag_errors(rows.table.values[chosen], latent)
    losses = np.log(errors) + log_slopes
    if losses[0] - losses.min() < max(_LEAST_GAIN, 3 / len(y)):
        return None
    return candidates[losses.argmin() - 1]


def _out_of_bag_errors(values: Array, targets: Array) -> Array:
    """The root mean squared error of one forest, for each column of `targets`."""
    x = np.clip(Scale.learn(values).standardise(values), -10, 10)
    standard = (targets - targets.mean(axis=0)) / targets.std(axis=0)
    forest = ExtraTreesRegressor(
        30, min_samples_split=5, bootstrap=True, oob_score=True, random_state=0
    )
    residuals = standard - forest.fit(x, standard).oob_prediction_
    return np.sqrt(np.mean(residuals**2, axis=0) + 1e-6) * targets.std(axis=0)

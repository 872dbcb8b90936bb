"""Try one target's linear model against a small forest.

Taken out of a target that is far from linear, a linear model does harm. So it is kept
whole only where the forest adds little to it. Elsewhere only its terms in time are.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import differential_entropy, truncnorm

from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.baseline.linear_model import Fitted
from helpers._estimators.baseline.task import LinearTask
from helpers._estimators.parts.averaging import best_weight
from helpers._estimators.parts.head import lies_apart
from helpers._estimators.parts.small_forest import SmallForest
from helpers._estimators.training_rows.data_checks import usual_range
from helpers._utils.checks import Array

# The forest's weight in the best average of the two, up to which the linear model is
# right, beyond chance; and up to which the tree models still gain from it.
_RIGHT, _RIVAL = 0.05, 0.85
_MOST_BLUR = 0.05  # nats
# The tree models start from the whole model only with fewer of the rows on a limit.
_FEW_ON_LIMIT = 0.05


class Choice(NamedTuple):
    """A linear model that an estimator may start from, for n training rows."""

    fitted: Fitted
    completed: Array  # the targets, with a likely value for a bound if `is_whole`
    errors: Array  # the model's own, on each row while it is left out
    is_whole: bool
    counting_noise: Array | float = 0.0  # the variance that a count adds to an error


class Trial(NamedTuple):
    """What was found of one target."""

    for_smooth_models: Choice | None
    # Trees need many steps to climb a slope, so they gain more from a rough line.
    for_trees: Choice | None
    is_right: bool  # whether the forest adds nothing to the whole linear model
    level_targets: Array  # (n,), as from `LinearTask.without_lines`
    matters: Array  # by column, whether the forest found it of use


def try_linear_model(task: LinearTask, targets: Intervals, on_limit: Array) -> Trial:
    """For one latent target, and its column of `Design.on_limit`, each shaped (n,)."""
    if targets.counts is not None:
        return _poisson_regression(task, targets, targets.counts)
    is_far = _is_far_mass(targets.t, on_limit)
    fitted = task.fit(targets, ~is_far)
    mean, is_used = fitted.left_out.mean, fitted.is_used
    completed = _completed(targets, mean, fitted.noise + fitted.left_out.doubt)
    # Far enough out to lie beyond the limit under any other row's mean too.
    completed += is_far * on_limit * np.ptp(mean[is_used])
    whole = Choice(fitted, completed, (completed - mean) * is_used, True)
    level_targets = task.without_lines(fitted, targets.t)

    # Both models are judged on what is seen, which stops at a limit.
    seen = np.where(on_limit == 0, completed, targets.t)
    seen = np.clip(seen, *usual_range(seen))
    low = targets.t[on_limit < 0].max(initial=-np.inf)
    high = targets.t[on_limit > 0].min(initial=np.inf)
    errors = seen - np.clip(mean, low, high)

    # The forest could not learn the terms in time, so they are taken out for it.
    has_time = len(task.in_time.shared) > 1
    others = [t for t in task.terms.shared if t not in task.in_time.shared]
    timeless = seen
    if has_time:
        timeless = seen - mean + fitted.model.effect(task.values, others)
    if task.terms.series and not task.in_time.series:
        others.append(task.terms.series)
    columns = np.unique([term.column for term in others]).astype(int)
    forest = SmallForest(task.values, columns, is_used & task.is_first_copy)
    forest_errors = forest.fit(timeless[:, None])[:, 0]

    unit = fitted.left_out.unit[forest.rows]
    weight, standard_error = best_weight(
        errors[forest.rows] / unit, forest_errors / unit
    )
    blur = _blur(targets.take(is_used), completed[is_used], mean[is_used])
    if fitted.is_flat or blur > _MOST_BLUR + len(mean) ** -0.5:
        weight = np.inf
    is_right = weight < _RIGHT + 2 * standard_error
    # Only a line follows lags beyond their range, and no left-out row shows that.
    is_right |= fitted.has_lags and weight < np.inf
    # A tree would take a residual at a limit for a value that other rows can have.
    is_seldom_on_limit = np.mean(on_limit != 0) < _FEW_ON_LIMIT
    suits_trees = is_seldom_on_limit and (is_right or weight < _RIVAL)

    in_time = None
    if has_time and not (is_right and suits_trees):
        explained = forest.predict(task.values)
        explained[forest.rows] = timeless[forest.rows] - forest_errors
        if timed := task.fit_in_time(seen - explained, fitted):
            errors = (seen - explained - timed.left_out.mean) * is_used
            in_time = Choice(timed, targets.t, errors, False)
    return Trial(
        whole if is_right else in_time,
        whole if suits_trees else in_time,
        is_right,
        level_targets,
        forest.matters(),
    )


def _poisson_regression(task: LinearTask, targets: Intervals, counts: Array) -> Trial:
    """It is always kept whole, since few events could not show a forest is better."""
    fitted = task.fit(targets)
    mean = fitted.left_out.mean
    expected = np.exp(mean - targets.t - targets.offsets[0] + fitted.noise / 2)
    completed = mean + np.log1p(counts) - np.log1p(expected)
    whole = Choice(fitted, completed, completed - mean, True, 1 / expected)
    matters = np.zeros(task.values.shape[1], bool)
    return Trial(whole, whole, True, task.without_lines(fitted, completed), matters)


def _is_far_mass(t: Array, on_limit: Array) -> Array:
    """The rows of a point mass that lies apart from the others, shape (n,).

    A machine that is off says nothing of how fast it runs.
    """
    is_far, others = np.zeros(len(t), bool), t[on_limit == 0]
    for is_on_it in (on_limit < 0, on_limit > 0):
        if is_on_it.any() and len(others) > 4 and lies_apart(t[is_on_it][0], others):
            is_far |= is_on_it
    return is_far


def _completed(targets: Intervals, mean: Array, variance: Array) -> Array:
    """The targets, with a draw from beyond each bound and within each band."""
    lower, upper = (targets.t + offsets for offsets in targets.offsets)
    completed = targets.t.copy()
    if len(rows := np.flatnonzero(targets.is_hidden)):
        mean, sigma = mean[rows], np.sqrt(variance[rows])
        levels = np.random.default_rng(0).uniform(0.001, 0.999, len(rows))
        a, b = (lower[rows] - mean) / sigma, (upper[rows] - mean) / sigma
        completed[rows] = mean + sigma * truncnorm.ppf(levels, a, b)
    return completed


def _blur(targets: Intervals, completed: Array, mean: Array) -> float:
    """How much more entropy the residuals have than the targets, in nats.

    It is above 0 where the targets have sharp peaks that stay in place.
    """
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(mean))[:2000]
    t, (lower, upper) = completed[rows], targets.take(rows).offsets
    if len(distinct := np.unique(t)) < 2:
        return 0.0
    # Rounding makes ties, which are no peaks. So each value is spread over its step.
    steps = np.maximum(
        np.nan_to_num(upper - lower, posinf=0), np.median(np.diff(distinct))
    )
    t = t + steps * rng.uniform(-0.5, 0.5, len(rows))
    return float(differential_entropy(t - mean[rows]) - differential_entropy(t))

"""Read a support off the targets, on strong evidence only.

A support that is too narrow makes a later value impossible, which is far worse than one
that is too wide. `benchmarks/supports.py` measures how often that happens.
"""

from typing import Any

import numpy as np
from scipy.special import ndtr

from helpers._distributions.observation.intervals import Intervals
from helpers._distributions.observation.observation import Observation, observations_of
from helpers._distributions.observation.support import (
    NAMED,
    Support,
    Supports,
    check_support,
    truncation,
)
from helpers._estimators.baseline.task import LinearTask
from helpers._estimators.training_rows.data_checks import usual_range
from helpers._estimators.training_rows.rows import Rows
from helpers._utils.checks import Array, one_each

# A step below this share of the targets' spread changes no answer that matters.
_FINEST_STEP = 0.02
# Fewer rows may lie on a grid by habit, as prices do, or miss a grid's rare ends.
_ROWS_FOR_ANY_GRID = 300
# Fewer rows than this say nothing of their support.
_FEWEST_ROWS = 10
# How many rows must be missing beyond a limit, where they would be expected.
_MISSING_ROWS = 5
_MOST_FITTED = 1000


def resolve_support(support: Any, rows: Rows) -> Supports:
    """The argument `support` as it applies to these rows."""
    n_targets = rows.targets.shape[1]
    if rows.exposure_column is not None:
        if not is_auto(support) and check_support(support, 1) != NAMED["count"]:
            raise ValueError("With an exposure, y is a count. Leave support at 'auto'.")
        return NAMED["count"]
    if support is None:
        return None
    given = one_each(support, "support", n_targets)
    found = [
        _inferred(y, rows) if is_auto(own) else own
        for own, y in zip(given, rows.targets.T, strict=True)
    ]
    # Beside amounts that are often 0, weaker evidence shows that a target is one too.
    if sum(own == Support(low=0) for own in found) >= 2:
        for k, y in enumerate(rows.targets.T):
            if is_auto(given[k]) and found[k] == Support() and _may_be_amount(y):
                found[k] = NAMED["positive"]
    rows.check_possible(observations_of(found, None, n_targets))
    return check_support(found, n_targets)


def _inferred(y: Array, rows: Rows) -> Support:
    bands = rows.bands
    if bands is not None and bands.are_whole_numbers and not (y[~bands.rows] % 1).any():
        return Support(low=0 if y.min() >= 0 else None, step=1)
    support = infer_support(y, rows.censored)
    # A band that was written to run on for ever says that no limit lies there.
    if bands is not None and not support.step:
        support = _without_limits(support, *map(any, np.isinf(bands.ends).T))
    return _without_idle_limits(support, y, rows)


def _without_idle_limits(support: Support, y: Array, rows: Rows) -> Support:
    """Without a truncated limit that a line through the rows has not yet reached.

    The targets then lie near it only because they are heading there. A count, or an
    amount that varies by factors, keeps its limit.
    """
    if not support.truncated or support.step or _varies_by_factors(np.abs(y)):
        return support
    chosen = np.random.default_rng(0).permutation(len(y))[:_MOST_FITTED]
    fitted = LinearTask(rows[chosen], y[chosen]).fit(Intervals(y[chosen]))
    mean, sigma = fitted.left_out.mean, np.sqrt(fitted.noise + fitted.left_out.doubt)

    def is_idle(limit: Any, side: int) -> bool:
        return bool(ndtr(side * (mean - limit) / sigma).sum() < 1)

    observation = Observation(support)
    low = observation.truncated_low and is_idle(support.low, -1)
    high = observation.truncated_high and is_idle(support.high, 1)
    return _without_limits(support, low, high)


def _without_limits(support: Support, low: bool, high: bool) -> Support:
    """A support with no step, less its lower or its upper limit."""
    observation = Observation(support)
    return Support(
        None if low else support.low,
        None if high else support.high,
        truncated=truncation(
            observation.truncated_low and not low,
            observation.truncated_high and not high,
        ),
    )


def is_auto(argument: Any) -> bool:
    """Whether the argument is "auto". It may be of any type."""
    return isinstance(argument, str) and argument == "auto"


def infer_support(y: Array, censored: Array | None = None) -> Support:
    """The support of one target.

    A limit has a point mass if many rows lie on it. Otherwise it is truncated, and can
    only be 0, 1 or 100, where amounts, shares and percentages end.
    """
    sides = np.zeros(len(y)) if censored is None else censored
    if y.max() <= 0 and y.min() < 0:  # such as losses, written with a minus
        return Observation(infer_support(-y, -sides)).affine(-1, 0).support
    exact = y[sides == 0]
    values, counts = np.unique(exact, return_counts=True)
    if len(exact) < _FEWEST_ROWS or len(values) < 2:
        return Support()
    step = _step(values, exact)
    if step:
        values = Observation(Support(step=step)).nearest(values)

    # The truth goes on beyond a censored row, so no limit can lie there.
    lowest = np.where(sides < 0, np.nextafter(y, -np.inf), y).min()
    highest = np.where(sides > 0, np.nextafter(y, np.inf), y).max()
    usual = np.clip(y, *usual_range(y))
    is_share = not step and lowest >= 0 and highest <= 1 and _crowds(1 - usual)
    has_many_rows = len(y) >= _ROWS_FOR_ANY_GRID
    low = high = None
    trusts_low = has_many_rows or (not step and values[0] == 0)
    trusts_high = has_many_rows or highest == 100 or (not step and highest == 1)
    if (
        trusts_low
        and _is_point_mass(counts[::-1], values[0], step)
        and lowest >= exact.min()
    ):
        low = values[0]
    elif lowest >= 0 and (
        step == 1 or is_share or highest in (1, 100) or _is_positive(usual)
    ):
        low = 0
    if (
        trusts_high
        and _is_point_mass(counts, values[-1], step)
        and highest <= exact.max()
    ):
        high = values[-1]
    elif is_share:
        high = 1
    elif low == 0 and highest <= 100 and _crowds(100 - usual):
        high = 100 if (100 / (step or 1)).is_integer() else None

    def is_truncated(limit: float | None) -> bool:
        n_on_limit = counts[values == limit].sum()
        return limit is not None and n_on_limit < (1 if step else 2)

    return Support(
        low, high, step, truncated=truncation(*map(is_truncated, (low, high)))
    )


def _step(values: Array, y: Array) -> float | None:
    """The largest step from 0 that gives all the distinct `values`, if it matters."""
    spreads = [y.std(), np.ptp(np.quantile(y, [0.25, 0.75]))]
    finest = _FINEST_STEP * min(spread for spread in spreads if spread > 0)
    candidates = [1.0]
    least_difference = np.diff(values).min()
    if len(y) >= _ROWS_FOR_ANY_GRID and len(values) > 4 and least_difference > finest:
        if least_difference < 0.9:
            candidates.append(1 / round(1 / least_difference))
        else:
            candidates.append(round(least_difference))
    if np.abs(values).max() > 1e12:  # Floats that large are all whole.
        return None
    fitting = [
        step
        for step in candidates
        if finest < step < 1.5 * np.ptp(values)
        and Observation(Support(step=step)).is_possible(values).all()
    ]
    return max(fitting, default=None)


def _is_point_mass(counts: Array, value: float, step: float | None) -> bool:
    """Whether the last value is so common that, were it no limit, more would follow.

    At the ratio of the last two counts, the next value would have had 60 rows.
    """
    least = 0.01 * counts.sum()
    if value not in (0, 1, 100):  # It may only be a habit, like other common values.
        least = max(3 * least, 0 if step else 2 * counts[1:-1].max(initial=0))
    is_common = counts[-1] >= max(10, least)
    return bool(is_common and counts[-1] ** 2 / counts[-2] >= 60)


def _crowds(distances: Array) -> bool:
    """Whether so many values lie just inside a limit that more would lie beyond it.

    They are counted in two bands beside the limit, and the ratio is carried on.
    """
    nearest, next_nearest = np.histogram(distances, 2, (0, 2 * distances.std()))[0]
    reaches = distances.min() < 0.2 * distances.std()
    expected = nearest * min(nearest / (next_nearest + 1), 1)
    return bool(reaches and expected >= _MISSING_ROWS)


def _is_positive(y: Array) -> bool:
    """Whether values that happen to be at least 0 could not have been below it."""
    return _stops_short_of_zero(y) or _varies_by_factors(y)


def _varies_by_factors(y: Array) -> bool:
    """Whether a log-normal law fits clearly better than a Gaussian."""
    return _lognormal_gain(y) > max(0.04, 3 / len(y))


def _may_be_amount(y: Array) -> bool:
    """Whether positive values lean to the right, or lie very far from 0."""
    if y.min() <= 0 or not np.ptp(y):
        return False
    return bool(y.mean() > 6 * y.std() or _lognormal_gain(y) > 3 / len(y))


def _lognormal_gain(y: Array) -> float:
    """In nats a row, over a Gaussian."""
    logs = np.log(y[y > 0])
    return float(np.log(y.std()) - np.log(max(logs.std(), 1e-300)) - logs.mean())


def _stops_short_of_zero(y: Array) -> bool:
    """Whether values come close to 0, and a Gaussian like them would often cross it."""
    expected_below = len(y) * ndtr(-y.mean() / y.std())
    is_many = expected_below >= max(_MISSING_ROWS, 0.01 * len(y))
    return bool(is_many and y.min() < 0.2 * y.std())

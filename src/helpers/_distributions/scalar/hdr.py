"""Highest-density regions of what is observed.

With a step, a region is the likeliest values. Without one, a point mass takes up no
room, so the point masses come first, and then wherever the density is highest.
"""

import numpy as np

from helpers._distributions.scalar.level_sets import SAME_HEIGHT, LevelSets, search_grid
from helpers._distributions.scalar.univariate import Univariate
from helpers._distributions.scalar.wrapped import Wrapped
from helpers._utils.checks import Array

# A limit with less probability is not a mode, or a piece of a region, in its own right.
LEAST_POINT_MASS = 1e-3
# Up to this many values are listed with their probabilities. Of more, the density is
# followed instead.
_MOST_LISTED = 4000


def hdr_regions(d: Univariate, log_outside: float) -> list[Array]:
    """Each row's region, given ln of the most probability to leave outside it."""
    listed, found = _can_be_listed(d), {}
    for row in d.rows[listed]:
        values, _, log_beyond = _list_values(d.take([row]), log_outside)
        inside = np.r_[False, log_beyond >= min(log_outside, log_beyond.max()), False]
        first, after = np.flatnonzero(np.diff(inside)).reshape(-1, 2).T
        found[row] = np.c_[values[first], values[after - 1]]
    rows = d.rows[~listed]
    if len(rows):
        sets, masses = level_sets(d.take(rows))
        regions = sets.regions(log_outside + np.log(d.kept[rows]))
        for row, pieces, own in zip(rows, regions, masses, strict=True):
            found[row] = _as_observed(d, pieces, own, -np.expm1(log_outside))
    return [found[row] for row in d.rows]


def log_mass_beyond_hdr(d: Univariate, y: Array) -> Array:
    """ln of the probability of y and of all that is less likely."""
    observation, listed = d.observation, _can_be_listed(d)
    possible = observation.is_possible(y)
    y = np.where(possible, observation.nearest(y), observation.observe(d.mu[:, 0]))
    heights, log_beyond = d.log_likelihood(y[:, None])[:, 0], np.empty(len(y))
    for row in d.rows[listed]:
        _, others, _ = _list_values(d.take([row]), heights[row])
        less_likely = others[others <= heights[row] + 1e-12]
        log_beyond[row] = max(np.logaddexp.reduce(less_likely), heights[row])
    rows = d.rows[~listed]
    if len(rows):
        sets, masses = level_sets(d.take(rows))
        log_height = sets.log_density(observation.to_latent(y[rows]), sets.rows)
        if observation.step:
            log_height += SAME_HEIGHT / 2
        outside = sets.log_outside(log_height, sets.rows) - np.log(d.kept[rows])
        # Only the other limit's point mass, if it is heavier, comes before this one's.
        own = ((y[rows, None] == [observation.low, observation.high]) * masses).sum(1)
        heavier = masses.max(axis=1) * ((own > 0) & (own < masses.max(axis=1)))
        log_beyond[rows] = np.where(own > 0, np.log1p(-heavier), outside)
    return np.where(possible, np.minimum(log_beyond, 0), -np.inf)


def level_sets(d: Univariate) -> tuple[LevelSets, Array]:
    """Those of the density between the point masses, and those masses, (n, 2)."""
    observation, chunk, grid = d.observation, d.chunk, search_grid(d.chunk)
    masses = d.point_masses().sum(axis=2).T
    masses *= masses >= LEAST_POINT_MASS
    half = observation.step / 2
    ends = np.array([observation.low - half, observation.high + half])
    window = np.where(masses > 0, observation.to_latent(ends), np.c_[d.start, d.end])
    if isinstance(d, Wrapped):
        window[:] = d.cut, d.cut + d.period
        chunk = d.unrolled.chunk
        grid = np.c_[window, d.cut + (grid - d.cut) % d.period]
    return LevelSets(chunk, observation, window, grid), masses


def _span(d: Univariate, n_sigmas: float) -> Array:
    """The least and greatest value that each row can well take, shape (2, n)."""
    if isinstance(d, Wrapped):
        ends = d.observation.origin + np.array([[0], [d.period - d.observation.step]])
        return np.repeat(ends, len(d.rows), axis=1)
    reach = n_sigmas * d.sigma * (d.alpha > 0)
    ends = np.array([(d.mu - reach).min(axis=1), (d.mu + reach).max(axis=1)])
    return d.observation.observe(ends)


def _can_be_listed(d: Univariate) -> Array:
    least, most = _span(d, 6)
    return most - least < _MOST_LISTED * d.observation.step


def _list_values(one: Univariate, log_least: float) -> tuple[Array, Array, Array]:
    """One row's values, ln of their probabilities, and ln P(a value no likelier).

    They go on until the probabilities are far below exp(log_least).
    """
    step = one.observation.step
    (first,), (last,) = _span(one, min(np.sqrt(2 * (18 - log_least)), 40))
    n_values = min(round((last - first) / step) + 1, 100 * _MOST_LISTED)
    values = one.observation.nearest(first + step * np.arange(n_values))
    heights = one.log_likelihood(values[None])[0]
    ordered = np.sort(heights)
    ranks = np.searchsorted(ordered, heights + 1e-12, side="right")  # Ties go together.
    return values, heights, np.logaddexp.accumulate(ordered)[ranks - 1]


def _as_observed(d: Univariate, pieces: Array, masses: Array, level: float) -> Array:
    """One row's latent pieces as values of y, with the point masses that it needs."""
    observation = d.observation
    if observation.is_plain:
        return pieces
    pieces = observation.from_latent(pieces)
    if observation.step:  # The edges lie between values.
        pieces = pieces[pieces[:, 1] > pieces[:, 0]]
        pieces = pieces + observation.step / 2 * np.array([1, -1])
    elif isinstance(d, Wrapped):
        return np.clip(pieces, d.cut, d.cut + d.period)
    if masses.sum() >= level:
        pieces = pieces[:0]
    needed = np.arange(2) == masses.argmax() if masses.max() >= level else masses > 0
    limits = np.array([observation.low, observation.high])[needed]
    pieces = np.r_[observation.nearest(pieces), np.c_[limits, limits]]
    pieces = pieces[np.lexsort(pieces.T[::-1])]
    apart = pieces[1:, 0] > pieces[:-1, 1] + 1.5 * observation.step
    return np.c_[pieces[np.r_[True, apart], 0], pieces[np.r_[apart, True], 1]]

"""The modes of what is observed: the density's peaks, moved onto the support."""

import numpy as np
from scipy.special import logsumexp, softmax

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.observation.intervals import Intervals, log_jacobian
from helpers._distributions.observation.observation import Observations
from helpers._distributions.peaks.modes import Modes, component_modes, merge_modes
from helpers._distributions.scalar.hdr import LEAST_POINT_MASS, level_sets
from helpers._distributions.scalar.level_sets import rounded_sigma
from helpers._distributions.scalar.univariate import Univariate
from helpers._distributions.several.joint import latent_ranges, observe
from helpers._utils.checks import Array


def observed_modes(d: Univariate) -> list[Modes]:
    """Each row's modes, heaviest first."""
    y, weights = _candidates(d)
    return merge_modes(y[..., None], weights)


def observed_mode(d: Univariate) -> Array:
    """Each row's likeliest value, shape (n, 1).

    A point mass cannot be set against a density, so it wins if it is the heaviest mode.
    """
    observation = d.observation
    y, weights = _candidates(d)
    heights = np.where(weights > 0, d.log_likelihood(y), -np.inf)
    if not observation.step:
        modes = merge_modes(y[..., None], weights)
        heaviest = np.array([own.locations[0] for own in modes]).reshape(-1, 1)
        lower, upper = observation.latent_interval(y)
        is_mass = lower < upper
        heights[is_mass] = np.where(y == heaviest, np.inf, -np.inf)[is_mass]
    return y[d.rows, heights.argmax(axis=1), None]


def joint_candidates(
    chunk: Gaussians, observations: Observations
) -> tuple[Array, Array]:
    """For several targets: the observed peak that each centre climbs to, and α."""
    periods = np.array([observation.period for observation in observations], float)
    transforms = [observation.transform for observation in observations]
    weights = chunk.weights
    if any(observation.is_truncated for observation in observations):
        ranges = latent_ranges(observations, 1).take(np.s_[:, None])
        weights = softmax(chunk.log_joint(ranges)[:, 0], axis=1)
    if periods.any():
        chunk = chunk.wrapped(np.zeros_like(periods), periods)
    peaks = component_modes(chunk, periods if periods.any() else None, transforms)
    return observe(peaks, observations), weights


def joint_mode(chunk: Gaussians, observations: Observations) -> Array:
    """The likeliest of the `joint_candidates`, shape (n, c).

    Probabilities cannot be set against densities, so the heaviest peak settles which
    targets lie on a point mass.
    """
    peaks, weights = joint_candidates(chunk, observations)
    n, m, c = peaks.shape
    targets = Intervals.of(peaks, observations)
    heights = logsumexp(chunk.log_joint(targets), axis=2)
    heights += log_jacobian(peaks.reshape(-1, c), observations).reshape(n, m)
    heaviest = np.array([own.locations[0] for own in merge_modes(peaks, weights)])
    reference = Intervals.of(heaviest.reshape(n, 1, c), observations)
    is_alike = (np.less(*targets.offsets) == np.less(*reference.offsets)).all(axis=2)
    return peaks[np.arange(n), np.where(is_alike, heights, -np.inf).argmax(axis=1)]


def _candidates(d: Univariate) -> tuple[Array, Array]:
    """Modes and their weights, each (n, k). A mode may come up more than once."""
    observation = d.observation
    masses = d.point_masses()
    masses *= masses.sum(axis=2, keepdims=True) >= LEAST_POINT_MASS
    if observation.transform:
        t, weights = _peaks_and_basins(d)
    else:
        sigma = rounded_sigma(d.chunk.means, d.chunk.scales, observation)
        periods = np.array([observation.period], float) if observation.period else None
        t = component_modes(d.chunk._replace(scales=sigma), periods)[..., 0]
        truncated = np.array([observation.truncated_low, observation.truncated_high])
        inside = 1 - d.limit_masses()[truncated].sum(axis=0)
        weights = np.maximum(d.alpha * inside / d.kept[:, None] - masses.sum(axis=0), 0)
    y, totals = observation.observe(t), masses.sum(axis=2).T
    y = np.c_[y, np.where(totals > 0, [observation.low, observation.high], y[:, :1])]
    return _climb_steps(d, y) if observation.step else y, np.c_[weights, totals]


def _peaks_and_basins(d: Univariate) -> tuple[Array, Array]:
    """The latent place of each peak of y's density, and the mass between its valleys.

    A transform moves a peak away from its component's centre, so climbing from the
    centres could miss one.
    """
    sets, _ = level_sets(d)
    peaks, valleys = sets.turning_points[:, ::2], sets.turning_points[:, 1::2]
    valleys = np.where(valleys == peaks[:, -1:], np.inf, valleys)
    start, end = sets.window[:, :1], sets.window[:, 1:]
    edges = np.clip(np.c_[start, valleys, end], start, end)
    below = np.column_stack([d.mass_to(edge, d.rows) for edge in edges.T])
    return peaks, np.maximum(np.diff(below), 0)


def _climb_steps(d: Univariate, y: Array) -> Array:
    """From possible values (n, k), move to a likelier neighbour until there is none."""
    y = y.copy()
    rows, columns = np.indices(y.shape).reshape(2, -1)
    moves = d.observation.step * np.array([0, -1, 1])
    while len(rows):
        near = d.observation.nearest(y[rows, columns, None] + moves)
        best = d.take(rows).log_likelihood(near).argmax(axis=1)
        y[rows, columns] = near[np.arange(len(rows)), best]
        rows, columns = rows[best > 0], columns[best > 0]
    return y

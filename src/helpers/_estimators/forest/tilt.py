"""Keep the mean of a row's neighbours through the smoothing.

That mean is a forest's usual prediction, and such means add up to the observed total.
Smoothing moves it: a kernel spills over a limit or up a curved transform, and
sharpening takes weight from a rare, large value.
"""

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.observation.observation import Observation
from helpers._distributions.scalar.moments import component_moments
from helpers._utils.checks import Array

# In one round a component loses at most this share of its weight, so none vanishes.
_MOST_LOST = 0.5
_LEAST_BIAS = 0.01


def moves_the_total(
    smooth: Gaussians, clusters: Gaussians, observation: Observation
) -> bool:
    """Whether these rows' means are biased, on average, beside their neighbours'.

    If not, the tilt is left out, since sharpening often brings a mean nearer the truth.
    """
    wanted = _neighbours_mean(clusters, observation)
    kept, means = _component_means(smooth, observation)
    found = np.average(means, axis=1, weights=smooth.weights * kept + 1e-300)
    spread = np.sqrt(wanted.var() + np.average(clusters.variance()))
    allowed = _LEAST_BIAS * min(np.abs(wanted).mean(), 2 * spread)
    return bool(abs(found.mean() - wanted.mean()) > allowed)


def tilted_weights(
    smooth: Gaussians, clusters: Gaussians, observation: Observation, n_rounds: int
) -> Array:
    """The weights α (1 + λ (m − mean)), where m is each component's observed mean.

    λ gives the mixture the mean of the unsmoothed `clusters`. Both are in latent
    units. The background, which is last, keeps its weight.
    """
    wanted = _neighbours_mean(clusters, observation)
    kept, means = _component_means(smooth, observation)
    alpha = smooth.weights.copy()
    for _ in range(n_rounds):
        shares = alpha * kept / (alpha * kept).sum(axis=1, keepdims=True)
        mean = (shares * means).sum(axis=1, keepdims=True)
        offsets = (means - mean)[:, :-1]
        variance = (shares[:, :-1] * offsets**2).sum(axis=1, keepdims=True)
        slope = (wanted - mean) / np.where(variance > 0, variance, np.inf)
        tilted = alpha[:, :-1] * np.maximum(1 + slope * offsets, 1 - _MOST_LOST)
        alpha[:, :-1] = tilted * (1 - alpha[:, -1:]) / tilted.sum(axis=1, keepdims=True)
    return alpha


def _neighbours_mean(clusters: Gaussians, observation: Observation) -> Array:
    """The weighted mean of each row's clusters, in the target's units; (n, 1)."""
    centres = observation.from_latent(clusters.means[..., 0])
    centres = np.clip(centres, observation.low, observation.high)
    return (clusters.weights * centres).sum(axis=1, keepdims=True)


def _component_means(
    smooth: Gaussians, observation: Observation
) -> tuple[Array, Array]:
    """The mass of each component that truncation keeps, and its observed mean."""
    mu, sigma = smooth.means[..., 0], smooth.scales[..., 0]
    if observation.is_plain:
        return np.ones(1), mu
    return component_moments(mu, sigma, observation)[:2]

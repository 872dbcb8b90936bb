"""The continuous ranked probability score, ∫ (F(s) − [s ≥ y])² ds."""

from collections.abc import Callable

import numpy as np
from scipy.special import erf

from helpers._distributions.numerics.quadrature import integrate
from helpers._distributions.observation.observation import Observation
from helpers._utils.checks import Array


def _mean_absolute(mu: Array, sigma: Array) -> Array:
    """E|X| for a Gaussian X."""
    u = mu / sigma / np.sqrt(2)
    return mu * erf(u) + sigma * np.sqrt(2 / np.pi) * np.exp(-u * u)


def gaussian_mixture_crps(alpha: Array, mu: Array, sigma: Array, t: Array) -> Array:
    """E|T − t| − E|T − T′| / 2. Between any two components, T − T′ is Gaussian."""
    score = (alpha * _mean_absolute(mu - t[:, None], sigma)).sum(axis=1)
    score -= (alpha**2 * sigma).sum(axis=1) / np.sqrt(np.pi)
    for i in range(1, alpha.shape[1]):
        distances = _mean_absolute(
            mu[:, :i] - mu[:, i, None], np.hypot(sigma[:, :i], sigma[:, i, None])
        )
        score -= alpha[:, i] * (alpha[:, :i] * distances).sum(axis=1)
    return score


def crps_sides(
    mass_to: Callable[[Array, Array], Array],
    observation: Observation,
    span: tuple[Array, Array],
    y: Array,
) -> Array:
    """∫ F² below y, and ∫ (1 − F)² above it, by quadrature; shape (2, n).

    `mass_to(t, rows)` is F at a latent value, and `span` holds all of the latent mass.
    """
    step, limits = observation.step, (observation.low, observation.high)
    least, most = (observation.observe(end) for end in span)
    start = np.clip(observation.floor(y), *limits)

    def side(width: Array, sign: int) -> Array:
        def integrand(s: Array, i: Array) -> Array:
            edge = observation.to_latent(start[i] + sign * (s + step / 2))
            mass = mass_to(edge, i) if sign < 0 else 1 - mass_to(edge, i)
            return mass**2 * (s + step / 2 <= width[i])

        return integrate(integrand, np.maximum(width, 0), step, 16)

    # F is constant between `start` and y.
    at_y = mass_to(observation.upper_edge(y), np.arange(len(y)))
    below = side(start - least, -1) + (y - start) * at_y**2
    above = side(most - start, 1) - (y - start) * (1 - at_y) ** 2
    return np.array([below, above])

"""The mean and variance of what is observed of a mixture on a line, in closed form."""

from collections import defaultdict

import numpy as np
from scipy.special import ndtr

from helpers._distributions.numerics.normal import log_density, log_mass, truncated
from helpers._distributions.observation.observation import Observation
from helpers._utils.checks import Array

# Beyond this many standard deviations lies less than the rounding error.
_FAR = 8
# From this many steps wide, a sum over a component's steps is an integral, to 1e-6.
_SMOOTH = 8
_MOST_SUMMED = 2 * _FAR * _SMOOTH


def component_moments(
    mu: Array, sigma: Array, observation: Observation, floor: Array | float = -np.inf
) -> tuple[Array, Array, Array]:
    """Of each component: the mass that truncation keeps, and two moments within it.

    They are the mean and the variance of max(y, floor). Where a component is only a few
    steps wide, its values are summed one by one. The rest is integrated.
    """
    transform = observation.transform
    if transform and transform.sign < 0 and np.isinf(floor).all():
        # The sums start from below, and must start where the steps are coarsest.
        mirrored = observation.affine(-1, 0)
        kept, mean, variance = component_moments(-mu, sigma, mirrored)
        return kept, -mean, variance
    least = np.maximum(observation.observe(mu - _FAR * sigma), floor)
    start, end = observation.latent_range(np.zeros(()))
    kept = _mass(mu, sigma, start, end) if observation.is_truncated else 1 + 0 * mu
    first, second = np.zeros((2, *mu.shape))  # of y − least, over what is kept
    split, rest = least, np.ones(mu.shape, bool)
    if observation.step:
        most = np.maximum(observation.observe(mu + _FAR * sigma), least)
        n_steps = np.round((most - least) / observation.step)
        width = sigma * np.exp(observation.log_slope(observation.to_latent(least)))
        is_coarse = (width < _SMOOTH * observation.step) | (n_steps <= _MOST_SUMMED)
        n_summed = np.minimum(n_steps, _MOST_SUMMED + 1).astype(int) * is_coarse
        first, second = _summed(mu, sigma, observation, least, n_summed)
        split, rest = least + observation.step * n_summed, n_summed < n_steps

    above, above_squared = _integrated(mu[rest], sigma[rest], observation, split[rest])
    first[rest] += above
    second[rest] += above_squared + 2 * (split - least)[rest] * above

    # Below this, the moments are rounding errors, and the component counts for nothing.
    kept = np.where(kept > 1e-14, kept, 0)
    first, second = (
        moment / np.where(kept > 0, kept, np.inf) for moment in (first, second)
    )
    mean = np.clip(least + first, observation.low, observation.high)
    return kept, mean, np.maximum(second - first**2, 0)


def _mass(mu: Array, sigma: Array, start: Array, end: Array) -> Array:
    """P(start < t < end), from the upper tail, where a lower limit leaves little."""
    above = ndtr((mu - start) / sigma)
    return above if np.isinf(end).all() else above - ndtr((mu - end) / sigma)


def _summed(
    mu: Array, sigma: Array, observation: Observation, least: Array, n_steps: Array
) -> tuple[Array, Array]:
    """Two moments of y − least, with y stopped `n_steps` above `least`.

    y rises by one step for each edge between two values that t passes.
    """
    counts = n_steps.ravel()
    owner = np.repeat(np.arange(mu.size), counts)
    k = np.arange(len(owner)) - (counts.cumsum() - counts)[owner]
    heights = observation.step * (k + 0.5)
    edges = observation.to_latent(least.take(owner) + heights)
    _, end = observation.latent_range(np.zeros(()))
    rises = observation.step * _mass(mu.take(owner), sigma.take(owner), edges, end)
    first = np.bincount(owner, rises, mu.size)
    second = np.bincount(owner, rises * 2 * heights, mu.size)
    return first.reshape(mu.shape) * 1.0, second.reshape(mu.shape) * 1.0


def _integrated(
    mu: Array, sigma: Array, observation: Observation, split: Array
) -> tuple[Array, Array]:
    """Two moments of max(y − split, 0), for flat arrays of components."""
    start = observation.to_latent(split)
    top = observation.to_latent(np.array(observation.high, float))
    inside, first, second = _partial_moments(mu, sigma, observation, start, top, split)
    room = np.zeros(())  # from `split` to the upper limit, if there is one
    if observation.high < np.inf:
        room = observation.high - split
        at_limit = _mass(mu, sigma, top, observation.latent_range(np.zeros(()))[1])
        first += at_limit * room
        second += at_limit * room**2
    if observation.step:
        # Sheppard's corrections, with Euler and Maclaurin's terms for the two ends.
        at_start, at_top = (_density(mu, sigma, observation, t) for t in (start, top))
        first += observation.step**2 / 24 * (at_top - at_start)
        second += observation.step**2 / 12 * (inside + at_top * room)
    return first, second


def _density(mu: Array, sigma: Array, observation: Observation, t: Array) -> Array:
    """The density of g(t), which is 0 at an infinite t."""
    t = np.clip(t, mu - 40 * sigma, mu + 40 * sigma)
    log_phi = log_density((t - mu) / sigma, np.log(sigma))
    return np.exp(log_phi - observation.log_slope(t))


def _partial_moments(
    mu: Array, sigma: Array, observation: Observation, a: Array, b: Array, about: Array
) -> Array:
    """E[(g(t) − about)ᵏ; a < t < b] for k = 0, 1 and 2, piece by piece of g."""
    transform = observation.transform
    if transform is None:
        return _of_line(mu, sigma, a, b, mu - about, 1.0)

    start, end = transform.curved
    coefficients = {0: transform.shift - about} | transform.exponentials
    moments = _of_exponentials(
        mu, sigma, np.clip(a, start, end), np.clip(b, start, end), coefficients
    )
    tails = [
        (start, np.minimum(a, start), np.minimum(b, start)),
        (end, np.maximum(a, end), np.maximum(b, end)),
    ]
    for joint, tail_a, tail_b in tails:
        if np.isfinite(joint) and (tail_a < tail_b).any():
            slope = np.exp(transform.log_slope(np.array(joint)))
            at_mu = transform.from_latent(np.array(joint)) + slope * (mu - joint)
            moments += _of_line(mu, sigma, tail_a, tail_b, at_mu - about, slope)
    return moments


def _of_line(
    mu: Array, sigma: Array, a: Array, b: Array, at_mu: Array, slope: Array | float
) -> Array:
    """The partial moments of at_mu + slope × (t − μ), for t between a and b."""
    log_p, u, u_squared = truncated((a - mu) / sigma, (b - mu) / sigma)
    p, width = np.exp(log_p), slope * sigma
    with np.errstate(over="ignore", invalid="ignore"):
        first = at_mu + width * u
        second = at_mu**2 + width * (2 * at_mu * u + width * u_squared)
        return np.where(p > 0, [p, p * first, p * second], 0)


def _of_exponentials(
    mu: Array, sigma: Array, a: Array, b: Array, coefficients: dict
) -> Array:
    """The partial moments of Σ cᵣ exp(r t), for t between a and b.

    E[exp(r t); a < t < b] is exp(rμ + r²σ²/2) times the probability of (a, b) under a
    Gaussian that is moved up by rσ².
    """
    squared: dict = defaultdict(float)
    for r, c in coefficients.items():
        for s, d in coefficients.items():
            squared[r + s] = squared[r + s] + c * d
    means = {}
    for r in squared:
        moved = mu + r * sigma**2
        log_p = log_mass((a - moved) / sigma, (b - moved) / sigma)
        exponent = r * mu + (r * sigma) ** 2 / 2 + log_p
        # For a huge σ those terms cancel badly, and exp(r t) cannot pass its maximum.
        means[r] = np.exp(np.minimum(exponent, np.maximum(r * a, r * b) if r else 0))
    first = sum(c * means[r] for r, c in coefficients.items())
    second = sum(c * means[r] for r, c in squared.items())
    return np.array([means[0], first, second])

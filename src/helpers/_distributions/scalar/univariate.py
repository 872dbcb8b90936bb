"""The distribution of y, for one target that is not periodic."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from helpers._distributions.components.gaussians import Gaussians, choose_components
from helpers._distributions.numerics.normal import log_density, log_mass
from helpers._distributions.numerics.quadrature import integrate
from helpers._distributions.observation.intervals import Intervals, log_jacobian
from helpers._distributions.observation.observation import Observation
from helpers._distributions.scalar.crps import crps_sides, gaussian_mixture_crps
from helpers._distributions.scalar.moments import component_moments
from helpers._distributions.scalar.quantiles import quantiles, tail_quantile
from helpers._utils.checks import Array

# Beyond this many standard deviations lies less than the rounding error.
_FAR = 9
# What truncation leaves of a row is scaled up, and so are its rounding errors.
LEAST_KEPT = 1e-8


class Univariate:
    """A chunk of rows with one target. `alpha`, `mu` and `sigma` are shaped (n, m).

    Arguments have one entry a row, unless they come with `rows` to say whose they are.
    """

    def __init__(self, chunk: Gaussians, observation: Observation) -> None:
        self.chunk = chunk
        self.observation = observation
        self.alpha = chunk.weights
        self.mu = chunk.means[..., 0]
        self.sigma = chunk.scales[..., 0]
        self.rows = np.arange(len(self.alpha))
        self.start, self.end = observation.latent_range(np.zeros(len(self.rows)))

    def take(self, rows: Array | list[int]) -> "Univariate":
        """Those of some rows."""
        return type(self)(self.chunk.take(rows), self.observation)

    def latent_cdf(self, t: Array, rows: Array) -> Array:
        """The distribution function of the plain mixture."""
        u = (t[:, None] - self.mu[rows]) / self.sigma[rows]
        return np.einsum("pm,pm->p", self.alpha[rows], ndtr(u))

    def latent_log_mass(self, start: Array, end: Array) -> Array:
        """ln P(start < t < end) under the plain mixture, however far out that lies."""
        a, b = ((edge[:, None] - self.mu) / self.sigma for edge in (start, end))
        total = logsumexp(self.chunk.log_weights() + log_mass(a, b), axis=1)
        return np.where(start < end, total, -np.inf)

    @cached_property
    def cut_off(self) -> tuple[Array, Array]:
        """The latent probability that truncation leaves out below, and above."""
        below, above = np.zeros((2, len(self.rows)))
        if self.observation.truncated_low:
            below = self.latent_cdf(self.start, self.rows)
        if self.observation.truncated_high:
            above = (self.alpha * ndtr((self.mu - self.end[:, None]) / self.sigma)).sum(
                1
            )
        return below, above

    @cached_property
    def kept(self) -> Array:
        """The latent probability that truncation keeps."""
        kept = 1 - self.cut_off[0] - self.cut_off[1]
        if (kept < LEAST_KEPT).any():
            raise ValueError(
                f"Some mixtures lie wholly outside {self.observation.support}. "
                "Check their means, or give a support that is not truncated."
            )
        return kept

    def log_likelihood(self, y: Array) -> Array:
        """ln p(y), for possible values shaped (n, g)."""
        observations = (self.observation,)
        joint = self.chunk.log_joint(Intervals.of(y[..., None], observations))
        jacobian = log_jacobian(y.reshape(-1, 1), observations).reshape(y.shape)
        return logsumexp(joint, axis=2) + jacobian - np.log(self.kept)[:, None]

    def mass_to(self, edge: Array, rows: Array) -> Array:
        """The probability of the observed values that lie below a latent `edge`."""
        mass = (self.latent_cdf(edge, rows) - self.cut_off[0][rows]) / self.kept[rows]
        return np.where(edge >= self.end[rows], 1, np.clip(mass, 0, 1))

    def cdf(self, y: Array) -> Array:
        """P(Y ≤ y)."""
        return self.mass_to(self.observation.upper_edge(y), self.rows)

    def mass_below(self, y: Array) -> Array:
        """P(Y < y)."""
        return self.mass_to(self.observation.lower_edge(y), self.rows)

    def log_tails(self, y: Array) -> Array:
        """ln P(Y ≤ y) and ln P(Y ≥ y), shape (2, n)."""
        at_most = self.latent_log_mass(self.start, self.observation.upper_edge(y))
        at_least = self.latent_log_mass(self.observation.lower_edge(y), self.end)
        return np.array([at_most, at_least]) - np.log(self.kept)

    def quantiles(self, levels: Array) -> Array:
        """For `levels` shaped (n or 1, k), each row's quantiles, shape (n, k)."""
        latent = self.cut_off[0][:, None] + self.kept[:, None] * self._just_under(
            levels
        )
        return self.observation.observe(quantiles(self.chunk, latent))

    def central_quantiles(self, levels: Array) -> Array:
        """As `quantiles`, with the level ½ in the middle of a row, also on a circle."""
        return self.quantiles(levels)

    def _just_under(self, q: Array) -> Array:
        """Levels lowered by a hair, so that rounding cannot take ppf(cdf(k)) past k."""
        if not self.observation.step:
            return q
        return np.where(q < 1, q - 1e-10 * np.minimum(q, 1 - q + 1e-5), q)

    def tail_quantile(self, log_tail: Array, side: Array) -> Array:
        """The y with mass exp(log_tail) below it (side 1) or above it (side −1)."""
        with np.errstate(divide="ignore"):
            log_cut_off = np.log(np.where(side > 0, *self.cut_off))
        latent = np.logaddexp(log_cut_off, log_tail + np.log(self.kept))
        return self.observation.observe(tail_quantile(self.chunk, latent, side))

    def interval(self, tail: float) -> Array:
        """The ends that leave `tail` on each side, shape (n, 2)."""
        return self.quantiles(np.array([[tail, 1 - tail]]))

    def central_regions(self, log_tail: float) -> list[Array]:
        """`interval` as a list of regions, for a tail that may be tiny."""
        ones = np.ones(len(self.rows))
        ends = [self.tail_quantile(log_tail * ones, side * ones) for side in (1, -1)]
        return list(np.sort(np.column_stack(ends))[:, None])

    def limit_masses(self) -> Array:
        """Each component's probability beyond each limit, shape (2, n, m)."""
        observation = self.observation
        beyond = observation.step / 2 * np.array([-1, 1])
        low, high = observation.to_latent([observation.low, observation.high] + beyond)
        return ndtr(np.array([low - self.mu, self.mu - high]) / self.sigma)

    def point_masses(self) -> Array:
        """What each component adds to the point mass at each limit, (2, n, m)."""
        has_mass = [~np.isfinite(self.start), ~np.isfinite(self.end)]
        shares = self.alpha / self.kept[:, None]
        return shares * self.limit_masses() * np.array(has_mass)[..., None]

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """Draws from a truncated mixture, shape (size, n)."""
        below, above = self.limit_masses()
        below = below * self.observation.truncated_low
        inside = np.maximum(1 - below - above * self.observation.truncated_high, 0)
        drawn = self.rows, choose_components(self.alpha * inside, size, rng)
        levels = below[drawn] + inside[drawn] * rng.random(drawn[1].shape)
        u = np.clip(ndtri(np.minimum(levels, 1)), -_FAR, _FAR)
        return self.observation.observe(self.mu[drawn] + self.sigma[drawn] * u)

    def moments(self, floor: Array | float = -np.inf) -> tuple[Array, Array]:
        """The mean and the variance of max(Y, floor)."""
        kept, means, variances = component_moments(
            self.mu, self.sigma, self.observation, np.reshape(floor, (-1, 1))
        )
        shares = self.alpha * kept / self.kept[:, None]
        shares /= shares.sum(axis=1, keepdims=True)
        mean = (shares * means).sum(axis=1)
        mean = np.clip(mean, self.observation.low, self.observation.high)
        return mean, (shares * (variances + (means - mean[:, None]) ** 2)).sum(axis=1)

    def mean(self) -> Array:
        """E Y."""
        return self.moments()[0]

    def var(self) -> Array:
        """The variance of Y."""
        return self.moments()[1]

    def expected_shortfall(self, level: float) -> Array:
        """q + E max(Y − q, 0) / (1 − level), at the quantile q of `level`."""
        q = self.quantiles(np.array([[level]]))[:, 0]
        return q + np.maximum(self.moments(q)[0] - q, 0) / (1 - level)

    def expect(self, function: Callable[[Array, Array], Array]) -> Array:
        """The mean of function(y, row), integrated or summed component by component."""
        observation = self.observation
        mu, sigma = self.mu.ravel(), self.sigma.ravel()
        rows = np.repeat(self.rows, self.mu.shape[1])
        # Where y grows as exp(t), the weight of y² lies 2σ² from the centre.
        reach = sigma * (
            _FAR + (2 * np.minimum(sigma, 5) if observation.transform else 0)
        )
        limits = observation.to_latent(np.array([observation.low, observation.high]))
        first, last = np.clip(mu - reach, *limits), np.clip(mu + reach, *limits)

        def over_latent(s: Array, i: Array) -> Array:
            t = first[i] + s
            density = np.exp(log_density((t - mu[i]) / sigma[i], np.log(sigma[i])))
            return density * function(observation.observe(t), rows[i])

        def over_steps(s: Array, i: Array) -> Array:
            y = first[i] + s
            edges = (observation.to_latent(y + side * half) for side in (-1, 1))
            mass = np.exp(log_mass(*((edge - mu[i]) / sigma[i] for edge in edges)))
            values = function(observation.nearest(np.minimum(y, last[i])), rows[i])
            return mass / observation.step * (y < last[i]) * values

        if observation.step:
            half = observation.step / 2
            first = observation.floor(observation.from_latent(first))
            last = observation.ceil(observation.from_latent(last)) + half
            sums = integrate(over_steps, last - first, observation.step, 1024)
        else:
            sums = integrate(over_latent, last - first, 0, 64)
        total = (self.alpha * sums.reshape(self.alpha.shape)).sum(axis=1) / self.kept
        masses = self.point_masses().sum(axis=2)
        for limit, mass in zip(
            (observation.low, observation.high), masses, strict=True
        ):
            if mass.any():
                total += mass * function(np.full(len(mass), float(limit)), self.rows)
        return total

    def crps(self, y: Array) -> Array:
        """The continuous ranked probability score."""
        if self.observation.is_plain:
            return gaussian_mixture_crps(self.alpha, self.mu, self.sigma, y)
        return self.crps_sides(y).sum(axis=0)

    def crps_sides(self, y: Array) -> Array:
        """The parts of the score from below y and from above it, shape (2, n)."""
        span = (self.mu - 7 * self.sigma).min(1), (self.mu + 7 * self.sigma).max(1)
        return crps_sides(self.mass_to, self.observation, span, y)

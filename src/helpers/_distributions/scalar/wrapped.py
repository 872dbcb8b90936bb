"""What is observed of mixtures on a circle: the latent value, less whole turns."""

from functools import cached_property

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.quadrature import integrate
from helpers._distributions.numerics.roots import solve
from helpers._distributions.observation.observation import Observation
from helpers._distributions.observation.support import Support
from helpers._distributions.scalar.univariate import Univariate
from helpers._utils.checks import Array


def arc(difference: Array, period: float) -> Array:
    """A difference of angles, taken the shorter way round. A period of 0 is a line."""
    if not period:
        return difference
    return (difference + period / 2) % period - period / 2


class Wrapped(Univariate):
    """Wrapped Gaussian mixtures, whose turn begins at the latent value `cut`.

    A central interval lies around the circular mean.
    """

    def __init__(self, chunk: Gaussians, observation: Observation) -> None:
        self.period = float(observation.period)
        self.cut = observation.origin - observation.step / 2
        wrapped = chunk.wrapped(np.array([self.cut]), np.array([self.period]))
        super().__init__(wrapped, observation)

    @cached_property
    def unrolled(self) -> Univariate:
        """On a line, with a copy of each component for each turn that it reaches."""
        copies = self.chunk.unrolled(np.array([self.period]))
        return Univariate(copies, Observation(Support()))

    def latent_cdf(self, t: Array, rows: Array) -> Array:
        """It rises by 1 with every turn, so a difference is an arc's probability."""
        turns = np.floor((t - self.cut) / self.period)
        return turns + self.unrolled.latent_cdf(t - turns * self.period, rows)

    def mass_to(self, edge: Array, rows: Array) -> Array:
        """The probability of the arc from the cut to `edge`."""
        edge = np.clip(edge, self.cut, self.cut + self.period)
        at_cut = self.latent_cdf(np.full(len(rows), self.cut), rows)
        return np.clip(self.latent_cdf(edge, rows) - at_cut, 0, 1)

    def quantiles(self, levels: Array) -> Array:
        """Counted from the cut."""
        return self._quantiles_from(np.full(len(self.rows), self.cut), levels)

    def _quantiles_from(self, cuts: Array, levels: Array) -> Array:
        """For `levels` shaped (n or 1, k), going round from each row's cut."""
        rows = np.repeat(self.rows, levels.shape[1])
        at_cuts = self.latent_cdf(cuts, self.rows)[:, None]
        wanted = (at_cuts + self._just_under(levels)).ravel()
        low, high = cuts[rows], cuts[rows] + self.period

        def excess(t: Array, i: Array) -> Array:
            return self.latent_cdf(t, rows[i]) - wanted[i]

        t = solve(excess, low, high, np.arange(len(rows)))
        # The two ends are one point, so a result is kept off them.
        margin = self.observation.step / 4
        t = np.clip(t, low + margin, high - max(margin, 1e-12 * self.period))
        return self.observation.observe(t).reshape(len(cuts), levels.shape[1])

    def _opposite(self) -> Array:
        """The latent edge that is opposite each row's mean."""
        return self.observation.upper_edge(self.mean() - self.period / 2)

    def central_quantiles(self, levels: Array) -> Array:
        """Counted from opposite each row's mean."""
        return self._quantiles_from(self._opposite(), levels)

    def interval(self, tail: float) -> Array:
        """The first end is the larger one if the arc crosses the cut."""
        return self.central_quantiles(np.array([[tail, 1 - tail]]))

    def central_regions(self, log_tail: float) -> list[Array]:
        """An arc that crosses the cut is given as two pieces."""
        first = self.observation.origin
        last = first + self.period - self.observation.step
        return [
            np.array([[a, b]] if a <= b else [[first, b], [a, last]])
            for a, b in self.interval(min(np.exp(log_tail), 0.5 - 1e-9))
        ]

    def log_tails(self, y: Array) -> Array:
        """The tails meet opposite the mean."""
        cuts = self._opposite()
        at_cuts = self.latent_cdf(cuts, self.rows)
        y = cuts + (y - cuts) % self.period
        at_most = self.latent_cdf(self.observation.upper_edge(y), self.rows) - at_cuts
        below = self.latent_cdf(self.observation.lower_edge(y), self.rows) - at_cuts
        return np.log(np.maximum([at_most, 1 - below], 1e-11))

    def mean(self) -> Array:
        """The circular mean: the direction of the mean point on the circle."""
        rate, step = 2 * np.pi / self.period, self.observation.step
        points = np.exp(1j * rate * self.mu - (rate * self.sigma) ** 2 / 2)
        if step:
            # Rounding shortens a wide component's vector, and moves a narrow one's.
            points *= np.sinc(step / self.period)
            narrow = self.sigma < 2 * step
            mu, sigma = self.mu[narrow, None, None], self.sigma[narrow, None, None]
            alone = Gaussians(np.ones((len(mu), 1)), mu, sigma)
            each = Univariate(alone, self.observation)
            cosine = each.expect(lambda y, _: np.cos(rate * y))
            sine = each.expect(lambda y, _: np.sin(rate * y))
            points[narrow] = cosine + 1j * sine
        angle = np.angle((self.alpha * points).sum(axis=1)) / rate
        origin = self.observation.origin
        mean = origin + (angle - origin) % self.period
        return np.where(mean < origin + (1 - 1e-12) * self.period, mean, origin)

    def var(self) -> Array:
        """The mean squared distance from the mean, the shorter way round."""
        mean = self.mean()
        return self.expect(lambda y, rows: arc(y - mean[rows], self.period) ** 2)

    def expected_shortfall(self, level: float) -> Array:
        """Refused."""
        raise ValueError(
            "A circle has no upper end, so it has no expected shortfall. Give "
            "expect(f) your own cost."
        )

    def crps(self, y: Array) -> Array:
        """E|Y − y| − E|Y − Y′| / 2 along the circle, as ∫ P(a half that lacks y)²."""
        half_turn = self.period / 2
        half_step = self.observation.step / 2  # A half may end between two values.

        def score_at(start: Array) -> Array:
            def integrand(s: Array, i: Array) -> Array:
                first = start[i] + s + half_step / 2
                mass = self.latent_cdf(
                    self.observation.upper_edge(first + half_turn), i
                )
                mass -= self.latent_cdf(self.observation.upper_edge(first), i)
                return mass**2 * (s + half_step / 2 <= half_turn)

            return integrate(integrand, np.full(len(y), half_turn), half_step, 64)

        if not half_step:
            return score_at(y)
        # The score is linear in y from one half step to the next.
        halves = Observation(Support(self.observation.origin, step=half_step))
        before = halves.floor(y)
        share = (y - before) / half_step
        score = score_at(before) * (1 - share)
        if share.any():
            score += score_at(before + half_step) * share
        return score


def univariate(chunk: Gaussians, observation: Observation) -> Univariate:
    """On a circle if the target has a period, and else on a line."""
    return (Wrapped if observation.period else Univariate)(chunk, observation)

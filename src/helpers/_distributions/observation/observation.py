"""The observation model: how a latent t becomes the observed y.

y is g(t), then rounded, limited, censored or wrapped. This is the only place that knows
those rules. The loss, `Mixture` and `helpers.torch` all ask it.
"""

import math
from typing import Any

from helpers._distributions.observation.support import Support, each_support, truncation
from helpers._distributions.observation.transform import Transform, each_transform
from helpers._utils.arrays import namespace

_WHOLE_LINE = Support()


class Observation:
    """One target's support and transform. The methods take arrays or tensors of floats.

    Attributes
    ----------
    low, high : float
        The limits, which are infinite where there is none.
    step, period : float
        0 where there is none.
    origin : float
        Where steps are counted from, and where a turn starts.
    """

    def __init__(self, support: Support, transform: Transform | None = None) -> None:
        if support.period and transform:
            raise ValueError("A target with a period takes no transform. Give None.")
        self.support = support
        self.transform = transform
        self.step = support.step or 0.0
        self.period = support.period or 0.0
        self.low = -math.inf if support.low is None or self.period else support.low
        self.high = math.inf if support.high is None else support.high
        anchors = (support.low, support.high, support.origin)
        self.origin = next(value for value in anchors if value is not None)
        self.truncated_low = support.truncated in ("low", "both")
        self.truncated_high = support.truncated in ("high", "both")

    @property
    def is_plain(self) -> bool:
        """Whether y is t itself."""
        return self.support == _WHOLE_LINE and self.transform is None

    @property
    def is_truncated(self) -> bool:
        """Whether some latent values are never observed."""
        return self.truncated_low or self.truncated_high

    def from_latent(self, t: Any) -> Any:
        """g(t), before any rounding or limit."""
        return self.transform.from_latent(t) if self.transform else t

    def to_latent(self, y: Any) -> Any:
        """g⁻¹(y)."""
        return self.transform.to_latent(y) if self.transform else y

    def log_slope(self, t: Any) -> Any:
        """ln g′(t)."""
        if self.transform:
            return self.transform.log_slope(t)
        return namespace(t).zeros_like(t)

    def observe(self, t: Any) -> Any:
        """The y that is observed for a latent t."""
        return self.nearest(self.from_latent(t))

    def nearest(self, y: Any) -> Any:
        """The possible value that is nearest to y."""
        xp = namespace(y)
        if self.step:
            steps = xp.ceil((y - self.origin) / self.step - 0.5)
            if self.period:
                steps = steps % round(self.period / self.step)
            y = self._from_steps(steps)
        elif self.period:
            y = self.origin + (y - self.origin) % self.period
            y = xp.where(y >= self.origin + self.period, self.origin, y)
        return xp.clip(y, self.low, self.high)

    def floor(self, y: Any) -> Any:
        """y rounded down to a whole number of steps, whatever the limits."""
        if not self.step:
            return y
        steps = (y - self.origin) / self.step
        return self._from_steps(namespace(y).floor(steps + self._tolerance(y)))

    def ceil(self, y: Any) -> Any:
        """y rounded up to a whole number of steps, whatever the limits."""
        if not self.step:
            return y
        steps = (y - self.origin) / self.step
        return self._from_steps(namespace(y).ceil(steps - self._tolerance(y)))

    def is_possible(self, y: Any, censored: Any = 0) -> Any:
        """Whether y can be observed. A censored y may lie between steps.

        NaN counts as possible, so that it stays NaN in a score.
        """
        half = self.step / 2
        impossible = (y < self.low - half) | (y > self.high + half)
        if self.step:
            impossible |= (self.floor(y) < self.ceil(y)) & (censored == 0)
        lower, upper = self.latent_interval(y, censored)
        return ~(impossible | (upper == -math.inf) | (lower == math.inf))

    def latent_range(self, like: Any) -> tuple[Any, Any]:
        """The bounds of the latent values that are observed at all, shaped `like`.

        They are infinite except at a truncated limit.
        """
        xp, half = namespace(like), self.step / 2
        start, end = xp.full_like(like, -math.inf), xp.full_like(like, math.inf)
        if self.truncated_low:
            start = self.to_latent(xp.full_like(like, self.low - half))
        if self.truncated_high:
            end = self.to_latent(xp.full_like(like, self.high + half))
        return start, end

    def upper_edge(self, y: Any) -> Any:
        """The latent value up to which the observed one is y or less."""
        xp, half = namespace(y), self.step / 2
        start, end = self.latent_range(y)
        y = self.floor(y)
        edge = xp.where(y >= self.high - half, end, self.to_latent(y + half))
        return xp.where(y < self.low - half, start, edge)

    def lower_edge(self, y: Any) -> Any:
        """The latent value from which the observed one is y or more."""
        xp, half = namespace(y), self.step / 2
        start, end = self.latent_range(y)
        y = self.ceil(y)
        edge = xp.where(y <= self.low + half, start, self.to_latent(y - half))
        return xp.where(y > self.high + half, end, edge)

    def latent_interval(self, y: Any, censored: Any = 0) -> tuple[Any, Any]:
        """The bounds of the latent values that are observed as y, each shaped like y.

        A count k gives (k − ½, k + ½). At a limit, the outer bound is infinite, as in
        a Tobit model. So it is where `censored` is 1 (the truth is at least y) or −1
        (at most y). For an exact value the two bounds are equal.
        """
        xp = namespace(y)
        start, end = self.latent_range(y)
        sides = xp.zeros_like(y) + censored
        lower = xp.where(sides < 0, start, self.lower_edge(y))
        upper = xp.where(sides > 0, end, self.upper_edge(y))
        return lower, upper

    def log_jacobian(self, lower: Any, upper: Any) -> Any:
        """What turns ln p of a `latent_interval` into ln p of its y.

        That is ln |dt/dy| for an exact value, and 0 for a probability.
        """
        return namespace(lower).where(lower == upper, -self.log_slope(lower), 0)

    def log_step(self, y: Any, censored: Any = 0) -> Any:
        """ln of the step where y stands for one; 0 at a point mass or a bound.

        A probability over its step is a density, whose score does not depend on it.
        """
        xp, half = namespace(y), self.step / 2
        is_inside = xp.zeros_like(y) + censored == 0
        if not self.truncated_low:
            is_inside &= y > self.low + half
        if not self.truncated_high:
            is_inside &= y < self.high - half
        return is_inside * math.log(self.step or 1)

    def affine(self, factor: float, shift: float) -> "Observation":
        """The observation model of factor × y + shift."""
        transform = self.transform and self.transform.affine(factor, shift)
        step = self.step * abs(factor) or None
        origin = self.origin * factor + shift
        if self.period:
            period = self.period * abs(factor)
            start = origin if factor > 0 else origin - period + (step or 0)
            return Observation(Support(start or None, None, step, period))
        low, high = sorted(end * factor + shift for end in (self.low, self.high))
        ends = [self.truncated_low, self.truncated_high]
        is_unlimited = (low, high) == (-math.inf, math.inf)
        support = Support(
            low,
            high,
            step,
            origin=origin % step if step and is_unlimited else 0,
            truncated=truncation(*(ends if factor > 0 else ends[::-1])),
        )
        return Observation(support, transform)

    def _from_steps(self, steps: Any) -> Any:
        if self.step >= 1:
            return self.origin + steps * self.step
        steps_a_unit = 1 / self.step  # 3 × 0.1 is not 0.3, but 3 / 10 is.
        return (self.origin * steps_a_unit + steps) / steps_a_unit

    def _tolerance(self, y: Any) -> Any:
        """In steps: the precision of float32, in which a table may have been kept."""
        size = (abs(y) + abs(self.origin)) / self.step
        return namespace(y).clip(1e-12 + 4e-7 * size, 0, 0.01)


Observations = tuple[Observation, ...]


def observations_of(support: Any, transform: Any, n_targets: int) -> Observations:
    """One for each target, from the arguments `support` and `transform`."""
    each = each_support(support, n_targets), each_transform(transform, n_targets)
    return tuple(map(Observation, *each))

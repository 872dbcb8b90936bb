"""Targets as censoring intervals: the latent values that could have given each one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from helpers._distributions.numerics.normal import Terms, terms
from helpers._distributions.numerics.poisson import poisson_terms
from helpers._distributions.observation.bands import Bands
from helpers._distributions.observation.observation import Observation, Observations
from helpers._utils.checks import Array, as_numbers


class Intervals(NamedTuple):
    """Each latent value lies between t + `lower` and t + `upper`, modulo its period.

    The two offsets are shaped like t, or are None if every value is exact. `periods`
    has an entry for each target, 0 for one on a line, or is empty if all are on a line.

    With `counts`, t is the logarithm of a rate, and the offsets are where the Poisson
    mean is 1 and e. So they shift and scale with t, as bounds do. `has_bands` says that
    finite intervals may be too wide for t to stand for them.
    """

    t: Array
    lower: Array | None = None
    upper: Array | None = None
    periods: tuple[float, ...] = ()
    counts: Array | None = None
    has_bands: bool = False

    @classmethod
    def of(
        cls,
        y: Array,
        observations: Observations,
        censored: Array | None = None,
        bands: Bands | None = None,
    ) -> "Intervals":
        """From possible targets shaped (..., c), and `censored` shaped (n,)."""
        periods = tuple(observation.period for observation in observations)
        periods = periods if any(periods) else ()
        sides = np.zeros(1) if censored is None else censored[:, None]
        is_bounded = bands is not None or sides.any()
        check_censoring(is_bounded, observations)
        if all(o.is_plain for o in observations) and not is_bounded:
            return cls(y)
        parts = []
        for k, observation in enumerate(observations):
            own = y[..., k, None]
            lower, upper = observation.latent_interval(own, sides)
            if bands is not None:
                edges = bands.take(bands.rows).latent(observation)
                lower[bands.rows, 0], upper[bands.rows, 0] = edges
            parts.append([anchor(observation, own, lower, upper), lower, upper])
        t, lower, upper = np.concatenate(parts, axis=-1)
        if (lower == upper).all():
            return cls(t, periods=periods)
        return cls(t, lower - t, upper - t, periods, has_bands=bands is not None)

    @classmethod
    def of_counts(cls, counts: Array, exposure: Array) -> "Intervals":
        """From two arrays shaped (n, 1). t is each rate, shrunk by one usual event."""
        usual = max(counts.sum(), 1) / exposure.sum()
        t = np.log((counts + 1) / (exposure + 1 / usual))
        lower = -np.log(exposure) - t
        return cls(t, lower, lower + 1, counts=counts)

    @property
    def is_wide(self) -> bool:
        """Whether t is only a stand-in, even where its interval is finite."""
        return self.has_bands or self.counts is not None

    @property
    def is_hidden(self) -> Array:
        """Where a model must go by the likelihood, and not by t."""
        lower, upper = self.offsets
        return lower < upper if self.is_wide else np.isinf(upper - lower)

    @property
    def exact(self) -> bool:
        """Whether each latent value is known to be t."""
        return self.lower is None and not self.periods

    @property
    def offsets(self) -> tuple[Array, Array]:
        """`lower` and `upper`, as zeros if every value is exact."""
        if self.lower is None or self.upper is None:
            return np.zeros_like(self.t), np.zeros_like(self.t)
        return self.lower, self.upper

    def columns(self, chosen: list[int]) -> "Intervals":
        """The intervals of some targets, shape (..., len(chosen))."""
        if self.is_wide:  # There is only one.
            return self
        t, lower, upper = (array[..., chosen] for array in (self.t, *self.offsets))
        periods = tuple(self.periods[k] for k in chosen if self.periods)
        periods = periods if any(periods) else ()
        if (lower == upper).all():
            return Intervals(t, periods=periods)
        return Intervals(t, lower, upper, periods)

    def map(self, function: Callable[[Array], Array]) -> "Intervals":
        """Index or reshape the arrays alike."""
        if self.lower is None or self.upper is None:
            return Intervals(function(self.t), periods=self.periods)
        t, lower, upper = map(function, (self.t, self.lower, self.upper))
        counts = None if self.counts is None else function(self.counts)
        return Intervals(t, lower, upper, self.periods, counts, self.has_bands)

    def over(self, spread: Array | float) -> "Intervals":
        """The intervals of t / spread, but for their periods."""
        return self.map(lambda array: array / spread)._replace(counts=self.counts)

    def take(self, rows: Any) -> "Intervals":
        """The intervals of some rows, chosen along the first axis."""
        return self.map(lambda array: array[rows])

    def minus(self, shift: Array) -> "Intervals":
        """The intervals of the residual t − shift."""
        return self._replace(t=self.t - shift)

    def points(self) -> Array:
        """t, with an angle as the two coordinates of a point on its circle."""
        t = self.t.copy()
        for k, period in enumerate(self.periods):
            if period:
                point = period / (2 * np.pi) * np.exp(2j * np.pi * t[:, k] / period)
                t[:, k] = point.real
                t = np.c_[t, point.imag]
        return t

    def terms(self, residual: Array, log_sigma: Array, axis: int) -> Terms:
        """What the loss needs, for residual = μ − t. `axis` runs over the targets."""
        if self.counts is not None:
            lower, upper = self.offsets
            unit = upper - lower
            found = poisson_terms(
                self.counts, (residual - lower) / unit, np.exp(log_sigma) / unit
            )
            return Terms(*(part.astype(residual.dtype, copy=False) for part in found))
        if len(self.periods) < 2:
            return terms(residual, log_sigma, self.lower, self.upper, *self.periods)
        residual, log_sigma = np.broadcast_arrays(residual, log_sigma)
        parts = []
        for k, period in enumerate(self.periods):
            # The offsets have the targets on the same axis, counted from the end.
            lower, upper = (a.take(k, axis - residual.ndim) for a in self.offsets)
            own = residual.take(k, axis), log_sigma.take(k, axis)
            if (lower < upper).any():
                parts.append(terms(*own, lower, upper, period))
            else:
                parts.append(terms(*own, period=period))
        return Terms(*(np.stack(part, axis) for part in zip(*parts, strict=True)))


def anchor(observation: Observation, y: Array, lower: Array, upper: Array) -> Array:
    """A finite latent value that stands for y, in or beside its interval."""
    t = np.clip(observation.to_latent(y), lower, upper)
    nearest_finite = np.where(np.isfinite(upper), upper, lower)
    t = np.where(np.isfinite(t), t, nearest_finite)
    return np.where(np.isfinite(t), t, 0)


def log_jacobian(
    y: Array, observations: Observations, censored: Array | None = None
) -> Array:
    """What turns ln p of `Intervals.of` into ln p of y, for y shaped (n, c)."""
    total = np.zeros(len(y))
    sides = 0 if censored is None else censored
    for own, observation in zip(y.T, observations, strict=True):
        if observation.transform:
            total += observation.log_jacobian(*observation.latent_interval(own, sides))
    return total


def is_possible(y: Array, observations: Observations, censored: Any = 0) -> Array:
    """Whether each row of y, shaped (n, c), can be observed."""
    each = zip(y.T, observations, strict=True)
    return np.all([o.is_possible(own, censored) for own, o in each], axis=0)


def check_censored(censored: ArrayLike | None, n_rows: int) -> Array:
    """−1, 0 or 1 for each row."""
    if censored is None:
        return np.zeros(n_rows, np.int8)
    sides = as_numbers(censored, "censored")
    if sides.shape != (n_rows,) or not np.isin(sides, [-1, 0, 1]).all():
        raise ValueError(
            f"censored must give each of the {n_rows} rows 1 or True (the truth is at "
            "least y), −1 (at most y), or 0."
        )
    return sides.astype(np.int8)


def check_censoring(is_censored: Any, observations: Observations) -> None:
    """Refuse censored rows where "at least" has no meaning."""
    if is_censored and (len(observations) > 1 or observations[0].period):
        raise ValueError(
            "Only a single target with no period can be censored or a band. Fit "
            "each target on its own, or drop those rows."
        )


def check_possible(
    y: Array, observations: Observations, name: str, censored: Any = 0
) -> None:
    """Refuse values that cannot be observed, naming the first. y is shaped (n, c)."""
    for k, observation in enumerate(observations):
        wrong = ~observation.is_possible(y[:, k], censored)
        if not wrong.any():
            continue
        where = f"{observation.support}"
        if observation.transform and observation.transform.kind == "log":
            where += " with transform='log', which takes only values above 0,"
        column = f", in its column {k}," if len(observations) > 1 else ""
        raise ValueError(
            f"{name}{column} lies outside {where} in {wrong.sum()} of {len(y)} rows, "
            f"first at position {wrong.argmax()}, where it is {y[wrong, k][0]:.10g}. "
            "Correct or drop those rows, or give a support that includes them."
        )

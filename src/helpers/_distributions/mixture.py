"""`Mixture`: what every density model in the book predicts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from helpers._distributions.components.gaussians import Gaussians, check_parameters
from helpers._distributions.observation.bands import split_bands
from helpers._distributions.observation.intervals import (
    Intervals,
    check_censored,
    check_censoring,
    check_possible,
    is_possible,
    log_jacobian,
)
from helpers._distributions.observation.observation import Observations, observations_of
from helpers._distributions.observation.support import Support, check_support
from helpers._distributions.observation.transform import check_transform
from helpers._distributions.peaks.modes import (
    Modes,
    highest_mode,
    merge_modes,
)
from helpers._distributions.peaks.observed_modes import (
    joint_candidates,
    joint_mode,
    observed_mode,
    observed_modes,
)
from helpers._distributions.scalar.copula import correlated_levels
from helpers._distributions.scalar.hdr import hdr_regions
from helpers._distributions.scalar.univariate import Univariate
from helpers._distributions.scalar.wrapped import univariate
from helpers._distributions.several import covariance, joint
from helpers._distributions.several.chosen_targets import (
    check_names,
    check_within_reach,
    given_values,
    in_order,
    positions,
)
from helpers._storage.state import Stored, tagged
from helpers._utils.checks import (
    Array,
    as_numbers,
    check_count,
    check_finite,
    check_share,
)
from helpers._utils.chunks import row_chunks
from helpers._utils.random import Seed, generator


@tagged("Mixture")
class Mixture(Stored):
    r"""n Gaussian mixtures, one for each row of a table.

    .. math:: p(t) = \sum_{i=1}^m \alpha_i \, \mathcal N(t \mid \mu_i, \Sigma_i)

    The methods are named after ``scipy.stats``. One that takes ``t`` pairs row i
    with ``t[i]``; a single number stands for the same target in every row. For
    every row at every point, use ``pdf_grid``. ``len(d)`` is n, ``d[rows]`` is a
    Mixture of those rows, and ``d * a + b`` is the distribution of a·t + b.

    Parameters
    ----------
    weights : array of shape (n, m)
        The mixing coefficients α. Each row sums to 1.
    means : array of shape (n, m) or (n, m, c)
        The centres μ, for a scalar target or for c of them.
    scales : array of shape (n, m), (n, m, c) or (n, m, c, c)
        Standard deviations, isotropic or diagonal, or lower Cholesky factors.
    support : Support, str, list or None
        How the mixture's latent value is observed. Every method then answers for the
        observed value, and ``hidden`` is the plain mixture. A list gives one for each
        target. With a period, ``scales`` must hold standard deviations.
    transform : "log", a model's ``transform_``, list or None
        For a skewed target. ``means`` and ``scales`` are then those of the
        transformed target, such as ln y, and every method answers for y itself.
    names : sequence of str, or None
        The targets' names, for ``marginal`` and ``condition``. A model passes on those
        of its ``y``.

    Notes
    -----
    For correlated targets with limits or steps, probabilities and conditional
    distributions have no closed form. They are found by matching moments, or by
    quasi-Monte Carlo where correlations are strong, and are good to about a percent.

    Examples
    --------
    >>> d = Mixture(weights=[[0.6, 0.4]], means=[[-5, 5]], scales=[[1, 1]])
    >>> d.mean(), d.mode().round(6)
    (array([-1.]), array([-5.]))
    >>> d.hdr(0.9)[0].round(1)
    array([[-6.8, -3.2],
           [ 3.5,  6.5]])
    >>> visits = Mixture([[1]], [[1]], [[2]], support="count")
    >>> visits.pdf(0).round(3), visits.quantiles([0.1, 0.5, 0.9])
    (array([0.401]), array([[0., 1., 4.]]))
    """

    __array_ufunc__ = None  # So that a NumPy number times a Mixture comes here.

    def __init__(
        self,
        weights: ArrayLike,
        means: ArrayLike,
        scales: ArrayLike,
        *,
        support: Any = None,
        transform: Any = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.weights, self.means, self.scales = check_parameters(weights, means, scales)
        self.support = check_support(support, self._gaussians.c)
        self.transform = check_transform(transform, self._gaussians.c)
        self.names = check_names(names, self._gaussians.c)
        if self._gaussians.full and any(o.period for o in observations_in(self)):
            raise ValueError(
                "With a period, scales cannot be Cholesky factors. Give each "
                "component's standard deviations, shaped like means."
            )

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Any) -> "Mixture":
        if isinstance(rows, tuple):
            raise IndexError(
                "A Mixture is indexed by rows alone. For one target, use marginal(k)."
            )
        if np.ndim(rows) == 0 and not isinstance(rows, slice):
            rows = [rows]
        parts = self.weights[rows], self.means[rows], self.scales[rows]
        return Mixture(
            *parts, support=self.support, transform=self.transform, names=self.names
        )

    def __repr__(self) -> str:
        n, m, c = self._gaussians.means.shape
        observations = observations_in(self)
        is_free = all(o.support == Support() for o in observations)
        on = "" if is_free else f", on {self.support}"
        if kinds := {o.transform.kind for o in observations if o.transform}:
            on += f", with a {' or '.join(sorted(kinds))} transform"
        return f"<Mixture: {n} rows, {m} components, {c} target(s){on}>"

    def __mul__(self, factor: ArrayLike) -> "Mixture":
        return self._affine(factor, 0)

    def __truediv__(self, divisor: ArrayLike) -> "Mixture":
        with np.errstate(divide="ignore"):
            return self * (1 / as_numbers(divisor, "The divisor"))

    def __neg__(self) -> "Mixture":
        return self * -1

    def __add__(self, shift: ArrayLike) -> "Mixture":
        return self._affine(1, shift)

    def __sub__(self, shift: ArrayLike) -> "Mixture":
        return self + -as_numbers(shift, "The shift")

    def __rsub__(self, shift: ArrayLike) -> "Mixture":
        return -self + shift

    __rmul__, __radd__ = __mul__, __add__

    @property
    def hidden(self) -> "Mixture":
        """The plain mixture of the latent value, with no support and no transform."""
        return Mixture(self.weights, self.means, self.scales, names=self.names)

    def logpdf(self, t: ArrayLike, *, censored: ArrayLike | None = None) -> Array:
        """ln p(t), shape (n,). Its negative is each row's loss E.

        p is a probability at a count, a limit or a ``censored`` row (1 where the
        truth is at least t, −1 where it is at most t), and a density elsewhere. It
        is 0 where t is impossible. For a ``pandas.Interval`` in t, it is that band's
        probability.
        """
        t, censored, bands = split_bands(t, censored)
        y = per_row(self, t, "t")
        observations = observations_in(self)
        sides = check_censored(censored, len(self))
        targets = Intervals.of(y, observations, sides, bands)
        found = self._log_likelihood(targets) - self._log_kept()
        jacobian = log_jacobian(y, observations, sides)
        possible = is_possible(y, observations, sides)
        if bands is not None:
            jacobian[bands.rows] = 0
            possible[bands.rows] = np.less(*bands.latent(observations[0]))[bands.rows]
        return np.where(possible, found + jacobian, -np.inf)

    def pdf(self, t: ArrayLike) -> Array:
        """p(t), shape (n,): a probability at a count or a limit, and else a density."""
        return np.exp(self.logpdf(t))

    def responsibilities(self, t: ArrayLike) -> Array:
        """π, the probability that each component produced t, shape (n, m)."""
        y = per_row(self, t, "t")
        observations = observations_in(self)
        check_possible(y, observations, "t")
        joints = self._log_joints(Intervals.of(y, observations))
        return np.concatenate([softmax(part, axis=1) for part in joints])

    def pdf_grid(self, grid: ArrayLike) -> Array:
        """Every row's ``pdf`` at each of g points, shape (n, g).

        ``grid`` has shape (g,) for a scalar target, or else (g, c).
        """
        observations, c = observations_in(self), self._gaussians.c
        points = as_numbers(grid, "grid")
        points = points[:, None] if points.ndim == 1 else points
        if points.ndim != 2 or points.shape[1] != c or not len(points):
            raise ValueError(
                f"grid has shape {np.shape(grid)}. Give g points, one a row, "
                f"shape {'(g,)' if c == 1 else f'(g, {c})'}."
            )
        check_finite(points, "grid", "Give finite points.")
        targets = Intervals.of(points[None], observations)
        density = np.empty((len(self), len(points)))
        for rows, chunk in self._gaussians.chunks(len(points)):
            density[rows] = np.exp(joint.log_likelihoods(chunk, targets))
        possible = is_possible(points, observations)
        density[:, ~possible] = 0
        density[:, possible] *= np.exp(log_jacobian(points[possible], observations))
        density /= np.exp(self._log_kept())[:, None]
        return density

    def mean(self) -> Array:
        """The answer of least squares, shape (n,) or (n, c).

        With a period it is the circular mean: the direction of the mean point.
        """
        if self._plain:
            return np.einsum("nm,nm...->n...", self.weights, self.means)
        return self._by_target(lambda d: d.mean())

    def var(self) -> Array:
        """The variance of each coordinate, shape (n,) or (n, c).

        With a period it is the mean squared distance from ``mean``, the shorter way.
        """
        if self._plain:
            return self._points([g.variance() for _, g in self._gaussians.chunks()])
        return self._by_target(lambda d: d.var())

    def std(self) -> Array:
        """The square root of ``var``, shape (n,) or (n, c)."""
        return np.sqrt(self.var())

    def median(self) -> Array:
        """The median of each coordinate, shape (n,) or (n, c).

        With a period, it is counted from opposite the mean.
        """
        return self._by_target(
            lambda d: d.central_quantiles(np.full((1, 1), 0.5))[:, 0]
        )

    def cov(self) -> Array:
        """The covariance between the targets, shape (n, c, c).

        With a support or a transform, its diagonal is still ``var``. The correlations
        are then found by quasi-Monte Carlo, and are good to about 0.02.
        """
        observations, c = observations_in(self), self._gaussians.c
        if self._plain:
            chunks = self._gaussians.chunks(c)
            return np.concatenate([covariance.plain_covariance(g) for _, g in chunks])
        if c == 1:
            return self.var()[:, None, None]
        if any(observation.period for observation in observations):
            raise ValueError(
                "An angle has no covariance with another target. Leave it out with "
                "marginal, or take the sine and cosine of sample's draws."
            )
        correlations = [
            covariance.observed_correlation(self._gaussians.take(rows), observations)
            for rows in row_chunks(len(self), 4 * c * covariance.N_POINTS)
        ]
        sigma = self.std()
        return np.concatenate(correlations) * sigma[:, None] * sigma[:, :, None]

    def expect(self, f: Callable[[Array], ArrayLike]) -> Array:
        """The mean of f(t) for a scalar target, shape (n,), by quadrature and sums.

        ``f`` gets a flat array of values, and must treat each one on its own.
        """

        def function(y: Array, _: Array) -> Array:
            if (values := np.asarray(f(y), float)).shape not in [(), y.shape]:
                raise ValueError(
                    f"f turned shape {y.shape} into {values.shape}. Give a function "
                    "that returns one number for each value."
                )
            return values

        chunks = univariates(self, "expect", 64)
        return np.concatenate([d.expect(function) for _, d in chunks])

    def expected_shortfall(self, level: float = 0.95) -> Array:
        """The mean of the highest 1 − ``level`` of a scalar target's outcomes, (n,).

        It is also called the conditional value at risk. For the lowest outcomes, take
        ``-(-d).expected_shortfall(level)``.
        """
        level = check_share(level, "level")
        chunks = univariates(self, "expected_shortfall", 16)
        return np.concatenate([d.expected_shortfall(level) for _, d in chunks])

    def branch(self) -> Array:
        """The centre of the heaviest component, as observed; shape (n,) or (n, c).

        Where several components share one peak, as in an ensemble, the
        heaviest of them need not lie on the heaviest peak: use ``modes``.
        """
        heaviest = np.arange(len(self)), self.weights.argmax(axis=1)
        centres = self._gaussians.means[heaviest]
        return self._points([joint.observe(centres, observations_in(self))])

    def mode(self) -> Array:
        """The highest point of the density, shape (n,) or (n, c).

        It is found by climbing from every centre, and from the places where the
        tallest components overlap. With a step it is the likeliest value. Without
        one, a point mass at a limit is the mode if it is the heaviest of the ``modes``.
        """
        m = self.weights.shape[1]
        if self._plain:
            return self._points([highest_mode(g) for _, g in self._gaussians.chunks(m)])
        if self._gaussians.c == 1:
            chunks = univariates(self, "mode", 4 * m)
            return self._points([observed_mode(d) for _, d in chunks])
        observations = observations_in(self)
        return self._points(
            [joint_mode(g, observations) for g in self._climbing_chunks()]
        )

    def modes(self) -> list[Modes]:
        """For each row, the peaks reached by climbing from the centres.

        Each entry is a named pair ``(locations, weights)``, heaviest peak first.
        ``locations`` has shape (k,) or (k, c), and a peak's weight is the summed
        α of the components that climb to it. What lies beyond a limit climbs from
        that limit. For one target with a transform, a peak's weight is the probability
        between the valleys on either side of it. A peak that weighs under 0.01 is left
        out, and the others' weights sum to 1.
        """
        if self._plain or self._gaussians.c > 1:
            observations = observations_in(self)
            found = (joint_candidates(g, observations) for g in self._climbing_chunks())
            chunks = [merge_modes(peaks, weights) for peaks, weights in found]
        else:
            m = self.weights.shape[1]
            chunks = [observed_modes(d) for _, d in univariates(self, "modes", 4 * m)]
        return [Modes(self._points([y]), w) for chunk in chunks for y, w in chunk]

    def sample(
        self,
        size: int = 1,
        random_state: Seed = None,
        *,
        correlation: ArrayLike | None = None,
    ) -> Array:
        """Random targets, shape (size, n) or (size, n, c).

        Rows are drawn independently. Where their errors move together, as on the days
        of one week, a sum over rows then varies too little. For a scalar target, give
        their ``correlation``: a matrix of shape (n, n), or one number for all pairs. It
        is that of a Gaussian copula, so each row keeps its own distribution.
        """
        size = check_count(size, "size", least=0)
        rng = generator(random_state)
        draws = np.empty((size, len(self), self._gaussians.c))
        if correlation is not None:
            chunks = univariates(self, "A correlation between rows", 4 * size + 8)
            levels = correlated_levels(correlation, size, len(self), rng)
            for rows, d in chunks if size else []:
                draws[:, rows, 0] = d.central_quantiles(levels[:, rows].T).T
        else:
            for rows, chunk in self._gaussians.chunks(max(size, 1)):
                draws[:, rows] = joint.sample(chunk, observations_in(self), size, rng)
        return draws.reshape(size, len(self), *self.means.shape[2:])

    def marginal(self, k: int | str | Sequence[int | str]) -> "Mixture":
        """The distribution of some targets alone.

        ``k`` is a position, counted from 0, or a name, or a list of them.
        """
        listed = [k] if np.ndim(k) == 0 else list(k)  # type: ignore[arg-type]
        kept = positions(listed, self.names, self._gaussians.c)
        known = joint.latent_ranges(observations_in(self), len(self))
        return self._reduced(known, kept, joint.PIECES_FOR_LIMITS)

    def condition(self, values: Mapping[int | str, ArrayLike]) -> "Mixture":
        """The distribution of the other targets, given the values of some.

        ``values`` maps a target's position or name to one number, or to one for each
        row. Each component is weighted by how likely it makes those values, and its
        centre moves along its correlations.

        Examples
        --------
        >>> d = Mixture([[0.5, 0.5]], [[[0, 1], [9, 5]]], [[1, 1]], names=["a", "b"])
        >>> d.condition({"a": 9}).mean().round(3)
        array([5.])
        """
        observations = observations_in(self)
        given = given_values(values, self.names, observations, len(self))
        known = joint.known_intervals(given, observations, len(self))
        kept = [k for k in range(len(observations)) if k not in given]
        return self._reduced(known, kept, joint.PIECES_FOR_VALUES)

    def cdf(self, t: ArrayLike) -> Array:
        """The probability of a scalar target of t or less, shape (n,).

        With a period it is counted from the start of the turn, as are the quantiles.
        """
        chunks = univariates(self, "cdf")
        y = per_row(self, t, "t", infinite=True)[:, 0]
        return np.concatenate([d.cdf(y[rows]) for rows, d in chunks])

    def pit(
        self,
        t: ArrayLike,
        *,
        censored: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> Array:
        """The probability integral transform, shape (n,): uniform for a right model.

        It is ``cdf(t)``, except at a count, a limit, a band or a ``censored`` row.
        There it is drawn evenly from the range of ``cdf`` that the value spans.
        """
        chunks = univariates(self, "pit")
        (observation,) = observations = observations_in(self)
        t, censored, bands = split_bands(t, censored)
        y = per_row(self, t, "t")[:, 0]
        y = observation.nearest(y) if observation.period else y
        sides = check_censored(censored, len(self))
        check_censoring(sides.any(), observations)
        below = np.concatenate([d.mass_below(y[rows]) for rows, d in chunks])
        low = np.where(sides < 0, 0, below)
        high = np.where(sides > 0, 1, self.cdf(y))
        if bands is not None:
            edges, chunks = bands.latent(observation), univariates(self, "pit")
            masses = [[d.mass_to(e[r], d.rows) for e in edges] for r, d in chunks]
            low, high = np.where(bands.rows, np.hstack(masses), [low, high])
        return low + (high - low) * generator(random_state).random(len(y))

    def ppf(self, q: ArrayLike) -> Array:
        """The quantile q of a scalar target, shape (n,); the inverse of ``cdf``."""
        chunks = univariates(self, "ppf", 12)
        levels = _check_levels(per_row(self, q, "q")[:, 0], "q")
        return np.concatenate([d.quantiles(levels[r, None])[:, 0] for r, d in chunks])

    def quantiles(self, levels: ArrayLike) -> Array:
        """Every row's quantile at each level, shape (n, len(levels))."""
        shares = _check_levels(np.atleast_1d(as_numbers(levels, "levels")), "levels")
        chunks = univariates(self, "quantiles", 4 * len(shares) + 8)
        return np.concatenate([d.quantiles(shares[None]) for _, d in chunks])

    def crps(self, t: ArrayLike) -> Array:
        r"""The continuous ranked probability score of a scalar target, shape (n,).

        .. math:: \mathbb E|T - t| - \tfrac12 \mathbb E|T - T'|

        T and T′ are independent draws. It has the target's units, and lower is
        better. With a period, distances are taken the shorter way round.
        """
        chunks = univariates(self, "crps", 1 if self._plain else 32)
        y = per_row(self, t, "t")[:, 0]
        return np.concatenate([d.crps(y[rows]) for rows, d in chunks])

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """``(low, high)``: the central interval that holds ``level`` of the mass.

        With a step or a limit it includes its ends, and may hold more. With a period
        it lies around the mean, and ``low`` is above ``high`` if it crosses the cut.
        """
        chunks = univariates(self, "interval", 16)
        tail = (1 - check_share(level, "level")) / 2
        low, high = np.concatenate([d.interval(tail) for _, d in chunks]).T
        return low, high

    def hdr(self, level: float = 0.9) -> list[Array]:
        """The highest-density region: the smallest set with ``level`` of the mass.

        For each row, a (k, 2) array of disjoint intervals, from left to right. They
        include their ends, so a single count or a point mass is ``[y, y]``. On a
        circle, a piece that crosses the cut is given as two.
        """
        log_outside = np.log1p(-check_share(level, "level"))
        chunks = univariates(self, "A highest-density region", 4)
        return [region for _, d in chunks for region in hdr_regions(d, log_outside)]

    @property
    def _gaussians(self) -> Gaussians:
        return Gaussians.of(self)

    @property
    def _plain(self) -> bool:
        return all(observation.is_plain for observation in observations_in(self))

    def _points(self, chunks: list[Array]) -> Array:
        """Join (k, c) arrays, dropping the last axis for a scalar target."""
        return np.concatenate(chunks).reshape(-1, *self.means.shape[2:])

    def _log_likelihood(self, targets: Intervals) -> Array:
        """ln p of one latent point or box a row, shape (n,)."""
        found = np.empty(len(self))
        for rows, chunk in self._gaussians.chunks():
            own = targets.take(np.s_[rows, None])
            found[rows] = joint.log_likelihoods(chunk, own)[:, 0]
        return found

    def _reduced(
        self, known: Intervals, kept: list[int], most_pieces: int
    ) -> "Mixture":
        """The `kept` targets, given what is `known` of the others."""
        observations = observations_in(self)
        found = (
            joint.reduced(chunk, known.take(rows), kept, most_pieces)
            for rows, chunk in self._gaussians.chunks(most_pieces)
        )
        parts, log_p = zip(*found, strict=True)
        check_within_reach(np.concatenate(log_p))
        return as_mixture(
            Gaussians.join(parts),
            self.support and [observations[k].support for k in kept],
            [observations[k].transform for k in kept],
            self.names and [self.names[k] for k in kept],
        )

    def _log_joints(self, targets: Intervals) -> Iterator[Array]:
        """ln αφ of one target a row, in chunks shaped (rows, m)."""
        for rows, chunk in self._gaussians.chunks():
            yield chunk.log_joint(targets.take(np.s_[rows, None]))[:, 0]

    def _log_kept(self) -> Array:
        """ln of the latent probability that truncation keeps, shape (n,)."""
        observations = observations_in(self)
        if not any(observation.is_truncated for observation in observations):
            return np.zeros(len(self))
        if len(observations) > 1:
            return self._log_likelihood(joint.latent_ranges(observations, len(self)))
        return np.log(np.concatenate([d.kept for _, d in univariates(self, "")]))

    def _by_target(self, function: Callable[[Univariate], Array]) -> Array:
        """`function` of each target's marginal distribution."""
        columns = []
        for k in range(self._gaussians.c):
            own = self.marginal(k) if self._gaussians.c > 1 else self
            chunks = univariates(own, "", 16)
            columns.append(np.concatenate([function(d) for _, d in chunks]))
        return self._points([np.column_stack(columns)])

    def _climbing_chunks(self) -> Iterator[Gaussians]:
        """Chunks of so few rows that all their centres can climb at once."""
        copies = 3 ** sum(bool(o.period) for o in observations_in(self))
        chunks = self._gaussians.chunks(copies * self.weights.shape[1])
        return (chunk for _, chunk in chunks)

    def _affine(self, factor: ArrayLike, shift: ArrayLike) -> "Mixture":
        """The distribution of factor × y + shift."""
        c = self._gaussians.c
        name = "What scales or shifts a Mixture"
        a, b = as_numbers(factor, name), as_numbers(shift, name)
        if not {a.shape, b.shape} <= {(), (c,)}:
            raise ValueError(
                "A Mixture is scaled or shifted by one number, or one for each target. "
                "For a number a row, build a Mixture from weights, means and scales."
            )
        a, b = np.broadcast_to(a, c), np.broadcast_to(b, c)
        if not (np.isfinite([a, b]).all() and a.all()):
            raise ValueError("Scale or shift by finite numbers, with no factor of 0.")
        moved = [o.affine(a[k], b[k]) for k, o in enumerate(observations_in(self))]
        support = None if self.support is None else [o.support for o in moved]
        transforms = [observation.transform for observation in moved]
        # A transform takes over the change, and its t is at most mirrored.
        is_taken = np.array([transform is not None for transform in transforms])
        a, b = np.where(is_taken, np.sign(a), a), np.where(is_taken, 0, b)
        return as_mixture(self._gaussians.affine(a, b), support, transforms, self.names)


def as_mixture(
    gaussians: Gaussians, support: Any = None, transform: Any = None, names: Any = None
) -> Mixture:
    """The public form, without the axes that a scalar target or a sphere lacks."""
    weights, means, scales = gaussians
    means = means[..., 0] if gaussians.c == 1 else means
    scales = scales.reshape(weights.shape) if scales.shape[2] == 1 else scales
    return Mixture(
        weights, means, scales, support=support, transform=transform, names=names
    )


def check_mixture(distribution: Any) -> Mixture:
    """Refuse anything but a Mixture."""
    if not isinstance(distribution, Mixture):
        raise TypeError(
            f"Expected a Mixture, but got {type(distribution).__name__}. "
            "Pass model.predict_distribution(X)."
        )
    return distribution


def observations_in(d: Mixture) -> Observations:
    """The observation model of each of a mixture's targets."""
    return observations_of(d.support, d.transform, Gaussians.of(d).c)


def univariates(
    d: Any, purpose: str, points_a_row: int = 1
) -> Iterator[tuple[slice, Univariate]]:
    """A scalar target's rows, in chunks. `purpose` names the caller in an error."""
    gaussians = Gaussians.of(check_mixture(d))
    if gaussians.c != 1:
        raise ValueError(
            f"{purpose} needs a scalar target, and this mixture has {gaussians.c}. "
            "Take one of them first, with marginal(k)."
        )
    (observation,) = observations_in(d)
    chunks = gaussians.chunks(points_a_row)
    return ((rows, univariate(chunk, observation)) for rows, chunk in chunks)


def per_row(d: Mixture, values: ArrayLike, name: str, infinite: bool = False) -> Array:
    """One value for each row and target, shape (n, c)."""
    n, _, c = Gaussians.of(d).means.shape
    array = as_numbers(in_order(values, d.names), name)
    if c == 1 and array.shape in [(), (n,)]:
        array = np.broadcast_to(array, n)[:, None]
    if array.shape != (n, c):
        raise ValueError(
            f"{name} has shape {array.shape}, but the mixture has {n} rows and "
            f"{c} target(s). Give shape {(n,) if c == 1 else (n, c)}, one entry "
            "a row. For every row's density at many points, use pdf_grid."
        )
    check_finite(np.sign(array) if infinite else array, name, "Drop those rows.")
    return array


def _check_levels(shares: Array, name: str) -> Array:
    if shares.ndim != 1 or not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(
            f"{name} must lie between 0 and 1, in a flat list. "
            "For the median, give 0.5."
        )
    return shares

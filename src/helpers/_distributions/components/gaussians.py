"""The parameters of n mixtures, in one shape whatever their kind of scale."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from helpers._distributions.components.conditioning import (
    Conditioned,
    given_exact,
    within,
)
from helpers._distributions.numerics.normal import UNIFORM_WIDTH, log_density
from helpers._distributions.observation.intervals import Intervals
from helpers._utils.checks import Array, as_numbers, check_finite
from helpers._utils.chunks import row_chunks


class Gaussians(NamedTuple):
    """n plain mixtures of m components, for c targets.

    `scales` holds standard deviations, one or c a component, or Cholesky factors.
    """

    weights: Array  # (n, m)
    means: Array  # (n, m, c)
    scales: Array  # (n, m, 1), (n, m, c) or (n, m, c, c)

    @classmethod
    def of(cls, d: Any) -> "Gaussians":
        """The parameters of a `Mixture`."""
        means, scales = np.atleast_3d(d.means), np.atleast_3d(d.scales)
        scales = scales[..., 0] if scales.shape[2:] == (1, 1) else scales
        return cls(d.weights, means, scales)

    @classmethod
    def mix(cls, parts: Sequence["Gaussians"], weights: ArrayLike) -> "Gaussians":
        """The weighted sum, in the most general of the parts' forms."""
        scales = [part.scales for part in parts]
        if len({s.shape[2:] for s in scales}) > 1:
            scales = [part.widths() for part in parts]
        if any(part.full for part in parts):
            scales = [part.as_full().scales for part in parts]
        shares = zip(np.asarray(weights), parts, strict=True)
        return cls(
            np.hstack([share * part.weights for share, part in shares]),
            np.hstack([part.means for part in parts]),
            np.hstack(scales),
        )

    @classmethod
    def join(cls, parts: Iterable["Gaussians"]) -> "Gaussians":
        """One part's rows after another's. Unused components fill up the smaller."""
        parts = list(parts)
        m = max(part.weights.shape[1] for part in parts)
        padded = (part._padded(m) for part in parts)
        return cls(*map(np.concatenate, zip(*padded, strict=True)))

    def _padded(self, m: int) -> "Gaussians":
        if (own := self.weights.shape[1]) == m:
            return self
        repeated = self.components(np.arange(m) % own)
        return repeated._replace(weights=repeated.weights * (np.arange(m) < own))

    def take(self, rows: Any) -> "Gaussians":
        """The mixtures of some rows, chosen as in an array."""
        return Gaussians(*(array[rows] for array in self))

    def components(self, chosen: Array) -> "Gaussians":
        """Some of the components of every row."""
        return Gaussians(*(array[:, chosen] for array in self))

    def columns(self, chosen: list[int]) -> "Gaussians":
        """The marginal mixtures of some targets, in that order."""
        means = self.means[..., chosen]
        if not self.full:
            return Gaussians(self.weights, means, self.widths()[..., chosen])
        rows = self.scales[:, :, chosen]
        if len(chosen) == 1:
            return Gaussians(
                self.weights, means, np.linalg.norm(rows, axis=3)[..., None]
            )
        if chosen == list(range(len(chosen))):
            return Gaussians(self.weights, means, rows[..., : len(chosen)])
        return Gaussians(self.weights, means, _triangular(rows))

    def as_full(self) -> "Gaussians":
        """With Cholesky factors as the scales."""
        if self.full:
            return self
        return self._replace(scales=self.widths()[..., None] * np.eye(self.c))

    def chunks(self, points_a_row: int = 1) -> Iterator[tuple[slice, "Gaussians"]]:
        """Runs of rows, so few that `points_a_row` values for each fit the cache."""
        n, m, c = self.means.shape
        for rows in row_chunks(n, points_a_row * m * c):
            yield rows, self.take(rows)

    def affine(self, factor: Array, shift: Array) -> "Gaussians":
        """The mixtures of factor × t + shift, for arrays of shape (c,)."""
        if self.full:  # The signs keep the diagonal positive.
            scales = self.scales * factor[:, None] * np.sign(factor)
        else:  # Circles stay circles if every target is stretched alike.
            size = np.abs(factor)
            scales = self.scales * (size if np.ptp(size) else size[0])
        return Gaussians(self.weights, self.means * factor + shift, scales)

    def shifted(self, shifts: Array) -> "Gaussians":
        """With each row moved by its own shift, shaped (n, c)."""
        return self._replace(means=self.means + shifts[:, None])

    def stretched(self, factors: Array) -> "Gaussians":
        """With each row multiplied by its own factors, shaped (n, c)."""
        widths = factors[:, None, :, None] if self.full else self._for_scales(factors)
        return Gaussians(
            self.weights, self.means * factors[:, None], self.scales * widths
        )

    def with_noise(
        self, variances: Array, correlation: Array | None = None
    ) -> "Gaussians":
        """With Gaussian noise added, of variances shaped (n, c).

        Its `correlation`, shaped (c, c), counts only where the components have one.
        """
        if not self.full:
            noise = self._for_scales(variances) ** 0.5
            return self._replace(scales=np.hypot(self.scales, noise))
        sigma = np.sqrt(variances)[:, None, :, None]
        noise = (
            sigma
            * (np.eye(self.c) if correlation is None else correlation)
            * sigma.swapaxes(2, 3)
        )
        scales, rows = self.scales.copy(), variances.any(axis=1)
        covariances = scales @ scales.swapaxes(2, 3) + noise
        scales[rows] = np.linalg.cholesky(covariances[rows])
        return self._replace(scales=scales)

    def _for_scales(self, values: Array) -> Array:
        """Values shaped (n, c), to go with standard deviations. Spheres stay so."""
        is_sphere = self.scales.shape[2] < self.c
        return (values.mean(axis=1, keepdims=True) if is_sphere else values)[:, None]

    @property
    def c(self) -> int:
        """The number of targets."""
        return self.means.shape[2]

    @property
    def full(self) -> bool:
        """Whether `scales` holds Cholesky factors."""
        return self.scales.ndim == 4

    def log_weights(self) -> Array:
        """ln α, which is −∞ for an unused component."""
        with np.errstate(divide="ignore"):
            return np.log(self.weights)

    def _log_sigmas(self) -> Array:
        """ln of each scale's diagonal, whose sum is half the log determinant."""
        return np.log(np.diagonal(self.scales, 0, 2, 3) if self.full else self.widths())

    def log_heights(self) -> Array:
        """ln αφ of each component at its own centre, shape (n, m)."""
        return self.log_weights() + log_density(0.0, self._log_sigmas()).sum(axis=2)

    def log_joint(self, targets: Intervals) -> Array:
        """ln αφ for targets shaped (n or 1, g, c); the result is (n, g, m)."""
        if self.full and targets.lower is not None:
            each = (targets.take(np.s_[:, g]) for g in range(targets.t.shape[1]))
            log_phi = np.stack([self.posterior(t).log_likelihood.T for t in each], 1)
            return self.log_weights()[:, None] + log_phi
        targets = targets.take(np.s_[:, :, None])
        log_sigma = self._log_sigmas()[:, None]
        residual = self.means[:, None] - targets.t
        with np.errstate(over="ignore", invalid="ignore"):
            if self.full:
                u = np.einsum("nmjk,ngmk->ngmj", np.linalg.inv(self.scales), residual)
                log_phi = log_density(u, log_sigma)
            elif targets.exact:
                log_phi = log_density(residual / self.scales[:, None], log_sigma)
            else:
                log_phi = targets.terms(residual, log_sigma, axis=3).log_phi
        return self.log_weights()[:, None] + log_phi.sum(axis=3)

    def posterior(self, targets: Intervals, n_slices: int = 1) -> Conditioned:
        """Each full component's φ of `targets`, shaped (n or 1, c), with the rows last.

        The moments are those of the offsets from t, for the targets that are intervals.
        """
        return within(*self.given_exact(targets), n_slices)

    def given_exact(self, targets: Intervals) -> tuple[Conditioned, Array, Array]:
        """As `posterior`, before the intervals are known; and their two bounds."""
        whitener = np.linalg.inv(self.scales)
        u = np.einsum("nmjk,nmk->jmn", whitener, self.means - targets.t[:, None])
        lower, upper = (offsets.T[:, None] for offsets in targets.offsets)
        chosen = (lower < upper).any(axis=(1, 2))
        lower, upper = lower[chosen], upper[chosen]
        columns = whitener[..., chosen].transpose(2, 3, 1, 0)
        found = given_exact(u, columns, lower < upper)
        found.log_likelihood[...] -= self._log_sigmas().sum(axis=2).T
        return found, lower, upper

    def wrapped(self, starts: Array, periods: Array) -> "Gaussians":
        """With each centre moved into the turn that begins at `starts`, shaped (c,).

        A period of 0 marks a target on a line. σ is capped where it is uniform.
        """
        turn = np.where(periods > 0, periods, np.inf)
        means = np.where(periods > 0, starts + (self.means - starts) % turn, self.means)
        return Gaussians(
            self.weights, means, np.minimum(self.widths(), UNIFORM_WIDTH * turn)
        )

    def unrolled(self, periods: Array) -> "Gaussians":
        """A copy of each `wrapped` component for every turn that it reaches.

        The weights then sum to more than 1, and the density within one turn is right.
        """
        widest = self.scales.max(axis=0, initial=0)
        n_turns = np.ceil(7 * widest / np.where(periods > 0, periods, np.inf))
        copies = [
            (i, turns)
            for i, most in enumerate(n_turns.astype(int))
            for turns in product(*(range(-k, k + 1) for k in most))
        ]
        columns, turns = map(np.array, zip(*copies, strict=True))
        weights, means, scales = (array[:, columns] for array in self)
        return Gaussians(weights, means + turns * periods, scales)

    def precisions(self) -> Array:
        """The inverse of each covariance, shape (n, m, c, c)."""
        if self.full:
            inverse = np.linalg.inv(self.scales)
            return inverse.swapaxes(2, 3) @ inverse
        return np.eye(self.c) / self.scales[..., None] ** 2

    def widths(self) -> Array:
        """The standard deviation of each component's coordinates, (n, m, c)."""
        if self.full:
            return np.linalg.norm(self.scales, axis=3)
        return np.broadcast_to(self.scales, self.means.shape)

    def mean(self) -> Array:
        """Σ α μ, shape (n, c)."""
        return np.einsum("nm,nmc->nc", self.weights, self.means)

    def variance(self) -> Array:
        """Σ α (σ² + (μ − mean)²), shape (n, c)."""
        spread = self.widths() ** 2 + (self.means - self.mean()[:, None]) ** 2
        return np.einsum("nm,nmc->nc", self.weights, spread)

    def sample(
        self, size: int, rng: np.random.Generator, rows: Array | None = None
    ) -> Array:
        """Shape (size, rows, c). All coordinates share one draw of the component."""
        rows = np.arange(len(self.weights)) if rows is None else rows
        drawn = rows, choose_components(self.weights[rows], size, rng)
        means, scales = self.means[drawn], self.scales[drawn]
        noise = rng.standard_normal(means.shape)
        if self.full:
            return means + np.einsum("snjk,snk->snj", scales, noise)
        return means + scales * noise


def _triangular(roots: Array) -> Array:
    """The Cholesky factor of S Sᵀ for each S, which is not formed, to keep digits."""
    factors = np.swapaxes(np.linalg.qr(roots.swapaxes(2, 3), mode="r"), 2, 3)
    return factors * np.sign(np.diagonal(factors, 0, 2, 3))[:, :, None]


def choose_components(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Draws of a component for each row, in proportion to `weights`; (size, n)."""
    edges = weights.cumsum(axis=1)
    return (rng.random((size, len(weights), 1)) * edges[:, -1:] >= edges).sum(axis=2)


def check_parameters(
    weights: ArrayLike, means: ArrayLike, scales: ArrayLike
) -> tuple[Array, Array, Array]:
    """The three arrays of a Mixture, in float64."""
    alpha = as_numbers(weights, "weights")
    mu, sigma = as_numbers(means, "means"), as_numbers(scales, "scales")
    if alpha.ndim != 2 or alpha.shape[1] == 0:
        raise ValueError(
            f"weights has shape {alpha.shape}. Give shape (n, m), one mixture a row; "
            "for a single mixture, write [[0.3, 0.7]]."
        )
    n, m = alpha.shape
    if mu.shape[:2] != (n, m) or mu.ndim > 3 or 0 in mu.shape[2:]:
        raise ValueError(
            f"means has shape {mu.shape}, but weights has shape {(n, m)}. "
            f"Give shape {(n, m)} for a scalar target, or ({n}, {m}, c)."
        )
    allowed = dict.fromkeys([(n, m), mu.shape, mu.shape + mu.shape[2:]])
    if sigma.shape not in allowed:
        raise ValueError(
            f"scales has shape {sigma.shape}, but means has shape {mu.shape}. "
            f"Give shape {' or '.join(map(str, allowed))}."
        )
    for name, values in [("weights", alpha), ("means", mu), ("scales", sigma)]:
        check_finite(values, name, "Check the model that gave them.")

    totals = alpha.sum(axis=1)
    wrong = (np.abs(totals - 1) > 1e-4) | (alpha < 0).any(axis=1)
    if wrong.any():
        row = wrong.argmax()
        raise ValueError(
            "weights must be at least 0 and sum to 1 in each row, but row "
            f"{row} sums to {totals[row]:.6g}, with least {alpha[row].min():.6g}. "
            "If they are logits, apply a softmax; otherwise divide by the sum."
        )
    if (np.abs(totals - 1) > 1e-12).any():
        alpha = alpha / totals[:, None]

    if sigma.ndim == 4 and sigma[..., *np.triu_indices(sigma.shape[2], 1)].any():
        raise ValueError(
            "scales is not lower triangular. If it holds covariances, pass "
            "np.linalg.cholesky(covariances)."
        )
    if ((np.diagonal(sigma, 0, 2, 3) if sigma.ndim == 4 else sigma) <= 0).any():
        raise ValueError(
            "scales must be standard deviations above 0. If they are ln σ, apply exp."
        )
    return alpha, mu, sigma

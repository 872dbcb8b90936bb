"""Bayesian linear regression, with shared coefficients and some for each series.

    t = a·w + b·u + noise

a is a row's shared basis and w its coefficients. b is its own basis, and u the
coefficients of its series. Given w, the series are independent. So each is solved for
by itself, and the time grows in proportion to their number.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from helpers._storage.state import tagged
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks


class Basis(NamedTuple):
    """n rows, with p shared columns and k columns of their own series."""

    shared: Array  # (n, p)
    own: Array  # (n, k), zeros in a row of no known series
    series: Array  # (n,), from 0 to s − 1, or −1 for no known series
    omitted: Array  # (n, terms), the variance that `Term.basis` leaves out

    def omitted_variance(self, priors: Array) -> Array:
        """Its sum over the terms, shape (n,), for prior variances of (s + 1, terms)."""
        return (self.omitted * priors[self.series]).sum(axis=1)

    def take(self, rows: Array | slice) -> "Basis":
        """The basis of some of the rows."""
        return Basis(*(array[rows] for array in self))


@tagged("coefficients")
@dataclass
class Coefficients:
    """The posterior of w, and of each series' u given w."""

    mean: Array  # (p,)
    covariance: Array  # (p, p)
    own_means: Array  # (s, k)
    own_covariances: Array  # (s, k, k), given w
    own_slopes: Array  # (s, k, p), how far u falls as w rises

    def predict(self, basis: Basis) -> Array:
        """The posterior mean of a·w + b·u, shape (n,)."""
        own = np.einsum("nk,nk->n", basis.own, self.own_means[basis.series])
        return basis.shared @ self.mean + own

    def variance(self, basis: Basis) -> Array:
        """The posterior variance of a·w + b·u, shape (n,)."""
        parts = []
        for rows in row_chunks(
            len(basis.own), self.own_slopes[0].size // 8 + len(self.mean)
        ):
            a, b, series, _ = basis.take(rows)
            a = a - (b[:, None] @ self.own_slopes[series])[:, 0]
            own = (b[:, None] @ self.own_covariances[series])[:, 0]
            parts.append(((a @ self.covariance) * a).sum(1) + (own * b).sum(1))
        return np.maximum(np.concatenate(parts), 0)

    def own_variances(self) -> Array:
        """The posterior variance of each u, with w unknown; shape (s, k)."""
        through_w = ((self.own_slopes @ self.covariance) * self.own_slopes).sum(axis=2)
        return np.diagonal(self.own_covariances, 0, 1, 2) + through_w


class Regression:
    """The sums of squares of a basis whose rows are sorted by series and weighted."""

    def __init__(self, basis: Basis, weights: Array, n_series: int) -> None:
        self.basis = basis
        self.weights = weights
        edges = np.searchsorted(basis.series, np.arange(n_series + 1))
        self.runs = [slice(*ends) for ends in pairwise(edges)]
        a, b = basis.shared, basis.own
        self.shared = np.zeros((a.shape[1], a.shape[1]))
        for rows in row_chunks(len(a), 64):
            self.shared += a[rows].T @ (weights[rows, None] * a[rows])
        weighted = b.T * weights
        self.cross = np.array([weighted[:, run] @ a[run] for run in self.runs])
        self.own = np.array([weighted[:, run] @ b[run] for run in self.runs])

    def solve(
        self, t: Array, noise: float, priors: Array, own_priors: Array
    ) -> tuple[Coefficients, float]:
        """The posterior, and −ln p(t) + ln p(t | the posterior mean).

        A row's noise has the variance `noise` over its weight. The prior variances are
        shaped (p,) and (s, k). Each column is scaled by its prior's root, so that a
        variance of 0 needs no special case.
        """
        used = np.flatnonzero(priors)
        root, own_root = np.sqrt(priors[used] / noise), np.sqrt(own_priors / noise)
        weighted = self.weights * t
        pull = root * (weighted @ self.basis.shared)[used]
        own_pull = own_root * [weighted[run] @ self.basis.own[run] for run in self.runs]

        # Eliminate each series' coefficients, which leaves the Schur complement.
        own = self.own * own_root[:, None] * own_root[..., None] + np.eye(
            own_root.shape[1]
        )
        cross = self.cross[..., used] * own_root[..., None] * root
        own_inverse = np.linalg.inv(own)
        slopes = own_inverse @ cross
        precision = self.shared[np.ix_(used, used)] * np.outer(root, root)
        precision += np.eye(len(used)) - np.tensordot(cross, slopes, ([0, 1], [0, 1]))
        inverse = np.linalg.inv(precision)
        w = np.linalg.solve(precision, pull - np.tensordot(own_pull, slopes, 2))
        u = (own_inverse @ own_pull[..., None])[..., 0] - slopes @ w

        found = Coefficients(
            np.zeros(len(priors)),
            np.zeros((len(priors), len(priors))),
            own_root * u,
            noise * own_inverse * own_root[:, None] * own_root[..., None],
            np.zeros(self.cross.shape),
        )
        found.mean[used] = root * w
        found.covariance[np.ix_(used, used)] = noise * inverse * np.outer(root, root)
        found.own_slopes[..., used] = own_root[..., None] * slopes / root
        log_determinant = (
            np.linalg.slogdet(precision)[1] + np.linalg.slogdet(own)[1].sum()
        )
        return found, float(log_determinant + (w @ w + (u * u).sum()) / noise) / 2

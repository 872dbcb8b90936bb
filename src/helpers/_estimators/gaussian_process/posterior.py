"""A Gaussian process's posterior, through inducing points."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, eigh, solve_triangular

from helpers._estimators.parts.kernel import Kernel
from helpers._storage.state import tagged
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks

_JITTER = 1e-7
# A direction whose prior variance the rows reduce by less than this share is left out.
_LEAST_INFORMATION = 1e-4


@tagged("posterior")
@dataclass
class ProcessPosterior:
    """The function as a sum of kernels centred on m inducing `points`.

    With k = kernel(x, points), its mean at x is k·`weights`. Its variance is the
    prior's, less ‖k `explained`‖². If the points are the training rows, this is the
    exact Gaussian process. With fewer, n rows cost n m², and not n³.
    """

    kernel: Kernel
    points: Array  # (m, features)
    weights: Array  # (m, c)
    explained: Array  # (m, m or fewer)

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean, (n, c), and the variance with the noise, (n,)."""
        k = self.kernel(x, self.points)
        variance = self.kernel.diagonal(x) - ((k @ self.explained) ** 2).sum(axis=1)
        return k @ self.weights, np.maximum(variance, 0) + self.kernel.noise


@tagged("rotated posterior")
@dataclass
class RotatedPosterior:
    """A process on x @ `axes`, and its weight in an average of processes."""

    axes: Array
    posterior: ProcessPosterior
    weight: float


class Regression:
    """Bayesian linear regression on the features φ = L⁻¹ k, where L Lᵀ = K(points).

    Under a standard Gaussian prior on its coefficients, φ·φ′ is the part of the kernel
    that the points can carry. The rest joins each row's noise (Snelson and Ghahramani).
    """

    def __init__(
        self, kernel: Kernel, points: Array, x: Array, t: Array, weights: Array
    ) -> None:
        self.kernel = kernel
        self.points = points
        self.x = x
        self.t = t
        K = kernel(points, points)
        K.flat[:: len(K) + 1] += _JITTER * K.diagonal().mean()
        self.whiten = _inverse_factor(K).T
        self.noise = np.empty(len(x))
        gram = np.zeros((len(points), len(points)))
        pull = np.zeros((len(points), t.shape[1]))
        for rows in row_chunks(len(x), len(points) // 8 + 1):
            phi = self._features(rows)
            rest = np.maximum(kernel.diagonal(x[rows]) - (phi * phi).sum(axis=1), 0)
            self.noise[rows] = (kernel.noise + rest) / weights[rows]
            phi /= self.noise[rows, None] ** 0.5
            gram += phi.T @ phi
            pull += phi.T @ (t[rows] / self.noise[rows, None] ** 0.5)
        # With ΦᵀΦ = V diag(λ) Vᵀ, the coefficients' covariance is V diag(1/(1 + λ)) Vᵀ.
        # Rounding can leave a λ just below 0, which no Cholesky factor would survive.
        information, axes = eigh(gram, driver="evd")
        self.information = np.maximum(information, 0)
        self.root = axes / np.sqrt(1 + self.information)
        self.coefficients = self.root @ (self.root.T @ pull)

    def posterior(self) -> ProcessPosterior:
        """What prediction needs."""
        kept = self.information > _LEAST_INFORMATION
        explained = self.whiten @ (self.root * np.sqrt(self.information))[:, kept]
        return ProcessPosterior(
            self.kernel, self.points, self.whiten @ self.coefficients, explained
        )

    def leave_out(self, rows: Array, groups: Array) -> tuple[Array, Array]:
        """The mean and variance at training rows, with each row's group left out.

        No refitting is needed. If H is a group's block of the hat matrix, its residuals
        when left out are (I − H)⁻¹ times its residuals in the fit.
        """
        phi = self._features(rows)
        sigma = self.noise[rows, None] ** 0.5
        residuals = (self.t[rows] - phi @ self.coefficients) / sigma
        spread = phi @ self.root / sigma
        inflation = 1 / np.maximum(1 - (spread * spread).sum(axis=1), 1e-12)
        left_out = residuals * inflation[:, None]
        for own in pd.Series(rows).groupby(groups[rows]).indices.values():
            if len(own) > 1:
                inverse = np.linalg.inv(np.eye(len(own)) - spread[own] @ spread[own].T)
                left_out[own] = inverse @ residuals[own]
                inflation[own] = np.diag(inverse)
        rest = np.maximum(
            self.kernel.diagonal(self.x[rows]) - (phi * phi).sum(axis=1), 0
        )
        variance = (inflation - 1) * self.noise[rows] + rest + self.kernel.noise
        return self.t[rows] - sigma * left_out, variance

    def _features(self, rows: Array | slice) -> Array:
        return self.kernel(self.x[rows], self.points) @ self.whiten


def _inverse_factor(matrix: Array) -> Array:
    """L⁻¹, where L Lᵀ is the matrix."""
    factor = cholesky(matrix, lower=True)
    return solve_triangular(factor, np.eye(len(matrix)), lower=True)


def distinct_rows(x: Array, n_points: int, rng: np.random.Generator) -> Array:
    """Up to `n_points` different rows of x, at random, as inducing points."""
    sample = pd.DataFrame(x[rng.permutation(len(x))[: 10 * n_points]], dtype=float)
    return sample.drop_duplicates().to_numpy()[:n_points]


def shuffled_quantiles(x: Array, n_points: int, rng: np.random.Generator) -> Array:
    """Inducing points that say nothing of which values came together in a row.

    Each column is sorted before it is shuffled, so even the seed cannot undo that.
    """
    n_points = min(n_points, len(x))
    ranks = ((np.arange(n_points) + 0.5) * len(x) / n_points).astype(int)
    quantiles = np.sort(x, axis=0)[ranks]
    return distinct_rows(rng.permuted(quantiles, axis=0), n_points, rng)

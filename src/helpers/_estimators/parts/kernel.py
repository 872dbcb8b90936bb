"""A covariance function with a length scale for each feature, and how it is fitted."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri
from scipy.optimize import minimize

from helpers._estimators.parts.screening import p_values
from helpers._storage.state import tagged
from helpers._utils.checks import Array

_MOST_STEPS, _TOLERANCE = 30, 1e-4
_LEAST_NOISE = 1e-5
# It takes this many rows to learn one length scale.
_ROWS_A_LENGTH_SCALE = 10
_MOST_LENGTH_SCALES = 40
# The prior's centre and width for ln smooth, ln linear and ln noise.
_PRIOR_SIZES = np.array([1.0, 0.3, 0.1])
_PRIOR_WIDTHS = np.array([1.5, 1.0, 2.5])
# Above a negligible relevance, each factor of e costs this many times ln(features).
_SPARSITY, _NEGLIGIBLE = 0.25, 0.02


@tagged("covariance")
@dataclass
class Kernel:
    """k(x, x′) = `smooth` × Matérn(r) + `linear` × u·u′ + 1, with noise of `noise`.

    u is x times `relevance`, which is 1 / length scale for each feature, and r is
    √5 ‖u − u′‖. Matérn(r) = (1 + r + r²/3) exp(−r), of order 5/2.
    """

    relevance: Array
    smooth: float
    linear: float
    noise: float

    @classmethod
    def from_logs(cls, logs: Array) -> "Kernel":
        """From the logarithms of the fields, in their order."""
        return cls(np.exp(logs[:-3]), *np.exp(logs[-3:]).tolist())

    def __call__(self, x: Array, other: Array) -> Array:
        """The covariances between the rows of two matrices, without the noise."""
        products, r = _products_and_distances(
            x * self.relevance, other * self.relevance
        )
        return (
            self.smooth * (1 + r + r * r / 3) * np.exp(-r) + self.linear * products + 1
        )

    def diagonal(self, x: Array) -> Array:
        """Each row's own variance, without the noise."""
        return self.smooth + self.linear * ((x * self.relevance) ** 2).sum(axis=1) + 1

    def leave_one_out_errors(self, x: Array, t: Array) -> Array:
        """Each row's t, less its prediction from the others: (K⁻¹ t)ᵢ / (K⁻¹)ᵢᵢ."""
        inverse, _ = _inverse(self(x, x) + self.noise * np.eye(len(x)))
        return inverse @ t / np.diag(inverse)[:, None]

    def loss(self, x: Array, t: Array, weights: Array) -> tuple[float, Array]:
        """−ln p(t | x) less its constant, and its gradient in the fields' logarithms.

        With K the covariance and a = K⁻¹ t, the loss is ½ t·a + ½ ln |K|, for each
        column of t. Its derivative is ½ Σ W ∂K, where W = K⁻¹ − a aᵀ.
        """
        u = x * self.relevance
        loss, d_u, d_sizes = self.loss_at(u, t, weights)
        return loss, np.r_[(u * d_u).sum(axis=0), d_sizes]

    def loss_at(self, u: Array, t: Array, weights: Array) -> tuple[float, Array, Array]:
        """`loss` for any inputs u, with its gradients in u and in the sizes' logs."""
        products, r = _products_and_distances(u, u)
        decay = np.exp(-r)
        slope = (1 + r) * decay  # −3/r times the derivative of Matérn(r)
        matern = slope + r * r / 3 * decay
        K = self.smooth * matern + self.linear * products + 1
        K.flat[:: len(u) + 1] += self.noise / weights
        inverse, log_determinant = _inverse(K)
        a = inverse @ t
        W = t.shape[1] * inverse - a @ a.T

        # Each row enters through its distances from the others, and its products.
        G, pull = W * slope, W @ u
        d_u = self.linear * pull - 5 / 3 * self.smooth * (G.sum(1)[:, None] * u - G @ u)
        d_sizes = np.r_[
            self.smooth * np.vdot(W, matern) / 2,
            self.linear * np.vdot(u, pull) / 2,
            self.noise * np.diag(W) @ (1 / weights) / 2,
        ]
        return (np.vdot(t, a) + t.shape[1] * log_determinant) / 2, d_u, d_sizes


def fit_kernel(x: Array, t: Array, weights: Array, batches: list[Array]) -> Kernel:
    """The most probable kernel, for standardised x and t.

    The likelihood costs the cube of the rows, so it is summed over `batches` of them.
    """
    n_rows, n_features = sum(map(len, batches)), x.shape[1]
    # Each of the kernel's fields is one of the parameters, and some share one.
    # With a length scale for each of many features, the process would fit the noise.
    p = p_values(x, t)
    order = np.argsort(p, kind="stable")
    n_own = min(n_rows // _ROWS_A_LENGTH_SCALE, _MOST_LENGTH_SCALES)
    owners = np.minimum(np.argsort(order), n_own)
    owners = np.r_[owners, owners.max() + [1, 2, 3]]
    relevance = np.full(owners[-3], 0.5 / n_features**0.5)
    if len(relevance) < n_features:  # Among so many, the search needs a head start.
        is_clear = p[order[: len(relevance)]] < 0.01 / n_features
        relevance[-1] /= 4
        relevance[is_clear] = 0.5 / max(is_clear.sum(), 1) ** 0.5
    start = np.log(np.r_[relevance, _PRIOR_SIZES])

    def objective(parameters: Array) -> tuple[float, Array]:
        kernel = Kernel.from_logs(parameters[owners])
        loss, gradient = _prior(parameters, start, n_features)
        for rows in batches:
            own_loss, own_gradient = kernel.loss(x[rows], t[rows], weights[rows])
            loss += own_loss
            gradient += np.bincount(owners, own_gradient)
        return loss / n_rows, gradient / n_rows

    bounds = [(-9.0, 4.0)] * (len(start) - 1) + [(np.log(_LEAST_NOISE), 2.0)]
    options = {"maxfun": _MOST_STEPS, "ftol": _TOLERANCE}
    found = minimize(objective, start, jac=True, bounds=bounds, options=options)
    return Kernel.from_logs(found.x[owners])


def _prior(parameters: Array, start: Array, n_features: int) -> tuple[float, Array]:
    """−ln of the prior, and its gradient.

    The sizes are log-normal. A feature costs more the more there are to choose from,
    once its relevance is no longer negligible.
    """
    offsets = (parameters[-3:] - start[-3:]) / _PRIOR_WIDTHS
    cost = _SPARSITY * np.log(n_features)
    ratios = (np.exp(parameters[:-3]) / _NEGLIGIBLE) ** 2
    loss = cost * np.log1p(ratios).sum() / 2 + offsets @ offsets / 2
    return loss, np.r_[cost * ratios / (1 + ratios), offsets / _PRIOR_WIDTHS]


def _products_and_distances(u: Array, other: Array) -> tuple[Array, Array]:
    """u·u′ and √5 ‖u − u′‖, for each pair of rows."""
    products = u @ other.T
    squares = np.add.outer((u * u).sum(axis=1), (other * other).sum(axis=1))
    squares -= 2 * products
    return products, np.sqrt(5 * np.maximum(squares, 0, out=squares))


def _inverse(K: Array) -> tuple[Array, float]:
    """K⁻¹ and ln |K|, through the Cholesky factor."""
    factor, _ = dpotrf(K.T, lower=True, overwrite_a=True)
    log_determinant = 2 * np.log(np.diag(factor)).sum()
    half, _ = dpotri(factor, lower=True, overwrite_c=True)
    inverse = half + half.T
    inverse.flat[:: len(K) + 1] /= 2
    return inverse, log_determinant

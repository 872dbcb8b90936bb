"""Chapter 7's network as an estimator. This file is all of it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_softmax, logsumexp, softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers._distributions.mixture import Mixture
from helpers._storage.state import Stored, tagged
from helpers._utils.checks import (
    Array,
    check_aligned,
    check_count,
    check_positive,
    check_targets,
)
from helpers._utils.random import Seed, generator


def forward(weights: list[Array], x: Array) -> tuple[Array, list[Array]]:
    """The outputs z, and each layer's input. `weights` is W, b, W, b, …; (7.1)."""
    inputs, h = [], x
    for W, b in zip(weights[::2], weights[1::2], strict=True):
        inputs.append(h)
        a = h @ W.T + b
        h = np.tanh(a)
    return a, inputs


def backward(weights: list[Array], inputs: list[Array], delta: Array) -> list[Array]:
    """The mean loss's gradient for each of the `weights`, from δ = ∂E/∂z."""
    gradients: list[Array] = []
    for W, h in zip(weights[::2][::-1], inputs[::-1], strict=True):
        gradients = [delta.T @ h / len(h), delta.mean(axis=0), *gradients]  # (7.3)
        delta = (1 - h**2) * (delta @ W)  # (7.4)
    return gradients


def split(z: Array, m: int) -> tuple[Array, Array, Array]:
    """The logits and ln σ, each (n, m), and the centres μ, (n, m, c)."""
    return z[:, :m], z[:, m : 2 * m], z[:, 2 * m :].reshape(len(z), m, -1)


def mixture_error(z: Array, t: Array, m: int) -> tuple[Array, Array]:
    """Each row's loss E, and δ = ∂E/∂z, for targets shaped (n, c)."""
    logits, log_sigma, mu = split(z, m)
    c, sigma = t.shape[1], np.exp(log_sigma)[..., None]
    log_alpha = log_softmax(logits, axis=1)
    scaled = (t[:, None] - mu) / sigma  # the residual, in widths
    squares = (scaled**2).sum(axis=2)
    ell = log_alpha - c * (0.5 * np.log(2 * np.pi) + log_sigma) - 0.5 * squares
    pi = softmax(ell, axis=1)
    d_mu = -pi[..., None] * scaled / sigma
    delta = [np.exp(log_alpha) - pi, pi * (c - squares), d_mu.reshape(len(z), -1)]
    return -logsumexp(ell, axis=1), np.hstack(delta)


@tagged("PlainMDN")
class PlainMDN(Stored, RegressorMixin, BaseEstimator):
    """The mixture density network of chapter 7, with nothing added.

    It is one network of tanh units, trained by Adam on all the rows at every step. It
    standardises the features and the targets, and infers and corrects nothing. So it
    takes numbers only, σ has no floor, and it can overfit. For results, and not for
    learning how they come about, use ``MDNRegressor``.

    Parameters
    ----------
    n_components : int
        The number of Gaussians, m. Each has one σ for all the standardised targets.
    hidden_layer_sizes : sequence of int
        The units in each hidden layer.
    n_steps : int
        The steps of Adam.
    learning_rate : float
        Adam's rate, η.
    random_state : int, Generator or None
        Seeds the first weights.

    Attributes
    ----------
    weights_ : list of arrays
        Each layer's matrix W, and then its biases b.
    learning_curve_ : DataFrame
        Indexed by step, from 0: the ``training`` loss, in nats and the target's units.
    """

    def __init__(
        self,
        n_components: int = 3,
        hidden_layer_sizes: Sequence[int] = (16, 16),
        n_steps: int = 500,
        learning_rate: float = 0.01,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.hidden_layer_sizes = hidden_layer_sizes
        self.n_steps = n_steps
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Train on numbers ``X``, and ``y`` of shape (n,) or (n, c)."""
        self.__dict__.pop(
            "weights_", None
        )  # A failed fit must not keep the old network.
        check_aligned(X, y=y)
        X = validate_data(self, X, dtype=np.float64)
        y = check_targets(y, len(X))
        m = self.n_components_ = check_count(self.n_components, "n_components")
        rate = check_positive(self.learning_rate, "learning_rate")
        self.x_mean_, self.x_std_ = _mean_and_std(X)
        self.y_mean_, self.y_std_ = _mean_and_std(y)
        x, t = (X - self.x_mean_) / self.x_std_, (y - self.y_mean_) / self.y_std_

        weights = self._first_weights(x.shape[1], t.shape[1])
        u, v = ([np.zeros_like(w) for w in weights] for _ in range(2))
        losses = []
        for step in range(1, check_count(self.n_steps, "n_steps") + 1):
            z, inputs = forward(weights, x)
            error, delta = mixture_error(z, t, m)
            losses.append(error.mean())
            for k, G in enumerate(backward(weights, inputs, delta)):  # Adam, (7.5)
                u[k] = 0.9 * u[k] + 0.1 * G
                v[k] = 0.999 * v[k] + 0.001 * G**2
                u_hat, v_hat = u[k] / (1 - 0.9**step), v[k] / (1 - 0.999**step)
                weights[k] = weights[k] - rate * u_hat / (np.sqrt(v_hat) + 1e-8)
        losses.append(mixture_error(forward(weights, x)[0], t, m)[0].mean())
        if not np.isfinite(losses[-1]):
            raise FloatingPointError("Training diverged. Lower learning_rate.")
        self.losses_ = np.array(losses) + np.log(self.y_std_).sum()
        self.weights_ = weights
        return self

    def predict_distribution(self, X: Any) -> Mixture:
        """p(t | x) for each row of ``X``, in the target's own units."""
        check_is_fitted(self, "weights_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        z, _ = forward(self.weights_, (X - self.x_mean_) / self.x_std_)
        logits, log_sigma, mu = split(z, self.n_components_)
        means = self.y_mean_ + self.y_std_ * mu
        scales = self.y_std_ * np.exp(log_sigma)[..., None]
        if len(self.y_mean_) == 1:
            means, scales = means[..., 0], scales[..., 0]
        return Mixture(softmax(logits, axis=1), means, scales)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The conditional mean, and with ``return_std`` the standard deviation too."""
        d = self.predict_distribution(X)
        return (d.mean(), d.std()) if return_std else d.mean()

    @property
    def learning_curve_(self) -> pd.DataFrame:
        """The training loss before the first step, and after each."""
        return pd.DataFrame({"training": self.losses_}).rename_axis("step")

    def _first_weights(self, n_features: int, n_targets: int) -> list[Array]:
        """At first the components have equal weights, unit widths and even centres."""
        m, rng = self.n_components_, generator(self.random_state)
        centres = np.linspace(-1, 1, m) if m > 1 else np.zeros(1)
        first_outputs = np.r_[np.zeros(2 * m), centres.repeat(n_targets)]
        name = "An entry of hidden_layer_sizes"
        hidden = [check_count(k, name) for k in np.atleast_1d(self.hidden_layer_sizes)]
        weights = []
        for n_in, n_out in pairwise([n_features, *hidden, len(first_outputs)]):
            weights.append(rng.normal(0, n_in**-0.5, (n_out, n_in)))
            weights.append(rng.normal(0, 0.5, n_out))
        return [*weights[:-2], 0.1 * weights[-2], first_outputs]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _mean_and_std(columns: Array) -> tuple[Array, Array]:
    """Of each column. A constant one gets a standard deviation of 1."""
    return columns.mean(axis=0), np.where(
        np.ptp(columns, axis=0), columns.std(axis=0), 1
    )

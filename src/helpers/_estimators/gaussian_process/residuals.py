"""From a Gaussian process's mean and variance to a mixture."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.components.layout import Layout
from helpers._estimators.parts.design import Design
from helpers._estimators.parts.head import Head
from helpers._storage.state import tagged
from helpers._utils.checks import Array

_N_KNOTS, _LEAST_SPAN = 6, 4.0
_MOST_STEPS = 60
# On this many rows the prior is half as wide, since few rows would narrow the tails.
_ROWS_FOR_HALF = 100
# The prior's standard deviation, for the coefficients of each kind of input.
_CONSTANT_PRIOR, _LEVEL_PRIOR, _FEATURE_PRIOR = 1.0, 0.3, 0.08


def _prior_widths(layout: Layout, n_features: int) -> Array:
    """How far each coefficient may stray, shape (outputs, inputs).

    The features move no centre, a target heeds only its own mean, and the correlations
    are constant. With more freedom, the mixture would fit its rows' noise.
    """
    owner = np.repeat(np.arange(layout.c), _N_KNOTS - 1)  # of each input of the means
    widths = np.full((layout.n_outputs, 2 + len(owner) + n_features), _LEVEL_PRIOR)
    widths[:, 0] = _CONSTANT_PRIOR
    widths[:, -n_features:] = _FEATURE_PRIOR
    _, log_sigma, mu, off_diagonal = layout.split(widths)
    mu[..., -n_features:] = 0
    off_diagonal[..., 1:] = 0
    for part in (log_sigma, mu):
        part[..., 2:-n_features] *= owner == np.arange(layout.c)[:, None]
    widths[:, 1:] /= layout.c**0.5
    return widths


@tagged("residual model")
@dataclass
class ResidualModel:
    """A small mixture for the residual (t − mean) / σ, fitted on left-out rows.

    The process assumes Gaussian noise of one size. Real noise is skewed, grows with the
    mean, and is rounded or cut off. So the mixture's outputs z are a linear function of
    piecewise-linear inputs of the mean, of ln σ, and of the features.
    """

    head: Head
    knots: Array  # (knots, c), over the range of the mean
    log_sigma: float  # the typical one
    coefficients: Array  # (outputs, inputs)

    @classmethod
    def fit(
        cls,
        head: Head,
        x: Array,
        mean: Array,
        sigma: Array,
        design: Design,
    ) -> "ResidualModel":
        """By the exact likelihood, with a Gaussian prior on the coefficients."""
        layout = head.layout
        # A left-out mean leans away from its own row's target. Knots much closer than
        # the noise would let the mixture read the target off that.
        low, high = np.quantile(mean, [0.01, 0.99], axis=0)
        margin = np.maximum(_LEAST_SPAN * np.median(sigma) - (high - low), 0) / 2
        knots = np.linspace(low - margin, high + margin, _N_KNOTS)
        model = cls(head, knots, float(np.log(sigma).mean()), np.empty(0))
        inputs = model._inputs(x, mean, sigma)
        start = np.zeros((layout.n_outputs, len(inputs)))
        scaled = (design.targets.t - mean) / sigma[:, None]
        start[:, 0] = head.start(scaled, design.on_limit, 0.8)
        widths = _prior_widths(layout, x.shape[1])
        widths *= len(x) / (len(x) + _ROWS_FOR_HALF)
        residuals = design.targets.minus(mean).map(lambda array: array.T.copy())

        def objective(flat: Array) -> tuple[float, Array]:
            model.coefficients = start + widths * flat.reshape(start.shape)
            error, delta = head.error(model._outputs(inputs, sigma), residuals)
            layout.split(delta).mu[...] *= sigma
            gradient = widths * ((delta * design.weights) @ inputs.T)
            loss = error @ design.weights + flat @ flat / 2
            return loss / len(x), (gradient.ravel() + flat) / len(x)

        options = {"maxiter": _MOST_STEPS, "ftol": 1e-6}
        found = minimize(
            objective,
            np.zeros(start.size),
            jac=True,
            method="L-BFGS-B",
            options=options,
        )
        model.coefficients = start + widths * found.x.reshape(start.shape)
        return model

    def predict(self, x: Array, mean: Array, sigma: Array) -> Gaussians:
        """The mixtures, from the process's mean, (n, c), and its σ, (n,)."""
        z = self._outputs(self._inputs(x, mean, sigma), sigma)
        return self.head.ensemble([z]).shifted(mean)

    def _inputs(self, x: Array, mean: Array, sigma: Array) -> Array:
        """1, ln σ, ramps along the mean, and the features; shape (inputs, n)."""
        ranks = np.arange(_N_KNOTS)
        # ln σ is held in bounds, so that far from the rows the width follows σ alone.
        parts = [np.ones(len(x)), np.clip(np.log(sigma) - self.log_sigma, -1, 1)]
        for column, knots in zip(mean.T, self.knots.T, strict=True):
            position = np.interp(column, knots, ranks)
            parts += [np.clip(position - k, 0, 1) - 0.5 for k in ranks[:-1]]
        return np.vstack([*parts, x.T])

    def _outputs(self, inputs: Array, sigma: Array) -> Array:
        """The outputs z of the residual t − mean, shape (outputs, n)."""
        z = self.coefficients @ inputs
        parts = self.head.layout.split(z)
        parts.log_sigma[...] += np.log(sigma)
        parts.mu[...] *= sigma
        return z

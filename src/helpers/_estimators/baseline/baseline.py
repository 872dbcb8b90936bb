"""The baseline: a linear model for each target, and the estimator learns the rest.

t = mean + unit × (a draw from the estimator's mixture) + e

The mean and the unit are the baseline's. e is Gaussian, and its variance is the doubt.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2

from helpers._distributions.components.gaussians import Gaussians
from helpers._estimators.baseline.linear_model import (
    Forecast,
    LinearModel,
)
from helpers._preprocessing.encoding import Encoding
from helpers._storage.state import tagged
from helpers._utils.checks import Array

# With more degrees of freedom than this, Student's t is a Gaussian.
_MOST_FREEDOM = 60
# Student's t, as a mixture of three widths: their weights, and their quantiles of χ².
_WIDTH_WEIGHTS, _WIDTH_LEVELS = np.array([0.15, 0.5, 0.35]), [0.055, 0.39, 0.83]


@tagged("baseline")
@dataclass
class Baseline:
    """What is taken out of c latent targets before an estimator sees them.

    Attributes
    ----------
    numbers : Encoding
        Puts each number on the scale that suits it.
    models : dict
        By target, its linear model. An angle has none. Where a linear model is no
        rival to a flexible one, it has only its terms in time, or there is none.
    level : array of shape (c,)
        The models' mean over the training rows.
    usual_doubt : array of shape (c,)
        The usual doubt about a training row, which an estimator may explain away.
    correlation : array of shape (c, c)
        That of the targets' residuals, and so of their doubts.
    freedom : float
        The degrees of freedom of the noise's variance.
    """

    numbers: Encoding
    models: dict[int, LinearModel]
    level: Array
    usual_doubt: Array
    correlation: Array
    freedom: float

    def forecast(self, values: Array) -> Forecast:
        """For a table's `values`. Each of the result's arrays is shaped (n, c)."""
        found = no_forecast(len(values), len(self.correlation))
        values = self.numbers.apply(values) if self.models else values
        for k, model in self.models.items():
            found[:, :, k] = model.forecast(values)
        return Forecast(*found)

    def add(self, residuals: Gaussians, forecast: Forecast) -> Gaussians:
        """The mixtures of the latent targets, from those of the residuals."""
        found = residuals
        if self.models:
            # An estimator whose components are far narrower than the noise has learned
            # the linear model's errors, so the usual doubt about them is taken off.
            noise = np.ones(residuals.c)
            for k, model in self.models.items():
                noise[k] = model.noise * model.spread**2
            within = np.einsum("nm,nmc->nc", residuals.weights, residuals.widths() ** 2)
            explained = np.maximum(1 - 3 * within / noise, 0)
            doubt = forecast.doubt - explained * np.fmin(
                forecast.doubt, self.usual_doubt
            )
            found = found.stretched(forecast.unit).shifted(forecast.mean)
            found = found.with_noise(doubt, self.correlation)
        if self.freedom > _MOST_FREEDOM:
            return found
        widths = np.sqrt(self.freedom / chi2.ppf(_WIDTH_LEVELS, self.freedom))
        parts = [found._replace(scales=width * found.scales) for width in widths]
        return Gaussians.mix(parts, _WIDTH_WEIGHTS)


def no_forecast(n_rows: int, n_targets: int) -> Array:
    """A mean of 0, no doubt and a unit of 1, shape (3, n, c)."""
    return np.zeros((3, n_rows, n_targets)) + np.array([0, 0, 1])[:, None, None]

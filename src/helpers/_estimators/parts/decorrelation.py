"""A plain correlation between targets, for models whose components have none."""

from dataclasses import dataclass

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._estimators.parts.design import Design
from helpers._estimators.parts.relevance import Sample
from helpers._preprocessing.inputs import Inputs
from helpers._storage.state import tagged
from helpers._utils.checks import Array

_KERNEL_ROWS = 400
# A component's Cholesky factor takes the square of this many numbers.
_MOST_TARGETS = 30
_LEAST_GAIN = 0.02  # nats a row


@tagged("decorrelation")
@dataclass
class Decorrelation:
    """t = L s, where the noise of the entries of s is uncorrelated.

    The model is fitted to s, and its mixtures are mapped back.
    """

    factor: Array  # L, lower triangular

    @classmethod
    def learn(cls, design: Design) -> "Decorrelation | None":
        """From a Gaussian process's left-out errors. None if that would gain little.

        A target that is only known to lie in an interval is left as it is.
        """
        chosen = np.flatnonzero(~np.less(*design.targets.offsets).any(axis=0))
        n_targets = design.targets.t.shape[1]
        if design.targets.periods or len(chosen) < 2 or n_targets > _MOST_TARGETS:
            return None
        inputs = Inputs.learn(design.matrix, design.is_indicator, piecewise=False)
        own = design._replace(
            matrix=inputs.apply(design.matrix),
            targets=design.targets.columns(chosen.tolist()),
        )
        sample = Sample.of(own, 3 * _KERNEL_ROWS)
        errors = sample.errors(sample.take(np.s_[:_KERNEL_ROWS]).kernel())
        covariance = errors.T @ errors / len(errors) + 1e-6 * np.eye(len(chosen))
        lower = np.linalg.cholesky(covariance)
        gain = np.log(np.diag(covariance) ** 0.5 / np.diag(lower)).sum()
        if gain < _LEAST_GAIN + len(chosen) ** 2 / len(errors):
            return None
        # Each entry of s is standardised, as the models expect.
        units = np.linalg.solve(lower, own.targets.t.T).std(axis=1)
        factor = np.eye(n_targets)
        factor[np.ix_(chosen, chosen)] = lower * np.maximum(units, 1)
        return cls(factor)

    def apply(self, design: Design) -> Design:
        """With s as the targets."""
        s = np.linalg.solve(self.factor, design.targets.t.T).T
        return design._replace(targets=design.targets._replace(t=s))

    def restore(self, s: Gaussians) -> Gaussians:
        """The mixtures of t, from those of s."""
        scales = self.factor @ s.as_full().scales
        return Gaussians(s.weights, s.means @ self.factor.T, scales)

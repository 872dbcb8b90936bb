"""Stacking: a blend's weights, and a factor on each member's σ, from held-out rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.normal import softmax
from helpers._distributions.observation.intervals import Intervals
from helpers._utils.checks import Array

# None is above 1. A held-out row meets only part of a member's own ensemble, which is
# surer of itself than the whole will be.
_FACTORS = 0.5 ** np.linspace(0, 2, 7)
_LEAST_GAIN = 0.01  # nats


class Candidate(NamedTuple):
    """A member's held-out mixtures, and the floor under its σ."""

    gaussians: Gaussians
    floor: Array | float  # one for all rows, or shaped (n, 1)

    def narrowed(self, factor: float) -> Gaussians:
        """With σ multiplied by `factor`, but not taken below the floor."""
        scales = self.gaussians.scales
        least = self.gaussians.widths().min(axis=2)
        factors = np.clip(self.floor / least, factor, 1)
        return self.gaussians._replace(scales=(scales.T * factors.T).T)

    def log_likelihoods(self, factor: float, targets: Intervals) -> Array:
        """ln p of each row's target, with σ multiplied by `factor`."""
        joint = self.narrowed(factor).log_joint(targets.take(np.s_[:, None]))
        return np.maximum(logsumexp(joint[:, 0], axis=1), -1e300)


def mixing_weights(log_densities: Array, row_weights: Array) -> Array:
    """EM for the weights of fixed densities, given as (members, rows)."""
    weights = np.full(len(log_densities), 1 / len(log_densities))
    row_weights = row_weights / row_weights.mean()
    for _ in range(200):
        responsibilities, _ = softmax(np.log(weights)[:, None] + log_densities)
        # One row more each (Laplace's rule), so that a few cannot rule a member out.
        counts = responsibilities @ row_weights + 1
        weights = counts / counts.sum()
    return weights


def stack(
    candidates: list[Candidate], targets: Intervals, row_weights: Array, n_groups: int
) -> tuple[Array, Array]:
    """The weights and the factors that score best, each improved in turn."""
    table = np.array(
        [
            [c.log_likelihoods(factor, targets) for factor in _FACTORS]
            for c in candidates
        ]
    )
    members = np.arange(len(table))
    chosen = np.zeros(len(table), int)  # each member's place in _FACTORS
    # Each step away from 1 must gain a nat, with each group as one row.
    costs = np.arange(len(_FACTORS)) * row_weights.sum() / n_groups
    for _ in range(4):
        log_weights = np.log(mixing_weights(table[members, chosen], row_weights))
        for k in members:
            terms = log_weights[:, None] + table[members, chosen]
            others = np.logaddexp.reduce(terms[members != k], initial=-np.inf)
            blended = np.logaddexp(others, log_weights[k] + table[k])
            chosen[k] = np.argmax(blended @ row_weights - costs)
    return _needed_weights(table[members, chosen], row_weights), _FACTORS[chosen]


def _needed_weights(log_densities: Array, row_weights: Array) -> Array:
    """`mixing_weights`, with 0 for a member not worth its time at prediction."""

    def fitted(kept: Array) -> tuple[Array, Array]:
        weights = np.zeros(len(kept))
        weights[kept] = mixing_weights(log_densities[kept], row_weights)
        return weights, logsumexp(log_densities, axis=0, b=weights[:, None])

    shares = row_weights / row_weights.sum()
    weights, whole = fitted(np.ones(len(log_densities), bool))
    for k in np.argsort(weights)[:-1]:
        others, without = fitted((weights > 0) & (np.arange(len(weights)) != k))
        gain = shares @ (whole - without)
        standard_error = np.linalg.norm(shares * (whole - without - gain))
        if gain + 2 * standard_error < _LEAST_GAIN:
            weights = others
    return weights

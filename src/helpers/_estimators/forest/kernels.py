"""Smooth clusters of neighbours into a mixture, and fit the kernels' bandwidths."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.normal import softmax
from helpers._distributions.observation.intervals import Intervals
from helpers._preprocessing.scaling import OUTLIER_LIMIT
from helpers._storage.state import tagged
from helpers._utils.checks import Array

_BACKGROUND_WEIGHT = 1e-4


class Bandwidths(NamedTuple):
    """What is fitted on held-out rows."""

    log_bandwidth: float  # as a multiple of the neighbours' spread
    narrowing: float  # how much narrower a heavy cluster is
    log_wide: float  # the wide component's σ, as such a multiple
    log_least_wide: float  # and what is added to that
    wide_logit: float  # its weight
    sharpening: float  # how much weight a far cluster loses


_START = Bandwidths(-1.0, 0.0, 0.0, -1.5, -2.0, 0.7)
_LEAST = Bandwidths(-4.0, 0.0, -1.5, -9.0, -5.0, 0.0)
_MOST = Bandwidths(1.0, 12.0, 2.0, 1.0, 4.0, 3.0)


class _Moments(NamedTuple):
    """The neighbours' mean and variance, with those far from the heaviest pulled in."""

    mean: Array  # (n, 1, c)
    variance: Array  # (n, 1, c)
    distances: Array  # ln(1 + u²), for each cluster u standard deviations from the mean

    @classmethod
    def of(cls, clusters: Gaussians) -> "_Moments":
        alpha, mu, sigma = clusters
        heaviest = mu[np.arange(len(mu)), alpha.argmax(axis=1), None]
        near = np.clip(mu, heaviest - OUTLIER_LIMIT, heaviest + OUTLIER_LIMIT)
        mean = np.einsum("nk,nkc->nc", alpha, near)[:, None]
        squares = np.minimum(sigma, OUTLIER_LIMIT) ** 2 + (near - mean) ** 2
        variance = np.einsum("nk,nkc->nc", alpha, squares)[:, None]
        u_squared = ((near - mean) ** 2 / (variance + 1e-12)).sum(axis=2)
        return cls(mean, variance, np.log1p(u_squared))


@tagged("kernels")
@dataclass
class Kernels:
    """A component for each cluster, a wide one over them all, and a background.

    Neighbours lie further apart than a new target lies from them, since the trees
    disagree. So clusters far from the mean give up some weight to the near ones.

    The background has a tiny weight and a width that spans every training target. It
    keeps the loss moderate for a target that no neighbour comes near.
    """

    settings: Array  # in the order of `Bandwidths`
    floor: float
    background: float
    least_bandwidth: float = 0.0

    @classmethod
    def start(cls, floor: float, background: float) -> "Kernels":
        """The kernels before `fit`."""
        return cls(np.array(_START), floor, background)

    def apply(self, clusters: Gaussians) -> Gaussians:
        """The mixtures, which have two components more than there are clusters."""
        return self._smooth(clusters, _Moments.of(clusters))

    def fit(
        self, clusters: Gaussians, targets: Intervals, weights: Array
    ) -> tuple["Kernels", float]:
        """From here, the settings with the least loss on `targets`, and that loss."""
        # The wide component must not stand tall between two answers, in any dimension.
        least = _LEAST._replace(log_wide=_LEAST.log_wide / clusters.c**2)
        found = minimize(
            lambda s: replace(self, settings=s).loss(clusters, targets, weights),
            self.settings,
            jac=True,
            bounds=np.transpose([least, _MOST]),
            options={"ftol": 1e-5},
        )
        return replace(self, settings=found.x), found.fun

    def loss(
        self, clusters: Gaussians, targets: Intervals, weights: Array
    ) -> tuple[float, Array]:
        """The mean loss, and its gradient with respect to the settings."""
        moments = _Moments.of(clusters)
        smooth = self._smooth(clusters, moments)
        targets = targets.take(np.s_[:, None])
        weights = weights / weights.sum()
        terms = targets.terms(smooth.means - targets.t, np.log(smooth.scales), axis=2)
        pi, log_likelihood = softmax((smooth.log_weights() + terms.log_phi.sum(2)).T)
        pi = (pi * weights).T

        # ∂E/∂σ² is π (1 − u²) / 2σ², and each width's setting s enters as exp(2s).
        slope = pi[..., None] * (1 - terms.u_squared) / smooth.scales**2
        at_clusters, at_wide = slope[:, :-2], slope[:, -2:-1]
        kernel, wide, least_wide = self._variances(clusters, moments)
        # The weights' gradients are α − π, as in the error module.
        wide_share = smooth.weights[0, -2]
        cluster_share = 1 - wide_share - _BACKGROUND_WEIGHT
        pi_clusters = pi[:, :-2].sum(axis=1, keepdims=True)
        surplus = pi[:, :-2] - smooth.weights[:, :-2] / cluster_share * pi_clusters
        wide_surplus = pi[:, -2].sum() - pi_clusters.sum() * wide_share / cluster_share
        gradient = Bandwidths(
            log_bandwidth=(at_clusters * kernel).sum(),
            narrowing=-(at_clusters * kernel * clusters.weights[..., None]).sum(),
            log_wide=(at_wide * wide).sum(),
            log_least_wide=(at_wide * least_wide).sum(),
            wide_logit=-(1 - wide_share) * wide_surplus,
            sharpening=(surplus * moments.distances).sum(),
        )
        return -weights @ log_likelihood, np.array(gradient)

    def _variances(
        self, clusters: Gaussians, moments: _Moments
    ) -> tuple[Array, Array, float]:
        """Each cluster's kernel, and the two parts of the wide component."""
        settings = Bandwidths(*self.settings)
        kernel = np.exp(2 * settings.log_bandwidth) * moments.variance
        shrink = np.exp(-2 * settings.narrowing * clusters.weights[..., None])
        return (
            (kernel + self.least_bandwidth**2) * shrink,
            np.exp(2 * settings.log_wide) * moments.variance,
            np.exp(2 * settings.log_least_wide),
        )

    def _smooth(self, clusters: Gaussians, moments: _Moments) -> Gaussians:
        settings = Bandwidths(*self.settings)
        kernel, wide, least_wide = self._variances(clusters, moments)
        background = np.full_like(wide, self.background**2)
        variances = [clusters.scales**2 + kernel, wide + least_wide, background]
        last_two = [expit(settings.wide_logit), _BACKGROUND_WEIGHT]
        weights = clusters.weights * np.exp(-settings.sharpening * moments.distances)
        weights *= (1 - sum(last_two)) / weights.sum(axis=1, keepdims=True)
        return Gaussians(
            np.hstack([weights, np.tile(last_two, (len(weights), 1))]),
            np.hstack([clusters.means, moments.mean, moments.mean]),
            np.sqrt(np.hstack(variances) + self.floor**2),
        )

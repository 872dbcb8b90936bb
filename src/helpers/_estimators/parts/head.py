"""The output end of a network or a booster: a layout, with σ held above a floor.

Left free, a component can shrink onto tied targets and send the loss to −∞. So a
model's raw output s stands for σ = floor + exp(s).
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.components.layout import Layout
from helpers._distributions.loss import error_module
from helpers._distributions.observation.intervals import Intervals
from helpers._storage.state import tagged
from helpers._utils.checks import Array

# Far wider than any standardised target, and far from overflow in float32.
_LARGEST_LOG_SIGMA = 25.0
# The time for correlated intervals grows with the cube of their number.
_MOST_CORRELATED_INTERVALS = 16


def possible_covariance(covariance: str, targets: Intervals) -> str:
    """The `covariance`, or "diagonal" where a full one cannot be fitted."""
    n_intervals = np.less(*targets.offsets).any(axis=0).sum()
    is_hard = targets.periods or n_intervals > _MOST_CORRELATED_INTERVALS
    return "diagonal" if is_hard and covariance == "full" else covariance


def lies_apart(limit: float, others: Array) -> bool:
    """Whether nearly all the others lie over a standard deviation from the limit."""
    return bool(np.quantile(np.abs(others - limit), 0.02) > others.std())


@tagged("head")
@dataclass
class Head:
    """What a model's raw outputs z stand for."""

    layout: Layout
    floor: float

    def sigma(self, z: Array) -> Array:
        """σ = floor + exp(s), for raw outputs shaped (outputs, ...)."""
        raw = self.layout.split(z).log_sigma
        return self.floor + np.exp(np.minimum(raw, _LARGEST_LOG_SIGMA))

    def error(self, z: Array, targets: Intervals) -> tuple[Array, Array]:
        """E and its exact gradient, for raw outputs shaped (outputs, ...)."""
        sigma = self.sigma(z)
        z = z.copy()
        np.log(sigma, out=self.layout.split(z).log_sigma)
        error, delta = error_module(z, targets, self.layout)
        self.layout.split(delta).log_sigma[...] *= 1 - self.floor / sigma
        return error, delta

    def ensemble(self, outputs: Iterable[Array]) -> Gaussians:
        """The equal mixture of several members, from each one's raw outputs."""
        members = list(outputs)
        z = np.concatenate(members, axis=1, dtype=np.float64)
        self.layout.split(z).log_sigma[...] = np.log(self.sigma(z))
        # Each member's rows follow the last's. Its components go beside the last's.
        weights, means, scales = (
            np.concatenate(part.reshape(len(members), -1, *part.shape[1:]), axis=1)
            for part in self.layout.gaussians(z)
        )
        return Gaussians(weights / len(members), means, scales)

    def start(self, targets: Array, on_limit: Array, sigma: float = 1.0) -> Array:
        """Outputs with the centres at quantiles of the targets, and width `sigma`."""
        if (z := self.hurdle_start(targets, on_limit)) is not None:
            return z
        m = self.layout.m
        z = np.zeros(self.layout.n_outputs)
        logits, log_sigma, mu, _ = self.layout.split(z)
        mu[:] = np.quantile(targets, (np.arange(m) + 0.5) / m, axis=0)
        log_sigma[:] = math.log(sigma)
        # Outliers would drag every component about, so one starts wide enough for them.
        size = np.abs(targets).max(axis=1)
        if (outliers := size > 10 * sigma).any():
            covered = size[outliers] if m > 1 else size
            log_sigma[m // 2] = 0.5 * np.log(np.mean(covered**2))
            logits[m // 2] = np.log(max(outliers.mean(), 0.01) * m)
        return z

    def hurdle_start(self, targets: Array, on_limit: Array) -> Array | None:
        """Outputs for one target with a point mass that stands apart; else None.

        It does if it holds most of the rows, or if a wide gap parts it from the rest.
        The first component lies well beyond that limit, and the rest share the other
        rows. Whether there is an event is then a matter of the logits alone, and its
        size a matter of the centres. Otherwise one Gaussian's far tail must be both.
        """
        m, side = self.layout.m, np.sign(on_limit.sum())
        is_event = on_limit[:, 0] != side
        if m < 2 or self.layout.c > 1 or not side or not is_event.any():
            return None
        events, limit = targets[is_event, 0], np.median(targets[~is_event, 0])
        if is_event.mean() >= 0.5 and not lies_apart(limit, events):
            return None
        size = np.abs(events - limit).mean()
        z = np.zeros(self.layout.n_outputs)
        logits, log_sigma, mu, _ = self.layout.split(z)
        logits[0] = np.log((m - 1) * (1 / is_event.mean() - 1))
        mu[0] = limit + 2 * side * size
        mu[1:, 0] = np.quantile(events, (np.arange(m - 1) + 0.5) / (m - 1))
        spread = events.std() / (m - 1) ** 0.5
        log_sigma[:] = np.log(max(spread, size / 5 if is_event.mean() < 0.5 else 1e-3))
        log_sigma[0] = np.log(size / 5)
        return z

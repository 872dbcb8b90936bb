"""The design matrix and targets that a network, a booster or a forest trains on."""

from typing import NamedTuple

import numpy as np
from scipy.stats import circmean

from helpers._distributions.observation.intervals import Intervals
from helpers._distributions.observation.observation import Observations
from helpers._estimators.training_rows.rows import Rows
from helpers._preprocessing.scaling import Scale
from helpers._utils.checks import Array

# Where a single number must stand for everything beyond a bound, as in a linear fit or
# a forest's leaf, it lies this many standard deviations beyond.
_BEYOND = 0.5
_MOST_SAMPLED = 5000
_FEW_ON_LIMIT = 0.05
_FINE_STEP = 0.3  # as a share of the target's standard deviation


class Design(NamedTuple):
    """Training rows as numbers."""

    matrix: Array  # (n, features), with NaN for a missing value
    is_indicator: Array  # (features,)
    targets: Intervals  # latent and standardised, (n, c)
    on_limit: Array  # (n, c), −1 or 1 in the point mass at a limit, and else 0
    weights: Array  # (n,), with a mean of 1
    groups: Array  # (n,), of near copies
    blocks: Array  # (n,), what is held out together, numbered as `hold_out` needs
    loss_offset: float = (
        0.0  # what turns a mean loss into one in the target's own units
    )
    # Of the targets' spread, the share that is not the chance of counting.
    latent_share: float = 1.0

    @property
    def is_uneven(self) -> bool:
        """Whether limits, weights or rare events slow an intercept."""
        has_counts = self.targets.counts is not None
        return bool(self.on_limit.any() or np.ptp(self.weights) or has_counts)

    @property
    def sample(self) -> Array:
        """A few thousand rows at even ranks of the first target, to stand for all."""
        order = np.argsort(self.targets.t[:, 0], kind="stable")
        stride = len(order) // _MOST_SAMPLED + 1
        return order[stride // 2 :: stride]

    def take(self, rows: Array) -> "Design":
        """The design of some rows. Their groups and blocks keep their numbers."""
        names = ["matrix", "on_limit", "weights", "groups", "blocks"]
        arrays = {name: getattr(self, name)[rows] for name in names}
        return self._replace(targets=self.targets.take(rows), **arrays)


def limit_sides(targets: Intervals, censored: Array) -> Array:
    """−1 or 1 where a target is in the point mass at a limit, else 0; (n, c)."""
    is_lowest, is_highest = np.isinf(targets.offsets).astype(np.int8)
    return (is_highest - is_lowest) * (censored == 0)[:, None]


def _dequantised(targets: Intervals, y: Array, observations: Observations) -> Intervals:
    """With a target that has fine steps made exact, by a random place within its step.

    That loses next to nothing, and correlated intervals are slow to train on.
    """
    rng = np.random.default_rng(0)
    t, lower, upper = (array.copy() for array in (targets.t, *targets.offsets))
    for k, observation in enumerate(observations):
        on_limit = np.isinf(upper[:, k] - lower[:, k]).mean()
        is_fine = 0 < observation.step < _FINE_STEP * y[:, k].std()
        if is_fine and on_limit <= _FEW_ON_LIMIT:
            moved = y[:, k] + observation.step * rng.uniform(-0.5, 0.5, len(y))
            t[:, k] = observation.to_latent(moved)
            lower[:, k] = upper[:, k] = 0
    return Intervals(t, lower, upper, targets.periods).columns(list(range(y.shape[1])))


def latent_targets(rows: Rows, observations: Observations) -> Intervals:
    """Each target as the latent values that could have given it, shape (n, c)."""
    targets = rows.intervals(observations)
    if len(observations) > 1:
        targets = _dequantised(targets, rows.targets, observations)
    t = targets.t.copy()
    for k, period in enumerate(targets.periods):
        if period:  # Cut each circle opposite its data, wherever the user cut it.
            cut = circmean(t[:, k], period) - period / 2
            t[:, k] = cut + (t[:, k] - cut) % period
    return targets._replace(t=t)


def standardised(
    targets: Intervals, is_filled: Array, *, shared: bool
) -> tuple[Scale, Intervals]:
    """The targets in units of their spread, which `shared` makes one for all.

    `is_filled` says for each target whether t is a likely value where it is a bound.
    """
    t, lower, upper, periods = targets[:4]
    scale = Scale.learn(t, shared=shared)
    if targets.counts is not None:  # Rare events hide how much their rates differ.
        scale.spread = np.maximum(scale.spread, (4 + targets.counts.mean()) ** -0.5)
    t = scale.standardise(t)
    if periods:
        periods = tuple((np.array(periods) / scale.spread).tolist())
    if lower is None or upper is None:
        return scale, Intervals(t, periods=periods)
    lower, upper = lower / scale.spread, upper / scale.spread
    outward = _BEYOND * (np.isinf(upper).astype(float) - np.isinf(lower))
    outward[:, is_filled] = 0
    lower, upper = lower - outward, upper - outward
    return scale, targets._replace(
        t=t + outward, lower=lower, upper=upper, periods=periods
    )

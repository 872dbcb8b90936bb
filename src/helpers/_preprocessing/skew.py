"""Logarithmic scales for skewed values, of either sign and from any origin."""

import numpy as np
from scipy.stats import skew

from helpers._distributions.observation.transform import Transform
from helpers._preprocessing.scaling import Scale, soft_clip
from helpers._utils.checks import Array

_LEAST_SKEW = 0.5
# In nats, over all the rows: the cost of any transform, of one whose origin had to be
# searched for, and of each unit of skew that is left, which would swamp the rest.
_COST, _COST_OF_ORIGIN, _COST_OF_SKEW = 1.0, 1.5, 0.75


def trimmed_skew(x: Array) -> Array:
    """The skewness of each column, with the furthest 1% at each end pulled in."""
    trimmed = np.clip(x, *np.quantile(x, [0.01, 0.99], axis=0))
    spread = np.ptp(trimmed, axis=0)
    return (
        skew((trimmed - trimmed.min(axis=0)) / spread) if spread.all() else spread * 0
    )


def logarithm(x: Array) -> Transform | None:
    """A transform that is ln |x|, but for a shift, on values that all have one sign."""
    if not (x.min() > 0 or x.max() < 0):
        return None
    return Transform("asinh", float(np.quantile(np.abs(x), 0.01)) / 10)


def logarithms(x: Array, n_origins: int) -> list[Transform]:
    """Transforms like ln |x − origin|, for origins ever further from the crowded end.

    They are asinh on a small scale, which also takes values beyond the origin. There
    are none if x is not skewed.
    """
    lean = float(trimmed_skew(x)) if len(np.unique(x)) >= 5 else 0.0
    if abs(lean) < _LEAST_SKEW:
        return []
    side = np.sign(lean)
    edge = np.quantile(side * x, 0.01)
    distances = side * x - edge
    near, far = np.quantile(distances[distances > 0], [0.03, 0.9])
    return [
        Transform("asinh", float(gap) / 4, shift=float(side * (edge - gap)))
        for gap in np.geomspace(near / 2, far, n_origins)
    ]


def feature_scales(numbers: Array, target: Array) -> dict[int, Transform]:
    """By column of `numbers`, a transform under which the target is more of a line.

    A ridge regression, with a curve for each skewed column, gives that column's part of
    the target. The scale that fits that part best is chosen.
    """
    candidates, curves = {}, []
    for j, column in enumerate(numbers.T):
        x = column[~np.isnan(column)]
        if len(np.unique(x)) >= 10 and (found := logarithms(x, 24)):
            candidates[j] = [*filter(None, [logarithm(x)]), *found]
            curves += [found[k].to_latent(column) for k in (4, 14)]
    if not candidates:
        return {}
    x = _standardised(np.column_stack([numbers, *curves]))
    t = _standardised(target[:, None])[:, 0]
    ridge = 1e-3 + x.shape[1] ** 2 / len(x) ** 2 * len(x) / 10
    slopes = np.linalg.solve(x.T @ x + ridge * np.eye(x.shape[1]), x.T @ t)
    residuals = t - x @ slopes
    noise = residuals @ residuals / max(len(x) - x.shape[1], 1) + 1e-12

    chosen = {}
    for k, (j, transforms) in enumerate(candidates.items()):
        own = [j, numbers.shape[1] + 2 * k, numbers.shape[1] + 2 * k + 1]
        forms = np.column_stack(
            [numbers[:, j], *(g.to_latent(numbers[:, j]) for g in transforms)]
        )
        forms = _standardised(forms)
        explained = (x[:, own] @ slopes[own] @ forms) ** 2 / (forms**2).sum(axis=0)
        costs = np.array(
            [0, *(_COST + _COST_OF_ORIGIN * bool(g.shift) for g in transforms)]
        )
        costs += _COST_OF_SKEW * np.minimum(np.abs(trimmed_skew(forms)), 4)
        if best := np.argmax(explained / (2 * noise) - costs):
            chosen[j] = transforms[best - 1]
    return chosen


def _standardised(x: Array) -> Array:
    """Centred, with 0 for a gap. Wild values are pulled in, and no others are bent."""
    z = np.nan_to_num(Scale.learn(x).standardise(x))
    z = 10 * soft_clip(z / 10)
    return z - z.mean(axis=0)

"""Newton's step for a mixture's outputs, as boosted trees take it."""

import numpy as np

from helpers._distributions.numerics.normal import softmax
from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.parts.head import Head
from helpers._preprocessing.scaling import OUTLIER_LIMIT
from helpers._utils.checks import Array

_MARGINAL_STEPS, _TAIL_STEPS = 25, 120
# So small that a component which owns no row fades away. Left in, it would bias means.
_LEAST_LOGIT_CURVATURE = 1e-5


def newton_terms(z: Array, targets: Intervals, head: Head) -> tuple[Array, Array]:
    """δ, and a positive stand-in κ for the Hessian's diagonal, each shaped like z.

    κ is what the second derivative would be on average, were π held fixed. The
    small constants keep steps short for a component that owns almost no row.
    """
    _, delta = head.error(z, targets)
    hessian = np.empty_like(delta)
    first, second = head.layout.split(delta), head.layout.split(hessian)
    alpha = softmax(head.layout.split(z).logits)[0]
    pi = np.maximum(alpha - first.logits, 0)[:, None]  # since δ = α − π
    second.logits[:] = alpha * (1 - alpha) + _LEAST_LOGIT_CURVATURE
    second.log_sigma[:] = 2 * pi + 0.01
    second.mu[:] = (pi + 0.005) / head.sigma(z) ** 2
    return delta, hessian


def marginal_outputs(
    targets: Intervals, on_limit: Array, head: Head, is_transformed: bool
) -> Array:
    """Outputs (outputs, 1) that fit the targets with no inputs: the trees' start."""
    # Narrow components part sooner. But under a transform the mean rests on the upper
    # tail, which narrow ones make too light, and which is the last thing to settle.
    width, n_steps = (1.0, _TAIL_STEPS) if is_transformed else (0.7, _MARGINAL_STEPS)
    t = targets.t
    spread = max(float(np.clip(t, -OUTLIER_LIMIT, OUTLIER_LIMIT).std()), head.floor)
    z = head.start(t, on_limit, width * spread)[:, None]
    # At even ranks, so that a rare value keeps its share.
    stride = len(t) // 2000 + 1
    rows = np.argsort(t[:, 0], kind="stable")[stride // 2 :: stride]
    sample = targets.map(lambda array: array[rows].T)
    for _ in range(n_steps):
        delta, hessian = newton_terms(np.tile(z, sample.t.shape[1]), sample, head)
        z -= 0.3 * np.clip(delta.sum(axis=1) / hessian.sum(axis=1), -2, 2)[:, None]
    return z

"""Finish the intercepts of a model that stopped early."""

import numpy as np
from scipy.optimize import minimize

from helpers._estimators.parts.design import Design
from helpers._estimators.parts.head import Head
from helpers._utils.checks import Array

_MOST_STEPS = 12


def best_intercepts(head: Head, z: Array, design: Design) -> Array:
    """What to add to the outputs z of these rows, for the greatest likelihood.

    A linear model's intercept is never penalised, so its mean prediction equals the
    targets' mean. Early stopping holds back the intercepts with all else. That shows
    most where nearly all rows lie on a limit, since the loss there is flat. The widths
    are left alone: the training rows would make them too narrow.
    """
    targets = design.targets.map(lambda array: array.T.copy())
    weights = design.weights
    units = np.zeros(len(z))
    head.layout.split(units).logits[:] = 1
    head.layout.split(units).mu[:] = np.median(head.sigma(z), axis=-1)

    def objective(steps: Array) -> tuple[float, Array]:
        error, delta = head.error(z + (units * steps)[:, None], targets)
        # A weak prior, for a component that owns no row.
        return error @ weights + steps @ steps / 2, units * (delta @ weights) + steps

    options = {"maxfun": _MOST_STEPS}
    start = np.zeros(len(z))
    return (
        units
        * minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    )

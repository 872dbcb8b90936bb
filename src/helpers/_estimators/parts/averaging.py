"""The best average of two models, from their errors on held-out rows."""

import numpy as np

from helpers._utils.checks import Array


def best_weight(errors: Array, other_errors: Array) -> tuple[float, float]:
    """The other model's weight by least squares, and its standard error."""
    gap = errors - other_errors
    size = np.vdot(gap, gap) + 1e-300
    weight = float(np.vdot(errors, gap) / size)
    return weight, float(np.linalg.norm((errors - weight * gap) * gap) / size)

"""A stored linear fit, which a tree model of an earlier format adds to its centres."""

from dataclasses import dataclass

from helpers._preprocessing.inputs import Inputs
from helpers._storage.state import tagged
from helpers._utils.checks import Array


@tagged("trend")
@dataclass
class Trend:
    """Each member had its own, so it cannot be merged into the baseline."""

    inputs: Inputs
    slopes: Array  # (c, inputs)

    def predict(self, matrix: Array) -> Array:
        """The fit at each row, shape (n, c)."""
        return self.inputs.apply(matrix) @ self.slopes.T

"""Beyond the range of the training rows: carry the slope on, and grow less sure."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._estimators.parts.design import Design
from helpers._storage.state import tagged
from helpers._utils.checks import Array

# The slope at an edge is measured over this share of the training range.
_STEP_BACK = 0.25
# The slope is taken to be wrong by about this share of itself.
_SLOPE_ERROR = 0.5
_LEAST_SPAN = 4.0  # standard deviations


@tagged("training range")
@dataclass
class TrainingRange:
    """The least and greatest training value of some of the design matrix's columns.

    No model knows what lies beyond. A tree stays level there, a network goes its own
    way, and neither widens. So a row is predicted at the nearest point inside, and is
    moved on along the model's own slope towards that point. That is not done along a
    column that does not matter, or where the baseline carries its own line on.
    """

    columns: Array
    low: Array
    high: Array
    is_carried_on: Array

    @classmethod
    def learn(
        cls, matrix: Array, columns: Array, is_carried_on: Array
    ) -> "TrainingRange":
        """The range of each of the matrix's `columns` that is not constant."""
        low = np.fmin.reduce(matrix, axis=0)[columns].astype(float)
        high = np.fmax.reduce(matrix, axis=0)[columns].astype(float)
        varies = low < high
        return cls(columns[varies], low[varies], high[varies], is_carried_on[varies])

    def predict(
        self, model: Callable[[Array], Gaussians], matrix: Array, on_a_line: Array
    ) -> Gaussians:
        """`model`'s mixtures, continued. Only targets `on_a_line` are moved."""
        given = matrix[:, self.columns]
        excess = np.nan_to_num(given - np.clip(given, self.low, self.high))
        if not excess.any():
            return model(matrix)
        inside = matrix.astype(float)
        inside[:, self.columns] = np.clip(given, self.low, self.high)
        found = model(inside)
        excess *= self.is_carried_on
        distance = np.linalg.norm(
            excess / (self.high - self.low), axis=1, keepdims=True
        )
        if not len(rows := np.flatnonzero(distance)):
            return found

        distance, at_edge, behind = distance[rows], found.take(rows), inside[rows]
        behind[:, self.columns] -= _STEP_BACK * excess[rows] / distance
        slope = (at_edge.mean() - model(behind).mean()) / _STEP_BACK
        # Logarithmic far out, where a value is more likely a mistake than a trend.
        distance = 2 * np.arcsinh(distance / 2)
        shift, variance = np.zeros((2, len(matrix), found.c))
        shift[rows] = slope * distance * on_a_line
        variance[rows] = distance**2 * (
            (_SLOPE_ERROR * slope) ** 2 + at_edge.variance()
        )
        return found.shifted(shift).with_noise(variance)


@tagged("target range")
@dataclass
class TargetRange:
    """Bounds on the components of each standardised target, each shaped (c,).

    A network's ln σ goes on growing in a straight line where no training row holds it
    back: in an empty corner of the features, or in a component with next to no weight.
    """

    low: Array  # of the training targets
    high: Array
    widest: Array
    furthest: Array  # how far a centre may lie outside

    @classmethod
    def learn(cls, design: Design) -> "TargetRange | None":
        """None if rows are censored, since the truth may then lie anywhere."""
        is_unbounded = np.isinf(design.targets.offsets).any(axis=0)
        if (is_unbounded & (design.on_limit == 0)).any():
            return None
        low, high = design.targets.t.min(axis=0), design.targets.t.max(axis=0)
        span = np.maximum(high - low, _LEAST_SPAN)
        # A centre far beyond a limit only says that its point mass is certain.
        has_mass = is_unbounded.any(axis=0)
        return cls(
            low,
            high,
            np.where(has_mass, 1, 0.6) * span,
            np.where(has_mass, np.inf, span),
        )

    def apply(self, found: Gaussians) -> Gaussians:
        """A component that is too wide shrinks towards the range, centre and all."""
        is_sphere = found.scales.shape[2] < found.c
        widths = found.scales if is_sphere else found.widths()
        factors = np.minimum(
            (self.widest.max() if is_sphere else self.widest) / widths, 1
        )
        inside = np.clip(found.means, self.low, self.high)
        outside = np.clip(
            factors * (found.means - inside), -self.furthest, self.furthest
        )
        scales = found.scales * (factors[..., None] if found.full else factors)
        return Gaussians(found.weights, inside + outside, scales)

"""What a network sees of a feature matrix."""

from dataclasses import dataclass

import numpy as np

from helpers._preprocessing.scaling import centre_and_spread, soft_clip
from helpers._storage.state import tagged
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks

# The piecewise-linear encoding pays on small, narrow tables. Decorrelating pays on
# large ones; on small ones it magnifies noise.
_LARGE_TABLE = 20_000
_KNOTS_A_FEATURE, _MOST_KNOTS = 9, 150


@tagged("inputs")
@dataclass
class Inputs:
    """The standardised features, marks for missing ones, then a piecewise encoding.

    A missing number becomes its column's centre. The piecewise-linear encoding has an
    input for each knot, a quantile of one feature, which is 1 there and falls to 0 at
    the next knots. With it a network can learn what is special about a narrow range.
    """

    centre: Array
    factor: Array
    has_gaps: Array
    knots: dict[int, Array]
    decorrelation: Array | None = None

    @classmethod
    def learn(cls, matrix: Array, is_indicator: Array, *, piecewise: bool) -> "Inputs":
        """From the training matrix. Without `piecewise`, there are no knots."""
        centre, spread = np.transpose([centre_and_spread(x) for x in matrix.T])
        # Standardised, the indicator of a rare level would be huge.
        spread[is_indicator & (spread > 0)] = 1
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        n_missing = np.isnan(matrix).sum(axis=0)
        inputs = cls(centre, factor, (n_missing > 0) & (n_missing < len(matrix)), {})
        numbers = np.flatnonzero(~is_indicator & (spread > 0))
        if len(matrix) > max(_LARGE_TABLE, 100 * len(numbers)):
            sample = inputs._standardised(matrix[:: len(matrix) // _LARGE_TABLE])
            inputs.decorrelation = _decorrelation(sample, numbers)
        elif piecewise:
            inputs.knots = _knots(matrix, numbers)
        return inputs

    @property
    def n_plain(self) -> int:
        """How many inputs come before the piecewise-linear ones."""
        return len(self.centre) + int(self.has_gaps.sum())

    def apply(self, matrix: Array) -> Array:
        """The inputs, shape (n, inputs), in float32."""
        width = self.n_plain + sum(map(len, self.knots.values()))
        inputs = np.empty((len(matrix), width), np.float32)
        for rows in row_chunks(len(matrix), width):
            chunk = matrix[rows]
            parts = [self._standardised(chunk), np.isnan(chunk[:, self.has_gaps])]
            for j, knots in self.knots.items():
                ranks = np.arange(len(knots))
                position = np.interp(chunk[:, j], knots, ranks)[:, None]
                parts.append(np.fmax(1 - np.abs(position - ranks), 0))  # NaN gives 0.
            inputs[rows] = np.hstack(parts)
        return inputs

    def _standardised(self, matrix: Array) -> Array:
        clipped = soft_clip(np.nan_to_num((matrix - self.centre) * self.factor))
        return clipped if self.decorrelation is None else clipped @ self.decorrelation


def _knots(matrix: Array, columns: Array) -> dict[int, Array]:
    """Each column's knots, or none at all if they would be too many."""
    levels = np.linspace(0, 1, _KNOTS_A_FEATURE)
    knots = {
        int(j): np.unique(np.nanquantile(matrix[:, j], levels, method="nearest"))
        for j in columns
    }
    knots = {j: values for j, values in knots.items() if len(values) > 2}
    return knots if sum(map(len, knots.values())) <= _MOST_KNOTS else {}


def _decorrelation(sample: Array, columns: Array) -> Array:
    """ZCA whitening, which stretches a difference of like columns up to tenfold."""
    variances, axes = np.linalg.eigh(
        sample[:, columns].T @ sample[:, columns] / len(sample)
    )
    matrix = np.eye(sample.shape[1])
    matrix[np.ix_(columns, columns)] = axes / np.sqrt(variances + 0.01) @ axes.T
    return matrix

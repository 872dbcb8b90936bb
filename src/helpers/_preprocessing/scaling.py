"""Bring numbers to a scale near 1, undisturbed by a few outliers."""

from dataclasses import dataclass

import numpy as np

from helpers._storage.state import tagged
from helpers._utils.checks import Array

# A standardised value beyond this is an outlier.
OUTLIER_LIMIT = 6.0


def soft_clip(standard: Array) -> Array:
    """4 asinh(x / 4): nearly x for a few standard deviations, then logarithmic."""
    return 4 * np.arcsinh(standard / 4)


def centre_and_spread(column: Array) -> tuple[float, float]:
    """The mean and standard deviation, once far-out values are pulled in.

    The spread is 0 only if the column is constant.
    """
    column = column[~np.isnan(column)].astype(np.float64)
    if not len(column):
        return 0.0, 0.0
    low, middle, high = np.quantile(column, [0.1, 0.5, 0.9])
    if high > low:
        column = np.clip(column, low - (high - low), high + (high - low))
    offsets = column - middle  # Exactly 0 for a constant, whatever its size.
    return float(middle + offsets.mean()), float(offsets.std())


@tagged("scale")
@dataclass
class Scale:
    """value = centre + spread × (the standardised value), for each column."""

    centre: Array
    spread: Array

    @classmethod
    def learn(cls, targets: Array, *, shared: bool = False) -> "Scale":
        """With `shared`, all targets get one spread, so that circles stay circles."""
        centre, spread = np.transpose([centre_and_spread(t) for t in targets.T])
        if shared:
            spread = np.full_like(spread, np.sqrt(np.mean(spread**2)))
        # A constant has no spread, so its own size sets the scale.
        fallback = np.where(centre == 0, 1, np.abs(centre))
        return cls(centre, np.where(spread > 0, spread, fallback))

    def standardise(self, targets: Array) -> Array:
        """(value − centre) / spread."""
        return (targets - self.centre) / self.spread

    def restore(self, standard: Array) -> Array:
        """The inverse of `standardise`."""
        return self.centre + self.spread * standard


def safe_units(values: Array) -> Scale:
    """A scale that leaves each column alone unless its numbers are extreme.

    Tree libraries work in float32 and have fixed tolerances, so they see no
    variation in 1e9 + x or in 1e-9 × x. Only the first is centred, since a Poisson or
    gamma loss needs its targets to stay positive.
    """
    centre, spread = np.transpose([centre_and_spread(column) for column in values.T])
    is_far = np.abs(centre) > 1e4 * spread
    is_extreme = (is_far | (spread < 0.01) | (spread > 1e8)) & (spread > 0)
    return Scale(np.where(is_far, centre, 0), np.where(is_extreme, spread, 1))

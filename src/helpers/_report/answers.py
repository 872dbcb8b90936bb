"""A row's separate answers: peaks with a real valley between, and real probability."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from helpers._distributions.mixture import Mixture, observations_in
from helpers._distributions.observation.support import Support
from helpers._utils.checks import Array

# Between two answers the density falls by this share of the lower peak.
_DEPTH = 0.3
_LEAST_PROBABILITY = 0.07
# The edges of the grid's cells, in widths of the blur, from the middle of a row.
_EDGES = np.arange(-32, 33) / 2


class Answers(NamedTuple):
    """From left to right. Each of the `valleys` lies between two of the `peaks`."""

    peaks: Array
    valleys: Array
    probabilities: Array


def on_a_line(d: Mixture, y: Array) -> tuple[Mixture, Array]:
    """A circle is cut at each row's least likely value, and laid out with its y."""
    if not (period := (support := observations_in(d)[0]).period):
        return d, y
    grid = support.origin + period * np.arange(48) / 48
    smooth = Mixture(
        d.weights,
        d.means,
        np.hypot(d.scales, period / 24),
        support=Support(period=period),
    )
    cut = grid[smooth.pdf_grid(grid).argmin(axis=1)]
    means = cut[:, None] + (d.means - cut[:, None]) % period
    line = Mixture(d.weights, means, np.minimum(d.scales, period / 3))
    return line, cut + (y - cut) % period


def blur_widths(d: Mixture) -> tuple[Array, Array]:
    """Each row's middle, and a width that wipes out ripples and the gaps of a count."""
    low, high = d.interval(0.9)
    least = 0.6 * observations_in(d)[0].step or 1e-3 * np.sqrt(d.var())
    return (low + high) / 2, np.maximum((high - low) / 20, least)


def find_answers(d: Mixture) -> list[Answers]:
    """For mixtures on a line. A point mass at a limit counts as a peak."""
    middle, blur = blur_widths(d)
    edges = middle[:, None] + blur[:, None] * _EDGES
    below = np.column_stack([d.cdf(column) for column in edges.T])
    heights = gaussian_filter1d(np.diff(below), 2, mode="constant")
    centres = (edges[:, 1:] + edges[:, :-1]) / 2
    return [*map(_one_row, centres, heights, below[:, 1:])]


def _one_row(centres: Array, heights: Array, below: Array) -> Answers:
    peaks, found = find_peaks(np.r_[0, heights, 0], prominence=0)
    peaks = peaks[found["prominences"] >= _DEPTH * heights[peaks - 1]] - 1
    while len(peaks) > 1:
        valleys = [_lowest(heights, a, b) for a, b in pairwise(peaks)]
        probabilities = np.diff(np.r_[0, below[valleys], 1])
        if probabilities.min() >= _LEAST_PROBABILITY:
            return Answers(centres[peaks], centres[valleys], probabilities)
        peaks = np.delete(peaks, probabilities.argmin())
    return Answers(centres[[heights.argmax()]], np.empty(0), np.ones(1))


def _lowest(heights: Array, start: int, end: int) -> int:
    """The middle of the valley's floor, which may be wide."""
    between = heights[start:end]
    floor = np.flatnonzero(between <= between.min() + 1e-4)
    return start + int(floor[len(floor) // 2])

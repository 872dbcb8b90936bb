"""The sets where the density of y exceeds some height, for mixtures on a line.

Between two turning points the density is monotone and crosses a height at most once,
so the turning points are found first. Positions are latent values. Masses are kept as
logarithms of what lies outside a set, which stay accurate for one that holds nearly
everything.
"""

import numpy as np
from scipy.special import logsumexp

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.normal import log_density, log_mass, softmax
from helpers._distributions.numerics.roots import solve
from helpers._distributions.observation.observation import Observation
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks

# Where to look for turning points, in standard deviations from each centre. The valley
# beside a spike on a broad slope lies far out.
_OFFSETS = np.array([0.25, 0.5, 0.8, 1.1, 1.5, 2.0, 2.6, 3.4, 5.0, 40.0])
_OFFSETS = np.concatenate([-_OFFSETS[::-1], [0], _OFFSETS])
# With a step, a set's mass jumps with the height. Log heights this near count as one.
SAME_HEIGHT = 1e-7


def search_grid(chunk: Gaussians) -> Array:
    """For each row, latent values between which the density turns at most once."""
    n, m = chunk.weights.shape
    return (chunk.means + chunk.scales * _OFFSETS).reshape(n, m * len(_OFFSETS))


class LevelSets:
    """Those of a chunk of densities, each within its own `window`, shaped (n, 2).

    With a step, a set is the values whose density exceeds the height, and its mass is
    theirs.

    Attributes
    ----------
    turning_points : array of shape (n, k)
        Peaks and valleys in turn, whatever the window. A row with fewer than k repeats
        its last peak.
    """

    def __init__(
        self, chunk: Gaussians, observation: Observation, window: Array, grid: Array
    ) -> None:
        self.observation = observation
        self.window = window
        self.rows = np.arange(len(chunk.weights))
        # Components first, so that sums over them run along whole rows.
        self.log_alpha = chunk.log_weights().T
        self.mu = chunk.means[..., 0].T
        self.exact_sigma = chunk.scales[..., 0].T
        self.sigma = rounded_sigma(self.mu, self.exact_sigma, observation)
        self.log_sigma = np.log(self.sigma)
        self.turning_points = self._turning_points(np.sort(grid, axis=1))
        ends = np.where(np.isfinite(window), window, self.turning_points[:, [0, -1]])
        knots = np.c_[ends[:, 0], self.turning_points, ends[:, 1]]
        self.knots = np.clip(knots, window[:, :1], window[:, 1:])
        self.knot_heights = self.log_density(self.knots, self.rows[:, None])

    def _responsibilities(self, t: Array, rows: Array) -> tuple[Array, Array, Array]:
        """u, π and ln p(t)."""
        u = (t - self.mu[:, rows]) / self.sigma[:, rows]
        joint = self.log_alpha[:, rows] + log_density(u, self.log_sigma[:, rows])
        return u, *softmax(joint)

    def log_density(self, t: Array, rows: Array) -> Array:
        """ln of the density of y, at y = g(t)."""
        return self._responsibilities(t, rows)[2] - self.observation.log_slope(t)

    def _slope(self, t: Array, rows: Array) -> Array:
        """The slope of `log_density`, per local standard deviation."""
        u, pi, _ = self._responsibilities(t, rows)
        pull = pi / self.sigma[:, rows]
        slope = -(pull * u).sum(axis=0)
        if self.observation.transform:
            slope -= self.observation.transform.curvature(t)
        return slope / pull.sum(axis=0)

    def _turning_points(self, grid: Array) -> Array:
        m, n = self.mu.shape
        grid = np.pad(grid, [(0, 0), (1, 1)], "edge")
        rising = np.empty(grid.shape, bool)
        for part in row_chunks(n, 4 * m * grid.shape[1]):
            rising[part] = self._slope(grid[part], self.rows[part, None]) > 0
        rising[:, 0] = True
        rising[:, -1] = False
        rows, left = np.nonzero(rising[:, :-1] != rising[:, 1:])
        found = solve(self._slope, grid[rows, left], grid[rows, left + 1], rows)
        counts = np.bincount(rows, minlength=n)[:, None]
        first = counts.cumsum(axis=0) - counts
        return found[first + np.minimum(np.arange(counts.max(initial=1)), counts - 1)]

    def _reach(self, log_height: Array, rows: Array) -> Array:
        """How far from its centre each component's density may exceed the height."""
        mu, sigma = self.mu[:, rows], self.sigma[:, rows]
        peak = log_density(0.0, np.log(sigma)) - self.observation.log_slope(mu)
        reach = sigma * (np.sqrt(2 * np.maximum(peak - log_height, 0)) + 1)
        return reach + 2 * sigma**2 if self.observation.transform else reach

    def _edges(self, log_height: Array, rows: Array) -> tuple[Array, Array]:
        """Where each set's pieces begin and end, in order, and for which entry."""
        mu, reach = self.mu[:, rows], self._reach(log_height, rows)
        points = np.c_[(mu - reach).min(0), self.knots[rows], (mu + reach).max(0)]
        points = np.clip(points, self.window[rows, :1], self.window[rows, 1:])
        inside = np.pad(self.knot_heights[rows] > log_height[:, None], [(0, 0), (1, 1)])
        owner, left = np.nonzero(inside[:, :-1] != inside[:, 1:])

        def excess(t: Array, i: Array) -> Array:
            return self.log_density(t, rows[i]) - log_height[i]

        edges = solve(excess, points[owner, left], points[owner, left + 1], owner)
        return self._between_steps(edges), owner

    def _between_steps(self, edges: Array) -> Array:
        """Each edge moved to the middle of the two possible values on either side."""
        step, origin = self.observation.step, self.observation.origin
        if not step:
            return edges
        steps = np.floor((self.observation.from_latent(edges) - origin) / step)
        return self.observation.to_latent(origin + step * (steps + 0.5))

    def log_outside(self, log_height: Array, rows: Array) -> Array:
        """ln of the window's latent mass where the density is below the height."""
        edges, owner = self._edges(log_height, rows)
        # With the window's ends around each row's edges, the pairs are the gaps.
        counts = np.bincount(owner, minlength=len(rows)) + 2
        ends = counts.cumsum()
        bounds = np.empty(counts.sum())
        bounds[ends - counts], bounds[ends - 1] = self.window[rows].T
        bounds[np.arange(len(edges)) + 2 * owner + 1] = edges
        gap_rows = np.repeat(rows, counts // 2)
        mu, sigma = self.mu[:, gap_rows], self.exact_sigma[:, gap_rows]
        masses = log_mass((bounds[::2] - mu) / sigma, (bounds[1::2] - mu) / sigma)
        gaps = logsumexp(self.log_alpha[:, gap_rows] + masses, axis=0)
        return np.logaddexp.reduceat(gaps, (ends - counts) // 2)

    def regions(self, log_outside: Array) -> list[Array]:
        """Each row's pieces, (k, 2), given ln of the most mass to leave outside."""
        if not len(self.rows):
            return []
        # Below this height lies less than the wanted mass, since p ≥ αφ.
        reach = 20 * self.sigma * np.sqrt(1 - log_outside)
        slopes = [self.observation.log_slope(self.mu + s * reach) for s in (-1, 1)]
        log_widths = np.log(reach) + np.maximum(*slopes)
        used = np.where(self.log_alpha > -np.inf, log_widths, -np.inf)
        lowest = log_outside - logsumexp(used, axis=0) - 5
        highest = self.knot_heights.max(axis=1)

        def excess(log_height: Array, rows: Array) -> Array:
            found = self.log_outside(log_height, rows)
            return np.maximum(found - log_outside[rows], -1e3)

        if self.observation.step:
            log_height = solve(excess, lowest, highest, self.rows, SAME_HEIGHT / 4)
            log_height -= SAME_HEIGHT
        else:
            log_height = solve(excess, lowest, highest, self.rows)
        # Just under the top at the most, so that no region is empty.
        log_height = np.minimum(log_height, np.nextafter(highest, -np.inf))
        edges, owner = self._edges(log_height, self.rows)
        n_pieces = np.bincount(owner, minlength=len(self.rows)) // 2
        return np.split(edges.reshape(-1, 2), n_pieces.cumsum()[:-1])


def rounded_sigma(mu: Array, sigma: Array, observation: Observation) -> Array:
    """σ with the variance of rounding added, which is step² / 12 in the units of y.

    The density at a value is then nearly in proportion to that value's probability.
    """
    if not observation.step:
        return sigma
    latent_step = observation.step * np.exp(-observation.log_slope(mu))
    return np.hypot(sigma, latent_step / 12**0.5)

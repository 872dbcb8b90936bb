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
from helpers._distributions.numerics.roots import newton, solve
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
    # They lie on multiples of a power of two, so that like components share them.
    spacing = chunk.scales * np.maximum(np.abs(_OFFSETS), 1) / 4
    spacing = np.ldexp(1.0, np.frexp(spacing * 0.5**0.5)[1])
    points = np.round((chunk.means + chunk.scales * _OFFSETS) / spacing) * spacing
    return points.reshape(n, m * len(_OFFSETS))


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
        self.log_alpha = chunk.log_weights().T.copy()
        self.mu = chunk.means[..., 0].T.copy()
        self.exact_sigma = chunk.scales[..., 0].T.copy()
        self.sigma = rounded_sigma(self.mu, self.exact_sigma, observation)
        self.inverse_sigma = 1 / self.sigma
        self.log_spreads = np.log(self.sigma) - self.log_alpha  # ln (σ / α)
        grid, heights, is_rising = self._on_grid(np.sort(grid, axis=1))
        self.turning_points = self._turning_points(grid, is_rising)

        # The density is monotone between knots, which lie within the window.
        ends = np.where(np.isfinite(window), window, self.turning_points[:, [0, -1]])
        added = np.clip(np.c_[ends, self.turning_points], window[:, :1], window[:, 1:])
        added_heights = self.log_density(added, self.rows[:, None])
        is_inside = (window[:, :1] < grid) & (grid < window[:, 1:])
        knots = np.c_[added, np.where(is_inside, grid, added[:, :1])]
        heights = np.c_[
            added_heights, np.where(is_inside, heights, added_heights[:, :1])
        ]
        order = knots.argsort(axis=1, kind="stable")
        self.knots = np.take_along_axis(knots, order, axis=1)
        self.knot_heights = np.take_along_axis(heights, order, axis=1)

    def _responsibilities(self, t: Array, rows: Array) -> tuple[Array, Array, Array]:
        """u, π and ln p(t)."""
        u = (t - self.mu.take(rows, 1)) * self.inverse_sigma.take(rows, 1)
        joint = log_density(u, self.log_spreads.take(rows, 1))
        # exp is many times slower where it underflows.
        return u, *softmax(np.maximum(joint, joint.max(axis=0) - 600, out=joint))

    def log_density(self, t: Array, rows: Array) -> Array:
        """ln of the density of y, at y = g(t)."""
        return self._responsibilities(t, rows)[2] - self.observation.log_slope(t)

    def _height_and_slope(self, t: Array, rows: Array) -> tuple[Array, Array]:
        """`log_density`, and its derivative."""
        u, pi, log_p = self._responsibilities(t, rows)
        slope = -np.einsum("mp,mp,mp->p", pi, u, self.inverse_sigma.take(rows, 1))
        if self.observation.transform:
            slope -= self.observation.transform.curvature(t)
        return log_p - self.observation.log_slope(t), slope

    def _on_grid(self, grid: Array) -> tuple[Array, Array, Array]:
        """Each row's distinct points, their log densities, and where those rise.

        A row with fewer points than the others repeats its last.
        """
        is_new = np.diff(grid, prepend=-np.inf) > 0
        points, owners = grid[is_new], np.nonzero(is_new)[0]
        parts = row_chunks(len(points), 16 * len(self.mu))
        heights, slopes = np.hstack(
            [self._height_and_slope(points[k], owners[k]) for k in parts]
        )
        # A cell that climbs far less than its ends' slopes suggest may hide two turns
        # (Fritsch and Carlson's condition), so it is cut into eight.
        widths, ends = np.diff(points), slopes[1:] + slopes[:-1]
        is_doubtful = 3 * np.diff(heights) * np.sign(ends) < abs(ends) * widths
        is_doubtful &= (slopes[1:] * slopes[:-1] > 0) & (owners[1:] == owners[:-1])
        cells = np.flatnonzero(is_doubtful)
        added = (
            points[cells, None] + widths[cells, None] * np.arange(1, 8) / 8
        ).ravel()
        after = cells.repeat(7)
        found = added, owners[after], *self._height_and_slope(added, owners[after])
        points, owners, heights, slopes = (
            np.insert(old, after + 1, new)
            for old, new in zip((points, owners, heights, slopes), found, strict=True)
        )
        places = _padded(np.bincount(owners, minlength=len(grid)))
        return points[places], heights[places], slopes[places] > 0

    def _turning_points(self, grid: Array, is_rising: Array) -> Array:
        grid = np.pad(grid, [(0, 0), (1, 1)], "edge")
        is_rising = np.pad(is_rising, [(0, 0), (1, 1)], constant_values=(True, False))
        rows, left = np.nonzero(is_rising[:, :-1] != is_rising[:, 1:])
        low, high = grid[rows, left], grid[rows, left + 1]

        def slope(t: Array, i: Array) -> Array:  # across the bracket, in any unit
            return self._height_and_slope(t, rows[i])[1] * (high - low)[i]

        found = solve(slope, low, high, np.arange(len(rows)))
        return found[_padded(np.bincount(rows, minlength=len(grid)))]

    def _reach(self, log_height: Array, rows: Array) -> Array:
        """How far from its centre each component's density may exceed the height."""
        mu, sigma = self.mu[:, rows], self.sigma[:, rows]
        peak = log_density(0.0, np.log(sigma)) - self.observation.log_slope(mu)
        reach = sigma * (np.sqrt(2 * np.maximum(peak - log_height, 0)) + 1)
        return reach + 2 * sigma**2 if self.observation.transform else reach

    def _edges(self, log_height: Array, rows: Array) -> tuple[Array, Array, Array]:
        """The ends of the sets' pieces in order, their entries, and their slopes."""
        mu, reach = self.mu[:, rows], self._reach(log_height, rows)
        points = np.c_[(mu - reach).min(0), self.knots[rows], (mu + reach).max(0)]
        points = np.clip(points, self.window[rows, :1], self.window[rows, 1:])
        excesses = self.knot_heights[rows] - log_height[:, None]
        excesses = np.pad(excesses, [(0, 0), (1, 1)], constant_values=-1)
        inside = excesses > 0
        owner, left = np.nonzero(inside[:, :-1] != inside[:, 1:])
        within, beyond = left + ~inside[owner, left], left + inside[owner, left]
        above, below = points[owner, within], points[owner, beyond]
        share = excesses[owner, within] / (
            excesses[owner, within] - excesses[owner, beyond]
        )
        slopes = np.full(len(owner), np.inf)  # An edge at the window's end stays.

        def excess(t: Array, i: Array) -> tuple[Array, Array]:
            heights, slopes[i] = self._height_and_slope(t, rows[owner[i]])
            return heights - log_height[owner[i]], slopes[i]

        edges = newton(excess, below, above, above + share * (below - above))
        return self._between_steps(edges), owner, slopes

    def _between_steps(self, edges: Array) -> Array:
        """Each edge moved to the middle of the two possible values on either side."""
        step, origin = self.observation.step, self.observation.origin
        if not step:
            return edges
        steps = np.floor((self.observation.from_latent(edges) - origin) / step)
        return self.observation.to_latent(origin + step * (steps + 0.5))

    def log_outside(self, log_height: Array, rows: Array) -> Array:
        """ln of the window's latent mass where the density is below the height."""
        edges, owner, _ = self._edges(log_height, rows)
        return self._log_gaps(edges, owner, rows)

    def _log_gaps(self, edges: Array, owner: Array, rows: Array) -> Array:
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

        def excess(log_height: Array, rows: Array) -> tuple[Array, Array]:
            edges, owner, slopes = self._edges(log_height, rows)
            found = self._log_gaps(edges, owner, rows)
            # As the height rises, each edge moves by 1 / slope, past its own density.
            with np.errstate(all="ignore"):
                log_shares = (log_height - found)[owner] + self.observation.log_slope(
                    edges
                )
                rates = np.bincount(owner, np.exp(log_shares) / abs(slopes), len(rows))
            return np.maximum(found - log_outside[rows], -1e3), rates

        if self.observation.step:  # The mass moves in jumps, and has no slope.
            precision = SAME_HEIGHT / 4
            log_height = solve(
                lambda *at: excess(*at)[0], lowest, highest, self.rows, precision
            )
            log_height -= SAME_HEIGHT
        else:
            start = np.clip(self._rough_heights(log_outside), lowest, highest)
            log_height = newton(excess, lowest, highest, start)
        # Just under the top at the most, so that no region is empty.
        log_height = np.minimum(log_height, np.nextafter(highest, -np.inf))
        edges, owner, _ = self._edges(log_height, self.rows)
        n_pieces = np.bincount(owner, minlength=len(self.rows)) // 2
        return np.split(edges.reshape(-1, 2), n_pieces.cumsum()[:-1])

    def _rough_heights(self, log_outside: Array) -> Array:
        """A first guess for `regions`, with each knot as one mass."""
        log_p = self.knot_heights + self.observation.log_slope(self.knots)
        masses = np.exp(log_p) * np.gradient(self.knots, axis=1)
        order = self.knot_heights.argsort(axis=1)
        below = np.take_along_axis(masses, order, axis=1).cumsum(axis=1)
        n_below = (below[:, :-1] < np.exp(log_outside)[:, None]).sum(axis=1)
        # Between two knots' heights, since at a turning point's the slope is infinite.
        places = np.maximum(n_below[:, None] - [0, 1], 0)
        either = np.take_along_axis(order, places, axis=1)
        return np.take_along_axis(self.knot_heights, either, axis=1).mean(axis=1)


def _padded(counts: Array) -> Array:
    """Places in a flat array of rows with these lengths. Each repeats its last."""
    firsts = (counts.cumsum() - counts)[:, None]
    return firsts + np.minimum(np.arange(counts.max(initial=1)), counts[:, None] - 1)


def rounded_sigma(mu: Array, sigma: Array, observation: Observation) -> Array:
    """σ with the variance of rounding added, which is step² / 12 in the units of y.

    The density at a value is then nearly in proportion to that value's probability.
    """
    if not observation.step:
        return sigma
    latent_step = observation.step * np.exp(-observation.log_slope(mu))
    return np.hypot(sigma, latent_step / 12**0.5)

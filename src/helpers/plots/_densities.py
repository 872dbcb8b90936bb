"""Data and densities."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from numpy.typing import ArrayLike

from helpers._distributions.mixture import Mixture, observations_in
from helpers._distributions.observation.observation import Observation
from helpers._utils.checks import Array, as_numbers
from helpers.plots._style import (
    DATA,
    DENSITY_COLOURS,
    axes_or_new,
)


def plot_data(
    x: ArrayLike, t: ArrayLike, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Rows as small grey dots, x across and t up. ``style`` goes to ``scatter``."""
    ax = axes_or_new(ax)
    defaults: dict[str, Any] = {"s": 9, "alpha": 0.45, "linewidths": 0}
    if "c" not in style:
        defaults["color"] = DATA
    ax.scatter(np.asarray(x), np.asarray(t), **(defaults | style))
    ax.set(xlabel=ax.get_xlabel() or "$x$", ylabel=ax.get_ylabel() or "$t$")
    return ax


def _cells(d: Mixture, t: Array) -> Array:
    """Probability for each unit of t, shape (n, len(t))."""
    observation = observations_in(d)[0]
    half = observation.step / 2
    if half:
        inside = (observation.low - half <= t) & (t <= observation.high + half)
        return d.pdf_grid(observation.nearest(t)) / observation.step * inside
    values = d.pdf_grid(off_the_limits(t, observation))
    for limit, mass in point_masses(d).items():
        if t.min() <= limit <= t.max():
            values[:, abs(t - limit).argmin()] += mass * (len(t) - 1) / np.ptp(t)
    return values


def off_the_limits(t: Array, observation: Observation) -> Array:
    """With a limit moved just inside, where `pdf` is a density and no point mass."""
    low, high = observation.low, observation.high
    t = np.where(t == low, np.nextafter(low, high), t)
    return np.where(t == high, np.nextafter(high, low), t)


def point_masses(d: Mixture) -> dict[float, Array]:
    """For a target with no step, each row's probability of each limit that has one."""
    observation = observations_in(d)[0]
    ends = {
        observation.low: observation.truncated_low,
        observation.high: observation.truncated_high,
    }
    limits = [
        end for end, truncated in ends.items() if np.isfinite(end) and not truncated
    ]
    return {limit: d.pdf(limit) for limit in limits}


def plot_density(
    x: ArrayLike,
    t: ArrayLike,
    density: Mixture | ArrayLike,
    *,
    vmax: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """p(t | x) in shades of blue, over a grid of x (across) and t (up).

    ``density`` is a ``Mixture`` with a row for each x, or an array of shape
    (len(x), len(t)). The shade follows the square root of the density, so that low
    ridges show, and is darkest from ``vmax`` on. With a step, each value's probability
    fills its cell. A point mass at a limit is spread over the nearest row of
    the grid.
    """
    xs, ts = as_numbers(x, "x").ravel(), as_numbers(t, "t").ravel()
    values = (
        _cells(density, ts) if isinstance(density, Mixture) else np.asarray(density)
    )
    if values.shape != (len(xs), len(ts)):
        raise ValueError(
            f"The density has shape {values.shape}, but the grid has {len(xs)} values "
            f"of x and {len(ts)} of t. Give it one row for each x."
        )
    ax = axes_or_new(ax)
    if vmax is None:
        vmax = float(np.quantile(values.max(axis=1), 0.9))
    norm = PowerNorm(0.5, 0, vmax)
    ax.pcolormesh(
        xs, ts, values.T, cmap=DENSITY_COLOURS, norm=norm, rasterized=True, zorder=0
    )
    ax.set(xlabel="$x$", ylabel="$t$")
    return ax

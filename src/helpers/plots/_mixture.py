"""One row's distribution: a density as a curve, atoms as bars, a circle as a circle."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from helpers._distributions.mixture import Mixture, check_mixture, observations_in
from helpers._distributions.observation.observation import Observation
from helpers._utils.checks import Array, as_numbers
from helpers.plots._densities import off_the_limits, point_masses
from helpers.plots._style import COMPONENTS, MEAN, MIXTURE, axes_or_new

# More values than this are drawn as a curve, since their bars would merge.
_MOST_BARS = 400


def _grid(d: Mixture, observation: Observation, given: ArrayLike | None) -> Array:
    """The values to draw. With a step, they are possible ones."""
    if given is not None:
        t = as_numbers(given, "grid")
    elif observation.period:
        t = observation.origin + np.linspace(0, observation.period, 721)
    else:
        (low,), (high,) = d.interval(0.995)
        margin = max((high - low) / 10, observation.step) or 1
        t = np.linspace(low - margin, high + margin, 600)
    if observation.step:
        return np.unique(
            observation.nearest(np.linspace(t.min(), t.max(), 2 * _MOST_BARS))
        )
    return t if observation.period else np.clip(t, observation.low, observation.high)


def _draw_point_masses(d: Mixture, t: Array, ax: Axes) -> None:
    """A probability is no density, so its bar is a share of the axes' height."""
    label: str | None = "probability of the limit"
    for limit, (mass,) in point_masses(d).items():
        if limit in t and mass >= 0.005:
            side = -1 if limit == observations_in(d)[0].low else 1
            width, across = (np.ptp(t) or 1) / 30, ax.get_xaxis_transform()
            x = limit + side * width / 2
            ax.bar(x, 0.9 * mass, width, color=MIXTURE, transform=across, label=label)
            ax.text(
                x,
                0.9 * mass + 0.01,
                f"{mass:.0%}",
                ha="center",
                va="bottom",
                transform=across,
            )
            label = None


def _style_circle(ax: Any, observation: Observation, top: float) -> None:
    """Clockwise from the top, as on a compass or a clock, and outwards from a ring."""
    shares = np.arange(8) / 8
    values = observation.nearest(observation.origin + shares * observation.period)
    angles = 2 * np.pi * (values - observation.origin) / (observation.period or 1)
    ax.set_theta_zero_location("N")
    ax.set_theta_direction(-1)
    ax.set_xticks(angles, [f"{value:.3g}" for value in values])
    ax.set(ylim=(0, 1.05 * top), rorigin=-0.7 * top, yticks=[])


def plot_mixture(
    distribution: Mixture,
    *,
    grid: ArrayLike | None = None,
    components: bool = False,
    level: float | None = None,
    mean: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """One row's distribution, for a scalar target. Each part has a label for a legend.

    ``components`` adds each αφ, ``level`` shades that highest-density region, and
    ``mean`` marks the mean. ``grid`` is the values of t, by default those that span
    nearly all of the mass. Counts and point masses are bars. A target with a
    period is drawn round a circle, unless ``ax`` is given and is not polar.
    """
    if len(d := check_mixture(distribution)) != 1:
        raise ValueError(f"The mixture has {len(d)} rows. Choose one, as in d[0].")
    observation = observations_in(d)[0]
    if ax is None and observation.period:
        ax = plt.subplots(layout="constrained", subplot_kw={"polar": True})[1]
    t, ax = _grid(d, observation, grid), axes_or_new(ax)

    def inside(values: Array) -> Array:
        return values if observation.step else off_the_limits(values, observation)

    polar = ax.name == "polar" and bool(observation.period)
    rate, start = (
        (2 * np.pi / (observation.period or 1), observation.origin) if polar else (1, 0)
    )
    bars = bool(observation.step) and len(t) <= _MOST_BARS
    name = "probability" if observation.step else "density"

    def fill(values: Array, heights: Array, **style: Any) -> None:
        if bars:
            width = rate * observation.step * (0.8 if len(t) < 80 else 1)
            ax.bar(rate * (values - start), heights, width, lw=0, **style)
        else:
            ax.fill_between(rate * (values - start), heights, lw=0, **style)

    p = d.pdf_grid(inside(t))[0]
    if bars:
        fill(t, p, color=MIXTURE, alpha=0.35 if components or level else 1, label=name)
    else:
        ax.plot(rate * (t - start), p, color=MIXTURE, label=name)
    if components:
        shares = np.zeros((len(t), d.weights.shape[1]))
        shares[p > 0] = d[np.zeros((p > 0).sum(), int)].responsibilities(
            inside(t)[p > 0]
        )
        for i, share in enumerate(shares.T):
            colour = COMPONENTS[i % len(COMPONENTS)]
            fill(t, share * p, color=colour, alpha=0.5, label=f"component {i + 1}")
    if level is not None:
        for i, (low, high) in enumerate(d.hdr(level)[0]):
            piece = np.clip(np.linspace(low, high, 200), t.min(), t.max())
            piece = t[(low <= t) & (t <= high)] if observation.step else piece
            if len(piece):
                label = None if i else f"{100 * level:g}% region"
                heights = d.pdf_grid(inside(piece))[0]
                fill(
                    piece, heights, color=MIXTURE, alpha=1 if bars else 0.2, label=label
                )
    if mean:
        ax.axvline(rate * (d.mean().item() - start), color=MEAN, label="mean")
    if polar:
        _style_circle(ax, observation, p.max())
        return ax
    ax.set(xlabel="$t$" if observation.is_plain else "$y$", ylabel=name)
    ax.set_ylim(bottom=0, auto=None)
    if bars and (t % 1 == 0).all():
        ax.locator_params("x", integer=True)
    if not observation.step:
        _draw_point_masses(d, t, ax)
    return ax

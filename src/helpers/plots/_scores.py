"""Scores and calibration."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.stats import binom
from sklearn.utils.validation import check_is_fitted

from helpers._distributions.mixture import Mixture, check_mixture
from helpers._estimators.any_model import unwrapped
from helpers._evaluation.calibration import FALSE_ALARMS
from helpers._evaluation.scores import log_mass_beyond
from helpers._tables.amounts import with_censoring
from helpers._utils.checks import check_choice, check_count
from helpers._utils.random import Seed
from helpers.plots._style import (
    DATA,
    MIXTURE,
    TREE,
    TRUTH,
    axes_or_new,
    legend_above,
    name_rows,
)

_BASELINES = {"Linear regression", "Constant Gaussian"}
_AXIS_LABELS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "$R^2$",
    "crps": "CRPS",
    "log_score": "log score (nats)",
    "fit_seconds": "seconds to fit",
}


def plot_comparison(
    scores: pd.DataFrame, column: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """One column of a comparison of models, with a large dot for each mean.

    A table made with ``per_fold=True`` also shows each fold as a small dot.
    Otherwise a bar spans one standard deviation each way, if the table has it.
    ``column`` is by default "rmse", or the first one if there is no such.
    """
    column = column or ("rmse" if "rmse" in scores else scores.columns[0])
    values, ax = scores[check_choice(column, "column", list(scores))], axes_or_new(ax)
    names = values.index.unique(0)
    for y, name in enumerate(names):
        colour = MIXTURE if "log_score" in scores else TREE
        colour = DATA if name in _BASELINES else colour
        folds = np.atleast_1d(values[name])
        spread = scores[f"{column}_std"][name] if f"{column}_std" in scores else None
        ax.plot(
            folds, np.full(len(folds), y), "o", color=colour, ms=5, alpha=0.45, mew=0
        )
        ax.errorbar(
            folds.mean(), y, xerr=spread, fmt="D", color=colour, ms=7, mec=TRUTH
        )
    name_rows(ax, names)
    on = f", on {scores.columns.name}" if scores.columns.name else ""
    ax.set_xlabel(f"{_AXIS_LABELS.get(column, column)}{on}")
    ax.grid(axis="y", color="#e6e6e6")
    return ax


def plot_learning_curve(model: Any, *, ax: Axes | None = None) -> Axes:
    """A fitted network's loss on training and held-out rows, step by step."""
    model = unwrapped(model).estimator
    check_is_fitted(model)
    if not hasattr(model, "learning_curve_"):
        raise TypeError(
            f"A {type(model).__name__} keeps no loss for each step. Pass an "
            "MDNRegressor or a PlainMDN; from a blend, model.estimators_['Network']. "
            "For any model's score by the number of rows, use scikit-learn's "
            "learning_curve with scoring=helpers.crps_scorer."
        )
    curve, ax = model.learning_curve_, axes_or_new(ax)
    ax.plot(curve["training"], "--", color=DATA, label="training rows")
    if "validation" in curve and curve["validation"].notna().any():
        ax.plot(curve["validation"], color=MIXTURE, label="held-out rows")
    ax.set(xlabel="step", ylabel="loss (nats)")
    legend_above(ax)
    return ax


def plot_pit(
    distribution: Mixture,
    t: ArrayLike,
    *,
    bins: int = 10,
    censored: ArrayLike | None = None,
    random_state: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """A histogram of the probability integral transform, F(t | x).

    A calibrated model gives a flat one: each bar stays inside the grey band 95
    times in 100. A U shape means overconfidence, and a hump the reverse. At counts,
    limits and ``censored`` rows it is randomised, as by ``Mixture.pit``.
    """
    t, censored = with_censoring(t, censored)
    pit = check_mixture(distribution).pit(
        t, censored=censored, random_state=random_state
    )
    bins, ax = check_count(bins, "bins"), axes_or_new(ax)
    ax.hist(
        pit, bins, range=(0, 1), density=True, color=MIXTURE, alpha=0.75, ec="white"
    )
    low, high = np.array(binom.interval(0.95, len(pit), 1 / bins)) * bins / len(pit)
    ax.axhspan(low, high, color=DATA, alpha=0.3, lw=0)
    ax.axhline(1, color=TRUTH, lw=1, ls="--")
    ax.set(xlim=(0, 1), xlabel="PIT", ylabel="density")
    return ax


def plot_coverage(
    distribution: Mixture,
    t: ArrayLike,
    *,
    region: str = "central",
    censored: ArrayLike | None = None,
    color: str = MIXTURE,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of targets that regions cover, against the level that they state.

    Below the diagonal, the regions are too small. Counts and point masses lift the
    curve above it. ``region`` and ``censored`` are as for ``coverage``.
    """
    needed = np.sort(-np.expm1(log_mass_beyond(distribution, t, region, censored)))
    levels, ax = np.linspace(0, 1, 101), axes_or_new(ax)
    ax.plot(levels, levels, color=TRUTH, lw=1, ls="--")
    covered = np.searchsorted(needed, levels, side="right") / len(needed)
    ax.plot(levels, covered, color=color, label=label)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="stated level", ylabel="share covered")
    return ax


def plot_calibration(
    table: pd.DataFrame, column: str = "coverage", *, ax: Axes | None = None
) -> Axes:
    """Each group's "coverage" or "bias", from ``calibration``.

    A group that is off has a cross, whether its coverage or its bias is the cause. The
    dashes mark what a right model would give. A grey bar spans the coverages that
    chance can give, among this many groups.
    """
    values = table[check_choice(column, "column", ["coverage", "bias"])].to_numpy()
    if ax is None:
        size = 6.4, max(1.3 + 0.25 * len(table), 2)
        ax = plt.subplots(figsize=size, layout="constrained")[1]
    places, is_off = np.arange(len(table)), table["is_off"].to_numpy()
    if column == "coverage":
        if "level" not in table.attrs:
            raise ValueError("The table has lost its level. Set table.attrs['level'].")
        level, n = table.attrs["level"], table["rows"].to_numpy()
        by_chance = 1 - FALSE_ALARMS / (2 * len(table))
        low, high = np.array(binom.interval(by_chance, n, level)) / n
        ax.hlines(places, low, high, DATA, lw=7, alpha=0.3, label="chance")
        ax.set_xlabel(f"share that the {100 * level:g}% interval held")
    else:
        level = 0
        ax.set_xlabel("prediction less the truth, on average")
    ax.axvline(level, color=TRUTH, lw=1, ls="--")
    ax.plot(values[~is_off], places[~is_off], "o", color=MIXTURE, label="not off")
    ax.plot(
        values[is_off],
        places[is_off],
        "X",
        color=TRUTH,
        ms=9,
        label="off, in coverage or bias",
    )
    is_pair = isinstance(table.index, pd.MultiIndex)
    name_rows(ax, [f"{k} = {v}" for k, v in table.index] if is_pair else table.index)
    legend_above(ax)
    return ax

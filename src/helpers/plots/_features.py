"""What the features do to a prediction."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter

from helpers._utils.checks import check_choice, check_count
from helpers.plots._style import (
    MEAN,
    MIXTURE,
    TREE,
    TRUTH,
    as_typed,
    axes_or_new,
    legend_above,
    name_rows,
)

_IMPORTANCES = {
    "gain": "share of the reduction in loss",
    "permutation": "rise in RMSE when shuffled",
    "log_score": "rise in the log score when shuffled (nats)",
    "mean": "how far it moves the mean",
    "spread": "how far it moves the interval's width",
}


def plot_explanation(
    effects: pd.DataFrame,
    column: str = "median",
    *,
    top: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """The cells of one row that move its "median" or "width" most, from ``explain``."""
    if (n_rows := effects["row"].nunique()) != 1:
        raise ValueError(
            f"These are {n_rows} rows' effects. Give explain(model, X[:1])."
        )
    values = effects[check_choice(column, "column", ["median", "width"])].to_numpy()
    order = np.argsort(-abs(values), kind="stable")[: check_count(top, "top")]
    ax = axes_or_new(ax)
    ax.barh(range(len(order)), values[order], 0.7, color=MIXTURE)
    ax.axvline(0, color=TRUTH, lw=1)
    cells = effects.iloc[order][["column", "value"]].itertuples(index=False)
    name_rows(
        ax,
        [f"{k} = {v:.6g}" if isinstance(v, float) else f"{k} = {v}" for k, v in cells],
    )
    ax.set_xlabel(f"effect on the {column}, against a typical value")
    return ax


def plot_importances(
    importances: pd.Series, *, top: int = 10, color: str = TREE, ax: Axes | None = None
) -> Axes:
    """Bars for the ``top`` largest values from ``feature_importances``."""
    if not isinstance(importances, pd.Series):
        raise TypeError("Give one Series of importances, such as table['spread'].")
    largest, ax = importances.nlargest(check_count(top, "top")), axes_or_new(ax)
    ax.barh(range(len(largest)), largest, color=color)
    name_rows(ax, largest.index)
    ax.set_xlabel(_IMPORTANCES.get(str(importances.name), "importance"))
    return ax


def plot_effects(
    effects: pd.DataFrame, column: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """How one feature moves the mean and the width, from ``feature_effects``.

    Both are drawn as changes from their averages, so that their sizes can be compared.
    ``column`` chooses "mean" or "width" alone, which is then drawn as it is.
    """
    styles = {"mean": (MEAN, "o", "mean"), "width": (MIXTURE, "s", "interval's width")}
    chosen = [check_choice(column, "column", styles)] if column else list(styles)
    values = effects[chosen] if column else effects[chosen] - effects[chosen].mean()
    label = styles[column][2] if column else "change from its average"
    has_labels, ax = effects.index.dtype.kind not in "iufM", axes_or_new(ax)
    for name in chosen:
        colour, marker, legend = styles[name]
        style: Any = {"color": colour, "marker": marker, "ms": 5, "label": legend}
        if has_labels:
            ax.plot(values[name].to_numpy(), range(len(values)), ls="", **style)
        else:
            ax.plot(values.index, values[name].to_numpy(), **style)
            if values.index.hasnans:
                at_gap = values[name].iloc[-1]
                ax.axhline(
                    at_gap, color=colour, lw=1, ls=":", label="where it is empty"
                )
    if has_labels:
        name_rows(ax, effects.index)
        ax.grid(axis="y", color="#e6e6e6")
    elif effects.index.dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    labels = [str(effects.index.name), label]
    ax.set_xlabel(labels[has_labels], **as_typed())
    ax.set_ylabel(labels[not has_labels], **as_typed())
    if not column:
        legend_above(ax, 2)
    return ax

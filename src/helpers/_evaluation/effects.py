"""Accumulated local effects (Apley and Zhu, 2020) on the mean and on the width."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from helpers._estimators.any_model import Unwrapped, density_within
from helpers._evaluation.summaries import Summaries
from helpers._tables.schema import Table, check_features
from helpers._utils.checks import Array, check_share

_MOST_ROWS = 5000
# The rows that are moved: this many over all the steps, and at least so many in each.
_ROWS_IN_ALL, _ROWS_A_STEP = 400, 40
_MOST_LEVELS = 20
_LEAST_SHARE = 0.01  # of the rows, for a value or a gap to have an effect of its own
# A date has more points than a number, so that its seasons show.
_N_POINTS, _N_DATES = 9, 37


def as_rows(X: Any) -> Any:
    """X as a DataFrame or a dense array."""
    return X.plain() if isinstance(X, Table) else check_features(X)


def sampled(X: Any, seed: int) -> tuple[Any, Array]:
    """Enough rows of X, in random order, and their positions."""
    X = as_rows(X)
    rows = np.random.default_rng(seed).permutation(len(X))[:_MOST_ROWS]
    return (X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]), rows


def column_names(X: Any) -> list[Any]:
    """A DataFrame's own, or x0, x1, …"""
    is_frame = isinstance(X, pd.DataFrame)
    return list(X.columns) if is_frame else [f"x{j}" for j in range(X.shape[1])]


def with_cells(X: Any, rows: Array, j: int, donors: Array) -> Any:
    """These rows of X, with column j taken from the rows `donors`."""
    if isinstance(X, pd.DataFrame):
        changed = X.iloc[rows].reset_index(drop=True)
        changed.isetitem(j, X.iloc[donors, j].array)
    else:
        changed = X[rows]
        changed[:, j] = X[donors, j]
    return changed


def feature_effects(
    model: Any, X: Any, feature: Any, *, level: float = 0.9, target: Any = None
) -> pd.DataFrame:
    """Which way one feature moves the mean, and the width of the interval.

    These are accumulated local effects. Each row moves only between the two quantiles
    on either side of it, and the average changes are added up. So a feature is not
    blamed for another that is correlated with it, and no row is made that is unlike the
    real ones, such as a large house with one room. A label is set against the commonest
    one. The effects describe the model, not causes.

    Parameters
    ----------
    model : fitted density model
        Pipelines, searches and a ``TransformedTargetRegressor`` are looked through.
    X : DataFrame or array
        Rows like those that the model will meet. Up to 5,000 give the quantiles, and
        about 400 of them are moved, so an effect is an estimate.
    feature : name or position
        One of the columns of ``X``.
    level : float
        The share of the probability that the central interval holds.
    target : name or position, optional
        Which one, if the model has several.

    Returns
    -------
    DataFrame
        Indexed by the feature's values: quantiles from 5% to 95%, or its 20 commonest
        labels. A value that most rows have stands beside the quantiles of the rest. If
        there are gaps, a last line is for those. ``mean`` and ``width`` are in the
        target's units, and are averages over the other features.
        ``plots.plot_effects`` draws them.
    """
    X, _ = sampled(X, 0)
    names = column_names(X)
    if feature in names:
        feature = names.index(feature)
    elif feature not in range(len(names)):
        raise ValueError(f"X has no column {feature!r}. Choose one of {names}.")
    level = check_share(level, "level")
    found = local_effects(density_within(model), X, feature, level, target)
    if found.empty:
        raise ValueError(f"{names[feature]!r} is empty in X. Give rows that have it.")
    return found[["mean", "width"]]


def local_effects(
    inner: Unwrapped, X: Any, j: int, level: float, target: Any
) -> pd.DataFrame:
    """`feature_effects` on `sampled` rows, with the `share` of rows at each value."""
    cells = pd.DataFrame(X).iloc[:, [j]]
    table = Table.learn(cells)
    x, (column,) = table.values[:, 0], table.schema.columns
    is_ordered = column.kind != "text" or bool(column.n_ordered)
    if column.n_ordered:
        x = np.where(x < column.n_ordered, x, np.nan)
    if np.isnan(x).all():
        return pd.DataFrame(columns=["mean", "width", "share"], dtype=float)

    # A step is some rows, and the places of the two points that they move between.
    if is_ordered:
        points = _points(x[~np.isnan(x)], column.kind)
        steps = [
            ((a <= x) & (x <= b), k, k + 1) for k, (a, b) in enumerate(pairwise(points))
        ]
        nearest = np.searchsorted((points[1:] + points[:-1]) / 2, x[~np.isnan(x)])
        counts = np.bincount(nearest)
    else:
        commonest = pd.Series(x).value_counts().iloc[:_MOST_LEVELS]
        points, counts = commonest.index.to_numpy(), commonest.to_numpy()
        steps = [(np.isin(x, points[[0, k]]), 0, k) for k in range(1, len(points))]
    examples = np.array([np.argmax(x == point) for point in points])
    if np.isnan(x).mean() >= _LEAST_SHARE:  # A gap is set against the middle value.
        middle = np.searchsorted(counts.cumsum(), counts.sum() / 2)
        steps.append((np.isnan(x), middle, len(points)))
        examples = np.r_[examples, np.isnan(x).argmax()]
        counts = np.r_[counts, np.isnan(x).sum()]
    steps = steps or [(x == points[0], 0, 0)]
    n_moved = max(_ROWS_IN_ALL // len(steps), _ROWS_A_STEP)
    chosen = [np.flatnonzero(mask)[:n_moved] for mask, _, _ in steps]
    owners = np.repeat(np.arange(len(steps)), [*map(len, chosen)])
    ends = examples[np.array([step[1:] for step in steps])[owners]]
    moved = with_cells(X, np.tile(np.concatenate(chosen), 2), j, ends.T.ravel())
    summaries = Summaries(inner, moved, level, target)

    def curve(values: Array, difference: Any) -> Array:
        before, after = np.split(values, 2)
        changes = np.bincount(owners, difference(after, before)) / np.bincount(owners)
        rises = np.zeros(len(examples))
        for change, (_, start, end) in zip(changes, steps, strict=True):
            rises[end] = rises[start] + change
        # Its height is that of the predictions, once each one's rise is taken off.
        heights = after - rises[[end for _, _, end in steps]][owners]
        height = heights[0] + difference(heights, heights[0]).mean()
        return height + rises

    return pd.DataFrame(
        {
            "mean": curve(summaries.mean(), summaries.difference),
            "width": np.maximum(curve(summaries.width(), np.subtract), 0),
            "share": counts / counts.sum(),
        },
        pd.Index(cells.iloc[examples, 0], name=column_names(X)[j]),
    )


def _points(x: Array, kind: str) -> Array:
    """The values between which rows are moved. Some row has each."""
    n_points = _N_DATES if kind == "date" else _N_POINTS
    distinct, counts = np.unique(x, return_counts=True)
    if len(distinct) <= (_MOST_LEVELS if kind == "text" else n_points):
        common = distinct[counts >= _LEAST_SHARE * len(x)]
        return common if len(common) > 1 else distinct
    if counts.max() > len(x) / 2:  # such as 0 in a column of amounts
        usual = distinct[counts.argmax()]
        return np.union1d([usual], _points(x[x != usual], kind))
    levels = np.linspace(0.05, 0.95, n_points)
    return np.unique(np.quantile(x, levels, method="nearest"))

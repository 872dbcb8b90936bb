"""Which way each important feature moves the prediction, and the width of its range."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers._distributions.mixture import observations_in
from helpers._distributions.scalar.wrapped import arc
from helpers._estimators.training_rows.rows import Rows
from helpers._tables.schema import Table
from helpers._utils.checks import Array

_MOST_FEATURES, _MOST_LEVELS, _N_ROWS = 8, 12, 40
# In nats, and as a share of the greatest.
_LEAST_IMPORTANCE, _LEAST_SHARE = 0.01, 0.02


class Effect(NamedTuple):
    """At each of the feature's `points`, the mean and the width, up to a constant.

    `kind` is the column's. A date's points are labels, such as "in March".
    """

    name: Any
    kind: str
    importance: float
    points: list[Any]
    means: Array
    widths: Array


def find_effects(
    model: Any, rows: Rows, importances: pd.Series, level: float
) -> list[Effect]:
    """Of the important features, the most important first."""
    least = max(_LEAST_IMPORTANCE, _LEAST_SHARE * importances.max())
    table, effects = rows.table, []
    order = np.random.default_rng(0).permutation(len(rows))
    for name, importance in importances[importances >= least][:_MOST_FEATURES].items():
        column = table.schema.columns[j := table.schema.names.index(name)]
        known = order[~np.isnan(table.values[order, j])]
        if column.kind == "date":
            found = _by_calendar(table.values[known, j], rows.y[known])
        elif column.kind == "text":
            found = _by_level(model, table[known], j, level)
        else:
            found = _accumulated(model, table[known], j, level)
        effects.append(Effect(name, column.kind, importance, *found))
    return effects


def _changes(
    model: Any,
    table: Table,
    j: int,
    moves: list[tuple[Array, float, float]],
    level: float,
) -> Array:
    """How the mean and the width change on average, (2, moves).

    A move is some rows, and the two values between which their column j goes.
    """
    if not moves:
        return np.zeros((2, 0))
    values = np.tile(np.concatenate([table.values[m[0]] for m in moves]), (2, 1))
    sizes = [len(rows) for rows, _, _ in moves]
    values[:, j] = np.repeat([m[1:] for m in moves], sizes, axis=0).T.ravel()
    d = model.predict_distribution(Table(table.schema, values))
    period, (low, high) = observations_in(d)[0].period, d.interval(level)
    widths = (high - low) % period if period else high - low
    before, after = np.split(np.array([d.mean(), widths]), 2, axis=1)
    changes = np.array([arc(after[0] - before[0], period), after[1] - before[1]])
    return np.add.reduceat(changes, np.cumsum([0, *sizes[:-1]]), axis=1) / sizes


def _accumulated(
    model: Any, table: Table, j: int, level: float
) -> tuple[list[Any], Array, Array]:
    """Accumulated local effects: each row moves only between the quantiles beside it.

    So no row is made that is unlike the real ones, such as a large house with one room.
    """
    x = table.values[:, j]
    points = np.unique(np.quantile(x, np.linspace(0.05, 0.95, 9), method="nearest"))
    points = points if len(points) > 1 else np.unique([x.min(), x.max()])
    moves = [
        (np.flatnonzero((a <= x) & (x <= b))[:_N_ROWS], a, b)
        for a, b in pairwise(points)
    ]
    means, widths = np.c_[
        [0, 0], _changes(model, table, j, moves, level).cumsum(axis=1)
    ]
    return points.tolist(), means, widths


def _by_level(
    model: Any, table: Table, j: int, level: float
) -> tuple[list[Any], Array, Array]:
    """Each common level against the commonest, on rows that have one of the two."""
    x = table.values[:, j]
    usual, *others = pd.Series(x).value_counts().index[:_MOST_LEVELS]
    moves = [
        (np.flatnonzero((x == usual) | (x == k))[:_N_ROWS], usual, k) for k in others
    ]
    means, widths = np.c_[[0, 0], _changes(model, table, j, moves, level)]
    labels = table.schema.columns[j].levels
    return [labels[int(k)][1:] or "empty" for k in [usual, *others]], means, widths


def _by_calendar(days: Array, y: Array) -> tuple[list[Any], Array, Array]:
    """The targets' own means, by whichever part of the date explains the most."""
    dates, targets = pd.DatetimeIndex((days * 86400).astype("M8[s]")), pd.Series(y)
    thirds = np.quantile(days, [1 / 3, 2 / 3]).searchsorted(days)
    parts = [
        np.array(["early in the data", "midway", "late in the data"])[thirds],
        "on " + dates.day_name() + "s",
        "in " + dates.month_name(),
        dates.strftime("at %H:00"),
    ]

    def explained(part: Any) -> float:
        groups = targets.groupby(np.asarray(part))
        by_chance = 3 * groups.ngroups / len(y)
        return float(groups.transform("mean").var() - by_chance * targets.var())

    means = targets.groupby(np.asarray(max(parts, key=explained))).mean()
    return list(means.index), means.to_numpy(), np.zeros(len(means))

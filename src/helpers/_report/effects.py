"""Which way each important feature moves the prediction, and the width of its range."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.effects import feature_effects
from helpers._utils.checks import Array

_MOST_FEATURES = 8
# In nats, and as a share of the greatest.
_LEAST_IMPORTANCE, _LEAST_SHARE = 0.01, 0.02


class Curve(NamedTuple):
    """The mean and the width at each point. A date's points are such as "in March"."""

    points: list[Any]
    means: Array
    widths: Array


class Effect(NamedTuple):
    """`kind` is the column's. A date has a curve for each part of it that matters."""

    name: Any
    kind: str
    importance: float
    curves: list[Curve]


def find_effects(
    model: Any, rows: Rows, importances: pd.Series, level: float
) -> list[Effect]:
    """Of the important features, the most important first."""
    least = max(_LEAST_IMPORTANCE, _LEAST_SHARE * importances.max())
    table, effects = rows.table, []
    X = table.plain()
    for name, importance in importances[importances >= least][:_MOST_FEATURES].items():
        column = table.schema.columns[j := table.schema.names.index(name)]
        if column.kind == "date":
            known = ~np.isnan(table.values[:, j])
            y = pd.Series(rows.y)
            if rows.series_column is not None:  # Its levels would hide the seasons.
                y -= y.groupby(table.values[:, rows.series_column]).transform("mean")
            curves = _by_calendar(table.values[known, j], y.to_numpy()[known])
        else:
            found = feature_effects(model, X, name, level=level)
            if column.kind == "text":
                points = found.index.astype(object).fillna("empty").tolist()
                curves = [Curve(points, *found.to_numpy().T)]
            else:
                curves = _with_gap(found, column.read(found.index.to_series()))
        effects.append(Effect(name, column.kind, importance, curves))
    return effects


def _with_gap(found: pd.DataFrame, points: Array) -> list[Curve]:
    """A number's curve, and one that sets a gap against its middle value."""
    known = found[~np.isnan(points)].to_numpy()
    curves = [Curve(points[: len(known)].tolist(), *known.T)]
    if len(known) < len(found):
        pair = np.array([np.median(known, axis=0), found.iloc[-1]])
        curves.append(Curve(["where it is given", "where it is empty"], *pair.T))
    return curves


def _by_calendar(days: Array, y: Array) -> list[Curve]:
    """The targets' own means, by each part of the date that explains some of them.

    The part that explains most is taken out first, so that a trend is no season.
    """
    dates, targets = pd.DatetimeIndex((days * 86400).astype("M8[s]")), pd.Series(y)
    thirds = np.quantile(days, [1 / 3, 2 / 3]).searchsorted(days)
    parts = {
        "trend": np.array(["early in the data", "midway", "late in the data"])[thirds],
        "week": "on " + dates.day_name() + "s",
        "year": "in " + dates.month_name(),
        "day": dates.strftime("at %H:00"),
    }

    def explained(name: str) -> float:
        groups = targets.groupby(np.asarray(parts[name]))
        by_chance = 3 * groups.ngroups / len(y)
        return float(groups.transform("mean").var() - by_chance * targets.var())

    curves: list[Curve] = []
    while parts:
        name = max(parts, key=explained)
        if curves and explained(name) < _LEAST_SHARE * y.var():
            break
        groups = targets.groupby(np.asarray(parts.pop(name)))
        means = groups.mean()
        curves.append(Curve(list(means.index), means.to_numpy(), np.zeros(len(means))))
        if name == "trend":  # Its steps would leave a slope within each third.
            targets = targets - np.polynomial.Polynomial.fit(days, targets, 2)(days)
        else:
            targets = targets - groups.transform("mean")
    return curves

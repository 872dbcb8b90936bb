"""The baseline's terms: from one column of a table to some columns of its basis."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from helpers._estimators.training_rows.rows import Rows
from helpers._preprocessing.calendar import Calendar, phase
from helpers._preprocessing.scaling import Scale
from helpers._storage.state import tagged
from helpers._utils.checks import Array

# The cost of a fit grows with the cube of the number of columns.
_MOST_KNOTS, _FEW_KNOTS, _MOST_SEASON_KNOTS = 150, 30, 6
_MOST_LEVELS, _LEVELS_IN_ALL, _MOST_DOSES = 300, 900, 12
_N_HARMONICS, _MOST_SAMPLED = 6, 20_000
# The share of the training times over which a change of slope fades away.
_FADING = 0.12


@tagged("term")
@dataclass(eq=False)
class Term:
    """Columns whose coefficients share one prior variance.

    The `kind` says what the columns and the `points` are:

    constant: one column of ones.
    line: the value, less the first point and over the second.
    gap: 1 where the value is missing.
    levels: for each point, 1 where the value equals it.
    bumps: for each point, 1 there, falling to 0 at the points beside it.
    walk: for each step from one point to the next, a ramp along that step.
    slope: for each point, a change of slope there that fades away.

    With a `period`, each column is multiplied by the sine and the cosine of each of the
    `harmonics`. So a constant gives a season, and a walk a season that wanders.
    """

    kind: str
    column: int = 0
    points: Array = field(default_factory=lambda: np.empty(0))
    period: float = 0.0
    harmonics: tuple[int, ...] = ()

    @property
    def is_walk(self) -> bool:
        """Whether it is a walk of the level, of the slope or of a season."""
        return self.kind in ("walk", "slope")

    def basis(self, values: Array) -> tuple[Array, Array]:
        """The columns, (n, m), and the variance that they leave out, (n,).

        That variance is in units of the prior's. It is 1 for an unseen level. For a
        walk it is 0 at the points, its knots, and grows between and beyond them.
        """
        x = values[:, self.column].astype(float)
        omitted = np.zeros(len(x))
        match self.kind:
            case "constant":
                columns = np.ones((len(x), 1))
            case "line":
                columns = ((x - self.points[0]) / self.points[1])[:, None]
            case "gap":
                columns = np.isnan(x)[:, None] * 1.0
            case "levels":
                columns = (x[:, None] == self.points) * 1.0
                omitted = 1 - columns.sum(axis=1)
            case "bumps":
                columns, omitted = _bumps(x, self.points)
            case "slope":
                columns, omitted = _slope_walk(x, self.points)
            case _:
                columns, omitted = _walk(x, self.points)
        if self.period:
            angles = 2 * np.pi * phase(x, self.period)[:, None] * self.harmonics
            waves = np.hstack([np.sin(angles), np.cos(angles)])
            columns = (columns[:, :, None] * waves[:, None]).reshape(len(x), -1)
            omitted = omitted * len(self.harmonics)
        return np.where(np.isnan(columns), 0, columns), np.fmax(omitted, 0)


def _bumps(x: Array, knots: Array) -> tuple[Array, Array]:
    """Departures from the level that do not last; see `Term.basis`."""
    ranks = np.arange(len(knots))
    position = np.interp(x, knots, ranks, left=-1, right=len(knots))[:, None]
    columns = np.maximum(1 - np.abs(position - ranks), 0)
    return columns, 1 - columns.sum(axis=1)


def _walk(x: Array, knots: Array) -> tuple[Array, Array]:
    """A random walk of variance 1 from its first knot to its last; see `Term.basis`."""
    span = knots[-1] - knots[0]
    lengths = np.diff(knots) / span
    along = np.clip((x[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
    beyond = np.abs((x - np.clip(x, knots.min(), knots.max())) / span)
    return along * np.sqrt(lengths), beyond + (along * (1 - along)) @ lengths


def _slope_walk(x: Array, knots: Array) -> tuple[Array, Array]:
    """Changes of slope, each of which fades away: a damped trend, as in `Term.basis`.

    A change at a knot adds 1 − exp(−h) to the level, h fading times later.
    """
    span = knots[-1] - knots[0]
    since = np.maximum(x[:, None] - knots, 0) / (_FADING * span)
    before = np.maximum(knots[0] - x, 0) / (_FADING * span)
    h = since[:, -1] + before
    omitted = _FADING * (h + 2 * np.expm1(-h) - np.expm1(-2 * h) / 2)
    columns = -np.expm1(-since[:, :-1])
    # Nothing is known of the slope that led up to the first knot.
    omitted += _FADING / 2 * np.expm1(-before) ** 2
    return columns * np.sqrt(np.diff(knots) / span), omitted


def _knots(times: Array, most: int) -> Array:
    """Up to `most` of the times, crowded towards the end, where a forecast starts."""
    times = np.unique(times)
    back = np.arange(len(times))
    if len(times) > most:
        even = np.linspace(0, len(times) - 1, 2 * most // 3)
        recent = np.geomspace(1, len(times) - 1, most // 3)
        back = np.unique(np.r_[even, recent].round().astype(int))
    return np.sort(times[-1 - back])


def common_levels(x: Array, most: int | None = None) -> Array:
    """The values that at least two rows have, commonest first."""
    counts = pd.Series(x).value_counts()
    return counts.index[counts > 1].to_numpy(float)[:most]


def _seasons(j: int, days: Array) -> list[Term]:
    """For each cycle of column j's dates: its slowest wave, and the faster ones."""
    terms, distinct = [], np.unique(days)
    for period in Calendar.learn(days).periods:
        n_places = len(np.unique(phase(distinct, period).round(3)))
        harmonics = tuple(range(1, min(n_places // 2, _N_HARMONICS) + 1))
        for own in filter(None, [harmonics[:1], harmonics[1:]]):
            terms.append(Term("constant", j, period=period, harmonics=own))
    return terms


def _slopes(j: int, times: Array, seasons: list[Term], n_knots: int) -> list[Term]:
    """A slope that changes; or none, where it could pass for a season seen once."""
    if any(np.ptp(times) < 2 * season.period for season in seasons):
        return []
    return [Term("slope", j, _knots(times, n_knots))]


def _season_walks(seasons: list[Term], days: Array) -> list[Term]:
    """A slow walk of each season that was seen at least twice."""
    terms = []
    for season in seasons:
        n_knots = min(int(np.ptp(days) / season.period), _MOST_SEASON_KNOTS)
        if n_knots > 1:
            knots = np.linspace(days.min(), days.max(), n_knots)
            terms.append(replace(season, kind="walk", points=knots))
    return terms


def choose_terms(rows: Rows, values: Array) -> tuple[list[Term], list[Term]]:
    """The terms that all rows share, and those that each series has for itself.

    `values` are the table's, with numbers on their scales and some columns added.
    """
    shared, own = [Term("constant")], [Term("constant")]
    kinds = dict(enumerate(column.kind for column in rows.table.schema.columns))
    scale = Scale.learn(values[:: len(values) // _MOST_SAMPLED + 1])
    n_series = (
        1
        if rows.series_column is None
        else len(pd.unique(values[:, rows.series_column]))
    )
    n_texts = list(kinds.values()).count("text")
    n_levels = int(np.clip(_LEVELS_IN_ALL / max(n_texts, 1), 2, _MOST_LEVELS))
    for j, x in enumerate(values.T):
        known = x[~np.isnan(x)]
        if len(known) and len(x) - len(known) > 1 and kinds.get(j) != "text":
            shared.append(Term("gap", j))
        if not len(known) or not np.ptp(known):
            continue
        if kinds.get(j) == "text":
            if j != rows.series_column:
                shared.append(Term("levels", j, common_levels(x[x >= 0], n_levels)))
            continue
        line = Term("line", j, np.array([scale.centre[j], scale.spread[j]]))
        seasons = _seasons(j, known) if kinds.get(j) == "date" else []
        shared += [line, *seasons]
        if j != rows.time_column:
            # A few values that recur, such as doses, need not lie on the line.
            doses = np.unique(known[:_MOST_SAMPLED])
            if 2 < len(doses) <= min(_MOST_DOSES, len(x) / 2):
                shared.append(Term("walk", j, doses))
            continue
        # Each shared column costs time in every series.
        n_knots = int(np.clip(_MOST_KNOTS * 100 / n_series, _FEW_KNOTS, _MOST_KNOTS))
        shared.append(Term("walk", j, _knots(known, n_knots)))
        shared += _slopes(j, known, seasons, _FEW_KNOTS) + _season_walks(seasons, known)
        # What the rows of one time, or of a few times, have in common need not last.
        if len(np.unique(known)) <= len(known) / 2:
            shared.append(Term("levels", j, np.sort(common_levels(known))[-n_knots:]))
        elif len(knots := _knots(known, n_knots)) <= len(known) / 2:
            shared.append(Term("bumps", j, knots))
        if rows.series_column is not None:
            own += [line, Term("walk", j, _knots(known, _FEW_KNOTS)), *seasons]
            own += _slopes(j, known, seasons, _FEW_KNOTS // 2)
    return shared, own

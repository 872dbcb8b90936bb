"""How far off the held-out predictions were, and how their ranges held."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers._distributions.mixture import Mixture, observations_in
from helpers._distributions.scalar.wrapped import arc
from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.calibration import calibration
from helpers._evaluation.censoring import imputed
from helpers._evaluation.scores import coverage
from helpers._utils.checks import Array

_MOST_CHECKED = 5000
_MOST_COLUMNS, _MOST_GROUPS = 8, 100


class Accuracy(NamedTuple):
    """Errors are mean absolute ones, in the target's units."""

    quoted: str  # "mean" or "median": the one number that stands for a row
    error: float
    guess: float  # one value for every row
    guess_error: float
    nearest_error: float  # of whichever of a row's answers is nearest
    widths: Array  # the 10%, 50% and 90% points of the intervals' widths
    answer_width: float  # the median one of separate answers' own intervals
    answers_coverage: float  # by those intervals
    coverage: float
    coverages: dict[float, float]  # at some other levels too
    pit_shares: Array  # of ten equal bins

    @property
    def beats_guess(self) -> bool:
        """Whether the error is clearly less than the guess's."""
        return self.error < 0.95 * self.guess_error


def measure_accuracy(
    d: Mixture,
    described: pd.DataFrame,
    y: Array,
    censored: Array,
    *,
    quoted: str,
    level: float,
    known: Array,
) -> Accuracy:
    """`described` is `describe(d, level)`. The guess comes from `known` targets."""
    period = observations_in(d)[0].period
    exact = (censored == 0) | censored.all()

    def error(predictions: Array | float) -> Array:
        return abs(arc(predictions - y[:, None], period))[exact]

    guesses = np.quantile(known, np.linspace(0, 1, 21) if period else [0.5])
    guess_errors = error(guesses).mean(axis=0)
    answers = described.filter(regex=r"^answer_\d+$").to_numpy()
    widths = (described["high"] - described["low"]).to_numpy()
    spans, is_held = answer_ranges(described, y, period)
    several = described["n_answers"].to_numpy() > 1

    some = slice(None, None, len(y) // _MOST_CHECKED + 1)
    coverages = {
        other: coverage(d[some], y[some], other, censored=censored[some])
        for other in (0.5, 0.8, 0.95)
    }
    coverages[level] = coverage(d, y, level, censored=censored)
    pit = d[some].pit(imputed(d[some], y[some], censored[some]), random_state=0)
    return Accuracy(
        quoted,
        error=float(error(described[[quoted]].to_numpy()).mean()),
        guess=float(guesses[guess_errors.argmin()]),
        guess_error=float(guess_errors.min()),
        nearest_error=float(np.nanmin(error(answers), axis=1).mean()),
        widths=np.quantile(widths % period if period else widths, [0.1, 0.5, 0.9]),
        answer_width=float(np.nanmedian(spans[several] if several.any() else spans)),
        answers_coverage=float(is_held[exact].mean()),
        coverage=coverages[level],
        coverages=dict(sorted(coverages.items())),
        pit_shares=np.histogram(pit, 10, (0, 1))[0] / len(pit),
    )


def answer_ranges(
    described: pd.DataFrame, y: Array, period: float
) -> tuple[Array, Array]:
    """The width of each answer's interval, (n, answers), and whether any holds y."""
    low, high = (
        described.filter(regex=rf"^answer_\d+_{end}$").to_numpy()
        for end in ("low", "high")
    )
    above, spans = y[:, None] - low, high - low
    if period:
        above, spans = above % period, spans % period
    return spans, ((above >= 0) & (above <= spans)).any(axis=1)


def check_groups(
    d: Mixture, rows: Rows, names: list[Any], level: float
) -> pd.DataFrame:
    """`calibration` by the first of these columns that make a few groups."""
    X, by = rows.table.plain(), {}
    for name in names:
        j = rows.table.schema.names.index(name)
        kind, values = rows.table.schema.columns[j].kind, rows.table.values[:, j]
        cells = X.iloc[:, j].reset_index(drop=True)
        if kind == "date":
            dates = pd.Series(pd.to_datetime(values, unit="D"))
            cells = dates.dt.to_period("M")
            cells = cells if cells.nunique() <= 36 else dates.dt.to_period("Y")
        if 1 < cells.nunique() <= (_MOST_GROUPS if kind in ("text", "date") else 2):
            by[name] = cells
    if not by:
        return pd.DataFrame(columns=["rows", "coverage", "bias", "log_score", "is_off"])
    some = slice(None, None, len(d) // (4 * _MOST_CHECKED) + 1)
    chosen = pd.DataFrame(by).iloc[some, :_MOST_COLUMNS]
    return calibration(
        d[some], rows.y[some], chosen, level=level, censored=rows.censored[some]
    )

"""How far off the held-out predictions were, and how their ranges held."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers._distributions.mixture import Mixture, observations_in
from helpers._distributions.scalar.wrapped import arc
from helpers._evaluation.censoring import imputed
from helpers._evaluation.scores import coverage
from helpers._utils.checks import Array

_MOST_CHECKED = 5000


class Accuracy(NamedTuple):
    """Errors are mean absolute ones, in the target's units."""

    quoted: str  # "mean" or "median": the one number that stands for a row
    error: float
    guess: float  # one value for every row
    guess_error: float
    nearest_error: float  # of whichever of a row's answers is nearest
    widths: Array  # the 10%, 50% and 90% points of the intervals' widths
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
        coverage=coverages[level],
        coverages=dict(sorted(coverages.items())),
        pit_shares=np.histogram(pit, 10, (0, 1))[0] / len(pit),
    )

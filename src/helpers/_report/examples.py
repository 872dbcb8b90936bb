"""Rows that show what the verdict found, each with its chances as bars."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from helpers._distributions.mixture import Mixture, observations_in
from helpers._distributions.scalar.wrapped import arc
from helpers._report.accuracy import answer_ranges
from helpers._report.answers import on_a_line
from helpers._report.verdict import Verdict
from helpers._utils.checks import Array

_N_BARS, _N_TRIED = 44, 25
_VISIBLE_LEAN = 0.02  # of the mean from the median, as a share of the range
_ENDS = ("", "_low", "_high", "_probability")


class Answer(NamedTuple):
    """One of a row's separate answers, with its own interval."""

    value: float
    low: float
    high: float
    probability: float


class Bars(NamedTuple):
    """The chance of each stretch between `edges`, and of each limit by itself."""

    edges: Array
    chances: Array
    point_masses: dict[float, float]

    @property
    def n_peaks(self) -> int:
        """How many peaks the eye would see, a point mass aside."""
        heights = np.r_[0, self.chances, 0]
        return len(find_peaks(heights, prominence=0.02 * heights.max())[0])


class Example(NamedTuple):
    """A held-out row. `shows` is a question of the verdict, "typical" or "certain"."""

    shows: str
    row: Any
    cells: pd.Series
    truth: float
    mean: float
    median: float
    answers: list[Answer]
    bars: Bars


def choose_examples(
    d: Mixture, described: pd.DataFrame, y: Array, censored: Array, level: float
) -> dict[str, int]:
    """For each thing that a row may show, the position of an ordinary one that does."""
    period = observations_in(d)[0].period
    width = described["high"] - described["low"]
    width = width % period if period else width
    error = abs(arc((described["median"] - y).to_numpy(), period))
    lean = abs(arc((described["mean"] - described["median"]).to_numpy(), period))
    chances = described.filter(regex="_probability$").fillna(0)
    n_answers = described["n_answers"].to_numpy()
    _, is_held = answer_ranges(described, y, period)

    def choose(fits: Array, values: Any, quantile: float) -> int:
        """Among the rows that fit, one whose value lies near that quantile."""
        rows = np.arange(len(y))
        for wanted in (fits, censored == 0, is_held):
            rows = rows[wanted[rows]] if wanted[rows].any() else rows
        distance = abs(pd.Series(np.asarray(values)[rows]).rank(pct=True) - quantile)
        near = rows[np.argsort(distance.to_numpy(), kind="stable")[:_N_TRIED]]
        near = near[: max(len(rows) // 8, 3)]
        # Neither a lucky row nor an unlucky one, and no ripple that looks like a peak.
        near = near[
            np.argsort(abs(error[near] - np.median(error[near])), kind="stable")
        ]
        ripples = [
            max(bars(d[[row]], level).n_peaks - n_answers[row], 0) for row in near
        ]
        return int(near[np.argmin(ripples)])

    single = n_answers == 1
    usual_number = np.bincount(n_answers[~single], minlength=1).argmax()
    typical = choose(single, width, 0.5)
    return {
        "predictable": typical,
        "several_answers": choose(n_answers == usual_number, -chances.max(axis=1), 0.6),
        "skewed": choose(single, lean / np.maximum(width, 1e-300), 0.7),
        "spread_varies": choose(single, width, 0.9),
        "certain": choose(single, width, 0.1),
        "typical": typical,
    }


def show_examples(
    verdict: Verdict,
    chosen: dict[str, int],
    d: Mixture,
    described: pd.DataFrame,
    y: pd.Series,
    cells: pd.DataFrame,
    level: float,
) -> list[Example]:
    """Only rows that bear out a finding, or else a typical one."""
    has_several = described["n_answers"].iloc[chosen["several_answers"]] > 1
    mean, median, low, high = described.iloc[chosen["skewed"]][
        ["mean", "median", "low", "high"]
    ]
    kinds = []
    if verdict.several_answers and has_several:
        kinds = ["several_answers"]
    elif verdict.skewed and abs(mean - median) > _VISIBLE_LEAN * (high - low):
        kinds = ["skewed"]
    if verdict.spread_varies and not verdict.several_answers:
        kinds += ["certain", "spread_varies"]

    shown = []
    for shows in kinds or ["typical"]:
        found = described.iloc[row := chosen[shows]]
        answers = [
            Answer(*(found[f"answer_{k + 1}{end}"] for end in _ENDS))
            for k in range(int(found["n_answers"]))
        ]
        given = y.index[row], cells.iloc[row], y.iloc[row]
        middle = found["mean"], found["median"]
        shown.append(Example(shows, *given, *middle, answers, bars(d[[row]], level)))
    return shown


def bars(d: Mixture, level: float) -> Bars:
    """One row's bars. A circle is cut where that row is least likely."""
    observation = observations_in(d)[0]
    step = observation.step
    line, _ = on_a_line(d, np.zeros(1))
    tail = (1 - level) / 2
    levels = [min(0.004, tail), tail, 1 - tail, max(0.98, 1 - tail), 0.996]
    low, start, end, high, far = line.quantiles(levels)[0]
    high = max(min(far, high + (high - low) / 4), high)
    if (excess := high - low - (observation.period or np.inf)) > 0:
        low, high = low + excess / 2, high - excess / 2
    width = max(high - low, 1e-9 * abs(low), 1e-300) / _N_BARS
    if step:
        origin = observation.nearest(np.zeros(1))[0]
        ends = np.array([low, start, high])
        low, start, high = origin + step * np.round((ends - origin) / step)
        low, start, high = low - step / 2, start - step / 2, high + step / 2
        width = step * np.ceil(width / step)
    elif end > start:  # The range is then a whole number of bars.
        width = (end - start) / max(round((end - start) / width), 1)
    n_before, n_after = np.ceil(np.array([start - low, high - start]) / width - 1e-6)
    edges = start + width * np.arange(-n_before, max(n_after, 1) + 1)
    below = line[np.zeros(len(edges), int)].cdf(edges)

    masses = {}
    if width != step and not observation.period:  # Else a limit has a bar of its own.
        inside = observation.high - max(step / 2, 1e-6 * width)
        at_low, at_high = line.cdf(observation.low)[0], 1 - line.cdf(inside)[0]
        at_low, at_high = (mass * (mass >= 0.01) for mass in (at_low, at_high))
        below = np.clip(below, at_low, 1 - at_high)
        masses = {observation.low: float(at_low), observation.high: float(at_high)}
    return Bars(edges, np.diff(below), {k: mass for k, mass in masses.items() if mass})

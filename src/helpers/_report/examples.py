"""Rows that show what the verdict found, each with its chances as bars."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from helpers._distributions.mixture import Mixture, observations_in
from helpers._distributions.scalar.wrapped import arc
from helpers._report.answers import on_a_line
from helpers._report.verdict import Verdict
from helpers._utils.checks import Array

_N_BARS, _N_TRIED = 44, 25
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
    d: Mixture, described: pd.DataFrame, y: Array, censored: Array
) -> dict[str, int]:
    """For each thing that a row may show, the position of an ordinary one that does."""
    period = observations_in(d)[0].period
    width = described["high"] - described["low"]
    width = width % period if period else width
    error = abs(arc((described["median"] - y).to_numpy(), period))
    lean = abs(arc((described["mean"] - described["median"]).to_numpy(), period))
    chances = described.filter(regex="_probability$").fillna(0)
    n_answers = described["n_answers"].to_numpy()
    is_held = np.zeros(len(y), bool)
    for k in range(1, chances.shape[1] + 1):
        low, high = (described[f"answer_{k}_{end}"] for end in ("low", "high"))
        above, span = (y - low).to_numpy(), (high - low).to_numpy()
        if period:
            above, span = above % period, span % period
        is_held |= (above >= 0) & (above <= span)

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
        ripples = [max(bars(d[[row]])[0].n_peaks - n_answers[row], 0) for row in near]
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
) -> list[Example]:
    """Only rows that bear out a finding, or else a typical one."""
    has_several = described["n_answers"].iloc[chosen["several_answers"]] > 1
    figures = []
    if verdict.several_answers and has_several:
        figures.append(["several_answers"])
    elif verdict.skewed:
        figures.append(["skewed"])
    if verdict.spread_varies and not verdict.several_answers:
        figures.append(["certain", "spread_varies"])

    shown = []
    for together in figures or [["typical"]]:
        rows = [chosen[shows] for shows in together]
        for shows, row, own in zip(together, rows, bars(d[rows]), strict=True):
            found = described.iloc[row]
            answers = [
                Answer(*(found[f"answer_{k + 1}{end}"] for end in _ENDS))
                for k in range(int(found["n_answers"]))
            ]
            middle = found["mean"], found["median"]
            label, truth = y.index[row], y.iloc[row]
            shown.append(
                Example(shows, label, cells.iloc[row], truth, *middle, answers, own)
            )
    return shown


def bars(d: Mixture) -> list[Bars]:
    """Each row's bars, on one axis. A circle is cut where its row is least likely."""
    observation = observations_in(d)[0]
    step = observation.step
    if observation.period and len(d) > 1:
        return [bars(d[[row]])[0] for row in range(len(d))]
    line, _ = on_a_line(d, np.zeros(len(d)))
    low, high = line.ppf(0.004).min(), line.ppf(0.98).max()
    high = min(line.ppf(0.996).max(), high + (high - low) / 4)
    if (excess := high - low - (observation.period or np.inf)) > 0:
        low, high = low + excess / 2, high - excess / 2
    width = max(high - low, 1e-9 * abs(low), 1e-300) / _N_BARS
    if step:
        origin = observation.nearest(np.zeros(1))[0]
        low, high = origin + step * np.round((np.array([low, high]) - origin) / step)
        width = step * np.ceil(width / step)
        edges = np.arange(low - step / 2, high + step / 2 + 0.999 * width, width)
    else:
        edges = low + width * np.arange(_N_BARS + 1)
    below = np.column_stack([line.cdf(edge) for edge in edges])

    masses: list[dict[float, float]] = [{} for _ in range(len(d))]
    if width != step and not observation.period:  # Else a limit has a bar of its own.
        inside = observation.high - max(step / 2, 1e-6 * width)
        at_low, at_high = line.cdf(observation.low), 1 - line.cdf(inside)
        below = np.clip(below, at_low[:, None], 1 - at_high[:, None])
        for limit, chances in [(observation.low, at_low), (observation.high, at_high)]:
            for row in np.flatnonzero(chances >= 0.01):
                masses[row][limit] = float(chances[row])
    chances = np.diff(below)
    if width != step or chances.shape[1] > 20:
        # The components' ripples mean nothing.
        chances = gaussian_filter1d(chances, 1.3)
    return [Bars(edges, *own) for own in zip(chances, masses, strict=True)]

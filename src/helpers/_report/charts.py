"""Where each part of an example's chart goes, in percent of its width and height.

The page draws it as SVG with real text, which stays legible on a phone and in Korean.
"""

from typing import NamedTuple

import numpy as np

from helpers._distributions.scalar.wrapped import arc
from helpers._report.amounts import ticks, with_unit
from helpers._report.examples import Example


class Bar(NamedTuple):
    """`is_likely` says that it lies in the row's range."""

    x: float
    width: float
    height: float
    is_likely: bool


class Chart(NamedTuple):
    """`cut_short` has the limits whose bars are too tall to be drawn in full."""

    bars: list[Bar]
    ticks: list[tuple[float, str]]
    prediction: float
    truth: float
    cut_short: dict[float, float]


def chart(
    example: Example, prediction: float, unit: str, period: float | None
) -> Chart:
    """With a margin on each side, for the labels and for a bar at a limit."""
    edges, chances, masses = example.bars
    width, middles = edges[1] - edges[0], (edges[1:] + edges[:-1]) / 2

    def on_axis(value: float) -> float:
        return float(middles.mean() + arc(value - middles.mean(), period or 0))

    marks = [on_axis(prediction), on_axis(example.truth)]
    low, high = min(edges[0], *marks, *masses), max(edges[-1], *marks, *masses)

    def x(value: float) -> float:
        return float(9 + 82 * (value - low) / (high - low))

    def is_likely(value: float) -> bool:
        slack = 1e-6 * width
        turn = period or np.inf
        return any(
            (value - answer.low + slack) % turn
            <= (answer.high - answer.low) % turn + 2 * slack
            for answer in example.answers
        )

    tallest = min(max([chances.max(), *masses.values()]), 2.5 * chances.max()) or 1
    beside = {limit: width / 2 * (-1 if limit < middles[0] else 1) for limit in masses}
    bars = [
        Bar(
            x(value + beside.get(value, 0) - 0.45 * width),
            0.9 * (x(width) - x(0)),
            100 * min(chance / tallest, 1),
            is_likely(value),
        )
        for value, chance in [*zip(middles, chances, strict=True), *masses.items()]
    ]
    longest = len(with_unit(high, unit, high - low))
    unit = unit if longest < 10 or "%" in unit else ""
    values = np.array(ticks(low, high, 4 if longest > 8 else 5 if longest > 5 else 6))
    if period and high - low > period / 2:
        values = period / 4 * np.arange(4 * low // period + 1, 4 * high // period + 1)
    if len(middles) < 7:  # They are single values, such as counts.
        values = middles
    labels = [with_unit(v % period if period else v, unit, high - low) for v in values]
    return Chart(
        bars,
        [*zip(map(x, values), labels, strict=True)],
        x(marks[0]),
        x(marks[1]),
        {limit: mass for limit, mass in masses.items() if mass > tallest},
    )

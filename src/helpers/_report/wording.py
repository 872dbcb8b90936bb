"""A report's findings in plain sentences, in the target's own unit."""

import datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers._distributions.observation.support import Support
from helpers._report.amounts import with_unit
from helpers._report.effects import Curve, Effect
from helpers._report.examples import Answer, Example
from helpers._report.findings import Findings

QUESTIONS = {
    "predictable": "Do the other columns tell anything?",
    "several_answers": "Are there several separate answers?",
    "skewed": "Do most true values fall on one side of the average?",
    "spread_varies": "Are some rows less certain than others?",
}
ANSWERS = {True: "Yes", False: "No", None: "Cannot tell"}
_SIGNS = {
    "several_answers": "some rows have separate answers",
    "skewed": "the chances are lopsided",
    "spread_varies": "some rows are less certain than others",
}
TITLES = {
    "several_answers": "A row with separate answers",
    "skewed": "A lopsided row",
    "certain": "One of the surer rows",
    "spread_varies": "One of the less sure rows",
    "typical": "A typical row",
}


class Headline(NamedTuple):
    """A question on the first screen, its short answer, and what backs that."""

    question: str
    answer: str
    detail: str


class Wording:
    """The sentences of one report."""

    def __init__(self, report: Findings) -> None:
        self.report = report
        self.accuracy = report.accuracy
        self.unit = report.units.get(report.y.name, "")
        if report.support.period == 360:
            self.unit = self.unit or "°"
        self.level = f"{100 * report.level:g}%"

    def value(self, value: float) -> str:
        """A value of the target, with as many digits as the error makes worthwhile."""
        return with_unit(value, self.unit, self.accuracy.error)

    def distance(self, value: float) -> str:
        """A difference between two values of the target."""
        text = with_unit(value, self.unit, 10 * value)
        return text.replace("%", " percentage points") if text.endswith("%") else text

    def headlines(self) -> list[Headline]:
        """The first screen."""
        return [self._one_number(), self._error(), self._range()]

    def summary(self) -> list[str]:
        """The first screen as lines of text."""
        return [f"{h.question} {h.answer}. {h.detail}" for h in self.headlines()]

    def _one_number(self) -> Headline:
        verdict, question = self.report.verdict, "Is one number enough?"
        if verdict.several_answers:
            detail = "Many rows have separate answers. Quote each, with its chance."
            if (first := self.report.shown[0]).shows == "several_answers":
                detail += f" For row {first.row}, expect {self.answers(first)}."
            return Headline(question, "No", detail)
        if verdict.skewed:
            detail = (
                "The chances are lopsided, so the average is not the typical value. "
                "For one row, quote the middle value and its range. For a total, add "
                "up the averages."
            )
            return Headline(question, "No", detail)
        if verdict.spread_varies:
            detail = (
                "Some rows are far less certain than others. Quote each one's range."
            )
            return Headline(question, "Not without its range", detail)
        if verdict.mean_is_fair:
            margin = self.distance(self.accuracy.widths[1] / 2)
            detail = f"The average is a fair summary. Quote it, give or take {margin}."
            return Headline(question, "Yes", detail)
        signs = [said for k, said in _SIGNS.items() if verdict.findings[k].has_signs]
        start = "Nothing clear speaks against it"
        if signs:
            start = f"There are signs that {' and that '.join(signs)}"
        detail = (
            f"{start}, but it would take more rows to be sure. Quote the range with "
            "each prediction."
        )
        return Headline(question, "Too early to say", detail)

    def _error(self) -> Headline:
        accuracy = self.accuracy
        answer = f"{self.distance(accuracy.error)} on average"
        detail = self._against_guess()
        if self._answers_are_nearer():
            detail = f"One number for each row is off by {answer}. {detail}"
            answer = f"{self.distance(accuracy.nearest_error)} for the nearest answer"
        scores = self.report.densities["crps"]
        if scores["Blend"] > 1.05 * scores["Constant Gaussian"]:
            detail += (
                " A plain regression with one error bar did better here, so prefer "
                "that to this model."
            )
        if 0 < np.count_nonzero(self.report.censored) < len(self.report.y):
            detail += " Rows whose true value is only a bound are not counted here."
        return Headline("How far off is a prediction?", answer, detail)

    def _answers_are_nearer(self) -> bool:
        is_nearer = self.accuracy.nearest_error < 0.9 * self.accuracy.error
        return bool(self.report.verdict.several_answers and is_nearer)

    def _against_guess(self) -> str:
        accuracy, verdict = self.accuracy, self.report.verdict
        guess = f"{self.value(accuracy.guess)} for every row"
        if accuracy.beats_guess:
            error = self.distance(accuracy.guess_error)
            return f"Guessing {guess} would be off by {error}."
        if accuracy.error < accuracy.guess_error:
            sentence = f"That is hardly better than guessing {guess}."
        elif accuracy.error <= 1.05 * accuracy.guess_error:
            sentence = f"That is no better than guessing {guess}."
        else:
            sentence = f"That is worse than guessing {guess}."
        if verdict.predictable is False:
            return f"{sentence} The other columns do not help."
        if verdict.predictable and not verdict.several_answers:
            return f"{sentence} The other columns help more with the chances."
        return sentence

    def _range(self) -> Headline:
        level, held = self.report.level, self.accuracy.coverage
        narrow, usual, wide = map(self.distance, self.accuracy.widths)
        margin = max(0.03, 2 * np.sqrt(level * (1 - level) / len(self.report.y)))
        answer = f"{usual} for a typical row"
        subject = f"The {self.level} range, from its low end to its high,"
        if has_answers := self._answers_are_nearer():
            held = self.accuracy.answers_coverage
            answer = f"{self.distance(self.accuracy.answer_width)} for each answer"
            subject = f"The {self.level} ranges of a row's answers, taken together,"
        detail = f"{subject} held the true value {held:.0%} of the time"
        if held < level - max(margin, 0.1):
            detail += ". So it is too narrow: do not rely on it."
        elif held < level - margin:
            detail += ". So it is a little too narrow."
        elif held > level + margin:
            detail += ", which is on the safe side."
        else:
            detail += ", about as it should."
        if self.report.verdict.spread_varies and narrow != wide and not has_answers:
            detail += f" For most rows its width is between {narrow} and {wide}."
        if n_off := len(self.groups_off()):
            groups = "one group" if n_off == 1 else f"{n_off} groups"
            detail += f" It did not hold for {groups} of rows: see below."
        return Headline("How wide is the range?", answer, detail)

    def groups_off(self) -> list[str]:
        """The groups whose ranges failed beyond chance and by much, the worst first."""
        table, found = self.report.calibration, []
        misses = 1 - table["coverage"]
        failed = table[table["is_off"] & (misses > 1.5 * (1 - self.report.level))]
        for (name, value), row in failed.sort_values("coverage").iterrows():
            label = "empty" if pd.isna(value) else f"“{value}”"
            side = "high" if row["bias"] > 0 else "low"
            found.append(
                f"Where {name} is {label}, it held {row['coverage']:.0%} of "
                f"{row['rows']:,} rows. The predictions were "
                f"{self.distance(abs(row['bias']))} too {side} on average."
            )
        return found

    def basis(self) -> str:
        """Which rows the figures rest on."""
        n = f"{len(self.report.y):,}"
        if self.report.in_time:
            return f"Tested by predicting {n} later rows from earlier ones."
        return f"Tested on {n} rows, each hidden from the model that predicted it."

    def prediction(self, example: Example) -> float:
        """The one number that the chart marks."""
        return example.mean if self.marked(example) == "average" else example.median

    def marked(self, example: Example) -> str:
        """What that number is."""
        is_mean = self.accuracy.quoted == "mean"
        about_the_mean = example.shows in ("several_answers", "skewed")
        return "average" if is_mean or about_the_mean else "middle value"

    def _span(self, answer: Answer) -> str:
        if answer.low == answer.high:
            return f"just {self.value(answer.low)}"
        return f"{self.value(answer.low)} to {self.value(answer.high)}"

    def _answer(self, answer: Answer, percent: float) -> str:
        if answer.low == answer.high:
            return f"exactly {self.value(answer.value)} ({percent:.0f}% chance)"
        value, span = self.value(answer.value), self._span(answer)
        return f"about {value} ({percent:.0f}% chance, from {span})"

    def answers(self, example: Example) -> str:
        """Such as "about 12 (60% chance, from 9 to 14), or exactly 0 (40% chance)"."""
        percents = np.diff(
            np.round(100 * np.cumsum([0, *(a.probability for a in example.answers)]))
        )
        return ", or ".join(
            self._answer(answer, percent)
            for answer, percent in zip(example.answers, percents, strict=True)
        )

    def caption(self, example: Example) -> str:
        """What the model expected of a row, and what came."""
        finest = min(1e-5 * abs(example.truth), 0.1)
        truth = f"The true value was {with_unit(example.truth, self.unit, finest)}."
        mean = self.value(example.mean)
        if len(example.answers) > 1:
            return f"Expect {self.answers(example)}. The average is {mean}. {truth}"
        span = f"The {self.level} range is {self._span(example.answers[0])}."
        if example.shows == "skewed":
            middle = self.value(example.median)
            side = "higher" if example.mean > example.median else "lower"
            start = (
                f"The middle value is {middle}. The chance of a far {side} one pulls "
                f"the average to {mean}."
            )
        elif self.marked(example) == "average" and self.report.support.step:
            start = f"Expect {mean} on average."
        else:
            start = f"The prediction is {self.value(self.prediction(example))}."
        return f"{start} {span} {truth}"

    def effect(self, effect: Effect) -> str:
        """Which way a feature acts."""
        sentences = [s for curve in effect.curves for s in self._curve(effect, curve)]
        return " ".join(sentences) or "It acts only together with other columns."

    def _curve(self, effect: Effect, curve: Curve) -> list[str]:
        moved, widened = np.ptp(curve.means), np.ptp(curve.widths)
        usual_width, sentences = self.accuracy.widths[1], []
        say = partial(
            self._moves, effect.kind, [self._point(effect, p) for p in curve.points]
        )
        if moved > max(widened / 8, usual_width / 200):
            subject = "the average" if effect.kind == "date" else "the prediction"
            sentences.append(say(curve.means, subject, "higher", "lower"))
        if widened > usual_width / 5 and (widened > moved or not sentences):
            sentences.append(say(curve.widths, "the range", "wider", "narrower"))
        return sentences

    def _moves(
        self,
        kind: str,
        points: list[str],
        values: Any,
        subject: str,
        up: str,
        down: str,
    ) -> str:
        top, bottom = points[values.argmax()], points[values.argmin()]
        size, net = self.distance(np.ptp(values)), values[-1] - values[0]
        start = f"{subject.capitalize()} is about"
        if kind == "date" or points[0] == "where it is given":
            return f"{start} {size} {up} {top} than {bottom}."
        if kind == "text" or points == ["no", "yes"]:
            return f"{start} {size} {up} for “{top}” than for “{bottom}”."
        if abs(net) > 0.75 * abs(np.diff(values)).sum():
            return (
                f"The higher it is, the {up if net > 0 else down} {subject}: by about "
                f"{self.distance(abs(net))}, as it goes from {points[0]} to "
                f"{points[-1]}."
            )
        return f"{start} {size} {up} near {top} than near {bottom}."

    def _point(self, effect: Effect, point: Any) -> str:
        points = effect.curves[0].points
        if isinstance(point, str):
            return point
        if effect.kind == "duration":
            return str(datetime.timedelta(seconds=round(point)))
        if effect.kind != "number":
            return str(point)
        if points == [0, 1]:
            return "yes" if point else "no"
        if point % 1 == 0 and min(points) >= 1800 and max(points) <= 2100:
            return f"{point:.0f}"  # A year has no comma.
        return with_unit(point, self.report.units.get(effect.name, ""), np.ptp(points))

    def supports_to_try(self) -> dict[str, str]:
        """For what the target might be, the value of --support that would say so."""
        if self.report.model.exposure_column_ is not None:  # It can only be a count.
            return {}
        step = self.report.support.step
        low, high = (f"{end:.10g}" for end in self.report.extremes)
        steps = f",step={step:g}" if step else ""
        found = {f"can only lie from {low} to {high}": f"low={low},high={high}{steps}"}
        if self.report.support != Support():
            found["can be any number"] = "real"
        if self.report.support.low is None and self.report.extremes[0] > 0:
            found["is always above 0"] = "positive"
        if self.report.extremes[0] >= 0 and 330 < self.report.extremes[1] <= 366:
            found["is an angle in degrees"] = "period=360"
            found["is a day of the year"] = "low=1,step=1,period=365"
        return found

    def possible_values(self) -> str:
        """The support, in words."""
        support = self.report.support
        kinds: dict[float | None, str] = {None: "a number", 1: "a whole number"}
        parts = [kinds.get(support.step) or f"in steps of {support.step:,g}"]
        if support.period:
            parts.append(f"on a circle of {support.period:,g}")
        elif support.low is not None and support.high is not None:
            parts.append(f"from {support.low:,g} to {support.high:,g}")
        elif support.low is not None:
            parts.append(f"never below {support.low:,g}")
        elif support.high is not None:
            parts.append(f"never above {support.high:,g}")
        return ", ".join(parts)

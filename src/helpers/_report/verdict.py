"""Does the mean mislead? Four questions, each put to held-out rows.

A small network proposes where to look, and the true targets decide. So a lump in a
fitted density is no finding. `benchmarks/verdicts.py` measures the thresholds.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom, rankdata

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.mixture import Mixture, as_mixture, observations_in
from helpers._distributions.observation.support import Supports
from helpers._estimators.any_model import fit_copy
from helpers._estimators.network.mdn import MDNRegressor
from helpers._estimators.training_rows.holdout import Split
from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.censoring import imputed
from helpers._report.answers import find_answers, on_a_line
from helpers._report.evidence import evidence
from helpers._tables.schema import Table
from helpers._utils.checks import Array

# With fewer rows or groups, a network that finds nothing may just not have learned it.
_ROWS_FOR_NO, _GROUPS_FOR_NO = 400, 30
_REAL_SHARE = 0.05


class Finding(NamedTuple):
    """The answer to one question, and the numbers that it rests on."""

    question: str
    answer: bool | None
    measured: dict[str, float]
    too_few_rows: bool = False  # for a no
    has_signs: bool = False  # of a yes, which are too weak for one

    @property
    def evidence(self) -> str:
        """What was measured, as a sentence."""
        return evidence(self.question, self.measured, self.too_few_rows)


@dataclass(frozen=True)
class Verdict:
    """Each field is True, False, or None where these rows cannot tell."""

    predictable: bool | None
    several_answers: bool | None
    skewed: bool | None
    spread_varies: bool | None
    findings: dict[str, Finding] = field(
        default_factory=dict, repr=False, compare=False
    )

    @classmethod
    def of(cls, findings: list[Finding]) -> "Verdict":
        """From one finding for each question."""
        by_question = {finding.question: finding for finding in findings}
        return cls(
            **{k: f.answer for k, f in by_question.items()}, findings=by_question
        )

    def in_doubt(self, question: str) -> "Verdict":
        """With "cannot tell" for an answer that other results speak against."""
        changed = {question: self.findings[question]._replace(answer=None)}
        return self.of([*(self.findings | changed).values()])

    @property
    def mean_is_fair(self) -> bool:
        """Whether none of the three faults is there."""
        return {self.several_answers, self.skewed, self.spread_varies} == {False}


class _Sample(NamedTuple):
    """Held-out rows on a line. A rounded y is spread evenly over its step."""

    d: Mixture
    y: Array
    median: Array
    folds: Array
    resamples: list[Array]

    def bounds(self, statistic: Callable[[Array], float]) -> tuple[float, float, float]:
        """A statistic of some rows, between its bootstrap's 1% and 97.5% points."""
        low, high = np.quantile([*map(statistic, self.resamples)], [0.01, 0.975])
        return low, statistic(np.arange(len(self.y))), high


def _three_ways(yes: Any, no: Any) -> bool | None:
    return True if yes else False if no else None


def _predictable(sample: _Sample, gains: Array) -> Finding:
    gains = np.clip(gains, -5, 5)  # One wild target must not decide.
    low, gain, high = sample.bounds(lambda rows: gains[rows].mean())
    return Finding(
        "predictable",
        _three_ways(low > 0 and gain > 0.015, high < 0.03),
        {"low": np.exp(low), "gain": np.exp(gain), "high": np.exp(high)},
    )


def _several_answers(sample: _Sample, independent: float) -> Finding:
    """With one peak, a window is never emptier than both of those beside it."""
    hits, n_split = np.zeros(3), 0
    for row, (peaks, valleys, shares) in enumerate(find_answers(sample.d)):
        if len(valleys):
            k = np.minimum(shares[1:], shares[:-1]).argmax()
            centres = np.array([peaks[k], valleys[k], peaks[k + 1]])
            inside = abs(sample.y[row] - centres) < np.diff(centres).min() / 2
            hits += inside if shares[k] < shares[k + 1] else inside[::-1]
            n_split += 1
    share = n_split / len(sample.y)
    minor, between, major = hits
    peak, valley = np.round(independent * np.array([min(minor, major), between]))
    by_chance = binom.cdf(valley, peak + valley, 0.5)
    # So many in the valley would be unlikely, if it were even half as high as the peak.
    level = binom.sf(valley - 1, peak + valley, 1 / 3) < 0.025
    answer = _three_ways(
        share >= _REAL_SHARE and by_chance < 0.005, share < _REAL_SHARE or level
    )
    measured = {"share": share, "minor": minor, "between": between, "major": major}
    has_signs = bool(share >= _REAL_SHARE and by_chance < 0.05)
    return Finding("several_answers", answer, measured, has_signs=has_signs)


def _skewed(sample: _Sample) -> Finding:
    """By the share of true values that fall on one side of their mean."""
    spread, mean = np.sqrt(sample.d.var()), sample.d.mean()
    spread = np.maximum(spread, np.median(spread) / 4) + 1e-300
    lean, residuals = (mean - sample.median) / spread, (sample.y - mean) / spread

    def share_below(values: Array) -> tuple[float, float, float]:
        # Their own mean, so that a model's bias is no skew, nor one wild value.
        values = np.clip(values, *np.quantile(values, [0.003, 0.997]))
        return sample.bounds(lambda rows: np.mean(values[rows] < values[rows].mean()))

    # The tail may be on one side in all rows, or on the side that the model expects.
    sides = [1, -1, np.where(lean < 0, -1, 1)]
    lows, shares, highs = np.transpose([share_below(s * residuals) for s in sides])
    return Finding(
        "skewed",
        _three_ways(((lows > 0.53) & (shares > 0.56)).any(), highs.max() < 0.575),
        {"share": shares.max()},
        has_signs=bool(((lows > 0.5) & (shares > 0.56)).any()),
    )


def _spread_varies(sample: _Sample) -> Finding:
    widths, ranks = sample.d.var(), np.empty(len(sample.y))
    for fold in np.unique(sample.folds):  # Each fold's model has its own level.
        own = sample.folds == fold
        ranks[own] = (rankdata(widths[own], "ordinal") - 0.5) / own.sum()
    roots = np.sqrt(abs(sample.y - sample.median))  # Roots, for the sake of long tails.
    roots += 0.01 * roots.mean() + 1e-300

    def ratio(rows: Array) -> float:
        wide, narrow = (
            roots[rows[side[rows]]] for side in (ranks > 0.75, ranks < 0.25)
        )
        return (wide.mean() / narrow.mean()) ** 2 if len(wide) and len(narrow) else 1.0

    low, found, high = sample.bounds(ratio)
    return Finding(
        "spread_varies",
        _three_ways(low > 1.15 and found > 1.3, high < 1.4),
        {"low": low, "ratio": found, "high": high},
        has_signs=bool(low > 1 and found > 1.3),
    )


def _held_out(model: MDNRegressor, rows: Rows, folds: list[Split]) -> Mixture:
    fits = [(fit_copy(model, rows[fold.training]), fold.held_out) for fold in folds]
    parts = (Gaussians.of(m.predict_distribution(rows.table[held])) for m, held in fits)
    return as_mixture(Gaussians.join(parts), model.support)


def judge(
    rows: Rows,
    folds: list[Split],
    support: Supports,
    seed: int,
    forward: bool = False,
) -> Verdict:
    """With `forward`, the folds predict later rows from earlier ones."""
    rng, held = np.random.default_rng(seed), np.concatenate([f.held_out for f in folds])
    model = MDNRegressor(
        5, support=support, n_members=3, n_steps=1000, hidden_layer_sizes=(32, 32),
        transform=None, min_scale=3e-3, progress=False, random_state=seed,
    )  # fmt: skip
    d = _held_out(model, rows, folds)
    null = replace(rows, table=Table.learn(np.zeros((len(rows), 1))))
    model.set_params(
        n_members=1, n_steps=400, hidden_layer_sizes=(), learning_rate=0.05
    )
    y, sides, groups = rows.y[held], rows.censored[held], rows.groups[held]
    gains = d.logpdf(y, censored=sides) - _held_out(model, null, folds).logpdf(
        y, censored=sides
    )

    n_groups = len(np.unique(groups))
    if forward and rows.time is not None:
        # Neighbours in time are alike, so they are resampled together.
        groups = (rankdata(rows.time[held], "min") - 1) * 20 // len(held)
    members = list(pd.Series(held).groupby(groups).indices.values())
    draws = rng.integers(len(members), size=(200, len(members)))
    resamples = [np.concatenate([members[k] for k in draw]) for draw in draws]
    y = imputed(d, y, sides)
    y = y + observations_in(d)[0].step * rng.uniform(-0.5, 0.5, len(y))
    d, y = on_a_line(d, y)
    observation = observations_in(d)[0]
    unrounded = replace(observation.support, step=None)
    median = as_mixture(Gaussians.of(d), unrounded).ppf(0.5)
    which = np.repeat(np.arange(len(folds)), [len(fold.held_out) for fold in folds])
    sample = _Sample(d, y, median, which, resamples)

    findings = [
        _predictable(sample, gains),
        _several_answers(sample, (n_groups / len(held)) ** 0.5),
        _skewed(sample),
        _spread_varies(sample),
    ]
    if len(rows) < _ROWS_FOR_NO or n_groups < _GROUPS_FOR_NO:
        findings = [
            f._replace(answer=None, too_few_rows=True) if f.answer is False else f
            for f in findings
        ]
    return Verdict.of(findings)

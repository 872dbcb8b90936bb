"""One target's Bayesian linear model, on a table's values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.baseline.evidence import fit_regression
from helpers._estimators.baseline.regression import Basis, Coefficients
from helpers._estimators.baseline.terms import Term
from helpers._preprocessing.scaling import Scale
from helpers._storage.state import tagged
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks

# The basis of more rows would take too much memory, so the fit is on a sample.
_MOST_CELLS = 30_000_000
# A row that lies this many standard deviations out along a line would set it alone.
_WILD = 12.0


class Forecast(NamedTuple):
    """What a linear model says of n rows, in the latent target's units."""

    mean: Array
    doubt: Array  # the variance of that mean
    unit: Array  # the factor on the noise's σ in the row's series


@tagged("model terms")
@dataclass
class Terms:
    """Those that all rows share, and those of each of the `series`' levels."""

    shared: list[Term]
    own: list[Term]
    series: Term | None

    def is_odd(self, values: Array) -> Array:
        """The rows that lie wildly far along a line, or have a column's only gap."""
        is_odd = np.zeros(len(values), bool)
        for term in self.shared:
            if term.kind == "line":
                is_gap = np.isnan(values[:, term.column])
                line = term.basis(values)[0][:, 0]
                is_far = np.abs(line) > _WILD
                # Where the other rows are alike, as for a rare flag, nothing is spoilt.
                if is_far.any() and len(np.unique(line[~is_far & ~is_gap])) > 1:
                    is_odd |= is_far
                is_odd |= is_gap & (is_gap.sum() == 1)
        return is_odd

    def series_of(self, values: Array) -> Array:
        """Each row's series, from 0, or −1 for one that has no terms of its own."""
        if self.series is None:
            return np.zeros(len(values), int)
        return pd.Index(self.series.points).get_indexer(values[:, self.series.column])

    def basis(self, values: Array) -> tuple[Basis, Array]:
        """The basis of these rows, and the term of each of its columns."""
        columns, rests = zip(
            *(t.basis(values) for t in self.shared + self.own), strict=True
        )
        owners = np.repeat(np.arange(len(columns)), [c.shape[1] for c in columns])
        n_shared = len(self.shared)
        series = self.series_of(values)
        # All the columns of a new series are omitted.
        is_new = series < 0
        omitted = np.column_stack(rests)
        for k in range(n_shared, len(columns)):
            omitted[is_new, k] += (columns[k][is_new] ** 2).sum(axis=1)
        own = np.hstack([np.empty((len(values), 0)), *columns[n_shared:]])
        own[is_new] = 0
        return Basis(np.hstack(columns[:n_shared]), own, series, omitted), owners


@tagged("linear model")
@dataclass
class LinearModel:
    """The fields after `terms` are those of `Fit`, for (t − `centre`) / `spread`."""

    centre: float
    spread: float
    terms: Terms
    coefficients: Coefficients
    noise: float
    units: Array
    variances: Array

    def forecast(self, values: Array) -> Forecast:
        """For new rows."""
        parts = []
        for rows in row_chunks(len(values), len(self.coefficients.mean) // 8 + 1):
            basis, _ = self.terms.basis(values[rows])
            doubt = self.coefficients.variance(basis) + basis.omitted_variance(
                self.variances
            )
            doubt = np.maximum(doubt, 0)  # A migrated drift has negative parts.
            mean = self.centre + self.spread * self.coefficients.predict(basis)
            parts.append([mean, self.spread**2 * doubt, self.units[basis.series]])
        return Forecast(*np.hstack(parts))

    def effect(self, values: Array, chosen: list[Term]) -> Array:
        """The sum of some of the shared terms, shape (n,)."""
        total, start = np.zeros(len(values)), 0
        for term in self.terms.shared:
            end = start + term.basis(values[:1])[0].shape[1]
            slopes, start = self.coefficients.mean[start:end], end
            if slopes.any() and term in chosen:
                for rows in row_chunks(len(values), len(slopes)):
                    total[rows] += term.basis(values[rows])[0] @ slopes
        return self.spread * total


class Fitted(NamedTuple):
    """A linear model, with what it says of its own training rows."""

    model: LinearModel
    left_out: Forecast  # of each row, from the other rows
    freedom: float
    loss: float  # −ln p(t) for a row, on average
    is_used: Array  # (n,), whether it was fitted on each row
    has_lags: bool = False  # whether features follow the level, in place of walks

    @property
    def is_flat(self) -> bool:
        """Whether the rows support no term but the intercept."""
        largest = self.model.variances[:, 1:].max(initial=0)
        return bool(largest < 1e-4 * self.model.noise)

    @property
    def noise(self) -> Array:
        """The variance of each row's noise, shape (n,)."""
        return self.model.noise * (self.model.spread * self.left_out.unit) ** 2


def fit_linear(
    terms: Terms,
    values: Array,
    targets: Intervals,
    weights: Array,
    copies: Array,
    cost: float,
    is_pooled: bool = False,
) -> Fitted:
    """For targets shaped (n,). Each row is left out with its number of `copies`."""
    scale = Scale.learn(targets.t[weights > 0, None])
    centre, spread = float(scale.centre[0]), float(scale.spread[0])
    if targets.counts is not None:  # The logarithm of a rate has no unit.
        spread = 1.0
    _, owners = terms.basis(values[:1])
    is_odd = terms.is_odd(values)
    weights = weights * ~is_odd if is_odd.mean() < 0.1 else weights
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    rows = rows[: _MOST_CELLS // len(owners)]
    rows = rows[np.argsort(terms.series_of(values)[rows], kind="stable")]
    basis, _ = terms.basis(values[rows])
    n_shared = basis.shared.shape[1]
    standard = targets.take(rows).minus(scale.centre).over(spread)
    fit = fit_regression(
        basis,
        (owners[:n_shared], owners[n_shared:] - len(terms.shared)),
        standard,
        weights[rows],
        n_series=1 if terms.series is None else len(terms.series.points),
        cost=cost,
        is_pooled=is_pooled,
    )
    model = LinearModel(
        centre, spread, terms, fit.coefficients, fit.noise, fit.units, fit.variances
    )

    # Left out, a row's residual is 1 / (1 − h) times as large. h is its leverage.
    mean, doubt, unit = model.forecast(values)
    variance = fit.coefficients.variance(basis)
    leverage = np.minimum(variance * fit.precisions * copies[rows], 1 - 1e-9)
    growth = leverage / (1 - leverage)
    mean[rows] -= growth * (centre + spread * fit.completed - mean[rows])
    doubt[rows] += growth * variance * spread**2
    return Fitted(
        model,
        Forecast(mean, doubt, unit),
        fit.freedom,
        fit.loss + np.log(spread) * np.equal(*standard.offsets).mean(),
        weights > 0,
    )

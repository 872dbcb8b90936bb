"""What the linear models of one table have in common: its terms and its weights."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.baseline.linear_model import Fitted, Terms, fit_linear
from helpers._estimators.baseline.terms import Term, choose_terms, common_levels
from helpers._estimators.training_rows.rows import Rows
from helpers._preprocessing.encoding import Encoding, check_indicators
from helpers._utils.checks import Array

# Where only the terms in time are fitted, each must be clearly there: this asks about
# four standard errors of a line.
_COST_IN_TIME = 4.0
# In nats. On a steady trend, chance gives the walks this much about one time in ten.
_EVIDENCE_FOR_WALKS = 2.0
_FEW_ROWS_A_TERM, _EVIDENCE_FOR_CHOICE = 10, 4.0  # the second in nats
# Lags leave under this share of the variance of the changes between stretches of time.
_LEFT_BY_LAGS, _FEWEST_STRETCHES = 0.45, 16


def _numbered(values: Array, labels: Array) -> Array:
    """A number from 0 for each distinct pair of a row and its label, shape (n,)."""
    frame = pd.DataFrame(values).assign(label=labels)
    return pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]


class LinearTask:
    """The terms for these rows. The numbers' scales are chosen to suit `target`.

    Attributes
    ----------
    numbers : Encoding
        Puts each number on its scale.
    values : array of shape (n, columns)
        The table on those scales.
    terms, in_time : Terms
        All of them; and the intercept, those in the rows' time and those of a panel.
    weights, copies : arrays of shape (n,)
        The first adds up to the effective number of rows. The second counts each row's
        copies, itself included: the rows of its group with its targets and features.
    """

    def __init__(self, rows: Rows, target: Array) -> None:
        check_indicators(rows.table)
        self.numbers = Encoding.of_numbers(rows.table, target, rows.exposure_column)
        self.values = self.numbers.apply(rows.table.values)
        shared, own = choose_terms(rows, self.values)
        series = None
        if (j := rows.series_column) is not None:
            labels = self.values[:, j]
            if rows.table.schema.columns[j].kind == "text":
                labels = labels[labels >= 0]
            series = Term("levels", j, common_levels(labels))
        if series is None or not len(series.points):
            own, series = [], None
        self.time_column = rows.time_column
        self.terms = Terms(shared, own, series)
        timed = [shared[0], *(t for t in shared[1:] if t.column == rows.time_column)]
        self.in_time = (
            Terms(timed, own, series) if len(own) > 1 else Terms(timed, [], None)
        )

        answers = _numbered(rows.targets, rows.groups)
        # A group with one answer counts once, whatever its rows' features.
        varies = pd.Series(answers).groupby(rows.groups).transform("nunique") > 1
        features = _numbered(rows.table.values, answers)
        copy_of = np.where(varies, len(answers) + features, answers)
        self.copies = np.bincount(copy_of)[copy_of]
        self.is_first_copy = ~pd.Series(copy_of).duplicated().to_numpy()
        weights = rows.weights / rows.weights.mean()
        self.weights = weights / np.mean(weights**2 * self.copies)

    def fit(self, targets: Intervals, is_used: Array | bool = True) -> Fitted:
        """With every term. The more terms there are to a row, the more each costs."""
        cost = len(self.terms.shared) / self.weights.sum()
        weights = self.weights * is_used

        def fit(terms: Terms, is_pooled: bool = False) -> Fitted:
            return fit_linear(
                terms, self.values, targets, weights, self.copies, cost, is_pooled
            )

        fitted = fit(self.terms)
        if self.time_column is None:
            if cost * _FEW_ROWS_A_TERM < 1:
                return fitted
            # Few rows favour some terms by chance, so a choice must clearly beat ridge.
            pooled = fit(self.terms, is_pooled=True)
            evidence = (pooled.loss - fitted.loss) * weights.sum()
            return fitted if evidence > _EVIDENCE_FOR_CHOICE else pooled
        lines = [t for t in self.terms.shared if t.kind == "line"]
        if lines := [t for t in lines if t.column != self.time_column]:
            lagged = fit(self._without(self.terms, self._is_slow))
            if self._are_lags(lines, targets.t, lagged, fitted):
                return lagged._replace(has_lags=True)
        if self.terms.own:
            return fitted
        # A walk can mimic a steady trend, and then forecasts it worse.
        steady = fit(self._without(self.terms, lambda term: term.is_walk))
        evidence = (steady.loss - fitted.loss) * weights.sum()
        return fitted if evidence > _EVIDENCE_FOR_WALKS else steady

    def fit_in_time(self, t: Array, whole: Fitted) -> Fitted | None:
        """With the terms in time alone. None if the rows support none of them."""
        terms = self.in_time
        if whole.has_lags:
            terms = self._without(terms, self._is_slow)
        weights = self.weights * whole.is_used
        fitted = fit_linear(
            terms, self.values, Intervals(t), weights, self.copies, _COST_IN_TIME
        )
        return None if fitted.is_flat else fitted

    def _without(self, terms: Terms, is_dropped: Callable[[Term], bool]) -> Terms:
        """Less some of the terms in time."""
        shared, own = (
            [t for t in part if t.column != self.time_column or not is_dropped(t)]
            for part in (terms.shared, terms.own)
        )
        return Terms(shared, own, terms.series)

    def _is_slow(self, term: Term) -> bool:
        """Any term in time but the intercept and a season that was seen twice."""
        times = self.values[:, term.column]
        is_long = 2 * term.period > np.nanmax(times) - np.nanmin(times)
        return term.kind != "constant" or is_long

    def _are_lags(
        self, lines: list[Term], t: Array, steady: Fitted, with_walks: Fitted
    ) -> bool:
        """Whether these lines follow the slow movements that the walks were fitted to.

        Last week's sales do. They are then known for a new row, where a walk is not.
        Changes are compared, since the levels of any two slow series correlate.
        """
        errors = t - steady.left_out.mean
        if errors.var() > 2 * np.var(t - with_walks.left_out.mean):
            return False
        own, others = (f.model.effect(self.values, lines) for f in (steady, with_walks))
        frame = pd.DataFrame({"left": errors, "walked": errors + own - others})
        rank = pd.Series(self.values[:, self.time_column]).rank(pct=True)
        series = self.in_time.series_of(self.values)
        n_stretches = max(_FEWEST_STRETCHES, 4 * len(lines))
        cells = frame.groupby([series, np.ceil(rank * n_stretches)]).mean()
        changes = cells.groupby(level=0).diff()
        left = (changes["left"] ** 2).mean()
        return bool(left < _LEFT_BY_LAGS * changes["walked"].var())

    def without_lines(self, fitted: Fitted, t: Array) -> Array:
        """t less all shared terms but the categories', for their target encodings."""
        others = [
            term
            for term in self.terms.shared
            if term.kind != "levels" or term.column == self.time_column
        ]
        return t - fitted.model.effect(self.values, others)

"""Cross-validate the tree regressors beside a linear model."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.metrics import (
    check_scoring,
    mean_absolute_error,
    mean_squared_error,
    r2_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers._estimators.any_model import takes_table
from helpers._estimators.training_rows.rows import Rows, refuse_bounds
from helpers._estimators.trees.tree_regressors import tree_regressors
from helpers._evaluation.folds import (
    score_folds,
    summarise,
)
from helpers._evaluation.table_regressor import on_table
from helpers._utils.checks import Array
from helpers._utils.random import Seed, integer_seed, seeded

_RAISED = "predictions raised"


def _errors(model: Any, rows: Rows) -> dict[str, float]:
    y, predicted = (
        rows.y,
        model.predict(rows.table if takes_table(model) else rows.table.plain()),
    )
    return {
        "rmse": mean_squared_error(y, predicted) ** 0.5,
        "mae": mean_absolute_error(y, predicted),
        "r2": r2_score(y, predicted),
    }


class _Raised(RegressorMixin, BaseEstimator):
    """A fitted model, with no prediction below `least`."""

    def __init__(self, model: Any, least: Array) -> None:
        self.model = model
        self.least = least

    def predict(self, X: Any) -> Array:
        return np.maximum(self.model.predict(X), self.least)


def _scored(scoring: Any, least: Array, model: Any, rows: Rows) -> dict[str, float]:
    """RMSLE and the deviances refuse a negative prediction, so it is raised."""
    scorer, X = check_scoring(model, scoring), rows.table.plain()
    n_raised = 0
    try:
        found = scorer(model, X, rows.y)
    except ValueError:
        if not (n_raised := np.sum(model.predict(X) < least)):
            raise
        found = scorer(_Raised(model, least), X, rows.y)
    if not isinstance(found, Mapping):
        found = {scoring if isinstance(scoring, str) else "score": found}
    return {**found, _RAISED: n_raised}


def compare_tree_regressors(
    X: Any,
    y: ArrayLike,
    cv: Any = 5,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    *,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    exposure: Any = None,
    models: Mapping[str, Any] | None = None,
    scoring: Any = None,
    per_fold: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Score the five tree regressors and a linear model on the same folds.

    Each model is fitted in a ``TableRegressor``, which encodes text, dates and gaps
    within the fold. One that holds a ``ColumnTransformer`` gets the table itself.

    Parameters
    ----------
    X : DataFrame or array of shape (n, d)
    y : array of shape (n,) or (n, c)
        With several targets, each gets its own model.
    cv : int or splitter
        A number of shuffled folds, or any of scikit-learn's splitters.
    random_state : int or None
        Seeds the folds, and every model that has no seed of its own.
    n_jobs : int or None
        How many fits joblib runs at once.
    groups : array of shape (n,), optional
        Rows with the same label stay in the same fold, and so do exact copies.
    time : array of shape (n,), optional
        Dates or numbers that order the rows. The later half is then cut into ``cv``
        stretches, and each is scored after training on its past alone. By default that
        is done if the table has a date, and neighbouring dates have like targets.
    exposure : column name or position, optional
        As for ``TableRegressor``.
    models : dict of regressors by name, optional
        In place of ``tree_regressors()``. Wrap a model in ``GridSearchCV`` to tune
        it: the search then sees only each fold's training rows.
    scoring : str, callable, list or dict, optional
        As in scikit-learn's ``cross_validate``, such as
        ``"neg_root_mean_squared_log_error"``. Higher is then better. If a metric
        refuses a negative prediction, those below the least target are raised to it,
        with a warning.
    per_fold : bool
        Return a row for each model and fold, without averaging.
    progress : bool
        Show a progress bar once five seconds have passed.

    Returns
    -------
    DataFrame
        Indexed by the models' names and "Linear regression". ``rmse``, ``mae``,
        ``r2`` and ``fit_seconds`` are means over the folds, and ``rmse_std`` is the
        standard deviation of the folds' RMSE. With ``scoring``, its names replace the
        first three. The name of the columns says which folds were used. "5 shuffled
        folds" are ``KFold(5, shuffle=True, random_state=random_state)``.
    """
    rows = Rows.check(X, y, groups=groups, time=time, exposure=exposure)
    seed = integer_seed(random_state)
    refuse_bounds(rows)
    chosen = dict(tree_regressors(seed) if models is None else models)
    chosen.setdefault(
        "Linear regression", make_pipeline(StandardScaler(), LinearRegression())
    )
    least = rows.targets.min(axis=0)
    least = np.where(least == 0, 1e-6 * rows.targets.mean(axis=0), least)
    scores = score_folds(
        {
            name: on_table(seeded(model, seed), exposure)
            for name, model in chosen.items()
        },
        rows,
        cv,
        _errors if scoring is None else partial(_scored, scoring, least),
        seed=seed,
        time=time,
        groups=groups,
        n_jobs=n_jobs,
        progress=progress,
    )
    if _RAISED in scores:
        counts = scores.pop(_RAISED).groupby("model", sort=False).sum()
        if counts.any():
            warnings.warn(
                "The metric refused some predictions, so those below the least target "
                f"were raised to it. By model: {counts[counts > 0].to_dict()}.",
                stacklevel=2,
            )
    return scores if per_fold else summarise(scores)

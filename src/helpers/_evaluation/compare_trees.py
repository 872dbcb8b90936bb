"""Cross-validate the tree regressors beside a linear model."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers._estimators.training_rows.rows import Rows, refuse_bounds
from helpers._estimators.trees.tree_regressors import tree_regressors
from helpers._evaluation.folds import (
    make_folds,
    score_folds,
    scores_the_future,
    summarise,
)
from helpers._evaluation.on_table import OnTable
from helpers._utils.random import Seed, integer_seed, seeded


def _errors(model: Any, rows: Rows) -> dict[str, float]:
    y, predicted = rows.y, model.predict(rows.table)
    return {
        "rmse": mean_squared_error(y, predicted) ** 0.5,
        "mae": mean_absolute_error(y, predicted),
        "r2": r2_score(y, predicted),
    }


def compare_tree_regressors(
    X: Any,
    y: ArrayLike,
    cv: Any = 5,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    *,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    models: Mapping[str, Any] | None = None,
    per_fold: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Score the five tree regressors and a linear model on the same folds.

    Within each fold, text and dates are encoded as by ``MDNRegressor``, and a
    missing number becomes the training rows' median, beside a column that marks it.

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
    models : dict of regressors by name, optional
        In place of ``tree_regressors()``. Wrap a model in ``GridSearchCV`` to tune
        it: the search then sees only each fold's training rows.
    per_fold : bool
        Return a row for each model and fold, without averaging.
    progress : bool
        Show a progress bar once five seconds have passed.

    Returns
    -------
    DataFrame
        Indexed by the models' names and "Linear regression". ``rmse``, ``mae``,
        ``r2`` and ``fit_seconds`` are means over the folds, and ``rmse_std`` is the
        standard deviation of the folds' RMSE.
    """
    rows = Rows.check(X, y, groups=groups, time=time)
    seed = integer_seed(random_state)
    refuse_bounds(rows)
    chosen = dict(tree_regressors(seed) if models is None else models)
    chosen.setdefault(
        "Linear regression", make_pipeline(StandardScaler(), LinearRegression())
    )
    scores = score_folds(
        {name: OnTable(seeded(model, seed)) for name, model in chosen.items()},
        rows,
        make_folds(cv, rows, seed, scores_the_future(cv, rows, time)),
        _errors,
        n_jobs=n_jobs,
        progress=progress,
    )
    return scores if per_fold else summarise(scores)

"""Feature importances that mean the same in every tree library."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.model_selection import train_test_split
from sklearn.utils.validation import check_is_fitted

from helpers._estimators.training_rows.rows import Rows, refuse_bounds
from helpers._evaluation.on_table import OnTable
from helpers._tables.schema import as_pandas
from helpers._utils.checks import Array, check_aligned, check_choice, check_count
from helpers._utils.random import Seed, integer_seed


def feature_importances(
    model: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    kind: str = "gain",
    n_repeats: int = 5,
    random_state: Seed = 0,
) -> pd.Series:
    """How much a tree model leans on each feature, largest first.

    Parameters
    ----------
    model : regressor
        If it is fitted, it is used as it stands. If not, a copy is fitted on ``X``
        and ``y`` as in ``compare_tree_regressors``: any column name will then do,
        and a text column is reported as one feature.
    X, y : optional
        For a fitted model, ``X`` supplies the features' names, and permutation
        importance needs both: give rows that the model was not fitted on. For an
        unfitted model, permutation importance holds out a quarter of the rows.
    kind : {"gain", "permutation"}
        "gain" is each feature's share of the total reduction in training loss,
        whatever the library reports by default. "permutation" is the rise in RMSE
        when the feature is shuffled, in the target's units.
    n_repeats : int
        How many shuffles to average.
    random_state : int or None
        Seeds the shuffles and the held-out rows.

    Returns
    -------
    Series
        Indexed by the features' names.
    """
    check_choice(kind, "kind", ["gain", "permutation"])
    X = as_pandas(X)
    check_aligned(X, y=y)
    fitted, seed = _is_fitted(model), integer_seed(random_state)
    if (X is None or y is None) and not fitted:
        raise NotFittedError("The model is not fitted. Fit it, or pass X and y.")
    if (X is None or y is None) and kind == "permutation":
        raise ValueError("Permutation importance needs rows to shuffle. Pass X and y.")

    if not fitted and y is not None:
        refuse_bounds(rows := Rows.check(X, y))
        X, y = X_fit, y_fit = rows.table.plain(), rows.y
        if kind == "permutation":
            X_fit, X, y_fit, y = train_test_split(X, y, random_state=seed)
        model = OnTable(model).fit(X_fit, y_fit)

    if kind == "permutation":
        values = permutation_importance(
            model,
            X,
            y,
            scoring="neg_root_mean_squared_error",
            n_repeats=check_count(n_repeats, "n_repeats"),
            random_state=seed,
        ).importances_mean
    else:
        gains = _gains(model)
        values = gains / gains.sum() if gains.any() else gains
    names = pd.Index(_names(model, X, len(values)), name="feature")
    return pd.Series(values, names, name=kind).sort_values(
        ascending=False, kind="stable"
    )


def _is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def _gains(model: Any) -> Array:
    """The reduction in loss that each feature's splits brought, up to a factor."""
    if isinstance(model, OnTable):
        scales = model.target_units_.spread
        gains = sum(
            s**2 * _gains(m) for s, m in zip(scales, model.models_, strict=True)
        )
        return np.bincount(model.sources, gains, model.n_features_in_)
    if hasattr(model, "best_estimator_"):
        return _gains(model.best_estimator_)
    if hasattr(model, "get_booster"):  # XGBoost, whose default is the average gain
        booster = model.get_booster()
        names = booster.feature_names or [
            f"f{j}" for j in range(booster.num_features())
        ]
        scores = booster.get_score(importance_type="total_gain")
        return np.array([scores.get(name, 0.0) for name in names])
    if hasattr(model, "booster_"):  # LightGBM, whose default is a count of splits
        return model.booster_.feature_importance(importance_type="gain")
    if isinstance(model, RandomForestRegressor | ExtraTreesRegressor):
        # A forest's own figure averages the trees' shares, not their gains.
        trees = [estimator.tree_ for estimator in model.estimators_]
        return np.sum(
            [t.compute_feature_importances(normalize=False) for t in trees], 0
        )
    if hasattr(model, "feature_importances_"):
        return np.asarray(model.feature_importances_, dtype=float)
    raise TypeError(
        f"{type(model).__name__} has no splits whose gain could be added up. "
        "Use kind='permutation', which works for any model."
    )


def _names(model: Any, X: Any, n_features: int) -> list[Any]:
    """The features' names, from X if it has any, checked against the model's own."""
    known = list(getattr(model, "feature_names_in_", []))
    if known[:1] == ["Column_0"]:  # LightGBM's names for an array's columns
        known = []
    if not isinstance(X, pd.DataFrame):
        return known or [f"x{j}" for j in range(n_features)]
    given = list(X.columns)

    def spelt(names: list[Any]) -> list[str]:  # LightGBM stores spaces as underscores.
        return [str(name).replace(" ", "_") for name in names]

    if len(given) != n_features or (known and spelt(known) != spelt(given)):
        raise ValueError(
            f"X has the columns {given}, but the model was fitted on "
            f"{known or n_features}. Pass the same columns, in the same order."
        )
    return given

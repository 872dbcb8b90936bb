"""Compare, tune and read a tree model, on one table with text, dates and gaps."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from helpers import (
    TableRegressor,
    compare_tree_regressors,
    feature_importances,
    tree_regressors,
)

RMSLE = "neg_root_mean_squared_log_error"
TREE = DecisionTreeRegressor(max_depth=4, random_state=0)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"idle": rng.normal(size=300), "area": rng.uniform(0, 1, 300)})
    X["town"] = rng.choice(["부산", "Seoul"], 300)
    X["sold"] = pd.to_datetime(rng.integers(900, size=300), unit="D")
    X.loc[::9, "idle"] = np.nan
    return X, np.exp(
        6 * X["area"] + 0.4 * (X["town"] == "Seoul") + rng.normal(0, 0.1, 300)
    )


def test_scoring_is_that_of_cross_validate(table):
    scoring = [RMSLE, "r2"]
    with pytest.warns(UserWarning, match="raised.*Linear regression"):
        ours = compare_tree_regressors(*table, scoring=scoring, per_fold=True)
    assert ours.columns.name == "5 shuffled folds" and np.isfinite(ours).all(axis=None)
    model = TableRegressor(tree_regressors()["Decision tree"])
    cv = KFold(5, shuffle=True, random_state=0)
    theirs = cross_validate(model, *table, cv=cv, scoring=scoring)
    for name in scoring:
        assert_allclose(ours.loc["Decision tree", name], theirs[f"test_{name}"])


@pytest.mark.filterwarnings("ignore:The metric refused")
@pytest.mark.parametrize(
    ("scoring", "name"),
    [
        ("neg_mean_poisson_deviance", "neg_mean_poisson_deviance"),
        ({"fit": "r2"}, "fit"),
        (lambda model, X, y: -abs(model.predict(X) - y).max(), "score"),
    ],
)
def test_each_form_of_scoring_on_counts(table, scoring, name):
    X, y = table
    scores = compare_tree_regressors(X, y // 5, 2, models={}, scoring=scoring)
    assert list(scores) == [name, f"{name}_std", "fit_seconds"]
    assert np.isfinite(scores).all(axis=None)


def test_a_comparison_says_that_it_ran_forward(table):
    X, y = table
    scores = compare_tree_regressors(X, y, 3, time=X["sold"], models={})
    assert "3 folds, forward in time" in repr(scores)


@pytest.mark.parametrize("name", ["LightGBM", "XGBoost", "Gradient boosting"])
def test_a_tuned_model_has_the_tables_names(table, name):
    X, y = table
    model = TableRegressor(tree_regressors()[name].set_params(n_estimators=30))
    model = TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)
    grid = {"regressor__estimator__max_depth": [1, 3]}
    search = GridSearchCV(model, grid, cv=2, scoring=RMSLE, error_score="raise").fit(
        X, y
    )
    assert list(feature_importances(search).index[:2]) == ["area", "town"]
    assert_allclose(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.parametrize("fitted", [True, False])
def test_a_column_transformer_that_reorders(table, fitted):
    X, y = table
    steps = (
        (OneHotEncoder(drop="first"), ["town"]),
        (StandardScaler(), ["area", "idle"]),
    )
    model = make_pipeline(make_column_transformer(*steps), TREE)
    model = TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)
    shares = feature_importances(model.fit(X, y) if fitted else model, X, y)
    assert list(shares.index) == ["area", "town_부산", "idle"]


def test_gains_that_cannot_be_named_get_no_wrong_name(table):
    X, y = table[0][["idle", "area"]], table[1]
    swap = FunctionTransformer(lambda X: np.asarray(X)[:, ::-1])
    model = make_pipeline(swap, TREE).fit(X, y)
    with pytest.raises(ValueError, match="kind='permutation'"):
        feature_importances(model, X)
    assert feature_importances(model, X, y, kind="permutation").index[0] == "area"
    with pytest.warns(UserWarning, match="whole pipeline"):
        feature_importances(model[-1], X)


def test_weights_reach_the_estimator():
    X, y = pd.DataFrame({"x": np.zeros(40)}), np.arange(40) % 2 + np.arange(40) / 1e6
    model = TableRegressor(LinearRegression()).fit(X, y, 1 + 2 * (np.arange(40) % 2))
    assert model.predict(X[:1]) == pytest.approx(0.75, abs=1e-3)


def test_a_splitter_that_parts_groups_is_pointed_out(table):
    with pytest.warns(UserWarning, match="GroupKFold"):
        compare_tree_regressors(*table, KFold(2), groups=np.arange(300) % 9, models={})


def test_a_logarithm_of_the_target_is_taken_in_its_own_units():
    X = np.linspace(0, 1, 100)[:, None]
    won = np.expm1(20 + 3 * X[:, 0])
    model = TransformedTargetRegressor(
        LinearRegression(), func=np.log1p, inverse_func=np.expm1
    )
    assert_allclose(TableRegressor(model).fit(X, won).predict(X), won, rtol=1e-6)


def test_a_search_by_groups_gets_them():
    groups = np.repeat(np.arange(40), 5)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2, 40))[:, groups] + rng.normal(0, 1e-3, (2, 200))
    search = GridSearchCV(DecisionTreeRegressor(), {}, cv=GroupKFold(4))
    model = TableRegressor(search).fit(X[:, None], y, groups=groups)
    assert model.estimators_[0].best_score_ < 0  # It is near 1 if a group is split.

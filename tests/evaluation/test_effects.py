"""Explanations, against tables whose mean and spread are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.checking import correlated_table
from helpers import (
    MDNRegressor,
    Mixture,
    check_rows,
    crps_scorer,
    explain,
    feature_effects,
    feature_importances,
    log_likelihood_scorer,
)

WIDTH = 2 * norm.ppf(0.95)
QUICK = {"n_members": 1, "n_steps": 500, "random_state": 0}


class Truth(BaseEstimator):
    """y = 3a + 5 in Seoul + exp(b) × noise."""

    def __sklearn_is_fitted__(self):
        return True

    def fit(self, X, y):
        return self

    def predict_distribution(self, X):
        mean = (3 * X["a"] + 5 * (X["town"] == "Seoul")).to_numpy()[:, None]
        return Mixture(np.ones_like(mean), mean, np.exp(X[["b"]].to_numpy()))


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    a, b = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 3000).T
    X = pd.DataFrame({"a": a, "b": b / 2, "town": rng.choice(["Busan", "Seoul"], 3000)})
    X["day"] = pd.date_range("2020-01-01", periods=3000)
    X["grade"] = pd.Categorical(rng.choice(list("xyz"), 3000), list("zxy"), True)
    return X.assign(same=1, empty=np.nan)


def test_effects_are_the_truths_own_despite_correlation(X):
    a, b, town = (feature_effects(Truth(), X, name) for name in ["a", "b", "town"])
    assert list(a) == ["mean", "width"] and a.index.name == "a"
    assert_allclose(np.diff(a["mean"]), 3 * np.diff(a.index))
    assert_allclose(a["mean"], 3 * a.index + 2.5, atol=0.4)
    assert_allclose(np.diff(b["width"]), WIDTH * np.diff(np.exp(b.index)))
    assert np.ptp(a["width"]) + np.ptp(b["mean"]) < 1e-9
    assert town["mean"]["Seoul"] - town["mean"]["Busan"] == pytest.approx(5)
    assert list(feature_effects(Truth(), X, "grade").index) == list("zxy")
    assert feature_effects(Truth(), X, 3).index.is_monotonic_increasing


def test_an_importance_is_the_standard_deviation_of_the_effect(X):
    mean = feature_importances(Truth(), X, kind="mean")
    assert_allclose(mean[["a", "town"]], [3, 2.5], rtol=0.1)
    assert mean.iloc[2:].max() < 1e-9


def test_errors_name_the_column(X):
    with pytest.raises(ValueError, match="Choose one of"):
        feature_effects(Truth(), X, "c")
    with pytest.raises(ValueError, match="'empty' is empty"):
        feature_effects(Truth(), X, "empty")


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_a_fitted_model_names_the_true_features(correlation):
    X, y = correlated_table(1000, correlation, 0)
    model = MDNRegressor(random_state=0).fit(X[:800], y[:800])
    assert feature_importances(model, X, kind="mean").index[0] == "a"
    assert feature_importances(model, X, kind="spread").index[0] == "b"
    rises = feature_importances(model, X[800:], y[800:], kind="log_score")
    assert set(rises.index[:2]) == {"a", "b"}


def test_a_pipeline_and_a_transformed_target_keep_names_and_units():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 1, (600, 2)), range(100, 700), ["area", "idle"])
    y = np.exp(5 + 2 * X["area"] + rng.normal(0, 0.1, 600))
    swap = make_column_transformer((StandardScaler(), ["idle", "area"]))
    model = TransformedTargetRegressor(
        make_pipeline(swap, MDNRegressor(**QUICK)), func=np.log, inverse_func=np.exp
    ).fit(X, y)
    new = pd.DataFrame({"area": [1.0], "idle": [0.1]}, ["house"])
    found = explain(model, new).set_index("column")
    assert list(found.loc["area", ["row", "value"]]) == ["house", 1]
    true_rise = np.exp(7) - np.exp(5 + 2 * X["area"].median())
    assert found.loc["area", "median"] == pytest.approx(true_rise, rel=0.1)
    assert list(check_rows(model, new.assign(area=9.0))["column"]) == ["area"]
    effects = feature_effects(model, X, "area")
    assert_allclose(effects["mean"], np.exp(5 + 2 * effects.index), rtol=0.1)
    assert feature_importances(model, X, y, kind="log_score").index[0] == "area"


def test_one_of_several_targets_is_explained():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    y = (X + rng.normal(0, 0.3, (300, 2))).set_axis(["u", "v"], axis=1)
    model = MDNRegressor(**QUICK).fit(X, y)
    with pytest.raises(ValueError, match="target='u'"):
        explain(model, X[:1])
    row = pd.DataFrame({"a": [1.0], "b": [1.0]})
    assert_allclose(explain(model, row, target="u")["median"], [1, 0], atol=0.25)
    assert feature_importances(model, X, kind="mean", target="v").index[0] == "b"


def test_a_gap_that_moves_the_spread_is_seen():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["x", "gap"])
    X.loc[:300, "gap"] = np.nan
    y = X["x"] + rng.normal(size=1000) * (1 + 4 * X["gap"].isna())
    model = MDNRegressor(**QUICK).fit(X, y)
    assert feature_importances(model, X, kind="spread").index[0] == "gap"
    widths = feature_effects(model, X, "gap")["width"]
    assert np.isnan(widths.index[-1])
    assert_allclose(widths, WIDTH * np.r_[np.ones(9), 5], rtol=0.25)


def test_a_feature_that_is_mostly_zero_has_its_true_size():
    rng = np.random.default_rng(0)
    a = (rng.random(2000) < 0.06) * rng.uniform(10, 50, 2000)
    X = pd.DataFrame({"a": a, "b": 0.0, "town": "Busan"})
    found = feature_importances(Truth(), X, kind="mean")
    assert found["a"] == pytest.approx(3 * a.std(), rel=0.05)


def test_named_targets_are_matched_by_name():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    Y = pd.DataFrame(3 * X + rng.normal(size=(200, 2)), columns=["a", "b"])
    model, swapped = MDNRegressor(**QUICK).fit(X, Y), Y[["b", "a"]]
    for score in (crps_scorer, log_likelihood_scorer, MDNRegressor.score):
        assert score(model, X, swapped) == score(model, X, Y)
    for kind in ("log_score", "permutation"):
        found = [feature_importances(model, X, y, kind=kind) for y in (Y, swapped)]
        assert_allclose(*found)
        with pytest.raises(ValueError, match="all the targets together"):
            feature_importances(model, X, Y, kind=kind, target="a")

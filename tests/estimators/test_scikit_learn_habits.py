import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import helpers
from helpers import (
    MDNRegressor,
    MixtureBlend,
    log_likelihood_scorer,
    predict_distribution,
)
from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.folds import make_folds
from tests.oracles import linear_table

BRIEF = MDNRegressor(n_steps=30, n_members=1, random_state=0)


def test_metadata_reaches_the_model_and_the_scorer_through_a_search():
    (X, y), rng = linear_table(0), np.random.default_rng(0)
    extras = {
        "groups": np.arange(300) // 3,
        "sample_weight": rng.uniform(0, 3, 300),
        "censored": rng.random(300) < 0.3,
    }
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        search = GridSearchCV(
            make_pipeline(scaler, BRIEF),
            {"mdnregressor__n_components": [2]},
            scoring=log_likelihood_scorer,
            cv=GroupKFold(2),
        ).fit(X, y, **extras)
    train, test = next(GroupKFold(2).split(X, y, extras["groups"]))
    x = StandardScaler().fit(X[train]).transform(X)
    model = clone(BRIEF).set_params(n_components=2)
    model.fit(x[train], y[train], **{k: v[train] for k, v in extras.items()})
    log_p = model.predict_distribution(x).logpdf(y, censored=extras["censored"])
    expected = np.average(log_p[test], weights=extras["sample_weight"][test])
    assert_allclose(search.cv_results_["split0_test_score"], expected, rtol=1e-4)
    assert_allclose(predict_distribution(search, X).mean(), search.predict(X))


def test_a_sparse_matrix_from_a_pipeline():
    k = np.arange(90)[:, None] % 3
    sparse, dense = (
        make_pipeline(OneHotEncoder(sparse_output=s), clone(BRIEF)).fit(
            k, k[:, 0] + 0.1
        )
        for s in (True, False)
    )
    assert_allclose(predict_distribution(sparse, k).mean(), dense.predict(k))


def test_pandas_output_changes_no_result():
    X, y = linear_table(0, 60)
    X[::7, 0] = np.nan

    def results():
        trees = helpers.compare_tree_regressors(X, y, 2, models={"ridge": Ridge()})
        densities = helpers.compare_density_regressors(X, y, 2, models={"a": BRIEF})
        return pd.concat([trees["rmse"], densities["log_score"]])

    with sklearn.config_context(transform_output="pandas"):
        found = results()
    assert_allclose(found, results())


def test_a_blends_members_have_nested_parameters():
    default = MixtureBlend().set_params(network__n_steps=7, boosted_trees__n_members=1)
    assert clone(default).get_params()["network__n_steps"] == 7
    assert MixtureBlend().get_params()["forest__n_estimators"] == 100
    blend = MixtureBlend([("small", BRIEF)])
    search = GridSearchCV(blend, {"small__n_steps": [5, 9]}, cv=2).fit(*linear_table(0))
    kept = search.best_estimator_.estimators_["small"]
    assert kept.n_steps == search.best_params_["small__n_steps"] and BRIEF.n_steps == 30
    with pytest.raises(ValueError, match="'big'.*'small'"):
        blend.set_params(big__n_steps=1)


def test_a_transformed_target_is_told_what_to_do():
    X, y = linear_table(0)
    model = TransformedTargetRegressor(BRIEF, transformer=StandardScaler()).fit(X, y)
    with pytest.raises(TypeError, match="on y itself"):
        predict_distribution(model, X)


def test_with_time_each_fold_is_trained_on_its_past_and_on_other_groups():
    rng = np.random.default_rng(0)
    when = pd.to_datetime(rng.integers(0, 50, 300), unit="D")
    for groups in (None, when, rng.integers(0, 20, 300)):
        rows = Rows.check(*linear_table(0), groups=groups, time=when.astype(str))
        folds = make_folds(3, rows, 0, forward=True)
        assert len(folds) == 3
        for past, scored in folds:
            assert when[past].max() < when[scored].min()
            assert not set(rows.groups[past]) & set(rows.groups[scored])


def test_shuffled_folds_flatter_a_random_walk():
    day = np.arange(400)
    y = np.random.default_rng(0).normal(size=400).cumsum()
    tree = {"tree": helpers.tree_regressors()["Decision tree"]}
    shuffled, ordered = (
        helpers.compare_tree_regressors(day[:, None], y, 3, models=tree, time=time)
        for time in (None, day)
    )
    assert ordered["rmse"]["tree"] > 2 * shuffled["rmse"]["tree"]


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_search_on_censored_rows_picks_the_right_width_or_stops(in_pipeline):
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(400, 1)), rng.normal(0, 1, 400)
    y, censored = np.minimum(truth, -0.2), truth > -0.2
    model = MDNRegressor(1, n_steps=100, n_members=1, random_state=0)
    model, prefix = (
        (make_pipeline(model), "mdnregressor__") if in_pipeline else (model, "")
    )
    grid = {f"{prefix}min_scale": [1e-3, 5]}
    search = GridSearchCV(model, grid, scoring=log_likelihood_scorer, cv=2)
    with pytest.raises(ValueError, match="enable_metadata_routing=True"):
        search.fit(X, y, **{f"{prefix}censored": censored})
    with sklearn.config_context(enable_metadata_routing=True):
        routed = search.fit(X, y, censored=censored).cv_results_["mean_test_score"]
    as_text = search.fit(X, np.where(censored, ">-0.2", y.astype(str)))
    assert_allclose(as_text.cv_results_["mean_test_score"], routed)
    assert routed[0] > routed[1]

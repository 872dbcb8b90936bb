import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.stats import norm
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import (
    MDNRegressor,
    Mixture,
    Support,
    coverage,
    crps_scorer,
    log_likelihood_scorer,
    log_score,
)
from tests.oracles import random_mixture, two_branches


def test_log_score_and_coverage_of_a_gaussian_that_is_too_narrow():
    t = stats.norm(0, 2).ppf(np.arange(0.5, 1000) / 1000)
    d = Mixture([[1]], [[0]], [[1]])[np.zeros(1000, int)]
    assert_allclose(log_score(d, t), -stats.norm.logpdf(t).mean())
    expected = 2 * stats.norm(0, 2).cdf(stats.norm.ppf(0.95)) - 1
    assert_allclose(
        [coverage(d, t), coverage(d, t, region="hdr")], expected, atol=0.002
    )


def test_coverage_counts_the_targets_inside_the_regions():
    d = random_mixture(0, n=300)
    t, (low, high) = np.random.default_rng(0).normal(0, 2, 300), d.interval(0.7)
    inside = [
        np.searchsorted(r.ravel(), s) % 2 for r, s in zip(d.hdr(0.7), t, strict=True)
    ]
    assert coverage(d, t, 0.7, region="hdr") == np.mean(inside)
    assert coverage(d, t, 0.7) == np.mean((low <= t) & (t <= high))


def test_a_grid_search_through_a_pipeline_finds_two_components():
    X, y = two_branches(0)
    pipeline = make_pipeline(
        StandardScaler(), MDNRegressor(n_steps=200, n_members=1, random_state=0)
    )
    grid = {"mdnregressor__n_components": [1, 2]}
    search = GridSearchCV(pipeline, grid, scoring=log_likelihood_scorer, cv=2).fit(X, y)
    assert search.best_params_ == {"mdnregressor__n_components": 2}
    ideal = -np.log(2) - stats.norm(0, 0.1).entropy()
    assert_allclose(log_likelihood_scorer(search, *two_branches(1)), ideal, atol=0.2)


def test_a_model_without_a_density_is_refused():
    X, y = two_branches(0)
    with pytest.raises(TypeError, match="no predict_distribution"):
        log_likelihood_scorer(LinearRegression().fit(X, y), X, y)
    with pytest.raises(TypeError, match="predict_distribution"):
        log_score(y, y)


@pytest.mark.parametrize("step", [0.01, 0.1])
def test_a_step_does_not_move_the_log_score_and_a_point_mass_stays(step):
    y = np.round(np.random.default_rng(0).normal(0, 2, 500).clip(0), 1)
    parameters = np.ones((500, 1)), np.zeros((500, 1)), np.full((500, 1), 2)
    rounded = Mixture(*parameters, support=Support(low=0, step=step))
    density = np.where(y > 0, norm.logpdf(y, 0, 2), np.log(0.5))
    assert log_score(rounded, y) == pytest.approx(-density.mean(), abs=0.015)


def test_a_learning_curve_rises_past_the_size_at_which_a_step_is_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 3))
    y = np.round(5 + 0.4 * X[:, 0] + rng.normal(0, 0.2, 700), 1)
    model = MDNRegressor(n_members=2, n_steps=500, random_state=0)
    few, many = (clone(model).fit(X[:n], y[:n]) for n in (250, 500))
    assert (few.support_.step, many.support_.step) == (None, 0.1)
    scores = [log_likelihood_scorer(m, X[500:], y[500:]) for m in (few, many)]
    assert scores[1] == pytest.approx(scores[0], abs=0.1)
    assert many.learning_curve_["validation"].min() == pytest.approx(
        -scores[1], abs=0.2
    )


def test_the_crps_scorer_and_the_standard_deviation():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 1))
    y = X[:, 0] + rng.normal(0, 2, 900)
    search = GridSearchCV(
        MDNRegressor(n_members=1, random_state=0),
        {"n_steps": [200]},
        scoring=crps_scorer,
    )
    search = pickle.loads(pickle.dumps(search.fit(X, y)))
    assert search.best_score_ == pytest.approx(-2 / np.sqrt(np.pi), rel=0.06)
    mean, std = search.best_estimator_.predict(X, return_std=True)
    assert (mean == search.predict(X)).all()
    assert std.mean() == pytest.approx(2, rel=0.07)

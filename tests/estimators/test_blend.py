import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.optimize import minimize_scalar
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import (
    ForestDensityRegressor,
    MDNRegressor,
    Mixture,
    MixtureBlend,
    Support,
    log_score,
)
from helpers._estimators.blending.stacking import mixing_weights
from helpers.datasets import make_robot_arm
from tests.oracles import two_branches


class Fixed(BaseEstimator):
    """A user's own model, which takes neither weights nor groups."""

    def __init__(self, centre):
        self.centre = centre

    def fit(self, X, y):
        self.n_rows_ = len(y)
        return self

    def predict_distribution(self, X):
        return Mixture([[1]], [[self.centre]], [[1]])[np.zeros(len(X), int)]


def test_em_finds_the_weights_that_scipy_finds():
    t = np.random.default_rng(0).normal(0.3, 1.3, 3000)
    densities = stats.norm([[-1], [1]]).pdf(t)
    best = minimize_scalar(
        lambda w: -np.log([w, 1 - w] @ densities).sum(), bounds=(0, 1)
    )
    assert_allclose(
        mixing_weights(np.log(densities), np.ones(3000))[0], best.x, atol=1e-3
    )


def test_any_estimators_are_weighted_by_name_and_refitted_on_every_row():
    rng = np.random.default_rng(0)
    y = rng.normal(rng.choice([-5, 5], 6000, p=[0.25, 0.75]))
    members = {"low": Fixed(-5), "high": Fixed(5), "wrong": Fixed(50)}
    blend = MixtureBlend(members, random_state=0).fit(
        np.zeros((6000, 1)), y, groups=np.arange(6000) // 2
    )
    assert_allclose(blend.weights_[list(members)], [0.25, 0.75, 0], atol=0.04)
    assert blend.estimators_["low"].n_rows_ == 6000 and not hasattr(
        members["low"], "n_rows_"
    )


def test_unlike_covariances_and_a_pipeline_pool_into_their_weighted_sum():
    X, y = make_robot_arm(200, 0)
    members = [
        make_pipeline(
            StandardScaler(), MDNRegressor(2, "full", n_steps=50, n_members=1)
        ),
        MDNRegressor(2, "isotropic", n_steps=50, n_members=1),
        ForestDensityRegressor(n_estimators=5, min_scale=1e-9),
    ]
    blend = MixtureBlend(members, random_state=0).fit(X, y, sample_weight=np.ones(200))
    pipeline, *others = blend.estimators_.values()
    parts = [pipeline[-1].predict_distribution(pipeline[0].transform(X))]
    parts += [model.predict_distribution(X) for model in others]
    parts = [
        Mixture(d.weights, d.means, factor * d.scales)
        for d, factor in zip(parts, blend.factors_, strict=True)
    ]
    expected = blend.weights_.to_numpy() @ [d.pdf(y) for d in parts]
    # A row with more doubt than usual is narrowed less.
    baselines = [model.baseline_ for model in others]
    doubts = [b.forecast(np.asarray(X)).doubt <= b.usual_doubt for b in baselines]
    usual = np.hstack(doubts).all(axis=1)
    assert usual.mean() > 0.8
    assert_allclose(blend.predict_distribution(X).pdf(y)[usual], expected[usual])
    again = MixtureBlend(members, random_state=0).fit(X, y, sample_weight=np.ones(200))
    assert_array_equal(again.predict(X), blend.predict(X))


@pytest.mark.slow
def test_the_default_is_about_as_good_as_its_best_member():
    blend, (X, y) = (
        MixtureBlend(random_state=0).fit(*two_branches(0)),
        two_branches(1, 2000),
    )
    scores = [
        log_score(m.predict_distribution(X), y) for m in blend.estimators_.values()
    ]
    assert list(blend.weights_.index) == [
        "Network",
        "Boosted trees",
        "Forest",
        "Gaussian process",
    ]
    assert log_score(blend.predict_distribution(X), y) < min(scores) + 0.05


def test_the_default_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(ImportError, match=r'pip install ".\[trees\]"'):
        MixtureBlend().fit(*two_branches(0))


def test_bad_members():
    with pytest.raises(TypeError, match="no predict_distribution"):
        MixtureBlend([LinearRegression()]).fit(*two_branches(0))
    with pytest.raises(ValueError, match="its own name"):
        MixtureBlend([("a", Fixed(0)), ("a", Fixed(1))]).fit(*two_branches(0))


def test_a_member_stays_for_what_it_gains_and_not_for_its_weight():
    rng = np.random.default_rng(0)
    y = rng.normal(rng.choice([0, 30], 6000, p=[0.99, 0.01]))
    members = {"usual": Fixed(0), "nearly the same": Fixed(0.02), "rare": Fixed(30)}
    weights = MixtureBlend(members, random_state=0).fit(np.zeros((6000, 1)), y).weights_
    assert_allclose(sorted(weights), [0, 0.01, 0.99], atol=0.008)
    assert weights.min() == 0 and weights["rare"] > 0


def test_progress_reaches_the_members_whenever_it_is_set():
    blend = MixtureBlend().set_params(network__n_steps=5, boosted_trees__n_estimators=2)
    for progress in (False, True):
        members = (
            blend.set_params(progress=progress).fit(*two_branches(0, 60)).estimators_
        )
        assert (
            members["Network"].progress == members["Boosted trees"].progress == progress
        )


class LogNormal(Fixed):
    def predict_distribution(self, X):
        return Mixture([[1]], [[0]], [[1]], transform="log")[np.zeros(len(X), int)]


def test_a_foreign_member_rules_out_a_transform_and_may_not_bring_its_own():
    X, y = np.zeros((300, 1)), np.random.default_rng(0).lognormal(size=300)
    network = MDNRegressor(n_steps=5, n_members=1)
    assert MixtureBlend([network]).fit(X, y).transform_ is not None
    assert MixtureBlend([network, Fixed(1)]).fit(X, y).transform_ is None
    with pytest.raises(ValueError, match="transform of its own"):
        MixtureBlend([network, LogNormal(0)]).fit(X, y)


@pytest.mark.parametrize("support", ["auto", None])
def test_a_support_that_a_member_states_is_the_blends(support):
    X, y = np.zeros((50, 1)), np.random.default_rng(0).random(50)
    members = [MDNRegressor(n_steps=1, support="nonnegative"), MDNRegressor(n_steps=1)]
    assert MixtureBlend(members, support=support).fit(X, y).support_ == Support(0)


@pytest.mark.slow
def test_a_blend_is_as_unsure_of_a_random_walks_future_as_the_truth():
    X = pd.DataFrame({"date": pd.date_range("2022-01-01", periods=820)})
    y = 200 + np.random.default_rng(0).normal(size=730).cumsum()
    blend = MixtureBlend(random_state=0).fit(X[:730], y)
    d = blend.predict_distribution(X[-1:])
    assert d.std() == pytest.approx(90**0.5, rel=0.2)

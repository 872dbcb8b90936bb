import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from helpers import BoostedMixtureRegressor, log_score, mdn_loss
from helpers._distributions.components.layout import Layout
from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.boosting.newton import newton_terms
from helpers._estimators.parts.head import Head
from helpers.datasets import arm_forward, make_inverse_sine, make_robot_arm
from tests.oracles import two_branches

each_library = pytest.mark.parametrize("library", ["lightgbm", "xgboost"])


def test_the_gradient_is_that_of_mdn_loss_and_the_hessian_is_positive():
    rng = np.random.default_rng(0)
    z, t = rng.normal(0, 0.2, (50, 15)), rng.uniform(-1, 1, (50, 2))
    delta, hessian = newton_terms(
        z.T, Intervals(t.T), Head(Layout(3, 2, "diagonal"), 0)
    )
    assert_allclose(delta.T, mdn_loss(z, t, 3, covariance="diagonal")[1], atol=1e-12)
    assert (hessian > 0).all()


def test_for_one_gaussian_the_hessian_is_the_average_second_derivative():
    t = stats.norm(1, 0.5).ppf(np.arange(0.5, 4000) / 4000)
    z = np.tile([0, np.log(0.5), 1], (4000, 1))
    _, hessian = newton_terms(
        z.T, Intervals(t[None]), Head(Layout(1, 1, "diagonal"), 0)
    )
    for j in (1, 2):
        step = 1e-5 * np.eye(3)[j]
        second = (mdn_loss(z + step, t, 1)[1] - mdn_loss(z - step, t, 1)[1])[
            :, j
        ] / 2e-5
        assert_allclose(hessian[j], second.mean(), rtol=0.01)


@each_library
def test_the_sine_toy_on_the_real_library_stops_early(library):
    model = BoostedMixtureRegressor(library, random_state=0).fit(
        *make_inverse_sine(1000, 0)
    )
    X, y = make_inverse_sine(5000, 1)
    assert log_score(model.predict_distribution(X), y) <= -0.95
    assert type(model.boosters_[0]).__module__.startswith(library)
    assert max(model.n_rounds_) < model.n_estimators / 2


@each_library
def test_the_arm(library):
    model = BoostedMixtureRegressor(library, n_members=1, random_state=0)
    goals, _ = make_robot_arm(300, 1)
    mode = model.fit(*make_robot_arm(3000, 0)).predict_distribution(goals).mode()
    assert np.sqrt(((arm_forward(mode) - goals) ** 2).sum(axis=1).mean()) < 0.025


def test_an_unknown_library():
    with pytest.raises(ValueError, match="'lightgbm', 'xgboost'"):
        BoostedMixtureRegressor("catboost").fit(*two_branches(0))


@each_library
def test_the_width_follows_a_steep_curve_down_to_the_noise(library):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 14, (2300, 1)) * 1.0
    y = np.exp(X[:, 0] / 2) * rng.normal(1, 0.03, 2300)
    model = BoostedMixtureRegressor(library, random_state=0).fit(X[:300], y[:300])
    d, top = model.predict_distribution(X[300:]), X[300:, 0] >= 11
    low, high = d.interval(0.9)
    true_width = 2 * 1.645 * 0.03 * np.exp(X[300:, 0] / 2)
    assert 0.7 < np.median(((high - low) / true_width)[top]) < 1.4

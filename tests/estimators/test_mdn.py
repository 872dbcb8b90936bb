import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LinearRegression

from benchmarks.many_features import over_the_truth
from helpers import MDNRegressor, log_score
from helpers.datasets import arm_forward, make_inverse_sine, make_robot_arm
from tests.oracles import linear_table, two_branches

QUICK = {"n_steps": 400, "n_members": 2, "random_state": 0}


@pytest.mark.slow
def test_the_sine_toy_at_the_defaults():
    model = MDNRegressor(random_state=0).fit(*make_inverse_sine(1000, 0))
    X, y = make_inverse_sine(10_000, 1)
    assert -1.3 < log_score(model.predict_distribution(X), y) <= -1.12


@pytest.mark.slow
def test_the_arm_at_the_defaults():
    model = MDNRegressor(random_state=0).fit(*make_robot_arm(3000, 0))
    goals, _ = make_robot_arm(500, 1)

    def miss(angles):
        return np.sqrt(((arm_forward(angles) - goals) ** 2).sum(axis=1).mean())

    assert miss(model.predict_distribution(goals).mode()) < 0.002
    assert 0.045 < miss(model.predict(goals)) < 0.065


@pytest.mark.parametrize(
    "covariance, shape", [("isotropic", ()), ("diagonal", (2,)), ("full", (2, 2))]
)
def test_each_covariance_reaches_the_best_gaussian_of_its_kind(covariance, shape):
    rng, true = np.random.default_rng(0), np.array([[1, 2.7], [2.7, 9]])
    X = rng.normal(size=(4000, 1))
    y = X + rng.multivariate_normal([5, -5], true, 4000)
    model = MDNRegressor(1, covariance, **QUICK).fit(X[:2000], y[:2000])
    d = model.predict_distribution(X[2000:])
    best = {"isotropic": 5 * np.eye(2), "diagonal": np.diag([1, 9]), "full": true}
    ideal = -stats.multivariate_normal([5, -5], best[covariance]).logpdf((y - X)[2000:])
    assert d.scales.shape == (2000, 2, *shape)
    assert_allclose(log_score(d, y[2000:]), ideal.mean(), atol=0.04)


def test_sigma_keeps_above_its_floor():
    X = np.linspace(0, 1, 200)[:, None]
    y = np.resize([-10.0, 10.0], 200)
    d = MDNRegressor(min_scale=0.05, **QUICK).fit(X, y).predict_distribution(X)
    assert 0.5 <= d.scales.min() < 0.6


def test_early_stopping_ends_a_fit_to_noise_and_keeps_the_best_weights():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 10)), rng.normal(size=1200)
    settings = QUICK | {"n_steps": 1000}
    stopped = MDNRegressor(**settings).fit(X[:200], y[:200])
    full = MDNRegressor(early_stopping=False, **settings).fit(X[:200], y[:200])
    assert stopped.learning_curve_.index[-1] < full.learning_curve_.index[-1] == 1000
    scores = [
        log_score(m.predict_distribution(X[200:]), y[200:]) for m in (stopped, full)
    ]
    assert scores[0] < 1.6 < scores[1]


def test_the_learning_curve_is_in_the_targets_units():
    X, _ = linear_table(0, 4000)
    y = np.abs(X[:, 0]) * 3 + np.random.default_rng(1).normal(0, 0.3, 4000)
    model = MDNRegressor(**QUICK).fit(X, 1000 * y)
    ideal = stats.norm(0, 300).entropy()
    assert_allclose(model.learning_curve_.iloc[-1], ideal, atol=0.2)
    assert (model.learning_curve_.iloc[0] > ideal + 0.3).all()


@pytest.mark.parametrize("n_steps", [1, 3, 41])
def test_any_number_of_steps_gives_a_model(n_steps):
    X, y = two_branches(0)
    model = MDNRegressor(n_steps=n_steps, random_state=0).fit(X, y)
    assert model.learning_curve_.index[-1] == n_steps
    assert log_score(model.predict_distribution(X), y) < 2.5


@pytest.mark.parametrize(
    "quiet_seconds, progress, is_terminal, shown",
    [
        (600, True, True, False),
        (0, False, True, False),
        (0, True, False, False),
        (0, True, True, True),
    ],
)
def test_a_progress_bar_appears_only_on_long_fits_and_not_in_a_log(
    capsys, monkeypatch, quiet_seconds, progress, is_terminal, shown
):
    monkeypatch.setattr("helpers._utils.progress._QUIET_SECONDS", quiet_seconds)
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    MDNRegressor(n_steps=20, progress=progress).fit(*two_branches(0))
    assert ("Training" in capsys.readouterr().err) == shown


@pytest.mark.parametrize(
    "name, value",
    [
        ("n_components", 0),
        ("covariance", "spherical"),
        ("n_members", 1.5),
        ("hidden_layer_sizes", (8, 0)),
        ("learning_rate", -1),
        ("min_scale", 0),
        ("validation_fraction", 10),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} is .*(Give|Choose)"):
        MDNRegressor(**{name: value}).fit(*two_branches(0))


def misses_the_arms_postures(seed, **settings):
    model = MDNRegressor(3, "full", random_state=seed, **settings)
    goals, _ = make_robot_arm(200, 9)
    d = model.fit(*make_robot_arm(3000, seed)).predict_distribution(goals)
    return not np.abs(arm_forward(d.mode()) - goals).mean() < 0.002


@pytest.mark.slow
def test_a_tilted_component_seldom_lies_across_the_arms_two_postures():
    # Which seeds do so depends on the processor's rounding, so only the share is fixed.
    assert sum(misses_the_arms_postures(seed, n_members=1) for seed in range(10)) <= 4


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_pool_finds_the_arms_two_postures(seed):
    assert not misses_the_arms_postures(seed)


def test_a_small_linear_table_scores_about_as_well_as_a_line():
    X, y = linear_table(0, 2100)
    d = MDNRegressor(random_state=0).fit(X[:100], y[:100]).predict_distribution(X[100:])
    line = LinearRegression().fit(X[:100], y[:100])
    gaussian = stats.norm(
        line.predict(X[100:]), np.std(y[:100] - line.predict(X[:100]))
    )
    assert log_score(d, y[100:]) < -gaussian.logpdf(y[100:]).mean() + 0.15


def test_a_large_table_finds_the_difference_between_near_copies_of_a_feature():
    rng = np.random.default_rng(0)
    common, detail = rng.normal(size=(2, 25_000))
    X, y = np.c_[common, common + 0.05 * detail], np.abs(detail)
    assert MDNRegressor(**QUICK).fit(X, y).score(X, y) > 0.9


def test_training_stops_soon_when_there_is_nothing_to_learn():
    rng = np.random.default_rng(0)
    model = MDNRegressor(n_steps=5000, random_state=0)
    model.fit(rng.normal(size=(1500, 3)), rng.normal(size=1500))
    assert model.learning_curve_.index[-1] < 1250


def test_one_network_waits_half_its_steps_for_a_gain():
    rng = np.random.default_rng(0)
    model = MDNRegressor(n_members=1, n_steps=1000, random_state=0)
    model.fit(rng.normal(size=(1500, 3)), rng.normal(size=1500))
    assert 500 <= model.learning_curve_.index[-1] < 1000


def test_one_members_curve_on_full_batches_ends_at_its_log_score():
    X, y = make_inverse_sine(1000, 0)
    model = MDNRegressor(
        n_members=1, n_steps=300, batch_size=1000, early_stopping=False, random_state=0
    )
    score = log_score(model.fit(X, y).predict_distribution(X), y)
    assert_allclose(model.learning_curve_["training"].iloc[-1], score, atol=0.015)


@pytest.mark.parametrize(
    ("case", "most"), [(("wave", 500, 300), 1.25), (("Friedman", 2000, 100), 1.3)]
)
def test_idle_columns_neither_drown_the_network_nor_hide_a_u(case, most):
    assert over_the_truth("MDNRegressor", *case, seed=0) < most

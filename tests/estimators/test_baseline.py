"""The baseline, against the same model written as one Gaussian, and against SciPy."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter

import helpers
from benchmarks.families import FAMILIES, LEVELS
from benchmarks.textbook import crps
from helpers import GaussianProcessDensityRegressor, MDNRegressor
from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.baseline.regression import Basis, Regression
from helpers._estimators.baseline.task import LinearTask
from helpers._estimators.baseline.terms import Term
from helpers._estimators.training_rows.rows import Rows

pytestmark = pytest.mark.filterwarnings("ignore:Some of these")


def test_solving_series_by_series_is_solving_all_at_once():
    rng, series = np.random.default_rng(0), np.arange(40) // 10
    basis = Basis(
        rng.normal(size=(40, 3)), rng.normal(size=(40, 2)), series, np.zeros((40, 0))
    )
    t, weights = rng.normal(size=40), rng.uniform(0.5, 2, 40)
    priors, own_priors = np.array([2, 0, 0.3]), rng.uniform(0, 1, (4, 2))
    found, loss = Regression(basis, weights, 4).solve(t, 0.5, priors, own_priors)

    own = (np.eye(4)[series, :, None] * basis.own[:, None]).reshape(40, -1)
    whole = np.c_[basis.shared, own]
    K = whole * np.r_[priors, own_priors.ravel()] @ whole.T
    covariance = K + np.diag(0.5 / weights)
    mean = K @ np.linalg.solve(covariance, t)
    assert_allclose(found.predict(basis), mean)
    assert_allclose(
        found.variance(basis), np.diag(K - K @ np.linalg.solve(covariance, K))
    )
    log_p = stats.norm(mean, np.sqrt(0.5 / weights)).logpdf(t).sum() - loss
    assert_allclose(log_p, stats.multivariate_normal(cov=covariance).logpdf(t))


def test_a_walks_columns_and_what_they_leave_out_are_brownian_motion():
    x = np.array([0, 0.7, 2, 3.5, 10, 14])
    columns, left_out = Term("walk", 0, np.array([0.0, 2, 3, 10])).basis(x[:, None])
    assert_allclose((columns**2).sum(axis=1) + left_out, x / 10)
    assert_allclose(columns[[2, 4]] @ columns.T, np.minimum.outer([2, 10], x) / 10)


def test_a_left_out_row_is_predicted_as_least_squares_would_without_it():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 20)
    y = 5 * x + rng.normal(size=20)
    fitted = LinearTask(Rows.check(x[:, None], y), y).fit(Intervals(y))
    others = [np.polyfit(np.delete(x, k), np.delete(y, k), 1) for k in range(20)]
    assert_allclose(fitted.left_out.mean, [*map(np.polyval, others, x)], atol=0.02)


def test_few_rows_get_students_t():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 8)
    y = 5 * x + rng.normal(size=8)
    model = GaussianProcessDensityRegressor(transform=None, random_state=0)
    low, high = model.fit(x[:, None], y).predict_distribution([[15]]).interval(0.95)
    line = stats.linregress(x, y)
    sigma = line.stderr * np.sqrt(8 * x.var())
    spread = sigma * np.sqrt(1 + 1 / 8 + (15 - x.mean()) ** 2 / (8 * x.var()))
    assert_allclose(high - low, 2 * stats.t.ppf(0.975, 6) * spread, rtol=0.1)


def test_the_time_is_the_date_that_the_target_follows_and_the_series_is_found():
    rng, (day, shop) = np.random.default_rng(0), np.divmod(np.arange(400), 4)
    X = pd.DataFrame({"born": pd.to_datetime(rng.integers(9000, size=400), unit="D")})
    X["sky"], X["shop"] = rng.choice(list("abcdef"), 400), shop
    X["date"] = pd.to_datetime(day, unit="D")
    rows = Rows.check(X, day + rng.normal(0, 20, 400))
    assert (rows.time_column, rows.series_column) == (3, 2)


def test_two_targets_that_nearly_coincide_stay_so_in_a_forecast():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, (80, 1))
    y = 10 * x + rng.normal(size=(80, 1)) + rng.normal(0, 0.05, (80, 2))
    d = MDNRegressor(random_state=0).fit(x, y).predict_distribution([[3]])
    draws = d.sample(2000, 0)[:, 0]
    assert_allclose(draws.mean(axis=0), 30, atol=3)
    assert np.std(draws[:, 0] - draws[:, 1]) < 0.15


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_the_network_is_near_the_classical_model(family):
    ratios = []
    for seed in (50, 51):
        case = family(np.random.default_rng(seed))
        model = MDNRegressor(random_state=seed).fit(case.X, case.y, **case.fit)
        ours = model.predict_distribution(case.X_new).quantiles(LEVELS)
        ratios.append(
            crps(ours, case.y_new, LEVELS) / crps(case.quantiles, case.y_new, LEVELS)
        )
    assert stats.gmean(ratios) < 1.15


def quick(X, y, **given):
    return MDNRegressor(n_steps=100, n_members=1, random_state=0).fit(X, y, **given)


def test_a_number_that_makes_a_panel_keeps_its_line():
    days = pd.date_range("2020", periods=40, freq="W")
    X = pd.DataFrame({"day": days.repeat(5), "dose": np.tile([10, 20, 30, 40, 50], 40)})
    model = quick(X, X["dose"] + np.random.default_rng(0).normal(size=200))
    new = pd.DataFrame({"day": days[-1], "dose": [21, 25, 45]})
    assert_allclose(model.predict(new), new["dose"], atol=1.5)


@pytest.mark.parametrize("constant", [1, 0.1])
def test_a_constant_target_beside_linear_ones(constant):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 1))
    model = quick(x, np.c_[2 * x + rng.normal(size=(60, 2)), np.full(60, constant)])
    assert_allclose(model.predict([[1]]), [[2, 2, constant]], rtol=0.25)
    assert_allclose(np.diag(model.baseline_.correlation), 1)


def test_the_doubt_grows_before_the_first_date_as_after_the_last():
    term = Term("slope", 0, np.linspace(0, 100, 11))
    before, inside, after = term.basis(np.array([[-10], [50], [110]]))[1]
    assert before > after > inside == 0


@pytest.mark.parametrize("weight", [3000, 1e5])
def test_one_dominant_weight_leaves_the_intervals_finite(weight):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(200, 1)), np.r_[weight, rng.uniform(0.5, 1.5, 199)]
    model = quick(x, x[:, 0] + rng.normal(0, 0.3, 200), sample_weight=weights)
    assert np.ptp(model.predict_distribution([[0]]).interval(0.9)) < 20


def test_rows_of_a_group_that_tie_on_the_target_are_no_copies():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = np.round(10 + X.sum(axis=1) + rng.normal(0, 0.3, 600))
    assert quick(X, y, groups=np.arange(600) % 5).baseline_.freedom > 590
    X, y = np.repeat(X[:100], 6, axis=0), np.repeat(y[:100], 6)
    assert quick(X, y, groups=np.arange(600) // 6).baseline_.freedom < 100


@pytest.mark.parametrize("otherwise", [0, np.nan])
def test_a_rare_flag_has_its_effect(otherwise):
    rng = np.random.default_rng(0)
    x, flag = rng.normal(size=4000), np.arange(4000) < 24
    X = np.c_[x, np.where(flag, 1, otherwise)]
    model = quick(X, x + 3 * flag + rng.normal(size=4000))
    mean = model.baseline_.forecast(np.array([[0, 1], [0, otherwise]])).mean
    assert_allclose(mean[0] - mean[1], 3, atol=0.7)


def test_the_noise_of_lone_labels_is_not_the_commonest_labels():
    rng = np.random.default_rng(0)
    labels = np.r_[np.repeat(["A", "B", "C"], [100, 90, 90]), np.arange(60)]
    X = pd.DataFrame({"x": rng.normal(size=340), "label": labels})
    y = 3 * X["x"] + rng.normal(0, np.repeat([0.3, 3], [280, 60]))
    new = pd.DataFrame({"x": 0.0, "label": ["A", "B", "C", "new"]})
    *known, unseen = quick(X, y).predict_distribution(new).var() ** 0.5
    assert_allclose(known, 0.3, rtol=0.3)
    assert unseen > 1.5


@pytest.mark.parametrize("seed", [0, 1, 2, 21])
def test_lags_follow_the_level_in_place_of_a_walk(seed):
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.normal(size=600).cumsum() + rng.normal(0, 2, 600))
    X = pd.DataFrame({f"lag {k}": y.shift(k) for k in (1, 2, 3)})
    X["day"] = pd.date_range("2020", periods=600)
    model = MDNRegressor(n_members=1, random_state=0).fit(X[3:400], y[3:400])
    new = model.predict_distribution(X[400:])
    # The best forecast from the whole past errs by 2.6, and a walk's by 10.
    assert np.mean((new.mean() - y[400:]) ** 2) < 5**2
    assert np.median(new.var()) < 4.5**2

    others = X[["day"]].assign(index=rng.normal(size=600).cumsum())
    y = (y + others["index"]).to_numpy()
    assert not LinearTask(Rows.check(others, y), y).fit(Intervals(y)).has_lags


def test_a_second_date_and_a_steady_trend_are_no_lags():
    rng = np.random.default_rng(0)
    arrival = pd.to_datetime(rng.integers(0, 1000, 500), unit="D")
    nights = rng.integers(1, 30, 500)
    X = pd.DataFrame({"in": arrival, "out": arrival + pd.to_timedelta(nights, "D")})
    bills = 100 * nights + rng.normal(0, 50, 500)
    assert np.std(quick(X, bills).predict(X) - bills) < 55

    X = pd.DataFrame({"year": pd.date_range("2010", periods=10, freq="YS").repeat(40)})
    X["x"] = rng.normal(size=400)
    y = 2 * (np.arange(400) // 40) + X["x"] + rng.normal(size=400)
    assert_allclose(quick(X[:320], y[:320]).predict(X[360:]).mean(), 18, atol=1)


@pytest.mark.parametrize("seed", range(2))
def test_spells_that_pass_do_not_widen_a_forecast_as_a_walk_would(seed):
    rng = np.random.default_rng(seed)
    spells = lfilter([1], [1, -0.8], rng.normal(0, 0.6, 900))  # Its variance is 1.
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=900)})
    y = 50 + spells + rng.normal(0, 0.5, 900)
    model = MDNRegressor(n_members=1, n_steps=300, random_state=0).fit(X[:700], y[:700])
    assert model.predict_distribution(X[-1:]).std() == pytest.approx(1.12, rel=0.4)


def test_few_rows_of_many_useful_features_are_not_overfitted():
    covered, errors = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(515, 8))
        y = X @ rng.choice([-2, -1, 1, 2], 8) + rng.normal(size=515)
        d = quick(X[:15], y[:15]).predict_distribution(X[15:])
        covered.append(np.mean(abs(d.pit(y[15:]) - 0.5) < 0.45))
        errors.append(np.std(d.mean() - y[15:]))
    assert np.mean(covered) > 0.8
    assert np.mean(errors) < 1.9  # Least squares errs by 1.6.


def test_on_eight_rows_no_estimator_is_surer_than_the_coefficients_allow():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(58, 2))
        y = X @ [2, -1.5] + rng.normal(size=58)
        model = helpers.MDNRegressor(transform=None, random_state=seed).fit(
            X[:8], y[:8]
        )
        with warnings.catch_warnings(action="ignore"):
            d = model.predict_distribution(X[8:])
        doubt = model.baseline_.forecast(X[8:]).doubt
        assert (d.scales**2 >= 0.5 * doubt).all()

"""What must hold for every estimator that predicts a distribution."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import (
    BoostedMixtureRegressor,
    ForestDensityRegressor,
    GaussianProcessDensityRegressor,
    MDNRegressor,
    MixtureBlend,
    coverage,
    log_score,
)
from tests.oracles import linear_table, two_branches

MODELS = {
    "network": MDNRegressor(n_steps=400, n_members=2, random_state=0),
    "lightgbm": BoostedMixtureRegressor("lightgbm", n_members=2, random_state=0),
    "xgboost": BoostedMixtureRegressor("xgboost", n_members=2, random_state=0),
    "forest": ForestDensityRegressor(n_estimators=15, random_state=0),
    "process": GaussianProcessDensityRegressor(n_inducing=200, random_state=0),
}
MODELS["blend"] = MixtureBlend([MODELS["network"], MODELS["lightgbm"]], random_state=0)
BRIEF = [
    MDNRegressor(n_steps=80, n_members=2, hidden_layer_sizes=(16,)),
    BoostedMixtureRegressor("lightgbm", n_estimators=30, n_members=1),
    BoostedMixtureRegressor("xgboost", n_estimators=30, n_members=1),
    ForestDensityRegressor(n_estimators=8, min_samples_split=4),
    GaussianProcessDensityRegressor(n_inducing=30),
]
BRIEF.append(MixtureBlend(BRIEF[:2]))
BRIEF = [clone(model).set_params(random_state=0) for model in BRIEF]


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


def score(model, X, y):
    return log_score(model.predict_distribution(X), y)


def expected_failures(estimator):
    reason = "Rows are drawn at random, so weight 2 equals two copies only on average."
    return {
        f"check_sample_weight_equivalence_on_{k}_data": reason
        for k in ("dense", "sparse")
    }


@parametrize_with_checks(BRIEF, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_predict_is_the_mean_of_the_distribution(model):
    X, y = two_branches(0)
    X.flags.writeable = y.flags.writeable = False
    many = np.linspace(0, 1, 3000)[:, None]
    assert_allclose(
        model.fit(X, y).predict(many), model.predict_distribution(many).mean()
    )
    assert_array_equal(clone(model).fit(X, y[:, None]).predict(X), model.predict(X))


@pytest.mark.slow
def test_both_branches_are_found_with_every_seed(model):
    for seed in range(20):
        model.set_params(random_state=seed).fit(*two_branches(seed, 200))
        d = model.predict_distribution([[0.5]] * 4)
        lower, upper = np.diff(d.cdf([-2, -1, 1, 2]))[::2]
        assert min(lower, upper) > 0.15 and lower + upper > 0.85


def test_weights_shift_the_mass(model):
    X, y = two_branches(0, 1000)
    model.fit(X, y, sample_weight=np.where(y > 0, 4, 1))
    assert_allclose(model.predict_distribution(X).cdf(0).mean(), 0.2, atol=0.06)


def test_a_few_heavy_rows_count_as_if_repeated(model):
    rng = np.random.default_rng(0)
    X, heavy = rng.normal(size=(2000, 2)), np.arange(1000) < 100
    y = 10 * heavy + rng.normal(size=1000)
    model.fit(X[:1000], y, sample_weight=1 + 8 * heavy)
    assert_allclose(model.predict(X[1000:]).mean(), 5, atol=0.5)


@pytest.mark.slow
def test_dates_carry_their_calendar_into_the_future(model):
    when = pd.date_range("2021-01-01", periods=1200, freq="23h")
    truth = 3 * np.sin(when.day_of_year / 58.1) + 4 * (when.day_of_week > 4)
    truth = np.array(truth + 2 * np.cos(when.hour / 3.82))
    y, X = truth + np.random.default_rng(0).normal(size=1200), when.to_frame(name="at")
    errors = model.fit(X[:1050], y[:1050]).predict(X[1050:]) - truth[1050:]
    assert np.mean(errors**2) ** 0.5 < 0.8
    with pytest.warns(UserWarning, match="far outside"):
        distant = model.predict(X + pd.Timedelta(days=20_000))
    assert y.min() < distant.min() and distant.max() < y.max()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Some of these")
def test_holidays_are_learned_from_other_years(model):
    when = pd.date_range("2015-01-01", "2021-12-31")
    holiday, past = when.day == when.month, when.year < 2020
    y = -6 * holiday + np.random.default_rng(0).normal(size=len(when))
    X = when.to_frame(name="at")
    means = model.fit(X[past], y[past]).predict(X[~past])
    assert means[holiday[~past]].mean() < -4.5
    assert np.std(means[~holiday[~past]]) < 0.5


@pytest.mark.filterwarnings("ignore:Some of these")
def test_one_days_luck_is_not_taken_for_a_holiday():
    rng, days = np.random.default_rng(0), np.arange(4 * 365).repeat(4)
    y, past = rng.normal(size=4 * 365)[days], days < 3 * 365
    X = pd.to_datetime(days, unit="D").to_frame(name="at")
    model = MDNRegressor(hidden_layer_sizes=(), n_steps=400, random_state=0)
    assert np.std(model.fit(X[past], y[past]).predict(X[~past])) < 0.2


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Some of these")
@pytest.mark.parametrize(
    "n_levels, effect, copies", [(200, 3, 1), (700, 0, 1), (150, 0, 5)]
)
def test_many_levels_inform_and_do_not_leak(model, n_levels, effect, copies):
    rng = np.random.default_rng(0)
    levels = rng.integers(n_levels, size=3000)
    y = effect * rng.normal(size=n_levels)[levels] + rng.normal(size=3000)
    X, rows = pd.DataFrame({"town": pd.Categorical(levels)}), np.arange(1500) // copies
    d = model.fit(X.iloc[rows], y[rows], groups=rows).predict_distribution(X[1500:])
    assert np.std(d.mean() - y[1500:]) < 1.25
    assert 0.85 < coverage(d, y[1500:]) < 0.95


def test_a_weight_of_zero_leaves_the_row_out(model):
    X, y = two_branches(0)
    without = clone(model).fit(X[y > 0], y[y > 0]).predict(X)
    assert_allclose(model.fit(X, y, sample_weight=y > 0).predict(X), without)


@pytest.mark.parametrize("shift, scale", [(0, 1e-9), (0, 1e9), (1e9, 1)])
@pytest.mark.slow
def test_the_targets_units_do_not_matter(model, shift, scale):
    (X, y), (X_new, y_new) = two_branches(0), two_branches(1)
    plain = score(model.fit(X, y), X_new, y_new)
    moved = score(model.fit(X, shift + scale * y), X_new, shift + scale * y_new)
    assert_allclose(moved - np.log(scale), plain, atol=0.03)


@pytest.mark.parametrize("tied_share", [1 / 3, 1])
@pytest.mark.slow
def test_tied_targets_and_a_constant_column(model, tied_share):
    X, y = linear_table(0)
    X[:, 2], y[: int(300 * tied_share)] = 0.1, 7
    d = model.fit(X, y).predict_distribution(X)
    assert d.scales.min() > 1e-4 and np.isfinite(d.logpdf(y)).all()
    assert (d[:50].cdf(7.5) - d[:50].cdf(6.5)).mean() > 0.7 * tied_share


@pytest.mark.parametrize("wild", ["target", "feature"])
@pytest.mark.slow
def test_a_few_wild_values_spare_the_other_rows(model, wild):
    (X, y), (X_new, y_new) = linear_table(0, 600), linear_table(1)
    clean, clean_mode = (
        score(model.fit(X, y), X_new, y_new),
        model.predict_distribution(X_new).mode(),
    )
    (y if wild == "target" else X[:, 0])[:6] *= 1000
    assert score(model.fit(X, y), X_new, y_new) < clean + 0.15
    assert np.median(abs(model.predict_distribution(X_new).mode() - clean_mode)) < 0.25


def test_thirty_rows(model):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(230, 1))
    y = X[:, 0] + rng.normal(0, 0.05, 230)
    assert model.fit(X[:30], y[:30]).score(X[30:], y[30:]) > 0.7
    assert score(model, X[30:], y[30:]) < -0.4


def test_text_categories_and_gaps_in_any_order(model):
    X, y = linear_table(0, 600)
    table = pd.DataFrame(X, columns=["area [m²]", "a,b", "$x_1$"])
    table["가격"] = pd.Categorical(np.resize(["low", "high", None], 600))
    table.loc[::4, "$x_1$"] = np.nan
    y = y + 8 * (table["가격"] == "high") + 8 * table["$x_1$"].isna()
    assert model.fit(table[:500], y[:500]).score(table[500:], y[500:]) > 0.9

    other = table[table.columns[::-1]].copy()
    other["가격"] = other["가격"].cat.reorder_categories(["low", "high"])
    assert_array_equal(model.predict(other), model.predict(table))
    assert np.isfinite(model.predict(table.assign(가격="new"))).all()
    with pytest.raises(ValueError, match="a,b"):
        model.predict(table.drop(columns="a,b"))


@pytest.mark.slow
def test_a_pickle_predicts_the_same_in_a_new_process(model):
    X, y = two_branches(0)
    stored = pickle.dumps((model.fit(X, y), X, y, score(model, X, y)))
    program = (
        "import pickle, sys; m, X, y, score = pickle.load(sys.stdin.buffer); "
        "assert -m.predict_distribution(X).logpdf(y).mean() == score"
    )
    subprocess.run([sys.executable, "-c", program], input=stored, check=True)


def test_bad_targets_are_refused_and_leave_no_half_model(model):
    X, y = linear_table(0, 50)
    with pytest.raises(ValueError, match="in 2 of 50 rows.*Drop"):
        model.fit(X, [None, np.inf, *y[2:]])
    with pytest.raises(ValueError, match="X has 50 rows but y has 49"):
        model.fit(X, y[1:])
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.slow
def test_groups_stop_near_copies_from_passing_for_new_rows(model):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(100), 8)
    X, y = rng.normal(size=(400, 4)), rng.normal(size=400)
    near = X[groups] + rng.normal(0, 1e-3, (800, 4))
    leaky = score(model.fit(near, y[groups]), X[100:], y[100:])
    honest = score(model.fit(near, y[groups], groups=groups), X[100:], y[100:])
    without_copies = score(model.fit(X[:100], y[:100]), X[100:], y[100:])
    assert honest < min(leaky, without_copies + 0.1)


def test_a_small_linear_table_scores_near_the_true_density(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 8))
    y = X.sum(axis=1) + rng.normal(0, 0.5, 1200)
    best = 0.5 * np.log(2 * np.pi * np.e * 0.5**2)
    assert score(model.fit(X[:200], y[:200]), X[200:], y[200:]) < best + 0.3

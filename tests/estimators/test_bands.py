import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import helpers
from helpers import MDNRegressor, Mixture

EDGES = [-np.inf, *range(30, 71, 10), np.inf]


def table(n=2000, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    mean = 50 + 10 * X[:, 0]
    return X, rng.normal(mean, 3), mean


def test_a_band_scores_its_probability_and_its_ends_count():
    ones = np.ones((4, 1))
    y = [pd.Interval(0, 2), pd.Interval(-np.inf, 1), pd.Interval(1, np.inf), 0.5]
    cdf = stats.norm.cdf
    exact = [cdf(2) - 0.5, cdf(1), cdf(-1), stats.norm.pdf(0.5)]
    assert_allclose(Mixture(ones, 0 * ones, ones).pdf(y), exact)
    counts = Mixture(ones, 2 * ones, 2 * ones, support="count", transform="log")
    y = [pd.Interval(0, 2, closed) for closed in ["both", "left", "right", "neither"]]
    p = counts.pdf_grid([0, 1, 2])[0]
    assert_allclose(counts.pdf(y), [p.sum(), p[:2].sum(), p[1:].sum(), p[1]])
    assert helpers.log_score(counts, y) == pytest.approx(-counts.logpdf(y).mean())


@pytest.mark.parametrize(
    "name",
    [
        "MDNRegressor",
        "BoostedMixtureRegressor",
        "GaussianProcessDensityRegressor",
        "MixtureBlend",
    ],
)
@pytest.mark.parametrize("exact_share", [0, 0.3])
def test_the_truth_is_learned_from_bands_of_ten(name, exact_share):
    X, y, mean = table()
    given = pd.cut(pd.Series(y), EDGES)
    if exact_share:
        given = given.astype(object).mask(np.arange(2000) % 10 < 3, y)
    model = getattr(helpers, name)(random_state=0).fit(X[:1000], given[:1000])
    d = model.predict_distribution(X[1000:])
    assert helpers.coverage(d, y[1000:]) == pytest.approx(0.9, abs=0.06)
    assert np.std(d.mean() - mean[1000:]) < 0.8
    assert helpers.coverage(d, given[1000:]) == pytest.approx(0.9, abs=0.04)
    assert not helpers.calibration(d, given[1000:])["is_off"].any()


def test_skewed_incomes_in_wide_bands():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (3000, 1))
    y = np.exp(10 + 0.3 * X[:, 0] ** 2 + rng.normal(0, 0.3, 3000))
    given = pd.cut(y, [0, 15e3, 25e3, 40e3, 60e3, 1e5, np.inf], right=False)
    model = MDNRegressor(random_state=0).fit(X[:1500], given[:1500])
    d = model.predict_distribution(X[1500:])
    assert helpers.coverage(d, y[1500:]) == pytest.approx(0.9, abs=0.05)


def test_comparisons_scorers_and_refusals():
    X, y, mean = table(400)
    given = pd.cut(y, EDGES)
    model = MDNRegressor(n_members=1, n_steps=300, random_state=0)
    scores = helpers.compare_density_regressors(X, given, 2, models={"ours": model})
    truth = Mixture(np.ones((400, 1)), mean[:, None], np.full((400, 1), 3))
    best = helpers.log_score(truth, given)
    assert scores.loc["ours", "log_score"] == pytest.approx(best, abs=0.08)
    assert scores["log_score"].idxmin() == "ours"
    assert -0.5 < helpers.crps_scorer(model.fit(X, given), X, given) < 0
    assert (
        helpers.feature_importances(model, X, given, kind="log_score").index[0] == "x0"
    )
    with pytest.raises(ValueError, match="bands"):
        helpers.ForestDensityRegressor().fit(X, given)
    with pytest.raises(ValueError, match="compare_density_regressors"):
        helpers.compare_tree_regressors(X, given)
    with pytest.raises(ValueError, match="holds no value"):
        MDNRegressor(support=helpers.Support(low=45)).fit(X, given)


def test_a_band_that_runs_down_for_ever_gets_no_floor():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (1000, 1))
    y = pd.cut(rng.normal(40 * X[:, 0], 15), [-np.inf, 5, 20, 35, 50, np.inf])
    d = MDNRegressor(random_state=0).fit(X, y).predict_distribution([[0.1]])
    assert d.cdf(0) == pytest.approx(stats.norm.cdf(0, 4, 15), abs=0.1)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_bands_of_whole_numbers_are_counts(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (1000, 1))
    bands = pd.IntervalIndex.from_arrays([0, 1, 3, 6], [0, 2, 5, np.inf], "both")
    y = pd.cut(rng.poisson(1 + 6 * X[:, 0]), bands)
    d = MDNRegressor(random_state=0).fit(X, y).predict_distribution([[0.1], [0.9]])
    assert d.support == helpers.Support(low=0, step=1)
    assert_allclose(d.mean(), [1.6, 6.4], rtol=0.25)
    assert d.std()[0] == pytest.approx(1.6**0.5, rel=0.3)


def test_the_score_of_bands_counts_the_distance_from_each():
    X, y, _ = table(300)
    model = MDNRegressor(n_members=1, n_steps=100, random_state=0).fit(X, y)
    means = model.predict(X)
    around = [pd.Interval(mean - 1, mean + 1) for mean in means]
    above = [pd.Interval(mean + 2, np.inf) for mean in means]
    assert model.score(X, around) == 1
    assert model.score(X, above) == pytest.approx(1 - 4 / means.var())
    with pytest.raises(ValueError, match="kind='log_score'"):
        helpers.feature_importances(model, X, around, kind="permutation")

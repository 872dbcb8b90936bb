import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import helpers
from helpers import BoostedMixtureRegressor, MDNRegressor, MixtureBlend
from helpers._report import command

QUICK = {"n_members": 1, "n_steps": 200, "random_state": 0}
MODELS = [MDNRegressor, BoostedMixtureRegressor, MixtureBlend]


def policies(n, seed=0, rate=1.0, hidden=lambda rng, n: 1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n), "town": rng.choice([*"AB"], n)})
    X["years"] = rng.uniform(0.05, 1, n)
    mean = rate * X["years"] * np.exp(0.5 * X["x"] + 0.3 * (X["town"] == "A"))
    return X, rng.poisson(mean * hidden(rng, n)), mean.to_numpy()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", MODELS)
def test_the_mean_is_in_proportion_and_is_stored(kind, tmp_path):
    X, y, mean = policies(1000)
    model = kind(exposure="years", random_state=0).fit(X, y)
    assert_allclose(model.predict(X).sum(), y.sum(), rtol=0.03)
    assert np.mean((model.predict(X) - mean) ** 2 / mean) < 0.03  # twice the nats lost
    years = np.array([0, 1e-6, 0.01, 1, 30, 100, 1e4, 1e8])
    new = X.iloc[[3] * len(years)].assign(years=years)
    d = model.predict_distribution(new)
    assert d.pdf(0)[0] == pytest.approx(1) and d.mean()[0] == 0
    assert_allclose(d.mean(), years * d.mean()[3], rtol=0.01)
    assert helpers.check_rows(model, new).empty
    helpers.save(model, tmp_path / "model.npz")
    assert_allclose(helpers.load(tmp_path / "model.npz").predict(new), d.mean())


@pytest.mark.parametrize("kind", MODELS[:2])
@pytest.mark.parametrize("case", ["Poisson", "rare", "large", "spread", "zeros"])
def test_it_learns_how_the_counts_are_spread(kind, case):
    rate = {"rare": 0.08, "large": 500}.get(case, 8)
    hidden = {
        "spread": lambda rng, n: rng.gamma(2, 0.5, n),
        "zeros": lambda rng, n: rng.random(n) < 0.6,
    }.get(case, lambda rng, n: 1)
    X, y, mean = policies(3500, 1, rate, hidden)
    truth = stats.poisson.pmf(y, mean)
    if case == "spread":
        truth = stats.nbinom.pmf(y, 2, 2 / (2 + mean))
    elif case == "zeros":
        truth = 0.6 * truth + 0.4 * (y == 0)
    model = kind(exposure="years", random_state=0).fit(X[:1500], y[:1500])
    score = helpers.log_score(model.predict_distribution(X[1500:]), y[1500:])
    assert score < -np.log(truth[1500:]).mean() + 0.04


@pytest.mark.parametrize(
    ("years", "count", "message"),
    [
        (-1, 0, "negative or missing"),
        (np.nan, 0, "negative or missing"),
        (0, 1, "events but no exposure"),
        (1, 0.5, "whole numbers"),
    ],
)
def test_impossible_rows_are_refused(years, count, message):
    X, y, _ = policies(50)
    X.loc[7, "years"], y = years, np.where(np.arange(50) == 7, count, y)
    with pytest.raises(ValueError, match=message):
        MDNRegressor(exposure="years").fit(X, y)


def test_rows_without_exposure_or_without_any_event():
    X, y, _ = policies(60)
    X.loc[:9, "years"] = 0
    model = MDNRegressor(exposure=2, **QUICK)
    with pytest.raises(ValueError, match="0 in every row"):
        model.fit(X, 0 * y)
    assert 0.3 < model.fit(X, np.arange(60) == 30).predict(X).sum() < 4
    with pytest.raises(ValueError, match="negative or missing"):
        model.predict(X.assign(years=np.nan))


def test_pipelines_and_comparisons():
    X, y, mean = policies(600, rate=5)
    steps = make_column_transformer(
        (StandardScaler(), ["x"]), ("passthrough", ["years"])
    )
    with pytest.raises(ValueError, match="set_output"):
        make_pipeline(steps, MDNRegressor(exposure="years")).fit(X, y)
    pipeline = make_pipeline(steps, MDNRegressor(exposure=-1, **QUICK))
    blend = MixtureBlend([pipeline, MDNRegressor(**QUICK)], exposure="years").fit(X, y)
    assert_allclose(
        blend.predict(X.assign(years=9 * X["years"])), 9 * blend.predict(X), 0.01
    )
    scores = helpers.compare_density_regressors(X, y, 2, exposure="years")
    assert list(scores.index[:-1]) == ["Network", "Boosted trees", "Blend"]
    assert (
        scores["log_score"][:-1] < -stats.poisson.logpmf(y, mean).mean() + 0.05
    ).all()
    trees = helpers.compare_tree_regressors(X, y, 2, exposure="years")
    assert trees["rmse"].min() < 1.25 * np.std(y - mean)


@pytest.mark.slow
def test_the_command(tmp_path):
    X, y, _ = policies(300, rate=4)
    X.loc[0, "years"], y[0] = 0, 0
    X.assign(claims=y).to_csv(data := tmp_path / "policies.csv", index=False)
    flags = ["--exposure", "Years", "--quick", "--out", str(tmp_path / "out")]
    command.main(["report", str(data), "claims", *flags])
    (page,) = (tmp_path / "out").glob("*.html")
    assert "--support" not in page.read_text("utf-8")  # It would be refused.
    X.iloc[[1, 1, 1]].assign(years=[0, 1, 50]).to_csv(new := tmp_path / "new.csv")
    files = tmp_path / "out" / "model.npz", new, "--out", tmp_path / "scored.csv"
    command.main(["predict", *map(str, files)])
    scored = pd.read_csv(files[-1])
    assert_allclose(
        scored["predicted_mean"] / scored["predicted_mean"][1], [0, 1, 50], 0.01
    )
    assert scored["notes"].isna().all()


def test_an_exposure_that_only_some_models_state():
    X, y, _ = policies(200, rate=900)
    models = {
        "offset": MDNRegressor(exposure="years", **QUICK),
        "plain": MDNRegressor(**QUICK),
    }
    scores = helpers.compare_density_regressors(X, y, 2, models=models)
    assert scores["log_score"].idxmin() == "offset"
    steps = make_column_transformer(("passthrough", ["years", "x"]))
    with pytest.raises(ValueError, match="exposure= too"):
        MixtureBlend([make_pipeline(steps, MDNRegressor(exposure=0))]).fit(X, y)


def test_a_position_is_never_passed_through_a_pipeline():
    X, y, _ = policies(300)
    X = X.assign(x=X["x"] + 10)[["x", "years"]]
    swap = make_column_transformer(("passthrough", ["years", "x"]))
    unstated = make_pipeline(swap, MDNRegressor(**QUICK))
    with pytest.raises(ValueError, match="its last step"):
        MixtureBlend([unstated], exposure=1).fit(X, y)
    search = GridSearchCV(
        make_pipeline(swap, MDNRegressor(exposure=0, **QUICK)), {}, cv=2
    )
    blend = MixtureBlend([search], exposure=1, random_state=0).fit(X, y)
    assert blend.predict(X).sum() == pytest.approx(y.sum(), rel=0.15)


def test_a_poisson_regressor_takes_a_small_rate():
    X, y, _ = policies(500)
    X["years"] *= 1e5
    model = helpers.TableRegressor(PoissonRegressor(alpha=0), exposure="years")
    assert model.fit(X, y).predict(X).sum() == pytest.approx(y.sum(), rel=0.01)


def test_the_weights_of_an_exposure_reach_the_end_of_a_searched_pipeline():
    X, y, _ = policies(300)
    pipeline = make_pipeline(StandardScaler(), Ridge())
    plain, searched = (
        helpers.TableRegressor(model, exposure="years").fit(X, y).predict(X)
        for model in (pipeline, GridSearchCV(pipeline, {}))
    )
    assert_allclose(searched, plain)
    with pytest.raises(ValueError, match="takes no sample_weight"):
        helpers.TableRegressor(KNeighborsRegressor(), exposure="years").fit(X, y)

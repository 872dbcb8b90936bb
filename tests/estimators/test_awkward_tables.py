"""Every estimator on small generated tables: repeats, ties, and almost no noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import helpers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MEMBERS = {
    "network": helpers.MDNRegressor(n_steps=300, n_members=2),
    "boosted": helpers.BoostedMixtureRegressor(n_members=2, n_estimators=60),
    "forest": helpers.ForestDensityRegressor(n_estimators=12),
    "process": helpers.GaussianProcessDensityRegressor(n_inducing=60),
}


def fitted(seed, *data):
    blend = clone(helpers.MixtureBlend(MEMBERS, random_state=seed)).fit(*data)
    return blend.estimators_ | {"blend": blend}


def awkward_table(rng):
    n, n_distinct = rng.integers(8, 120), rng.choice([2, 5, 20, 500])
    points = rng.normal(size=(n_distinct, 2)).round(rng.choice([0, 1, 8]))
    a, b = points[rng.integers(n_distinct, size=n)].T
    columns = {
        "b": b * 10.0 ** rng.integers(-6, 7),
        "twice": 2 * a,
        "sum": a + b,
        "constant": np.ones(n),
        "label": np.where(a > 0, "high", "low"),
        "name": [f"name {k}" for k in rng.integers(n, size=n)],
        "gappy": np.where(rng.random(n) < 0.3, np.nan, b),
        "date": pd.to_datetime(
            18_000 + rng.integers(rng.choice([3, 900]), size=n), unit="D"
        ),
    }
    X = pd.DataFrame(
        {"a": a} | {k: v for k, v in columns.items() if rng.random() < 0.4}
    )
    y = np.sin(a) + a + rng.choice([0, 1e-9, 1e-3, 0.3]) * rng.normal(size=n)
    y = [y, y.round(), np.maximum(y, 0), np.exp(y)][rng.integers(4)]
    return X, y, rng.choice([1, 2, 9], n) if rng.random() < 0.3 else None


@pytest.mark.parametrize("seed", range(25))
def test_no_crash_and_no_false_mean(seed):
    X, y, weights = awkward_table(np.random.default_rng(seed))
    for name, model in fitted(seed, X, y, weights).items():
        d = model.predict_distribution(X)
        assert np.isfinite([d.logpdf(y), d.var(), *d.interval(0.9)]).all(), name
        bias = np.average(d.mean() - y, weights=weights)
        assert abs(bias) < 0.5 * y.std() + 0.1, name


@pytest.mark.parametrize("seed", range(6))
def test_whole_weights_act_as_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"k": rng.choice(list("abc"), 400), "x": rng.normal(size=400)})
    X["x"] = X["x"].round(0 if seed % 2 else 6)
    y = rng.poisson(np.exp(0.4 * X["x"] + (X["k"] == "a"))) * 1.0
    y += rng.normal(size=400) if seed % 3 == 0 else 0
    weights = np.where(y > np.median(y), 1, rng.integers(1, 6, 400))
    rows = np.arange(400).repeat(weights)
    weighted, repeated = (
        fitted(seed, X, y, weights),
        fitted(seed, X.iloc[rows], y[rows]),
    )
    for name, model in weighted.items():
        gaps = model.predict(X) - repeated[name].predict(X)
        assert abs(np.average(gaps, weights=weights)) < 0.1 * y.std(), name

"""What is merely unusual in a table is neither changed nor paired with another row."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import helpers
from helpers import MDNRegressor, MixtureBlend, check_rows, coverage
from tests.oracles import every_model, linear_table

pytestmark = pytest.mark.filterwarnings(
    "ignore:Some of these", "ignore:.*separate case"
)
BRIEF = MDNRegressor(n_steps=30, n_members=1, random_state=0)


@pytest.mark.slow
def test_a_real_dose_far_from_the_others_is_no_gap():
    rng = np.random.default_rng(0)
    dose = rng.choice([*range(1, 11), 50], 400).astype(float)
    y = 2 * dose + rng.normal(0, 0.5, 400)
    dose[rng.random(400) < 0.1] = np.nan
    for name, model in every_model(dose[:, None], y).items():
        assert_allclose(model.predict([[50], [5]]), [100, 10], atol=3, err_msg=name)


def test_a_code_for_a_gap_does_not_hide_what_is_far():
    x = np.random.default_rng(0).uniform(10, 50, (200, 1))
    x[::10] = -999
    model = sklearn.clone(BRIEF).fit(x, np.arange(200) % 7)
    assert check_rows(model, [[-900], [400], [-999], [30]])["row"].tolist() == [0, 1]


@pytest.mark.slow
def test_prices_in_millions_are_as_in_dollars():
    rng = np.random.default_rng(0)
    area = rng.uniform(50, 200, (300, 1))
    price = 4000 * area[:, 0] + rng.normal(0, 30_000, 300)
    assert price.max() < 1e6
    for unit in (1, 1e6):
        model = MDNRegressor(random_state=0).fit(area, price / unit)
        assert model.predict_distribution([[300]]).cdf(1e6 / unit) < 0.3


@pytest.mark.parametrize("name", ["y", "sample_weight", "groups", "time", "censored"])
def test_the_same_index_in_another_order_is_refused(name):
    X, y = linear_table(0, 60)
    X = pd.DataFrame(X).sort_values(0)
    values = pd.Series(np.arange(60) % 2 if name == "censored" else np.arange(60) + 1)
    given = {"y": y} | {name: values}
    remedies = rf"{name}.loc\[X.index\].*{name}.to_numpy\(\)"
    model = sklearn.clone(BRIEF)
    with pytest.raises(ValueError, match=remedies):
        model.fit(X, **given)
    for remedy in (values.loc[X.index], values.to_numpy()):
        model.fit(X, **given | {name: remedy})
    if name not in ("groups", "time"):
        with pytest.raises(ValueError, match=remedies):
            helpers.log_likelihood_scorer(model, X, **given)
    if name in ("y", "sample_weight"):
        with pytest.raises(ValueError, match=remedies):
            model.score(X, **given)


def test_an_index_that_was_merely_reset_is_taken_by_position():
    X, y = linear_table(0)
    X = pd.DataFrame(X).sample(250, random_state=0)
    reset = pd.Series(y[X.index])
    found, expected = (sklearn.clone(BRIEF).fit(X, t) for t in (reset, y[X.index]))
    assert_allclose(found.predict(X), expected.predict(X))


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_bounds_are_not_scored_as_exact_values(scoring):
    X, y = linear_table(0, 60)
    routing = sklearn.config_context(enable_metadata_routing=True)
    with routing, pytest.raises(ValueError, match="scoring=helpers.log_likelihood"):
        cross_validate(BRIEF, X, y, scoring=scoring, params={"censored": y > 0})


@pytest.mark.slow
def test_a_row_id_does_not_hide_copies():
    rng = np.random.default_rng(0)
    X = np.c_[np.arange(1060), rng.normal(size=(1060, 3))]
    y = X[:, 1] + rng.normal(size=1060)
    rows = np.arange(300) // 5
    copied, new = X[rows], X[60:]
    copied[:, 0], new[:, 0] = np.arange(300), rng.integers(300, size=1000)
    for name, model in every_model(copied, y[rows]).items():
        assert coverage(model.predict_distribution(new), y[60:]) > 0.8, name


@pytest.mark.parametrize("transform", ["auto", None])
@pytest.mark.parametrize("step", ["transform", "support", "progress"])
def test_a_pipelines_step_may_have_any_name(transform, step):
    pipeline = Pipeline([(step, StandardScaler()), ("model", BRIEF)])
    blend = MixtureBlend({"a": pipeline}, transform=transform, progress=False)
    blend.set_params(random_state=0).fit(*linear_table(0, 60))
    assert isinstance(blend.estimators_["a"][0], StandardScaler)

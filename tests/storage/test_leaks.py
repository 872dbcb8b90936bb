"""Try to read the training rows back from a saved file, with its seed in hand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import helpers
from helpers import load, make_report, save
from tests.oracles import linear_table
from tests.stored.write import staff

STORED = Path(__file__).parents[1] / "stored"
NETWORK = helpers.MDNRegressor(n_steps=20, n_members=1, random_state=0)
BOOSTED = helpers.BoostedMixtureRegressor(n_estimators=5, random_state=0)
FOREST = helpers.ForestDensityRegressor(n_estimators=3, random_state=0)
PROCESS = helpers.GaussianProcessDensityRegressor(random_state=0)
pytestmark = pytest.mark.filterwarnings("ignore:Some of these")


def guesses(process):
    """Rows of inputs: the inducing points, and those with each way of mixing undone."""
    points = process.posterior_.points.astype(float)
    n, width = points.shape
    rng = np.random.default_rng(process.random_state)
    first = rng.permutation(n)
    second = (first + rng.integers(1, n, n)) % n
    shares = rng.uniform(0.05, 0.25, points.shape)
    unmixed = np.empty_like(points)
    for j in range(width):
        mix = np.zeros((n, n))
        mix[np.arange(n), first] = 1 - shares[:, j]
        mix[np.arange(n), second] = shares[:, j]
        unmixed[:, j] = np.linalg.solve(mix, points[:, j])

    rng = np.random.default_rng(process.random_state)
    order = rng.permuted(np.tile(np.arange(n)[:, None], width), axis=0)
    shuffled = points[rng.permutation(n).argsort()]
    unshuffled = np.take_along_axis(shuffled, order.argsort(axis=0), axis=0)
    return np.vstack([points, unmixed, unshuffled])


def shares_read_back(file, table):
    """Of the table's rows: whose numbers, labels, title and salary the file gives."""
    members = load(file).estimators_
    process = members["Gaussian process"]
    rows = process.schema_.read(table[process.schema_.names])
    inputs = process.inputs_.apply(process.encoding_.apply(rows.values))
    names = np.array(process.schema_.names)[process.encoding_.sources]
    is_near = abs(guesses(process)[:, None] - inputs)[..., : len(names)] < 1e-3
    numbers = is_near[..., np.isin(names, ["age", "years", "rating"])].all(axis=2)
    labels = is_near[..., np.isin(names, ["age", "team", "site"])].all(axis=2)

    with np.load(file) as arrays:
        text = str(json.loads(arrays["beyond-the-mean"].tobytes()))
        stored = [arrays[name].ravel() for name in arrays]
    stored = [a for a in stored if a.dtype == float and len(a) == len(table)]
    latent = table[["salary"]].to_numpy()
    latent = process.transform_.to_latent(latent) if process.transform_ else latent
    salaries = process.target_scale_.standardise(latent)
    if forest := members.get("Forest"):  # Its targets are what a linear fit leaves.
        salaries -= forest.trend_.predict(forest.encoding_.apply(rows.values))
    matches = [np.mean(abs(a - salaries.T) < 0.05) for a in stored]
    return pd.Series(
        {
            "numbers": numbers.any(axis=0).mean(),
            "labels": labels.any(axis=0).mean(),
            "titles": np.mean([f"={title}'" in text for title in table["title"][::5]]),
            "salaries": max(matches, default=0),
        }
    )


def test_every_row_can_be_read_back_from_a_report_of_format_3():
    found = shares_read_back(STORED / "staff-format-3.npz", staff(0, 100))
    assert found["numbers"] == found["labels"] == found["titles"] == 1
    assert found["salaries"] > 0.8  # to within 5% of their spread


@pytest.mark.slow
def test_a_new_report_gives_away_no_more_than_one_on_other_people(tmp_path):
    found = []
    for seed in (0, 1):
        report = make_report(staff(seed, 100), "salary", quick=True, n_jobs=1)
        report.save(tmp_path / str(seed))
        found.append(shares_read_back(tmp_path / f"{seed}/model.npz", staff(0, 100)))
    own, others = found
    assert own["titles"] == 0 and own["salaries"] < 0.15
    # Some guesses are right by chance, and a share of 100 rows varies by 0.04.
    assert own["numbers"] < 0.05 and own["labels"] < others["labels"] + 0.1


@pytest.mark.parametrize(
    "model",
    [
        FOREST,
        PROCESS,
        helpers.RegressionTree(),
        helpers.MixtureBlend([NETWORK, FOREST], random_state=0),
        helpers.MixtureBlend([helpers.MixtureBlend([PROCESS])], random_state=0),
    ],
)
def test_a_model_that_holds_rows_is_saved_only_when_told(model, tmp_path):
    save(model, file := tmp_path / "model.npz")  # It is not fitted yet.
    model = clone(model).fit(*linear_table(0, 60))
    if "keep_rows" in model.get_params():
        model.set_params(keep_rows=False)  # Too late.
    with pytest.raises(ValueError, match="with_rows=True.*keep_rows=False"):
        save(model, file)
    save(model, file, with_rows=True)
    with pytest.raises(ValueError, match="holds training rows"):
        save(load(file), file)


def test_without_keep_rows_a_blend_has_no_member_that_holds_any(tmp_path):
    X, y = linear_table(0, 60)
    members = {"a": NETWORK, "b": FOREST, "c": PROCESS}
    blend = helpers.MixtureBlend(members, keep_rows=False, random_state=0).fit(X, y)
    assert list(blend.estimators_) == ["a", "c"]
    save(blend, tmp_path / "model.npz")
    blend.set_params(b=clone(FOREST).fit(X, y))
    with pytest.raises(ValueError, match="ForestDensityRegressor holds training rows"):
        save(blend, tmp_path / "model.npz")
    with pytest.raises(ValueError, match="Every member holds"):
        helpers.MixtureBlend([FOREST], keep_rows=False).fit(X, y)


@pytest.mark.parametrize(
    "name, holds_rows",
    [
        ("format-1/forest", True),
        ("format-1/large-table", False),
        ("format-2/large-table", True),  # It has 16 rows as examples.
        ("format-3/large-table", False),
        ("format-3/network", False),
        ("format-3/lone-labels", True),
        ("format-3/process", True),
        ("format-3/drift", True),
    ],
)
def test_an_older_model_is_refused_if_it_holds_rows(name, holds_rows, tmp_path):
    model = load(STORED / f"{name}.joblib")["model"]
    if holds_rows:
        with pytest.raises(ValueError, match="with_rows=True"):
            save(model, tmp_path / "model.npz")
    save(model, tmp_path / "model.npz", with_rows=holds_rows)


@pytest.mark.parametrize("model", [NETWORK, BOOSTED, FOREST, PROCESS])
@pytest.mark.parametrize("n_lone", [1, 60])
def test_a_label_that_one_row_has_is_as_an_unseen_one(model, n_lone, tmp_path):
    rng = np.random.default_rng(0)
    titles = [f"lone {k}" for k in range(n_lone)] + [
        f"job {k % 30}" for k in range(200)
    ]
    X = pd.DataFrame({"title": titles})
    model = clone(model).fit(X, rng.normal(size=len(X)))
    save(model, tmp_path / "model.npz", with_rows=True)
    with np.load(tmp_path / "model.npz") as arrays:
        text = arrays["beyond-the-mean"].tobytes()
    assert b"job 7" in text and b"lone " not in text
    unseen = model.predict(pd.DataFrame({"title": ["new"]}))
    np.testing.assert_allclose(model.predict(X[:n_lone]), unseen[0])

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from helpers import ForestDensityRegressor, MDNRegressor, MixtureBlend
from helpers._preprocessing.encoding import Encoding
from helpers._tables import columns
from helpers._tables.schema import Table

NAN = np.nan


def encoded(fitted, new=None):
    table = Table.learn(pd.DataFrame(fitted))
    rows = np.arange(len(table))
    numbers = Encoding.of_numbers(table, rows * 1.0)
    encoding, _ = numbers.completed(
        table, rows[:, None] * 1.0, np.ones(len(rows)), rows
    )
    return encoding.apply(table.schema.read(pd.DataFrame(new or fitted)).values)


def test_numbers_of_every_type_stay_numbers():
    table = {
        "nullable": pd.array([1, None], "Int64"),
        "flag": [True, False],
        "typed": ["2.5", None],
        "span": pd.to_timedelta(["1min", None]),
        "date": pd.to_datetime(["1970-01-01", None]),
    }
    assert_array_equal(encoded(table), [[1, 1, 2.5, 60, 0], [NAN, 0, NAN, NAN, NAN]])


def test_levels_are_matched_by_value_and_a_new_one_is_all_zeros():
    fitted = {"k": pd.Categorical(["b", "a", None] * 2, categories=["b", "a"])}
    assert_array_equal(
        encoded(fitted, {"k": ["a", "b", NAN, "new"]}), np.eye(4)[:, [2, 0, 1]]
    )


def test_whole_number_levels_survive_becoming_floats():
    assert_array_equal(
        encoded({"k": pd.Categorical([1, 2] * 2)}, {"k": [2.0, NAN]}), [[0, 1], [0, 0]]
    )


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1,200", "'1,200', in column 'area', may be a fraction"),
        ("n/a?", "'area'.*'n/a.*row 9.*astype"),
        ("inf", "'area'.*'inf.*row 9.*astype"),
    ],
)
def test_an_odd_cell_in_a_column_of_numbers_is_never_a_category(cell, message):
    with pytest.raises(ValueError, match=message):
        encoded({"area": [*map(str, range(9)), cell]})


def test_text_in_an_array_points_to_a_data_frame():
    with pytest.raises(ValueError, match="Pass a pandas DataFrame"):
        Table.learn(np.array([["a", 1]], dtype=object))


def test_a_blend_decides_each_columns_kind_once(monkeypatch):
    asked, learn = [], columns.Column.learn
    monkeypatch.setattr(
        columns.Column, "learn", lambda c: asked.append(c.name) or learn(c)
    )
    X = pd.DataFrame({"x": np.arange(40), "k": list("ab") * 20})
    members = [MDNRegressor(n_steps=2), ForestDensityRegressor(n_estimators=2)]
    blend = MixtureBlend(members).fit(X, X["x"] ** 0.5)
    blend.predict(X)
    assert asked == ["x", "k"]
    assert all(m.schema_ is blend.schema_ for m in blend.estimators_.values())


def stores(n, rng, effect):
    X = np.c_[rng.integers(0, len(effect), n), rng.normal(size=n)]
    return X, effect[X[:, 0].astype(int)] + X[:, 1] + rng.normal(0, 0.4, n)


def coded_columns(X, y, groups=None):
    return list(MDNRegressor(n_steps=1).fit(X, y, groups=groups).encoding_.means)


def test_a_number_is_a_code_only_if_its_neighbours_tell_nothing():
    rng = np.random.default_rng(0)
    X, y = stores(2000, rng, rng.normal(size=100))
    assert coded_columns(X, y) == [0]
    assert coded_columns(X, y, groups=X[:, 0]) == []
    for smooth in [np.zeros(100), 5 * np.sin(np.arange(100) / 5), np.arange(100) // 20]:
        assert coded_columns(*stores(2000, rng, smooth)) == []
    copied = np.repeat(rng.normal(size=(200, 3)), 5, axis=0)
    assert coded_columns(copied[:, :2], copied[:, 2]) == []


def test_a_network_learns_numbered_stores_and_is_unsure_of_new_ones():
    rng = np.random.default_rng(0)
    effect = rng.normal(size=200)
    (X, y), (X_new, y_new) = stores(3000, rng, effect), stores(2000, rng, effect)
    X[:, 0], X_new[:, 0] = X[:, 0] / 10, X_new[:, 0] / 10
    met = np.round(10 * X[:, 0]) % 4 > 0
    model = MDNRegressor(random_state=0).fit(X[met], y[met])
    known = np.isin(X_new[:, 0], X[met, 0])
    errors = model.predict(X_new.astype(np.float32)) - y_new
    assert errors[known].std() < 0.48  # The noise is 0.4, and the stores add 1.
    low, high = model.predict_distribution(X_new[~known]).interval(0.9)
    assert np.mean((low < y_new[~known]) & (y_new[~known] < high)) > 0.8

"""`save` and `load`: what they keep, and what they refuse."""

import datetime
import io
import json
import os
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline

import helpers
from helpers import MDNRegressor, Mixture, MixtureBlend, Support, load, save
from helpers._storage import npz, state
from tests.oracles import linear_table

BRIEF = {"n_steps": 5, "n_members": 1, "hidden_layer_sizes": (3,)}


@pytest.fixture(scope="module")
def model():
    return MDNRegressor(**BRIEF, random_state=0).fit(*linear_table(0))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "모델.npz"


def test_the_file_is_an_archive_with_no_pickle_under_the_name_that_was_given(
    model, tmp_path
):
    save(model, tmp_path / "model")
    assert os.listdir(tmp_path) == ["model"]
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays)


def test_a_mixture_regions_a_tree_and_an_unfitted_model(file):
    X, y = linear_table(0)
    d = Mixture(np.ones((300, 1)), X[:, :1], np.ones((300, 1)), support=Support(step=1))
    regions = helpers.ConformalRegions().fit(d, y.round())
    blend = MixtureBlend([("a", MDNRegressor(support=Support(0, 5)))])
    for stored, answer in [
        (d, lambda d: d.cdf(y)),
        (regions, lambda regions: regions.predict(d)[0]),
        (helpers.RegressionTree(3).fit(X, y), lambda tree: tree.predict(X)),
        (blend, repr),
    ]:
        save(stored, file)
        assert_array_equal(answer(load(file)), answer(stored))


@pytest.mark.parametrize("seed", [np.random.default_rng(1), np.random.RandomState(1)])
@pytest.mark.parametrize(
    "store",
    [
        save,
        joblib.dump,
        *(
            lambda m, f, c=c: joblib.dump(m, f, c)
            for c in ["zlib", "gzip", "bz2", "lzma"]
        ),
        *(lambda m, f, p=p: f.write_bytes(pickle.dumps(m, p)) for p in [2, 4, 5]),
    ],
)
def test_odd_names_and_seeds_come_back_from_any_file(file, store, seed):
    X, y = linear_table(0, 40)
    names = [
        "가격",
        2020,
        ("a", 1),
        pd.Timestamp("2020-01-31"),
        datetime.date(2020, 2, 1),
    ]
    X = pd.DataFrame(
        np.c_[X, X[:, :2] ** 2], columns=pd.Index(names, tupleize_cols=False)
    )
    model = MDNRegressor(**BRIEF, random_state=seed).fit(X, y)
    store(model, file)
    opened = load(file)
    assert_array_equal(opened.predict(X[names[::-1]]), model.predict(X))
    assert opened.random_state.random() == seed.random()


class Runs:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return os.mkdir, (str(self.file),)


@pytest.mark.parametrize(
    "wrap", [lambda code: code, lambda code: np.array([code], object)]
)
def test_no_code_runs_even_from_an_array_of_objects(model, file, tmp_path, wrap):
    joblib.dump([model, wrap(Runs(tmp_path / "ran"))], file)
    with pytest.raises(ValueError, match="mkdir, which is not one of helpers' own"):
        load(file)
    assert not (tmp_path / "ran").exists()
    joblib.load(file)
    assert (tmp_path / "ran").exists()


def test_an_archive_cannot_smuggle_a_pickle(model, file, tmp_path):
    save(model, file)
    with np.load(file) as arrays:
        changed = dict(arrays) | {"0": np.array([Runs(tmp_path / "ran")], object)}
    np.savez(file, **changed)
    with pytest.raises(ValueError, match="is damaged"):
        load(file)
    assert not (tmp_path / "ran").exists()


def another_archive():
    np.savez(content := io.BytesIO(), weights=np.ones(3))
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [b"", b"x,y\n1,2\n", b"<html>", another_archive(), pickle.dumps({"a": [1.0]})],
)
def test_a_foreign_file(file, content):
    file.write_bytes(content)
    with pytest.raises(ValueError, match="모델.npz is not a model stored by helpers"):
        load(file)


STORES = [save, joblib.dump, lambda m, f: joblib.dump(m, f, 3)]


@pytest.mark.parametrize("store", STORES)
def test_a_file_that_is_cut_off_anywhere(model, file, store):
    store(model, file)
    content = file.read_bytes()
    for size in np.linspace(4, len(content) - 1, 25).astype(int):
        file.write_bytes(content[:size])
        with pytest.raises(ValueError, match="is cut off"):
            load(file)


def test_a_changed_byte_is_found_or_changes_nothing(model, file):
    X, _ = linear_table(1, 5)
    save(model, file)
    content, n_found = file.read_bytes(), 0
    for at in range(2, len(content) - 22, 41):
        file.write_bytes(content[:at] + bytes([content[at] ^ 85]) + content[at + 1 :])
        try:
            assert_array_equal(load(file).predict(X), model.predict(X))
        except ValueError as error:
            assert "is damaged" in str(error)
            n_found += 1
    assert n_found > 20


def test_a_later_format(model, file, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(state, "FORMAT_VERSION", 99)
        pickled = pickle.dumps(model)
    with pytest.raises(ValueError, match="format 99.*Upgrade"):
        pickle.loads(pickled)
    contents = json.dumps({"format": 99, "model": {"a new kind": 1}}).encode()
    np.savez(file, **{npz._CONTENTS: np.frombuffer(contents, np.uint8)})
    with pytest.raises(ValueError, match="format 99.*Upgrade"):
        load(file)


class Subclass(MDNRegressor):
    pass


def test_what_is_foreign_is_refused_and_the_earlier_file_stays(model, file):
    save(model, file)
    before = file.read_bytes()
    pipeline = make_pipeline(MDNRegressor(**BRIEF))
    blend = MixtureBlend([pipeline]).fit(*linear_table(0))
    subclass = Subclass(**BRIEF).fit(*linear_table(0))
    for foreign, name in [
        (pipeline, "Pipeline"),
        (blend, "Pipeline"),
        (subclass, "Sub"),
    ]:
        with pytest.raises(TypeError, match=f"{name}.*joblib.dump"):
            save(foreign, file)
        assert type(pickle.loads(pickle.dumps(foreign))) is type(foreign)
    assert file.read_bytes() == before and os.listdir(file.parent) == [file.name]


@pytest.mark.parametrize("load_with", [load, joblib.load])
def test_a_flipped_bit_in_a_pickle_is_found_or_changes_nothing(model, file, load_with):
    X, _ = linear_table(1, 5)
    joblib.dump(model, file)
    content, n_found = file.read_bytes(), 0
    # A flip outside the arrays could make joblib.load ask for any amount of memory.
    weights = content.index(model.layers_[0].tobytes())
    places = range(weights, weights + 40) if load_with is joblib.load else None
    for at in places or range(2, len(content), 23):
        flipped = bytes([content[at] ^ 1 << at % 8])
        file.write_bytes(content[:at] + flipped + content[at + 1 :])
        try:
            assert_array_equal(load_with(file).predict(X), model.predict(X))
        except ValueError:
            n_found += 1
    assert n_found >= 40


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_files_mode_and_a_link_to_it_are_kept(model, file, tmp_path):
    file.write_text("old")
    file.chmod(0o600)
    (link := tmp_path / "latest.npz").symlink_to(file)
    save(model, link)
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o600
    assert isinstance(load(file), MDNRegressor)


def test_a_folder_that_cannot_be_written_to(model, file, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(PermissionError, match="Cannot write to .*Access is denied"):
        save(model, file)

"""Each file in stored/ was written by a release, and must open in every later one."""

import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import helpers
from helpers._storage import state as stored
from tests.stored.write import answers, mixed_table

FOLDER = Path(__file__).parents[1] / "stored"
# `make versions` adds a folder that it wrote under other versions of the libraries.
FILES = [
    *sorted(FOLDER.glob("format-*/*.joblib")),
    *sorted(Path(os.environ.get("MORE_STORED", FOLDER)).glob("*.joblib")),
]
FOREIGN = ["search", "pipeline-member"]
pytestmark = pytest.mark.filterwarnings("ignore:Some of these")


def label(file):
    return f"{file.parent.name}-{file.stem}"


each_file = pytest.mark.parametrize("file", FILES, ids=label)


def names_in_pickle(model):
    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    names = set()
    Recorder(io.BytesIO(pickle.dumps(model))).load()
    return {name for name in names if not name.startswith(("numpy.", "builtins."))}


def assert_predicts_as_it_did(model, kept):
    X = pd.DataFrame(kept["X"]) if isinstance(kept["X"], dict) else kept["X"]
    for name, values in answers(model, X, kept["y"]).items():
        assert_allclose(values, kept[name], rtol=1e-5, atol=1e-6)


@each_file
def test_joblib_opens_it_and_it_clones_and_predicts_as_it_did(file):
    kept = joblib.load(file)
    model = kept["model"]
    assert repr(clone(model)).split(" at 0x")[0] == repr(model).split(" at 0x")[0]
    assert_predicts_as_it_did(model, kept)
    assert_predicts_as_it_did(pickle.loads(pickle.dumps(model)), kept)
    if file.stem not in FOREIGN:
        assert names_in_pickle(model) == {"helpers._storage.state.blank"}


@each_file
def test_load_opens_it_and_saves_it_again(file, tmp_path, monkeypatch):
    if file.stem in FOREIGN:
        with pytest.raises(ValueError, match="holds sklearn.*joblib.load"):
            helpers.load(file)
        return
    # As under a scikit-learn whose trees are laid out differently.
    monkeypatch.setitem(sys.modules, "sklearn.tree._tree", None)
    kept = helpers.load(file)
    assert_predicts_as_it_did(kept["model"], kept)
    helpers.save(kept["model"], tmp_path / "again.npz", with_rows=True)
    assert_predicts_as_it_did(helpers.load(tmp_path / "again.npz"), kept)


@pytest.mark.parametrize("file", sorted(FOLDER.glob("format-*/*.npz")), ids=label)
def test_a_saved_file_predicts_as_it_did(file):
    kept = helpers.load(file.with_suffix(".joblib"))
    assert_predicts_as_it_did(helpers.load(file), kept)


def test_every_format_has_its_files():
    versions = range(1, stored.FORMAT_VERSION + 1)
    assert {f"format-{k}" for k in versions} <= {file.parent.name for file in FILES}


@pytest.mark.slow
def test_format_1_opens_before_helpers_is_imported():
    program = "import joblib, sys; joblib.load(sys.argv[1])['model'].weights_"
    file = FOLDER / "format-1" / "blend.joblib"
    subprocess.run([sys.executable, "-c", program, file], check=True)


@pytest.mark.parametrize("load", [joblib.load, helpers.load])
def test_the_smaller_objects_of_format_1_give_the_answers_that_they_gave(load):
    kept = load(FOLDER / "format-1.pickle")
    X, t = pd.DataFrame(kept["X"]), kept["t"]
    for d in (kept["mixture"], kept["mdn"].predict_distribution(X)):
        assert_allclose(d.logpdf(t), kept["logpdf"], rtol=1e-5)
    assert_allclose(kept["tree"].predict(X[["x"]]), kept["tree_predictions"])
    assert_allclose(kept["regions"].predict(kept["mixture"])[0], kept["first_region"])
    assert kept["mdn"].get_params()["n_steps"] == kept["mdn"].learning_curve_.index[-1]


@pytest.mark.parametrize(
    "old",
    [
        "_distribution.loss Layout",  # in a pickled MixtureHead
        "_distribution.modes Modes",
        "_distributions.modes Modes",
        "_tables.prepare_table PreparedTable",
        "_combining.compare_trees compare_tree_regressors",
    ],
)
def test_old_names_are_found(old):
    module, name = old.split()
    assert pickle.loads(f"chelpers.{module}\n{name}\n.".encode()).__name__ == name


@pytest.mark.slow
def test_a_default_blend_names_no_other_librarys_class_even_once_used():
    X, y = mixed_table(0, 40)
    blend = helpers.MixtureBlend(random_state=0).fit(X, y)
    blend.predict(X)
    assert names_in_pickle(blend) == {"helpers._storage.state.blank"}


def test_an_argument_newer_than_the_file_takes_its_default():
    model = helpers.MDNRegressor(n_steps=7)
    del model.weight_decay
    opened = pickle.loads(pickle.dumps(model))
    assert opened.get_params() == helpers.MDNRegressor(n_steps=7).get_params()


def test_format_1_took_durations_for_numbers_and_still_does():
    kept = helpers.load(FOLDER / "format-1" / "weighted-forest.joblib")
    X = pd.DataFrame(kept["X"])
    X["wait"] = pd.to_timedelta(X["wait"], unit="s")
    assert_allclose(kept["model"].predict(X), kept["mean"], rtol=1e-5)

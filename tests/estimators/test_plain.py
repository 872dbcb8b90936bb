"""`PlainMDN` is chapter 7's code, which is read here from the chapter itself."""

import ast
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax, logsumexp, softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

import helpers
from helpers import PlainMDN, log_score, mdn_loss
from helpers._estimators.network.plain import mixture_error
from helpers.datasets import make_inverse_sine, make_robot_arm
from tools.notebooks import BOOK

WANTED = {"forward", "new_network", "backward", "adam", "train", "mixture_error"}


@pytest.mark.parametrize("seed", [0, 1])
def test_it_ends_at_the_chapters_weights(seed):
    tree = ast.parse((BOOK / "07_training.py").read_text("utf-8"))
    tree.body = [node for node in tree.body if getattr(node, "name", "") in WANTED]
    used = (np, pairwise, log_softmax, logsumexp, softmax)
    chapter = {f.__name__: f for f in used} | {"np": np, "seed": seed}
    exec(compile(tree, "chapter 7", "exec"), chapter)

    X, y = make_inverse_sine(200, seed)
    x, t = (X - X.mean()) / X.std(), (y[:, None] - y.mean()) / y.std()
    start = chapter["new_network"]([0, 0, 0, 0, 0, 0, -1, 0, 1])
    run = chapter["train"](start, chapter["mixture_error"], x, t, 60)
    model = PlainMDN(n_steps=60, random_state=seed).fit(X, y)
    for ours, theirs in zip(model.weights_, run[-1], strict=True):
        assert_allclose(ours, theirs, atol=1e-8)


def test_its_error_module_is_the_packages_for_several_targets():
    rng = np.random.default_rng(0)
    z, t = rng.normal(size=(20, 12)), rng.normal(size=(20, 2))
    for ours, theirs in zip(mixture_error(z, t, 3), mdn_loss(z, t, 3), strict=True):
        assert_allclose(ours, theirs)


@pytest.mark.parametrize("problem", [make_inverse_sine, make_robot_arm])
def test_its_curve_ends_at_its_log_score_and_it_can_be_saved(problem, tmp_path):
    X, y = problem(300, 0)
    helpers.save(PlainMDN(n_steps=100, random_state=0).fit(X, y), tmp_path / "a.npz")
    model = helpers.load(tmp_path / "a.npz")
    curve = model.learning_curve_["training"]
    assert_allclose(curve[100], log_score(model.predict_distribution(X), y))
    assert curve[100] < curve[0] - 0.3


def test_it_infers_nothing_and_can_be_compared_and_blended():
    X, y = make_inverse_sine(100, 0)
    model, counts = PlainMDN(n_steps=20), np.round(np.exp(4 * y))
    d = model.fit(X, counts).predict_distribution(X)
    assert d.support is None and d.transform is None and d.weights.shape == (100, 3)
    scores = helpers.compare_density_regressors(X, y, 2, models={"plain": model})
    assert np.isfinite(scores["log_score"]["plain"])
    assert helpers.MixtureBlend([model]).fit(X, y).weights_.tolist() == [1]


@parametrize_with_checks([PlainMDN(n_steps=60, random_state=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)

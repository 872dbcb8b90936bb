import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from helpers import ForestDensityRegressor, Support, log_score
from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.observation.intervals import Intervals
from helpers._distributions.observation.observation import Observation
from helpers._estimators.forest.kernels import Kernels
from helpers._estimators.forest.trees import Nodes, Trees
from helpers._estimators.forest.weights import ForestWeights, Grown
from helpers._estimators.parts.design import Design
from helpers.datasets import arm_forward, make_inverse_sine, make_robot_arm
from tests.oracles import linear_table


def trees_of(forest, x):
    return [Grown.of(estimator, x) for estimator in forest]


def test_the_clusters_keep_the_forests_mean_and_the_mates_variance():
    (X, y), rng = linear_table(0), np.random.default_rng(0)
    x, t = X.astype(np.float32), np.c_[y / 2, X[:, 2]]
    forest = ExtraTreesRegressor(20, min_samples_split=5, random_state=0)
    problem = Design(x, None, Intervals(t), np.zeros(300), np.ones(300), None, None)
    trees = trees_of(forest.fit(x, t), x)
    mates = ForestWeights.gather(trees, 5, problem, rng.permutation(300))
    new = linear_table(1, 40)[0].astype(np.float32)
    alpha, mu, sigma = mates.clusters(new, 6)
    assert_allclose(np.einsum("nk,nkc->nc", alpha, mu), forest.predict(new))
    rows, weights = mates.in_leaves(mates.trees.leaves(new))
    squares = np.einsum("ns,nsc->nc", weights, t[rows] ** 2)
    assert_allclose(np.einsum("nk,nkc->nc", alpha, mu**2 + sigma**2), squares)


@pytest.mark.parametrize("forest", ["extra", "random"])
def test_the_sine_toy(forest):
    model = ForestDensityRegressor(forest=forest, random_state=0).fit(
        *make_inverse_sine(1000, 0)
    )
    X, y = make_inverse_sine(2000, 1)
    assert log_score(model.predict_distribution(X), y) < -0.9
    assert model.min_samples_split_ > 2


def test_the_arm():
    model = ForestDensityRegressor(n_estimators=40, random_state=0).fit(
        *make_robot_arm(3000, 0)
    )
    goals, _ = make_robot_arm(200, 1)
    misses = arm_forward(model.predict_distribution(goals).mode()) - goals
    assert np.sqrt((misses**2).sum(axis=1).mean()) < 0.02


def test_huge_leaves_give_a_mixture_of_the_same_size_and_a_model_linear_in_the_rows():
    sizes = []
    for n in (1000, 10_000):
        X, y = np.arange(n)[:, None] % 2, np.random.default_rng(0).normal(size=n)
        model = ForestDensityRegressor(n_estimators=30, random_state=0).fit(X, y)
        d = model.predict_distribution(X[:500])
        assert d.weights.shape == (500, 20) and log_score(d, y[:500]) < 1.55
        sizes.append(len(pickle.dumps(model)))
    assert sizes[1] < 11 * sizes[0]


@pytest.mark.parametrize("n_rows", [1, 3, 400])
def test_the_arrays_send_rows_where_scikit_learn_sends_them(n_rows):
    X, y = linear_table(0, 900)
    x = X.round(1).astype(np.float32)
    x[::5, 0] = x[500::7, 1] = np.nan
    forest = RandomForestRegressor(8, random_state=0).fit(x[:n_rows], y[:n_rows])
    is_leaf = np.concatenate([t.tree_.children_left < 0 for t in forest.estimators_])
    first = np.cumsum([0] + [t.tree_.node_count for t in forest.estimators_[:-1]])
    nodes = np.flatnonzero(is_leaf)[Trees.of(map(Nodes.of, forest)).leaves(x)] - first
    assert (nodes == forest.apply(x)).all()


def test_pruning_gives_the_leaves_of_a_tree_that_stopped_there():
    X, y = linear_table(0)
    x, options = X[:, :1].astype(np.float32), {"bootstrap": False, "random_state": 0}
    deep = RandomForestRegressor(1, **options).fit(x, y)
    shallow = RandomForestRegressor(1, min_samples_split=20, **options).fit(x, y)
    deep, shallow = map(Nodes.of, deep), map(Nodes.of, shallow)
    assert (Trees.of(deep, 20).leaves(x) == Trees.of(shallow).leaves(x)).all()


@pytest.mark.parametrize("support", [Support(), Support(0, step=1), Support(period=3)])
def test_the_gradient_of_the_smoothing_against_finite_differences(support):
    rng = np.random.default_rng(0)
    clusters = Gaussians(rng.dirichlet([1] * 4, 30), *rng.uniform(0, 2, (2, 30, 4, 1)))
    rest = (
        clusters,
        Intervals.of(rng.poisson(1, (30, 1)) * 1.0, (Observation(support),)),
        rng.random(30),
    )
    settings = rng.normal(-0.5, 0.3, 6)
    expected = approx_fprime(settings, lambda s: Kernels(s, 0.1, 3).loss(*rest)[0])
    assert_allclose(Kernels(settings, 0.1, 3).loss(*rest)[1], expected, atol=1e-6)

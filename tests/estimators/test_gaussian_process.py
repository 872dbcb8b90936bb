"""The Gaussian process, against scikit-learn's and against refitting."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.utils.estimator_checks import check_sample_weights_shape

from helpers import GaussianProcessDensityRegressor, coverage, log_score
from helpers._estimators.gaussian_process import rotations
from helpers._estimators.gaussian_process.posterior import Regression
from helpers._estimators.parts.kernel import Kernel

KERNEL = Kernel(np.array([0.8, 0.3, 0.1]), smooth=1.3, linear=0.4, noise=0.05)
RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(60, 3)), RNG.normal(size=(10, 3))
T = np.sin(X[:, :1]) + X[:, 1:2] + RNG.normal(0, 0.2, (60, 1))
WEIGHTS = RNG.uniform(0.5, 2, 60)


def scikit_learn(rows=slice(None)):
    """The same process, on inputs that are already divided by their length scales."""
    kernel = KERNEL.smooth * kernels.Matern(nu=2.5) + 1
    kernel += KERNEL.linear * kernels.DotProduct(0, "fixed")
    noise = KERNEL.noise / WEIGHTS[rows]
    process = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None)
    return process.fit(X[rows] * KERNEL.relevance, T[rows, 0])


def test_the_likelihood_is_scikit_learns_and_its_gradient_is_right():
    loss, gradient = KERNEL.loss(X, T, WEIGHTS)
    expected = -scikit_learn().log_marginal_likelihood_value_
    assert_allclose(loss + 30 * np.log(2 * np.pi), expected)
    logs = np.log([*KERNEL.relevance, KERNEL.smooth, KERNEL.linear, KERNEL.noise])
    numeric = approx_fprime(
        logs, lambda s: Kernel.from_logs(s).loss(X, T, WEIGHTS)[0], 1e-6
    )
    assert_allclose(gradient, numeric, rtol=1e-3)


def test_with_the_rows_as_inducing_points_the_posterior_is_scikit_learns():
    mean, variance = Regression(KERNEL, X, X, T, WEIGHTS).posterior().predict(NEW)
    expected, sigma = scikit_learn().predict(NEW * KERNEL.relevance, return_std=True)
    assert_allclose(mean[:, 0], expected, atol=1e-3)
    assert_allclose(variance, sigma**2 + KERNEL.noise, atol=1e-3)


@pytest.mark.parametrize("size", [1, 6])
def test_leaving_a_group_out_is_refitting_without_it(size):
    groups = np.arange(60) // size
    mean, variance = Regression(KERNEL, X, X, T, WEIGHTS).leave_out(
        np.arange(60), groups
    )
    for group in range(4):
        own = groups == group
        expected, sigma = scikit_learn(~own).predict(X[own] * KERNEL.relevance, True)
        assert_allclose(mean[own, 0], expected, atol=1e-3)
        assert_allclose(variance[own], sigma**2 + KERNEL.noise, atol=1e-3)


def test_the_kernels_own_leave_one_out_errors_agree():
    kernel = replace(KERNEL, noise=0.1)
    mean, _ = Regression(kernel, X, X, T, np.ones(60)).leave_out(
        np.arange(60), np.arange(60)
    )
    assert_allclose(kernel.leave_one_out_errors(X, T), T - mean, atol=1e-3)


def test_it_finds_the_features_that_matter_and_the_true_density():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-2, 2, (1300, 8)), columns=list("abcdefgh"))
    y = np.sin(2 * table["a"]) * table["b"] + rng.normal(0, 0.1, 1300)
    model = GaussianProcessDensityRegressor(random_state=0).fit(table[:300], y[:300])
    scales = model.length_scales_
    assert scales[["a", "b"]].max() < scales.drop(["a", "b"]).min() / 10
    d = model.predict_distribution(table[300:])
    assert log_score(d, y[300:]) < np.log(0.1) + 1.419 + 0.15
    assert 0.86 < coverage(d, y[300:]) < 0.94


@pytest.mark.parametrize("keep_rows", [True, False])
def test_its_size_does_not_grow_and_its_points_are_rows_only_if_kept(keep_rows):
    X = np.random.default_rng(0).normal(size=(6000, 3))
    model = GaussianProcessDensityRegressor(
        n_inducing=50, keep_rows=keep_rows, random_state=0
    )
    points = model.fit(X, np.sin(X[:, 0]) + X[:, 1]).posterior_.points
    assert points.shape == (50, 3) and model.score(X, np.sin(X[:, 0]) + X[:, 1]) > 0.99
    distances = np.abs(points[:, None] - model.inputs_.apply(X)).sum(axis=2).min(axis=1)
    assert ((distances < 1e-3) == keep_rows).all()


@pytest.mark.parametrize("seed", range(8))
def test_repeated_doses_with_almost_no_noise(seed):
    dose = np.arange(60.0)[:, None] % 5
    y = 3 * np.sin(dose[:, 0]) + np.random.default_rng(seed).normal(0, 0.01, 60)
    model = GaussianProcessDensityRegressor(random_state=seed).fit(dose, y)
    assert_allclose(model.predict(dose[:5]), 3 * np.sin(dose[:5, 0]), atol=0.02)


@pytest.mark.slow
def test_scikit_learns_grid_of_repeats_is_fitted_on_every_seed():
    for seed in range(100):
        model = GaussianProcessDensityRegressor(n_inducing=30, random_state=seed)
        check_sample_weights_shape(type(model).__name__, model)


def ridge(seed, n):
    """The target follows one oblique direction among six features."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6))
    mean = np.sin(X[:, :4].sum(axis=1))
    return X, mean + rng.normal(0, 0.15, n), mean


@pytest.mark.parametrize("keep_rows", [True, False])
def test_a_learned_rotation_helps_and_does_not_flatter_the_widths(
    keep_rows, monkeypatch
):
    X, y, mean = ridge(0, 2400)
    model = GaussianProcessDensityRegressor(keep_rows=keep_rows, random_state=0)
    d = clone(model).fit(X[:400], y[:400]).predict_distribution(X[400:])
    monkeypatch.setattr(rotations, "_LEAST_WEIGHT", np.inf)
    plain = model.fit(X[:400], y[:400]).predict(X[400:])
    assert np.std(d.mean() - mean[400:]) < 0.6 * np.std(plain - mean[400:])
    assert 0.87 < coverage(d, y[400:]) < 0.97


def test_a_difference_of_like_features_is_seen():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 1)) + 0.05 * rng.normal(size=(800, 4))
    mean = np.cos(25 * (X[:, 0] - X[:, 1]))
    y = mean + rng.normal(0, 0.2, 800)
    model = GaussianProcessDensityRegressor(random_state=0).fit(X[:400], y[:400])
    assert np.std(model.predict(X[400:]) - mean[400:]) < 0.2


def test_noise_gets_no_narrower_for_a_rotation():
    X, _, _ = ridge(1, 2200)
    y = np.random.default_rng(2).normal(size=2200)
    model = GaussianProcessDensityRegressor(random_state=0).fit(X[:200], y[:200])
    assert coverage(model.predict_distribution(X[200:]), y[200:]) > 0.86


def test_the_gradient_in_the_inputs():
    rng = np.random.default_rng(0)
    u, t, step = rng.normal(size=(3, 20, 2))
    kernel, weights = Kernel(np.ones(2), 1.3, 0.4, 0.2), rng.uniform(0.5, 2, 20)
    up, down = (kernel.loss_at(u + h * step, t, weights)[0] for h in (1e-6, -1e-6))
    slope = np.vdot(kernel.loss_at(u, t, weights)[1], step)
    assert slope == pytest.approx((up - down) / 2e-6, rel=1e-5)

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from helpers import mdn_loss
from helpers._distributions.components.layout import Layout
from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.parts.head import Head
from tests.oracles import COVARIANCES, n_outputs, torch_loss


def random_case(m, c, covariance, n=20):
    rng = np.random.default_rng([m, c])
    return rng.normal(0, 0.7, (n, n_outputs(m, c, covariance))), rng.normal(size=(n, c))


def finite_differences(loss, z, h=1e-6):
    steps = h * np.eye(z.shape[1])
    return np.transpose([(loss(z + step) - loss(z - step)) / (2 * h) for step in steps])


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("m, c", [(1, 1), (3, 1), (1, 3), (5, 2), (4, 4)])
def test_agrees_with_autograd_and_finite_differences(m, c, covariance):
    z, t = random_case(m, c, covariance)
    error, delta = mdn_loss(z, t, m, covariance=covariance)

    leaf = torch.tensor(z, requires_grad=True)
    expected = torch_loss(leaf, torch.tensor(t), m, covariance)
    expected.sum().backward()
    assert_allclose(error, expected.detach(), rtol=0, atol=1e-9)
    assert_allclose(delta, leaf.grad, rtol=0, atol=1e-9)
    numeric = finite_differences(
        lambda z: mdn_loss(z, t, m, covariance=covariance)[0], z
    )
    assert_allclose(delta, numeric, atol=1e-5)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_the_floor_under_sigma_has_an_exact_gradient(covariance):
    z, t = random_case(3, 2, covariance)
    layout = Layout(3, 2, covariance)
    numeric = finite_differences(
        lambda z: Head(layout, 0.5).error(z.T, Intervals(t.T))[0], z
    )
    assert_allclose(
        Head(layout, 0.5).error(z.T, Intervals(t.T))[1].T, numeric, atol=1e-6
    )


def test_rows_do_not_depend_on_the_block_they_fall_in():
    z, t = random_case(3, 2, "isotropic", n=9000)
    error, delta = mdn_loss(z, t, 3)
    last_error, last_delta = mdn_loss(z[-5:], t[-5:], 3)
    assert_allclose(error[-5:], last_error)
    assert_allclose(delta[-5:], last_delta)


def test_a_far_target_in_float32():
    error, delta = mdn_loss(np.zeros((1, 3), np.float32), [40], 1)
    assert error.dtype == delta.dtype == np.float32
    assert_allclose(error, 800.9189, rtol=1e-6)
    assert_allclose(delta, [[0, -1599, -40]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_huge_logits(dtype):
    error, delta = mdn_loss(np.array([[1000, -1000, 0, 0, 0, 1]], dtype), [1], 2)
    assert_allclose(error, -stats.norm.logpdf(1), atol=1e-4)
    assert_allclose(delta, [[0, 0, 0, 0, -1, 0]], atol=1e-6)


@pytest.mark.parametrize("log_sigma", [-60, -400, -1000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_collapsed_component_elsewhere_does_no_harm(dtype, log_sigma):
    error, delta = mdn_loss(np.array([[0, 0, 0, log_sigma, 0, 5]], dtype), [1], 2)
    assert_allclose(error, np.log(2) - stats.norm.logpdf(1), rtol=1e-6)
    assert_allclose(delta, [[-0.5, 0.5, 0, 0, -1, 0]], atol=1e-6)


@pytest.mark.parametrize("sigma", [0.01, 100])
def test_a_hundred_targets(sigma):
    t = np.random.default_rng(0).normal(size=(1, 100))
    error, _ = mdn_loss([[0, np.log(sigma), *np.zeros(100)]], t, 1)
    assert_allclose(error, -stats.norm(0, sigma).logpdf(t).sum())


def test_the_loss_is_negative_where_the_density_exceeds_one():
    error, _ = mdn_loss([[0, np.log(0.001), 2]], [2], 1)
    assert_allclose(error, -5.98882, rtol=1e-5)


def test_a_column_of_targets_is_a_scalar_target_and_inputs_are_unchanged():
    z, t = random_case(3, 1, "isotropic")
    z.flags.writeable = t.flags.writeable = False
    assert mdn_loss(z, t, 3)[0].shape == (20,)
    assert_array_equal(mdn_loss(z, t, 3)[1], mdn_loss(z, t[:, 0], 3)[1])


@pytest.mark.parametrize(
    "z, t, m, message",
    [
        (np.zeros((4, 10)), np.zeros((4, 2)), 3, r"3 × \(2 \+ 2\) = 12. Give the last"),
        (np.zeros((4, 3)), np.zeros(5), 1, r"z has 4 rows. Give t the shape \(4,\)"),
        (np.zeros(3), np.zeros(1), 1, r"pass z\[None\]"),
        (np.zeros((2, 3)), [1, np.nan], 1, "in 1 of 2 rows.*Drop"),
        (np.full((1, 3), np.nan), [1], 1, "learning rate"),
        (np.zeros((1, 3)), [1], 0, "n_components is 0"),
        (np.zeros((1, 3)), ["one"], 1, "must hold numbers"),
    ],
)
def test_bad_input_names_the_cause_and_the_remedy(z, t, m, message):
    with pytest.raises(ValueError, match=message):
        mdn_loss(z, t, m)

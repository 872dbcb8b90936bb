import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import stats

import helpers
from helpers import Support
from helpers.torch import MixtureHead, mdn_loss
from tests.oracles import (
    COVARIANCES,
    OBSERVED,
    n_outputs,
    observed_mixture,
    two_branches,
)

SUPPORTS = [
    "real",
    "count",
    "nonnegative",
    "share",
    Support(low=0.5, high=2, step=0.1),
    Support(period=3),
    Support(low=1, step=1, period=7),
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("c", [1, 3])
def test_loss_gradient_and_mixture_agree_with_numpy(c, covariance):
    z = torch.randn(
        9, n_outputs(4, c, covariance), dtype=torch.float64, requires_grad=True
    )
    t = torch.randn(9, c, dtype=torch.float64)
    error = mdn_loss(z, t, 4, covariance=covariance)
    error.sum().backward()
    expected, delta = helpers.mdn_loss(
        z.detach().numpy(), t.numpy(), 4, covariance=covariance
    )
    assert_allclose(error.detach(), expected)
    assert_allclose(z.grad, delta, atol=1e-9)
    d = MixtureHead(2, 4, c, covariance=covariance).to_mixture(z)
    assert_allclose(-d.logpdf(t.numpy()), expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_a_far_target_in_low_precision(dtype):
    error = mdn_loss(torch.zeros(1, 3, dtype=dtype), torch.tensor([40.0]), 1)
    assert_allclose(error, 800.9189, rtol=1e-6)


def test_trains_under_autocast():
    x, t = (torch.tensor(a, dtype=torch.float32) for a in two_branches(0, 200))
    head = MixtureHead(16, 2)
    network = torch.nn.Sequential(torch.nn.Linear(1, 16), torch.nn.Tanh(), head)
    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(250):
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            z = network(x)
            loss = head.loss(z, t)
        loss.backward()
        optimiser.step()
    assert z.dtype == loss.dtype == torch.float32
    peaks = head.to_mixture(network(torch.tensor([[0.5]]))).modes()[0]
    assert_allclose(np.sort(peaks.locations), [-1.5, 1.5], atol=0.1)


@pytest.mark.parametrize(
    "c, options",
    [
        (2, {"covariance": "full", "scale": [1, 2]}),
        (1, {"support": "count"}),
        (2, {"support": Support(period=360)}),
    ],
)
def test_nothing_is_tied_to_the_cpu(c, options):
    head = MixtureHead(4, 3, c, **options).to("meta")
    z = head(torch.empty(5, 6, 4, device="meta"))
    t = head.to_distribution(z).sample()
    loss = head.loss(z, t, mask=torch.empty(5, 6, dtype=torch.bool, device="meta"))
    loss.backward()
    assert t.is_meta and loss.is_meta and head.linear.weight.grad.is_meta


def test_sigma_keeps_above_its_floor():
    head = MixtureHead(1, 3, min_scale=0.1)
    scales = head.to_mixture(head(torch.tensor([[-1e3], [1e3]]))).scales
    assert_allclose(scales.min(), 0.1, rtol=1e-5)


def test_wrong_shapes():
    head = MixtureHead(4, 3, 2)
    with pytest.raises(ValueError, match="n_targets"):
        head.loss(head(torch.zeros(5, 4)), torch.zeros(5))
    with pytest.raises(ValueError, match="Give the last layer 9 outputs"):
        mdn_loss(torch.zeros(5, 12), torch.zeros(5), 3)
    with pytest.raises(ValueError, match=r"Give t the shape \(5, 6\)"):
        mdn_loss(torch.zeros(5, 6, 9), torch.zeros(6, 5), 3)
    with pytest.raises(ValueError, match=r"mask has shape \(6,\)"):
        mdn_loss(torch.zeros(5, 6, 9), torch.zeros(5, 6), 3, mask=torch.ones(6))


@pytest.mark.parametrize(
    "options, remedy",
    [
        ({"scale": [1, 2]}, "covariance='diagonal'"),
        ({"scale": 0}, "above 0"),
        ({"centre": [0, 1, 2]}, "one for each"),
        ({"centre": torch.nan}, "finite"),
        ({"support": "count", "covariance": "full"}, "steps need"),
        ({"support": Support(period=1), "covariance": "full"}, "Periods, limits"),
    ],
)
def test_wrong_settings(options, remedy):
    with pytest.raises(ValueError, match=remedy):
        MixtureHead(4, 3, 2, **options)


def agree_with_numpy(z, t, m, tolerance, **options):
    z = z.clone().requires_grad_()
    error = mdn_loss(z, t, m, **options)
    error.sum().backward()
    expected = helpers.mdn_loss(z.detach().double(), t, m, **options)
    for found, wanted in zip([error.detach(), z.grad], expected, strict=True):
        assert_allclose(found, wanted, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("support", SUPPORTS, ids=str)
@pytest.mark.parametrize(
    "dtype, within", [(torch.float64, 1e-6), (torch.float32, 1e-3)]
)
def test_records_agree_with_numpy(support, dtype, within):
    z = torch.randn(300, 6, dtype=dtype)
    z[:, 2:4] += torch.linspace(-1, 12, 300)[:, None]  # From narrow to nearly flat.
    z[0] = 0
    d = helpers.Mixture([[1]], [[1]], [[1]], support=support)
    t = torch.tensor(d.sample(300, 0)[:, 0])
    agree_with_numpy(z, t, 2, within, support=support)
    if not d.support.period:
        censored = torch.randint(-1, 2, (300,))
        bounds = torch.where((censored != 0) & (t < 0.9), t + 0.05, t)
        agree_with_numpy(z, bounds, 2, within, support=support, censored=censored)


@pytest.mark.parametrize("covariance", ["isotropic", "diagonal"])
def test_several_targets_with_periods(covariance):
    z = torch.randn(50, n_outputs(2, 3, covariance), dtype=torch.float64)
    support = [Support(period=2), None, Support(period=5)]
    t = 5 * torch.randn(50, 3, dtype=torch.float64)
    agree_with_numpy(z, t, 2, 1e-8, support=support, covariance=covariance)


@pytest.mark.parametrize("widths", [40, 10_000])
@pytest.mark.parametrize("side", [-1, 0, 1])
@pytest.mark.parametrize("support", ["real", "count", "nonnegative"])
def test_gradients_far_out_in_float32(support, side, widths):
    sigma = torch.tensor([0.01, 1, 100]).repeat(4)
    t = torch.tensor([0.0, 3]).repeat_interleave(6)
    mu = t + widths * sigma * torch.tensor([-1, 1]).repeat(6)
    z = torch.stack([0 * t, sigma.log(), mu], dim=1)
    agree_with_numpy(z, t, 1, 1e-3, support=support, censored=torch.full([12], side))


def test_an_impossible_target_is_infinitely_bad():
    z = torch.zeros(4, 3, requires_grad=True)
    error = mdn_loss(z, torch.tensor([-1, 2.5, 2, torch.nan]), 1, support="count")
    error[:3].sum().backward()
    assert error.isposinf().tolist() == [True, True, False, False]
    assert error[3].isnan() and z.grad[:3].isfinite().all()


@pytest.mark.parametrize("support", [None, Support(low=1, step=1)])
def test_a_masked_batch_of_sequences_is_its_kept_rows(support):
    head, mask = MixtureHead(4, 3, support=support), torch.rand(5, 7) < 0.6
    t = torch.randint(1, 5, (5, 7)).where(mask, torch.nan)
    z = torch.randn(5, 7, 9).where(mask[..., None], torch.nan).requires_grad_()
    loss = head.loss(z, t, mask=mask)
    loss.backward()
    E, delta = helpers.mdn_loss(z.detach()[mask], t[mask], 3, support=support)
    assert_allclose(loss.item(), E.mean(), rtol=1e-5)
    assert_allclose(z.grad[mask], delta / len(E), rtol=1e-3, atol=1e-6)
    assert (z.grad[~mask] == 0).all() and head.loss(z, t, mask=mask & False) == 0
    d = head.to_mixture(z.nan_to_num())[mask.reshape(-1).numpy()]
    assert_allclose(-d.logpdf(t[mask]), E, rtol=1e-4)


@pytest.mark.parametrize(
    "c, options",
    [(1, {"support": support}) for support in SUPPORTS]
    + [(1, options) for options in OBSERVED.values()]
    + [(3, {"covariance": covariance}) for covariance in COVARIANCES]
    + [(2, {"support": [Support(period=2), None], "covariance": "diagonal"})],
    ids=str,
)
def test_the_distribution_is_the_mixture(c, options):
    head = MixtureHead(4, 2, c, **options)
    z = torch.randn(2, 3, head.linear.out_features) / 2
    distribution, d = head.to_distribution(z), head.to_mixture(z)
    draws = distribution.sample([4000])
    assert draws.shape == (4000, 2, 3, c)[: 3 + (c > 1)]
    rows = draws.flatten(1, 2).numpy()
    found = distribution.log_prob(draws[:2])[1].reshape(-1)
    assert_allclose(found, d.logpdf(rows[1].round(6)), rtol=1e-4, atol=1e-4)
    theirs = d.sample(4000, 0)
    if d.transform:  # A long tail's standard deviation would be too noisy to compare.
        rows, theirs = np.arcsinh(rows), np.arcsinh(theirs)
    assert abs((rows.mean(0) - theirs.mean(0)) / theirs.std(0)).max() < 0.1
    assert_allclose(rows.std(0), theirs.std(0), rtol=0.15)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_centre_and_scale_are_a_change_of_units(covariance):
    centre = np.array([100.0, -5, 0])
    scale = np.array([20, 20, 20] if covariance == "isotropic" else [20, 0.5, 3])
    plain, scaled, loaded = (
        MixtureHead(4, 2, 3, covariance=covariance, **units)
        for units in [
            {},
            {"centre": centre, "scale": torch.tensor(scale)},
            {"scale": 1},
        ]
    )
    scaled.linear = plain.linear
    loaded.load_state_dict(scaled.state_dict())
    x, t = 5 * torch.randn(9, 4), np.random.default_rng(0).normal(size=(9, 3))
    found = loaded.to_mixture(loaded(x)).logpdf(t * scale + centre)
    expected = plain.to_mixture(plain(x)).logpdf(t) - np.log(scale).sum()
    assert_allclose(found, expected, rtol=1e-4)


def test_learns_an_angle_in_degrees_across_the_cut():
    head = MixtureHead(1, 1, support=Support(period=360))
    x, t = torch.ones(200, 1), (355 + 10 * torch.randn(200)) % 360
    optimiser = torch.optim.Adam(head.parameters(), 0.03)
    for _ in range(250):
        optimiser.zero_grad()
        head.loss(head(x), t).backward()
        optimiser.step()
    d = head.to_mixture(head(x[:1]))
    assert_allclose([d.mean()[0], d.scales.item()], [355, 10], atol=2)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_hooks_on_the_linear_layer_run_in_full_precision(dtype):
    head, seen = MixtureHead(4, 3).to(dtype), []
    head.linear.register_forward_hook(lambda _, x, z: seen.append(z.dtype))
    head(torch.ones(2, 4, dtype=dtype)).sum().backward()
    assert seen == [torch.float32] and head.linear.weight.grad.dtype == dtype


def test_a_head_from_the_first_release_answers_the_same():
    old = torch.load(Path(__file__).parents[1] / "stored/head-1.pt", weights_only=False)
    rebuilt = MixtureHead(3, 2, 2, covariance="full", min_scale=0.05)
    rebuilt.load_state_dict(old["state"])
    for head in (old["head"], rebuilt):
        z = head(old["x"])
        torch.testing.assert_close(z, old["z"])
        torch.testing.assert_close(head.loss(z, old["t"]), old["loss"])
        density = head.to_distribution(z).log_prob(old["t"])
        torch.testing.assert_close(-density.mean(), old["loss"])


def test_a_head_of_format_2_answers_the_same():
    old = torch.load(Path(__file__).parents[1] / "stored/head-2.pt", weights_only=False)
    support = [Support(period=360), None]
    rebuilt = MixtureHead(3, 2, 2, covariance="diagonal", support=support)
    rebuilt.load_state_dict(old["state"])
    for head in (old["head"], pickle.loads(pickle.dumps(old["head"])), rebuilt):
        torch.testing.assert_close(head(old["x"]), old["z"])
        torch.testing.assert_close(head.loss(old["z"], old["t"]), old["loss"])


@pytest.mark.parametrize("name", OBSERVED)
@pytest.mark.parametrize(
    "dtype, within", [(torch.float64, 1e-6), (torch.float32, 2e-3)]
)
def test_transforms_and_truncation_agree_with_numpy(name, dtype, within):
    d = observed_mixture(name, n=100)
    z = torch.tensor(np.c_[np.log(d.weights), np.log(d.scales), d.means], dtype=dtype)
    t, censored = torch.tensor(d.sample(1, 0)[0]), torch.randint(-1, 2, (100,))
    agree_with_numpy(z, t, 4, within, censored=censored, **OBSERVED[name])


@pytest.mark.parametrize("centre", [1013.25, 300_000])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_leaves_the_units_alone(centre, dtype):
    head = MixtureHead(4, 1, centre=centre, scale=0.5)
    torch.nn.Sequential(head).to(dtype)
    assert head.linear.weight.dtype == dtype
    assert head.to_mixture(head(torch.zeros(1, 4, dtype=dtype))).mean() == centre


def test_a_head_made_on_the_meta_device_takes_a_state_dict():
    head = MixtureHead(4, 3, support=Support(period=360))
    with torch.device("meta"):
        lazy = MixtureHead(4, 3, support=Support(period=360))
    for buffer in lazy.to_empty(device="cpu").buffers():
        buffer.zero_()
    lazy.load_state_dict(head.state_dict())
    x = torch.randn(5, 4)
    torch.testing.assert_close(lazy(x), head(x))


@pytest.mark.parametrize("mu", [2, -5, -20])
def test_draws_far_beyond_a_truncated_limit_keep_their_digits(mu):
    torch.manual_seed(0)
    head, z = MixtureHead(1, 1, support="positive"), torch.tensor([[0.0, 0.0, mu]])
    draws = head.to_distribution(z).sample((40_000,))
    assert (draws == 0).float().mean() < 1e-3
    assert_allclose(draws.mean(), stats.truncnorm.mean(-mu, np.inf, mu), rtol=0.02)

"""`to_distribution`, against the derivatives of exact moments and against `Mixture`."""

import io

import pytest
import torch
from numpy.testing import assert_allclose

from helpers import Support
from helpers.torch import MixtureHead

TARGETS = {
    "plain": {},
    "log": {"transform": "log"},
    "point mass": {"support": "nonnegative"},
    "truncated": {"support": Support(-0.5, 1.5, truncated="both")},
    "two, diagonal": {"n_targets": 2, "covariance": "diagonal"},
    "two, truncated": {"n_targets": 2, "support": ["positive", "nonnegative"]},
    "three, full": {"n_targets": 3, "covariance": "full"},
}
COUNTS = {"count": {"support": "count", "transform": "log"}}


def outputs(settings, rows=()):
    torch.manual_seed(0)
    head = MixtureHead(1, 3, **settings)
    z = 0.5 * torch.randn(*rows, head.linear.out_features, dtype=torch.float64)
    z[..., 3:6] -= 0.5
    return head, z.requires_grad_()


def slopes(function, z, h=1e-5):
    steps = h * torch.eye(len(z), dtype=z.dtype)
    return [(function(z + step) - function(z - step)) / (2 * h) for step in steps]


@pytest.mark.parametrize("name", TARGETS)
def test_rsample_has_the_gradient_of_the_exact_moments(name):
    head, z = outputs(TARGETS[name])
    is_full = "full" in name

    def exact(z):
        d = head.to_mixture(z)
        second = d.cov()[0].sum() + d.mean().sum() ** 2
        return d.mean().sum() + (second if is_full else (d.var() + d.mean() ** 2).sum())

    each = z.detach().expand(100_000, -1).clone().requires_grad_()
    y = head.to_distribution(each).rsample().reshape(len(each), -1)
    values = y.sum(1) + (y.sum(1) ** 2 if is_full else (y**2).sum(1))
    values.sum().backward()
    assert values.mean().item() == pytest.approx(exact(z), rel=0.03)
    wanted = torch.tensor(slopes(exact, z))
    errors = each.grad.std(0) / len(each) ** 0.5
    assert ((each.grad.mean(0) - wanted).abs() <= 4 * errors + 1e-6).all()
    assert (wanted[:3].abs() > 10 * errors[:3]).any()  # The weights' is not noise.


def test_rsample_of_an_angle_has_the_gradient_of_its_cosine():
    head, z = outputs({"support": Support(period=2 * torch.pi)})
    torch.cos(head.to_distribution(z).rsample((200_000,))).mean().backward()
    exact = z[:3].softmax(0) @ (
        torch.cos(z[6:]) * torch.exp(-torch.exp(2 * z[3:6]) / 2)
    )
    assert_allclose(z.grad, torch.autograd.grad(exact, z)[0], atol=0.004)


def test_one_component_is_the_usual_reparameterisation_in_float32():
    z = torch.tensor([0.0, -3.0, 50.0]).repeat(100_000, 1).requires_grad_()
    t = MixtureHead(1, 1).to_distribution(z).rsample()
    t.sum().backward()
    assert_allclose(z.grad[:, 2], 1, atol=1e-3)
    assert_allclose(z.grad[:, 1], t.detach() - 50, atol=1e-3)


def test_a_rounded_target_has_no_rsample():
    head, z = outputs(COUNTS["count"])
    assert not head.to_distribution(z).has_rsample
    with pytest.raises(NotImplementedError, match="log_prob"):
        head.to_distribution(z).rsample()


@pytest.mark.parametrize("name", TARGETS | COUNTS)
def test_moments_and_their_gradients_are_those_of_the_mixture(name):
    head, z = outputs((TARGETS | COUNTS)[name])
    d, exact = head.to_distribution(z), head.to_mixture(z)
    assert_allclose(d.mean.detach(), exact.mean()[0], rtol=1e-6)
    assert_allclose(d.variance.detach(), exact.var()[0], rtol=1e-6)
    (d.mean + d.variance).sum().backward()
    wanted = slopes(lambda z: ((m := head.to_mixture(z)).mean() + m.var()).sum(), z)
    assert_allclose(z.grad, wanted, rtol=1e-3, atol=1e-4)
    assert d.expand((4, 5)).sample((2,)).shape == (2, 4, 5, *d.event_shape)


@pytest.mark.parametrize("name", ["plain", "log", "point mass", "truncated", "count"])
def test_the_cdf_is_that_of_the_mixture(name):
    head, z = outputs((TARGETS | COUNTS)[name], (6,))
    y = torch.tensor([-2, -0.5, 0, 1, 1.5, 9], dtype=torch.float64)
    found = head.to_distribution(z).cdf(y)
    assert_allclose(found.detach(), head.to_mixture(z).cdf(y), atol=1e-9)
    assert torch.autograd.grad(found.sum(), z)[0].isfinite().all()


@pytest.mark.parametrize(
    ("settings", "rows", "shape"),
    [
        ({}, (8,), (8, 1)),
        ({"support": "count"}, (8,), (5, 8, 1)),
        ({}, (8, 1), (8,)),
        ({"n_targets": 2}, (8,), (8, 1)),
        ({"n_targets": 2}, (8,), (8, 1, 2)),
    ],
)
def test_rows_are_never_crossed_by_accident(settings, rows, shape):
    head, z = outputs(settings, rows)
    with pytest.raises(ValueError, match="a draw has shape"):
        head.to_distribution(z).log_prob(torch.ones(shape))


def test_a_grid_of_points_still_broadcasts():
    head, z = outputs({}, (8,))
    grid = torch.linspace(-1, 1, 5, dtype=torch.float64)
    found = head.to_distribution(z).log_prob(grid[:, None]).exp().detach()
    assert_allclose(found.T, head.to_mixture(z).pdf_grid(grid))


@pytest.mark.parametrize("other", [0.01, -torch.inf])
def test_a_mask_is_no_weight(other):
    head, z = outputs({}, (2,))
    t = torch.zeros(2)
    assert head.loss(z, t, mask=torch.tensor([1.0, 0.0])) == head.loss(z[:1], t[:1])
    with pytest.raises(ValueError, match="0 and 1"):
        head.loss(z, t, mask=torch.tensor([0, other]))


@pytest.mark.parametrize(
    ("saved", "other", "named"),
    [
        ({"transform": "log"}, {}, "transform='log'"),
        ({"n_components": 4}, {"n_targets": 2}, "n_components=4"),
        ({"support": "count"}, {"support": "positive"}, "support="),
        ({"min_scale": 0.5}, {}, "min_scale=0.5"),
    ],
)
def test_a_checkpoint_of_other_settings_is_refused(saved, other, named):
    def network(settings):
        return torch.nn.Sequential(MixtureHead(2, **{"n_components": 3} | settings))

    torch.save(network(saved).state_dict(), file := io.BytesIO())
    state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    assert named in repr(network(saved))
    with pytest.raises(RuntimeError, match=named):
        network(other).load_state_dict(state)
    network(saved).load_state_dict({k: v.bfloat16() for k, v in state.items()})
    del state["0._extra_state"]  # as in a checkpoint from before 0.4
    network(other).load_state_dict(state)


def test_draws_keep_their_precision_under_autocast():
    head = MixtureHead(2, 2, 2, covariance="full")
    with torch.autocast("cpu", torch.bfloat16):
        d = head.to_distribution(head(torch.ones(2)))
        for draws in (d.sample((5000,)), d.rsample((5000,))):
            assert len(draws.unique()) > 9900


def test_a_checkpoint_never_loses_its_units():
    state = MixtureHead(2, 2, centre=100.0, scale=20.0).state_dict()
    with pytest.raises(RuntimeError, match="any scale="):
        MixtureHead(2, 2).load_state_dict(state, strict=False)
    (head := MixtureHead(2, 2, scale=1.0)).load_state_dict(state)
    assert head.centre == 100

"""Several targets, each with its own support: against SciPy, and rejection sampling."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from helpers import Mixture, Support, mdn_loss
from helpers._distributions.components.layout import Layout
from helpers._distributions.loss import error_module
from helpers._distributions.observation.intervals import Intervals
from helpers._distributions.observation.observation import observations_of

COVARIANCE = np.array([[1.0, 0.8, -0.3], [0.8, 2.0, 0.2], [-0.3, 0.2, 0.5]])
MEANS = np.array([[0.3, 1.0, 0.5], [2.0, -0.5, 1.0]])
COVARIANCES = np.array([COVARIANCE, COVARIANCE[::-1, ::-1]])
WEIGHTS = np.array([0.4, 0.6])


def mixture(**options):
    factors = np.linalg.cholesky(COVARIANCES)
    return Mixture([WEIGHTS], [MEANS], [factors], names=["a", "b", "c"], **options)


def latent_draws(n=2_000_000):
    rng = np.random.default_rng(0)
    each = zip(MEANS, COVARIANCES, WEIGHTS, strict=True)
    return np.vstack([rng.multivariate_normal(m, s, int(w * n)) for m, s, w in each])


def assert_follows(d, draws, tolerance=0.01):
    for k, own in enumerate(draws.reshape(len(draws), -1).T):
        for point in np.quantile(own, [0.05, 0.3, 0.5, 0.7, 0.95], method="lower"):
            found = d.marginal(k).cdf(point)[0]
            assert found == pytest.approx(np.mean(own <= point), abs=tolerance)


def test_conditioning_matches_the_textbook_formula():
    d = mixture().condition({"b": 1.5})
    assert d.names == ("a", "c")
    rest = [0, 2]
    heights = WEIGHTS * stats.norm.pdf(1.5, MEANS[:, 1], COVARIANCES[:, 1, 1] ** 0.5)
    assert d.weights[0] == pytest.approx(heights / heights.sum())
    for i, (mean, s) in enumerate(zip(MEANS, COVARIANCES, strict=True)):
        slopes = s[rest, 1] / s[1, 1]
        assert d.means[0, i] == pytest.approx(mean[rest] + slopes * (1.5 - mean[1]))
        left = s[np.ix_(rest, rest)] - np.outer(slopes, s[1, rest])
        assert d.scales[0, i] @ d.scales[0, i].T == pytest.approx(left)


@pytest.mark.parametrize("full", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"transform": ["log", None, "log"]},
        {"support": ["nonnegative", "count", None]},
    ],
)
def test_the_joint_is_the_marginal_times_the_conditional(full, options):
    d = mixture(**options)[[0, 0, 0]]
    if not full:
        d = Mixture(d.weights, d.means, np.diagonal(d.scales, 0, 2, 3), **options)
    y = np.array([[0.5, 2, 1.0], [1.2, 0, 0.3], [3.0, 1, 2.0]])
    for given, rest in [([1], [0, 2]), ([2, 0], [1])]:
        conditional = d.condition({k: y[:, k] for k in given})
        product = d.marginal(given).logpdf(y[:, given]) + conditional.logpdf(y[:, rest])
        assert product == pytest.approx(d.logpdf(y), abs=2e-3)


def test_a_marginal_follows_the_order_that_is_asked_for():
    d = mixture().marginal(["c", 0])
    each = zip(
        WEIGHTS, MEANS[:, [2, 0]], COVARIANCES[:, [2, 0]][..., [2, 0]], strict=True
    )
    density = sum(w * stats.multivariate_normal(m, s).pdf([1, 2]) for w, m, s in each)
    assert d.pdf([[1, 2]]) == pytest.approx(density)
    assert d.names == ("c", "a")
    assert mixture().marginal("b").mean() == pytest.approx(WEIGHTS @ MEANS[:, 1])


def test_the_probability_of_a_box_matches_scipy():
    d = mixture(support="count")
    for y in [[0, 0, 0], [1, 2, 0], [2, 0, 1], [0, 3, 1]]:
        upper = np.add(y, 0.5)
        lower = np.where(np.equal(y, 0), -np.inf, upper - 1)
        each = zip(WEIGHTS, MEANS, COVARIANCES, strict=True)
        mass = sum(
            w * stats.multivariate_normal(m, s).cdf(upper, lower_limit=lower)
            for w, m, s in each
        )
        assert d.pdf([y]) == pytest.approx(mass, rel=0.02)
    grid = np.stack(np.meshgrid(*[np.arange(10)] * 3), -1).reshape(-1, 3)
    assert d.pdf_grid(grid).sum() == pytest.approx(1, abs=1e-3)  # Each box is sampled.
    assert d.pdf([[0.5, 1, 1]]) == 0


def test_conditioning_on_a_point_mass_or_a_count_matches_rejection():
    t = latent_draws()
    y = np.c_[np.maximum(t[:, 0], 0), np.maximum(t[:, 1].round(), 0), np.exp(t[:, 2])]
    d = mixture(support=["nonnegative", "count", None], transform=[None, None, "log"])
    assert_follows(d.condition({"a": 0}), y[y[:, 0] == 0, 1:])
    assert_follows(d.condition({"b": 2}), y[y[:, 1] == 2][:, [0, 2]])
    assert_follows(d.condition({"a": 0, "b": 0}), y[(y[:, :2] == 0).all(1), 2])
    assert_follows(d.condition({"c": 2}), y[abs(y[:, 2] - 2) < 0.02, :2])
    assert d.mean()[0] == pytest.approx(y.mean(axis=0), rel=0.01)


def test_truncated_limits_match_rejection():
    between = Support(-1, 2, truncated="both")
    d = mixture(support=["positive", between, None])
    t = latent_draws()
    is_kept = (t[:, 0] > 0) & (t[:, 1] > -1) & (t[:, 1] < 2)
    y = t[is_kept]
    assert_follows(d, y)
    assert_follows(d.condition({"c": 1}), y[abs(y[:, 2] - 1) < 0.02, :2])
    point = [[1, 1, 1]]
    assert d.pdf(point) == pytest.approx(d.hidden.pdf(point) / is_kept.mean(), rel=0.01)
    draws = d.sample(100_000, random_state=0)[:, 0]
    assert np.cov(draws.T) == pytest.approx(np.cov(y.T), abs=0.02)
    assert d.var()[0] == pytest.approx(y.var(axis=0), rel=0.02)


def test_samples_stay_inside_limits_that_keep_almost_nothing():
    d = Mixture([[1]], [[[-4, -4]]], [[[1, 1]]], support="positive")
    draws = d.sample(2000, random_state=0)
    assert draws.min() > 0
    truth = stats.truncnorm(4, np.inf, loc=-4).mean()
    assert draws.mean() == pytest.approx(truth, rel=0.3)


def test_the_mode_of_log_normal_targets_is_the_known_one():
    factor = np.linalg.cholesky(COVARIANCE)
    d = Mixture([[1]], [MEANS[:1]], [[factor]], transform="log")
    truth = np.exp(MEANS[0] - COVARIANCE.sum(axis=1))
    assert d.mode()[0] == pytest.approx(truth, rel=1e-5)
    assert d.modes()[0].locations[0] == pytest.approx(truth, rel=1e-5)


def test_modes_of_negligible_weight_are_left_out():
    d = Mixture([[0.6, 0.3995, 0.0005]], [[[0, 0], [9, 9], [-9, 9]]], [[1, 1, 1]])
    ((locations, weights),) = d.modes()
    assert locations.round(6).tolist() == [[0, 0], [9, 9]]
    assert weights.sum() == pytest.approx(1)


def test_an_angle_can_be_given_beside_a_count():
    support = [Support(period=360), "count"]
    d = Mixture([[0.5, 0.5]], [[[350, 1], [170, 9]]], [[[9, 1]] * 2], support=support)
    assert d.condition({0: -5}).mode() == 1
    assert d.condition({1: 9}).mean() == pytest.approx(170)
    mass = stats.norm.cdf(0.5) - stats.norm.cdf(-0.5)
    assert d.pdf([[710, 1]]) == pytest.approx(0.5 * mass * stats.norm.pdf(0, 0, 9))


def test_scaling_keeps_each_targets_support_and_transform():
    d = mixture(support=["nonnegative", None, None], transform=[None, None, "log"])
    moved = d * [2, -1, 10] + [1, 0, 0]
    assert moved.mean() == pytest.approx(d.mean() * [2, -1, 10] + [1, 0, 0])
    assert moved.names == d.names


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"a": -1}, "impossible under Support"),
        ({"b": 0.5}, "impossible under Support"),
        ({"c": 1e6}, "probability is 0"),
        ({"z": 1}, "one of 'a', 'b', 'c'"),
        ({3: 1}, "from 0 to 2"),
        ({0: 1, "a": 1}, "each once"),
        ({0: 1, 1: 1, 2: 1}, "none is left"),
        ({0: [1, 2]}, "each of the 1 rows"),
        ({0: np.nan}, "every row"),
        ({}, "one or more"),
    ],
)
def test_what_cannot_be_given_is_refused(values, message):
    with pytest.raises(ValueError, match=message):
        mixture(support=["nonnegative", "count", None]).condition(values)


def test_the_gradient_with_one_interval_a_row_matches_finite_differences():
    rng, layout = np.random.default_rng(0), Layout(2, 3, "full")
    y = np.array([[0, 1.0, 0.3], [0.4, 0, -1], [1, 2, 0.5], [0, 0.1, 2]])
    observations = observations_of(["nonnegative", "nonnegative", None], None, 3)
    targets = Intervals.of(y, observations).map(np.transpose)
    z = 0.5 * rng.standard_normal((layout.n_outputs, len(y)))
    error, delta = error_module(z, targets, layout)
    d = Mixture(*layout.gaussians(z), support=["nonnegative", "nonnegative", None])
    assert error == pytest.approx(-d.logpdf(y))
    for k, step in enumerate(1e-6 * np.eye(len(z))[..., None]):
        ahead, behind = (error_module(z + s, targets, layout)[0] for s in (step, -step))
        assert delta[k] == pytest.approx((ahead - behind) / 2e-6, abs=1e-6)


@pytest.mark.parametrize(
    ("covariance", "options"),
    [
        ("diagonal", {"support": ["count", "positive"], "transform": [None, "log"]}),
        ("isotropic", {"support": ["positive", Support(period=6)]}),
        ("full", {"transform": [None, "log"]}),
    ],
)
def test_the_loss_the_mixture_and_torch_agree(covariance, options):
    torch = pytest.importorskip("torch")
    from helpers.torch import MixtureHead

    head = MixtureHead(1, 2, 2, covariance=covariance, **options)
    generator = torch.Generator().manual_seed(0)
    z = torch.randn(3, head.linear.out_features, generator=generator).double() / 2
    z.requires_grad_()
    y = np.array([[1, 0.5], [2, 1.5], [3, 0.2]])
    error, delta = mdn_loss(z.detach().numpy(), y, 2, covariance=covariance, **options)
    d = head.to_mixture(z)
    assert error == pytest.approx(-d.logpdf(y))
    found = -head.to_distribution(z).log_prob(torch.tensor(y))
    found.sum().backward()
    assert found.detach().numpy() == pytest.approx(error)
    assert z.grad.numpy() == pytest.approx(delta, abs=1e-9)
    torch.manual_seed(0)
    draws = head.to_distribution(z).sample((40_000,)).numpy()
    assert draws[..., 0].mean(axis=0) == pytest.approx(d.mean()[:, 0], abs=0.04)


def test_rows_drawn_together_keep_their_marginals_and_get_the_correlation():
    d = Mixture([[0.3, 0.7]] * 3, [[0, 4], [1, 2], [5, 9]], np.ones((3, 2)))
    r = np.array([[1, 0.8, 0], [0.8, 1, -0.3], [0, -0.3, 1]])
    for given, expected in [
        (r, r),
        (-0.4, 1.4 * np.eye(3) - 0.4),
        (1, np.ones((3, 3))),
    ]:
        draws = d.sample(20_000, random_state=0, correlation=given)
        scores = stats.norm.ppf([d[[k] * 20_000].cdf(draws[:, k]) for k in range(3)])
        assert np.cov(scores) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize(
    ("correlation", "message"),
    [
        (-0.9, "from -0.5 to 1"),
        (np.eye(2), r"shape \(3, 3\)"),
        (2 * np.eye(3), "ones on its diagonal"),
        (1.9 * np.eye(3) - 0.9, "eigenvalue"),
    ],
)
def test_an_impossible_correlation_is_refused(correlation, message):
    with pytest.raises(ValueError, match=message):
        Mixture([[1]] * 3, [[0]] * 3, [[1]] * 3).sample(5, correlation=correlation)


@pytest.mark.parametrize("c, r, centre", [(4, 0.99, 0), (3, 0.9, -1), (6, 0.8, 0.5)])
def test_positive_targets_that_nearly_coincide_match_their_draws(c, r, centre):
    factor = np.linalg.cholesky(r + (1 - r) * np.eye(c))
    draws = centre + np.random.default_rng(0).normal(size=(400_000, c)) @ factor.T
    draws = draws[(draws > 0).all(axis=1)]
    d = Mixture([[1]], np.full((1, 1, c), centre), [[factor]], support="positive")
    assert_allclose(d.mean()[0], draws.mean(axis=0), rtol=0.02)
    for level in (0.05, 0.2, 0.5, 0.9):
        quantile = np.quantile(draws[:, -1], level)
        assert_allclose(d.marginal(c - 1).cdf(quantile), level, atol=0.015)


def test_conditioning_needs_little_more_memory_than_its_result():
    n, factor = 20_000, np.linalg.cholesky([[1, 0.6], [0.6, 1]])
    means = np.random.default_rng(0).normal(size=(n, 5, 2))
    scales = np.broadcast_to(factor, (n, 5, 2, 2))
    d = Mixture(np.full((n, 5), 0.2), means, scales, support="nonnegative")
    tracemalloc.start()
    found = d.condition({0: 0})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * 3 * found.weights.nbytes
    assert_allclose(found[-3:].mean(), d[-3:].condition({0: 0}).mean())


def test_angles_far_apart_get_the_correlation_that_is_asked_for():
    d = Mixture([[1]] * 2, [[0], [180]], [[10]] * 2, support=Support(period=360))
    errors = (d.sample(5000, 0, correlation=0.95) - [0, 180] + 180) % 360
    assert_allclose(np.corrcoef(errors.T)[0, 1], 0.95, atol=0.01)

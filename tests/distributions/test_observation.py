"""Transforms and truncation, against SciPy and brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from helpers import ConformalRegions, Mixture, Support, coverage, log_score, mdn_loss
from helpers._distributions.observation.transform import Transform
from tests.oracles import OBSERVED, observed_mixture, random_mixture, scipy_mixture

each = pytest.mark.parametrize("name", OBSERVED)


def brute_force(d, row):
    """Values and probabilities, from a fine grid of latent values."""
    latent, support = scipy_mixture(d, row), d.support or Support()
    edges = np.linspace(*latent.icdf([1e-13, 1 - 1e-13]), 600_001)
    y, p = (edges[1:] + edges[:-1]) / 2, np.diff(latent.cdf(edges))
    if d.transform:
        kind, scale, joint = (
            d.transform.kind,
            d.transform.scale,
            d.transform.linear_from,
        )
        curve, slope = (np.exp, np.exp) if kind == "log" else (np.sinh, np.cosh)
        inner = np.clip(y, -np.inf if kind == "log" else -joint, joint)
        y = scale * (curve(inner) + slope(inner) * (y - inner))
    low = -np.inf if support.low is None else support.low
    high = np.inf if support.high is None else support.high
    if support.step:
        y = support.step * np.round(y / support.step)
    p = p * ((y >= low) | (support.truncated not in ("low", "both")))
    p = p * ((y <= high) | (support.truncated not in ("high", "both")))
    return np.clip(y, low, high), p / p.sum()


def test_a_log_transform_gives_scipys_lognormal():
    d = Mixture([[1]], [[2]], [[0.8]], transform="log")
    truth = stats.lognorm(0.8, scale=np.exp(2))
    assert_allclose(d.pdf_grid([-1, 0, 3, 50])[0], truth.pdf([-1, 0, 3, 50]))
    assert_allclose([d.cdf(3)[0], d.cdf(0)[0]], [truth.cdf(3), 0])
    assert_allclose(d.quantiles([0, 0.1, 0.9])[0], truth.ppf([0, 0.1, 0.9]))
    assert_allclose([d.mean()[0], d.var()[0]], truth.stats())
    assert_allclose(d.mode(), np.exp(2 - 0.8**2))
    tail = truth.expect(lb=truth.ppf(0.99), conditional=True)
    assert_allclose(d.expected_shortfall(0.99), tail, rtol=1e-6)
    ((low, high),) = d.hdr(0.9)[0]
    assert_allclose(
        [truth.cdf(high) - truth.cdf(low), truth.pdf(low)], [0.9, truth.pdf(high)]
    )


def test_a_truncated_support_gives_scipys_truncated_normal():
    d = Mixture([[1]], [[0.5]], [[2]], support=Support(0, 3, truncated="both"))
    truth = stats.truncnorm(-0.25, 1.25, 0.5, 2)
    assert_allclose(d.pdf_grid([-1, 0, 1, 3, 4])[0], truth.pdf([-1, 0, 1, 3, 4]))
    assert_allclose(
        d.quantiles([0, 0.1, 0.9, 1])[0], truth.ppf([0, 0.1, 0.9, 1]), atol=1e-9
    )
    assert_allclose([d.mean()[0], d.var()[0]], truth.stats())
    assert_allclose(d.logpdf(2, censored=[1]), truth.logsf(2))
    assert_array_equal([d.cdf(0), d.cdf(3)], [[0], [1]])


@each
def test_every_answer_is_that_of_brute_force(name):
    d, levels = observed_mixture(name, n=3), np.array([0.03, 0.5, 0.9])
    for row in range(len(d)):
        one, (y, p) = d[row], brute_force(d, row)
        mean, F = p @ y, p.cumsum()
        spread = np.sqrt(p @ (y - mean) ** 2)
        close = {"atol": 3e-4 * spread, "rtol": 3e-4}
        assert_allclose([one.mean()[0], one.var()[0] ** 0.5], [mean, spread], **close)
        assert_allclose(one.quantiles(levels)[0], y[F.searchsorted(levels)], **close)
        assert_allclose(one.cdf(0.7), p[y <= 0.7].sum(), atol=1e-4)
        assert_allclose(one.expect(np.abs), p @ np.abs(y), **close)
        worst = np.diff(np.r_[0, np.maximum(F - 0.9, 0)])
        assert_allclose(one.expected_shortfall(0.9), worst @ y / 0.1, **close)
        for t in (0.7, -3):
            crps = p @ abs(y - t) - p @ (y * (2 * F - p - 1))
            assert_allclose(one.crps(t), crps, **close)


@each
def test_samples_modes_and_regions_agree_with_the_density(name):
    d = observed_mixture(name, 1, n=4)
    draws = d.sample(3000, 0)
    for row, (pieces, modes) in enumerate(zip(d.hdr(0.8), d.modes(), strict=True)):
        many, y = d[[row] * 3000], draws[:, row]
        assert stats.kstest(many.pit(y, random_state=1), "uniform").pvalue > 1e-4
        inside = ((pieces[:, 0] <= y[:, None]) & (y[:, None] <= pieces[:, 1])).any(1)
        assert inside.mean() > 0.77
        assert coverage(many[:200], y[:200], 0.8, region="hdr") == inside[:200].mean()
        assert_allclose(modes.weights.sum(), 1, atol=2e-3)
        if name != "amount":  # Its point mass is no density.
            heights = many.pdf(y)
            assert d[row].pdf(d[row].mode()) >= heights.max() * (1 - 1e-6)
            assert heights[inside].min() >= 0.98 * heights[~inside].max(initial=0)


@each
@pytest.mark.parametrize("a, b", [(2.5, 0.3), (-4, 7)])
def test_scaling_and_shifting(name, a, b):
    d = observed_mixture(name)
    moved = d * a + b
    assert_allclose(moved.mean(), a * d.mean() + b, rtol=1e-4, atol=1e-4)
    assert_allclose(moved.var(), a**2 * d.var(), rtol=1e-4)
    assert_allclose(moved.ppf(0.3), a * d.ppf(0.3 if a > 0 else 0.7) + b, atol=1e-7)
    assert_allclose(moved.mode(), a * d.mode() + b, atol=1e-6)


@each
def test_the_loss_is_minus_logpdf_and_its_gradient_is_that_of_finite_differences(name):
    d, rng = observed_mixture(name, n=40), np.random.default_rng(0)
    z, y = np.c_[np.log(d.weights), np.log(d.scales), d.means], d.sample(1, 0)[0]
    censored = rng.integers(-1, 2, 40)

    def loss(z):
        return mdn_loss(z, y, 4, censored=censored, **OBSERVED[name])

    assert_allclose(loss(z)[0], -d.logpdf(y, censored=censored), atol=1e-10)
    rises = [loss(z + step)[0] - loss(z - step)[0] for step in 1e-6 * np.eye(12)]
    assert_allclose(loss(z)[1], np.transpose(rises) / 2e-6, atol=1e-5)


@each
def test_no_rows_give_empty_answers(name):
    d = observed_mixture(name)[:0]
    answers = [d.mean(), d.mode(), d.modes(), d.hdr(), d.crps(1), d.ppf(0.5)]
    assert not any(map(len, [*answers, d.logpdf(1), d.expected_shortfall()]))


def test_one_wide_component_leaves_the_mean_finite():
    transform = Transform("asinh", 1.0, linear_from=10)
    d = Mixture(
        [[1 - 1e-9, 1e-9]] * 2,
        [[3, 3]] * 2,
        [[0.1, 40], [0.1, 1e9]],
        transform=transform,
    )
    assert_allclose(d.mean()[0], np.sinh(3), rtol=0.01)
    assert np.isfinite([d.mean(), d.var()]).all()


def test_the_expected_shortfall_of_a_gaussian():
    d = Mixture([[1]], [[5]], [[2]])
    assert_allclose(
        d.expected_shortfall(0.99), 5 + 2 * stats.norm.pdf(stats.norm.isf(0.01)) / 0.01
    )


def test_a_bound_between_steps_means_the_same_in_the_loss_and_the_mixture():
    support = Support(low=0, step=1000)
    d = Mixture([[1]], [[2000]], [[500]], support=support)
    error, _ = mdn_loss(
        [[0, np.log(500), 2000]], [2003], 1, support=support, censored=[1]
    )
    assert_allclose([error, -d.logpdf(2003, censored=[1])], -stats.norm.logsf(1))
    error, _ = mdn_loss(
        [[0, np.log(500), 2000]], [2030], 1, support=support, censored=[1]
    )
    assert_allclose([error, -d.logpdf(2030, censored=[1])], -stats.norm.logsf(1))


def test_the_region_of_far_apart_counts_is_the_set_that_coverage_uses():
    d = Mixture(
        [[0.3, 0.36, 0.34]], [[250.2, 300.1, 50000.3]], [[1.5] * 3], support="count"
    )
    y = np.r_[235:315, 49_985:50_015] * 1.0
    p, (pieces,) = d.pdf_grid(y)[0], d.hdr(0.8)
    inside = ((pieces[:, 0] <= y[:, None]) & (y[:, None] <= pieces[:, 1])).any(axis=1)
    assert_array_equal(inside, [coverage(d, k, 0.8, region="hdr") for k in y])
    assert_allclose(p[inside].sum(), 0.808, atol=1e-3)


def test_every_score_takes_a_bound_as_text():
    d = random_mixture(0, n=30)
    y = np.maximum(d.sample(1, 0)[0], 0.5)
    text, censored = np.where(y == 0.5, "<0.5", y.astype(str)), -1 * (y == 0.5)

    def level(d, t, **options):
        return ConformalRegions(0.8).fit(d, t, **options).model_level_

    for score in (log_score, coverage, level):
        assert_allclose(score(d, text), score(d, y, censored=censored))


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: Support(truncated="low"), "no such limit"),
        (lambda: Mixture([[1]], [[0]], [[1]], transform="sqrt"), "Give 'log'"),
        (lambda: mdn_loss([[0, 0, 0]], [0], 1, transform="log"), "above 0"),
        (
            lambda: Mixture([[1]], [[-9]], [[1]], support="positive").mean(),
            "wholly outside",
        ),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ValueError, match=message):
        make()

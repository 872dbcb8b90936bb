import numpy as np
import pytest
from scipy import stats

import helpers
from benchmarks.rates import tail_ratios
from helpers import MDNRegressor

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "law", [stats.pareto(1.8), stats.lomax(2.5), stats.lognorm(1), stats.gamma(2)]
)
def test_the_far_quantile_and_the_shortfall(law):
    ratios = [tail_ratios(law, MDNRegressor(), seed)[:2] for seed in range(10, 15)]
    assert np.mean(ratios, axis=0) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("name", ["BoostedMixtureRegressor", "MixtureBlend"])
@pytest.mark.parametrize("sign", [1, -1])
def test_either_tail_beside_zeros_and_in_a_file(name, sign, tmp_path):
    rng, law = np.random.default_rng(0), stats.pareto(2)
    X, y = rng.normal(size=(3000, 2)), law.rvs(3000, rng) * (rng.random(3000) < 0.7)
    model = getattr(helpers, name)(random_state=0).fit(X, sign * y)
    helpers.save(model, tmp_path / "model.npz", with_rows=True)
    d = sign * helpers.load(tmp_path / "model.npz").predict_distribution(X[:100])
    assert d.pdf(0).mean() == pytest.approx(0.3, abs=0.03)
    assert d.mean().mean() == pytest.approx(1.4, rel=0.1)
    tails = np.array([0.1, 0.05, 0.03, 0.01])
    assert d.quantiles(1 - tails).mean(0) == pytest.approx(
        law.isf(tails / 0.7), rel=0.2
    )
    # So far out, one standard error of the fitted shape is a factor of 2.
    assert 1 / 4 < d.ppf(1 - 1e-6).mean() / law.isf(1e-6 / 0.7) < 4


def test_a_law_with_no_mean_gets_a_finite_one():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 2)), stats.pareto(0.8).rvs(1000, rng)
    d = MDNRegressor(random_state=0).fit(X, y).predict_distribution(X[:50])
    assert np.isfinite(d.var()).all() and d.mean().max() < y.max()

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import Mixture, Support


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"transform": "log"},
        {"support": ["count", "nonnegative"]},
        {"support": "positive"},
    ],
)
@pytest.mark.parametrize("is_full", [True, False])
def test_summaries_agree_with_draws(settings, is_full):
    rng = np.random.default_rng(0)
    scales = rng.uniform(0.4, 0.7, (4, 3, 2))
    if is_full:
        scales = scales[..., None] * np.eye(2) + [[0, 0], [0.4, 0]]
    weights, means = rng.dirichlet([2, 2, 2], 4), rng.normal(0.5, 0.7, (4, 3, 2))
    d = Mixture(weights, means, scales, **settings)
    draws = d.sample(100_000, random_state=0)
    assert_allclose(d.std(), draws.std(axis=0), rtol=0.03)
    assert_allclose(d.median(), np.median(draws, axis=0), atol=0.03)
    correlations = [np.corrcoef(row.T) for row in draws.swapaxes(0, 1)]
    found = d.cov() / d.std()[:, None] / d.std()[:, :, None]
    assert_allclose(found, correlations, atol=0.025)


def test_the_median_of_an_angle_is_beside_its_mean():
    d = Mixture([[1]], [[358]], [[10]], support=Support(period=360))
    assert d.median() == pytest.approx(358)
    assert d.cov() == pytest.approx(np.full((1, 1, 1), 100))

"""Estimators written by someone else, as docs/architecture.md says, inside a blend."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import helpers
from helpers import MDNRegressor, MixtureBlend, log_score
from helpers._distributions.components.gaussians import Gaussians
from helpers._estimators.matrix import MatrixRegressor
from helpers._estimators.training_rows.holdout import HeldOut, hold_out
from tests.oracles import linear_table

FITS = []
WEAK = MDNRegressor(n_steps=3, n_members=1, min_scale=3)


class LeastSquares(MatrixRegressor):
    """It has no seed and no min_scale."""

    def __init__(self, holds_out=True, support=None):
        self.support = support
        self.holds_out = holds_out

    def _fit_design(self, design):
        FITS.append(len(design.matrix))
        ((rows, held),) = hold_out(design.blocks, 0.2, 1, np.random.default_rng(0))
        x, t = np.c_[design.matrix, np.ones(len(design.matrix))], design.targets.t
        self.slopes_ = np.linalg.lstsq(x[rows], t[rows], rcond=None)[0]
        self.sigma_ = np.std(x[held] @ self.slopes_ - t[held])
        if not self.holds_out:
            return None
        return HeldOut(held, self._predict_matrix(design.matrix[held]))

    def _predict_matrix(self, matrix):
        means = (np.c_[matrix, np.ones(len(matrix))] @ self.slopes_)[:, None]
        return Gaussians(np.ones((len(means), 1)), means, 0 * means + self.sigma_)


def table(seed):
    X, y = linear_table(seed, 600)
    return pd.DataFrame(X).assign(town=np.resize(["a", "b"], 600)), y


@pytest.mark.parametrize("holds_out, n_fits", [(True, 1), (False, 2)])
def test_a_subclass_is_weighed_by_its_held_out_rows(holds_out, n_fits):
    FITS.clear()
    members = {"own": LeastSquares(holds_out), "weak": WEAK}
    blend = MixtureBlend(members, random_state=0).fit(*table(0))
    assert len(FITS) == n_fits and blend.weights_["own"] > 0.9
    X, y = table(1)
    d = pickle.loads(pickle.dumps(blend)).predict_distribution(X)
    assert_allclose(log_score(d, y), stats.norm(0, 0.3).entropy(), atol=0.1)


def test_a_subclass_gets_the_blends_support():
    X, y = table(0)
    blend = MixtureBlend([LeastSquares()], support="nonnegative", random_state=0)
    (member,) = blend.fit(X, np.maximum(y, 0)).estimators_.values()
    assert member.support_ == blend.support_


def test_a_subclass_can_be_compared():
    scores = helpers.compare_density_regressors(
        *table(0), 2, models={"a": LeastSquares()}
    )
    assert_allclose(scores["rmse"]["a"], 0.3, atol=0.04)


class OnOneColumn(MDNRegressor):
    def fit(self, X, y):
        return super().fit(X[[0]], y)

    def predict_distribution(self, X):
        return super().predict_distribution(X[[0]])


def test_a_subclass_that_overrides_the_public_methods_is_asked_through_them():
    X, y = table(0)
    blend = MixtureBlend({"own": OnOneColumn(n_steps=30)}, random_state=0).fit(X, y)
    assert blend.estimators_["own"].n_features_in_ == 1
    assert_allclose(blend.predict(X.assign(town="a")), blend.predict(X))


def test_a_mixins_fit_is_called_in_a_blend():
    class Raised:
        def fit(self, X, y):
            return super().fit(X, y + 100)

    class RaisedNetwork(Raised, MDNRegressor):
        pass

    X, y = table(0)
    blend = MixtureBlend([RaisedNetwork(n_steps=30)], random_state=0).fit(X, y)
    assert_allclose(blend.predict(X).mean(), y.mean() + 100, atol=1)

"""The baseline for density models: least squares, with one width for every row."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers._distributions.mixture import Mixture
from helpers._estimators.any_model import fit_copy
from helpers._estimators.training_rows.holdout import hold_out
from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.table_regressor import TableRegressor
from helpers._preprocessing.scaling import Scale
from helpers._utils.random import generator


class ConstantGaussian(BaseEstimator):
    """Ridge regression or boosting, whichever errs less on a fifth of the rows.

    Those rows are held out, and that error is the width. As least squares does, it
    takes a censored row's bound for its value, and for a band, a value within it.
    """

    _takes_table = True

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        censored: Any = None,
    ) -> Self:
        """Choose the model of the mean, and the width."""
        whole = Rows.check(X, y, groups=groups).shuffled(self.random_state)
        whole = replace(whole, bands=None, censored=0 * whole.censored)
        X, t = whole.table, whole.targets
        ((rows, held),) = hold_out(whole.blocks, 0.2, 1, generator(self.random_state))
        models = [
            TableRegressor(make_pipeline(StandardScaler(), RidgeCV())),
            TableRegressor(
                HistGradientBoostingRegressor(
                    min_samples_leaf=10, random_state=self.random_state
                )
            ),
        ]
        guesses = [fit_copy(m, whole[rows]).predict(X[held]) for m in models]
        widths = np.sqrt(
            [((g.reshape(len(held), -1) - t[held]) ** 2).mean(0) for g in guesses]
        )
        widths = np.maximum(widths, 3e-4 * Scale.learn(t).spread)
        best = np.log(widths).sum(axis=1).argmin()
        self.model_, self.width_ = fit_copy(models[best], whole), widths[best]
        return self

    def predict_distribution(self, X: Any) -> Mixture:
        """One Gaussian a row."""
        means = self.model_.predict(X)[:, None]
        return Mixture(
            np.ones((len(X), 1)), means, np.broadcast_to(self.width_, means.shape)
        )

"""A quick flexible model, against which a choice is judged before the real fit."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from helpers._preprocessing.scaling import Scale, soft_clip
from helpers._utils.checks import Array

_MOST_ROWS, _N_TREES, _MOST_FEATURES_A_SPLIT = 1000, 30, 30


class SmallForest:
    """Extra trees on some `columns` of `values`, and on a sample of the usable rows."""

    def __init__(self, values: Array, columns: Array, is_usable: Array) -> None:
        self.rng = np.random.default_rng(0)
        self.rows = self.rng.permutation(np.flatnonzero(is_usable))[:_MOST_ROWS]
        self.columns = columns
        self.sample = values[self.rows]
        self.scale = Scale.learn(self.sample)
        self.forest = ExtraTreesRegressor(
            _N_TREES,
            min_samples_split=5,
            max_features=min(len(columns) + 1, _MOST_FEATURES_A_SPLIT),
            bootstrap=True,
            random_state=0,
        )

    def fit(self, targets: Array) -> Array:
        """The out-of-bag errors on `rows`, for all rows' targets shaped (n, c)."""
        self.units = Scale.learn(targets[self.rows])
        t, x = self.units.standardise(targets[self.rows]), self._inputs(self.sample)
        self.forest.fit(x, t if t.shape[1] > 1 else t[:, 0])
        totals, counts = np.zeros(t.shape), np.zeros((len(t), 1))
        for tree, drawn in zip(
            self.forest.estimators_, self.forest.estimators_samples_, strict=True
        ):
            is_out = np.bincount(drawn, minlength=len(t))[:, None] == 0
            totals += is_out * tree.predict(x, check_input=False).reshape(t.shape)
            counts += is_out
        return (t - totals / np.maximum(counts, 1)) * self.units.spread

    def predict(self, values: Array) -> Array:
        """The mean of the one target, shape (n,)."""
        return self.units.restore(self.forest.predict(self._inputs(values)))

    def matters(self) -> Array:
        """For each column of the values, whether it gains clearly more than noise."""
        *gains, of_noise = self.forest.feature_importances_
        found = np.zeros(self.sample.shape[1], bool)
        found[self.columns] = np.array(gains) > 1.5 * of_noise
        return found

    def _inputs(self, values: Array) -> Array:
        """The columns, with gaps at their lower end, and then one of pure noise."""
        x = soft_clip(self.scale.standardise(values)[:, self.columns])
        noise = self.rng.random(len(x))
        return np.c_[np.nan_to_num(x, nan=-6), noise].astype(np.float32)

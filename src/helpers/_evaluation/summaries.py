"""A model's centre and width at rows that an explanation has made up."""

from typing import Any

import numpy as np

from helpers._distributions.mixture import Mixture, observations_in
from helpers._distributions.scalar.wrapped import arc
from helpers._estimators.any_model import Unwrapped, takes_table
from helpers._estimators.training_rows.rows import read_rows
from helpers._utils.checks import Array


def quiet_distribution(inner: Unwrapped, X: Any) -> Mixture:
    """The estimator's distributions, with no warning that made-up rows are new."""
    X = inner.features(X)
    X = read_rows(inner.estimator, X) if takes_table(inner.estimator) else X
    return inner.estimator.predict_distribution(X)


class Summaries:
    """Each row's `mean`, `median` and the `width` of its interval, in y's units."""

    def __init__(self, inner: Unwrapped, X: Any, level: float, target: Any) -> None:
        d = quiet_distribution(inner, X)
        if (c := len(observations_in(d))) > 1:
            if inner.target_steps:
                raise ValueError(
                    "Several transformed targets cannot be explained one by one. Pass "
                    "model.regressor_, which answers on the transformed scale."
                )
            if target is None:
                example = d.names[0] if d.names else 0
                raise ValueError(
                    f"The model has {c} targets. Choose one, as in target={example!r}."
                )
            d = d.marginal(target)
        self._d, self._inner, self._level = d, inner, level
        self.period = observations_in(d)[0].period

    def mean(self) -> Array:
        """On a circle, the circular mean."""
        if self._inner.target_steps:
            return self._d.expect(self._inner.restored)
        return self._d.mean()

    def median(self) -> Array:
        """A circle has no median, so the circular mean stands for it."""
        return self.mean() if self.period else self._inner.restored(self._d.median())

    def width(self) -> Array:
        """That of the central interval."""
        low, high = map(self._inner.restored, self._d.interval(self._level))
        return (high - low) % self.period if self.period else np.abs(high - low)

    def difference(self, first: Array, second: Array) -> Array:
        """first − second for two centres, the shorter way round."""
        return arc(first - second, self.period)

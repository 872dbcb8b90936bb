"""The Gaussian process, as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.components.layout import Layout
from helpers._estimators.gaussian_process.posterior import (
    Regression,
    RotatedPosterior,
    distinct_rows,
    shuffled_quantiles,
)
from helpers._estimators.gaussian_process.residuals import ResidualModel
from helpers._estimators.gaussian_process.rotations import N_FOLDS, supported_rotations
from helpers._estimators.matrix import MatrixRegressor
from helpers._estimators.parts.design import Design
from helpers._estimators.parts.head import Head, possible_covariance
from helpers._estimators.parts.kernel import Kernel
from helpers._estimators.parts.relevance import (
    Sample,
    distinct_share,
    regression_targets,
)
from helpers._estimators.training_rows.holdout import MOST_HELD_OUT, HeldOut
from helpers._preprocessing.inputs import Inputs
from helpers._storage.state import tagged
from helpers._utils.checks import Array, check_count, check_positive
from helpers._utils.random import Seed, generator

_MOST_KERNEL_ROWS = 1200
_MOST_NOISE_FEATURES = 12


@tagged("GaussianProcessDensityRegressor")
class GaussianProcessDensityRegressor(MatrixRegressor):
    """A Gaussian process with a length scale for each feature, and mixture noise.

    It suits a small table whose target is a smooth function of a few of the features.
    The kernel is a Matérn 5/2 plus a linear one, fitted by marginal likelihood. Where
    held-out rows support it, it is averaged with a process along the principal axes,
    and with one along learned combinations of the features. A small
    mixture then learns the shape of the leave-one-out residuals, so that the noise may
    be skewed, vary in size, or be counted or censored. It follows one mean, so where a
    row has several separate answers, prefer ``MDNRegressor``.

    Time and memory grow in proportion to the rows. Tables are read as by
    ``MDNRegressor``.

    Parameters
    ----------
    support, transform
        As for ``MDNRegressor``.
    n_components : int
        Components in the noise's mixture.
    n_inducing : int
        The most inducing points. With as many as there are rows, the process is nearly
        exact. The time grows with their square.
    keep_rows : bool
        Use training rows as the inducing points. If False, they are each column's
        quantiles, shuffled apart, and the model can be saved and handed over.
    min_scale : float
        The floor under σ, as a share of the spread that the baseline leaves.
    random_state : int, Generator or None

    Attributes
    ----------
    length_scales_ : Series
        For each of the table's columns, the distance in standard deviations over which
        the mean changes. A column that does not matter has a long one.
    """

    rotations_: Sequence[RotatedPosterior] = ()

    def __init__(
        self,
        *,
        support: Any = "auto",
        transform: Any = "auto",
        n_components: int = 3,
        n_inducing: int = 750,
        keep_rows: bool = True,
        min_scale: float = 3e-3,
        random_state: Seed = None,
    ) -> None:
        self.support = support
        self.transform = transform
        self.n_components = n_components
        self.n_inducing = n_inducing
        self.keep_rows = keep_rows
        self.min_scale = min_scale
        self.random_state = random_state

    @property
    def _keeps_rows(self) -> bool:
        return bool(self.keep_rows)

    @property
    def length_scales_(self) -> pd.Series:
        """For a column with several inputs, such as a category, the shortest."""
        sources = self.encoding_.sources
        relevance = pd.Series(self.posterior_.kernel.relevance[: len(sources)])
        largest = relevance.groupby(sources).max().reindex(range(self.n_features_in_))
        return pd.Series(
            1 / largest.to_numpy(), self.schema_.names, name="length scale"
        )

    def _fit_design(self, design: Design) -> HeldOut:
        self.periods_ = design.targets.periods
        covariance = possible_covariance("full", design.targets)
        head = Head(
            Layout.checked(self.n_components, design.targets.t.shape[1], covariance),
            check_positive(self.min_scale, "min_scale"),
        )
        n_points = check_count(self.n_inducing, "n_inducing")
        self.inputs_ = Inputs.learn(design.matrix, design.is_indicator, piecewise=False)
        x = self.inputs_.apply(design.matrix)
        # Copies move the mean as a weight would, and add nothing to what is known.
        weights = design.weights * distinct_share(design)
        # The first blocks, which the other members of a blend hold out too.
        last = np.sort(design.blocks)[:MOST_HELD_OUT][-1]
        rows = np.flatnonzero(design.blocks <= last)
        design = design._replace(matrix=x, weights=weights)
        with threadpool_limits(1, "blas"):
            found = self._fit_processes(design, rows, n_points)
            left_out = self._summary(x[rows], found)
            self.residuals_ = ResidualModel.fit(head, *left_out, design.take(rows))
        return HeldOut(rows, self.residuals_.predict(*left_out))

    def _fit_processes(self, design: Design, rows: Array, n_points: int) -> Array:
        """Set the posteriors, and give `_average` for these rows while left out."""
        choose = distinct_rows if self.keep_rows else shuffled_quantiles
        rng = generator(self.random_state)

        def regression(kernel: Kernel, own: Design, axes: Array | None) -> Regression:
            x = own.matrix if axes is None else own.matrix @ axes
            points = choose(x, n_points, rng)
            return Regression(kernel, points, x, regression_targets(own), own.weights)

        sample = Sample.of(design, _MOST_KERNEL_ROWS)
        fitted = regression(kernel := sample.kernel(), design, None)
        self.posterior_ = fitted.posterior()
        parts = [np.column_stack(fitted.leave_out(rows, design.blocks))]
        rotations, held = [], design.take(rows)
        for axes, own_kernel, by_fold, weight in supported_rotations(sample, kernel):
            fitted = regression(own_kernel, design, axes)
            rotations.append(RotatedPosterior(axes, fitted.posterior(), weight))
            parts.append(np.empty_like(parts[0]))
            if not by_fold:
                parts[-1] = np.column_stack(fitted.leave_out(rows, design.blocks))
            # A row that chose the axes would flatter the widths.
            for k, fold_axes in enumerate(by_fold):
                own = np.flatnonzero(held.blocks % N_FOLDS == k)
                found = regression(own_kernel, held, fold_axes).leave_out(
                    own, held.blocks
                )
                parts[-1][own] = np.column_stack(found)
        self.rotations_ = rotations
        return self._average(parts)

    def _average(self, parts: list[Array]) -> Array:
        """The processes' means and then their variance, shape (n, c + 1)."""
        weights = [rotation.weight for rotation in self.rotations_]
        return np.average(parts, axis=0, weights=[1 - sum(weights), *weights])

    def _predict_matrix(self, matrix: Array) -> Gaussians:
        x = self.inputs_.apply(matrix)
        parts = [self.posterior_.predict(x)]
        parts += [own.posterior.predict(x @ own.axes) for own in self.rotations_]
        found = self._average([*map(np.column_stack, parts)])
        return self.residuals_.predict(*self._summary(x, found))

    def _summary(self, x: Array, found: Array) -> tuple[Array, Array, Array]:
        """What the noise's mixture is given: the main features, the mean and σ."""
        mean, variance = found[:, :-1], found[:, -1]
        main = np.argsort(-self.posterior_.kernel.relevance)[:_MOST_NOISE_FEATURES]
        # An angle was fitted as a point on its circle. The second coordinates are last.
        angles = np.flatnonzero(self.periods_)
        mean, sines = np.hsplit(mean.copy(), [mean.shape[1] - len(angles)])
        for k, sine in zip(angles, sines.T, strict=True):
            mean[:, k] = np.arctan2(sine, mean[:, k]) * self.periods_[k] / (2 * np.pi)
        return x[:, main], mean, np.sqrt(variance)

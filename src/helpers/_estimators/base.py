"""The protocol that every density estimator follows, and what they all share."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.mixture import Mixture, as_mixture
from helpers._distributions.observation.bands import split_bands
from helpers._distributions.observation.observation import Observations, observations_of
from helpers._distributions.scalar.counts import COUNT_TRANSFORM, count_mixtures
from helpers._distributions.several.chosen_targets import in_order
from helpers._distributions.several.joint import within_reach
from helpers._estimators.targets.infer_support import resolve_support
from helpers._estimators.targets.infer_transform import resolve_transform
from helpers._estimators.targets.tail import Tail, learn_tail
from helpers._estimators.training_rows.data_checks import warn_of_odd_values
from helpers._estimators.training_rows.exposure import check_exposure
from helpers._estimators.training_rows.holdout import HeldOut
from helpers._estimators.training_rows.rows import Rows, keep_schema, read_rows
from helpers._estimators.training_rows.searches import check_scorer_gets_censoring
from helpers._preprocessing.summary import TrainingSummary
from helpers._preprocessing.unfamiliar import warn_of_unfamiliar
from helpers._storage.state import Stored
from helpers._tables.schema import Table
from helpers._utils.checks import Array, check_aligned
from helpers._utils.chunks import row_chunks
from helpers._utils.random import Seed

_FEWEST_ROWS = 5


class DensityRegressor(Stored, RegressorMixin, BaseEstimator):
    """An estimator that predicts a `Mixture`.

    This is the protocol. A subclass writes `_fit` and `_predict`, and may set
    `_least_sigma`, `_keeps_rows` and `_learns_from_censored`. A blend, a comparison or
    the report uses nothing else of it. Most subclass `MatrixRegressor`, which encodes
    the table first.
    """

    random_state: Seed = None
    exposure_column_: int | None = None
    tail_: Tail | None = None
    # In a report's model: its file's format, the options that read it, and its level.
    report_: dict[str, Any] | None = None
    _learns_from_censored = True
    _numbers_a_row = 256  # in the cache, at prediction
    # Whether it may be handed rows that have already been read, in place of X.
    _takes_table = True
    # With scikit-learn's metadata routing on, these arrive without being asked for.
    __metadata_request__fit = dict.fromkeys(
        ["sample_weight", "groups", "censored", "time"], True
    )
    __metadata_request__score = {"sample_weight": True}

    def _fit(self, rows: Rows) -> HeldOut | None:
        """Learn from checked rows. `support_`, `transform_` and `summary_` are set.

        Return the latent mixtures of any rows that were held out, as chosen by
        `hold_out`. With None, a blend gets them by fitting a second copy.
        """
        raise NotImplementedError

    def _predict(self, table: Table) -> Gaussians:
        """The latent mixtures of a chunk of new rows."""
        raise NotImplementedError

    @property
    def _keeps_rows(self) -> bool:
        """Whether a fit with these settings holds its training rows."""
        return False

    @property
    def _least_sigma(self) -> float:
        """The latent σ below which a blend may not narrow this model's components."""
        return 0.0

    @property
    def transform(self) -> Any:
        """Hidden, since scikit-learn takes whatever has this for a transformer."""
        raise AttributeError("Use get_params()['transform'], or the fitted transform_.")

    @transform.setter
    def transform(self, value: Any) -> None:
        self.__dict__["transform"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As in scikit-learn, but not through attributes, which hide ``transform``."""
        parameters = {name: vars(self)[name] for name in self._get_param_names()}
        for name, value in list(parameters.items()) if deep else []:
            if isinstance(value, BaseEstimator):
                parameters |= {f"{name}__{k}": v for k, v in value.get_params().items()}
        return parameters

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # One that overrides a public method expects X as its user would give it.
        for name in ("fit", "predict", "predict_distribution"):
            if getattr(cls, name) is not getattr(DensityRegressor, name):
                cls._takes_table = False

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Self:
        """Train on ``y`` of shape (n,) or (n, c).

        A row's weight scales its loss. ``censored`` is 1 or True where the truth is at
        least ``y``, −1 where it is at most ``y``, and else 0; the model then predicts
        the truth. Text such as "<0.5" in ``y`` says the same. A single target may
        also hold a ``pandas.Interval`` for each row that is known only to a band.

        Some rows are held out to judge the model by. Exact copies go together, and so
        do rows with the same label in ``groups``, and neighbours in ``time``. That is
        dates or numbers that order the rows, by default the date column that y follows
        most. Groups that are also a column of X, and run through time, are series: the
        model is then judged on other times of the same series.
        """
        # A fit that fails must not leave new columns paired with an old model.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        exposure = self._given("exposure")
        rows = Rows.check(X, y, sample_weight, groups, censored, time, exposure)
        if censored is not None and rows.censored.any():
            check_scorer_gets_censoring()
        if exposure is None:  # Otherwise counts may well differ wildly.
            warn_of_odd_values(rows.table, rows.targets)
        rows = rows.with_frequencies().without_lone_labels()
        self._fit_rows(rows.shuffled(self.random_state))
        return self

    def predict_distribution(self, X: Any) -> Mixture:
        """p(t | x) for each row of ``X``, in the target's own units."""
        table = self._read(X)
        return self._observed(self._latent(table), table)

    def _latent(self, table: Table) -> Gaussians:
        """`_predict`, for any number of rows."""
        whole: list[Array] = []
        for rows, chunk in self._chunks(table):
            if not whole:  # Joining the chunks at the end would double the memory.
                whole = [np.empty((len(table), *part.shape[1:])) for part in chunk]
            for array, part in zip(whole, chunk, strict=True):
                array[rows] = part
        return Gaussians(*whole)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The conditional mean, shape (n,) or (n, c), as from any regressor.

        With ``return_std``, also the standard deviation of the target, noise included.
        """
        table, parts = self._read(X), []
        for rows, chunk in self._chunks(table):
            d = self._observed(chunk, table[rows])
            parts.append([d.mean(), d.std()] if return_std else [d.mean()])
        found = tuple(map(np.concatenate, zip(*parts, strict=True)))
        return found if return_std else found[0]

    def score(self, X: Any, y: ArrayLike, sample_weight: Any = None) -> float:
        """R² of the predicted means, as from any regressor.

        For a ``pandas.Interval``, the error is the mean's distance from that band.
        """
        check_aligned(X, y=y, sample_weight=sample_weight)
        means = self.predict(X)
        y, _, bands = split_bands(in_order(y, self.target_names_), None)
        if bands is not None:
            y = y.astype(float)
            nearest = np.where(bands.rows, np.clip(means, *bands.ends.T), y)
            means = y + means - nearest
        return float(r2_score(y, means, sample_weight=sample_weight))

    def _fit_rows(self, rows: Rows) -> HeldOut | None:
        """`fit`, on checked rows whose groups are numbered in random order."""
        if rows.has_bounds and not self._learns_from_censored:
            raise ValueError(
                "Some rows are censored or are bands, and "
                f"{type(self).__name__} needs every row's own value. Use MDNRegressor, "
                "BoostedMixtureRegressor or MixtureBlend."
            )
        if len(rows) < _FEWEST_ROWS:
            raise ValueError(
                f"There are too few rows to learn a distribution from: n_samples = "
                f"{len(rows)}. Give at least {_FEWEST_ROWS}."
            )
        self.support_ = resolve_support(self._given("support"), rows)
        self.transform_ = resolve_transform(
            self._given("transform"), self.support_, rows
        )
        self.target_names_ = rows.names
        self.holds_rows_ = self._keeps_rows
        keep_schema(self, rows.table)
        self.summary_ = TrainingSummary.learn(rows.table, rows.exposure_column)
        self.exposure_column_ = rows.exposure_column
        held_out = self._fit(rows)
        self.n_targets_ = rows.targets.shape[1]
        if self.transform_ and self.n_targets_ == 1 and not rows.has_bounds:
            (observation,) = self._observations(1)
            self.tail_ = learn_tail(rows, self._latent, observation, held_out)
        return held_out

    def _given(self, name: str) -> Any:
        """An argument such as `support`; None if the class has no such one."""
        return vars(self).get(name)

    def _observations(self, n_targets: int) -> Observations:
        return observations_of(self.support_, self.transform_, n_targets)

    def _observed(self, latent: Gaussians, table: Table) -> Mixture:
        if self.exposure_column_ is not None:
            latent = count_mixtures(
                latent, check_exposure(table, self.exposure_column_)
            )
            return as_mixture(
                latent, self.support_, COUNT_TRANSFORM, self.target_names_
            )
        latent = within_reach(latent, observations := self._observations(latent.c))
        if self.tail_ is not None:
            latent = self.tail_.spliced(latent, observations[0])
        return as_mixture(latent, self.support_, self.transform_, self.target_names_)

    def _read(self, X: Any) -> Table:
        table = read_rows(self, X)
        if self.exposure_column_ is not None:
            check_exposure(table, self.exposure_column_)
        if not isinstance(X, Table):  # Otherwise the caller has warned already.
            warn_of_unfamiliar(table, self.summary_)
        return table

    def _chunks(self, table: Table) -> Iterator[tuple[slice, Gaussians]]:
        for rows in row_chunks(len(table), self._numbers_a_row):
            yield rows, self._predict(table[rows])

    def _with_defaults(self, defaults: dict[str, Any]) -> dict[str, Any]:
        """These settings as the user gave them, or else at their defaults."""
        given = {name: getattr(self, name) for name in defaults}
        return defaults | {k: value for k, value in given.items() if value is not None}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_targets_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags

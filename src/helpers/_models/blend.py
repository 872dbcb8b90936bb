"""A weighted pool of density models."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from helpers._base.checks import check_share
from helpers._base.extras import require
from helpers._base.progress import progress_bar
from helpers._base.random import Seed, generator, integer_seed, seeded
from helpers._distribution.gaussians import Gaussians
from helpers._distribution.records import Records
from helpers._distribution.support import each_support
from helpers._models.any_model import (
    fit_copy,
    is_ours,
    learns_from_censored,
    predict_distribution,
    shared_support,
    with_support,
)
from helpers._models.boosting.boosted import BoostedMixtureRegressor
from helpers._models.density_regressor import DensityRegressor, fit_rows
from helpers._models.forest.forest import ForestDensityRegressor
from helpers._models.holdout import Split, hold_out
from helpers._models.network.mdn import MDNRegressor
from helpers._models.problem import HeldOut
from helpers._models.rows import Rows
from helpers._models.stacking import Candidate, stack
from helpers._tables.schema import Table


def default_members(random_state: Seed, progress: bool = False) -> dict[str, Any]:
    shared: dict[str, Any] = {"progress": progress, "random_state": random_state}
    return {
        "Network": MDNRegressor(**shared),
        "Boosted trees": BoostedMixtureRegressor(**shared),
        "Forest": ForestDensityRegressor(random_state=random_state),
        "Linear": MDNRegressor(2, hidden_layer_sizes=(), n_steps=600, **shared),
    }


# Their names as parameters.
_KEYS = {name: name.lower().replace(" ", "_") for name in default_members(None)}


def _fit_member(model: Any, rows: Rows, split: Split) -> tuple[Any, HeldOut]:
    """The model fitted on every row, and what it predicts for rows that it left out."""
    if is_ours(model):
        if held_out := fit_rows(fitted := clone(model), rows):
            return fitted, held_out
    else:
        fitted = fit_copy(model, rows)
    trial = fit_copy(model, rows[split.training])
    d = predict_distribution(trial, rows.table[split.held_out])
    return fitted, HeldOut.join([HeldOut(split.held_out, Gaussians.of(d))])


def _floor(model: Any) -> float:
    """The least σ that a model was told to give, in the target's units."""
    if not hasattr(model, "target_scale_"):
        return 0.0
    return float(model.min_scale * model.target_scale_.spread.min())


class MixtureBlend(DensityRegressor):
    r"""A weighted pool of density models.

    .. math:: p(t \mid x) = \sum_k w_k \, p_k(t \mid x)

    The weights are those that score best on held-out rows. A pool of calibrated members
    is too wide, so a factor from ¼ to 1 on each member's σ is learned with them. A
    member that clearly gains less than 0.01 nats gets weight 0, and costs no time at
    prediction. Our own estimators hold rows out anyway, and are fitted once. Any other
    is fitted without some rows, and then again on every row. If rows are censored,
    members that cannot learn from them are left out.

    Parameters
    ----------
    estimators : dict by name, list of (name, estimator), or list
        Any estimators with ``predict_distribution``, or pipelines that end in one.
        None is an ``MDNRegressor``, a ``BoostedMixtureRegressor``, a
        ``ForestDensityRegressor`` and an ``MDNRegressor`` with no hidden layer, and
        needs the ``trees`` extra. A member's parameters are nested under its name, as
        in ``network__n_steps``. The others are ``boosted_trees``, ``forest`` and
        ``linear``.
    support : Support, str, list or None
        As for ``MDNRegressor``. Members with no support of their own are given it,
        and the mixtures of all are pooled as hidden ones. None is the members' own.
    validation_fraction : float
        The share of rows held out from a member that holds out none itself.
    n_jobs : int or None
        How many fits joblib runs at once.
    progress : bool
        Show progress bars once five seconds have passed.
    random_state : int, Generator or None
        Seeds the held-out rows, and every member that has no seed of its own.

    Attributes
    ----------
    weights_ : Series
        The learned weights, by name.
    factors_ : array
        The learned factors on σ, in the same order.
    estimators_ : dict
        The fitted members, by name.
    """

    def __init__(
        self,
        estimators: Any = None,
        *,
        support: Any = None,
        validation_fraction: float = 1 / 6,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.validation_fraction = validation_fraction
        self.n_jobs = n_jobs
        self.progress = progress
        self.support = support
        self.random_state = random_state

    def _fit(self, rows: Rows) -> None:
        seed = integer_seed(self.random_state)
        members = {
            name: with_support(model, self.support_)
            for name, model in self._members(seed).items()
            if learns_from_censored(model) or not rows.censored.any()
        }
        if not members:
            raise ValueError(
                "None of the members can learn from censored rows. Add an "
                "MDNRegressor or a BoostedMixtureRegressor."
            )
        share = check_share(self.validation_fraction, "validation_fraction")
        (split,) = hold_out(rows.groups, share, 1, generator(seed))
        results = Parallel(n_jobs=self.n_jobs, return_as="generator")(
            delayed(_fit_member)(model, rows, split) for model in members.values()
        )
        fitted, held_out = zip(
            *progress_bar(results, len(members), "Blending", self.progress), strict=True
        )
        self.estimators_ = dict(zip(members, fitted, strict=True))
        # All hold out the first groups, and some go on further than others.
        common = reduce(np.intersect1d, [held.rows for held in held_out])
        candidates = [
            Candidate(
                held.gaussians.take(held.rows.searchsorted(common)), _floor(model)
            )
            for model, held in zip(fitted, held_out, strict=True)
        ]
        judged, supports = (
            rows[common],
            each_support(self.support_, rows.targets.shape[1]),
        )
        records = Records.of(judged.targets, supports, judged.censored)
        self.pool_weights_, self.factors_ = stack(
            candidates, records, judged.weights, judged.n_groups
        )

    @property
    def weights_(self) -> pd.Series:
        return pd.Series(self.pool_weights_, list(self.estimators_), name="weight")

    def _given_support(self) -> Any:
        return shared_support(self.support, self._members(0).values())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        parameters = super().get_params(deep=False)
        # scikit-learn lets a parameter be anything at all until `fit`.
        usable = deep and isinstance(self.estimators, Mapping | list | tuple | None)
        for name, model in self._pairs() if usable else []:
            key = _KEYS.get(name, name)
            parameters |= {key: model} if self.estimators is not None else {}
            parameters |= {f"{key}__{k}": v for k, v in model.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        for name in [k for k in parameters if k in self.get_params(deep=False)]:
            setattr(self, name, parameters.pop(name))
        if not parameters:
            return self
        members, known = dict(self._pairs()), self.get_params()
        names = {_KEYS.get(name, name): name for name in members}
        for path, value in sorted(parameters.items()):
            key, _, nested = path.partition("__")
            if (name := names.get(key, key)) not in members:
                raise ValueError(
                    f"Invalid parameter {key!r}. Give one of MixtureBlend's own, or "
                    f"a member's name: {', '.join(map(repr, names))}."
                )
            if path not in known or known[path] is not value:
                changed = (
                    clone(members[name]).set_params(**{nested: value})
                    if nested
                    else value
                )
                members[name], self.estimators = changed, members
        return self

    def _pairs(self) -> list[tuple[str, Any]]:
        given = (
            default_members(None, self.progress)
            if self.estimators is None
            else self.estimators
        )
        items = given.items() if isinstance(given, Mapping) else given
        return [
            item if isinstance(item, tuple) else (f"{k}: {type(item).__name__}", item)
            for k, item in enumerate(items)
        ]

    def _members(self, seed: int) -> dict[str, Any]:
        if self.estimators is None:
            require("lightgbm", "The default choice of density models")
        members = {name: seeded(model, seed) for name, model in self._pairs()}
        if not members or len(members) < len(self._pairs()):
            raise ValueError(
                "estimators needs at least one model, each with its own name."
            )
        return members

    def _predict(self, table: Table) -> Gaussians:
        parts, models = [], self.estimators_.values()
        for model, weight, factor in zip(
            models, self.pool_weights_, self.factors_, strict=True
        ):
            if weight:
                gaussians = Gaussians.of(predict_distribution(model, table))
                parts.append(Candidate(gaussians, _floor(model)).narrowed(factor))
        return Gaussians.pool(parts, self.pool_weights_[self.pool_weights_ > 0])

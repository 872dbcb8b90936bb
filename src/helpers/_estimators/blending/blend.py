"""A weighted sum of density models."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.observation.transform import Transforms
from helpers._distributions.several.joint import within_reach
from helpers._estimators.any_model import (
    density_within,
    fit_copy,
    keeps_rows,
    learns_from_censored,
    parameters_named,
    predict_distribution,
    shared,
    takes_table,
    with_exposure,
    with_parameter,
    with_support,
)
from helpers._estimators.base import DensityRegressor
from helpers._estimators.baseline.learn import trials_of
from helpers._estimators.blending.stacking import Candidate, stack
from helpers._estimators.boosting.boosted import BoostedMixtureRegressor
from helpers._estimators.forest.forest import ForestDensityRegressor
from helpers._estimators.gaussian_process.regressor import (
    GaussianProcessDensityRegressor,
)
from helpers._estimators.matrix import MatrixRegressor
from helpers._estimators.network.mdn import MDNRegressor
from helpers._estimators.targets.infer_support import is_auto
from helpers._estimators.training_rows.holdout import HeldOut, Split, hold_out
from helpers._estimators.training_rows.rows import Rows
from helpers._storage.state import tagged
from helpers._tables.schema import Table
from helpers._utils.checks import Array, check_share
from helpers._utils.extras import require
from helpers._utils.progress import progress_bar
from helpers._utils.random import Seed, generator, integer_seed, seeded


def default_members(random_state: Seed, progress: bool = False) -> dict[str, Any]:
    """The members of the default blend, by name."""
    options: dict[str, Any] = {"progress": progress, "random_state": random_state}
    return {
        "Network": MDNRegressor(**options),
        "Boosted trees": BoostedMixtureRegressor(**options),
        "Forest": ForestDensityRegressor(random_state=random_state),
        "Gaussian process": GaussianProcessDensityRegressor(random_state=random_state),
    }


# On more rows, the process has too few inducing points to rival the network.
_MOST_ROWS_FOR_PROCESS = 5000
# The default members' names as parameters.
_KEYS = {name: name.lower().replace(" ", "_") for name in default_members(None)}


def _latent(model: Any, table: Table, transform: Transforms) -> Gaussians:
    """A member's latent mixtures, which must be under the blend's own transform."""
    inner = density_within(model)
    own = inner.estimator
    if takes_table(own) and not inner.target_steps and own.transform_ == transform:
        # The blend itself turns rates into counts, and adds a tail.
        found = own._latent(own._read(inner.features(table)))
        return within_reach(found, own._observations(found.c))
    d = predict_distribution(model, table)
    if d.transform != transform:
        raise ValueError(
            f"A {type(model).__name__} predicts under a transform of its own, so it "
            "cannot be summed with others. Let it take the parameter transform."
        )
    return Gaussians.of(d)


def _fit_member(
    model: Any, rows: Rows, split: Split, transform: Transforms
) -> tuple[Any, HeldOut]:
    """The model fitted on every row, and what it predicts for rows that it left out."""
    if isinstance(model, DensityRegressor) and takes_table(model):
        fitted = clone(model)
        held_out = fitted._fit_rows(rows)
    else:
        fitted = fit_copy(model, rows)
        held_out = None
    if held_out is None:
        trial = fit_copy(model, rows[split.training])
        latent = _latent(trial, rows.table[split.held_out], transform)
        held_out = HeldOut(split.held_out, latent)
    return fitted, HeldOut.join([held_out])


def _least_sigma(model: Any) -> float:
    """The floor under a member's σ. A foreign one declares none."""
    return model._least_sigma if isinstance(model, DensityRegressor) else 0.0


def _floors(model: Any, table: Table) -> Array | float:
    """Each new row's floor, which keeps any doubt beyond that of a held-out row."""
    if not (isinstance(model, MatrixRegressor) and takes_table(model)):
        return _least_sigma(model)
    values = model.summary_.imputed(model._read(table).values)
    excess = model.baseline_.forecast(values).doubt - model.baseline_.usual_doubt
    return np.sqrt(
        np.maximum(excess.min(axis=1, keepdims=True), _least_sigma(model) ** 2)
    )


@tagged("MixtureBlend")
class MixtureBlend(DensityRegressor):
    r"""A weighted sum of density models.

    .. math:: p(t \mid x) = \sum_k w_k \, p_k(t \mid x)

    The weights are those that score best on held-out rows. A sum of calibrated members
    is too wide, so a factor from ¼ to 1 on each member's σ is learned with them. It
    does not shrink the baseline's doubt about a later time or a new kind of row. A
    member that clearly gains less than 0.01 nats gets weight 0, and costs no time at
    prediction.

    Our own estimators hold rows out anyway, and are fitted once. Any other is fitted
    without some rows, and then again on every row. If rows are censored, members that
    cannot learn from them are left out. With an ``exposure``, so are those that have no
    such setting, and the default is the network and the boosted trees.

    Parameters
    ----------
    estimators : dict by name, list of (name, estimator), or list
        Any estimators with ``predict_distribution``, or pipelines that end in one.
        None is an ``MDNRegressor``, a ``BoostedMixtureRegressor``, a
        ``ForestDensityRegressor`` and, up to 5,000 rows, a
        ``GaussianProcessDensityRegressor``; it needs the ``trees`` extra. A member's
        parameters are nested under its name, as in ``network__n_steps``. The others
        are ``boosted_trees``, ``forest`` and ``gaussian_process``.
    support, transform, exposure
        As for ``MDNRegressor``. "auto" is the members' own, if they state one. The
        members are given both, and their mixtures are summed as latent ones. So there
        is no transform if a member cannot take one.
    keep_rows : bool
        If False, the blend holds no training row, so it can be saved and handed over.
        Its members are told so, and one that cannot do without, such as the forest, is
        left out.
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

    _numbers_a_row = 64  # Each member cuts its own chunks from these.

    def __init__(
        self,
        estimators: Any = None,
        *,
        support: Any = "auto",
        transform: Any = "auto",
        exposure: Any = None,
        keep_rows: bool = True,
        validation_fraction: float = 1 / 6,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.keep_rows = keep_rows
        self.validation_fraction = validation_fraction
        self.n_jobs = n_jobs
        self.progress = progress
        self.support = support
        self.transform = transform
        self.exposure = exposure
        self.random_state = random_state

    def _fit(self, rows: Rows) -> None:
        seed = integer_seed(self.random_state)
        members = {
            name: with_parameter(
                with_support(model, self.support_), "transform", self.transform_
            )
            for name, model in self._members(seed).items()
            if learns_from_censored(model) or not rows.has_bounds
        }
        if (exposure := self._given("exposure")) is not None:
            members = {
                name: with_exposure(model, exposure)
                for name, model in members.items()
                if parameters_named(model, "exposure")
            }
        if self.estimators is None and len(rows) > _MOST_ROWS_FOR_PROCESS:
            members.pop("Gaussian process", None)
        if not members:
            raise ValueError(
                "No member can learn from censored rows, or take an exposure. "
                "Add an MDNRegressor or a BoostedMixtureRegressor."
            )
        trials_of(rows, self.support_, self.transform_)  # once, for all the members
        share = check_share(self.validation_fraction, "validation_fraction")
        (split,) = hold_out(rows.blocks, share, 1, generator(seed))
        results = Parallel(n_jobs=self.n_jobs, return_as="generator")(
            delayed(_fit_member)(model, rows, split, self.transform_)
            for model in members.values()
        )
        fitted, held_out = zip(
            *progress_bar(results, len(members), "Blending", self.progress), strict=True
        )
        self.estimators_ = dict(zip(members, fitted, strict=True))
        self.holds_rows_ = any(map(keeps_rows, members.values()))
        self.keeps_doubt_ = True
        self._learn_weights(rows, held_out)

    def _learn_weights(self, rows: Rows, held_out: Sequence[HeldOut]) -> None:
        """Set the weights and the factors on σ, by the rows that all held out."""
        common = reduce(np.intersect1d, [held.rows for held in held_out])
        if not len(common):
            raise ValueError(
                "The members held out no row in common, so they cannot be weighed. In "
                "an estimator of your own, choose the rows with hold_out."
            )
        candidates = []
        for model, held in zip(self.estimators_.values(), held_out, strict=True):
            gaussians = held.gaussians.take(held.rows.searchsorted(common))
            candidates.append(Candidate(gaussians, _least_sigma(model)))
        judged = rows[common]
        observations = self._observations(rows.targets.shape[1])
        targets = judged.intervals(observations)
        self.member_weights_, self.factors_ = stack(
            candidates, targets, judged.weights, judged.n_groups
        )

    @property
    def _keeps_rows(self) -> bool:
        return any(map(keeps_rows, self._members(0).values()))

    @property
    def weights_(self) -> pd.Series:
        """The learned weights, by name."""
        return pd.Series(self.member_weights_, list(self.estimators_), name="weight")

    def _given(self, name: str) -> Any:
        members = self._members(0).values()
        if name == "exposure":
            return self._exposure(members)
        given = shared(name, super()._given(name), members)
        if name == "transform" and not all(parameters_named(m, name) for m in members):
            if given is not None and not is_auto(given):
                raise ValueError(
                    "A member has no parameter named transform, so it cannot share the "
                    "blend's. Give transform=None, or leave that member out."
                )
            return None
        return given

    def _exposure(self, members: Iterable[Any]) -> Any:
        """Its own, or a member's. A pipeline's may be a place among other columns."""
        own = [self.exposure, *(getattr(m, "exposure", None) for m in members)]
        stated = [v for m in members for v in parameters_named(m, "exposure").values()]
        found = next((v for v in own if v is not None), None)
        if found is None and any(v is not None for v in stated):
            raise ValueError("Give the blend exposure= too, as a column of its own X.")
        return found

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The blend's parameters, and with `deep` each member's, under its name."""
        parameters = super().get_params(deep=False)
        # scikit-learn lets a parameter be anything at all until `fit`.
        usable = deep and isinstance(self.estimators, Mapping | list | tuple | None)
        for name, model in self._pairs() if usable else []:
            key = _KEYS.get(name, name)
            parameters |= {key: model} if self.estimators is not None else {}
            parameters |= {f"{key}__{k}": v for k, v in model.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """A member is copied before it is changed, since it may be the user's own."""
        for name in [k for k in parameters if k in self.get_params(deep=False)]:
            setattr(self, name, parameters.pop(name))
        if not parameters:
            return self
        members = dict(self._pairs())
        known = self.get_params()
        names = {_KEYS.get(name, name): name for name in members}
        for path, value in sorted(parameters.items()):
            key, _, nested = path.partition("__")
            if (name := names.get(key, key)) not in members:
                raise ValueError(
                    f"Invalid parameter {key!r}. Give one of MixtureBlend's own, or "
                    f"a member's name: {', '.join(map(repr, names))}."
                )
            if path not in known or known[path] is not value:
                if nested:
                    value = clone(members[name]).set_params(**{nested: value})
                members[name] = value
                self.estimators = members
        return self

    def _pairs(self) -> list[tuple[str, Any]]:
        """Each member's name and unfitted model, however `estimators` was given."""
        given = (
            default_members(None, progress=True)
            if self.estimators is None
            else self.estimators
        )
        items = given.items() if isinstance(given, Mapping) else given
        return [
            item if isinstance(item, tuple) else (f"{k}: {type(item).__name__}", item)
            for k, item in enumerate(items)
        ]

    def _members(self, seed: int) -> dict[str, Any]:
        """Copies of the members, ready to fit."""
        if self.estimators is None:
            require("lightgbm", "The default choice of density models")
        members = {name: seeded(model, seed) for name, model in self._pairs()}
        if not members or len(members) < len(self._pairs()):
            raise ValueError(
                "estimators needs at least one model, each with its own name."
            )
        for switch in ("progress", "keep_rows"):
            if not getattr(self, switch):
                for name, model in members.items():
                    members[name] = with_parameter(model, switch, False)
        if not self.keep_rows:
            members = {
                k: model for k, model in members.items() if not keeps_rows(model)
            }
        if not members:
            raise ValueError(
                "Every member holds its training rows. Add an MDNRegressor, or pass "
                "keep_rows=True."
            )
        return members

    def _predict(self, table: Table) -> Gaussians:
        parts = []
        models = self.estimators_.values()
        for model, weight, factor in zip(
            models, self.member_weights_, self.factors_, strict=True
        ):
            if weight:
                gaussians = _latent(model, table, self.transform_)
                has_floors = self.keeps_doubt_ and factor < 1
                floor = _floors(model, table) if has_floors else _least_sigma(model)
                parts.append(Candidate(gaussians, floor).narrowed(factor))
        return Gaussians.mix(parts, self.member_weights_[self.member_weights_ > 0])

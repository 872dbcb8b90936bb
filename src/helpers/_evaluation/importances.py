"""Feature importances: of trees' splits, of any model's error, and of a spread."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.model_selection import train_test_split
from sklearn.utils.validation import check_is_fitted

from helpers._distributions.observation.bands import split_bands
from helpers._distributions.observation.intervals import check_censored
from helpers._distributions.several.chosen_targets import in_order
from helpers._estimators.any_model import (
    density_within,
    fit_copy,
    unwrapped,
)
from helpers._estimators.training_rows.rows import Rows, refuse_bounds
from helpers._evaluation.effects import (
    as_rows,
    column_names,
    local_effects,
    sampled,
    with_cells,
)
from helpers._evaluation.summaries import quiet_distribution
from helpers._evaluation.table_regressor import TableRegressor, on_table
from helpers._tables.amounts import with_censoring
from helpers._tables.schema import as_pandas
from helpers._utils.checks import (
    Array,
    check_aligned,
    check_choice,
    check_count,
    check_share,
    check_targets,
)
from helpers._utils.random import Seed, integer_seed

_SHUFFLED = ["permutation", "log_score"]
_LARGEST_RISE = 10  # nats


def feature_importances(
    model: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    kind: str = "gain",
    n_repeats: int = 5,
    level: float = 0.9,
    target: Any = None,
    censored: ArrayLike | None = None,
    random_state: Seed = 0,
) -> pd.Series:
    """How much a model leans on each feature, largest first.

    Parameters
    ----------
    model : regressor
        If it is fitted, it is used as it stands. Pipelines, searches, a
        ``TableRegressor`` and a ``TransformedTargetRegressor`` are looked through. If
        it is not fitted, a copy is fitted on ``X`` and ``y`` as in
        ``compare_tree_regressors``.
    X, y : optional
        For a fitted model, "gain" needs neither, and "mean" and "spread" need ``X``.
        The others need both: give rows that the model was not fitted on. For an
        unfitted model, they hold out a quarter of the rows.
    kind : {"gain", "permutation", "mean", "spread", "log_score"}
        "gain" is each feature's share of the trees' reduction in training loss,
        whatever the library reports by default. In a pipeline, those features are the
        ones that the last step gets. "permutation" is the rise in RMSE when the feature
        is shuffled.

        The last three are for density models, and use up to 5,000 rows. "mean" and
        "spread" say how far a feature moves the ``mean`` and the interval's ``width``:
        the standard deviation of its ``feature_effects``, in the target's units. They
        miss a feature whose effects cancel on average. "log_score" is the rise in the
        log score when the feature is shuffled, counted up to 10 nats a row. It sees
        every kind of effect, but overrates features that are correlated.
    n_repeats : int
        How many shuffles to average.
    level, target
        For "mean" and "spread", as for ``feature_effects``.
    censored : array, optional
        As for ``log_score``.
    random_state : int or None
        Seeds the shuffles and the choice of rows.

    Returns
    -------
    Series
        Indexed by the features' names.
    """
    check_choice(kind, "kind", ["gain", "mean", "spread", *_SHUFFLED])
    check_count(n_repeats, "n_repeats")
    if target is not None and kind not in ("mean", "spread"):
        raise ValueError(
            f"kind={kind!r} takes all the targets together. Leave target out, or use "
            "kind='mean' or 'spread'."
        )
    X, seed = as_pandas(X), integer_seed(random_state)
    check_aligned(X, y=y, censored=censored)
    y, censored = with_censoring(y, censored)
    if not _is_fitted(model):
        if X is None or y is None:
            raise NotFittedError("The model is not fitted. Fit it, or pass X and y.")
        rows = held = Rows.check(X, y, censored=censored)
        if kind in _SHUFFLED:
            parts = train_test_split(np.arange(len(rows)), random_state=seed)
            rows, held = (rows[part] for part in parts)
        if kind in ("gain", "permutation"):
            refuse_bounds(rows)
        model = fit_copy(on_table(model), rows)
        X, y, censored = held.table.plain(), held.y, held.sides
    if (X is None and kind != "gain") or (y is None and kind in _SHUFFLED):
        needed = "X and y" if kind in _SHUFFLED else "X"
        raise ValueError(f"kind={kind!r} needs rows to change. Pass {needed}.")
    y = in_order(y, getattr(unwrapped(model).estimator, "target_names_", None))

    if kind == "gain":
        found = _gain_shares(model, X)
    elif kind == "permutation":
        if split_bands(y, None)[2] is not None:
            raise ValueError("A band has no squared error. Use kind='log_score'.")
        rises = permutation_importance(
            model,
            X,
            y,
            scoring="neg_root_mean_squared_error",
            n_repeats=n_repeats,
            random_state=seed,
        ).importances_mean
        found = pd.Series(rises, _names(model, X, len(rises)))
    elif kind == "log_score":
        found = _log_score_rises(model, X, y, censored, n_repeats, seed)
    else:
        found = _effect_sizes(model, X, kind, check_share(level, "level"), target, seed)
    found = found.rename(kind).rename_axis("feature")
    return found.sort_values(ascending=False, kind="stable")


def _effect_sizes(
    model: Any, X: Any, kind: str, level: float, target: Any, seed: int
) -> pd.Series:
    inner, (X, _) = density_within(model), sampled(X, seed)
    sizes = []
    for j in range(X.shape[1]):
        effects = local_effects(inner, X, j, level, target)
        curve = effects["mean" if kind == "mean" else "width"]
        offsets = curve - curve @ effects["share"]
        sizes.append(np.sqrt(offsets**2 @ effects["share"]))
    return pd.Series(sizes, column_names(X))


def _log_score_rises(
    model: Any, X: Any, y: Any, censored: Any, n_repeats: int, seed: int
) -> pd.Series:
    inner, X = density_within(model), as_rows(X)
    n_given = len(X)
    t, sides = np.asarray(y), check_censored(censored, n_given)
    check_targets(split_bands(t, None)[0], n_given)
    for step in inner.target_steps:  # Its Jacobian is the same after a shuffle.
        t = np.reshape(step.transform(t.reshape(n_given, -1)), t.shape)
    X, rows = sampled(X, seed)
    each = np.arange(len(X))

    def losses(j: int, shift: int) -> Array:
        d = quiet_distribution(inner, with_cells(X, each, j, np.roll(each, shift)))
        return -np.maximum(d.logpdf(t[rows], censored=sides[rows]), -1e300)

    unshuffled = losses(0, 0)
    rises = [
        # Capped, since one row that is made absurd could outweigh all the rest.
        np.clip(
            [losses(j, k + 1) - unshuffled for k in range(n_repeats)],
            -_LARGEST_RISE,
            _LARGEST_RISE,
        ).mean()
        for j in range(X.shape[1])
    ]
    return pd.Series(rises, column_names(X))


def _is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def _gain_shares(model: Any, X: Any) -> pd.Series:
    inner = unwrapped(model)
    gains = _gains(inner.estimator)
    shares = gains / gains.sum() if gains.any() else gains
    if not inner.steps:
        return pd.Series(shares, _names(inner.estimator, X, len(gains)))
    first = inner.steps[0]
    width = getattr(first, "n_features_in_", len(gains))
    names = inner.feature_names(_names(first, X, width))
    if names is None and not hasattr(inner.estimator, "feature_names_in_"):
        raise ValueError(
            f"Of the steps {inner.steps}, one has no get_feature_names_out, so the "
            "gains have no names. Use kind='permutation', which shuffles X's columns."
        )
    return pd.Series(shares, names or inner.estimator.feature_names_in_)


def _gains(model: Any) -> Array:
    """The reduction in loss that each feature's splits brought, up to a factor."""
    if isinstance(model, TableRegressor):
        columns = [f"x{j}" for j in range(len(model._sources))]
        gains = np.zeros(len(columns))
        for scale, own in zip(
            model.target_units_.spread, model.estimators_, strict=True
        ):
            inner = unwrapped(own)
            names = inner.feature_names(columns) or [None]
            if not set(names) <= set(columns):
                raise ValueError(
                    "The pipeline makes new features, whose gains belong to no one "
                    "column. Use kind='permutation'."
                )
            positions = pd.Index(columns).get_indexer(names)
            np.add.at(gains, positions, scale**2 * _gains(inner.estimator))
        return np.bincount(model._sources, gains, model.n_features_in_)
    if hasattr(model, "get_booster"):  # XGBoost, whose default is the average gain
        booster = model.get_booster()
        names = booster.feature_names or [
            f"f{j}" for j in range(booster.num_features())
        ]
        scores = booster.get_score(importance_type="total_gain")
        return np.array([scores.get(name, 0.0) for name in names])
    if hasattr(model, "booster_"):  # LightGBM, whose default is a count of splits
        return model.booster_.feature_importance(importance_type="gain")
    if isinstance(model, RandomForestRegressor | ExtraTreesRegressor):
        # A forest's own figure averages the trees' shares, not their gains.
        trees = [estimator.tree_ for estimator in model.estimators_]
        return np.sum(
            [t.compute_feature_importances(normalize=False) for t in trees], 0
        )
    if hasattr(model, "feature_importances_"):
        return np.asarray(model.feature_importances_, dtype=float)
    raise TypeError(
        f"{type(model).__name__} has no splits whose gain could be added up. "
        "Use kind='permutation', which works for any model. For a density model, "
        "there are also 'mean', 'spread' and 'log_score'."
    )


def _names(model: Any, X: Any, n_features: int) -> list[Any]:
    """The features' names, from X if it has any, checked against the model's own."""
    known = list(getattr(model, "feature_names_in_", []))
    if known[:1] == ["Column_0"]:  # LightGBM's names for an array's columns
        known = []
    if not isinstance(X, pd.DataFrame):
        return known or [f"x{j}" for j in range(n_features)]
    given = list(X.columns)

    def spelt(names: list[Any]) -> list[str]:  # LightGBM stores spaces as underscores.
        return [str(name).replace(" ", "_") for name in names]

    if len(given) != n_features or (known and spelt(known) != spelt(given)):
        raise ValueError(
            f"X has the columns {given}, but the model was fitted on "
            f"{known or n_features}. Pass the same columns, in the same order."
        )
    if not known and all(isinstance(name, str) for name in given):
        warnings.warn(
            f"{type(model).__name__} was fitted without names, so those of X cannot be "
            "checked. If it is the last step of a pipeline, they may be the wrong "
            "ones: pass the whole pipeline.",
            stacklevel=4,
        )
    return given

"""Score several models on the same folds."""

import warnings
from collections.abc import Callable, Mapping
from itertools import pairwise
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, check_cv
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.parallel import Parallel, delayed

from helpers._estimators.any_model import fit_copy
from helpers._estimators.training_rows.holdout import Split
from helpers._estimators.training_rows.rows import Rows
from helpers._utils.checks import Array, check_count
from helpers._utils.progress import progress_bar

Scores = Callable[[Any, Rows], dict[str, float]]


def make_folds(cv: Any, rows: Rows, seed: int, forward: bool) -> list[Split]:
    """The folds that `cv` asks for, or with `forward`, ones that predict the future."""
    if forward and rows.time is not None:
        return _forward_folds(
            check_count(cv, "With time, cv", least=1), rows, rows.time
        )
    groups = rows.groups if rows.n_groups < len(rows) else None
    if np.isscalar(cv):
        kind = KFold if groups is None else GroupKFold
        cv = kind(check_count(cv, "cv", least=2), shuffle=True, random_state=seed)
    splitter = check_cv(cv)
    # Those of scikit-learn that have no use for groups warn of them.
    is_unused = type(splitter).__module__.startswith("sklearn.") and not (
        get_routing_for_object(splitter).consumes("split", ["groups"])
    )
    folds = splitter.split(rows.table.plain(), rows.y, None if is_unused else groups)
    return [Split(*fold) for fold in folds]


def _named(cv: Any, rows: Rows, n_folds: int, forward: bool) -> str:
    """What `make_folds` made, in a few words."""
    if forward:
        return f"{n_folds} folds, forward in time"
    if not np.isscalar(cv):
        source = type(cv).__name__ if hasattr(cv, "split") else "cv"
        return f"{n_folds} folds, from {source}"
    return f"{n_folds} shuffled folds" + " of groups" * (rows.n_groups < len(rows))


def scores_the_future(cv: Any, rows: Rows, time: Any) -> bool:
    """Whether to score later rows from earlier ones: if asked, or if they are a series.

    In a series, the mean target of one time is like that of the next.
    """
    if time is not None:
        return True
    if rows.time is None or not np.isscalar(cv):
        return False
    return any(neighbours_agree(y, rows.time) for y in rows.targets.T)


def neighbours_agree(values: Array, order: Array) -> bool:
    """Whether the means at successive `order`s are alike, by rank correlation."""
    ranks = pd.Series(values).groupby(order).mean().rank()
    if ranks.nunique() < 4:
        return False
    return bool(ranks.autocorr() > max(0.2, 4 / len(ranks) ** 0.5))


def _forward_folds(n_folds: int, rows: Rows, when: Array) -> list[Split]:
    """The later half in stretches, each scored after training on all that came before.

    Rows of one time stay together, and a group that is scored is not trained on.
    """
    starts = np.quantile(
        when, 0.5 + np.arange(n_folds) / (2 * n_folds), method="higher"
    )
    folds = []
    for k, (start, end) in enumerate(pairwise([*np.unique(starts), np.inf])):
        scored, past = (start <= when) & (when < end), when < start
        if 2 * np.isin(rows.groups[past], rows.groups[scored]).sum() > past.sum():
            scored &= rows.groups % 3 == k % 3  # The groups recur, so they take turns.
        past &= ~np.isin(rows.groups, rows.groups[scored])
        if past.sum() > 1 and scored.any():
            folds.append(Split(np.flatnonzero(past), np.flatnonzero(scored)))
    if not folds:
        raise ValueError(
            "No rows are left to train on before the later ones. Give a time with "
            "more different values, or leave it out."
        )
    return folds


def _score_fold(
    model: Any, rows: Rows, fold: Split, scores: Scores
) -> dict[str, float]:
    start = perf_counter()
    fitted = fit_copy(model, rows[fold.training])
    seconds = perf_counter() - start
    return {**scores(fitted, rows[fold.held_out]), "fit_seconds": seconds}


def score_folds(
    models: Mapping[str, Any],
    rows: Rows,
    cv: Any,
    scores: Scores,
    *,
    seed: int,
    time: Any,
    groups: Any,
    n_jobs: int | None,
    progress: bool,
) -> pd.DataFrame:
    """One row of scores for each model and fold. The columns' name gives the folds."""
    forward = scores_the_future(cv, rows, time)
    folds = make_folds(cv, rows, seed, forward)
    if groups is not None and any(
        np.isin(rows.groups[held], rows.groups[training]).any()
        for training, held in folds
    ):
        warnings.warn(
            "These folds put rows of one group on both sides, which flatters every "
            "model. Give cv a number, or a splitter such as GroupKFold.",
            stacklevel=3,
        )
    index = pd.MultiIndex.from_product(
        [list(models), range(len(folds))], names=["model", "fold"]
    )
    results = Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(_score_fold)(models[name], rows, folds[k], scores) for name, k in index
    )
    results = progress_bar(results, len(index), "Cross-validating", progress)
    table = pd.DataFrame(list(results), index=index)
    return table.rename_axis(columns=_named(cv, rows, len(folds), forward))


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over the folds, with the first score's standard deviation beside it."""
    by_model, first = scores.groupby("model", sort=False), scores.columns[0]
    summary = by_model.mean()
    summary.insert(1, f"{first}_std", by_model[first].std())
    return summary

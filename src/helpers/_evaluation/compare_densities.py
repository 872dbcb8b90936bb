"""Cross-validate density models beside a Gaussian of constant width."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers._distributions.mixture import observations_in
from helpers._distributions.observation.support import Supports
from helpers._distributions.scalar.wrapped import arc
from helpers._estimators.any_model import (
    distribution_on,
    learns_from_censored,
    parameters_named,
    shared,
    with_exposure,
    with_parameter,
    with_support,
)
from helpers._estimators.blending.blend import MixtureBlend, default_members
from helpers._estimators.targets.infer_support import is_auto, resolve_support
from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.constant_gaussian import ConstantGaussian
from helpers._evaluation.folds import (
    score_folds,
    summarise,
)
from helpers._evaluation.scores import coverage, crps_of_rows, log_score
from helpers._utils.extras import require
from helpers._utils.random import Seed, integer_seed, seeded


def density_scores(
    support: Supports, model: Any, rows: Rows, level: float = 0.9
) -> dict[str, float]:
    """A fitted model's scores on these rows, by name."""
    d = distribution_on(support, model, rows.table)
    sides = rows.sides
    columns = [(d.marginal(k), y) for k, y in enumerate(rows.targets.T)]
    errors = np.array(
        [arc(own.mean() - y, observations_in(own)[0].period) for own, y in columns]
    )
    errors = np.where(errors * sides > 0, 0, errors)  # The truth may lie that far out.
    if rows.bands is not None:
        mean, columns = d.mean(), [(d, rows.y)]
        outside = mean - np.clip(mean, *rows.bands.ends.T)
        errors = np.where(rows.bands.rows, outside, errors)
    return {
        "log_score": log_score(d, rows.y, censored=sides),
        "crps": float(crps_of_rows(d, rows.y, sides).mean()),
        "coverage": float(
            np.mean([coverage(*pair, level, censored=sides) for pair in columns])
        ),
        "rmse": float(np.mean(np.square(errors)) ** 0.5),
    }


def compare_density_regressors(
    X: Any,
    y: ArrayLike,
    cv: Any = 5,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    *,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    support: Any = "auto",
    transform: Any = "auto",
    exposure: Any = None,
    censored: ArrayLike | None = None,
    models: Mapping[str, Any] | None = None,
    per_fold: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Score density models and a Gaussian of constant width on the same folds.

    The arguments are those of ``compare_tree_regressors``. ``models`` holds any
    estimators with ``predict_distribution``, by name. By default they are
    "Network", "Boosted trees", "Forest", "Gaussian process" and "Blend", which need the
    ``trees`` extra. ``groups`` also reaches each model whose ``fit`` takes it.

    ``support``, ``transform``, ``exposure`` and ``censored`` are as for
    ``MDNRegressor``. Every model is scored on the one support, and is fitted on it
    unless it has its own. With ``transform="auto"``, each model keeps its own setting.
    With an exposure, the default models leave out the forest and the process. With
    censored rows or bands they leave out the forest. Rank by ``log_score`` then:
    ``crps`` and ``rmse`` count only the error that is certain.

    The last row, "Constant Gaussian", is what least squares offers: the mean from
    ridge regression or gradient boosting, whichever errs less on held-out training
    rows, with that error as its width.

    Returns
    -------
    DataFrame
        The means over the folds of ``log_score``, ``crps``, ``coverage`` (of central
        90% intervals), ``rmse`` and ``fit_seconds``, and the folds' standard
        deviation ``log_score_std``. With several targets, the log score is joint
        and the others are averaged over the targets. The name of the columns says
        which folds were used.
    """
    rows = Rows.check(
        X, y, groups=groups, censored=censored, time=time, exposure=exposure
    )
    seed = integer_seed(random_state)
    if models is None:
        models = default_members(seed) | {
            "Blend": MixtureBlend(progress=False, random_state=seed)
        }
        require("lightgbm", "The default choice of density models")
        if rows.has_bounds or exposure is not None:
            del models["Forest"]
        if exposure is not None:
            del models["Gaussian process"]
    stated = (parameters_named(m, "exposure").values() for m in models.values())
    if is_auto(support) and any(v is not None for own in stated for v in own):
        support = "count"
    support = resolve_support(shared("support", support, models.values()), rows)
    chosen = {
        name: with_support(seeded(m, seed), support) for name, m in models.items()
    }
    for name, model in chosen.items():
        if not is_auto(transform):
            chosen[name] = with_parameter(model, "transform", transform)
        if exposure is not None:
            if not parameters_named(model, "exposure"):
                raise ValueError(f"{name!r} takes no exposure. Leave it out.")
            chosen[name] = with_exposure(chosen[name], exposure)
        if rows.has_bounds and not learns_from_censored(model):
            raise ValueError(f"{name!r} cannot learn from censored rows. Leave it out.")
    chosen.setdefault("Constant Gaussian", ConstantGaussian(seed))
    scores = score_folds(
        chosen,
        rows,
        cv,
        partial(density_scores, support),
        seed=seed,
        time=time,
        groups=groups,
        n_jobs=n_jobs,
        progress=progress,
    )
    return scores if per_fold else summarise(scores)

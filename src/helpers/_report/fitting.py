"""The report's models, fitted on folds and on every row."""

import signal
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.mixture import Mixture, as_mixture
from helpers._distributions.observation.support import Support
from helpers._distributions.observation.transform import Transforms
from helpers._estimators.any_model import fit_copy
from helpers._estimators.blending.blend import MixtureBlend
from helpers._estimators.training_rows.holdout import Split
from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.compare_densities import density_scores
from helpers._evaluation.compare_trees import compare_tree_regressors
from helpers._evaluation.constant_gaussian import ConstantGaussian
from helpers._evaluation.folds import make_folds
from helpers._evaluation.importances import feature_importances
from helpers._evaluation.new_rows import check_rows
from helpers._report.predictions import describe, row_notes
from helpers._tables.schema import Table
from helpers._utils.checks import Array
from helpers._utils.progress import progress_bar
from helpers._utils.random import integer_seed

# Above this many rows, the blend's best member stands in for it.
MOST_BLENDED = 5000
_N_FOLDS = 3


class Task(NamedTuple):
    rows: Rows
    forward: bool
    support: Support
    transform: Transforms
    seed: int
    quick: bool

    def take(self, chosen: Array) -> "Task":
        return self._replace(rows=self.rows[chosen])

    @property
    def exposure(self) -> Any:
        j = self.rows.exposure_column
        return None if j is None else self.rows.table.schema.names[j]

    def folds(self) -> list[Split]:
        return make_folds(_N_FOLDS, self.rows, self.seed, self.forward)

    def blend(self) -> MixtureBlend:
        """The default blend, on a budget that allows four fits."""
        quick, large = self.quick, len(self.rows) > MOST_BLENDED
        blend = MixtureBlend(
            support=self.support,
            transform=self.transform,
            exposure=self.exposure,
            keep_rows=False,  # It is saved, to be handed over.
            progress=False,
            random_state=self.seed,
        )
        return blend.set_params(
            network__n_steps=1000 if quick else 6000 if large else 2000,
            network__min_scale=3e-3,  # As for the others, lest repeated rows favour it.
            boosted_trees__n_members=1 if quick or large else 3,
        )

    def compare_trees(self) -> pd.DataFrame | None:
        rows = self.rows
        if rows.censored.any() or self.support.period:
            return None  # Their RMSE would be against the wrong thing.
        groups = rows.groups if rows.n_groups < len(rows) else None
        return compare_tree_regressors(
            rows.table,
            rows.y,
            self.folds(),
            self.seed,
            groups=groups,
            exposure=self.exposure,
            progress=False,
        )


class Fold(NamedTuple):
    """What a model that was fitted on a fold's training rows says of the others."""

    distribution: Mixture
    predictions: pd.DataFrame
    importances: pd.Series


def score_members(
    blend: MixtureBlend, rows: Rows, fold: Split, level: float
) -> tuple[pd.DataFrame, MixtureBlend]:
    """The scores of a blend and its members, from one fit, beside the baseline's."""
    training, fitted = rows[fold.training], fit_copy(blend, rows[fold.training])
    baseline = fit_copy(ConstantGaussian(integer_seed(blend.random_state)), training)
    models = fitted.estimators_ | {"Blend": fitted, "Constant Gaussian": baseline}
    scores = {
        k: density_scores(fitted.support_, m, rows[fold.held_out], level)
        for k, m in models.items()
    }
    return pd.DataFrame(scores).T.rename_axis("model"), fitted


def predict_fold(model: Any, rows: Rows, fold: Split, level: float) -> Fold:
    """`model` is fitted here, unless it already was, on this fold."""
    if not hasattr(model, "support_"):
        model = fit_copy(model, rows[fold.training])
    held = rows[fold.held_out]
    table = Table(held.table.schema, held.table.values)  # Its rows count from 0.
    d = model.predict_distribution(table)
    predictions = describe(d, level).set_axis(fold.held_out)
    predictions["notes"] = row_notes(check_rows(model, table), len(table))
    n_shuffled = np.clip(4000 // table.values.shape[1], 20, 300)
    some = held[np.random.default_rng(0).permutation(len(held))[:n_shuffled]]
    importances = feature_importances(
        model, some.table, some.y, kind="log_score", n_repeats=1, censored=some.censored
    )
    return Fold(d, predictions, importances)


def joined(folds: list[Fold]) -> Fold:
    """In the order of the rows."""
    predictions = pd.concat([fold.predictions for fold in folds])
    predictions["notes"] = predictions.pop("notes")
    order = predictions.index.argsort()
    parts = [Gaussians.of(fold.distribution) for fold in folds]
    first = folds[0].distribution
    gaussians = Gaussians.join(parts)
    return Fold(
        as_mixture(gaussians.take(order), first.support, first.transform),
        predictions.iloc[order],
        sum(fold.importances for fold in folds) / len(folds),
    )


def run(
    jobs: list[Callable[[], Any]], label: str, n_jobs: int, progress: bool
) -> list[Any]:
    # Ctrl-C reaches the workers too, and each would print its own traceback.
    quiet = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    results = Parallel(n_jobs, return_as="generator", **quiet)(
        delayed(job)() for job in jobs
    )
    return list(progress_bar(results, len(jobs), label, progress))

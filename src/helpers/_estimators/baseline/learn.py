"""From the training rows to a baseline, and to the residuals that it leaves."""

from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from helpers._distributions.observation.intervals import Intervals
from helpers._distributions.observation.observation import observations_of
from helpers._distributions.observation.support import Supports
from helpers._distributions.observation.transform import Transforms
from helpers._estimators.baseline.baseline import Baseline, no_forecast
from helpers._estimators.baseline.linear_model import Forecast
from helpers._estimators.baseline.task import LinearTask
from helpers._estimators.baseline.trial import Trial, try_linear_model
from helpers._estimators.parts.design import latent_targets, limit_sides
from helpers._estimators.parts.relevance import BATCH_ROWS, Sample
from helpers._estimators.training_rows.rows import Rows
from helpers._preprocessing.encoding import Encoding
from helpers._preprocessing.inputs import Inputs
from helpers._preprocessing.scaling import Scale, soft_clip
from helpers._utils.checks import Array

_EVIDENCE_FOR_PLAIN = 5.0  # nats
# With so few degrees of freedom, narrow components are chance, and explain no doubt.
_FEW_DEGREES = 15


class Trials(NamedTuple):
    """The slow part of learning a baseline, which a blend's members share."""

    targets: Intervals  # latent, (n, c)
    numbers: Encoding
    for_estimator: Encoding  # the same, or with no number on a logarithmic scale
    n_rows: float  # the effective number
    by_target: dict[int, Trial]  # An angle has none.


class Learned(NamedTuple):
    """A baseline, with what an estimator needs to know of its n training rows."""

    baseline: Baseline
    numbers: Encoding  # for the estimator
    left_out: Forecast  # of each row from the other rows, (n, c)
    residuals: Intervals  # what the estimator is fitted to, (n, c)
    is_whole: Array  # (c,), whether a target's model has all its terms
    level_targets: Array  # what a category's target encoding is learned from
    is_carried_on: Array  # by column: whether the estimator goes on beyond its range


def trials_of(rows: Rows, support: Supports, transform: Transforms) -> Trials:
    """They are kept with the rows, so a second call costs nothing."""
    if (support, transform) not in rows.trials:
        observations = observations_of(support, transform, rows.targets.shape[1])
        targets = latent_targets(rows, observations)
        on_limit = limit_sides(targets, rows.censored)
        task, by_target = LinearTask(rows, targets.t[:, 0]), {}
        for k, observation in enumerate(observations):
            if not observation.period:
                own = targets.map(itemgetter(np.s_[:, k]))._replace(periods=())
                by_target[k] = try_linear_model(task, own, on_limit[:, k])
        scales = task.numbers
        if scales.transforms and not all(t.is_right for t in by_target.values()):
            scales = _on_the_better_scales(rows, task, targets)
        found = Trials(targets, task.numbers, scales, task.weights.sum(), by_target)
        rows.trials[support, transform] = found
    return rows.trials[support, transform]


def _on_the_better_scales(rows: Rows, task: LinearTask, targets: Intervals) -> Encoding:
    """The numbers' scales were chosen for a line. A process may overrule that."""
    chosen = np.flatnonzero(task.is_first_copy)
    chosen = np.random.default_rng(0).permutation(chosen)[:BATCH_ROWS]
    t = targets.take(chosen).points()
    t = soft_clip(Scale.learn(t).standardise(t))
    encodings, losses = [task.numbers, replace(task.numbers, transforms={})], []
    for encoding in encodings:
        matrix = encoding.apply(rows.table.values[chosen])
        inputs = Inputs.learn(matrix, encoding.is_indicator, piecewise=False)
        sample = Sample(inputs.apply(matrix).astype(float), t, np.ones(len(t)), chosen)
        losses.append(sample.kernel().loss(sample.x, t, sample.weights)[0])
    return encodings[bool(losses[1] < losses[0] - _EVIDENCE_FOR_PLAIN)]


def learn_baseline(rows: Rows, trials: Trials, *, for_trees: bool) -> Learned:
    """Put the targets' linear models together, and take them out of the targets."""
    targets = trials.targets
    n, c = targets.t.shape
    freedom = max(trials.n_rows - 1, 2)
    baseline = Baseline(
        trials.numbers, {}, np.zeros(c), np.zeros(c), np.eye(c), freedom
    )
    left_out, level_targets = no_forecast(n, c), targets.t.copy()
    t, lower, upper = (array.copy() for array in (targets.t, *targets.offsets))
    is_whole = np.zeros(c, bool)
    is_carried_on = np.full(rows.table.values.shape[1], len(trials.by_target) < c)
    for k, trial in trials.by_target.items():
        level_targets[:, k] = trial.level_targets
        choice = trial.for_trees if for_trees else trial.for_smooth_models
        if not (trial.is_right and choice and choice.is_whole):
            is_carried_on |= trial.matters[: len(is_carried_on)]
        if choice is None:
            continue
        fitted, completed, errors, is_whole[k], counting_noise = choice
        mean, doubt, unit = left_out[:, :, k] = fitted.left_out
        baseline.models[k] = fitted.model
        baseline.level[k] = mean.mean()
        if fitted.freedom > _FEW_DEGREES:
            baseline.usual_doubt[k] = np.quantile(np.fmin(doubt, fitted.noise), 0.95)
        baseline.freedom = min(baseline.freedom, fitted.freedom)
        for offsets in (lower, upper):
            offsets[:, k] = (offsets[:, k] + (t[:, k] - completed)) / unit
        # The doubt is added at prediction, so its share of each error is taken out.
        noise = fitted.noise + counting_noise
        excess = 1 - np.sqrt(noise / (noise + doubt))
        t[:, k] = (completed - mean - excess * errors) / unit

    if len(varied := [k for k in baseline.models if np.ptp(t[:, k])]) > 1:
        baseline.correlation[np.ix_(varied, varied)] = np.corrcoef(t[:, varied].T)
        baseline.correlation += 1e-9 * np.eye(c)
    return Learned(
        baseline,
        trials.for_estimator,
        Forecast(*left_out),
        targets._replace(t=t, lower=lower, upper=upper).columns(list(range(c))),
        is_whole,
        targets._replace(t=level_targets).points(),
        is_carried_on,
    )

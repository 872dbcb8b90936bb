"""Scores for predicted distributions."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import MetadataRequest

from helpers._distributions.mixture import (
    Mixture,
    check_mixture,
    observations_in,
    per_row,
    univariates,
)
from helpers._distributions.observation.bands import split_bands
from helpers._distributions.observation.intervals import check_censored, check_censoring
from helpers._distributions.scalar.hdr import log_mass_beyond_hdr
from helpers._estimators.any_model import predict_distribution
from helpers._evaluation.censoring import true_values
from helpers._tables.amounts import with_censoring
from helpers._utils.checks import (
    Array,
    check_aligned,
    check_choice,
    check_share,
    check_weights,
)


def log_likelihoods(d: Mixture, t: ArrayLike, censored: ArrayLike | None) -> Array:
    """Each row's ln p, with a step's probability counted per unit of the target."""
    t, sides = with_censoring(t, censored)
    log_p = check_mixture(d).logpdf(t, censored=sides)
    t, sides, bands = split_bands(t, sides)
    sides = check_censored(sides, len(d))
    sides = sides if bands is None else np.where(bands.rows, 1, sides)
    for y, observation in zip(per_row(d, t, "t").T, observations_in(d), strict=True):
        log_p -= observation.log_step(y, sides)
        ruled_out = ~observation.is_possible(y, sides) & np.isinf(log_p)
        if ruled_out.any():
            warnings.warn(
                f"The score is infinite, since {ruled_out.sum():,} of the {len(y):,} "
                f"targets are impossible on {observation.support}. The first is "
                f"{y[ruled_out][0]:.10g}. Fit with a support that includes them.",
                stacklevel=3,
            )
    return log_p


def log_score(
    distribution: Mixture, t: ArrayLike, *, censored: ArrayLike | None = None
) -> float:
    r"""The mean negative log-likelihood, in nats. Lower is better.

    .. math:: -\frac1n \sum_{q=1}^n \ln p(t_q \mid x_q)

    For a target with a step, p is the probability divided by the step. So a count keeps
    its probability, and rounding to 0.1 scores as a density does. At a point mass, a
    band or a ``censored`` row, p is a plain probability. So compare scores only between
    distributions with the same point masses, or else compare by CRPS.
    """
    return float(-log_likelihoods(distribution, t, censored).mean())


def log_likelihood_scorer(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    censored: ArrayLike | None = None,
) -> float:
    """The mean log-likelihood, for scikit-learn's ``scoring=``. Higher is better.

    It is ``log_score`` with the sign turned, and it looks through pipelines. With
    metadata routing on, ``sample_weight`` and ``censored`` reach it unasked.
    """
    check_aligned(X, y=y, sample_weight=sample_weight, censored=censored)
    log_p = log_likelihoods(predict_distribution(estimator, X), y, censored)
    return _average(log_p, sample_weight)


def crps_of_rows(d: Mixture, t: ArrayLike, censored: ArrayLike | None) -> Array:
    """Each row's CRPS, averaged over the targets.

    For a censored row or a band, it is the part that holds wherever the truth lies.
    """
    t, censored, bands = split_bands(*with_censoring(t, censored))
    targets, sides = per_row(d, t, "t"), check_censored(censored, len(d))
    if not sides.any() and bands is None:
        return np.mean([d.marginal(k).crps(y) for k, y in enumerate(targets.T)], 0)
    check_censoring(True, observations_in(d))
    ends = np.c_[targets, targets]
    if bands is not None:
        ends = np.where(np.isfinite(bands.ends), bands.ends, ends)
    below, above = np.hstack(
        [
            [own.crps_sides(ends[rows, k])[k] for k in (0, 1)]
            for rows, own in univariates(d, "", 32)
        ]
    )
    return below * (sides >= 0) + above * (sides <= 0)


def crps_scorer(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    censored: ArrayLike | None = None,
) -> float:
    """Minus the mean CRPS, for scikit-learn's ``scoring=``. Higher is better.

    It is in the target's units, and does not depend on a model's support. It is used as
    ``log_likelihood_scorer`` is. Several targets are averaged. A ``censored`` row
    counts only the error that is certain, which favours overshooting.
    """
    check_aligned(X, y=y, sample_weight=sample_weight, censored=censored)
    scores = crps_of_rows(predict_distribution(estimator, X), y, censored)
    return -_average(scores, sample_weight)


def _average(scores: Array, sample_weight: ArrayLike | None) -> float:
    weights = check_weights(sample_weight, len(scores))
    return float(np.average(np.where(weights > 0, scores, 0), weights=weights))


def _routing(owner: str) -> MetadataRequest:
    request = MetadataRequest(owner)
    for name in ("sample_weight", "censored"):
        request.score.add_request(param=name, alias=True)
    return request


# They stay functions, by whose names stored searches refer to them.
for _scorer in (log_likelihood_scorer, crps_scorer):
    vars(_scorer)["get_metadata_routing"] = partial(_routing, _scorer.__name__)
# A stored search names a function's module, and this one is public.
crps_scorer.__module__ = "helpers"


def log_mass_beyond(
    distribution: Mixture, t: ArrayLike, region: str, censored: ArrayLike | None = None
) -> Array:
    """For each target, ln of the most that a region can leave out and still hold it."""
    chunks = univariates(distribution, "A region", 4)
    y = true_values(distribution, t, censored)
    parts = []
    for rows, chunk in chunks:
        if check_choice(region, "region", ["central", "hdr"]) == "hdr":
            parts.append(log_mass_beyond_hdr(chunk, y[rows]))
        else:
            parts.append(np.log(2) + chunk.log_tails(y[rows]).min(axis=0))
    return np.minimum(np.concatenate(parts), 0)


def coverage(
    distribution: Mixture,
    t: ArrayLike,
    level: float = 0.9,
    *,
    region: str = "central",
    censored: ArrayLike | None = None,
) -> float:
    """The share of scalar targets that lie in their own row's region.

    For a calibrated model it is close to ``level``, or above it for counts and point
    masses, which a region must take whole. ``region`` is "central" for
    ``interval(level)``, or "hdr" for ``hdr(level)``. With ``censored`` rows it is an
    estimate, by Kaplan and Meier's method, of the share of true values. For a band,
    the true value is drawn from the model within it, so that tests only the bands.
    """
    outside = np.log1p(-check_share(level, "level"))
    return float(np.mean(log_mass_beyond(distribution, t, region, censored) >= outside))

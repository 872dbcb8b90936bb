"""Scores for predicted distributions."""

import warnings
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
from helpers._distributions.observation.intervals import check_censored
from helpers._distributions.scalar.hdr import log_mass_beyond_hdr
from helpers._estimators.any_model import predict_distribution
from helpers._evaluation.censoring import imputed
from helpers._tables.amounts import with_censoring
from helpers._utils.checks import (
    Array,
    check_aligned,
    check_choice,
    check_share,
    check_weights,
)


def _log_likelihoods(d: Mixture, t: ArrayLike, censored: ArrayLike | None) -> Array:
    t, sides = with_censoring(t, censored)
    log_p = check_mixture(d).logpdf(t, censored=sides)
    for y, observation in zip(per_row(d, t, "t").T, observations_in(d), strict=True):
        ruled_out = ~observation.is_possible(y, check_censored(sides, len(y)))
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

    At a count, a limit or a ``censored`` row, p is a probability. So compare scores
    only between distributions with the same support.
    """
    return float(-_log_likelihoods(distribution, t, censored).mean())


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
    log_p = _log_likelihoods(predict_distribution(estimator, X), y, censored)
    weights = check_weights(sample_weight, len(log_p))
    return float(np.average(np.where(weights > 0, log_p, 0), weights=weights))


def _routing() -> MetadataRequest:
    request = MetadataRequest("log_likelihood_scorer")
    for name in ("sample_weight", "censored"):
        request.score.add_request(param=name, alias=True)
    return request


# It stays a function, by which name stored searches refer to it.
vars(log_likelihood_scorer)["get_metadata_routing"] = _routing


def log_mass_beyond(
    distribution: Mixture, t: ArrayLike, region: str, censored: ArrayLike | None = None
) -> Array:
    """For each target, ln of the most that a region can leave out and still hold it."""
    chunks = univariates(distribution, "A region", 4)
    t, censored = with_censoring(t, censored)
    y = imputed(distribution, per_row(distribution, t, "t")[:, 0], censored)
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
    estimate, by Kaplan and Meier's method, of the share of true values.
    """
    outside = np.log1p(-check_share(level, "level"))
    return float(np.mean(log_mass_beyond(distribution, t, region, censored) >= outside))

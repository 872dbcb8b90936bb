"""Set the noise and each term's prior variance by the marginal likelihood.

MacKay's rule does it. With γ as the share of a coefficient's prior variance that the
rows take away, a term's variance becomes Σ w² / Σ γ. A term that the rows do not
support shrinks to nothing, so that the fit chooses among them.
"""

from typing import NamedTuple

import numpy as np

from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.baseline.regression import Basis, Coefficients, Regression
from helpers._utils.checks import Array

_N_ROUNDS = 40
_LEAST_NOISE, _VAGUE = 1e-8, 100.0  # variances of a standardised target
_LEAST_FOR_RATES = 1e-4  # Counts cannot tell so small a variance from none.
# A part's variance is drawn to its term's as by this many observations. That makes the
# prior a Student's t.
_PART_FREEDOM = 4.0
# Beyond this many standard deviations, a residual is an outlier and a step is a jump.
_FAR = 4.0


class Priors:
    """The prior variances of some terms, and of each term's parts.

    A part is one coefficient of a shared term, or one series' coefficients of an own
    term. It has a variance of its own, so that one jump does not widen a whole walk.
    """

    def __init__(self, owners: Array, n_terms: int, is_pooled: bool = False) -> None:
        self.owners = owners  # each part's term
        self.is_pooled = is_pooled  # whether the terms share one variance, as in ridge
        self.of_parts = np.ones(len(owners))
        self.of_terms = np.ones(n_terms)
        self.usual = np.zeros(n_terms)  # as `of_terms`, but with no jump

    def update(self, squares: Array, shares: Array, cost: float, noise: float) -> None:
        """MacKay's rule, from each part's Σ w² and Σ γ.

        With a `cost` above 0, a term shrinks to nothing on weak evidence too.
        """

        def by_term(values: Array) -> Array:
            return np.bincount(self.owners, values, len(self.of_terms))

        counts = by_term(shares) + cost + 1e-12
        ratios = self.of_terms[self.owners] / np.where(self.of_parts, self.of_parts, 1)
        self.of_terms = by_term(squares * ratios) / counts
        if self.is_pooled:  # The intercept stays apart.
            pooled = (self.of_terms * counts)[1:].sum() / (shares[1:].sum() + cost)
            self.of_terms[1:] = pooled
        common = self.of_terms[self.owners]
        self.of_parts = (squares + _PART_FREEDOM * common) / (shares + _PART_FREEDOM)
        self.of_parts[self.of_parts < 1e-6 * noise] = 0
        jump = _FAR**2 * common * np.maximum(shares, 1)
        self.usual = by_term(np.minimum(squares, jump)) / counts

    def loss(self) -> float:
        """−ln of the prior on the parts' variances, or 0 if each is its term's."""
        used = self.of_parts > 0
        ratios = self.of_terms[self.owners[used]] / self.of_parts[used] + 1e-300
        return float(_PART_FREEDOM / 2 * np.sum(ratios - 1 - np.log(ratios)))


class Fit(NamedTuple):
    """A regression whose variances are set, for n rows of s series."""

    coefficients: Coefficients
    noise: float  # its variance
    units: Array  # (s + 1,), each series' factor on the noise's σ; last, a new series'
    variances: Array  # (s + 1, terms), the prior's, for what a term's columns leave out
    freedom: float
    loss: float  # −ln p(t) for a row, on average
    precisions: Array  # (n,), 1 over the variance of each row's noise
    completed: Array  # (n,), the targets, with a stand-in for each bound


def fit_regression(
    basis: Basis,
    owners: tuple[Array, Array],
    targets: Intervals,
    weights: Array,
    *,
    n_series: int,
    cost: float,
    is_pooled: bool = False,
) -> Fit:
    """For rows that are sorted by series, and standardised targets shaped (n,).

    `owners` gives the term of each shared column, and of each own one. The first shared
    term is the intercept. Each series has a noise of its own size.
    """
    shared_terms, own_terms = owners
    n_own = own_terms.max(initial=-1) + 1
    by_term = np.eye(n_own)[own_terms]  # It sums a series' columns by their terms.
    shared = Priors(shared_terms, basis.omitted.shape[1] - n_own, is_pooled)
    own = Priors(np.tile(np.arange(n_own), n_series), n_own)
    noise, units = 0.1, np.ones(n_series + 1)
    variances = np.zeros((n_series + 1, basis.omitted.shape[1]))
    mean, inliers = targets.t, _FAR**2 / np.maximum(targets.t**2, _FAR**2)
    # The rows of no known series share the last unit, which a new series gets too.
    unit_of = basis.series % (n_series + 1)
    n_units = max(unit_of.max() + 1, n_series)
    least_noise = _LEAST_NOISE if targets.counts is None else _LEAST_FOR_RATES
    has_bounds = np.isinf(targets.offsets).any()

    for k in range(_N_ROUNDS):
        # The sums are slow, so they are renewed ever less often, except for bounds.
        # In between, the rows keep the weights and the stand-ins `t` that were summed.
        if k & (k - 1) == 0 or (has_bounds and k % 2) or targets.is_wide:
            summed_units = units[:n_units].copy()
            relative = units[unit_of] ** 2 + basis.omitted_variance(variances) / noise
            errors, information = _errors(targets, mean, noise * relative)
            t = mean + errors / information
            regression = Regression(
                basis, weights * inliers * information / relative, n_series
            )
        shared.of_parts[0] = _VAGUE
        own_priors = own.of_parts.reshape(n_series, n_own)[:, own_terms]
        found, loss = regression.solve(t, noise, shared.of_parts, own_priors)
        mean = found.predict(basis)
        if k == _N_ROUNDS - 1:
            shared.of_parts[0] = 0
            loss += shared.loss() + own.loss()
            break

        shares = _shares(np.diag(found.covariance), shared.of_parts)
        own_shares = _shares(found.own_variances(), own_priors) @ by_term
        shared.update(found.mean**2, shares, cost, noise)
        own.update(
            (found.own_means**2 @ by_term).ravel(), own_shares.ravel(), cost, noise
        )
        of_series = own.of_parts.reshape(n_series, n_own)
        of_series = np.vstack([of_series, of_series.mean(axis=0)])
        variances = np.hstack([np.tile(shared.usual, (n_series + 1, 1)), of_series])

        # Each series' squared errors, and the degrees of freedom that it has left.
        errors, information = _errors(targets, mean, noise * relative)
        errors = errors**2 / relative
        inliers = _FAR**2 * noise / np.maximum(errors, _FAR**2 * noise)
        squares = np.bincount(unit_of, weights * inliers * errors, n_units)
        counts: Array = np.bincount(unit_of, weights * information, n_units)
        # A coefficient uses up one row's worth, which for a band or a count is less.
        worth = np.average(information, weights=information) if targets.is_wide else 1
        counts[:n_series] -= worth * own_shares.sum(axis=1)
        counts = np.maximum(counts, 1e-3 * worth)
        counts *= max(1 - worth * shares.sum() / counts.sum(), 1e-3)
        noise = max(squares.sum() / counts.sum(), least_noise)
        units[:n_units] = _units(squares * summed_units**2 / noise, counts)

    log_sigma = np.log(noise * relative) / 2
    log_p = targets.terms(mean - targets.t, log_sigma, axis=0).log_phi
    # An outlier costs no more than this.
    loss -= weights @ np.maximum(log_p, -log_sigma - _FAR**2)
    precisions = regression.weights / noise
    # A term that is there at all costs one degree of freedom, and by Akaike's rule one
    # nat, for the variance that was fitted to it.
    n_terms = np.minimum(np.bincount(shared_terms, shares), 1).sum()
    return Fit(
        found,
        noise,
        units,
        variances,
        max(weights.sum() - n_terms, 2),
        (loss + (min(n_terms, 2) if is_pooled else n_terms)) / weights.sum(),
        precisions,
        t,
    )


def _shares(posterior: Array, prior: Array) -> Array:
    """γ = 1 − the posterior variance over the prior's, and 0 where that is 0."""
    ratios = np.divide(posterior, prior, out=np.ones_like(prior), where=prior > 0)
    return np.clip(1 - ratios, 0, 1)


def _units(squares: Array, counts: Array) -> Array:
    """Each series' σ over the common one, from its squared errors and their number.

    They are drawn together, the more so the less they differ beyond chance.
    """
    usual = squares.sum() / counts.sum() + 1e-300
    ratios = squares / counts / usual
    differences = (counts @ (ratios - 1) ** 2 - 3 * len(counts)) / counts.sum()
    freedom = max(2 / max(differences, 1e-6), _PART_FREEDOM)
    return np.sqrt((squares / usual + freedom) / (counts + freedom))


def _errors(targets: Intervals, mean: Array, variance: Array) -> tuple[Array, Array]:
    """Each row's expected error, and how much it tells beside an exact row; both (n,).

    A bound that lies far behind the mean tells nothing. With these, least squares takes
    Newton's step on the likelihood of the bounds.
    """
    errors, information = targets.t - mean, np.ones(len(mean))
    if len(rows := np.flatnonzero(targets.is_hidden)):
        sigma = np.sqrt(variance[rows])
        _, u, u_squared = targets.take(rows).terms(-errors[rows], np.log(sigma), axis=0)
        errors[rows] = -sigma * u
        least = 1e-3 if targets.counts is None else 1e-10
        information[rows] = np.clip(1 - u_squared + u**2, least, 1)
    return errors, information

"""Likely true values for censored rows, so that regions can be checked against them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtri, ndtri_exp

from helpers._distributions.mixture import (
    Mixture,
    observations_in,
    per_row,
    univariates,
)
from helpers._distributions.observation.bands import split_bands
from helpers._distributions.observation.intervals import check_censored, check_censoring
from helpers._tables.amounts import with_censoring
from helpers._utils.checks import Array


def _draw_above(
    scores: Array, censored: Array, known: Array, rng: np.random.Generator
) -> None:
    """A draw from Kaplan and Meier's estimate: a censored row copies a higher one."""
    higher: list[float] = []
    for row in np.lexsort([censored, scores])[::-1]:
        if censored[row] and higher:
            scores[row] = higher[rng.integers(len(higher))]
        elif censored[row]:  # The data says nothing from here on, so trust the model.
            scores[row] = -ndtri_exp(log_ndtr(-scores[row]) + np.log1p(-rng.random()))
            continue
        if censored[row] or known[row]:
            higher.append(scores[row])


def imputed(d: Mixture, y: Array, censored: ArrayLike | None) -> Array:
    """y, with each bound replaced by a value beyond it.

    How far beyond is learned from the other rows' places in their own distributions,
    so an overconfident model does not get to vouch for itself.
    """
    if not (sides := check_censored(censored, len(y))).any():
        return y
    check_censoring(True, observations_in(d))
    rng = np.random.default_rng(0)
    at_most, at_least = np.hstack([g.log_tails(y[r]) for r, g in univariates(d, "")])
    # Each row's place is Φ⁻¹ of its PIT, which far out only the logarithms can give.
    below, above = np.exp([at_most, at_least])
    pit = np.select(
        [sides > 0, sides < 0], [1 - above, below], d.pit(y, random_state=rng)
    )
    far = ndtri_exp(np.clip(np.minimum(at_most, at_least), -1e15, -1)) * np.sign(
        above - below
    )
    scores = np.where(
        np.minimum(below, above) < 1e-9, far, ndtri(np.clip(pit, 1e-15, 1 - 1e-15))
    )
    for side in (1, -1):
        scores *= side
        _draw_above(scores, sides == side, sides == 0, rng)
        scores *= side
    y = y.copy()
    bounded = np.flatnonzero(sides)
    for chunk, own in univariates(d[bounded], ""):
        rows = bounded[chunk]
        tail = np.where(scores[rows] < 0, 1, -1)
        y[rows] = own.tail_quantile(log_ndtr(-abs(scores[rows])), tail)
    return y


def true_values(d: Mixture, t: ArrayLike, censored: ArrayLike | None) -> Array:
    """Targets as users give them, with a value for each bound and each band."""
    t, censored = with_censoring(t, censored)
    y, sides, bands = split_bands(t, censored)
    y = per_row(d, y, "t")[:, 0]
    if bands is not None:
        is_finite = bands.rows & (sides == 0)
        pit = d.pit(t, censored=censored, random_state=2**42).clip(1e-12, 1 - 1e-12)
        y = np.where(is_finite, np.clip(d.ppf(pit), *bands.ends.T), y)
    return imputed(d, y, sides)

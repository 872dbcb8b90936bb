"""Split-conformal calibration of a mixture's regions."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from helpers._distributions.mixture import Mixture, univariates
from helpers._distributions.scalar.hdr import hdr_regions
from helpers._evaluation.scores import log_mass_beyond
from helpers._storage.state import Stored, tagged
from helpers._utils.checks import Array, check_share


@tagged("ConformalRegions")
class ConformalRegions(Stored, BaseEstimator):
    """Regions for a scalar target that keep their coverage even if the model is wrong.

    Each of n calibration rows is scored by the mass of the smallest region that
    reaches its target. New regions get the ⌈(n + 1) · level⌉-th smallest of those
    masses. If the calibration rows were not trained on, and new rows are drawn
    like them, a new target lies in its region with probability at least ``level``.
    That is an average over rows, not a promise for each one.

    Parameters
    ----------
    level : float
        The coverage wanted.
    region : {"hdr", "central"}
        Highest-density regions, which may have several pieces, or central
        intervals.

    Attributes
    ----------
    model_level_ : float
        The level at which the model's own regions give the coverage wanted. It is
        above ``level`` if the model is overconfident.
    """

    def __init__(self, level: float = 0.9, *, region: str = "hdr") -> None:
        self.level = level
        self.region = region

    def fit(
        self, distribution: Mixture, t: ArrayLike, *, censored: ArrayLike | None = None
    ) -> Self:
        """Calibrate on held-out rows: the model's distributions, and their targets.

        A ``censored`` row's true value is drawn by Kaplan and Meier's method. The
        coverage, of true values, is then approximate.
        """
        level = check_share(self.level, "level")
        beyond = np.sort(log_mass_beyond(distribution, t, self.region, censored))[::-1]
        rank = max(math.ceil((len(beyond) + 1) * level - 1e-9), 1)
        if rank > len(beyond):
            raise ValueError(
                f"{len(beyond)} calibration rows cannot vouch for a level of {level}. "
                f"Give at least {math.ceil(level / (1 - level) - 1e-9)}, "
                "or lower the level."
            )
        if beyond[rank - 1] == -np.inf:
            raise ValueError(
                f"{np.isinf(beyond).sum()} of the {len(beyond)} targets are impossible "
                f"on {distribution.support}. Fit with a support that includes them."
            )
        # A hair wider, so that rounding cannot shut out targets tied at the edge.
        self.log_outside_ = float(beyond[rank - 1]) * (1 + 1e-9) - 1e-9
        self.model_level_ = -math.expm1(self.log_outside_)
        self.region_ = self.region
        return self

    def predict(self, distribution: Mixture) -> list[Array]:
        """For each row, a (k, 2) array of disjoint intervals, as from ``hdr``."""
        check_is_fitted(self)
        found: list[Array] = []
        for _, chunk in univariates(distribution, "A region", 4):
            if self.region_ == "hdr":
                found += hdr_regions(chunk, self.log_outside_)
            else:
                found += chunk.central_regions(self.log_outside_ - math.log(2))
        return found

    def contains(self, distribution: Mixture, t: ArrayLike) -> Array:
        """Whether each target lies in its row's region, shape (n,)."""
        check_is_fitted(self)
        return log_mass_beyond(distribution, t, self.region_) >= self.log_outside_

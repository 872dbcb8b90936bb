"""Boosted trees whose outputs are a mixture's, trained by the network's own δ."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.components.layout import Layout
from helpers._estimators.boosting.boosters import TRAINERS, Booster, BoostingSettings
from helpers._estimators.boosting.newton import marginal_outputs, newton_terms
from helpers._estimators.matrix import MatrixRegressor
from helpers._estimators.parts.design import Design
from helpers._estimators.parts.head import Head
from helpers._estimators.parts.intercepts import best_intercepts
from helpers._estimators.training_rows.holdout import HeldOut, Split, hold_out
from helpers._preprocessing.scaling import safe_units
from helpers._preprocessing.trend import Trend
from helpers._storage.state import tagged
from helpers._utils.checks import (
    Array,
    check_choice,
    check_count,
    check_positive,
    check_share,
)
from helpers._utils.progress import progress_bar
from helpers._utils.random import Seed, generator, integer_seed, systematic_resample


@tagged("boosted member")
@dataclass
class Member:
    """One booster, with the outputs that it starts from."""

    start: Array  # (outputs, 1)
    booster: Booster | None  # None if no feature varies
    trend: Trend | None = None  # only from a file of format 3 or earlier

    def outputs(self, x: Array, matrix: Array, layout: Layout) -> Array:
        """z, shape (outputs, n). The trees see `x`, and the trend sees `matrix`."""
        z = np.tile(self.start, len(x))
        if self.booster is not None:
            z += self.booster.outputs(x).reshape(len(x), -1).T
        if self.trend is not None:
            layout.split(z).mu[...] += self.trend.predict(matrix).T
        return z


@tagged("BoostedMixtureRegressor")
class BoostedMixtureRegressor(MatrixRegressor):
    """Boosted trees that predict a Gaussian mixture. Needs the ``trees`` extra.

    Each round adds one tree for each of the mixture's outputs z, by a Newton step
    on the loss of ``mdn_loss``. Text, categories and dates are read as by
    ``MDNRegressor``; the trees learn which way to send a missing number.

    Several targets are decorrelated by one matrix for all rows, and then get a diagonal
    covariance. One with a point mass, coarse steps or a period is left out of that, and
    is tied to the others only through the choice of component.

    Parameters
    ----------
    library : {"lightgbm", "xgboost"}
        Which library grows the trees.
    support, transform, exposure
        As for ``MDNRegressor``.
    n_components : int
        Components in each member, m.
    n_members : int or None
        Boosters in the ensemble, each with its own held-out rows. Here and below, None
        follows the table's size.
    n_estimators : int
        The most rounds. A member stops early once its held-out loss stops falling.
    learning_rate : float or None
        The share of each Newton step that is taken.
    max_depth : int or None
        The depth of each tree.
    min_scale : float
        The floor under σ, as a share of the spread that the baseline leaves.
    validation_fraction : float
        The share of rows that each member holds out.
    progress : bool
        Show a progress bar once five seconds have passed.
    random_state : int, Generator or None

    Attributes
    ----------
    boosters_ : list
        The library's own boosters.
    n_rounds_ : list of int
        The rounds that each member kept.
    """

    _has_trees = True

    def __init__(
        self,
        library: str = "lightgbm",
        *,
        support: Any = "auto",
        transform: Any = "auto",
        exposure: Any = None,
        n_components: int = 3,
        n_members: int | None = None,
        n_estimators: int = 1000,
        learning_rate: float | None = None,
        max_depth: int | None = None,
        min_scale: float = 3e-3,
        validation_fraction: float = 0.1,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.library = library
        self.n_components = n_components
        self.n_members = n_members
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_scale = min_scale
        self.validation_fraction = validation_fraction
        self.progress = progress
        self.support = support
        self.transform = transform
        self.exposure = exposure
        self.random_state = random_state

    def _fit_design(self, design: Design) -> HeldOut:
        check_choice(self.library, "library", TRAINERS)
        matrix, t = design.matrix, design.targets.t
        chosen = self._with_defaults(_defaults(len(t)))
        rng = generator(self.random_state)
        self.head_ = Head(
            Layout.checked(self.n_components, t.shape[1], "diagonal"),
            check_positive(self.min_scale, "min_scale"),
        )
        rate = check_positive(chosen["learning_rate"], "learning_rate")
        settings = BoostingSettings(
            n_outputs=self.head_.layout.n_outputs,
            n_rounds=check_count(self.n_estimators, "n_estimators"),
            patience=round(10 + 1 / rate),
            learning_rate=rate,
            max_depth=check_count(chosen["max_depth"], "max_depth"),
            # Unequal weights make a leaf as noisy as one of fewer rows.
            min_leaf_rows=int(
                np.clip(len(t) ** 0.5 / 2 * min(np.mean(design.weights**2), 3), 2, 50)
            ),
            seed=0,
        )
        share = check_share(self.validation_fraction, "validation_fraction")
        n_members = check_count(chosen["n_members"], "n_members")
        self.units_ = safe_units(matrix)
        self.members_ = []
        plain = design._replace(matrix=self.units_.standardise(matrix))
        splits = hold_out(design.blocks, share, n_members, rng)
        for split in splits:
            settings = settings._replace(seed=integer_seed(rng))
            member = self._boost(plain, split, settings)
            if design.is_uneven:
                rows = design.sample
                z = member.outputs(plain.matrix[rows], matrix[rows], self.head_.layout)
                moves = best_intercepts(self.head_, z, design.take(rows))
                member.start += moves[:, None]
            self.members_.append(member)
        self.n_components_ = self.head_.layout.m
        return HeldOut.join(
            HeldOut(held, self._ensemble(matrix[held], [member]))
            for member, (_, held) in zip(self.members_, splits, strict=True)
        )

    @property
    def boosters_(self) -> list[Any]:
        """The library's own boosters."""
        return [m.booster.model for m in self.members_ if m.booster is not None]

    @property
    def n_rounds_(self) -> list[int]:
        """The rounds that each member kept."""
        return [m.booster.n_rounds for m in self.members_ if m.booster is not None]

    def _boost(
        self, design: Design, split: Split, settings: BoostingSettings
    ) -> Member:
        """One member, which stops early by its held-out rows."""
        rows, held = split
        x, t = design.matrix, design.targets
        weights = design.weights[rows]
        drawn = rows[systematic_resample(weights)]
        start = marginal_outputs(
            t.take(drawn), design.on_limit[drawn], self.head_, bool(self.transform_)
        )
        if _is_constant(x[rows]):
            return Member(start, None)  # LightGBM would stop with an error.
        t_rows, t_held = (t.take(side).map(lambda a: a.T.copy()) for side in split)
        n_rounds = settings.n_rounds
        rounds = iter(
            progress_bar(range(n_rounds), n_rounds, "Boosting", self.progress)
        )

        def z(outputs: Array) -> Array:
            """The trees add to the starting outputs. The result has rows last."""
            return np.add(outputs.reshape(-1, len(start)).T, start, order="C")

        def objective(outputs: Array) -> tuple[Array, Array]:
            next(rounds, None)
            delta, hessian = newton_terms(z(outputs), t_rows, self.head_)
            return (delta * weights).T, (hessian * weights).T

        def loss(outputs: Array) -> float:
            error, _ = self.head_.error(z(outputs), t_held)
            return float(np.average(error, weights=design.weights[held]))

        booster = TRAINERS[self.library](x[rows], x[held], objective, loss, settings)
        return Member(start, booster)

    def _predict_matrix(self, matrix: Array) -> Gaussians:
        return self._ensemble(matrix, self.members_)

    def _ensemble(self, matrix: Array, members: list[Member]) -> Gaussians:
        x = self.units_.standardise(matrix)
        layout = self.head_.layout
        return self.head_.ensemble(m.outputs(x, matrix, layout) for m in members)


def _is_constant(x: Array) -> bool:
    """Whether no feature varies."""
    return bool(((x == x[0]) | (np.isnan(x) & np.isnan(x[0]))).all())


def _defaults(n_rows: int) -> dict[str, Any]:
    """The budget by size."""
    return {
        "n_members": 5 if n_rows < 3000 else 3 if n_rows < 20_000 else 1,
        "learning_rate": 0.2 if n_rows < 20_000 else 0.1,
        "max_depth": int(np.clip(np.log2(n_rows) - 6, 2, 9)),
    }

"""A forest that keeps its leaves' rows, and so predicts a density."""

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from helpers._distributions.components.gaussians import Gaussians
from helpers._estimators.forest.kernels import Kernels
from helpers._estimators.forest.tilt import moves_the_total, tilted_weights
from helpers._estimators.forest.weights import ForestWeights, Grown, splitting_targets
from helpers._estimators.matrix import MatrixRegressor
from helpers._estimators.parts.design import Design
from helpers._estimators.training_rows.data_checks import usual_range
from helpers._estimators.training_rows.holdout import HeldOut, Split, hold_out
from helpers._preprocessing.scaling import Scale, soft_clip
from helpers._preprocessing.trend import Trend
from helpers._storage.state import tagged
from helpers._utils.checks import Array, check_choice, check_count, check_positive
from helpers._utils.random import Seed, generator, integer_seed

_FORESTS = {"extra": ExtraTreesRegressor, "random": RandomForestRegressor}
_HELD_SHARE, _ENOUGH_HELD_OUT, _MOST_HELD_OUT = 0.2, 300, 1500
# This share of the trees is grown without the held-out rows, to choose the settings.
_TRIAL_SHARE = 0.5
_FEATURES_A_SPLIT = 0.6
# A tree's memory follows its leaves, so their number is kept to about this.
_MOST_LEAVES = 50_000
_N_TILTS = 6
_WIDEST_LOG_SIGMA = 3.0


class _Choice(NamedTuple):
    """A leaf size and kernels, with what they gave on the splits' held-out rows."""

    loss: float
    leaf_size: int
    kernels: Kernels
    clusters: Gaussians
    forest: list[Grown]  # the first split's


@tagged("ForestDensityRegressor")
class ForestDensityRegressor(MatrixRegressor):
    """A forest's weights on the training targets, smoothed into a small mixture.

    A forest's usual prediction is the mean of the training targets that share a
    leaf with the new row. This keeps those targets, gathers them into clusters,
    and puts a Gaussian on each, with two wide ones over them all. Half of the trees
    are grown first, to choose the bandwidths on held-out rows, which then join the
    others. Each split is the best of 60% of the features, rounded up.
    Text, categories and dates are read as by ``MDNRegressor``; the trees learn
    which way to send a missing number. It cannot learn from censored rows.
    Several targets are decorrelated first, as by ``BoostedMixtureRegressor``.
    Its training rows can be read back from it, so ``save`` needs ``with_rows=True``.

    Parameters
    ----------
    support, transform
        As for ``MDNRegressor``.
    forest : {"extra", "random"}
        scikit-learn's ``ExtraTreesRegressor``, whose random thresholds give
        smoother densities, or its ``RandomForestRegressor``.
    n_estimators : int
        The number of trees.
    min_samples_split : int or None
        A node with fewer rows is a leaf. None chooses it on the held-out rows.
    n_clusters : int
        Clusters of training targets. The mixture has two components more.
    min_scale : float
        The floor under σ, as a share of the spread that the baseline leaves.
    n_jobs : int or None
        How many trees joblib grows at once.
    random_state : int, Generator or None

    Attributes
    ----------
    min_samples_split_ : int
        The value that was used.
    """

    _learns_from_censored = False
    _has_trees = True
    _keeps_rows = True
    trend_: Trend | None = None  # only from a file of format 3 or earlier

    def __init__(
        self,
        *,
        support: Any = "auto",
        transform: Any = "auto",
        forest: str = "extra",
        n_estimators: int = 100,
        min_samples_split: int | None = None,
        n_clusters: int = 18,
        min_scale: float = 3e-3,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.forest = forest
        self.n_estimators = n_estimators
        self.min_samples_split = min_samples_split
        self.n_clusters = n_clusters
        self.min_scale = min_scale
        self.n_jobs = n_jobs
        self.support = support
        self.transform = transform
        self.random_state = random_state

    def _fit_design(self, design: Design) -> HeldOut:
        rng = generator(self.random_state)
        n_trees = check_count(self.n_estimators, "n_estimators")
        n_first = math.ceil(_TRIAL_SHARE * n_trees)
        self.n_clusters_ = check_count(self.n_clusters, "n_clusters")
        self.units_ = Scale.learn(design.matrix)
        start = Kernels.start(
            floor=check_positive(self.min_scale, "min_scale"),
            background=self._background(design),
        )
        design = _without_wild_targets(design)
        design = design._replace(matrix=self._inputs(design.matrix))
        everything = rng.permutation(len(design.matrix))

        # A small table holds out several fifths in turn.
        n_held = _HELD_SHARE * (design.groups.max() + 1)
        n_splits = np.clip(round(_ENOUGH_HELD_OUT / n_held), 1, 5)
        splits = hold_out(design.blocks, _HELD_SHARE, n_splits, rng, _MOST_HELD_OUT)
        best = self._search(design, splits, start, n_first, rng)
        self.min_samples_split_ = best.leaf_size
        self.kernels_ = best.kernels
        self.n_tilts_ = _N_TILTS if self._needs_tilt(best.clusters) else 0

        # The other trees are grown on every row, and all rows join all trees' leaves.
        forest = best.forest
        if n_trees > n_first:
            forest += self._grow(
                design, everything, n_trees - n_first, best.leaf_size, rng
            )
        self.forest_weights_ = ForestWeights.gather(
            forest, best.leaf_size, design, everything
        )
        held = np.concatenate([split.held_out for split in splits])
        return HeldOut.join([HeldOut(held, self._smoothed(best.clusters))])

    def _predict_matrix(self, matrix: Array) -> Gaussians:
        clusters = self.forest_weights_.clusters(self._inputs(matrix), self.n_clusters_)
        if self.trend_ is not None:
            clusters = clusters.shifted(self.trend_.predict(matrix))
        return self._smoothed(clusters)

    def _smoothed(self, clusters: Gaussians) -> Gaussians:
        """The mixtures of these clusters of neighbours."""
        smooth = self.kernels_.apply(clusters)
        if not self.n_tilts_:
            return smooth
        (observation,) = self._observations(1)
        latent = self._at_level(smooth), self._at_level(clusters)
        return smooth._replace(
            weights=tilted_weights(*latent, observation, self.n_tilts_)
        )

    def _at_level(self, found: Gaussians) -> Gaussians:
        """In the latent target's units, at the baseline's usual level."""
        return self._restored(found).shifted(self.baseline_.level[None])

    def _background(self, design: Design) -> float:
        """The σ of the component that spans every target."""
        sigma = max(float(np.abs(design.targets.t).max()), 3.0)
        spreads = self.target_scale_.spread
        for spread, observation in zip(
            spreads, self._observations(len(spreads)), strict=True
        ):
            if (
                observation.transform
            ):  # A wider one would add to the mean, light as it is.
                sigma = min(sigma, _WIDEST_LOG_SIGMA / spread)
        return sigma

    def _needs_tilt(self, clusters: Gaussians) -> bool:
        observation = self._observations(clusters.c)[0]
        if clusters.c > 1 or observation.period:
            return False
        smooth = self._at_level(self.kernels_.apply(clusters))
        return bool(self.transform_) or moves_the_total(
            smooth, self._at_level(clusters), observation
        )

    def _grow(
        self,
        design: Design,
        rows: Array,
        n_trees: int,
        leaf_size: int,
        rng: np.random.Generator,
    ) -> list[Grown]:
        """scikit-learn's trees on some rows, as our own arrays."""
        forest = _FORESTS[check_choice(self.forest, "forest", _FORESTS)](
            n_estimators=n_trees,
            # With min_samples_leaf, one unlucky random threshold would end a branch.
            min_samples_split=leaf_size,
            max_features=math.ceil(_FEATURES_A_SPLIT * design.matrix.shape[1]),
            n_jobs=self.n_jobs,
            random_state=integer_seed(rng),
        )
        y = splitting_targets(design.targets.t[rows], design.targets.periods)
        y = y[:, 0] if y.shape[1] == 1 else y
        trees = forest.fit(design.matrix[rows], y, design.weights[rows]).estimators_
        # Each is freed as it is copied.
        return [Grown.of(trees.pop(0), design.matrix) for _ in range(n_trees)]

    def _search(
        self,
        design: Design,
        splits: list[Split],
        start: Kernels,
        n_trees: int,
        rng: np.random.Generator,
    ) -> _Choice:
        """The leaf size and bandwidths that suit the splits' held-out targets best.

        Each forest is grown once. Pruning it gives the larger leaves.
        """
        sizes = self._leaf_sizes(len(design.matrix))
        forests = [
            self._grow(design, split.training, n_trees, sizes[-1], rng)
            for split in splits
        ]
        held = np.concatenate([split.held_out for split in splits])
        choices: list[_Choice] = []
        for leaf_size in sizes:
            parts = []
            for forest, (training, held_out) in zip(forests, splits, strict=True):
                weights = ForestWeights.gather(forest, leaf_size, design, training)
                parts.append(
                    weights.clusters(design.matrix[held_out], self.n_clusters_)
                )
            clusters = Gaussians.join(parts)
            kernels, loss = start.fit(
                clusters, design.targets.take(held), design.weights[held]
            )
            if choices and loss > choices[-1].loss:
                break
            choices.append(_Choice(loss, leaf_size, kernels, clusters, forests[0]))
        return choices[-1]

    def _leaf_sizes(self, n_rows: int) -> list[int]:
        """The sizes to try, largest first."""
        if self.min_samples_split is not None:
            return [check_count(self.min_samples_split, "min_samples_split", least=2)]
        smallest = -(-n_rows // _MOST_LEAVES)
        sizes = [smallest * factor for factor in (128, 32, 8, 2)]
        return [size for size in sizes if size <= 2 * n_rows]

    def _inputs(self, matrix: Array) -> Array:
        """The matrix as the trees see it."""
        # Thresholds are drawn evenly over the range, which an outlier must not set.
        return np.ascontiguousarray(
            soft_clip(self.units_.standardise(matrix)), np.float32
        )


def _without_wild_targets(design: Design) -> Design:
    """A wild neighbour would drag the mean along, so it is left to the background."""
    t = design.targets.t
    low, high = np.transpose([usual_range(column) for column in t.T])
    return design._replace(targets=design.targets._replace(t=np.clip(t, low, high)))

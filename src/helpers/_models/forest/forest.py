"""A forest that keeps its leaves' rows, and so predicts a density."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from helpers._base.checks import Array, check_choice, check_count, check_positive
from helpers._base.random import Seed, generator, integer_seed
from helpers._base.scaling import Scale, soft_clip
from helpers._distribution.gaussians import Gaussians
from helpers._features.trend import Trend
from helpers._models.density_regressor import MatrixRegressor
from helpers._models.forest.leaf_mates import Grown, LeafMates, splitting_targets
from helpers._models.forest.rebuild import rebuild
from helpers._models.forest.smoothing import Smoothing
from helpers._models.holdout import hold_out
from helpers._models.problem import HeldOut, Problem
from helpers._models.rows import Rows

_FORESTS = {"extra": ExtraTreesRegressor, "random": RandomForestRegressor}
_HELD_SHARE, _ENOUGH_HELD_OUT, _MOST_HELD_OUT = 0.2, 300, 1500
# This share of the trees is grown without the held-out rows, to choose the settings.
_TRIAL_SHARE = 0.5
_FEATURES_A_SPLIT = 0.6
# A tree's memory follows its leaves, so their number is kept to about this.
_MOST_LEAVES = 50_000


class _Choice(NamedTuple):
    loss: float
    leaf_size: int
    smoothing: Smoothing
    clusters: Gaussians  # of the held-out rows
    forest: list[Grown]  # the first trial's


class _Trial(NamedTuple):
    problem: Problem
    training: Array
    held_out: Array


class ForestDensityRegressor(MatrixRegressor):
    """A forest's leaf-mates, smoothed into a mixture of bounded size.

    A forest's usual prediction is the mean of the training targets that share a
    leaf with the new row. This keeps those targets, gathers them into clusters,
    and puts a Gaussian on each, with two wide ones over them all. Half of the trees
    are grown first, to choose the bandwidths on held-out rows, which then join the
    others. Each split is the best of 60% of the features, rounded up.
    If it scores better there, the forest learns what a linear fit leaves over.
    Text, categories and dates are read as by ``MDNRegressor``; the trees learn
    which way to send a missing number. It cannot learn from censored rows.

    Parameters
    ----------
    support : Support, str, list or None
        As for ``MDNRegressor``.
    forest : {"extra", "random"}
        scikit-learn's ``ExtraTreesRegressor``, whose random thresholds give
        smoother densities, or its ``RandomForestRegressor``.
    n_estimators : int
        The number of trees.
    min_samples_split : int or None
        A node with fewer rows is a leaf. None chooses it on the held-out rows.
    n_clusters : int
        Clusters of leaf-mates. The mixture has two components more.
    min_scale : float
        The floor under σ, as a share of the target's spread.
    n_jobs : int or None
        How many trees joblib grows at once.
    random_state : int, Generator or None

    Attributes
    ----------
    forest_ : estimator
        scikit-learn's forest, rebuilt from the stored splits.
    min_samples_split_ : int
        The value that was used.
    """

    _learns_from_censored = False

    def __init__(
        self,
        *,
        support: Any = None,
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
        self.random_state = random_state

    def _fit(self, rows: Rows) -> HeldOut | None:
        if rows.censored.any():
            raise ValueError(
                f"{np.count_nonzero(rows.censored)} rows are censored, and a forest "
                "needs every row's own value. Use MDNRegressor, "
                "BoostedMixtureRegressor or MixtureBlend."
            )
        return super()._fit(rows)

    def _train(self, problem: Problem) -> HeldOut:
        n, rng = len(problem.matrix), generator(self.random_state)
        n_trees = check_count(self.n_estimators, "n_estimators")
        self.n_clusters_ = check_count(self.n_clusters, "n_clusters")
        self.units_ = Scale.learn(problem.matrix)
        # A small table holds out several fifths in turn.
        n_held = _HELD_SHARE * (problem.groups.max() + 1)
        n_splits = np.clip(round(_ENOUGH_HELD_OUT / n_held), 1, 5)
        splits = hold_out(problem.groups, _HELD_SHARE, n_splits, rng, _MOST_HELD_OUT)
        trends = [problem.trend(split.training) for split in splits]
        scaled = problem._replace(matrix=self._inputs(problem.matrix))

        def trials(trends: Sequence[Trend | None]) -> list[_Trial]:
            shifts = [t.of(problem.matrix) if t else np.zeros((n, 1)) for t in trends]
            return [
                _Trial(scaled._replace(records=problem.records.minus(shift)), *split)
                for shift, split in zip(shifts, splits, strict=True)
            ]

        chosen, n_first = trials([None] * n_splits), math.ceil(_TRIAL_SHARE * n_trees)
        best, everything = self._search(chosen, n_first, rng), rng.permutation(n)
        self.trend_ = None
        if trends[0].rivals(best.loss):
            other = self._search(linear := trials(trends), n_first, rng)
            if other.loss < best.loss:
                chosen, best, self.trend_ = linear, other, problem.trend(everything)
        self.min_samples_split_, self.smoothing_ = best.leaf_size, best.smoothing

        # The other trees are grown on every row, and all rows join all trees' leaves.
        last, forest = trials([self.trend_] * n_splits)[0].problem, best.forest
        if n_rest := n_trees - n_first:
            forest += self._grow(last, everything, n_rest, best.leaf_size, rng)
        self.mates_ = LeafMates.gather(forest, best.leaf_size, last, everything)

        held = np.concatenate([trial.held_out for trial in chosen])
        shifts = [(problem.records.t - p.records.t)[rows] for p, _, rows in chosen]
        smooth = best.smoothing.apply(best.clusters)
        smooth.means[...] += np.concatenate(shifts)[:, None]
        return HeldOut.join([HeldOut(held, smooth)])

    def _grow(
        self,
        problem: Problem,
        rows: Array,
        n_trees: int,
        leaf_size: int,
        rng: np.random.Generator,
    ) -> list[Grown]:
        y = splitting_targets(problem.records.t[rows], problem.records.periods)
        forest = self._new_forest(leaf_size, integer_seed(rng))
        forest.set_params(n_estimators=n_trees).fit(
            problem.matrix[rows],
            y[:, 0] if y.shape[1] == 1 else y,
            problem.weights[rows],
        )
        trees = forest.estimators_  # Each is freed as it is copied.
        return [Grown.of(trees.pop(0), problem.matrix) for _ in range(n_trees)]

    def _search(
        self, trials: list[_Trial], n_trees: int, rng: np.random.Generator
    ) -> _Choice:
        """The leaf size and bandwidths that suit the trials' held-out targets best.

        Each forest is grown once. Pruning it gives the larger leaves.
        """
        first = trials[0].problem
        sizes = self._leaf_sizes(len(first.matrix))
        forests = [
            self._grow(p, rows, n_trees, sizes[-1], rng) for p, rows, _ in trials
        ]
        every_held = np.concatenate([trial.held_out for trial in trials])
        t_held = first.records.take(every_held)._replace(
            t=np.concatenate([p.records.t[held] for p, _, held in trials])
        )
        start = Smoothing.start(
            t_held.t,
            floor=check_positive(self.min_scale, "min_scale"),
            background=max(float(np.abs(first.records.t).max()), 3.0),
        )
        choices: list[_Choice] = []
        for leaf_size in sizes:
            parts = []
            for forest, (problem, rows, held) in zip(forests, trials, strict=True):
                mates = LeafMates.gather(forest, leaf_size, problem, rows)
                parts.append(mates.clusters(problem.matrix[held], self.n_clusters_))
            clusters = Gaussians.join(parts)
            smoothing, loss = start.fit(clusters, t_held, first.weights[every_held])
            if choices and loss > choices[-1].loss:
                break
            choices.append(_Choice(loss, leaf_size, smoothing, clusters, forests[0]))
        return choices[-1]

    @cached_property
    def forest_(self) -> Any:
        forest = self._new_forest(self.min_samples_split_, None)
        return rebuild(forest, self.mates_, len(self.units_.centre))

    def _leaf_sizes(self, n_rows: int) -> list[int]:
        """The sizes to try, largest first."""
        if self.min_samples_split is not None:
            return [check_count(self.min_samples_split, "min_samples_split", least=2)]
        smallest = -(-n_rows // _MOST_LEAVES)
        sizes = [smallest * factor for factor in (128, 32, 8, 2)]
        return [size for size in sizes if size <= max(n_rows / 5, 2)]

    def _new_forest(self, leaf_size: int, seed: int | None) -> Any:
        return _FORESTS[check_choice(self.forest, "forest", _FORESTS)](
            n_estimators=check_count(self.n_estimators, "n_estimators"),
            # With min_samples_leaf, one unlucky random threshold would end a branch.
            min_samples_split=leaf_size,
            max_features=math.ceil(_FEATURES_A_SPLIT * len(self.units_.centre)),
            n_jobs=self.n_jobs,
            random_state=seed,
        )

    def _inputs(self, matrix: Array) -> Array:
        # Thresholds are drawn evenly over the range, which an outlier must not set.
        return np.ascontiguousarray(
            soft_clip(self.units_.standardise(matrix)), np.float32
        )

    def _standard(self, matrix: Array) -> Gaussians:
        clusters = self.mates_.clusters(self._inputs(matrix), self.n_clusters_)
        smooth = self.smoothing_.apply(clusters)
        if self.trend_ is not None:
            smooth.means[...] += self.trend_.of(matrix)[:, None]
        return smooth

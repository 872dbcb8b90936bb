"""The training rows that share a forest's leaves with a new row, in a few clusters."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.forest.trees import Nodes, Trees, compact
from helpers._estimators.parts.design import Design
from helpers._preprocessing.scaling import OUTLIER_LIMIT, Scale
from helpers._storage.state import tagged
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks

_ROWS_A_LEAF = 4


def splitting_targets(t: Array, periods: tuple[float, ...]) -> Array:
    """The (n, c) targets for splitting: clipped, and an angle as two coordinates."""
    t = np.clip(t, *Scale.learn(t).restore(np.c_[[-OUTLIER_LIMIT, OUTLIER_LIMIT]]))
    return Intervals(t, periods=periods).points()


def _distinct(owners: Array, neighbours: Array, weights: Array) -> tuple[Array, Array]:
    """Each row's neighbours once each, in the same order, with their weights added up.

    The arguments are flat, and sorted by the rows that `owners` gives. A row with fewer
    neighbours than the others is filled up with its first one, at weight 0.
    """
    # With its place in the low bits, each neighbour carries that through a quick sort.
    shift = len(owners).bit_length()
    pairs = owners * (int(neighbours.max()) + 1) + neighbours
    keys = np.sort(pairs << shift | np.arange(len(owners)))
    places = keys & 2**shift - 1
    firsts = np.flatnonzero(np.diff(keys >> shift, prepend=-1))
    sums = np.zeros(len(owners))
    sums[places.take(firsts)] = np.add.reduceat(weights.take(places), firsts)
    kept = np.flatnonzero(sums > 0)
    counts = np.bincount(owners.take(kept))
    used = np.arange(counts.max()) < counts[:, None]
    found = neighbours.take(kept[counts.cumsum() - counts]).repeat(used.shape[1])
    found, totals = found.reshape(used.shape), np.zeros(used.shape)
    found[used], totals[used] = neighbours.take(kept), sums.take(kept)
    return found, totals


class Grown(NamedTuple):
    """An unpruned tree, and where each row ends in it, which is slow to find."""

    nodes: Nodes
    reached: Array

    @classmethod
    def of(cls, estimator: Any, x: Array) -> "Grown":
        """From one of scikit-learn's trees, and the training matrix."""
        reached = compact(estimator.tree_.apply(x))
        return cls(Nodes.of(estimator), reached)


@tagged("forest weights")
@dataclass
class ForestWeights:
    """A forest's weights on the training rows, which are a new row's neighbours.

    Each tree shares a weight of 1 equally among the rows in the new row's leaf, as in
    Meinshausen's quantile regression forest.
    """

    trees: Trees
    rows: Array  # for one tree after another, the training rows sorted by leaf
    starts: Array  # where each leaf begins in `rows`, and then where the last ends
    targets: Array
    weights: Array
    rows_a_leaf: int  # how many of its rows are used, so a huge leaf costs no more
    periods: tuple[float, ...] = ()
    # What each leaf's weights are multiplied by, (leaves,); or (1,) for all alike.
    leaf_factors: Array = field(default_factory=lambda: np.ones(1))

    @classmethod
    def gather(
        cls, forest: list[Grown], leaf_size: int, design: Design, rows: Array
    ) -> "ForestWeights":
        """Put `rows`, which are in random order, in the leaves of a pruned forest.

        Only a leaf's first few rows are used. Those that earlier trees have used least
        come first, so that over the forest every row has about the same total weight.
        """
        # A rare event needs more rows to show in its true share.
        mostly_on_limit = np.mean(design.on_limit != 0, axis=0).max() > 0.5
        rows_a_leaf = min(leaf_size, _ROWS_A_LEAF * (4 if mostly_on_limit else 1))
        t = design.targets.t[rows, 0]
        owed = np.zeros(len(rows))
        by_leaf, sizes = [], []
        for nodes, reached in forest:
            _, leaf_of = nodes.pruned(leaf_size)
            leaves = compact(leaf_of)[reached[rows]]
            # Sorting small integers is quick, and a coarse order is enough.
            order = np.argsort(compact(np.round(-owed).astype(int)), kind="stable")
            order = order[np.argsort(leaves[order], kind="stable")]
            counts = np.bincount(leaves, minlength=leaf_of[-1] + 1)
            firsts = np.repeat(counts.cumsum() - counts, counts)
            is_used = np.arange(len(rows)) - firsts < rows_a_leaf
            stands_for = (
                np.repeat(np.maximum(counts / rows_a_leaf, 1), counts) * is_used
            )
            # Where a leaf's targets are all alike, it does not matter which are used.
            ordered = t[order]
            is_mixed = (
                np.bincount(leaves[order], ordered != ordered[firsts], len(counts)) > 0
            )
            owed[order] += (1 - stands_for) * np.repeat(is_mixed, counts)
            by_leaf.append(compact(rows[order]))
            sizes.append(counts)
        return cls(
            Trees.of((tree.nodes for tree in forest), leaf_size),
            np.concatenate(by_leaf),
            compact(np.r_[0, np.concatenate(sizes).cumsum()]),
            design.targets.t,
            design.weights,
            rows_a_leaf,
            design.targets.periods,
        )

    def in_leaves(self, leaves: Array) -> tuple[Array, Array]:
        """Each row's neighbours, shape (n, s), and their weights, which sum to 1."""
        # With missing features, scikit-learn 1.6 grows a few leaves that no training
        # row reaches. Such a leaf borrows a row from its neighbour.
        starts = self.starts.take(leaves)
        sizes = np.clip(self.starts.take(leaves + 1) - starts, 1, self.rows_a_leaf)
        # The trees count alike, and each row's own weight then multiplies its share.
        shares = self.leaf_factors.take(leaves, mode="clip") / sizes
        counts = sizes.ravel()
        places = np.repeat(starts.ravel() - (counts.cumsum() - counts), counts)
        neighbours = self.rows.take(places + np.arange(len(places)), mode="clip")
        weights = self.weights.take(neighbours) * np.repeat(shares.ravel(), counts)
        owners = np.repeat(np.arange(len(leaves)), sizes.sum(axis=1))
        weights /= np.bincount(owners, weights).take(owners)
        return _distinct(owners, neighbours, weights)

    def clusters(self, x: Array, k: int) -> Gaussians:
        """Each row's neighbours in k clusters, as Gaussians. An unused one weighs 0."""
        leaves = np.ascontiguousarray(self.trees.leaves(x))
        chunks = row_chunks(len(x), 4 * self.rows_a_leaf * leaves.shape[1])
        return Gaussians.join(self._clusters(leaves[rows], k) for rows in chunks)

    def _clusters(self, leaves: Array, k: int) -> Gaussians:
        """`clusters`, from each row's leaves, by farthest-point clustering."""
        neighbours, weights = self.in_leaves(leaves)
        t, (n, s) = self.targets.take(neighbours, 0), neighbours.shape
        for j, period in enumerate(self.periods):
            if period:  # Each row's circle is cut opposite its own neighbours.
                mean = (weights * np.exp(2j * np.pi * t[..., j] / period)).sum(axis=1)
                cut = (np.angle(mean)[:, None] / (2 * np.pi) - 0.5) * period
                t[..., j] = cut + (t[..., j] - cut) % period

        # Each next cluster forms around the neighbour that is heaviest for how far it
        # lies from the others. So no cluster spans a gap between two branches.
        nearest, labels = np.full((n, s), np.inf), np.zeros((n, s), np.int16)
        for i in range(k):
            seed = t[np.arange(n), (weights * nearest if i else weights).argmax(axis=1)]
            distance = reduce(np.add, np.abs(t - seed[:, None]).transpose(2, 0, 1))
            np.maximum(labels, (distance < nearest) * np.int16(i), out=labels)
            np.minimum(nearest, distance, out=nearest)
        labels = labels + k * np.arange(n)[:, None]

        def sums(values: Array) -> Array:
            return np.bincount(
                labels.ravel(), (weights * values).ravel(), n * k
            ).reshape(n, k)

        totals = sums(np.ones(1))
        divisor = np.where(totals > 0, totals, 1)[..., None]
        means = np.dstack([sums(column) for column in t.transpose(2, 0, 1)]) / divisor
        squares = (t - means.reshape(n * k, -1).take(labels, 0)) ** 2
        variances = (
            np.dstack([sums(column) for column in squares.transpose(2, 0, 1)]) / divisor
        )
        # An unused cluster sits on the first, where it cannot pass for a peak.
        means = np.where(totals[..., None] > 0, means, means[:, :1])
        return Gaussians(totals, means, np.sqrt(variances))

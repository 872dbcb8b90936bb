"""A forest's splits as plain arrays, which need no library to store or to follow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from helpers._storage.state import tagged
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks


def compact(integers: Array) -> Array:
    """In the smallest signed type that holds them."""
    return integers.astype(np.min_scalar_type(-1 - np.abs(integers).max(initial=0)))


class Nodes(NamedTuple):
    """A tree of scikit-learn's, in a third of the memory. A leaf's child is −1."""

    children: Array  # (nodes, 2)
    n_rows: Array
    features: Array
    thresholds: Array
    missing_go_left: Array

    @classmethod
    def of(cls, estimator: Any) -> "Nodes":
        """From a fitted tree."""
        tree = estimator.tree_
        # Features are float32, so a threshold rounded down splits them alike.
        near = tree.threshold.astype(np.float32)
        return cls(
            compact(np.c_[tree.children_left, tree.children_right]),
            compact(tree.n_node_samples),
            compact(tree.feature),
            np.where(near > tree.threshold, np.nextafter(near, -np.inf), near),
            tree.missing_go_to_left.astype(bool),
        )

    def pruned(self, least_rows: int) -> tuple[Array, Array]:
        """Which nodes still split, and for each other node, the leaf that holds it."""
        splits = (self.children[:, 0] >= 0) & (self.n_rows >= least_rows)
        kept = np.arange(len(splits)) == 0
        kept[self.children.compress(splits, axis=0)] = True
        # scikit-learn numbers nodes depth first, so a node's descendants come next.
        return splits, (kept & ~splits).cumsum() - 1


@tagged("trees")
@dataclass
class Trees:
    """The splits of one tree after another. A tree with k splits has k + 1 leaves.

    A row goes left if its feature is at most the threshold. A child is a split's
    number within its tree, or −1 − k for that tree's leaf k.
    """

    n_splits: Array  # (trees,)
    features: Array
    thresholds: Array
    missing_go_left: Array
    children: Array  # (splits, 2)

    @classmethod
    def of(cls, forest: Iterable[Nodes], least_rows: int = 0) -> "Trees":
        """Pruned to the splits of at least `least_rows` rows."""
        parts = []
        for tree in forest:
            splits, leaf_of = tree.pruned(least_rows)
            numbers = np.where(splits, splits.cumsum() - 1, ~leaf_of)
            at = np.flatnonzero(splits)
            parts.append(
                cls(
                    splits.sum(keepdims=True),
                    tree.features[at],
                    tree.thresholds[at],
                    tree.missing_go_left[at],
                    compact(numbers[tree.children.take(at, axis=0)]),
                )
            )
        return cls(
            *(np.concatenate([vars(p)[k] for p in parts]) for k in vars(parts[0]))
        )

    def leaves(self, x: Array) -> Array:
        """Each row's leaf in each tree, shape (n, trees), numbered over all trees."""
        # A few trees at a time, so that their splits stay in the cache.
        parts = row_chunks(len(self.n_splits), 16 * len(x))
        return np.vstack([self._leaves(x, trees) for trees in parts]).T

    def _leaves(self, x: Array, trees: slice) -> Array:
        """Shape (trees, n)."""
        n_splits, (n, width) = self.n_splits[trees], x.shape
        roots = (self.n_splits.cumsum() - self.n_splits)[trees]
        n_trees, has_gaps = len(roots), np.isnan(x).any()
        # Every row descends these trees at once. From a leaf it starts again at the
        # root, and `ends` keeps the leaf's negative number.
        found = np.zeros(n_trees * n, int)
        moving = np.flatnonzero(np.repeat(n_splits, n))
        root, row = roots[moving // n], moving % n * width
        at, ends = root.copy(), np.zeros(len(moving), self.children.dtype)
        while len(moving):
            value = x.take(row + self.features.take(at))
            right = value > self.thresholds.take(at)
            if has_gaps:
                right |= np.isnan(value) & ~self.missing_go_left.take(at)
            at += at
            at += right
            child = self.children.take(at)
            np.minimum(ends, child, out=ends)
            np.add(root, np.maximum(child, 0, out=child), out=at)
            # Dropping the rows that have ended costs a copy, so many go together.
            if np.count_nonzero(ends) >= 0.4 * len(moving):
                found[moving], going = ~ends, np.flatnonzero(ends == 0)
                arrays = moving, root, row, at, ends
                moving, root, row, at, ends = (a.take(going) for a in arrays)
        first_leaves = roots + np.arange(len(self.n_splits))[trees]
        return found.reshape(n_trees, n) + first_leaves[:, None]

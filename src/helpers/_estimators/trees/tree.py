"""CART for regression, from scratch."""

from collections import deque
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers._storage.state import Stored, tagged
from helpers._utils.checks import (
    Array,
    check_aligned,
    check_count,
    check_targets,
    check_weights,
)
from helpers._utils.limits import check_table_size

# A deeper tree has so many leaves that they are its rows.
_DEEPEST_WITHOUT_ROWS = 5


@tagged("tree node")
class Node(NamedTuple):
    """A row goes to `left` if x[feature] <= threshold. A leaf has feature −1."""

    mean: Array
    n_rows: int
    feature: int = -1
    threshold: float = np.nan
    gain: float = 0.0
    left: int = -1
    right: int = -1


def best_split(
    X: Array, residuals: Array, weights: Array, min_leaf: int
) -> tuple[int, float, float] | None:
    """The feature, threshold and gain of the split that lowers squared error most.

    The residuals sum to zero, so if those on the left sum to S, those on the right
    sum to −S, and the error falls by ‖S‖² (1/n_left + 1/n_right).
    """
    order = np.argsort(X, axis=0, kind="stable")
    x, w = np.take_along_axis(X, order, axis=0), weights[order]
    left_sum = (residuals * weights[:, None])[order].cumsum(axis=0)[:-1]
    n_left, n_right = w.cumsum(axis=0)[:-1], w[::-1].cumsum(axis=0)[-2::-1]
    gain = (left_sum**2).sum(axis=2) * (1 / n_left + 1 / n_right)

    allowed = x[:-1] < x[1:]
    allowed[: min_leaf - 1] = allowed[len(X) - min_leaf :] = False
    if not allowed.any():
        return None
    gain[~allowed] = -1
    # Gains that differ only by rounding are ties, and the first feature takes a tie.
    feature, i = np.argwhere(gain.max() * (1 - 1e-12) <= gain.T)[0]
    below, above = x[i, feature], x[i + 1, feature]
    middle = below / 2 + above / 2
    # The middle of two neighbouring floats can round up to the upper one.
    return int(feature), float(middle if middle < above else below), gain[i, feature]


@tagged("RegressionTree")
class RegressionTree(Stored, RegressorMixin, BaseEstimator):
    """A regression tree whose leaves predict the mean of their rows.

    Each split is the one that lowers the squared error most. It takes numbers
    only, with none missing. Where no two splits tie, it gives the predictions of
    scikit-learn's ``DecisionTreeRegressor``.

    Parameters
    ----------
    max_depth : int or None
        The most splits on the way from the root to a leaf. None sets no limit.
    min_samples_leaf : int
        The fewest rows that a leaf may hold.

    Attributes
    ----------
    nodes_ : list of named tuples
        The nodes, level by level, with the fields ``mean``, ``n_rows``,
        ``feature`` (−1 in a leaf), ``threshold``, ``gain``, ``left`` and ``right``.
    feature_importances_ : array of shape (n_features,)
        Each feature's share of the reduction in squared error.
    """

    def __init__(self, max_depth: int | None = None, min_samples_leaf: int = 1) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree. ``y`` has shape (n,) or (n, c)."""
        min_leaf = check_count(self.min_samples_leaf, "min_samples_leaf")
        if self.max_depth is not None:
            check_count(self.max_depth, "max_depth", least=0)
        check_table_size(X)
        check_aligned(X, y=y, sample_weight=sample_weight)
        self.__dict__.pop("nodes_", None)  # A failed fit must not keep the old tree.
        X = validate_data(self, X, dtype=np.float64)
        t = check_targets(y, len(X))
        weights = check_weights(sample_weight, len(X))

        nodes: list[Node] = []
        waiting = deque([(np.flatnonzero(weights), 0)])
        while waiting:
            rows, depth = waiting.popleft()
            mean = np.average(t[rows], axis=0, weights=weights[rows])
            split = None
            if depth != self.max_depth and (t[rows] != t[rows[0]]).any():
                split = best_split(X[rows], t[rows] - mean, weights[rows], min_leaf)
            if split is None:
                nodes.append(Node(mean, len(rows)))
                continue
            left = len(nodes) + len(waiting) + 1
            nodes.append(Node(mean, len(rows), *split, left, left + 1))
            goes_left = X[rows, split[0]] <= split[1]
            waiting += [(rows[goes_left], depth + 1), (rows[~goes_left], depth + 1)]
        self.nodes_ = nodes
        is_deep = self.max_depth is None or self.max_depth > _DEEPEST_WITHOUT_ROWS
        self.holds_rows_ = is_deep and min_leaf == 1
        return self

    def apply(self, X: Any) -> Array:
        """The position in ``nodes_`` of each row's leaf."""
        check_is_fitted(self, "nodes_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        _, _, feature, threshold, _, left, right = map(
            np.array, zip(*self.nodes_, strict=True)
        )
        at = np.zeros(len(X), int)
        while len(rows := np.flatnonzero(feature[at] >= 0)):
            node = at[rows]
            goes_left = X[rows, feature[node]] <= threshold[node]
            at[rows] = np.where(goes_left, left[node], right[node])
        return at

    def predict(self, X: Any) -> Array:
        """The mean of each row's leaf, shape (n,) or (n, c)."""
        leaves = self.apply(X)
        means = np.array([node.mean for node in self.nodes_])[leaves]
        return means[:, 0] if means.shape[1] == 1 else means

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the reduction in squared error."""
        check_is_fitted(self, "nodes_")
        gains = np.zeros(self.n_features_in_)
        for node in self.nodes_:
            gains[node.feature] += node.gain  # A leaf's gain is 0.
        return gains / gains.sum() if gains.any() else gains

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

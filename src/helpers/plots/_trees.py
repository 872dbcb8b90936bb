"""A regression tree, and the partition of the plane that it makes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from helpers._estimators.trees.tree import Node, RegressionTree
from helpers._utils.checks import Array
from helpers.plots._style import DATA, LEAF_COLOURS, TRUTH, as_typed, axes_or_new

_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 10.5}


def _nodes(tree: RegressionTree) -> list[Node]:
    if not isinstance(tree, RegressionTree):
        raise TypeError(
            f"Cannot draw a {type(tree).__name__}. Fit a helpers.RegressionTree."
        )
    check_is_fitted(tree)
    if len(tree.nodes_[0].mean) != 1:
        raise ValueError("The tree has several targets. Fit it on one to draw it.")
    return tree.nodes_


def _names(tree: RegressionTree, given: Sequence[str] | None) -> list[str]:
    if given is not None:
        if len(given) != tree.n_features_in_:
            raise ValueError(
                f"There are {len(given)} feature names. Give {tree.n_features_in_}."
            )
        return list(given)
    subscripts = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    plain = [f"x{j + 1}".translate(subscripts) for j in range(tree.n_features_in_)]
    return list(getattr(tree, "feature_names_in_", plain))


def _labels(nodes: list[Node]) -> list[str]:
    """Splits are numbered level by level, and a leaf shows its mean."""
    numbers = np.cumsum([node.feature >= 0 for node in nodes]) - 1
    return [
        f"Split {k}" if node.feature >= 0 else _short(node.mean[0])
        for node, k in zip(nodes, numbers, strict=True)
    ]


def _short(value: float) -> str:
    """Three digits, or every whole one: 26 is "26", but 25.98 is "26.0"."""
    form = ",.0f" if abs(value) >= 99.95 or value == round(value) else "#.3g"
    return format(value, form).replace("-", "−")


def _shades(nodes: list[Node]) -> Any:
    leaves = [node.mean[0] for node in nodes if node.feature < 0]
    return LEAF_COLOURS(Normalize(min(leaves), max(leaves))([n.mean[0] for n in nodes]))


def _positions(nodes: list[Node]) -> dict[int, tuple[float, float]]:
    """Leaves one apart from left to right, and each split above its two children."""
    positions: dict[int, tuple[float, float]] = {}
    leaves = iter(range(len(nodes)))

    def place(i: int, depth: int) -> float:
        node = nodes[i]
        if node.feature < 0:
            x = float(next(leaves))
        else:
            x = (place(node.left, depth + 1) + place(node.right, depth + 1)) / 2
        positions[i] = x, -depth
        return x

    place(0, 0)
    return positions


def _along(ax: Axes, box: Array, share: float) -> Array:
    """The point `share` of the way along a box's diagonal, as the axes show it."""
    low, high = ax.transScale.transform(box)
    return ax.transScale.inverted().transform(low + share * (high - low))


def plot_tree(
    tree: RegressionTree,
    *,
    feature_names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A small tree's questions and leaf means. The answer "yes" leads left.

    The splits' numbers and the leaves' shades match ``plot_partition``.
    """
    nodes, names, ax = _nodes(tree), _names(tree, feature_names), axes_or_new(ax)
    positions, text = _positions(nodes), _CENTRED | as_typed()
    for i, (label, shade) in enumerate(
        zip(_labels(nodes), _shades(nodes), strict=True)
    ):
        node, (x, y) = nodes[i], positions[i]
        if node.feature < 0:
            ax.text(
                x, y, label, bbox={"boxstyle": "round", "fc": shade, "ec": DATA}, **text
            )
            continue
        question = f"{label}\n{names[node.feature]} ≤ {_short(node.threshold)}"
        ax.text(x, y, question, bbox={"fc": "white", "ec": TRUTH, "pad": 3}, **text)
        for child, answer, side in [
            (node.left, "yes ", "right"),
            (node.right, " no", "left"),
        ]:
            x_child, y_child = positions[child]
            ax.plot([x, x_child], [y, y_child], color=DATA, lw=1.2)
            if i == 0:
                ax.text(
                    (x + x_child) / 2, -0.5, answer, ha=side, va="bottom", fontsize=10
                )
    right, bottom = (
        max(x for x, _ in positions.values()),
        min(y for _, y in positions.values()),
    )
    ax.set(xlim=(-0.55, right + 0.55), ylim=(bottom - 0.3, 0.3))
    ax.set_axis_off()
    return ax


def plot_partition(
    tree: RegressionTree,
    X: ArrayLike,
    *,
    feature_names: Sequence[str] | None = None,
    labels: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The boxes that a tree on two features cuts the plane into, over the rows ``X``.

    Each box is shaded by its mean. ``labels`` writes the means and the splits'
    numbers; turn it off for a deep tree. For a skewed feature, pass an ``ax`` whose
    scale is already logarithmic.
    """
    nodes, points = _nodes(tree), np.asarray(X, dtype=float)
    if tree.n_features_in_ != 2:
        raise ValueError(
            f"The tree has {tree.n_features_in_} features. To draw it, fit it on two."
        )
    tree.apply(X)  # Refuses columns other than those the tree was fitted on.
    names, ax = _names(tree, feature_names), axes_or_new(ax)
    corners = np.array([points.min(axis=0), points.max(axis=0)])
    boxes = {0: np.array([_along(ax, corners, -0.02), _along(ax, corners, 1.02)])}
    ax.set(xlim=boxes[0][:, 0], ylim=boxes[0][:, 1])
    for i, (label, shade) in enumerate(
        zip(_labels(nodes), _shades(nodes), strict=True)
    ):
        node, box = nodes[i], boxes[i].copy()
        if node.feature < 0:
            ax.add_patch(
                Rectangle(tuple(box[0]), *(box[1] - box[0]), fc=shade, zorder=0)
            )
            if labels:
                x, y = _along(ax, box, 0.5)
                halo = withStroke(linewidth=4, foreground=shade)
                ax.text(x, y, label, path_effects=[halo], **_CENTRED)
            continue
        box[:, node.feature] = np.clip(node.threshold, *box[:, node.feature])
        boxes[node.left] = np.array([boxes[i][0], box[1]])
        boxes[node.right] = np.array([box[0], boxes[i][1]])
        ax.plot(*box.T, color=TRUTH, lw=1.3 if labels else 0.4)
        if labels:
            # Off the middle of the line, where the neighbouring means stand.
            x, y = _along(ax, box, 0.78)
            ax.text(
                x,
                y,
                label,
                rotation=0 if node.feature else 90,
                bbox={"fc": "white", "ec": "none", "pad": 1},
                **_CENTRED,
            )
    ax.scatter(points[:, 0], points[:, 1], s=6, color=DATA, alpha=0.45, linewidths=0)
    ax.set_xlabel(names[0], **as_typed())
    ax.set_ylabel(names[1], **as_typed())
    return ax

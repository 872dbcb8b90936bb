"""Set rows aside to judge a model by, keeping each group of rows on one side."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks

# More rows than this judge a model no better, and are missed in training.
MOST_HELD_OUT = 4096
# Fewer than this are too few to judge by.
_ENOUGH_HELD_OUT = 12


class Split(NamedTuple):
    """The positions of the rows on each side."""

    training: Array
    held_out: Array


def hold_out(
    groups: Array,
    share: float,
    n_splits: int,
    rng: np.random.Generator,
    most: int | None = None,
    overlap: int = 1,
) -> list[Split]:
    """Different splits, each side shuffled. If no row can be spared, all are on both.

    Groups are held out in the order of their numbers. So models that are given the same
    numbers hold out the same rows, and a blend can compare them there.

    Each split holds out `share` of the rows, or up to twice that on a small table.
    About `overlap` splits, but never all of them, share each held-out row.
    """
    wanted = share * len(groups)
    wanted = max(wanted, min(2 * wanted, _ENOUGH_HELD_OUT))
    n_held = min(int(wanted), most or MOST_HELD_OUT)
    order = rng.permutation(len(groups)).astype(np.int32)
    numbers = groups[order]
    # Split k holds out consecutive sorted group numbers, from position k × stride.
    queue = np.sort(numbers)
    stride = -(-n_held // max(min(overlap, n_splits - 1), 1))
    # A shorter stride than a group would keep that group from every split's training.
    stride = max(stride, min(np.bincount(groups).max(), n_held))
    splits = []
    for k in range(n_splits):
        chosen = np.roll(queue[: n_splits * stride], -k * stride)[:n_held]
        held = np.isin(numbers, chosen)
        if held.all():  # The rows touch every group, so hold out just one, if any.
            held = (numbers == chosen[0]) & (queue[0] < queue[-1])
        splits.append(Split(order[~held], order[held] if held.any() else order))
    return splits


class HeldOut(NamedTuple):
    """What a model predicted for training rows while it was not fitted on them."""

    rows: Array  # their positions
    gaussians: Gaussians

    @classmethod
    def join(cls, parts: Iterable["HeldOut"]) -> "HeldOut":
        """All the parts' rows, sorted. A row in several keeps its first prediction."""
        positions, gaussians = zip(*parts, strict=True)
        rows, first = np.unique(np.concatenate(positions), return_index=True)
        return cls(rows, Gaussians.join(gaussians).take(first))

    @classmethod
    def of_ensemble(
        cls, held_out: Sequence[Array], predict: Callable[[Array], Gaussians]
    ) -> "HeldOut":
        """Each row from those members of an equal ensemble that held it out.

        `held_out` has each member's rows, and `predict` gives all members' components.
        """
        rows = np.unique(np.concatenate(held_out))
        whole = Gaussians.join(predict(rows[k]) for k in row_chunks(len(rows), 256))
        unseen = np.column_stack([np.isin(rows, own) for own in held_out])
        shares = unseen * len(held_out) / unseen.sum(axis=1, keepdims=True)
        m = whole.weights.shape[1] // len(held_out)
        weights = whole.weights * shares.repeat(m, axis=1)
        return cls(rows, whole._replace(weights=weights))

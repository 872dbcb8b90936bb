"""Which rows are held out together.

Early stopping, widths, a blend's weights and every score trust held-out rows. A row
whose near copy was trained on would flatter the model. So rows go together if the user
says so, if they are copies, or if they are neighbours in time.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from helpers._tables.schema import Table
from helpers._utils.checks import Array

# With fewer groups than this, too few are held out to judge a model by.
_FEWEST_GROUPS = 10
# Rows in time order are cut into this many blocks, or more if those would be too long.
_N_BLOCKS, _MOST_ROWS_A_BLOCK = 30, 1000
# Repeats are copies if chance would repeat the row less often than this.
_CHANCE_REPEATS = 0.5
# A weight is a frequency if chance would give the row at least this share of it.
_CHANCE_SHARE = 0.1
_MOST_PIECES = 20_000


def check_groups(groups: ArrayLike | None, n_rows: int) -> Array:
    """Each row's group, numbered from 0. Without groups, each row is its own."""
    if groups is None:
        return np.arange(n_rows)
    labels = np.asarray(groups)
    if labels.shape != (n_rows,) or pd.isna(labels).any():
        raise ValueError(
            f"groups must give a label to each of the {n_rows} rows, with none "
            "missing. Give a row that has no group a label of its own."
        )
    numbers = pd.factorize(labels)[0]
    if not numbers.any():
        raise ValueError(
            "All rows are in one group, so none can be held out. Leave groups out."
        )
    return numbers


def with_copies(groups: Array, values: Array, targets: Array) -> Array:
    """`groups`, joined wherever rows are exact copies in features and target.

    In a table with few distinct values, rows repeat by chance and are no copies. That
    shows where most rows with the same features have other targets, or where the
    product of a row's cells' shares of their columns is not small. A column that
    differs in every row, as an ID does, is passed over.
    """
    if not len(_repeats(targets.T, len(groups))[0]):
        return groups
    features = [column for column in values.T if not pd.Index(column).is_unique]
    same_features, _ = _repeats(features, len(groups))
    columns = [*targets.T, *features]
    repeated, kinds = _repeats(columns, len(groups))
    if 2 * len(repeated) <= len(same_features):
        return groups

    expected = np.full(len(repeated), float(len(groups)))
    for column in columns:
        cells = pd.factorize(column, use_na_sentinel=False)[0]
        expected *= np.bincount(cells)[cells[repeated]] / len(groups)
    is_copy = expected < _CHANCE_REPEATS
    copies = np.arange(len(groups))
    copies[repeated[is_copy]] = len(groups) + kinds[is_copy]
    return _joined(groups, copies)


def n_pieces(table: Table, targets: Array, weights: Array) -> Array:
    """Into how many rows each row of a frequency table is split; else 1. Shape (n,).

    Such a row stands for many cases, and held out whole it would leave its features
    without their usual target. It shows in that its values are so common in the other
    rows that chance would repeat it about as often as its weight says.
    """
    if not np.ptp(weights):
        return np.ones(len(weights), int)
    expected = np.full(len(weights), weights.sum())
    # Having a label to itself does not make a row unusual.
    is_label = [False] * targets.shape[1] + [
        c.kind == "text" for c in table.schema.columns
    ]
    for column, counts_itself in zip(
        [*targets.T, *table.values.T], is_label, strict=True
    ):
        cells = pd.factorize(column, use_na_sentinel=False)[0]
        alike = np.bincount(cells, weights)[cells] - (0 if counts_itself else weights)
        expected *= alike / weights.sum()
    is_frequent = expected > _CHANCE_SHARE * weights
    unit = max(weights.min(), weights[is_frequent].sum() / _MOST_PIECES)
    return np.where(is_frequent, np.maximum(np.round(weights / unit), 1), 1).astype(int)


def with_neighbours(groups: Array, time: Array | None) -> Array:
    """`groups`, joined into blocks of time. Rows of one time share a block."""
    if time is None:
        return groups
    n_blocks = max(_N_BLOCKS, len(time) // _MOST_ROWS_A_BLOCK)
    edges = np.quantile(time, np.arange(1, n_blocks) / n_blocks)
    return _joined(groups, np.searchsorted(edges, time))


def shuffled(groups: Array, rng: np.random.Generator) -> Array:
    """The same groups, numbered in random order."""
    return rng.permutation(groups.max() + 1)[groups]


def _repeats(columns: Iterable[Array], n_rows: int) -> tuple[Array, Array]:
    """The rows that equal another in all these columns, and a label for their value."""
    rows, kinds = np.arange(n_rows), np.zeros(n_rows, int)
    for column in columns:  # Most tables have no repeats left after a column or two.
        cells = pd.factorize(column[rows], use_na_sentinel=False)[0]
        kinds = pd.factorize(kinds * n_rows + cells)[0]
        recurs = np.bincount(kinds)[kinds] > 1
        rows, kinds = rows[recurs], kinds[recurs]
    return rows, kinds


def _joined(groups: Array, others: Array) -> Array:
    """Rows go together if either grouping says so, unless too few groups are left.

    That happens where each group runs through all of time, as a shop's sales do.
    """
    n_groups = groups.max() + 1
    size = n_groups + others.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, n_groups + others)), (size, size))
    joined = pd.factorize(connected_components(links, directed=False)[1][groups])[0]
    sizes = np.bincount(joined)
    is_usable = len(sizes) >= _FEWEST_GROUPS and sizes.max() < len(groups) / 2
    return joined if is_usable else groups

"""What the training rows were like, so that a new row can be set against them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from helpers._preprocessing.clusters import Clusters
from helpers._preprocessing.sentinels import find_sentinel
from helpers._storage.state import tagged
from helpers._tables.schema import Table
from helpers._utils.checks import Array

# From fewer rows than this, a model does not learn what an unknown value means.
ENOUGH_UNKNOWN = 20
_N_IMPUTATIONS = 16


@tagged("training summary")
@dataclass
class TrainingSummary:
    """Statistics of each column by itself, and the clusters of the numbers.

    Attributes
    ----------
    typical, low, high, spread, n_unknown, is_text : arrays of shape (columns,)
        `typical` is the median, or the commonest level. `n_unknown` counts the missing
        numbers, or the rows whose label no other row has.
    imputations : array of shape (16, columns)
        Evenly spaced quantiles of each column, shuffled apart from the others.
    clusters : Clusters or None
        Where the columns of numbers lie together.
    sentinels : dict
        By column, a value such as −999, which the statistics of its range leave out.
    """

    typical: Array
    low: Array
    high: Array
    spread: Array
    n_unknown: Array
    is_text: Array
    imputations: Array
    clusters: Clusters | None = None
    sentinels: dict[int, float] = field(default_factory=dict)

    @classmethod
    def learn(cls, table: Table, exposure: int | None = None) -> "TrainingSummary":
        """From the rows that a model is fitted on. No `exposure` is unfamiliar."""
        is_text = np.array([c.kind == "text" for c in table.schema.columns])
        typical, low, high, spread = np.full((4, len(is_text)), np.nan)
        n_unknown = np.full(len(is_text), np.inf)
        levels = (np.arange(_N_IMPUTATIONS) + 0.5) / _N_IMPUTATIONS
        quantiles = np.full((_N_IMPUTATIONS, len(is_text)), np.nan)
        sentinels = {}
        for j in range(len(is_text)):
            known = table.values[~np.isnan(table.values[:, j]), j].astype(float)
            if is_text[j]:
                counts = np.r_[table.level_counts(j), 0]
                typical[j] = counts.argmax() if counts.any() else -1
                n_unknown[j] = len(table) - counts.sum()
                quantiles[:, j] = np.quantile(known, levels, method="nearest")
            elif len(known):
                n_unknown[j] = len(table) - len(known)
                if (sentinel := find_sentinel(known)) is not None:
                    sentinels[j], known = sentinel, known[known != sentinel]
                found = np.quantile(known, [0, 0.5, 1, *levels])
                low[j], typical[j], high[j] = found[:3]
                quantiles[:, j] = found[3:]
                spread[j] = known.std()
        if exposure is not None:
            low[exposure] = high[exposure] = np.nan
            table = Table(
                table.schema, table.values * (np.arange(len(low)) != exposure)
            )
        imputations = np.random.default_rng(0).permuted(quantiles, axis=0)
        return cls(
            typical,
            low,
            high,
            spread,
            n_unknown,
            is_text,
            imputations,
            Clusters.learn(table),
            sentinels,
        )

    def is_unseen_level(self, values: Array) -> Array:
        """Where a cell holds a level that no training row had, or only one."""
        return self.is_text & (values < 0)

    def is_newly_missing(self, values: Array) -> Array:
        """Where a cell is empty, in a column that had no empty cell."""
        return np.isnan(values) & (self.is_text | (self.n_unknown == 0))

    def is_unknown(self, values: Array) -> Array:
        """Missing values and unseen levels that the model had no chance to learn."""
        cells = np.isnan(values) | self.is_unseen_level(values)
        return cells & (self.n_unknown < ENOUGH_UNKNOWN)

    def is_far(self, values: Array) -> Array:
        """Half the training range beyond it, or well under a least positive value.

        The second is how a smaller unit shows, such as m² for square feet.
        """
        margin = (self.high - self.low) / 2
        floor = np.where(self.low > self.spread / 3, self.low / 1.5, -np.inf)
        floor = np.maximum(floor, self.low - margin)
        cells = ~self.is_text & ((values < floor) | (values > self.high + margin))
        for j, sentinel in self.sentinels.items():
            cells[:, j] &= values[:, j] != sentinel
        return cells

    def is_odd_together(self, values: Array) -> Array:
        """Two cells in each row that is unlike the training rows, with no cell far."""
        if self.clusters is None:
            return np.zeros(values.shape, bool)
        cells = self.clusters.is_outside(values)
        rows = np.flatnonzero(cells.any(axis=1))
        cells[rows] &= ~self.is_far(values[rows]).any(axis=1, keepdims=True)
        return cells

    def imputed(self, values: Array) -> Array:
        """These rows, with the typical value in each newly missing cell."""
        missing = self.is_newly_missing(values)
        return np.where(missing, self.typical, values) if missing.any() else values

    def alternatives(self, values: Array) -> Iterator[Array]:
        """These rows, with their unknown cells taken from each imputation in turn."""
        unknown = self.is_unknown(values)
        return (np.where(unknown, row, values) for row in self.imputations)

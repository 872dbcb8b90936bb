"""Where the training rows lie, to tell a row whose values never came together."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.spatial.distance import cdist

from helpers._preprocessing.scaling import Scale, soft_clip
from helpers._storage.state import tagged
from helpers._tables.schema import Table
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks

_FEWEST_ROWS, _MOST_CLUSTERED, _MOST_ROWS = 200, 2000, 20_000
_FEWEST_VALUES, _MOST_COLUMNS = 5, 30
_ROWS_A_CLUSTER, _MOST_CLUSTERS = 20, 128
# The mean of fewer rows would say too much of each.
_SMALLEST_CLUSTER = 5
# A ball reaches past its rows by these shares of its own radius and of the usual one.
_OWN_MARGIN, _USUAL_MARGIN = 0.5, 0.5


@tagged("clusters")
@dataclass
class Clusters:
    """Balls that cover the training rows' numbers, once those are decorrelated."""

    columns: Array
    scale: Scale
    whitener: Array  # (columns, columns)
    centres: Array  # (clusters, columns)
    reach: Array  # (clusters,), a little beyond each one's furthest row

    @classmethod
    def learn(cls, table: Table) -> "Clusters | None":
        """By k-means. None if there are too few rows, or too few or many columns."""
        rng = np.random.default_rng(0)
        is_number = [column.kind == "number" for column in table.schema.columns]
        columns = np.flatnonzero(is_number)
        if not 2 <= len(columns) <= _MOST_COLUMNS:
            return None
        rows = rng.choice(len(table), min(len(table), _MOST_ROWS), replace=False)
        x = table.values[rows][:, columns].astype(float)
        varies = [len(np.unique(own)) >= _FEWEST_VALUES for own in x.T]
        columns, x = columns[varies], x[:, varies]
        x = x[~np.isnan(x).any(axis=1)]
        if len(columns) < 2 or len(x) < _FEWEST_ROWS:
            return None

        scale = Scale.learn(x)
        z = soft_clip(scale.standardise(x))
        # A little is added, since a column may be a function of the others.
        covariance = np.cov(z.T) + 0.01 * np.eye(len(columns))
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        z = z @ whitener.T
        n_clusters = min(len(z) // _ROWS_A_CLUSTER, _MOST_CLUSTERS)
        centres, _ = kmeans(z[:_MOST_CLUSTERED], z[:n_clusters], thresh=1e-2)
        labels, _ = vq(z[:_MOST_CLUSTERED], centres)
        centres = centres[
            np.bincount(labels, minlength=len(centres)) >= _SMALLEST_CLUSTER
        ]
        labels, distances = vq(z, centres)
        radii = np.zeros(len(centres))
        np.maximum.at(radii, labels, distances)
        reach = (1 + _OWN_MARGIN) * radii + _USUAL_MARGIN * np.median(radii)
        return cls(columns, scale, whitener, centres, reach)

    def is_outside(self, values: Array) -> Array:
        """In each row that lies in no ball, the two cells that put it furthest off."""
        cells = np.zeros(values.shape, bool)
        for rows in row_chunks(len(values), len(self.centres)):
            z = soft_clip(self.scale.standardise(values[rows][:, self.columns]))
            white = z @ self.whitener.T
            excess = cdist(white, self.centres) - self.reach
            outside = np.flatnonzero(excess.min(axis=1) > 1e-6)
            if len(outside):
                offsets = white[outside] - self.centres[excess[outside].argmin(axis=1)]
                worst = np.argsort(-np.abs(offsets @ self.whitener), axis=1)[:, :2]
                cells[rows][outside[:, None], self.columns[worst]] = True
        return cells

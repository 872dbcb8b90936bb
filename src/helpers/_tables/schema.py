"""What a table's columns hold, decided once, and any table read by that decision."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import narwhals
import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from helpers._storage.state import tagged
from helpers._tables.columns import Column
from helpers._utils.checks import Array
from helpers._utils.extras import require
from helpers._utils.limits import check_table_size


@tagged("schema")
@dataclass
class Schema:
    """A table's columns. `from_frame` says whether they came with names."""

    columns: list[Column]
    from_frame: bool

    @property
    def names(self) -> list[Any]:
        """The columns' names."""
        return [column.name for column in self.columns]

    def in_order(self, X: Any) -> Any:
        """A DataFrame's columns are matched by name, so their order does not matter."""
        if not (self.from_frame and isinstance(X, pd.DataFrame)):
            return X
        if X.columns.tolist() == self.names:
            return X
        same = X.columns.is_unique and X.shape[1] == len(self.columns)
        return X[self.names] if same and set(X) == set(self.names) else X

    def read(self, X: Any) -> "Table":
        """X as numbers. It is `in_order`, and has been through `check_features`."""
        if not isinstance(X, pd.DataFrame):
            if any(column.kind != "number" for column in self.columns):
                raise ValueError(
                    "The model was fitted on a DataFrame with text or dates. "
                    f"Pass a DataFrame with the columns {self.names}."
                )
            return Table(self, X)
        if self.from_frame and X.columns.tolist() != self.names:
            raise ValueError(
                f"X has the columns {list(X.columns)}, but the model was fitted on "
                f"{self.names}. Select the same columns, in the same order."
            )
        return Table(self, self._values(X), X if self.from_frame else None)

    def without_levels(self, dropped: dict[int, Array]) -> "Schema":
        """The same columns, less the levels at these positions, by column."""
        columns = list(self.columns)
        for j, positions in dropped.items():
            levels = np.delete(np.array(columns[j].levels, object), positions)
            columns[j] = replace(columns[j], levels=levels.tolist())
        return Schema(columns, self.from_frame)

    def _values(self, X: pd.DataFrame) -> Array:
        # Taking a DataFrame apart costs more than a network's prediction for a row.
        if all(map(Column.takes_as_is, self.columns, X.dtypes.tolist())):
            values = np.asfortranarray(X.to_numpy(float, copy=True))
            if not np.isinf(values).any():
                return values
        values = np.empty(X.shape, order="F")
        for j, (_, cells) in enumerate(X.items()):
            values[:, j] = self.columns[j].read(cells)
        return values


@dataclass
class Table:
    """Rows that a schema has read. Our estimators take one in place of X."""

    schema: Schema
    values: Array  # (n, columns)
    source: pd.DataFrame | None = None

    @classmethod
    def learn(cls, X: Any) -> "Table":
        """Decide what each column of X holds, and read it."""
        if isinstance(X, Table):
            return X
        X = check_features(X)
        if isinstance(X, pd.DataFrame):
            return Schema([Column.learn(c) for _, c in X.items()], True).read(X)
        columns = [Column(f"x{j}", "number") for j in range(X.shape[1])]
        return cls(Schema(columns, False), X)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Table":
        if isinstance(rows, slice) and range(len(self))[rows] == range(len(self)):
            return self
        source = None if self.source is None else self.source.iloc[rows]
        return Table(self.schema, self.values[rows], source)

    def level_counts(self, j: int) -> Array:
        """How many rows have each level of the text column j."""
        known = self.values[self.values[:, j] >= 0, j].astype(int)
        return np.bincount(known, minlength=len(self.schema.columns[j].levels))

    def under(self, schema: Schema) -> "Table | None":
        """The same rows as `schema` reads them, if it differs only in its levels."""
        if schema == self.schema:
            return self
        both = self.schema.columns, schema.columns
        bare = [[replace(c, levels=[]) for c in columns] for columns in both]
        if bare[0] != bare[1] or schema.from_frame != self.schema.from_frame:
            return None
        values = self.values.copy(order="F")
        for j, (old, new) in enumerate(zip(*both, strict=True)):
            if old.levels != new.levels:
                known = values[:, j] >= 0
                positions = pd.Index(new.levels, object).get_indexer(old.levels)
                values[known, j] = positions[values[known, j].astype(int)]
        return Table(schema, values, self.source)

    def plain(self) -> Any:
        """An array or a DataFrame, for an estimator that is not ours.

        Text becomes categories or dates, since a column's kind must not depend on
        which of its rows that estimator happens to get.
        """
        if not self.schema.from_frame:
            return self.values
        if self.source is None:
            return pd.DataFrame(self.values, columns=self.schema.names)
        frame = self.source.copy(deep=False)
        for j, (_, cells) in enumerate(self.source.items()):
            if (column := self.schema.columns[j]).kind == "text":
                frame.isetitem(j, cells.astype("category"))
            elif cells.dtype.kind in "OU":
                frame.isetitem(j, column.convert(cells)[0])
        return frame


def as_pandas(X: Any) -> Any:
    """Dicts, or a polars or an Arrow table, as a DataFrame; anything else as it is."""
    if isinstance(X, Mapping) and not issparse(X):
        is_one_row = not any(map(pd.api.types.is_list_like, X.values()))
        return pd.DataFrame([X] if is_one_row else X)
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        return pd.DataFrame(X)
    if isinstance(X, pd.DataFrame) or not narwhals.dependencies.is_into_dataframe(X):
        return X
    require("pyarrow", "A table that is not pandas'")
    return narwhals.from_native(X, eager_only=True).to_pandas()


def check_features(X: Any) -> Any:
    """A DataFrame or a matrix of floats, within the limits and not empty."""
    check_table_size(X)
    X = X.toarray() if issparse(X) else as_pandas(X)
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise ValueError(
                f"X has shape {X.shape}. Give at least a row and a column."
            )
        return X
    try:
        floats = [np.float64, np.float32]
        return check_array(
            X, dtype=floats, ensure_all_finite="allow-nan", input_name="X"
        )
    except (TypeError, ValueError) as error:
        if not re.search("could not convert string|not 'Timestamp'", str(error)):
            raise
        raise ValueError(
            f"X holds text or dates ({error}). Pass a pandas DataFrame, whose text "
            "columns are read as categories. After a step of a pipeline, call "
            "set_output(transform='pandas') on that step."
        ) from None

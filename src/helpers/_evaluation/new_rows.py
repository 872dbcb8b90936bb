"""What is unfamiliar in new rows, and what each of their cells does to a prediction."""

from typing import Any

import numpy as np
import pandas as pd

from helpers._distributions.mixture import observations_in
from helpers._distributions.scalar.wrapped import arc
from helpers._estimators.any_model import innermost
from helpers._estimators.base import DensityRegressor
from helpers._estimators.training_rows.rows import read_rows
from helpers._preprocessing.unfamiliar import unfamiliar
from helpers._tables.schema import Table
from helpers._utils.checks import Array, check_share
from helpers._utils.chunks import row_chunks


def _read(model: Any, X: Any) -> tuple[DensityRegressor, Table]:
    """The density model within `model`, and X as that model reads it."""
    model, X = innermost(model, X)
    if not isinstance(model, DensityRegressor):
        raise TypeError(
            f"{type(model).__name__} keeps no record of its training rows. Put it in a "
            "MixtureBlend, which does."
        )
    return model, read_rows(model, X)


def _cells(table: Table, rows: Array, columns: Array) -> pd.DataFrame:
    """A line for each of these cells: its row's label, its column and its value."""
    given = pd.DataFrame(table.values) if table.source is None else table.source
    values = np.empty(len(rows), object)
    for j in np.unique(columns):
        values[columns == j] = given.iloc[rows[columns == j], j].astype(object)
    names = pd.Series(table.schema.names).iloc[columns].array
    return pd.DataFrame({"row": [*given.index[rows]], "column": names, "value": values})


def check_rows(model: Any, X: Any) -> pd.DataFrame:
    """The cells of ``X`` that are unlike anything that ``model`` was fitted on.

    Prediction gives one warning that sums these up. In a pipeline, the columns are
    those that its last step gets.

    Returns
    -------
    DataFrame
        One line for each such cell: its ``row`` (the label in ``X``), ``column`` and
        ``value``, and the ``problem``. That is an unseen value, a gap where training
        had none, or a number or date far outside the training range. Far is half that
        range beyond it, or under two thirds of a least value that is clearly above 0.
        Any other date outside the training dates is listed too, with no warning.
        Or it is an unfamiliar combination: no training row had such numbers together,
        and the two that are most to blame are listed. That check needs 200 complete
        training rows, and at most 30 columns of numbers.
    """
    model, table = _read(model, X)
    found = unfamiliar(table, model.summary_)
    rows, columns, kinds = np.nonzero(np.dstack(list(found.values())))
    return _cells(table, rows, columns).assign(problem=np.array(list(found))[kinds])


def explain(model: Any, X: Any, level: float = 0.9) -> pd.DataFrame:
    """What each cell of ``X`` does to its row's median, and to its interval's width.

    Each column in turn is made typical: its median in training, or its commonest value.
    The effects need not add up, and they describe the model, not causes.

    Returns
    -------
    DataFrame
        One line for each cell: its ``row``, ``column`` and ``value``; then ``median``
        and ``width``, each as it is less what it would be with the typical value. The
        width is that of the central interval at ``level``.
    """
    model, table = _read(model, X)
    if np.isnan(model.summary_.typical).all():
        raise ValueError("This model holds no typical values. Fit it again.")
    n, width = table.values.shape
    level = check_share(level, "level")
    # Each row comes with each column made typical in turn, and then as it is.
    changed = np.eye(width + 1, width, dtype=bool)
    parts = []
    for rows in row_chunks(n, changed.size):
        values = np.where(changed, model.summary_.typical, table.values[rows, None])
        d = model.predict_distribution(Table(table.schema, values.reshape(-1, width)))
        low, high = d.interval(level)
        period = observations_in(d)[0].period
        if period:  # A circle has no median, so the circular mean stands for it.
            found = np.c_[d.mean(), (high - low) % period]
        else:
            found = np.c_[d.ppf(0.5), high - low]
        found = found.reshape(-1, width + 1, 2)
        parts.append(found[:, -1:] - found[:, :-1])
    median, spread = np.concatenate(parts).reshape(-1, 2).T
    cells = _cells(table, *np.divmod(np.arange(n * width), width))
    return cells.assign(median=arc(median, period), width=spread)

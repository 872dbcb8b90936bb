"""What is unfamiliar in new rows, and what each of their cells does to a prediction."""

from typing import Any

import numpy as np
import pandas as pd

from helpers._estimators.any_model import Unwrapped, density_within
from helpers._estimators.base import DensityRegressor
from helpers._estimators.training_rows.rows import read_rows
from helpers._evaluation.summaries import Summaries
from helpers._preprocessing.unfamiliar import unfamiliar
from helpers._tables.schema import Table, as_pandas
from helpers._utils.checks import Array, check_share
from helpers._utils.chunks import row_chunks


def _read(model: Any, X: Any) -> tuple[Unwrapped, Table, pd.DataFrame]:
    """The density model within `model`, X as it reads it, and those cells to show.

    Behind a pipeline, a column that keeps its name is shown as X has it.
    """
    inner, X = density_within(model), as_pandas(X)
    if not isinstance(inner.estimator, DensityRegressor):
        raise TypeError(
            f"{type(inner.estimator).__name__} keeps no record of its training rows. "
            "Put it in a MixtureBlend, which does."
        )
    table = read_rows(inner.estimator, inner.features(X))
    shown = pd.DataFrame(table.values) if table.source is None else table.source
    names = table.schema.names
    if inner.steps:
        given = list(X.columns) if isinstance(X, pd.DataFrame) else None
        names = inner.feature_names(given) or names
        shown = shown.set_axis(X.index if given else shown.index)
        for j, name in enumerate(names):
            if name in (given or []):
                shown.isetitem(j, X[name].array)
    return inner._replace(steps=[]), table, shown.set_axis(names, axis=1)


def _cells(shown: pd.DataFrame, rows: Array, columns: Array) -> pd.DataFrame:
    """A line for each of these cells: its row's label, its column and its value."""
    values = np.empty(len(rows), object)
    for j in np.unique(columns):
        values[columns == j] = shown.iloc[rows[columns == j], j].astype(object)
    names = pd.Series(list(shown.columns)).iloc[columns].array
    return pd.DataFrame({"row": [*shown.index[rows]], "column": names, "value": values})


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
    inner, table, shown = _read(model, X)
    found = unfamiliar(table, inner.estimator.summary_)
    rows, columns, kinds = np.nonzero(np.dstack(list(found.values())))
    return _cells(shown, rows, columns).assign(problem=np.array(list(found))[kinds])


def explain(
    model: Any, X: Any, level: float = 0.9, *, target: Any = None
) -> pd.DataFrame:
    """What each cell of ``X`` does to its row's median, and to its interval's width.

    Each column in turn is made typical: its median in training, or its commonest value.
    The effects need not add up, and they describe the model, not causes. In a pipeline,
    the columns are those that its last step gets. If the model has several targets,
    ``target`` gives the name or position of one.

    Returns
    -------
    DataFrame
        One line for each cell: its ``row``, ``column`` and ``value``; then ``median``
        and ``width``, each as it is less what it would be with the typical value. The
        width is that of the central interval at ``level``.
    """
    inner, table, shown = _read(model, X)
    if np.isnan(typical := inner.estimator.summary_.typical).all():
        raise ValueError("This model holds no typical values. Fit it again.")
    n, width = table.values.shape
    level = check_share(level, "level")
    # Each row comes with each column made typical in turn, and then as it is.
    changed = np.eye(width + 1, width, dtype=bool)
    parts = []
    for rows in row_chunks(n, changed.size):
        values = np.where(changed, typical, table.values[rows, None])
        made = Table(table.schema, values.reshape(-1, width))
        found = Summaries(inner, made, level, target)
        medians, widths = np.reshape(
            [found.median(), found.width()], (2, -1, width + 1)
        )
        moves = found.difference(medians[:, -1:], medians[:, :-1])
        parts.append(np.c_[moves.ravel(), (widths[:, -1:] - widths[:, :-1]).ravel()])
    median, spread = np.concatenate(parts).T
    cells = _cells(shown, *np.divmod(np.arange(n * width), width))
    return cells.assign(median=median, width=spread)

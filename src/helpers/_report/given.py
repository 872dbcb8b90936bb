"""A report's table, read and checked before anything is fitted."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers._estimators.training_rows.rows import Rows
from helpers._estimators.training_rows.time import check_time, run_through_time
from helpers._evaluation.folds import scores_the_future
from helpers._report.predictions import as_given, rows_in_file
from helpers._report.time_order import counted_time
from helpers._tables.amounts import split_bounds
from helpers._tables.cells import Cells, index_columns, read_cells
from helpers._tables.columns import Column
from helpers._tables.convert import convert_cells
from helpers._tables.prepare_table import find_column, prepare_table
from helpers._tables.schema import as_pandas
from helpers._utils.checks import Array, check_aligned

_FEWEST_ROWS, _FEWEST_GROUPS = 30, 6


class Given(NamedTuple):
    """`units` are by column."""

    rows: Rows
    y: pd.Series
    forward: bool  # whether later rows are to be scored from earlier ones
    cells: pd.DataFrame  # of those rows, as they will be written back
    in_file: Array | None  # their numbers in a spreadsheet
    notes: list[str]
    units: dict[Any, str]
    source: Path | None
    options: dict[str, Any]


def read_given(
    table: Any, target: Any, options: dict[str, Any], exposure: Any = None, **roles: Any
) -> Given:
    """`roles` are groups, time and censored: each None, a name, or a value a row."""
    options = dict(options)
    keep_case, source = options.pop("keep_case", False), None
    if isinstance(table, str | PathLike):
        source = Path(table).expanduser().absolute()
        read = read_cells(source, options)
    else:
        read = Cells(as_pandas(table), options)
    table = convert_cells(read) if read.needs_converting else read.table
    cells = as_given(read, table)
    table = table.drop(columns=index_columns(read)).reset_index(drop=True)
    notes = [f"The table has {len(table):,} rows and {table.shape[1]:,} columns."]

    columns: dict[str, Any] = {}
    for role, value in roles.items():
        if np.ndim(value):
            check_aligned(read.table, **{role: value})
            columns[role] = pd.Series(np.asarray(value))
            if len(value) != len(table):
                raise ValueError(
                    f"{role} must name a column, or give a value for each of the "
                    f"{len(table)} rows."
                )
        elif value is not None:
            columns[role] = table[find_column(table, value, role)]
    if (marks := columns.get("censored")) is not None and marks.name is not None:
        table = table.drop(columns=marks.name)
        notes.append(f"'{marks.name}' marks the rows whose target is only a bound.")
    named = None if np.ndim(roles["groups"]) else roles["groups"]
    X, y, _, remarks = prepare_table(table, target, groups=named, keep_case=keep_case)
    columns = {role: column[y.index] for role, column in columns.items()}
    if exposure is not None:
        exposure = find_column(table, exposure, "exposure")
        X[exposure] = convert_cells(Cells(table.loc[y.index, [exposure]]))[exposure]
        remarks = [r for r in remarks if not r.startswith(f"Left out '{exposure}'")]
        remarks.append(f"Each count's mean is in proportion to '{exposure}'.")
        if n_none := (is_none := ((X[exposure] == 0) & (y == 0)).to_numpy()).sum():
            remarks.append(f"Left out {n_none:,} of the rows, which have no exposure.")
            X, y = X[~is_none], y[~is_none]
            columns = {role: column[y.index] for role, column in columns.items()}
    others = table.loc[y.index].drop(columns=y.name)
    rows = Rows.check(X, y, exposure=exposure, **columns)
    forward = scores_the_future(1, rows, columns.get("time"))
    is_series = forward and "time" not in columns
    if rows.time is None and (time := counted_time(others, rows.y)) is not None:
        columns["time"], forward, is_series = time, True, True
        notes.append(f"'{time.name}' was taken for the time.")
    if added := _time_and_series(columns, X, rows):
        for name, column in added.items():
            X[name] = column
        remarks = [
            r
            for r in remarks
            if not r.startswith(tuple(f"Left out '{k}'" for k in added))
        ]
    rows = (
        Rows.check(X, y, exposure=exposure, **columns) if added or is_series else rows
    )
    if len(rows) < _FEWEST_ROWS:
        raise ValueError(
            f"Only {len(y)} rows have a target. A report needs at least {_FEWEST_ROWS}."
        )
    if rows.n_groups < _FEWEST_GROUPS:
        raise ValueError(
            f"There are only {rows.n_groups} groups, and a report needs at least "
            f"{_FEWEST_GROUPS}. Give a column that labels near copies, or none."
        )
    if is_series:
        notes.append(
            "The rows are a series in time, so the model is scored on its future."
        )
    notes += [*remarks, f"The features are {', '.join(repr(str(name)) for name in X)}."]
    target_column = Column.learn(split_bounds(table[y.name])[0])
    units = {
        column.name: _unit(column, table, read.units)
        for column in [*rows.table.schema.columns, target_column]
    }
    cells, in_file = cells.iloc[y.index], rows_in_file(read)
    in_file = None if in_file is None else in_file[y.index]
    y = pd.Series(rows.y, cells.index, name=y.name)
    return Given(rows, y, forward, cells, in_file, notes, units, source, options)


def _time_and_series(
    roles: dict[str, pd.Series], X: pd.DataFrame, rows: Rows
) -> dict[Any, pd.Series]:
    """The columns that a forecast needs, if `prepare_table` has left them out.

    That is the time, and groups that run through it, since those are series.
    """
    needed, time = [], rows.time
    if "time" in roles:
        needed, time = [roles["time"]], check_time(roles["time"], len(X))
    if "groups" in roles and time is not None and run_through_time(rows.groups, time):
        needed.append(roles["groups"].astype("category"))
    return {c.name: c for c in needed if c.name is not None and c.name not in X}


def _unit(column: Column, table: pd.DataFrame, unit_row: dict[str, str]) -> str:
    """From the cells, or a row of units, or a name such as "area (m²)"."""
    if column.kind == "duration":
        return "seconds"
    noted = table.attrs.get("read_as", {}).get(str(column.name), {}).get("unit")
    if column.unit or noted:
        return str(column.unit or noted)
    if 0 < len(in_row := unit_row.get(column.name, "").strip("()[]")) <= 8:
        return in_row
    in_name = re.search(r"[(\[]([^\d\s]\S{0,5})[)\]]$", str(column.name))
    return in_name[1] if in_name else ""

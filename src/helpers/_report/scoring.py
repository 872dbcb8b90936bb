"""Score a new file with a report's model, reading it as the report read the old one."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from helpers._estimators.training_rows.rows import read_rows
from helpers._evaluation.new_rows import check_rows
from helpers._report.given import Given
from helpers._report.predictions import (
    as_given,
    beside,
    describe,
    prefixed,
    rounded,
    row_notes,
    rows_in_file,
)
from helpers._tables.amounts import FRACTION
from helpers._tables.cells import format_of, read_cells
from helpers._tables.columns import Column
from helpers._tables.convert import convert_cells
from helpers._tables.prepare_table import find_column

# These choose one file's rows and columns, and in another they would lose some.
_ONE_FILE_ONLY = {"nrows", "skipfooter", "usecols", "columns", "filters"}
_ANY_FORMAT = {"dayfirst", "yearfirst", "date_format"}


def how_to_read(given: Given, level: float) -> dict[str, Any]:
    """What `score_file` needs, as plain data: the model's `report_`."""
    options = {k: v for k, v in given.options.items() if k not in _ONE_FILE_ONLY}
    if not isinstance(options.get("skiprows", 0), int):
        del options["skiprows"]
    if options.pop("converters", None):
        options["needs_converters"] = True
    if "dtype" in options:
        options["dtype"] = _type_names(options["dtype"])
    return {
        "format": given.source and format_of(given.source),
        "options": options,
        "level": level,
    }


def _type_names(dtype: Any) -> Any:
    """The option `dtype` with names for its types, which are not plain data."""
    if isinstance(dtype, dict):
        return {column: _type_names(own) for column, own in dtype.items()}
    return dtype.__name__ if isinstance(dtype, type) else str(dtype)


def score_file(
    model: Any, file: Path, options: dict[str, Any], level: float | None
) -> tuple[pd.DataFrame, list[str]]:
    """Every row of `file` with its prediction, and notes on how the file was read."""
    kept = model.report_ or {"format": None, "options": {}, "level": 0.9}
    if kept["options"].get("needs_converters"):
        raise ValueError(
            "This model's table was read with converters, which are code, and are not "
            "stored. Read the new file in Python, and call model.predict_distribution."
        )
    alike = kept["format"] == format_of(file)
    before = {k: v for k, v in kept["options"].items() if alike or k in _ANY_FORMAT}
    cells = read_cells(file, before | options, all_rows=True)
    cells.table.attrs["sheets"] = cells.sheets
    role = "name of one of the model's features"
    known = {find_column(cells.table, c.name, role): c for c in model.schema_.columns}
    features = replace(cells, table=cells.table[list(known)])
    X = convert_cells(features, {k: replace(c, name=k) for k, c in known.items()})
    given, read_as = as_given(cells, X), X.attrs.get("read_as", {})
    for (name, column), greatest in zip(
        known.items(), model.summary_.high, strict=True
    ):
        _check_percentages(
            X[name], read_as.get(str(name), {}).get("unit"), column, greatest
        )

    notes = X.attrs.get("notes", [])
    X = X.set_axis(model.schema_.names, axis=1).reset_index(drop=True)
    X.attrs = {
        "read_as": {str(c.name): read_as.get(str(k), {}) for k, c in known.items()}
    }
    table = read_rows(model, X)
    level = kept["level"] if level is None else level
    ours = describe(model.predict_distribution(table), level)
    ours["notes"] = row_notes(check_rows(model, table), len(table))
    scored = beside(given, prefixed(ours, "predicted_", rows_in_file(cells)))
    return rounded(scored, "predicted_"), notes


def _check_percentages(
    values: pd.Series, unit: str | None, fitted: Column, greatest: float
) -> None:
    """Where only one of the two files shows a percent sign, 0.09 may or may not be 9%.

    `greatest` is the column's greatest value at fitting.
    """
    if fitted.kind != "number" or values.dtype.kind not in "iuf":
        return
    size = values.abs().max()
    if fitted.unit == "%" and not unit and 0 < size <= 1 < greatest:
        raise ValueError(
            f"Column {fitted.name!r} held percentages at fitting, and now has bare "
            f"numbers such as {size:g}, which may be {size:g}% or {100 * size:g}%. "
            "Write them with a percent sign."
        )
    if not fitted.unit and unit == "%" and greatest <= 1 < size:
        raise ValueError(
            f"Column {fitted.name!r} holds percentages, and at fitting held fractions. "
            f"Write {size:g}% as {size / 100:g}."
        )
    if not fitted.unit and unit == FRACTION and size <= 1 and greatest > 5:
        raise ValueError(
            f"Column {fitted.name!r} is formatted as a percentage, and at fitting held "
            f"plain numbers up to {greatest:g}. Write {100 * size:g}% as "
            f"{100 * size:g}."
        )

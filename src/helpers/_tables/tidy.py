"""Tidy a table that someone typed, and refuse one that pandas has misread."""

import re
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from helpers._tables.amounts import numbers, parse_amounts, split_bounds
from helpers._tables.columns import CODE, kind_of
from helpers._tables.dates import ORDERS, parse_dates

LAYOUT_OPTIONS = (
    "If a title stands above the column names, skip its lines, as in skiprows=1, or "
    'give the names\' row, as in header=1. To name the separator, use sep=";".'
)


class Reading(NamedTuple):
    table: pd.DataFrame
    typed: pd.DataFrame  # the same cells, as the file has them
    options: dict[str, Any]  # with the marks that were found


def tidy(reading: Reading, name: str) -> Reading:
    """Without blanks, and with what pandas lost of the typed cells put back."""
    (table, typed, options), index = reading, reading.table.index
    table = table.reset_index(drop=True).rename(columns=_trimmed)
    typed = typed.set_axis(table.index).set_axis(table.columns, axis=1)
    for j, (_, column) in enumerate(list(table.items())):
        if _is_text(column):
            table.isetitem(j, column.map(_trimmed).mask(lambda cells: cells == ""))
    empty = table.isna()
    rows = ~empty.all(axis=1).to_numpy()
    named = ~(empty.all().to_numpy() & np.array([*map(_is_unnamed, table)], bool))
    if not (rows.all() and named.all()):  # A copy would double the memory.
        table, typed = table.loc[rows, named], typed.loc[rows, named]
    table = table.infer_objects()
    try:
        _check_layout(table, name, options)
    except ValueError as error:
        raise ValueError(f"{error} {table.attrs.get('sheets', '')}".strip()) from None
    for label, column in list(table.items()):
        if has_fractions(column):
            continue
        if _is_text(column) or column.isna().all() or not _is_chosen(label, options):
            cells = typed[label].fillna("").astype(str).str.strip()
            table[label] = _restored(column, cells, options)
    chosen = any(index.names) or "index_col" in options
    index = index[rows] if chosen else range(len(table))
    return Reading(table.set_axis(index), typed.set_axis(index), options)


def has_fractions(column: pd.Series) -> bool:
    """Such a column holds no codes, so its text need not be looked at."""
    return column.dtype.kind == "f" and bool((column > np.floor(column)).any())


def _is_text(column: pd.Series) -> bool:
    return column.dtype == object or isinstance(column.dtype, pd.StringDtype)


def _is_unnamed(name: Any) -> bool:
    return str(name).startswith("Unnamed: ") or name == ""


def _is_chosen(name: Any, options: dict[str, Any]) -> bool:
    """Whether the options settle this column's type."""
    given = [options.get(key) or {} for key in ("dtype", "converters")]
    return any(not isinstance(types, dict) or name in types for types in given)


def _trimmed(value: Any) -> Any:
    """macOS may save Korean syllables and accented letters in pieces."""
    return normalize("NFC", value).strip() if isinstance(value, str) else value


def _restored(
    column: pd.Series, typed: pd.Series, options: dict[str, Any]
) -> pd.Series:
    if column.dtype.kind in "if" and typed.str.fullmatch(CODE).any():
        column = typed.where(column.notna())
    elif column.dtype.kind == "f" and not column.hasnans:
        whole = typed.str.fullmatch(r"-?\d{1,15}").all()  # An empty row made floats.
        return column.astype("int64") if whole else column
    is_words = infer_dtype(column) == "string" or column.isna().all()
    if is_words and "keep_default_na" not in options:
        # Among words, these are words: Namibia, or no garage.
        named = re.findall(r"\w+", str(options.get("na_values", "")))
        if (lost := typed.isin({"NA", "None"}.difference(named))).any():
            return typed.where(lost, column)
    return column


def _check_layout(table: pd.DataFrame, name: str, options: dict[str, Any]) -> None:
    if table.empty:
        raise ValueError(f"{name} has no rows below its header. {LAYOUT_OPTIONS}")
    if table.shape[1] == 1 and "sep" not in options:
        cells = table.iloc[:, 0].astype(str)
        if cells.str.contains("[,;|\t]").mean() > 0.5:
            raise ValueError(f"{name} was read as one column. {LAYOUT_OPTIONS}")
    unnamed = sum(map(_is_unnamed, table))
    if not {"header", "names"} & set(options):
        if unnamed > table.shape[1] / 2 or (unnamed and _is_unnamed(table.columns[-1])):
            raise ValueError(f"Some columns of {name} have no name. {LAYOUT_OPTIONS}")
        if pd.to_numeric(table.columns, errors="coerce").notna().all():
            raise ValueError(
                f"The first line of {name} holds only numbers. If they are the "
                "columns' names, say header=0. If there are no names, say header=None."
            )
    if not table.columns.is_unique:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{name} has two columns named {twice!r}. Rename one.")
    if not {"nrows", "skipfooter"} & set(options):
        for label, column in table.select_dtypes(exclude="bool").items():
            if kind_of(column) == "number" and (row := _total(column, options)):
                raise ValueError(
                    f"Row {row} of {name} is the total of the rows above, in column "
                    f"{label!r}. Stop before it with nrows={row}."
                )


def _total(column: pd.Series, options: dict[str, Any]) -> Any:
    """The row, among the last few, that adds up the five or more numbers above it."""
    read, _ = parse_amounts(column, *_marks(options))
    values = pd.Series(read, column.index).fillna(0)
    sums = np.isclose(2 * values, values.cumsum(), 1e-4, 0) & (values.nunique() > 3)
    sums &= (values.gt(0).cumsum() > 5) & (values > values.shift().cummax())
    return sums.iloc[-5:].idxmax() if sums.iloc[-5:].any() else None


def _marks(options: dict[str, Any]) -> tuple[str, str]:
    return options.get("decimal", "."), options.get("thousands") or ""


def convert_text(table: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    """With text that spells numbers or dates as those, and notes in `attrs`."""
    table = table.copy(deep=False)
    notes, read_as = table.attrs.get("notes", []), table.attrs.get("read_as", {})
    given = {f"{k}={options[k]}" for k in ("dayfirst", "yearfirst") if k in options}
    orders = [k for k in reversed(ORDERS) if ORDERS[k] in given][:1]
    for j, (name, column) in enumerate(list(table.items())):
        if not _is_text(column) or _is_chosen(name, options):
            continue
        kind, spelt = kind_of(column), infer_dtype(column)
        if kind == "date" and spelt not in ("datetime", "date"):
            known = read_as.get(str(name), {}).get("orders", list(ORDERS))
            read, fitting = parse_dates(column, orders or known)
            read_as[str(name)] = {"orders": fitting}
        elif kind == "number" and spelt != "boolean":
            bare, sides = split_bounds(column)
            values, unit = numbers(bare, *_marks(options))
            read = pd.Series(values, column.index)
            if sides is not None:
                signs = np.array(["", ">", "<"], object)[sides]
                digits = read.map("{:.15g}".format).astype(object)
                read = (signs + digits).where(read.notna())
            if unit:
                read_as[str(name)] = {"unit": unit}
                notes.append(f"'{name}' was read as numbers, in the unit '{unit}'.")
        else:
            continue
        if len(gaps := column[read.isna()].dropna()):
            notes.append(
                f"'{name}' has {len(gaps):,} gaps, marked as '{gaps.iloc[0]}'."
            )
        table.isetitem(j, read)
    table.attrs |= {k: v for k, v in {"notes": notes, "read_as": read_as}.items() if v}
    return table

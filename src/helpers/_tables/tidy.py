"""Tidy a table that someone typed, and convert its numbers and dates."""

import re
from functools import cache
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like, is_string_dtype

from helpers._tables.amounts import BOUND, marks_of, split_bounds
from helpers._tables.columns import CODE, Column, kind_of
from helpers._tables.dates import ORDERS, chosen_orders
from helpers._tables.layout import UNNAMED, layout_fault

_WORDS = {"NA", "None"}  # Among words, these are words: Namibia, or no garage.
_NOT_TEXT = ("boolean", "date", "datetime", "period")


class Reading(NamedTuple):
    table: pd.DataFrame
    typed: pd.DataFrame  # the same cells, as the file has them
    options: dict[str, Any]  # with the marks that were found


def tidy(reading: Reading, name: str) -> Reading:
    """Without blanks, and with what pandas lost of the typed cells put back."""
    (table, typed, options), index = reading, reading.table.index
    table = table.reset_index(drop=True).rename(columns=_trimmed)
    typed = typed.set_axis(table.index).set_axis(table.columns, axis=1)
    options = {key: _by_name(value, table.columns) for key, value in options.items()}
    has_words = np.zeros(len(table), bool)
    for j, (label, cells) in enumerate(list(table.items())):
        if is_string_dtype(cells.dtype) or cells.isna().all():
            cells = cells.map(cache(_trimmed))
            table.isetitem(j, cells.mask(cells.isin(["", *_gaps(label, options)])))
            has_words |= typed.iloc[:, j].isin(_WORDS).to_numpy()
    rows = table.notna().any(axis=1) | has_words
    empty = table.columns[table.isna().all()]
    spare = [label for label in empty if re.match(UNNAMED, str(label))]
    if spare or not rows.all():  # A copy would double the memory.
        table, typed = table[rows].drop(columns=spare), typed[rows].drop(columns=spare)
    table = table.infer_objects()
    if fault := layout_fault(table, options):
        raise ValueError(f"{name} {fault} {table.attrs.get('sheets', '')}".strip())
    for label, column in list(table.items()):
        if _setting(label, options.get("dtype")) == "category":
            table[label] = column.astype("category")  # Its name may have had spaces.
        elif not has_fractions(column):
            table[label] = _restored(column, typed[label], options)
    index = index[rows] if "index_col" in options else range(len(table))
    return Reading(table.set_axis(index), typed.set_axis(index), options)


def has_fractions(column: pd.Series) -> bool:
    """Such a column holds no codes, so its text need not be looked at."""
    return column.dtype.kind == "f" and bool((column > np.floor(column)).any())


def _by_name(option: Any, names: pd.Index) -> Any:
    """pandas knows a column by its untrimmed name, or by its position."""
    if not isinstance(option, dict):
        return option
    places = {j: name for j, name in enumerate(names) if j not in names}
    return option | {places.get(k, _trimmed(k)): value for k, value in option.items()}


def _setting(name: Any, option: Any) -> Any:
    return option.get(name) if isinstance(option, dict) else option


def _is_chosen(name: Any, options: dict[str, Any]) -> bool:
    """Whether the options settle this column's type."""
    return any(_setting(name, options.get(key)) for key in ("dtype", "converters"))


def _gaps(name: Any, options: dict[str, Any]) -> set[Any]:
    gaps = _setting(name, options.get("na_values"))
    return set(gaps) if is_list_like(gaps) else {gaps}


def _trimmed(value: Any) -> Any:
    """macOS may save Korean syllables and accented letters in pieces."""
    return normalize("NFC", value).strip() if isinstance(value, str) else value


def _restored(column: pd.Series, typed: pd.Series, options: dict[str, Any]) -> Any:
    name, typed = column.name, typed.fillna("").astype(str).str.strip()
    if column.dtype.kind in "if" and not _is_chosen(name, options):
        if typed.str.fullmatch(CODE).any():
            column = typed.where(column.notna())
        elif column.dtype == float and not column.hasnans:  # An empty row makes floats.
            whole = typed.str.fullmatch(r"-?\d{1,18}").all()
            return typed.astype("int64") if whole else column
    words = [] if "keep_default_na" in options else _WORDS - _gaps(name, options)
    lost = typed.isin(words) & column.isna()
    is_words = infer_dtype(column) == "string" or column.isna().all()
    return typed.where(lost, column) if is_words and lost.any() else column


def convert_text(table: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    """With text that spells numbers or dates as those, and notes in `attrs`."""
    table = table.copy(deep=False)
    notes, read_as = table.attrs.get("notes", []), table.attrs.get("read_as", {})
    orders = chosen_orders(options)
    for j, (name, cells) in enumerate(list(table.items())):
        if cells.dtype.kind not in "OU" or _is_chosen(name, options):
            continue
        kind, as_read = kind_of(cells), infer_dtype(cells)
        if kind not in ("number", "date") or as_read in _NOT_TEXT:
            continue
        known = orders or read_as.get(str(name), {}).get("orders", list(ORDERS))
        bare, sides = split_bounds(cells) if kind == "number" else (cells, None)
        read, column = Column(name, kind, orders=known).convert(bare, marks_of(options))
        if kind == "date":
            read_as[str(name)] = {"orders": column.orders}
        if column.unit:
            read_as[str(name)] = {"unit": column.unit}
            notes.append(f"'{name}' was read as numbers, in the unit '{column.unit}'.")
        if len(gaps := cells[read.isna()].dropna()):
            notes.append(f"'{name}' has {len(gaps):,} gaps, such as '{gaps.iloc[0]}'.")
        if sides is not None:
            signs = cells.astype(str).str.extract(BOUND)[0].fillna("")
            read = (signs + read.map("{:.15g}".format)).mask(read.isna())
        table.isetitem(j, read)
    table.attrs |= {k: v for k, v in {"notes": notes, "read_as": read_as}.items() if v}
    return table

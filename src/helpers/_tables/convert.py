"""From a table's cells to numbers, dates and labels, with notes of what was done."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from helpers._tables.amounts import (
    BOUND,
    FRACTION,
    choose_decimal,
    evident_decimal,
    numbers,
    split_bounds,
)
from helpers._tables.cells import Cells, decimal_of, trim
from helpers._tables.columns import Column, equal_as_numbers, kind_of
from helpers._tables.dates import LAST_YEAR, SHORT_YEAR, chosen_orders, is_number_date
from helpers._tables.other_rows import refuse_bare_totals
from helpers._utils.advice import Options, as_keywords

# Among words, only these are gaps. "NA" may be Namibia, and "None" no garage.
_GAPS = ["#N/A", "#NA", "<NA>", "N/A", "n/a", "NULL", "null", "NaN", "nan"]


def convert_cells(cells: Cells, known: dict[Any, Column] | None = None) -> pd.DataFrame:
    """The table, with its notes in `attrs`. Columns in `known` keep their kind.

    `attrs["read_as"]` tells a later `Column` what the text showed and the values no
    longer do: a unit, a decimal mark, the order of day and month.
    """
    table, options, known = cells.table.copy(deep=False), cells.options, known or {}
    notes = [*table.attrs.get("notes", []), *cells.notes]
    read_as = dict(table.attrs.get("read_as", {}))
    table.attrs = {}  # pandas would copy them for every column.
    decimals = _decimals(table, options)

    for j, (name, text) in enumerate(list(table.items())):
        own = _own_options(options, name, j, table.columns)
        if (cells.file_name and text.dtype == object) or "na_values" in own:
            text = _with_gaps(text, own)
        column = known.get(name) or Column(name, _kind(text, own), unit="UTC")
        column = replace(column, orders=chosen_orders(own) or column.orders)
        if "converters" in own:
            values = text.fillna("").map(own["converters"]).infer_objects()
        elif own.get("parse_dates"):
            values = _parsed_by_pandas(text, own)
        elif _is_to_convert(text, column):
            values, met = _convert(text, column, decimals[j], cells)
            read_as[str(name)] = _facts(met, text)
            notes += _remarks(text, values, met)
        else:
            values = text if name in known else _as_labels(text, own, cells)
            notes += [] if name in known or "dtype" in own else _label_remarks(text)
        if cells.file_name and _is_given_once(text, column):
            notes.append(
                f"'{name}' is empty in most rows, and those were read as gaps. If its "
                "value holds for the rows below it, fill it down."
            )
        if "dtype" in own:  # pandas 2 would turn a gap into the text "nan".
            values = values.astype(own["dtype"]).mask(values.isna())
        table.isetitem(j, values)

    if cells.may_hold_totals:
        refuse_bare_totals(table, str(cells.file_name))
    found = {"read_as": read_as, "sheets": cells.sheets}
    table.attrs = cells.table.attrs | {k: value for k, value in found.items() if value}
    table.attrs["notes"] = notes
    return table


def _decimals(table: pd.DataFrame, options: Options) -> list[str]:
    """Each column's decimal mark: by the options, by its cells, or by the others'."""
    if given := decimal_of(options):
        return [given] * table.shape[1]
    own = [evident_decimal(column) for _, column in table.items()]
    shown = set(own) - {""}
    others = shown.pop() if len(shown) == 1 else ""
    return [mark or others for mark in own]


def _own_options(options: Options, name: Any, j: int, names: pd.Index) -> Options:
    """pandas' options for one column, which it knows by its name or its position."""

    def is_mine(key: Any) -> bool:
        return bool(trim(key) == name or (key == j and key not in names))

    own: Options = {}
    for option, value in options.items():
        if isinstance(value, dict):
            for key in filter(is_mine, value):
                own[option] = value[key]
        elif option == "parse_dates" and is_list_like(value):
            own[option] = any(map(is_mine, value))
        elif option != "parse_dates" and value is not None:
            own[option] = value
    return own


def _with_gaps(text: pd.Series, own: Options) -> pd.Series:
    given = own.get("na_values", [])
    given = list(given) if is_list_like(given) else [given]
    by_default = {None: _GAPS, True: [*_GAPS, "NA", "None"], False: []}
    gaps = text.isin([*by_default[own.get("keep_default_na")], *map(str, given)])
    if codes := [gap for gap in given if not isinstance(gap, str)]:
        plain = text.astype(str).str.replace(decimal_of(own) or ".", ".")
        gaps |= pd.to_numeric(plain, errors="coerce").isin(codes) & text.notna()
    return text.mask(gaps) if gaps.any() else text


def _kind(text: pd.Series, own: Options) -> str:
    if "dtype" not in own:
        return kind_of(text)
    is_number = pd.api.types.pandas_dtype(own["dtype"]).kind in "iuf"
    return "number" if is_number else "text"


def _is_to_convert(text: pd.Series, column: Column) -> bool:
    """Whether it spells numbers or dates. A time of day stays as it was typed."""
    if text.dtype.kind in "iuf":
        return column.kind == "date"
    if infer_dtype(text) not in ("string", "mixed", "mixed-integer", "empty"):
        return False
    if column.kind == "duration":
        return bool(text.str.contains("day").any())
    return column.kind in ("number", "date")


def _parsed_by_pandas(text: pd.Series, own: Options) -> pd.Series:
    dayfirst = own.get("dayfirst", False)
    return pd.to_datetime(text, format=own.get("date_format"), dayfirst=dayfirst)


def _as_labels(text: pd.Series, own: Options, cells: Cells) -> pd.Series:
    """True and False if that is all it says, and else as it is."""
    if not cells.file_name or text.dtype != object:
        return text
    meanings = {"true": True, "false": False}
    for meaning in (True, False):
        words = own.get(f"{meaning}_values".lower(), [])
        meanings |= {str(word).lower(): meaning for word in words}
    wanted = pd.api.types.pandas_dtype(own.get("dtype", bool))
    if "dtype" in own and wanted.kind == "b":
        meanings |= {"1": True, "0": False}
    spellings = pd.Series(text.unique()).dropna()
    if wanted.kind == "b" and all(s.lower() in meanings for s in spellings):
        text = text.map({s: meanings[s.lower()] for s in spellings})
    return text.infer_objects()


def _convert(
    text: pd.Series, column: Column, decimal: str, cells: Cells
) -> tuple[pd.Series, Column]:
    """The values, and the column as they were met."""
    if column.kind == "duration":
        return pd.to_timedelta(text), column
    if column.kind == "date":
        return column.convert(text)
    bare, sides = split_bounds(text)
    decimal = decimal or column.decimal
    mark = decimal or choose_decimal(bare, cells.commas_likely)
    values, unit = numbers(bare, mark)
    met = replace(column, unit=unit, decimal=decimal)
    if met.unit == "%" and cells.has_percent_format:
        values, met.unit = values / 100, FRACTION
    if sides is not None:  # They stay text, which is how `fit` is told of bounds.
        signs = text.astype(str).str.extract(BOUND)[0].fillna("")
        return (signs + values.map("{:.15g}".format)).mask(values.isna()), met
    if cells.file_name and not met.unit and (values % 1 == 0).all():
        spellings = pd.Series(text.unique())
        if spellings.str.fullmatch(r"[-+]?\d{1,18}").all():
            return text.astype("int64"), met  # A float would round the long ones.
        if spellings.str.fullmatch(r"[-+]?\d{1,3}(\D\d{3}){0,4}|\d{1,15}").all():
            return values.astype("int64"), met
    return values, met


def _facts(met: Column, text: pd.Series) -> dict[str, Any]:
    if met.kind != "date":
        return {"unit": met.unit, "decimal": met.decimal}
    facts = {"unit": met.unit, "clock": met.clock, "orders": met.orders}
    return facts | {"digits": is_number_date(text)}


def _remarks(text: pd.Series, values: pd.Series, met: Column) -> list[str]:
    remarks = []
    if met.kind == "number" and met.unit == FRACTION:
        remarks.append("was read as the workbook holds it, with 9% as 0.09")
    elif met.kind == "number" and met.unit:
        remarks.append(f"was read as numbers, in the unit '{met.unit}'")
    elif met.kind == "number" and met.decimal == ",":
        remarks.append("was read with a comma as its decimal mark")
    if met.kind == "date":
        sample = text.iloc[:1000].dropna().astype(str)
        if met.unit:
            remarks.append(f"gives time zones, and was read in {met.unit}")
        if is_number_date(text):
            remarks.append("was read as dates, with 20240320 as 20 March 2024")
        elif sample.str.fullmatch(SHORT_YEAR).any():
            remarks.append(
                f"has years of two digits, which were read as {LAST_YEAR - 99} to "
                f"{LAST_YEAR}. If that is wrong, write them in full"
            )
    if len(gaps := text[values.isna()].dropna()):
        remarks.append(f"has {len(gaps):,} gaps, such as '{gaps.iloc[0]}'")
    return [f"'{met.name}' {remark}." for remark in remarks]


def _label_remarks(text: pd.Series) -> list[str]:
    if text.dtype.kind not in "OU" or not (pair := equal_as_numbers(text)):
        return []
    remedy = as_keywords({"dtype": {text.name: "float"}})
    return [
        f"'{text.name}' holds both {pair[0]} and {pair[1]}, so it was read as labels. "
        f"If it holds numbers, read it with {remedy}."
    ]


def _is_given_once(text: pd.Series, column: Column) -> bool:
    """Whether a label seems to stand only in the first row of each block of rows."""
    if column.kind == "number" or pd.isna(text.iloc[0]):
        return False
    labels = text.iloc[:1000].dropna().to_numpy()
    is_sparse = 1 < len(labels) <= min(len(text), 1000) / 2
    return is_sparse and bool(np.all(labels[1:] != labels[:-1]))

"""From a file to the cells of its table, as they were typed."""

import csv
import difflib
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from helpers._tables.header import ADVICE, check_names
from helpers._tables.other_rows import leave_out_other_rows
from helpers._tables.text_file import TextFile, mismatch, read_text
from helpers._tables.workbook import column_numbers, other_sheets, read_sheet
from helpers._utils.advice import OptionError, Options
from helpers._utils.extras import require
from helpers._utils.limits import MAX_MEGABYTES, check_size

_FORMATS = {".xlsx": "xlsx", ".xlsm": "xlsx", ".parquet": "parquet", ".pq": "parquet"}
_FORMATS |= dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".gz"], "text")
# These say what the cells mean, and not where they are, so pandas does not get them.
_MEANING = {"dtype", "converters", "index_col", "decimal", "thousands"}
_MEANING |= {"na_values", "keep_default_na", "true_values", "false_values"}
_MEANING |= {"parse_dates", "date_format", "dayfirst", "yearfirst"}


@dataclass
class Cells:
    """A table before its text is converted.

    Attributes
    ----------
    table : DataFrame
        Trimmed text, with NaN for an empty cell. Its index counts the file's rows.
    options : dict
        The user's.
    units : dict
        By column, what a row of units said.
    commas_likely, has_percent_format : bool
        Whether semicolons part the cells, and whether a workbook shows 0.09 as 9%.
    file_name : str or None
        None if the table was not typed: a DataFrame, or a Parquet file.
    may_hold_totals : bool
        Whether a first or last row that sums the others is to be refused.
    text : TextFile or None
        What the cells were read from, if they were typed.
    """

    table: pd.DataFrame
    options: Options = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    commas_likely: bool = False
    has_percent_format: bool = False
    file_name: str | None = None
    may_hold_totals: bool = False
    text: TextFile | None = None

    @property
    def needs_converting(self) -> bool:
        """A Parquet file or a DataFrame keeps its types, unless an option is given."""
        return bool(self.file_name or _MEANING & set(self.options))


def format_of(file: Path) -> str:
    """One of "text", "xlsx" and "parquet". A file that cannot be read is refused."""
    if not file.is_file():
        names = [other.name for other in file.parent.glob("*.*")]
        near = difflib.get_close_matches(file.name, names, 1)
        raise FileNotFoundError(
            f"There is no file at {file.absolute()}. "
            + (f"Did you mean {near[0]}?" if near else "Check the path.")
        )
    if (kind := _FORMATS.get(file.suffix.lower())) is None:
        raise ValueError(
            f"{file.name} does not end in {', '.join(_FORMATS)}. Save it as one of "
            "these."
        )
    if not file.stat().st_size:
        raise ValueError(f"{file.name} is empty. Check the path, or save it again.")
    if file.stat().st_size > MAX_MEGABYTES[kind] * 1e6:
        raise ValueError(
            f"{file.name} is over the limit of {MAX_MEGABYTES[kind]} MB for a {kind} "
            "file. Save fewer rows or columns, or read it with pandas yourself."
        )
    return kind


def read_cells(
    file: Path, options: Options, *, all_text: bool = True, all_rows: bool = False
) -> Cells:
    """Unless `all_text`, plain numbers may be numbers already, to save time.

    With `all_rows`, no row that could be data is left out.
    """
    kind = format_of(file)
    layout = {k: value for k, value in options.items() if k not in _MEANING}
    try:
        if kind == "parquet":
            cells = Cells(_read_parquet(file, layout), options)
        else:
            cells = _read_typed(file, kind, options, layout, all_text)
    except UnicodeError:
        raise OptionError(
            f"{file.name} is not in {options.get('encoding', 'UTF-8')}. Name its "
            "encoding: ",
            {"encoding": "cp949"},
            " for Korean Windows, ",
            {"encoding": "cp1252"},
            " for Western Windows, or ",
            {"encoding": "utf-16"},
            ' for Excel\'s "Unicode text".',
        ) from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise mismatch(file.name, error) from None
    except (TypeError, LookupError, EOFError, SyntaxError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"Cannot read {file.name} as {kind} with the options {options}: {error}. "
            "Check the options, and that the file is what its name says."
        ) from None
    if cells.file_name and not {"nrows", "skipfooter"} & set(options):
        cells.table, notes = leave_out_other_rows(cells.table, all_rows)
        cells.notes += notes
        cells.may_hold_totals = not all_rows
    return cells


def _read_typed(
    file: Path, kind: str, options: Options, layout: Options, all_text: bool
) -> Cells:
    cells = Cells(pd.DataFrame(), options, file_name=file.name)
    n_footer = layout.pop("skipfooter", 0)
    source: Path | str = file
    if kind == "xlsx":
        sheet = read_sheet(
            file, layout.pop("sheet_name", 0), decimal_of(options) or "."
        )
        source = sheet.text
        cells.sheets = sheet.names
        cells.notes += sheet.notes
        cells.has_percent_format = sheet.has_percent_format
        layout = {k: value for k, value in layout.items() if k != "engine"} | {
            "sep": ","
        }
        if isinstance(layout.get("usecols"), str):
            layout["usecols"] = column_numbers(layout["usecols"])
    all_text = all_text or bool(_MEANING & set(options))
    try:
        table, header, cells.text = read_text(
            TextFile(source, file.name, layout), all_text
        )
    except pd.errors.EmptyDataError:
        advice = other_sheets(cells.sheets) or (" Check the path.",)
        raise OptionError(f"{file.name} is empty.", *advice) from None
    cells.units = header.units
    cells.commas_likely = cells.text.options["sep"] == ";"
    cells.notes += header.notes
    cells.table = _trimmed(table.iloc[: len(table) - n_footer])
    _drop_unnamed(cells, is_header_found=bool(header.names))
    if cells.table.empty:
        raise OptionError(
            f"{file.name} has no rows below its header. ",
            *ADVICE,
            *other_sheets(cells.sheets),
        )
    check_names(list(cells.table.columns), file.name)
    return cells


def decimal_of(options: Options) -> str:
    """The decimal mark that the options give or imply, or ""."""
    implied = {",": ".", ".": ","}.get(options.get("thousands", ""), "")
    return str(options.get("decimal", implied))


def index_columns(cells: Cells) -> list[Any]:
    """The names of the columns that the option `index_col` gives."""
    if (index := cells.options.get("index_col")) is None or index is False:
        return []
    keys = index if isinstance(index, list | tuple) else [index]
    return [cells.table.columns[k] if isinstance(k, int) else trim(k) for k in keys]


def trim(value: Any) -> Any:
    """macOS may save Korean syllables and accented letters in pieces."""
    return normalize("NFC", value).strip() if isinstance(value, str) else value


def _trimmed(table: pd.DataFrame) -> pd.DataFrame:
    """Without the spaces around text, and without empty rows."""
    table = table.copy(deep=False)
    table.columns = table.columns.map(trim)
    is_filled = np.zeros(len(table), bool)
    for j, (_, cells) in enumerate(list(table.items())):
        if cells.dtype == object:
            codes, spellings = pd.factorize(cells)
            trimmed = np.array([*map(trim, spellings.tolist()), ""], object)
            trimmed[trimmed == ""] = np.nan
            table.isetitem(j, pd.Series(trimmed[codes], cells.index, object))
        if not is_filled.all():
            is_filled |= table.iloc[:, j].notna().to_numpy()
    return table if is_filled.all() else table[is_filled]


def _drop_unnamed(cells: Cells, is_header_found: bool) -> None:
    """Columns with no name go if they are empty, or stand apart from the table."""
    table = cells.table
    unnamed = [bool(re.match("Unnamed: |$", str(name))) for name in table]
    spare = [j for j in np.flatnonzero(unnamed) if table.iloc[:, j].isna().all()]
    apart = next((j for j in spare if j and all(unnamed[j:])), len(unnamed))
    kept = [j for j in range(apart) if j not in spare]
    if table.iloc[:, apart:].count().any():
        cells.notes.append("Left out cells that stand to the right of the table.")
    if len(kept) < len(unnamed):
        cells.table = table.iloc[:, kept].dropna(how="all")
    left = [unnamed[j] for j in kept]
    if is_header_found and left and (left[-1] or np.mean(left) > 0.5):
        raise OptionError(
            f"The lines of {cells.file_name} do not match its header: some columns "
            "have no name. Name them, and put quotes around a value that holds the "
            "separator. ",
            *ADVICE,
            *other_sheets(cells.sheets),
        )


def _read_parquet(file: Path, options: Options) -> pd.DataFrame:
    pyarrow = require("pyarrow", "Reading a Parquet file")
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(file)  # A small file can hold a huge table.
    except pyarrow.ArrowInvalid as error:
        raise TypeError(error) from None
    width = len(options.get("columns") or about.schema.names)
    check_size(about.num_rows, width, file.name)
    table = pd.read_parquet(file, **options)
    table = table.reset_index(
        [k for k in table.index.names if k is not None and k not in table]
    )
    decimals = [
        k for k, cells in table.items() if pd.api.types.infer_dtype(cells) == "decimal"
    ]
    return table.astype(dict.fromkeys(decimals, float))

"""`read_table`: from a file to a DataFrame."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from helpers._tables.cells import index_columns, read_cells
from helpers._tables.convert import convert_cells


def read_table(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """A CSV, TSV, xlsx or Parquet file as a DataFrame.

    The separator is a comma, semicolon, tab or bar. Titles, units, totals, footnotes
    and empty rows are left out. Dates, decimal commas and amounts such as $1,200 or
    (1.9) are converted. What was done is in ``attrs["notes"]``, which ``prepare_table``
    passes on. Where a file could be read in two ways, a ``ValueError`` names the option
    that settles it. Rows are numbered from 0, below the header. xlsx (the first sheet)
    and Parquet need the ``tables`` extra.

    Parameters
    ----------
    path : str or Path
    **options
        Those of pandas' ``read_csv``, ``read_excel`` or ``read_parquet``: ``sep``,
        ``decimal``, ``thousands``, ``encoding``, ``header``, ``skiprows``,
        ``sheet_name``, ``na_values``, ``usecols``, ``dtype`` and the rest.
        ``dayfirst`` and ``yearfirst`` say how to read 01/02/24, in any format. With
        ``header``, ``names`` or ``skiprows``, no header is looked for. With ``nrows``
        or ``skipfooter``, no total or footnote is.
    """
    cells = read_cells(Path(path).expanduser(), options, all_text=False)
    table = convert_cells(cells) if cells.needs_converting else cells.table
    table.attrs.setdefault("notes", [])
    if cells.file_name:
        table.index = pd.RangeIndex(len(table))
    if not (names := index_columns(cells)):
        return table
    shown = [None if str(name).startswith("Unnamed: ") else name for name in names]
    return table.set_index(names).rename_axis(shown)

"""The cells of a CSV or TSV file, as text."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pandas as pd

from helpers._tables.amounts import evident_decimal
from helpers._tables.columns import may_be_numbered_labels
from helpers._tables.header import ADVICE, Header, Line, check_names, find_header
from helpers._utils.advice import OptionError, Options
from helpers._utils.checks import Array
from helpers._utils.limits import check_size, most_rows

_FIRST_LINES, _FIRST_CELLS = 100, 50_000
# With any other option, the user has said how the file is laid out.
_LEAVE_THE_HEADER_OPEN = {"sep", "encoding", "encoding_errors", "nrows", "usecols"}
_LEAVE_THE_HEADER_OPEN |= {"quoting", "quotechar", "engine", "low_memory"}
_SKIPPING = {"comment", "on_bad_lines", "skip_blank_lines", "escapechar"}


class TextFile(NamedTuple):
    """`source` is a path, or the text itself."""

    source: Path | str
    name: str
    options: Options  # for pandas

    def open(self) -> TextIO:
        """The text, with its line ends as they are."""
        if isinstance(self.source, str):
            return io.StringIO(self.source, newline="")
        opener: Callable[..., TextIO] = (
            gzip.open if self.source.suffix.lower() == ".gz" else open
        )
        return opener(
            self.source,
            "rt",
            encoding=self.options.get("encoding") or "utf-8-sig",
            errors=self.options.get("encoding_errors"),
            newline="",
        )

    def parse(self, **changes: Any) -> pd.DataFrame:
        """What pandas reads, with only an empty cell for a gap."""
        options = {"skipinitialspace": self.options["sep"] != " "} | self.options
        source = self.source if isinstance(self.source, Path) else self.open()
        table = pd.read_csv(
            source, keep_default_na=False, na_values=[""], **(options | changes)
        )
        if isinstance(table.index, pd.RangeIndex):
            return table
        if changes.get("dtype") is not object:
            return self.parse(**changes | {"dtype": object})
        # The lines are longer than the header, so pandas made an index of some cells.
        cells = table.reset_index(allow_duplicates=True).astype(object)
        if cells.iloc[:, table.shape[1] :].notna().any(axis=None):
            raise pd.errors.ParserError("they have more cells")
        return cells.iloc[:, : table.shape[1]].set_axis(table.columns, axis=1)

    def row_numbers(self) -> Array | None:
        """Where a spreadsheet shows each row that `parse` gives, counted from 1.

        None if an option makes pandas skip lines by a rule of its own.
        """
        options = self.options
        skipped: Any = options.get("skiprows") or 0
        if callable(skipped) or _SKIPPING & set(options):
            return None
        skipped = range(skipped) if np.ndim(skipped) == 0 else skipped
        quotes = {k: options[k] for k in ("quoting", "quotechar") if k in options}
        sep = options["sep"] if len(options["sep"] or "") == 1 else ","
        with self.open() as text:
            lines = csv.reader(text, delimiter=sep, skipinitialspace=True, **quotes)
            numbers = [
                k + 1
                for k, line in enumerate(lines)
                if k not in skipped and (line[1:] or "".join(line).strip())
            ]
        header = options.get("header", None if "names" in options else 0)
        return np.array(numbers[0 if header is None else np.max(header) + 1 :])


def read_text(file: TextFile, all_text: bool) -> tuple[pd.DataFrame, Header, TextFile]:
    """The cells, the header that was found, and the file with its layout as options.

    Unless `all_text`, a long file's columns of plain numbers come back as numbers.
    """
    file, header, lines = _laid_out(file)
    n_rows = file.options.get("nrows")
    n_first = max(_FIRST_CELLS // max(map(len, lines)), 100)
    table = file.parse(dtype=object, nrows=min(n_first, n_rows or n_first))
    _refuse_renamed(table.columns, lines, file.name)
    if len(table) == n_first:
        if n_rows is None:
            _check_length(file, header.n_lines, table.shape[1])
        file.options["nrows"] = n_rows or most_rows(table.shape[1]) + 1
        table = file.parse(dtype=object) if all_text else _read_long(file, table)
    check_size(len(table), table.shape[1], file.name)
    if "quoting" not in file.options and isinstance(file.source, Path):
        _check_quotes(file, table)
    return table, header, file


def _laid_out(file: TextFile) -> tuple[TextFile, Header, list[Line]]:
    """The file with options that say where its table is, and its first lines' cells."""
    with file.open() as text:
        first = list(islice(text, _FIRST_LINES))
    options = dict(file.options)
    if "delimiter" in options:
        options["sep"] = options.pop("delimiter")
    if first and (stated := re.fullmatch(r'\ufeff?"?sep=(.)"?\s*', first[0])):
        options.setdefault("sep", stated[1])
        first[0] = "\n"
    quotes = {k: options[k] for k in ("quoting", "quotechar") if k in options}

    def split(sep: str) -> list[Line]:
        skips = sep != " "
        return list(csv.reader(first, delimiter=sep, skipinitialspace=skips, **quotes))

    sep = options.setdefault("sep", _separator(split))
    if sep == r"\t":  # pandas would take it for a pattern, and drop a leading tab.
        sep = options["sep"] = "\t"
    is_simple = isinstance(sep, str) and len(sep) == 1
    lines = split(sep if is_simple else ",")
    if not is_simple and sep != r"\s+":
        options.setdefault("engine", "python")
    if not any(cell.strip() for line in lines for cell in line):
        raise pd.errors.EmptyDataError
    if "usecols" not in options:
        check_size(0, max(map(len, lines)), file.name)

    header = Header([], _FIRST_LINES, {}, [])
    if is_simple and set(options) <= _LEAVE_THE_HEADER_OPEN:
        header = find_header(lines, file.name)
        options |= {"header": None, "names": header.names, "skiprows": header.n_lines}
    return file._replace(options=options), header, lines


def _separator(split: Callable[[str], list[Line]]) -> str:
    """The one that splits the greatest share of the lines into equally many cells."""

    def agreement(sep: str) -> tuple[float, int]:
        widths = [len(line) for line in split(sep) if line]
        counts = Counter(width for width in widths if width > 1)
        width, count = counts.most_common(1)[0] if counts else (0, 0)
        share = count / max(len(widths), 1)
        return (share, width) if share > 0.25 else (0, sep == ",")

    # The comma comes last, since it may be a decimal mark in a file of another kind.
    return max("\t;|,", key=agreement)


def _refuse_renamed(names: pd.Index, lines: list[Line], file_name: str) -> None:
    """pandas calls the second of two columns "price.1"."""
    written = {cell for line in lines for cell in line}
    for name in map(str, names):
        stem, _, number = name.rpartition(".")
        if number.isdigit() and name not in written and stem in names:
            check_names([stem, stem], file_name)


def _check_length(file: TextFile, n_above: int, n_columns: int) -> None:
    """Counting the lines refuses a file far sooner than reading its cells would."""
    with file.open() as text:
        chunks = iter(partial(text.read, 2**20), "")
        if sum(chunk.count("\n") for chunk in chunks) <= most_rows(n_columns):
            return
    with file.open() as text:  # Again, and slowly, without the empty ones.
        n_lines = sum(len(line) > 2 for line in islice(text, 2 * most_rows(n_columns)))
    check_size(n_lines - n_above, n_columns, file.name)


def _read_long(file: TextFile, first: pd.DataFrame) -> pd.DataFrame:
    """pandas parses the columns that start with plain numbers, which is far quicker."""
    marks = {name: _plain_mark(cells) for name, cells in first.items()}
    counts = Counter(marks.values())
    decimal = "," if counts[","] > counts["."] else "."
    kinds: dict[str | None, type] = {"": np.int64, decimal: np.float64}
    types = {name: kinds.get(mark, object) for name, mark in marks.items()}
    with suppress(ValueError, OverflowError):  # A later cell may be no plain number.
        table = file.parse(dtype=types, decimal=decimal)
        if not _lost_leading_zeros(file, table):
            return table
    return file.parse(dtype=object)


def _lost_leading_zeros(file: TextFile, table: pd.DataFrame) -> bool:
    """Whether the file has more codes such as 017 than the table's text still has."""
    edge = re.escape(str(file.options["sep"])) + '"\r\n'
    code = re.compile(rf"0(?<![^{edge} ]0)\d+ *(?![^{edge}])")
    with file.open() as text:
        chunks = iter(lambda: text.read(2**20) + text.readline(), "")
        n_lost = sum(len(code.findall(chunk)) for chunk in chunks)
    for _, cells in table.items():
        if n_lost > 0 and cells.dtype == object:
            n_lost -= len(code.findall("\n".join(cells.dropna())))
    return n_lost > 0


def _plain_mark(cells: pd.Series) -> str | None:
    """The decimal mark of plain numbers, "" for whole ones, and None for other text."""
    text = cells.dropna().astype(str)
    if not text.str.fullmatch(r"-?(0|[1-9]\d*)([.,]\d+)?([eE][-+]?\d+)?").all():
        return None
    if may_be_numbered_labels(text.unique()):
        return None
    if text.str.contains("[.,eE]").any() or cells.hasnans:
        return evident_decimal(text.iloc[:50]) or evident_decimal(text) or None
    return "" if text.str.len().max() < 16 else None  # Longer ones are codes.


def _check_quotes(file: TextFile, table: pd.DataFrame) -> None:
    """Between two stray quotes, whole lines become one cell."""
    sep, n_between = str(file.options["sep"]), max(table.shape[1] - 1, 1)
    for _, cells in table.select_dtypes(object, exclude="number").items():
        spellings = map(str, cells.unique())
        for cell in [c for c in spellings if "\n" in c or "\r" in c]:
            start, *rest = cell.splitlines()
            if cell.count(sep) >= n_between * max(len(rest) - 1, 1):
                with file.open() as text:
                    found = (k for k, line in enumerate(text, 1) if f'"{start}' in line)
                    number = next(found, "?")
                raise OptionError(
                    f"In {file.name}, a quote in line {number} joins {len(rest) + 1} "
                    "lines into one cell. If quotes are plain text here, such as inch "
                    "marks, read it with ",
                    {"quoting": csv.QUOTE_NONE},
                    ". If that cell is meant, use ",
                    {"quoting": csv.QUOTE_MINIMAL},
                    ".",
                )


def mismatch(file_name: str, error: Exception) -> OptionError:
    """What to say when pandas cannot split the lines."""
    return OptionError(
        f"The lines of {file_name} do not match its header ({str(error).strip()}). Put "
        "quotes around a value that holds the separator. If quotes are plain text "
        "here, read it with ",
        {"quoting": csv.QUOTE_NONE},
        ". ",
        *ADVICE,
    )

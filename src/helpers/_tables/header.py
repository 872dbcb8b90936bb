"""Where a table starts in a file, and what its columns are called.

The names are in the first row that names every column. What stands above it is a
title. Rows of words just below it, over columns of numbers, are units.
"""

from collections import Counter
from typing import NamedTuple

from helpers._tables.amounts import GAP
from helpers._tables.columns import is_value
from helpers._utils.advice import OptionError

Line = list[str]
# How to say where the table is, should the rule above fail.
ADVICE = (
    "If a title stands above the column names, skip its lines, as in ",
    {"skiprows": 1},
    ", or give the names' row, as in ",
    {"header": 1},
    ". To name the separator, use ",
    {"sep": ";"},
    ".",
)


class Header(NamedTuple):
    """`n_lines` counts the lines above the first row of data."""

    names: list[str]
    n_lines: int
    units: dict[str, str]
    notes: list[str]


def find_header(lines: list[Line], file_name: str) -> Header:
    """From the first lines of a file, split into cells. Not all of them are empty."""
    width = max(map(len, lines))
    lines = [line + [""] * (width - len(line)) for line in lines]
    rows = {k: [c.strip() for c in line] for k, line in enumerate(lines)}
    rows = {k: row for k, row in rows.items() if any(row)}
    numeric = _columns_of_values(list(rows.values()))

    # A title fills few cells, and "Exported:" starts a remark.
    widest = max(map(_n_filled, rows.values()))
    wide = [k for k, row in rows.items() if 2 * _n_filled(row) > widest]
    wide = [k for k in wide if not _is_remark(rows[k])] or wide
    first_data = next((k for k in wide if not _is_words(rows[k], numeric)), wide[-1])
    candidates = [k for k in wide if k < first_data] or [first_data]
    data = [row for k, row in rows.items() if k >= first_data]
    used = [j for j in range(width) if 2 * sum(bool(r[j]) for r in data) > len(data)]

    def names_all(row: Line) -> bool:
        # pandas leaves its index, the first column, without a name.
        return all(row[j] for j in used[1:]) and not _repeated(row)

    first = last = next((k for k in candidates if names_all(rows[k])), candidates[0])
    names = lines[first]
    if not names_all(rows[first]):
        for k in candidates:
            if k - 1 in rows and names_all(joined := _joined(rows[k - 1], rows[k])):
                first, last, names = k - 1, k, joined
                break
    below = [k for k in rows if k > last]
    _check_is_no_data(rows[last], numeric, [rows[k] for k in below], file_name)
    check_names([name.strip() for name in names], file_name)
    names = [n if n.strip() else f"Unnamed: {j}" for j, n in enumerate(names)]

    notes, units = [], dict[str, str]()
    if above := [row for k, row in rows.items() if k < first]:
        notes.append(f"Left out what stands above the table: '{_start(above[0])}'.")
    if first < last:
        notes.append("The names of the columns were joined from two rows.")
    for place, k in enumerate(below):
        if not _is_units(rows[k], numeric, [rows[i] for i in below[place + 1 :]]):
            break
        last = k
        units = {names[j].strip(): rows[k][j] for j in numeric if _is_word(rows[k][j])}
        notes.append(f"Left out a row of units or names: '{_start(rows[k])}'.")
    return Header(names, last + 1, units, notes)


def check_names(names: list[str], file_name: str) -> None:
    """Refuse two columns of one name."""
    if twice := _repeated(names):
        raise ValueError(f"{file_name} has two columns named {twice[0]!r}. Rename one.")


def _repeated(names: Line) -> Line:
    return [name for name, count in Counter(names).items() if name and count > 1]


def _n_filled(row: Line) -> int:
    return sum(map(bool, row))


def _start(row: Line) -> str:
    text = ", ".join(filter(None, row))
    return text if len(text) < 60 else f"{text[:57]}…"


def _is_remark(row: Line) -> bool:
    filled = [cell for cell in row if cell]
    return len(filled) == 2 and filled[0].endswith(":") and not filled[1].endswith(":")


def _is_word(cell: str) -> bool:
    is_gap = GAP.fullmatch(cell)
    return not is_gap and not is_value(cell)


def _columns_of_values(rows: list[Line]) -> list[int]:
    """The columns that hold numbers or dates, going by the later half of the rows."""
    found = []
    for j, column in enumerate(zip(*rows[len(rows) // 2 :][:20], strict=True)):
        if sum(map(is_value, column)) > sum(map(_is_word, column)):
            found.append(j)
    return found


def _is_words(row: Line, numeric: list[int]) -> bool:
    """Whether it has mostly words where the rows of data have numbers or dates."""
    cells = [row[j] for j in numeric]
    return sum(map(_is_word, cells)) > sum(map(is_value, cells))


def _is_units(row: Line, numeric: list[int], later: list[Line]) -> bool:
    """A row of data may say "unknown" too, but it shares something with later rows."""
    if not later or not _is_words(row, numeric):
        return False
    words = [j for j, cell in enumerate(row) if _is_word(cell)]
    if any(other[j] == row[j] for other in later for j in words):
        return False
    has_label = any(j not in numeric for j in words)
    return not has_label or len({row[j] for j in words if j in numeric}) > 1


def _joined(upper: Line, lower: Line) -> Line:
    """A name in the upper row also stands over the empty cells to its right."""
    names, group = [], ""
    for top, bottom in zip(upper, lower, strict=True):
        group = top or group
        names.append(f"{group} {bottom}".strip() if bottom not in ("", top) else top)
    return names


def _check_is_no_data(
    names: Line, numeric: list[int], below: list[Line], file_name: str
) -> None:
    """Years may name columns, but then the other names are not values below them."""
    if not numeric or not all(is_value(names[j]) for j in numeric):
        return
    labels = [j for j, name in enumerate(names) if name and j not in numeric]
    recurs = any(row[j] == names[j] for row in below for j in labels)
    if recurs or not labels or any(map(is_value, _repeated(names))):
        raise OptionError(
            f"The first line of {file_name} looks like a row of data. If it holds the "
            "columns' names, say ",
            {"header": 0},
            ". If there are no names, say ",
            {"header": None},
            ".",
        )

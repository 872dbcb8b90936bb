"""Rows of a file that are no data: totals, averages, footnotes, repeated headers."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from helpers._tables.amounts import evident_decimal, parse_amounts
from helpers._tables.columns import is_value
from helpers._utils.advice import OptionError
from helpers._utils.checks import Array

_WORD = (
    r"(?:grand |sub-? ?)?totals?|sum|average|avg|mean|gesamt|summe|[합소총]? ?계|평균"
)
_LABEL = re.compile(
    rf"(?:.*?[\s(])??({_WORD})\W*|({_WORD})(?::| for | of ).*"
    r"|(median|m(?:in|ax)(?:imum)?|count)\W*",
    re.I,
)
# A mean or a median of fewer digits than this, in all, could be a row's by chance.
_LEAST_DIGITS = 3
_LAST_ROWS = 20


def leave_out_other_rows(
    table: pd.DataFrame, all_rows: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The rows of data, and a note for each kind of row that was left out.

    With `all_rows`, only what cannot be read as a row of data is left out.
    """
    kinds: dict[str, Callable[[pd.DataFrame], Array]] = {
        "repeating the header": _repeated_headers,
        "below the table": partial(_footer, only_among_values=all_rows),
    }
    if not all_rows:
        kinds["of totals or averages"] = _summaries
    notes = []
    for kind, find in kinds.items():
        if (found := find(table)).any() and not found.all():
            example = _text(table[found]).stack().dropna().iloc[0]
            count = "a row" if found.sum() == 1 else f"{found.sum():,} rows"
            notes.append(f"Left out {count} {kind}, such as '{example[:60]}'.")
            table = table[~found]
    return table, notes


def _text(table: pd.DataFrame) -> pd.DataFrame:
    """The columns of text, with those that are not numbers first."""
    text = table.loc[:, table.dtypes == "object"]
    if text.empty:
        return text
    return text.iloc[:, np.argsort([*map(is_value, text.iloc[0].fillna("0"))])]


def _repeated_headers(table: pd.DataFrame) -> Array:
    found = np.full(len(table), table.shape[1] > 1)
    for name, cells in table.items():
        if found.any() and not str(name).startswith("Unnamed: "):
            found &= (cells == str(name)).to_numpy()
    return found


def _summaries(table: pd.DataFrame) -> Array:
    """A label such as "Busan Total" proposes a row, and its numbers decide."""
    labelled: dict[tuple[Any, str], list[str]] = {}  # by column and word
    for name, cells in _text(table).items():
        for cell in map(str, cells.unique()):
            if not (cell[0] + cell[-1]).isdigit() and (found := _LABEL.fullmatch(cell)):
                word = "".join(found.groups("")).lower()
                labelled.setdefault((name, word), []).append(cell)
    summaries = np.zeros(len(table), bool)
    if not labelled:
        return summaries
    values = np.column_stack(
        [parse_amounts(c, evident_decimal(c) or ".")[0] for _, c in table.items()]
    )
    marks = pd.DataFrame({k: table[k[0]].isin(own) for k, own in labelled.items()})
    for (name, word), rows in marks.items():
        # Other labels may mark other totals, or be a rating that is called "Average".
        for others in (marks.any(axis=1), marks[name].any(axis=1), rows):
            if _agree(word, values, rows.to_numpy(), others.to_numpy()):
                summaries |= rows.to_numpy()
    return summaries


def _agree(word: str, values: Array, rows: Array, all_labelled: Array) -> bool:
    """Whether most `rows` sum up the rows just above, those just below, or all."""
    edges = np.r_[-1, np.flatnonzero(all_labelled), len(values)]
    data, results = values[~all_labelled], []
    for row in np.flatnonzero(rows)[:50]:
        k = edges.searchsorted(row)
        runs = values[edges[k - 1] + 1 : row], values[row + 1 : edges[k + 1]], data
        results.append(any(_sums_up(word, values[row], run) for run in runs))
    return bool(np.mean(results) >= 0.8)


def _sums_up(word: str, row: Array, run: Array) -> bool:
    """Whether the row holds the statistic of the `run` of rows that `word` names."""
    filled = np.isfinite(row) & (row != 0) & np.isfinite(run).any(axis=0)
    if not filled.any():
        return False
    row, columns = row[filled], pd.DataFrame(run[:, filled])

    def holds(statistic: str) -> Array:
        exact = columns.agg(statistic).to_numpy(float)
        roundings = [exact, *(exact.round(digits) for digits in (0, 1, 2))]
        is_near = np.isclose(row, exact, 0.02, 0)
        return is_near & np.isclose(row, roundings, 2e-4, 0).any(axis=0)

    if re.search("total|sum|gesamt|계", word):  # Some of its columns may hold means.
        is_sum = holds("sum")
        if is_sum.all() or (len(run) > 1 and is_sum.any()):
            return True
    named = [s for s in ("median", "min", "max", "count") if word.startswith(s)]
    agrees = holds(named[0] if named else "mean")
    n_digits = sum(len(f"{abs(v):g}".replace(".", "").strip("0")) for v in row[agrees])
    # A long run's mean is seldom a row's own value, however few its digits.
    is_evident = n_digits >= _LEAST_DIGITS or (len(run) >= 5 and not named)
    return bool(is_evident and (agrees.mean() > 0.5 if len(run) > 1 else agrees.all()))


def _footer(table: pd.DataFrame, only_among_values: bool) -> Array:
    """The last rows, as long as each is a remark."""
    found = np.zeros(len(table), bool)
    for k in reversed(range(len(table))[-_LAST_ROWS:]):
        above = table.iloc[0][table.iloc[k].notna()].astype(str)
        could_be_data = only_among_values and not any(map(is_value, map(str, above)))
        if could_be_data or not _is_remark(table, k):
            break
        found[k] = True
    return found


def _is_remark(table: pd.DataFrame, k: int) -> bool:
    """A few words and nothing else, which no fuller row has."""
    row = table.iloc[k].dropna()
    if len(row) > max(table.shape[1] // 4, 1) or table.shape[1] == 1:
        return False
    if any(not isinstance(cell, str) or is_value(cell) for cell in row):
        return False
    alike = table[table[row.index[0]] == row.iloc[0]]
    is_sentence = re.search("[ :]", "".join(row))
    return bool(is_sentence and alike.count(axis=1).max() <= len(row))


def refuse_bare_totals(table: pd.DataFrame, file_name: str) -> None:
    """A first or last number that is the sum of the others may or may not be data."""
    for name, column in table.select_dtypes("number", exclude="timedelta").items():
        values = column.to_numpy(float, na_value=np.nan)
        fault = f"{file_name} totals {name!r} in its"
        keep = (
            " If it is a row of data, use ",
            {"nrows": int(table.index[-1]) + 1},
            ".",
        )
        if _is_total(values[0], values[1:]):
            raise OptionError(f"{fault} first row. Delete that row.", *keep)
        if _is_total(values[-1], values[:-1]):
            stop = {"nrows": int(table.index[-1])}
            raise OptionError(
                f"{fault} last row. Stop before it with ", stop, ".", *keep
            )


def _is_total(total: float, parts: Array) -> bool:
    """A few numbers, or equal ones, could add up by chance."""
    if not total > 0 or (parts >= total).any():
        return False
    parts = parts[np.isfinite(parts)]
    adds_up = np.isclose(total, parts.sum(), 2e-4, 0)
    return bool(adds_up and (parts > 0).sum() >= 5 and len(set(parts)) > 2)

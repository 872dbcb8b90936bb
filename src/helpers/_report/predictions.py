"""Predictions as a table, and as a file that a spreadsheet can open."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers._distributions.mixture import Mixture, observations_in
from helpers._report.answers import find_answers, on_a_line
from helpers._tables.cells import Cells
from helpers._utils.checks import Array

_FORMULA = re.compile(r"\s*[-+=@]")
# A signed amount, such as -1,200 or -$5, in which nothing names a cell or a function.
_SIGNED_AMOUNT = re.compile(
    r"\s*[-+][$€£¥₩₹]?[\d.,'’ ]*(?:[eE][-+]?\d+)? ?[^\W\d]{0,3}[%‰°℃㎡㎏$€£¥₩₹]?"
)


def describe(d: Mixture, level: float) -> pd.DataFrame:
    """Each row's mean, mode and interval, its median, and each separate answer."""
    line, _ = on_a_line(d, np.zeros(len(d)))
    low, high = d.interval(level)
    shares = [answers.probabilities for answers in find_answers(line)]
    counts, observation = np.array([*map(len, shares)]), observations_in(d)[0]
    columns = {"mean": d.mean(), "mode": d.mode(), "low": low, "high": high}
    columns |= {"median": observation.nearest(line.median()), "n_answers": counts}
    for k in range(counts.max()):
        found = np.full((4, len(d)), np.nan)
        if k == 0:
            found[:] = columns["median"], low, high, np.ones(len(d))
        if len(rows := np.flatnonzero(counts > max(k, 1))):
            before, own = np.transpose(
                [(shares[i][:k].sum(), shares[i][k]) for i in rows]
            )
            for j, q in enumerate([0.5, (1 - level) / 2, (1 + level) / 2]):
                found[j, rows] = observation.nearest(line[rows].ppf(before + q * own))
            found[3, rows] = own
        names = [
            f"answer_{k + 1}{end}" for end in ("", "_low", "_high", "_probability")
        ]
        columns |= dict(zip(names, found, strict=True))
    return pd.DataFrame(columns)


def row_notes(cells: pd.DataFrame, n_rows: int) -> list[str]:
    """The result of `check_rows` on rows numbered from 0, as a text for each row."""
    notes: list[list[str]] = [[] for _ in range(n_rows)]
    for row, column, _, problem in cells.itertuples(index=False):
        notes[row].append(f"{column}: {problem}")
    return ["; ".join(own) for own in notes]


def as_given(cells: Cells, converted: pd.DataFrame) -> pd.DataFrame:
    """The cells as typed, but as read where a spreadsheet could misread them.

    That is dates with no time zone, numbers with decimal commas, and a workbook's own.
    """
    given = cells.table.copy(deep=False)
    for name, facts in converted.attrs.get("read_as", {}).items():
        if cells.file_name and name in given and name in converted:
            is_plain = cells.sheets or converted[name].dtype.kind == "M"
            if facts.get("decimal") == "," or (is_plain and not facts["unit"]):
                given[name] = converted[name]
    return given.reset_index(drop=True) if cells.file_name else given


def rows_in_file(cells: Cells) -> Array | None:
    """The number that a spreadsheet shows beside each row, if that is known."""
    numbers = cells.text.row_numbers() if cells.text else None
    if numbers is None or cells.table.index.max() >= len(numbers):
        return None
    return numbers[cells.table.index]


def beside(given: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Our names are the same in every file, so a user's column gives way to them."""
    taken, names = {"row", *ours, *given}, list(given)
    for j in np.flatnonzero(given.columns.isin(["row", *ours])):
        while names[j] in taken:
            names[j] += "_input"
    return given.set_axis(names, axis=1).assign(**{k: v.array for k, v in ours.items()})


def _as_text(value: Any) -> Any:
    if not isinstance(value, str) or not _FORMULA.match(value):
        return value
    is_amount = _SIGNED_AMOUNT.fullmatch(value) and re.search(r"\d|-$", value)
    return value if is_amount else f"'{value}"


def write_csv(table: pd.DataFrame, file: Path, index: bool = True) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    safe = table.rename(columns=_as_text, index=_as_text)
    for name in safe.select_dtypes(exclude=["number", "datetime"]):
        safe[name] = safe[name].astype(object).map(_as_text)
    # With both characters in the line's end, a cell that holds either gets quotes.
    safe.to_csv(
        file,
        index=index,
        index_label="row",
        encoding="utf-8-sig",
        lineterminator="\r\n",
    )


def prefixed(
    described: pd.DataFrame, prefix: str, in_file: Array | None
) -> pd.DataFrame:
    """With a prefix on every column but the notes, and then the rows' numbers."""
    table = described.add_prefix(prefix).rename(columns={f"{prefix}notes": "notes"})
    return table if in_file is None else table.assign(row_in_file=in_file)


def rounded(table: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """With the predictions to six digits, or to a thousandth of their range."""
    width = abs(table[f"{prefix}high"] - table[f"{prefix}low"]).to_numpy()
    ours = rf"{prefix}(mean|mode|median|low|high|answer_\d+(_low|_high|_probability)?)"
    table = table.copy(deep=False)
    for name in filter(re.compile(ours).fullmatch, map(str, table.columns)):
        values = table[name].to_numpy()
        digits = np.full(len(values), 6.0)
        if not name.endswith("probability"):
            with np.errstate(all="ignore"):
                digits = np.fmax(digits, np.log10(abs(values) / width) + 4)
        pairs = zip(values, np.minimum(digits, 15).astype(int), strict=True)
        table[name] = [float(f"{value:.{k}g}") for value, k in pairs]
    return table

"""What one column of a table holds, and its cells as numbers or as levels."""

import datetime
import re
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api import types

from helpers._storage.state import tagged
from helpers._tables import amounts, dates
from helpers._tables.amounts import AMOUNT, BOUND, FRACTION, GAP, amount
from helpers._tables.dates import CLOCK, DATE, LAST_YEAR, ORDERS
from helpers._utils.advice import OptionError
from helpers._utils.checks import Array
from helpers._utils.limits import MAX_LEVELS

CODE = r"0\d+"  # A leading zero marks a code, such as a postcode.
# A spreadsheet drops such zeros and never adds them, so 1.10 is not the label 1.1.
_PADDED = rf"{CODE}|\d+\.\d*[1-9]0+"
_NUMBERED = re.compile(r"\d+(?:\.(0|[1-9]\d*))?")  # as a version or a section is
# Text of which this share looks like numbers or dates is that, with typing errors.
_MOSTLY, _FEW, _SAMPLE = 0.8, 20, 5000
_KINDS = dict.fromkeys(["datetime64", "datetime", "date", "period"], "date")
_KINDS |= {"timedelta64": "duration", "timedelta": "duration", "categorical": "text"}
_READERS = {"date": "to_datetime", "duration": "to_timedelta", "number": "to_numeric"}
# What a value in the first unit is multiplied by, to be in the second.
_FACTORS = {("%", FRACTION): 0.01, (FRACTION, "%"): 100.0}


def is_value(text: str) -> bool:
    """Whether a cell spells a number, a date or a time."""
    bare = re.sub(BOUND, "", text)
    return any(pattern.fullmatch(bare) for pattern in (AMOUNT, DATE, CLOCK))


def kind_of(column: pd.Series) -> str:
    """One of "number", "date", "duration", "text" and "list"."""
    kind = written_kind(column)
    return "date" if kind == "number" and dates.is_number_date(column) else kind


def written_kind(column: pd.Series) -> str:
    """As `kind_of`, but a number is a number, though it could be a date."""
    if (inferred := types.infer_dtype(column)) in _KINDS:
        return _KINDS[inferred]
    if inferred == "integer" and _are_long_codes(column):
        return "text"
    if types.is_numeric_dtype(column) or inferred == "boolean":
        return "number"
    known = column.dropna()
    if known.empty:
        return "number"
    sample = known.iloc[:: len(known) // _SAMPLE + 1].tolist()
    if any(map(types.is_list_like, sample)):
        return "list"
    cells = [text for cell in sample if not GAP.fullmatch(text := str(cell).strip())]
    # With points, 10.03.12 is a date, but 18.00.00 and 18.45.10 cannot be.
    no_date = re.compile(r":|^00?\.|\.(00|3[2-9]|[45]\d)\.")
    if all(map(CLOCK.fullmatch, cells)) and any(map(no_date.search, cells)):
        return "duration"
    if cells and np.mean([bool(DATE.fullmatch(text)) for text in cells]) >= _MOSTLY:
        is_range = np.mean([*map(dates.is_time_range, cells)]) >= _MOSTLY
        return "text" if is_range else "date"
    return "number" if _spell_numbers(cells) and not _are_labels(known) else "text"


def _are_long_codes(cells: pd.Series) -> bool:
    """Whether whole numbers are too long for a float, and recur or would be merged."""
    if not max(-int(cells.min()), int(cells.max())) > 2**53:
        return False
    distinct = cells.dropna().unique()
    is_merged = len(np.unique(distinct.astype(float))) < len(distinct)
    return len(distinct) <= MAX_LEVELS and (
        is_merged or 2 * len(distinct) <= len(cells)
    )


def _are_labels(cells: pd.Series) -> bool:
    """Whether text that spells numbers would lose something as numbers."""
    lines = "\n".join(map(str, cells.unique()))
    if re.search(rf"(?m)^ *{CODE} *$", lines) or equal_as_numbers(cells):
        return True
    is_long = re.search(r"\d{16}", lines) and re.fullmatch(r"[\d\n]+", lines)
    return bool(is_long and _are_long_codes(cells.map(int).astype(object)))


def may_be_numbered_labels(spellings: Any) -> bool:
    """Whether all are like 3.9 and 3.10, with none like 3.05, which is a fraction."""
    matches = (_NUMBERED.fullmatch(s) for s in map(str, spellings) if s[:1].isdigit())
    widths = set()
    for match in matches:
        if not match:
            return False
        widths.add(len(match[1] or "0"))
    return len(widths) > 1


def equal_as_numbers(cells: pd.Series) -> list[str]:
    """Two labels such as 3.1 and 3.10, if the cells hold such a pair. Else none."""
    spellings = cells.dropna().unique()
    if not may_be_numbered_labels(spellings):
        return []
    known = set(map(str, spellings))
    for text in sorted(known):
        if re.fullmatch(r"\d+\.\d+0", text) and text.rstrip("0") in known:
            return [text.rstrip("0"), text]
    return []


def _spell_numbers(cells: list[str]) -> bool:
    found = {text: AMOUNT.fullmatch(re.sub(BOUND, "", text)) for text in set(cells)}
    matched = {text: match for text, match in found.items() if match}
    units = {match["unit"] for match in matched.values()} - {None}
    if not matched or len(units) > 3:
        return False
    if len(found) <= min(_FEW, len(cells) / 2):
        # A few values that recur may name classes: "1 year" and "2 years", "5 hours"
        # and "6 or more", "<40" and "≥40", or "50-" and "55-".
        is_mixed = len(units) > 1 or (units and len(matched) < len(found))
        if is_mixed or all(re.search(f"{BOUND}|-$", text) for text in matched):
            return False
    if len(matched) > max(_FEW, len(found) - 3):  # One word may mark many gaps.
        return True
    # In a short column, one bad cell is a large share.
    enough = min(_MOSTLY * len(cells), max(len(cells) - 1, 2))
    return sum(text in matched for text in cells) >= enough


@tagged("column")
@dataclass
class Column:
    """A column's kind, and what else is needed to read new cells as the old were."""

    name: Any
    kind: str
    levels: list[str] = field(default_factory=list)
    unit: str = ""  # For a date, the time zone whose clock it is read by.
    orders: list[str] = field(default_factory=lambda: list(ORDERS))
    other_kinds: list[str] = field(default_factory=list)  # that new cells may have
    decimal: str = ""  # The mark, if text showed it.
    last_year: int = LAST_YEAR
    n_ordered: int = 0  # How many of the first levels are in an order that was given.
    clock: str = ""  # The offset of a typed time that gives none, if others gave one.

    @classmethod
    def learn(cls, cells: pd.Series) -> "Column":
        """From the training cells."""
        noted = {k: v for k, v in _noted(cells).items() if k in cls.__annotations__}
        column = cls(cells.name, kind_of(cells), **noted)
        is_text = cells.dtype.kind in "OU" and types.infer_dtype(cells) not in _KINDS
        if column.kind == "list":
            raise ValueError(f"Column {cells.name!r} holds lists. Drop it.")
        if column.kind == "date":
            zone = dates.usual_offset(cells) if is_text else dates.zone_of(cells)
            column.unit = zone or column.unit
        if column.kind != "text":  # Only strings can show a unit or a date's order.
            return column.convert(cells)[1] if is_text else column
        if (n_levels := cells.nunique()) > MAX_LEVELS:
            raise ValueError(
                f"Column {cells.name!r} has {n_levels:,} different values, and the "
                f"limit is {MAX_LEVELS:,}. If it holds IDs or free text, drop it."
            )
        levels = sorted(set(map(_label, cells.drop_duplicates())))
        if cells.dtype == "category" and cells.cat.ordered:
            ordered = [*dict.fromkeys(map(_label, cells.cat.categories))]
            column.n_ordered, levels = len(ordered), ordered + [""] * cells.hasnans
        return replace(column, levels=levels)

    def convert(
        self, cells: pd.Series, decimal: str = ""
    ) -> tuple[pd.Series, "Column"]:
        """Floats or dates, and this column with what their text showed."""
        if self.kind == "duration":
            return _seconds(cells), self
        if self.kind == "number":
            shown = decimal or amounts.evident_decimal(cells) or self.decimal
            values, unit = amounts.numbers(
                cells, shown or amounts.choose_decimal(cells)
            )
            return values, replace(self, unit=unit or self.unit, decimal=shown)
        if (inferred := types.infer_dtype(cells)) == "period":
            return cells.dt.to_timestamp(), self
        if inferred in _KINDS:
            return dates.on_clock(cells, self.unit), self
        is_new = self.unit == "UTC" and not self.clock
        clock = dates.usual_offset(cells) if is_new else self.clock
        found = dates.parse_dates(cells, self.orders, self.unit, self.last_year)
        values = found.values.where(
            found.has_offset, self._from_clock(found.values, clock)
        )
        zone = self.unit if clock or found.has_offset.any() else ""
        return values, replace(self, orders=found.orders, unit=zone, clock=clock)

    def _from_clock(self, times: pd.Series, clock: str) -> pd.Series:
        """Times with no zone, moved from the zone `clock` to this column's own."""
        if clock in ("", self.unit):
            return times
        return dates.on_clock(times.dt.tz_localize(clock), self.unit)

    def read(self, cells: pd.Series) -> Array:
        """Numbers, days since 1970, seconds, or places in `levels` (−1 if unseen)."""
        if self.kind == "text":
            return self._positions(cells)
        if self.takes_as_is(cells.dtype):
            values = np.asarray(cells.values, float)
            if not np.isinf(values).any():  # Else the error below names the row.
                return values
        if all(GAP.fullmatch(str(cell)) for cell in cells.dropna()):
            return np.full(len(cells), np.nan)
        noted = _noted(cells)
        if self.kind == "number" and noted.get("digits") and cells.dtype.kind == "M":
            cells = cells.dt.strftime("%Y%m%d").astype(float)
        kind = self._new_kind(cells)
        # Notes get lost, so they count only if both tables had them.
        unit = (noted.get("unit") or self.unit) if self.unit else ""
        if kind == "date":
            if self.unit and cells.dtype.kind == "M" and not dates.zone_of(cells):
                # Text that gave no offset was noted with an empty unit.
                clock = self.clock if noted.get("unit") == "" else unit
                cells = self._from_clock(cells, clock)
            values = replace(self, kind=kind).convert(cells)[0]
            days = (values - pd.Timestamp(0, unit="s")) / pd.Timedelta(days=1)
            return days.to_numpy(float, na_value=np.nan)
        values, met = replace(self, kind=kind, unit=unit).convert(cells)
        if met.unit != self.unit and (met.unit, self.unit) not in _FACTORS:
            raise ValueError(
                f"Column {cells.name!r} is in '{met.unit}', and at fitting it was not. "
                f"Convert it to {self.unit or 'plain numbers'}."
            )
        factor = _FACTORS.get((met.unit, self.unit), 1)
        return factor * values.to_numpy(float, na_value=np.nan)

    def takes_as_is(self, dtype: Any) -> bool:
        """Whether cells of this type are this column's numbers already."""
        is_plain = isinstance(dtype, np.dtype) and dtype.kind in "iufb"
        return is_plain and self.kind == "number" and not self.unit

    def _new_kind(self, cells: pd.Series) -> str:
        """The kind of new cells, which must be one that this column takes."""
        kind = kind_of(cells) if self.kind == "date" else written_kind(cells)
        if self.kind == "duration" and cells.dtype.kind in "OU" and kind == "date":
            kind = "duration"  # such as 10.03.12
        if (
            self.kind == "date"
            and self.unit
            and dates.is_time_range(str(cells.iloc[0]))
        ):
            kind = "date"  # such as 2024-01-05 03:00-05:00, in New York
        kind = kind.replace("text", "number")  # `numbers` names the bad cells.
        if kind not in (self.kind, *self.other_kinds):
            raise ValueError(
                f"Column {cells.name!r} held {self.kind}s at fitting, and now holds "
                f"{cells.dtype}. Convert it with pd.{_READERS[self.kind]}."
            )
        return kind

    def _positions(self, cells: pd.Series) -> Array:
        """A cell that spells no level may still mean one. An unseen gap is NaN."""
        codes, values = cells.array.factorize(use_na_sentinel=False)
        values = np.asarray(values, object)
        places = {level: k for k, level in enumerate(self.levels)}
        found = np.array([places.get(_label(value), -1) for value in values], float)
        is_text = np.array([isinstance(v, str) or pd.isna(v) for v in values])
        if (doubtful := np.flatnonzero((found < 0) | ~is_text)).size:
            as_dates, unit = cells.dtype.kind == "M", _noted(cells).get("unit", "")
            meant = pd.Series(self.levels).groupby(_meanings(self.levels, as_dates))
            unit = "" if as_dates else unit
            labels = [(s := _label(v)) and f"{s} {unit}" for v in values[doubtful]]
            for k, meaning in zip(doubtful, _meanings(labels, as_dates), strict=True):
                if is_text[k] and re.fullmatch(_PADDED, str(values[k])):
                    continue
                if len(same := meant.indices.get(meaning, [])) == 1:
                    found[k] = same[0]
                elif len(same) and not is_text[k]:
                    raise OptionError(
                        f"Column {cells.name!r} holds {values[k]}, which may be any of "
                        f"{[self.levels[i][1:] for i in same]}. Read the file with ",
                        {"dtype": {cells.name: "str"}},
                        ".",
                    )
        return np.where(pd.isna(values) & (found < 0), np.nan, found)[codes]


def _noted(cells: pd.Series) -> dict[str, Any]:
    """What the text of these cells showed, when `read_table` converted it."""
    return dict(cells.attrs.get("read_as", {}).get(str(cells.name), {}))


def _seconds(cells: pd.Series) -> pd.Series:
    """From lengths of time, or from text such as 18:00 and 18.00.00."""

    def in_full(cell: Any) -> Any:
        if isinstance(cell, datetime.timedelta):
            return cell
        if GAP.fullmatch(text := str(cell).strip()) or pd.isna(cell):
            return None
        text = text if ":" in text else text.replace(".", ":")
        return f"{text}:00" if text.count(":") == 1 else text

    spelt = cells.map(cache(in_full)) if cells.dtype.kind in "OU" else cells
    return pd.to_timedelta(spelt).dt.total_seconds()


def _label(value: Any) -> str:
    """A missing value's label is empty, which no other can be."""
    # One missing value turns a column of 1, 2, 3 into 1.0, 2.0, 3.0.
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return "" if pd.isna(value) else f"={int(value) if whole else value}"


def _meanings(labels: list[str], as_dates: bool) -> Array:
    """Alike for labels that differ in case or spaces, or in how a reader typed them."""
    texts = [" ".join(normalize("NFKC", label[1:]).split()) for label in labels]
    if as_dates:
        texts = [*map(str, dates.read_dates(pd.Series(texts), "dmy").values)]
    for k, (value, unit) in enumerate(map(amount, texts)):
        if abs(value) < 1e15:  # A float cannot tell long codes apart.
            texts[k] = f"{value:.15g}|{unit}"
    folded = ["" if GAP.fullmatch(t) else t.casefold().replace(" ", "") for t in texts]
    return np.array(folded, object)

"""Dates that were typed as text. The order of day, month and year is never guessed."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers._tables.amounts import GAP, if_labels
from helpers._utils.advice import OptionError, Options

# The orders of three numbers, each with the option that chooses it.
ORDERS: dict[str, Options] = {
    "dmy": {"dayfirst": True},
    "mdy": {"dayfirst": False},
    "ymd": {"yearfirst": True},
}
# A year of two digits is one of the hundred that end here.
LAST_YEAR = 2039

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NUMBERS = r"(\d{4}|\d\d?)(?:[-/]|[.년] ?)(\d\d?)(?:[-/]|[.월] ?)(\d{4}|\d\d?)[.일]?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:19|2\d)\d\d"
_NAMED = rf"(?:{_DAY}[ -]{_MONTH}|{_MONTH} {_DAY}),?[ -](?:\d{{4}}|\d\d)"
_PERIOD = rf"{_YEAR}(?:(?:[-/]|년 ?)(?:0?[1-9]|1[0-2])월?|-?Q[1-4])|{_MONTH}[ -]{_YEAR}"
_TIME = r"(?: ?\(.\)| .요일)?(?:(?:T|,? )(?:오[전후] )?\d\d?(?:[:.]\d\d|시).*)?"
DATE = re.compile(rf"{_WEEKDAY}(?:{_NUMBERS}|{_NAMED}){_TIME}|{_PERIOD}", re.I)
SHORT_YEAR = rf"(?i){_WEEKDAY}(?!\d{{4}})\w+\W+\w+\W+\d\d(?:\D.*)?"
# A time of day, or a length of time.
CLOCK = re.compile(
    r"(?:-?\d+ days?,? \+?)?\d\d?(?::[0-5]\d(?::[0-5]\d(?:\.\d+)?)?|(?:\.[0-5]\d){2})"
)
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
_OFFSET = r"(:\d\d(?:\.\d+)?(?: ?[AP]M)?) ?(Z|UTC|GMT|[-+]\d\d?(?::?\d\d)?)$"
_REWRITES = {
    rf"(?i)^{_WEEKDAY}| ?\(.\)| .요일": "",
    r"^(\d{4})년 ?(\d+)월$": r"\1-\2",
    r"(?<=\d)([T ]\d\d?)\.(\d\d)\.(\d\d)$": r"\1:\2:\3",
    r"시$": ":00",
    r"[시분] (\d+)(?:[분초]$)?": r":\1",
    r"오전 ([\d:]+)": r"\1 AM",
    r"오후 ([\d:]+)": r"\1 PM",
    r"(?:UTC|GMT) ?(?=[-+])": "",  # pandas would turn the sign of UTC+9 round.
    r".*:.* (?!UTC|GMT)[A-Z]{3,4}$": "",  # A name such as CST may mean several zones.
}


class Dates(NamedTuple):
    """`orders` are those that fit every cell."""

    values: pd.Series
    orders: list[str]
    has_offset: pd.Series  # for each cell


def chosen_orders(options: Options) -> list[str]:
    """The order that the options give, if they give one."""
    spelt = "".join(re.findall("%([dmyY])", str(options.get("date_format")))).lower()
    if sorted(spelt) == sorted("dmy"):
        return [spelt]
    return [
        order
        for order, option in reversed(ORDERS.items())
        if all(options.get(k) == v for k, v in option.items())
    ][:1]


def is_time_range(text: str) -> bool:
    """Whether it ends as 09:00-10:00 does, which pandas would take for an offset."""
    found = re.search(r" (\d\d?):(\d\d) ?[-–~] ?(\d\d?):(\d\d)$", text)
    return found is not None and [*map(int, found.group(1, 2))] < [
        *map(int, found.group(3, 4))
    ]


def usual_offset(cells: pd.Series) -> str:
    """The commonest offset from UTC among typed times, as in +09:00; "" if none."""
    sample = cells.dropna().iloc[:: len(cells) // 500 + 1].astype(str)
    found = sample.str.replace(r"(?:UTC|GMT) ?(?=[-+])", "", regex=True).str.extract(
        _OFFSET
    )
    offsets = found[1].dropna().replace(["Z", "UTC", "GMT"], "+0")
    if offsets.empty:
        return ""
    sign, hours, minutes = re.findall(r"(.)(\d\d??):?(\d\d)?$", offsets.mode()[0])[0]
    return f"{sign}{hours:0>2}:{minutes or '00'}".replace("+00:00", "UTC")


def is_number_date(cells: pd.Series) -> bool:
    """Whether every cell is a date that is written as a number, such as 20240320."""
    for some in (cells.iloc[:100], cells):  # The first few nearly always say no.
        known = pd.Series(some.dropna().unique()).astype(str).str.removesuffix(".0")
        if not known.str.fullmatch(r"(?:19|20)\d{6}").all():
            return False
    dates = pd.to_datetime(known, format="%Y%m%d", errors="coerce")
    return len(known) > 0 and not dates.hasnans


def _for_pandas(text: str, order: str, last_year: int) -> str:
    """With the year in full, or empty if it is no date in this order."""

    def in_full(year: str) -> str:
        return (
            str(last_year - (last_year - int(year)) % 100) if len(year) == 2 else year
        )

    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$", r"\1-\2-\3", text)
    text = text if DATE.fullmatch(text) else ""
    if quarter := re.fullmatch(r"(?i)(\d{4})-?Q(\d)", text):
        return f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}-01"
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    if named := re.match(rf"(?i){_NAMED}\b", text):
        start, year = re.findall(r"(.*\D)(\d+)$", named[0])[0]
        return start + in_full(year) + text[named.end() :]
    if not (found := re.match(_NUMBERS, text)):
        return text
    order = "ymd" if len(found[1]) == 4 and order != "ydm" else order
    year, month, day = (found[order.index(part) + 1] for part in "ymd")
    year = in_full(year)
    sound = len(year) == 4 and int(month) <= 12  # pandas would swap 13 for the day.
    return f"{year}-{month:0>2}-{day:0>2}{text[found.end() :]}" if sound else ""


def read_dates(
    text: pd.Series, order: str, zone: str = "UTC", last_year: int = LAST_YEAR
) -> Dates:
    """NaT for what is no date in this order.

    A time with an offset is put on the clock of `zone`. With no zone, it is as written.
    """
    if order != "ydm" and text.str.fullmatch(_ISO).all():  # pandas reads it quickly.
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce")
        return Dates(dates.dt.as_unit("us"), [order], pd.Series(False, text.index))
    plain = text.apply(_for_pandas, args=(order, last_year))
    bare = plain.str.replace(_OFFSET, r"\1", regex=True)
    has_offset = (bare != plain) & bool(zone)
    dates = pd.to_datetime(
        plain if zone else bare, format="mixed", errors="coerce", utc=True
    )
    on_clock = dates.dt.tz_convert(zone or "UTC").dt.tz_localize(None)
    dates = on_clock.where(has_offset, dates.dt.tz_localize(None))
    return Dates(dates.dt.as_unit("us"), [order], has_offset)


def parse_dates(
    cells: pd.Series, orders: list[str], zone: str, last_year: int
) -> Dates:
    """`read_dates` in whichever of `orders` fits. If that leaves a doubt, an error."""
    codes, spellings = pd.factorize(cells)
    text = pd.Series(spellings).astype(str).str.strip()
    is_gap = [not c[:1].isdigit() and bool(GAP.fullmatch(c)) for c in text.tolist()]
    text = text[~np.array(is_gap, bool)]
    tried = orders[:1] if text.str.match(r"\d{4}").all() else orders
    found = {order: read_dates(text, order, zone, last_year) for order in tried}
    readings = pd.DataFrame({order: dates.values for order, dates in found.items()})
    best, _, has_offset = found[readings.count().idxmax()]
    if len(wrong := text[best.isna()]):
        raise OptionError(
            f"Column {cells.name!r} holds dates, but '{wrong.iloc[0]}', in row "
            f"{cells.index[codes == wrong.index[0]][0]}, cannot be read like the "
            "others. Write it as in 2024-01-31 15:00+09:00, or leave it empty.",
            *if_labels(cells.name),
        )
    fitting = readings.dropna(axis=1)
    if len(unclear := fitting[fitting.ne(best, axis=0).any(axis=1)]):
        ways: list[Any] = []
        for order, day in unclear.iloc[0].items():
            ways += [", or ", ORDERS[str(order)], f" for {day:%d %B %Y}"]
        raise OptionError(
            f"Column {cells.name!r} holds dates such as '{text[unclear.index[0]]}', "
            "whose format is not clear. Read the file with ",
            *ways[1:],
            ".",
        )
    dates = best.reindex(codes).set_axis(cells.index).rename(cells.name)
    fit = [order for order in orders if order in fitting or order not in tried]
    has_offset = has_offset.reindex(codes, fill_value=False).set_axis(cells.index)
    return Dates(dates, fit, has_offset)


def zone_of(cells: pd.Series) -> str:
    """The name of the dates' time zone, or their offset; "" if they have none."""
    first = cells.loc[cells.notna()].iloc[0] if cells.notna().any() else None
    if (zone := getattr(first, "tzinfo", None)) is None:
        return ""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return str(name or pd.Timestamp(first).isoformat()[-6:])


def on_clock(cells: pd.Series, zone: str) -> pd.Series:
    """Dates with no zone, on the clock of `zone`. With no zone, each keeps its own."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind == "M":
        return cells
    own = zone_of(cells)
    dates = pd.to_datetime(
        cells.astype(object) if cells.dtype.kind != "M" else cells, utc=True
    )
    return dates.dt.tz_convert((own and zone) or own or "UTC").dt.tz_localize(None)

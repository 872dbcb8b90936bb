"""Dates that were typed as text. The order of day, month and year is never guessed."""

import re
from typing import Any

import pandas as pd

from helpers._tables.amounts import GAP, if_labels

# The orders of three numbers, each with the option that chooses it.
ORDERS = {"dmy": "dayfirst=True", "mdy": "dayfirst=False", "ymd": "yearfirst=True"}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NUMBERS = r"(\d{4}|\d\d?)(?:[-/]|[.년] ?)(\d\d?)(?:[-/]|[.월] ?)(\d{4}|\d\d?)[.일]?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:19|2\d)\d\d"
_NAMED = rf"(?:{_DAY}[ -]{_MONTH}|{_MONTH} {_DAY}),?[ -](?:\d{{4}}|\d\d)"
_PERIOD = rf"{_YEAR}(?:(?:[-/]|년 ?)(?:0?[1-9]|1[0-2])월?|-?Q[1-4])|{_MONTH}[ -]{_YEAR}"
_TIME = r"(?: ?\(.\)| .요일)?(?:(?:T|,? )(?:오[전후] )?\d\d?(?::\d\d|시).*)?"
DATE = re.compile(rf"{_WEEKDAY}(?:{_NUMBERS}|{_NAMED}){_TIME}|{_PERIOD}", re.I)
_REWRITES = {
    rf"(?i)^{_WEEKDAY}| ?\(.\)| .요일": "",
    r"^(\d{4})년 ?(\d+)월$": r"\1-\2",
    r"시$": ":00",
    r"[시분] (\d+)(?:[분초]$)?": r":\1",
    r"오전 ([\d:]+)": r"\1 AM",
    r"오후 ([\d:]+)": r"\1 PM",
    r"(?:UTC|GMT) ?(?=[-+])": "",  # pandas would turn the sign of UTC+9 round.
    r".*:.* (?!UTC|GMT)[A-Z]{3,4}$": "",  # A name such as CST may mean several zones.
}


def chosen_orders(options: dict[str, Any]) -> list[str]:
    """The order that the options give, if they give one."""
    given = {f"{k}={options[k]}" for k in ("dayfirst", "yearfirst") if k in options}
    spelt = "".join(re.findall("%([dmyY])", str(options.get("date_format")))).lower()
    return [k for k in reversed(ORDERS) if ORDERS[k] in given or k == spelt][:1]


def _for_pandas(text: str, order: str) -> str:
    """With the year first and in full, or empty if it is no date in this order."""
    text = text if DATE.fullmatch(text) else ""
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    if not (found := re.match(_NUMBERS, text)):
        return text
    order = "ymd" if len(found[1]) == 4 else order
    year, month, day = (found[order.index(part) + 1] for part in "ymd")
    year = year if len(year) != 2 else ("20" if year < "69" else "19") + year
    sound = len(year) == 4 and int(month) <= 12  # pandas would swap 13 for the day.
    return f"{year}-{month:0>2}-{day:0>2}{text[found.end() :]}" if sound else ""


def read_dates(text: pd.Series, order: str) -> pd.Series:
    """In UTC where a time zone is named, and NaT for what is no date in this order."""
    plain = text.apply(_for_pandas, order=order)
    dates = pd.to_datetime(plain, format="mixed", errors="coerce", utc=True)
    return dates.dt.tz_localize(None).dt.as_unit("us")


def parse_dates(cells: pd.Series, orders: list[str]) -> tuple[pd.Series, list[str]]:
    """The dates, and those of `orders` that fit every cell."""
    codes, spellings = pd.factorize(cells)
    text = pd.Series(spellings).astype(str).str.strip()
    text = text[[not GAP.fullmatch(cell) for cell in text]]
    tried = orders[:1] if text.str.match(r"\d{4}").all() else orders
    readings = pd.DataFrame({order: read_dates(text, order) for order in tried})
    best, fitting = readings[readings.count().idxmax()], readings.dropna(axis=1)
    if len(wrong := text[best.isna()]):
        raise ValueError(
            f"Column {cells.name!r} holds dates, but '{wrong.iloc[0]}', in row "
            f"{cells.index[codes == wrong.index[0]][0]}, cannot be read like the "
            "others. Write it as in 2024-01-31 15:00+09:00, or leave it empty. "
            + if_labels(cells.name)
        )
    if len(unclear := fitting[fitting.ne(best, axis=0).any(axis=1)]):
        ways = [f"{ORDERS[k]} for {day:%d %B %Y}" for k, day in unclear.iloc[0].items()]
        raise ValueError(
            f"Column {cells.name!r} holds dates such as '{text[unclear.index[0]]}', "
            f"whose format is not clear. Read the file with {', or '.join(ways)}."
        )
    dates = best.reindex(codes).set_axis(cells.index).rename(cells.name)
    return dates, [order for order in orders if order in fitting or order not in tried]

"""Numbers that were typed as text: with a unit, an accountant's minus, or as bounds."""

import re
from typing import Any

import numpy as np
import pandas as pd

from helpers._base.checks import Array

# Among numbers or dates, these mark a gap.
GAP = re.compile(r"[-–—−?.*_/]*|(?i:#?n/?a|nan|null|none)")
BOUND = r"^\s*([<>≤≥])=?\s*"
MONEY = r"[A-Z]{0,2}[$€£¥₩₹원]|USD|EUR|GBP|JPY|KRW"
# "9kg" and "9 L" have units, but "2A" and "2nd" are labels.
_UNIT = (
    r"(?!(?:st|nd|rd|th)$)(?:(?<=\s)[A-Z]|[^\W\dA-Z_]|[%‰°℃㎡㎏])[^\s\d()-]{0,7}[23]?"
)
AMOUNT = re.compile(
    rf"(?P<left>[-+−(\s]*(?P<before>{MONEY})?[-−(\s]*)"
    r"(?P<digits>[.,]?\d(?:[\d.,]|['’\s]\d)*(?:[eE][-+]?\d+)?)"
    rf"(?P<right>\)?\s*(?P<after>{MONEY}|{_UNIT})?\s*[-−)]?)"
)
# Digits whose last mark cannot be one of thousands.
_FRACTION = re.compile(
    r"(?![1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+)$)(?:\d{1,3}(?:\D\d{3})+|\d*)([.,])\d+(?:[eE].+)?"
)


def amount(text: str, decimal: str = ".", thousands: str = "") -> tuple[float, str]:
    """The number, which is NaN if there is none, and its unit."""
    if not (found := AMOUNT.fullmatch(text.strip())):
        return {"true": 1, "false": 0}.get(text.strip().lower(), np.nan), ""
    unit = (found["before"] or "") + (found["after"] or "")
    signs = found["left"] + found["right"]
    if re.fullmatch(MONEY, unit):  # No price has three decimals.
        thousands = "," if decimal == "." else "."
    digits, between = found["digits"], rf"['’\s{re.escape(thousands)}]"
    if re.match(rf"[1-9]\d{{0,2}}({between}\d{{3}})+($|[{decimal}])", digits):
        digits = re.sub(between, "", digits)
    paired = signs.count("(") == signs.count(")")
    if not (paired and re.fullmatch(rf"\d*[{decimal}]?\d*([eE].+)?", digits)):
        return np.nan, unit
    size = float(digits.replace(decimal, "."))
    return -size if re.search("[-−(]", signs) else size, unit


def parse_amounts(
    column: pd.Series, decimal: str = ".", thousands: str = ""
) -> tuple[Array, set[str]]:
    """Floats, with NaN for whatever is not a number, and the units that were met."""
    # With a decimal comma, only a cell that is not text may be left to pandas.
    plain = column if decimal == "." else column.mask(column.map(type).eq(str))
    values = pd.to_numeric(plain, errors="coerce").to_numpy(
        float, copy=True, na_value=np.nan
    )
    units = {""} if np.nan_to_num(values).any() else set()
    rest = np.isnan(values) & column.notna().to_numpy()
    codes, spellings = pd.factorize(column[rest].astype(str))
    found = [amount(text, decimal, thousands) for text in spellings]
    values[rest] = np.array([value for value, _ in found], float)[codes]
    return values, units | {unit for value, unit in found if abs(value) > 0 or unit}


def numbers(
    column: pd.Series, decimal: str = ".", thousands: str = ""
) -> tuple[Array, str]:
    """Floats, with NaN for gaps, and their one unit. Anything else is an error."""
    if column.dtype.kind == "c":
        raise ValueError(f"Column {column.name!r} holds complex numbers. Drop it.")
    values, units = parse_amounts(column, decimal, thousands)
    cells = column[~np.isfinite(values) & column.notna().to_numpy()].astype(str)
    slips = cells[[not GAP.fullmatch(text.strip()) for text in cells]]
    if len(slips):
        fault, remedy = "cannot be read as a finite one", _remedy(slips)
    elif len(units) > 1:
        own = column.dropna().astype(str).map(lambda text: amount(text, decimal)[1])
        slips = column.dropna()[
            (own == own[own.isin(units)].value_counts().index[-1]).array
        ]
        fault, remedy = "are in another unit", "Write them all in one unit."
    else:
        return values, "".join(units)
    raise ValueError(
        f"Column {column.name!r} holds numbers, but {len(slips):,} of its values "
        f"{fault}: the first is '{slips.iloc[0]}', in row {slips.index[0]}. {remedy} "
        "If the column holds labels, convert it with .astype('category'), or read it "
        f"with dtype={ ({column.name: 'category'}) }."
    )


def _remedy(slips: pd.Series) -> str:
    """Only advice that has been tried on these cells, and that erases no number."""
    if slips.str.match(BOUND).any():
        return "Only a target can be a bound. For a feature, delete the signs."
    for decimal, thousands in [(".", ","), (",", ".")]:
        if np.isfinite(parse_amounts(slips, decimal, thousands)[0]).all():
            marks = f'decimal="{decimal}", thousands="{thousands}"'
            return f"If 1{thousands}200 is twelve hundred, read the file with {marks}."
    if words := [text for text in slips.unique()[:9] if not re.search(r"\d", text)]:
        return f"If they are gaps, read it with na_values={ ({slips.name: words}) }."
    return "Correct them, or leave them empty."


def decimal_mark(typed: pd.DataFrame, commas_likely: bool) -> str:
    """The mark that most of the numbers need, which can be read in no other way."""
    needed, doubtful = [], []
    for _, column in typed.items():
        found = [m for cell in set(column.dropna()) if (m := AMOUNT.fullmatch(cell))]
        # 950 beside 1.200 is how thousands are written, and decimals are not.
        suspect = commas_likely or any(
            m["digits"].isdigit() or re.search(MONEY, m[0]) for m in found
        )
        for match in found:
            if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", match["digits"]):
                doubtful += [match[0]] * suspect
            elif fraction := _FRACTION.fullmatch(match["digits"]):
                needed.append(fraction[1])
    if doubtful and not needed:
        raise ValueError(
            f"'{min(doubtful)}' may be a fraction or a number of thousands. "
            'Say which, with decimal="." or with decimal=",", thousands=".".'
        )
    return "," if needed.count(",") > needed.count(".") else "."


def split_bounds(y: Any) -> tuple[Any, Array | None]:
    """Targets such as "<0.5" as numbers, with −1 for "at most" and 1 for "at least"."""
    if y is None or (cells := np.asarray(y)).ndim != 1 or cells.dtype.kind not in "OU":
        return y, None
    text = pd.Series(cells).astype(str).mask(pd.isna(cells), "nan")  # Not "<NA>".
    signs = text.str.extract(BOUND)[0]
    if signs.isna().all():
        return y, None
    sides = signs.isin([">", "≥"]).to_numpy(int) - signs.isin(["<", "≤"]).to_numpy(int)
    bare = np.where(sides, text.str.replace(BOUND, "", regex=True), cells)
    if isinstance(y, pd.Series):
        return pd.Series(bare, y.index, name=y.name), sides
    return bare, sides

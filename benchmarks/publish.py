"""Put the tables that a benchmark prints into its section of docs/benchmarks.md.

python -m benchmarks.speed | python -m benchmarks.publish "Speed beside PyTorch"
"""

import re
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_TABLE = re.compile(r"^\|.*\|(?:\n\|.*\|)*", re.M)


def with_tables(page: str, heading: str, printed: str) -> str:
    """The page, with the tables under `heading` replaced by those printed, in order."""
    section = re.search(
        rf"^(#+) {re.escape(heading)}\n.*?(?=^## |\Z)", page, re.M | re.S
    )
    if section is None:
        raise ValueError(f"The page has no heading {heading!r}.")
    tables = _TABLE.findall(printed)
    if not 0 < len(tables) <= len(_TABLE.findall(section[0])):
        raise ValueError(f"{len(tables)} tables do not fit under {heading!r}.")
    text = _TABLE.sub(lambda _: tables.pop(0), section[0], count=len(tables))
    return page[: section.start()] + text + page[section.end() :]


if __name__ == "__main__":
    printed = sys.stdin.read()
    PAGE.write_text(with_tables(PAGE.read_text("utf-8"), sys.argv[1], printed), "utf-8")

"""Put the tables that a benchmark prints into its section of docs/benchmarks.md.

python -m benchmarks.speed | python -m benchmarks.publish "Speed beside PyTorch"
"""

import argparse
import re
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_TABLE = re.compile(r"^\|.*\|(?:\n\|.*\|)*", re.M)


def _first_cell(text: str) -> str:
    return text.split("|")[1]


def _with_rows(old: str, new: str) -> str:
    """The old table, with the rows that the new one has too replaced."""
    if old.splitlines()[0] != new.splitlines()[0]:
        raise ValueError(f"The columns of {_first_cell(old)!r} have changed.")
    rows = {_first_cell(row): row for row in [*old.splitlines(), *new.splitlines()]}
    return "\n".join(rows.values())


def with_tables(page: str, heading: str, printed: str, keep_rows: bool = False) -> str:
    """The page, where each printed table replaces the next one with its first cell."""
    section = re.search(rf"^## {re.escape(heading)}\n.*?(?=^## |\Z)", page, re.M | re.S)
    if section is None:
        raise ValueError(f"The page has no heading {heading!r}.")
    waiting = _TABLE.findall(printed)
    if not waiting:
        raise ValueError("No table was printed.")

    def replacement(old: re.Match[str]) -> str:
        for new in waiting:
            if _first_cell(new) == _first_cell(old[0]):
                waiting.remove(new)
                return _with_rows(old[0], new) if keep_rows else new
        return old[0]

    text = _TABLE.sub(replacement, section[0])
    if waiting:
        raise ValueError(f"{heading!r} has no table {_first_cell(waiting[0])!r}.")
    return page[: section.start()] + text + page[section.end() :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heading")
    parser.add_argument(
        "--keep-rows", action="store_true", help="those of models that were not run"
    )
    given = parser.parse_args()
    printed = sys.stdin.read()
    page = with_tables(PAGE.read_text("utf-8"), given.heading, printed, given.keep_rows)
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()

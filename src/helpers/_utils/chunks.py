"""Work on a few rows at a time, to stay in the cache and to bound memory."""

from collections.abc import Iterator

_NUMBERS_A_CHUNK = 2**18


def row_chunks(n_rows: int, numbers_a_row: int) -> Iterator[slice]:
    """Slices that cover the rows. With no rows there is one empty slice."""
    size = max(1, _NUMBERS_A_CHUNK // numbers_a_row)
    for start in range(0, max(n_rows, 1), size):
        yield slice(start, start + size)

"""An error whose remedy is an option, to be spelt as a keyword or as a flag."""

from collections.abc import Callable
from typing import Any

import numpy as np

Options = dict[str, Any]


def as_keywords(options: Options) -> str:
    """As in a call: decimal=",", nrows=5."""

    def spelt(value: Any) -> str:
        is_plain = isinstance(value, str) and repr(value) == f"'{value}'"
        return f'"{value}"' if is_plain and '"' not in value else repr(value)

    return ", ".join(f"{name}={spelt(value)}" for name, value in options.items())


def _plain(value: Any) -> Any:
    """With Python's own types, since np.int64(0) cannot be typed as an option."""
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_plain, value)]
    return value.item() if isinstance(value, np.generic) else value


class OptionError(ValueError):
    """Its arguments are the pieces of its message: text, and dicts of options."""

    def spelt(self, spell: Callable[[Options], str]) -> str:
        """The message, with each dict of options written by `spell`."""
        return "".join(
            piece if isinstance(piece, str) else spell(_plain(piece))
            for piece in self.args
        )

    def __str__(self) -> str:
        return self.spelt(as_keywords)

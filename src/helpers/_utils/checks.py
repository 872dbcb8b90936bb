"""Checks on arguments. Each error names the cause and the remedy."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def check_count(value: Any, name: str, *, least: int = 1) -> int:
    """A whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} is {value!r}. Give a whole number of at least {least}."
        )
    return int(value)


def check_positive(value: Any, name: str, *, zero: bool = False) -> float:
    """A finite number above 0, or with `zero`, of at least 0."""
    number = float(value) if isinstance(value, Real) else np.nan
    if not (0 < number < np.inf or (zero and number == 0)):
        bound = "of at least 0" if zero else "above 0"
        raise ValueError(f"{name} is {value!r}. Give a number {bound}.")
    return number


def check_share(value: Any, name: str) -> float:
    """A number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(
            f"{name} is {value!r}. Give a number between 0 and 1, such as 0.9 for 90%."
        )
    return float(value)


def check_choice(value: Any, name: str, choices: Collection[str]) -> str:
    """One of `choices`."""
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} is {value!r}. Choose one of {listed}.")
    return value


def check_finite(values: Array, name: str, remedy: str) -> None:
    """Refuse missing and infinite values, counting the rows that hold them."""
    finite = np.isfinite(values)
    if not finite.all():
        rows = np.flatnonzero(~finite.reshape(len(values), -1).all(axis=1))
        raise ValueError(
            f"{name} is missing (NaN) or infinite in {len(rows)} of {len(values)} "
            f"rows, first at position {rows[0]}. {remedy}"
        )


def as_numbers(values: ArrayLike, name: str) -> Array:
    """A float64 array, with NaN for each of pandas' kinds of missing value."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: give {name} as real numbers.")
    if array.dtype.kind in "mM":
        raise ValueError(
            f"{name} holds dates or durations. Convert them to numbers, such as days."
        )
    if array.dtype == object:
        array = np.where(pd.isna(array), np.nan, array)
    try:
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold numbers ({error}). Correct or drop the other values."
        ) from None


def check_targets(y: ArrayLike | None, n_rows: int) -> Array:
    """Training targets as an (n, c) array."""
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None. "
            "Call fit(X, y)."
        )
    targets = as_numbers(y, "y")
    if targets.ndim not in (1, 2) or targets.size == 0:
        raise ValueError(
            f"y has shape {targets.shape}. Give one target a row, shape ({n_rows},), "
            f"or c of them, shape ({n_rows}, c)."
        )
    if len(targets) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows but y has {len(targets)}. Give one target a row."
        )
    check_finite(targets, "The target y", "Drop those rows from X and y.")
    return targets.reshape(n_rows, -1)


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Array:
    """One weight a row; all ones if none are given."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = as_numbers(sample_weight, "sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}. "
            f"Give one weight a row, shape ({n_rows},)."
        )
    check_finite(weights, "sample_weight", "Use 0 to leave a row out.")
    if (weights < 0).any():
        raise ValueError("sample_weight has negative values. Use 0 to leave a row out.")
    if not weights.any():
        raise ValueError(
            "Every sample weight is zero. Give at least one row a weight above zero."
        )
    return weights


def one_each(value: Any, name: str, n_targets: int) -> list[Any]:
    """An argument that is one value for all targets, or a list with one for each."""
    if not isinstance(value, list | tuple):
        return [value] * n_targets
    if len(value) != n_targets:
        raise ValueError(
            f"{name} has {len(value)} entries for {n_targets} target(s). Give one "
            "for each, with None for a plain one."
        )
    return list(value)


def check_aligned(X: Any, **given: Any) -> None:
    """Rows are paired by position, so refuse what pandas would pair otherwise.

    In a fold of a cross-validation, only most of the labels are shared.
    """
    for name, values in given.items():
        if not all(isinstance(v, pd.Series | pd.DataFrame) for v in (X, values)):
            continue
        first, second = X.index, values.index
        if first.equals(second) or len(first) != len(second):
            continue
        shared = first[first.isin(second)]
        # An index that only counts the rows shares some labels by chance.
        counts = any(pd.RangeIndex(len(X)).equals(index) for index in (first, second))
        is_shared = len(shared) == len(X) or (2 * len(shared) > len(X) and not counts)
        if is_shared and not shared.equals(second[second.isin(first)]):
            raise ValueError(
                f"X and {name} have the same index labels in different orders. To pair "
                f"the rows by label, pass {name}.loc[X.index]. To pair them by "
                f"position, pass {name}.to_numpy()."
            )

"""Check how a user names some of a mixture's targets, and the values given for them."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from helpers._distributions.observation.observation import Observations
from helpers._utils.checks import Array, as_numbers, check_finite

Names = tuple[str, ...] | None
# A density this small is 0 in float64.
_LEAST_LOG_DENSITY = -745


def check_names(names: Any, n_targets: int) -> Names:
    """The argument `names`."""
    if names is None:
        return None
    listed = (names,) if isinstance(names, str) else tuple(names)
    if not all(isinstance(name, str) for name in listed) or not (
        len(listed) == len(set(listed)) == n_targets
    ):
        raise ValueError(f"names is {names!r}. Give {n_targets} different strings.")
    return tuple(map(str, listed))


def names_of(y: Any) -> Names:
    """The names of a DataFrame's columns, if they can tell the targets apart."""
    columns = list(getattr(y, "columns", []))
    is_text = all(isinstance(name, str) for name in columns)
    return tuple(columns) if is_text and len(set(columns)) == len(columns) > 0 else None


def in_order(y: Any, names: Names) -> Any:
    """y, with its columns in the order of `names` if those are the ones that it has."""
    return y[list(names)] if names and set(names) == set(names_of(y) or ()) else y


def positions(keys: Sequence[Any], names: Names, n_targets: int) -> list[int]:
    """The targets that these positions or names stand for."""
    found = []
    for key in keys:
        if isinstance(key, str) and names and key in names:
            found.append(names.index(key))
        elif isinstance(key, str) and not names:
            raise ValueError(
                f"These targets have no names, so {key!r} is unknown. Give a position "
                f"from 0 to {n_targets - 1}, or fit on a DataFrame y."
            )
        elif (
            isinstance(key, Integral)
            and not isinstance(key, bool)
            and 0 <= int(key) < n_targets
        ):
            found.append(int(key))
        else:
            named = f", or one of {', '.join(map(repr, names))}" if names else ""
            raise ValueError(
                f"k is {key!r}, but there are {n_targets} targets. Choose from 0 to "
                f"{n_targets - 1}{named}."
            )
    if not found or len(set(found)) < len(found):
        raise ValueError(f"The targets are {list(keys)}. Give one or more, each once.")
    return found


def given_values(
    values: Any, names: Names, observations: Observations, n_rows: int
) -> dict[int, Array]:
    """The argument of `condition`, by position, with a possible value for each row."""
    if not isinstance(values, Mapping):
        raise TypeError("Give a dict from a target's position or name to its value.")
    chosen = positions(list(values), names, len(observations))
    if len(chosen) == len(observations):
        raise ValueError(
            "Every target is given, so none is left. Leave one out, or use logpdf to "
            "see how likely the values are."
        )
    given = {}
    for k, (key, value) in zip(chosen, values.items(), strict=True):
        name = f"The value of target {key!r}"
        array = as_numbers(value, name)
        if array.shape not in [(), (n_rows,)]:
            raise ValueError(
                f"{name} has shape {array.shape}. Give one number, or one for each of "
                f"the {n_rows} rows."
            )
        given[k] = np.broadcast_to(array, n_rows)
        check_finite(given[k], name, "Give a number for every row.")
        if (wrong := ~observations[k].is_possible(given[k])).any():
            transform = observations[k].transform
            is_log = transform is not None and transform.kind == "log"
            where = f"{observations[k].support}{' and a log transform' * is_log}"
            raise ValueError(
                f"{name} is {given[k][wrong][0]:.10g}, which is impossible under "
                f"{where}. Give a value that this target can take."
            )
    return given


def check_within_reach(log_densities: Array) -> None:
    """Refuse to condition on what no component could have given."""
    if (wrong := ~(log_densities > _LEAST_LOG_DENSITY)).any():
        raise ValueError(
            f"The given values are impossible in {wrong.sum()} of {len(wrong)} rows, "
            f"first at position {wrong.argmax()}: their probability is 0. Give values "
            "inside the intervals of marginal(k), and check their units."
        )

"""From format 3, of version 0.3, to format 4."""

import numpy as np

from helpers._storage.migrations.nodes import State

_DEEPEST_WITHOUT_ROWS = 5


def migrate(tag: str, state: State) -> State:
    """A fitted model now says whether it holds training rows."""
    if tag == "RegressionTree" and "nodes_" in state:
        depth = state["max_depth"]
        is_deep = depth is None or depth > _DEEPEST_WITHOUT_ROWS
        state["holds_rows_"] = is_deep and state["min_samples_leaf"] == 1
    if "n_targets_" not in state:
        return state
    state["holds_rows_"] = _holds_rows(state)
    _hide_absent_levels(state)
    return state


def _holds_rows(state: State) -> bool:
    """Whole rows, or labels that only one row had, beside that row's target."""
    if "estimators_" in state:
        members = state["estimators_"].values()
        return any(getattr(member, "holds_rows_", False) for member in members)
    summary = state["summary_"]
    # Format 2 kept 16 rows as its imputations. Its migration left a range of integers.
    is_earlier = state["range_"]["low"].dtype.kind == "i"
    has_examples = is_earlier and not np.isnan(summary["imputations"]).all()
    has_lone_labels = (summary["n_unknown"][summary["is_text"]] > 0).any()
    has_lone_codes = bool(state["encoding_"]["codes"])
    keeps_rows = "forest_weights_" in state or "posterior_" in state
    return bool(keeps_rows or has_examples or has_lone_labels or has_lone_codes)


def _hide_absent_levels(state: State) -> None:
    """A level that no training row had gets a name that no cell can match."""
    summary = dict(state["summary_"])
    columns = [dict(column) for column in state["schema_"]["columns"]]
    for j, absent in summary.pop("absent_levels").items():
        levels = enumerate(columns[j]["levels"])
        columns[j]["levels"] = [f"\0\0{k}" if k in absent else own for k, own in levels]
    state["summary_"] = summary
    state["schema_"] = state["schema_"] | {"columns": columns}

"""From format 3, of version 0.3, to format 4."""

import numpy as np

from helpers._storage.migrations.nodes import State, node

_DEEPEST_WITHOUT_ROWS = 5
# In spans of the training times: a drift's slope is carried on this far.
_FAR = 1e5


def migrate(tag: str, state: State) -> State:
    """A fitted model says whether it holds rows, and its drift becomes a baseline."""
    if tag == "RegressionTree" and "nodes_" in state:
        depth = state["max_depth"]
        is_deep = depth is None or depth > _DEEPEST_WITHOUT_ROWS
        state["holds_rows_"] = is_deep and state["min_samples_leaf"] == 1
    if "n_targets_" not in state:
        return state
    state["holds_rows_"] = _holds_rows(state)
    _hide_absent_levels(state)
    if "encoding_" in state:
        state["encoding_"] = _encoding(state["encoding_"])
        carried_on = np.ones(len(state["range_"]["columns"]), bool)
        state["range_"] = state["range_"] | {"is_carried_on": carried_on}
        state["baseline_"] = _baseline(state)
    if "factors_" in state:
        state["keeps_doubt_"] = False  # Its factors shrank the whole σ.
    if "trend_" in state:
        state["trend_"] = _trend(state["trend_"])
    if "members_" in state:
        state["members_"] = [
            m | {"trend": _trend(m["trend"])} for m in state["members_"]
        ]
    return state


def _trend(old: State | None) -> State | None:
    return old and node("trend", inputs=old["inputs"], slopes=old["slopes"])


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


def _encoding(old: State) -> State:
    encoding = dict(old)
    scales = encoding.pop("asinh_scales", {}).items()
    transforms = {j: node("Transform", kind="asinh", scale=c) for j, c in scales}
    return encoding | {"transforms": transforms}


def _baseline(state: State) -> State:
    """From each target's drift, and the variance that was added on few rows."""
    drifts, added = state.pop("drifts_"), state.pop("added_variance_")
    spreads = state["target_scale_"]["spread"]
    models = {
        k: _linear_model(drifts.get(k), added, float(spread))
        for k, spread in enumerate(spreads)
        if added or k in drifts
    }
    return node(
        "baseline",
        numbers=node("encoding", n_columns=state["encoding_"]["n_columns"]),
        models=models,
        level=np.zeros(len(spreads)),
        usual_doubt=np.zeros(len(spreads)),
        correlation=np.eye(len(spreads)),
        freedom=np.inf,
    )


def _linear_model(drift: State | None, added: float, spread: float) -> State:
    """The added variance is the intercept's. The drift is three walks."""
    terms = [node("term", kind="constant")]
    means, variances, left_out = [0.0], [added], [0.0]
    if drift:
        times, levels, j = drift["times"], drift["levels"], drift["column"]
        span = times[-1] - times[0]
        # A row with no time has the level 0. Between the times it is interpolated.
        terms += [node("term", kind="gap", column=j)]
        terms += [node("term", kind="walk", column=j, points=times)]
        means = [
            levels[0],
            -levels[0],
            *np.diff(levels) / np.sqrt(np.diff(times) / span),
        ]
        variances += [0.0] * len(times)
        left_out += [0.0, 0.0]
        # From each end, a tiny step has the edge's variance, and a long one the slope.
        # Each walk leaves out half the diffusion, times the distance from its end.
        diffusion = drift["diffusion"] / 2
        for end, side in [(times[0], -1), (times[-1], 1)]:
            knots = end + side * span * np.array([0, 1e-9, _FAR])
            far, tiny = abs(knots[2] - end), abs(knots[1] - end)
            terms += [node("term", kind="walk", column=j, points=knots)]
            means += [0.0, side * drift["slope"] * far]
            variances += [drift["edge_variance"] * far / tiny]
            variances += [drift["slope_variance"] * far**2 + diffusion * far]
            left_out += [diffusion * far]
        # Between the ends those two add up to a constant, which this takes off again.
        terms += [node("term", kind="levels", column=j)]
        left_out += [-diffusion * span]
    coefficients = node(
        "coefficients",
        mean=np.array(means),
        covariance=np.diag(variances),
        own_means=np.zeros((1, 0)),
        own_covariances=np.zeros((1, 0, 0)),
        own_slopes=np.zeros((1, 0, len(means))),
    )
    return node(
        "linear model",
        centre=0.0,
        spread=spread,
        terms=node("model terms", shared=terms, own=[], series=None),
        coefficients=coefficients,
        noise=1.0,
        units=np.ones(1),
        variances=np.array([left_out]),
    )

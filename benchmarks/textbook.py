"""Our CRPS over that of the right classical model, and over that of ETS on real series.

With a folder, its `families.py` and `series.json.gz` are scored too.
"""

import argparse
import runpy
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean

import helpers
from benchmarks import families
from benchmarks.summary import markdown

DECILES = np.arange(1, 10) / 10
FREQUENCIES = {12: "MS", 4: "QS", 1: "YS"}


def crps(quantiles: np.ndarray, y: np.ndarray, levels: np.ndarray) -> float:
    """Twice the mean pinball loss."""
    errors = y[:, None] - quantiles
    return float(2 * np.mean(errors * (levels - (errors < 0))))


def blend_and_network(
    X: Any, y: Any, seed: int, settings: Any = (), **given: Any
) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        blend = helpers.MixtureBlend(
            progress=False, random_state=seed, **dict(settings)
        ).fit(X, y, **given)
    return {"Blend": blend, "Network": blend.estimators_["Network"]}


def forecast(model: Any, X: Any) -> helpers.Mixture:
    with warnings.catch_warnings(action="ignore"):
        return model.predict_distribution(X)


def score_family(family: Callable[[Any], Any], seed: int) -> list[dict[str, Any]]:
    case, levels, rows = family(np.random.default_rng(seed)), families.LEVELS, []
    for name, model in blend_and_network(
        case.X, case.y, seed, getattr(case, "settings", ()), **case.fit
    ).items():
        d = forecast(model, case.X_new)
        ours, theirs = (
            crps(q, case.y_new, levels) for q in (d.quantiles(levels), case.quantiles)
        )
        covered = np.mean(abs(d.pit(case.y_new, random_state=0) - 0.5) < 0.45)
        rows.append(
            {
                "family": family.__name__,
                "model": name,
                "ratio": ours / theirs,
                "covered": covered,
            }
        )
    return rows


def score_series(series: dict[str, Any]) -> dict[str, float]:
    past, future = np.array(series["past"]), np.array(series["future"])
    n, freq = len(past), FREQUENCIES[series["period"]]
    X = pd.DataFrame(
        {"date": pd.date_range(end="2020-01-01", periods=n + len(future), freq=freq)}
    )
    quantiles = forecast(blend_and_network(X[:n], past, 0)["Blend"], X[n:]).quantiles(
        DECILES
    )
    return {
        "period": series["period"],
        "ratio": crps(quantiles, future, DECILES) / series["ets"],
        "covered": np.mean((quantiles[:, 0] <= future) & (future <= quantiles[:, -1])),
    }


def print_families(chosen: list[Any], seeds: range, title: str) -> None:
    found = Parallel(-1)(
        delayed(score_family)(f, seed) for f in chosen for seed in seeds
    )
    scores = pd.DataFrame([row for rows in found for row in rows])
    table = scores.groupby(["family", "model"], sort=False).agg(
        ratio=("ratio", gmean), worst=("ratio", "max"), coverage=("covered", "mean")
    )
    table = table.unstack().loc[scores["family"].unique()]
    table = table.swaplevel(axis=1)[["Blend", "Network"]]
    table.columns = [f"{model}: {figure}" for model, figure in table]
    print(markdown(table.map("{:.2f}".format), title), "\n")


def print_series(file: Path) -> None:
    every = pd.read_json(file).to_dict("records")
    scores = pd.DataFrame(Parallel(-1)(delayed(score_series)(s) for s in every))
    scores["period"] = scores["period"].map(
        {12: "Monthly", 4: "Quarterly", 1: "Yearly"}
    )
    table = pd.concat([scores, scores.assign(period="All")]).groupby(
        "period", sort=False
    )
    columns = {"CRPS ÷ ETS's": ("ratio", gmean), "Coverage at 80%": ("covered", "mean")}
    print(markdown(table.agg(**columns).map("{:.3f}".format), "Series"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--parts", nargs="+", default=["own", "families", "series"])
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    if "own" in given.parts:
        print_families(families.FAMILIES, seeds, "Our families")
    if given.folder and "families" in given.parts:
        chosen = runpy.run_path(str(given.folder / "families.py"))["FAMILIES"]
        print_families(chosen, seeds, "Family")
    if given.folder and "series" in given.parts:
        print_series(given.folder / "series.json.gz")


if __name__ == "__main__":
    main()

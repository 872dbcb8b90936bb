"""What each part of the default models is worth: turn it off, and score again.

Only training rows are read. A quarter of them is scored, and up to 800 are fitted on.
"""

import argparse
import warnings
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import helpers
from benchmarks.summary import markdown
from benchmarks.tables import EVERYDAY, Split, everyday_split, splits
from helpers._estimators.forest.kernels import _LEAST, _MOST

TABLES = ["yacht", "energy", "concrete", "bioChemists", "PSID1976", "medpar"]
TABLES += ["NMES1988", "MedExp", "ames", "diamonds"]
N_SPLITS = 3
MOST_ROWS = 800


def fixed(name: str, value: float) -> dict[str, Any]:
    """One of the forest's kernel settings, held at a value."""
    return {
        "_estimators.forest.kernels._LEAST": _LEAST._replace(**{name: value}),
        "_estimators.forest.kernels._MOST": _MOST._replace(**{name: value}),
    }


NO_BASELINE = {
    "_estimators.baseline.trial._RIGHT": -np.inf,
    "_estimators.baseline.trial._RIVAL": -np.inf,
}
# For each model, its parts, and the constants that turn each one off.
PARTS: dict[str, dict[str, dict[str, Any]]] = {
    "MDNRegressor": {
        "Transform of the target": {
            "_estimators.targets.infer_transform._LEAST_SKEW": np.inf
        },
        "Baseline": NO_BASELINE,
        "Skewed features": {"_preprocessing.skew._LEAST_SKEW": np.inf},
        "Feature relevance": {"_estimators.parts.relevance._ROWS_A_COLUMN": 0},
        "Piecewise-linear inputs": {"_estimators.network.members.PIECEWISE_RATES": [0]},
        "Weight averaging": {"_estimators.network.training._AVERAGE_SPAN": 0},
        "Checkpoint margin": {"_estimators.network.training._MARGIN": 0},
    },
    "ForestDensityRegressor": {
        "Baseline": NO_BASELINE,
        "Narrowing": fixed("narrowing", 0),
        "Wide component": fixed("wide_logit", -30),
        "Sharpening": fixed("sharpening", 0),
        "Several splits": {"_estimators.forest.forest._ENOUGH_HELD_OUT": 0},
    },
    "GaussianProcessDensityRegressor": {
        "Rotations": {"_estimators.gaussian_process.rotations._LEAST_WEIGHT": np.inf}
    },
    "BoostedMixtureRegressor": {
        "Baseline": NO_BASELINE,
        "Start from the marginal fit": {
            "_estimators.boosting.newton._MARGINAL_STEPS": 0,
            "_estimators.boosting.newton._TAIL_STEPS": 0,
        },
    },
}


def validation_split(table: str, k: int, folder: Path) -> Split:
    whole = (
        everyday_split(table)
        if table in EVERYDAY
        else next(islice(splits(table, folder), k, None))
    )
    split = whole.validation(0.25, k)
    return split._replace(X=split.X[:MOST_ROWS], y=split.y[:MOST_ROWS])


def loss(model: str, changes: dict[str, Any], split: Split, **options: Any) -> float:
    with ExitStack() as stack:
        for name, value in changes.items():
            stack.enter_context(patch(f"helpers.{name}", value))
        fitted = getattr(helpers, model)(**options).fit(split.X, split.y)
        log_p = fitted.predict_distribution(split.X_test).logpdf(split.y_test)
        return -log_p[np.isfinite(log_p)].mean()  # The support is the same either way.


def run(table: str, k: int, folder: Path) -> pd.DataFrame:
    """How much the log score rises without each part, on one split."""
    split = validation_split(table, k, folder)
    rows = []
    for model, parts in PARTS.items():
        whole = loss(model, {}, split, random_state=k)
        for part, changes in parts.items():
            rise = loss(model, changes, split, random_state=k) - whole
            rows.append((model, part, table, k, rise))
    return pd.DataFrame(rows, columns=["model", "part", "table", "split", "rise"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of tables")
    parser.add_argument(
        "results", type=Path, help="a CSV file; splits in it are skipped"
    )
    parser.add_argument("--tables", nargs="*", default=TABLES)
    given = parser.parse_args()
    path = given.results
    path.parent.mkdir(parents=True, exist_ok=True)
    done = (
        pd.read_csv(path)[["table", "split"]].to_numpy().tolist()
        if path.exists()
        else []
    )
    for table in given.tables:
        for k in range(N_SPLITS):
            if [table, k] not in done:
                rises = run(table, k, given.data)
                rises.to_csv(path, mode="a", header=not path.exists(), index=False)
    rises = pd.read_csv(path).groupby(["model", "part", "table"], sort=False)["rise"]
    rises = rises.mean().groupby(["model", "part"], sort=False)
    cells = rises.agg(["mean", "min", "max"]).map("{:.3f}".format)
    cells.columns = ["Mean rise", "Least", "Greatest"]
    cells.index = [f"`{model}`: {part.lower()}" for model, part in cells.index]
    print(markdown(cells, "Without"))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()

"""Fit each model on each split, and add its scores to a file, one row a fit."""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.peers import PEERS
from benchmarks.tables import N_SPLITS, Split, splits
from helpers import (
    BoostedMixtureRegressor,
    ForestDensityRegressor,
    GaussianProcessDensityRegressor,
    MDNRegressor,
    MixtureBlend,
)

MODELS = {
    "MDN": partial(MDNRegressor, progress=False),
    "LightGBM mixture": partial(BoostedMixtureRegressor, "lightgbm", progress=False),
    "XGBoost mixture": partial(BoostedMixtureRegressor, "xgboost", progress=False),
    "Forest density": ForestDensityRegressor,
    "Gaussian process": GaussianProcessDensityRegressor,
    "Blend": partial(MixtureBlend, progress=False),
} | PEERS
# The peers are slow on the larger tables, so they get the first few splits.
PEER_SPLITS = {"kin8nm": 1, "power": 1}
_USUAL_PEER_SPLITS = 5
# RealMLP is slower still.
FEW_SPLITS = {"RealMLP": 1}
# A blend's members are these very models. Once they are timed, they are not refitted.
MEMBERS = {
    "MDN": "Network",
    "LightGBM mixture": "Boosted trees",
    "Forest density": "Forest",
}
TIMED_SPLITS = 1


def fitted_models(
    names: list[str], split: Split, k: int
) -> Iterator[tuple[str, Any, float]]:
    """Each model's name, the model fitted on split k, and the seconds that took."""
    shared = MEMBERS if "Blend" in names and k >= TIMED_SPLITS else {}
    for name in [name for name in names if name not in shared]:
        start = time.process_time()
        model = MODELS[name](random_state=k).fit(split.X, split.y)
        yield name, model, time.process_time() - start
        for member in shared if name == "Blend" else []:
            if member in names:
                yield member, model.estimators_[shared[member]], np.nan


def score(model: Any, split: Split) -> dict[str, float]:
    d = model.predict_distribution(split.X_test)
    t, fresh = split.y_test, split.fresh_rows()
    losses, crps, (low, high) = -d.logpdf(t), d.crps(t), d.interval(0.9)
    return {
        "log_score": losses.mean(),
        "crps": crps.mean(),
        "coverage": np.mean((low <= t) & (t <= high)),
        "fresh_log_score": losses[fresh].mean(),
        "fresh_crps": crps[fresh].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of tables")
    parser.add_argument(
        "results", type=Path, help="a CSV file; fits already in it are skipped"
    )
    parser.add_argument("--tables", nargs="+", choices=N_SPLITS, default=list(N_SPLITS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--splits", type=int, help="at most this many")
    parser.add_argument(
        "--validation", action="store_true", help="leave the test rows unread"
    )
    arguments = parser.parse_args()
    path, keys = arguments.results, ["table", "model", "split", "rows"]
    path.parent.mkdir(parents=True, exist_ok=True)
    done = (
        set(pd.read_csv(path)[keys].itertuples(index=False)) if path.exists() else set()
    )
    rows = "validation" if arguments.validation else "test"

    for table in arguments.tables:
        for k, split in enumerate(
            islice(splits(table, arguments.data), arguments.splits)
        ):
            skipped = PEERS if k >= PEER_SPLITS.get(table, _USUAL_PEER_SPLITS) else {}
            names = [
                name
                for name in arguments.models
                if name not in skipped
                and k < FEW_SPLITS.get(name, np.inf)
                and (table, name, k, rows) not in done
            ]
            split = split.validation() if arguments.validation else split
            for name, model, seconds in fitted_models(names, split, k):
                row = dict(zip(keys, [table, name, k, rows], strict=True))
                row |= score(model, split) | {"seconds": seconds}
                pd.DataFrame([row]).to_csv(
                    path, mode="a", header=not path.exists(), index=False
                )
                print(f"{table} {k}, {name}: {row['log_score']:.3f}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

"""Our CRPS on ten small tables, beside the published scores of pretrained transformers.

The folder holds the tables, the published scores and their protocol.
"""

import argparse
import runpy
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import helpers
from benchmarks.summary import markdown

SIZES = [500, 1000, 5000]
BASELINE = "TabPFN 2.5"


def run(protocol: dict[str, Any], table: str, size: int) -> dict[str, float]:
    """The CRPS of the default blend and of its members, and the seconds to fit."""
    X, X_test, y, y_test = protocol["split"](table, size, scale=False)
    start = time.process_time()
    blend = helpers.MixtureBlend(random_state=0).fit(X, y)
    scores = {"seconds": time.process_time() - start}
    grid = protocol["grid"](y)
    half = (grid[1] - grid[0]) / 2
    for name, model in ({"Blend": blend} | blend.estimators_).items():
        d = model.predict_distribution(X_test)
        # Each cell's probability, so that no narrow component is missed.
        below = np.column_stack(
            [d.cdf(edge) for edge in [*grid - half, grid[-1] + half]]
        )
        scores[name] = protocol["score"](np.diff(below) / (2 * half), grid, y_test)[
            "crps"
        ]
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    given = parser.parse_args()
    protocol = runpy.run_path(str(given.folder / "protocol.py"))
    published = pd.read_csv(given.folder / "published.csv")
    published["method"] = (
        published["method"].str.replace("-2", " 2").replace("MDN", "Their MDN")
    )
    theirs = published.pivot_table("crps", ["n", "dataset"], "method").loc[given.sizes]
    ours = pd.DataFrame([run(protocol, t, n) for n, t in theirs.index], theirs.index)
    seconds = ours.pop("seconds").groupby("n").mean()
    ratios = ours.join(theirs.dropna(axis=1)).div(theirs[BASELINE], axis=0)
    means = ratios.drop(columns=BASELINE).groupby("n").agg(gmean).T
    means.loc["The blend's seconds to fit"] = seconds
    print(
        markdown(
            means.rename(columns="{:,} rows".format).map("{:.2f}".format),
            f"CRPS ÷ {BASELINE}'s",
        )
    )
    by_table = ratios["Blend"].unstack("n").rename(columns="{:,} rows".format)
    cells = by_table.map("{:.2f}".format, na_action="ignore")
    print("", markdown(cells, "The blend's, by table"), sep="\n")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()

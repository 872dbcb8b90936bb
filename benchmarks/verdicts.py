"""The report's verdict as a classifier, on simulated tables whose truth is known."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.summary import markdown
from helpers._estimators.targets.infer_support import resolve_support
from helpers._estimators.training_rows.rows import Rows
from helpers._evaluation.folds import make_folds
from helpers._report.verdict import Verdict, judge

QUESTIONS = ["predictable", "several_answers", "skewed", "spread_varies"]
SIZES = [100, 500, 2000]


def families(
    x: np.ndarray, rng: np.random.Generator
) -> dict[str, tuple[str, np.ndarray]]:
    """Each one's true answers and its y. A dash marks an answer that is arguable."""
    n = len(x)
    e, u, side = rng.normal(size=n), rng.random(n), rng.choice([-1, 1], n)
    return {
        "Two equal peaks": ("yynn", 10 * x + e + 4 * side),
        "Two close peaks": ("yynn", 10 * x + e + 2 * side),
        "Unequal peaks": ("yy-n", 10 * x + e + 7 * (u < 0.25)),
        "A distant peak of 15%": ("yy-n", 10 * x + e + 100 * (u < 0.15)),
        "Three peaks": ("yynn", 10 * x + e + rng.choice([-10, 0, 10], n)),
        "Five peaks": ("yynn", 10 * x + e + 8 * rng.integers(5, size=n)),
        "Peaks on 30% of the rows": ("yyny", 10 * x + e + 5 * side * (x > 0.7)),
        "A fork": ("yyny", e + 8 * x * side),
        "Two peaks, no signal": ("nynn", e + 4 * side),
        "Log-normal": ("ynyy", np.exp(2 * x + e)),
        "Exponential noise": ("ynyn", 10 * x + 2 * rng.exponential(size=n)),
        "A tail to the left": ("ynyn", 10 * x - np.exp(0.8 * e)),
        "Student's t, 3 degrees": ("ynnn", 10 * x + rng.standard_t(3, n)),
        "Laplace noise": ("ynnn", 10 * x + rng.laplace(size=n)),
        "Poisson counts": ("yn-y", rng.poisson(2 + 12 * x)),
        "Geometric counts": ("ynyy", rng.geometric(1 / (2 + 8 * x)) - 1),
        "Rounded": ("ynnn", np.round(10 * x + e)),
        "Two thirds at zero": ("y-y-", np.exp(2 * x + e / 2) * (u < 1 / 3)),
        "A ceiling": ("y-yy", np.minimum(2 * x + e, 1)),
        "A funnel": ("ynny", 10 * x + (0.2 + 3 * x) * e),
        "Only the spread": ("ynny", (0.5 + 2 * x) * e),
        "A line": ("ynnn", 10 * x + e),
        "A wave": ("ynnn", 3 * np.sin(8 * x) + e),
        "Uniform noise": ("ynnn", 10 * x + 4 * u),
        "Noise": ("nnnn", e),
    }


def verdict_on(family: str, n: int, seed: int) -> tuple[str, Verdict]:
    """As in `make_report`, with two more columns of noise."""
    rng = np.random.default_rng([seed, n, *family.encode()])
    X = rng.random((n, 3))
    truth, y = families(X[:, 0], rng)[family]
    rows = Rows.check(X, y)
    folds = make_folds(3, rows, seed, forward=False)
    return truth, judge(rows, folds, resolve_support("auto", rows), seed)


def summary(runs: pd.DataFrame) -> pd.Series:
    """Shares of the answers, or for the all-clear, of the tables that deserve none."""
    truth, said = (np.array([*map(list, runs[k])]) for k in ("truth", "said"))
    misleading = (truth[:, 1:] == "y").any(axis=1)
    shares = {
        "Right": (said == truth)[truth != "-"],
        "Cannot tell": (said == "?")[truth != "-"],
        "False yes": (said == "y")[truth == "n"],
        "False no": (said == "n")[truth == "y"],
        "False all-clear": (said[misleading, 1:] == "n").all(axis=1),
        "Tables with every answer right": ((said == truth) | (truth == "-")).all(
            axis=1
        ),
    }
    return pd.Series({name: f"{hits.mean():.1%}" for name, hits in shares.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a CSV file; runs in it are skipped")
    parser.add_argument("--seeds", nargs="*", type=int, default=[1, 2, 3])
    parser.add_argument("--sizes", nargs="*", type=int, default=SIZES)
    given = parser.parse_args()
    (path := given.results).parent.mkdir(parents=True, exist_ok=True)
    done = pd.read_csv(path).iloc[:, :3].to_numpy().tolist() if path.exists() else []
    names = families(np.zeros(1), np.random.default_rng(0))
    for seed, n, family in product(given.seeds, given.sizes, names):
        if [family, n, seed] not in done:
            truth, verdict = verdict_on(family, n, seed)
            said = "".join(
                {True: "y", False: "n", None: "?"}[getattr(verdict, q)]
                for q in QUESTIONS
            )
            row = {
                "family": family,
                "rows": n,
                "seed": seed,
                "truth": truth,
                "said": said,
            }
            pd.DataFrame([row]).to_csv(
                path, mode="a", header=not path.exists(), index=False
            )
    runs = pd.read_csv(path)
    print(
        markdown(
            runs.groupby("rows")[["truth", "said"]]
            .apply(summary)
            .T.rename(columns="{:,} rows".format),
            "Share",
        )
    )
    print(
        runs.pivot_table(
            "said", ["family", "truth"], "rows", " ".join, sort=False
        ).to_string()
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

"""Counts, amounts and shares: our models beside CatBoost, LightGBMLSS and a GLM."""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import helpers
from benchmarks.boosted_peers import fit_catboost, fit_lightgbmlss
from benchmarks.summary import markdown
from benchmarks.tables import EVERYDAY, Split, everyday_split
from helpers._distributions.observation.observation import Observation
from helpers._estimators.targets.infer_support import infer_support

LEVELS = np.arange(0.5, 100) / 100
COUNTS = {"NMES1988", "bioChemists", "GSS7402", "medpar"}


def glm_quantiles(split: Split, levels: np.ndarray) -> np.ndarray:
    import statsmodels.api as sm

    X = pd.get_dummies(pd.concat([split.X, split.X_test]), drop_first=True, dtype=float)
    X = ((X - X[: len(split.y)].mean()) / X[: len(split.y)].std()).fillna(0).to_numpy()
    # Its principal components, since some columns are sums of others.
    _, sizes, axes = np.linalg.svd(X[: len(split.y)], full_matrices=False)
    x, x_test = np.split(sm.add_constant(X @ axes[sizes > 1e-6].T), [len(split.y)])
    fit = sm.NegativeBinomial(split.y, x).fit(disp=0, maxiter=500)
    size, mean = 1 / fit.params[-1], fit.predict(x_test)[:, None]
    return stats.nbinom.ppf(levels, size, size / (size + mean))


def peers(table: str, y: np.ndarray) -> dict[str, Callable[[Split, Any], np.ndarray]]:
    family = "Gamma" if y.min() > 0 else "ZAGamma"
    family = "NegativeBinomial" if table in COUNTS else family
    found = {
        "CatBoost": lambda s, q: fit_catboost(s.X, s.y)(s.X_test, q),
        "LightGBMLSS": lambda s, q: fit_lightgbmlss(s.X, s.y, family)(s.X_test, q),
    }
    return found | ({"GLM": glm_quantiles} if table in COUNTS else {})


def crps(quantiles: np.ndarray, y: np.ndarray) -> float:
    """Twice the mean pinball loss, so that every model is scored alike."""
    excess = quantiles - y[:, None]
    return float(2 * (excess * ((excess > 0) - LEVELS)).mean())


def run(table: str, who: str) -> pd.DataFrame:
    split, rows = everyday_split(table), []
    if who == "peers":
        support = infer_support(split.y)
        for name, quantiles in peers(table, split.y).items():
            start = time.process_time()
            score = crps(
                Observation(support).nearest(quantiles(split, LEVELS)), split.y_test
            )
            rows.append((name, score, time.process_time() - start))
    else:
        start = time.process_time()
        blend = helpers.MixtureBlend(random_state=0).fit(split.X, split.y)
        seconds = time.process_time() - start
        # The blend's network is the default one.
        for name, model in {
            "MDN": blend.estimators_["Network"],
            "Blend": blend,
        }.items():
            found = model.predict_distribution(split.X_test).quantiles(LEVELS)
            rows.append(
                (name, crps(found, split.y_test), seconds if model is blend else None)
            )
    return pd.DataFrame(rows, columns=["model", "crps", "seconds"]).assign(
        table=table, who=who
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a CSV file; fits in it are skipped")
    parser.add_argument("--who", nargs="*", default=["ours", "peers"])
    given = parser.parse_args()
    (path := given.results).parent.mkdir(parents=True, exist_ok=True)
    for who in given.who:
        for table in EVERYDAY:
            if not (
                path.exists()
                and len(pd.read_csv(path).query("table == @table and who == @who"))
            ):
                run(table, who).to_csv(
                    path, mode="a", header=not path.exists(), index=False
                )
    scores = pd.read_csv(path).pivot_table("crps", "table", "model", sort=False)
    ratios = scores["Blend"] / scores.drop(columns=["MDN", "Blend"]).min(axis=1)
    cells = scores.map(
        lambda x: f"{x:,.0f}" if x > 1000 else f"{x:#.4g}", na_action="ignore"
    )
    ratios["Geometric mean"] = stats.gmean(ratios)
    cells = cells.reindex(ratios.index)
    cells["Blend / best peer"] = ratios.map("{:.3f}".format)
    print(markdown(cells, "CRPS"))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()

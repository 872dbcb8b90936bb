"""What `keep_rows=False` costs: the blend's CRPS without rows, over that with them."""

import warnings

import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import helpers
from benchmarks.summary import markdown
from benchmarks.tables import EVERYDAY, everyday_split

SIZES = [300, 2800]


def ratio(table: str, size: int) -> float:
    split, scores = everyday_split(table), []
    for keep_rows in (False, True):
        blend = helpers.MixtureBlend(keep_rows=keep_rows, random_state=0)
        blend.fit(split.X[:size], split.y[:size])
        scores.append(
            blend.predict_distribution(split.X_test).crps(split.y_test).mean()
        )
    return scores[0] / scores[1]


def main() -> None:
    ratios = pd.DataFrame(
        {f"Up to {n:,} rows": {t: ratio(t, n) for t in EVERYDAY} for n in SIZES}
    )
    ratios.loc["Geometric mean"] = gmean(ratios)
    print(markdown(ratios.map("{:.3f}".format), "CRPS without rows ÷ with"))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()

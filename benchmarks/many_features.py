"""The network among idle features, beside the process and the truth."""

import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import helpers
from benchmarks.summary import markdown
from benchmarks.tables import Split


def draw(kind: str, n_rows: int, n_columns: int, seed: int) -> tuple[Split, float]:
    """The rows, and the CRPS that the truth would get."""
    rng, shape = np.random.default_rng(seed), (n_rows + 2000, n_columns)
    if kind == "wave":
        X, sigma = rng.normal(size=shape), 0.5
        mean = 2 * X[:, 0] + np.sin(2 * X[:, 1])
    else:
        X, sigma = rng.random(shape), 1.0
        mean = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
        mean += 10 * X[:, 3] + 5 * X[:, 4]
    order, y = rng.permutation(n_columns), rng.normal(mean, sigma)
    X = X[:, order]
    split = Split(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])
    return split, sigma / np.sqrt(np.pi)


def over_the_truth(model: str, *case: object, seed: int) -> float:
    split, best = draw(*case, seed)
    fitted = getattr(helpers, model)(random_state=seed).fit(split.X, split.y)
    return fitted.predict_distribution(split.X_test).crps(split.y_test).mean() / best


def main() -> None:
    cases = [("wave", 500, p) for p in (15, 150, 1500)]
    cases += [("Friedman", n, 100) for n in (500, 5000, 5001)]
    models = {"Network": "MDNRegressor", "Process": "GaussianProcessDensityRegressor"}
    found = {
        "{}, {:,} rows of {:,}".format(*case): {
            name: np.mean(
                [over_the_truth(model, *case, seed=s) for s in range(100, 103)]
            )
            for name, model in models.items()
        }
        for case in cases
    }
    print(markdown(pd.DataFrame(found).T.map("{:.2f}".format), "CRPS ÷ the truth's"))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()

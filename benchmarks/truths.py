"""Each estimator's bias, coverage and nats behind a known truth."""

import argparse
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import helpers
from benchmarks.summary import markdown

N_TEST = 2000


class Case(NamedTuple):
    """Training rows, then test rows, and the truth's ln p of each test target."""

    X: Any
    y: np.ndarray
    log_p: np.ndarray
    weights: np.ndarray | None = None


def _poisson(rate: float) -> Callable[[np.random.Generator], Case]:
    def make(rng: np.random.Generator) -> Case:
        X = rng.random((3000 + N_TEST, 3))
        y = rng.poisson(rate * X[:, 0]) * 1.0
        return Case(X, y, stats.poisson.logpmf(y, rate * X[:, 0])[-N_TEST:])

    return make


def _rare_amounts(rate: float) -> Callable[[np.random.Generator], Case]:
    def make(rng: np.random.Generator) -> Case:
        X, size = rng.random((3000 + N_TEST, 3)), stats.gamma(2, scale=500)
        chance = rate * X[:, 0]
        y = (rng.random(len(X)) < chance) * size.rvs(len(X), rng)
        log_p = np.where(y > 0, np.log(chance) + size.logpdf(y), np.log1p(-chance))
        return Case(X, y, log_p[-N_TEST:])

    return make


def _log_normal(rng: np.random.Generator) -> Case:
    X = rng.normal(size=(3000 + N_TEST, 3))
    truth = stats.lognorm(1.5, scale=np.exp(7 + 0.6 * X[:, 0] - 0.4 * X[:, 1]))
    y = truth.rvs(random_state=rng)
    return Case(X, y, truth.logpdf(y)[-N_TEST:])


def _sales(rng: np.random.Generator) -> Case:
    X = np.c_[10 ** rng.uniform(1, 6, 1000 + N_TEST), rng.normal(size=1000 + N_TEST)]
    truth = stats.lognorm(0.1, scale=X[:, 0])
    y = truth.rvs(random_state=rng)
    return Case(X, y, truth.logpdf(y)[-N_TEST:])


def _heavy_rows(rng: np.random.Generator) -> Case:
    X, is_heavy = rng.normal(size=(2000 + N_TEST, 2)), rng.random(2000 + N_TEST) < 0.05
    is_heavy[-N_TEST:] = rng.random(N_TEST) < 0.5  # as the weights say
    noise = rng.normal(size=len(X)) + 8 * is_heavy
    log_p = np.log((stats.norm.pdf(noise) + stats.norm.pdf(noise, 8)) / 2)
    weights = 1.0 + 18 * is_heavy[:-N_TEST]
    return Case(X, 10 + X[:, 0] + noise, log_p[-N_TEST:], weights)


def _gaussian(X: Any, mean: np.ndarray, rng: np.random.Generator, n_test: int) -> Case:
    noise = rng.normal(size=len(mean))
    return Case(X, mean + noise, stats.norm.logpdf(noise)[-n_test:])


def _copies(rng: np.random.Generator) -> Case:
    X = rng.normal(size=(200 + N_TEST, 4))
    X, y, log_p, _ = _gaussian(X, 10 + X[:, 0], rng, N_TEST)
    rows = np.r_[rng.permutation(600) % 200, 200 : len(X)]
    return Case(X[rows], y[rows], log_p)


def _few_rows(n: int, n_columns: int) -> Callable[[np.random.Generator], Case]:
    def make(rng: np.random.Generator) -> Case:
        X = rng.normal(size=(n + N_TEST, n_columns))
        return _gaussian(X, 20 + 2 * X[:, 0] - 1.5 * X[:, 1], rng, N_TEST)

    return make


def _beyond_the_range(rng: np.random.Generator) -> Case:
    x = np.r_[rng.uniform(0, 10, 1000), rng.uniform(10, 15, N_TEST)]
    return _gaussian(np.c_[x, rng.normal(size=len(x))], 10 + 3 * x, rng, N_TEST)


_DATES = pd.DataFrame({"date": pd.date_range("2022-01-01", periods=730 + 90)})


def _rising(rng: np.random.Generator) -> Case:
    return _gaussian(_DATES, 10 + 0.1 * np.arange(820), rng, 90)


def _random_walk(rng: np.random.Generator) -> Case:
    y = 200 + rng.normal(size=820).cumsum()
    return Case(_DATES, y, stats.norm.logpdf(y[730:], y[729], np.arange(1, 91) ** 0.5))


def _sentinel(rng: np.random.Generator) -> Case:
    X = rng.normal(size=(1000 + N_TEST, 2))
    case = _gaussian(X, 20 + 5 * X[:, 0] + 3 * X[:, 1], rng, N_TEST)
    X[:150, 0] = -999
    return case


CASES = {
    "Counts, 1% events": _poisson(0.02),
    "Counts, 4% events": _poisson(0.08),
    "Counts near 3": _poisson(6),
    "Amounts, 1% events": _rare_amounts(0.02),
    "Amounts, 4% events": _rare_amounts(0.08),
    "Log-normal": _log_normal,
    "Sales from 10 to 10⁶": _sales,
    "Weights of 19 on 5%": _heavy_rows,
    "200 rows, each three times": _copies,
    "8 rows": _few_rows(8, 2),
    "20 rows": _few_rows(20, 2),
    "80 rows by 200 columns": _few_rows(80, 200),
    "Beyond the range of x": _beyond_the_range,
    "A rise's next 90 days": _rising,
    "A random walk's next 90": _random_walk,
    "−999 in a feature": _sentinel,
}
# One seed's coverage may be anything from 50% to 100%, so these get more seeds.
ERRATIC = ["8 rows", "20 rows", "A random walk's next 90"]


def run(name: str, seed: int) -> pd.DataFrame:
    """The default blend, and its members, which are the others at their defaults."""
    X, y, log_p, weights = CASES[name](np.random.default_rng(seed))
    n = len(y) - len(log_p)
    blend = helpers.MixtureBlend(random_state=seed).fit(X[:n], y[:n], weights)
    scores = {}
    for label, model in (blend.estimators_ | {"Blend": blend}).items():
        d = model.predict_distribution(X[n:])
        totals = np.average([model.predict(X[:n]), y[:n]], axis=1, weights=weights)
        pit = d.pit(y[n:], random_state=0)
        scores[label] = {
            "Predicted ÷ observed total": totals[0] / totals[1],
            "Coverage": np.mean(abs(pit - 0.5) < 0.45),
            "Nats behind the truth": np.mean(log_p - d.logpdf(y[n:])),
        }
    return pd.DataFrame(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+")
    parser.add_argument(
        "--cases", nargs="+", default=[""], help="starts of their names"
    )
    given = parser.parse_args()
    names = [name for name in CASES if name.startswith(tuple(given.cases))]
    seeds = {k: given.seeds or range(20 if k in ERRATIC else 3) for k in names}
    scores = pd.concat({(k, s): run(k, s) for k in names for s in seeds[k]})
    for title, own in scores.groupby(level=2, sort=False):
        means = own.groupby(level=0, sort=False).mean()
        print(markdown(means.map("{:.2f}".format), title), end="\n\n")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()

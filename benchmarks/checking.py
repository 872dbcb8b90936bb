"""`calibration`'s false alarms and power, the explanations, and the time of each."""

import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

import helpers
from benchmarks.summary import markdown
from helpers import MDNRegressor, Mixture, calibration, feature_importances

KINDS = {
    "Gaussian": {},
    "two peaks": {},
    "log-normal": {"transform": "log"},
    "count": {"support": "count"},
}


def alarm_rate(
    kind: str, n_groups: int, rows_a_group: int, shift: float, seeds: Iterable[int]
) -> float:
    """With no shift, the share of tables with any alarm. Else with one in group 0.

    That group's truth lies `shift` latent standard deviations above the model.
    """
    alarms = []
    for seed in seeds:
        rng, n = np.random.default_rng(seed), n_groups * rows_a_group
        by = np.arange(n) % n_groups
        means = rng.normal(0.5, 0.5, (n, 1)) + [-2, 2] * np.array(kind == "two peaks")
        weights, scales = np.full((n, 2), 0.5), np.ones((n, 2))
        d = Mixture(weights, means, scales, **KINDS[kind])
        moved = means + (shift * (by == 0) * d.hidden.std())[:, None]
        y = Mixture(weights, moved, scales, **KINDS[kind]).sample(1, rng)[0]
        is_off = calibration(d, y, by)["is_off"]
        alarms.append(is_off[0] if shift else is_off.any())
    return float(np.mean(alarms))


def correlated_table(
    n: int, correlation: float, seed: int
) -> tuple[pd.DataFrame, pd.Series]:
    """y = 3a + exp(b / 2) × noise, among five features that are all correlated."""
    rng = np.random.default_rng(seed)
    covariance = correlation + (1 - correlation) * np.eye(5)
    X = pd.DataFrame(rng.multivariate_normal(np.zeros(5), covariance, n))
    X.columns = list("cadbe")
    return X, 3 * X["a"] + np.exp(X["b"] / 2) * rng.normal(size=n)


def alarms() -> pd.DataFrame:
    seeds = range(1000, 2000)
    cases = {
        "False alarms, 1 group of 200": (1, 200, 0, seeds),
        "12 groups of 200": (12, 200, 0, seeds),
        "300 groups of 10": (300, 10, 0, seeds),
        "Shift found, in 1 of 12 groups of 200": (12, 200, 0.5, seeds[:200]),
        "In 1 of 100": (100, 200, 0.5, seeds[:50]),
    }
    rates = {
        kind: {name: f"{alarm_rate(kind, *case):.1%}" for name, case in cases.items()}
        for kind in KINDS
    }
    return pd.DataFrame(rates).rename_axis("Share of tables")


def explanations() -> pd.DataFrame:
    found = {}
    for correlation in (0, 0.5, 0.9):
        right = []
        for seed in range(100, 110):
            X, y = correlated_table(1000, correlation, seed)
            model = MDNRegressor(random_state=seed).fit(X, y)
            kinds = "mean", "spread"
            first = [feature_importances(model, X, kind=k).index[0] for k in kinds]
            right.append(np.equal(first, ["a", "b"]))
        found[str(correlation)] = [f"{k} of 10" for k in np.sum(right, axis=0)]
    table = pd.DataFrame(found, ["The mean's", "The spread's"])
    return table.rename_axis("True feature ranked first, at a correlation of")


def _calls(model: MDNRegressor, n: int) -> dict[str, Callable[[], object]]:
    X, y = correlated_table(n, 0.5, 1)
    d = model.predict_distribution(X)
    pair = d.weights, np.dstack([d.means, d.means]) / 9, d.scales / 9
    importances = partial(feature_importances, model, X, y)
    return {
        "predict_distribution": partial(model.predict_distribution, X),
        "predict(return_std=True)": partial(model.predict, X, return_std=True),
        "median": d.median,
        "cov, two targets": Mixture(*pair).cov,
        "cov, under a transform": Mixture(*pair, transform="log").cov,
        "crps_scorer": partial(helpers.crps_scorer, model, X, y),
        "calibration": partial(calibration, d, y, np.arange(n) % 12),
        "feature_effects": partial(helpers.feature_effects, model, X, "b"),
        'kind="spread"': partial(importances, kind="spread"),
        'kind="log_score"': partial(importances, kind="log_score"),
        "TableRegressor(Ridge()).fit": partial(
            helpers.TableRegressor(Ridge()).fit, X, y
        ),
        "rsample and backward": _rsample(n),
    }


def _rsample(n: int) -> Callable[[], object]:
    import torch

    from helpers.torch import MixtureHead

    z = torch.randn(n, 15, requires_grad=True)
    return lambda: MixtureHead(1, 5).to_distribution(z).rsample().sum().backward()


def times() -> pd.DataFrame:
    """Each as a ratio to the default network's `predict_distribution`."""
    model = MDNRegressor(random_state=0).fit(*correlated_table(1000, 0.5, 0))
    found = {}
    for n in (1000, 100_000):
        seconds = {}
        for name, call in _calls(model, n).items():
            spent = []
            for _ in range(5 if n == 1000 else 1):
                start = time.perf_counter()
                call()
                spent.append(time.perf_counter() - start)
            seconds[f"`{name}`"] = min(spent)
        unit = seconds.pop("`predict_distribution`")
        column = f"{n:,} rows ({unit:.2g} s)"
        found[column] = {name: f"{s / unit:.2g}" for name, s in seconds.items()}
    return pd.DataFrame(found).rename_axis("Time ÷ `predict_distribution`")


if __name__ == "__main__":
    for make in (alarms, explanations, times):
        table = make()
        print(markdown(table, table.index.name), end="\n\n", flush=True)

"""Simulated tables on which a classical model is right, with that model's forecast.

Each family draws its size, noise and effects from `rng`. They try what a baseline must
work with: limits, censoring, weights, gaps, wide tables, cycles and panels.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize

LEVELS = (np.arange(50) + 0.5) / 50
N_NEW = 400
Rng = np.random.Generator


class Case(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    X_new: pd.DataFrame
    y_new: np.ndarray
    quantiles: np.ndarray  # the classical model's, (new rows, levels)
    fit: dict[str, Any] = {}
    settings: dict[str, Any] = {}


def prediction_quantiles(
    basis: np.ndarray, y: np.ndarray, weights: Any = 1.0
) -> np.ndarray:
    """Student's t from least squares, for the rows of `basis` after those of y."""
    basis = np.c_[np.ones(len(basis)), np.asarray(basis, float)]
    root = np.sqrt(weights * np.ones(len(y)))
    old, new = root[:, None] * basis[: len(y)], basis[len(y) :]
    slopes, _, rank, _ = np.linalg.lstsq(old, root * y, rcond=None)
    variance = np.sum((root * y - old @ slopes) ** 2) / (len(y) - rank)
    leverage = np.einsum("nj,jk,nk->n", new, np.linalg.pinv(old.T @ old), new)
    t = stats.t.ppf(LEVELS, len(y) - rank)
    return (new @ slopes)[:, None] + np.sqrt(variance * (1 + leverage))[:, None] * t


def linear_case(X: pd.DataFrame, y: Any, basis: Any, n: int) -> Case:
    y = np.asarray(y, float)
    return Case(X[:n], y[:n], X[n:], y[n:], prediction_quantiles(basis, y[:n]))


def gaussian_table(rng: Rng, n: int, width: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n + N_NEW, width))).add_prefix("x")


def dated_table(rng: Rng, n: int, freq: str) -> tuple[pd.DataFrame, np.ndarray]:
    first = pd.Timestamp("2010") + pd.Timedelta(days=rng.integers(1500))
    return pd.DataFrame(
        {"when": pd.date_range(first, periods=n, freq=freq)}
    ), np.arange(n)


def small_experiment(rng: Rng) -> Case:
    """Three to five treatments and a covariate."""
    k = rng.integers(3, 6)
    n = k * rng.integers(6, 15)
    X, arm = gaussian_table(rng, n, 1), np.arange(n + N_NEW) % k
    y = rng.normal(0, 3, k)[arm] + 2 * X["x0"] + rng.normal(size=len(X))
    basis = np.c_[X, np.eye(k)[arm]]
    return linear_case(X.assign(arm=[f"arm {a}" for a in arm]), y, basis, n)


def wide_plane(rng: Rng) -> Case:
    """Many correlated features, all of which matter."""
    n, width = rng.integers(150, 400), rng.integers(15, 40)
    X = gaussian_table(rng, n, width).add(rng.normal(size=n + N_NEW), axis=0)
    return linear_case(X, X @ rng.normal(size=width) + rng.normal(size=len(X)), X, n)


def _tobit(rng: Rng) -> tuple[pd.DataFrame, np.ndarray, int, np.ndarray]:
    """A table, its latent targets, its size, and the quantiles of a Tobit fit."""
    n = rng.integers(60, 300)
    X = gaussian_table(rng, n, 2)
    basis = np.c_[np.ones(len(X)), X]
    t = basis @ [0.5, 2, -1] + rng.uniform(0.2, 1) * rng.normal(size=len(X))

    def loss(p: np.ndarray) -> float:
        fit = stats.norm(basis[:n] @ p[:3], np.exp(p[3]))
        return -np.where(t[:n] > 0, fit.logpdf(t[:n]), fit.logcdf(0)).sum()

    p = minimize(loss, np.zeros(4)).x
    return X, t, n, (basis[n:] @ p[:3])[:, None] + np.exp(p[3]) * stats.norm.ppf(LEVELS)


def floor_at_zero(rng: Rng) -> Case:
    X, t, n, quantiles = _tobit(rng)
    y = np.maximum(t, 0)
    return Case(X[:n], y[:n], X[n:], y[n:], np.maximum(quantiles, 0))


def detection_limit(rng: Rng) -> Case:
    X, t, n, quantiles = _tobit(rng)
    censored = {"censored": -1 * (t[:n] < 0)}
    return Case(X[:n], np.maximum(t[:n], 0), X[n:], t[n:], quantiles, censored)


def repeated_rows(rng: Rng) -> Case:
    """Whole-number weights that say nothing of the noise."""
    n = rng.integers(60, 300)
    X = gaussian_table(rng, n, 3)
    case = linear_case(X, X @ rng.normal(size=3) + rng.normal(0, 0.3, len(X)), X, n)
    return case._replace(fit={"sample_weight": rng.integers(1, 4, n)})


def quarterly_growth(rng: Rng) -> Case:
    n = rng.integers(28, 60)
    X, step = dated_table(rng, n + 8, "QS")
    season = np.eye(4)[step % 4]
    t = 0.02 * step + season @ rng.normal(0, 0.2, 4) + rng.normal(0, 0.04, len(X))
    quantiles = np.exp(prediction_quantiles(np.c_[step, season], t[:n]))
    return Case(X[:n], np.exp(t[:n]), X[n:], np.exp(t[n:]), quantiles)


def hourly_load(rng: Rng) -> Case:
    n = 24 * rng.integers(20, 45)
    X, hour = dated_table(rng, n + 24 * 7, "h")
    waves = [f(k * np.pi * hour / 12) for f in (np.sin, np.cos) for k in (1, 2)]
    basis = np.c_[np.transpose(waves), X["when"].dt.day_of_week > 4]
    return linear_case(
        X, basis @ rng.normal(0, 3, 5) + rng.normal(size=len(X)), basis, n
    )


def numbered_stores(rng: Rng) -> Case:
    """A panel whose stores are numbers, with a common trend and an offer."""
    k, past = rng.integers(10, 40), rng.integers(30, 70)
    dates, _ = dated_table(rng, past + 8, "W")
    week, store = np.divmod(np.arange(k * len(dates)), k)
    X = dates.iloc[week].reset_index(drop=True).assign(store=store)
    X["offer"] = rng.integers(2, size=len(X))
    basis = np.c_[np.eye(k)[store], week / 50, X["offer"]]
    y = basis @ rng.normal(0, 5, k + 2) + rng.normal(size=len(X))
    return linear_case(X, y, basis, k * past)


FAMILIES: list[Callable[[Rng], Case]] = [
    small_experiment,
    wide_plane,
    floor_at_zero,
    detection_limit,
    repeated_rows,
    quarterly_growth,
    hourly_load,
    numbered_stores,
]

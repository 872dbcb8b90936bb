"""Change a table in a way that should not matter, and see how far the CRPS moves."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.summary import markdown
from benchmarks.textbook import blend_and_network, forecast

N_ROWS, N_NEW = 300, 1000
Table = tuple[pd.DataFrame, np.ndarray]


def draw(seed: int, n: int, n_labels: int = 16) -> Table:
    """By the seed: linear or curved, and with a plain or a skewed target."""
    rng = np.random.default_rng(seed)
    effects = rng.normal(0, 0.4, 17)
    X = pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "b"])
    X["size"], label = np.exp(rng.normal(2, 1.5, n)), rng.integers(16, size=n)
    label[: 3 * (n_labels - 16)] = 16
    t = X["a"] + 0.5 * np.log(X["size"]) + effects[label] + rng.normal(0, 0.5, n)
    t += np.sin(2 * X["b"]) * (seed % 2)
    return X.assign(label=[f"k{k}" for k in label]), np.array(
        np.exp(t / 2) if seed % 4 > 1 else t
    )


def idle_dates(n: int) -> pd.DatetimeIndex:
    return pd.to_datetime(
        np.random.default_rng(99).integers(18_000, 19_000, n), unit="D"
    )


# Each gives the changed table, with a target that is `factor` times as spread out.
CHANGES: dict[str, tuple[Callable[[pd.DataFrame, np.ndarray], Table], float]] = {
    "Another seed": (lambda X, y: (X, y), 1),
    "Features' units": (
        lambda X, y: (X.assign(a=X["a"] * 1e6, size=X["size"] / 1e6), y),
        1,
    ),
    "Features' sign": (lambda X, y: (X.assign(a=-X["a"], size=-X["size"]), y), 1),
    "Features' origin": (
        lambda X, y: (X.assign(a=X["a"] + 1e4, size=X["size"] - 50), y),
        1,
    ),
    "Target's units": (lambda X, y: (X, y / 1000), 1e-3),
    "Target's sign": (lambda X, y: (X, -y), 1),
    "Target's origin": (lambda X, y: (X, y + 273), 1),
    "An idle date": (lambda X, y: (X.assign(day=idle_dates(len(X))), y), 1),
    "An idle ID": (lambda X, y: (X.assign(id=np.arange(len(X))), y), 1),
    "A duplicate column": (lambda X, y: (X.assign(again=X["a"]), y), 1),
}
# The sizes at which a rule or a budget changes.
THRESHOLDS = [62, 200, 300, 1000, 3000, 5001]


def scores(table: Table, n: int, seed: int, factor: float = 1) -> pd.Series:
    X, y = table
    models = blend_and_network(X[:n], y[:n], seed)
    found = {
        k: forecast(m, X[-N_NEW:]).crps(y[-N_NEW:]).mean() for k, m in models.items()
    }
    return pd.Series(found) / factor


def log_ratios(seed: int) -> pd.DataFrame:
    table = draw(seed, N_ROWS + N_NEW)
    plain, ratios = scores(table, N_ROWS, seed), {}
    for name, (change, factor) in CHANGES.items():
        own_seed = seed + 1000 * (name == "Another seed")
        ratios[name] = scores(change(*table), N_ROWS, own_seed, factor) / plain
    ratios["A 17th label"] = (
        scores(draw(seed, N_ROWS + N_NEW, 17), N_ROWS, seed) / plain
    )
    for n in THRESHOLDS:
        table = draw(seed, n + N_NEW)
        ratios[f"Row {n:,}"] = scores(table, n, seed) / scores(table, n - 1, seed)
    return np.log(pd.DataFrame(ratios).T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    seeds = range(100, 100 + parser.parse_args().seeds)
    found = pd.concat(Parallel(-1)(delayed(log_ratios)(seed) for seed in seeds))
    by_change = found.groupby(level=0, sort=False)
    furthest = by_change.agg(lambda logs: logs.iloc[logs.abs().argmax()])
    table = by_change.mean().join(furthest.add_suffix(": furthest"))
    print(markdown(np.exp(table).map("{:.3f}".format), "CRPS after ÷ before"))


if __name__ == "__main__":
    main()

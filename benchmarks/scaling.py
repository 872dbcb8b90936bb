"""Time and peak memory as the rows grow, each size in a process of its own."""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

import helpers

ROWS = [1000, 10_000, 100_000]
JOBS = {
    "MDNRegressor": [*ROWS, 1_000_000],
    "BoostedMixtureRegressor": ROWS,
    "ForestDensityRegressor": ROWS,
    "GaussianProcessDensityRegressor": ROWS,
    "read_table": [*ROWS, 1_000_000],
    "make_report": [800, 50_000],
}


def two_branches(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, 20))
    branch, noise = rng.choice([-1, 1], n_rows), rng.normal(0, 0.1, n_rows)
    return X, np.sin(X[:, 0]) + branch * X[:, 1] + noise


def time_model(name: str, n_rows: int) -> tuple[float, float]:
    """Processor seconds to fit, and to predict and score every row."""
    X, y = two_branches(n_rows)
    start = time.process_time()
    model = getattr(helpers, name)(random_state=0).fit(X, y)
    fitted = time.process_time()
    model.predict_distribution(X).logpdf(y)
    return fitted - start, time.process_time() - fitted


def time_reading(n_rows: int) -> tuple[float, float]:
    """Processor seconds to read a CSV file with text and dates, and to prepare it."""
    X, y = two_branches(n_rows)
    table = pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y)
    table["x18"] = np.where(X[:, 18] > 0, "north", "south")
    table["x19"] = pd.to_datetime(18_000 + (300 * X[:, 19]).round(), unit="D")
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "table.csv"), index=False)
        del X, table
        start = time.process_time()
        table = helpers.read_table(file)
    read = time.process_time()
    helpers.prepare_table(table, "y")
    return read - start, time.process_time() - read


def time_report(n_rows: int) -> tuple[float, float]:
    """Seconds by the clock, on every core, to make a report and to save it."""
    X, y = two_branches(n_rows)
    table = pd.DataFrame(np.c_[X, X[::-1, :10]].round(3)).add_prefix("x").assign(y=y)
    table["x28"] = np.where(table["x28"] > 0, "north", "south")
    table["x29"] = pd.to_datetime(18_000 + (300 * table["x29"]).round(), unit="D")
    start = time.perf_counter()
    report = helpers.make_report(table, "y", progress=False)
    made = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        report.save(folder)
    saved = time.perf_counter()
    get_reusable_executor().shutdown()  # Or this process waits for its idle workers.
    return made - start, saved - made


def measure(name: str, n_rows: int) -> str:
    with threadpool_limits(1):
        timers = {"read_table": time_reading, "make_report": time_report}
        first, second = timers.get(name, partial(time_model, name))(n_rows)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    return f"| `{name}` | {n_rows:,} | {first:.2f} | {second:.2f} | {gigabytes:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    print("| Job | Rows | First (s) | Then (s) | Peak memory (GB) |")
    print("| --- " * 5 + "|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in parser.parse_args().jobs:
            for n_rows in JOBS[name]:
                print(pool.submit(measure, name, n_rows).result(), flush=True)


if __name__ == "__main__":
    main()

"""Reading a large file beside pandas, and predicting one row beside LightGBM."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from threadpoolctl import threadpool_limits

import helpers
from benchmarks.summary import markdown

Ratios = Iterator[tuple[str, float]]


def seconds(jobs: dict[str, Callable[[], Any]], n_turns: int) -> pd.Series:
    """Each job's median processor time, over turns that alternate."""
    turns = []
    for _ in range(n_turns):
        turns.append({})
        for name, job in jobs.items():
            start = time.process_time()
            job()
            turns[-1][name] = time.process_time() - start
    return pd.DataFrame(turns).median()


def sales(n_rows: int, n_measures: int) -> pd.DataFrame:
    """Measurements, a count, a label, a postcode, a date and a price."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.standard_normal((n_rows, n_measures)).round(3))
    return table.add_prefix("x").assign(
        rooms=rng.integers(1, 7, n_rows),
        town=rng.choice(["Busan", "Seoul", "Daegu"], n_rows),
        postcode=rng.choice(["02134", "10001", "04524"], n_rows),
        sold=pd.to_datetime(18_000 + rng.integers(999, size=n_rows), unit="D"),
        price=(100 + 20 * table[0] + rng.normal(0, 5, n_rows)).round(2),
    )


def reading(file: Path) -> Ratios:
    daily = sales(1_000_000, 15)
    moments = daily["sold"] + pd.to_timedelta(daily.index % 86_400, unit="s")
    tables = {"dates": daily, "distinct times": daily.assign(sold=moments)}
    for name, table in tables.items():
        table.to_csv(file, index=False)
        readers = {"ours": helpers.read_table, "pandas": pd.read_csv}
        took = seconds({k: partial(read, file) for k, read in readers.items()}, 3)
        yield f"Reading a million rows with {name}", took.ours / took.pandas


def refusal(file: Path) -> Ratios:
    def refuse() -> None:
        with suppress(ValueError):
            helpers.read_table(file)
            raise AssertionError("The file was not refused.")

    names = ",".join(f"x{j}" for j in range(1000))
    file.write_text(f"{names}\n" + f"{','.join('1234' * 250)}\n" * 50_001)
    took = seconds({"ours": refuse, "pandas": partial(pd.read_csv, file)}, 1)
    yield "Refusing 50,001 rows of 1,000 columns", took.ours / took.pandas


def one_row() -> Ratios:
    table = sales(2000, 8)
    y = table.pop("price")
    mixed = table.drop(columns="sold").astype({"town": "category"})
    mixed = mixed.astype({"postcode": "category"})
    for name, X in {"of numbers": table.filter(like="x"), "with text": mixed}.items():
        row = X.iloc[[0]]
        peer = LGBMRegressor(objective="quantile", alpha=0.95, n_jobs=1, verbose=-1)
        jobs = {"LightGBM": partial(peer.fit(X, y).predict, row)}
        for model in (helpers.MDNRegressor, helpers.MixtureBlend):
            fitted = model(random_state=0, progress=False).fit(X, y)
            jobs[model.__name__] = partial(_interval, fitted, row)
        took = seconds(jobs, 200)
        for model, ratio in (took / took["LightGBM"]).drop("LightGBM").items():
            yield f"`{model}`: one row {name}, and its interval", ratio


def _interval(model: Any, row: pd.DataFrame) -> Any:
    return model.predict_distribution(row).interval(0.9)


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        ratios = pd.Series(dict([*reading(file), *refusal(file), *one_row()]))
    print(markdown(ratios.map("{:.1f}".format).to_frame("Time ÷ the peer's"), "Call"))

"""The slowest calls on 100,000 rows, as multiples of the network's prediction."""

import time
from collections.abc import Callable
from functools import partial

import pandas as pd
from threadpoolctl import threadpool_limits

import helpers
from benchmarks.scaling import two_branches
from benchmarks.summary import markdown


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def main() -> None:
    X, y = two_branches(100_000)
    network = helpers.MDNRegressor(random_state=0).fit(X, y)
    unit = seconds(partial(network.predict_distribution, X))
    found = {
        "`hdr`, of the network's mixtures": seconds(network.predict_distribution(X).hdr)
    }
    for name in ("BoostedMixtureRegressor", "ForestDensityRegressor"):
        model = getattr(helpers, name)(random_state=0).fit(X, y)
        found[f"`{name}`"] = seconds(partial(model.predict_distribution, X))
    table = pd.DataFrame({"Seconds": found})
    table["÷ the network's prediction"] = table["Seconds"] / unit
    print(markdown(table.map("{:.1f}".format), "On 100,000 rows"))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

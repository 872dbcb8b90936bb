"""Store small models with their answers: python tests/stored/write.py FOLDER.

Each model is stored by joblib, beside its answers, and some also by `helpers.save`.
"""

import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import helpers
from helpers.datasets import make_robot_arm


def mixed_table(seed, n):
    """Numbers, gaps, dates and text. y is nearly linear, so that a trend is chosen."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n), "gappy": rng.normal(size=n)})
    X["town"] = rng.choice(np.array(["서울", "Leeds", "Lyon", None]), n)
    X["sold"] = pd.to_datetime(19_000 + rng.integers(0, 700, n), unit="D")
    y = 3 * X["x"] + X["gappy"] + (X["town"] == "Lyon") + rng.normal(0, 0.3, n)
    X.loc[::7, "gappy"] = np.nan
    return X, y.to_numpy()


def large_table(seed, n):
    common, detail = np.random.default_rng(seed).normal(size=(2, n))
    return np.c_[common, common + 0.05 * detail], np.abs(detail)


def arm(seed, n):
    return make_robot_arm(n, seed)


def shops(seed, n):
    """Counts, from many towns, numbered shops, and dates over three years."""
    effects, rng = np.random.default_rng(9).normal(size=60), np.random.default_rng(seed)
    shop, town = rng.integers(60, size=n), rng.integers(30, size=n)
    X = pd.DataFrame({"shop": shop / 10, "town": [f"town {k}" for k in town]})
    X["sold"] = pd.to_datetime(19_000 + rng.integers(0, 1100, n), unit="D")
    return X, rng.poisson(np.exp(2 + effects[shop] + effects[town] / 4)) * 1.0


def sales(seed, n):
    """A rise, a season and a walk. New rows go on past the last date and price."""
    walk = np.random.default_rng(9).normal(0, 0.3, 1500).cumsum()
    rng = np.random.default_rng(seed)
    day = np.sort(rng.integers(0, 1500, n) if seed else rng.integers(200, 1100, n))
    X = pd.DataFrame({"price": rng.uniform(-1, 1, n) * (1 + 2 * seed)})
    X["town"] = rng.choice(["Leeds", "Lyon"], n)
    X["sold"] = pd.to_datetime(19_000 + day, unit="D")
    y = 0.03 * day + walk[day] + 3 * np.sin(day / 58.1) - 4 * X["price"].to_numpy()
    return X, y + rng.normal(0, 0.5, n)


def sales_and_costs(seed, n):
    X, y = sales(seed, n)
    return X, np.c_[y, np.exp(y / 10 + np.random.default_rng(seed).normal(0, 0.1, n))]


def odd_sales(seed, n):
    """With a code for a gap, a skewed column, and labels that only one row has."""
    X, y = sales(seed, n)
    X["rain"] = np.where(np.arange(n) % 6, np.arange(n) % 17, -999)
    X["size"] = np.exp(y / 4)
    X["town"] = [f"town {k % 30 if k % 4 else k}" for k in range(n)]
    return X, y


def doses(seed, n):
    """A line. New rows go on past both of its ends."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 2)) * (1 + 2 * seed)
    return X, 2 * X[:, 0] + rng.normal(0, 0.2, n)


def claims(seed, n):
    """Counts, with their exposure in the last column."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, [1, 30], (n, 2))
    return X, rng.poisson(X[:, 1] * np.exp(X[:, 0]))


def losses(seed, n):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (n, 2))
    return X, np.exp(X[:, 0]) * (1 + rng.pareto(1.8, n))


def ridge(seed, n):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, np.sin(X.sum(axis=1)) + rng.normal(0, 0.1, n)


def staff(seed, n):
    """People and their salaries. A fifth have a job title of their own."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.integers(20, 66, n)})
    table["years"] = rng.integers(0, table["age"] - 18)
    table["rating"] = rng.normal(3, 1, n).round(2)
    table["team"] = rng.choice(["Sales", "Legal", "Design", "Stores"], n)
    table["site"] = rng.choice(["Leeds", "Lyon", "Busan"], n)
    table["title"] = rng.choice(["Clerk", "Analyst", "Manager"], n)
    table.loc[::5, "title"] = [f"Head of {k}" for k in rng.choice(10**6, n // 5, False)]
    pay = 300 * table["age"] + 900 * table["years"] + 8000 * (table["team"] == "Legal")
    return table.assign(salary=(20_000 + pay + rng.normal(0, 4000, n)).round())


def cases():
    """By name: an unfitted model, what makes its rows, and how many it is fitted on."""
    network = {"hidden_layer_sizes": (6,), "n_steps": 150, "n_components": 2}
    boosted = {"n_members": 2, "n_estimators": 6, "n_components": 2}
    members = {
        "network": helpers.MDNRegressor(**network),
        "lightgbm": helpers.BoostedMixtureRegressor("lightgbm", **boosted),
        "xgboost": helpers.BoostedMixtureRegressor("xgboost", **boosted),
        "forest": helpers.ForestDensityRegressor(n_estimators=4),
    }
    members["blend"] = helpers.MixtureBlend(dict(members))
    pipeline = make_pipeline(StandardScaler(), members["network"])
    search = GridSearchCV(
        helpers.MDNRegressor(**network, random_state=0),
        {"n_members": [1, 2]},
        scoring=helpers.log_likelihood_scorer,
        cv=2,
    )
    return {
        **{name: (model, mixed_table, 150) for name, model in members.items()},
        "several-targets": (members["blend"], arm, 150),
        "large-table": (members["network"], large_table, 25_000),
        "pipeline-member": (helpers.MixtureBlend([pipeline]), arm, 100),
        "search": (search, arm, 100),
    }


def cases_with_a_support():
    """Like `cases`, for targets that are not plain numbers."""
    blend = cases()["blend"][0]
    angles = [helpers.Support(period=2 * np.pi), None]
    return {
        "counts": (clone(blend).set_params(support="count"), shops, 2500),
        "angles": (clone(blend).set_params(support=angles), arm, 100),
    }


def cases_beyond_the_range():
    """Like `cases`, with a Gaussian process, and with new rows that lie further out."""
    process = helpers.GaussianProcessDensityRegressor(n_inducing=20)
    members = cases()["blend"][0].estimators | {"process": process}
    del members["xgboost"]
    blend = helpers.MixtureBlend(members)
    return {
        "process": (process, doses, 60),
        "drift": (blend, sales, 300),
        "drift-network": (members["network"], sales, 300),
        "drift-two-targets": (blend, sales_and_costs, 200),
        "few-rows": (blend, doses, 9),
        "few-rows-with-drift": (members["network"], sales, 28),
        "lone-labels": (members["network"], odd_sales, 150),
    }


def cases_of_format_4():
    """Like `cases`, with an exposure, a Pareto tail and rotations."""
    network = cases()["network"][0]
    return {
        "exposure": (clone(network).set_params(exposure=1), claims, 150),
        "heavy-tail": (network, losses, 1500),
        "rotations": (
            helpers.GaussianProcessDensityRegressor(n_inducing=30),
            ridge,
            150,
        ),
    }


def answers(model, X, y):
    model = getattr(model, "best_estimator_", model)
    d = model.predict_distribution(X)
    return {"mean": model.predict(X).tolist(), "logpdf": d.logpdf(y).tolist()}


def write(folder):
    """A file that is already there is left as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    every_case = cases() | cases_with_a_support() | cases_beyond_the_range()
    every_case |= cases_of_format_4()
    for name, (model, table, n) in every_case.items():
        if (folder / f"{name}.joblib").exists():
            continue
        if "random_state" in model.get_params():
            model.set_params(random_state=0)
        model.fit(*table(0, n))
        X, y = table(1, 20)
        if isinstance(X, pd.DataFrame):  # As lists, which any pandas can open.
            X = X.assign(sold=X["sold"].dt.strftime("%Y-%m-%d"))
            X.loc[0, "town"] = "unseen"
            rows = X.to_dict("list")
        else:
            rows = X.tolist()
        kept = {"model": model, "X": rows, "y": y.tolist(), **answers(model, X, y)}
        joblib.dump(kept, folder / f"{name}.joblib", compress=("xz", 6))
        if name in ("blend", "angles", "drift", "few-rows"):
            helpers.save(model, folder / f"{name}.npz", with_rows=True)


if __name__ == "__main__":
    write(Path(sys.argv[1]))

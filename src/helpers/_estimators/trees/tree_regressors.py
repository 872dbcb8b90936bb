"""The five tree regressors of chapter 4."""

from typing import Any

from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from helpers._utils.extras import require
from helpers._utils.random import Seed, integer_seed


def tree_regressors(random_state: Seed = 0) -> dict[str, Any]:
    """Five unfitted regressors, by name. Needs the ``trees`` extra.

    The names are "Decision tree", "Random forest", "Gradient boosting", "XGBoost"
    and "LightGBM", and each is its library's own class. The settings are fixed
    beforehand, and tuned on no table. The three boosters share theirs: 200 trees
    of depth 4, each grown on 80% of the rows and added at a rate of 0.1. Each
    model uses one thread, which is fastest on small tables and is safe beside
    PyTorch on macOS.
    """
    xgboost = require("xgboost", "tree_regressors")
    lightgbm = require("lightgbm", "tree_regressors")
    seed = integer_seed(random_state)
    boosting = {
        "n_estimators": 200,
        "learning_rate": 0.1,
        "max_depth": 4,
        "subsample": 0.8,
        "random_state": seed,
    }
    return {
        "Decision tree": DecisionTreeRegressor(min_samples_leaf=5, random_state=seed),
        "Random forest": RandomForestRegressor(n_estimators=100, random_state=seed),
        "Gradient boosting": GradientBoostingRegressor(**boosting),
        "XGBoost": xgboost.XGBRegressor(
            **boosting, importance_type="total_gain", n_jobs=1
        ),
        "LightGBM": lightgbm.LGBMRegressor(
            **boosting,
            subsample_freq=1,  # Without it, subsample does nothing.
            min_child_samples=5,  # The default of 20 cannot split 30 rows.
            importance_type="gain",
            n_jobs=1,
            verbose=-1,
        ),
    }

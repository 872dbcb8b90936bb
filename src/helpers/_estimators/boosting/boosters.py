"""LightGBM and XGBoost behind one interface: hand over δ and κ, get trees back."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from helpers._storage.state import tagged
from helpers._utils.checks import Array
from helpers._utils.extras import require

# Given the trees' summed outputs (n, outputs): the gradient and the Hessian.
Objective = Callable[[Array], tuple[Array, Array]]
# Given those outputs for the held-out rows: the loss.
HeldOutLoss = Callable[[Array], float]
_MANY_ROWS = 500


class BoostingSettings(NamedTuple):
    """What both libraries are told."""

    n_outputs: int
    n_rounds: int
    patience: int
    learning_rate: float
    max_depth: int
    min_leaf_rows: int
    seed: int


@tagged("booster")
@dataclass
class Booster:
    """Trees as their library's own model text, which its later versions can read."""

    library: str
    compressed_text: bytes

    @classmethod
    def of(cls, model: Any) -> "Booster":
        """From either library's own booster."""
        if hasattr(model, "save_raw"):
            return cls("xgboost", zlib.compress(model.save_raw("json")))
        return cls("lightgbm", zlib.compress(model.model_to_string().encode()))

    @cached_property
    def model(self) -> Any:
        """The library's own booster, which is not stored."""
        text = zlib.decompress(self.compressed_text)
        if self.library == "xgboost":
            xgboost = require("xgboost", "BoostedMixtureRegressor")
            return xgboost.Booster({"nthread": 1}, model_file=bytearray(text))
        lightgbm = require("lightgbm", "BoostedMixtureRegressor")
        return lightgbm.Booster(model_str=text.decode())

    def outputs(self, x: Array) -> Array:
        """The trees' summed outputs, shape (n, outputs)."""
        if self.library == "xgboost":
            return self.model.inplace_predict(x, predict_type="margin")
        predict = partial(self.model.predict, x, raw_score=True, num_threads=1)
        if len(x) < _MANY_ROWS:
            return predict()
        # One round's trees stay in the cache, which makes this twice as quick.
        total = predict(num_iteration=1)
        for k in range(1, self.n_rounds):
            total += predict(start_iteration=k, num_iteration=1)
        return total

    @property
    def n_rounds(self) -> int:
        """The rounds that were kept."""
        if self.library == "xgboost":
            return self.model.num_boosted_rounds()
        return self.model.current_iteration()


def _shared(settings: BoostingSettings) -> dict[str, Any]:
    """The parameters that both libraries know by the same names."""
    return {
        "learning_rate": settings.learning_rate,
        "max_depth": settings.max_depth,
        "max_leaves": min(2**settings.max_depth, 128),
        "subsample": 0.7,
        # LightGBM adds nothing where no split gains. With a penalty that happens when
        # every row wants the same change, and σ would stop shrinking.
        "reg_lambda": 0.0,
        "max_delta_step": 2.0,
        "nthread": 1,
        "seed": settings.seed,
    }


def train_lightgbm(
    x: Array,
    x_held: Array,
    objective: Objective,
    loss: HeldOutLoss,
    settings: BoostingSettings,
) -> Booster:
    """Boost on `x` until the loss on `x_held` stops falling."""
    lightgbm = require("lightgbm", "BoostedMixtureRegressor")
    parameters = _shared(settings) | {
        "objective": lambda outputs, _: objective(outputs),
        "num_class": settings.n_outputs,
        # LightGBM counts rows by their share of κ, so on a small table a high limit
        # would keep the rows with a wide σ from ever having a leaf.
        "min_data_in_leaf": min(len(x) // 250, settings.min_leaf_rows),
        "min_data_in_bin": 1,
        # At 0, subsample does nothing. A sample of too few rows would be empty.
        "subsample_freq": int(len(x) >= 10),
        "feature_pre_filter": False,
        "force_col_wise": True,
        "metric": "None",
        "verbose": -1,
    }
    rows = lightgbm.Dataset(x, np.zeros(len(x)))
    model = lightgbm.train(
        parameters,
        rows,
        settings.n_rounds,
        valid_sets=[rows.create_valid(x_held, np.zeros(len(x_held)))],
        feval=lambda outputs, _: ("loss", loss(outputs), False),
        callbacks=[lightgbm.early_stopping(settings.patience, verbose=False)],
    )
    return Booster.of(model)


def train_xgboost(
    x: Array,
    x_held: Array,
    objective: Objective,
    loss: HeldOutLoss,
    settings: BoostingSettings,
) -> Booster:
    """As `train_lightgbm`."""
    xgboost = require("xgboost", "BoostedMixtureRegressor")
    parameters = _shared(settings) | {
        "num_target": settings.n_outputs,
        "base_score": 0.0,
        "min_child_weight": 0.25 * settings.min_leaf_rows,  # It sums κ, not rows.
        "disable_default_eval_metric": True,
    }
    rows, held = (
        xgboost.DMatrix(a, np.zeros((len(a), settings.n_outputs)), nthread=1)
        for a in (x, x_held)
    )
    model = xgboost.train(
        parameters,
        rows,
        settings.n_rounds,
        evals=[(held, "held")],
        obj=lambda outputs, _: objective(outputs),
        custom_metric=lambda outputs, _: ("loss", loss(outputs)),
        callbacks=[
            xgboost.callback.EarlyStopping(rounds=settings.patience, save_best=True)
        ],
        verbose_eval=False,
    )
    return Booster.of(model)


TRAINERS = {"lightgbm": train_lightgbm, "xgboost": train_xgboost}

"""Fit and ask any estimator: ours, a user's, a pipeline or a search."""

from collections.abc import Iterable
from copy import copy
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.mixture import Mixture, as_mixture, check_mixture
from helpers._distributions.observation.support import NAMED, Support, Supports
from helpers._estimators.targets.infer_support import is_auto
from helpers._estimators.training_rows.rows import Rows
from helpers._tables.schema import Table
from helpers._utils.checks import Array


def takes_table(model: Any) -> bool:
    """Whether the model declares that it takes a `Table` in place of X."""
    return getattr(model, "_takes_table", False)


def _for(model: Any, X: Any) -> Any:
    """X as this model takes it."""
    return X.plain() if isinstance(X, Table) and not takes_table(model) else X


def _last_step(model: Any) -> tuple[Any, str]:
    """The estimator that ends a pipeline, and the prefix of its arguments."""
    prefix = ""
    while isinstance(model, Pipeline):
        model, prefix = model[-1], f"{prefix}{model.steps[-1][0]}__"
    return model, prefix


def _final_estimator(model: Any) -> Any:
    """The unfitted estimator at the end of pipelines and within searches."""
    model, _ = _last_step(model)
    return _final_estimator(model.estimator) if hasattr(model, "refit") else model


def learns_from_censored(model: Any) -> bool:
    """Whether the model's `fit` takes `censored`, and makes use of it."""
    last = _final_estimator(model)
    takes = has_fit_parameter(last, "censored")
    return takes and getattr(last, "_learns_from_censored", True)


def keeps_rows(model: Any) -> bool:
    """Whether the model is one of ours that holds its training rows once fitted."""
    return getattr(_final_estimator(model), "_keeps_rows", False)


def _weights_argument(model: Any) -> str:
    """The name by which the rows' weights reach the final estimator."""
    last, prefix = _last_step(model)
    if hasattr(last, "refit") and not get_config()["enable_metadata_routing"]:
        return prefix + _weights_argument(last.estimator)
    try:
        signature(last.fit).bind_partial(sample_weight=None)
    except TypeError:
        raise ValueError(
            f"{type(last).__name__} takes no sample_weight, which weights or an "
            "exposure need. Use a model that does, such as a tree or Ridge."
        ) from None
    return f"{prefix}sample_weight"


def fit_copy(model: Any, rows: Rows) -> Any:
    """A copy of `model`, fitted on these rows, and told their groups if it can be."""
    last, prefix = _last_step(model)
    extras = {}
    if (rows.weights != 1).any():
        extras[_weights_argument(model)] = rows.weights
    splits_groups = "Group" in type(getattr(last, "cv", None)).__name__
    takes_groups = has_fit_parameter(last, "groups") and rows.n_groups < len(rows)
    if rows.n_groups > 1 and (takes_groups or splits_groups):
        extras[f"{prefix}groups"] = rows.groups
    if rows.time is not None and has_fit_parameter(last, "time"):
        extras[f"{prefix}time"] = rows.time
    if rows.sides.any():
        extras[f"{prefix}censored"] = rows.sides
    # With routing on, a pipeline would refuse arguments that name their step.
    with config_context(enable_metadata_routing=False if prefix else None):
        return clone(model).fit(_for(model, rows.table), rows.y, **extras)


def _pipelines(model: Any) -> dict[str, Pipeline]:
    """The pipelines in a model, by the prefix of their parameters."""
    parts = {"": model} | {f"{k}__": v for k, v in model.get_params().items()}
    return {k: part for k, part in parts.items() if isinstance(part, Pipeline)}


def parameters_named(model: Any, name: str) -> dict[str, Any]:
    """By path, the parameters of this name in the final estimator and its members.

    An earlier step of a pipeline may use the name for something else, or be so named.
    """
    parameters, pipelines = model.get_params(), _pipelines(model)

    def is_final(path: str) -> bool:
        return all(
            path.startswith(f"{prefix}{pipeline.steps[-1][0]}__")
            for prefix, pipeline in pipelines.items()
            if path.startswith(prefix)
        )

    named = {k: v for k, v in parameters.items() if k.split("__")[-1] == name}
    return {path: value for path, value in named.items() if is_final(path)}


def shared(name: str, given: Any, models: Iterable[Any]) -> Any:
    """The `given` support or transform, or for "auto", one that the models state."""
    if not (is_auto(given) or (name == "support" and given is None)):
        return given
    found = [v for model in models for v in parameters_named(model, name).values()]
    stated = [v for v in found if not is_auto(v)]
    stated = [_comparable(v) for v in stated]
    if any(value != stated[0] for value in stated):
        raise ValueError(
            f"The models have different {name}s, {stated}, so they cannot be set side "
            f"by side. Give the one that y has, as {name}=."
        )
    return stated[0] if stated else given


def _comparable(value: Any) -> Any:
    """A support or a transform in one spelling, with None for a plain one."""
    if isinstance(value, list | tuple):
        entries = tuple(map(_comparable, value))
        return entries if any(entries) else None
    value = NAMED.get(value, value) if isinstance(value, str) else value
    return None if value == Support() else value


def with_support(model: Any, support: Supports) -> Any:
    """A copy of `model`, with `support` wherever it has not settled on one."""
    own = parameters_named(model, "support")
    unsettled = [path for path, value in own.items() if value is None or is_auto(value)]
    return clone(model).set_params(**dict.fromkeys(unsettled, support))


def with_parameter(model: Any, name: str, value: Any) -> Any:
    """A copy of `model`, with `value` for each parameter of this name."""
    return clone(model).set_params(
        **dict.fromkeys(parameters_named(model, name), value)
    )


def with_exposure(model: Any, exposure: Any) -> Any:
    """A copy of `model` with it, unless a pipeline names the column for itself."""
    own = parameters_named(model, "exposure")
    path = min(own, key=len)  # A blend tells its own members.
    if any(map(path.startswith, _pipelines(model))):
        if own[path] is not None:
            return clone(model)
        if not isinstance(exposure, str):
            raise ValueError(
                "A pipeline may move its columns, so a position cannot be passed "
                "through it. Give its last step an exposure= of its own too."
            )
    return clone(model).set_params(**{path: exposure})


def distribution_on(support: Supports, model: Any, X: Any) -> Mixture:
    """A model's mixtures as the latent ones behind `support`."""
    d = predict_distribution(model, X)
    return as_mixture(Gaussians.of(d), support or d.support, d.transform, d.names)


class Unwrapped(NamedTuple):
    """A fitted model's last estimator, and what stands round it."""

    steps: list[Any]  # the transformers that X passes through first
    estimator: Any
    target_steps: list[Any]  # those of y, from TransformedTargetRegressors

    @property
    def has_density(self) -> bool:
        """Whether the estimator predicts distributions."""
        return hasattr(self.estimator, "predict_distribution")

    def features(self, X: Any) -> Any:
        """X as the estimator gets it."""
        for step in self.steps:
            X = step.transform(_for(step, X))
        return _for(self.estimator, X)

    def feature_names(self, names: list[Any] | None) -> list[Any] | None:
        """Those of `features`, from those of X. None if a step does not give any."""
        for step in self.steps:
            if not hasattr(step, "get_feature_names_out"):
                return None
            given = names and [*map(str, names)]
            try:
                names = list(_without_prefixes(step).get_feature_names_out(given))
            except ValueError:  # Two transformers give the same name.
                names = list(step.get_feature_names_out(given))
            except AttributeError:
                return None
        return names

    def restored(self, y: Array) -> Array:
        """Values of the estimator's one target, in the units of the model's."""
        for step in reversed(self.target_steps):
            y = np.reshape(step.inverse_transform(y.reshape(-1, 1)), y.shape)
        return y


def _without_prefixes(step: Any) -> Any:
    """A column transformer then says "area", and not "remainder__area"."""
    step = copy(step)
    if isinstance(step, ColumnTransformer | FeatureUnion):
        step.verbose_feature_names_out = False
    return step


def unwrapped(model: Any) -> Unwrapped:
    """Look through fitted pipelines, searches and transformed targets."""
    if hasattr(model, "predict_distribution"):
        return Unwrapped([], model, [])
    if isinstance(model, Pipeline):
        inner = unwrapped(model[-1])
        steps = [s for _, s in model.steps[:-1] if s not in (None, "passthrough")]
        return inner._replace(steps=steps + inner.steps)
    if isinstance(model, TransformedTargetRegressor):
        check_is_fitted(model)
        inner = unwrapped(model.regressor_)
        return inner._replace(target_steps=[model.transformer_, *inner.target_steps])
    if hasattr(model, "refit") or hasattr(model, "best_estimator_"):
        check_is_fitted(
            model, "best_estimator_", msg="Fit the search, with refit=True."
        )
        return unwrapped(model.best_estimator_)
    return Unwrapped([], model, [])


def density_within(model: Any) -> Unwrapped:
    """`unwrapped`, for a model that must predict distributions."""
    if not (inner := unwrapped(model)).has_density:
        raise TypeError(
            f"{type(inner.estimator).__name__} has no predict_distribution, so it has "
            "no density. Use a density model, such as MDNRegressor."
        )
    return inner


def predict_distribution(model: Any, X: Any) -> Mixture:
    """A model's distributions for ``X``, also through a pipeline or a fitted search."""
    inner = density_within(model)
    if inner.target_steps:
        raise TypeError(
            "A TransformedTargetRegressor cannot give a distribution in y's own units. "
            "Fit the density model on y itself, since it transforms a skewed y "
            "by default. Or use predict_distribution(model.regressor_, X), "
            "and transform its quantiles or samples back, though not its mean."
        )
    return check_mixture(inner.estimator.predict_distribution(inner.features(X)))

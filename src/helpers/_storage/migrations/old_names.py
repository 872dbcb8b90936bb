"""The names that pickles of earlier formats hold, which were our private layout."""

import sys
from functools import cache
from types import ModuleType
from typing import Any

# By module, the classes that a stored model can hold.
_OUR_CLASSES = {
    # Format 1
    "_combining.blend": ["MixtureBlend"],
    "_distribution.conformal": ["ConformalRegions"],
    "_distribution.loss": ["Layout"],
    "_fitting.inputs": ["Inputs"],
    "_fitting.trend": ["Trend"],
    "_networks.mdn": ["MDNRegressor"],
    "_tables.features": ["Encoding"],
    "_trees.boosted": ["BoostedMixtureRegressor", "_Member"],
    "_trees.forest": ["ForestDensityRegressor"],
    "_trees.leaf_mates": ["LeafMates"],
    "_trees.tree": ["RegressionTree", "Node"],
    # Both
    "_base.scaling": ["Scale"],
    "_distribution.mixture": ["Mixture"],
    # Format 2
    "_distribution.layout": ["Layout"],
    "_distribution.support": ["Support"],
    "_evaluation.conformal": ["ConformalRegions"],
    "_features.calendar": ["Calendar"],
    "_features.encoding": ["Encoding"],
    "_features.inputs": ["Inputs"],
    "_features.reference": ["Reference"],
    "_features.trend": ["Trend"],
    "_models.blend": ["MixtureBlend"],
    "_models.boosting.boosted": ["BoostedMixtureRegressor", "Member"],
    "_models.boosting.boosters": ["Booster"],
    "_models.forest.forest": ["ForestDensityRegressor"],
    "_models.forest.leaf_mates": ["LeafMates"],
    "_models.forest.smoothing": ["Smoothing"],
    "_models.forest.trees": ["Trees"],
    "_models.head": ["Head"],
    "_models.network.mdn": ["MDNRegressor"],
    "_models.tree": ["RegressionTree", "Node"],
    "_tables.columns": ["Column"],
    "_tables.schema": ["Schema"],
}
# Modules that held only functions and results, which a search or a user may pickle.
_OTHER_MODULES = [
    "_combining.compare_densities",
    "_combining.compare_trees",
    "_combining.importances",
    "_distribution.check_module",
    "_distribution.modes",
    "_distribution.scores",
    "_distributions.modes",
    "_estimators.tree_regressors",
    "_models.any_model",
    "_models.tree_regressors",
    "_trees.tree_regressors",
]
_STILL_THERE = {
    "_distributions",
    "_estimators",
    "_evaluation",
    "_evaluation.conformal",
    "_tables",
    "_tables.columns",
    "_tables.schema",
}
# Format 1 held these objects of other libraries.
_LIBRARY_CLASSES = [
    "collections.OrderedDict",
    "collections.defaultdict",
    "lightgbm.basic.Booster",
    "sklearn.ensemble._forest.ExtraTreesRegressor",
    "sklearn.ensemble._forest.RandomForestRegressor",
    "sklearn.tree._classes.DecisionTreeRegressor",
    "sklearn.tree._classes.ExtraTreeRegressor",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
]
OLD_CLASSES = {
    *(f"helpers.{module}.{k}" for module, names in _OUR_CLASSES.items() for k in names),
    *_LIBRARY_CLASSES,
}


class Placeholder:
    """Stands for the class at `path`, and only notes what a pickle hands it."""

    path: str
    args: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *args: Any) -> "Placeholder":
        noted = super().__new__(cls)
        noted.args = args
        return noted

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __getstate__(self) -> Any:
        return self.state

    def __setitem__(self, key: Any, value: Any) -> None:
        """LightGBM keeps its scores in dicts of other classes. No model needs them."""


@cache
def placeholder(path: str) -> type:
    """The `Placeholder` class for one name."""
    return type(path.rpartition(".")[2], (Placeholder,), {"path": path})


def install_old_modules(live: dict[str, Any]) -> None:
    """Let `joblib.load` and `pickle` find the old modules.

    Each holds the `live` classes and functions, and placeholders for its private ones.
    """
    for name in [*_OUR_CLASSES, *_OTHER_MODULES]:
        parts = name.split(".")
        for depth in range(1, len(parts) + 1):
            if (path := ".".join(parts[:depth])) in _STILL_THERE:
                continue
            module = sys.modules[f"helpers.{path}"] = ModuleType(f"helpers.{path}")
            private = _OUR_CLASSES.get(path, [])
            vars(module).update(
                {k: placeholder(f"helpers.{path}.{k}") for k in private}
            )
            vars(module).update(live, __path__=[])

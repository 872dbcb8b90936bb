"""Mixture density networks and regression trees, from the book *Beyond the Mean*."""

from helpers._distributions.check_module import check_error_module
from helpers._distributions.loss import mdn_loss
from helpers._distributions.mixture import Mixture
from helpers._distributions.observation.support import Support
from helpers._distributions.peaks.modes import Modes as _Modes
from helpers._estimators.any_model import predict_distribution
from helpers._estimators.blending.blend import MixtureBlend
from helpers._estimators.boosting.boosted import BoostedMixtureRegressor
from helpers._estimators.forest.forest import ForestDensityRegressor
from helpers._estimators.gaussian_process.regressor import (
    GaussianProcessDensityRegressor,
)
from helpers._estimators.network.mdn import MDNRegressor
from helpers._estimators.network.plain import PlainMDN
from helpers._estimators.trees.tree import RegressionTree
from helpers._estimators.trees.tree_regressors import tree_regressors
from helpers._evaluation.calibration import calibration
from helpers._evaluation.compare_densities import compare_density_regressors
from helpers._evaluation.compare_trees import compare_tree_regressors
from helpers._evaluation.conformal import ConformalRegions
from helpers._evaluation.effects import feature_effects
from helpers._evaluation.importances import feature_importances
from helpers._evaluation.new_rows import check_rows, explain
from helpers._evaluation.scores import (
    coverage,
    crps_scorer,
    log_likelihood_scorer,
    log_score,
)
from helpers._evaluation.table_regressor import TableRegressor
from helpers._report.make_report import make_report
from helpers._report.report import Report
from helpers._storage.files import load, save
from helpers._storage.migrations.old_names import install_old_modules as _install
from helpers._tables.prepare_table import prepare_table
from helpers._tables.read_table import read_table

__all__ = [
    "BoostedMixtureRegressor",
    "ConformalRegions",
    "ForestDensityRegressor",
    "GaussianProcessDensityRegressor",
    "MDNRegressor",
    "Mixture",
    "MixtureBlend",
    "PlainMDN",
    "RegressionTree",
    "Report",
    "Support",
    "TableRegressor",
    "calibration",
    "check_error_module",
    "check_rows",
    "compare_density_regressors",
    "compare_tree_regressors",
    "coverage",
    "crps_scorer",
    "explain",
    "feature_effects",
    "feature_importances",
    "load",
    "log_likelihood_scorer",
    "log_score",
    "make_report",
    "mdn_loss",
    "predict_distribution",
    "prepare_table",
    "read_table",
    "save",
    "tree_regressors",
]

# So that joblib.load finds the classes that earlier releases stored.
_install({name: globals()[name] for name in __all__} | {"Modes": _Modes})

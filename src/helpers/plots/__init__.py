"""The book's figures. Each ``plot_`` draws on ``ax``, or on new Axes, and returns it.

One colour means one thing throughout, in a palette that colour-blind readers can
tell apart (Okabe and Ito's):

``DATA``
    grey, for observed rows
``TRUTH``
    black, for the true curve or density
``MEAN``
    vermilion, for the conditional mean and a least-squares network's estimate of it
``TREE``
    green, for trees
``MIXTURE``
    blue, for a predicted density and what is read off it
``COMPONENTS``
    a list, for the components of a mixture or the branches of an answer
"""

from helpers.plots._arm import plot_arm
from helpers.plots._densities import plot_data, plot_density
from helpers.plots._features import plot_effects, plot_explanation, plot_importances
from helpers.plots._live import live_figure
from helpers.plots._mixture import plot_mixture
from helpers.plots._scores import (
    plot_calibration,
    plot_comparison,
    plot_coverage,
    plot_learning_curve,
    plot_pit,
)
from helpers.plots._style import COMPONENTS, DATA, MEAN, MIXTURE, TREE, TRUTH, use_style
from helpers.plots._trees import plot_partition, plot_tree

__all__ = [
    "COMPONENTS",
    "DATA",
    "MEAN",
    "MIXTURE",
    "TREE",
    "TRUTH",
    "live_figure",
    "plot_arm",
    "plot_calibration",
    "plot_comparison",
    "plot_coverage",
    "plot_data",
    "plot_density",
    "plot_effects",
    "plot_explanation",
    "plot_importances",
    "plot_learning_curve",
    "plot_mixture",
    "plot_partition",
    "plot_pit",
    "plot_tree",
    "use_style",
]

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import helpers
from helpers import MDNRegressor, Mixture, RegressionTree, plots
from tests.oracles import random_mixture, two_branches

matplotlib.use("agg")
TWO_PEAKS = Mixture([[0.5, 0.5]], [[-5, 5]], [[1, 1]])


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    figure.canvas.draw()
    plt.close("all")


def test_a_mixture_is_drawn_on_a_grid_that_ends_at_zero(ax):
    assert (
        plots.plot_mixture(
            TWO_PEAKS, grid=np.linspace(-9, 0), level=0.9, components=True, ax=ax
        )
        is ax
    )
    t, density = ax.lines[0].get_data()
    assert t[-1] == 0
    assert_allclose(density, (stats.norm.pdf(t, -5) + stats.norm.pdf(t, 5)) / 2)
    with pytest.raises(ValueError, match=r"d\[0\]"):
        plots.plot_mixture(random_mixture(0))


def test_a_density_has_x_across_and_t_up(ax):
    d, t = random_mixture(0), np.linspace(0, 1, 9)
    plots.plot_density(range(6), t, d, ax=ax)
    assert_allclose(ax.collections[0].get_array().reshape(9, 6), d.pdf_grid(t).T)
    plots.plot_data([[1], [2]], [3, 4], ax=ax)
    assert_allclose(ax.collections[1].get_offsets(), [[1, 3], [2, 4]])


def test_a_tree_and_its_partition_show_the_same_splits_and_leaves(ax):
    X = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["$a_$", "b"])
    y = np.where(X["$a_$"] < 0.5, 1, np.where(X["b"] < 0.5, 7, 9))
    tree = RegressionTree().fit(X, y)
    partition = plots.plot_partition(tree, X)
    partition.figure.canvas.draw()
    for drawn in (partition, plots.plot_tree(tree, ax=ax)):
        words = {text.get_text().split("\n")[0] for text in drawn.texts}
        assert words >= {"Split 0", "Split 1", "1", "7", "9"}
    boxes = [patch.get_bbox() for patch in partition.patches]
    counts = [sum(box.contains(*row) for row in X.to_numpy()) for box in boxes]
    assert counts == [(y == value).sum() for value in (1, 7, 9)]


def test_the_arm_ends_at_its_tip(ax):
    plots.plot_arm([0, np.pi / 2], ax=ax)
    assert_allclose(ax.lines[0].get_xydata(), [[0, 0], [0.8, 0], [0.8, -0.2]])


def test_users_names_are_not_formulas(ax):
    plots.plot_importances(pd.Series({"$x_1$": 0.3, r"$\oops$": 0.7}), ax=ax)
    labels = [
        (label.get_text(), label.get_parse_math()) for label in ax.get_yticklabels()
    ]
    assert labels == [(r"$\oops$", False), ("$x_1$", False)]


def test_a_comparison_marks_each_models_mean(ax):
    index = pd.MultiIndex.from_product([["b", "a"], [0, 1]])
    plots.plot_comparison(pd.DataFrame({"rmse": [1, 3, 5, 9]}, index), ax=ax)
    assert [bar.lines[0].get_xydata().tolist() for bar in ax.containers] == [
        [[2, 0]],
        [[7, 1]],
    ]


def test_a_calibrated_model_has_a_flat_pit_and_diagonal_coverage(ax):
    d = TWO_PEAKS[np.zeros(1000, int)]
    t = d.ppf(np.arange(0.5, 1000) / 1000)
    assert_allclose(
        [bar.get_height() for bar in plots.plot_pit(d, t, ax=ax).containers[0]], 1
    )
    for region in ("central", "hdr"):
        assert_allclose(
            *plots.plot_coverage(d, t, region=region).lines[1].get_data(), atol=0.005
        )


def test_the_learning_curve(ax):
    model = MDNRegressor(n_steps=40).fit(*two_branches(0))
    plots.plot_learning_curve(model, ax=ax)
    assert_allclose(
        np.transpose([line.get_ydata() for line in ax.lines]), model.learning_curve_
    )


def test_atoms_are_bars_and_a_circle_is_round():
    counts = helpers.Mixture([[1]], [[1]], [[2]], support="count")
    bars = plots.plot_mixture(counts, grid=np.arange(5)).patches
    assert np.allclose([bar.get_height() for bar in bars], counts.pdf_grid(range(5))[0])
    angle = helpers.Mixture([[1]], [[0]], [[20]], support=helpers.Support(period=360))
    assert plots.plot_mixture(angle).name == "polar"


def test_an_explanation_has_the_largest_effect_first_and_names_as_typed():
    effects = pd.DataFrame(
        {"column": ["a", "$b$"], "value": [1.5, "$"], "median": [1, -2]}
    )
    ax = plots.plot_explanation(effects.assign(row=7))
    assert [bar.get_width() for bar in ax.patches] == [-2, 1]
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        "$b$ = $",
        "a = 1.5",
    ]
    ax.figure.canvas.draw()


def test_a_model_with_no_learning_curve_gets_advice_that_works(ax):
    X, y = two_branches(0)
    members = {
        "Network": MDNRegressor(n_steps=40),
        "Trees": helpers.BoostedMixtureRegressor(n_members=1),
    }
    blend = helpers.MixtureBlend(members).fit(X, y)
    with pytest.raises(TypeError, match=r"estimators_\['Network'\]"):
        plots.plot_learning_curve(blend.estimators_["Trees"])
    assert len(plots.plot_learning_curve(blend.estimators_["Network"]).lines) == 2
    plain = helpers.PlainMDN(n_steps=5).fit(X, y)
    assert len(plots.plot_learning_curve(plain, ax=ax).lines) == 1


def test_effects_and_calibration_are_drawn_with_names_as_typed():
    effects = pd.DataFrame(
        {"mean": [1, 3], "width": [5, 4]}, pd.Index([0, 2], name="$")
    )
    lines = plots.plot_effects(effects).lines
    assert_allclose([line.get_ydata() for line in lines], [[-1, 1], [0.5, -0.5]])
    ax = plots.plot_effects(effects.set_axis(["$\\a$", "b"]), "width")
    assert_allclose(ax.lines[0].get_xdata(), [5, 4])
    ax.figure.canvas.draw()
    d = TWO_PEAKS[np.zeros(400, int)]
    y = d.sample(1, 0)[0] + np.repeat([0, 99], 200)
    ax = plots.plot_calibration(
        helpers.calibration(d, y, np.repeat(["$\\a$", "b"], 200))
    )
    assert ax.lines[-1].get_xydata().tolist() == [[0, 1]]
    ax.figure.canvas.draw()

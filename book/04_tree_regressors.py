# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. Forests and boosting
#
# You have a table, a column to predict, and an afternoon. One colleague says to use a
# random forest, another swears by XGBoost, and a third by LightGBM. Which should you
# fit, and how much does the choice matter?
#
# All three are **ensembles**: they combine many of the trees of
# [chapter 3](03_regression_trees.ipynb). A single tree is either shallow and biased, or
# deep and noisy, and there is a way out from each end. We can average deep trees until
# their noise fades, or add up shallow ones until their bias is gone.
#
# **In this chapter you will**
#
# - derive how much averaging can help, and build a forest by hand;
# - see that boosting is gradient descent, and match three libraries with one loop;
# - tune and compare five tree regressors without cheating;
# - learn what `feature_importances_` means, which depends on the library;
# - watch all five fail on an inverse problem.

# %% tags=["parameters"]
seed = 0
n_train = 200
n_diamonds = 1200
n_folds = 5

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.tree import DecisionTreeRegressor

from helpers import compare_tree_regressors, feature_importances, plots, tree_regressors
from helpers.datasets import load_table, make_inverse_sine, sine_forward

plots.use_style()

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## Bagging: average deep trees
#
# We return to the noisy curve of chapter 3, where a fully grown tree chased every row.

# %%
rng = np.random.default_rng(seed)


def make_rows(n):
    x = rng.uniform(0, 1, n)
    return x[:, None], sine_forward(x) + rng.normal(0, 0.15, n)


X, t = make_rows(n_train)
grid = np.linspace(0, 1, 500)[:, None]
truth = sine_forward(grid[:, 0])

# %% [markdown]
# If we had many training sets, we could grow a tree on each and let their mistakes
# cancel. We have only one, so we imitate the others. A **bootstrap sample** draws $n$
# rows from our $n$, with replacement, so that some appear twice or more and some not at
# all. Growing a tree on each of $B$ such samples and averaging them is **bagging**, short
# for *bootstrap aggregating*, due to [Breiman (1996)](bibliography.md).


# %%
def bag(X, t, samples):
    """Each tree's predictions on the grid, one row for each sample of rows."""
    tree = DecisionTreeRegressor(random_state=seed)
    return np.array([tree.fit(X[rows], t[rows]).predict(grid) for rows in samples])


# %% [markdown]
# With one feature, that is all that scikit-learn's **random forest** does: given the
# samples that it drew, `bag` makes the same predictions. We measure the root mean
# squared distance from the true curve, for single trees and for their average.

# %%
from sklearn.ensemble import RandomForestRegressor

forest = RandomForestRegressor(n_estimators=100, random_state=seed).fit(X, t)
each = bag(X, t, forest.estimators_samples_)

one, many = np.mean([rmse(truth, f) for f in each]), rmse(truth, each.mean(axis=0))
print(f"Distance from the true curve: one tree {one:.3f}, their average {many:.3f}")

# %% tags=["remove-cell"]
assert np.allclose(each.mean(axis=0), forest.predict(grid)), CHANGED
assert 0.5 * one < many < 0.8 * one, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels show a prediction less the true mean, against x, over a shaded band of its typical size. One tree's errors jump far above and below zero. Those of the average of a hundred trees are as jagged, but the band is about a third narrower."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.2), sharey=True)
for ax, f, name in zip(axes, [each[0], each.mean(axis=0)], ["One tree", "100 trees"]):
    size = rmse(truth, f)
    ax.axhspan(-size, size, color=plots.TREE, alpha=0.2, lw=0)
    ax.plot(grid, f - truth, color=plots.TREE, lw=1)
    ax.axhline(0, color=plots.TRUTH, lw=1.4)
    ax.set(title=f"{name}: ±{size:.2f}", xlabel="$x$", xlim=(0, 1))
axes[0].set_ylabel("prediction − true mean")
plt.show()

# %% [markdown]
# **Figure 4.1.** The error of one tree and of the average, with its root mean square
# shaded. Averaging a hundred trees takes off only about a third of it.
#
# Why does the noise not vanish? Fix an input, and let $T_b$ be tree $b$'s prediction
# there. It is random, through both the training set and the bootstrap. Every tree is made
# by the same recipe, so all have the same expected value, and so has their average
# $\bar T$: averaging leaves the bias alone. For the same reason, all have the same
# variance, $v$, and every pair has the same correlation, $\rho$.
#
# The **covariance** of two predictions is the average product of their departures from
# that expected value. The variance of a sum is the sum of the covariances of all pairs
# of its terms, as you can see by multiplying out the square. Dividing a quantity by $B$
# divides its variance by $B^2$. So
#
# $$
# \operatorname{Var} \bar T = \frac{1}{B^2} \sum_{a,\,b} \operatorname{Cov}(T_a, T_b) .
# $$
#
# In $B$ of these terms a tree is paired with itself, which gives $v$. The other
# $B(B - 1)$ each give $\rho v$, since a correlation is a covariance divided by the two
# standard deviations. Add them up and divide:
#
# $$
# \operatorname{Var} \bar T = \rho v + \frac{(1 - \rho)\, v}{B} . \tag{4.1}
# $$
#
# More trees remove the second term and cannot touch the first. And $\rho$ is not zero,
# because every tree learns from the same noisy rows. We measure all this by drawing
# many training sets.

# %%
B = np.arange(1, 31)
T = np.array(  # indexed by training set, tree and grid point
    [
        bag(*make_rows(n_train), rng.integers(n_train, size=(len(B), n_train)))
        for _ in range(25)
    ]
)
cov = np.mean([np.cov(T[:, :, i].T) for i in range(len(grid))], axis=0)
v = cov.diagonal().mean()
rho = cov[np.triu_indices(len(B), 1)].mean() / v
formula = rho * v + (1 - rho) * v / B
measured = [T[:, :b].mean(axis=1).var(axis=0, ddof=1).mean() for b in B]
print(f"v = {v:.3f}, ρ = {rho:.2f}")

# %% tags=["remove-cell"]
assert np.allclose(measured, formula, rtol=0.1) and 0.35 < rho < 0.55, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Variance against the number of trees. Green dots lie on a black curve that falls steeply and then levels off just above a dotted line, at a little under half its starting height. A dashed curve for independent trees goes on falling towards zero."}}
fig, ax = plt.subplots(figsize=(6.4, 3.4))
ax.plot(B, formula, color=plots.TRUTH, lw=1.4, label="equation (4.1)")
ax.plot(B, measured, "o", color=plots.TREE, ms=5, label="measured")
ax.plot(B, v / B, "--", color=plots.TRUTH, lw=1, label="if independent")
ax.axhline(rho * v, color=plots.TRUTH, lw=1, ls=":")
ax.annotate(
    r"limit, $\rho v$", (30, rho * v), (0, -16), textcoords="offset points", ha="right"
)
ax.set(xlabel="number of trees, $B$", ylabel="variance of the average", ylim=(0, None))
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 4.2.** The first few trees do most of the good. The correlation between trees
# sets a limit.
#
# There are two ways to lower that limit. Larger leaves reduce $v$. And the random forest
# of [Breiman (2001)](bibliography.md) reduces $\rho$, by letting each split choose from
# only a random subset of the features, so that the trees are forced to differ. The size
# of that subset is `max_features`. For regression, scikit-learn's default is all of them,
# which is plain bagging. Both remedies can add bias, so we shall tune them.
#
# ## Boosting: add shallow trees
#
# Now start from the other end, with a model that is too simple: $f_0(x) = \bar t$, the
# mean of all the targets. We improve it in small steps. Give each row the error
# $E_q = \frac12 (f(x_q) - t_q)^2$, where the half is only there to cancel a 2, and ask
# how that changes with the row's prediction:
#
# $$
# \delta_q = \frac{\partial E_q}{\partial f(x_q)} = f(x_q) - t_q . \tag{4.2}
# $$
#
# **Gradient descent** lowers an error by taking a small step against its gradient. Here
# that means moving each prediction along $-\delta_q = t_q - f(x_q)$. **The negative
# gradient is the residual.**
#
# But the $\delta_q$ exist only at the training rows, and we need a step that is defined
# for every $x$. So we fit a small tree $T_b$ to the values $-\delta_q$, and step along
# that:
#
# $$
# f_b(x) = f_{b-1}(x) + \eta \, T_b(x) . \tag{4.3}
# $$
#
# The **learning rate** $\eta$ is a small positive number, so that no one tree is trusted
# very far. This is the **gradient boosting** of [Friedman (2001)](bibliography.md).


# %%
def boost(X, t, X_new, n_trees, rate):
    """The predictions at X_new after 0, 1, ..., n_trees steps."""
    f = np.full(len(t), t.mean())
    stages = [np.full(len(X_new), t.mean())]
    for _ in range(n_trees):
        delta = f - t
        tree = DecisionTreeRegressor(max_depth=2, random_state=seed).fit(X, -delta)
        f = f + rate * tree.predict(X)
        stages.append(stages[-1] + rate * tree.predict(X_new))
    return np.array(stages)


stages, at_rows = boost(X, t, grid, 30, rate=0.1), boost(X, t, X, 30, rate=0.1)
print(f"Distance from the true curve after 30 trees: {rmse(truth, stages[-1]):.3f}")

# %% tags=["remove-cell"]
assert rmse(truth, stages[-1]) < 0.5 * rmse(truth, stages[0]), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Six panels. The top row shows the boosted prediction after 0, 8 and 29 trees: a flat line, then a low staircase, then a staircase close to the true curve. The bottom row shows the residuals at each stage with the next tree fitted to them. They begin with the shape of the curve and end as a flat band around zero."}}
fig, axes = plt.subplots(2, 3, figsize=(7.4, 4.7), sharex=True, sharey="row")
for (top, bottom), b in zip(axes.T, [0, 8, 29]):
    plots.plot_data(X, t, ax=top)
    top.plot(grid, truth, color=plots.TRUTH, lw=1.2, label="true mean")
    top.plot(grid, stages[b], color=plots.TREE, label="sum so far")
    top.set_title(f"After {b} trees")
    plots.plot_data(X, t - at_rows[b], ax=bottom)
    step = (stages[b + 1] - stages[b]) / 0.1
    bottom.plot(grid, step, color=plots.COMPONENTS[3], lw=1.6, label="next tree")
    bottom.set_ylabel(r"residual, $-\delta$")
    top.label_outer()
    bottom.label_outer()
fig.legend(handles=[*top.lines, *bottom.lines], loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 4.3.** Each tree is fitted to what the others have left (below), and a tenth of
# it is added to the model (above). In the end the residuals are mostly noise.
#
# If we carry on, the trees will fit that noise too. So a booster, unlike a forest, can
# have too many trees (Exercise 4.3).
#
# Notice that the error entered the loop in one line only, `delta = f - t`. Give
# boosting the gradient of some other error and it will descend that one.
#
# ### What XGBoost and LightGBM add
#
# **XGBoost**, from [Chen and Guestrin (2016)](bibliography.md), and **LightGBM**, from
# [Ke et al. (2017)](bibliography.md), run the same loop with a more general rule for
# the leaves. Suppose that a leaf adds $w$ to its rows' predictions. By Taylor's
# theorem, a row's error changes by about $\delta_q w + \frac12 \kappa_q w^2$, where
# $\kappa_q$ is its second derivative. Add this up over the leaf's rows, and charge a
# penalty $\frac12 \lambda w^2$, with $\lambda \ge 0$, to discourage large steps (**L2
# regularisation**). The total is
#
# $$
# w \sum_q \delta_q + \tfrac12 w^2 \Bigl( \lambda + \sum_q \kappa_q \Bigr) .
# $$
#
# This is a parabola that opens upwards, so it is least where its slope is zero:
#
# $$
# w = - \frac{\sum_q \delta_q}{\lambda + \sum_q \kappa_q} . \tag{4.4}
# $$
#
# For squared error, differentiating (4.2) gives $\kappa_q = 1$. With $\lambda = 0$,
# then, $w$ is the leaf's mean residual, just as before. The two libraries owe much of
# their speed to another idea: they sort each feature into about 256 bins, once, and try
# thresholds only between bins. So if we turn off the penalty and the binning, both
# should reproduce our loop, and so should scikit-learn's own booster. We compare ten
# steps, since in a long run rounding can settle a near tie between two splits
# differently.

# %%
from lightgbm import LGBMRegressor
from sklearn.ensemble import GradientBoostingRegressor
from xgboost import XGBRegressor

same = {"n_estimators": 10, "learning_rate": 0.1, "max_depth": 2}
bin_each_row = {"max_bin": 2 * n_train, "min_data_in_bin": 1, "min_child_samples": 1}
libraries = [
    GradientBoostingRegressor(**same, random_state=seed),
    XGBRegressor(**same, reg_lambda=0, tree_method="exact", n_jobs=1),
    LGBMRegressor(**same, **bin_each_row, n_jobs=1, verbose=-1),
]
for model in libraries:
    agree = abs(model.fit(X, t).predict(X) - at_rows[10]) < 1e-5
    print(f"{type(model).__name__} matches our loop at {agree.sum()} of {len(X)} rows")

# %% tags=["remove-cell"]
for model in libraries:
    assert np.allclose(model.predict(X), at_rows[10], atol=1e-5), CHANGED

# %% [markdown]
# ## A fair race
#
# We now have five models: a tree, a forest and three boosters. The package's
# `tree_regressors` returns them, unfitted. The boosters use a rate of 0.1 and grow each
# tree on a random 80% of the rows. We cut the forest to 40 trees to save time, which by
# (4.1) costs little.

# %%
models = tree_regressors(random_state=seed)
models["Random forest"].set_params(n_estimators=40)
for name, model in models.items():
    print(f"{name:18} {type(model).__name__}")

# %% [markdown]
# ### Keep near copies together
#
# We use three real tables (see the [data credits](data.md)): the strength of concrete,
# now with all eight features; the prices of 1,200 diamonds, drawn at random from 53,940;
# and the body masses of 342 penguins.
#
# Two of them hold a trap. One concrete recipe is often tested at several ages, and some
# appear again with their amounts rounded. Near-identical diamonds are listed
# repeatedly. A model that is scored on near copies of its training rows gets credit for
# memory, which is a form of **data leakage** (Exercise 4.4). So we put such rows in a
# **group**, and never divide a group between training and scoring. Recipes are linked
# if no ingredient differs by more than 2 kg/m³, and diamonds if they share their
# weight, cut, colour and clarity.

# %%
from scipy.cluster.hierarchy import fclusterdata

concrete, strength = load_table("concrete")
recipe = fclusterdata(concrete.drop(columns="age"), 2, "distance", "chebyshev")
diamonds, prices = load_table("diamonds")
stones = diamonds.sample(n_diamonds, random_state=seed)
kind = stones.groupby(["carat", "cut", "color", "clarity"]).ngroup().to_numpy()
penguins, mass = load_table("penguins")
print(f"{len(concrete):,} concrete samples come from {len(set(recipe))} recipes")

# %% tags=["remove-cell"]
assert len(diamonds) == 53_940 and len(penguins) == 342, CHANGED
assert len(set(recipe)) < len(concrete) / 3 and len(set(kind)) < len(stones), CHANGED

# %% [markdown]
# We also shuffle the groups, keeping each one's rows side by side.


# %%
def shuffled(X, y, groups):
    groups = rng.permutation(groups.max() + 1)[groups]
    order = np.argsort(groups, kind="stable")
    return X.iloc[order], y.iloc[order], groups[order]


tables = {
    "Concrete (MPa)": shuffled(concrete, strength, recipe),
    "Diamonds (dollars)": shuffled(stones, prices[stones.index], kind),
    "Penguins (g)": shuffled(penguins, mass, np.arange(len(mass))),
}

# %% [markdown]
# ### Tune each model equally
#
# A comparison of default settings mostly compares the defaults. So each of the five
# gets the same budget: four candidate settings, which run from stiff to flexible.

# %%
booster = {"max_depth": [2, 4], "n_estimators": [50, 150]}
candidates = {
    "Decision tree": {"min_samples_leaf": [30, 10, 3, 1]},
    "Random forest": {"max_features": [1 / 3, 1.0], "min_samples_leaf": [5, 1]},
    "Gradient boosting": booster,
    "XGBoost": booster,
    "LightGBM": booster,
}

# %% [markdown]
# Choosing among them is part of fitting, so it may use only training rows. We wrap each
# model in a `GridSearchCV`, which tries every candidate on the first three quarters of
# the rows that it is given, scores it on the last quarter, the **validation set**, and
# refits the best on them all. As the groups are shuffled, that quarter is a random
# choice of groups, of which at most one is cut. A search like this inside each fold of
# a cross-validation is called **nested cross-validation**.

# %%
from sklearn.model_selection import GridSearchCV, GroupKFold


class LastQuarter:
    def split(self, X, y=None, groups=None):
        yield tuple(np.split(np.arange(len(X)), [3 * len(X) // 4]))

    def get_n_splits(self, X=None, y=None, groups=None):
        return 1


inner = {"cv": LastQuarter(), "scoring": "neg_mean_squared_error"}
tuned = {name: GridSearchCV(models[name], candidates[name], **inner) for name in models}
outer = GroupKFold(n_folds, shuffle=True, random_state=seed)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Five horizontal bars, one for each fold. In each, a different fifth is black, for the rows that are scored. Of the remainder, the first three quarters are grey, for fitting the candidates, and the last quarter is orange, for choosing among them."}}
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

roles = {
    "fit candidates": "#c8c8c8",
    "choose one": plots.COMPONENTS[0],
    "score it": plots.TRUTH,
}
role = np.zeros((n_folds, 20 * n_folds))
for k, row in enumerate(role):
    row[20 * k : 20 * (k + 1)] = 2
    rest = np.flatnonzero(row == 0)
    row[rest[next(LastQuarter().split(rest))[1]]] = 1

fig, ax = plt.subplots(figsize=(6.4, 2.5))
ax.pcolormesh(role, cmap=ListedColormap(list(roles.values())))
ax.hlines(range(n_folds + 1), 0, role.shape[1], color="white", lw=6)
ax.set_yticks(np.arange(n_folds) + 0.5, [f"fold {k + 1}" for k in range(n_folds)])
ax.set(xlabel="rows of the table", xticks=[], ylim=(n_folds, 0))
ax.tick_params(length=0)
ax.spines[:].set_visible(False)
keys = [Patch(color=colour, label=label) for label, colour in roles.items()]
fig.legend(handles=keys, loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 4.4.** Nested cross-validation. The black rows are set
# aside first, so tuning never sees the rows on which it is scored. They are drawn as a
# block, but are really groups from all over the table.
#
# ### The results
#
# `compare_tree_regressors` runs the outer loop, with the same folds for every model. It
# turns text into 0-or-1 columns, fills in missing numbers from the training rows, and
# adds a linear regression, which has nothing to tune.

# %%
scores = {
    table: compare_tree_regressors(
        X, y, cv=outer, groups=groups, models=tuned, per_fold=True, progress=False
    )
    for table, (X, y, groups) in tables.items()
}
by_fold = pd.DataFrame({table: s["rmse"] for table, s in scores.items()})
errors = by_fold.groupby("model", sort=False).mean()
spread = by_fold.groupby("model", sort=False).std()
(errors.round(1).astype(str) + " ± " + spread.round(1).astype(str)).rename_axis(None)

# %% tags=["remove-cell"]
# A fresh search on one fold's training rows alone must earn exactly that fold's score.
X_f, y_f, g_f = tables["Concrete (MPa)"]
fit_rows, scored = next(outer.split(X_f, groups=g_f))
assert set(g_f[fit_rows]).isdisjoint(g_f[scored]), CHANGED
search = clone(tuned["LightGBM"])
search.fit(X_f.iloc[fit_rows], y_f.iloc[fit_rows])
alone = rmse(y_f.iloc[scored], search.predict(X_f.iloc[scored]))
assert np.isclose(alone, by_fold.loc[("LightGBM", 0), "Concrete (MPa)"]), CHANGED

# %% [markdown]
# Each entry is the mean RMSE over the folds, and the standard deviation between them.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three dot plots of RMSE, for concrete, diamonds and penguins, each with a row for six models. On concrete and diamonds the three boosters are furthest left, the forest is next, and the single tree and linear regression are well to the right. On penguins the rows overlap, and linear regression is among the best."}}
fig, axes = plt.subplots(3, 1, figsize=(6.4, 7))
for ax, (table, s) in zip(axes, scores.items()):
    plots.plot_comparison(s, ax=ax)
    ax.set(title=table, xlabel="")
axes[-1].set_xlabel("RMSE on held-out rows (lower is better)")
plt.show()

# %% [markdown]
# **Figure 4.5.** Each small dot is a fold, and the large marker is their mean. The axes
# do not start at zero. Compare the gaps between models with the scatter along each row.
#
# On concrete and diamonds, the large step is from one tree to many. Boosting goes a
# little further than the forest, and leaves the linear model well behind. The three
# boosters' folds overlap, so there is little reason to prefer one.
#
# A penguin's mass is close to a linear function of its measurements, species and sex,
# and there are few rows. Here the linear model is about as good as the best ensemble.
# Always fit the baseline.

# %% tags=["remove-cell"]
boosters = ["Gradient boosting", "XGBoost", "LightGBM"]
ensembles = ["Random forest", *boosters]
for table in ["Concrete (MPa)", "Diamonds (dollars)"]:
    e = errors[table]
    assert e[ensembles].max() < 0.95 * e["Decision tree"], CHANGED
    assert e[boosters].mean() < min(e["Random forest"], 0.9 * e["Linear regression"]), (
        CHANGED
    )
    assert np.ptp(e[boosters]) < 0.5 * (e["Decision tree"] - e[boosters].mean()), (
        CHANGED
    )
    folds = by_fold.loc[boosters, table].groupby("model")
    assert folds.min().max() < folds.max().min(), CHANGED
e = errors["Penguins (g)"]
assert e["Linear regression"] < 1.06 * e[ensembles].min(), CHANGED

# %% [markdown]
# A longer search would move these numbers. With errors so close, time may decide. Here
# are the seconds that a fold took, for four trial fits and the final one, on one
# thread. Yours will differ.

# %% tags=["nbval-ignore-output"]
times = pd.DataFrame({table: s["fit_seconds"] for table, s in scores.items()})
times = times.groupby("model", sort=False).median()
times.round(2).rename_axis(None)

# %% tags=["remove-cell"]
assert times.loc["Gradient boosting"].sum() > times.loc["Decision tree"].sum(), CHANGED

# %% [markdown]
# Compare scikit-learn's booster with the two that bin their features. (scikit-learn has
# a binning booster as well, `HistGradientBoostingRegressor`.)
#
# ## Which features matter?
#
# A tree has no slopes, and so no `coef_`. What all five offer is
# `feature_importances_`, and the shared name hides three different meanings.
#
# | Library | By default, a feature's importance is |
# | --- | --- |
# | scikit-learn | the **total gain** of the splits that use it |
# | XGBoost | the **average gain** of those splits |
# | LightGBM | the **number** of those splits |
#
# To see the difference, we slip a column of random numbers into the concrete table. We
# fit the untuned models on the first fold's training rows. `tree_regressors` asks every
# library for total gain, so we first restore each one's default meaning.

# %%
X_all, y_all, groups = tables["Concrete (MPa)"]
train, test = next(outer.split(X_all, groups=groups))
planted = X_all.assign(random=rng.uniform(size=len(X_all)))
X_fit, y_fit = planted.iloc[train], y_all.iloc[train]
X_held, y_held = planted.iloc[test], y_all.iloc[test]

fitted = {name: clone(model) for name, model in models.items()}
fitted["XGBoost"].set_params(importance_type=XGBRegressor().importance_type)
fitted["LightGBM"].set_params(importance_type=LGBMRegressor().importance_type)
for model in fitted.values():
    model.fit(X_fit, y_fit)

# %% tags=["remove-cell"]
assert not any(hasattr(model, "coef_") for model in fitted.values()), CHANGED

# %% [markdown]
# The package's `feature_importances` reports each feature's share of the total gain,
# whatever the library. We put it beside each booster's own answer, scaled to sum to 1.

# %%
boosters = ["Gradient boosting", "XGBoost", "LightGBM"]
counts = {name: fitted[name].feature_importances_ for name in boosters}
own = pd.DataFrame(counts, planted.columns).apply(lambda column: column / column.sum())
gain = pd.DataFrame({k: feature_importances(fitted[k], X_fit) for k in boosters})
for name, shares in [("Own", own), ("Total gain", gain)]:
    print(f"{name}: the libraries differ by up to {np.ptp(shares, axis=1).max():.0%}")

# %% tags=["remove-cell"]
grown = fitted["LightGBM"].booster_.dump_model()["tree_info"]
assert counts["LightGBM"].sum() == sum(tree["num_leaves"] - 1 for tree in grown), (
    CHANGED
)
assert np.ptp(own, axis=1).max() > 2 * np.ptp(gain, axis=1).max(), CHANGED
assert own.loc["random", "LightGBM"] > 0.07 and gain.loc["random"].max() < 0.03, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two dot plots with a row for each feature of concrete and a marker for each of three libraries. On the left, each library's own importances are far apart, and LightGBM gives the random column a sizeable share. On the right, as shares of total gain, the three markers nearly coincide, with age and cement at the top and the random column near zero."}}
order = gain.mean(axis=1).sort_values().index
fig, axes = plt.subplots(1, 2, figsize=(7.4, 3.9), sharex=True, sharey=True)
for ax, shares, title in zip(axes, [own, gain], ["Each library's own", "Total gain"]):
    for name, marker, colour in zip(boosters, "os^", plots.COMPONENTS[1:]):
        rows = order.str.replace("_", " ")
        ax.plot(shares.loc[order, name], rows, marker, color=colour, label=name)
    ax.set(title=title, xlabel="share of importance", xlim=(-0.02, None))
    ax.grid(axis="y", color="#e6e6e6")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 4.6.** Three similar models seem to disagree (left) until we ask them the same
# question (right). Counting splits flatters the random column, whose many distinct
# values offer many chances of a tiny gain.
#
# Even total gain is measured on the training rows, where fitting noise counts as
# progress. **Permutation importance** asks a more direct question, of any model. Take
# held-out rows and shuffle one column, which keeps its values but breaks their link with
# the target. How much does the error rise?

# %%
model = fitted["LightGBM"]
intact = rmse(y_held, model.predict(X_held))
mixed_up = [X_held.assign(age=rng.permutation(X_held["age"])) for _ in range(20)]
by_hand = np.mean([rmse(y_held, model.predict(rows)) for rows in mixed_up]) - intact
rise = feature_importances(
    model, X_held, y_held, kind="permutation", n_repeats=20, random_state=seed
)
print(f"Shuffling age adds {by_hand:.1f} MPa; the package finds {rise['age']:.1f}")

# %% tags=["remove-cell"]
assert np.isclose(by_hand, rise["age"], rtol=0.15), CHANGED
assert abs(rise["random"]) < 0.3, CHANGED
assert set(rise.index[:2]) == {"age", "cement"}, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Horizontal green bars show the rise in RMSE when each feature is shuffled. Age and cement have the longest bars, of several megapascals. The random column has almost none."}}
fig, ax = plt.subplots(figsize=(6.4, 3.3))
plots.plot_importances(rise.rename(lambda name: name.replace("_", " ")), ax=ax)
ax.set_xlabel("rise in RMSE when shuffled (MPa)")
plt.show()

# %% [markdown]
# **Figure 4.7.** Permutation importance for LightGBM, in the target's units. Age and
# cement lead, and the random column is worth next to nothing. A bar below zero means that
# shuffling happened to help.
#
# No importance gives the direction of an effect, or shows a cause. Each says what this
# one model leans on, and a feature that it leans on may still be easy to replace
# (Exercise 4.5).
#
# ## Where all five fail
#
# Now give the five, with the same tuning, the sine toy of
# [chapter 2](02_inverse_problems.ipynb). By (2.5), an answer $f$ is impossible if
# $g(f)$ is more than 0.1 from $x$. For reference, we also work out the true conditional
# mean.

# %%
from helpers.datasets import inverse_sine_density

X_inv, t_inv = make_inverse_sine(1000, random_state=seed)
X_new, t_new = make_inverse_sine(10_000, random_state=seed + 1)
inverse = {name: clone(search).fit(X_inv, t_inv) for name, search in tuned.items()}

line, causes = np.linspace(-0.09, 1.09, 600), np.linspace(0, 1, 1001)
density = inverse_sine_density(*np.meshgrid(line, causes, indexing="ij"))
true_mean = density @ causes / density.sum(axis=1)

# %% [markdown]
# We judge each on new rows, by RMSE and by its share of impossible answers.

# %%
answers = {name: model.predict(X_new) for name, model in inverse.items()}
answers["True mean"] = np.interp(X_new[:, 0], line, true_mean)
impossible = {}
for name, f in answers.items():
    impossible[name] = np.mean(abs(sine_forward(f) - X_new[:, 0]) > 0.1)
    print(f"{name:18} RMSE {rmse(t_new, f):.3f}, impossible {impossible[name]:.0%}")

# %% tags=["remove-cell"]
assert min(impossible.values()) > 1 / 8, CHANGED
for f in answers.values():
    assert rmse(t_new, f) < 1.15 * rmse(t_new, answers["True mean"]), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Six panels show the same S-shaped band of grey points. In five, a tree model's green prediction follows the lower arm, leaps across empty space to the middle, and leaps again to the upper arm. In the sixth, the true conditional mean, in vermilion, takes the same path."}}
curves = {name: model.predict(line[:, None]) for name, model in inverse.items()}
curves["True mean"] = true_mean
fig, axes = plt.subplots(2, 3, figsize=(7.4, 4.9), sharex=True, sharey=True)
for ax, (name, f) in zip(axes.flat, curves.items()):
    plots.plot_data(X_inv, t_inv, ax=ax, s=5)
    ax.plot(line, f, color=plots.TREE if name in inverse else plots.MEAN, lw=1.4)
    ax.set(title=name, yticks=[0, 0.5, 1])
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 4.8.** Five models and the curve that they are all trying to find. Where the
# band folds over, each of them crosses space that holds no data. The forest is the most
# jagged, since even its stiffest candidate allows leaves of only five rows.
#
# By RMSE, all five are close to the last row, the best that any function can do. Yet
# each often gives an impossible answer, and a perfect fit would not cure that, since
# the true mean does so too. A forest averages means. A booster stops moving when the
# residuals average to zero at every input, which is to say at the conditional mean.
#
# ## Exercises
#
# ### Exercise 4.1: the rows left out (easy)
#
# What is the chance that a given row is missing from a bootstrap sample of $n$ rows? What
# does it tend to as $n$ grows? Check with `forest.estimators_samples_`, and suggest a use
# for these rows.

# %% [markdown]
# #### Solution
#
# Each draw misses the row with probability $1 - 1/n$, and the $n$ draws are independent,
# so the chance is $(1 - 1/n)^n$. This tends to $1/e$, about 37%. Predicting each row with
# only the trees that never saw it gives a held-out score at no extra cost. It is called
# the **out-of-bag** score, and it knows nothing of groups.

# %%
missing = np.mean([1 - len(set(rows)) / n_train for rows in forest.estimators_samples_])
print(f"A tree misses {missing:.0%} of the rows")

# %% tags=["remove-cell"]
assert abs(missing - 1 / np.e) < 0.01, CHANGED

# %% [markdown]
# ### Exercise 4.2: the penalty (medium)
#
# Four rows have targets $0, 0, 0, 8$, so boosting starts from 2. The first tree puts the
# last row in a leaf of its own. With $\eta = 1$ and $\lambda = 1$, use (4.4) to find the
# new predictions. Which leaf does the penalty hold back more?

# %% [markdown]
# #### Solution
#
# The gradients are $\delta = 2, 2, 2, -6$. The large leaf adds $-6/(1 + 3) = -1.5$ and
# the small one $6/(1 + 1) = 3$, so the predictions are 0.5 and 5. A leaf of $n$ rows takes
# $n/(n + \lambda)$ of its full step: here three quarters, and one half. The penalty
# distrusts small leaves most, as it should, since their means are the noisiest.

# %%
X_four = np.arange(4.0)[:, None]
stump = XGBRegressor(
    n_estimators=1, max_depth=1, learning_rate=1, reg_lambda=1, n_jobs=1
)
print(stump.fit(X_four, [0, 0, 0, 8]).predict(X_four))

# %% tags=["remove-cell"]
assert np.allclose(stump.predict(X_four), [0.5, 0.5, 0.5, 5]), CHANGED

# %% [markdown]
# ### Exercise 4.3: too many trees (easy)
#
# Run `boost` on the noisy curve for 500 trees. Follow the error on the training rows, and
# the distance from the true curve. When should it have stopped?

# %% [markdown]
# #### Solution
#
# The training error falls at every step, but the distance from the truth is least after a
# few dozen trees and then grows. With real data we watch validation rows in place of the
# truth, and stop when their error no longer falls. That is **early stopping**, and all
# three libraries offer it.

# %%
long_run = boost(X, t, np.vstack([X, grid]), 500, rate=0.1)
on_rows = np.sqrt(np.mean((long_run[:, :n_train] - t) ** 2, axis=1))
distance = np.sqrt(np.mean((long_run[:, n_train:] - truth) ** 2, axis=1))
print(
    f"{distance.min():.3f} after {distance.argmin()} trees, {distance[-1]:.3f} after 500"
)

# %% tags=["remove-cell"]
assert (np.diff(on_rows) < 0).all(), CHANGED
assert 12 < distance.argmin() < 100 and distance[-1] > 1.3 * distance.min(), CHANGED

# %% [markdown]
# ### Exercise 4.4: forget the groups (medium)
#
# Cross-validate LightGBM on concrete with and without `groups`. Which score is better,
# and which would you quote to someone who has invented a new recipe? What happens to the
# linear model?

# %% [markdown]
# #### Solution
#
# Without groups LightGBM looks far better, because it has usually seen the same recipe at
# another age. That score answers a different question, and the inventor needs the grouped
# one. The linear model is too stiff to remember recipes and hardly changes, so the leak
# also exaggerates the trees' lead.

# %%
just_one = {"models": {"LightGBM": models["LightGBM"]}, "random_state": seed}
grouped = compare_tree_regressors(concrete, strength, groups=recipe, **just_one)["rmse"]
leaky = compare_tree_regressors(concrete, strength, **just_one)["rmse"]
pd.DataFrame({"with groups": grouped, "without": leaky}).round(1)

# %% tags=["remove-cell"]
assert leaky["LightGBM"] < 0.85 * grouped["LightGBM"], CHANGED
assert leaky["Linear regression"] > 0.93 * grouped["Linear regression"], CHANGED

# %% [markdown]
# ### Exercise 4.5: important, but not needed (medium)
#
# Fit LightGBM to the diamonds, and find the feature with the largest permutation
# importance. Then drop that column and fit again. Does the error rise by as much? It helps
# to know that `carat` is a stone's weight, and `x`, `y` and `z` are its dimensions.

# %% [markdown]
# #### Solution
#
# The leader is one of the four measures of size. Shuffling it does great harm, and
# dropping it does little. The other three carry almost the same information, and a
# model that is fitted again learns to use them. Shuffling gives it no such chance, and
# also invents stones that cannot exist, tiny but heavy. When features are correlated,
# shuffle or drop them together.

# %%
X_all, y_all, groups = tables["Diamonds (dollars)"]
train, test = next(outer.split(X_all, groups=groups))
numeric = pd.get_dummies(X_all, dtype=float)
full = clone(models["LightGBM"]).fit(numeric.iloc[train], y_all.iloc[train])
X_held, y_held = numeric.iloc[test], y_all.iloc[test]
rise = feature_importances(full, X_held, y_held, kind="permutation", random_state=seed)
leader = rise.idxmax()

without = numeric.drop(columns=leader)
reduced = clone(full).fit(without.iloc[train], y_all.iloc[train])
intact = rmse(y_held, full.predict(X_held))
dropped = rmse(y_held, reduced.predict(without.iloc[test])) - intact
print(f"{leader}: RMSE {rise[leader]:+.0f} if shuffled, {dropped:+.0f} if dropped")

# %% tags=["remove-cell"]
assert leader in ("carat", "x", "y", "z") and rise[leader] > 4 * abs(dropped), CHANGED

# %% [markdown]
# ## Take-aways
#
# - A forest averages deep trees. That removes variance, down to a limit set by their
#   correlation.
# - Boosting adds shallow trees, each fitted to the negative gradient of the error. For
#   squared error that is the residual.
# - Compare models on the same folds, with near copies kept together and equal tuning
#   inside each fold. Report the spread, and include a linear model.
# - Going from one tree to many mattered far more than the choice of boosting library.
# - `feature_importances_` means different things in different libraries. Ask for total
#   gain, or shuffle held-out rows.
# - With squared error, all five estimate the conditional mean, and fail where it fails.
#
# To do better we must change what the model predicts.
# [Chapter 5](05_mixture_density_networks.ipynb) replaces the single number with a
# distribution.
#
# ## Quick questions
#
# **1.** A forest's trees have $\rho = 0.5$. How much variance do you remove by going
# from 100 trees to 1,000?
#
# <details class="answer"><summary>Answer</summary>
#
# By (4.1) it falls from $0.505 v$ to $0.5005 v$, which is about 1%.
#
# </details>
#
# **2.** You try fifty settings, and report the best cross-validated score. What is
# wrong?
#
# <details class="answer"><summary>Answer</summary>
#
# The scored rows chose the winner, so its score includes its luck. Nest the search
# inside the folds.
#
# </details>
#
# **3.** LightGBM ranks a customer's ID number as important. What should you check?
#
# <details class="answer"><summary>Answer</summary>
#
# By default it counts splits, which flatters a column with many values. Ask for total
# gain, or shuffle the column in held-out rows.
#
# </details>
#
# ## Further reading
#
# [Hastie, Tibshirani and Friedman (2009)](bibliography.md) give chapter 10 to boosting
# and chapter 15 to forests. [Cawley and Talbot (2010)](bibliography.md) show how tuning
# without nesting biases a comparison.
# [Grinsztajn, Oyallon and Varoquaux (2022)](bibliography.md) compare trees with
# networks on many tables.

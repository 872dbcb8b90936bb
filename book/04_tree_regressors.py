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
# You have a table and a column to predict. One colleague recommends a random forest,
# another XGBoost, and a third LightGBM. How do they differ, and how much does the
# choice matter?
#
# All three are **ensembles**: they combine many of the trees of
# [chapter 3](03_regression_trees.ipynb). A single tree is either deep and noisy, or
# shallow and biased. A forest averages deep trees, to reduce the noise. XGBoost and
# LightGBM add up shallow trees, to reduce the bias.
#
# **In this chapter you will**
#
# - derive how much averaging can help, and see that boosting is gradient descent;
# - derive a booster's leaf values and splits, and check them against both libraries;
# - see how the two grow a tree, bin a feature, and treat missing values and categories;
# - compare five tree regressors without leakage, and ask which features they use;
# - tune a model of prices on their logarithm;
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
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from helpers import TableRegressor, feature_importances, plots, tree_regressors
from helpers.datasets import load_table, make_inverse_sine, sine_forward

plots.use_style()
threadpool_limits(1)  # We shall compare times, so every model gets one thread.
rng = np.random.default_rng(seed)

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## Bagging: average deep trees
#
# We return to the noisy curve of chapter 3, where a deep tree passed through every row.
# If we had many training sets, we could grow a tree on each, and their errors would
# partly cancel.
#
# We have only one, so we imitate the others. A **bootstrap sample** draws $n$ rows from
# our $n$, with replacement. Growing a tree on each of $B$ such samples and averaging
# them is **bagging**, due to [Breiman (1996)](bibliography.md).

# %%
grid = np.linspace(0, 1, 500)[:, None]
truth = sine_forward(grid[:, 0])


def make_rows(n):
    x = rng.uniform(0, 1, n)
    return x[:, None], sine_forward(x) + rng.normal(0, 0.15, n)


def bag(X, t, B):
    """The predictions of B trees on the grid, one row for each tree."""
    tree = DecisionTreeRegressor(random_state=seed)
    samples = rng.integers(len(t), size=(B, len(t)))
    return np.array([tree.fit(X[rows], t[rows]).predict(grid) for rows in samples])


# %% [markdown]
# How much does this help? Fix an input, and let $T_b$ be the prediction of tree $b$. It
# is random, because the training set and the sample are. Every tree is made in the same
# way, so all have the same variance $v$, and every pair has the same correlation
# $\rho$. Their average $\bar T$ has the same expected value as one tree, so the bias
# does not change.
#
# The **covariance** of two predictions is the average product of their departures from
# that expected value. Multiplying out the square shows that the variance of a sum is
# the sum of the covariances of all pairs of terms. In $B$ pairs a tree meets itself,
# which gives $v$. The other $B(B - 1)$ pairs each give $\rho v$, because the
# correlation is the covariance divided by $v$. Dividing the sum by $B$ divides its
# variance by $B^2$, so
#
# $$
# \operatorname{Var} \bar T = \rho v + \frac{(1 - \rho)\, v}{B} . \tag{4.1}
# $$
#
# We measure $v$ and $\rho$ by drawing many training sets.

# %%
B = np.arange(1, 31)
T = np.array([bag(*make_rows(n_train), len(B)) for _ in range(25)])
cov = np.mean([np.cov(T[:, :, i].T) for i in range(len(grid))], axis=0)
v = cov.diagonal().mean()
rho = cov[np.triu_indices(len(B), 1)].mean() / v
formula = rho * v + (1 - rho) * v / B
measured = [T[:, :b].mean(axis=1).var(axis=0, ddof=1).mean() for b in B]
print(f"v = {v:.3f}, ρ = {rho:.2f}")

# %% tags=["remove-cell"]
assert np.allclose(measured, formula, rtol=0.1) and 0.35 < rho < 0.55, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Variance against the number of trees. Green dots lie on a black curve that falls steeply and then levels off just above a dotted line, at about half its starting height. A dashed curve for independent trees goes on falling towards zero."}}
fig, ax = plt.subplots(figsize=(6.4, 3.2))
ax.plot(B, formula, color=plots.TRUTH, lw=1.4, label="equation (4.1)")
ax.plot(B, measured, "o", color=plots.TREE, ms=5, label="measured")
ax.plot(B, v / B, "--", color=plots.TRUTH, lw=1, label="if independent")
ax.axhline(rho * v, color=plots.TRUTH, lw=1, ls=":")
ax.text(30, 0.93 * rho * v, r"limit, $\rho v$", ha="right", va="top")
ax.set(xlabel="number of trees, $B$", ylabel="variance of the average", ylim=(0, None))
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 4.1.** More trees remove only the second term of (4.1). The first remains,
# because every tree learns from the same noisy rows.
#
# The **random forest** of [Breiman (2001)](bibliography.md) lowers $\rho$. Each split
# may choose only among a random subset of the features, of size `max_features`, so the
# trees differ more. For regression, scikit-learn's default is all the features, which
# is plain bagging. We will measure the effect on a real table.
#
# ## Boosting: add shallow trees
#
# Now start from a model that is too simple, the mean of all the targets, and improve it
# in small steps. Give row $q$ the error $E_q = \frac12 (f(x_q) - t_q)^2$, and
# differentiate it with respect to the prediction:
#
# $$
# \delta_q = \frac{\partial E_q}{\partial f(x_q)} = f(x_q) - t_q . \tag{4.2}
# $$
#
# **Gradient descent** lowers an error by a small step against its gradient. Here that
# direction is $-\delta_q$, the residual. But $\delta_q$ exists only at the training
# rows, and we need a step for every $x$. So we fit a small tree $T_b$ to the values
# $-\delta_q$, and add a fraction $\eta$ of it, the **learning rate**:
#
# $$
# f_b(x) = f_{b-1}(x) + \eta \, T_b(x) . \tag{4.3}
# $$
#
# This is the **gradient boosting** of [Friedman (2001)](bibliography.md). We call such
# a model a *booster*.


# %%
def boost(X, t, X_new, n_trees, rate=0.1):
    """The predictions at X_new after 0, 1, ..., n_trees steps."""
    f = np.full(len(t), t.mean())
    stages = [np.full(len(X_new), t.mean())]
    for _ in range(n_trees):
        delta = f - t
        tree = DecisionTreeRegressor(max_depth=2, random_state=seed).fit(X, -delta)
        f = f + rate * tree.predict(X)
        stages.append(stages[-1] + rate * tree.predict(X_new))
    return np.array(stages)


X, t = make_rows(n_train)
stages, at_rows = boost(X, t, grid, 30), boost(X, t, X, 30)

# %% tags=["remove-cell"]
from sklearn.ensemble import GradientBoostingRegressor

same = GradientBoostingRegressor(n_estimators=10, max_depth=2, random_state=seed)
assert np.allclose(same.fit(X, t).predict(X), at_rows[10]), CHANGED
assert rmse(truth, stages[-1]) < 0.5 * rmse(truth, stages[0]), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Six panels. The top row shows the boosted prediction after 0, 8 and 29 trees: a flat line, then a low staircase, then a staircase close to the true curve. The bottom row shows the residuals at each stage with the next tree fitted to them. They begin with the shape of the curve and end as a flat band around zero."}}
fig, axes = plt.subplots(2, 3, figsize=(7.4, 4.5), sharex=True, sharey="row")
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
# **Figure 4.2.** Each tree is fitted to the residuals (below), and a tenth of it is
# added to the model (above). In the end the residuals are mostly noise, and many more
# trees would fit that noise (Exercise 4.2).
#
# ## What XGBoost and LightGBM share
#
# Our loop is scikit-learn's `GradientBoostingRegressor`. **XGBoost**
# ([Chen and Guestrin (2016)](bibliography.md)) and **LightGBM**
# ([Ke et al. (2017)](bibliography.md)) keep the loop, and build each tree by two
# formulas that serve for any smooth error.
#
# ### The value of a leaf
#
# Suppose that a leaf adds $w$ to the predictions of its rows. By Taylor's theorem, the
# error of row $q$ changes by about $\delta_q w + \frac12 \kappa_q w^2$. Here $\kappa_q$
# is the second derivative of $E_q$, which we call the **curvature** and the libraries
# call the *Hessian*. For squared error, $\kappa_q = 1$ and the formula is exact.
#
# Write $D = \sum_q \delta_q$ and $K = \sum_q \kappa_q$ for the sums over the leaf's
# rows. To limit overfitting, we add two penalties: $\frac12 \lambda w^2$ for a large
# value, and a fixed $\gamma$ for each leaf. The leaf then changes the penalised error
# by
#
# $$
# D w + \tfrac12 (K + \lambda) w^2 + \gamma .
# $$
#
# If $K + \lambda > 0$, this is a parabola in $w$ that opens upwards. It is least where
# its slope, $D + (K + \lambda) w$, is zero:
#
# $$
# w = -\frac{D}{K + \lambda} . \tag{4.4}
# $$
#
# A gradient divided by a curvature is **Newton's step**. For squared error and
# $\lambda = 0$, it is the mean residual, as in our loop. A positive $\lambda$ shrinks
# it towards zero, most of all in a leaf with few rows.
#
# ### The gain of a split
#
# Put (4.4) back into the parabola. The first term becomes $-D^2 / (K + \lambda)$, and
# the second cancels half of it. So the best that the leaf can do is
#
# $$
# -\frac12 \frac{D^2}{K + \lambda} + \gamma .
# $$
#
# A split replaces this leaf by a left one and a right one, with sums $D_L + D_R = D$
# and $K_L + K_R = K$. Its **gain** is the value for the old leaf, minus the values for
# the two new ones:
#
# $$
# \begin{aligned}
# G = \frac12 \biggl[ & \frac{D_L^2}{K_L + \lambda} + \frac{D_R^2}{K_R + \lambda} \cr
# & - \frac{D^2}{K + \lambda} \biggr] - \gamma .
# \end{aligned} \tag{4.5}
# $$
#
# We take the split with the largest gain, provided that the gain is positive. So
# $\gamma$ is the least improvement for which a split is made.
#
# The rows enter (4.5) only through sums. So we can collect them into **bins**, put the
# bins in order, and score every cut between two bins with a running sum. Both libraries
# report the square bracket alone as the gain, so our code and figures do the same.


# %%
def gains(D, K, lam=0):
    """The bracket of (4.5) for each cut, given the sums D and K of each bin."""
    D_left, K_left = np.cumsum(D)[:-1], np.cumsum(K)[:-1]
    D_right, K_right = D.sum() - D_left, K.sum() - K_left
    after = D_left**2 / (K_left + lam) + D_right**2 / (K_right + lam)
    return after - D.sum() ** 2 / (K.sum() + lam)


def bin_sums(delta, labels):
    """D and K for each label, in sorted order. With κ = 1, K counts the rows."""
    bins = delta.groupby(labels, dropna=False)
    return bins.sum().to_numpy(), bins.size().to_numpy()


# %% [markdown]
# We test both formulas on the concrete of chapter 3, with one split on age and a bin
# for each age. We choose $\lambda = 200$, so that its effect is large.

# %%
concrete, strength = load_table("concrete")
age, delta, lam = concrete[["age"]], strength.mean() - strength, 200

D, K = bin_sums(delta, age["age"])
gain, cut = gains(D, K, lam).max(), gains(D, K, lam).argmax() + 1
w = [-D[side].sum() / (K[side].sum() + lam) for side in (slice(cut), slice(cut, None))]
print(f"By hand:  gain {gain:.0f}, leaves {w[0]:.3f} and {w[1]:.3f}")

# %% [markdown]
# Now we ask each library for one tree with one split, a **stump**, at $\eta = 1$.

# %%
from functools import partial

from lightgbm import LGBMRegressor
from xgboost import XGBRegressor

XGBoost = partial(XGBRegressor, n_jobs=1)
LightGBM = partial(LGBMRegressor, n_jobs=1, verbose=-1)
libraries = {"XGBoost": XGBoost, "LightGBM": LightGBM}
stump = {"n_estimators": 1, "max_depth": 1, "learning_rate": 1}


def reported_gain(model):
    if isinstance(model, XGBRegressor):
        return model.get_booster().trees_to_dataframe()["Gain"][0]
    return model.booster_.trees_to_dataframe()["split_gain"][0]


stumps = {}
for name, library in libraries.items():
    stumps[name] = model = library(**stump, reg_lambda=lam).fit(age, strength)
    left, right = np.unique(model.predict(age)) - strength.mean()
    theirs = reported_gain(model)
    print(f"{name + ':':9} gain {theirs:.0f}, leaves {left:.3f} and {right:.3f}")

# %% tags=["remove-cell"]
for model in stumps.values():
    assert np.isclose(reported_gain(model), gain), CHANGED
    values = np.unique(model.predict(age)) - strength.mean()
    assert np.allclose(values, w, atol=1e-4), CHANGED

# %% [markdown]
# All three agree. Because the libraries leave out the $\frac12$, their setting for the
# least gain is $2\gamma$. XGBoost names it `gamma`, and LightGBM `min_split_gain`. The
# split should disappear when this setting passes the gain above.

# %%
n_leaves = {}
for share in (0.999, 1.001):
    pair = [
        XGBoost(**stump, reg_lambda=lam, gamma=share * gain),
        LightGBM(**stump, reg_lambda=lam, min_split_gain=share * gain),
    ]
    n_leaves[share] = [len(set(m.fit(age, strength).predict(age))) for m in pair]
    print(f"Leaves when the setting is {share} times the gain: {n_leaves[share]}")

# %% tags=["remove-cell"]
assert n_leaves == {0.999: [2, 2], 1.001: [1, 1]}, CHANGED

# %% [markdown]
# ## How each library grows a tree
#
# The formulas leave two questions open. Which leaf is split next? And which cuts are
# tried, for a number, a missing value or a category?
#
# ### Level-wise and leaf-wise growth
#
# XGBoost grows a tree **level-wise**. It splits every leaf that has a positive gain,
# then every new leaf, until it reaches `max_depth`. LightGBM grows a tree
# **leaf-wise**. It splits only the leaf with the largest gain, wherever that is, until
# it has `num_leaves` leaves.
#
# We give each library one tree of eight leaves, on a curve whose left half is flat. We
# also swap the rules. LightGBM imitates level-wise growth if only the depth limits it.


# %%
def half_wave(x):
    return np.where(x < 0.5, 0, 2.5 + np.sin(4 * np.pi * x))


X_wave = np.repeat(np.linspace(0, 1, 100), 4)[:, None]
t_wave = half_wave(X_wave[:, 0]) + rng.normal(0, 0.15, len(X_wave))

one = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0}
trees = {
    "XGBoost, level-wise": XGBoost(**one, max_depth=3),
    "LightGBM, leaf-wise": LightGBM(**one, num_leaves=8, min_child_samples=1),
    "XGBoost, leaf-wise": XGBoost(
        **one, grow_policy="lossguide", max_leaves=8, max_depth=0
    ),
    "LightGBM, level-wise": LightGBM(**one, max_depth=3, min_child_samples=1),
}
steps = {name: tree.fit(X_wave, t_wave).predict(X_wave) for name, tree in trees.items()}
for name, f in steps.items():
    print(f"{name:21} {len(set(f))} leaves, training RMSE {rmse(t_wave, f):.3f}")

# %% tags=["remove-cell"]
for rule in ("level-wise", "leaf-wise"):
    both = steps[f"XGBoost, {rule}"], steps[f"LightGBM, {rule}"]
    assert np.allclose(*both, atol=1e-4), CHANGED
by_level, by_leaf = steps["XGBoost, level-wise"], steps["LightGBM, leaf-wise"]
assert rmse(t_wave, by_leaf) < 0.9 * rmse(t_wave, by_level), CHANGED
assert len(set(by_leaf)) == 8 and len(set(by_leaf[:200])) == 1, CHANGED
assert len(set(by_level[:200])) > 2 and len(set(by_level[200:])) == 4, CHANGED


# %% tags=["hide-input"] mystnb={"image": {"alt": "Two trees, each drawn above the staircase that it fits to a curve with a flat left half and a wavy right half. The level-wise tree is three splits deep on both sides, and has only four steps for the wave. The leaf-wise tree has one leaf on the left, is deeper on the right, and follows the wave with seven steps."}}
def draw_node(ax, node, low, high, depth):
    """Draw a node over the inputs from low to high, and return its position."""
    if "threshold" not in node:
        ax.plot((low + high) / 2, depth, "s", color=plots.TREE, ms=6)
        return (low + high) / 2
    tau = node["threshold"]
    for side, ends in [("left_child", (low, tau)), ("right_child", (tau, high))]:
        child = draw_node(ax, node[side], *ends, depth + 1)
        ax.plot([tau, child], [depth, depth + 1], color=plots.DATA, lw=1.2, zorder=1)
    ax.plot(tau, depth, "o", color=plots.TRUTH, ms=5)
    return tau


fig, axes = plt.subplots(2, 2, figsize=(7.4, 4.8), sharex=True, sharey="row")
for (top, bottom), rule in zip(axes.T, ["level-wise", "leaf-wise"]):
    name = f"LightGBM, {rule}"
    root = trees[name].booster_.dump_model()["tree_info"][0]["tree_structure"]
    draw_node(top, root, 0, 1, 0)
    top.set(title=rule.capitalize(), ylabel="depth")
    top.yaxis.set_inverted(True)
    top.locator_params(axis="y", integer=True)
    plots.plot_data(X_wave, t_wave, ax=bottom, s=6)
    bottom.plot(grid, half_wave(grid), color=plots.TRUTH, lw=1, label="true mean")
    bottom.step(X_wave, steps[name], where="mid", color=plots.TREE, label="tree")
    top.label_outer()
    bottom.label_outer()
fig.legend(handles=list(bottom.lines), loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 4.3.** Each split (a dot) is drawn above its threshold, and each leaf is a
# square. Level-wise growth makes splits on the flat half, where they fit only noise.
# Leaf-wise growth makes all its later splits on the wave.
#
# Under the same rule, the two libraries grow the same tree here. So the best-known
# difference between them is only a difference of defaults.
#
# ### Histograms
#
# Chapter 3 sorted a leaf's rows, and tried a threshold in every gap. Both libraries
# avoid that work. Before the first tree, they cut each feature into at most `max_bin`
# bins, which hold about equally many rows. For each leaf, one pass over its rows then
# gives $D$ and $K$ for every bin. This table of sums is the **histogram**, and only the
# edges of its bins are tried as thresholds.

# %%
cement = concrete["cement"]
bins, edges = pd.qcut(cement, 10, labels=False, retbins=True)
exact, binned = gains(*bin_sums(delta, cement)), gains(*bin_sums(delta, bins))
print(f"Every gap: {len(exact)} thresholds, best gain {exact.max():.0f}")
print(f"Histogram: {len(binned)} thresholds, best gain {binned.max():.0f}")

# %% tags=["remove-cell"]
assert round(binned.max() / exact.max(), 2) == 0.89, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels against the amount of cement. Above, ten bars show the sum of the gradients in each bin: positive for little cement and negative for much. Below, the gain of every threshold is a ragged hill, and nine green dots at the edges of the bins lie on it. The highest dot is a little below the top of the hill."}}
fig, (top, bottom) = plt.subplots(2, figsize=(6.4, 4.2), sharex=True)
bars = {"align": "edge", "color": plots.TREE, "alpha": 0.6, "edgecolor": "white"}
top.bar(edges[:-1], bin_sums(delta, bins)[0], np.diff(edges), **bars)
top.axhline(0, color=plots.TRUTH, lw=1)
top.set_ylabel("$D$ in each bin")
bottom.stairs(exact, np.unique(cement), color=plots.TRUTH, lw=1.2, label="every gap")
bottom.plot(edges[1:-1], binned, "o", color=plots.TREE, label="edges of 10 bins")
bottom.set(xlabel="cement (kg/m³)", ylabel="gain")
fig.align_ylabels()
fig.legend(loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 4.4.** The gain at the edge of a bin is exact. We lose only the thresholds
# inside the bins. Even with ten bins, the best edge has 89% of the best gain, and the
# libraries use about 250 bins by default.
#
# Only the smaller child needs a pass over its rows, since the other's histogram is the
# parent's minus this one. XGBoost keeps chapter 3's search as `tree_method="exact"`.
#
# ### Missing values
#
# A missing value has no place in the order of the bins. So both libraries give such
# rows a bin of their own, try it at each end, and keep the side with the larger gain.
# That side is the split's **default direction**. Suppose that the age was not recorded
# for the samples tested within three days.

# %%
with_gaps = age.where(age > 3)
D, K = bin_sums(delta, with_gaps["age"])  # The missing bin comes last.
sent = {"right": gains(D, K).max(), "left": gains(np.roll(D, 1), np.roll(K, 1)).max()}
print(f"By hand: gain {sent['right']:.0f} if sent right, {sent['left']:.0f} if left")

unknown, learnt = pd.DataFrame({"age": [np.nan]}), {}
for name, library in libraries.items():
    learnt[name] = model = library(**stump, reg_lambda=0).fit(with_gaps, strength)
    answer = model.predict(unknown)[0]
    print(f"{name}: gain {reported_gain(model):.0f}, predicts {answer:.1f} MPa")

# %% tags=["remove-cell"]
assert sent["left"] > sent["right"], CHANGED
for model in learnt.values():
    assert np.isclose(reported_gain(model), sent["left"]), CHANGED
    assert model.predict(unknown)[0] == model.predict(age).min(), CHANGED

# %% [markdown]
# Both learn that a missing age means young, weak concrete. But our earlier stumps saw
# no missing value in training, and had no direction to learn. What do they predict for
# one?

# %%
for name, model in stumps.items():
    print(f"{name}: {model.predict(unknown)[0]:.1f} MPa")

# %% tags=["remove-cell"]
oldest = stumps["XGBoost"].predict(age).max()
assert stumps["XGBoost"].predict(unknown) == oldest, CHANGED
around_zero = pd.DataFrame({"age": [np.nan, 0, -40]})
shifted = LightGBM(**stump).fit(age - 40, strength).predict(around_zero)
assert shifted[0] == shifted[1] != shifted[2], CHANGED

# %% [markdown]
# Here they disagree. XGBoost sends the row to the right, with the oldest samples, and
# LightGBM reads the missing value as zero. Neither gives a warning, so check new rows
# for missing values yourself.
#
# ### Categories
#
# Each house in Ames, Iowa, lies in one of 28 neighbourhoods, which have no order. We
# could number them alphabetically, but a threshold on that number means nothing. We
# could give each a column of zeros and ones, which is **one-hot encoding**, but then a
# split separates only one neighbourhood from the rest.
#
# Both libraries instead make a bin for each category, and sort the bins by
# $D / K$, so that categories with similar leaf values are neighbours. With
# $\lambda = 0$, the best of all divisions into two sets is a cut in this order
# (Exercise 4.4). We compare the three ways by the share of the squared error that one
# split removes from the prices.

# %%
ames, price = load_table("ames")
place = ames[["Neighborhood"]].astype("category")
D, K = bin_sums(price.mean() - price, ames["Neighborhood"])
order = np.argsort(-D / K)

removed = {
    "one-hot": max(gains(np.r_[d, -d], np.r_[k, K.sum() - k])[0] for d, k in zip(D, K)),
    "alphabetical": gains(D, K).max(),
    "sorted": gains(D[order], K[order]).max(),
}
for name, model in [
    ("XGBoost", XGBoost(**stump, reg_lambda=0, enable_categorical=True)),
    ("LightGBM", LightGBM(**stump)),
]:
    removed[name] = reported_gain(model.fit(place, price))
for name, amount in removed.items():
    print(f"{name:13} {amount / (len(price) * price.var(ddof=0)):.1%}")

# %% tags=["remove-cell"]
assert len(D) == 28 and np.isclose(removed["XGBoost"], removed["sorted"]), CHANGED
assert removed["sorted"] > 1.9 * removed["one-hot"] > removed["alphabetical"], CHANGED
assert 0.95 < removed["LightGBM"] / removed["sorted"] < 0.999, CHANGED
unguarded = LightGBM(**stump, cat_smooth=0, cat_l2=0, min_data_per_group=1)
unguarded.set_params(min_data_in_bin=1).fit(place, price)
assert np.isclose(reported_gain(unguarded), removed["sorted"], rtol=0.005), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two bar charts of the mean residual in each of 28 neighbourhoods, with a dashed line at the best cut. In alphabetical order, high and low bars lie on both sides of the cut. In sorted order the bars climb steadily, and the cut separates the seven highest from the rest."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 2.9), sharey=True)
for ax, name, rows in zip(axes, ["Alphabetical", "Sorted"], [np.arange(len(D)), order]):
    ax.bar(range(len(D)), -D[rows] / K[rows] / 1000, color=plots.TREE)
    ax.axvline(gains(D[rows], K[rows]).argmax() + 0.5, color=plots.TRUTH, lw=1, ls="--")
    ax.set(title=name, xlabel="neighbourhoods", xticks=[])
axes[0].set_ylabel("mean residual\n(thousands of dollars)")
plt.show()

# %% [markdown]
# **Figure 4.5.** After sorting, one cut (dashed) separates the most expensive
# neighbourhoods from the others.
#
# Give such a column pandas' `category` type. The $D / K$ of a rare category is mostly
# noise, so sorting can overfit. LightGBM leaves rare categories out of the sort, and
# adds 10 to $\lambda$ (`cat_l2`), so it reports slightly less.
#
# ## Comparing models on real tables
#
# ### Keep near copies together
#
# In the concrete table, one recipe is often tested at several ages, and some recipes appear
# again with their amounts rounded. If we divide the rows at random, a model is scored
# on near copies of its training rows. This is a form of **data leakage**.
#
# The remedy is to put related rows in a **group**, and never to divide a group between
# training and scoring. We link two rows if no ingredient differs by more than 2 kg/m³.
# Rows that are linked, directly or through other rows, are one recipe.

# %%
from scipy.cluster.hierarchy import fclusterdata

recipe = fclusterdata(concrete.drop(columns="age"), 2, "distance", "chebyshev")
print(f"{len(concrete):,} samples come from {len(set(recipe))} recipes")

# %% [markdown]
# We cross-validate LightGBM and a linear model, with and without these groups. Concrete
# hardens quickly at first, so the linear model gets the logarithm of the age.

# %%
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, cross_val_score

logged = concrete.assign(age=np.log(concrete["age"]))
metric = {"scoring": "neg_root_mean_squared_error"}
by_row = list(KFold(n_folds, shuffle=True, random_state=seed).split(concrete))
splitter = GroupKFold(n_folds, shuffle=True, random_state=seed)
by_recipe = list(splitter.split(concrete, groups=recipe))

leak = {}
for name, folds in {"RMSE without groups": by_row, "with groups": by_recipe}.items():
    boosted = -cross_val_score(LightGBM(), concrete, strength, cv=folds, **metric)
    linear = -cross_val_score(LinearRegression(), logged, strength, cv=folds, **metric)
    leak[name] = {"LightGBM": boosted.mean(), "Linear regression": linear.mean()}
pd.DataFrame(leak).round(1)

# %% tags=["remove-cell"]
leaky, grouped = leak.values()
assert leaky["LightGBM"] < 0.85 * grouped["LightGBM"], CHANGED
assert leaky["Linear regression"] > 0.93 * grouped["Linear regression"], CHANGED

# %% [markdown]
# Without groups LightGBM looks far better, because it has usually seen the same recipe
# at another age. An engineer with a *new* recipe should expect the grouped score. The
# linear model cannot memorise recipes and hardly changes, so the leak also exaggerates
# the lead of the trees.
#
# ### What `max_features` does
#
# We cannot draw new training sets, but we can measure each tree's held-out error,
# $e_b = T_b - t$. The forest's error is the average of the $e_b$, so its square is the
# average of all $B^2$ products $e_b e_{b'}$. That is the sum which gave (4.1).
#
# So (4.1) also gives the forest's mean squared error, if $v$ is one tree's mean squared
# error and $\rho v$ is the mean product for two different trees. Both now include the
# bias and the noise, which all the trees share.

# %%
from sklearn.ensemble import RandomForestRegressor


def tree_errors(forest):
    """Each tree's error on every held-out sample, shape (B, n)."""
    X, t, parts = concrete.to_numpy(), strength.to_numpy(), []
    for old, new in by_recipe:
        forest.fit(X[old], t[old])
        parts.append([tree.predict(X[new]) - t[new] for tree in forest.estimators_])
    return np.hstack(parts)


B, forests = 40, {}
for size in (8, 5, 3, 2, 1):
    forest = RandomForestRegressor(B, max_features=size, random_state=seed)
    e = tree_errors(forest)
    products = e @ e.T / e.shape[1]
    v = products.diagonal().mean()
    rho = products[np.triu_indices(B, 1)].mean() / v
    error = np.sqrt(rho * v + (1 - rho) * v / B)  # (4.1)
    forests[size] = {"ρ": rho, "RMSE of a tree": np.sqrt(v), "of the forest": error}
pd.DataFrame(forests).T.rename_axis(columns="max_features").round(2)

# %% tags=["remove-cell"]
from sklearn.model_selection import cross_val_predict

direct = cross_val_predict(forest, concrete, strength, cv=by_recipe)
assert np.isclose(rmse(strength, direct), error) and concrete.shape[1] == 8, CHANGED
rhos, singles, together = pd.DataFrame(forests).to_numpy()
assert (np.diff(rhos) < 0).all() and (np.diff(singles) > 0).all(), CHANGED
assert np.ptp(together[:3]) < 0.04 * together[0], CHANGED
assert together[-1] > 1.07 * together[0], CHANGED

# %% [markdown]
# Fewer features do lower $\rho$. The cost is that each tree gets worse, because a split
# often cannot use the feature that it needs. From all eight features down to three, the
# two effects nearly cancel. With one, the forest is clearly worse than bagging.
#
# ### Time, and the size of a tree
#
# To measure time we need a larger table: the prices of 53,940 diamonds (see the
# [data credits](data.md)). Stones with the same weight and grades form a group. We hold
# out a fifth of the groups as a **validation set**, on which to compare settings. Every
# fit has 100 trees and $\eta = 0.1$.

# %%
from time import process_time

from sklearn.model_selection import GroupShuffleSplit

diamonds, prices = load_table("diamonds")
kind = diamonds.groupby(["carat", "cut", "color", "clarity"]).ngroup()
stones = pd.get_dummies(diamonds, dtype=float)  # The exact search needs numbers.
hold_out = GroupShuffleSplit(1, test_size=0.2, random_state=seed)
train, held = next(hold_out.split(stones, groups=kind))


def trial(model, rows=train):
    start = process_time()
    model.set_params(learning_rate=0.1).fit(stones.iloc[rows], prices.iloc[rows])
    seconds = process_time() - start
    error = rmse(prices.iloc[held], model.predict(stones.iloc[held]))
    return {"seconds": round(seconds, 1), "RMSE (dollars)": round(error)}


# %% tags=["nbval-ignore-output"]
trials = {
    "XGBoost, exact": trial(XGBoost(tree_method="exact")),
    "XGBoost, 256 bins": trial(XGBoost()),
    "LightGBM, 255 bins": trial(LightGBM()),
    "LightGBM, 16 bins": trial(LightGBM(max_bin=16)),
}
pd.DataFrame.from_dict(trials, orient="index")

# %% tags=["remove-cell"]
seconds, dollars = pd.DataFrame(trials).to_numpy()
assert len(diamonds) == 53_940 and seconds[0] > 3 * seconds[1:].max(), CHANGED
assert np.ptp(dollars[:3]) < 0.06 * dollars[0], CHANGED
assert dollars[3] > 1.15 * dollars[2], CHANGED

# %% [markdown]
# Histograms are several times faster than the exact search, and here as accurate.
# Sixteen bins are too few, because the price changes a great deal within one bin.
#
# Next we vary the size of the trees, on all the training rows and on a sample of 1,200.
# XGBoost grows them by both rules, through `grow_policy`.

# %%
samples = {"small": rng.choice(train, n_diamonds, replace=False), "large": train}
policies = {"level-wise": "depthwise", "leaf-wise": "lossguide"}
by_size = {}
for size, rows in samples.items():
    for leaves in (4, 8, 16, 64, 256):
        by_size[size, leaves] = {
            rule: trial(XGBoost(grow_policy=name, max_leaves=leaves, max_depth=0), rows)
            for rule, name in policies.items()
        }
sizes = pd.DataFrame(by_size).T.map(lambda result: result["RMSE (dollars)"])

# %% tags=["remove-cell"]
small, large = sizes.loc["small"], sizes.loc["large"]
for table in (small, large):
    assert (table.loc[[4, 8]].diff(axis=1).iloc[:, 1] < 0).all(), CHANGED
assert (small.idxmin() < large.idxmin()).all(), CHANGED
assert (small.loc[256] > small.loc[[16, 64]].max()).all(), CHANGED
assert np.ptp(large.min()) < 0.05 * large.min().min(), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Validation error against the number of leaves, for a small and a large training set, with a line for each rule of growth. On the small set both lines fall and then rise. On the large set both fall and level off together. In both panels the leaf-wise line is lower when there are few leaves."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.3), sharey=True)
for ax, (size, rows) in zip(axes, samples.items()):
    for name, style, colour in zip(sizes, ["s--", "o-"], plots.COMPONENTS[::3]):
        ax.plot(sizes.loc[size, name], style, color=colour, label=name)
    ax.set(title=f"{len(rows):,} rows", xlabel="most leaves in a tree", xscale="log")
    ax.set_xticks(sizes.loc[size].index, sizes.loc[size].index)
    ax.minorticks_off()
axes[0].set_ylabel("validation RMSE (dollars)")
fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 4.6.** With few leaves, leaf-wise growth makes better use of them. Large
# trees overfit the small table under either rule. On the large table, the two
# rules reach nearly the same error.
#
# These are the settings that matter, with their defaults.
#
# | Setting | XGBoost | LightGBM |
# | --- | --- | --- |
# | Number of trees | `n_estimators=100` | `n_estimators=100` |
# | $\eta$ | `learning_rate=0.3` | `learning_rate=0.1` |
# | Size of a tree | `max_depth=6` | `num_leaves=31` |
# | Smallest leaf | `min_child_weight=1`, the least $K$ | `min_child_samples=20`, in rows |
# | $\lambda$ | `reg_lambda=1` | `reg_lambda=0` |
# | $2\gamma$ | `gamma=0` | `min_split_gain=0` |
#
# Fix $\eta$ at 0.1 or less, and choose the number of trees on a validation set
# (Exercise 4.2). Then tune the size of a tree. If the model still overfits, raise the
# smallest leaf or $\lambda$.

# %% tags=["remove-cell"]
import json

config = json.loads(XGBoost().fit(age, strength).get_booster().save_config())
config = config["learner"]["gradient_booster"]
stated = {"eta": 0.3, "max_depth": 6, "min_child_weight": 1, "lambda": 1, "gamma": 0}
for key, value in (stated | {"max_bin": 256}).items():
    assert np.isclose(float(config["tree_train_param"][key]), value), CHANGED
assert config["gbtree_model_param"]["num_trees"] == "100", CHANGED
stated = {"n_estimators": 100, "learning_rate": 0.1, "num_leaves": 31}
stated |= {"min_child_samples": 20, "reg_lambda": 0, "min_split_gain": 0}
assert stated.items() <= LightGBM().get_params().items(), CHANGED

# %% [markdown]
# ### Five regressors, tuned equally
#
# An untuned comparison would mostly compare these defaults. So we give a tree, a forest
# and the three boosters four candidate settings each.
#
# The choice among the candidates is part of fitting, so it must not see the rows that
# are scored. Inside each fold, `GridSearchCV` holds out a validation set from that
# fold's training rows, chooses a candidate, and fits it again. This is **nested
# cross-validation**. Both the outer and the inner split keep each recipe together.

# %%
from sklearn.model_selection import GridSearchCV

models = tree_regressors(random_state=seed)
models["Random forest"].set_params(n_estimators=B)  # By (4.1), more would add little.
boosters = ["Gradient boosting", "XGBoost", "LightGBM"]
candidates = {
    "Decision tree": {"min_samples_leaf": [30, 10, 3, 1]},
    "Random forest": {"max_features": [1 / 3, 1.0], "min_samples_leaf": [5, 1]},
} | dict.fromkeys(boosters, {"max_depth": [2, 4], "n_estimators": [50, 150]})

tuned = {
    k: GridSearchCV(models[k], candidates[k], cv=hold_out, **metric) for k in models
}

# %%
nested = {"cv": by_recipe, "params": {"groups": recipe}, **metric}
by_fold = pd.DataFrame(
    {k: -cross_val_score(tuned[k], concrete, strength, **nested) for k in tuned}
)
by_fold["Linear regression"] = linear

# %% [markdown]
# Some folds are hard for every model, so we subtract LightGBM's score *within each
# fold*. This is a **paired comparison**. Its standard error is only a rough guide,
# because the folds share training rows.

# %%
gaps = by_fold.sub(by_fold["LightGBM"], axis=0).drop(columns="LightGBM")
summary = {"RMSE": by_fold.mean(), "gap": gaps.mean(), "standard error": gaps.sem()}
pd.DataFrame(summary).fillna(0).sort_values("RMSE").round(2)

# %% tags=["remove-cell"]
errors = by_fold.mean()
ensembles = errors[["Random forest", *boosters]]
assert ensembles.max() < 0.85 * errors["Decision tree"], CHANGED
assert ensembles.max() < errors["Linear regression"] < errors["Decision tree"], CHANGED
assert (gaps["Decision tree"] > 1).all() and gaps["Random forest"].mean() > 0, CHANGED
others = gaps[["Gradient boosting", "XGBoost"]]
assert (others.min() < 0).all() and (others.max() > 0).all(), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "A dot plot of each model's RMSE minus LightGBM's in the same fold, with a dashed line at zero. The dots of the other two boosters lie on both sides of the line. Those of the forest and of linear regression lie mostly to its right, and those of the single tree furthest to the right."}}
fig, ax = plt.subplots(figsize=(6.4, 3))
in_order = gaps[gaps.mean().sort_values().index]
plots.plot_comparison(in_order.unstack().to_frame("rmse"), ax=ax)
ax.axvline(0, color=plots.TRUTH, lw=1, ls="--", zorder=0)
ax.set_xlabel("RMSE minus LightGBM's in the same fold (MPa)")
plt.show()

# %% [markdown]
# **Figure 4.7.** Each small dot is a fold, and the large marker is their mean. The
# single tree loses in every fold, and trails even the linear model. The forest is a
# little behind on average. The choice among the boosters hardly matters.
#
# ### Prices: a logarithmic target
#
# An error of 20,000 dollars is serious for a cheap house and small for a mansion, but
# squared error counts the two alike. To count *ratios*, compare logarithms. This gives
# the **root mean squared logarithmic error**:
#
# $$
# \begin{gathered}
# \text{RMSLE} = \sqrt{\frac1n \sum_q r_q^2} , \cr
# r_q = \ln \frac{1 + f(x_q)}{1 + t_q} .
# \end{gathered} \tag{4.6}
# $$
#
# The 1 allows a target of zero. Near 1, a ratio's logarithm is about the ratio minus 1,
# so an RMSLE of 0.15 means errors of roughly 15%.
#
# Since $r_q = \ln(1 + f) - \ln(1 + t_q)$, this is the ordinary RMSE for the target
# $\ln(1 + t)$. So we need no new booster. We fit that target, and undo the logarithm
# afterwards, which `TransformedTargetRegressor` does for us.
#
# We search for the size of the trees on the Ames houses. `TableRegressor` turns text
# columns into numbers, and learns how from each fold's training rows. In a parameter's
# name, each `__` leads into the next model.

# %%
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import train_test_split

columns = ["Gr_Liv_Area", "Total_Bsmt_SF", "Year_Built", "Neighborhood", "Overall_Cond"]
sold, offered, sold_for, worth = train_test_split(
    ames[columns], price, test_size=0.3, random_state=seed
)
on_logs = TransformedTargetRegressor(
    TableRegressor(LightGBM()), func=np.log1p, inverse_func=np.expm1
)
choices = {"regressor__estimator__num_leaves": [2, 8, 32, 128]}
folds = KFold(3, shuffle=True, random_state=seed)
on_prices = GridSearchCV(
    on_logs, choices, scoring="neg_root_mean_squared_log_error", cv=folds
).fit(sold, sold_for)
tried = -on_prices.cv_results_["mean_test_score"]
print("RMSLE with 2, 8, 32 and 128 leaves:", tried.round(3))

# %% [markdown]
# We score the winner by (4.6), on houses that the search never saw, and ask where its
# squared error comes from.

# %%
f = on_prices.predict(offered)
r = np.log((1 + f) / (1 + worth))
print(f"Held-out RMSLE: {np.sqrt(np.mean(r**2)):.3f}")
dear, from_dear = worth > worth.quantile(0.8), {}
for unit, squares in {"dollars": (f - worth) ** 2, "logarithms": r**2}.items():
    from_dear[unit] = squares[dear].sum() / squares.sum()
    print(f"In {unit}, the dearest fifth gives {from_dear[unit]:.0%} of the error")

# %% tags=["remove-cell"]
assert np.isclose(np.sqrt(np.mean(r**2)), -on_prices.score(offered, worth)), CHANGED
assert tried.argmax() == 0 and np.ptp(tried[1:]) < 0.01, CHANGED
assert from_dear["dollars"] > 0.5 and from_dear["logarithms"] < 0.3, CHANGED
assert on_prices.predict(sold).mean() < sold_for.mean(), CHANGED

# %% [markdown]
# Stumps are too small, and beyond eight leaves the size hardly matters. In dollars, a
# fifth of the houses would decide most of the score. In logarithms they count about as
# much as any other fifth. But the model now estimates the mean logarithm, whose
# exponential is below the mean price.
# [Chapter 13](13_counts_zeros_and_angles.ipynb) shows by how much.
#
# ### Which features matter?
#
# A feature's importance is often given as the total gain of the splits on it, or as
# their number. Both are measured on the training rows, where fitting noise counts as
# progress. **Permutation importance** uses held-out rows instead. Shuffle one column,
# which breaks its link with the target, and measure how much the error rises. We test
# it by adding a column of random numbers.

# %%
planted = concrete.assign(random=rng.uniform(size=len(concrete)))
fit_rows, new_rows = by_recipe[0]
model = LightGBM().fit(planted.iloc[fit_rows], strength[fit_rows])
splits = model.feature_importances_  # LightGBM counts them.
print(f"The random column has {splits[-1] / splits.sum():.0%} of the splits")

# %%
X_held, t_held = planted.iloc[new_rows], strength[new_rows]
rise = {}
for column in ("age", "cement", "random"):
    shuffled = X_held.assign(**{column: rng.permutation(X_held[column])})
    errors = [rmse(t_held, model.predict(rows)) for rows in (X_held, shuffled)]
    rise[column] = errors[1] - errors[0]
    print(f"Shuffling {column} changes the RMSE by {rise[column]:+.1f} MPa")

# %% tags=["remove-cell"]
assert splits[-1] > 0.08 * splits.sum(), CHANGED
assert min(rise["age"], rise["cement"]) > 3 and abs(rise["random"]) < 0.4, CHANGED
package = feature_importances(model, X_held, t_held, kind="permutation")
assert np.isclose(package["age"], rise["age"], rtol=0.25), CHANGED

# %% [markdown]
# Shuffling exposes the random column. But an importance says only what this one model
# uses. It does not show a cause.
#
# ## Where all five fail
#
# Finally we tune the five on the sine toy of [chapter 2](02_inverse_problems.ipynb),
# whose forward map is $g$. By (2.5), an answer $f$ is impossible if $g(f)$ is more than
# 0.1 from $x$. We score the true conditional mean too.

# %%
from helpers.datasets import inverse_sine_density

X_inv, t_inv = make_inverse_sine(1000, random_state=seed)
X_new, t_new = make_inverse_sine(10_000, random_state=seed + 1)
for search in tuned.values():
    search.fit(X_inv, t_inv, groups=np.arange(len(t_inv)))  # No rows are related.

line, causes = np.linspace(-0.09, 1.09, 600), np.linspace(0, 1, 1001)
density = inverse_sine_density(*np.meshgrid(line, causes, indexing="ij"))
true_mean = density @ causes / density.sum(axis=1)

answers = {name: model.predict(X_new) for name, model in tuned.items()}
answers["True mean"] = np.interp(X_new[:, 0], line, true_mean)
impossible = {}
for name, f in answers.items():
    impossible[name] = np.mean(abs(sine_forward(f) - X_new[:, 0]) > 0.1)
    print(f"{name:18} RMSE {rmse(t_new, f):.3f}, impossible {impossible[name]:.0%}")

# %% tags=["remove-cell"]
assert min(impossible.values()) > 1 / 8, CHANGED
for f in answers.values():
    assert rmse(t_new, f) < 1.15 * rmse(t_new, answers["True mean"]), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Six panels show the same S-shaped band of grey points. In five, a tree model's green prediction follows the lower arm, crosses empty space to the middle, and crosses again to the upper arm. In the sixth, the true conditional mean, in vermilion, takes the same path."}}
curves = {name: model.predict(line[:, None]) for name, model in tuned.items()}
curves["True mean"] = true_mean
fig, axes = plt.subplots(2, 3, figsize=(7.4, 4.7), sharex=True, sharey=True)
for ax, (name, f) in zip(axes.flat, curves.items()):
    plots.plot_data(X_inv, t_inv, ax=ax, s=5)
    ax.plot(line, f, color=plots.TREE if name in tuned else plots.MEAN, lw=1.4)
    ax.set(title=name, yticks=[0, 0.5, 1])
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 4.8.** Five models, and the curve that they all estimate. Where an input has
# several answers, each model crosses a region that holds no data.
#
# By RMSE, all five are close to the true mean, which no function can beat. Yet each
# often gives an impossible answer, and so does the true mean. No setting can cure this.
# By (4.4), a booster stops changing when $D = 0$ in its leaves. For squared error, that
# means that the predictions in each leaf have the same mean as the targets.
#
# ## Exercises
#
# ### Exercise 4.1: the rows left out (easy)
#
# What is the chance that a given row is missing from a bootstrap sample of $n$ rows,
# when $n$ is large? Suggest a use for these rows.

# %% [markdown]
# #### Solution
#
# Each of the $n$ independent draws misses the row with probability $1 - 1/n$, so the
# chance is $(1 - 1/n)^n$. This tends to $1/e$, about 37%. Predicting each row with only
# the trees that never saw it gives the **out-of-bag** score. It needs no extra fits,
# but it ignores groups.

# %%
draws = rng.integers(n_train, size=(200, n_train))
missed = np.mean([1 - len(set(rows)) / n_train for rows in draws])
print(f"A sample misses {missed:.0%} of the rows")

# %% tags=["remove-cell"]
assert abs(missed - 1 / np.e) < 0.01, CHANGED

# %% [markdown]
# ### Exercise 4.2: too many trees (easy)
#
# Run `boost` on the noisy curve for 500 trees, and follow its distance from the true
# curve. When should it have stopped? How could you tell without knowing the truth?

# %% [markdown]
# #### Solution
#
# The distance is least after a few dozen trees, and then it grows. With real data we
# watch a validation set, and stop when its error no longer falls. This is **early
# stopping**. In both libraries, set `early_stopping_rounds` and give `fit` the
# validation rows.

# %%
distance = np.array([rmse(truth, f) for f in boost(X, t, grid, 500)])
best = distance.argmin()
print(f"{distance[best]:.3f} after {best} trees, {distance[-1]:.3f} after 500")

# %% tags=["remove-cell"]
assert 12 < best < 100 and distance[-1] > 1.3 * distance[best], CHANGED

# %% [markdown]
# ### Exercise 4.3: a curvature that is not 1 (medium)
#
# Four rows have the counts $1, 1, 1, 9$. We predict a mean count of $\mu = 3 e^f$,
# starting from $f = 0$, and use the Poisson error $E = \mu - t \ln \mu$. Find $\delta$
# and $\kappa$. With $\lambda = 1$, find the two leaf values and the gain when the last
# row is split from the others. Check them with both libraries, which accept a function
# that returns $\delta$ and $\kappa$ as their `objective`.

# %% [markdown]
# #### Solution
#
# Since $\partial \mu / \partial f = \mu$, we have $\delta = \mu - t$ and
# $\kappa = \mu = 3$. The left leaf has $D = 6$ and $K = 9$, and the right leaf has
# $D = -6$ and $K = 3$. By (4.4) their values are $-0.6$ and $1.5$. The parent has
# $D = 0$, so the bracket of (4.5) is $36/10 + 36/4 = 12.6$.


# %%
def poisson(t, f):
    mu = 3 * np.exp(f)
    return mu - t, mu


X_four, counts = pd.DataFrame({"x": [1, 2, 3, 4]}), [1, 1, 1, 9]
custom = stump | {"objective": poisson, "reg_lambda": 1}
pair = [
    XGBoost(**custom, base_score=0),
    LightGBM(**custom, min_child_samples=1, min_data_in_bin=1),
]
for model in pair:
    f = model.fit(X_four, counts).predict(X_four)
    print(f"leaves {f[0]:.2f} and {f[-1]:.2f}, gain {reported_gain(model):.1f}")

# %% tags=["remove-cell"]
for model in pair:
    assert np.allclose(model.predict(X_four), [-0.6, -0.6, -0.6, 1.5]), CHANGED
    assert np.isclose(reported_gain(model), 12.6), CHANGED

# %% [markdown]
# ### Exercise 4.4: why sorting is enough (hard)
#
# Show that, with $\lambda = 0$, the best division of the categories into two sets is a
# cut in the order of $D / K$. Hint: hold the two leaf values fixed, and ask which leaf
# gives a category the smaller error. Then try every division of the first twelve
# neighbourhoods.

# %% [markdown]
# #### Solution
#
# Take the best division, with leaf values $w_L < w_R$. A category with sums $D$ and $K$
# adds $D w + \frac12 K w^2$ to the error. Apart from a constant, this is
# $\frac12 K (w + D/K)^2$, so it is smaller in the leaf whose value is nearer to $-D/K$.
# Every category must already be in that leaf, or moving it would improve the best
# division. So the left leaf holds exactly the categories whose $-D/K$ is below the
# midpoint of $w_L$ and $w_R$, and that is a cut in the sorted order.

# %%
from itertools import product

d, k = D[:12], K[:12]
sides = [np.array([0, *rest]) for rest in product([0, 1], repeat=11) if any(rest)]
every = [gains(np.bincount(side, d), np.bincount(side, k))[0] for side in sides]
cuts = gains(d[np.argsort(d / k)], k[np.argsort(d / k)])
print(f"Best of {len(every)} divisions: {max(every):.4g}")
print(f"Best of {len(cuts)} cuts: {cuts.max():.4g}")

# %% tags=["remove-cell"]
assert np.isclose(max(every), cuts.max()), CHANGED

# %% [markdown]
# ## Take-aways
#
# - A forest averages deep trees. That reduces variance, down to a limit set by their
#   correlation. A smaller `max_features` lowers the correlation, but weakens each tree.
# - Boosting adds shallow trees, each of which steps against the gradient of the error.
# - XGBoost and LightGBM share the leaf value (4.4), the gain (4.5) and histograms. By
#   default XGBoost grows level-wise, to `max_depth`, and LightGBM leaf-wise, to
#   `num_leaves`.
# - Both learn where to send a missing value, and both sort categories by $D / K$.
# - Keep near copies together, tune inside each fold, and compare models fold by fold.
# - If errors matter as ratios, fit the target's logarithm and score by RMSLE.
# - With squared error, all five models estimate the conditional mean, and fail where it
#   fails.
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
# By (4.1) it falls from $0.505 v$ to $0.5005 v$, so you remove about 1%.
#
# </details>
#
# **2.** You copy `max_depth=10` from XGBoost to LightGBM, and change nothing else. How
# many leaves can a tree have in each?
#
# <details class="answer"><summary>Answer</summary>
#
# Up to $2^{10} = 1024$ in XGBoost, but only 31 in LightGBM, where `num_leaves` still
# applies.
#
# </details>
#
# **3.** You convert the target from dollars to cents. With squared error, which must
# change to give the same trees, $\lambda$ or $\gamma$?
#
# <details class="answer"><summary>Answer</summary>
#
# Only $\gamma$. Each $D$ grows 100 times, so the bracket of (4.5) grows 10,000 times,
# and $\gamma$ must do the same. $\lambda$ is added to $K$, which still counts rows.
#
# </details>
#
# ## Further reading
#
# [Hastie, Tibshirani and Friedman (2009)](bibliography.md) give chapter 10 to boosting
# and chapter 15 to forests. Equations (4.4) and (4.5) are those of
# [Chen and Guestrin (2016)](bibliography.md).
# [Cawley and Talbot (2010)](bibliography.md) show how tuning without nesting biases a
# comparison. [Grinsztajn, Oyallon and Varoquaux (2022)](bibliography.md) compare trees
# with networks on many tables.

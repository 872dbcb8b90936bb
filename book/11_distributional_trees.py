# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11. Trees that predict distributions
#
# You are shown a spot on the map of Ames, Iowa. When was the house there built? Of the
# thirty nearest houses in our table, sixteen were built from 1974 to 1978, and the
# other fourteen from 1995 to 2006. A random forest answers "the late 1980s", when none
# of them was built.
#
# This is the failure of [chapter 4](04_tree_regressors.ipynb) on real data. Must we
# give up trees whenever a question has two answers? No. A forest's leaves contain both
# answers, until we average them. A booster follows any gradient that we give it, and we
# gave it the gradient of squared error. If we change either choice, the trees predict a
# distribution.
#
# **In this chapter you will**
#
# - write a forest's prediction as a weighted average, and turn it into a density;
# - derive Newton's step for a mixture, and boost trees with it;
# - compare both models with a network, on the robot arm and on two real tables;
# - combine several models, so that you need not choose among them.

# %% tags=["parameters"]
seed = 0
n_samples = 1000
n_rounds = 70
n_folds = 3

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from helpers import Mixture, datasets, log_score, mdn_loss, plots

plots.use_style()
threadpool_limits(1)  # On matrices this small, threads only wait for each other.
rng = np.random.default_rng(seed)

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## A house with two likely ages
#
# Each row is a house that was sold in Ames (see the [data credits](data.md)). The input
# is its position, and the target is the year in which it was built.

# %%
from sklearn.ensemble import RandomForestRegressor

ames, _ = datasets.load_table("ames")
place, year = ames[["Longitude", "Latitude"]], ames["Year_Built"]
spot = pd.DataFrame({"Longitude": [-93.688], "Latitude": [42.022]})

ordinary = RandomForestRegressor(50, min_samples_leaf=10, random_state=seed)
answer = ordinary.fit(place, year).predict(spot).item()
print(f"The forest answers {answer:.0f}")

# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, a map of the houses of Ames, coloured by year. The old centre is dark, and around it lie patches of nearly one colour. A ring marks a spot in the west. On the right, a histogram of the years of the thirty houses nearest to the spot has one group in the 1970s and another from 1995 to 2006. A vermilion line for the forest's answer stands in the gap."}}
# A degree of longitude is shorter than one of latitude.
shrink = np.cos(np.radians(42))
offsets = (place - spot.iloc[0]) * [shrink, 1]
nearest = year[(offsets**2).sum(axis=1).nsmallest(30).index]

fig, (left, right) = plt.subplots(1, 2, figsize=(7.4, 3.5), width_ratios=[3, 2])
dots = left.scatter(*place.to_numpy().T, c=year, s=4, vmin=1920, lw=0)
left.plot(*spot.iloc[0], "o", ms=13, mfc="none", mec=plots.TRUTH, mew=1.5)
left.set(xlabel="longitude", ylabel="latitude", aspect=1 / shrink)
left.locator_params(nbins=3)
fig.colorbar(dots, extend="min", shrink=0.7).ax.set_title("year", fontsize="medium")
right.hist(nearest, np.arange(1969.5, 2011), color=plots.DATA)
right.axvline(answer, color=plots.MEAN)
right.set(xlabel="year built", ylabel="houses near the ring")
plt.show()

# %% [markdown]
# **Figure 11.1.** The houses of one district have similar years, and the year jumps at
# the district's boundary. Our spot (the ring) lies near such a boundary. The forest's
# answer (vermilion) falls between the two groups of nearby houses.

# %% tags=["remove-cell"]
assert nearest.between(1974, 1978).sum() == 16, CHANGED
assert nearest.between(1995, 2006).sum() == 14 and 1985 < answer < 1990, CHANGED

# %% [markdown]
# We shall return to this house. First we build two remedies on the sine toy of
# [chapter 2](02_inverse_problems.ipynb), whose true density we know. We make choices on
# a validation set, and report the log score of
# [chapter 10](10_judging_distributions.ipynb) on a separate test set. Lower is better.

# %%
X, t = datasets.make_inverse_sine(n_samples, rng)
X_held, t_held = datasets.make_inverse_sine(300, rng)  # the validation set
X_test, t_test = datasets.make_inverse_sine(1000, rng)

true_score = -np.log(datasets.inverse_sine_density(X_test, t_test)).mean()
print(f"The true density scores {true_score:.2f}")

# %% [markdown]
# ## From a forest to a density
#
# ### A forest is a weighted average
#
# Send a new input $x$ down tree $b$. It arrives in a leaf that holds $n_b$ training
# rows, and the tree predicts the mean of their targets. Let $I_{bq}$ be 1 if row $q$ is
# in that leaf, and 0 otherwise. The forest averages its $B$ trees, so it predicts
#
# $$
# f(x) = \frac1B \sum_{b} \sum_{q} \frac{I_{bq}}{n_b} \, t_q .
# $$
#
# Both sums are finite, so we may swap their order, and collect the terms that multiply
# each target:
#
# $$
# \begin{gathered}
# f(x) = \sum_{q} w_q(x) \, t_q , \cr
# w_q(x) = \frac1B \sum_{b} \frac{I_{bq}}{n_b} .
# \end{gathered} \tag{11.1}
# $$
#
# The numbers $w_q(x)$ are the **forest weights**. A row has a large weight if it often
# shares a small leaf with $x$.
#
# We use the **extremely randomised trees** of
# [Geurts, Ernst and Wehenkel (2006)](bibliography.md). This forest draws its thresholds
# at random, so the weights fall gradually with the distance from $x$. It takes no
# bootstrap samples, so every tree sees every row once, as (11.1) assumes.

# %%
from sklearn.ensemble import ExtraTreesRegressor

forest = ExtraTreesRegressor(50, min_samples_split=60, random_state=seed).fit(X, t)


def forest_weights(X_new):
    """One row for each new input, and one column for each training row."""
    w = np.zeros((len(X_new), len(X)))
    for tree in forest.estimators_:
        same_leaf = tree.apply(X_new)[:, None] == tree.apply(X)
        w += same_leaf / same_leaf.sum(axis=1, keepdims=True)
    return w / len(forest.estimators_)


w_held, w_test = forest_weights(X_held), forest_weights(X_test)
print("(11.1) is the prediction:", np.allclose(w_test @ t, forest.predict(X_test)))

# %% tags=["remove-cell"]
assert np.allclose(w_test @ t, forest.predict(X_test)), CHANGED
assert np.allclose(w_test.sum(axis=1), 1), CHANGED

# %% [markdown]
# ### Keep the weights
#
# The forest weights are never negative, and they sum to 1 because
# $\sum_q I_{bq} = n_b$. So they define a distribution, with a point mass $w_q$ at each
# training target. The usual prediction is only its mean. The **quantile regression
# forest** of [Meinshausen (2006)](bibliography.md) reports its quantiles instead.
#
# A new target will not equal an old one exactly, so we also need a density between the
# targets. Replace each point mass by a Gaussian $\phi_q$ with centre $t_q$. This is
# **kernel density estimation**. All the Gaussians have the same width $h$, which is
# called the **bandwidth**:
#
# $$
# p(t \mid x) = \sum_{q} w_q(x) \, \phi_q(t) . \tag{11.2}
# $$
#
# This is a mixture with one component for each training row. The forest supplies the
# mixing coefficients, and the centres never move. A bandwidth that is too small leaves
# gaps between the targets, and one that is too large merges the peaks. We choose it on
# the validation set.


# %%
def smooth(w, h):
    return Mixture(w, np.broadcast_to(t, w.shape), np.full(w.shape, h))


bandwidths = np.geomspace(0.003, 0.1, 12)
h = min(bandwidths, key=lambda h: log_score(smooth(w_held, h), t_held))
forest_score = log_score(smooth(w_test, h), t_test)
print(f"With h = {h:.3f}, the forest scores {forest_score:.2f}")

# %% tags=["remove-cell"]
assert bandwidths[0] < h < bandwidths[-1], CHANGED
assert true_score < forest_score < true_score + 0.35, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, the S-shaped toy data. The rows with weight at x = 0.36 are green dots in a narrow vertical strip, in two groups. On the right, turned on its side, their smoothed density has two uneven hills that cover the two blocks of the true density. A vermilion line for the forest's mean passes between them."}}
here, t_grid = np.array([[0.36]]), np.linspace(-0.05, 1.05, 400)
w = forest_weights(here)
truth = datasets.inverse_sine_density(here.item(), t_grid)
smoothed = smooth(w, h).pdf_grid(t_grid)[0]

fig, axes = plt.subplots(1, 2, figsize=(7, 3.7), sharey=True, width_ratios=[2, 1])
plots.plot_data(X, t, ax=axes[0])
axes[0].scatter(X, t, s=1500 * w[0], color=plots.TREE, lw=0, label="forest weights")
axes[1].plot(truth, t_grid, color=plots.TRUTH, lw=1.2, label="truth")
axes[1].plot(smoothed, t_grid, color=plots.MIXTURE, label="equation (11.2)")
axes[1].axhline(forest.predict(here).item(), color=plots.MEAN, label="mean")
axes[1].set(xlabel="density", xlim=(0, None))
fig.legend(loc="outside upper center", ncols=4)
plt.show()

# %% [markdown]
# **Figure 11.2.** The forest weights at $x = 0.36$, drawn as the areas of the dots. The
# weighted rows lie on both branches, so the density covers both. It is uneven because
# it comes from few rows.
#
# ## Boosting a mixture
#
# The second remedy keeps the mixture of
# [chapter 5](05_mixture_density_networks.ipynb), and replaces only the network. For a
# scalar target, a mixture of $m$ components needs $3m$ outputs $z$: a logit, a log
# width and a centre for each component. Let each output be a sum of trees. In every
# round of boosting, we add one tree to each sum.
#
# By (4.4), a leaf should add Newton's step to its output:
#
# $$
# - \frac{\sum_q \delta_q}{\sum_q \kappa_q + \lambda} . \tag{11.3}
# $$
#
# The sums run over the leaf's rows, and $\lambda$ is the penalty of chapter 4. The loss
# $E$ is now the mixture's negative log-likelihood.
# [Chapter 6](06_loss_and_gradient.ipynb) derived its gradient,
# $\delta = \partial E / \partial z$. We still need its curvature,
# $\kappa = \partial^2 E / \partial z^2$, for each output separately.
#
# ### The curvature can be negative
#
# Look first at one row, whose target is 0. Take two components, each of width 1 and
# with mixing coefficient $\frac12$. One centre stays at 2, and we slide the other along
# the axis. Finite differences of $\delta$ give the curvature.

# %%
centres = np.linspace(-4, 4, 2001)
z = np.zeros((len(centres), 6))  # two logits, two log widths, two centres
z[:, 4], z[:, 5] = centres, 2
E, delta = mdn_loss(z, np.zeros(len(z)), 2)
true_kappa = np.gradient(delta[:, 4], centres)
pi = 0.5 - delta[:, 0]  # The responsibility: by (6.10), a logit's δ is α − π.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels against the position of one centre. On the left the loss is a well around the target, flat on both sides. On the right the true curvature is positive in the well and negative on its two sides, while the surrogate is a hill that stays above it and above zero."}}
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3.1))
left.plot(centres, E, color=plots.TRUTH)
right.plot(centres, true_kappa, color=plots.TRUTH, label="true")
right.plot(centres, pi, color=plots.TREE, label="surrogate")
right.axhline(0, color=plots.DATA, lw=1, ls=":")
left.set(xlabel=r"centre $\mu_1$", ylabel="loss $E$ (nats)")
right.set(xlabel=r"centre $\mu_1$", ylabel=r"curvature $\kappa$")
fig.legend(loc="outside upper right", ncols=2)
plt.show()

# %% [markdown]
# **Figure 11.3.** As the centre leaves the target, the other component becomes
# responsible for the row, and the loss levels off. There the true curvature is
# negative. We derive the green curve below.
#
# With a negative curvature, (11.3) can step uphill. To find the cause, write a prime
# for the derivative with respect to one output. As in chapter 6, let
# $\ell_i = \ln (\alpha_i \phi_i)$, and let $\pi_i$ be the responsibility of component
# $i$. The chain rule and (6.6) give $\delta = -\sum_i \pi_i \ell_i'$. Differentiate
# again, by the product rule:
#
# $$
# \kappa = -\sum_i \pi_i \ell_i'' - \sum_i \pi_i' \ell_i' .
# $$
#
# The logarithm of (6.5) is $\ln \pi_i = \ell_i + E$. Differentiating both sides gives
# $\pi_i' = \pi_i (\ell_i' + \delta)$. Substitute this in the second sum, and use
# $\sum_i \pi_i \ell_i' = -\delta$ again:
#
# $$
# \begin{aligned}
# \kappa = {} & -\sum_i \pi_i \ell_i'' \cr
# & - \Bigl( \sum_i \pi_i (\ell_i')^2 - \delta^2 \Bigr) .
# \end{aligned} \tag{11.4}
# $$
#
# The bracket is the mean of a square minus the square of a mean. So it is a variance:
# that of $\ell_i'$, when $i$ is drawn with probability $\pi_i$. A variance is never
# negative, and this one is subtracted. It is zero if one component has all the
# responsibility, but it can be large if several components share the row.
#
# In our example $\ell_1' = -\mu_1$ and $\ell_1'' = -1$, while $\ell_2$ is constant. So
# (11.4) predicts $\kappa = \pi_1 - \pi_1 (1 - \pi_1) \mu_1^2$.

# %%
predicted = pi - pi * (1 - pi) * centres**2
print("(11.4) matches:", np.allclose(predicted, true_kappa, atol=1e-3))

# %% tags=["remove-cell"]
assert np.allclose(predicted, true_kappa, atol=1e-3), CHANGED
assert true_kappa.min() < 0 < pi.min(), CHANGED

# %% [markdown]
# ### A curvature that is always positive
#
# We drop the bracket. The first sum that remains is the curvature when the
# responsibilities are held fixed, as they are in the EM algorithm of chapter 6. To
# evaluate it, differentiate (6.7) twice.
#
# A centre or a log width occurs only in its own $\ell_i$, so the sum has one term. The
# logit $z_i^\alpha$ occurs in every $\ell_j$, and each has the same second derivative,
# $-\alpha_i (1 - \alpha_i)$. The responsibilities that multiply this value sum to 1.
#
# | Output | First sum of (11.4) | We use |
# | --- | --- | --- |
# | logit $z_i^\alpha$ | $\alpha_i (1 - \alpha_i)$ | the same |
# | log width $z_i^\sigma$ | $2 \pi_i (t - \mu_i)^2 / \sigma_i^2$ | $2 \pi_i$ |
# | centre $z_i^\mu$ | $\pi_i / \sigma_i^2$ | the same |
#
# For a log width, the sum falls to zero when the target lies on the centre, and (11.3)
# divides by it. So we replace $(t - \mu_i)^2$ by its expected value under that
# component, $\sigma_i^2$. Using an expected curvature is called **Fisher scoring**. We
# also add small constants, so that we never divide by almost zero. The result is our
# **surrogate curvature**.


# %%
def newton_terms(z, t, m):
    """δ and the surrogate κ, each with a column for every output."""
    _, delta = mdn_loss(z, t, m)
    alpha, sigma = softmax(z[:, :m], axis=1), np.exp(z[:, m : 2 * m])
    pi = alpha - delta[:, :m]
    kappa = [alpha * (1 - alpha) + 0.02, 2 * pi + 0.01, (pi + 0.005) / sigma**2]
    return delta, np.hstack(kappa)


# %% [markdown]
# ### The loop
#
# An ordinary regression tree can take Newton's step for us. Fit it to the values
# $-\delta_q / \kappa_q$, with $\kappa_q$ as the `sample_weight` of row $q$. A leaf then
# predicts their weighted mean, $-\sum \delta_q / \sum \kappa_q$, which is (11.3) with
# $\lambda = 0$.
#
# Before the first tree, every input has the same mixture. Its components are wide and
# equally probable. Their centres must differ, or they would stay identical
# (Exercise 6.3).

# %%
from sklearn.tree import DecisionTreeRegressor

m = 3
start = np.r_[np.zeros(m), np.full(m, np.log(0.2)), np.quantile(t, [1 / 6, 0.5, 5 / 6])]


def boost(rate, newton=True):
    """The loss on the validation set after each round."""
    z, z_held = np.tile(start, (len(X), 1)), np.tile(start, (len(X_held), 1))
    tree = DecisionTreeRegressor(max_depth=2, min_samples_leaf=20, random_state=seed)
    losses = []
    for _ in range(n_rounds):
        delta, kappa = newton_terms(z, t, m)
        kappa = kappa if newton else np.ones_like(kappa)
        for j in range(3 * m):
            tree.fit(X, -delta[:, j] / kappa[:, j], sample_weight=kappa[:, j])
            z[:, j] += rate * tree.predict(X)
            z_held[:, j] += rate * tree.predict(X_held)
        losses.append(mdn_loss(z_held, t_held, m)[0].mean())
    return np.array(losses)


# %% [markdown]
# Was the curvature worth deriving? We also run the loop with $\kappa = 1$, which is
# plain gradient boosting, at two learning rates $\eta$.

# %% tags=["nbval-ignore-output"]
curves = {
    "Newton, η = 0.1": boost(0.1),
    "gradient, η = 0.1": boost(0.1, newton=False),
    "gradient, η = 0.01": boost(0.01, newton=False),
}
for name, curve in curves.items():
    print(f"{name:19} lowest loss {curve.min():.2f}")

# %% tags=["remove-cell"]
by_newton, fast, slow = curves.values()
assert by_newton.min() < min(fast.min(), slow.min()) - 0.2, CHANGED
assert np.diff(fast).max() > 0.05 and slow[-1] < slow[-20], CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Validation loss against the round of boosting. With Newton's step it falls smoothly to about minus one and levels off. With the gradient alone it stays far higher: it jumps up and down at the larger learning rate, and falls slowly at the smaller."}}
fig, ax = plt.subplots(figsize=(6.4, 3.2))
styles = [(plots.TREE, "-"), (plots.DATA, "-"), (plots.COMPONENTS[3], "--")]
for (name, curve), (colour, ls) in zip(curves.items(), styles):
    ax.plot(np.arange(1, n_rounds + 1), curve, color=colour, ls=ls, label=name)
ax.set(xlabel="round", ylabel="validation loss (nats)")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 11.4.** Newton's step lowers the loss smoothly. The gradient alone is
# unstable at the same learning rate, and slow at a smaller one.
#
# The reason is in (6.8): a centre's gradient is proportional to $1/\sigma^2$. As a
# component narrows, its centre takes longer steps, and overshoots. A smaller learning
# rate prevents this, but it also slows the logits and the widths. Dividing by $\kappa$
# cancels the $1/\sigma^2$, so that one learning rate suits every output.
#
# ### The same loop in a library
#
# LightGBM and XGBoost accept a **custom objective**: a function that receives the
# outputs so far, and returns $\delta$ and $\kappa$. LightGBM grows a tree for each
# output if we tell it that there are that many "classes".

# %%
import lightgbm


def objective(outputs, _):
    return newton_terms(start + outputs, t, m)


settings = {"objective": objective, "num_class": 3 * m, "learning_rate": 0.1}
settings |= {"max_depth": 2, "min_data_in_leaf": 20, "num_threads": 1, "verbose": -1}
booster = lightgbm.train(settings, lightgbm.Dataset(X, t), n_rounds)

ours = curves["Newton, η = 0.1"][-1]
theirs = mdn_loss(start + booster.predict(X_held), t_held, m)[0].mean()
print(f"After {n_rounds} rounds: our loop {ours:.2f}, LightGBM {theirs:.2f}")

# %% tags=["remove-cell"]
assert abs(ours - theirs) < 0.08, CHANGED

# %% [markdown]
# The losses are close. `helpers` has both remedies as estimators. Where it helps, they
# fit a linear model first, and the trees learn what is left. They score about as well as
# our own forest.

# %% tags=["nbval-ignore-output"]
from helpers import BoostedMixtureRegressor, ForestDensityRegressor

on_toy = {
    "Forest": ForestDensityRegressor(n_estimators=50, random_state=seed),
    "LightGBM": BoostedMixtureRegressor("lightgbm", random_state=seed),
    "XGBoost": BoostedMixtureRegressor("xgboost", random_state=seed),
}
toy_scores = {}
for name, model in on_toy.items():
    toy_scores[name] = log_score(model.fit(X, t).predict_distribution(X_test), t_test)
    print(f"{name:9} scores {toy_scores[name]:.2f}")

# %% tags=["remove-cell"]
assert all(abs(s - forest_score) < 0.15 for s in toy_scores.values()), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three density maps of the sine toy: the truth, the forest and the boosted mixture. All three show the whole S. The forest's is grainy, and the boosted one is made of vertical strips."}}
x_grid = np.linspace(-0.05, 1.05, 250)
densities = {
    "Truth": datasets.inverse_sine_density(*np.meshgrid(x_grid, t_grid, indexing="ij")),
    "Forest": on_toy["Forest"].predict_distribution(x_grid[:, None]),
    "Boosted mixture": on_toy["LightGBM"].predict_distribution(x_grid[:, None]),
}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 3), sharey=True)
for ax, (name, density) in zip(axes, densities.items()):
    plots.plot_density(x_grid, t_grid, density, vmax=12, ax=ax).set_title(name)
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 11.5.** Both models find every branch, unlike those of Figure 4.8. The
# forest's streaks follow clusters of training targets, and slant with the linear model.
# The boosted mixture changes in steps, at the thresholds of its trees.
#
# ## Trees or a network?
#
# ### A smooth problem
#
# The robot arm of [chapter 8](08_robot_arm.ipynb) is smooth, and has no noise. We ask
# each model for the angles that reach a goal, and measure the distance from the arm's
# tip to that goal. The table gives the root mean square of this distance in
# millimetres, for the mean and for the mode of the predicted distribution.
#
# From here on, to save time, the models have fewer steps or trees than by default.

# %% tags=["nbval-ignore-output"]
from helpers import MDNRegressor

models = {
    "Network": MDNRegressor(n_steps=1000, n_members=2, random_state=seed),
    "Boosted mixture": BoostedMixtureRegressor(n_members=2, random_state=seed),
    "Forest": ForestDensityRegressor(n_estimators=25, random_state=seed),
}
tips, angles = datasets.make_robot_arm(2000, rng)
goals, _ = datasets.make_robot_arm(300, rng)


def miss(chosen):
    distances = np.linalg.norm(datasets.arm_forward(chosen) - goals, axis=1)
    return 1000 * np.sqrt(np.mean(distances**2))


misses = pd.DataFrame(index=["mean", "mode"])
for name, model in models.items():
    d = model.fit(tips, angles).predict_distribution(goals)
    misses[name] = [miss(d.mean()), miss(d.mode())]
misses.round(1)

# %% tags=["remove-cell"]
assert (misses.loc["mode"] < misses.loc["mean"] / 2).all(), CHANGED
by_mode = misses.loc["mode"]
assert by_mode["Network"] < by_mode.drop("Network").min() / 2, CHANGED

# %% [markdown]
# For every model the mode is much closer than the mean, so the trees have also learnt
# that the elbow is either up or down. But the network's mode is the closest by far. A
# network interpolates smoothly between training rows, while a tree is constant within
# each leaf.
#
# ### Two real tables
#
# We cross-validate the same models on the years of Ames and on the strength of
# concrete, with each recipe kept in one group, as in chapter 4. The "Constant Gaussian"
# is our baseline: a least-squares model with one width for all rows.
#
# Years are whole numbers, so a model could earn any density by putting a narrow spike
# on each one. We therefore score the *probability* of the observed year, which for 1976
# is the area under the density from 1975.5 to 1976.5.

# %% tags=["nbval-ignore-output"]
from scipy.cluster.hierarchy import fclusterdata

from helpers import compare_density_regressors

concrete, strength = datasets.load_table("concrete")
recipe = fclusterdata(concrete.drop(columns="age"), 2, "distance", "chebyshev")

options = {"cv": n_folds, "random_state": seed, "models": models, "per_fold": True}
tables = {"Concrete": (concrete, strength, recipe), "Ames": (place, year, None)}
folds = {
    name: compare_density_regressors(inputs, target, groups=groups, **options)
    for name, (inputs, target, groups) in tables.items()
}
scores = pd.concat(folds).groupby(level=[0, 1], sort=False).mean()
scores[["log_score", "rmse"]].round(2)

# %% tags=["remove-cell"]
on_concrete, on_ames = scores["log_score"]["Concrete"], scores["log_score"]["Ames"]
assert on_concrete.idxmax() == on_ames.idxmax() == "Constant Gaussian", CHANGED
assert np.ptp(on_concrete.drop("Constant Gaussian")) < 0.25, CHANGED
assert on_ames["Forest"] < on_ames.drop("Forest").min() - 0.15, CHANGED
assert np.ptp(scores["rmse"]["Ames"]) < 0.2 * scores["rmse"]["Ames"].min(), CHANGED
assert on_ames["Constant Gaussian"] - on_ames["Forest"] > 1, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Log scores of four models on two tables, with a small dot for each fold and a diamond for their mean. On concrete three models are close together, and the constant Gaussian is highest. On Ames the forest is clearly lowest, and the constant Gaussian is far the highest."}}
fig, axes = plt.subplots(1, 2, figsize=(7.4, 3.1))
for ax, (name, table) in zip(axes, folds.items()):
    plots.plot_comparison(table, "log_score", ax=ax)
    ax.set(title=name, xlabel="log score (nats)")
axes[1].tick_params(labelleft=False)
plt.show()

# %% [markdown]
# **Figure 11.6.** Each small dot is a fold, and lower is better. On concrete the three
# models are within a quarter of a nat, and on average all beat the baseline. On Ames
# the forest is clearly the best.
#
# On Ames the four RMSEs are within 20% of each other. Yet the forest's log score is more
# than 1 nat below the baseline's. As a geometric mean over the houses, it finds the
# observed year more than $e \approx 2.7$ times as probable.
#
# ### Why does the forest win on Ames?
#
# It is tempting to credit the sharp boundaries of Figure 11.1. But the boosted trees
# have sharp boundaries too. Here is another guess: a street is often built in one year,
# and (11.2) puts its components on the neighbours' exact years.
#
# We can test this. The probability of a year is that of its decade, times that of the
# year given the decade. The logarithm turns the product into a sum, so the log score
# has two parts. If our guess is right, much of the forest's lead lies in the second.

# %% tags=["nbval-ignore-output"]
from scipy.spatial import KDTree

# The rows in `held` are kept for the next section.
train, held, test = np.split(rng.permutation(len(ames)), [1800, 2200])
fitted = [model.fit(place.iloc[train], year.iloc[train]) for model in models.values()]
built = year.iloc[test].to_numpy()
decade = built // 10 * 10

parts = pd.DataFrame(index=["decade", "year, given the decade"])
for name, model in zip(models, fitted):
    d = model.predict_distribution(place.iloc[test])
    coarse = -np.log(d.cdf(decade + 9) - d.cdf(decade - 1)).mean()
    parts[name] = [coarse, log_score(d, built) - coarse]
print(parts.round(2))

points = place.to_numpy() * [shrink, 1]
neighbour = train[KDTree(points[train]).query(points[test])[1]]
same = np.mean(year.iloc[neighbour] == built)
print(f"\nBuilt in the same year as the nearest training house: {same:.0%}")

# %% tags=["remove-cell"]
leads = parts.drop(columns="Forest").sub(parts["Forest"], axis=0)
assert (leads.iloc[1] / leads.sum() > 0.45).all() and (leads > 0).all().all(), CHANGED
assert abs(same - 0.3) < 0.05, CHANGED

# %% [markdown]
# About three houses in ten share their exact year with their nearest neighbour, and
# about half or more of the forest's lead over each rival comes from naming the year
# within the decade. Both facts fit our guess. It is not the whole story, since the
# forest is also best at the decade.
#
# ## Combining the models
#
# You seldom know in advance which model suits your table, so use them all.
# Let model $k$ predict $p_k$. If the numbers $\beta_k$ are not negative and sum to 1, then
#
# $$
# p(t \mid x) = \sum_k \beta_k \, p_k(t \mid x) \tag{11.5}
# $$
#
# is also a distribution. We call it a **blend**, and the $\beta_k$ its **blend weights**.
# Learning them is called **stacking**.
#
# A blend is a mixture whose components are whole models, so the EM algorithm of
# chapter 6 applies. We hold the models fixed. By (6.5), model $k$ has responsibility
# $\beta_k p_k / p$ for a row. By (6.12), its new blend weight is its mean responsibility
# over $n$ rows:
#
# $$
# \beta_k \leftarrow \frac1n \sum_q \frac{\beta_k \, p_k(t_q \mid x_q)}{p(t_q \mid x_q)} . \tag{11.6}
# $$
#
# These rows must be new to the models. Otherwise we would reward the model that best
# memorises its training rows. So we use the 400 houses in `held`.


# %% tags=["nbval-ignore-output"]
def probabilities(rows):
    """What each model gives to each observed year, shape (rows, models)."""
    each = [model.predict_distribution(place.iloc[rows]) for model in fitted]
    return np.column_stack([d.pdf(year.iloc[rows]) for d in each])


p_held, p_test = probabilities(held), probabilities(test)
beta = np.full(len(models), 1 / len(models))
for _ in range(200):
    beta = (beta * p_held / (p_held @ beta)[:, None]).mean(axis=0)

alone, blended = -np.log(p_test).mean(axis=0), -np.log(p_test @ beta).mean()
for name, beta_k, score in zip(models, beta, alone):
    print(f"{name:17} blend weight {beta_k:.2f}, scores {score:.2f} alone")
print(f"The blend scores {blended:.2f}")

# %% tags=["remove-cell"]
assert beta.argmax() == 2 and blended < alone.min() + 0.03, CHANGED
assert all(model.support_.step == 1 for model in fitted), CHANGED

# %% [markdown]
# The forest gets the largest blend weight, and the blend scores about as well as the
# forest alone. A blend also limits the worst case. No term of (11.5) is negative, so
# $p \ge \beta_k p_k$. Taking logarithms, the blend's loss on any row exceeds that of
# model $k$ by at most $-\ln \beta_k$.
#
# `MixtureBlend` does the stacking for you, and holds out its own rows. We score it on
# the same test rows, and ask it our opening question.

# %% tags=["nbval-ignore-output"]
from helpers import MixtureBlend

seen = np.r_[train, held]
blend = MixtureBlend(models, random_state=seed).fit(place.iloc[seen], year.iloc[seen])
score = log_score(blend.predict_distribution(place.iloc[test]), year.iloc[test])
print(f"MixtureBlend scores {score:.2f}")

years = np.arange(1960, 2016)
chances = pd.Series(blend.predict_distribution(spot).pdf_grid(years)[0], years)
for first, last in [(1970, 1982), (1983, 1992), (1993, 2010)]:
    print(f"Built from {first} to {last}: {chances.loc[first:last].sum():.0%}")

# %% tags=["remove-cell"]
assert blend.weights_.idxmax() == "Forest" and score < blended + 0.05, CHANGED
early, gap, late = chances.loc[1970:1982], chances.loc[1983:1992], chances.loc[1993:]
assert gap.sum() < 0.12 and min(early.sum(), late.sum()) > 0.2, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Blue bars give the blend's probability of each year at the marked spot. They form a group in the late 1970s and another from the mid 1990s, above grey marks for the nearest houses. A vermilion line for the ordinary forest's answer stands between the groups, where the bars are nearly zero."}}
fig, ax = plt.subplots(figsize=(6.4, 3))
ax.bar(years, chances, color=plots.MIXTURE, label="blend")
below = np.full(len(nearest), -0.05 * chances.max())
ax.plot(nearest, below, "|", color=plots.DATA, ms=8, mew=2, label="nearest houses")
ax.axvline(answer, color=plots.MEAN, label="ordinary forest")
ax.set(xlabel="year built", ylabel="probability")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 11.7.** The blend's answer for the spot in Figure 11.1. The house may belong
# to the older district or to the newer one. It is unlikely to date from the years
# between them.
#
# ## Exercises
#
# ### Exercise 11.1: what smoothing does to the moments (easy)
#
# Show that the mean of (11.2) is the forest's ordinary prediction, whatever the
# bandwidth. What is its variance?

# %% [markdown]
# #### Solution
#
# By (5.7), a mixture's mean is the weighted mean of its centres, $\sum_q w_q t_q$,
# which is (11.1). By (5.8), its variance is the weighted mean of the components'
# variances plus the variance of their centres: $h^2 + \sum_q w_q (t_q - f)^2$.

# %%
f = forest.predict(X_held)
spread = (w_held * (t - f[:, None]) ** 2).sum(axis=1)
agree = {}
for bandwidth in (0.01, 0.3):
    d = smooth(w_held, bandwidth)
    agree[bandwidth] = np.allclose([d.mean(), d.var()], [f, bandwidth**2 + spread])
    print(f"h = {bandwidth}: both formulas hold: {agree[bandwidth]}")

# %% tags=["remove-cell"]
assert all(agree.values()), CHANGED

# %% [markdown]
# ### Exercise 11.2: Newton's step and EM (medium)
#
# Take a tree with a single leaf, $\lambda = 0$, a learning rate of 1, and the surrogate
# curvature without its small constants. All rows share one mixture. Where does (11.3)
# move a centre?

# %% [markdown]
# #### Solution
#
# Row $q$ has $\delta_q = \pi_q (\mu - t_q) / \sigma^2$ and
# $\kappa_q = \pi_q / \sigma^2$, where $\pi_q$ is this component's responsibility for
# the row. The $\sigma^2$ cancels, and the step is $\sum \pi_q t_q / \sum \pi_q - \mu$.
# So the centre moves to the mean of the targets, weighted by responsibility. That is
# the update of the EM algorithm, (6.12).

# %%
delta = mdn_loss(np.tile(start, (len(t), 1)), t, m)[1]
pi = 1 / m - delta[:, :m]
step = -delta[:, 2 * m :].sum(axis=0) / (pi / 0.2**2).sum(axis=0)
print("Newton:", (start[2 * m :] + step).round(3))
print("EM:    ", (t @ pi / pi.sum(axis=0)).round(3))

# %% tags=["remove-cell"]
assert np.allclose(start[2 * m :] + step, t @ pi / pi.sum(axis=0)), CHANGED

# %% [markdown]
# ### Exercise 11.3: a step that is too long (medium)
#
# A single component has $\mu = 0$ and $\sigma = 1$. A leaf holds one row, whose target
# is 3. With the centre fixed, which change in $\ln \sigma$ is best? Which change does
# (11.3) make with the surrogate curvature and $\lambda = 0$? Why does our loop work in
# spite of this?

# %% [markdown]
# #### Solution
#
# By (6.9), $\delta = 1 - 9 / \sigma^2$. This is zero at $\sigma = 3$, so the best
# change is $\ln 3 \approx 1.1$. At $\sigma = 1$ we have $\delta = -8$. The surrogate is
# 2, although the true curvature is 18, so the step is 4. Fisher scoring overshoots when
# a target is much further away than the component expects. Our loop takes only a tenth
# of each step, and each of its leaves averages at least 20 rows.

# %%
delta, kappa = newton_terms(np.zeros((1, 3)), [3.0], m=1)
step = -delta[0, 1] / kappa[0, 1]
print(f"The step is {step:.1f}, and the best change is {np.log(3):.1f}")

# %% tags=["remove-cell"]
slopes = mdn_loss(np.array([[0, -1e-5, 0], [0, 1e-5, 0]]), [3.0, 3.0], 1)[1][:, 1]
assert np.isclose(np.diff(slopes).item() / 2e-5, 18), CHANGED
assert np.isclose(delta[0, 1], -8) and round(step, 1) == 4, CHANGED

# %% [markdown]
# ### Exercise 11.4: quantiles without a bandwidth (easy)
#
# Use the forest weights alone to find the 5% and 95% quantiles for each test row of the
# sine toy. How often does the target lie between them? What does this interval hide at
# $x = 0.36$?

# %% [markdown]
# #### Solution
#
# Sort the training targets, and add up their forest weights in that order. A quantile
# is the first target at which this running sum reaches the level. The intervals cover
# about 90% of the test rows. But at $x = 0.36$ the interval includes the gap between
# the branches in Figure 11.2, where no target can occur.

# %%
order = np.argsort(t)
cdf = w_test[:, order].cumsum(axis=1)
low, high = (t[order][(cdf >= level).argmax(axis=1)] for level in (0.05, 0.95))
covered = np.mean((low <= t_test) & (t_test <= high))
print(f"The intervals cover {covered:.0%} of the test rows")

# %% tags=["remove-cell"]
assert abs(covered - 0.9) < 0.035, CHANGED
ends = t[order][np.searchsorted(w[0, order].cumsum(), [0.05, 0.95])]
assert truth[(ends[0] < t_grid) & (t_grid < ends[1])].min() == 0, CHANGED

# %% [markdown]
# ## Take-aways
#
# - A forest's prediction is a weighted average of the training targets. The same
#   weights, with a Gaussian on each target, give a density.
# - The gradient that trains a mixture density network also trains boosted trees, with
#   one tree for each output in each round.
# - A mixture's true curvature can be negative. Holding the responsibilities fixed
#   removes the negative term, and Newton's step then moves a centre as EM would.
# - The network was best on the smooth arm. The forest was best on Ames, in good part
#   because it is better at naming the exact year.
# - A blend, with weights learnt on held-out rows, saves you from choosing one model.
#
# [Chapter 12](12_your_data.ipynb) takes one real table from its rows to a decision.
#
# ## Quick questions
#
# **1.** Half of the forest weight lies on targets near 0.1, and half on targets near
# 0.7. What does `predict` return, and what does (11.2) look like?
#
# <details class="answer"><summary>Answer</summary>
#
# `predict` returns about 0.4. With a small bandwidth, (11.2) has one peak near 0.1 and
# another near 0.7.
#
# </details>
#
# **2.** How many trees does a round of boosting add, for four components and a scalar
# target?
#
# <details class="answer"><summary>Answer</summary>
#
# It adds twelve trees, one for each output.
#
# </details>
#
# **3.** You fit the blend weights on the rows that trained the models. Which model gets
# the largest weight?
#
# <details class="answer"><summary>Answer</summary>
#
# The model that memorises those rows best gets it, however badly it predicts new rows.
#
# </details>
#
# ## Further reading
#
# [Meinshausen (2006)](bibliography.md) is the source for the forest weights, and
# [Chen and Guestrin (2016)](bibliography.md) for Newton's step in a leaf. NGBoost, by
# [Duan and others (2020)](bibliography.md), also boosts the parameters of a distribution.
# [Smyth and Wolpert (1999)](bibliography.md) stack density estimators as we did.

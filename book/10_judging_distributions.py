# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10. Judging a distribution
#
# A model says that a diamond will probably cost between 3,000 and 8,000 dollars. The
# diamond costs 8,500. Was the model wrong?
#
# One diamond cannot tell us, because unlikely things should sometimes happen. And we
# cannot compare the predicted distribution with the true one, because each row of a
# table shows us only one target. Yet from many such rows we can answer two questions.
# Which of two models is better? And can we believe a model when it says "90%"?
#
# **In this chapter you will**
#
# - see the root mean squared error choose the wrong model;
# - derive two scores under which the true distribution does best;
# - diagnose a model that is too narrow, too wide or biased;
# - build regions that hold the target 90% of the time, even when the model is wrong;
# - score a prediction of several targets at once;
# - use these tools to choose and check a model of real prices.

# %% tags=["parameters"]
seed = 0
n_train = 500
n_calibration = 2000
n_test = 10_000

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import norm
from threadpoolctl import threadpool_limits

from helpers import (
    ConformalRegions,
    Mixture,
    PlainMDN,
    coverage,
    log_likelihood_scorer,
    log_score,
    plots,
)
from helpers.datasets import inverse_sine_density, load_table, make_inverse_sine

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
# ## RMSE picks the wrong model
#
# We compare two models on the sine toy, where we know the truth. The first is the
# mixture density network (MDN) of [chapter 7](07_training.ipynb), with three
# components.
#
# The second model is the best that least squares could ever give: the *true*
# conditional mean. To make it a distribution we add the usual **error bar**. This is a
# Gaussian whose width is the standard deviation of the residuals, the same at every
# $x$.

# %%
X, t = make_inverse_sine(n_train, random_state=rng)
X_test, t_test = make_inverse_sine(n_test, random_state=rng)
mdn = PlainMDN(3, hidden_layer_sizes=[16], n_steps=1000, random_state=seed).fit(X, t)

x_grid, t_grid = np.linspace(-0.09, 1.09, 237), np.linspace(-0.5, 1.5, 2001)
truth = inverse_sine_density(*np.meshgrid(x_grid, t_grid, indexing="ij"))
true_mean = truth @ t_grid / truth.sum(axis=1)
typical_residual = np.std(t - np.interp(X[:, 0], x_grid, true_mean))


def error_bar(X):
    mu = np.interp(X, x_grid, true_mean)
    return Mixture(np.ones_like(mu), mu, np.full_like(mu, typical_residual))


# %% [markdown]
# First we judge them in the usual way, by the root mean squared error (RMSE) of their
# means on the test rows.

# %% tags=["nbval-ignore-output"]
models = {"Error bar": error_bar, "MDN": mdn.predict_distribution}
predicted = {name: model(X_test) for name, model in models.items()}
rmse = {n: np.sqrt(np.mean((d.mean() - t_test) ** 2)) for n, d in predicted.items()}
for name, value in rmse.items():
    print(f"{name:>9}: RMSE {value:.4f}")

# %% tags=["remove-cell"]
assert rmse["Error bar"] < rmse["MDN"] < 1.08 * rmse["Error bar"], CHANGED


# %% tags=["hide-input"] mystnb={"image": {"alt": "Two maps of predicted density, with the true S-shaped band outlined in black. The error bar is a broad, pale ribbon that spills far outside the S. The MDN's density fills the S and little else. The vermilion mean curves in the two panels follow a similar course."}}
def outline_truth(ax):
    ax.contour(x_grid, t_grid, truth.T > 0, [0.5], colors=plots.TRUTH, linewidths=0.9)
    ax.set(xlabel="$x$", ylabel="$t$", xlim=(-0.09, 1.09), ylim=(-0.15, 1.15))
    ax.label_outer()


fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.5), sharey=True)
for ax, (name, model) in zip(axes, models.items()):
    d = model(x_grid[:, None])
    plots.plot_density(x_grid, t_grid[::4], d, vmax=15, ax=ax)
    ax.plot(x_grid, d.mean(), color=plots.MEAN)
    outline_truth(ax)
    ax.set_title(f"{name}: RMSE {rmse[name]:.3f}")
plt.show()

# %% [markdown]
# **Figure 10.1.** The two densities (blue), their means (vermilion), and the edge of
# the true density (black). The error bar gives much of its probability to targets that
# cannot occur. Even so, it has the lower RMSE.
#
# RMSE depends only on the vermilion curve, and [chapter 1](01_conditional_mean.ipynb)
# proved that no curve does better than the conditional mean. We could make the error
# bar a thousand times as wide, and it would still win. We need a score that depends on
# the whole distribution.
#
# ## Scores that reward the truth
#
# Fix one input, so that we can leave $x$ out of the formulas. Let $p$ be the true
# density of the target, and let $\hat p$ be the model's density. A **score** is a
# penalty that is computed from $\hat p$ and the observed target $t$. Lower is better.
#
# What should we require of a score? Imagine averaging it over many targets drawn from
# $p$. The score is **proper** if no model has a lower average than the truth,
# $\hat p = p$. It is **strictly proper** if every other model has a higher average. The
# squared error of the mean is proper, but not strictly proper, because any density with
# the right mean does as well as the truth.
#
# ### The log score
#
# The **log score** is our training loss, $-\ln \hat p(t)$, averaged over test rows. To
# show that it is strictly proper, we subtract the truth's average score from the
# model's. This difference is called the **Kullback–Leibler divergence**:
#
# $$
# D = -\int p(t) \ln \frac{\hat p(t)}{p(t)} \, dt .
# $$
#
# The integral covers the targets that can occur, where $p(t) > 0$. We must show that
# $D$ is never negative. The curve $\ln a$ lies below its tangent at $a = 1$, which is
# the line $a - 1$. So $-\ln a \ge 1 - a$ for every positive $a$. Put $a = \hat p / p$,
# multiply by $p$, and integrate:
#
# $$
# D \ge \int p \, dt - \int \hat p \, dt \ge 0 . \tag{10.1}
# $$
#
# The last step holds because the first integral is 1, and the second is at most 1: the
# model may put some probability where $p = 0$. The curve touches its tangent only at
# $a = 1$, so $D = 0$ only when $\hat p = p$. This result is known as **Gibbs'
# inequality**. It holds at every input, so it also holds on average over the inputs.
#
# As an example, take the mixture that we placed by eye in Figure 5.1, at $x = 0.35$.
# The true density there is two flat blocks, which two Gaussians cannot match exactly.
# The divergence says how many nats this costs.

# %%
example = Mixture([[0.3, 0.7]], [[0.13, 0.65]], [[0.03, 0.06]])
p, p_hat = inverse_sine_density(0.35, t_grid), example.pdf_grid(t_grid)[0]
divergence = np.average(np.log(p[p > 0] / p_hat[p > 0]), weights=p[p > 0])
print(f"Divergence: {divergence:.2f} nats")

# %% tags=["remove-cell"]
assert abs(divergence - 0.19) < 0.02, CHANGED

# %% [markdown]
# ### The continuous ranked probability score
#
# Our second score uses the model's cumulative distribution function (CDF). This is
# $\hat F(v)$, the model's probability that the target is at most some threshold $v$.
#
# After we have seen the target $t$, we know whether it was at most $v$. Let $I(v)$ be 1
# if $t \le v$, and 0 otherwise. The **continuous ranked probability score** (CRPS) is
# the squared difference between $\hat F$ and $I$, integrated over all thresholds:
#
# $$
# \int \bigl(\hat F(v) - I(v)\bigr)^2 \, dv. \tag{10.2}
# $$
#
# We compute it for the same mixture and a target of 0.7, taking the integral on a grid.

# %%
target = 0.7
v = np.linspace(-0.1, 1.1, 12_001)
F = example[np.zeros(len(v), int)].cdf(v)  # One copy of the row for each threshold.
step = v >= target
by_integral = np.trapezoid((F - step) ** 2, v)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Top: a blue distribution function climbs from 0 to 1 in two rises, with a shelf at 0.3 between them. A black step jumps from 0 to 1 at the target, 0.7. Bottom: their squared difference is shaded. It is a long low shelf followed by a sharp peak at the target."}}
fig, (top, bottom) = plt.subplots(2, sharex=True, height_ratios=[3, 2])
top.plot(v, F, color=plots.MIXTURE, label=r"model, $\hat F(v)$")
top.plot(v, step, color=plots.TRUTH, lw=1.2, label="observed, $I(v)$")
top.set(ylabel="probability")
top.legend(loc="upper left")
bottom.fill_between(v, (F - step) ** 2, color=plots.MIXTURE, alpha=0.4, lw=0)
bottom.text(0.38, 0.2, f"area = CRPS = {by_integral:.3f}", ha="center")
bottom.set(
    xlabel="threshold $v$", ylabel="$(\\hat F - I)^2$", xlim=(0, 1), ylim=(0, None)
)
plt.show()

# %% [markdown]
# **Figure 10.2.** The CRPS is the shaded area. The long flat part comes from the
# mixture's peak at 0.13, which is far from the target. If that peak were further away,
# the flat part would be longer and the score would be worse.
#
# Why is the CRPS strictly proper? At each threshold, the integrand of (10.2) is the
# squared error of $\hat F(v)$ as a prediction of $I(v)$. By chapter 1, the average
# squared error is least at the mean of $I(v)$, and nowhere else. That mean is the true
# probability that $t \le v$. So the true CDF is the best prediction at every threshold.
#
# ### The CRPS as a distance
#
# The CRPS has a second form, which is easier to interpret. Draw two values $T$ and $T'$
# independently from the model. A threshold $v$ lies between two numbers when exactly
# one of them is at most $v$. So $v$ lies
#
# - between $T$ and $t$ with probability $P_1 = \hat F (1 - I) + (1 - \hat F) I$;
# - between $T$ and $T'$ with probability $P_2 = 2 \hat F (1 - \hat F)$.
#
# As $I$ is 0 or 1, we have $I = I^2$. Multiplying out then gives the integrand of
# (10.2):
#
# $$
# \begin{aligned}
# P_1 - \tfrac12 P_2 &= \hat F^2 - 2 \hat F I + I \cr
# &= (\hat F - I)^2 .
# \end{aligned}
# $$
#
# Now integrate over $v$. The thresholds between two numbers form an interval, whose
# length is the distance between those numbers. So the integral of $P_1$ is the average
# distance from $T$ to $t$, and the integral of $P_2$ is the average distance from $T$
# to $T'$. With angle brackets for an average over the draws,
#
# $$
# \begin{aligned}
# \mathrm{CRPS} = {} & \langle |T - t| \rangle \cr
# & - \tfrac12 \langle |T - T'| \rangle .
# \end{aligned} \tag{10.3}
# $$
#
# Both terms are distances, so the CRPS has the same units as the target. If a model
# predicts a single value, then $T = T'$ and the second term is zero. The CRPS is then
# the ordinary absolute error.
#
# For a Gaussian mixture we can find both averages exactly. Let $A(\mu, \sigma)$ be the
# average absolute value of a Gaussian variable with mean $\mu$ and standard deviation
# $\sigma$. With $\Phi$ for the CDF of the standard Gaussian, Exercise 10.1 shows that
#
# $$
# \begin{aligned}
# A(\mu, \sigma) = {} & \mu \bigl(2 \Phi(\mu / \sigma) - 1\bigr) \cr
# & + \sigma \sqrt{2 / \pi} \, e^{-\mu^2 / 2\sigma^2}.
# \end{aligned}
# $$
#
# With probability $\alpha_i$, the draw $T$ comes from component $i$. Then $T - t$ is
# Gaussian, with mean $\mu_i - t$ and standard deviation $\sigma_i$. With probability
# $\alpha_i \alpha_j$, the two draws come from components $i$ and $j$. Then $T - T'$ is
# Gaussian too. Its mean is $\mu_{ij} = \mu_i - \mu_j$, and its variance is
# $\sigma_{ij}^2 = \sigma_i^2 + \sigma_j^2$, because the variances of independent
# variables add. Putting these into (10.3), the CRPS of a mixture is
#
# $$
# \begin{aligned}
# & \sum_i \alpha_i A(\mu_i - t, \sigma_i) \cr
# & - \tfrac12 \sum_{i, j} \alpha_i \alpha_j A(\mu_{ij}, \sigma_{ij}).
# \end{aligned} \tag{10.4}
# $$


# %%
def A(mu, sigma):
    return mu * (2 * norm.cdf(mu / sigma) - 1) + 2 * sigma * norm.pdf(mu / sigma)


def crps(d, t):
    """Equation (10.4) for each row of a Mixture."""
    alpha, mu, sigma = d.weights, d.means, d.scales
    error = (alpha * A(mu - t[:, None], sigma)).sum(axis=1)
    pairs = A(mu[:, :, None] - mu[:, None], np.hypot(sigma[:, :, None], sigma[:, None]))
    return error - 0.5 * np.einsum("ni,nj,nij->n", alpha, alpha, pairs)


# %% [markdown]
# We now have three ways to compute one number: the integral (10.2), the random draws of
# (10.3), and the formula (10.4). We check them against the package's `Mixture.crps`.

# %%
T, T_prime = example.sample(2_000_000, random_state=rng).reshape(2, -1)
by_draws = abs(T - target).mean() - 0.5 * abs(T - T_prime).mean()
by_formula = crps(example, np.array([target])).item()
print(f"integral {by_integral:.3f}, draws {by_draws:.3f}, formula {by_formula:.3f}")
print(f"Mixture.crps {example.crps(target).item():.3f}")

# %% tags=["remove-cell"]
assert np.allclose([by_integral, by_draws], by_formula, atol=1e-3), CHANGED
assert np.allclose(crps(predicted["MDN"], t_test), predicted["MDN"].crps(t_test)), (
    CHANGED
)

# %% [markdown]
# Both of the new scores prefer the MDN to the error bar.

# %% tags=["nbval-ignore-output"]
scores = {
    n: (log_score(d, t_test), d.crps(t_test).mean()) for n, d in predicted.items()
}
for name, (nats, distance) in scores.items():
    print(f"{name:>9}: log score {nats:.2f}, CRPS {distance:.3f}")

# %% tags=["remove-cell"]
assert all(np.subtract(scores["Error bar"], scores["MDN"]) > [0.6, 0.006]), CHANGED

# %% [markdown]
# ### Where the two scores differ
#
# Both scores agree that the truth is best, but they can rank two wrong models
# differently. The log score depends only on the density at the target. The CRPS depends
# on how far all the probability lies from the target.
#
# Two experiments on a single row show the difference. In the first, the model is a
# standard Gaussian, and we move the target away from its centre. In the second, the
# target stays at the centre. We give a tenth of the probability to a second component
# that is centred exactly on the target, and we shrink its width.

# %%
ones = np.ones((101, 1))
far_out, widths = np.linspace(0, 10, 101), np.geomspace(1, 1e-8, 101)
gaussian = Mixture(ones, 0 * ones, ones)
collapsing = Mixture(ones * [0.9, 0.1], ones * [0, 0], np.c_[ones, widths])

# %% tags=["remove-cell"]
assert round(gaussian.logpdf(10)[0]) == -51, CHANGED
assert gaussian.crps(10)[0].round(1) == 9.4, CHANGED
assert collapsing.logpdf(0)[-1] > 15 and np.ptp(collapsing.crps(0)) < 0.05, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Four small line plots. Left column: as the target moves from 0 to 10 widths out, the log score curves up to 51 while the CRPS rises in a straight line to 9.4. Right column: as a component narrows from 1 to a hundred-millionth, the log score falls steadily to minus 15 while the CRPS dips slightly and levels off."}}
fig, axes = plt.subplots(2, 2, figsize=(7.0, 4.2), sharex="col")
for (top, bottom), along, d, where in zip(
    axes.T, [far_out, widths], [gaussian, collapsing], [far_out, 0]
):
    top.plot(along, -d.logpdf(where), color=plots.MIXTURE)
    bottom.plot(along, d.crps(where), color=plots.MIXTURE)
axes[0, 0].set(title="A distant target", ylabel="log score")
axes[1, 0].set(xlabel="widths from the centre", ylabel="CRPS")
axes[0, 1].set(title="A narrow component on the target")
axes[1, 1].set(
    xlabel="width of the component", xscale="log", xlim=(1, 1e-8), ylim=(0, 0.3)
)
plt.show()

# %% [markdown]
# **Figure 10.3.** One row can move the log score a long way in either direction. The
# CRPS grows only in proportion to the distance, and the narrow component lowers it only
# a little.
#
# A target ten widths from the centre costs 51 nats, so one mistyped row can decide a
# comparison by log score. In the other direction, a component that collapses onto the
# target lowers the log score without limit. A model cannot gain from this when the
# targets are continuous, because no new target lands exactly on the component. But it
# can gain when the targets are rounded or tied, as in
# [chapter 9](09_when_training_fails.ipynb).
#
# So report both scores. When they disagree, look at the rows with the highest and the
# lowest log scores.
#
# ## Can the probabilities be believed?
#
# A score tells us which model is better, but not what is wrong with a model. To learn
# that, we ask where each target fell within its own predicted distribution:
#
# $$
# u = \hat F(t \mid x). \tag{10.5}
# $$
#
# This number is the **probability integral transform**, or PIT. If $u = 0.97$, the
# model gave a 97% chance to targets smaller than the one that we observed.
#
# How is $u$ distributed if the model is right? Take any $b$ between 0 and 1, and let
# $t_b$ be the model's $b$-quantile, so that $\hat F(t_b) = b$. There is exactly one
# such point, because the CDF of a Gaussian mixture is continuous and always rising. For
# the same reason, $u \le b$ exactly when $t \le t_b$. With $P$ for the true
# probability,
#
# $$
# \begin{aligned}
# P(u \le b) &= P(t \le t_b) \cr
# &= \hat F(t_b) = b.
# \end{aligned} \tag{10.6}
# $$
#
# The second line uses our assumption that $\hat F$ is the true CDF. Equation (10.6)
# says that $u$ is uniform between 0 and 1, *whatever the input*. We can therefore put
# the PITs of all the test rows into one histogram, and it should be flat. A model with
# a flat histogram is called **calibrated**. Here are three models that are not
# calibrated, for targets drawn from a standard Gaussian.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three columns, each with a blue model density against the black truth above, and a PIT histogram below. A model that is too narrow gives a U. One that is too wide gives a hump. One shifted to the right gives a slope that falls from left to right."}}
faults = {"Too narrow": (0, 0.6), "Too wide": (0, 1.7), "Biased high": (0.7, 1)}
draws, along = rng.normal(size=5000), np.linspace(-4, 4, 300)
column = np.ones((len(draws), 1))
fig, axes = plt.subplots(2, 3, figsize=(7.4, 4.0), sharey="row")
for (top, bottom), (name, (mu, sigma)) in zip(axes.T, faults.items()):
    top.plot(along, norm.pdf(along), color=plots.TRUTH, lw=1.2, label="truth")
    top.plot(along, norm.pdf(along, mu, sigma), color=plots.MIXTURE, label="model")
    top.set(title=name, xlabel="$t$")
    plots.plot_pit(Mixture(column, mu * column, sigma * column), draws, ax=bottom)
    bottom.set(ylabel="", ylim=(0, 3.1))
plt.setp(axes[:, 0], ylabel="density")
fig.legend(*top.get_legend_handles_labels(), loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 10.4.** Each fault has its own shape. If the model is too narrow, too many
# targets land in its tails, and the histogram is a U. If it is too wide, the histogram
# has a hump. If it predicts too high, most PITs are low. For a calibrated model, each
# bar would lie in the grey band 95 times in 100.
#
# Is a calibrated model a good model? To find out, we add an **unconditional** model,
# which ignores $x$. Over all the rows together, the toy's targets are uniform between 0
# and 1. So this model always predicts that uniform distribution, which we build from a
# hundred narrow components.

# %%
every_row = np.ones((n_test, 100))
centres = np.linspace(0.005, 0.995, 100)
predicted["Unconditional"] = Mixture(
    every_row / 100, every_row * centres, every_row * 0.005
)

# %% tags=["remove-cell"]
bars = {n: np.histogram(d.cdf(t_test), 10, (0, 1))[0] for n, d in predicted.items()}
assert min(bars, key=lambda name: bars[name].std()) == "Unconditional", CHANGED
assert (
    max(predicted, key=lambda name: log_score(predicted[name], t_test))
    == "Unconditional"
), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three PIT histograms, each titled with its log score. The error bar's is a W, high in the middle and at both ends. The MDN's is more level, though most bars lie outside the grey band. The unconditional model's is flat."}}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 2.9), sharey=True)
for ax, (name, d) in zip(axes, predicted.items()):
    plots.plot_pit(d, t_test, ax=ax)
    ax.set_title(f"{name}\nlog score {log_score(d, t_test):.2f}".replace("-", "−"))
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 10.5.** The unconditional model has the flattest histogram, and the worst log
# score. The error bar is too wide for some inputs and too narrow for others, so it
# shows a hump and a U together. The MDN is closer to flat, though with this many rows
# we can see that it is not calibrated either.
#
# So calibration is not enough. We also want a model to be **sharp**, which means that
# its probability is concentrated in a small range of targets. A strictly proper score
# rewards both qualities. Use a score to choose a model, and use the PIT histogram to
# find its faults.
#
# ## Regions and their coverage
#
# People often want a range of likely targets in place of a density. We choose a
# **level** $\gamma$, such as 0.9, and report a region that holds that share of the
# model's probability. The **coverage** is the share of the observed targets that fall
# inside their regions. It should be close to the level. There are two usual kinds of
# region.
#
# - The **central interval** is the usual **prediction interval**. It leaves out the
#   same probability on each side. At a level of 0.9 it runs from the 5% quantile to the
#   95% quantile.
# - The **highest-density region** (HDR) holds every $t$ whose density is above some
#   cut-off. The cut-off is chosen so that the region has probability $\gamma$. An HDR
#   may have several pieces.
#
# The HDR is the shortest region of its level. To see why, remove a part of it, and add
# a part outside it with the same probability. The density outside is lower, so the part
# that we add must be longer than the part that we removed.


# %% tags=["nbval-ignore-output"]
def regions_of(d, kind, level=0.9):
    """For each row, an array with one (low, high) pair for each piece."""
    return d.hdr(level) if kind == "hdr" else np.c_[d.interval(level)][:, None]


def mean_length(regions):
    return np.mean([np.diff(pieces).sum() for pieces in regions])


length, covers = {}, {}
for kind in ("central", "hdr"):
    covers[kind] = coverage(predicted["MDN"], t_test, 0.9, region=kind)
    length[kind] = mean_length(regions_of(predicted["MDN"][:1000], kind))
    print(f"{kind:>7}: covers {covers[kind]:.0%}, mean length {length[kind]:.2f}")

# %% tags=["remove-cell"]
assert all(abs(share - 0.9) < 0.05 for share in covers.values()), CHANGED
assert 0.55 < length["hdr"] / length["central"] < 0.78, CHANGED


# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels with the true S outlined in black. The central intervals form one blue band that fills in the empty bends of the S. The highest-density regions follow the S and leave its bends white."}}
def draw_regions(regions, title, ax):
    for x, pieces in zip(x_grid, regions):
        low, high = pieces.T
        ax.bar(x, high - low, x_grid[1] - x_grid[0], low, color="#7fb8d8", aa=False)
    outline_truth(ax)
    ax.set_title(title)


on_grid = mdn.predict_distribution(x_grid[:, None])
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.5), sharey=True)
draw_regions(regions_of(on_grid, "central"), "Central intervals", axes[0])
draw_regions(regions_of(on_grid, "hdr"), "Highest-density regions", axes[1])
plt.show()

# %% [markdown]
# **Figure 10.6.** Two kinds of 90% region from the same MDN, with the edge of the true
# density in black. A central interval has to include the gap between two branches. The
# HDRs leave the gap out, so they are much shorter, with similar coverage.
#
# ## A guarantee from ranks
#
# A region's level is only what the model believes. If the model is wrong, the coverage
# can be very different. **Split conformal prediction**, due to
# [Papadopoulos and others (2002)](bibliography.md), gives the right coverage anyway.
#
# ### From absolute residuals
#
# Take any model that predicts one number, $f(x)$. How large a margin on each side of it
# will cover 90% of the targets?
#
# **Step 1: measure how badly each target fits.** Take $n$ **calibration rows**, which
# played no part in fitting the model. For each, find the absolute residual,
# $r = |t - f(x)|$. This $r$ is called the row's **nonconformity score**.
#
# **Step 2: rank a new row among them.** A new row also has a nonconformity score, which
# we do not know yet. Assume that all $n + 1$ rows are **exchangeable**, which means
# that every order of them is equally likely. This is true when they are drawn
# independently from one distribution. The model is fixed, and it treats all the rows
# alike. So if we sort the $n + 1$ values of $r$, the new row's value is equally likely
# to be in any of the $n + 1$ places.
#
# **Step 3: choose the region.** Let $r_{(k)}$ be the $k$-th smallest value among the
# calibration rows. Give the new row every target whose score would be at most
# $r_{(k)}$, which is the interval $f(x) \pm r_{(k)}$. It holds the new target exactly
# when the new row takes one of the first $k$ places. Therefore
#
# $$
# P(\text{covered}) = \frac{k}{n + 1}. \tag{10.7}
# $$
#
# If some values of $r$ are equal, the probability can only be higher. To make it at
# least $\gamma$, we take $k$ to be $(n + 1)\gamma$, rounded up. We never assumed that
# the model is good. We try it on the error bar's mean.


# %%
def conformal_cutoff(r, level=0.9):
    k = int(np.ceil((len(r) + 1) * level))
    return np.sort(r)[k - 1]


X_cal, t_cal = make_inverse_sine(n_calibration, random_state=rng)
margin = conformal_cutoff(abs(t_cal - error_bar(X_cal).mean()))


def from_residuals(X):
    f = error_bar(X).mean()
    return np.c_[f - margin, f + margin][:, None]


def holds(regions, t):
    return np.array(
        [((r[:, 0] <= y) & (y <= r[:, 1])).any() for r, y in zip(regions, t)]
    )


print(f"± {margin:.2f} covers {holds(from_residuals(X_test), t_test).mean():.0%}")

# %% tags=["remove-cell"]
by_helpers = ConformalRegions(0.9, region="central").fit(error_bar(X_cal), t_cal)
assert np.allclose(
    by_helpers.predict(error_bar(X_test[:50])), from_residuals(X_test[:50]), atol=1e-5
), CHANGED

# %% [markdown]
# ### From quantiles
#
# That interval has the same length at every input, however easy or hard. But Steps 2
# and 3 never used the formula for $r$, so we may choose a better one. Suppose that a
# model predicts the 5% and 95% quantiles, $L(x)$ and $U(x)$. Score a target by how far
# it lies outside them:
#
# $$
# r = \max\bigl(L(x) - t, \; t - U(x)\bigr). \tag{10.8}
# $$
#
# The score is at most $r_{(k)}$ when both terms are, so the interval runs from
# $L(x) - r_{(k)}$ to $U(x) + r_{(k)}$. A target between the quantiles has a negative
# score, so intervals that are too wide will shrink. This is **conformalised quantile
# regression** ([Romano, Patterson and Candès (2019)](bibliography.md)). To give it
# something to correct, we make our MDN overconfident by halving every width.


# %% tags=["nbval-ignore-output"]
def overconfident(X):
    d = mdn.predict_distribution(X)
    return Mixture(d.weights, d.means, d.scales / 2)


L, U = overconfident(X_cal).interval(0.9)
widening = conformal_cutoff(np.maximum(L - t_cal, t_cal - U))  # (10.8)


def from_quantiles(X):
    L, U = overconfident(X).interval(0.9)
    return np.c_[L - widening, U + widening][:, None]


before = coverage(overconfident(X_test), t_test, 0.9, region="central")
after = holds(from_quantiles(X_test), t_test).mean()
print(f"Moving each end out by {widening:.3f} takes {before:.0%} to {after:.0%}")

# %% tags=["remove-cell"]
assert before < 0.8 and abs(after - 0.9) < 0.025, CHANGED

# %% [markdown]
# ### From the whole distribution
#
# An interval still has to include the gaps. With a density, we can let $r$ be the
# lowest level at which the model's region holds the target. Step 3 then asks the model
# for its region of level $r_{(k)}$.
#
# A central interval of level $\gamma$ holds the targets whose PIT $u$ is within
# $\gamma / 2$ of one half. So for central intervals $r = |2u - 1|$, as in
# [Chernozhukov, Wüthrich and Zhu (2021)](bibliography.md). For an HDR, $r$ is the
# model's probability of all the values that have a higher density than the target, as
# in [Izbicki, Shimizu and Stern (2022)](bibliography.md). We compute it on a grid, and
# check the result against the package's `ConformalRegions`.


# %% tags=["nbval-ignore-output"]
def nonconformity(d, t, kind):
    if kind == "central":
        return abs(2 * d.cdf(t) - 1)
    density = d.pdf_grid(t_grid)
    return 1 - np.trapezoid(density * (density < d.pdf(t)[:, None]), t_grid)


ours, theirs = {}, {}
for kind in ("central", "hdr"):
    ours[kind] = conformal_cutoff(nonconformity(overconfident(X_cal), t_cal, kind))
    conformal = ConformalRegions(0.9, region=kind).fit(overconfident(X_cal), t_cal)
    theirs[kind] = conformal.model_level_
    print(f"{kind:>7}: ask for {ours[kind]:.3f} (helpers: {theirs[kind]:.3f})")

# %% tags=["remove-cell"]
assert abs(ours["central"] - theirs["central"]) < 1e-7, CHANGED
assert abs(ours["hdr"] - theirs["hdr"]) < 1e-3 and ours["hdr"] > 0.95, CHANGED

# %% [markdown]
# So to cover 90%, we must ask this model for far more. Here are the three methods side
# by side, with their coverage in two groups of rows: the *ends*, where $x$ is below 0.2
# or above 0.8, and the *bend*, from 0.3 to 0.4.

# %% tags=["nbval-ignore-output"]
methods = {
    "Residuals": from_residuals,
    "Quantiles": from_quantiles,
    "HDR levels": lambda X: conformal.predict(overconfident(X)),
}
at_ends, at_bend = abs(X_test[:, 0] - 0.5) > 0.3, abs(X_test[:, 0] - 0.35) < 0.05
table = pd.DataFrame(columns=["length", "all rows", "ends", "bend"], dtype=float)
for name, method in methods.items():
    regions = method(X_test)
    inside = holds(regions, t_test)
    shares = [inside.mean(), inside[at_ends].mean(), inside[at_bend].mean()]
    table.loc[name] = [mean_length(regions), *shares]
print(table.round(2))

# %% tags=["remove-cell"]
assert (abs(table["all rows"] - 0.9) < 0.025).all(), CHANGED
assert (np.diff(table["length"]) < -0.05).all(), CHANGED
assert table.loc["Residuals", "ends"] == 1, CHANGED
assert table.loc["Residuals", "bend"] < 0.87, CHANGED
assert not conformal.contains(overconfident([[0.35]]), [0.3])[0], CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three panels with the true S outlined in black. From residuals, the blue region is a band of constant height that spills far outside the S at both ends. From quantiles, it is narrow at the ends and fills in the bends of the S. From HDR levels, it follows the S, apart from a few thin spurs, and leaves the bends empty."}}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 2.9), sharey=True)
for ax, (name, method) in zip(axes, methods.items()):
    draw_regions(method(x_grid[:, None]), name, ax)
plt.show()

# %% [markdown]
# **Figure 10.7.** All three kinds of region cover about 90% of the targets. The ranks
# guarantee the coverage, but the score decides the shape, and each region is shorter on
# average than the one to its left. Only the regions are corrected: the model's density
# is as wrong as before.
#
# ### What the guarantee does not say
#
# Equation (10.7) promises **marginal coverage**. This is an average over all new rows,
# and also over all the calibration sets that we might have drawn (Exercise 10.3). It
# does not promise **conditional coverage**, which would be 90% at each input. In the
# table, the intervals from residuals cover every target at the ends, where prediction
# is easy, and too few at the bend. So check the coverage within each group of rows that
# matters to you (Exercise 10.4).
#
# The guarantee also needs exchangeable rows. Next year's prices, for example, are not
# exchangeable with this year's. [Chapter 14](14_decisions.ipynb) deals with that case.
#
# ## Several targets at once
#
# A target may be a vector, such as the demand on seven days. The log score still
# applies, but some models give us only draws, and no density. A CRPS for each entry is
# not enough, since it cannot see whether the entries rise and fall together.
#
# So look along other directions too. For a unit vector $w$, the projection $w \cdot t$
# is one number, and (10.3) gives its CRPS:
#
# $$
# \langle |w \cdot (T - t)| \rangle - \tfrac12 \langle |w \cdot (T - T')| \rangle .
# $$
#
# Now average over all directions. For any vector $a$, we have
# $|w \cdot a| = \lVert a \rVert \, |\cos \theta|$, where $\theta$ is the angle between
# the two. No direction is favoured, so the average of $|\cos \theta|$ is the same for
# every $a$. In a plane it is $2 / \pi$. Divide by this constant, and what remains is
# (10.3) with lengths in place of absolute values. It is called the **energy score**:
#
# $$
# \begin{aligned}
# \mathrm{ES} = {} & \langle \lVert T - t \rVert \rangle \cr
# & - \tfrac12 \langle \lVert T - T' \rVert \rangle .
# \end{aligned} \tag{10.9}
# $$
#
# The truth has the best CRPS in every direction, so the energy score is proper. A model
# can tie only by getting every projection right. The projections determine a
# distribution (a theorem of Cramér and Wold), so the score is strictly proper. A length
# mixes the entries, so give them comparable units first.
#
# In our test, the truth has two peaks, at $(1, 1)$ and $(-1, -1)$. A rival model treats
# the entries as independent, and so adds peaks at $(1, -1)$ and $(-1, 1)$. Both give
# each entry the same distribution, and hence the same CRPS.


# %%
def energy_score(T, t):
    """Equation (10.9). The first axis of T counts draws, and the last counts entries."""
    T_prime = np.roll(T, 1, axis=0)  # Pair each draw with another.
    distances = (
        np.linalg.norm(T - t, axis=-1) - np.linalg.norm(T - T_prime, axis=-1) / 2
    )
    return distances.mean(axis=0)


def with_peaks(mu, n):
    """n copies of a mixture with equal weights, and widths of 0.3."""
    ones = np.ones((n, len(mu)))
    return Mixture(ones / len(mu), np.repeat([mu], n, axis=0), 0.3 * ones)


# %% [markdown]
# We score both on 2,000 targets from the truth. As a check on the derivation, we also
# average the exact CRPS (10.4) over 18 directions, and divide by $2 / \pi$.

# %%
corners = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]])
pairs = with_peaks(corners[:2], 2000).sample(1, random_state=rng)[0]
directions = [[np.cos(a), np.sin(a)] for a in np.radians(range(0, 180, 10))]
energies = {}
for name, mu in [("truth", corners[:2]), ("independent", corners)]:
    T = with_peaks(mu, 2000).sample(500, random_state=rng)
    projected = [crps(with_peaks(mu @ w, 2000), pairs @ w) for w in directions]
    energies[name] = energy_score(T, pairs).mean(), np.mean(projected) / (2 / np.pi)
    print(
        "{:>11}: {:.2f} from draws, {:.2f} from projections".format(
            name, *energies[name]
        )
    )

# %% tags=["remove-cell"]
assert all(abs(a - b) < 0.01 for a, b in energies.values()), CHANGED
assert energies["truth"][0] + 0.05 < energies["independent"][0], CHANGED

# %% [markdown]
# The two calculations agree, and the truth wins.
#
# ## Choosing a model for real prices
#
# Now we return to the diamonds (see the [data credits](data.md)), and predict the price
# from the number of carats alone. We need three separate sets of rows. The first is for
# fitting and choosing a model, the second is for conformal prediction, and the third is
# for the final test.

# %%
diamonds, price = load_table("diamonds")
carat, price = diamonds[["carat"]].to_numpy(), price.to_numpy()
train, cal, test = np.split(rng.permutation(len(price))[:10_000], [3000, 5000])

# %% [markdown]
# How many components do the prices need? `GridSearchCV` tries each number by
# cross-validation within the training rows. By default it would compare them by $R^2$,
# which depends only on the mean. So we pass `log_likelihood_scorer`. This is the log
# score with its sign changed, because scikit-learn looks for the highest value.

# %% tags=["nbval-ignore-output"]
from sklearn.model_selection import GridSearchCV

sizes = [1, 2, 3, 5, 8]
single = PlainMDN(1, [8], n_steps=300, learning_rate=0.03, random_state=seed)
search = GridSearchCV(
    single, {"n_components": sizes}, scoring=log_likelihood_scorer, cv=3
).fit(carat[train], price[train])
cv_scores = -search.cv_results_["mean_test_score"]
print("Chosen:", search.best_params_)

# %% tags=["remove-cell"]
assert cv_scores.argmax() == 0, CHANGED
assert cv_scores[0] - cv_scores[2] > 0.5 * np.ptp(cv_scores) > 0.01, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Cross-validated log score against the number of components, from 1 to 8. The line falls steeply from one component to three, and is then nearly level."}}
fig, ax = plt.subplots(figsize=(6.4, 3.0))
ax.plot(sizes, cv_scores, "o-", color=plots.MIXTURE)
ax.set(xlabel="components $m$", ylabel="log score (nats)", xticks=sizes)
plt.show()

# %% [markdown]
# **Figure 10.8.** The log score of the diamonds' prices in cross-validation. One
# Gaussian is the worst choice, and the second and third components bring most of the
# gain.
#
# Among the larger mixtures the differences are small, and the winner can change with
# the seed. So do not read the chosen $m$ as the number of kinds of diamond.
#
# ### Is the difference real?
#
# The search has refitted its winner on all the training rows. Is this model really
# better than one Gaussian, or was it lucky? We now use the test rows, and score both
# models on each row. The mean of the $n$ differences is the gain. If the rows are
# independent, its **standard error** is the standard deviation of the differences,
# divided by $\sqrt{n}$. This is a **paired comparison**, and a gain of more than two
# standard errors is unlikely to come from the luck of the test rows.

# %% tags=["nbval-ignore-output"]
single.fit(carat[train], price[train])
predict = search.best_estimator_.predict_distribution
d, actual = predict(carat[test]), price[test]
gains = d.logpdf(actual) - single.predict_distribution(carat[test]).logpdf(actual)
standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
print(f"log score {log_score(d, actual):.2f}, CRPS {d.crps(actual).mean():.0f} dollars")
print(f"gain {gains.mean():.3f} nats, with a standard error of {standard_error:.3f}")

# %% tags=["remove-cell"]
assert 3 * standard_error < gains.mean() < 0.2, CHANGED

# %% [markdown]
# The gain is small, but it is several times its standard error. Finally, can we believe
# the chosen model's 90% intervals? We measure their coverage before and after conformal
# prediction.

# %% tags=["nbval-ignore-output"]
price_regions = ConformalRegions(0.9, region="central")
price_regions.fit(predict(carat[cal]), price[cal])

covered = price_regions.contains(d, actual).mean()
print(f"coverage {coverage(d, actual):.1%} as fitted, {covered:.1%} after calibration")
low, high = price_regions.predict(predict([[1.0]]))[0][0]
print(f"One carat: {round(low, -2):,.0f} to {round(high, -2):,.0f} dollars")

# %% tags=["remove-cell"]
assert abs(coverage(d, actual) - 0.9) < 0.04, CHANGED

# %% [markdown]
# The coverage was close to 90% already, so there is little to correct, and an unlucky
# calibration set can even make it worse (Exercise 10.3). We can now answer the opening
# question. About one price in ten falls outside a correct 90% interval, so one
# surprising diamond does not show that the model is wrong.
#
# ## Exercises
#
# ### Exercise 10.1: the CRPS of a Gaussian (hard)
#
# Derive the formula for $A(\mu, \sigma)$. Then find the CRPS of a Gaussian whose target
# lands exactly on its centre. Why is it not zero?

# %% [markdown]
# #### Solution
#
# Write the variable as $Y = \mu + \sigma \epsilon$, where $\epsilon$ is a standard
# Gaussian. For any number, $|Y| = 2 \max(Y, 0) - Y$. Now $Y$ is positive when
# $\epsilon > -\mu / \sigma$, which has probability $\Phi(\mu / \sigma)$. We integrate
# $Y$ times the density of $\epsilon$ over that range, using the fact that
# $\epsilon e^{-\epsilon^2/2}$ is the derivative of $-e^{-\epsilon^2/2}$. The average of
# $\max(Y, 0)$ is then
#
# $$
# \mu \, \Phi(\mu / \sigma) + \frac{\sigma}{\sqrt{2\pi}} e^{-\mu^2 / 2\sigma^2}.
# $$
#
# To get $A$, double this and subtract the average of $Y$, which is $\mu$.
#
# With the target on the centre, (10.4) is $A(0, \sigma) - \frac12 A(0, \sqrt2 \sigma)$,
# which equals $\sigma (\sqrt2 - 1) / \sqrt\pi$. It is not zero, because the model also
# gave probability to values that did not occur.

# %%
print(f"CRPS on the centre, for σ = 1: {A(0, 1) - A(0, 2**0.5) / 2:.3f}")

# %% tags=["remove-cell"]
assert np.isclose(A(0.7, 2), norm(0.7, 2).expect(abs)), CHANGED
assert np.isclose(
    Mixture([[1]], [[5]], [[2]]).crps(5), 2 * (2**0.5 - 1) / np.pi**0.5
), CHANGED

# %% [markdown]
# ### Exercise 10.2: a score that can be cheated (medium)
#
# Why not drop the logarithm, and use $-\hat p(t)$ as the score? Let the targets be
# standard Gaussian, and try models that are centred on 0 and have various widths. Which
# width wins under this score, under the log score, and under the CRPS?

# %% [markdown]
# #### Solution
#
# The average of this score is $-\int p \, \hat p \, dt$. The integral is also the
# average of the true density $p$ over draws from the model. That average is greatest
# when the model puts all its probability where $p$ is highest. So the narrowest model
# wins, and the score is not proper. The other two scores choose the true width, which
# is 1.

# %%
draws, column = rng.normal(size=20_000), np.ones((20_000, 1))
tried = {s: Mixture(column, 0 * column, s * column) for s in (0.25, 0.5, 1, 2)}
rules = {
    "density itself": lambda d: -d.pdf(draws).mean(),
    "log score": lambda d: log_score(d, draws),
    "CRPS": lambda d: d.crps(draws).mean(),
}
winners = {
    name: min(tried, key=lambda s: rule(tried[s])) for name, rule in rules.items()
}
print(winners)

# %% tags=["remove-cell"]
assert list(winners.values()) == [0.25, 1, 1], CHANGED

# %% [markdown]
# ### Exercise 10.3: how many calibration rows? (medium)
#
# What is the smallest number of calibration rows that can guarantee 90% coverage?
# Simulate many calibration sets of 19 rows and of 999 rows, and find how much the
# coverage varies from set to set. Only the ranks matter, so you may draw the
# nonconformity scores uniformly between 0 and 1.

# %% [markdown]
# #### Solution
#
# We need $k \le n$. This means $0.9 (n + 1) \le n$, and so $n \ge 9$.
#
# A new uniform score is at most $r_{(k)}$ with probability $r_{(k)}$, so that number is
# the coverage given by one calibration set. Both sizes give 90% on average. But the
# standard deviation is 6 or 7 percentage points with 19 rows, and about 1 point with
# 999 rows.

# %%
sets = {}
for n in (19, 999):
    sets[n] = [conformal_cutoff(rng.uniform(size=n)) for _ in range(5000)]
    print(f"n = {n}: coverage {np.mean(sets[n]):.2f} ± {np.std(sets[n]):.3f}")

# %% tags=["remove-cell"]
for n, spread in [(19, 0.065), (999, 0.0095)]:
    assert abs(np.mean(sets[n]) - 0.9) < 0.005, CHANGED
    assert abs(np.std(sets[n]) / spread - 1) < 0.07, CHANGED

# %% [markdown]
# ### Exercise 10.4: a promise for each group (easy)
#
# Make the error bar cover 90% of the toy's targets where $x$ is between 0.25 and 0.75,
# and also 90% of the rest.

# %% [markdown]
# #### Solution
#
# Apply conformal prediction to each group separately. The rows within a group are still
# exchangeable, so (10.7) holds for each group. This is called **Mondrian conformal
# prediction**. Its disadvantage is that each group has fewer calibration rows.

# %%
by_group = {}
for name, middle in [("middle", True), ("ends", False)]:
    rows, new = ((abs(x[:, 0] - 0.5) < 0.25) == middle for x in (X_cal, X_test))
    group = ConformalRegions(0.9).fit(error_bar(X_cal[rows]), t_cal[rows])
    by_group[name] = group.contains(error_bar(X_test[new]), t_test[new]).mean()
    print(f"{name}: {by_group[name]:.0%}")

# %% tags=["remove-cell"]
assert all(abs(share - 0.9) < 0.05 for share in by_group.values()), CHANGED

# %% [markdown]
# ### Exercise 10.5: correct the whole distribution (medium)
#
# Conformal prediction corrects one level at a time. Let $G$ be the CDF of a model's
# PITs. Show that $G(\hat F(t \mid x))$ is a calibrated CDF, and try it on the
# overconfident MDN.

# %% [markdown]
# #### Solution
#
# $G$ rises from 0 to 1, so $G(\hat F)$ is a CDF. Its PIT is $G(u)$, and $G$ is the true
# CDF of $u$, so by (10.6) this is uniform. We estimate $G(u)$ as the share of the
# calibration rows whose PIT is below $u$. This **recalibration** applies one correction
# at every input, so it too is right only on average.

# %% tags=["nbval-ignore-output"]
u_cal, u = np.sort(overconfident(X_cal).cdf(t_cal)), overconfident(X_test).cdf(t_test)
tenths = {}
for name, pit in [("before", u), ("after", np.searchsorted(u_cal, u) / len(u_cal))]:
    tenths[name] = np.histogram(pit, 10, (0, 1))[0] / len(pit)
    print(f"{name:>6}:", *(f"{share:4.0%}" for share in tenths[name]))

# %% tags=["remove-cell"]
assert abs(tenths["after"] - 0.1).max() < 0.03 < tenths["before"][0] - 0.1, CHANGED

# %% [markdown]
# ## Take-aways
#
# - RMSE judges only the mean. Compare distributions by a strictly proper score, on rows
#   that played no part in fitting or choosing the model.
# - The log score is sensitive to distant targets, and to narrow components on tied
#   targets. The CRPS is less sensitive to both, and it has the target's units.
# - A PIT histogram shows how a model is wrong. A flat histogram does not show that the
#   model is useful, since the model must also be sharp.
# - Judge regions by their coverage and their length. When a density has several peaks,
#   highest-density regions can be much shorter than central intervals.
# - Conformal prediction gives any model the coverage that you ask for, on average over
#   rows that are exchangeable with the calibration rows. The nonconformity score
#   decides the shape of the regions.
# - The energy score extends the CRPS to a vector of targets, and needs only draws.
#
# ## Quick questions
#
# **1.** A PIT histogram is shaped like a U. Are the model's 90% intervals too wide, or
# too narrow?
#
# <details class="answer"><summary>Answer</summary>
#
# They are too narrow. Too many targets land in the tails.
#
# </details>
#
# **2.** A model's 90% intervals cover exactly 90% of the targets. Is it a good model?
#
# <details class="answer"><summary>Answer</summary>
#
# We cannot tell. A model that ignores its input can have the right coverage. Compare
# the lengths of the intervals, or use a strictly proper score.
#
# </details>
#
# **3.** You have 99 calibration rows, and you want 95% coverage. Which nonconformity
# score sets the cut-off?
#
# <details class="answer"><summary>Answer</summary>
#
# The 95th smallest does, since $k = (99 + 1) \times 0.95 = 95$.
#
# </details>
#
# ## Further reading
#
# [Gneiting and Raftery (2007)](bibliography.md) survey proper scores, the energy score
# among them.
# [Gneiting, Balabdaoui and Raftery (2007)](bibliography.md) argue that a forecast
# should be as sharp as it can be while it stays calibrated. Conformal prediction is the
# work of [Vovk, Gammerman and Shafer (2005)](bibliography.md).
# [Lei and others (2018)](bibliography.md) analyse it for regression, and
# [Angelopoulos and Bates (2021)](bibliography.md) give a gentle tutorial.

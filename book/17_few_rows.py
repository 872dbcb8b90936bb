# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 17. Learning from few rows
#
# A laboratory tests recipes for concrete. A sample may have to harden for months before
# it is crushed, so the laboratory has only fifteen results. How strong will a new
# recipe be, and how sure can they be?
#
# With thousands of rows, we could treat the fitted curve as correct, and describe only
# the scatter around it. With fifteen, the curve itself is in doubt. This chapter adds
# that doubt to the prediction: first for a constant, then for a line, and then for any
# smooth curve. It uses the [primer's](primer_probability.ipynb) Gaussian vectors.
#
# **In this chapter you will**
#
# - see why maximum likelihood is too sure of itself, and correct it with Student's t;
# - derive Bayesian linear regression, and find it inside the package's estimators;
# - let its coefficients become infinitely many, which gives the Gaussian process;
# - give the laboratory an interval, and check how often such intervals hold.

# %% tags=["parameters"]
seed = 0
noise = 0.25
n_repeats = 30
n_tables = 5000

# %%
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import special, stats
from threadpoolctl import threadpool_limits

from helpers import (
    GaussianProcessDensityRegressor,
    MDNRegressor,
    Mixture,
    PlainMDN,
    plots,
)

plots.use_style()
threadpool_limits(1)  # On matrices this small, threads only wait for each other.
rng = np.random.default_rng(seed)
# We shall predict outside the range of the training rows, on purpose.
warnings.filterwarnings("ignore", ".*unlike the training rows")

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## A model with no features
#
# Start with $n$ targets, each an unknown constant plus independent Gaussian noise of
# variance $\sigma^2$. Maximum likelihood predicts a Gaussian. Its centre is the sample
# mean $\mu$, and its variance is the mean squared residual. This is too narrow, for
# three reasons.
#
# **The centre is in doubt.** An average of $n$ targets has variance $\sigma^2 / n$. A
# new target $t_*$ has noise of its own, and independent variances add. So the error
# $t_* - \mu$ has variance $\sigma^2 (1 + 1/n)$.
#
# **The residuals are too small.** A training target $t_q$ makes up $1/n$ of the mean, so
# the two have covariance $\sigma^2 / n$. The variance of a difference is the sum of the
# variances less twice the covariance. The residual $t_q - \mu$ then has variance
# $\sigma^2 (1 - 1/n)$. So we divide the sum of the squared residuals by
# $n - 1$, and call the result $s^2$.
#
# **The width is in doubt too.** On average $s^2$ is $\sigma^2$, but in one small sample
# it may be far less. So the ratio
#
# $$
# T = \frac{t_* - \mu}{s \sqrt{1 + 1/n}} \tag{17.1}
# $$
#
# has heavier tails than a standard Gaussian. Since $\sigma$ cancels, the distribution
# of $T$ depends only on $n$. It is **Student's t** with $\nu = n - 1$
# **degrees of freedom**, and its density is proportional to
# $(1 + T^2 / \nu)^{-(\nu + 1)/2}$. We check this on samples of four.

# %%
samples = rng.normal(10, noise, (50_000, 5))
seen, new = samples[:, :4], samples[:, 4]
T = (new - seen.mean(axis=1)) / (seen.std(axis=1, ddof=1) * np.sqrt(1 + 1 / 4))
Z_90, T_90 = stats.norm.ppf(0.95), stats.t(3).ppf(0.95)
for name, reach in {"Gaussian": Z_90, "Student's t": T_90}.items():
    print(
        f"{name}: ±{reach:.2f} should hold 90%; it holds {np.mean(abs(T) < reach):.0%}"
    )

# %% tags=["remove-cell"]
assert stats.kstest(T, stats.t(3).cdf).statistic < 0.01, CHANGED
assert abs(np.mean(abs(T) < Z_90) - 0.8) < 0.01, CHANGED


# %% tags=["hide-input"] mystnb={"image": {"alt": "A grey histogram of the ratio T from minus 6 to 6. The blue density of Student's t follows it. A dotted Gaussian is too high in the middle and too low beyond 2 on each side."}}
def legend_on_top(ax, ncols=3):
    entries = ax.get_legend_handles_labels()
    ax.figure.legend(*entries, loc="outside upper center", ncols=ncols)


edges, ratios = np.linspace(-6, 6, 61), np.linspace(-6, 6, 301)
heights = np.histogram(T, edges)[0] / len(T) / np.diff(edges)
fig, ax = plt.subplots(figsize=(6.4, 3))
ax.stairs(heights, edges, fill=True, color=plots.DATA, alpha=0.4, label="simulated")
ax.plot(ratios, stats.t(3).pdf(ratios), color=plots.MIXTURE, label="Student's t")
ax.plot(ratios, stats.norm.pdf(ratios), ":", color=plots.TRUTH, label="Gaussian")
ax.set(xlabel="$T$", ylabel="density")
legend_on_top(ax)
plt.show()

# %% [markdown]
# **Figure 17.1.** The Gaussian misses the tails. As $\nu$ grows, $s$ settles at
# $\sigma$, and Student's t becomes the Gaussian.
#
# ## The prediction interval
#
# Now let the mean be $a \cdot w$, with $d$ coefficients $w$. The vector $a$ holds a 1
# and the row's features, or any fixed functions of them, such as powers of $x$. The
# **design matrix** $A$ has one training row's $a$ in each of its rows, and the vector
# $t$ holds the targets.
#
# The gradient of $\lVert t - A w \rVert^2$ is zero where $A^\top A w = A^\top t$. So
# least squares predicts a weighted sum of the targets, $\mu = c \cdot t$, with
# $c = A (A^\top A)^{-1} a$. If the model can express the true curve, this is right on
# average. Its variance is $\sigma^2 \, c \cdot c$, which we write as $\sigma^2 h$:
#
# $$
# h = a^\top (A^\top A)^{-1} a . \tag{17.2}
# $$
#
# This is the row's **leverage**. For the sample mean, $A$ is a column of ones and
# $h = 1/n$. The earlier argument now repeats, with $h$ in place of $1/n$. A new target's
# error has variance $\sigma^2 (1 + h)$. A training target has the weight $h$ in its own
# prediction, so its residual has variance $\sigma^2 (1 - h)$.
#
# The training rows' leverages are the diagonal of $A (A^\top A)^{-1} A^\top$. Moving the
# last factor to the front keeps the sum of the diagonal, and leaves a $d \times d$
# identity matrix. So they add up to $d$, and the expected mean squared errors, for old
# and new targets at the training inputs, are
#
# $$
# \begin{aligned}
# E_\text{train} &= \sigma^2 (1 - d / n) , \cr
# E_\text{new} &= \sigma^2 (1 + d / n) .
# \end{aligned} \tag{17.3}
# $$
#
# Maximum likelihood reports the first as its variance, but its errors have the second.
# The cure is as before. Divide the sum of the squared residuals by $\nu = n - d$ to get
# $s^2$. Then, with $T$ from Student's t with $\nu$ degrees of freedom,
#
# $$
# t_* = \mu + s \sqrt{1 + h} \; T . \tag{17.4}
# $$
#
# The 5% and 95% quantiles of $T$ give the 90% **prediction interval**.


# %%
def least_squares(A, t, A_new):
    """Two predictions for each new row. t is one table's targets, or a stack of them."""
    n, d = A.shape
    inverse = np.linalg.pinv(A)  # (AᵀA)⁻¹Aᵀ
    c = A_new @ inverse
    mu, h = t @ c.T, np.sum(c**2, axis=1)
    squares = np.sum((t - t @ A @ inverse) ** 2, axis=-1, keepdims=True)
    return {
        "maximum likelihood": stats.norm(mu, np.sqrt(squares / n)),
        "Student's t": stats.t(n - d, mu, np.sqrt(squares / (n - d) * (1 + h))),
    }


# %% [markdown]
# In our invented tables, the target is $\sin x$ plus noise with $\sigma = 0.25$. There
# are 16 rows, and none has an input between 5 and 7.5. We fit a polynomial with $d = 8$
# to each of 5,000 tables, and draw new targets at the same inputs. A target is inside
# the 90% interval if its CDF is between 0.05 and 0.95.


# %%
def make_rows(n):
    n_left = n * 11 // 16
    x = np.r_[np.linspace(0, 5, n_left), np.linspace(7.5, 10, n - n_left)]
    return x, np.sin(x) + rng.normal(0, noise, n)


def powers(x):
    return np.vander(x / 5 - 1, 8)


def covered(predicted, t):
    return np.mean(abs(predicted.cdf(t) - 0.5) < 0.45)


x, t = make_rows(16)
grid = np.linspace(0, 10, 201)
old, new = np.sin(x) + rng.normal(0, noise, (2, n_tables, 16))
fits = least_squares(powers(x), old, powers(x))
for name, predicted in fits.items():
    print(f"{name}: the 90% intervals hold {covered(predicted, new):.0%}")

# %% tags=["remove-cell"]
errors = [np.mean((each - fits["Student's t"].mean()) ** 2) for each in (old, new)]
assert np.allclose(np.array(errors) / noise**2, [0.5, 1.5], 0.04), CHANGED
assert 0.6 < covered(fits["maximum likelihood"], new) < 0.66, CHANGED
assert abs(covered(fits["Student's t"], new) - 0.9) < 0.01, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels show the same sixteen points and fitted curve, near a dashed sine wave. The band of maximum likelihood is narrow and even. The band of Student's t is about twice as wide, and wider still in the gap."}}
BAND = {"color": plots.MIXTURE, "alpha": 0.22, "lw": 0}
TRUTH = {"color": plots.TRUTH, "ls": "--", "lw": 1.3, "label": "truth"}
ROWS = {"s": 18, "alpha": 1, "zorder": 3}


def draw_fit(ax, title, mean, edges):
    plots.plot_data(x, t, ax=ax, **ROWS)
    ax.plot(grid, np.sin(grid), **TRUTH)
    ax.plot(grid, mean, color=plots.MEAN, lw=1.5, label="fitted mean")
    ax.fill_between(grid, *edges, **BAND, label="90% interval")
    ax.set(title=title, xlabel="$x$", ylabel="$t$")
    ax.label_outer()


fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.3), sharey=True)
for ax, (name, fit) in zip(axes, least_squares(powers(x), t, powers(grid)).items()):
    draw_fit(ax, name[0].upper() + name[1:], fit.mean(), fit.interval(0.9))
legend_on_top(axes[0])
plt.show()

# %% [markdown]
# **Figure 17.2.** One curve, with two intervals. The second is wider everywhere, and
# widest where few rows hold the curve in place.
#
# ## Bayesian linear regression
#
# The interval (17.4) is honest, but it grows without limit as $d$ nears $n$. Least
# squares considers any coefficients possible, however large, and we usually know better.
# So give each coefficient $w_j$ an independent Gaussian **prior**, with mean 0 and
# width $\lambda_j$. For now, suppose that we know these widths and $\sigma$.
#
# By Bayes' rule (P.6), the **posterior** of $w$ is proportional to the likelihood times
# the prior. Apart from a constant, its negative logarithm is
#
# $$
# E(w) = \frac{\lVert t - A w \rVert^2}{2 \sigma^2} + \sum_j \frac{w_j^2}{2 \lambda_j^2} .
# \tag{17.5}
# $$
#
# This is quadratic in $w$, so the posterior is a Gaussian vector. Compare it with (P.9):
# the matrix of second derivatives is the inverse of the covariance matrix $S$, and the
# gradient is zero at the mean $\bar w$. So
#
# $$
# \begin{aligned}
# S^{-1} &= A^\top A / \sigma^2 + \operatorname{diag}(1 / \lambda_j^2) , \cr
# \bar w &= S A^\top t / \sigma^2 .
# \end{aligned} \tag{17.6}
# $$
#
# The mean is that of ridge regression. By (P.10), the curve's height $a \cdot w$ has
# mean $\mu = a \cdot \bar w$ and variance $v = a^\top S a$. A new target adds its own
# noise, so the **predictive distribution** is Gaussian, with mean $\mu$ and
#
# $$
# \text{variance} = v + \sigma^2 . \tag{17.7}
# $$
#
# As the prior widens, $v$ becomes $\sigma^2 h$, and we are back at leverage.
#
# A real table tells us neither $\lambda$ nor $\sigma$. But each choice gives the
# targets a density $p(t)$, with $w$ averaged out. This is the **marginal likelihood**.
# Rearranged, Bayes' rule says that $p(t) = p(t \mid w) \, p(w) / p(w \mid t)$ for any
# $w$. At $w = \bar w$ this gives
#
# $$
# \begin{aligned}
# \ln p(t) = {} & -E(\bar w) - \tfrac{n}{2} \ln 2\pi\sigma^2 \cr
# & + \tfrac12 \ln \det S - \sum_j \ln \lambda_j .
# \end{aligned} \tag{17.8}
# $$
#
# The first line rewards a good fit. The second is the logarithm of the posterior's
# volume as a share of the prior's. It penalises a needlessly wide prior, so the most
# flexible model does not automatically win.


# %%
def bayesian_regression(A, t, A_new, lam, sigma):
    """μ and v for each new row, and ln p(t)."""
    S = np.linalg.inv(A.T @ A / sigma**2 + np.diag(1 / lam**2))
    w = S @ A.T @ t / sigma**2
    E = (np.sum((t - A @ w) ** 2) / sigma**2 + np.sum((w / lam) ** 2)) / 2
    volume = np.linalg.slogdet(S)[1] / 2 - np.log(lam).sum()
    log_p = -E - len(t) * np.log(2 * np.pi * sigma**2) / 2 + volume
    return A_new @ w, np.sum(A_new @ S * A_new, axis=1), log_p


# %% [markdown]
# We need not choose one pair. Take a grid of pairs, equally probable beforehand. By
# Bayes' rule again, each one's posterior probability is proportional to its $p(t)$. The
# prediction is then a Gaussian mixture, with a component for each pair. Mixing over
# $\sigma$ is exactly what gives Student's t its tails (Exercise 17.3).
#
# We standardise the features, so that their slopes can share one $\lambda$. The constant
# gets a very wide prior.


# %%
def design(X, X_new):
    """Both design matrices: a column of ones, and the standardised features."""
    spread = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    return [np.c_[np.ones(len(Z)), (Z - X.mean(axis=0)) / spread] for Z in (X, X_new)]


def bayesian_mixture(A, t, A_new):
    parts = []
    for slope in t.std() * np.geomspace(0.03, 3, 9):
        lam = np.r_[100 * abs(t).max(), np.full(A.shape[1] - 1, slope)]
        for sigma in t.std() * np.geomspace(0.03, 2, 50):
            mu, v, log_p = bayesian_regression(A, t, A_new, lam, sigma)
            parts.append([np.full(len(mu), log_p), mu, np.sqrt(v + sigma**2)])
    log_p, mu, widths = np.transpose(parts, (1, 2, 0))
    return Mixture(special.softmax(log_p, axis=1), mu, widths)


# %% [markdown]
# ### The package's baseline
#
# Every density estimator in `helpers`, except `PlainMDN`, first tries such a
# regression. Where it fits, the estimator learns what it leaves over. This
# [baseline](../docs/your-table.md#trends-seasons-and-many-series)
# has more kinds of column than ours, and more prior widths. But on a table
# that really is linear, only noise is left, so we should get our own interval back. We
# fit 30 rows between 0 and 10, and predict far beyond them.

# %% tags=["nbval-ignore-output"]
X_line, X_far = rng.uniform(0, 10, (30, 1)), np.linspace(-15, 25, 81)[:, None]
t_line = 1 + 0.3 * X_line[:, 0] + rng.normal(0, noise, 30)
A, A_far = design(X_line, X_far)
lines = {
    "ours": bayesian_mixture(A, t_line, A_far),
    "Student's t": least_squares(A, t_line, A_far)["Student's t"],
}
for Model in (MDNRegressor, PlainMDN):
    model = Model(random_state=seed).fit(X_line, t_line)
    lines[Model.__name__] = model.predict_distribution(X_far)

ends = {name: np.array([p.ppf(0.05), p.ppf(0.95)]) for name, p in lines.items()}
for name, (low, high) in ends.items():
    print(f"{name:>12}: at x = 25, the 90% interval is {low[-1]:.1f} to {high[-1]:.1f}")

# %% tags=["remove-cell"]
length = ends["ours"][1] - ends["ours"][0]
apart = {name: np.mean(abs(e - ends["ours"]) / length) for name, e in ends.items()}
assert apart["Student's t"] < 0.03 and apart["MDNRegressor"] < 0.12, CHANGED
assert apart["PlainMDN"] > 10 * apart["MDNRegressor"], CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Thirty points lie along a line, in the middle of two panels. Black lines mark our Bayesian interval, which follows the line and widens away from the points. The blue band of MDNRegressor nearly coincides with it. The band of PlainMDN leaves the line on both sides, and is very wide on the right."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.4), sharey=True)
for ax, name in zip(axes, ["MDNRegressor", "PlainMDN"]):
    plots.plot_data(X_line[:, 0], t_line, ax=ax, **ROWS | {"s": 6})
    style = BAND | {"alpha": 0.35, "label": "the estimator's 90% interval"}
    ax.fill_between(X_far[:, 0], *ends[name], **style)
    ax.plot(X_far, ends["ours"].T, color=plots.TRUTH, lw=0.9)[0].set_label("ours")
    ax.set(title=name, xlabel="$x$", ylabel="$t$", ylim=(-5, 10))
    ax.label_outer()
legend_on_top(axes[0])
plt.show()

# %% [markdown]
# **Figure 17.3.** `MDNRegressor` follows our regression, and widens with the leverage.
# The ends differ by about a tenth of the interval's length, or less, as its network
# adjusts the baseline. `PlainMDN` has no baseline, and loses the line.
#
# ## The limit: a Gaussian process
#
# With a prior, (17.6) works even when $d$ exceeds $n$. So we can afford a flexible
# curve. Let each column $a_j(x)$ be a small bump, which starts at $x_j$:
#
# $$
# a_j(x) = u^2 e^{-u}, \quad u = \sqrt5 \, (x - x_j) / \ell ,
# $$
#
# and zero where $u < 0$. The **length scale** $\ell$ sets how broad it is. By (P.10),
# the prior makes the heights of the curve $f(x) = \sum_j w_j a_j(x)$, at any list of
# inputs, a Gaussian vector. With one $\lambda$ for all the bumps, two heights have the
# covariance
#
# $$
# k(x, x') = \lambda^2 \sum_j a_j(x) \, a_j(x') . \tag{17.9}
# $$
#
# This function is the **kernel**. Now crowd the bumps together. Let their spacing in $u$
# be $\Delta$, and take $\lambda^2 = 4 \Delta / 3$, so that more bumps are each smaller.
# For every bump, the two inputs' values of $u$ differ by
# $r = \sqrt5 \, \lvert x - x' \rvert / \ell$. As $\Delta$ shrinks, the sum becomes an
# integral over the smaller:
#
# $$
# \begin{aligned}
# k &= \tfrac43 \int_0^\infty u^2 (u + r)^2 e^{-2u - r} \, du \cr
# &= (1 + r + r^2 / 3) \, e^{-r} .
# \end{aligned} \tag{17.10}
# $$
#
# The last step expands the square, and uses
# $\int_0^\infty u^j e^{-2u} du = j! / 2^{j + 1}$. This is the Matérn kernel of order
# 5/2. Each height has variance 1, which suits a standardised target. A prior over curves
# that is given by its kernel alone is a **Gaussian process**.
#
# We cannot invert a matrix for infinitely many coefficients, and we no longer need to.
# The targets and a new height $f(x_*)$ form one Gaussian vector. The targets' covariance
# matrix $\Sigma$ holds $k$ for each pair of training inputs, plus $\sigma^2$ on its
# diagonal. Their covariances with the new height are the vector $k_*$, with entries
# $k(x_q, x_*)$. Conditioning on the targets, by (P.11) or (8.9), gives
#
# $$
# \begin{aligned}
# \mu &= k_*^\top \Sigma^{-1} t , \cr
# v &= k(x_*, x_*) - k_*^\top \Sigma^{-1} k_* .
# \end{aligned} \tag{17.11}
# $$
#
# The marginal likelihood is the Gaussian density (P.9) of $t$, with covariance $\Sigma$.


# %%
def matern(x, other, ell):
    r = np.sqrt(5) * abs(x[:, None] - other) / ell
    return (1 + r + r**2 / 3) * np.exp(-r)


def process(k, sigma, x, t, x_new):
    """μ and v for each new input, and ln p(t)."""
    Sigma = k(x, x) + sigma**2 * np.eye(len(x))
    k_star = k(x, x_new)  # a column for each new input
    c = np.linalg.solve(Sigma, k_star)
    v = np.diag(k(x_new, x_new)) - np.sum(c * k_star, axis=0)
    return t @ c, v, stats.multivariate_normal(cov=Sigma).logpdf(t)


# %% [markdown]
# Regression on ever more bumps should approach this. They reach far to the right, so we
# spread their starts from $-10$ to 10.


# %%
def bumps(x, d, ell=2):
    u = np.maximum(np.sqrt(5) * (x[:, None] - np.linspace(-10, 10, d)) / ell, 0)
    lam = np.sqrt(4 / 3 * np.sqrt(5) * 20 / (d - 1) / ell)
    return u**2 * np.exp(-u), np.full(d, lam)


k = partial(matern, ell=2)
limit = process(k, noise, x, t, grid)
finite = {}
for d in (6, 15, 200):
    A, lam = bumps(x, d)
    finite[d] = bayesian_regression(A, t, bumps(grid, d)[0], lam, noise)
    print(
        f"{d:3} bumps: μ is within {abs(finite[d][0] - limit[0]).max():.3f} of the limit"
    )

# %% tags=["remove-cell"]
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

for ours, theirs in zip(finite[200], limit):
    assert np.allclose(ours, theirs, atol=1e-3), CHANGED
library = GaussianProcessRegressor(Matern(2, nu=2.5), alpha=noise**2, optimizer=None)
theirs = library.fit(x[:, None], t).predict(grid[:, None], return_std=True)
assert np.allclose(theirs, [limit[0], np.sqrt(limit[1])]), CHANGED
assert np.isclose(library.log_marginal_likelihood(), limit[2]), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three fits to the sixteen points, with the bumps drawn in purple below the first two. With 6 bumps the fit misses the sine wave. With 15 it follows the wave. The Gaussian process follows it too, in a band that swells in the gap."}}
EPISTEMIC = plots.COMPONENTS[3]
panels = {"6 bumps": finite[6], "15 bumps": finite[15], "The limit": limit}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 3.3), sharey=True)
for ax, (title, (mu, v, _)) in zip(axes, panels.items()):
    reach = Z_90 * np.sqrt(v + noise**2)
    draw_fit(ax, title, mu, [mu - reach, mu + reach])
for ax, d in zip(axes, [6, 15]):
    ax.plot(grid, bumps(grid, d)[0] - 2.8, color=EPISTEMIC, lw=1)
legend_on_top(axes[0])
plt.show()

# %% [markdown]
# **Figure 17.4.** Only the bumps in view are drawn. Too few cannot follow the truth.
# Infinitely many do not overfit, because we average over their coefficients.
#
# scikit-learn's `GaussianProcessRegressor` gives the same numbers as our `process`. It
# can also choose $\ell$ and $\sigma$, by maximising the marginal likelihood.
#
# ![A Gaussian process through seven points, with bands that widen in a gap between them, beside curves of its epistemic and aleatoric standard deviations.](_static/live/process.png)
#
# **Try it.** Move the two sliders until the log marginal likelihood is greatest. Next,
# move a point straight up or down: the mean follows it, but no standard deviation
# changes. Then drag a point into the gap, and watch the purple curve fall there.

# %% tags=["remove-input", "nbval-skip"]
# In a notebook the picture above is a still. Run this cell for the live figure.
plots.live_figure("process")

# %% [markdown]
# ### Two kinds of uncertainty
#
# The terms of (17.7) are the two kinds of uncertainty that
# [chapter 9](09_when_training_fails.ipynb) named. The noise $\sigma^2$ is **aleatoric**:
# it would remain even if we knew the curve. The variance $v$ is **epistemic**: it is our
# ignorance of the curve. We take ten times as many rows, with the same gap.

# %%
tables = {"16 rows": (x, t), "160 rows": make_rows(160)}
epistemic = {
    name: np.sqrt(process(k, noise, *rows, np.array([2.5, 6.25]))[1])
    for name, rows in tables.items()
}
print("The epistemic standard deviation, √v")
print(pd.DataFrame(epistemic, index=["among the rows", "in the gap"]).round(2))

# %% tags=["remove-cell"]
kept = epistemic["160 rows"] / epistemic["16 rows"]
assert kept[0] < 0.5 and kept[1] > 0.75, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels, for 16 and 160 rows, show a narrow purple band for the curve inside a wider blue band for a new target. With 160 rows the purple band is very thin among the points, while the blue band has hardly changed. Both bands swell in the gap in both panels."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.4), sharey=True)
for ax, (name, rows) in zip(axes, tables.items()):
    mu, v, _ = process(k, noise, *rows, grid)
    for variance, style in [
        (v + noise**2, BAND | {"label": "90% for a new target"}),
        (v, BAND | {"color": EPISTEMIC, "alpha": 0.45, "label": "90% for the curve"}),
    ]:
        reach = Z_90 * np.sqrt(variance)
        ax.fill_between(grid, mu - reach, mu + reach, **style)
    plots.plot_data(*rows, ax=ax, **ROWS | {"s": 18 if name == "16 rows" else 7})
    ax.plot(grid, np.sin(grid), **TRUTH)
    ax.set(title=name, xlabel="$x$", ylabel="$t$")
    ax.label_outer()
legend_on_top(axes[0])
plt.show()

# %% [markdown]
# **Figure 17.5.** More rows remove doubt about the curve, but only where the rows are.
# To lower $\sigma^2$, we need better features or better measurements.
#
# With several features, `GaussianProcessDensityRegressor` gives each a length scale of
# its own, if there are ten rows for each. A very long one switches its feature off, so
# the marginal likelihood chooses the features too. This is **automatic relevance
# determination**. But the process follows one curve, so it does not suit inputs with
# several right answers.
#
# ## A network that learns the posterior
#
# We can do without formulas. Draw many tables from the prior, hide one target in
# each, and train a network to predict it from the rest, by maximum likelihood. The best
# possible answer is the conditional distribution of the hidden target, which is the
# predictive distribution.
#
# Here each example is a whole table: its features are 16 targets at our 16 inputs, and
# its own target is a 17th, in the gap. We compare the network with (17.11) on 300
# further tables.

# %% tags=["nbval-ignore-output"]
inputs = np.r_[x, 6.25]
factor = np.linalg.cholesky(k(inputs, inputs) + noise**2 * np.eye(17))
drawn = rng.normal(size=(n_tables + 300, 17)) @ factor.T
taught, unseen = drawn[:n_tables], drawn[n_tables:, :16]
network = PlainMDN(n_components=1, random_state=seed).fit(taught[:, :16], taught[:, 16])

learnt = network.predict_distribution(unseen)
mu, v, _ = process(k, noise, x, unseen, inputs[16:])
width = np.sqrt(v[0] + noise**2)
print(f"width: {learnt.std().mean():.2f} on average; by the formula, {width:.2f}")

# %% tags=["remove-cell"]
assert np.mean((learnt.mean() - mu[:, 0]) ** 2) < 0.1 * mu.var(), CHANGED
assert np.isclose(learnt.std().mean(), width, rtol=0.15), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "The network's mean against the formula's mean, for 300 tables. The points lie close to the dashed diagonal, from about minus 3 to 3."}}
fig, ax = plt.subplots(figsize=(4.6, 3.4))
ax.plot(mu, learnt.mean(), "o", color=plots.MEAN, ms=3, alpha=0.6)
ax.axline((0, 0), slope=1, **TRUTH)
ax.set(xlabel=r"$\mu$ by the formula", ylabel="the network's mean")
plt.show()

# %% [markdown]
# **Figure 17.6.** Each point is a table that the network has not seen. It has learnt
# Bayesian prediction, approximately, from examples alone.
#
# This is a **prior-data fitted network**, an idea of
# [Müller and others (2022)](bibliography.md). TabPFN and TabICL use a transformer, a
# network that can read tables of different sizes, and are pretrained on invented tables
# of many kinds. [Izbicki and Rodrigues (2026)](bibliography.md) report that
# they had the best log score and CRPS on most of dozens of real tables.
#
# We [ran](../docs/benchmarks.md#small-tables) the blend of
# [chapter 11](11_distributional_trees.ipynb) on one split of ten of those tables, which
# also guided its settings. On average its CRPS equals TabPFN-2.5's published one at 500
# and 1,000 rows, and is 3% worse at 5,000. But it wins clearly on only two tables, and
# loses on most.
#
# ## Back to the concrete
#
# The [concrete table](data.md) has eight features: seven ingredients, and the age, of
# which we take the logarithm. So a linear model has $d = 9$. We group the rows into
# recipes as in [chapter 4](04_tree_regressors.ipynb), and keep one test of each, so that
# no recipe is both trained on and scored. Five models learn from 15, 50 and 200 recipes,
# and are scored on those after the 200th. We shuffle 30 times.

# %%
from scipy.cluster.hierarchy import fclusterdata

from helpers.datasets import load_table

X, y = load_table("concrete")
X = X.assign(age=np.log(X["age"]))
recipes = X.groupby(fclusterdata(X.drop(columns="age"), 2, "distance", "chebyshev"))
shuffles = [
    recipes.sample(1, random_state=rng).sample(frac=1, random_state=rng).index
    for _ in range(n_repeats)
]


def five_models(few, others):
    t = y[few].to_numpy()
    A, A_new = design(X.loc[few].to_numpy(), X.loc[others].to_numpy())
    gp = GaussianProcessDensityRegressor(support=None, random_state=seed)
    return {
        "no features": least_squares(A[:, :1], t, A_new[:, :1])["Student's t"],
        **least_squares(A, t, A_new),
        "Bayesian linear": bayesian_mixture(A, t, A_new),
        "Gaussian process": gp.fit(X.loc[few], t).predict_distribution(X.loc[others]),
    }


# %% tags=["nbval-ignore-output"]
results = []
for order in shuffles:
    y_new = y[order[200:]].to_numpy()
    for n in (15, 50, 200):
        for name, p in five_models(order[:n], order[200:]).items():
            results.append([name, n, -p.logpdf(y_new).mean(), covered(p, y_new)])

results = pd.DataFrame(results, columns=["model", "rows", "log score", "coverage"])
means = results.groupby(["model", "rows"]).mean().unstack()
means = means.loc[results["model"].unique()]
print(means.round(2))

# %% tags=["remove-cell"]
score, held = means["log score"], means["coverage"]
linear = ["Student's t", "Bayesian linear"]
assert score[15]["maximum likelihood"] > score[15]["no features"] + 1, CHANGED
assert 0.4 < held[15]["maximum likelihood"] < 0.6, CHANGED
assert score[15][linear].max() < score[15]["no features"] - 0.1, CHANGED
assert held[15][linear].between(0.84, 0.93).all(), CHANGED
assert score[15]["Gaussian process"] > score[15][linear].min() - 0.02, CHANGED
assert 0.78 < held[15]["Gaussian process"] < held[15][linear].min(), CHANGED
assert score[50]["Gaussian process"] > score[50][linear].min() - 0.05, CHANGED
assert score[200]["Gaussian process"] < score[200][linear].min() - 0.1, CHANGED
assert np.ptp(score[200][[*linear, "maximum likelihood"]]) < 0.03, CHANGED
worst = results[results["rows"] == 15].groupby("model")["log score"].max()
assert worst[linear].min() > score[15]["no features"], CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three panels, for 15, 50 and 200 rows, show thirty log scores for each of five models, with a bar at their mean. At 15 rows, maximum likelihood is mostly off the scale, and the Gaussian process is widely scattered. At 50 rows all four models with features are close. At 200 the Gaussian process is lowest."}}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 3.4), sharex=True, sharey=True)
for ax, (n, part) in zip(axes, results.groupby("rows")):
    for place, (_, each) in enumerate(part.groupby("model", sort=False)["log score"]):
        down, off = place + np.linspace(-0.25, 0.25, len(each)), each.to_numpy() > 6
        ax.plot(each[~off], down[~off], "o", color=plots.DATA, ms=2.5)
        ax.plot(np.full(off.sum(), 6), down[off], ">", color=plots.DATA, ms=3.5)
        ax.vlines(each.mean(), place - 0.38, place + 0.38, color=plots.MEAN, zorder=3)
    ax.set(title=f"{n} rows", xlim=(2.9, 6.15), ylim=(4.6, -0.6), xticks=[3, 4, 5, 6])
axes[0].set_yticks(range(5), results["model"].unique())
axes[1].set_xlabel("log score (lower is better)")
plt.show()

# %% [markdown]
# **Figure 17.7.** Each dot is a shuffle, and each bar a mean. Arrowheads mark scores
# beyond 6, where the mean of maximum likelihood at 15 rows also lies.
#
# With 15 rows, maximum likelihood is far worse than ignoring every feature, and its 90%
# intervals hold about half of the strengths. Student's t has the very same centres. Yet
# it beats the model with no features, and covers nearly 90%. So does the Bayesian
# regression. Both gain only on average: an unlucky fifteen recipes can still mislead
# them.
#
# At 15 rows the package's Gaussian process gains nothing on these two, and covers a
# little less. It picks the prior's widths by the marginal likelihood, and then treats
# them as known, where our Bayesian regression averages over them. At 50 rows it is about
# level, and at 200 it is best. By then the three linear models agree, since nine
# coefficients are hardly in doubt. But strength is not linear.
#
# At 15 rows, (17.4) is nearly the best, and simple, so we use it. Each shuffle is a
# laboratory, with fifteen results and one new recipe. Here is the first.

# %%
answers = []
for order in shuffles:
    few, one = order[:15], order[200:201]
    A, a = design(X.loc[few].to_numpy(), X.loc[one].to_numpy())
    predicted = least_squares(A, y[few].to_numpy(), a)["Student's t"]
    answers.append([*np.ravel(predicted.interval(0.9)), y[one[0]]])
low, high, measured = np.transpose(answers)
inside = (low < measured) & (measured < high)

recipe = X.loc[shuffles[0][200]]
print(f"In kg per cubic metre:\n{recipe.drop('age').to_string()}\n")
print(
    f"After {np.exp(recipe['age']):.0f} days: {low[0]:.0f} to {high[0]:.0f} MPa, at 90%"
)
print(f"Measured: {measured[0]:.0f} MPa")
print(f"The interval held in {inside.sum()} of the {n_repeats} laboratories")

# %% tags=["remove-cell"]
assert low.min() < 0, CHANGED
assert inside.mean() > 0.7 and np.max(high - low) > 3 * np.min(high - low), CHANGED
if seed == 0:
    assert np.allclose([low[0], high[0], measured[0]], [54, 69, 46], atol=0.5), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Thirty vertical blue intervals of very different lengths, one for each laboratory, each with its measured strength. Most measurements are dots inside their intervals. A few, including the first, are crosses outside."}}
labs = np.arange(1, n_repeats + 1)
fig, ax = plt.subplots(figsize=(7.2, 3.2))
ax.vlines(labs, low, high, color=plots.MIXTURE, lw=5, alpha=0.4, label="90% interval")
ax.plot(labs[inside], measured[inside], "o", color=plots.TRUTH, ms=4, label="inside")
ax.plot(labs[~inside], measured[~inside], "x", color=plots.TRUTH, label="outside")
ax.set(xlabel="laboratory", ylabel="strength (MPa)", xticks=[1, *labs[4::5]])
legend_on_top(ax)
plt.show()

# %% [markdown]
# **Figure 17.8.** One new recipe in each laboratory, and its measured strength. The
# intervals differ greatly in length, since each has its own leverage, and its own $s$
# from only six degrees of freedom. Some reach below zero: a line does not know that
# strength is positive.
#
# With `seed = 0`, our laboratory should say "between 54 and 69 MPa". The sample broke at
# 46: a miss. Even for a line with Gaussian noise, (17.4) promises only nine right answers
# in ten, over all possible tables. Our coverage is close to that.
#
# ## Exercises
#
# ### Exercise 17.1: a single row (easy)
#
# There is one training row, with target $t$. Use (17.11) to find $\mu$ and $v$ at that
# row's own input, and very far from it. Evaluate them for $t = 2$ and $\sigma = 1$.

# %% [markdown]
# #### Solution
#
# The matrix $\Sigma$ is the single number $1 + \sigma^2$. At the row's input $k_* = 1$,
# so $\mu = t / (1 + \sigma^2) = 1$ and $v = \sigma^2 / (1 + \sigma^2) = 0.5$. The mean is
# a compromise between the target and the prior. Far away $k_* = 0$, so $\mu = 0$ and
# $v = 1$, which is the prior again.

# %%
mu, v, _ = process(k, 1, np.array([0.0]), np.array([2.0]), np.array([0.0, 100.0]))
print(f"means {mu.round(2)}, variances {v.round(2)}")

# %% tags=["remove-cell"]
assert np.allclose([mu, v], [[1, 0], [0.5, 1]]), CHANGED

# %% [markdown]
# ### Exercise 17.2: the leverage of a line (medium)
#
# Fit a straight line to inputs $x_q$ whose mean is zero. Find the leverage at $x$. Where
# is the interval narrowest?

# %% [markdown]
# #### Solution
#
# Here $a = (1, x)$. The inputs add up to zero, so $A^\top A$ is diagonal, with entries
# $n$ and $\sum_q x_q^2$. By (17.2), $h = 1/n + x^2 / \sum_q x_q^2$. It is least at the
# inputs' mean, as in Figure 17.3.

# %%
centred = x - x.mean()
A, a = np.c_[np.ones(16), centred], np.array([1, 8])
h, formula = a @ np.linalg.solve(A.T @ A, a), 1 / 16 + 8**2 / np.sum(centred**2)
print(f"at x = 8: {h:.3f} by (17.2), and {formula:.3f} by the formula")

# %% tags=["remove-cell"]
assert np.isclose(h, formula), CHANGED

# %% [markdown]
# ### Exercise 17.3: Student's t is a mixture (hard)
#
# Let the prior on $w$ be very wide, and let all values of $\ln \sigma$ be equally
# probable. Show that mixing (17.7) over $\sigma$ gives (17.4).

# %% [markdown]
# #### Solution
#
# With a wide prior, $E(\bar w) = \nu s^2 / 2\sigma^2$, and $\det S$ is proportional to
# $\sigma^{2d}$. By (17.8), each $\sigma$ then has a weight proportional to
# $\sigma^{-\nu} e^{-\nu s^2 / 2\sigma^2}$. Its Gaussian has variance $\sigma^2 (1 + h)$.
# At the $t_*$ of (17.4), that has a density proportional to
# $\sigma^{-1} e^{-s^2 T^2 / 2\sigma^2}$. The product is
# $\sigma^{-(\nu + 1)} e^{-B / 2\sigma^2}$, with $B = s^2 (\nu + T^2)$.
#
# Integrate over $\ln \sigma$, substituting $\sigma = \sqrt B \, u$. The factor
# $B^{-(\nu + 1)/2}$ comes outside, and what remains does not contain $T$. That factor is
# proportional to Student's density.

# %%
A, a, sigmas = powers(x), powers(np.array([6.25])), np.geomspace(0.01, 10, 200)
parts = [bayesian_regression(A, t, a, np.full(8, 1e5), sigma) for sigma in sigmas]
mu, v, log_p = (np.ravel(each) for each in zip(*parts))
mixed = Mixture([special.softmax(log_p)], [mu], [np.sqrt(v + sigmas**2)])
student = least_squares(A, t, a)["Student's t"]
print(f"0.95 quantiles: {mixed.ppf(0.95)[0]:.3f} and {student.ppf(0.95)[0]:.3f}")

# %% tags=["remove-cell"]
assert np.allclose(mixed.pdf_grid(ratios)[0], student.pdf(ratios), atol=1e-4), CHANGED

# %% [markdown]
# ## Take-aways
#
# - With few rows for each coefficient, maximum likelihood is too sure of itself. It can
#   be worse than a model with no features.
# - The prediction interval adds the doubt about the centre, by leverage, and about the
#   width, by Student's t.
# - Bayesian linear regression averages over the coefficients. The marginal likelihood
#   weighs its settings, with no rows held out.
# - A Gaussian process is that regression with infinitely many bumps.
# - Flexibility needs rows: a line was better at 15, and the process at 200.
#
# ## Quick questions
#
# **1.** A linear model has 10 coefficients and 20 rows. By what factor does its training
# error understate its error on new targets at the same inputs?
#
# <details class="answer"><summary>Answer</summary>
#
# By a factor of 3. In (17.3), $d / n = 0.5$, and $1.5 / 0.5 = 3$.
#
# </details>
#
# **2.** You keep $\ell$ and $\sigma$ fixed, and change one training target. What happens
# to $v$?
#
# <details class="answer"><summary>Answer</summary>
#
# Nothing. In (17.11), $v$ depends on the inputs but not on the targets. The targets affect
# it only through the choice of $\ell$ and $\sigma$.
#
# </details>
#
# **3.** At some input, $v = 0.01$ and $\sigma^2 = 1$. Will more rows make the predicted
# interval much narrower?
#
# <details class="answer"><summary>Answer</summary>
#
# No. They can lower the variance only from 1.01 to 1.
#
# </details>
#
# ## Further reading
#
# [Rasmussen and Williams (2006)](bibliography.md) is the standard book on Gaussian
# processes. [Bishop (2006)](bibliography.md) covers Bayesian
# linear regression. [Hüllermeier and Waegeman (2021)](bibliography.md) survey the two
# kinds of uncertainty.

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
# Most of this book assumed thousands of rows, or training examples. With that many, we
# could treat the fitted curve as correct, and describe only the scatter around it. With
# fifteen rows, the curve itself is in doubt, and an honest prediction has to include
# that doubt.
#
# **In this chapter you will**
#
# - see why a model that is fitted to few rows is too sure of itself;
# - fit a generalised linear model, which has few parameters to get wrong;
# - derive the Gaussian process, which averages over all the curves that fit;
# - choose its length scale, and separate two kinds of uncertainty;
# - see how a pretrained transformer learns to do the same job.

# %% tags=["parameters"]
seed = 0
noise = 0.25
n_repeats = 5
n_tables = 5000

# %%
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from helpers import GaussianProcessDensityRegressor, MDNRegressor, log_score, plots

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
# ## Few rows make a model too sure
#
# We begin with an invented table, so that we know the truth. The target is $\sin x$
# plus Gaussian noise, whose width, or standard deviation, is $\sigma = 0.25$. There are
# $n = 16$ rows, and none has an input between 5 and 7.5.
#
# We fit a polynomial with $d$ coefficients by maximum likelihood. As
# [chapter 1](01_conditional_mean.ipynb) showed, that means fitting the curve by least
# squares, and taking the mean squared residual as the variance.


# %%
def make_rows(n):
    x = np.linspace(0, 7.5, n)
    x[x > 5] += 2.5  # Leave a gap.
    return x, np.sin(x) + rng.normal(0, noise, n)


def fit_polynomial(x, t, d):
    curve = np.polynomial.Legendre.fit(x, t, deg=d - 1)
    return curve, np.sqrt(np.mean((t - curve(x)) ** 2))


x, t = make_rows(16)
grid = np.linspace(0, 10, 201)
Z_90 = stats.norm.ppf(0.95)  # A Gaussian's 90% interval is its mean ± Z_90 σ.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels show sixteen points around a dashed sine wave, with a gap in the middle. With 8 coefficients the fitted curve stays near the wave, inside a blue band. With 13 it bends towards each point, leaves the wave in the gap, and has a narrower band."}}
BAND = {"color": plots.MIXTURE, "alpha": 0.22, "lw": 0}
TRUTH = {"color": plots.TRUTH, "ls": "--", "lw": 1.3, "label": "truth"}
ROWS = {"s": 22, "alpha": 1, "zorder": 3}


def legend_on_top(ax, ncols=3):
    entries = ax.get_legend_handles_labels()
    ax.figure.legend(*entries, loc="outside upper center", ncols=ncols)


fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.4), sharey=True)
for ax, d in zip(axes, [8, 13]):
    curve, width = fit_polynomial(x, t, d)
    plots.plot_data(x, t, ax=ax, **ROWS)
    ax.plot(grid, np.sin(grid), **TRUTH)
    ax.plot(grid, curve(grid), color=plots.MEAN, lw=1.5, label="fitted mean")
    edges = curve(grid) + Z_90 * width * np.array([[-1], [1]])
    ax.fill_between(grid, *edges, **BAND, label="90% interval")
    ax.set(title=f"{d} coefficients", xlabel="$x$", ylabel="$t$", ylim=(-2.5, 2.5))
    ax.label_outer()
legend_on_top(axes[0])
plt.show()

# %% [markdown]
# **Figure 17.1.** The larger model follows the noise, which is **overfitting**. Its
# curve is worse, and yet its interval is so narrow that the curve almost hides it.
# Neither interval widens in the gap.
#
# We can calculate the size of this effect. Suppose that the model is able to express
# the true curve. Think of the $n$ noise values as one vector in $n$ dimensions. It has
# variance $\sigma^2$ along every direction. With $d$ coefficients, the vector of fitted
# values can move in $d$ perpendicular directions, and least squares copies the noise
# along all of them. Only the other $n - d$ directions remain in the residuals.
#
# Now draw new targets at the same inputs. Their squared errors contain $n \sigma^2$
# from their own noise, and $d \sigma^2$ from the noise that the curve copied. Divide by
# $n$, and the expected mean squared errors are
#
# $$
# \begin{aligned}
# E_\text{train} &= \sigma^2 (1 - d / n) , \cr
# E_\text{new} &= \sigma^2 (1 + d / n) .
# \end{aligned} \tag{17.1}
# $$
#
# The model reports the first as its variance, but its errors have the second. With
# $d = 8$ and $n = 16$, these are $0.5 \sigma^2$ and $1.5 \sigma^2$. We check this on
# 2,000 tables.

# %%
results = []
for _ in range(2000):
    curve, width = fit_polynomial(*make_rows(16), d=8)
    errors = make_rows(16)[1] - curve(x)
    results.append([width**2, np.mean(errors**2), np.mean(abs(errors) < Z_90 * width)])
E_train, E_new, covered = np.mean(results, axis=0)
print(
    f"training error {E_train / noise**2:.1f} σ²; new error {E_new / noise**2:.1f} σ²"
)
print(f"The 90% intervals hold {covered:.0%} of the new targets")

# %% tags=["remove-cell"]
assert np.allclose(np.array([E_train, E_new]) / noise**2, [0.5, 1.5], 0.04), CHANGED
assert 0.58 < covered < 0.68, CHANGED
fits = [fit_polynomial(x, t, d) for d in (8, 13)]
misses = [np.mean((fit(grid) - np.sin(grid)) ** 2) for fit, _ in fits]
assert misses[1] > misses[0] and fits[1][1] < fits[0][1], CHANGED

# %% [markdown]
# So overfitting harms a predicted distribution twice: the centre is wrong, and the
# width is too small. There are two remedies. We can keep $d$ small, or we can include
# the doubt about the curve in the prediction.
#
# ## The generalised linear model
#
# The **generalised linear model** (GLM) of
# [Nelder and Wedderburn (1972)](bibliography.md) keeps $d$ small. It has one
# coefficient for each feature, and a constant. These give a linear output
# $z = w \cdot x + b$. A fixed **link function** connects $z$ to the mean $\mu$, and a
# fixed family of distributions describes the scatter around $\mu$. We choose both from
# what we know about the target, so no rows are spent on learning them.
#
# | Target | Family | Link | Variance |
# | --- | --- | --- | --- |
# | any number | Gaussian | $z = \mu$ | $\sigma^2$ |
# | yes or no | Bernoulli | $z = \ln \frac{\mu}{1 - \mu}$ | $\mu (1 - \mu)$ |
# | a count | Poisson | $z = \ln \mu$ | $\mu$ |
# | a positive amount | gamma | $z = \ln \mu$ | $\mu^2 / \nu$ |
#
# The first two lines are linear and logistic regression. A strength is a positive
# amount, so we derive the last line. The gamma density with mean $\mu$ and shape $\nu$
# is $\mu^{-\nu} e^{-\nu t / \mu}$ times a factor that does not contain $\mu$. Take its
# negative logarithm, leave out that factor, and put $\mu = e^z$. One row's loss and its
# derivative are then
#
# $$
# \begin{aligned}
# E &= \nu \, (z + t e^{-z}) , \cr
# \partial E / \partial z &= \nu \, (1 - t / \mu) .
# \end{aligned} \tag{17.2}
# $$
#
# The second derivative, $\nu t / \mu$, is positive, and $z$ is linear in $w$ and $b$, so
# any local minimum is the global one. The shape $\nu$ only multiplies the loss, so we
# can find $w$ and $b$ without it. By the last line of the table, the relative residual
# $t / \mu - 1$ has variance $1 / \nu$. We estimate this by the sum of its squares,
# divided by $n - d$ instead of $n$, to undo the factor $1 - d / n$ in (17.1).

# %%
from scipy.optimize import minimize


def gamma_glm(X, t, X_new):
    """The predicted gamma distribution for each row of X_new."""
    A, A_new = (np.c_[rows, np.ones(len(rows))] for rows in (X, X_new))
    n, d = A.shape

    def loss_and_gradient(w):  # The last entry of w is the constant b.
        z = A @ w
        return np.mean(z + t * np.exp(-z)), (1 - t * np.exp(-z)) @ A / n

    start = np.r_[np.zeros(d - 1), np.log(t.mean())]
    w = minimize(loss_and_gradient, start, jac=True, tol=1e-8).x
    nu = (n - d) / np.sum((t / np.exp(A @ w) - 1) ** 2)
    return stats.gamma(nu, scale=np.exp(A_new @ w) / nu)


# %% [markdown]
# We try it on two invented tables of 16 positive amounts. In one, the true mean is an
# exponential, as the model assumes. In the other, it rises and then falls.

# %%
from sklearn.linear_model import GammaRegressor

true_means = {
    "The assumption is true": lambda x: 2 * np.exp(0.2 * x),
    "The assumption is false": lambda x: 2 + 12 * np.exp(-((x - 3.5) ** 2) / 5),
}
amounts = {name: rng.gamma(25, mean(x) / 25) for name, mean in true_means.items()}
glms = {name: gamma_glm(x, amount, grid) for name, amount in amounts.items()}

name = "The assumption is true"
library = GammaRegressor(alpha=0, tol=1e-8).fit(x[:, None], amounts[name])
same = np.allclose(glms[name].mean(), library.predict(grid[:, None]), rtol=1e-4)
print("scikit-learn finds the same mean:", same)

# %% tags=["remove-cell"]
assert same, CHANGED
off = [np.mean(abs(glms[k].mean() / mean(grid) - 1)) for k, mean in true_means.items()]
assert off[0] < 0.15 and off[1] > 0.3, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels of sixteen points each. On the left the truth is a rising exponential, and the fitted mean follows it, in a band that widens as it rises. On the right the truth is a hill, and the fitted mean is a falling curve that misses it, in a very wide band."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.4), sharey=True)
for ax, (name, glm) in zip(axes, glms.items()):
    plots.plot_data(x, amounts[name], ax=ax, **ROWS)
    ax.plot(grid, true_means[name](grid), **TRUTH)
    ax.plot(grid, glm.mean(), color=plots.MEAN, label="fitted mean")
    ax.fill_between(grid, *glm.interval(0.9), **BAND, label="90% interval")
    ax.set(title=name, xlabel="$x$", ylabel="$t$")
    ax.label_outer()
axes[0].set_ylim(bottom=0)
legend_on_top(axes[0])
plt.show()

# %% [markdown]
# **Figure 17.2.** When its assumption is true, a GLM learns the mean and a growing
# width from 16 rows. When it is false, no number of rows can give the curve a peak.
#
# ## A distribution over curves
#
# The second remedy allows any smooth curve, but does not choose one. We say which
# curves are plausible before we see the targets. That distribution is the **prior**.
# Conditioning it on the training rows gives the **posterior**. This is **Bayesian
# inference**, and the [primer](primer_probability.ipynb) has the rules that it uses.
#
# A **Gaussian process** is a prior in which the curve's heights $f(x)$, at any list of
# inputs, are jointly Gaussian. We give each height a mean of 0 and a variance of 1,
# which suits a standardised target. It remains to give the covariance of two heights.
# This function $k(x, x')$ is the **kernel**. Nearby inputs should have similar heights,
# so it should fall with distance. A common choice is the Matérn kernel of order 5/2:
#
# $$
# \begin{gathered}
# k(x, x') = (1 + r + r^2 / 3) \, e^{-r} , \cr
# r = \sqrt5 \, \lvert x - x' \rvert / \ell .
# \end{gathered} \tag{17.3}
# $$
#
# The number $\ell$ is the **length scale**. At two inputs that are $\ell$ apart, the
# heights have a correlation of about one half. Let us draw some curves from this prior.


# %%
def matern(x, other, ell):
    r = np.sqrt(5) * abs(x[:, None] - other) / ell
    return (1 + r + r**2 / 3) * np.exp(-r)


def draw(covariance, size):
    """Gaussian vectors with a mean of zero, one in each row."""
    n = len(covariance)
    factor = np.linalg.cholesky(covariance + 1e-9 * np.eye(n))  # against rounding error
    return rng.normal(size=(size, n)) @ factor.T


# %% tags=["remove-cell"]
assert abs(matern(np.zeros(1), 3, ell=3).item() - 0.5) < 0.03, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three panels each show four random curves. With a length scale of 0.5 they wiggle quickly, with 2 they make a few broad waves, and with 8 they are almost straight."}}
EPISTEMIC = plots.COMPONENTS[3]
fig, axes = plt.subplots(1, 3, figsize=(7.2, 2.7), sharey=True)
for ax, scale in zip(axes, [0.5, 2, 8]):
    curves = draw(matern(grid, grid, scale), 4)
    ax.plot(grid, curves.T, color=EPISTEMIC, lw=1.2, alpha=0.75)
    ax.set(title=rf"$\ell = {scale}$", xlabel="$x$")
axes[0].set_ylabel("$f(x)$")
plt.show()

# %% [markdown]
# **Figure 17.3.** Curves from three priors. The length scale says how far you must move
# before the curve changes much.
#
# ## Conditioning on the rows
#
# Collect the $n$ training targets in a vector $t$. Each is a height plus independent
# noise of variance $\sigma^2$. So $t$ is Gaussian, and its covariance matrix is
#
# $$
# \Sigma = K + \sigma^2 I , \tag{17.4}
# $$
#
# where $K$ holds the kernel's value for each pair of training inputs, and $I$ is the
# identity matrix. We want the height $f_*$ at a new input $x_*$. Let the vector $k_*$
# hold its covariances with the targets, $k(x_q, x_*)$.
#
# **Step 1.** Split $f_*$ into a weighted sum of the targets and a remainder $e$:
# $f_* = a \cdot t + e$. This is possible for any vector $a$.
#
# **Step 2.** Choose $a$ so that $e$ is uncorrelated with every target. Covariance is
# linear in each of its arguments, so the covariances of $t$ with $e = f_* - a \cdot t$
# are $k_* - \Sigma a$. They are all zero when $a = \Sigma^{-1} k_*$.
#
# **Step 3.** Jointly Gaussian quantities that are uncorrelated are also independent,
# because their joint density then factorises. So seeing $t$ tells us nothing about $e$.
# It is still Gaussian, with mean zero and the variance that it had before. The variances
# of independent terms add, so that variance is the variance of $f_*$ less the variance
# of $a \cdot t$, which is $a \cdot \Sigma a = a \cdot k_*$.
#
# Once $t$ is seen, $a \cdot t$ is a known number. So the posterior of $f_*$ is Gaussian,
# with mean $\mu$ and variance $v$:
#
# $$
# \begin{aligned}
# \mu(x_*) &= a \cdot t , \cr
# v(x_*) &= k(x_*, x_*) - a \cdot k_* .
# \end{aligned} \tag{17.5}
# $$
#
# There is no training loop. We only solve one system of linear equations.


# %%
def posterior(k, sigma, x, t, x_new):
    Sigma = k(x, x) + sigma**2 * np.eye(len(x))
    k_star = k(x, x_new)  # a column for each new input
    a = np.linalg.solve(Sigma, k_star)
    return t @ a, np.diag(k(x_new, x_new)) - np.sum(a * k_star, axis=0)


k = partial(matern, ell=2)
mu, v = posterior(k, noise, x, t, grid)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Twenty thin purple curves pass close to sixteen points. They form a tight bundle where there are points, and spread apart in the gap between 5 and 7.5. A vermilion mean runs through the middle of the bundle, near the dashed true sine wave."}}
a = np.linalg.solve(k(x, x) + noise**2 * np.eye(len(x)), k(x, grid))
curves = mu + draw(k(grid, grid) - k(grid, x) @ a, 20)
ax = plots.plot_data(x, t, **ROWS)
lines = ax.plot(grid, curves.T, color=EPISTEMIC, lw=0.8, alpha=0.4)
lines[0].set_label("curves from the posterior")
ax.plot(grid, mu, color=plots.MEAN, label=r"mean $\mu$")
ax.plot(grid, np.sin(grid), **TRUTH)
ax.set(xlabel="$x$", ylabel="$t$")
legend_on_top(ax)
plt.show()

# %% [markdown]
# **Figure 17.4.** The posterior for $\ell = 2$. Its curves agree near the rows, and
# disagree in the gap. The variance $v$ measures that disagreement.
#
# A new target is the height $f_*$ plus new noise, which is independent of it. So the
# **predictive distribution** is Gaussian too, with mean $\mu$ and
#
# $$
# \text{variance} = v(x_*) + \sigma^2 . \tag{17.6}
# $$
#
# ## Choosing the length scale
#
# We guessed $\ell$, and we knew $\sigma$. A real table gives us neither, and 16 rows are
# too few to hold some out. But the prior already gives a density to the whole vector
# $t$: the Gaussian with covariance (17.4). It is called the **marginal likelihood**,
# because the unknown curve has been averaged out. By (8.7), its logarithm is
#
# $$
# \begin{aligned}
# \ln p(t) = {} & -\tfrac12 \, t \cdot \Sigma^{-1} t - \tfrac12 \ln \det \Sigma \cr
# & - \tfrac{n}{2} \ln 2\pi .
# \end{aligned} \tag{17.7}
# $$
#
# The first term rewards a prior under which our targets are ordinary. The second
# penalises a prior that spreads its probability over many possible tables, as a very
# short length scale does. So the most flexible prior does not automatically win. We try
# a grid of values of $\ell$ and $\sigma$, and keep the best pair.


# %%
def log_marginal_likelihood(k, sigma, x, t):
    Sigma = k(x, x) + sigma**2 * np.eye(len(x))
    misfit = t @ np.linalg.solve(Sigma, t)
    return -(misfit + np.linalg.slogdet(Sigma)[1] + len(x) * np.log(2 * np.pi)) / 2


ells, sigmas = np.geomspace(0.2, 20, 41), np.geomspace(0.03, 1.5, 41)
kernels = [partial(matern, ell=ell) for ell in ells]
surface = np.array(
    [[log_marginal_likelihood(each, s, x, t) for each in kernels] for s in sigmas]
)
row, column = np.unravel_index(surface.argmax(), surface.shape)
ell, sigma, k = ells[column], sigmas[row], kernels[column]
print(f"ℓ = {ell:.1f}, σ = {sigma:.2f}")

# %% tags=["remove-cell"]
assert 1 < ell < 4 and noise / 2.5 < sigma < 1.6 * noise, CHANGED
joint = stats.multivariate_normal(cov=k(x, x) + sigma**2 * np.eye(len(x)))
assert np.isclose(joint.logpdf(t), surface.max()), CHANGED
plausible = sigmas[surface.max(axis=1) > surface.max() - 2]
assert plausible.max() > 1.8 * plausible.min(), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "A contour map of the log marginal likelihood over length scale and noise, both on logarithmic axes. It has one broad hill, with a cross at its top near a length scale of 2. A dashed horizontal line marks the true noise, and passes through the hill."}}
fig, ax = plt.subplots(figsize=(6.4, 3.9))
shades = {"levels": np.arange(-12, 1, 2), "cmap": "Greys", "vmax": 5, "extend": "min"}
filled = ax.contourf(ells, sigmas, surface - surface.max(), **shades)
fig.colorbar(filled, label=r"$\ln p(t)$, less its greatest value")
ax.axhline(noise, **TRUTH | {"label": "true noise"})
ax.plot(ell, sigma, "X", color=plots.TRUTH, mec="white", ms=11, label="best pair")
ax.set(xscale="log", yscale="log")
ax.set(xlabel=r"length scale $\ell$", ylabel=r"noise $\sigma$")
ax.set_xticks([0.2, 0.5, 1, 2, 5, 10, 20], ["0.2", "0.5", "1", "2", "5", "10", "20"])
ax.set_yticks([0.05, 0.1, 0.25, 0.5, 1], ["0.05", "0.1", "0.25", "0.5", "1"])
ax.minorticks_off()
legend_on_top(ax)
plt.show()

# %% [markdown]
# **Figure 17.5.** The marginal likelihood rejects both very short and very long length
# scales. Its peak is broad: 16 rows give only a rough idea of the noise. By keeping one
# pair, we ignore this last doubt.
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
# ## Two kinds of uncertainty
#
# The two terms of (17.6) are the two kinds of uncertainty that
# [chapter 9](09_when_training_fails.ipynb) named. The noise $\sigma^2$ is **aleatoric**:
# it would remain even if we knew the curve. The variance $v$ is **epistemic**: it is our
# ignorance of the curve, and more rows reduce it. We take ten times as many rows, with
# the same gap and length scale. For a fair comparison, both fits are given the true $\sigma$.

# %%
x_many, t_many = make_rows(160)
tables = {"16 rows": (x, t), "160 rows": (x_many, t_many)}
epistemic = {
    name: np.sqrt(posterior(k, noise, *rows, np.array([2.5, 6.25]))[1])
    for name, rows in tables.items()
}
print("The epistemic standard deviation, √v")
print(pd.DataFrame(epistemic, index=["among the rows", "in the gap"]).round(2))

# %% tags=["remove-cell"]
kept = epistemic["160 rows"] / epistemic["16 rows"]
assert kept[0] < 0.5 < kept[1], CHANGED
assert epistemic["160 rows"][1] > 3 * epistemic["160 rows"][0], CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels, for 16 and 160 rows, show a narrow purple band for the curve inside a wider blue band for a new target. With 160 rows the purple band is very thin among the points, while the blue band has hardly changed. Both bands swell in the gap in both panels."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.6), sharey=True)
for ax, (name, rows) in zip(axes, tables.items()):
    mu, v = posterior(k, noise, *rows, grid)
    for variance, style in [
        (v + noise**2, BAND | {"label": "90% for a new target"}),
        (v, BAND | {"color": EPISTEMIC, "alpha": 0.45, "label": "90% for the curve"}),
    ]:
        reach = Z_90 * np.sqrt(variance)
        ax.fill_between(grid, mu - reach, mu + reach, **style)
    plots.plot_data(*rows, ax=ax, **ROWS | {"s": 22 if name == "16 rows" else 7})
    ax.plot(grid, np.sin(grid), **TRUTH)
    ax.set(title=name, xlabel="$x$", ylabel="$t$")
    ax.label_outer()
legend_on_top(axes[0])
plt.show()

# %% [markdown]
# **Figure 17.6.** More rows remove most of the doubt about the curve, but only where the
# rows are. They do not remove the noise.
#
# The difference tells the laboratory what to do. Where $v$ is the larger term, another
# test will help. Where $\sigma^2$ is, they need better features or better measurements.
#
# ## The same process in a library
#
# scikit-learn's `GaussianProcessRegressor` computes (17.5) and (17.7).

# %%
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

library = GaussianProcessRegressor(Matern(ell, nu=2.5), alpha=sigma**2, optimizer=None)
theirs = library.fit(x[:, None], t).predict(grid[:, None], return_std=True)
mu, v = posterior(k, sigma, x, t, grid)
same_posterior = np.allclose(theirs, [mu, np.sqrt(v)])
same_likelihood = np.isclose(library.log_marginal_likelihood(), surface.max())
print(f"same posterior: {same_posterior}; same likelihood: {same_likelihood}")

# %% tags=["remove-cell"]
assert same_posterior and same_likelihood, CHANGED

# %% [markdown]
# The `GaussianProcessDensityRegressor` of `helpers` uses the same equations, with three
# changes. Its kernel also has a constant term and a linear term, for trends. It computes
# the kernel at **inducing points**, which are at most 750 of the training inputs.
# And it fits a small mixture to the residuals, in case the noise is not
# Gaussian. To compare like with like, we give our function the kernel and the noise that
# the package has learnt, on its standardised input and target.

# %% tags=["nbval-ignore-output"]
plain = {"support": None, "transform": None, "random_state": seed}
model = GaussianProcessDensityRegressor(**plain).fit(x_many[:, None], t_many)
learnt_kernel = model.posterior_.kernel


def its_kernel(u, other):
    return learnt_kernel(u[:, None], other[:, None])


u = model.inputs_.apply(x_many[:, None])[:, 0].astype(float)
its_sigma = np.sqrt(learnt_kernel.noise)
mu, v = posterior(its_kernel, its_sigma, u, stats.zscore(t_many), u)
its_mean, its_variance = model.posterior_.predict(u[:, None])
print(f"largest difference of means:     {abs(its_mean[:, 0] - mu).max():.3f}")
print(
    f"largest difference of variances: {abs(its_variance - v - its_sigma**2).max():.3f}"
)

# %% tags=["remove-cell"]
from helpers._estimators.gaussian_process.posterior import Regression

assert np.allclose(its_mean[:, 0], mu, atol=its_sigma / 10), CHANGED
assert np.allclose(its_variance, v + its_sigma**2, rtol=0.1), CHANGED
targets = stats.zscore(t_many)[:, None]
exact = Regression(learnt_kernel, u[:, None], u[:, None], targets, np.ones(len(u)))
exact_mean, exact_variance = exact.posterior().predict(u[:, None])
assert np.allclose(exact_mean[:, 0], mu, atol=1e-4), CHANGED
assert np.allclose(exact_variance, v + its_sigma**2, atol=1e-4), CHANGED

# %% [markdown]
# What little difference there is comes from the inducing points. If they are the training
# inputs themselves, the two calculations are equal.
#
# With several features, each one gets a length scale of its own. The distance in (17.3)
# is measured after dividing each feature by its length scale, so a feature with a very
# long one has almost no effect. The marginal likelihood therefore chooses the features
# too, which is called **automatic relevance determination**. In this table of 80 rows,
# the target changes quickly with one feature, slowly with another, and not at all with
# the remaining two.

# %% tags=["nbval-ignore-output"]
features = ["quick", "slow", "unused 1", "unused 2"]
table = pd.DataFrame(rng.uniform(0, 10, (80, 4)), columns=features)
target = np.sin(table["quick"]) + np.sin(table["slow"] / 3) + rng.normal(0, 0.1, 80)
scales = GaussianProcessDensityRegressor(**plain).fit(table, target).length_scales_
print("Length scales, in standard deviations of each feature")
print(scales.round(1).to_string())

# %% tags=["remove-cell"]
assert 2 * scales["quick"] < scales["slow"] < scales.iloc[2:].min() / 3, CHANGED

# %% [markdown]
# ## Back to the concrete
#
# The [concrete table](data.md) has eight features: seven ingredients, and the age, of
# which we take the logarithm. Many recipes were tested several times. We group the rows
# into recipes as in [chapter 4](04_tree_regressors.ipynb), and keep one test of each, so
# that no recipe is both trained on and scored. The gamma GLM, the Gaussian process and a
# mixture density network (MDN) learn from 15, 50 and 200 recipes. We take their
# [log score](10_judging_distributions.ipynb) on the others, for five different shuffles.

# %% tags=["nbval-ignore-output"]
from scipy.cluster.hierarchy import fclusterdata
from sklearn.preprocessing import StandardScaler

from helpers.datasets import load_table

X, y = load_table("concrete")
X = X.assign(age=np.log(X["age"]))
recipe = fclusterdata(X.drop(columns="age"), 2, "distance", "chebyshev")
flexible = {"Gaussian process": GaussianProcessDensityRegressor, "MDN": MDNRegressor}
# With so few rows, some new recipes are outside the training range. We expect that.
warnings.filterwarnings("ignore", ".*unlike the training rows")

scores = {}
for repeat in range(n_repeats):
    recipes = X.groupby(recipe).sample(1, random_state=rng)
    recipes = recipes.sample(frac=1, random_state=rng)
    X_new, y_new = recipes[200:], y[recipes.index[200:]]
    for n in (15, 50, 200):
        X_few, y_few = recipes[:n], y[recipes.index[:n]].to_numpy()
        standardise = StandardScaler().fit(X_few).transform
        glm = gamma_glm(standardise(X_few), y_few, standardise(X_new))
        scores[n, repeat] = {"GLM": -glm.logpdf(y_new).mean()}
        for name, Model in flexible.items():
            model = Model(support=None, random_state=seed).fit(X_few, y_few)
            predicted = model.predict_distribution(X_new)
            scores[n, repeat][name] = log_score(predicted, y_new)

scores = pd.DataFrame(scores).T.rename_axis(["rows", "repeat"])
medians = scores.groupby("rows").median()
print(medians.round(2))

# %% tags=["remove-cell"]
assert medians.loc[15].idxmin() == "Gaussian process", CHANGED
assert medians.loc[15, "GLM"] > medians.loc[15, "Gaussian process"] + 0.2, CHANGED
assert medians.loc[200].idxmax() == "GLM", CHANGED
assert abs(medians.loc[200, "MDN"] - medians.loc[200, "Gaussian process"]) < 0.15, (
    CHANGED
)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three panels, for 15, 50 and 200 training rows, show five log scores for each of three models, with a bar at their median. At 15 rows the GLM's scores are high and widely scattered, and the Gaussian process is lowest. At 200 rows the Gaussian process and the MDN are about level, below the GLM."}}
fig, axes = plt.subplots(1, 3, figsize=(7.2, 3.5), sharey=True)
colours = [plots.COMPONENTS[0], plots.COMPONENTS[1], plots.MIXTURE]
for ax, n in zip(axes, medians.index):
    for place, (name, colour) in enumerate(zip(medians, colours)):
        across = place + np.linspace(-0.15, 0.15, n_repeats)
        ax.plot(across, scores.loc[n, name], "o", color=colour, ms=5, alpha=0.8)
        ax.hlines(medians.loc[n, name], place - 0.3, place + 0.3, color=colour, lw=2.5)
    ax.set_xticks(range(3), ["GLM", "Gaussian\nprocess", "MDN"])
    ax.set(title=f"{n} rows", xlim=(-0.5, 2.5))
axes[0].set_ylabel("log score (lower is better)")
plt.show()

# %% [markdown]
# **Figure 17.7.** Each dot is one shuffle, and each bar is a median. With 15 rows, the
# Gaussian process is best. With 200, the MDN is about level with it, and the GLM is
# last.
#
# The GLM has $d = 9$ coefficients here. That is small beside 200 rows, but not beside
# 15. Its width leaves out the error in those coefficients, which is the $d / n$ in the
# second line of (17.1). With 200 rows, its fixed form limits it instead.
#
# A Gaussian process has limits too. Solving (17.5) takes time in proportion to $n^3$, so
# large tables need fewer inducing points than rows. And it follows one smooth curve, so
# it suits neither jumps nor inputs with several right answers (Exercise 17.4).
#
# ## Pretrained transformers
#
# We chose a Gaussian prior because it gives a formula for the posterior. There is a way
# to do without the formula. Draw many tables from the prior. Hide one target in each,
# and train a network to predict it from the rest of that table, by maximum likelihood.
# The best possible prediction is the conditional distribution of the hidden target,
# given the table. That is exactly the predictive distribution.
#
# We can try this on a small scale. Each training example is now a whole table: its
# features are 16 targets at our 16 inputs, and its own target is a 17th, in the gap.

# %% tags=["nbval-ignore-output"]
inputs = np.r_[x, 6.25]
drawn = draw(k(inputs, inputs) + sigma**2 * np.eye(17), n_tables)
network = MDNRegressor(n_components=1, **plain).fit(drawn[:, :16], drawn[:, 16])

learnt = network.predict_distribution(t[None])  # our own table, which it has not seen
mu, v = posterior(k, sigma, x, t, inputs[16:])
print(f"network: mean {learnt.mean()[0]:.2f}, width {learnt.var()[0] ** 0.5:.2f}")
print(f"formula: mean {mu[0]:.2f}, width {np.sqrt(v[0] + sigma**2):.2f}")

# %% tags=["remove-cell"]
assert abs(learnt.mean()[0] - mu[0]) < 0.12, CHANGED
assert np.isclose(learnt.var()[0] ** 0.5, np.sqrt(v[0] + sigma**2), rtol=0.2), CHANGED

# %% [markdown]
# The network has learnt (17.5) and (17.6), approximately, from examples alone. This is a
# **prior-data fitted network**, an idea of [Müller and others (2022)](bibliography.md).
# Ours knows only one set of inputs. TabPFN and TabICL use a transformer, which is a network that
# can read tables of different sizes, and they are pretrained on invented tables of many
# kinds. Your training rows are their input, and their weights do not change.
#
# [Izbicki and Rodrigues (2026)](bibliography.md) compared these models with linear
# models, trees and networks on dozens of real tables, with 50 to 20,000 rows. The
# transformers had the best log score and CRPS on most of the tables, at every size. On
# larger tables, they were sometimes less well calibrated than networks trained for the
# task.
#
# By the CRPS in that study, TabPFN-2.5 is also a little ahead of the blend of
# [chapter 11](11_distributional_trees.ipynb) on small tables, and about level with it
# at several thousand rows. [Our benchmarks](../docs/benchmarks.md#small-tables) give the
# figures. So if your table is small, and you can download a pretrained model, include
# one in your comparison, and judge it as in [chapter 10](10_judging_distributions.ipynb).
#
# ## Exercises
#
# ### Exercise 17.1: a single row (easy)
#
# There is one training row, with target $t$. Use (17.5) to find $\mu$ and $v$ at that
# row's own input, and very far from it. Evaluate them for $t = 2$ and $\sigma = 1$.

# %% [markdown]
# #### Solution
#
# The matrix $\Sigma$ is the single number $1 + \sigma^2$. At the row's input $k_* = 1$,
# so $\mu = t / (1 + \sigma^2) = 1$ and $v = \sigma^2 / (1 + \sigma^2) = 0.5$. The mean is
# a compromise between the target and the prior. Far away $k_* = 0$, so $\mu = 0$ and
# $v = 1$, which is the prior again.

# %%
mu, v = posterior(k, 1, np.array([0.0]), np.array([2.0]), np.array([0.0, 100.0]))
print(f"means {mu.round(2)}, variances {v.round(2)}")

# %% tags=["remove-cell"]
assert np.allclose([mu, v], [[1, 0], [0.5, 1]]), CHANGED

# %% [markdown]
# ### Exercise 17.2: a GLM for counts (medium)
#
# A Poisson distribution gives the count $t$ the probability $\mu^t e^{-\mu} / t!$. With
# $\mu = e^z$, find $\partial E / \partial z$. Show that the fitted means add up to the
# total of the training counts.

# %% [markdown]
# #### Solution
#
# The loss is $E = e^z - t z + \ln t!$, so $\partial E / \partial z = \mu - t$. The
# constant $b$ raises every row's $z$ at the rate 1. At the minimum, the derivative with
# respect to $b$ is zero, so $\sum_q (\mu_q - t_q) = 0$.

# %%
from sklearn.linear_model import PoissonRegressor

counts = rng.poisson(2 + x)
poisson = PoissonRegressor(alpha=0, tol=1e-8).fit(x[:, None], counts)
total = poisson.predict(x[:, None]).sum()
print(f"fitted total {total:.1f}; observed total {counts.sum()}")

# %% tags=["remove-cell"]
assert np.isclose(total, counts.sum(), rtol=1e-4), CHANGED

# %% [markdown]
# ### Exercise 17.3: a prior over lines (hard)
#
# Let $f(x) = w x$, where the slope $w$ has a Gaussian prior with mean 0 and variance 1.
# Find the kernel. Show that the posterior mean is the line of ridge regression, which
# minimises $\sum_q (w x_q - t_q)^2 + \sigma^2 w^2$.

# %% [markdown]
# #### Solution
#
# The covariance of $w x$ and $w x'$ is $k(x, x') = x x'$. Write $x$ for the vector of
# training inputs. Then $k_* = x_* x$, and $\Sigma x = (x \cdot x + \sigma^2) \, x$. So
# $a = x_* x / (x \cdot x + \sigma^2)$, and the mean $a \cdot t$ is a line with the slope
# $x \cdot t / (x \cdot x + \sigma^2)$. Setting the derivative of the ridge loss to zero
# gives the same slope. So a penalty on squared weights acts as a Gaussian prior.

# %%
from sklearn.linear_model import Ridge

mu, v = posterior(np.outer, 3, x, t, grid)
ridge = Ridge(alpha=3**2, fit_intercept=False).fit(x[:, None], t)
same = np.allclose(mu, ridge.predict(grid[:, None]))
print("The same line:", same)

# %% tags=["remove-cell"]
assert same, CHANGED

# %% [markdown]
# ### Exercise 17.4: several right answers (medium)
#
# Fit the package's Gaussian process and an MDN to 500 rows of the inverse sine problem of
# [chapter 2](02_inverse_problems.ipynb). Which do you expect to have the better log
# score, and why?

# %% [markdown]
# #### Solution
#
# The MDN. The process is uncertain about where one curve lies, but it assumes that there
# is only one. Its mixture for the noise can describe the separate branches only roughly.
# Each component of the MDN can follow a branch of its own.

# %% tags=["nbval-ignore-output"]
from helpers.datasets import make_inverse_sine

training, (X_new, y_new) = make_inverse_sine(500, rng), make_inverse_sine(2000, rng)
inverse = {}
for name, Model in flexible.items():
    predicted = Model(**plain).fit(*training).predict_distribution(X_new)
    inverse[name] = log_score(predicted, y_new)
    print(f"{name}: {inverse[name]:.2f}")

# %% tags=["remove-cell"]
assert inverse["MDN"] < inverse["Gaussian process"] - 0.1, CHANGED

# %% [markdown]
# ## Take-aways
#
# - With few rows for each parameter, maximum likelihood gives a wrong curve and too
#   small a width.
# - A GLM needs few rows because it assumes the form of the mean and of the noise.
# - A Gaussian process averages over curves. Its predictive variance is the noise, which
#   is aleatoric, plus the doubt about the curve, which is epistemic.
# - The marginal likelihood chooses the length scales and the noise, with no rows held
#   out.
# - A pretrained transformer learns Bayesian prediction from invented tables. On small
#   real tables, it was the most accurate method in a published comparison.
#
# ## Quick questions
#
# **1.** A linear model has 10 coefficients and 20 rows. By what factor does its training
# error understate its error on new targets at the same inputs?
#
# <details class="answer"><summary>Answer</summary>
#
# By a factor of 3. In (17.1), $d / n = 0.5$, and $1.5 / 0.5 = 3$.
#
# </details>
#
# **2.** You keep $\ell$ and $\sigma$ fixed, and change one training target. What happens
# to $v$?
#
# <details class="answer"><summary>Answer</summary>
#
# Nothing. In (17.5), $v$ depends on the inputs but not on the targets. The targets affect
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
# processes. Section 6.4 of [Bishop (2006)](bibliography.md) is a shorter account.
# [Hüllermeier and Waegeman (2021)](bibliography.md) survey the two kinds of uncertainty.

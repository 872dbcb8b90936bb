# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 9. When training fails
#
# Your mixture density network worked on the sine toy. Now you train it on your own
# table. The loss becomes NaN, "not a number". Or the loss falls very fast, and then
# jumps up again. Or training goes smoothly, but the predictions are useless. What went
# wrong?
#
# These failures are not bad luck. Most of them follow from the formulas of
# [chapter 6](06_loss_and_gradient.ipynb), and each has a cure. A failure is easier to
# recognise once you have caused it yourself, so we will take a network that works and
# break it in six ways.
#
# **In this chapter you will**
#
# - turn every weight into NaN with one mistyped number;
# - prove that a mixture's loss has no minimum, and change the model so that it has one;
# - see why a bad start, or the wrong units, can spoil a fit;
# - cure overfitting in three ways;
# - catch a network being confident where it has no data.

# %% tags=["parameters"]
seed = 0
n_samples = 600
n_few = 200

# %%
import warnings
from functools import partial
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from threadpoolctl import threadpool_limits

from helpers import (
    MDNRegressor,
    Mixture,
    PlainMDN,
    check_rows,
    log_score,
    mdn_loss,
    plots,
)
from helpers.datasets import load_table, make_inverse_sine, sine_forward

threadpool_limits(1)  # On matrices this small, threads only wait for each other.
plots.use_style()

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## A network to break
#
# To break a network we must be able to reach every part of it. So here is the training
# loop of [chapter 7](07_training.ipynb) again, with one hidden layer and a learning
# rate that falls to zero. At each step it records the loss, the widths $\sigma_i$ and
# the responsibilities $\pi_i$, all averaged over the rows.


# %%
def train(weights, x, t, m, module, n_steps, rate=0.03):
    W1, b1, W2, b2 = weights
    u, v = ([np.zeros_like(w) for w in weights] for _ in range(2))
    records = []
    for step in range(1, n_steps + 1):
        h = np.tanh(x @ W1 + b1)
        z = h @ W2 + b2
        E, delta = module(z, t, m)
        pi = softmax(z[:, :m], axis=1) - delta[:, :m]  # by (6.10)
        records.append((E.mean(), np.exp(z[:, m : 2 * m]).mean(0), pi.mean(0)))
        back = (1 - h**2) * (delta @ W2.T)
        sums = [x.T @ back, back.sum(0), h.T @ delta, delta.sum(0)]
        for w, total, u_w, v_w in zip(weights, sums, u, v):  # Adam, in place
            u_w += 0.1 * (total / len(t) - u_w)
            v_w += 0.001 * ((total / len(t)) ** 2 - v_w)
            u_hat, v_hat = u_w / (1 - 0.9**step), v_w / (1 - 0.999**step)
            w -= rate * (1 - step / n_steps) * u_hat / (np.sqrt(v_hat) + 1e-8)
    return map(np.array, zip(*records))


# %% [markdown]
# The function `fit` prepares the data and the first weights, and then calls `train`.
# Its default arguments give a healthy network: the target is standardised, the centres
# start at the target's quantiles, and the error module is `mdn_loss`. We will change
# these arguments one at a time. The argument `floor` is explained when we need it.


# %%
def fit(X, y, m=3, *, module=mdn_loss, standardise=True, centres=None, widths=1.0,
        floor=0.0, hidden=16, n_steps=800, member=0):  # fmt: skip
    shift, spread = (y.mean(), y.std()) if standardise else (0.0, 1.0)
    x, t = (X - X.mean()) / X.std(), (y - shift) / spread
    if centres is None:
        centres = np.quantile(t, (np.arange(m) + 0.5) / m)
    if floor:
        module = partial(with_floor, floor=floor / spread)

    rng = np.random.default_rng([seed, member])
    W1, b1 = rng.normal(size=(1, hidden)), rng.normal(size=hidden)
    W2 = rng.normal(scale=0.01, size=(hidden, 3 * m))
    b2 = np.hstack([np.zeros(m), np.log(widths) * np.ones(m), centres])
    weights = [W1, b1, W2, b2]
    loss, free, pi = train(weights, x, t, m, module, n_steps)

    def predict(X_new):
        z = np.tanh((X_new - X.mean()) / X.std() @ W1 + b1) @ W2 + b2
        logits, z_sigma, mu = np.split(z, 3, axis=1)
        sigma = floor + spread * np.exp(z_sigma)
        return Mixture(softmax(logits, axis=1), shift + spread * mu, sigma)

    return SimpleNamespace(
        predict=predict, weights=weights, loss=loss, sigma=floor + spread * free, pi=pi
    )


# %% [markdown]
# To compare two fits we use the **log score** of
# [chapter 5](05_mixture_density_networks.ipynb). It is the loss $-\ln p(t \mid x)$,
# averaged over test rows that the network has not seen. Its unit is the nat, and lower
# is better. A healthy network scores about $-1$ on the sine toy.

# %% tags=["nbval-ignore-output"]
X, y = make_inverse_sine(n_samples, random_state=seed)
X_test, y_test = make_inverse_sine(2000, random_state=seed + 100)


def score(run):
    return log_score(run.predict(X_test), y_test)


healthy = fit(X, y)
print(f"Healthy: {score(healthy):.2f} nats")

# %% tags=["remove-cell"]
assert -1.25 < score(healthy) < -0.9, CHANGED

# %% [markdown]
# ## The loss is NaN
#
# Here is an error module copied straight from the formulas. It computes each term
# $\alpha_i \phi_i$ of the density, and adds the terms up. It works in single precision
# (`float32`), as most networks do.


# %% tags=["nbval-ignore-output"]
def direct_sum(z, t, m):
    logits, log_sigma, mu = np.split(z.astype(np.float32), 3, axis=1)
    alpha, sigma = softmax(logits, axis=1), np.exp(log_sigma)
    scaled = (t[:, None].astype(np.float32) - mu) / sigma  # the residual, in widths
    joint = alpha * np.exp(-(scaled**2) / 2) / (sigma * (2 * np.pi) ** 0.5)
    density = joint.sum(axis=1, keepdims=True)
    E, pi = -np.log(density[:, 0]), joint / density
    return E, np.hstack([alpha - pi, pi * (1 - scaled**2), -pi * scaled / sigma])


direct = fit(X, y, module=direct_sum)
print(f"Direct sum: {score(direct):.2f} nats")

# %% tags=["remove-cell"]
assert score(direct) < -0.9, CHANGED

# %% [markdown]
# On clean data it works. Now suppose that one target, 0.09, was typed as 9. We train
# for three steps, and print the losses and NumPy's first two warnings.

# %%
y_typo = y.copy()
y_typo[abs(y - 0.09).argmin()] = 9

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    broken = fit(X, y_typo, module=direct_sum, n_steps=3)
print("Loss at each step:", broken.loss)
print(*(warning.message for warning in caught[:2]), sep="\n")

# %% tags=["remove-cell"]
assert np.isinf(broken.loss[0]), CHANGED
assert all(np.isnan(w).all() for w in broken.weights), CHANGED

# %% [markdown]
# How can one row do so much harm? The smallest positive number in single precision is
# about $e^{-103}$. Anything much smaller is rounded to zero, which is called
# **underflow**. A Gaussian contains the factor $\exp(-(t - \mu_i)^2 / 2\sigma_i^2)$, so
# it underflows when
#
# $$
# \frac{|t - \mu_i|}{\sigma_i} > \sqrt{2 \times 103} \approx 14 .
# $$
#
# The widths start at 1, and the standardised mistyped target is more than 14 from every
# centre, so every term of its density is zero. Its loss is then $-\ln 0$, which gives
# the first warning. Its responsibilities are $0/0$, which gives the second. The
# gradient of each weight is a sum over the rows, and a sum that contains one NaN is
# NaN. So one step ruins every weight.
#
# **Overflow** is the opposite fault. In single precision $e^{89}$ is rounded to
# infinity, so a softmax with a logit of 89 can give $\infty / \infty$.
#
# The cure for both faults is the log-sum-exp of (6.11). It works with the logarithms of
# the terms, and subtracts the largest of them before it takes any exponential.
# `mdn_loss` uses this method, and learns the toy in spite of the mistyped row.


# %% tags=["nbval-ignore-output"]
def single_precision(z, t, m):
    return mdn_loss(z.astype(np.float32), t, m)


mended = fit(X, y_typo, module=single_precision)
print(f"With the typo and log-sum-exp: {score(mended):.2f} nats")

# %% tags=["remove-cell"]
assert np.isfinite(mended.loss).all() and score(mended) < -0.75, CHANGED
tiny, huge = np.finfo(np.float32).smallest_subnormal, np.finfo(np.float32).max
assert round(np.log(tiny)) == -103 and 88 < np.log(huge) < 89, CHANGED
assert round(np.sqrt(-2 * np.log(tiny))) == 14, CHANGED
standardised = (y_typo - y_typo.mean()) / y_typo.std()
assert standardised.max() - np.quantile(standardised, 5 / 6) > 14.5, CHANGED

# %% [markdown]
# ## A component collapses
#
# Our next table holds 299 eruptions of the Old Faithful geyser. The input is the
# waiting time before an eruption, and the target is its duration. Most durations were
# timed to the second. But at night some were noted only as short, medium or long, and
# these were entered as 2, 3 or 4 minutes (see the [data credits](data.md)). So the
# table has **ties**: rows whose targets are exactly equal.

# %%
waiting, duration = (part.to_numpy(float) for part in load_table("geyser"))
n_tied = (duration == 4).sum()
print(f"{n_tied} of {len(duration)} eruptions lasted exactly 4 minutes")

# %% tags=["remove-cell"]
assert (n_tied, len(duration)) == (53, 299), CHANGED

# %% [markdown]
# What does maximum likelihood do with ties? Suppose that $r$ of the $n$ targets are
# equal. Put the centre of component 1 on that value, and hold everything fixed except
# its width $\sigma_1$.
#
# No term of a mixture is negative. So if we keep only one term, the density can only
# fall, and the loss $E$ can only rise. For a tied row we keep the first term. The
# residual $t - \mu_1$ is zero, so the exponential is 1, and
#
# $$
# \begin{aligned}
# E &\le -\ln \frac{\alpha_1}{\sqrt{2\pi} \, \sigma_1} \cr
# &= \ln \sigma_1 + \text{constant} .
# \end{aligned} \tag{9.1}
# $$
#
# For every other row we keep the second term, which gives
# $E \le -\ln (\alpha_2 \phi_2)$. This bound does not depend on $\sigma_1$. Now average
# the bounds over all $n$ rows, and write $\bar E$ for the average loss:
#
# $$
# \bar E \le \frac{r}{n} \ln \sigma_1 + \text{constant} . \tag{9.2}
# $$
#
# As $\sigma_1$ goes to zero, $\bar E$ goes to $-\infty$. So **the loss has no
# minimum**, and the fit that we want is at best a local minimum. When training shrinks
# a width towards zero in this way, we say that the component **collapses**.
#
# The argument also holds with $r = 1$, so a component can collapse onto any single row.
# But the 53 ties lower the loss 53 times as fast, which makes a collapse much more
# likely.

# %% tags=["remove-cell"]
narrow_losses = []
for log_width in (-50, -150):
    log_phi = norm.logpdf(duration[:, None], [4, 3], [np.exp(log_width), 1])
    narrow_losses.append(-logsumexp(log_phi, axis=1, b=0.5).mean())
assert np.isclose(np.diff(narrow_losses)[0], -100 * n_tied / len(duration)), CHANGED

# %% [markdown]
# Training does not always find a collapse, so we help it. The median duration is 4
# minutes, which means that the middle centre starts on the tied value. We also make
# that component narrow at the start. With no hidden units the network ignores its
# input, so there is just one mixture to watch.

# %% tags=["nbval-ignore-output"]
fit_geyser = partial(
    fit, waiting, duration, widths=[1, 0.02, 1], hidden=0, n_steps=1500
)
collapsed = fit_geyser()
lowest = collapsed.loss.argmin()
print(f"At the lowest loss, σ is {60 * collapsed.sigma[lowest, 1]:.2f} seconds")

# %% tags=["remove-cell"]
assert np.median(duration) == 4 and 60 * collapsed.sigma[lowest, 1] < 0.2, CHANGED
assert collapsed.pi[lowest, 1] > 0.15 > 0.05 > collapsed.pi[-1, 1], CHANGED
assert collapsed.loss[-1] > collapsed.loss[lowest] + 0.4, CHANGED

# %% [markdown]
# The width has fallen to a small fraction of a second, although no eruption was timed
# so precisely.
#
# ### A floor under the width
#
# To prevent this, we change the meaning of the output $z_i^\sigma$. Choose a least
# width $\sigma_{\min}$, which is known as a **variance floor**, and let
#
# $$
# \sigma_i = \sigma_{\min} + \exp z_i^\sigma . \tag{9.3}
# $$
#
# No density can now exceed $1 / (\sqrt{2\pi} \, \sigma_{\min})$, so the loss has a
# lower bound.
#
# The gradient must change to match. Equation (6.9) gives the derivative of $E$ with
# respect to $\ln \sigma_i$, which used to be the output itself. By the chain rule, we
# now multiply that derivative by $\partial \ln \sigma_i / \partial z_i^\sigma$, which
# we find from (9.3):
#
# $$
# \frac{\partial E}{\partial z_i^\sigma}
# = \frac{\partial E}{\partial \ln \sigma_i} \cdot
# \frac{\exp z_i^\sigma}{\sigma_i} . \tag{9.4}
# $$
#
# The new factor is near 1 for a wide component, and falls to 0 as the width approaches
# the floor. We can add both changes to `mdn_loss` from the outside.


# %%
def with_floor(z, t, m, floor):
    z, free = z.copy(), np.exp(z[:, m : 2 * m])
    z[:, m : 2 * m] = np.log(floor + free)  # (9.3)
    E, delta = mdn_loss(z, t, m)
    delta[:, m : 2 * m] *= free / (floor + free)  # (9.4)
    return E, delta


# %% tags=["remove-cell"]
z = np.random.default_rng(seed).normal(size=(len(y), 9))
for j, nudge in enumerate(1e-5 * np.eye(9)):
    rise = with_floor(z + nudge, y, 3, 0.5)[0] - with_floor(z - nudge, y, 3, 0.5)[0]
    assert np.allclose(rise / 2e-5, with_floor(z, y, 3, 0.5)[1][:, j], atol=1e-6), (
        CHANGED
    )

# %% [markdown]
# How high should the floor be? A model should not claim more precision than the
# measurements have. Suppose that the targets were rounded to steps of size $\Delta$.
# The rounding error $\epsilon$ is then uniform between $-\Delta/2$ and $\Delta/2$, and
# its variance is
# $\int_{-\Delta/2}^{\Delta/2} \epsilon^2 \, d\epsilon / \Delta = \Delta^2 / 12$. So a
# natural floor is the standard deviation of that error:
#
# $$
# \sigma_{\min} = \Delta / \sqrt{12} . \tag{9.5}
# $$
#
# This table has two step sizes: a second by day, and a minute by night. We try both.

# %%
second, minute = 1 / 60 / np.sqrt(12), 1 / np.sqrt(12)
fine, coarse = fit_geyser(floor=second), fit_geyser(floor=minute)

# %% tags=["remove-cell"]
for run in (fine, coarse):
    # no jump that lasts
    assert run.loss[-1] < run.loss.min() + 0.01, CHANGED
assert fine.sigma[-1, 1] < 1.1 * second, CHANGED
assert abs(fine.pi[-1, 1] - n_tied / len(duration)) < 0.02, CHANGED
assert len(coarse.predict(waiting[:1]).modes()[0][0]) == 2, CHANGED
assert coarse.sigma[-1, 0] > 1.2 * fine.sigma[-1, 0], CHANGED
assert coarse.loss[-1] > fine.loss[-1], CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels against the training step: the middle component's width on a logarithmic scale, and the loss. With no floor the width sinks through a dotted line, and the loss falls, shakes, and then jumps up for good at a point marked by an arrow. With the floor, the width settles on the dotted line and the loss levels off."}}
runs = {
    "no floor": (collapsed, plots.COMPONENTS[0]),
    "with a floor": (fine, plots.MIXTURE),
}
fig, (top, bottom) = plt.subplots(2, figsize=(6.4, 4.8), sharex=True)
for name, (run, colour) in runs.items():
    top.semilogy(60 * run.sigma[:, 1], color=colour, label=name)
    bottom.plot(run.loss + np.log(duration.std()), color=colour)
top.axhline(60 * second, color=plots.TRUTH, lw=1, ls=":")
top.text(5, 55 * second, "the floor", va="top")
top.set_yticks([0.1, 0.3, 1], ["0.1", "0.3", "1"])
top.minorticks_off()
top.set(ylabel="σ (seconds)")
jump = lowest + np.diff(collapsed.loss[lowest:]).argmax()
bottom.annotate(
    "the centre leaves the tied value",
    (jump + 3, collapsed.loss[jump + 1] + np.log(duration.std())),
    (0.98, 0.92),
    textcoords="axes fraction",
    ha="right",
    arrowprops={"arrowstyle": "->"},
)
bottom.set(xlabel="step", ylabel="loss (nats)", xlim=(0, max(400, 1.5 * jump)))
fig.legend(loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 9.1.** With no floor, the middle component collapses. The loss falls, shakes,
# and then jumps up. With the floor for $\Delta = 1$ second, the width and the loss both
# settle.
#
# Why does the loss jump? The optimiser moves the centre a little at every step. Once
# the component is narrower than those moves, one step can carry it off the tied value,
# and all 53 rows lose their high density together.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two copies of a histogram of eruption lengths, with hills near 2 and 4.3 minutes and a very tall bar at 4. On the left the fitted density has two hills and a very narrow peak at 4 that leaves the top of the plot. On the right it has two smooth hills, and the first is wider than the data."}}
minutes = np.linspace(0.5, 5.7, 5201)
fig, axes = plt.subplots(1, 2, figsize=(7, 3.1), sharey=True)
for ax, name, run in zip(axes, ["Δ = 1 second", "Δ = 1 minute"], [fine, coarse]):
    bins = np.arange(0.5, 5.7, 1 / 6) + 0.09
    ax.hist(duration, bins, density=True, color=plots.DATA, alpha=0.4)
    fitted = run.predict(waiting[:1])
    plots.plot_mixture(fitted, grid=minutes, mean=False, ax=ax)
    ax.set(title=f"Floor for {name}", xlabel="duration (minutes)", ylim=(0, 1.6))
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 9.2.** The fitted densities, over a histogram of the durations. With the low
# floor, one component stays on the tied rows, and its peak goes far above the top of
# the plot. The high floor removes that peak, but it also makes the peak at 2 minutes
# too wide.
#
# Which fit is better? The left one has the lower loss, and it is the better description
# of the *table*, where many entries are exactly 4. The right one is the better
# description of the *geyser*, which does not prefer whole minutes. The loss cannot make
# this choice for you, even on test rows (Exercise 9.3). Set the floor from the rounding
# that you want the model to ignore. [Chapter 13](13_counts_zeros_and_angles.ipynb)
# gives another cure, which puts the rounding into the loss itself.
#
# ## A component dies
#
# We return to the sine toy. This time two of the three centres start far from the data,
# six standard deviations from the mean of the target. Large random weights in the last
# layer can have the same effect.

# %% tags=["nbval-ignore-output"]
dead = fit(X, y, centres=[-6, 0, 6])
for name, run in [("Far start", dead), ("Quantile start", healthy)]:
    print(f"{name}: {score(run):.2f} nats, average π {run.pi[-1].round(2)}")

# %% tags=["remove-cell"]
assert dead.pi[-1, 1] > 0.99 and healthy.pi[-1].min() > 0.1, CHANGED
assert score(dead) > score(healthy) + 0.3, CHANGED
assert dead.predict(X).weights[:, [0, 2]].mean() < 0.01, CHANGED
assert (dead.pi[-1, [0, 2]] < dead.pi[:, [0, 2]].max(axis=0) / 100).all(), CHANGED
assert abs(score(dead) - score(fit(X, y, m=1))) < 0.15, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Four panels. Above, each component's average responsibility during training, on a logarithmic scale: from the far start two of the three stay many powers of ten below 1, and from the quantile start all three stay near a third. Below, the fitted densities with the true S-shaped band dashed: one broad smear on the left, and three ridges that fill the S on the right."}}
xs, ts = np.linspace(-0.05, 1.05, 200)[:, None], np.linspace(-0.05, 1.05, 300)
causes = np.linspace(0, 1, 200)


def draw_toy(run, title, ax, units=1):
    plots.plot_density(xs, units * ts, run.predict(xs), vmax=9 / units, ax=ax)
    for noise in (-0.1, 0.1):
        edge = sine_forward(causes) + noise
        ax.plot(edge, units * causes, "--", color=plots.TRUTH, lw=0.8)
    ax.set(title=title, xlim=(-0.05, 1.05))


fig, axes = plt.subplots(2, 2, figsize=(6.8, 5.6), sharey="row")
starts = {"Far start": dead, "Quantile start": healthy}
for (top, bottom), (name, run) in zip(axes.T, starts.items()):
    for i, style in enumerate(["-", "--", ":"]):
        top.semilogy(run.pi[:, i], style, color=plots.COMPONENTS[i], label=i + 1)
    top.set(title=name, xlabel="step")
    draw_toy(run, "", bottom)
axes[0, 0].set(ylabel=r"average $\pi_i$")
axes[0, 1].legend(title="component", loc="lower right")
axes[1, 1].set(ylabel="")
plt.show()

# %% [markdown]
# **Figure 9.3.** Above, each component's average responsibility during training. Below,
# the fitted density, with the edge of the true density dashed. From the far start, two
# components end with almost no responsibility. The remaining Gaussian has to cover all
# the branches alone.
#
# Why did the two far components not move to the data? Recall the gradients (6.8) and
# (6.10), for a target with one entry:
#
# $$
# \begin{aligned}
# \frac{\partial E}{\partial z_i^\mu} &= \pi_i \, \frac{\mu_i - t}{\sigma_i^2}, \cr
# \frac{\partial E}{\partial z_i^\alpha} &= \alpha_i - \pi_i .
# \end{aligned} \tag{9.6}
# $$
#
# The first line says that a row moves a centre only in proportion to the responsibility
# $\pi_i$. The same is true of the width. For a target at the mean, a far component
# starts with a responsibility of about $e^{-6^2/2} = e^{-18}$. So its gradients are
# tiny: a component learns only from the rows that it already explains.
#
# Adam enlarges small gradients, so the component does begin to move. But look at the
# second line. As $\pi_i$ is almost zero, this gradient is almost $\alpha_i$, which is
# positive. Every step therefore lowers the mixing coefficient $\alpha_i$. By (6.5), a
# lower $\alpha_i$ gives a lower $\pi_i$, and so the first gradient becomes smaller
# still. A component that ends with no responsibility for any row is called **dead**.
#
# To detect a dead component, average its responsibility over all the rows. To prevent
# one, start the centres at quantiles of the target. They are then among the data, and
# they also differ, which matters because identical components stay identical (Exercise
# 6.3).
#
# ## The units are wrong
#
# Suppose that the toy's target was in metres, and that we now measure it in
# millimetres, so that it runs from 0 to 1,000. The problem is the same, and the centres
# still start at the quantiles. Does it matter whether we standardise the target?

# %% tags=["nbval-ignore-output"]
y_mm, y_test_mm = 1000 * y, 1000 * y_test
raw, scaled = fit(X, y_mm, standardise=False), fit(X, y_mm)
raw_score, scaled_score = (
    log_score(run.predict(X_test), y_test_mm) for run in (raw, scaled)
)
print(f"Raw: {raw_score:.2f} nats; standardised: {scaled_score:.2f} nats")

# %% tags=["remove-cell"]
assert raw_score > scaled_score + 0.5, CHANGED
first_centres = np.quantile(y_mm, [1 / 6, 1 / 2, 5 / 6])
assert abs(raw.predict(X).means - first_centres).max() < 20, CHANGED
assert 60 < np.sqrt(((y_mm[:, None] - first_centres) ** 2).min(1).mean()) < 140, CHANGED
assert 50 < raw.sigma[-1].max() < 300, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two fitted densities over the dashed outline of the true S-shaped band, with the target running to 1,000. Trained on the raw target, the density is three nearly level bands. Trained on the standardised target, it follows the S."}}
fig, axes = plt.subplots(1, 2, figsize=(6.8, 3.2), sharey=True)
for ax, name, run in zip(axes, ["Raw target", "Standardised"], [raw, scaled]):
    draw_toy(run, name, ax, units=1000)
    ax.set(ylabel="$t$ (mm)")
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 9.4.** On the raw target the three components are almost level. The network
# has learnt which component to use for each input, but it has hardly moved their
# centres.
#
# The trouble begins with the widths. They start at 1, which now means 1 mm, while a
# typical residual is about 100 mm. By (9.6), a row then gives its centre a gradient of
# about $100 / 1^2 = 100$. The widths soon grow towards 100 mm, and the gradient falls
# to about $100 / 100^2 = 0.01$. But Adam divides each gradient by the typical size of
# the earlier ones, and it remembers them for about a thousand steps. So the centres
# almost stop.
#
# If this explanation is right, starting with wide components should remove most of the
# harm. Let us check.

# %% tags=["nbval-ignore-output"]
wide = fit(X, y_mm, standardise=False, widths=y_mm.std())
wide_score = log_score(wide.predict(X_test), y_test_mm)
print(f"Raw, with a wide start: {wide_score:.2f} nats")

# %% tags=["remove-cell"]
assert wide_score - scaled_score < 0.3 * (raw_score - scaled_score), CHANGED

# %% [markdown]
# It does. The simplest cure, however, is to **standardise** the target, so that the
# same start and the same learning rate suit every table. Let $\bar t$ and $\lambda$ be
# the mean and the standard deviation of the training targets, and train on
# $t' = (t - \bar t) / \lambda$. Afterwards, convert the answers back with
# $\mu_i = \bar t + \lambda \mu_i'$ and $\sigma_i = \lambda \sigma_i'$.
#
# The loss must be converted too, as in Exercise 6.1. A small interval has the same
# probability in either unit, so $p(t \mid x) \, dt = p'(t' \mid x) \, dt'$. The ratio
# $dt'/dt = 1/\lambda$ is called the **Jacobian** of the change. Divide by $dt$, and
# take the negative logarithm of both sides:
#
# $$
# E = E' + \ln \lambda . \tag{9.7}
# $$
#
# The same rule explains why the good score here is near 6, and not near $-1$. Changing
# from metres to millimetres adds $\ln 1000 = 6.9$ nats to the loss of any model.

# %% tags=["remove-cell"]
in_mm = log_score(scaled.predict(X), y_mm)
assert np.isclose(in_mm, scaled.loss[-1] + np.log(y_mm.std())), CHANGED
assert abs(scaled_score - np.log(1000) - score(healthy)) < 0.05, CHANGED

# %% [markdown]
# ## The network overfits
#
# How many components should a mixture have? For a real table we do not know. We take
# only 200 rows of the toy, and fit them with more and more components, under a low
# floor. We choose among the fits by their loss on 200 further rows, the **validation
# set**. The test rows play no part in the choice, so they can still judge it fairly.

# %% tags=["nbval-ignore-output"]
X_few, y_few = make_inverse_sine(n_few, random_state=seed + 200)
X_valid, y_valid = make_inverse_sine(n_few, random_state=seed + 300)

fits = {m: fit(X_few, y_few, m, floor=0.003) for m in (1, 2, 3, 5, 10, 20)}
on_train = {m: log_score(run.predict(X_few), y_few) for m, run in fits.items()}
on_valid = {m: log_score(run.predict(X_valid), y_valid) for m, run in fits.items()}
chosen = min(on_valid, key=on_valid.get)
for m in (1, chosen, 20):
    print(f"m = {m:2}: training {on_train[m]:.2f}, test {score(fits[m]):.2f} nats")

# %% tags=["remove-cell"]
assert on_train[20] < on_train[chosen] < on_train[1], CHANGED
assert score(fits[chosen]) < min(score(fits[1]), score(fits[20])) - 0.1, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Loss against the number of components, from 1 to 20. The dashed training curve falls as components are added. The validation curve falls at first and then rises, and a ring marks its lowest point."}}
fig, ax = plt.subplots(figsize=(6.4, 3.2))
ax.semilogx(list(fits), on_train.values(), "o--", c=plots.DATA, label="training rows")
ax.plot(list(fits), on_valid.values(), "o-", c=plots.MIXTURE, label="validation rows")
ax.plot(chosen, on_valid[chosen], "o", ms=14, mfc="none", c="k", label="chosen")
ax.set_xticks(list(fits), map(str, fits))
ax.minorticks_off()
ax.set(xlabel="components $m$", ylabel="loss (nats)")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 9.5.** More components lower the loss on the training rows. Only the
# validation rows show where they begin to do harm. The best number need not be the
# number of branches, since it also depends on how many rows there are.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three fitted densities over the dashed outline of the true S-shaped band. One component smears across the bends of the S. The chosen number follows it. Twenty components break it into narrow ridges."}}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 2.9), sharey=True)
for ax, m in zip(axes, [1, chosen, 20]):
    draw_toy(fits[m], f"$m$ = {m}", ax)
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 9.6.** One component must cover the gaps between the branches. Twenty
# components form narrow ridges through the training rows, and leave too little density
# between the ridges, where new rows will fall.
#
# These ridges are the beginning of a collapse, although no targets are tied. A centre
# is a *curve* $\mu_i(x)$, and it can bend to pass through several rows. Their residuals
# are then all near zero, just as if the rows were tied, and by (9.2) a smaller width
# lowers the loss.
#
# Even a single Gaussian can collapse in this way, if its width depends on the input. A
# flexible network can pass $\mu(x)$ through one row, and shrink $\sigma(x)$ near that
# row's input alone. The other rows keep their densities, and (9.2) holds with $r = 1$.
#
# Choosing $m$ on validation rows is one cure for overfitting. There are two more.
#
# ### Stop early
#
# A network learns the broad shape first, and the ridges later. So the second cure is
# the **early stopping** of chapter 7: hold out some rows as a validation set, and keep
# the weights that did best on them. We give 20 components to `PlainMDN`, which has no
# floor and no other protection. With a fixed seed it always takes the same steps, so
# fits of different lengths are snapshots of one run.

# %% tags=["nbval-ignore-output"]
snapshots = {
    n: PlainMDN(20, n_steps=n, random_state=seed).fit(X_few, y_few)
    for n in (12, 25, 50, 100, 200, 400, 800)
}


def losses(X, y):
    return {n: log_score(f.predict_distribution(X), y) for n, f in snapshots.items()}


on_train, on_valid = losses(X_few, y_few), losses(X_valid, y_valid)
stop = min(on_valid, key=on_valid.get)
on_test = losses(X_test, y_test)
for n in (stop, 800):
    print(f"After {n:3} steps: training {on_train[n]:.2f}, test {on_test[n]:.2f} nats")

# %% tags=["remove-cell"]
assert on_test[stop] < min(on_test[800] - 0.3, -0.5), CHANGED
assert 12 < stop < 800 and on_train[800] < on_train[stop] - 0.2, CHANGED
assert np.allclose(snapshots[12].losses_, snapshots[800].losses_[:13]), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Loss against the number of steps, on a logarithmic axis. The dashed loss on training rows keeps falling. The loss on validation rows falls with it at first, reaches a lowest point marked by a ring, and then climbs."}}
steps = list(snapshots)
fig, ax = plt.subplots(figsize=(6.4, 3.3))
ax.semilogx(steps, on_train.values(), "o--", c=plots.DATA, label="training rows")
ax.plot(steps, on_valid.values(), "o-", c=plots.MIXTURE, label="validation rows")
ax.plot(stop, on_valid[stop], "o", ms=14, mfc="none", c="k", label="chosen")
ax.set_xticks(steps, map(str, steps))
ax.minorticks_off()
ax.set(xlabel="steps", ylabel="loss (nats)")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 9.7.** After the step marked by the ring, the network improves on its
# training rows and gets worse on the validation rows. Either curve may wobble, but the
# shape is that of Figure 9.5: more steps, like more components, let a network follow its
# rows more closely. In practice we train once, and keep a copy of the best weights.
#
# ### Use an ensemble
#
# Networks that start from different random weights form their ridges in different
# places. So the third cure is to train $B$ networks, and to average their densities
# $p_1, \dots, p_B$. The result is a **deep ensemble**, and the networks are its
# **members**. Where one member leaves a gap, the others are likely to fill it.
#
# We can prove that the ensemble is never worse than its average member. The function
# $-\ln$ is convex, so its value at an average is at most the average of its values.
# This is **Jensen's inequality**. On every row,
#
# $$
# \begin{aligned}
# & -\ln \Bigl( \frac{1}{B} \sum_j p_j \Bigr) \cr
# & \quad \le \frac{1}{B} \sum_j (-\ln p_j) .
# \end{aligned} \tag{9.8}
# $$
#
# The left side is the ensemble's loss, and the right side is the average of the
# members' losses. The two are equal only where all the members agree. We check this
# with five overfitted networks of 20 components each.

# %% tags=["nbval-ignore-output"]
members = [fit(X_few, y_few, 20, floor=0.003, member=j) for j in range(5)]
log_p = np.array([run.predict(X_test).logpdf(y_test) for run in members])
alone, together = -log_p.mean(), -(logsumexp(log_p, axis=0) - np.log(5)).mean()
print(f"The average member: {alone:.2f} nats; the ensemble: {together:.2f} nats")

# %% tags=["remove-cell"]
assert together < alone - 0.1, CHANGED

# %% [markdown]
# With early stopping or an ensemble, spare components do much less harm. If you use
# these cures, it is safer to have a few too many components than too few.
#
# ## The input is new
#
# The last failure happens after training has gone well. We take the toy in its easy
# direction, from cause to effect, where one component is enough. We train five networks
# on inputs below 0.5. What do they say about inputs above 0.9?
#
# To test a network, we ask it for a **90% interval** for each test row. This is the
# range from the 5% quantile to the 95% quantile of its predicted distribution. If the
# network is right, about 90% of the targets will lie in their intervals.

# %% tags=["nbval-ignore-output"]
cause, effect = y[:, None], X[:, 0]
new_cause, new_effect = y_test[:, None], X_test[:, 0]
seen = cause[:, 0] < 0.5
members = [fit(cause[seen], effect[seen], m=1, member=j) for j in range(5)]

first = members[0].predict(new_cause)
low, high = first.interval(0.9)
held = (low <= new_effect) & (new_effect <= high)
inside, outside = new_cause[:, 0] < 0.5, new_cause[:, 0] > 0.9
print(f"Inputs below 0.5: the intervals hold {held[inside].mean():.0%} of the targets")
print(f"Inputs above 0.9: the intervals hold {held[outside].mean():.0%} of the targets")

# %% tags=["remove-cell"]
assert held[inside].mean() > 0.8 and held[outside].mean() < 0.2, CHANGED

# %% [markdown]
# Why did the network not widen its intervals? There are two kinds of uncertainty.
# **Aleatoric** uncertainty is the scatter of the targets at one input. It belongs to
# the problem, and more rows would not reduce it. **Epistemic** uncertainty is the
# model's own lack of knowledge, which more rows would reduce. The width $\sigma(x)$ is
# fitted to the scatter of the training rows, so it describes only the first kind. Where
# there are no rows, the loss says nothing about $\mu(x)$ or $\sigma(x)$.
#
# An input that is unlike the training rows is called **out of distribution**. We cannot
# expect a good answer for it, but we can try to detect it. One simple detector is the
# distance to the nearest training input. Another is the disagreement among the members
# of an ensemble, since only the training rows made them agree. We measure their
# disagreement by the standard deviation of their means.

# %%
means = np.array([run.predict(new_cause).mean() for run in members])
disagreement = means.std(axis=0)
distance = abs(new_cause - cause[seen].T).min(axis=1)
error = abs(means.mean(axis=0) - sine_forward(new_cause[:, 0]))

# %% tags=["remove-cell"]
for detector in (disagreement, distance):
    assert detector[outside].min() > 3 * np.median(detector[inside]), CHANGED
assert error[outside].mean() > 3 * disagreement[outside].mean(), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Above, training rows cover the left half of a wavy true curve. Five predicted means follow it there, then level off together while the truth turns up. A narrow blue band surrounds one of them. Below, the error and the distance from the data grow large on the right, and the members' disagreement rises too, but stays smaller even when magnified ten times."}}
order = new_cause[:, 0].argsort()
along = new_cause[order, 0]
low, high = first[order].interval(0.9)

fig, (top, bottom) = plt.subplots(
    2, figsize=(6.4, 5.4), sharex=True, height_ratios=[3, 2]
)
plots.plot_data(cause[seen], effect[seen], ax=top)
top.plot(along, sine_forward(along), "--", color=plots.TRUTH, label="truth")
lines = top.plot(along, means.T[order], color=plots.MEAN, lw=1)
lines[0].set_label("five means")
band = {"color": plots.MIXTURE, "alpha": 0.25, "lw": 0}
top.fill_between(along, low, high, label="one 90% interval", **band)
top.set(xlabel="", ylabel="effect")
top.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
bottom.plot(
    along, error[order], color=plots.TRUTH, label="error of the ensemble's mean"
)
bottom.plot(along, distance[order], "--", color=plots.DATA, label="distance from data")
magnified = 10 * disagreement[order]
bottom.plot(along, magnified, color=plots.COMPONENTS[3], label="disagreement × 10")
bottom.set(xlabel="cause", ylabel="size")
bottom.legend(loc="upper left")
plt.show()

# %% [markdown]
# **Figure 9.8.** Beyond the training rows, the truth turns upwards while the networks
# level off. Both detectors rise. But the members are much closer to each other than
# they are to the truth: their disagreement is drawn at ten times its size.
#
# To use a detector, compute it on validation rows, and flag any new input whose value
# is higher than nearly all of theirs. Each detector has limits. Members with the same
# design can make the same mistake, so their agreement proves nothing. Distance depends
# on how the features are scaled. And both detectors look only at the input, so neither
# will notice if the targets change while the inputs stay the same.
#
# Does `MDNRegressor` do better? It widens its distribution with the distance from the
# training rows. It also gives a warning, and `check_rows` lists the rows that caused it.

# %% tags=["nbval-ignore-output"]
model = MDNRegressor(1, random_state=seed).fit(cause[seen], effect[seen])
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    low, high = model.predict_distribution(new_cause[outside]).interval(0.9)

held = (low <= new_effect[outside]) & (new_effect[outside] <= high)
flagged = check_rows(model, new_cause[outside])
ours = np.diff(first[outside].interval(0.9), axis=0).mean()
print(f"Inputs above 0.9: the intervals hold {held.mean():.0%} of the targets")
print(f"Their average length is {(high - low).mean():.2f}, against our {ours:.2f}")
print(f"check_rows lists {len(flagged)} of these {outside.sum()} rows")

# %% tags=["remove-cell"]
assert held.mean() < 0.5 and len(flagged) == outside.sum(), CHANGED
assert any("check_rows" in str(warning.message) for warning in caught), CHANGED
assert (high - low).mean() > ours, CHANGED

# %% [markdown]
# Its intervals are wider, but they still miss, because nothing in the training rows
# shows that the curve will turn upwards. Only the warning protects us.
# [Chapter 17](17_few_rows.ipynb) introduces a model that computes its own epistemic
# uncertainty.
#
# ## From symptom to cure
#
# | Symptom | Likely cause | Cure |
# | --- | --- | --- |
# | The loss is NaN. | Underflow or overflow | Use log-sum-exp. |
# | The loss falls fast, and then jumps. | A collapsed component | Put a floor under $\sigma$. |
# | One $\pi_i$ is near zero on every row. | A dead component | Start the centres at quantiles. |
# | The centres do not follow the input. | The target's units | Standardise the target. |
# | The validation loss rises. | Overfitting | Lower $m$, stop early, or use an ensemble. |
# | A prediction is confident and wrong. | A new kind of input | Detect such inputs. |
#
# `MDNRegressor` has these cures built in. But its floor is very low, and still allows
# the narrow peak of Figure 9.2: only you know which rounding the model should ignore.
# Its argument `min_scale` raises the floor, as in
# [this recipe](how_do_i.md#keep-a-peak-from-narrowing-on-tied-values).
#
# ## Exercises
#
# ### Exercise 9.1: more digits (medium)
#
# The smallest positive number in double precision is about $e^{-744}$. Would double
# precision have saved the direct sum from our mistyped row? Would it save it from every
# such row? Assume that the widths are 1, the centres are near zero, and the target is
# standardised.

# %% [markdown]
# #### Solution
#
# Underflow now needs a residual of $\sqrt{2 \times 744} \approx 39$ widths. The squares
# of $n$ standardised targets add up to $n$, so no target can be more than $\sqrt{n}$
# from zero. A single very wrong target comes close to that limit. With 600 rows the
# first step is safe, since $\sqrt{600} < 39$. With 2,000 rows it is not safe. And as
# the widths shrink during training, smaller residuals will underflow too. More digits
# only delay the failure.

# %%
distances = {}
for n in (600, 2000):
    wild = np.append(y_test[: n - 1], 1e6)
    distances[n] = (wild[-1] - wild.mean()) / wild.std()
    print(f"n = {n}: {distances[n]:.1f} widths, density {norm.pdf(distances[n]):.0e}")

# %% tags=["remove-cell"]
assert all(0.99 * np.sqrt(n) < far < np.sqrt(n) for n, far in distances.items()), (
    CHANGED
)
assert norm.pdf(distances[600]) > 0 == norm.pdf(distances[2000]), CHANGED

# %% [markdown]
# ### Exercise 9.2: a hard floor (medium)
#
# Why not use $\sigma = \max(\sigma_{\min}, \exp z^\sigma)$ as the floor? Take one
# component with $\sigma_{\min} = 0.1$ and $z^\sigma = -4$, and a row whose residual
# equals one, so that the component is far too narrow for it. Find
# $\partial E / \partial z^\sigma$ for the hard floor, and for the smooth floor (9.3).

# %% [markdown]
# #### Solution
#
# Since $e^{-4} < 0.1$, a small change in $z^\sigma$ does not change the maximum. With
# the hard floor the gradient is therefore exactly zero, and this row cannot widen the
# component. With the smooth floor $\sigma = 0.118$, and (6.9) and (9.4) give
# $(1 - 1/\sigma^2) \, e^{-4} / \sigma \approx -11$. This gradient is negative, so the
# next step widens the component.


# %%
def hard_floor_loss(z_sigma):
    return -norm.logpdf(1, scale=max(0.1, np.exp(z_sigma)))


_, delta = with_floor(np.array([[0.0, -4.0, 0.0]]), [1.0], 1, floor=0.1)
print(f"Hard floor: {(hard_floor_loss(-3.99) - hard_floor_loss(-4.01)) / 0.02:.0f}")
print(f"Smooth floor: {delta[0, 1]:.0f}")

# %% tags=["remove-cell"]
assert hard_floor_loss(-4.01) == hard_floor_loss(-3.99), CHANGED
assert round(delta[0, 1]) == -11, CHANGED

# %% [markdown]
# ### Exercise 9.3: would test rows reveal the collapse? (medium)
#
# Fit the geyser's even-numbered rows with each of the two floors, starting one narrow
# component at 4 minutes. Score the odd-numbered rows. Which floor wins? Then shift the
# test targets by up to one second either way, and average the score over the shifts. Do
# the same for five seconds. Does the winner describe the geyser, or the table?

# %% [markdown]
# #### Solution
#
# The test rows have the same ties as the training rows, so the low floor wins there
# too. For the same reason, early stopping would not prevent this collapse.
#
# A few seconds are nothing beside an eruption of four minutes, and the smooth fit's
# score hardly changes. The narrow peak has a width of 0.3 seconds, so a shift of up to
# one second still leaves many tied rows on it, and the low floor keeps part of its
# lead. With five seconds it loses. Its whole lead came from the ties, that is, from the
# way the durations were written down.

# %% tags=["nbval-ignore-output"]
odd = duration[1::2]
shifts = np.linspace(-1, 1, 101) / 60  # up to a second, in minutes
tie = (4 - duration[::2].mean()) / duration[::2].std()
start = {"centres": [-1.3, tie, 0.9], "widths": [1, 0.02, 1], "hidden": 0}

scores = {}
for name, floor in [("second", second), ("minute", minute)]:
    d = fit(waiting[::2], duration[::2], floor=floor, **start).predict(waiting[1::2])
    for most in (0, 1, 5):
        scores[name, most] = np.mean([log_score(d, odd + s) for s in most * shifts])
        print(f"Δ = 1 {name}, shifts of up to {most} s: {scores[name, most]:.2f} nats")

# %% tags=["remove-cell"]
lead = {most: scores["minute", most] - scores["second", most] for most in (0, 1, 5)}
assert lead[0] > lead[1] + 0.1 and lead[1] > 0.05 and lead[5] < -0.05, CHANGED
assert abs(scores["minute", 5] - scores["minute", 0]) < 0.02, CHANGED
assert round(60 * second, 1) == 0.3, CHANGED

# %% [markdown]
# ### Exercise 9.4: inside every range (easy)
#
# A common check for a new input is that each feature lies between its smallest and
# largest training values. Make a table with two features, and an input that passes this
# check although it is far from every row. Does the distance detector catch it? Does
# `check_rows`?

# %% [markdown]
# #### Solution
#
# Let the two features be nearly equal, as a person's height and arm span are. An input
# with one feature high and the other low is ordinary in each column, but it is unlike
# any row. Its distance from the training rows is several times the largest distance of
# a validation row. `check_rows` also examines the features together, so it catches this
# input too.

# %%
rng = np.random.default_rng(seed)
table = rng.uniform(-1, 1, (600, 1)) + rng.normal(0, 0.05, (600, 2))
known, validation, odd_one = table[:500], table[500:], np.array([[0.8, -0.8]])


def nearest(rows):
    return np.linalg.norm(rows[:, None] - known, axis=2).min(axis=1)


print(
    f"Odd one: {nearest(odd_one)[0]:.2f}; validation: {nearest(validation).max():.2f}"
)

# %%
target = known.sum(axis=1) + rng.normal(size=len(known))
small = MDNRegressor(1, n_members=1, n_steps=100, random_state=seed).fit(known, target)
problems = set(check_rows(small, odd_one)["problem"])
print("check_rows finds", *problems)

# %% tags=["remove-cell"]
assert ((known.min(axis=0) < odd_one) & (odd_one < known.max(axis=0))).all(), CHANGED
assert problems == {"an unfamiliar combination"}, CHANGED
assert nearest(odd_one)[0] > 3 * nearest(validation).max(), CHANGED

# %% [markdown]
# ### Exercise 9.5: a limit on the loss (easy)
#
# A friend tries to stop the geyser's collapse with an error module that returns
# $\max(E, 0)$ in place of each row's loss $E$. The gradient $\delta$ is left as it was.
# What happens to the recorded loss, and what happens to the width?

# %% [markdown]
# #### Solution
#
# Training uses only $\delta$, so the weights take exactly the same steps, and the
# component collapses as before. Only the recorded loss changes, which hides the
# symptom. Whenever you change a loss, change its gradient to match, as we did in (9.4).
# Below are both runs, at the step where the plain loss is lowest. The losses are for
# the standardised target.


# %% tags=["nbval-ignore-output"]
def capped(z, t, m):
    E, delta = mdn_loss(z, t, m)
    return np.maximum(E, 0), delta


disguised = fit_geyser(module=capped)
for name, run in [("Plain", collapsed), ("Capped", disguised)]:
    print(f"{name}: loss {run.loss[lowest]:.2f}, σ {60 * run.sigma[lowest, 1]:.2f} s")

# %% tags=["remove-cell"]
assert disguised.loss[lowest] > collapsed.loss[lowest] + 0.4, CHANGED
assert np.allclose(disguised.sigma[:lowest], collapsed.sigma[:lowest]), CHANGED

# %% [markdown]
# ## Take-aways
#
# - Most of these failures give no error message. Watch the widths, the responsibilities
#   and the validation loss, as well as the training loss.
# - A mixture's loss has no minimum, because a component can collapse. Put a smooth
#   floor under $\sigma$, at the precision of the measurements, and change the gradient
#   to match.
# - Standardise the target, and start the centres at its quantiles. Add $\ln \lambda$ to
#   convert the loss back to the original units.
# - Too many components overfit. Choose their number on validation rows, stop early, and
#   use an ensemble.
# - A fitted width describes the scatter of the targets, and not the model's lack of
#   knowledge. Check that an input is like the training rows before you believe the
#   answer.
#
# We have compared all these fits by their log scores.
# [Chapter 10](10_judging_distributions.ipynb) explains why that is fair, and what the
# log score does not tell us.
#
# ## Quick questions
#
# **1.** The training loss falls very fast, and one width is ten thousand times smaller
# than the target's standard deviation. What do you look for in the table?
#
# <details class="answer"><summary>Answer</summary>
#
# Look for tied targets. They may come from rounding, or from a code such as 0 or 999.
#
# </details>
#
# **2.** A component's mixing coefficient is near zero for half of the inputs. Is the
# component dead?
#
# <details class="answer"><summary>Answer</summary>
#
# No. It may describe a branch that exists only for the other inputs. A dead component
# has no responsibility for any row.
#
# </details>
#
# **3.** A model's loss is 0.4 on a standardised target whose standard deviation was 20.
# What is the loss in the original units?
#
# <details class="answer"><summary>Answer</summary>
#
# By (9.7), it is $0.4 + \ln 20 = 3.4$ nats.
#
# </details>
#
# **4.** Least squares fits a Gaussian with one width for all the rows. Can that
# Gaussian collapse onto one row?
#
# <details class="answer"><summary>Answer</summary>
#
# No. Shrinking the shared width would raise the loss of every row whose residual is not
# zero. The width can go to zero only if the model fits all the rows exactly.
#
# </details>
#
# ## Further reading
#
# [Bishop (2006)](bibliography.md) describes collapse, under the name of
# a *singularity* of the likelihood. [Makansi and others (2019)](bibliography.md) study
# other ways to keep components alive.
# [Lakshminarayanan, Pritzel and Blundell (2017)](bibliography.md) introduced deep
# ensembles, and [Hüllermeier and Waegeman (2021)](bibliography.md) survey the two kinds
# of uncertainty.

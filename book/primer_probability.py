# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Primer: probability
#
# You take an apple from a crate, without looking. How much does it weigh? You cannot
# give one number and be right. But you can say which weights are likely, and you can say
# more once you have seen the apple's colour.
#
# This page turns such statements into formulas. It needs only derivatives and integrals.
# If you already know what a conditional density and a likelihood are, skip it.
#
# **In this primer you will**
#
# - describe an uncertain number by a density, and read probabilities from it;
# - summarise it by its mean and its variance;
# - condition it on something that you have seen;
# - fit a density to data by maximum likelihood;
# - describe several numbers at once by a Gaussian vector, and condition it.

# %% tags=["parameters"]
seed = 0
n_samples = 200_000
n_train = 20

# %%
import matplotlib.pyplot as plt
import numpy as np

from helpers import Mixture, plots

plots.use_style()
rng = np.random.default_rng(seed)

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## Probability and density
#
# The **probability** of an event is the share of cases in which it happens, over very
# many cases. It lies between 0 and 1. If two events cannot both happen, the probability
# that one of them happens is the sum of their probabilities.
#
# We invent a crate, so that we can check every formula by counting. An apple is of a
# small green variety with probability 0.6, and of a large red variety with probability
# 0.4. Each apple has a weight $t$ in grams, and a redness $x$ that a camera measures. A
# number that varies by chance, as these two do, is a **random variable**.

# %%
alpha = np.array([0.6, 0.4])  # the probabilities of green and of red
mu, sigma = np.array([120, 190]), np.array([12, 18])  # each variety's weight
colour_mu, colour_sigma = np.array([35, 65]), 12  # each variety's redness

variety = rng.choice(2, n_samples, p=alpha)
t = rng.normal(mu[variety], sigma[variety])
x = rng.normal(colour_mu[variety], colour_sigma)
print(f"share between 110 and 130 grams: {np.mean((t > 110) & (t < 130)):.2f}")

# %% [markdown]
# No apple weighs *exactly* 120 grams, so a single weight has probability zero. Only a
# range of weights has a probability, and a narrow range has a small one. So we divide
# the probability by the length of the range. As the range shrinks, this ratio approaches
# a limit, the **probability density** $p(t)$. To get a probability back, we integrate:
#
# $$
# P(a < t < b) = \int_a^b p(t) \, dt . \tag{P.1}
# $$
#
# A density is never negative, and its total area is 1. It is a probability *per gram*,
# and not a probability, so it can exceed 1 (Exercise P.1).
#
# The density that this book uses most is the **Gaussian**, or normal, density. It is a
# bell with centre $\mu$ and width $\sigma$:
#
# $$
# \phi(t) = \frac{1}{\sigma \sqrt{2\pi}} \, e^{-(t - \mu)^2 / 2\sigma^2} . \tag{P.2}
# $$
#
# In our crate, each variety $i$ has a Gaussian $\phi_i$ of its own, and a probability
# $\alpha_i$. An apple is of one variety or the other, so the two contributions add:
# $p(t) = \alpha_1 \phi_1(t) + \alpha_2 \phi_2(t)$. Such a sum is called a **mixture**.


# %%
def gaussian(t, mu, sigma):
    return np.exp(-((t - mu) ** 2) / (2 * sigma**2)) / (sigma * np.sqrt(2 * np.pi))


grams, dt = np.linspace(0, 300, 3001, retstep=True)
phi = gaussian(grams[:, None], mu, sigma)  # a column for each variety
p = phi @ alpha
between = (grams > 110) & (grams < 130)
print(f"total area {p.sum() * dt:.2f}; from 110 to 130: {p[between].sum() * dt:.2f}")

# %% tags=["remove-cell"]
assert np.isclose(p.sum() * dt, 1), CHANGED
assert abs(p[between].sum() * dt - np.mean((t > 110) & (t < 130))) < 0.006, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two histograms of apples' weights, with the same two-peaked black curve over each. With 100 apples and wide bars, the bars follow the curve roughly. With 200,000 apples and narrow bars, they match it."}}
WEIGHT = {"xlabel": "weight $t$ (grams)", "xlim": (70, 260)}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.1), sharey=True)
for ax, n, step in zip(axes, [100, n_samples], [15, 3]):
    bins = np.arange(60, 271, step)
    ax.hist(t[:n], bins, density=True, color=plots.DATA, alpha=0.5, ec="white", lw=0.4)
    ax.plot(grams, p, color=plots.TRUTH, lw=1.5)
    ax.set(title=f"{n:,} apples", **WEIGHT)
axes[0].set_ylabel("density (per gram)")
plt.show()

# %% [markdown]
# **Figure P.1.** The area of each bar is the share of the apples that fall in it. With
# more apples and narrower bars, the histogram approaches the density, in black. A peak
# of a density is called a **mode**, and this density has two.
#
# The area to the left of $t$ is the **cumulative distribution function**, or CDF,
# written $F(t)$. It is the probability of a weight of $t$ or less, and its derivative is
# the density. Reading it backwards gives a **quantile**: the 0.9 quantile is the weight
# at which $F = 0.9$. The 0.5 quantile is the **median**.

# %%
F = p.cumsum() * dt
low, median, high = np.interp([0.05, 0.5, 0.95], F, grams)
print(f"median {median:.0f}; 90% of the apples weigh from {low:.0f} to {high:.0f}")

# %% tags=["remove-cell"]
counted = np.quantile(t, [0.05, 0.5, 0.95])
assert np.allclose([low, median, high], counted, atol=0.5), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, the two-peaked density, with the area between its 0.05 and 0.95 quantiles shaded. On the right, the CDF climbs from 0 to 1 in two steps. Dotted lines lead from the heights 0.05, 0.5 and 0.95 across to the curve, and down to the weights."}}
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.1))
left.plot(grams, p, color=plots.TRUTH, lw=1.5)
middle = (low < grams) & (grams < high)
left.fill_between(grams[middle], p[middle], color=plots.DATA, alpha=0.4, lw=0)
left.set(title="The shaded area is 0.9", ylabel="$p(t)$", ylim=(0, None), **WEIGHT)
right.plot(grams, F, color=plots.TRUTH, lw=1.5)
for level, weight in zip([0.05, 0.5, 0.95], [low, median, high]):
    right.plot([70, weight, weight], [level, level, 0], ":", color=plots.DATA)
right.set(title="The CDF", ylabel="$F(t)$", yticks=[0.05, 0.5, 0.95], **WEIGHT)
right.set_ylim(0, 1.02)
plt.show()

# %% [markdown]
# **Figure P.2.** An area under the density is a difference of two heights of the CDF.
# The CDF is steep where the density is high.
#
# ## Expectation
#
# What is the average weight of very many apples? A share $p(t) \, dt$ of them weigh
# about $t$, so we multiply each weight by its share, and add. The same works for any
# function $g$ of the weight. The result is the **expectation** of $g$, which this book
# writes in angle brackets. Other books write $\mathbb{E}[g(t)]$.
#
# $$
# \langle g(t) \rangle = \int g(t) \, p(t) \, dt . \tag{P.3}
# $$
#
# An expectation is an integral, so it is linear: the expectation of a sum is the sum of
# the expectations, and a constant factor can be taken outside.
#
# Two expectations have names. The **mean** is $\langle t \rangle$. The **variance** is
# the expected squared distance from the mean,
# $\langle (t - \langle t \rangle)^2 \rangle$. Its square root is the **standard
# deviation**, which is in grams again. A Gaussian has mean $\mu$ and standard deviation
# $\sigma$, and this book often calls $\sigma$ its width.

# %%
mean = np.sum(grams * p) * dt
deviation = np.sqrt(np.sum((grams - mean) ** 2 * p) * dt)
print(f"by integrating: mean {mean:.0f}, standard deviation {deviation:.0f}")
print(f"by averaging:   mean {t.mean():.0f}, standard deviation {t.std():.0f}")

# %% tags=["remove-cell"]
assert np.allclose([mean, deviation], [t.mean(), t.std()], atol=0.3), CHANGED
assert round(mean) == 148 and np.interp(mean, grams, p) < p.max() / 8, CHANGED
averages = t[: n_samples // 100 * 100].reshape(-1, 100).mean(axis=1)
assert np.isclose(averages.std(), deviation / 10, rtol=0.06), CHANGED

# %% [markdown]
# The mean is 148 grams. In Figure P.1 that lies between the two peaks, where there are
# few apples. A mean need not be a typical value, and much of this book follows from that.
#
# The integral and the average agree because of the **law of large numbers**: an average
# of many draws, none of which affects another, approaches the expectation. After $n$
# draws, the average's own standard deviation is that of one draw divided by $\sqrt n$.
# This is called its **standard error**.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Five running averages against the number of apples, on a logarithmic axis from 1 to 10,000. They start far apart and close in on a horizontal line at 148 grams, mostly inside a grey funnel that narrows to the right."}}
counts = np.arange(1, n_samples // 20 + 1)
running = t[: 5 * len(counts)].reshape(5, -1).cumsum(axis=1) / counts
reach = 2 * deviation / np.sqrt(counts)
fig, ax = plt.subplots(figsize=(6.4, 3.3))
funnel = {"color": plots.DATA, "alpha": 0.2, "lw": 0, "label": "± 2 standard errors"}
ax.plot(counts, running.T, color=plots.DATA, lw=1)[0].set_label("averages")
ax.axhline(mean, color=plots.MEAN, lw=1.5, label="mean")
ax.fill_between(counts, mean - reach, mean + reach, **funnel)
ax.set(xscale="log", xlabel="number of apples $n$", ylabel="average weight (grams)")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure P.3.** Five people each weigh more and more apples. To make an average ten
# times as precise, they need a hundred times as many.
#
# ## Conditioning
#
# Now we look at the colour too. Two random variables have a **joint density** $p(t, x)$.
# Its integral over a region of the plane is the probability that the pair falls there.
# To forget one variable, we integrate over all its values. This is the **sum rule**, and
# its result is called a **marginal density**:
#
# $$
# p(x) = \int p(t, x) \, dt . \tag{P.4}
# $$
#
# Suppose that we have seen the redness $x$. Only the apples with that redness still
# matter, so we take the slice of the joint density at $x$. By (P.4), this slice has area
# $p(x)$. Dividing by that area makes it a density again. It is the **conditional
# density**, which we read as "the density of $t$ given $x$":
#
# $$
# p(t \mid x) = \frac{p(t, x)}{p(x)} . \tag{P.5}
# $$
#
# Written as $p(t, x) = p(t \mid x) \, p(x)$, this is the **product rule**. If seeing $x$
# changes nothing, so that $p(t \mid x) = p(t)$, the two variables are **independent**.
# Their joint density is then the product $p(t) \, p(x)$. In our crate, weight and
# colour are independent within one variety, but not over the whole crate. The redness
# of variety $i$ has a Gaussian density $p(x \mid i)$, so
# $p(t, x) = \sum_i \alpha_i \, \phi_i(t) \, p(x \mid i)$.


# %%
def joint(x):
    """p(t, x) at one redness, for every weight on the grid."""
    return phi @ (alpha * gaussian(x, colour_mu, colour_sigma))


def conditional(x):
    return joint(x) / (joint(x).sum() * dt)


for seen in (35, 52, 65):
    by_formula = np.sum(grams * conditional(seen)) * dt
    by_counting = t[abs(x - seen) < 1].mean()
    print(f"redness {seen}: mean weight {by_formula:.0f}; counted {by_counting:.0f}")

# %% tags=["remove-cell"]
for seen in (35, 52, 65):
    by_formula = np.sum(grams * conditional(seen)) * dt
    assert abs(by_formula - t[abs(x - seen) < 1].mean()) < 1.5, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, weight against redness for 2,000 apples forms two clouds, light and green at the lower left and heavy and red at the upper right. Three vertical lines cut them. On the right are the three conditional densities of weight: one peak at 120 grams for redness 35, two peaks for 52, and one at 190 for 65."}}
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.6), sharey=True)
plots.plot_data(x[:2000], t[:2000], ax=left, alpha=0.3)
for seen, colour, style in zip([35, 52, 65], [0, 3, 2], ["--", "-", "-."]):
    line = {"color": plots.COMPONENTS[colour], "ls": style}
    left.axvline(seen, **line)
    right.plot(conditional(seen), grams, **line, label=f"$x = {seen}$")
left.set(xlabel="redness $x$", ylabel=WEIGHT["xlabel"], ylim=WEIGHT["xlim"])
right.set(xlabel=r"$p(t \mid x)$", ylabel="")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure P.4.** Three slices through the apples, each scaled to have area 1. A clearly
# green or clearly red apple has one main peak. A colour in between gives two.
#
# The mean of a conditional density is the **conditional mean**,
# $\langle t \mid x \rangle$, which we printed above. In this book, $x$ is a model's input
# and $t$ is its target. Ordinary regression predicts $\langle t \mid x \rangle$. We shall
# predict all of $p(t \mid x)$.
#
# ### Bayes' rule
#
# We know the colours of each variety, $p(x \mid i)$. Can we reverse this, and find the
# variety from the colour? The product rule can be applied in either order, so
# $P(i \mid x) \, p(x) = p(x \mid i) \, P(i)$. Dividing by $p(x)$ gives **Bayes' rule**:
#
# $$
# P(i \mid x) = \frac{p(x \mid i) \, P(i)}{p(x)} . \tag{P.6}
# $$
#
# The probability $P(i) = \alpha_i$, from before we looked, is the **prior**. The result
# is the **posterior**. By the sum rule, $p(x)$ is the sum of the numerators over the
# varieties, so the posterior probabilities add up to 1.

# %%
numerators = gaussian(60, colour_mu, colour_sigma) * alpha
posterior = numerators / numerators.sum()
print(f"At redness 60, the red variety has probability {posterior[1]:.2f}")
print(f"Its share among such apples is {variety[abs(x - 60) < 1].mean():.2f}")

# %% tags=["remove-cell"]
assert abs(posterior[1] - variety[abs(x - 60) < 1].mean()) < 0.015, CHANGED

# %% [markdown]
# ### Covariance
#
# One number can summarise how two variables move together. Their **covariance** is
# $\langle (t - \langle t \rangle) (x - \langle x \rangle) \rangle$. It is positive if
# they tend to be above their means at the same time, as weight and redness do. Dividing
# it by both standard deviations gives the **correlation**, which lies between $-1$ and 1.
# Independent variables have a covariance of zero, and the variance of their sum is the
# sum of their variances.
#
# ## Likelihood
#
# So far we knew the density. In practice we have only data: $n$ weights
# $t_1, \dots, t_n$. Each is one row of a table. Suppose that we
# weigh 20 green apples, and want to fit a Gaussian. Which $\mu$ and $\sigma$ should we
# choose?
#
# The apples are independent, so the density of the whole sample is the product
# $\phi(t_1) \cdots \phi(t_n)$. With the data fixed, this is a function of $\mu$ and
# $\sigma$, called the **likelihood**. The method of **maximum likelihood** chooses the
# values that make it greatest.
#
# A product of many small numbers is awkward, so we take its logarithm, which is a sum.
# The logarithm is increasing, so the best values stay the same. We also change the sign
# and divide by $n$. This gives a loss to minimise, the mean **negative log-likelihood**:
#
# $$
# E = -\frac1n \sum_{q=1}^{n} \ln \phi(t_q) . \tag{P.7}
# $$


# %%
def loss(t, mu, sigma):
    return -np.mean(np.log(gaussian(t, mu, sigma)))


green = t[variety == 0]
sample = green[:n_train]
candidates = {
    "Off centre": (sample.mean() + 15, sample.std()),
    "Too narrow": (sample.mean(), sample.std() / 2),
    "Best": (sample.mean(), sample.std()),
}

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three panels show the same twenty weights under three blue Gaussians, with a stem from each weight up to the curve. Under a Gaussian that is off centre, or too narrow, some stems have almost no height. Under the best one most are tall, and the loss in its title is the least."}}
fig, axes = plt.subplots(1, 3, figsize=(7.2, 3), sharey=True)
for ax, (name, candidate) in zip(axes, candidates.items()):
    ax.plot(grams, gaussian(grams, *candidate), color=plots.MIXTURE)
    heights = gaussian(sample, *candidate)
    ax.vlines(sample, 0, heights, color=plots.DATA, lw=1)
    ax.plot(sample, heights, "o", color=plots.DATA, ms=4, clip_on=False)
    ax.set(title=f"{name}\n$E = {loss(sample, *candidate):.2f}$", xlim=(80, 170))
    ax.set_xlabel("weight $t$ (grams)")
axes[0].set(ylabel="density", ylim=(0, None))
plt.show()

# %% [markdown]
# **Figure P.5.** The likelihood is the product of the heights of the stems. A few heights
# near zero make the product tiny, however large the others are.
#
# For a Gaussian, we can find the best values exactly. Put (P.2) into (P.7):
#
# $$
# \begin{aligned}
# E = {} & \frac{1}{2 \sigma^2} \cdot \frac1n \sum_q (t_q - \mu)^2 \cr
# & + \ln \sigma + \tfrac12 \ln 2\pi .
# \end{aligned} \tag{P.8}
# $$
#
# The derivative with respect to $\mu$ is proportional to $\sum_q (\mu - t_q)$, which is
# zero when $\mu$ is the sample's average. Write $s^2$ for the average of
# $(t_q - \mu)^2$. The derivative with respect to $\sigma$ is
# $-s^2 / \sigma^3 + 1 / \sigma$, which is zero when $\sigma = s$.
#
# Most densities have no such formula, and a computer has to search for the minimum. Here
# a search finds the same answer.

# %%
from scipy.optimize import minimize

found = minimize(lambda pair: loss(sample, *pair), [100, 30], method="Nelder-Mead").x
print(f"by searching:   μ = {found[0]:.1f}, σ = {found[1]:.1f}")
print(f"by the formula: μ = {sample.mean():.1f}, σ = {sample.std():.1f}")

# %% tags=["remove-cell"]
assert np.allclose(found, candidates["Best"], atol=0.01), CHANGED

# %% [markdown]
# The truth is $\mu = 120$ and $\sigma = 12$. Twenty apples give only an estimate.
#
# The loss (P.7) can also judge any density on new data. It is then called the **log
# score**, and its unit is the **nat**. On average, no density has a lower log score than
# the true one. We score the true mixture, and the best single Gaussian, on the whole
# crate. `helpers` stores a mixture as a `Mixture`, which answers the questions that we
# have been answering by hand.

# %%
crate = Mixture([alpha], [mu], [sigma])
print(f"mean {crate.mean()[0]:.0f}, median {crate.ppf(0.5)[0]:.0f}")

true_score = -np.mean(np.log(crate.pdf_grid(t)))
single_score = loss(t, mean, deviation)
print(f"log score: mixture {true_score:.2f}, one Gaussian {single_score:.2f}")

# %% tags=["remove-cell"]
assert np.allclose(crate.pdf_grid(grams)[0], p), CHANGED
assert np.allclose([crate.mean()[0], crate.ppf(0.5)[0]], [mean, median], 1e-3), CHANGED
assert true_score < single_score - 0.2, CHANGED

# %% [markdown]
# ## Gaussian vectors
#
# This section uses matrices. Only chapters 8, 14 and 17 need it.
#
# Stack $c$ random variables in a vector $t$, with means $\mu$. Their **covariance
# matrix** $\Sigma$ holds the covariance of each pair, so its diagonal holds the
# variances. They are **jointly Gaussian**, or a **Gaussian vector**, if their density is
#
# $$
# p(t) = \frac{\exp\bigl(-\frac12 (t - \mu)^\top \Sigma^{-1} (t - \mu)\bigr)}
# {(2\pi)^{c/2} \sqrt{\det \Sigma}} . \tag{P.9}
# $$
#
# For $c = 1$ this is (P.2). The exponent is quadratic in $t$, so in two dimensions the
# contours are ellipses.
#
# **Zero covariance means independence.** If $\Sigma$ is diagonal, the exponent is a sum,
# and the density is a product. The same holds for two groups of entries with no
# covariance between them. This is not true of distributions in general.
#
# **Weighted sums stay Gaussian.** For a fixed matrix $M$, the vector $M t$ is Gaussian
# too, which we take on trust. Expectation is linear, and
# $\Sigma = \langle (t - \mu)(t - \mu)^\top \rangle$, so $M t$ has
#
# $$
# \text{mean} = M \mu , \quad \text{covariance} = M \Sigma M^\top . \tag{P.10}
# $$
#
# To draw $t$, find a matrix with $C C^\top = \Sigma$, such as the triangular **Cholesky
# factor**. Multiply independent *standard* Gaussians (mean 0, width 1) by $C$, and add
# $\mu$. We draw green apples' diameters and weights, with correlation 0.8.

# %%
centre = np.array([65, 120])  # millimetres and grams
Sigma = np.array([[3**2, 0.8 * 3 * 12], [0.8 * 3 * 12, 12**2]])
apples = centre + rng.normal(size=(n_samples, 2)) @ np.linalg.cholesky(Sigma).T
print(np.cov(apples.T).round())

# %% tags=["remove-cell"]
assert np.allclose(np.cov(apples.T), Sigma, rtol=0.02), CHANGED

# %% [markdown]
# **Conditioning gives a Gaussian.** Split the vector into a part $a$ that we see, and a
# part $b$ that we want. Split $\Sigma$ into blocks to match, so that $\Sigma_{ba}$ holds
# the covariances of $b$ with $a$. The remainder $e = b - M a$ has the covariance
# $\Sigma_{ba} - M \Sigma_{aa}$ with $a$, which is zero if we choose
# $M = \Sigma_{ba} \Sigma_{aa}^{-1}$.
#
# By the two rules above, $e$ is then Gaussian, and independent of $a$. Seeing $a$ changes
# neither its mean, $\mu_b - M \mu_a$, nor its covariance. Independent parts add, so that
# is $\Sigma_{bb}$ less $M \Sigma_{aa} M^\top = M \Sigma_{ba}^\top$. Given $a$, then,
# $b = M a + e$ is Gaussian, with
#
# $$
# \begin{aligned}
# \text{mean} &= \mu_b + M (a - \mu_a) , \cr
# \text{covariance} &= \Sigma_{bb} - M \Sigma_{ba}^\top .
# \end{aligned} \tag{P.11}
# $$

# %%
M = Sigma[1, 0] / Sigma[0, 0]
given_mean = centre[1] + M * (69 - centre[0])
given_width = np.sqrt(Sigma[1, 1] - M * Sigma[1, 0])
near = apples[abs(apples[:, 0] - 69) < 0.2, 1]
print(f"at 69 mm, by (P.11): mean {given_mean:.0f}, width {given_width:.0f}")
print(f"by counting:         mean {near.mean():.0f}, width {near.std():.0f}")

# %% tags=["remove-cell"]
assert np.allclose([given_mean, given_width], [near.mean(), near.std()], atol=0.4), (
    CHANGED
)

# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, weight against diameter forms a tilted cloud inside two ellipses. A sloping line marks the conditional mean, and a vertical line the diameter 69. On the right, the density of weight given that diameter is higher up and narrower than the dashed density of all the weights."}}
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.6), sharey=True)
plots.plot_data(*apples[:1000].T, ax=left, alpha=0.3)
turn, diameters = np.linspace(0, 2 * np.pi, 100), np.array([54, 76])
ellipse = np.linalg.cholesky(Sigma) @ [np.cos(turn), np.sin(turn)]
for size in (1, 2):
    left.plot(*(centre[:, None] + size * ellipse), color=plots.TRUTH, lw=1)
means = centre[1] + M * (diameters - centre[0])
left.plot(diameters, means, color=plots.MEAN, label="conditional mean")
slice_style = {"color": plots.COMPONENTS[3]}
left.axvline(69, **slice_style)
left.set(xlabel="diameter $a$ (mm)", ylabel="weight $b$ (grams)", ylim=(80, 165))
right.plot(gaussian(grams, 120, 12), grams, "--", color=plots.TRUTH, label="$p(b)$")
given = gaussian(grams, given_mean, given_width)
right.plot(given, grams, **slice_style, label=r"$p(b \mid a = 69)$")
right.set_xlabel("density (per gram)")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure P.6.** Seeing the diameter moves the weight's density, and narrows it. The
# conditional mean is a straight line. Unlike those of Figure P.4, every slice has the
# same shape and width.
#
# ## Exercises
#
# ### Exercise P.1: a change of units (easy)
#
# The green variety's density peaks at about 0.033 per gram. How high is the peak if we
# measure in kilograms? What happens to the loss (P.7)?

# %% [markdown]
# #### Solution
#
# Every range becomes 1,000 times shorter, and keeps its probability. So the density is
# 1,000 times higher, about 33 per kilogram. The loss falls by $\ln 1000 = 6.9$, and
# becomes negative. Compare two log scores only if their units are the same.

# %%
peak = gaussian(0.120, 0.120, 0.012)
in_grams, in_kilograms = loss(green, 120, 12), loss(green / 1000, 0.120, 0.012)
print(f"peak {peak:.0f}; loss {in_grams:.1f} in grams, {in_kilograms:.1f} in kilograms")

# %% tags=["remove-cell"]
assert round(peak) == 33 and in_kilograms < 0, CHANGED
assert round(in_grams - in_kilograms, 1) == 6.9, CHANGED

# %% [markdown]
# ### Exercise P.2: a rare variety (medium)
#
# In another crate, only one apple in a hundred is of the red variety. You take an apple
# whose redness is 60. Which variety is it more likely to be?

# %% [markdown]
# #### Solution
#
# Green. A redness of 60 has 8 times the density under the red variety, but the green
# variety is 99 times as common. By (P.6), the red variety has probability
# $8 / (8 + 99)$, or about 0.075.

# %%
densities = gaussian(60, colour_mu, colour_sigma)
numerators = densities * [0.99, 0.01]
print(f"probability of the red variety: {numerators[1] / numerators.sum():.3f}")

# %% tags=["remove-cell"]
assert round(densities[1] / densities[0]) == 8, CHANGED
assert round(numerators[1] / numerators.sum(), 3) == 0.075, CHANGED

# %% [markdown]
# ### Exercise P.3: the likelihood of a share (medium)
#
# You look at $n$ apples, and $k$ of them are of the red variety. Find the probability
# $\alpha$ of that variety by maximum likelihood. For outcomes that can be counted, the
# likelihood multiplies probabilities in place of densities.

# %% [markdown]
# #### Solution
#
# The likelihood is $\alpha^k (1 - \alpha)^{n - k}$. The derivative of its logarithm is
# $k / \alpha - (n - k) / (1 - \alpha)$, which is zero at $\alpha = k / n$. So the
# estimate is the observed share.

# %%
n, k = 20, 7
shares = np.linspace(0.01, 0.99, 99)
best = shares[np.argmax(k * np.log(shares) + (n - k) * np.log(1 - shares))]
print(f"best on the grid {best:.2f}; k / n = {k / n}")

# %% tags=["remove-cell"]
assert np.isclose(best, k / n), CHANGED

# %% [markdown]
# ## Take-aways
#
# - A probability is an area under a density.
# - An expectation is an integral against the density. An average of many draws
#   approaches it.
# - A conditional density is a slice of the joint density, scaled to have area 1.
# - Maximum likelihood chooses the density under which the data are most probable. It
#   minimises the negative log-likelihood.
# - Conditioning a Gaussian vector moves its mean linearly, and shrinks its variance.
#
# [Chapter 1](01_conditional_mean.ipynb) uses the first four ideas to find out what least
# squares predicts.
#
# ## Quick questions
#
# **1.** A density is constant between 0 and 0.5, and zero elsewhere. How high is it?
#
# <details class="answer"><summary>Answer</summary>
#
# 2, because its area must be 1.
#
# </details>
#
# **2.** A CDF has $F(100) = 0.1$ and $F(150) = 0.6$. What is the probability of a value
# between 100 and 150?
#
# <details class="answer"><summary>Answer</summary>
#
# It is $0.6 - 0.1 = 0.5$.
#
# </details>
#
# **3.** An input $x$ is independent of the target $t$. What is
# $\langle t \mid x \rangle$?
#
# <details class="answer"><summary>Answer</summary>
#
# It is $\langle t \rangle$, for every $x$. Such an input is of no use on its own for
# predicting $t$.
#
# </details>
#
# ## Further reading
#
# [Bishop (2006)](bibliography.md) and
# [Goodfellow, Bengio and Courville (2016)](bibliography.md) cover these ideas at greater
# length. The book's symbols are listed in [the notation](notation.md).

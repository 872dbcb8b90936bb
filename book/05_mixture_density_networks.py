# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. Mixture density networks
#
# An instrument reads 0.35. The cause was either near 0.13 or near 0.65, and certainly
# not half-way between. Tomorrow it reads 0.9, and there is only one candidate. How can
# a network, which has a fixed number of outputs, give two answers today and one
# tomorrow, and say how far to trust each?
#
# We keep the network, and change what its outputs *mean*: they become the settings of a
# probability density.
#
# **In this chapter you will**
#
# - build a multimodal density out of Gaussians;
# - turn a network's raw outputs into such a density, in a few lines of NumPy;
# - derive the mean and variance of a mixture;
# - solve the inverse problem that defeated least squares, and check the result against
#   the truth;
# - choose between the mean, the branch and the mode when you need a single answer.

# %% tags=["parameters"]
seed = 0
n_train = 1000
n_test = 5000

# %%
import matplotlib.pyplot as plt
import numpy as np
from threadpoolctl import threadpool_limits

from helpers import MDNRegressor, Mixture, PlainMDN, log_score, plots
from helpers.datasets import inverse_sine_density, make_inverse_sine, sine_forward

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
# ## A density made of Gaussians
#
# Our instrument is the sine toy of [chapter 2](02_inverse_problems.ipynb). We see the
# reading $x$, which is $g(t) = t + 0.3 \sin 2\pi t$ plus noise of at most 0.1, and want
# the cause $t$.

# %%
X, t = make_inverse_sine(n_train, random_state=rng)
X_test, t_test = make_inverse_sine(n_test, random_state=rng)

# %% [markdown]
# Every cause with $g(t)$ within 0.1 of the reading is equally likely, and any other is
# impossible. At $x = 0.35$ that leaves two separate ranges of $t$.
#
# A Gaussian has one peak, so it cannot describe two ranges. But we can add Gaussians
# together. Take $m$ of them, called **components**, and count through them with $i$.
# Component $i$ has a **centre** $\mu_i$ and a **width** $\sigma_i$. Its density is
#
# $$
# \phi_i(t) = \frac{e^{-(t - \mu_i)^2 / 2\sigma_i^2}}{\sqrt{2\pi}\,\sigma_i}. \tag{5.1}
# $$
#
# Give each component a weight $\alpha_i$, its **mixing coefficient**, and add them up.
# The result is a **Gaussian mixture**:
#
# $$
# p(t) = \sum_{i=1}^{m} \alpha_i \, \phi_i(t). \tag{5.2}
# $$
#
# You can read (5.2) as a recipe for drawing a target. First pick a component, choosing
# number $i$ with probability $\alpha_i$. Then draw $t$ from that component's Gaussian.
# Here is the formula in code, with two components set by eye to suit $x = 0.35$.


# %%
def density(t, alpha, sigma, mu):
    """Equation (5.2) at each value of t. The last axis counts the components."""
    phi = np.exp(-0.5 * ((t[:, None] - mu) / sigma) ** 2) / (np.sqrt(2 * np.pi) * sigma)
    return (alpha * phi).sum(axis=-1)


t_grid = np.linspace(-0.1, 1.1, 601)
by_eye = density(t_grid, alpha=[0.3, 0.7], sigma=np.r_[0.03, 0.06], mu=[0.13, 0.65])
truth = inverse_sine_density(0.35, t_grid)

# %% tags=["remove-cell"]
ends = t_grid[np.flatnonzero(np.diff(truth > 0))]
assert np.allclose(ends.reshape(2, 2).mean(axis=1), [0.13, 0.65], atol=0.01), CHANGED
assert np.count_nonzero(np.diff(inverse_sine_density(0.9, t_grid) > 0)) == 2, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Left: the toy's rows form an S-shaped band, and a dotted line at x = 0.35 crosses it twice. Right, on the same t axis: the true density at that x is two rectangles, and a blue mixture has one hill over each."}}
fig, (left, right) = plt.subplots(1, 2, sharey=True, width_ratios=[3, 2])
plots.plot_data(X, t, ax=left)
left.axvline(0.35, color=plots.TRUTH, lw=1, ls=":")
left.set(title="The data", ylim=(-0.05, 1.05))
right.plot(truth, t_grid, color=plots.TRUTH, lw=1.2, label="truth")
right.plot(by_eye, t_grid, color=plots.MIXTURE, label="mixture")
right.set(title="The slice at $x = 0.35$", xlabel="density")
right.legend(loc="upper right", borderaxespad=0)
plt.show()

# %% [markdown]
# **Figure 5.1.** One slice through the toy, and a mixture of two Gaussians placed on it
# by eye. The Gaussians lack the truth's square corners, but they put the probability in the
# right two places and leave the gap empty.
#
# Enough narrow Gaussians, side by side, can imitate any density as closely as we like,
# much as the bars of a histogram can. Unlike bars, they can move to where they are
# needed, so a few often suffice.
#
# ## Let a network set the mixture
#
# Slide the dotted line to the right and the slice changes: the ranges move, join, part
# again, and in the end only one is left. So each $x$ needs a mixture of its own. The
# weights, centres and widths must all be *functions* of $x$:
#
# $$
# p(t \mid x) = \sum_{i=1}^{m} \alpha_i(x) \, \phi_i(t \mid x), \tag{5.3}
# $$
#
# where $\phi_i(t \mid x)$ is (5.1) with centre $\mu_i(x)$ and width $\sigma_i(x)$.
# Learning functions of $x$ is what networks are for. Give one network $3m$ outputs, and
# let them set the $3m$ numbers of the mixture. That is the **mixture density network**,
# or MDN, of [Bishop (1994)](bibliography.md).

# %% tags=["hide-input"] mystnb={"image": {"alt": "A diagram read from left to right. The input x feeds a layer of hidden units, which feeds nine raw outputs in three groups of three. Arrows marked softmax, exp and as is turn the groups into alpha, sigma and mu. These three set a density over t, drawn as a curve over three coloured hills."}}
fig, ax = plt.subplots(figsize=(7.2, 3.7))
ax.set(xlim=(-0.4, 10.4), ylim=(-2.5, 2.9))
ax.axis("off")
group_heights = np.array([1.55, 0, -1.55])
output_heights = (group_heights[:, None] + [0.38, 0, -0.38]).ravel()
hidden_heights = np.linspace(-1.5, 1.5, 5)
wire = {"color": "#c4c4c4", "lw": 0.7, "zorder": 0}
arrow = {"arrowstyle": "->", "color": plots.TRUTH, "lw": 1.2}
centred = {"ha": "center", "va": "center"}
for height in hidden_heights:
    ax.plot([0, 1.3], [0, height], **wire)
    for output in output_heights:
        ax.plot([1.3, 3], [height, output], **wire)
ax.scatter([0] + [1.3] * 5, [0, *hidden_heights], [520] + [230] * 5, "w", ec="#555555")
ax.scatter([3] * 9, output_heights, 130, plots.COMPONENTS[:3] * 3)
ax.text(0, 0, "$x$", size=14, **centred)
for height, name, rule in zip(
    group_heights, [r"\alpha", r"\sigma", r"\mu"], ["softmax", "exp", "as is"]
):
    ax.text(3.55, height, f"$z^{name}$", size=14, **centred)
    ax.annotate("", (5.5, height), (3.9, height), arrowprops=arrow)
    ax.text(4.68, height + 0.25, rule, **centred)
    box = {"boxstyle": "round", "fc": "w", "ec": "#555555"}
    ax.text(5.85, height, f"${name}$", size=14, bbox=box, **centred)
    ax.annotate("", (7.1, height / 3), (6.2, height), arrowprops=arrow)
along = np.linspace(7.3, 10.3, 200)
bumps = [
    tall * np.exp(-0.5 * ((along - centre) / width) ** 2)
    for tall, centre, width in [(1.9, 7.85, 0.15), (1.0, 8.8, 0.33), (1.4, 9.7, 0.18)]
]
for bump, colour in zip(bumps, plots.COMPONENTS):
    ax.fill_between(along, -1, bump - 1, color=colour, alpha=0.6, lw=0)
ax.plot(along, sum(bumps) - 1, color=plots.MIXTURE)
ax.annotate("", (10.4, -1.03), (7.2, -1.03), arrowprops=arrow)
ax.text(8.8, -1.35, "$t$", size=14, **centred)
ax.text(8.8, 1.3, r"$p(t \mid x)$", size=14, **centred)
for place, title in [(1.5, "network"), (4.8, "constraints"), (8.8, "mixture")]:
    ax.text(place, 2.65, title, size=12.5, **centred)
plt.show()

# %% [markdown]
# **Figure 5.2.** A mixture density network with three components, one colour each. Only
# the left part has anything to learn. The target $t$ never enters the network: it is the
# variable of the density that comes out.
#
# A network's last layer is linear, so its raw outputs $z$ can be any real numbers. But
# (5.3) is a density only if it is never negative and has an area of 1. Each $\phi_i$
# has an area of 1, provided that its width is positive, so the area of the sum is
# $\sum_i \alpha_i$. We therefore ask for
#
# $$
# \sigma_i > 0, \qquad \alpha_i \ge 0, \qquad \sum_{i=1}^{m} \alpha_i = 1.
# $$
#
# We make these rules impossible to break. Split $z$ into three groups of $m$, written
# $z^\alpha$, $z^\sigma$ and $z^\mu$ (the superscripts are labels, not powers), and pass
# each through a function that has only legal values.
#
# **Weights.** Exponentials are positive, and dividing by their total makes them sum
# to 1. This function is the **softmax**, and its inputs are called **logits**:
#
# $$
# \alpha_i = \frac{\exp z_i^\alpha}{\sum_{j=1}^{m} \exp z_j^\alpha}. \tag{5.4}
# $$
#
# It answers our opening question. To give fewer answers for some $x$, the network pushes
# a logit far below the others, and that component's weight all but vanishes.
#
# **Widths.** An exponential is positive, so we take
#
# $$
# \sigma_i = \exp z_i^\sigma. \tag{5.5}
# $$
#
# A step in $z_i^\sigma$ now multiplies the width by a fixed factor. Going from 0.1 to
# 0.01 is as easy as going from 1 to 0.1, and no step overshoots zero.
#
# **Centres.** A component may stand anywhere, so no constraint is needed:
#
# $$
# \mu_i = z_i^\mu. \tag{5.6}
# $$


# %%
def parameters(z):
    """Equations (5.4) to (5.6), for raw outputs of shape (n, 3m)."""
    z_alpha, z_sigma, z_mu = np.split(z, 3, axis=1)
    alpha = np.exp(z_alpha) / np.exp(z_alpha).sum(axis=1, keepdims=True)
    return alpha, np.exp(z_sigma), z_mu


# %% [markdown]
# Any nine numbers should now give a legal mixture of three, so we try random ones. The
# class `Mixture` in `helpers` holds one mixture for each row of a table, and every
# density estimator in `helpers` returns one. Its `pdf` should equal our `density`.

# %%
alpha, sigma, mu = parameters(rng.normal(size=(100, 9)))
targets = rng.normal(size=100)
random_mixtures = Mixture(weights=alpha, means=mu, scales=sigma)

agree = np.allclose(density(targets, alpha, sigma, mu), random_mixtures.pdf(targets))
print(f"The page and helpers agree: {agree}")

# %% tags=["remove-cell"]
assert np.allclose(alpha.sum(axis=1), 1), CHANGED
assert alpha.min() > 0, CHANGED
assert sigma.min() > 0, CHANGED
assert agree, CHANGED

# %% [markdown]
# Our target is one number. If it has $c$ entries, each centre has $c$ entries too. With
# one weight and one width for each component, the network then needs $m(c + 2)$
# outputs. [Chapter 8](08_robot_arm.ipynb) does that.
#
# ## What a mixture can tell us
#
# Have we lost the conditional mean, which is so often the right answer? No. Start from
# its definition and put in (5.3). A finite sum can be integrated term by term, and
# $\alpha_i$ does not depend on $t$, so it comes outside. What remains is the mean of a
# Gaussian, which is its centre. Leaving the dependence on $x$ unwritten on the right,
#
# $$
# \begin{aligned}
# \langle t \mid x \rangle &= \sum_i \alpha_i \int t \, \phi_i \, dt \cr
# &= \sum_i \alpha_i \mu_i.
# \end{aligned} \tag{5.7}
# $$
#
# The conditional variance $s^2(x)$ is the average squared distance from that mean. Call
# the mean $\bar\mu$ for short. Within component $i$, split the distance at the
# component's own centre, as $(t - \mu_i) + (\mu_i - \bar\mu)$, and square it:
#
# $$
# \begin{aligned}
# (t - \bar\mu)^2 = {} & (t - \mu_i)^2 \cr
# & + 2 (t - \mu_i)(\mu_i - \bar\mu) \cr
# & + (\mu_i - \bar\mu)^2.
# \end{aligned}
# $$
#
# Now average over $\phi_i$. The first term gives $\sigma_i^2$, by the definition of a
# variance. The second gives zero, because $t - \mu_i$ averages to zero and its partner is
# a constant. The third is a constant already. Weight by $\alpha_i$ and add, as before:
#
# $$
# \begin{aligned}
# s^2(x) = {} & \sum_i \alpha_i \sigma_i^2 \cr
# & + \sum_i \alpha_i (\mu_i - \bar\mu)^2.
# \end{aligned} \tag{5.8}
# $$
#
# The first sum is the variance **within** the components, and the second is the
# variance **between** them. So there are two ways to be unsure: the components may be
# wide, or we may not know which one the target will come from. An error bar adds the
# two and hides the difference. Equation (5.8) is a case of the **law of total
# variance**, and Exercise 1.1 found the same two parts in the commute.

# %%
mean = (alpha * mu).sum(axis=1)
within = (alpha * sigma**2).sum(axis=1)
between = (alpha * (mu - mean[:, None]) ** 2).sum(axis=1)
print(f"First row: variance {within[0]:.2f} within + {between[0]:.2f} between")
print(f"Mixture.var gives {random_mixtures.var()[0]:.2f}")

# %% tags=["remove-cell"]
assert np.allclose(mean, random_mixtures.mean()), CHANGED
assert np.allclose(within + between, random_mixtures.var()), CHANGED

# %% [markdown]
# A mixture also offers two single answers that least squares cannot give.
#
# - The most probable **branch** is the centre of the component with the largest
#   $\alpha_i$: the peak with the most *area*.
# - The **mode** is the $t$ at which the density is greatest: the top of the *tallest*
#   peak. By (5.1) and (5.2), a component's height is
#   $\alpha_i / (\sqrt{2\pi}\,\sigma_i)$, so when the components stand well apart the
#   mode is near the centre with the largest $\alpha_i / \sigma_i$. When they overlap
#   there is no formula, and `mode()` finds it by climbing.

# %%
example = Mixture(weights=[[0.3, 0.7]], means=[[0.2, 0.8]], scales=[[0.02, 0.07]])
answers = np.r_[example.mean(), example.branch(), example.mode()]
print("mean {:.2f}, branch {:.2f}, mode {:.2f}".format(*answers))

# %% tags=["remove-cell"]
assert np.allclose(answers, [0.62, 0.8, 0.2]), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "A density with a tall, narrow hill at 0.2 that holds 30% of the area and a lower, wide hill at 0.8 that holds 70%. The mode is marked on the narrow hill, the branch on the wide one, and the mean at 0.62, where the density is almost zero."}}
fig, ax = plt.subplots(figsize=(6.4, 3.0))
plots.plot_mixture(example, grid=t_grid, components=True, mean=False, ax=ax)
for name, place, colour in zip(
    ["mean", "branch", "mode"], answers, [plots.MEAN, plots.MIXTURE, plots.MIXTURE]
):
    top = example.pdf(place).item()
    ax.plot(place, top, "o", color=colour, clip_on=False)
    ax.text(place, top + 0.4, name, color=colour, ha="right" if top < 1 else "center")
ax.text(0.26, 2, r"$\alpha_1 = 0.3$")
ax.text(0.93, 2, r"$\alpha_2 = 0.7$")
ax.set(xlim=(0, 1.1), ylim=(0, 7.2))
plt.show()

# %% [markdown]
# **Figure 5.3.** Three summaries of one mixture. The tallest peak is not the most
# probable one, and the mean is on neither.
#
# ## Solving the toy
#
# To train the network we need an error to minimise, usually called a **loss**. The
# model now claims a density for every possible target, so we can ask how much it gave
# to the target that occurred. The loss of one row is the negative logarithm of that
# density:
#
# $$
# E = -\ln \sum_{i=1}^{m} \alpha_i(x) \, \phi_i(t \mid x). \tag{5.9}
# $$
#
# A density has only an area of 1 to spend. Any that is put in the gap between two
# answers is taken from the places where targets fall, and the loss goes up.
# [Chapter 6](06_loss_and_gradient.ipynb) derives this loss and its gradient, and
# [chapter 7](07_training.ipynb) trains a network with it by hand. Here we leave the
# work to `PlainMDN`, which is that chapter's network, and follows (5.3) to (5.6).
#
# The S has three limbs, one for each branch of the forward map, so we ask for three
# components.

# %%
mdn = PlainMDN(n_components=3, random_state=seed).fit(X, t)
x_grid = np.linspace(-0.05, 1.05, 441)
fitted = mdn.predict_distribution(x_grid[:, None])
print(fitted)

# %% tags=["remove-cell"]
outer, middle = abs(x_grid - 0.5) > 0.35, abs(x_grid - 0.5) < 0.05
# One component at each end.
assert fitted.weights[outer].max(axis=1).min() > 0.95, CHANGED
# All three in the middle.
assert fitted.weights[middle].min() > 0.08, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two stacked panels against x, with one colour for each component. Top: the weights as stacked areas. One component has all the weight on the left, another on the right, and all three share the middle. Bottom: each component is a band that follows one limb of the S-shaped data."}}
fig, (top, bottom) = plt.subplots(
    2, sharex=True, figsize=(6.4, 5.4), height_ratios=[1, 3]
)
names = [f"component {i}" for i in (1, 2, 3)]
top.stackplot(x_grid, fitted.weights.T, colors=plots.COMPONENTS, labels=names)
top.set(ylabel=r"weight $\alpha_i$", ylim=(0, 1))
plots.plot_data(X, t, ax=bottom, alpha=0.3)
for i, colour in enumerate(plots.COMPONENTS[:3]):
    centre = np.where(fitted.weights[:, i] > 0.05, fitted.means[:, i], np.nan)
    low, high = centre - fitted.scales[:, i], centre + fitted.scales[:, i]
    bottom.fill_between(x_grid, low, high, color=colour, alpha=0.35, lw=0)
    bottom.plot(x_grid, centre, color=colour, lw=2.5)
bottom.set(ylabel=r"centre and width, $\mu_i \pm \sigma_i$", xlim=(-0.05, 1.05))
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 5.4.** The network's nine outputs, after the constraints. Each component
# follows one limb of the S (below), and the weights switch the limbs on and off
# (above).
#
# The components divided the limbs among themselves, because that lowers the loss. The
# network still cannot draw an S. It draws three pieces, and the mixture puts them
# together.
#
# We hid each component where it has less than 5% of the weight. There it has little
# effect on (5.9), so little holds its centre or width in place.
#
# Now put the curves into (5.3), and compare the result with the truth.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two maps of density over x and t on the same scale of blue, each with the true S-shaped band outlined in black. The true density fills the outline, and is darkest at its two ends. The network's density fills the same outline, with soft edges."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.5), sharey=True)
true_density = inverse_sine_density(*np.meshgrid(x_grid, t_grid, indexing="ij"))
causes = np.linspace(0, 1, 200)
for ax, values, title in zip(axes, [true_density, fitted], ["Truth", "MDN"]):
    mesh = plots.plot_density(x_grid, t_grid, values, ax=ax).collections[0]
    mesh.set_norm(plt.Normalize(0, 6))
    for noise in (-0.1, 0.1):
        ax.plot(sine_forward(causes) + noise, causes, color=plots.TRUTH, lw=0.8)
    ax.set(title=title, xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), xticks=[0, 0.5, 1])
    ax.label_outer()
fig.colorbar(mesh, label=r"$p(t \mid x)$", extend="max")
plt.show()

# %% [markdown]
# **Figure 5.5.** The conditional density, true and learnt, with the possible causes
# outlined. The network fills the S, with softer edges, and overshoots at the bends,
# where two components fade out. Each vertical slice has an area of 1, so the band is
# dark where it is thin.
#
# Real data has no true density to draw, but allows another check. Let the model invent
# a target for each input, by the recipe under (5.2), and see whether the invented table
# looks like the real one. For comparison we fit a network with a single component. That
# is **heteroscedastic regression**: a mean with an error bar that varies with $x$.


# %% tags=["nbval-ignore-output"]
def possible(guess):
    return abs(sine_forward(guess) - X_test[:, 0]) <= 0.1


single = PlainMDN(n_components=1, random_state=seed).fit(X, t)
invented = {
    name: model.predict_distribution(X_test).sample(1, random_state=rng)[0]
    for name, model in [("One component", single), ("Three components", mdn)]
}
for name, draws in invented.items():
    print(f"{name}: {possible(draws).mean():.0%} of the samples are possible")

# %% tags=["remove-cell"]
assert possible(invented["One component"]).mean() < 0.8, CHANGED
assert possible(invented["Three components"]).mean() > 0.87, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three scatter plots of t against x. The real rows form an S. Samples from one component fill in the bends of the S and spill above and below it. Samples from three components form the S again."}}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 3.0), sharex=True, sharey=True)
for ax, (name, draws) in zip(axes, ({"Real rows": t_test} | invented).items()):
    colour = plots.DATA if name == "Real rows" else plots.MIXTURE
    plots.plot_data(X_test[:1500], draws[:1500], ax=ax, s=5, color=colour)
    ax.set(title=name, ylim=(-0.2, 1.2))
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 5.6.** Real and invented targets for the same held-out inputs. One Gaussian can
# cover several answers only by covering the gaps too. Three reproduce the S.
#
# ## When you must give one answer
#
# Sometimes we have to act on a single value of $t$. We take the three summaries, all
# from the same network, and put each to the round trip (2.8): does it explain the
# reading? We also report its RMSE against the real targets.

# %% tags=["nbval-ignore-output"]
predicted = mdn.predict_distribution(X_test)
guesses = {
    "mean": predicted.mean(),
    "branch": predicted.branch(),
    "mode": predicted.mode(),
}
share, rmse = {}, {}
for name, guess in guesses.items():
    share[name] = possible(guess).mean()
    rmse[name] = np.sqrt(np.mean((guess - t_test) ** 2))
    print(f"{name:>6}: possible {share[name]:6.1%}, RMSE {rmse[name]:.2f}")

# %% tags=["remove-cell"]
assert 0.65 < share["mean"] < 0.87, CHANGED
assert min(share["branch"], share["mode"]) > 0.98, CHANGED
assert min(rmse, key=rmse.get) == "mean", CHANGED
assert np.allclose(mdn.predict(X_test), guesses["mean"]), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two rows of three panels, for the mean, the branch and the mode. Top: the mean is a smooth curve that cuts across the bends of the S, while the branch and the mode are broken curves that stay on it. Bottom: after the forward map, the mean's error swings outside two dashed lines at plus and minus 0.1, and the other two stay between them."}}
fig, axes = plt.subplots(2, 3, figsize=(7.4, 4.6), sharex=True, sharey="row")
for (top, bottom), (name, guess) in zip(axes.T, guesses.items()):
    dots = {"s": 3, "lw": 0, "color": plots.MEAN if name == "mean" else plots.MIXTURE}
    plots.plot_data(X, t, ax=top, s=5, alpha=0.25)
    top.scatter(X_test, guess, **dots)
    top.set(title=name.capitalize())
    bottom.scatter(X_test, sine_forward(guess) - X_test[:, 0], **dots)
    for limit in (-0.1, 0.1):
        bottom.axhline(limit, color=plots.TRUTH, lw=1, ls="--")
    bottom.set(xlabel="$x$", ylabel="round trip, $g(t) - x$")
    top.label_outer()
    bottom.label_outer()
plt.show()

# %% [markdown]
# **Figure 5.7.** Three single answers (top), and how far each is from explaining the
# reading (bottom). Noise can account for an error between the dashed lines.
#
# The mean is impossible for roughly a quarter of the readings, though it comes from a
# good density. The branch and the mode are nearly always possible. They pay for that
# with jumps: a function of $x$ cannot follow the S where it doubles back, so it has to
# leave one limb for another.
#
# Yet the mean has the lowest RMSE, as it must. When the branch picks the wrong limb it
# is far from the real target, and squared error punishes that more than being
# moderately wrong every time. So choose by the cost of a mistake. If it is the squared
# distance, use the mean, which is what `predict` returns. If the answer has to be one
# that could be true, use the branch or the mode.
#
# Between those two, the branch bets on the likeliest limb, and the mode on the
# likeliest small neighbourhood. Here the true density is flat on top, so small
# accidents of the fit decide which peak is tallest, and the mode's jumps move when you
# change the seed. The branch has its own weakness: if several components share one
# peak, each may be light though the peak is heavy. The mode depends only on the
# density, however it is divided.
#
# ## How close to the truth?
#
# To judge the whole density, average (5.9) over the held-out rows. This is the **log
# score**, and lower is better. Its unit is called the **nat**, because the logarithm is
# natural: one nat less means that the targets were typically given $e$ times the
# density. [Chapter 10](10_judging_distributions.ipynb) proves that on average no model
# scores lower than the true density, so for the toy we know what a perfect score is.
#
# We add one more model. `MDNRegressor` is the package's network for everyday use. Among
# other refinements, it trains five networks and averages their densities, which is
# called a **deep ensemble**. An average of mixtures is just a longer mixture.
# [Chapter 9](09_when_training_fails.ipynb) shows why that helps.

# %% tags=["nbval-ignore-output"]
ensemble = MDNRegressor(random_state=seed).fit(X, t)
models = {"one component": single, "three components": mdn, "ensemble": ensemble}
scores = {
    name: log_score(model.predict_distribution(X_test), t_test)
    for name, model in models.items()
}
scores["true density"] = -np.log(inverse_sine_density(X_test, t_test)).mean()
for name, score in scores.items():
    print(f"{name:>16}: {score:.2f} nats")

# %% tags=["remove-cell"]
one, three, averaged, best = scores.values()
assert one > three > averaged > best and abs(best + 1.29) < 0.05, CHANGED
assert 0.4 < one - three < 0.65, CHANGED
assert three - averaged < 0.12, CHANGED
assert averaged - best < 0.2, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three densities over t at x = 0.35, one above another, each over the truth, which is two grey blocks. One component makes a single low hill across both blocks and the gap. Three components cover each block with peaks and leave the gap empty, and so does the ensemble."}}
fig, axes = plt.subplots(3, figsize=(6.4, 5), sharex=True, sharey=True)
for ax, (name, model) in zip(axes, models.items()):
    ax.fill_between(t_grid, truth, fc="0.88", ec=plots.TRUTH, lw=0.8, label="truth")
    curve = model.predict_distribution([[0.35]]).pdf_grid(t_grid)[0]
    ax.plot(t_grid, curve, color=plots.MIXTURE, label="predicted")
    ax.set(title=name.capitalize(), ylabel="density", xlim=(0, 1))
ax.set_xlabel("$t$")
axes[0].legend(loc="upper right")
plt.show()

# %% [markdown]
# **Figure 5.8.** The opening question, $x = 0.35$, answered three ways. One Gaussian
# fills the gap. The mixtures' ripples are not in the truth: they come from building a
# flat top out of Gaussians.
#
# Going from one component to three gains about half a nat. The ensemble gains a little
# more. It still falls short of the true density, since square corners are hard for
# Gaussians, and a thousand rows do not show exactly where they are. Use `PlainMDN` when
# you want to read the components, and `MDNRegressor` when you want the better density.
#
# ## Exercises
#
# ### Exercise 5.1: from outputs to answers (easy)
#
# A network with two components outputs $z^\alpha = (0, \ln 3)$,
# $z^\sigma = (\ln 0.1, \ln 0.5)$ and $z^\mu = (-2, 2)$. With a pencil, find the mean,
# the variance, the branch and the mode. Which of them change if you add 5 to both logits?

# %% [markdown]
# #### Solution
#
# The exponentials of the logits are 1 and 3, so $\alpha = (\frac14, \frac34)$, and
# $\sigma = (0.1, 0.5)$. The mean is $-\frac12 + \frac32 = 1$. The variance within is
# $0.01 / 4 + 0.75 / 4 = 0.19$, and between is $9/4 + 3/4 = 3$, for a total of 3.19. The
# branch is 2. The ratios $\alpha_i / \sigma_i$ are 2.5 and 1.5, so the mode is −2.
#
# Adding 5 multiplies the top and the bottom of (5.4) by $e^5$, and changes nothing. Only
# differences between logits matter.

# %%
for shift in (0, 5):
    z = np.array([[shift, shift + np.log(3), np.log(0.1), np.log(0.5), -2, 2]])
    alpha, sigma, mu = parameters(z)
    d = Mixture(alpha, mu, sigma)
    summaries = np.r_[d.mean(), d.var(), d.branch(), d.mode()]
    print("mean {:.2f}, variance {:.2f}, branch {:.2f}, mode {:.2f}".format(*summaries))

# %% tags=["remove-cell"]
assert np.allclose(summaries, [1, 3.19, 2, -2]), CHANGED
assert np.allclose(alpha, parameters(z - [5, 5, 0, 0, 0, 0])[0]), CHANGED

# %% [markdown]
# ### Exercise 5.2: two components, how many peaks? (medium)
#
# Two components have equal weights, a width of 1, and centres at $-a$ and $a$. For which
# $a$ does the density have a dip at $t = 0$? Check with `modes()`, which lists the peaks
# of each row.

# %% [markdown]
# #### Solution
#
# By symmetry the slope at 0 is zero, so the second derivative decides. Differentiating
# (5.1) twice, with $\sigma_i = 1$, gives $\phi_i'' = ((t - \mu_i)^2 - 1)\,\phi_i$. For
# both components, its value at $t = 0$ has the sign of $a^2 - 1$. There is a dip when
# $a > 1$, that is, when the centres are more than two widths apart. Closer than that,
# they make one broad peak. Counting components does not count answers.

# %%
n_peaks = {}
for a in (0.5, 0.95, 1.05, 2.0):
    (peaks,) = Mixture([[0.5, 0.5]], [[-a, a]], [[1, 1]]).modes()
    n_peaks[a] = len(peaks.locations)
    print(f"a = {a}: {n_peaks[a]} peak(s)")

# %% tags=["remove-cell"]
assert list(n_peaks.values()) == [1, 1, 2, 2], CHANGED

# %% [markdown]
# ### Exercise 5.3: which kind of doubt? (easy)
#
# Use (5.8) to split the variance of `mdn` at $x = 0.1$ and at $x = 0.35$. Suppose that an
# informant could tell you which component the target came from. At which reading would
# that be worth paying for?

# %% [markdown]
# #### Solution
#
# Knowing the component removes the variance between and leaves the variance within. At
# 0.1 one component has nearly all the weight, and the standard deviation is small with
# or without the informant. At 0.35 nearly all of the variance is between components,
# and the informant would remove all of that.

# %% tags=["nbval-ignore-output"]
d = mdn.predict_distribution([[0.1], [0.35]])
within = (d.weights * d.scales**2).sum(axis=1)
for x, before, after in zip([0.1, 0.35], np.sqrt(d.var()), np.sqrt(within)):
    print(f"x = {x}: standard deviation {before:.2f} before, {after:.2f} after")

# %% tags=["remove-cell"]
assert d.weights[0].max() > 0.95 and within[1] / d.var()[1] < 0.1, CHANGED

# %% [markdown]
# ### Exercise 5.4: one answer, and a width that varies (medium)
#
# `load_table("mcycle")` gives the acceleration of a head in a simulated motorcycle
# crash, against the time in milliseconds (see the [data credits](data.md)). Fit one
# component. How does its width at 10 ms compare with that at 30 ms? What would one
# error bar for all times get wrong?

# %% [markdown]
# #### Solution
#
# The head is at rest at first, and the readings hardly scatter. In the rebound they
# scatter many times as much. One error bar would be far too wide early on, and too
# narrow later. Even a question with one answer can need a distribution.

# %% tags=["nbval-ignore-output"]
from helpers.datasets import load_table

times, acceleration = (part.to_numpy() for part in load_table("mcycle"))
crash = MDNRegressor(n_components=1, random_state=seed).fit(times, acceleration)
early, late = np.sqrt(crash.predict_distribution([[10], [30]]).var())
constant = np.std(acceleration - crash.predict(times))
print(f"Width {early:.0f} g at 10 ms and {late:.0f} g at 30 ms")
print(f"One error bar for all times: {constant:.0f} g")

# %% tags=["remove-cell"]
assert 3 * early < constant < late, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Acceleration against time. Grey dots lie flat, plunge, rebound and settle. A vermilion mean follows them inside a blue band, which is very thin at first and wide in the rebound."}}
ms = np.linspace(times.min(), times.max(), 200)
along = crash.predict_distribution(ms[:, None])
fig, ax = plt.subplots(figsize=(6.4, 3.3))
band = {"color": plots.MIXTURE, "alpha": 0.25, "lw": 0}
ax.fill_between(ms, *along.interval(0.9), **band, label="90% prediction interval")
plots.plot_data(times, acceleration, ax=ax, alpha=0.9)
ax.plot(ms, along.mean(), color=plots.MEAN, label="mean")
ax.set(xlabel="time (ms)", ylabel="acceleration (g)")
fig.legend(loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 5.9.** Heteroscedastic data. The band, a **prediction interval**, holds 90%
# of the predicted probability at each time, and widens with the scatter.

# %% [markdown]
# ## Take-aways
#
# - A mixture density network is an ordinary network whose outputs are the weights, widths
#   and centres of a Gaussian mixture, one mixture for each input.
# - A softmax for the weights and an exponential for the widths make every output a legal
#   density. The weights let the number of answers change with the input.
# - The mean is still there, as $\sum_i \alpha_i \mu_i$. The variance has a part within
#   the components and a part between them.
# - The mean has the least squared error. The branch and the mode give answers that could
#   be true, and jump in order to do so.
# - Check a density by sampling from it, and by its log score on held-out rows.
#
# We have taken the training on trust. [Chapter 6](06_loss_and_gradient.ipynb) opens up
# the loss, and finds out how each row tells the components where to move. **On the
# one-hour tour,** go straight to [chapter 8](08_robot_arm.ipynb), and steer a robot
# arm.
#
# ## Quick questions
#
# **1.** How many outputs does a network need for four components and a scalar target?
#
# <details class="answer"><summary>Answer</summary>
#
# Twelve: four logits, four log widths and four centres.
#
# </details>
#
# **2.** Two narrow components of equal weight stand at 0 and 10. Is the variance mostly
# within them, or between?
#
# <details class="answer"><summary>Answer</summary>
#
# Between. That part is 25, however narrow they are.
#
# </details>
#
# **3.** One model's log score is 0.7 nats lower than another's. What does that mean?
#
# <details class="answer"><summary>Answer</summary>
#
# It typically gave the real targets about twice the density, since $e^{0.7} \approx 2$.
#
# </details>
#
# ## Further reading
#
# [Bishop (1994)](bibliography.md) introduced the model, and
# [Bishop (2006)](bibliography.md) has a shorter account.
# [Nix and Weigend (1994)](bibliography.md) train a network with a single Gaussian whose
# width varies.

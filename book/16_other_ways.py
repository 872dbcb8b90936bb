# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 16. Other ways to predict a distribution
#
# One colleague predicts quantiles. Another cuts the target into bins and trains a
# classifier. A third uses a normalising flow, and a fourth a diffusion model. Have you
# spent a whole book on the wrong method?
#
# All four agree that a mean is not enough. They differ in how they write a distribution
# down. We shall build each method in a few lines, and find that all of them are
# learning the same curve. Then we ask what a small experiment can tell us about which
# to choose.
#
# **In this chapter you will**
#
# - learn a CDF in two ways, by quantile regression and by a histogram;
# - derive a normalising flow, and see that a mixture of one target is also a flow;
# - derive a diffusion model, in which the conditional mean is exactly what is needed;
# - compare the methods, and tell a real difference from the luck of one run;
# - see them part company when there are two targets.

# %% tags=["parameters"]
seed = 0
n_steps = 600
n_test = 1000
n_repeats = 3

# %%
from copy import deepcopy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.distributions import Normal

from helpers import Mixture, plots
from helpers.datasets import inverse_sine_density, make_inverse_sine
from helpers.torch import MixtureHead

plots.use_style()
torch.set_num_threads(1)
rng = np.random.default_rng(seed)
_ = torch.manual_seed(seed)

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## One curve to learn
#
# We return to the sine toy of [chapter 2](02_inverse_problems.ipynb), whose true
# density we know. We stretch both axes to run from about −2 to 2, and draw 3,000 rows.


# %%
def make_rows(n):
    X, t = make_inverse_sine(n, random_state=rng)
    return torch.tensor(4 * X - 2).float(), torch.tensor(4 * t - 2).float()


def true_density(x, t):
    x, t = np.broadcast_arrays((x.numpy() + 2) / 4, (t.numpy() + 2) / 4)
    return inverse_sine_density(x, t) / 4


x, t = make_rows(3000)
here = torch.tensor([[0.55]])  # We shall look closely at this one input.
grid, dt = torch.linspace(-2.4, 2.4, 961), 0.005
density_here = true_density(here, grid)[0]
cdf_here = density_here.cumsum() / density_here.sum()


# %% tags=["hide-input"] mystnb={"image": {"alt": "Three panels share a vertical axis for the target. The first shows an S-shaped band of data, cut by a dotted vertical line. The second shows the density on that line, which is two blocks with a gap between them. The third shows the CDF, which grows across each block and is constant in the gap."}}
def show_data(ax):
    plots.plot_data(x[:1500], t[:1500], ax=ax, s=4, alpha=0.3)
    ax.axvline(here.item(), color=plots.TRUTH, lw=1, ls=":")


fig, axes = plt.subplots(1, 3, figsize=(7.2, 3.2), sharey=True, width_ratios=[2, 1, 1])
show_data(axes[0])
axes[1].fill_betweenx(grid, density_here, color=plots.DATA, alpha=0.3, lw=0)
axes[1].plot(density_here, grid, color=plots.TRUTH, lw=1.5)
axes[2].plot(cdf_here, grid, color=plots.TRUTH, lw=1.5)
axes[1].set(xlabel=r"density $p(t \mid x)$")
axes[2].set(xlabel=r"CDF $F(t \mid x)$", xticks=[0, 0.5, 1])
plt.show()

# %% [markdown]
# **Figure 16.1.** On the dotted line, $x = 0.55$, there are two ranges of possible
# targets. The CDF grows from 0 to 1 across them, and is constant in the gap.
#
# For one target, the CDF holds everything. Its derivative is the density. Its inverse
# gives the quantiles, and the quantile at a uniformly random level is a sample. So to
# predict a distribution is to learn this one increasing curve for every $x$.
#
# Each method has a network with two hidden layers, whose activation, `SiLU`, is a
# smooth ReLU. To the loop of [chapter 15](15_sequences_and_images.ipynb) we add
# early stopping: it trains on four fifths of the rows, and keeps the network that did
# best on the other fifth. A method supplies its own `loss`, and its `quantiles` at 25
# evenly spaced levels.

# %%
levels = (torch.arange(25) + 0.5) / 25  # 0.02, 0.06, ..., 0.98


def layers(head, n_inputs=1):
    hidden = [nn.Linear(n_inputs, 64), nn.SiLU(), nn.Linear(64, 64), nn.SiLU()]
    return nn.Sequential(*hidden, head)


class Method:
    def fit(self, x, t, n_steps=n_steps):
        n, checkpoints = len(t) * 4 // 5, []
        optimiser = torch.optim.Adam(self.net.parameters(), 0.02, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, n_steps)
        for steps_left in reversed(range(n_steps)):
            rows = torch.randint(n, [128])
            optimiser.zero_grad()
            self.loss(x[rows], t[rows]).backward()
            nn.utils.clip_grad_norm_(self.net.parameters(), 1, foreach=True)
            optimiser.step()
            schedule.step()
            if steps_left % 50 == 0:
                checkpoints.append((self.held_out(x[n:], t[n:]), deepcopy(self.net)))
        self.net = min(checkpoints, key=lambda pair: pair[0])[1].requires_grad_(False)
        return self

    def held_out(self, x, t):
        with torch.no_grad(), torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)  # A random loss gets the same noise.
            return self.loss(x, t).item()


# %% [markdown]
# Here is the mixture density network in that form. With one component it is the
# heteroscedastic Gaussian of [Nix and Weigend (1994)](bibliography.md), which learns a
# mean and a width. That will be our baseline.


# %%
class MDN(Method):
    def __init__(self, m=5):
        self.net = layers(MixtureHead(64, n_components=m))

    def loss(self, x, t):
        return self.net[-1].loss(self.net(x), t)

    def quantiles(self, x):
        mixture = self.net[-1].to_mixture(self.net(x))
        return torch.tensor(mixture.quantiles(levels.numpy())).float()


models = {"one Gaussian": MDN(m=1).fit(x, t), "MDN": MDN().fit(x, t)}

# %% [markdown]
# ## Quantile regression
#
# The first way to learn the curve is to fix some levels $\tau$, and to learn the target
# at which the CDF reaches each. We need a loss that is least at a quantile. For a guess
# $f$ with residual $r = t - f$, the **pinball loss** is
#
# $$
# \max\bigl(\tau r, \; (\tau - 1) \, r\bigr) . \tag{16.1}
# $$
#
# Its derivative with respect to $f$ is $-\tau$ if the target is above the guess, and
# $1 - \tau$ if it is below. The target is below with probability $F(f)$, so the average
# derivative is
#
# $$
# (1 - \tau) F - \tau (1 - F) = F - \tau .
# $$
#
# This is zero when $f$ is the $\tau$-quantile. Fitting a model by this loss is the
# **quantile regression** of [Koenker and Bassett (1978)](bibliography.md). We give the
# network one output for each level. Nothing keeps the outputs in order, so we sort them
# when we predict.


# %%
def pinball(quantiles, t):
    r = t[:, None] - quantiles
    return torch.maximum(levels * r, (levels - 1) * r).mean()  # (16.1)


class Quantiles(Method):
    def __init__(self):
        self.net = layers(nn.Linear(64, len(levels)))

    def loss(self, x, t):
        return pinball(self.net(x), t)

    def quantiles(self, x):
        return self.net(x).sort().values


models["quantiles"] = Quantiles().fit(x, t)

# %% [markdown]
# If the derivation is right, a share $\tau$ of new targets falls below the output for
# level $\tau$.

# %% tags=["nbval-ignore-output"]
x_new, t_new = make_rows(10_000)
below = (t_new[:, None] < models["quantiles"].quantiles(x_new)).float().mean(dim=0)
for k in (2, 12, 22):
    print(f"level {levels[k]:.2f}: {below[k]:.2f} of new targets are below")

# %% tags=["remove-cell"]
assert abs(below - levels).max() < 0.05, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, 25 blue quantile curves run along the S-shaped band of data, and cross its gaps one after another. On the right, the 25 quantiles at one input are dots that lie near the dashed true CDF, with several in the gap."}}
inputs = torch.linspace(-2.1, 2.1, 200)[:, None]
true_line = {"color": plots.TRUTH, "lw": 1.2, "ls": "--", "label": "truth"}
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3.4), sharey=True)
show_data(left)
left.plot(inputs, models["quantiles"].quantiles(inputs), color=plots.MIXTURE, lw=0.6)
right.plot(cdf_here, grid, **true_line)
dots = models["quantiles"].quantiles(here)[0]
right.plot(levels, dots, "o", color=plots.MIXTURE, ms=4, label="learnt quantiles")
right.set(xlabel=r"level $\tau$, at $x = 0.55$")
fig.legend(loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 16.2.** Each blue curve is one quantile. As $x$ grows, a true quantile jumps
# from one branch to the next. The learnt curves cross the gap on a slope, so that at one
# input several of them lie inside it.
#
# A continuous curve must cross the gap somewhere, but it could cross very steeply. The
# loss gives it little reason to. In the gap $F$ is constant, so a quantile whose level
# is near that constant has an average derivative $F - \tau$ near zero. We shall see
# later whether more training helps.

# %% tags=["remove-cell"]
in_gap = (true_density(here, dots)[0] == 0) & (abs(dots.numpy() - 0.4) < 1)
assert in_gap.sum() >= 3, CHANGED

# %% [markdown]
# Quantile regression assumes no shape, and its outputs are often the very numbers that
# a decision needs ([chapter 14](14_decisions.ipynb)). But it gives no density, and says
# nothing beyond its outermost levels. It also needs the targets to have an order, which
# points in a plane do not have.
#
# ## A histogram, by classification
#
# The second way is the reverse of the first: fix some targets, and learn how much the
# CDF grows between them. Cut the range into bins of length $\Delta$, and let a softmax
# give bin $i$ the probability $\alpha_i$. If we spread that probability evenly over the
# bin, the density there is $\alpha_i / \Delta$. A target in bin $i$ then has the
# negative log-likelihood
#
# $$
# E = -\ln \alpha_i + \ln \Delta . \tag{16.2}
# $$
#
# The second term is a constant, and the first is the cross-entropy loss of a
# classifier. So any classifier that predicts probabilities can predict a distribution.


# %%
class Histogram(Method):
    edges, step = torch.linspace(-2.4, 2.4, 41), 0.12

    def __init__(self):
        self.net = layers(nn.Linear(64, 40))

    def loss(self, x, t):
        i = torch.bucketize(t, self.edges) - 1
        return nn.functional.cross_entropy(self.net(x), i) + np.log(self.step)  # (16.2)

    def quantiles(self, x):
        cdf = nn.functional.pad(self.net(x).softmax(dim=1).cumsum(dim=1), (1, 0))
        return torch.tensor(np.array([np.interp(levels, F, self.edges) for F in cdf]))


models["histogram"] = Histogram().fit(x, t)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels of density against the target at one input, each with the dashed truth, which is two flat-topped blocks. The histogram is a staircase that roughly follows the blocks. The MDN covers them with rounded peaks."}}
mdn, histogram = models["MDN"].net, models["histogram"]
mixture = mdn[-1].to_mixture(mdn(here))
heights = histogram.net(here).softmax(dim=1)[0] / histogram.step
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 2.9), sharey=True)
left.stairs(heights, histogram.edges, color=plots.MIXTURE, lw=2)
right.plot(grid, mixture.pdf_grid(grid.numpy())[0], color=plots.MIXTURE, label="fit")
for ax, name in [(left, "Histogram"), (right, "MDN")]:
    ax.plot(grid, density_here, **true_line)
    ax.set(title=name, xlabel="$t$")
left.set_ylabel("density")
fig.legend(*right.get_legend_handles_labels(), loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 16.3.** Two densities at $x = 0.55$. The histogram is a mixture too. Its 40
# components are fixed boxes, and only their mixing coefficients are learnt.
#
# A box cannot shrink onto one row, so the collapse that we saw in
# [chapter 9](09_when_training_fails.ipynb) cannot occur. In return, we must choose the
# range and $\Delta$ beforehand. The loss does not know which bins are neighbours, so a
# target in one bin is no evidence for the next. And with $c$ targets, 40 bins for each
# make $40^c$ classes.
#
# ## A normalising flow
#
# The third way learns the whole curve as a smooth function. Suppose that an increasing
# function $u = G(t)$ turns the target into a standard Gaussian, whose density is $\phi$
# and whose CDF is $\Phi$. Since $G$ keeps values in order, the target is below $t$
# exactly when the Gaussian is below $G(t)$. So $F(t) = \Phi(G(t))$. Differentiate both
# sides, by the chain rule:
#
# $$
# p(t \mid x) = \phi\bigl(G(t)\bigr) \, G'(t) . \tag{16.3}
# $$
#
# This is the **change of variables** formula, and a model built on it is a
# **normalising flow**. It has a density, so we can train it by maximum likelihood. For
# $G$ we take a straight line plus eight S-shaped curves. For each input, the network
# chooses the line, and each curve's height $a_k$, steepness $b_k$ and position $d_k$:
#
# $$
# \begin{aligned}
# G(t) = {} & a_0 t + d_0 \cr
# & + \textstyle\sum_k a_k \tanh\bigl(b_k (t - d_k)\bigr) .
# \end{aligned} \tag{16.4}
# $$
#
# We make every $a$ and $b$ an exponential, so that it is positive and $G$ increases.
# The $\tau$-quantile solves $G(t) = \Phi^{-1}(\tau)$, and we find it by bisection: we
# jump up or down towards it, and halve the jump each time.

# %%
standard = Normal(0, 1)


class Flow(Method):
    def __init__(self, n_inputs=1):
        self.net = layers(nn.Linear(64, 2 + 3 * 8), n_inputs)

    def G(self, z, t):
        """G(t) and G'(t). The constants only set where training starts."""
        a, b, d = z[:, 2:].chunk(3, dim=1)
        a, b, d = (a - 2).exp(), (b + 1).exp(), d + torch.linspace(-2, 2, 8)
        a_0, d_0 = (z[:, 0] - 1).exp(), z[:, 1]
        curves = torch.tanh(b * (t[..., None] - d))
        u = a_0 * t + d_0 + (a * curves).sum(dim=-1)  # (16.4)
        return u, a_0 + (a * b * (1 - curves**2)).sum(dim=-1)

    def loss(self, x, t):
        u, slope = self.G(self.net(x), t)
        return -(standard.log_prob(u) + slope.log()).mean()  # (16.3)

    def invert(self, x, u):
        z, t = self.net(x), torch.zeros_like(u)
        for jump in 4 * 0.5 ** torch.arange(14):
            t += jump * (u - self.G(z, t)[0]).sign()
        return t

    def quantiles(self, x):
        return self.invert(x, standard.icdf(levels).expand(len(x), -1).T).T


models["flow"] = Flow().fit(x, t)

# %% [markdown]
# Nothing in the code divides by a total, yet (16.3) should integrate to 1.

# %% tags=["nbval-ignore-output"]
flow = models["flow"]
u, slope = flow.G(flow.net(here), grid)
flow_density = standard.log_prob(u).exp() * slope
print(f"The area under the flow's density is {flow_density.sum() * dt:.2f}")

# %% tags=["remove-cell"]
assert abs(flow_density.sum() * dt - 1) < 0.01, CHANGED

# %% [markdown]
# We can also read $F = \Phi(G)$ backwards. Any smooth CDF with a positive density
# defines a map $G = \Phi^{-1}(F)$. So for one target, a Gaussian mixture *is* a flow,
# with a different formula for $G$. We draw the two maps together.

# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, the maps of the flow and of the MDN, from the target to a Gaussian value, nearly coincide. Both climb steeply across two shaded ranges of possible targets, and are almost flat between them. On the right, the flow's density has peaks that cover the two dashed blocks of the truth."}}
mixture_cdf = mixture[np.zeros(len(grid), int)].cdf(grid.numpy())
possible = {"where": density_here > 0, "color": plots.DATA, "alpha": 0.25, "lw": 0}
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3.3))
left.plot(grid, u, color=plots.COMPONENTS[0], lw=4, label="flow")
left.plot(grid, standard.icdf(torch.tensor(mixture_cdf)), c=plots.MIXTURE, label="MDN")
left.fill_between(grid, -3, 3, label="possible targets", **possible)
right.plot(grid, flow_density, color=plots.COMPONENTS[0])
right.plot(grid, density_here, **true_line)
left.set(xlabel="$t$", ylabel="Gaussian value $G(t)$", ylim=(-3, 3))
right.set(xlabel="$t$", ylabel="density")
fig.legend(loc="outside upper center", ncols=4)
plt.show()

# %% [markdown]
# **Figure 16.4.** The density is high where $G$ is steep, unless $G$ is far out in the
# Gaussian's tails. Across the gap $G$ is almost flat, but it must still increase. So
# neither the flow nor the mixture can give the gap a density of exactly zero.
#
# ## A diffusion model
#
# The fourth way also maps a Gaussian to the target, but by many small moves. It starts
# from the easy direction, which is to turn a target into noise. Pair each target $t$
# with a standard Gaussian $\epsilon$, and combine the two by an angle $\theta$:
#
# $$
# \begin{gathered}
# t_\theta = t \cos \theta + \epsilon \sin \theta, \cr
# v = \frac{d t_\theta}{d\theta} = \epsilon \cos \theta - t \sin \theta .
# \end{gathered} \tag{16.5}
# $$
#
# As $\theta$ goes from 0 to $\pi/2$, the noisy target $t_\theta$ travels from $t$ to
# $\epsilon$, with velocity $v$. We would like to travel back. But $v$ depends on $t$,
# which is the thing that we do not know.
#
# So fix $x$, and consider all the travelling points together. At the angle $\theta$
# their positions have a density $p_\theta$ and a CDF $F_\theta$. How does the
# probability below a threshold $w$ change when the angle grows by a small amount
# $d\theta$? It changes only when points cross $w$, and each point moves by
# $v \, d\theta$. To see which of them cross, we take a Gaussian target, and plot the
# position of each point against its velocity.

# %%
targets, epsilon = np.random.default_rng(seed).normal([-1, 0], [0.7, 1], (10**6, 2)).T


def position(theta):
    return targets * np.cos(theta) + epsilon * np.sin(theta)  # (16.5)


theta, w = 0.5, -0.8
v = epsilon * np.cos(theta) - targets * np.sin(theta)

# %% tags=["hide-input"] mystnb={"image": {"alt": "A cloud of grey points, with position across and velocity up, cut by a vertical threshold. Two thin shaded wedges meet on the threshold at zero velocity. From each point in the upper left wedge an arrow crosses the threshold to the right. From each point in the lower right wedge an arrow crosses to the left."}}
start, speed, d_theta = position(theta)[:220], v[:220], 0.2
fig, ax = plt.subplots(figsize=(6.4, 4))
ax.scatter(start, speed, 10, plots.DATA, alpha=0.6, lw=0)
ax.axvline(w, color=plots.TRUTH, lw=1)
ax.axhline(0, color=plots.TRUTH, lw=0.5, ls=":")
crosses = (start < w) != (start + speed * d_theta < w)
for end, colour, label in [
    (3.2, plots.COMPONENTS[0], "pass $w$: $F$ falls"),
    (-2.4, plots.COMPONENTS[2], "drop below $w$: $F$ rises"),
]:
    wedge = [w, w - end * d_theta, w], [0, end, end]
    ax.fill(*wedge, color=colour, alpha=0.25, lw=0, label=label)
    these = crosses & (speed * end > 0)
    ax.scatter(start[these], speed[these], 16, colour, lw=0)
    arrows = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.003}
    moves = speed[these] * d_theta
    ax.quiver(start[these], speed[these], moves, 0 * moves, **arrows)
ax.set(xlabel=r"position $t_\theta$", ylabel="velocity $v$")
ax.set(xlim=(w - 1.1, w + 1.1), ylim=(-2.4, 3.2))
ax.set_xticks([w - 1, w, w + 1], ["$w - 1$", "$w$", "$w + 1$"])
fig.legend(loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 16.5.** The points in the two wedges cross the threshold during one move. At
# the height $v$, a wedge has the length $\lvert v \rvert \, d\theta$: the faster a
# point, the further away it can start.
#
# Write $p_\theta(w, v)$ for the density of the points in this picture. Take a thin level
# slice of the upper wedge, of height $dv$. Its length is $v \, d\theta$, which is so
# short that the density hardly changes along it. So its share of the points is density
# times area,
#
# $$
# p_\theta(w, v) \; v \, d\theta \; dv .
# $$
#
# These points were below $w$ and end above it, so $F_\theta(w)$ falls by this amount.
# The points of the lower wedge join those below $w$, so $F_\theta(w)$ rises. There $v$
# is negative, so the same formula holds, and one integral adds up the slices of both
# wedges. Divide it by $d\theta$:
#
# $$
# \frac{\partial F_\theta(w)}{\partial \theta} = -\int v \, p_\theta(w, v) \, dv .
# $$
#
# By the product rule of probability, $p_\theta(w, v) = p_\theta(w) \, p_\theta(v \mid w)$.
# The first factor does not depend on $v$, so it comes out of the integral. What remains,
# $\int v \, p_\theta(v \mid w) \, dv$, is a conditional mean. We have the **continuity
# equation**,
#
# $$
# \frac{\partial F_\theta(w)}{\partial \theta}
# = -p_\theta(w) \, \langle v \mid t_\theta = w \rangle . \tag{16.6}
# $$
#
# We can check it by counting our million points. For the left side, we count those
# below $w$ at two nearby angles. For the right, we take those within 0.01 of $w$.

# %%
F_before, F_after = (np.mean(position(theta + d) < w) for d in (-0.01, 0.01))
near = abs(position(theta) - w) < 0.01
left_side, right_side = (
    (F_after - F_before) / 0.02,
    -near.mean() / 0.02 * v[near].mean(),
)
print(f"Left side {left_side:.2f}, right side {right_side:.2f}")

# %% tags=["remove-cell"]
assert abs(left_side / right_side - 1) < 0.06, CHANGED

# %% [markdown]
# Only the *mean* velocity at $w$ appears. If we move every point at the mean velocity
# for its position, the distribution changes exactly as before. And we know from
# [chapter 1](01_conditional_mean.ipynb) how to learn a conditional mean: by least
# squares. A **diffusion model** is a network that is trained to predict $v$ from
# $t_\theta$, $\theta$ and $x$. To sample, we start from noise and bring $\theta$ back
# to 0 in short moves. Each move is the velocity times the change in $\theta$, which is
# Euler's method.


# %%
def travel(velocity, noise, n_moves=25):
    """The positions of some points, from θ = π/2 back to θ = 0."""
    path, step = [noise], np.pi / 2 / n_moves
    for theta in step * torch.arange(n_moves, 0, -1):
        path.append(path[-1] - step * velocity(path[-1], theta))
    return torch.stack(path)


# %% [markdown]
# Let us test the argument before we trust a network with it. Let the target be $+1$
# with probability 0.7, and otherwise $-1$. Given $t$, the noisy target is Gaussian with
# mean $t \cos \theta$ and standard deviation $\sin \theta$, so Bayes' rule gives the
# probabilities of $+1$ and $-1$ at the position $w$. The logarithm of their ratio is
# $\ell = \ln (0.7 / 0.3) + 2 w \cos \theta / \sin^2 \theta$. So $+1$ has the probability
# $P = 1 / (1 + e^{-\ell})$, and
#
# $$
# \langle t \mid t_\theta = w \rangle = P - (1 - P) = 2P - 1 .
# $$
#
# Eliminating $\epsilon$ from (16.5) gives
# $v = (t_\theta \cos \theta - t) / \sin \theta$. This is linear in $t$, so the mean of
# $t$ gives the mean of $v$.


# %%
def exact_velocity(w, theta):
    log_odds = np.log(0.7 / 0.3) + 2 * w * theta.cos() / theta.sin() ** 2
    mean_t = 2 * log_odds.sigmoid() - 1
    return (w * theta.cos() - mean_t) / theta.sin()


noise = standard.icdf((torch.arange(1000) + 0.5) / 1000)  # evenly spaced quantiles
ends = travel(exact_velocity, noise, n_moves=200)[-1]
for target in (1, -1):
    print(f"{(abs(ends - target) < 0.01).float().mean():.0%} end at {target:+}")

# %% tags=["remove-cell"]
assert abs((abs(ends - 1) < 0.01).float().mean() - 0.7) < 0.005, CHANGED
assert abs((abs(ends + 1) < 0.01).float().mean() - 0.3) < 0.005, CHANGED

# %% [markdown]
# Following means alone has led to two separate answers, in the right proportions. Now a
# network takes the formula's place. Two points at one position have one velocity, so
# the exact paths never cross. The path from a quantile of the noise therefore ends at
# the same quantile of the target.


# %%
class Diffusion(Method):
    def __init__(self):
        self.net = layers(nn.Linear(64, 1), n_inputs=3)

    def velocity(self, x, w, theta):
        inputs = torch.broadcast_tensors(x, 2 * w, 4 * theta - 2)  # of a similar size
        return self.net(torch.stack(inputs, dim=-1))[..., 0]

    def loss(self, x, t):
        noise, theta = torch.randn(len(t)), np.pi / 2 * torch.rand(len(t))
        noisy = t * theta.cos() + noise * theta.sin()  # (16.5)
        v = noise * theta.cos() - t * theta.sin()
        return ((self.velocity(x[:, 0], noisy, theta) - v) ** 2).mean()

    def paths(self, x, n_moves=25):
        noise = standard.icdf(levels).expand(len(x), -1)
        return travel(lambda w, theta: self.velocity(x, w, theta), noise, n_moves)

    def quantiles(self, x):
        return self.paths(x)[-1]


models["diffusion"] = Diffusion().fit(x, t)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels of 25 paths, which start spread out like a Gaussian and never cross. On the left, with the exact velocity, they gather at plus one and minus one. On the right, with the learnt velocity, most gather in two shaded ranges of possible targets."}}
angles = np.linspace(90, 0, 26)
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3.4), sharey=True)
line = {"color": plots.MIXTURE, "lw": 0.8}
left.plot(angles, travel(exact_velocity, standard.icdf(levels)), c=plots.TRUTH, lw=0.8)
right.plot(angles, models["diffusion"].paths(here)[:, 0], **line)
right.fill_betweenx(grid, 0, 90, **possible)
left.set(title="Exact, for a target of ±1", ylabel="position")
right.set(title="Learnt, at $x = 0.55$")
for ax in (left, right):
    ax.set(xlabel=r"$\theta$, from noise to target", xlim=(90, 0))
    ax.set_xticks([90, 45, 0], ["π/2", "π/4", "0"])
plt.show()

# %% [markdown]
# **Figure 16.6.** At first all the points move in parallel. As the noise falls, a
# point's position says more about which answer it belongs to, and the paths divide. The
# possible targets are shaded on the right, where a few paths end in the gap.
#
# The same method works for a target with a million entries, since the network need only
# give one velocity for each entry. The price is time. A sample takes 25 passes through
# our network, and a density would take more work still.
#
# ## What can a comparison show?
#
# One run of each method would give us a ranking, but another run might give another. So
# we run the experiment three times, with new training rows and new starting weights.
#
# Every method has quantiles, and we compute two measures from them, on the same test
# rows. The first is the CRPS of [chapter 10](10_judging_distributions.ipynb), which is
# twice the pinball loss averaged over all levels (Exercise 16.3), so our 25 levels give
# an approximation to it. The second is the share of the quantiles at which the true
# density is zero. It estimates how often a sample would be an impossible answer. Lower
# is better for both.
#
# Four of the models also have a density. Their `loss` on the test rows is the log
# score.

# %%
x_test, t_test = make_rows(n_test)


def judge(quantiles):
    impossible = np.mean(true_density(x_test, quantiles) == 0)
    return {"CRPS": 2 * pinball(quantiles, t_test).item(), "impossible": impossible}


true_cdfs = true_density(x_test, grid).cumsum(axis=1)
true_quantiles = [grid[F.searchsorted(levels.numpy() * F[-1])] for F in true_cdfs]
best_crps = judge(torch.stack(true_quantiles))["CRPS"]
best_log_score = -np.log(true_density(x_test[:, 0], t_test)).mean()
print(f"The truth: CRPS {best_crps:.3f}, log score {best_log_score:.3f}")


def log_score(model, x, t):
    has_density = isinstance(model, (MDN, Histogram, Flow))
    return model.loss(x, t).item() if has_density else np.nan


# %% tags=["nbval-ignore-output"]
methods = [lambda: MDN(m=1), MDN, Quantiles, Histogram, Flow, Diffusion]
repeats = [models]
for _ in range(n_repeats - 1):
    rows = make_rows(3000)
    repeats.append({name: new().fit(*rows) for name, new in zip(models, methods)})

runs = pd.DataFrame(
    {"method": name, **judge(model.quantiles(x_test))}
    | {"log score": log_score(model, x_test, t_test)}
    for repeat in repeats
    for name, model in repeat.items()
)
means = runs.groupby("method", sort=False).mean()
print(means.round(3).to_string(na_rep="none"))

# %% tags=["remove-cell"]
flexible = means.drop("one Gaussian")
assert (flexible.max() < means.loc["one Gaussian"]).all(), CHANGED
assert flexible["CRPS"].between(0.99 * best_crps, 1.1 * best_crps).all(), CHANGED
assert 0.38 < means.loc["one Gaussian", "impossible"] < 0.55, CHANGED
assert means.loc["one Gaussian", "CRPS"] < 1.3 * best_crps, CHANGED
by_likelihood = means.loc[["MDN", "histogram", "flow"]]
assert np.ptp(by_likelihood["CRPS"]) < 0.03 * best_crps, CHANGED
behind = means["log score"] - best_log_score
assert behind[by_likelihood.index].between(0.05, 0.3).all(), CHANGED
assert behind["one Gaussian"] > 0.6, CHANGED
by_distance = means.loc[["quantiles", "diffusion"]]
assert by_distance["impossible"].min() > by_likelihood["impossible"].max(), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two dot plots, with a row for each of six methods and three dots in each row. In CRPS, five methods lie a little to the right of the dashed truth, and one Gaussian lies well beyond them. In impossible answers, one Gaussian is near a half, quantiles and diffusion are near a fifth, and the other three are near a tenth."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.3), sharey=True)
for ax, measure, best in zip(axes, ["CRPS", "impossible"], [best_crps, 0]):
    ax.plot(
        runs[measure], runs["method"], "o", c=plots.MIXTURE, alpha=0.6, label="a run"
    )
    ax.axvline(best, **true_line)
axes[0].set(xlabel="CRPS", ylim=(len(models) - 0.5, -0.5))
axes[1].set(xlabel="share of impossible answers")
fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 16.7.** Three runs of each method. Compare the distance between two methods
# with the scatter among the runs of one.
#
# The large difference is between one Gaussian and the rest. All five flexible methods
# come within 10% of the true CRPS. The MDN, the histogram and the flow are within 3% of
# each other. We chose their numbers of components, bins and curves without any search,
# so we should not read much into their order.
#
# The measures also say different things. Nearly half of the single Gaussian's
# answers are impossible, yet its CRPS is only about a fifth above the best. The CRPS
# measures distance, and an answer in a gap is nearer to the target than one on the
# other branch. The log score does notice the wasted probability. By it, the single
# Gaussian is more than 0.6 nats behind the truth, and the other densities less than 0.3.
#
# Of the flexible methods, quantile regression and diffusion gave the most impossible
# answers. Is that due to the methods, or to our short training? We train both for four
# times as long.

# %% tags=["nbval-ignore-output"]
longer, before, after = {}, {}, {}
for name, new in [("quantiles", Quantiles), ("diffusion", Diffusion)]:
    longer[name] = new().fit(x, t, 4 * n_steps)
    before[name] = means.loc[name, "impossible"]
    after[name] = judge(longer[name].quantiles(x_test))["impossible"]
    print(f"{name}: {before[name]:.0%} impossible before, {after[name]:.0%} after")

# %% tags=["remove-cell"]
assert all(after[name] < 0.9 * before[name] for name in longer), CHANGED

# %% [markdown]
# Both improve, so part of the difference came from our short training. The other methods
# might also gain from more steps. Repeating a run protects us from luck, but not from a
# setting that suits one method better than another. With one target, the experiment
# shows that each method works, and it does not show which is best.
#
# ## Two targets
#
# A radio beacon tells you that you are at a distance $x$ from it, give or take 0.08.
# Where are you? The target is now a position $(t_1, t_2)$, and the answers form a ring.
# Like the arm with a wrist in [chapter 8](08_robot_arm.ipynb), this problem has a whole
# curve of answers.
#
# We know the true density. The distance $r$ is Gaussian about $x$, and the probability
# of each distance is spread evenly round a circle of length $2\pi r$. So we divide the
# Gaussian density by that length.


# %%
def make_ring(n):
    x = rng.uniform(0.5, 2, (n, 1))
    r, bearing = rng.normal(x, 0.08), rng.uniform(0, 2 * np.pi, n)
    t = r * np.c_[np.cos(bearing), np.sin(bearing)]
    return torch.tensor(x).float(), torch.tensor(t).float()


ring, (x_ring, t_ring) = make_ring(3000), make_ring(n_test)
r = t_ring.norm(dim=1)
log_p = Normal(x_ring[:, 0], 0.08).log_prob(r) - (2 * np.pi * r).log()
best_on_ring = -log_p.mean().item()
print(f"The true density has a log score of {best_on_ring:.2f}")

# %% [markdown]
# Points in a plane have no order, so there is no longer one curve to learn. Each method
# needs a change, and we ask it for samples in place of quantiles.
#
# The mixture's components become ellipses, as in chapter 8. The histogram's bins become
# squares of area $\Delta^2$, and there are $40^2 = 1600$ of them.


# %%
class JointMDN(MDN):
    def __init__(self, m):
        self.net = layers(MixtureHead(64, m, n_targets=2, covariance="full"))

    def sample(self, x):
        return torch.tensor(self.net[-1].to_mixture(self.net(x)).sample(1, rng)[0])


class JointHistogram(Histogram):
    def __init__(self):
        self.net = layers(nn.Linear(64, 40 * 40))

    def loss(self, x, t):
        i, j = (torch.bucketize(t, self.edges) - 1).T
        log_area = 2 * np.log(self.step)
        return nn.functional.cross_entropy(self.net(x), 40 * i + j) + log_area

    def sample(self, x):
        square = torch.multinomial(self.net(x).softmax(dim=1), 1)
        corner = self.edges[torch.hstack([square // 40, square % 40])]
        return corner + self.step * torch.rand(len(x), 2)


# %% [markdown]
# For the flow we use the product rule,
#
# $$
# p(t_1, t_2 \mid x) = p(t_1 \mid x) \, p(t_2 \mid x, t_1) . \tag{16.7}
# $$
#
# Each factor has one target, so each can be the flow that we already have. The second
# takes $t_1$ as an extra input, and their losses add. To sample, we draw $t_1$, and then
# $t_2$ given that draw. This is an **autoregressive flow**.


# %%
class JointFlow(Flow):
    def __init__(self):
        self.first, self.second = Flow(), Flow(n_inputs=2)

    def fit(self, x, t):
        self.first.fit(x, t[:, 0])
        self.second.fit(torch.column_stack([x, t[:, 0]]), t[:, 1])
        return self

    def loss(self, x, t):
        given = torch.column_stack([x, t[:, 0]])
        return self.first.loss(x, t[:, 0]) + self.second.loss(given, t[:, 1])  # (16.7)

    def sample(self, x):
        t_1 = self.first.invert(x, torch.randn(len(x)))
        t_2 = self.second.invert(torch.column_stack([x, t_1]), torch.randn(len(x)))
        return torch.column_stack([t_1, t_2])


# %% [markdown]
# Quantile regression is usually applied to each target separately, so we do that, and
# pick one of its 25 quantiles at random for each. Diffusion changes least: the noise and
# the velocity just have two entries.


# %%
class SeparateQuantiles:
    def fit(self, x, t):
        self.parts = [Quantiles().fit(x, column) for column in t.T]
        return self

    def sample(self, x):
        picks = torch.randint(len(levels), (2, len(x), 1))
        draws = [part.quantiles(x).gather(1, k) for part, k in zip(self.parts, picks)]
        return torch.hstack(draws)


class JointDiffusion(Method):
    def __init__(self):
        self.net = layers(nn.Linear(64, 2), n_inputs=4)

    def velocity(self, x, w, theta):
        return self.net(torch.hstack([x, 2 * w, 4 * theta.expand_as(x) - 2]))

    def loss(self, x, t):
        noise, theta = torch.randn_like(t), np.pi / 2 * torch.rand_like(x)
        noisy = t * theta.cos() + noise * theta.sin()  # (16.5)
        v = noise * theta.cos() - t * theta.sin()
        return ((self.velocity(x, noisy, theta) - v) ** 2).mean()

    def sample(self, x):
        noise = torch.randn(len(x), 2)
        return travel(lambda w, theta: self.velocity(x, w, theta), noise)[-1]


# %% [markdown]
# We count a sample as off the ring if its distance is wrong by more than three standard
# deviations, which happens to 0.3% of real targets. This time we make only one run, so
# only large differences mean anything.

# %% tags=["nbval-ignore-output"]
joint = {
    "MDN, m = 5": JointMDN(5),
    "MDN, m = 20": JointMDN(20),
    "quantiles": SeparateQuantiles(),
    "histogram": JointHistogram(),
    "flow": JointFlow(),
    "diffusion": JointDiffusion(),
}
on_ring = pd.DataFrame(index=list(joint), columns=["log score", "off"], dtype=float)
for name, model in joint.items():
    error = model.fit(*ring).sample(x_ring).norm(dim=1) - x_ring[:, 0]
    off = (abs(error) > 3 * 0.08).float().mean().item()
    on_ring.loc[name] = log_score(model, x_ring, t_ring), off
print(on_ring.round(2).to_string(na_rep="none", header=["log score", "off the ring"]))

# %% tags=["remove-cell"]
behind, off = on_ring["log score"] - best_on_ring, on_ring["off"]
assert behind[["MDN, m = 20", "flow"]].between(0, 0.15).all(), CHANGED
assert behind["MDN, m = 5"] > behind["MDN, m = 20"] + 0.2, CHANGED
assert behind["histogram"] > 0.8 and behind.idxmax() == "histogram", CHANGED
assert 0.4 < off["quantiles"] < 0.55 and off["diffusion"] < 0.1, CHANGED
assert off["histogram"] < off["quantiles"] / 2, CHANGED
assert round(2 * standard.cdf(torch.tensor(-3.0)).item(), 3) == 0.003, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Six panels of blue samples, each with two dashed circles that mark the edges of the true ring. Five components make a rough polygon, and twenty make a ring. Separate quantiles fill a square with a grid of points. The histogram makes a patchy ring with strays. The flow and diffusion make rings."}}
fig, axes = plt.subplots(2, 3, figsize=(7.2, 5.2), sharex=True, sharey=True)
for ax, (name, model) in zip(axes.flat, joint.items()):
    draws = model.sample(torch.full((800, 1), 1.6))
    ax.scatter(*draws.T, 4, plots.MIXTURE, alpha=0.6, lw=0)
    for radius in (1.6 - 3 * 0.08, 1.6 + 3 * 0.08):
        ax.add_patch(plt.Circle((0, 0), radius, fill=False, lw=0.7, ls="--"))
    ax.set(title=name, xlabel="$t_1$", ylabel="$t_2$", aspect="equal")
    ax.set(xlim=(-2.3, 2.3), ylim=(-2.3, 2.3), xticks=[-2, 0, 2], yticks=[-2, 0, 2])
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 16.8.** Samples at $x = 1.6$. Nearly all real targets lie between the dashed
# circles. The methods that agreed on one target now differ.
#
# - **Separate quantiles** fill a square, and nearly half of their samples are off the
#   ring. They know each coordinate's distribution, but not that one must be small when
#   the other is large. More training cannot mend that. Chaining them by (16.7) could.
# - **The histogram** puts most of its samples on the ring, yet has the worst log score.
#   It has 1,600 classes to learn from 2,400 rows, and a new target often falls in a
#   square that no similar row has visited.
# - **The mixture** builds a curve from straight pieces. Five make a polygon. Twenty come
#   within 0.15 nats of the truth, but a curved surface in more dimensions would need far
#   more pieces.
# - **The flow** is also within 0.15 nats, and **diffusion** puts more than nine samples
#   in ten on the ring. Both bend a single Gaussian, and need no pieces.
#
# ## Which to choose
#
# What each method can compute is a safer guide than our small experiments.
#
# | Method | Density | A sample takes | With many targets |
# | --- | --- | --- | --- |
# | MDN | exact | one pass | needs a component for each peak, and many for a curve |
# | Quantiles | none | one pass, and interpolation | describes each target alone |
# | Histogram | constant in each bin | one pass | needs too many bins |
# | Flow | exact | inverting the map | needs a chain of maps, such as (16.7) |
# | Diffusion | costly | many passes | needs one output for each entry |
#
# A mixture suits a target with a few entries and a few separate answers. One pass gives
# its density, its mean, and a list of the answers with their probabilities. If you will
# only ever need one quantile, quantile regression is simpler. Which is more accurate
# depends on the data, so test both, as [chapter 14](14_decisions.ipynb) does. For a
# picture or a sound, the peaks are too many to list (Exercise 16.4). Use diffusion or a
# flow, or predict one entry at a time, as in
# [chapter 15](15_sequences_and_images.ipynb).
#
# All of these learn the spread of the target from the rows. None says how unsure the
# network is of its own weights. For that, use an ensemble
# ([chapter 9](09_when_training_fails.ipynb)), or the Gaussian process of
# [chapter 17](17_few_rows.ipynb).
#
# ## Exercises
#
# ### Exercise 16.1: the simplest flow (easy)
#
# Remove the sum from (16.4), leaving $G(t) = a_0 t + d_0$. Which density does (16.3)
# give?

# %% [markdown]
# #### Solution
#
# It gives $a_0 \, \phi(a_0 t + d_0)$, which is a Gaussian with $\mu = -d_0/a_0$ and
# $\sigma = 1/a_0$. The factor $G'$ is the familiar $1/\sigma$. So one Gaussian is the
# simplest flow, as well as the simplest mixture.

# %%
a_0, d_0 = 2.0, 1.0
by_flow = a_0 * standard.log_prob(a_0 * grid + d_0).exp()
by_formula = Normal(-d_0 / a_0, 1 / a_0).log_prob(grid).exp()
print("The same density:", torch.allclose(by_flow, by_formula, atol=1e-6))

# %% tags=["remove-cell"]
assert torch.allclose(by_flow, by_formula, atol=1e-6), CHANGED

# %% [markdown]
# ### Exercise 16.2: one giant move (medium)
#
# Sampling from a diffusion model is slow. What would a perfectly trained one give if we
# went from $\theta = \pi/2$ to 0 in a single move? Then try 1, 3 and 25 moves, and
# count the impossible answers.

# %% [markdown]
# #### Solution
#
# At $\theta = \pi/2$, (16.5) gives $t_\theta = \epsilon$ and $v = -t$. The noise says
# nothing about the target, so the mean velocity is $-\langle t \mid x \rangle$ at every
# position. One move shifts all the points by the same amount, and the Gaussian stays a
# Gaussian. The peaks appear only because we ask the network again at each new position.

# %% tags=["nbval-ignore-output"]
shares = {}
for n_moves in (1, 3, 25):
    shares[n_moves] = judge(longer["diffusion"].paths(x_test, n_moves)[-1])[
        "impossible"
    ]
    print(f"n_moves = {n_moves:2}: {shares[n_moves]:.0%} of the answers are impossible")

# %% tags=["remove-cell"]
assert shares[1] > shares[3] > shares[25] + 0.1, CHANGED

# %% [markdown]
# ### Exercise 16.3: quantile regression minimises the CRPS (hard)
#
# Let $f$ be the quantile of a CDF $F$ at level $\tau$. Show that the pinball loss,
# averaged over all $\tau$ from 0 to 1, is half of the CRPS (10.2). Hint: the distance
# from $f$ to $t$ is the integral of 1 over the thresholds $w$ that lie between them.

# %% [markdown]
# #### Solution
#
# The loss (16.1) is the distance from $f$ to $t$, times a factor of $\tau$ or $1 - \tau$.
# So it is the integral of that factor over the thresholds between them. The factor is
# never negative, so we may integrate over $\tau$ first.
#
# A threshold below the target lies between $f$ and $t$ when $f < w$, that is, when
# $\tau < F(w)$. Its factor is then $\tau$, and the integral of $\tau$ from 0
# to $F$ is $F^2/2$. A threshold above the target lies between them when $\tau > F(w)$.
# Its factor is $1 - \tau$, whose integral from $F$ to 1 is $(1 - F)^2/2$. In both cases
# we have half of the integrand of (10.2).

# %%
example = Mixture([[0.3, 0.7]], [[-1, 1]], [[0.2, 0.5]])
tau = (np.arange(1000) + 0.5) / 1000
r = 0.4 - example.quantiles(tau)[0]
twice = 2 * np.maximum(tau * r, (tau - 1) * r).mean()
print(f"Twice the pinball loss {twice:.3f}, CRPS {example.crps(0.4)[0]:.3f}")

# %% tags=["remove-cell"]
assert abs(twice - example.crps(0.4)[0]) < 1e-3, CHANGED

# %% [markdown]
# ### Exercise 16.4: too many answers (hard)
#
# A target has $c$ entries. Each is $+1$ or $-1$ by its own fair coin, plus Gaussian
# noise with $\sigma = 0.1$. How many components does a mixture need? Suppose that it
# has only 8, and uses them for the first three entries. How many nats does it lose when
# $c = 20$? Let each component have its own width for every entry.

# %% [markdown]
# #### Solution
#
# There are $2^c$ peaks, about a million for $c = 20$, and each needs a component. Eight
# components describe three entries exactly. They must cover each of the other 17 with a
# single Gaussian of variance $1 + \sigma^2$.
#
# By (6.4), a Gaussian of the right mean and variance has an average loss of
# $\frac12 \ln (2\pi e \times \text{variance})$. The true density has that loss for a
# variance of $\sigma^2$, plus $\ln 2$ for the coin. The difference is
# $\frac12 \ln 101 - \ln 2 = 1.61$ nats for each entry, or 27 in all.
#
# A diffusion model never lists the peaks. Here its velocity for each entry depends on
# that entry alone, so the work grows only in proportion to $c$.

# %%
two_peaks = Mixture([[0.5, 0.5]], [[-1, 1]], [[0.1, 0.1]])
one_peak = Mixture([[1]], [[0]], [[np.sqrt(1.01)]])
entries = two_peaks.sample(100_000, seed)[:, 0]
lost = np.log(two_peaks.pdf_grid(entries) / one_peak.pdf_grid(entries)).mean()
print(f"Lost: {lost:.1f} nats for each entry, and {17 * lost:.0f} in all")

# %% tags=["remove-cell"]
assert abs(lost - 1.61) < 0.015 and round(17 * lost) == 27, CHANGED

# %% [markdown]
# ## Take-aways
#
# - For one target, every method learns the CDF. Quantile regression fixes its levels,
#   and a histogram fixes the targets at which it is read.
# - A flow maps the target to a Gaussian, and gets its density by a change of variables.
# - A diffusion model learns a mean velocity by least squares, and follows it from noise
#   to a sample.
# - With one target, the large gain came from allowing several peaks. Quantile regression
#   and diffusion left more answers in the gaps, and fewer after longer training.
# - With two targets the methods differ. Separate quantiles lose the link between them,
#   and a histogram has too many bins. Flows and diffusion can follow a curve.
# - A mixture suits a few answers in a few dimensions. It cannot list a million.
#
# ## Quick questions
#
# **1.** You have predicted the 5% and 95% quantiles of a journey time. Can you tell
# whether the time half-way between them is likely?
#
# <details class="answer"><summary>Answer</summary>
#
# No. Two points of the CDF say nothing of its slope between them. There may be a peak
# there, or a gap.
#
# </details>
#
# **2.** A diffusion model is trained by least squares. Why does it not end at the mean
# of $t$?
#
# <details class="answer"><summary>Answer</summary>
#
# It predicts a mean given $x$ *and* a noisy target. As the noise falls, that second
# input says more and more about which answer the point belongs to.
#
# </details>
#
# **3.** A histogram model scores well, until one day its log score is infinite. What
# happened?
#
# <details class="answer"><summary>Answer</summary>
#
# A target fell outside its range, where the density is zero. Widen the range, or give
# the two end bins tails.
#
# </details>
#
# **4.** A paper reports that its method beats an MDN. What do you ask?
#
# <details class="answer"><summary>Answer</summary>
#
# Ask whether the two had the same rows and the same care in tuning, whether the score
# is proper, and whether the difference is larger than the change from run to run.
#
# </details>
#
# ## Further reading
#
# [Imani and White (2018)](bibliography.md) study regression by a histogram, and
# [Papamakarios and others (2021)](bibliography.md) survey normalising flows.
# [Ho, Jain and Abbeel (2020)](bibliography.md) is a standard paper on diffusion. Our
# angle and velocity are those of [Salimans and Ho (2022)](bibliography.md), and
# [Lipman and others (2023)](bibliography.md) develop much the same idea as *flow
# matching*. [Chi and others (2023)](bibliography.md) use diffusion for a robot's
# actions.
#
# The MDN has two other relatives. The **mixture of experts** of
# [Jacobs and others (1991)](bibliography.md) gives each component a model of its own,
# and the mixing coefficients another. NGBoost, by
# [Duan and others (2020)](bibliography.md), fits the parameters of one distribution
# with boosted trees, much as [chapter 11](11_distributional_trees.ipynb) fits a
# mixture's.

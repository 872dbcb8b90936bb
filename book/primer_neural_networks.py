# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Primer: neural networks
#
# You want a curve through some points, and you do not know its formula. A straight line
# is too stiff. What family of curves can take any shape, and how do you find the right
# member?
#
# A neural network is one answer. This page builds one in a few lines, which is all that
# chapters 0 to 6 need. If you have trained a network before, skip it.
#
# **In this primer you will**
#
# - bend a line into a unit, and add units into a layer;
# - work out one gradient step by hand, and see what the learning rate does;
# - watch a network overfit, and stop it in time.

# %% tags=["parameters"]
seed = 0
n_train = 30
n_units = 30
n_steps = 20_000

# %%
import matplotlib.pyplot as plt
import numpy as np
from threadpoolctl import threadpool_limits

from helpers import plots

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
# ## A unit, and a layer
#
# A **unit** multiplies its input $x$ by a **weight** $w$, adds a **bias** $b$, and
# passes the result through a fixed curve, the **activation function**. Ours is $\tanh$,
# which climbs smoothly from $-1$ to $1$. So a unit is a soft step: $w$ sets how steep
# it is, and its middle is where $w x + b = 0$, at $x = -b / w$.
#
# A **layer** is several units side by side. Give unit $j$ a second weight $u_j$, for
# the height of its step, and add them up with a constant $c$:
#
# $$
# \begin{gathered}
# h_j = \tanh (w_j x + b_j), \cr
# f(x) = c + \sum_j u_j h_j .
# \end{gathered} \tag{N.1}
# $$
#
# That is a **neural network**, with one **hidden layer** $h$. All of its adjustable
# numbers are loosely called its weights. In the code, each unit has a column.


# %%
def predict(weights, x):
    w, b, u, c = weights
    return c + np.tanh(np.outer(x, w) + b) @ u


# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, three soft steps at different places: one up, one down and one up. On the right, their sum is a curve that rises, falls and rises again."}}
grid = np.linspace(-2, 2, 300)
by_hand = np.array([2, 3, 2]), np.array([2.4, 0, -2.4]), np.array([0.8, -1, 0.6]), 0
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for w, b, u in zip(*by_hand[:3]):
    left.plot(grid, u * np.tanh(w * grid + b), label=f"$w = {w}, b = {b:g}, u = {u:g}$")
right.plot(grid, predict(by_hand, grid), color=plots.MEAN)
left.set(title="Three units", xlabel="$x$", ylabel="$u_j h_j$")
right.set(title="Their sum", xlabel="$x$", ylabel="$f(x)$")
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure N.1.** Steps add up to a curve.
#
# Any continuous curve over a limited range is close to a staircase with small enough
# stairs, and each stair is one steep unit. So a network with enough units can follow it
# as closely as we like.
#
# Larger networks repeat the idea. With several inputs, a unit has a weight for each. A
# **deep** network feeds one layer's units to another layer. With several outputs, each
# has its own $u$ and $c$, which is all that
# [chapter 5](05_mixture_density_networks.ipynb) will need.
#
# ## A loss
#
# To learn the weights, we need examples. We make up $n = 30$ rows, whose targets $t_q$
# are $\sin 2x_q$ plus noise of variance 0.16. A **loss** is one number that says how
# badly the network fits them. The usual one is the mean squared error:
#
# $$
# E = \frac1n \sum_{q=1}^{n} \bigl(f(x_q) - t_q\bigr)^2 . \tag{N.2}
# $$


# %%
def make_rows(n):
    x = rng.uniform(-2, 2, n)
    return x, np.sin(2 * x) + rng.normal(0, 0.4, n)


def loss(weights, x, t):
    return np.mean((predict(weights, x) - t) ** 2)


x, t = make_rows(n_train)

# %% [markdown]
# ## Walking downhill
#
# To **train** the network is to find weights that make $E$ small. No formula gives
# them, so we feel our way downhill. The derivative of $E$ with respect to a weight says
# how the loss changes if that weight rises a little. The list of all these derivatives
# is the **gradient**. Move every weight a short way against its own:
#
# $$
# w \leftarrow w - \eta \, \frac{\partial E}{\partial w} . \tag{N.3}
# $$
#
# The **learning rate** $\eta$ sets the length of the step. Repeating it is **gradient
# descent**.
#
# With only two weights, we can draw the loss as a map. We keep the first unit of
# Figure N.1, and learn only its height $u$ and the constant $c$. For this map alone, the
# targets are its outputs at $u = 1$ and $c = 0$.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three maps of the same oval valley, each with a path of twelve steps. With a learning rate of 0.03 the path stops far from the bottom. With 0.4 it arrives. With 0.7 it zigzags across the valley in ever longer steps."}}
columns = np.c_[np.tanh(2 * grid + 2.4), np.ones(len(grid))]
curvature = 2 * columns.T @ columns / len(grid)  # This loss is exactly quadratic.
bottom = np.array([1, 0])
plane = np.stack(np.meshgrid(np.linspace(-1.2, 3, 80), np.linspace(-2, 2, 80)), axis=-1)
heights = np.sum((plane - bottom) @ curvature * (plane - bottom), axis=-1) / 2
fig, axes = plt.subplots(1, 3, figsize=(7.2, 2.8), sharey=True)
misses = []
for ax, rate in zip(axes, [0.03, 0.4, 0.7]):
    path = [np.array([-0.6, 0.5])]
    for _ in range(12):
        path.append(path[-1] - rate * curvature @ (path[-1] - bottom))
    misses.append(np.linalg.norm(np.array(path) - bottom, axis=1))
    levels = np.linspace(0.25, 3.25, 9) ** 2
    ax.contour(
        *plane.transpose(2, 0, 1), heights, levels, colors=plots.DATA, linewidths=0.6
    )
    ax.plot(*np.transpose(path), "o-", color=plots.MEAN, ms=3, lw=1)
    ax.plot(*path[0], "s", color=plots.TRUTH, ms=5)
    ax.plot(*bottom, "+", color=plots.TRUTH, ms=9)
    ax.set(title=rf"$\eta = {rate}$", xlabel="height $u$", aspect="equal")
axes[0].set_ylabel("constant $c$")
plt.show()

# %% [markdown]
# **Figure N.2.** Twelve steps from the square, towards the least loss at the cross. Each
# step is at right angles to a contour of equal loss. Too small a rate crawls. Too large a
# rate jumps over the valley, and lands higher on the other side.

# %% tags=["remove-cell"]
assert misses[0][-1] > 1 and misses[1][-1] < 0.1, CHANGED
assert misses[2][-1] > misses[2][-2] > misses[2][-3], CHANGED

# %% [markdown]
# ## Where the gradient comes from
#
# The weight $w_j$ moves $h_j$, which moves $f$, which moves $E$. The chain rule
# multiplies the rates along the way. Take one unit and one row, with $x = 2$ and
# $t = 1$. Let $w = 0.25$, $u = 1$ and $b = c = 0$. Going forwards,
# $h = \tanh 0.5 = 0.46$, so $f = 0.46$ and $E = 0.29$. Now go backwards, using the
# slope of $\tanh$, which is $1 - h^2$.
#
# | To raise | raises $E$ at the rate | Here |
# | --- | --- | --- |
# | $f$, or $c$ | $\delta = 2 (f - t)$ | $-1.08$ |
# | $u$ | $\delta h$ | $-0.50$ |
# | $h$ | $\delta u$ | $-1.08$ |
# | $b$ | $\delta u (1 - h^2)$ | $-0.85$ |
# | $w$ | $\delta u (1 - h^2) \, x$ | $-1.69$ |
#
# Every rate is negative: the prediction is too low, and raising any weight helps. A step
# with $\eta = 0.05$ takes $w$ to 0.33, and moves the other three likewise. The loss falls
# to 0.10.
#
# Each line reuses one above it, so all the derivatives come from one backward pass. This
# is **back-propagation**. With more units, each has its own lines. With more rows, we
# average over them, as (N.2) does.


# %%
def gradient(weights, x, t):
    w, b, u, c = weights
    h = np.tanh(np.outer(x, w) + b)
    delta = 2 * (c + h @ u - t) / len(t)
    back = delta[:, None] * u * (1 - h**2)
    return x @ back, back.sum(axis=0), delta @ h, delta.sum()


# %% [markdown]
# To check a derivative, nudge the weight, and see how much the loss moves.

# %%
row = np.array([2.0]), np.array([1.0])
small = [np.array([0.25]), np.zeros(1), np.ones(1), 0.0]
nudged = [small[0] + 1e-6, *small[1:]]
by_nudging = (loss(nudged, *row) - loss(small, *row)) / 1e-6
print(f"chain rule {gradient(small, *row)[0][0]:.2f}, nudging w {by_nudging:.2f}")

# %% tags=["remove-cell"]
rates = np.hstack(gradient(small, *row))
assert np.allclose(rates, [-1.69, -0.85, -0.5, -1.08], atol=0.005), CHANGED
stepped = [each - 0.05 * slope for each, slope in zip(small, rates)]
found = [by_nudging, loss(small, *row), stepped[0][0], loss(stepped, *row)]
assert np.allclose(found, [-1.69, 0.29, 0.33, 0.1], atol=0.005), CHANGED

# %% [markdown]
# ## Training
#
# We start 30 units with random steepness at random places, and $u_j = 0$. If they all
# started alike, they would get the same gradient and stay alike.


# %%
def train(x, t, rate=0.02):
    steepness, places = rng.normal(0, 6, n_units), rng.uniform(-2, 2, n_units)
    weights = [steepness, -steepness * places, np.zeros(n_units), 0.0]
    history = [weights]
    for _ in range(n_steps):
        slopes = gradient(weights, x, t)
        weights = [w - rate * slope for w, slope in zip(weights, slopes)]  # (N.3)
        history.append(weights)
    return history


history = train(x, t)

# %% tags=["remove-cell"]
point = history[10]
for k, slope in enumerate(gradient(point, x, t)):
    direction = np.random.default_rng(k).normal(size=np.shape(slope))
    up, down = list(point), list(point)
    up[k], down[k] = point[k] + 1e-6 * direction, point[k] - 1e-6 * direction
    rise = (loss(up, x, t) - loss(down, x, t)) / 2e-6
    assert np.isclose(rise, np.sum(slope * direction), rtol=1e-4, atol=1e-8), CHANGED

# %% [markdown]
# Does a lower loss mean a better network? Only up to a point. We follow the loss on the
# training rows, and on fresh **validation** rows that play no part in the steps.

# %% tags=["nbval-ignore-output"]
x_new, t_new = make_rows(1000)
steps = np.unique(np.geomspace(1, n_steps, 80).round().astype(int))
on_train = np.array([loss(history[step], x, t) for step in steps])
on_new = np.array([loss(history[step], x_new, t_new) for step in steps])
best = on_new.argmin()
for i in (0, best, -1):
    print(f"Step {steps[i]:6,}: training {on_train[i]:.2f}, validation {on_new[i]:.2f}")

# %% tags=["remove-cell"]
assert 2 * on_train[-1] < 0.16 < on_new[best], CHANGED
assert on_train[-1] < on_train[best] < on_train[0], CHANGED
assert on_new[best] < 0.7 * on_new[0] and on_new[-1] > 1.1 * on_new[best], CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Above, three fits to thirty grey points around a dashed sine wave: nearly flat after one step, close to the wave at the best step, and wriggling through the points at the last. Below, the training loss keeps falling, while the validation loss falls to a ring and then rises."}}
fig, axes = plt.subplot_mosaic("abc;ddd", figsize=(7.4, 5))
for key, step in zip("abc", steps[[0, best, -1]]):
    ax = plots.plot_data(x, t, ax=axes[key], s=16, alpha=0.8)
    ax.plot(grid, np.sin(2 * grid), "--", color=plots.TRUTH, lw=1.2)
    ax.plot(grid, predict(history[step], grid), color=plots.MEAN)
    ax.set(title=f"Step {step:,}", ylim=(-2, 2))
    if key != "a":
        ax.set(ylabel="", yticklabels=[])
ax = axes["d"]
ax.semilogx(steps, on_train, "--", color=plots.DATA, label="training rows")
ax.plot(steps, on_new, color=plots.MEAN, label="validation rows")
ax.plot(steps[best], on_new[best], "o", ms=14, mfc="none", color=plots.TRUTH)
ax.axhline(0.16, ls=":", color=plots.TRUTH, lw=1, label="the noise's variance")
ax.set(xlabel="step", ylabel="loss $E$", ylim=(0, None))
fig.legend(loc="outside lower center", ncols=3)
plt.show()

# %% [markdown]
# **Figure N.3.** The network learns the rough shape of the truth (dashed), then the
# noise. Past the ring it improves on its own rows, and worsens on new ones.
#
# Even the true curve has a loss of about 0.16, the variance of the noise. The last
# training loss is far less, so the network has copied the noise. This is
# **overfitting**. One remedy is to keep the weights from the ring, which is **early
# stopping**. Another is to penalise large weights, which keeps the curve smooth. Such
# remedies are called **regularisation**. More rows help too (Exercise N.3).
#
# ## In scikit-learn
#
# `MLPRegressor` is this network, with a faster way of stepping. The letters stand for
# *multi-layer perceptron*. The chapters use these arguments.
#
# | Argument | Meaning |
# | --- | --- |
# | `hidden_layer_sizes=(20,)` | One hidden layer of 20 units. `(32, 32)` is two layers. |
# | `activation` | `"tanh"`, or `"relu"`, the **rectified** unit $\max(0, w x + b)$. |
# | `solver`, `max_iter` | The rule for the steps, and a limit on training. |
# | `batch_size` | How many random rows each step looks at. |
# | `alpha` | The penalty on large weights. |
#
# Its starting weights suit numbers near zero, so we **standardise** inputs and targets:
# subtract the mean, and divide by the standard deviation.
#
# ## Exercises
#
# ### Exercise N.1: no activation (easy)
#
# Leave out the $\tanh$ in (N.1). Which curves can a layer of a thousand units draw?

# %% [markdown]
# #### Solution
#
# Only straight lines. The sum becomes $(\sum_j u_j w_j) \, x + (c + \sum_j u_j b_j)$.
# All of a network's flexibility comes from its activation function.

# %%
w, b, u, c = history[-1]
without = c + (np.outer(grid, w) + b) @ u
print("A straight line:", np.allclose(without, (u @ w) * grid + c + u @ b))

# %% tags=["remove-cell"]
assert np.allclose(np.diff(without, 2), 0), CHANGED

# %% [markdown]
# ### Exercise N.2: too long a step (medium)
#
# Take one weight, with the loss $E = w^2$. For which learning rates does (N.3) approach
# the minimum?

# %% [markdown]
# #### Solution
#
# The derivative is $2w$, so each step multiplies $w$ by $1 - 2\eta$. That shrinks it
# only if $0 < \eta < 1$. Near 0 the descent crawls. Above 1 each step overshoots by
# more than the last, and the loss explodes.

# %%
ends = {}
for rate in (0.01, 0.3, 1.1):
    w = 1.0
    for _ in range(20):
        w -= rate * 2 * w
    ends[rate] = w
    print(f"η = {rate}: w is {w:.2f} after 20 steps")

# %% tags=["remove-cell"]
assert ends[0.01] > 0.5 and abs(ends[0.3]) < 1e-6 and ends[1.1] > 10, CHANGED

# %% [markdown]
# ### Exercise N.3: more rows (medium)
#
# Train for just as long on 300 rows. What do you expect of the last training loss, and of
# the last validation loss?

# %% [markdown]
# #### Solution
#
# The training loss is higher, since 91 weights cannot copy the noise of 300 rows. The
# validation loss is lower. Both come near the noise's 0.16.

# %% tags=["nbval-ignore-output"]
many = make_rows(300)
last = train(*many)[-1]
print(f"training {loss(last, *many):.2f}, validation {loss(last, x_new, t_new):.2f}")

# %% tags=["remove-cell"]
assert on_train[-1] < loss(last, *many) and loss(last, x_new, t_new) < on_new[-1], (
    CHANGED
)
assert np.allclose([loss(last, *many), loss(last, x_new, t_new)], 0.16, atol=0.045), (
    CHANGED
)

# %% [markdown]
# ## Take-aways
#
# - A network is a sum of simple bends, whose places and sizes are its weights.
# - Training lowers a loss by small steps against its gradient, which the chain rule gives.
# - The loss on the training rows flatters. Judge a network on rows that it has not
#   seen.
#
# The network supplies flexibility, and the loss decides what it is used for. This book
# is about choosing the loss. [Chapter 1](01_conditional_mean.ipynb) finds out what
# (N.2) is really asking for.
#
# ## Quick questions
#
# **1.** How many adjustable numbers has (N.1), with 30 units?
#
# <details class="answer"><summary>Answer</summary>
#
# Three for each unit, and one constant: 91.
#
# </details>
#
# **2.** A weight's derivative is negative. Which way does a step move it?
#
# <details class="answer"><summary>Answer</summary>
#
# Upwards, since raising it lowers the loss.
#
# </details>
#
# **3.** The training loss is falling and the validation loss is rising. What should you
# do?
#
# <details class="answer"><summary>Answer</summary>
#
# Stop, and keep the weights that did best on the validation rows.
#
# </details>
#
# ## Further reading
#
# [Chapter 7](07_training.ipynb) derives the gradient for any number of layers. For much
# more, see chapter 5 of [Bishop (2006)](bibliography.md), or
# [Goodfellow, Bengio and Courville (2016)](bibliography.md).

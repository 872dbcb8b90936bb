# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. Training the network
#
# You have a program that trains a network by least squares. How much of it must you
# rewrite to make it predict a whole distribution?
#
# One function, and the width of the last layer. [Chapter 6](06_loss_and_gradient.ipynb)
# built an error module, which says how a network's outputs should change. The rest of
# training passes that message back to the weights, and does not care what the outputs
# mean.
#
# **In this chapter you will**
#
# - derive back-propagation, and write it with an optimiser and a training loop;
# - train a least-squares network and a mixture density network with that one loop;
# - check that PyTorch finds the same gradients and takes the same steps;
# - put a mixture on top of a PyTorch network of your own;
# - answer the question of chapter 0, and avoid a leak on the way.

# %% tags=["parameters"]
seed = 0
n_samples = 1000
n_steps = 500
test_share = 0.25

# %%
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import log_softmax, logsumexp, softmax
from threadpoolctl import threadpool_limits

from helpers import (
    MDNRegressor,
    Mixture,
    PlainMDN,
    coverage,
    log_score,
    mdn_loss,
    plots,
)
from helpers.datasets import load_weather, make_inverse_sine, sine_forward

threadpool_limits(1)  # On matrices this small, threads only wait for each other.
plots.use_style()

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## Forwards
#
# The [primer](primer_neural_networks.ipynb) had one hidden layer. In general a network
# is a chain of $L$ layers. Layer $l$ takes the values $h^{(l-1)}$ from the layer
# before, multiplies them by a matrix of weights $W^{(l)}$, adds biases $b^{(l)}$, and
# bends the result with $\tanh$:
#
# $$
# \begin{aligned}
# a^{(l)} &= W^{(l)} h^{(l-1)} + b^{(l)}, \cr
# h^{(l)} &= \tanh a^{(l)} .
# \end{aligned} \tag{7.1}
# $$
#
# The chain starts from the input, $h^{(0)} = x$. The last layer skips the $\tanh$, so
# that the outputs $z = a^{(L)}$ can take any value.
#
# In code we handle all the rows at once, and keep the weights in one list:
# $W^{(1)}, b^{(1)}, W^{(2)}, b^{(2)}$, and so on. The function also returns each layer's
# input, which we will need on the way back.


# %%
def forward(weights, x):
    inputs, h = [], x
    for W, b in zip(weights[::2], weights[1::2]):
        inputs.append(h)
        a = h @ W.T + b
        h = np.tanh(a)
    return a, inputs


# %% [markdown]
# The weights start out random, so that the units differ, and scaled by the number of a
# layer's inputs, so that $\tanh$ is not pushed into its flat ends. The last layer
# starts with small weights. So before training the outputs are close to its biases,
# which we choose.


# %%
def new_network(first_outputs):
    rng, weights = np.random.default_rng(seed), []
    for n_in, n_out in pairwise([1, 16, 16, len(first_outputs)]):
        weights += [rng.normal(0, n_in**-0.5, (n_out, n_in)), rng.normal(0, 0.5, n_out)]
    weights[-2:] = [0.1 * weights[-2], np.array(first_outputs, float)]
    return weights


# %% [markdown]
# ## Backwards
#
# We want $\partial E / \partial w$ for every weight $w$. A weight can affect the loss
# only by changing the outputs, so the chain rule adds up one route for each output $z_j$:
#
# $$
# \frac{\partial E}{\partial w}
# = \sum_j \delta_j \, \frac{\partial z_j}{\partial w} . \tag{7.2}
# $$
#
# The factor $\delta_j = \partial E / \partial z_j$ comes from the error module, which
# knows the loss and nothing of the network. The factor $\partial z_j / \partial w$
# belongs to the network, which knows nothing of the loss.

# %% tags=["hide-input"] mystnb={"image": {"alt": "A diagram. An input passes through three layers, left to right, to an error module, which also receives the target and gives out the loss. Blue arrows carry delta back from the module through the layers, and each layer gives out the gradient of its weights."}}
fig, ax = plt.subplots(figsize=(7.2, 2.6))
ax.set(xlim=(-1.1, 7.6), ylim=(-1.5, 1.5))
ax.axis("off")


def link(start, end, label, where, colour="k"):
    ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": colour})
    ax.text(*where, label, color=colour, ha="center", va="center", size=13)


for i, name in enumerate(["layer 1", "layer 2", "layer 3", "error\nmodule"]):
    fill = "#d7e9f5" if i == 3 else "#ececec"
    ax.add_patch(plt.Rectangle((2 * i - 0.15, -0.45), 1.15, 0.9, fc=fill, ec="#555"))
    ax.text(2 * i + 0.425, 0, name, ha="center", va="center")
for i, label in enumerate(["$x$", "$h^{(1)}$", "$h^{(2)}$", "$z$"]):
    link((2 * i - 1, 0.2), (2 * i - 0.15, 0.2), label, (2 * i - 0.57, 0.5))
for i, label in enumerate([r"$\delta^{(1)}$", r"$\delta^{(2)}$", r"$\delta$"]):
    edge, middle = 2 * i + 1, 2 * i + 0.425
    link((edge + 0.85, -0.2), (edge, -0.2), label, (edge + 0.45, -0.52), plots.MIXTURE)
    gradient = rf"$\partial E / \partial W^{{({i + 1})}}$"
    link((middle, -0.45), (middle, -1), gradient, (middle, -1.25), plots.MIXTURE)
link((6.425, 1), (6.425, 0.45), "$t$", (6.425, 1.2))
link((7, 0.2), (7.6, 0.2), "$E$", (7.3, 0.5))
plt.show()

# %% [markdown]
# **Figure 7.1.** Values flow forwards (black), and gradients flow back (blue), from
# each layer to the one before. Only the error module sees the target, and all that the
# network hears from it is $\delta$.
#
# Working out (7.2) afresh for each weight would repeat the same products many times.
# **Back-propagation**, made famous by
# [Rumelhart, Hinton and Williams (1986)](bibliography.md), shares them by giving every
# layer a $\delta$ of its own: $\delta^{(l)} = \partial E / \partial a^{(l)}$. We
# already have the last one, since $a^{(L)}$ is $z$. Two steps give the rest.
#
# **From a layer's $\delta$ to its weights.** The weight $W_{jk}^{(l)}$ joins unit $k$ of
# the layer before to unit $j$ of this one. By (7.1) it occurs only in $a_j^{(l)}$, where
# it multiplies $h_k^{(l-1)}$. There is one route, so the chain rule has one term. A bias
# is a weight whose input is always 1.
#
# $$
# \begin{aligned}
# \frac{\partial E}{\partial W_{jk}^{(l)}} &= \delta_j^{(l)} \, h_k^{(l-1)}, \cr
# \frac{\partial E}{\partial b_j^{(l)}} &= \delta_j^{(l)} .
# \end{aligned} \tag{7.3}
# $$
#
# **From a layer's $\delta$ to the one before.** The value $h_k^{(l-1)}$ feeds every unit
# $j$ of layer $l$, with weight $W_{jk}^{(l)}$, so we add over those routes. It came from
# $a_k^{(l-1)}$ through $\tanh$, whose slope is $1 - \tanh^2$, so we multiply by that:
#
# $$
# \begin{aligned}
# \delta_k^{(l-1)} = {} & \Bigl(1 - \bigl(h_k^{(l-1)}\bigr)^2\Bigr) \cr
# & \times \sum_j W_{jk}^{(l)} \, \delta_j^{(l)} .
# \end{aligned} \tag{7.4}
# $$
#
# The gradient travels back along the same weights that carried the values forwards.
# Alternate (7.3) and (7.4) from the last layer to the first, and one sweep gives the
# gradient of every weight. We minimise the average loss, so we average over the rows.


# %%
def backward(weights, inputs, delta):
    gradients = []
    for W, h in zip(weights[::2][::-1], inputs[::-1]):
        gradients = [delta.T @ h / len(h), delta.mean(axis=0), *gradients]  # (7.3)
        delta = (1 - h**2) * (delta @ W)  # (7.4); the last of these is not used
    return gradients


# %% [markdown]
# ## Taking a step
#
# Plain gradient descent moves each weight by $-\eta G$, where $G$ is its gradient and
# $\eta$ is the learning rate. That suits a mixture badly. The gradient for a centre
# contains $1/\sigma_i^2$, so it grows as the fit sharpens, while the gradient for a logit
# always lies between $-1$ and $1$. A rate that is safe for one is too slow for the other.
#
# **Adam**, from [Kingma and Ba (2015)](bibliography.md), gives each weight its own
# scale. It keeps a running average $u$ of the weight's gradient, and another, $v$, of
# its square. At step number $\tau$,
#
# $$
# \begin{aligned}
# u &\leftarrow 0.9 \, u + 0.1 \, G, \cr
# v &\leftarrow 0.999 \, v + 0.001 \, G^2, \cr
# w &\leftarrow w - \eta \, \frac{\hat u}{\sqrt{\hat v} + 10^{-8}} .
# \end{aligned} \tag{7.5}
# $$
#
# Both averages start at zero, which makes them too small at first: if $G$ never
# changed, $u$ would be only $(1 - 0.9^\tau) \, G$ after $\tau$ steps. The hats correct
# for that: $\hat u = u / (1 - 0.9^\tau)$ and $\hat v = v / (1 - 0.999^\tau)$. The size
# of the gradient cancels in the ratio. A weight whose gradient is steady moves by about
# $\eta$ a step, and one whose gradient keeps changing sign moves less.


# %%
def adam(w, G, u, v, step, rate=0.01):
    u[:] = 0.9 * u + 0.1 * G
    v[:] = 0.999 * v + 0.001 * G**2
    u_hat, v_hat = u / (1 - 0.9**step), v / (1 - 0.999**step)
    return w - rate * u_hat / (np.sqrt(v_hat) + 1e-8)


# %% [markdown]
# The training loop follows Figure 7.1. Our table is small, so each step uses all of it.
# The loop returns the weights after every step, so that we can watch the network learn.


# %%
def train(weights, error_module, x, t, n_steps):
    u, v = ([np.zeros_like(w) for w in weights] for _ in range(2))
    history = [weights]
    for step in range(1, n_steps + 1):
        z, inputs = forward(weights, x)
        _, delta = error_module(z, t)
        gradients = backward(weights, inputs, delta)
        weights = [adam(*each, step) for each in zip(weights, gradients, u, v)]
        history.append(weights)
    return history


# %% [markdown]
# ## One loop, two error modules
#
# The mixture enters only through the argument `error_module`, and here are two
# candidates. For least squares, $E = \frac12 \lVert z - t \rVert^2$, so $\delta$ is
# $z - t$. The other is chapter 6's module, which is shorter for a scalar target.


# %%
def squared_error(z, t):
    return 0.5 * ((z - t) ** 2).sum(axis=1), z - t


def mixture_error(z, t):
    logits, log_sigma, mu = np.split(z, 3, axis=1)
    log_alpha, sigma = log_softmax(logits, axis=1), np.exp(log_sigma)
    scaled = (t - mu) / sigma  # the residual, in widths
    ell = log_alpha - 0.5 * np.log(2 * np.pi) - log_sigma - 0.5 * scaled**2
    pi = softmax(ell, axis=1)
    delta = [np.exp(log_alpha) - pi, pi * (1 - scaled**2), -pi * scaled / sigma]
    return -logsumexp(ell, axis=1), np.hstack(delta)


# %% [markdown]
# We train on the inverse problem of [chapter 2](02_inverse_problems.ipynb), with input
# and target standardised. The least-squares network has one output. The mixture has
# nine, and starts with three components of equal weight and unit width, centred at $-1$,
# $0$ and $1$.

# %%
X, y = make_inverse_sine(n_samples, random_state=seed)
x, t = (X - X.mean()) / X.std(), (y[:, None] - y.mean()) / y.std()

start = new_network([0, 0, 0, 0, 0, 0, -1, 0, 1])
mixture_run = train(start, mixture_error, x, t, n_steps)
squares_run = train(new_network([0]), squared_error, x, t, n_steps)

# %% [markdown]
# To read the outputs we undo the standardisation.


# %%
def outputs(weights, X_new):
    return forward(weights, (X_new - X.mean()) / X.std())[0]


def predict_mean(weights, X_new):
    return y.mean() + y.std() * outputs(weights, X_new)[:, 0]


def predict_mixture(weights, X_new):
    logits, log_sigma, mu = np.split(outputs(weights, X_new), 3, axis=1)
    alpha = softmax(logits, axis=1)
    return Mixture(alpha, y.mean() + y.std() * mu, y.std() * np.exp(log_sigma))


# %% [markdown]
# Now score both networks on new rows. The function `log_score` is the average of $E$.

# %% tags=["nbval-ignore-output"]
X_test, y_test = make_inverse_sine(2000, random_state=seed + 100)
fitted = predict_mixture(mixture_run[-1], X_test)
rmse_squares = np.sqrt(np.mean((predict_mean(squares_run[-1], X_test) - y_test) ** 2))
rmse_mixture = np.sqrt(np.mean((fitted.mean() - y_test) ** 2))
print(f"RMSE: least squares {rmse_squares:.3f}, the mixture's mean {rmse_mixture:.3f}")
print(f"The mixture's loss: {log_score(fitted, y_test):.2f} nats")

# %% tags=["remove-cell"]
assert abs(rmse_mixture / rmse_squares - 1) < 0.05, CHANGED
assert log_score(fitted, y_test) < -0.9, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Six panels: least squares on the left and the mixture on the right, after 5, 40 and 500 steps. Dashed lines outline the S-shaped band of true answers. The least-squares curve goes from a gentle slope to two steep steps that cut across the S. The mixture's density goes from a broad haze to three ridges that fill the S."}}
xs, ts = np.linspace(-0.05, 1.05, 200)[:, None], np.linspace(-0.05, 1.05, 200)
causes = np.linspace(0, 1, 200)

fig, axes = plt.subplots(3, 2, figsize=(6.6, 7.2), sharex=True, sharey=True)
for (left, right), step in zip(axes, [5, 40, n_steps]):
    plots.plot_data(X, y, s=5, alpha=0.3, ax=left)
    left.plot(xs, predict_mean(squares_run[step], xs), color=plots.MEAN)
    plots.plot_density(xs, ts, predict_mixture(mixture_run[step], xs), vmax=9, ax=right)
    for ax, name in [(left, "Least squares"), (right, "Mixture")]:
        for noise in (-0.1, 0.1):
            ax.plot(sine_forward(causes) + noise, causes, "--", c=plots.TRUTH, lw=0.8)
        ax.set(title=f"{name}, step {step:,}", xlim=(-0.05, 1.05), ylim=(-0.05, 1.05))
        ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 7.2.** The same loop, data and hidden layers, with two error modules. The true
# answers lie between the dashed lines. Least squares settles on their average. The
# mixture begins as a haze, and then its components divide the branches among them.
#
# A component that starts a little nearer to a branch takes more responsibility for its
# rows, so it moves closer and narrows, and takes more still. As the scores above show,
# the mixture's mean is about as accurate as the least-squares network, which was
# trained for nothing else.
#
# ![Two networks after training on the S-shaped toy. The least-squares curve cuts through empty space, and the mixture's density follows the whole S.](_static/live/training.png)
#
# **Try it.** Train both networks here in the page. With one component, the mixture is
# least squares with a width. Then draw your own points: how many components does a
# circle need?

# %% tags=["remove-input", "nbval-skip"]
# In a notebook the picture above is a still. Run this cell for the live figure.
plots.live_figure("training")

# %% [markdown]
# ## The same thing in PyTorch
#
# To test the gradients, we build the same network in PyTorch, copy in our starting
# weights, and write only the loss. Autograd must find the derivatives for itself.

# %%
import torch
from torch import nn

torch.set_num_threads(1)
twin = nn.Sequential(
    nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 9)
).double()
twin.load_state_dict(dict(zip(twin.state_dict(), map(torch.tensor, start))))
x_torch, t_torch = torch.tensor(x), torch.tensor(t)


def twin_loss():
    logits, log_sigma, mu = twin(x_torch).chunk(3, dim=1)
    log_phi = torch.distributions.Normal(mu, log_sigma.exp()).log_prob(t_torch)
    return -(logits.log_softmax(dim=1) + log_phi).logsumexp(dim=1).mean()


# %% [markdown]
# First compare the gradient of every weight.


# %%
def largest_gap(ours, theirs):
    return max(abs(a - np.asarray(b)).max() for a, b in zip(ours, theirs, strict=True))


z, inputs = forward(start, x)
E, delta = mixture_error(z, t)
gradients = backward(start, inputs, delta)

twin_loss().backward()
gap = largest_gap(gradients, [w.grad for w in twin.parameters()])
print(f"All {sum(g.size for g in gradients)} gradients agree: {gap < 1e-9}")

# %% tags=["remove-cell"]
assert gap < 1e-9, CHANGED
assert largest_gap((E, delta), mdn_loss(z, t, 3)) < 1e-9, CHANGED
assert largest_gap(gradients, backward(start, inputs, mdn_loss(z, t, 3)[1])) < 1e-9, (
    CHANGED
)

# %% [markdown]
# Now let PyTorch's own Adam take a hundred steps, and compare the weights with ours after
# each one.

# %%
optimiser = torch.optim.Adam(twin.parameters(), lr=0.01)
twin_losses, gaps = [], []
for ours in mixture_run[1:101]:
    optimiser.zero_grad()
    loss = twin_loss()
    loss.backward()
    optimiser.step()
    twin_losses.append(loss.item())
    gaps.append(largest_gap(ours, twin.state_dict().values()))
print(f"The weights agree after each of {len(gaps)} steps: {max(gaps) < 1e-8}")

# %% tags=["remove-cell"]
assert max(gaps) < 1e-8, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "The training loss over a hundred steps. A blue line for our NumPy code falls steeply and then levels off. Open black circles for PyTorch sit exactly on the line."}}
our_losses = [mixture_error(forward(w, x)[0], t)[0].mean() for w in mixture_run[:100]]
fig, ax = plt.subplots(figsize=(6.4, 3.2))
ax.plot(our_losses, color=plots.MIXTURE, label="by hand")
ax.plot(twin_losses, "o", markevery=4, mfc="none", color="k", label="PyTorch")
ax.set(xlabel="step", ylabel="loss on standardised $t$")
ax.legend(loc="upper right")
plt.show()

# %% [markdown]
# **Figure 7.3.** The line `loss.backward()` does what our `mixture_error` and
# `backward` do between them.
#
# ## For your own work
#
# ### A mixture on any PyTorch network
#
# By (7.2), the layers before $z$ can be anything that passes a gradient back: convolutions
# over an image, say, or a transformer over text. To make such a network predict a
# distribution, replace its last layer with `MixtureHead`, and its loss with `head.loss`.
# By default the head expects standardised targets. It keeps a floor under $\sigma$.

# %%
from helpers.torch import MixtureHead

torch.manual_seed(seed)
head = MixtureHead(in_features=32, n_components=3)
network = nn.Sequential(nn.Linear(1, 32), nn.Tanh(), head)

optimiser = torch.optim.Adam(network.parameters(), lr=0.01)
for _ in range(1000):
    optimiser.zero_grad()
    head.loss(network(x_torch.float()), t_torch.float()).backward()
    optimiser.step()

# %% [markdown]
# The method `to_mixture` turns outputs into a `Mixture`. It is in standardised units,
# so we scale and shift it back.

# %% tags=["nbval-ignore-output"]
x_test = torch.tensor((X_test - X.mean()) / X.std()).float()
predicted = head.to_mixture(network(x_test)) * y.std() + y.mean()
print(f"With MixtureHead: {log_score(predicted, y_test):.2f} nats")

# %% tags=["remove-cell"]
assert log_score(predicted, y_test) < -0.9, CHANGED

# %% [markdown]
# ### A mixture for a table
#
# `PlainMDN` is this chapter's network and loop, as a scikit-learn estimator. A flexible
# network will in time memorise its rows, so for everyday use there is `MDNRegressor`.
# It trains on a small random **mini-batch** of rows at each step, and adds two kinds of
# regularisation. **Weight decay** shrinks the weights a little at each step. **Early
# stopping** holds out some rows, and keeps the weights that do best on them.
# [Chapter 9](09_when_training_fails.ipynb) explains its other precautions.
#
# ## Back to New York
#
# Recall [chapter 0](00_introduction.ipynb): given the temperature, what is the date? As
# there, we set aside a quarter of the *days* for the test.

# %%
from sklearn.model_selection import GroupShuffleSplit

weather = load_weather()
splitter = GroupShuffleSplit(n_splits=1, test_size=test_share, random_state=seed)
seen_rows, test_rows = next(splitter.split(weather, groups=weather["day"]))
seen, test = weather.iloc[seen_rows], weather.iloc[test_rows]

# %% [markdown]
# ### A leak
#
# With so many readings, it is tempting to use a large network with many components, and
# trust early stopping alone to prevent overfitting. `MDNRegressor` holds out *rows* at
# random. With `groups` it holds out whole days. We train the same network both ways,
# and compare its loss on the rows that it held out with its loss on the test days.

# %% tags=["nbval-ignore-output"]
large, promised, delivered = {}, {}, {}
for unit, groups in [("rows", None), ("days", seen["day"])]:
    large[unit] = MDNRegressor(
        n_components=40,
        support="real",
        n_members=1,
        hidden_layer_sizes=(64, 64),
        n_steps=6000,
        weight_decay=0.0,
        validation_fraction=0.2,
        progress=False,
        random_state=seed,
    ).fit(seen[["temperature"]], seen["day"], groups=groups)
    promised[unit] = large[unit].learning_curve_["validation"].min()
    d = large[unit].predict_distribution(test[["temperature"]])
    delivered[unit] = log_score(d, test["day"])
    print(
        f"Held-out {unit}: {promised[unit]:.2f} nats; test days: {delivered[unit]:.2f}"
    )

# %% tags=["remove-cell"]
optimism = {unit: delivered[unit] - promised[unit] for unit in large}
assert optimism["rows"] > 0.2 and optimism["days"] < optimism["rows"] - 0.1, CHANGED
assert delivered["days"] < delivered["rows"] + 0.1, CHANGED
by_rows, by_days = (model.learning_curve_["validation"] for model in large.values())
assert by_rows.idxmin() > 4500 > by_days.idxmin(), CHANGED
assert by_days.index[-1] < by_rows.index[-1] == 6000, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "On the left, two held-out losses against the training step. With rows held out the loss falls to the very end. With days held out it stays higher, and never improves on an early point, marked by a ring. On the right is the first network's density, with temperature across and date up: a horseshoe broken into thin, level streaks."}}
month_starts = pd.date_range("2013-01-01", periods=12, freq="MS")
months = {
    "ticks": month_starts.day_of_year[::2],
    "labels": month_starts.strftime("%b")[::2],
}
degrees = pd.DataFrame({"temperature": np.linspace(-8, 35, 200)})
days = np.arange(1, 366)

fig, (left, right) = plt.subplots(1, 2, figsize=(7.4, 3.7))
for unit, colour in [("rows", plots.COMPONENTS[0]), ("days", plots.MIXTURE)]:
    curve = large[unit].learning_curve_["validation"].loc[50:]
    left.plot(curve, color=colour, label=f"{unit} held out")
    left.plot(curve.idxmin(), curve.min(), "o", ms=12, mfc="none", c="k")
left.set(title="What early stopping sees", xlabel="step", ylabel="held-out loss (nats)")
streaks = large["rows"].predict_distribution(degrees)
plots.plot_density(degrees, days, streaks, vmax=0.025, ax=right)
right.set(title="With rows held out", xlabel="temperature (°C)", ylabel="date")
right.set_yticks(**months)
fig.legend(loc="outside lower left", ncols=2)
plt.show()

# %% [markdown]
# **Figure 7.4.** A leak. With rows held out, the loss improves to the end, while the
# network learns the level streaks on the right: particular days and spells of 2013.
# With days held out, the loss soon stops improving (ring), and early stopping acts.
#
# A reading held out from three o'clock has a near copy from two o'clock in the training
# set, with exactly the same target. So memorising the day improves the held-out loss,
# and the network promises far more than it delivers on new days.
#
# Closing the leak does not create more data. The table is much smaller than it looks,
# with fewer than 300 different days to learn from. So for our answer we keep one random
# reading from each day, and size the model for the question: two components, one for
# the warming half of the year and one for the cooling half, and one hidden layer of
# four units.

# %%
daily = seen.groupby("day").sample(1, random_state=seed)

model = PlainMDN(n_components=2, hidden_layer_sizes=(4,), random_state=seed)
model.fit(daily[["temperature"]], daily["day"])
on_test = model.predict_distribution(test[["temperature"]])

# %% tags=["remove-cell"]
assert len(daily) < 300, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "The small model's density, with temperature across and date up, beneath grey dots for readings on the test days. Two smooth blue arms start in winter on the cold side and join in July on the hot side. A vermilion line for the mean runs through the gap between them."}}
smooth = model.predict_distribution(degrees)
ax = plots.plot_density(degrees, days, smooth, vmax=0.025)
plots.plot_data(test["temperature"], test["day"], s=3, ax=ax, color="#555555")
ax.plot(degrees, smooth.mean(), color=plots.MEAN, label="mean")
ax.set(xlabel="temperature (°C)", ylabel="date", xlim=(-8, 35), ylim=(1, 365))
ax.set_yticks(**months)
ax.legend(loc="upper right")
plt.show()

# %% [markdown]
# **Figure 7.5.** The small model, with the readings of the test days on top. Its two
# arms follow days that it never saw. Its mean runs through the gap, as least squares
# did in Figure 0.2.
#
# ### The answer
#
# It is 15 °C. We ask for the peaks of the density, for its mean, and for its 90%
# **highest-density region**: the smallest set of dates that holds 90% of the
# probability. To find that set, lower a horizontal line over the density until the dates
# where the curve is above it hold enough. Unlike an interval, it can come in pieces.


# %% tags=["nbval-ignore-output"]
def as_date(day):
    date = pd.Timestamp("2012-12-31") + pd.Timedelta(days=round(day))
    return f"{date.day} {date:%B}"


answer = model.predict_distribution(pd.DataFrame({"temperature": [15.0]}))
peaks, shares = answer.modes()[0]
region, mean = answer.hdr(0.9)[0], answer.mean()[0]
for peak, share in sorted(zip(peaks, shares)):
    print(f"A peak on {as_date(peak)}, with probability {share:.0%}")
print("90% region:", " and ".join(f"{as_date(a)} to {as_date(b)}" for a, b in region))
print("Mean:", as_date(mean))

spring, autumn = sorted(peaks[:2])

# %% tags=["remove-cell"]
assert 105 < spring < 150 and 270 < autumn < 305 and shares[:2].min() > 0.3, CHANGED
assert len(region) == 2 and region[0, 1] < mean < region[1, 0], CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "The predicted density of the date at 15 degrees, over a grey histogram of the readings near that temperature. It has one peak in spring and one in autumn, each shaded as a piece of the 90 per cent region. A vermilion line marks the mean, in the unshaded valley between them."}}
near_15 = weather["day"][weather["temperature"].between(14, 16)]
fig, ax = plt.subplots(figsize=(6.8, 3.5))
outline = {"histtype": "step", "color": plots.DATA, "label": "14 to 16 °C"}
ax.hist(near_15, bins=np.arange(0, 379, 14), density=True, **outline)
plots.plot_mixture(answer, grid=days, level=0.9, ax=ax)
ax.set(xlabel="date", ylabel="density (per day)", xlim=(1, 365))
ax.set_xticks(**months)
fig.legend(loc="outside upper center", ncols=4)
plt.show()

# %% [markdown]
# **Figure 7.6.** The date, given 15 °C, over the histogram of Figure 0.3. There is a peak
# in spring and another in autumn. The mean lies between them, outside the region that
# holds 90% of the probability.
#
# This is the New Yorker's answer: around May or around October, and hardly July.
#
# Can we trust it? On the test days, about nine readings in ten should fall inside their
# own 90% region. And the loss should beat that of ignoring the thermometer, which gives
# every date a density of $1/365$.

# %% tags=["nbval-ignore-output"]
inside = coverage(on_test, test["day"], level=0.9, region="hdr")
small_score = log_score(on_test, test["day"])
print(f"{inside:.0%} of the test readings lie in their 90% region")
print(f"Loss {small_score:.2f} nats; without a thermometer {np.log(365):.2f}")

# %% tags=["remove-cell"]
assert 0.8 < inside < 0.99 and small_score < np.log(365) - 0.3, CHANGED
assert small_score < delivered["rows"] + 0.05, CHANGED
assert small_score < delivered["days"] + 0.2, CHANGED

# %% [markdown]
# It passes both checks, though on so few days the figures are rough;
# [chapter 10](10_judging_distributions.ipynb) judges distributions with more care.
#
# ## Exercises
#
# ### Exercise 7.1: a third error module (medium)
#
# The loss $E = \max\bigl(0.9 \, (t - z), \; 0.1 \, (z - t)\bigr)$ punishes a guess that
# is too low nine times as hard as one that is too high. Find $\delta$. Where does it
# average zero? Train a network with it, changing nothing in `train`.

# %% [markdown]
# #### Solution
#
# The slope is $-0.9$ when $z < t$ and $0.1$ when $z > t$. If a share $P$ of the targets
# lies below $z$, the average slope is $0.1 P - 0.9 (1 - P) = P - 0.9$. So the network
# learns the value with 90% of the targets below it: a conditional quantile, as in
# Exercise 1.2.


# %% tags=["nbval-ignore-output"]
def quantile_error(z, t):
    delta = (z > t) - 0.9
    return (delta * (z - t))[:, 0], delta


upper = train(new_network([0]), quantile_error, x, t, 500)[-1]
below = np.mean(y_test < predict_mean(upper, X_test))
print(f"{below:.0%} of the new targets lie below the network's output")

# %% tags=["remove-cell"]
assert abs(below - 0.9) < 0.05, CHANGED

# %% [markdown]
# ### Exercise 7.2: start from zero (medium)
#
# Set every weight and bias to zero, except the last layer's biases. Use (7.3) and (7.4)
# to say which of them will ever change. What does the network learn?

# %% [markdown]
# #### Solution
#
# Every hidden value is $\tanh 0 = 0$, so by (7.3) the last matrix has no gradient. That
# matrix is zero, so by (7.4) no $\delta$ reaches the earlier layers. Only the last biases
# move, and the same argument holds at the next step. The network learns one mixture for
# all inputs, as EM did in chapter 6.

# %%
zeros = [np.zeros_like(w) for w in start[:-1]] + [start[-1]]
*others, biases = train(zeros, mixture_error, x, t, 100)[-1]
print("Other weights that moved:", sum(np.count_nonzero(w) for w in others))

# %% tags=["remove-cell"]
assert not any(w.any() for w in others) and not np.allclose(biases, start[-1]), CHANGED

# %% [markdown]
# ### Exercise 7.3: Adam's first step (easy)
#
# How far does (7.5) move a weight on the first step, if its gradient is 0.001? And if it
# is 1,000? What does that say about summing the loss over rows, rather than averaging it?

# %% [markdown]
# #### Solution
#
# At $\tau = 1$, $\hat u = G$ and $\hat v = G^2$. Apart from the $10^{-8}$, the step is
# $-\eta \, G / \lvert G \rvert$, whose size is $\eta$ in both cases. On later steps too,
# a constant factor in $G$ cancels. So Adam takes nearly the same path for the sum as for
# the average, whereas plain descent would take steps $n$ times as long.

# %%
moved = adam(np.zeros(2), np.array([0.001, 1000]), np.zeros(2), np.zeros(2), step=1)
print(moved.round(4))

# %% tags=["remove-cell"]
assert np.allclose(moved, -0.01, rtol=1e-4), CHANGED

# %% [markdown]
# ### Exercise 7.4: other questions, same model (easy)
#
# Without fitting again, find the probability that it is July (days 182 to 212) at 15 °C
# and at 30 °C. How many pieces does the 90% region have at 30 °C? How much probability
# does the model give to days outside the year at 0 °C, and why?

# %% [markdown]
# #### Solution
#
# Each probability is a difference of the CDF. July is unlikely at 15 °C and a good
# guess at 30 °C, where the arms have joined and the region is one piece. At 0 °C the
# peaks lie against the ends of the year. A Gaussian cannot stop at an edge, so some
# probability spills over. [Chapter 13](13_counts_zeros_and_angles.ipynb) mends that.

# %% tags=["nbval-ignore-output"]
d = model.predict_distribution(pd.DataFrame({"temperature": [15.0, 30.0, 0.0]}))
july = d.cdf(212.5) - d.cdf(181.5)
spilt = 1 - (d.cdf(365.5) - d.cdf(0.5))[2]
print(f"July: {july[0]:.0%} at 15 °C, {july[1]:.0%} at 30 °C. Spilt: {spilt:.0%}")

# %% tags=["remove-cell"]
assert july[0] < 0.06, CHANGED
assert july[1] > 0.2, CHANGED
assert len(d.hdr(0.9)[1]) == 1, CHANGED
assert spilt > 0.01, CHANGED

# %% [markdown]
# ## Take-aways
#
# - Back-propagation turns $\delta = \partial E / \partial z$ into the gradient of every
#   weight, in one sweep that does not depend on the loss.
# - A mixture density network is a least-squares network with more outputs and another
#   error module. The layers, the optimiser and the loop are the same.
# - Use `MixtureHead` on a PyTorch network, and `MDNRegressor` on a table.
# - Early stopping protects you only if its held-out rows are really new. With near copies
#   in the table, a density will memorise them.
# - At 15 °C it is spring or autumn. A distribution can say so.
#
# In [chapter 8](08_robot_arm.ipynb) the target has two entries, the angles of a robot's
# arm, and averaging makes the arm miss.
#
# ## Quick questions
#
# **1.** Why does `forward` keep each layer's input?
#
# <details class="answer"><summary>Answer</summary>
#
# By (7.3), a weight's gradient is its layer's $\delta$ times that input.
#
# </details>
#
# **2.** A table has twenty rows for each patient, and you will predict for new
# patients. What should early stopping hold out?
#
# <details class="answer"><summary>Answer</summary>
#
# Whole patients. Pass the patient's identifier as `groups`.
#
# </details>
#
# **3.** Can a 90% highest-density region leave out the mean?
#
# <details class="answer"><summary>Answer</summary>
#
# Yes, when the mean lies in a valley between peaks, as it does at 15 °C.
#
# </details>
#
# ## Further reading
#
# [Goodfellow, Bengio and Courville (2016)](bibliography.md) cover back-propagation,
# regularisation and optimisers in chapters 6 to 8.
# [Kapoor and Narayanan (2023)](bibliography.md) survey the kinds of leakage found in
# published science.

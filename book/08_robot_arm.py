# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 8. A robot arm
#
# Put a fingertip on the table and hold it there. You can still move your elbow. So,
# told only where the fingertip must go, how should you set your joints?
#
# We will let a simple robot wave its arm about, record where the tip goes, and learn
# the answer from the record. The record has no noise. Even so, on an arm one metre
# long, least squares will in places miss by more than 15 centimetres. A mixture density
# network, given the same rows, will typically be within a millimetre.
#
# **In this chapter you will**
#
# - solve a two-link arm exactly, and find where it has one solution and where two;
# - work out how far least squares will miss, before fitting anything;
# - fit a mixture density network to a target with two entries;
# - read both postures and their probabilities from the network;
# - steer along a path without flinging the elbow from side to side;
# - keep the joints within their limits, and ask for one joint given another.

# %% tags=["parameters"]
seed = 0
n_train = 3000
n_test = 3000

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import norm
from threadpoolctl import threadpool_limits

from helpers import MDNRegressor, Mixture, Support, check_rows, plots
from helpers.datasets import arm_forward, make_robot_arm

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
# ## From the joints to the tip
#
# The arm, which follows an example of [Bishop (1994)](bibliography.md), moves in a plane.
# Its shoulder is at the origin. The upper arm has length $L_1 = 0.8$ and the forearm
# $L_2 = 0.2$, in metres. The shoulder angle $\theta_1$ is measured from the horizontal.
# The elbow angle $\theta_2$ is measured from the upper arm round to the forearm, so the
# arm is straight when $\theta_2 = \pi$. Both run anticlockwise, in radians.

# %% tags=["hide-input"] mystnb={"image": {"alt": "A two-link arm with its shoulder at the origin. The long link L1 rises at the angle theta 1, and the short link L2 leaves the elbow at the inner angle theta 2. A dashed line of length r, at the angle psi, joins the shoulder to the tip and closes a triangle, whose angle at the shoulder is beta."}}
pose = np.array([0.85, 1.75])
tip, elbow = arm_forward(pose), 0.8 * np.array([np.cos(pose[0]), np.sin(pose[0])])
bearing = np.arctan2(tip[1], tip[0])

fig, ax = plt.subplots(figsize=(5.4, 3.9))
ax.plot([0, 0.8], [0, 0], color=plots.DATA, lw=1)
ax.plot([0, tip[0]], [0, tip[1]], color=plots.TRUTH, lw=1, ls="--")
plots.plot_arm(pose, color=plots.COMPONENTS[2], ax=ax)
ax.plot(*tip, "o", color=plots.TRUTH)
for centre, radius, start, stop, at, name in [
    (np.zeros(2), 0.14, 0, pose[0], 0.35, r"$\theta_1$"),
    (np.zeros(2), 0.32, 0, bearing, 0.5, r"$\psi$"),
    (np.zeros(2), 0.44, bearing, pose[0], 0.45, r"$\beta$"),
    (elbow, 0.055, pose[0] + np.pi, pose.sum() + np.pi, 0.5, r"$\theta_2$"),
]:
    turn = np.linspace(start, stop, 101)
    rays = np.c_[np.cos(turn), np.sin(turn)]
    ax.plot(*(centre + radius * rays).T, color=plots.TRUTH, lw=1)
    place = centre + (radius + 0.04) * rays[int(100 * at)]
    ax.text(*place, name, size=13, ha="center", va="center")
for place, name in [
    (elbow / 2 + [-0.07, 0.02], "$L_1$"),
    ((elbow + tip) / 2 + [0.01, 0.025], "$L_2$"),
    (0.7 * tip + [0.02, -0.04], "$r$"),
    (tip + [0.02, -0.03], "$(x_1, x_2)$"),
]:
    ax.text(*place, name, size=13)
ax.set(xlim=(-0.05, 0.88))
ax.axis("off")
plt.show()

# %% [markdown]
# **Figure 8.1.** The arm. The two links and the dashed line from shoulder to tip form a
# triangle, which is the key to finding the angles. The tip lies at distance $r$, in the
# direction $\psi$.
#
# The upper arm points in the direction $\theta_1$, so the elbow is at
# $L_1(\cos\theta_1, \sin\theta_1)$. Seen from the elbow, the shoulder lies in the opposite
# direction, $\theta_1 + \pi$. Turning by $\theta_2$ from there gives the direction of the
# forearm, $\theta_1 + \theta_2 + \pi$. Adding $\pi$ to an angle changes the sign of its
# sine and cosine, so the tip is at
#
# $$
# \begin{aligned}
# x_1 = {} & L_1 \cos\theta_1 \cr
# & - L_2 \cos(\theta_1 + \theta_2), \cr
# x_2 = {} & L_1 \sin\theta_1 \cr
# & - L_2 \sin(\theta_1 + \theta_2).
# \end{aligned} \tag{8.1}
# $$
#
# This is our forward map $g$, which engineers call the **forward kinematics**. Every pair
# of angles gives exactly one position.

# %%
L1, L2 = 0.8, 0.2


def point(length, direction):
    return np.stack([length * np.cos(direction), length * np.sin(direction)], axis=-1)


def forward(theta):
    """Equation (8.1), for angles of shape (n, 2)."""
    return point(L1, theta[:, 0]) - point(L2, theta.sum(axis=1))


# %% [markdown]
# Real joints have limits. Ours allow $\theta_1$ from 0.3 to 1.2, and $\theta_2$ from
# $\pi/2$ to $3\pi/2$, a right angle either side of straight. `make_robot_arm` draws angles
# evenly within those limits and records the tip. We want the **inverse kinematics**, so
# the position is the input and the angles are the target: $t = (\theta_1, \theta_2)$, with
# $c = 2$ entries.

# %%
X, theta = make_robot_arm(n_train, random_state=rng)
X_test, theta_test = make_robot_arm(n_test, random_state=rng)

# %% tags=["remove-cell"]
assert np.allclose(forward(theta), X) and np.allclose(arm_forward(theta), X), CHANGED

# %% [markdown]
# ## From the tip to the joints
#
# This arm can be solved by hand, though the models will see only the table.
#
# Given the tip, we know its distance $r$ and its direction $\psi$. So we know all three
# sides of the triangle in Figure 8.1, and the law of cosines gives its angles. For the
# angle at the elbow it says that $r^2 = L_1^2 + L_2^2 - 2 L_1 L_2 \cos\theta_2$, or
#
# $$
# \cos\theta_2 = \frac{L_1^2 + L_2^2 - r^2}{2 L_1 L_2}. \tag{8.2}
# $$
#
# For the angle $\beta$ at the shoulder, between the upper arm and the dashed line, it gives
#
# $$
# \cos\beta = \frac{L_1^2 + r^2 - L_2^2}{2 L_1 r}. \tag{8.3}
# $$
#
# Three sides fix a triangle's shape, but not which way up it lies. Reflect it in the dashed
# line, and the shoulder and the tip stay where they are. In the algebra, (8.2) has two
# roots, because an angle and $2\pi$ minus that angle have the same cosine. Write $\gamma$
# for the root between 0 and $\pi$. The two solutions, **elbow up** and **elbow down**, are
#
# $$
# \begin{aligned}
# \text{up:} \quad & (\psi + \beta,\; \gamma), \cr
# \text{down:} \quad & (\psi - \beta,\; 2\pi - \gamma).
# \end{aligned} \tag{8.4}
# $$


# %%
def solutions(X):
    """Equations (8.2) to (8.4): the elbow-up angles and the elbow-down angles."""
    r, psi = np.hypot(X[:, 0], X[:, 1]), np.arctan2(X[:, 1], X[:, 0])
    gamma = np.arccos(np.clip((L1**2 + L2**2 - r**2) / (2 * L1 * L2), -1, 1))
    beta = np.arccos(np.clip((L1**2 + r**2 - L2**2) / (2 * L1 * r), -1, 1))
    return np.c_[psi + beta, gamma], np.c_[psi - beta, 2 * np.pi - gamma]


up, down = solutions(X)

# %% tags=["remove-cell"]
assert np.allclose(forward(up), X) and np.allclose(forward(down), X), CHANGED
assert np.allclose(np.where(theta[:, [1]] < np.pi, up, down), theta, atol=1e-6), CHANGED

# %% [markdown]
# Both reach the tip, and every row of the table is one or the other. (The clipping only
# guards against rounding.) The joint limits may forbid one of the two, though. Near the
# top of the arm's range, raising the elbow would take $\theta_1$ past 1.2. Near the bottom,
# lowering it would take $\theta_1$ below 0.3.


# %%
def allowed(theta):
    return ((theta >= [0.3, np.pi / 2]) & (theta <= [1.2, 3 * np.pi / 2])).all(axis=1)


def true_weight_up(X):
    """1 if only elbow up is allowed, 0 if only elbow down, and a half if both are."""
    can_up, can_down = (allowed(angles) for angles in solutions(X))
    return np.where(can_up & can_down, 0.5, can_up)


both = true_weight_up(X_test) == 0.5
print(f"{both.mean():.0%} of the held-out positions have two solutions")

# %% tags=["remove-cell"]
assert 0.63 < both.mean() < 0.73, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "The positions that the tip can reach form a curved band. Its lower end is reachable only with the elbow up, its upper end only with the elbow down, and the large middle part in both ways. Two arms, one with the elbow up and one with it down, reach the same point in the middle part."}}
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch

UP, DOWN = plots.COMPONENTS[2], plots.COMPONENTS[3]
postures = LinearSegmentedColormap.from_list("postures", [DOWN, "#dddddd", UP], N=255)

# A grid of cells in r and psi, of which the arm can reach some.
r_edges, psi_edges = np.linspace(np.hypot(L1, L2), 1, 61), np.linspace(0, 1.5, 301)
corners = point(*np.meshgrid(r_edges, psi_edges))
middles = [(edges[1:] + edges[:-1]) / 2 for edges in (r_edges, psi_edges)]
cells = point(*np.meshgrid(*middles)).reshape(-1, 2)
reachable = np.any([allowed(angles) for angles in solutions(cells)], axis=0)
X_map = cells[reachable]


def draw_map(ax, values, **style):
    shades = np.full(len(cells), np.nan)
    shades[reachable] = values
    ax.set(xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    ax.set(xticks=[0, 0.4, 0.8], yticks=[0, 0.4, 0.8])
    shades = shades.reshape(len(psi_edges) - 1, -1)
    return ax.pcolormesh(corners[..., 0], corners[..., 1], shades, **style)


goal = point(0.85, np.array([0.75]))
fig, ax = plt.subplots(figsize=(6.4, 4.2))
draw_map(ax, true_weight_up(X_map), cmap=postures)
for angles, colour in zip(solutions(goal), [UP, DOWN]):
    plots.plot_arm(angles, color=colour, ax=ax)
ax.plot(*goal[0], "*", color=plots.TRUTH, ms=13)
ax.set(xlim=(-0.04, 1.02), ylim=(-0.04, 1.02))
names = {DOWN: "elbow down only", "#dddddd": "both", UP: "elbow up only"}
patches = [Patch(color=colour, label=name) for colour, name in names.items()]
ax.legend(handles=patches, loc="center left", bbox_to_anchor=(1, 0.5))
plt.show()

# %% [markdown]
# **Figure 8.2.** Everywhere the tip can go, and the two ways to reach the star. About two
# thirds of the rows fall in the grey region, where both postures are allowed.
#
# In the grey region, how often does the table use each posture? The angles were drawn
# evenly, so each posture's probability is proportional to the area of the patch of
# angles that leads to a small patch around $x$. The forward map scales areas by the
# size of its **Jacobian determinant**, which is the same at both postures (Exercise
# 8.2). So each has probability one half.
#
# ## Why the average misses
#
# Least squares aims at the conditional mean, one entry of the target at a time
# ([chapter 1](01_conditional_mean.ipynb)). Where there is one solution, that is the
# solution. Where there are two, equally likely, it is their average. Add the two lines of
# (8.4) and halve them, and both $\beta$ and $\gamma$ cancel:
#
# $$
# \langle t \mid x \rangle = (\psi,\; \pi). \tag{8.5}
# $$
#
# That is a straight arm, pointing at the goal. A straight arm reaches a distance of
# $L_1 + L_2$, however near the goal may be. We judge predicted angles $f(x)$ by the
# **positioning error** $\lVert g(f(x)) - x \rVert$, the distance from where the tip ends up
# to where it should be. For the mean, in the grey region, it is
#
# $$
# L_1 + L_2 - r. \tag{8.6}
# $$

# %% tags=["hide-input"] mystnb={"image": {"alt": "Left: in the plane of the two angles, the elbow-up and elbow-down solutions are two dots, and their average lies half-way between, at theta 2 equal to pi. Right: the two bent arms both end on a star, while the averaged arm is straight and overshoots it."}}
fig, (left, right) = plt.subplots(1, 2, figsize=(7.0, 3.7))
pair = np.vstack(solutions(goal))
left.plot(*pair.T, color=plots.DATA, lw=1, ls=":")
for angles, colour, name in zip(
    [*pair, pair.mean(axis=0)],
    [UP, DOWN, plots.MEAN],
    ["elbow up", "elbow down", "their average"],
):
    left.plot(*angles, "o", color=colour, ms=9)
    plots.plot_arm(angles, color=colour, label=name, ax=right)
right.plot(*goal[0], "*", color=plots.TRUTH, ms=13)
left.set(title="The angles", xlabel=r"$\theta_1$", ylabel=r"$\theta_2$")
left.set(xlim=(0.3, 1.2), box_aspect=1)
left.set_yticks(np.pi * np.array([0.5, 1, 1.5]), [r"$\pi/2$", r"$\pi$", r"$3\pi/2$"])
right.set(title="The arms", xlim=(-0.04, 0.8), ylim=(-0.04, 0.8))
fig.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 8.3.** Half-way between opposite bends is no bend at all, so the averaged arm
# overshoots.
#
# The error is zero at the outer rim, where the two solutions merge. It is greatest with
# the elbow at a right angle, where $r = \sqrt{L_1^2 + L_2^2}$ and the miss is 0.175. We can
# now forecast the root mean square (RMS) positioning error of a *perfect* least-squares
# model, one that has learnt the conditional mean exactly.


# %%
def exact_mean(X):
    (up, down), weight = solutions(X), true_weight_up(X)[:, None]
    return weight * up + (1 - weight) * down


def miss(angles, X):
    return np.linalg.norm(forward(angles) - X, axis=1)


def rms(errors):
    return np.sqrt(np.mean(errors**2))


errors = miss(exact_mean(X_test), X_test)
print(f"The exact conditional mean misses by {rms(errors):.3f} RMS")

# %% tags=["remove-cell"]
assert np.allclose(errors, both * (L1 + L2 - np.linalg.norm(X_test, axis=1))), CHANGED
assert 0.054 < rms(errors) < 0.063 and 0.17 < errors.max() < 0.1755, CHANGED
assert round(L1 + L2 - np.hypot(L1, L2), 3) == 0.175, CHANGED

# %% [markdown]
# Nearly six centimetres, with unlimited data and a model that can draw any function.
#
# ## Three models learn to reach
#
# First come two least-squares models: a network, and a random forest from
# [chapter 4](04_tree_regressors.ipynb).

# %%
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

layers = MLPRegressor(
    hidden_layer_sizes=(32, 32),
    solver="sgd",
    learning_rate="adaptive",  # Slow down at the end, to settle on the mean.
    learning_rate_init=0.1,
    n_iter_no_change=30,
    max_iter=2000,
    random_state=seed,
)
network = make_pipeline(StandardScaler(), layers).fit(X, theta)
forest = RandomForestRegressor(min_samples_leaf=10, random_state=seed).fit(X, theta)

# %% [markdown]
# The mixture density network of [chapter 5](05_mixture_density_networks.ipynb) needs
# one change. A component's centre $\mu_i$ is now a pair of angles, a whole posture. Its
# density is (6.2), which has one width $\sigma_i$ for both entries and depends only on
# the distance $\lVert t - \mu_i \rVert$. Such a round component is called **isotropic**.
#
# There are at most two solutions, so we take $m = 2$, and the network has
# $m(c + 2) = 8$ outputs: two logits, two log widths and four angles. Choosing a
# component chooses the shoulder and the elbow *together*, so that they match (see
# Exercise 8.3).

# %%
mdn = MDNRegressor(
    n_components=2, covariance="isotropic", n_members=1, n_steps=6000, random_state=seed
).fit(X, theta)

# %% [markdown]
# The arm must take one posture, so we use the mode of the predicted density. We also
# try the same network's mean.

# %% tags=["nbval-ignore-output"]
controllers = {
    "Exact mean": exact_mean,
    "Network": network.predict,
    "Forest": forest.predict,
    "MDN, mean": mdn.predict,
    "MDN, mode": lambda X: mdn.predict_distribution(X).mode(),
}
misses = {name: miss(choose(X_test), X_test) for name, choose in controllers.items()}
for name, errors in misses.items():
    print(
        f"{name:>10}: RMS {1000 * rms(errors):4.1f} mm, worst {1000 * errors.max():3.0f} mm"
    )

# %% tags=["remove-cell"]
for name in ["Network", "Forest", "MDN, mean"]:
    assert 0.051 < rms(misses[name]) < 0.066 and misses[name].max() > 0.15, CHANGED
assert rms(misses["MDN, mode"]) < 0.002, CHANGED
assert np.median(misses["MDN, mode"]) < 0.001, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three panels plot positioning error against the goal's distance from the shoulder, for goals with two solutions. A dashed line falls from 17.5 centimetres to zero at full stretch. The dots of the network and the forest lie along that line, with some below it. The dots of the MDN's mode all lie on zero."}}
distances = np.linalg.norm(X_test[both], axis=1)
span = np.array([np.hypot(L1, L2), L1 + L2])
colours = {"Network": plots.MEAN, "Forest": plots.TREE, "MDN, mode": plots.MIXTURE}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 3.4), sharey=True)
for ax, (name, colour) in zip(axes, colours.items()):
    ax.scatter(distances, 100 * misses[name][both], 7, colour, alpha=0.5, lw=0)
    (forecast,) = ax.plot(span, 100 * (L1 + L2 - span), "--", color=plots.TRUTH, lw=1.2)
    ax.set(title=name, xlabel="distance $r$ (m)", xticks=[0.85, 0.9, 0.95, 1])
axes[0].set_ylabel("positioning error (cm)")
fig.legend([forecast], ["the forecast for the mean, (8.6)"], loc="outside upper center")
plt.show()

# %% [markdown]
# **Figure 8.4.** A dot for each held-out goal in the grey region. The network and the
# forest miss by just what (8.6) forecast. The mode hardly misses at all.
#
# The MDN's mean misses as badly as the others. Its mode, from the same 3,000 rows, cuts
# the RMS error from about six centimetres to a millimetre or less.
#
# Some dots fall below the line. At the edge of the grey region the conditional mean
# jumps from a straight arm to a bent one, and a fitted mean blurs the jump. That leaves
# the arm a little bent, so it overshoots less. The MDN has an easier job. Each posture
# in (8.4) changes smoothly across that edge, and only the weights have to jump. A
# blurred weight does not move the tip.
#
# What do the widths mean, in a table with no noise? The true distribution is two spikes
# of no width at all. So **this likelihood has no upper bound**: the more exact the
# centres, the more the loss gains from narrowing them, and only the floor that
# `MDNRegressor` keeps under $\sigma$ sets a limit. The fitted widths reflect that floor
# and the network's own error, and say nothing about the arm. So we judge this model in
# metres, not nats.

# %% tags=["nbval-ignore-output"]
fitted = mdn.predict_distribution(X_test)
width = np.median(fitted.scales[np.arange(n_test), fitted.weights.argmax(axis=1)])
nearest = np.min([abs(fitted.branch() - exact) for exact in solutions(X_test)], axis=0)
print(
    f"Typical width {width:.4f} rad; typical error of a centre {np.median(nearest):.4f}"
)

# %% tags=["remove-cell"]
assert width < 0.03 and 0.1 < np.median(nearest) / width < 3, CHANGED

# %% [markdown]
# ## Both answers at once
#
# `mode()` gives the highest peak and discards the rest. `modes()` keeps them: for each row
# it returns the peaks' locations and their weights, heaviest first. We ask about three
# goals, one in each region of Figure 8.2.

# %% tags=["nbval-ignore-output"]
goals = point(0.86, np.array([0.25, 0.75, 1.25]))
found = mdn.predict_distribution(goals).modes()
for number, (locations, weights) in enumerate(found, start=1):
    for (shoulder, elbow), weight in zip(locations, weights):
        posture = "up" if elbow < np.pi else "down"
        angles = f"({shoulder:.2f}, {elbow:.2f})"
        print(f"goal {number}: elbow {posture:4} {angles}, weight {weight:.2f}")

# %% tags=["remove-cell"]
at_up, at_down = solutions(goals)
low, middle, high = found
assert np.allclose(low.locations[0], at_up[0], atol=0.03), CHANGED
assert low.weights[0] > 0.9, CHANGED
assert np.allclose(high.locations[0], at_down[2], atol=0.03), CHANGED
assert high.weights[0] > 0.9, CHANGED
assert miss(middle.locations, goals[1]).max() < 0.005, CHANGED
assert middle.weights[1] > 0.3, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three panels, each with a star for the goal and the network's arms, drawn more strongly the larger their weight. The low goal has one arm with the elbow up. The middle goal has two arms of about equal strength. The high goal has one arm with the elbow down. Every arm shown ends on its star."}}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 3.1), sharey=True)
for k, (ax, (locations, weights)) in enumerate(zip(axes, found)):
    for angles, weight in zip(locations, weights):
        colour, name = (UP, "up") if angles[1] < np.pi else (DOWN, "down")
        plots.plot_arm(angles, color=colour, alpha=min(weight, 1), ax=ax)
    ax.plot(*goals[k], "*", color=plots.TRUTH, ms=12)
    share_up = weights[locations[:, 1] < np.pi].sum()
    title = f"Goal {k + 1}\nup {share_up:.0%}, down {abs(1 - share_up):.0%}"
    ax.set(title=title, xlim=(-0.05, 0.95), ylim=(-0.05, 0.95))
    ax.set(xticks=[0, 0.5], yticks=[0, 0.5])
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 8.5.** The network's answers, each arm as opaque as its weight. It offers two
# postures where there are two, and one where the shoulder's limit rules the other out.
#
# The forbidden posture has almost no weight, and `modes()` leaves out any peak under 1%.
# The network learnt the limits from where each posture stops appearing. To check the weights
# everywhere, add up the weight of the peaks with $\theta_2 < \pi$, and compare it with
# the true value of 0, one half or 1.


# %% tags=["nbval-ignore-output"]
def weight_up(X):
    peaks = mdn.predict_distribution(X).modes()
    return np.array([weights[angles[:, 1] < np.pi].sum() for angles, weights in peaks])


learnt, true = weight_up(X_test), true_weight_up(X_test)
for value in (0, 0.5, 1):
    typical = np.median(learnt[true == value])
    print(f"True weight {value:.1f}: the network's median is {typical:.2f}")

# %% tags=["remove-cell"]
for value in (0, 0.5, 1):
    assert abs(np.median(learnt[true == value]) - value) < 0.07, CHANGED
assert abs(learnt - true).mean() < 0.1, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two maps of the probability of elbow up over the reachable band. The truth has three flat regions with sharp borders: 1 at the lower end, one half in the middle and 0 at the upper end. The network's map has the same three regions with soft borders."}}
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.3), sharey=True)
for ax, weigh, title in zip(axes, [true_weight_up, weight_up], ["Truth", "MDN"]):
    mesh = draw_map(ax, weigh(X_map), cmap=postures, vmin=0, vmax=1)
    ax.set(title=title, xlim=(0, 1.02), ylim=(0, 1.02))
    ax.label_outer()
fig.colorbar(mesh, ax=axes, shrink=0.8, ticks=[0, 0.5, 1], label="weight of elbow up")
plt.show()

# %% [markdown]
# **Figure 8.6.** The probability of elbow up. The network has the three regions, and
# softens their borders.
#
# The weights are much less accurate than the centres. Every row gives its posture's
# angles exactly, but gives only one toss of a coin about which posture is used. Notice
# also what a weight means: how often *the table* used that posture. Just past a border,
# the network still gives some weight to a posture that breaks a limit. The end of the
# chapter shows, on a larger arm, how to rule such postures out.
#
# ![Three arms reach for one goal. The straight least-squares arm overshoots it. The mixture's elbow-up and elbow-down arms both end on it.](_static/live/arm.png)
#
# **Try it.** Drag the goal. These are the two networks that this chapter trained. Find
# where least squares misses most, then go to either end of the band and watch one
# posture fade.

# %% tags=["remove-input", "nbval-skip"]
# In a notebook the picture above is a still. Run this cell for the live figure.
plots.live_figure("arm", network, mdn)

# %% [markdown]
# ## Following a path
#
# Let the tip trace a closed loop that stays inside the grey region, in 200 small steps,
# and take the mode at each step.

# %%
phase = np.linspace(0, 2 * np.pi, 201)
path = point(0.9 + 0.05 * np.sin(phase), 0.75 + 0.22 * np.cos(phase))
by_mode = mdn.predict_distribution(path).mode()

# %% tags=["remove-cell"]
assert (true_weight_up(path) == 0.5).all(), CHANGED

# %% [markdown]
# Every one of those postures puts the tip in the right place. But the two peaks are nearly
# tied, and whenever the lead changes hands, the mode leaps from one to the other. A real
# elbow would have to swing through the straight position to get there, and by (8.6) the tip
# would leave the path as it did so.
#
# The density cannot prevent this, since it knows the goal and not where the arm is now. We
# do know. So at each step, list the peaks that have some weight, and take the one nearest
# to the present posture.


# %%
def follow(path, least_weight=0.05):
    peaks = mdn.predict_distribution(path).modes()
    chosen = [peaks[0].locations[0]]
    for locations, weights in peaks[1:]:
        options = locations[weights > least_weight]
        chosen.append(options[np.linalg.norm(options - chosen[-1], axis=1).argmin()])
    return np.array(chosen)


# %% tags=["nbval-ignore-output"]
def largest_step(angles):
    return abs(np.diff(angles, axis=0)).max()


by_nearest = follow(path)
for name, angles in [("mode", by_mode), ("nearest peak", by_nearest)]:
    step, worst = largest_step(angles), miss(angles, path).max()
    print(f"{name:>12}: largest step {step:.2f} rad, worst miss {1000 * worst:.1f} mm")

# %% tags=["remove-cell"]
assert max(miss(by_mode, path).max(), miss(by_nearest, path).max()) < 0.005, CHANGED
assert largest_step(by_mode) > 1.5 and largest_step(by_nearest) < 0.05, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Left: a thin loop inside the two-solution region. Right: the elbow angle at each step round the loop, in two panels. Dashed curves show the two exact solutions. The mode leaps between them. The nearest peak stays on one of them throughout."}}
fig, axes = plt.subplot_mosaic("ab;ac", figsize=(7.4, 4.0), width_ratios=[2, 3])
draw_map(axes["a"], true_weight_up(X_map), cmap=postures)
axes["a"].plot(*path.T, color=plots.TRUTH, lw=1.2)
axes["a"].plot(*path[0], "o", color=plots.TRUTH, ms=5)
axes["a"].set(title="The path", xlim=(0.35, 0.95), ylim=(0.3, 0.95))
axes["a"].set(xticks=[0.4, 0.6, 0.8], yticks=[0.4, 0.6, 0.8])
for key, angles, title in [("b", by_mode, "Mode"), ("c", by_nearest, "Nearest peak")]:
    ax = axes[key]
    ax.plot(angles[:, 1], color=plots.MIXTURE, lw=3)
    for exact in solutions(path):
        ax.plot(exact[:, 1], color=plots.TRUTH, lw=1, ls="--")
    ax.set(title=title, ylabel=r"$\theta_2$")
    ax.set_yticks(np.pi * np.array([0.5, 1, 1.5]), [r"$\pi/2$", r"$\pi$", r"$3\pi/2$"])
axes["b"].tick_params(labelbottom=False)
axes["c"].set_xlabel("step")
plt.show()

# %% [markdown]
# **Figure 8.7.** The elbow on one trip round the loop, starting from the dot. The dashed
# curves are the exact solutions, with elbow down above $\pi$ and elbow up below. The mode
# switches between them; the nearest peak stays with one.
#
# Only the second rule could drive a real arm. Because the model returns every answer,
# we could choose among them by a rule that it knew nothing about. The rule might as
# well have been "avoid that obstacle".
#
# ## The shape of a component
#
# With two targets, a component need not be round. Write $u = t - \mu$ for the residual.
# The **covariance matrix** $\Sigma$ holds the average products of its entries. For
# $c = 2$, with a width for each entry and a **correlation** $\rho$ between them, the
# matrix and the Gaussian's density are
#
# $$
# \begin{gathered}
# \Sigma = \begin{pmatrix} \sigma_1^2 & \rho \sigma_1 \sigma_2 \cr
# \rho \sigma_1 \sigma_2 & \sigma_2^2 \end{pmatrix}, \cr
# \phi = \frac{\exp\bigl(-\frac12 u^\top \Sigma^{-1} u\bigr)}
# {(2\pi)^{c/2} \sqrt{\det \Sigma}} .
# \end{gathered} \tag{8.7}
# $$
#
# This is a **full** covariance. With $\rho = 0$ it is **diagonal**. With equal widths
# as well it is isotropic, and (8.7) becomes (6.2). The argument `covariance` chooses
# among the three.
#
# A network cannot output $\Sigma$ directly, since most matrices are not covariances.
# But if $C$ is lower triangular with a positive diagonal, then $\Sigma = C C^\top$
# always is one. So the outputs set this **Cholesky factor**, or its inverse, with an
# exponential on the diagonal as in (5.5). That takes $c(c + 1)/2$ outputs for each
# component.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three copies of a long, slanting cloud of grey points, each with the contours of the best Gaussian of one kind. The isotropic contours are large circles. The diagonal ones are ellipses along the axes. The full ones are thin ellipses that lie along the cloud, and have the lowest loss."}}
cloud = np.random.default_rng(seed).normal(size=(400, 2)) @ [[1.3, 0.6], [0, 0.25]]
Sigma = np.cov(cloud.T, bias=True)
shapes = {
    "Isotropic": np.eye(2) * Sigma.diagonal().mean(),
    "Diagonal": np.diag(Sigma.diagonal()),
    "Full": Sigma,
}
circle, losses = point(1, phase), {}
fig, axes = plt.subplots(1, 3, figsize=(7.4, 2.7), sharey=True)
for ax, (name, covariance) in zip(axes, shapes.items()):
    C, centre = np.linalg.cholesky(covariance), cloud.mean(axis=0)
    losses[name] = -np.log(Mixture([[1]], [[centre]], [[C]]).pdf_grid(cloud)).mean()
    plots.plot_data(*cloud.T, ax=ax, s=6)
    for radius in (1, 2):
        ax.plot(*(centre + radius * circle @ C.T).T, color=plots.MIXTURE, lw=1.5)
    ax.set(title=f"{name}: {losses[name]:.1f} nats", xlabel="$t_1$", ylabel="$t_2$")
    ax.set(xlim=(-3.5, 3.5), ylim=(-2.8, 2.8), aspect="equal")
    ax.label_outer()
plt.show()

# %% [markdown]
# **Figure 8.8.** The best Gaussian of each kind for two correlated targets, and its
# loss. Only the full covariance can lie along the cloud.
#
# Round components suit the arm, because both targets are angles and each true answer is
# a single point. Targets in different units need separate widths, and targets whose
# errors move together *within* one answer need the correlation. That freedom has a
# price: one long ellipse can stretch over both dots of Figure 8.3, with its peak at
# their average.

# %% tags=["remove-cell"]
assert losses["Full"] < losses["Diagonal"] < losses["Isotropic"], CHANGED
u = cloud - cloud.mean(axis=0)
exponent = -0.5 * (u @ np.linalg.inv(Sigma) * u).sum(axis=1)
by_formula = np.exp(exponent) / (2 * np.pi * np.sqrt(np.linalg.det(Sigma)))
assert np.isclose(losses["Full"], -np.log(by_formula).mean()), CHANGED

# %% [markdown]
# ## Limits and conditioning
#
# Give the arm a wrist, and it has three angles with which to set two coordinates. A goal
# now has a whole curve of answers, which ends where some joint meets its limit. Most
# design problems are like this: many recipes give the same result, and none may use a
# negative amount of anything.
#
# The new links are 0.5, 0.3 and 0.2 long. Each angle is measured from the link before.

# %%
lower, upper = np.array([0, -1.5, -1.5]), np.array([1.5, 1.5, 1.5])


def reach(angles):
    return point(np.array([0.5, 0.3, 0.2]), np.cumsum(angles, axis=-1)).sum(axis=-2)


joints = pd.DataFrame(
    rng.uniform(lower, upper, (n_train, 3)), columns=["shoulder", "elbow", "wrist"]
)
tips = reach(joints.to_numpy())

# %% [markdown]
# A Gaussian has no end, so a mixture puts some of its probability past every limit. The
# remedy is to **truncate** it: throw away what lies outside, and scale the rest up to a
# total of 1. A `Support` for each target says where the limits are. A mixture's
# `hidden` is the same mixture before the limits are applied.

# %% tags=["nbval-ignore-output"]
limits = [Support(*ends, truncated="both") for ends in zip(lower, upper)]
three = MDNRegressor(support=limits, random_state=seed).fit(tips, joints)

everywhere = three.predict_distribution(tips[:500])
broken = {}
for name, d in [("plain", everywhere.hidden), ("truncated", everywhere)]:
    draws = d.sample(20, random_state=rng)
    broken[name] = ((draws < lower) | (draws > upper)).any(axis=2).mean()
    print(f"{name:>9}: {broken[name]:.0%} of the postures break a limit")

# %% tags=["remove-cell"]
assert broken["plain"] > 0.03 and broken["truncated"] == 0, CHANGED

# %% [markdown]
# Now suppose that the wrist must be at 0.5, to clear an obstacle. What should the other
# joints be? We need not train again. Call the given target $a$ and the others $b$. By the
# definition of a conditional density, $p(b \mid a) = p(a, b) / p(a)$. Write each component
# as $\phi_i(a) \, \phi_i(b \mid a)$, by the same definition, and we have
#
# $$
# \begin{aligned}
# p(b \mid a) &= \sum_i \alpha_i' \, \phi_i(b \mid a), \cr
# \alpha_i' &= \frac{\alpha_i \, \phi_i(a)}{\sum_j \alpha_j \, \phi_j(a)} .
# \end{aligned} \tag{8.8}
# $$
#
# So the answer is a mixture again. A component that expected such an $a$ gains weight,
# and one that did not loses it.
#
# Each $\phi_i(b \mid a)$ is a Gaussian. To find it, split $\Sigma$ into the variance
# $\Sigma_{aa}$, the covariances $\Sigma_{ba}$ and the rest, $\Sigma_{bb}$. With the slopes
# $s = \Sigma_{ba} / \Sigma_{aa}$, the difference $b - s a$ has a covariance with $a$ of
# $\Sigma_{ba} - s \Sigma_{aa} = 0$. Jointly Gaussian values with no covariance are
# independent (see [the primer](primer_probability.ipynb)), so learning $a$ tells us
# nothing about that difference. Adding $s a$ back to it gives the centre and the covariance of $b$:
#
# $$
# \begin{aligned}
# \mu' &= \mu_b + s \, (a - \mu_a), \cr
# \Sigma' &= \Sigma_{bb} - s \, \Sigma_{ba}^\top .
# \end{aligned} \tag{8.9}
# $$
#
# The centre slides along the ellipse of Figure 8.8, and the width shrinks.


# %%
def given_last(d, a):
    """Equations (8.8) and (8.9), for one row: the new weights and centres."""
    mu, C = d.means[0], d.scales[0]
    Sigma = C @ C.swapaxes(1, 2)
    alpha = d.weights[0] * norm.pdf(a, mu[:, -1], np.sqrt(Sigma[:, -1, -1]))
    s = Sigma[:, :-1, -1] / Sigma[:, -1:, -1]
    return alpha / alpha.sum(), mu[:, :-1] + s * (a - mu[:, -1:])


# %% [markdown]
# `condition` does this, by a target's name or its position, and keeps the limits.

# %% tags=["nbval-ignore-output"]
goal = np.array([[0.6, 0.6]])
free = three.predict_distribution(goal)
held = free.condition({"wrist": 0.5})
alpha, centres = given_last(free, 0.5)
same = np.allclose(alpha, held.weights) and np.allclose(centres, held.means)
print("The same as ours:", same)

answers = np.insert(held.modes()[0].locations[:2], 2, 0.5, axis=1)
off = np.linalg.norm(reach(answers) - goal, axis=1)
for (shoulder, elbow, _), error in zip(answers, off):
    print(f"shoulder {shoulder:.2f}, elbow {elbow:5.2f}: off by {1000 * error:.0f} mm")

# %% tags=["remove-cell"]
assert same and len(answers) == 2 and off.max() < 0.06, CHANGED
assert answers[0, 1] * answers[1, 1] < 0, CHANGED


# %% tags=["hide-input"] mystnb={"image": {"alt": "Left: sampled postures in the plane of the elbow and wrist angles. They lie around a tilted loop, which the limits of the wrist cut off at the top and the bottom. A horizontal line at a wrist angle of 0.5 crosses the loop at two marked points. Right: many pale arms reach the same star, and the two marked postures are drawn over them, one with the elbow up and one with it down."}}
def draw_arm(ax, angles, **style):
    ends = np.cumsum(point(np.array([0.5, 0.3, 0.2]), np.cumsum(angles)), axis=0)
    ax.plot(*np.vstack([[0, 0], ends]).T, **style)


draws = free.sample(600, random_state=seed)[:, 0]
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.6))
left.scatter(draws[:, 1], draws[:, 2], 6, plots.MIXTURE, alpha=0.5, lw=0)
left.axhline(0.5, color=plots.TRUTH, lw=1, ls=":")
for angles in draws[:60]:
    draw_arm(right, angles, color=plots.MIXTURE, alpha=0.15, lw=1)
for angles in answers:
    colour = UP if angles[1] < 0 else DOWN
    left.plot(*angles[1:], "o", color=colour, ms=9)
    draw_arm(right, angles, color=colour, lw=3, marker="o")
right.plot(*goal[0], "*", color=plots.TRUTH, ms=13)
left.set(title="The angles", xlabel="elbow", ylabel="wrist", aspect="equal")
left.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5))
right.set(title="The arms", xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
plt.show()

# %% [markdown]
# **Figure 8.9.** Postures for one goal. The exact ones form a loop, and the
# model scatters its own around it. None leaves the frame, which is the limits. Fixing
# the wrist cuts the loop in two places, which are the peaks of the conditional density.
# Both reach within a few centimetres of the goal.
#
# One more kind of question has no answer: a goal that the arm cannot reach. The point
# $(0.9, 0.9)$ looks harmless, since the table has many rows with $x_1 = 0.9$ and many with
# $x_2 = 0.9$. It has none with both. The network would answer all the same, so ask first.

# %%
asked = np.array([[0.6, 0.6], [0.9, 0.9]])
problems = check_rows(three, asked).drop_duplicates("row")
for row, problem in zip(problems["row"], problems["problem"]):
    print(f"{asked[row]}: {problem}")

# %% tags=["remove-cell"]
assert problems["row"].tolist() == [1], CHANGED
assert (tips > 0.9).any(axis=0).all() and not (tips > 0.9).all(axis=1).any(), CHANGED

# %% [markdown]
# [A recipe](how_do_i.md) takes the same steps on a real table, to design concrete.
#
# ## Exercises
#
# ### Exercise 8.1: one goal by hand (easy)
#
# The goal is at $r = \sqrt{0.84}$, in the direction $\psi = 0.75$. Find both postures, and
# check that both are allowed. How far does their average miss?

# %% [markdown]
# #### Solution
#
# By (8.2), $\cos\theta_2 = (0.68 - 0.84) / 0.32 = -\frac12$, so $\gamma = 2\pi/3$. By
# (8.3), $\cos\beta = 1.44 / (1.6\sqrt{0.84})$, so $\beta = 0.19$. Elbow up is
# $(0.94, 2\pi/3)$ and elbow down is $(0.56, 4\pi/3)$, both within the limits. Their average
# is $(0.75, \pi)$, which overshoots by $1 - \sqrt{0.84} = 0.083$.

# %%
goal = point(np.sqrt(0.84), np.array([0.75]))
pair = np.vstack(solutions(goal))
print("up:", pair[0].round(2), "down:", pair[1].round(2))

# %% tags=["remove-cell"]
assert np.allclose(pair, [[0.94, 2 * np.pi / 3], [0.56, 4 * np.pi / 3]], atol=0.001), (
    CHANGED
)
assert allowed(pair).all(), CHANGED
assert np.allclose(miss(pair.mean(axis=0, keepdims=True), goal), 0.083, atol=0.001), (
    CHANGED
)

# %% [markdown]
# ### Exercise 8.2: why one half? (hard)
#
# The forward map multiplies small areas by $\lvert \det J \rvert$, where $J$ is the matrix
# of derivatives $\partial x_j / \partial \theta_k$. Find $\det J$ from (8.1), and deduce
# that the two postures are equally likely. Then count them in the table.

# %% [markdown]
# #### Solution
#
# The second column of $J$ is $L_2(\sin(\theta_1 + \theta_2), -\cos(\theta_1 + \theta_2))$.
# The first is the same plus $L_1(-\sin\theta_1, \cos\theta_1)$. Subtracting one column from
# another leaves a determinant unchanged, so we may drop the shared part. The formula for
# the sine of a difference then gives
#
# $$
# \det J = -L_1 L_2 \sin\theta_2.
# $$
#
# Its size is the same for $\gamma$ as for $2\pi - \gamma$. So a patch of positions
# comes from two equally large patches of angles, which are equally likely.

# %%
counted = (theta[true_weight_up(X) == 0.5, 1] < np.pi).mean()
print(f"Where both are allowed, {counted:.0%} of the rows have the elbow up")

# %% tags=["remove-cell"]
nudges = 1e-6 * np.eye(2)
J = np.stack([forward(theta + h) - forward(theta - h) for h in nudges], axis=-1) / 2e-6
assert np.allclose(np.linalg.det(J), -L1 * L2 * np.sin(theta[:, 1]), atol=1e-6), CHANGED
assert abs(counted - 0.5) < 0.04, CHANGED

# %% [markdown]
# ### Exercise 8.3: one joint at a time (medium)
#
# Suppose that we had a perfect density for each angle separately, and drew the two angles
# independently. How often would the tip reach a goal in the grey region? Try it with the
# network's own densities for single angles, which `marginal(k)` returns.

# %% [markdown]
# #### Solution
#
# Each angle has two values, which makes four equally likely pairs. Two of them put the
# shoulder of one posture with the elbow of the other, so we would succeed half of the time.
# We count a miss of under 2 cm as a success, and leave out goals near the rim, where the
# postures hardly differ. Drawing the angles together nearly always works.

# %% tags=["nbval-ignore-output"]
bent = X_test[both & (np.linalg.norm(X_test, axis=1) < 0.97)]
d = mdn.predict_distribution(bent)
together = d.sample(1, random_state=rng)[0]
apart = np.column_stack([d.marginal(k).sample(1, random_state=rng)[0] for k in (0, 1)])
hit_together, hit_apart = ((miss(a, bent) < 0.02).mean() for a in (together, apart))
print(f"Drawn together: {hit_together:.0%}; drawn apart: {hit_apart:.0%}")

# %% tags=["remove-cell"]
assert hit_together > 0.97 and 0.43 < hit_apart < 0.6, CHANGED

# %% [markdown]
# ### Exercise 8.4: a tree that does not average (medium)
#
# Fit one regression tree, grown until every leaf holds a single row. It is a least-squares
# model, so will it miss as the forest does? Compare it with the others on positioning
# error, and on squared error in the angles.

# %% [markdown]
# #### Solution
#
# A leaf with one row has nothing to average. The tree repeats the angles of a nearby
# training row, which are a real posture, so its positioning error is a fraction of the
# forest's. On the angles it does worse than the forest, because it often picks the
# other posture: judged by squared error, we would have thrown away the better
# controller. The tree is still many times less accurate than the mode, since it
# cannot interpolate between rows, and it offers no second answer.

# %%
from sklearn.tree import DecisionTreeRegressor

tree = DecisionTreeRegressor(random_state=seed).fit(X, theta)
tip_error, angle_error = {}, {}
for name, model in [("tree", tree), ("forest", forest)]:
    angles = model.predict(X_test)
    tip_error[name] = rms(miss(angles, X_test))
    angle_error[name] = rms(angles - theta_test)
    print(f"{name:>6}: tip {tip_error[name]:.3f}, angles {angle_error[name]:.2f}")

# %% tags=["remove-cell"]
assert 4 * rms(misses["MDN, mode"]) < tip_error["tree"] < tip_error["forest"] / 2, (
    CHANGED
)
assert angle_error["tree"] > angle_error["forest"], CHANGED

# %% [markdown]
# ### Exercise 8.5: a jump that no rule can avoid (medium)
#
# Sweep the tip along the arc $r = 0.9$, from $\psi = 0.2$ to $\psi = 1.3$, using `follow`.
# Why does the elbow jump after all? How would you change the path to prevent it?

# %% [markdown]
# #### Solution
#
# The arc starts where only elbow up is allowed and ends where only elbow down is, so the
# posture has to change. The two postures meet only at the rim, $r = 1$, where the arm is
# straight. A smooth motion must therefore go out to the rim and come back. Choosing among
# answers cannot replace planning the path.

# %%
arc = point(0.9, np.linspace(0.2, 1.3, 201))
is_up = follow(arc)[:, 1] < np.pi
print(f"Changes of posture: {np.count_nonzero(np.diff(is_up))}")

# %% tags=["remove-cell"]
assert true_weight_up(arc[[0, -1]]).tolist() == [1, 0], CHANGED
assert is_up[0] and not is_up[-1] and np.count_nonzero(np.diff(is_up)) == 1, CHANGED

# %% [markdown]
# ## Take-aways
#
# - An inverse problem can have several answers with no noise at all. The arm has two,
#   and their average is a straight arm that overshoots.
# - A network and a forest make the same mistake in the same place, by an amount that we
#   could work out in advance.
# - With several targets, each component stands for one whole answer. The mode keeps the
#   entries consistent, and here it misses by a millimetre where the mean misses by
#   centimetres.
# - Judge an inverse model by pushing its answer through the forward map.
# - The mode can jump between answers. `modes()` keeps them all, so that you can choose
#   by what else you know.
# - State the limits that you know. To fix one target, condition on it: the mixture's
#   weights change, and its centres slide along their correlations.
#
# Here training went smoothly. [Chapter 9](09_when_training_fails.ipynb) shows how a
# mixture density network fails, and how to tell that it has.
#
# ## Quick questions
#
# **1.** Where in the grey region is the conditional mean a correct answer?
#
# <details class="answer"><summary>Answer</summary>
#
# Only at the rim, where the arm is straight and the two postures are one.
#
# </details>
#
# **2.** The table is recorded again, by an operator who keeps the elbow up nine times
# in ten. Which changes, the centres or the weights?
#
# <details class="answer"><summary>Answer</summary>
#
# The weights. The two postures are fixed by geometry.
#
# </details>
#
# **3.** How many outputs does a network need for two components, three targets and a
# full covariance?
#
# <details class="answer"><summary>Answer</summary>
#
# Twenty. Each component has a logit, three entries for its centre and six for its
# Cholesky factor.
#
# </details>
#
# ## Further reading
#
# [Lynch and Park (2017)](bibliography.md) solve the inverse kinematics of real arms, by
# formula and by iteration. [Jordan and Rumelhart (1992)](bibliography.md) learn one
# posture for each goal, by training through the forward map.

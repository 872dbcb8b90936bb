# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 15. Sequences and images
#
# A car is coming up to a fork in the road. Where will it be in twelve seconds? A
# network that was trained by least squares on thousands of cars answers "in the field
# between the two roads". No car has ever gone there.
#
# The proof in [chapter 1](01_conditional_mean.ipynb) made no assumption about the
# input. So least squares finds the conditional mean for a track or a picture, just as
# it does for a row of a table. A mixture makes no assumption about the input either. We
# can keep whichever network suits the input, and change only its last layer and its
# loss.
#
# **In this chapter you will**
#
# - put a mixture on the end of a PyTorch network of your own;
# - predict the angle of a turned digit, and the chance that the answer is upside down;
# - derive the loss for a sequence, and train on sequences of unequal length;
# - draw whole futures for the car, each of which stays on one road, and score them.

# %% tags=["parameters"]
seed = 0
n_steps = 600
n_cars = 2000
n_futures = 1000

# %%
import matplotlib.pyplot as plt
import numpy as np
import torch
from torch import nn

from helpers import Support, mdn_loss, plots
from helpers.torch import MixtureHead

plots.use_style()
torch.set_num_threads(1)
_ = torch.manual_seed(seed)

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## A head for any network
#
# Think of a network as two parts. The **body** turns the input into a vector of
# features, $h$. The **head** is one linear layer, which turns $h$ into the outputs $z$.
# For a mixture, these outputs give each component a mixing coefficient, a centre and a
# width. The loss $E$ depends on the body only through $z$. So once we have
# $\delta = \partial E / \partial z$, back-propagation can carry it through any body at
# all.
#
# `MixtureHead`, which we met in [chapter 7](07_training.ipynb), is that layer together
# with its loss. Let us check that PyTorch's gradient at its outputs is the $\delta$
# that we derived in [chapter 6](06_loss_and_gradient.ipynb). The loss is an average
# over 100 rows, so we multiply it by 100.

# %%
head = MixtureHead(in_features=8, n_components=3)
z, t = head(torch.randn(100, 8)), torch.randn(100)
(by_autograd,) = torch.autograd.grad(100 * head.loss(z, t), z)
_, delta = mdn_loss(z.detach().numpy(), t.numpy(), 3)
assert np.allclose(by_autograd.numpy(), delta, atol=1e-4)
print("Autograd agrees with the error module")

# %% [markdown]
# One loop will train every network in this chapter. It takes a function that draws a
# batch and returns its loss. The learning rate falls to zero along a cosine curve. We
# also use **gradient clipping**: a gradient that is longer than 1 is scaled down to
# length 1. Without it, one target that lies far from a narrow component could cause a
# very large change in the weights.


# %%
def train(network, batch_loss, rate, n_steps=n_steps):
    network.requires_grad_(True)
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, n_steps)
    for _ in range(n_steps):
        optimiser.zero_grad()
        batch_loss().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    network.requires_grad_(False)  # From here on we only predict.


# %% [markdown]
# ## Which way up?
#
# A camera looks at a part on a conveyor belt, and a robot must turn the part upright.
# By what angle? As our parts we use the 1,797 handwritten digits that come with
# scikit-learn, each of 8 by 8 pixels. We turn a digit through a random angle, and ask a
# network for that angle. We split the digits into training and test sets *before*
# turning them. Otherwise the test set would hold turned copies of the training
# pictures.

# %%
from sklearn.datasets import load_digits
from torch.nn.functional import affine_grid, grid_sample, mse_loss

digits = load_digits()
upright = torch.tensor(digits.images / 16, dtype=torch.float32)[:, None]
train_rows, test_rows = torch.randperm(len(upright)).split([1400, 397])


def turn(pictures, degrees):
    """Turn clockwise, onto 12 by 12 pixels so that the corners fit."""
    cos, sin = degrees.deg2rad().cos(), degrees.deg2rad().sin()
    matrix = 1.25 * torch.stack([cos, sin, 0 * cos, -sin, cos, 0 * cos], dim=1)
    grid = affine_grid(matrix.reshape(-1, 2, 3), [len(cos), 1, 12, 12], False)
    return 3 * grid_sample(pictures, grid, align_corners=False) - 0.7  # standardised


def turned_batch():
    rows, degrees = train_rows[torch.randint(1400, [64])], 360 * torch.rand(64)
    return turn(upright[rows], degrees), degrees


# %% tags=["hide-input"] mystnb={"image": {"alt": "Two rows of the ten digits, blurred and grey. The top row is upright and the bottom row is upside down. The 0, 1, 5 and 8 look much the same in both rows."}}
fig, axes = plt.subplots(2, 10, figsize=(7, 1.8))
for row, degrees in zip(axes, [0.0, 180.0]):
    for ax, picture in zip(row, turn(upright[10:20], torch.full([10], degrees))):
        ax.imshow(picture[0], cmap="gray_r")
        ax.set(xticks=[], yticks=[], frame_on=False)
    row[0].set_ylabel(f"{degrees:.0f}°")
plt.show()

# %% [markdown]
# **Figure 15.1.** An upside-down 3 is easy to tell from an upright one. But a 0, a 1 or
# an 8 looks much the same after half a turn, and at this size so does a 5. For those
# digits, the angle has two possible answers.
#
# The body is a small **convolutional network**. Its first layer slides 16 filters
# across the picture. Each filter is a square of 4 by 4 weights, so the same weights
# detect a stroke wherever it lies. Two ordinary layers follow. `LayerNorm` standardises
# the features of each picture, which helps training to get started.

# %%
body = nn.Sequential(
    *[nn.Conv2d(1, 16, kernel_size=4, stride=2), nn.ReLU(), nn.Flatten()],
    *[nn.Linear(400, 96), nn.LayerNorm(96), nn.ReLU()],
    *[nn.Linear(96, 96), nn.ReLU()],
)

# %% [markdown]
# ### Least squares on a circle
#
# Squared error in degrees would count 359° as far from 1°. The usual remedy is to
# predict the unit vector $u(t) = (\cos t, \sin t)$, the *arrow* of the angle
# $t$. By (1.5), least squares then finds the mean arrow,
# $\langle u \mid x \rangle$. We report its direction, which is the circular mean of
# [chapter 13](13_counts_zeros_and_angles.ipynb).
#
# What is the mean arrow when there are two answers? Suppose that the angle is $\theta$
# with probability $\alpha$, and is otherwise $\theta + 180°$. Half a turn changes the
# sign of the arrow, so
#
# $$
# \begin{aligned}
# \langle u \mid x \rangle &= \alpha \, u(\theta) - (1 - \alpha) \, u(\theta) \cr
# &= (2\alpha - 1) \, u(\theta) .
# \end{aligned} \tag{15.1}
# $$
#
# The mean arrow points towards the more probable answer, and its length is
# $\lvert 2\alpha - 1 \rvert$. When $\alpha$ is near one half, that length is near zero.
# A small error in the network's output then decides the direction, which may be far
# from both answers.


# %%
def arrow_loss():
    pictures, degrees = turned_batch()
    arrows = torch.stack([degrees.deg2rad().cos(), degrees.deg2rad().sin()], dim=1)
    return mse_loss(arrow_network(pictures), arrows)


arrow_network = nn.Sequential(body, nn.Linear(96, 2))
train(arrow_network, arrow_loss, rate=0.01)

# %% [markdown]
# ### A mixture on a circle
#
# Now we copy the trained body, give the copy a mixture's head, and continue to train.
# This is called **fine-tuning**. The `support` tells the head that the target repeats
# every 360°, so that each component is a wrapped Gaussian, as in chapter 13. Two
# answers need only two components, but we use eight. They start evenly spaced round the
# circle, so every angle has a component nearby. To keep the comparison fair, we train
# the least-squares network for the same number of further steps.

# %%
from copy import deepcopy

angle_head = MixtureHead(96, n_components=8, support=Support(period=360))
angle_network = nn.Sequential(deepcopy(body), angle_head)


def angle_loss():
    pictures, degrees = turned_batch()
    return angle_head.loss(angle_network(pictures), degrees)


train(angle_network, angle_loss, rate=0.005)
train(arrow_network, arrow_loss, rate=0.005)

# %% [markdown]
# We test on each held-out digit at three new angles. The mixture's answer is its mode.
# We measure each error the shorter way round the circle, and call an answer *sideways*
# if its error is between 30° and 150°, and *upside down* if its error is larger.

# %% tags=["nbval-ignore-output"]
rows = test_rows.repeat(3)
angles = 360 * torch.rand(len(rows))
pictures, angles = turn(upright[rows], angles), angles.numpy()
d = angle_head.to_mixture(angle_network(pictures))
cos, sin = arrow_network(pictures).numpy().T


def apart(a, b):
    return abs((a - b + 180) % 360 - 180)


guesses = {
    "least squares": np.degrees(np.arctan2(sin, cos)),
    "mixture's mode": d.mode(),
}
errors = {name: apart(guess, angles) for name, guess in guesses.items()}
for name, error in errors.items():
    sideways, flipped = np.mean((error > 30) & (error < 150)), np.mean(error >= 150)
    print(f"{name}: median error {np.median(error):.1f}°")
    print(f"  sideways {sideways:.1%} + upside down {flipped:.1%}", end=" ")
    print(f"= {sideways + flipped:.1%}")
    print(f"  in the wrong half of the circle: {np.mean(error > 90):.1%}")

# %% tags=["remove-cell"]
squares, mode = errors.values()
assert len(upright) == 1797, CHANGED
assert np.median(mode) < 0.7 * np.median(squares), CHANGED
assert np.mean((squares > 30) & (squares < 150)) > 0.015, CHANGED
assert np.mean((mode > 30) & (mode < 150)) < 0.01, CHANGED
assert np.mean(squares >= 150) < np.mean(mode >= 150) < 0.25, CHANGED
assert abs(np.mean(squares > 30) - np.mean(mode > 30)) < 0.03, CHANGED
assert np.mean(squares > 90) < np.mean(mode > 90), CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two histograms of the error, from 0 to 180 degrees, on a logarithmic scale. Least squares has a peak at 0 and errors of every other size. The mixture's mode has a peak at 0, a smaller one at 180, and almost nothing between."}}
fig, axes = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for ax, name, colour in zip(axes, errors, [plots.MEAN, plots.MIXTURE]):
    ax.hist(errors[name], np.arange(0, 181, 10), color=colour, log=True)
    ax.set(title=name.capitalize(), xlabel="error (degrees)", xticks=range(0, 181, 45))
axes[0].set(ylabel="pictures", ylim=(0.7, None))
plt.show()

# %% [markdown]
# **Figure 15.2.** The errors of the two networks, with counts on a logarithmic scale.
# Least squares makes errors of every size. The mode is nearly always either right or
# upside down.
#
# The mode has the smaller median error, and the two networks are more than 30° wrong
# about equally often. But the mode is in the wrong half of the circle *more* often.
# That comes from imperfect fitting: by (15.1), two perfect networks would both choose
# the more probable half. Even they would sometimes be wrong, if a picture really has two
# answers. What a model can still do is to tell us when a wrong answer is likely.
#
# ### How likely is a wrong answer?
#
# We define the mixture's **doubt** about a picture as its probability that the angle is
# more than 90° from the mode. We estimate it by sampling.

# %%
doubt = np.mean(apart(d.sample(400, seed), guesses["mixture's mode"]) > 90, axis=0)
labels = digits.target[rows.numpy()]

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three turned digits, a 3, an 8 and a 0, each above a plot of density against angle. The 3 has one peak, at the true angle. The 8 and the 0 each have two peaks half a turn apart, one of them at the true angle. Triangles mark the truth and the answer of least squares."}}
grid = np.arange(361)
fig, axes = plt.subplots(2, 3, figsize=(7.2, 4), height_ratios=[1, 1.7])
for (top, ax), label, rank in zip(axes.T, [3, 8, 0], [0.25, 0.9, 0.95]):
    (alike,) = np.nonzero((labels == label) & (apart(angles % 180, 90) < 45))
    row = alike[doubt[alike].argsort()[int(rank * len(alike))]]
    top.imshow(pictures[row, 0], cmap="gray_r")
    top.set_title(f"A turned {label}", loc="center")
    top.set_axis_off()
    ax.fill_between(
        grid, d[row].pdf_grid(grid)[0], color=plots.MIXTURE, label="mixture"
    )
    marks = {"transform": ax.get_xaxis_transform(), "ms": 9}
    answer = guesses["least squares"][row] % 360
    ax.plot(answer, 0.84, "v", color=plots.MEAN, label="least squares", **marks)
    ax.plot(angles[row], 0.95, "v", color=plots.TRUTH, label="truth", **marks)
    ax.margins(y=0.3)
    ax.set(xlabel="angle (degrees)", xticks=[0, 180, 360], yticks=[], ylim=(0, None))
axes[1, 0].set_ylabel("density")
fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# **Figure 15.3.** A clear 3, and an 8 and a 0 that the network finds harder than most.
# We told it nothing about symmetry. It has learnt from the data to put a second peak
# half a turn from the first.
#
# Least squares has a measure of doubt too. By (15.1), the less probable answer has the
# probability $(1 - \text{length}) / 2$, where the length is that of the mean arrow. Can
# we believe either measure? For each network, we sort the pictures by doubt into five
# equal groups. In each group we count how often the answer really was more than 90°
# wrong.

# %% tags=["nbval-ignore-output"]
doubts = {"least squares": (1 - np.hypot(cos, sin).clip(max=1)) / 2}
doubts["mixture's mode"] = doubt
tables = {}
for name, values in doubts.items():
    pairs = np.column_stack([values, errors[name] > 90])[values.argsort()]
    tables[name] = np.array([group.mean(axis=0) for group in np.array_split(pairs, 5)])
    print(name)
    for label, shares in zip(["doubt", "wrong"], tables[name].T):
        print(f"  {label}", *(f"{share:4.0%}" for share in shares))
symmetric = np.isin(labels, [0, 1, 5, 8])
print(f"The mixture's doubt is {doubt[symmetric].mean():.0%} for 0, 1, 5 and 8", end="")
print(f", and {doubt[~symmetric].mean():.0%} for the rest")

# %% tags=["remove-cell"]
for table in tables.values():
    assert table[0, 1] < 0.04 and table[-1, 1] > 0.2, CHANGED
    assert abs(table[:, 0] - table[:, 1]).max() < 0.13, CHANGED
assert doubt[symmetric].mean() > 1.3 * doubt[~symmetric].mean(), CHANGED

# %% [markdown]
# Neither measure is exact, but both are useful warnings. The robot could act on the
# pictures with little doubt, and take a second look at the others. The mixture's doubt
# is higher for the digits 0, 1, 5 and 8 than for the rest, as Figure 15.1 led us to
# expect.
#
# So here a mean can give the warning, but only because we knew that the two answers are
# half a turn apart, and could derive (15.1). The length of an arrow cannot distinguish
# two sharp peaks from four, or from one broad peak. The mixture needed no such
# knowledge. It shows how many answers there are, and where each one is.
#
# ## A road that forks
#
# Now we return to the car, and simulate some traffic. Each car drives east at its own
# steady speed. At the fork it turns left with probability 0.6, and otherwise right. The
# target $t_s$ is the car's **move** during second $s$. It has two entries, the
# distances travelled east and north, and each has Gaussian noise with a standard
# deviation of 0.05. Distances are in tens of metres.
#
# We watch each car for between 17 and 24 seconds, so the tracks have different lengths.
# To store them in one array, we **pad** the shorter tracks with NaN. We also keep a
# **mask**, an array that is true for the moves that we really saw.


# %%
def simulate(n, speed=None, start=0):
    speed = 0.6 + 0.4 * torch.rand(n) if speed is None else speed
    bearing = torch.where(torch.rand(n) < 0.6, 0.6, -0.6)  # radians
    place, moves = start + torch.zeros(n, 2), []
    for _ in range(24):
        heading = bearing * (place[:, 0] > 6)  # The fork is at 6.
        move = speed[:, None] * torch.stack([heading.cos(), heading.sin()], dim=1)
        moves.append(move + 0.05 * torch.randn(n, 2))
        place = place + moves[-1]
    return torch.stack(moves, dim=1)


mask = torch.arange(24) < torch.randint(17, 25, [n_cars, 1])
moves = simulate(n_cars).where(mask[..., None], torch.nan)
print("cars, seconds, coordinates:", *moves.shape)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Sixty grey tracks start together on the left, run east, and split at a fork into a bundle going north-east and a slightly smaller one going south-east. The tracks end at different distances."}}
fig, ax = plt.subplots(figsize=(5.6, 3.2))
ax.plot(*moves[:60].cumsum(dim=1).numpy().T, color=plots.DATA, lw=0.8, alpha=0.6)
ax.set(xlabel="east", ylabel="north")
plt.show()

# %% [markdown]
# **Figure 15.4.** Sixty of the tracks. Before the fork, nothing tells us which way a
# car will go. One move after the fork, we know.
#
# ### Least squares first
#
# A **recurrent network** reads a sequence one move at a time. It keeps a vector $h_s$
# that summarises the moves up to second $s$. It computes $h_s$ from $h_{s-1}$ and the
# new input, with the same weights at every second. We use the long short-term memory
# network, or LSTM, a kind that is designed to remember over long sequences. Its input
# at each second is the latest move and the place that the car has reached.
#
# Our first network reads five moves, and predicts the next twelve all at once, by least
# squares. We shall look at its answer in Figure 15.5.


# %%
class Recurrent(nn.Module):
    def __init__(self, head):
        super().__init__()
        self.body, self.head = nn.LSTM(4, 32, batch_first=True), head

    def forward(self, moves):
        place = moves.cumsum(dim=1) - torch.tensor([6, 0])  # measured from the fork
        h, _ = self.body(torch.cat([2 * moves, place / 2], dim=2))  # of a similar size
        return self.head(h)


def squares_loss():
    batch = moves[torch.randint(n_cars, [64])]
    return mse_loss(squares_network(batch[:, :5])[:, -1], batch[:, 5:17].flatten(1))


squares_network = Recurrent(nn.Linear(32, 12 * 2))
train(squares_network, squares_loss, rate=0.01, n_steps=n_steps // 2)

# %% [markdown]
# ### One move at a time
#
# We could put one mixture on all twelve moves at once, with a component for each route.
# But two forks in a row would make four routes, and ten forks would make 1,024. It is
# better to split the problem. The definition of a conditional density gives
# $p(t_1, t_2) = p(t_1) \, p(t_2 \mid t_1)$. In the same way, a third move multiplies
# this by $p(t_3 \mid t_1, t_2)$, and so on. The density of a track of $S$ moves is
# therefore
#
# $$
# p(t_1, \dots, t_S) = \prod_{s=1}^{S} p(t_s \mid t_{<s}) , \tag{15.2}
# $$
#
# where $t_{<s}$ stands for all the moves before second $s$. This is the **chain rule**
# of probability, and it holds for every distribution. A model that predicts each factor
# in turn is called **autoregressive**. Our only assumption is that each factor is a
# mixture, which the head can compute from the summary $h_{s-1}$.
#
# The loss is the negative logarithm of (15.2). The logarithm turns the product into a
# sum, and each term is the loss of a single mixture, which we already know:
#
# $$
# E = -\sum_s \ln p(t_s \mid t_{<s}) . \tag{15.3}
# $$
#
# Each term is conditioned on the moves that *really* came before. So in training we
# give the network the true track, and never its own predictions. This is known as
# **teacher forcing**. We take the first move as given. The inputs are then all the
# moves but the last, and the targets are all the moves but the first.
#
# ### Keeping the padding out of the loss
#
# The padding must add nothing to (15.3). It seems natural to compute every term, and to
# apply the mask afterwards. Let us try that on a tiny example, with one weight, one
# real target and one NaN.

# %%
weight, target = torch.ones(1, requires_grad=True), torch.tensor([3, torch.nan])
real = target.isfinite()
for name, given in [("left as NaN", target), ("set to 0", target.where(real, 0))]:
    loss = ((weight - given) ** 2)[real].sum()
    (gradient,) = torch.autograd.grad(loss, weight)
    print(f"Padding {name}: loss {loss.item()}, gradient {gradient.item()}")

# %% [markdown]
# With the NaN left in place, the loss is right but the gradient is NaN, and one step of
# training would ruin the weight. The reason is that back-propagation multiplies the
# derivative of the unwanted term by zero, and zero times NaN is NaN. So we must replace
# the padding *before* any arithmetic. When it is given a `mask`, `head.loss` does that
# for the targets. We must do it ourselves for the inputs. Zeros are safe, because the
# padding comes last and the network reads only forwards.
#
# By default, the head expects standardised targets. Here we give it a rough `centre`
# and `scale` for the moves instead, so that it can take them in their own units.


# %%
def track_loss():
    rows = torch.randint(n_cars, [32])
    z = track_network(moves[rows, :-1].nan_to_num())  # cars, seconds, outputs
    return track_head.loss(z, moves[rows, 1:], mask=mask[rows, 1:])


track_head = MixtureHead(32, n_components=3, n_targets=2, centre=[0.7, 0], scale=0.3)
track_network = Recurrent(track_head)
train(track_network, track_loss, rate=0.02)

# %% [markdown]
# If the padding is handled correctly, it makes no difference at all. To check, we
# compute (15.3) for ten tracks, one at a time and without their padding. The masked
# loss is an average over the real moves, so we multiply it by their number.

# %%
one_at_a_time = 0
for track, is_real in zip(moves[:10], mask):
    track = track[is_real]
    mixtures = track_head.to_distribution(track_network(track[None, :-1])[0])
    one_at_a_time -= mixtures.log_prob(track[1:]).sum()  # (15.3)

z = track_network(moves[:10, :-1].nan_to_num())
masked = track_head.loss(z, moves[:10, 1:], mask=mask[:10, 1:]) * mask[:10, 1:].sum()
print("The two losses agree:", torch.allclose(one_at_a_time, masked, rtol=1e-4))

# %% tags=["remove-cell"]
assert torch.allclose(one_at_a_time, masked, rtol=1e-4), CHANGED

# %% [markdown]
# ### Rolling forward
#
# Equation (15.2) also tells us how to draw a whole track. Draw the next move from its
# mixture, add it to the track as though it had happened, and repeat. This method is
# called *ancestral sampling*, and one track drawn in this way is a **roll-out**. We
# make a thousand roll-outs for one new car. For comparison, the simulator draws a
# thousand true futures for a car of the same speed. A car is *in the field* if it ends
# within 2.5 of the line midway between the roads.


# %%
def roll_out(track, choose):
    for _ in range(12):
        z = track_network(track)[:, -1]
        move = choose(track_head.to_distribution(z))
        track = torch.cat([track, move[:, None]], dim=1)
    return track.cumsum(dim=1).numpy()


seen = torch.tensor([0.8, 0]).repeat(1, 5, 1)  # five seconds at a speed of 0.8
futures = roll_out(seen.repeat(n_futures, 1, 1), lambda p: p.sample())
ahead = squares_network(seen)[:, -1].reshape(1, 12, 2)
by_squares = torch.cat([seen, ahead], dim=1).cumsum(dim=1).numpy()
truth = simulate(n_futures, torch.full([n_futures], 0.8))[:, :17].cumsum(dim=1).numpy()

# %% tags=["nbval-ignore-output"]
for name, tracks in [("truth", truth), ("roll-outs", futures)]:
    north = tracks[:, -1, 1]
    left, field = np.mean(north > 2.5), np.mean(abs(north) <= 2.5)
    print(f"{name}: {left:.0%} on the left road, {field:.1%} in the field", end=", ")
    print(f"{north.mean():.1f} north on average")
print(f"least squares: {by_squares[0, -1, 1]:.1f} north")

# %% tags=["remove-cell"]
north = futures[:, -1, 1]
assert abs(np.mean(north > 2.5) - 0.6) < 0.12, CHANGED
assert np.mean(abs(north) <= 2.5) < 0.04, CHANGED
assert np.mean(abs(truth[:, -1, 1]) <= 2.5) == 0, CHANGED
assert abs(by_squares[0, -1, 1] - truth[:, -1, 1].mean()) < 0.7, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels, each with five black dots for the seen track and grey true futures along both roads. On the left, one red line runs between the roads. On the right, blue sampled futures lie along both roads, over the grey."}}
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.6), sharey=True)
for ax in (left, right):
    ax.plot(*truth[:150, 4:].T, color=plots.DATA, lw=3, alpha=0.08)
    ax.plot(*by_squares[0, :5].T, "o", color=plots.TRUTH, ms=4, label="seen")
    ax.plot([], color=plots.DATA, lw=5, alpha=0.5, label="true futures")
    ax.set(xlabel="east")
left.plot(*by_squares[0, 4:].T, ".-", color=plots.MEAN)
right.plot(*futures[:30, 4:].T, color=plots.MIXTURE, lw=0.8)
left.set(title="Least squares", ylabel="north")
right.set(title="Thirty roll-outs")
left.legend(loc="upper left")
plt.show()

# %% [markdown]
# **Figure 15.5.** Least squares is near the mean of the futures, which crosses the
# field. Each roll-out chooses a road at the fork, and then stays on it.
#
# Why does a roll-out stay on its road? Each move that we draw becomes an input, and the
# network has learnt that a car which has turned left continues to the left. We can see
# this in the mixtures that it predicts before, at and after the fork.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three densities of the next move north. Before the fork there is one narrow peak at zero. At the fork there are two, at plus and minus 0.45, the positive one taller. One move after bearing left only the positive peak remains. Each follows its dashed true density."}}
from scipy.stats import norm

straight, veer = [0.8, 0], [0.8 * np.cos(0.6), 0.8 * np.sin(0.6)]
moments = {
    "Before the fork": ([straight] * 5, [0, 1, 0]),
    "At the fork": ([straight] * 8, [0.4, 0, 0.6]),
    "After one move left": ([straight] * 8 + [veer], [0, 0, 1]),
}
grid = np.linspace(-0.8, 0.8, 400)
peaks = norm.pdf(grid[:, None], [-veer[1], 0, veer[1]], 0.05)
next_north = {}
fig, axes = plt.subplots(1, 3, figsize=(7.2, 2.9), sharey=True)
for ax, (name, (past, chances)) in zip(axes, moments.items()):
    z = track_network(torch.tensor([past], dtype=torch.float32))[:, -1]
    next_north[name] = track_head.to_mixture(z).marginal(1)
    ax.plot(grid, next_north[name].pdf_grid(grid)[0], c=plots.MIXTURE, label="network")
    ax.plot(grid, peaks @ chances, "--", color=plots.TRUTH, lw=1.2, label="truth")
    ax.set(title=name, xlabel="next move north")
axes[0].set_ylabel("density")
fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
plt.show()

# %% [markdown]
# **Figure 15.6.** The mixture needs two peaks for only one second of the journey. That
# is enough to give the whole future its two branches.
#
# Would a separate forecast of the car's place at each second be just as good? To find
# out, we shuffle the places among the roll-outs, separately at each second. The
# distribution at any one second, which is called its **marginal** distribution, stays
# exactly the same. We lose only the dependence between one second and the next.

# %% tags=["remove-cell"]
before, at, after = next_north.values()
assert before.cdf(0.2) - before.cdf(-0.2) > 0.97, CHANGED
assert 0.25 < at.cdf(-0.2) < 0.55 and at.cdf(0.2) - at.cdf(-0.2) < 0.2, CHANGED
assert after.cdf(0.2) < 0.03, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels of distance north against time. On the left, eight roll-outs each follow one branch. On the right, eight shuffled tracks leap back and forth between the two branches."}}
rng = np.random.default_rng(seed)
shuffled = rng.permuted(futures[:, :, 1], axis=0)
fig, axes = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
for ax, tracks in zip(axes, [futures[:, :, 1], shuffled]):
    ax.plot(range(1, 18), tracks[:8].T, color=plots.MIXTURE, lw=1)
    ax.set(xlabel="second", xticks=[1, 5, 9, 13, 17])
axes[0].set(title="Roll-outs", ylabel="north")
axes[1].set(title="Each second drawn alone")
plt.show()

# %% [markdown]
# **Figure 15.7.** The two sets of tracks have the same marginal distributions, but on
# the right the cars jump from one road to the other. A question about the whole track
# needs the **joint** distribution. We met the same fault when we added independent days
# in [chapter 14](14_decisions.ipynb).
#
# ### Scoring whole futures
#
# To compare the methods, we watch 200 new cars for five seconds, and draw 40 futures
# for each. The target is the next twelve places, a vector of 24 numbers. The energy
# score (10.9) needs only draws, so it can also judge the shuffled tracks, and the single
# track of least squares. The simulator, which knows each car's speed, shows what is
# possible.

# %%
speeds = 0.6 + 0.4 * torch.rand(200)
cars = simulate(200, speeds)[:, :17]
starts = cars[:, :5].repeat(40, 1, 1)
true_moves = simulate(40 * 200, speeds.repeat(40), start=starts.sum(dim=1))[:, :12]
squares_moves = squares_network(starts)[:, -1].reshape(-1, 12, 2)

forecasts = {
    "simulator": torch.cat([starts, true_moves], dim=1).cumsum(dim=1).numpy(),
    "roll-outs": roll_out(starts, lambda p: p.sample()),
    "least squares": torch.cat([starts, squares_moves], dim=1).cumsum(dim=1).numpy(),
}
forecasts = {name: T.reshape(40, 200, 17, 2)[:, :, 5:] for name, T in forecasts.items()}
seconds = forecasts["roll-outs"].transpose(2, 0, 1, 3)
forecasts["each second alone"] = np.stack([rng.permutation(s) for s in seconds], axis=2)

# %% [markdown]
# Beside the score of the whole track, we score each second's place separately and take
# the average.


# %% tags=["nbval-ignore-output"]
def energy_score(T, t):
    T_prime = np.roll(T, 1, axis=0)  # Pair each draw with another.
    to_target, between = (np.linalg.norm(T - other, axis=-1) for other in (t, T_prime))
    return (to_target - between / 2).mean()  # (10.9)


places = cars.cumsum(dim=1).numpy()[:, 5:]
whole, single = {}, {}
for name, T in forecasts.items():
    whole[name] = energy_score(T.reshape(40, 200, 24), places.reshape(200, 24))
    single[name] = energy_score(T, places)
    print(f"{name:>17}: whole track {whole[name]:.2f}, one second {single[name]:.2f}")

# %% tags=["remove-cell"]
assert abs(whole["roll-outs"] / whole["simulator"] - 1) < 0.12, CHANGED
assert whole["least squares"] > 1.6 * whole["roll-outs"], CHANGED
assert whole["each second alone"] > 1.15 * whole["roll-outs"], CHANGED
assert abs(single["each second alone"] / single["roll-outs"] - 1) < 0.03, CHANGED

# %% [markdown]
# The roll-outs come close to the simulator, and least squares is far behind. Judged one
# second at a time, the shuffled tracks are as good as the roll-outs. Only the score of
# the whole track notices that they jump between the roads.
#
# Roll-outs have a weakness of their own. The network was trained only on real tracks,
# but in a roll-out it reads its own draws. One unlikely draw can give it an input
# unlike any that it trained on, and its later errors may then grow. This is called
# **exposure bias**. A low loss on single moves does not rule it out, so always score
# some long roll-outs too.
#
# ## Exercises
#
# ### Exercise 15.1: sideways (easy)
#
# A picture's angle is 0° or 170°, each with probability one half. Which angle does
# least squares on the arrow report, and how long is the arrow? What if the second
# answer is 190°?

# %% [markdown]
# #### Solution
#
# The average of two unit arrows lies midway between them, and its length is the cosine
# of half the angle between them. So it points to 85°, with a length of
# $\cos 85° = 0.087$. An angle of 190° is the same as −170°, so that arrow points to
# −85°, or 275°. A change of 20° in one answer has almost reversed the reported angle,
# which is 85° from both answers each time. The short length warns us not to trust it.

# %%
arrows = np.exp(1j * np.radians([[0, 170], [0, 190]])).mean(axis=1)  # cos + i sin
for arrow in arrows:
    print(f"direction {np.angle(arrow, deg=True) % 360:.0f}°, length {abs(arrow):.3f}")

# %% tags=["remove-cell"]
assert np.allclose(np.angle(arrows, deg=True) % 360, [85, 275]), CHANGED
assert np.allclose(abs(arrows), 0.087, atol=5e-4), CHANGED

# %% [markdown]
# ### Exercise 15.2: a perfect 0 (medium)
#
# A handwritten 0 is slightly asymmetric, which gives the network a clue to its angle.
# Average each held-out 0 with a copy turned by 180°, so that it is exactly symmetric.
# What is the true probability that the mode is upside down now? Does the network's
# doubt agree?

# %% [markdown]
# #### Solution
#
# The pictures at $\theta$ and at $\theta + 180°$ are now identical, so any model is
# wrong half of the time. The network's doubt rises, but it stays below a half. It was
# not trained on such pictures, so it still relies on small details that no longer say
# anything about the angle. A mixture describes the ambiguity in its training data. It
# promises nothing for other inputs ([chapter 9](09_when_training_fails.ipynb)).

# %% tags=["nbval-ignore-output"]
zeros, degrees = upright[rows[labels == 0]], torch.tensor(angles[labels == 0])
perfect = turn((zeros + zeros.flip([2, 3])) / 2, degrees)
p = angle_head.to_mixture(angle_network(perfect))
new_doubt = np.mean(apart(p.sample(400, seed), p.mode()) > 90)
old_doubt = doubt[labels == 0].mean()
print(f"Doubt: {old_doubt:.0%} as written, {new_doubt:.0%} when symmetric")

# %% tags=["remove-cell"]
half_turned = turn((zeros + zeros.flip([2, 3])) / 2, degrees + 180)
assert torch.allclose(perfect, half_turned, atol=1e-4), CHANGED
assert old_doubt < new_doubt < 0.49, CHANGED

# %% [markdown]
# ### Exercise 15.3: feed back the mean (medium)
#
# A network trained by least squares on single moves can be rolled forward too. Imitate
# it, by always choosing the mixture's mean. Does that give the mean of the futures?

# %% [markdown]
# #### Solution
#
# No. At the fork the network makes the mean move, a little to the left, which no real
# car makes there. Its next input is therefore unlike its training tracks, and nothing
# makes the rest of the track follow the mean. In general, a function of a mean is not
# the mean of the function. To find the mean of the futures, make many roll-outs and
# average them.

# %% tags=["nbval-ignore-output"]
fed_back = roll_out(seen, lambda p: p.mean)
print(f"Feeding back the mean ends {fed_back[0, -1, 1]:.1f} north")
print(f"The mean of the roll-outs ends {futures[:, -1, 1].mean():.1f} north")

# %% tags=["remove-cell"]
assert abs(fed_back[0, -1, 1] - futures[:, -1, 1].mean()) > 1, CHANGED

# %% [markdown]
# ### Exercise 15.4: how low can the loss go? (hard)
#
# An *oracle* is a forecaster who knows the simulator and each car's speed, but not
# which way it will turn. Find its average loss for each move, over the 23 predicted
# moves of a full track. Compare it with the network's loss on new cars.

# %% [markdown]
# #### Solution
#
# Away from the fork the oracle predicts one Gaussian, with $\sigma = 0.05$. Its squared
# residual averages $\sigma^2$ in each of the two coordinates, so by (6.4) each
# coordinate costs $\frac12 + \ln \sigma + \frac12 \ln 2\pi$. At the fork the two peaks
# hardly overlap, so that move also costs $-\ln \alpha$, where $\alpha$ is the
# probability of the road taken. On average that is $-0.6 \ln 0.6 - 0.4 \ln 0.4 = 0.67$,
# and it is paid once in 23 moves.
#
# The network must do somewhat worse, since it has to work out the speed from noisy
# moves. Notice how little the fork adds to the average loss. A model could predict the
# fork badly and still have a low loss, which is another reason to look at roll-outs.

# %% tags=["nbval-ignore-output"]
fork = -0.6 * np.log(0.6) - 0.4 * np.log(0.4)
oracle = 1 + 2 * np.log(0.05) + np.log(2 * np.pi) + fork / 23
new = simulate(1000)
ours = track_head.loss(track_network(new[:, :-1]), new[:, 1:]).item()
print(f"Oracle {oracle:.2f}, network {ours:.2f}; the fork costs {fork / 23:.2f}")

# %% tags=["remove-cell"]
assert round(fork, 2) == 0.67 and oracle < ours < oracle + 0.3, CHANGED

# %% [markdown]
# ## Take-aways
#
# - Any network can predict a mixture. Keep the body, and change the head and the loss.
# - Least squares on a cosine and a sine respects the circle, but it still gives a mean.
#   A mixture shows each possible angle, with its probability.
# - By the chain rule, the loss of a sequence is the sum of the losses of its moves.
# - Replace padding before any arithmetic, and mask it out of the loss.
# - To draw a future, draw one move and feed it back. Feeding back the mean, or drawing
#   each second separately, gives tracks that no real car would follow.
# - Judge whole futures by a score of the whole track, such as the energy score.
#
# ## Quick questions
#
# **1.** Your network's loss is finite on the first batch of padded sequences, and NaN
# on the second. What do you look at first?
#
# <details class="answer"><summary>Answer</summary>
#
# Look at the padding. If a NaN was masked only after the arithmetic, then the first
# gradient was NaN, and the first step made the weights NaN too.
#
# </details>
#
# **2.** A road forks ten times, one fork after another. How many components does the
# autoregressive model need?
#
# <details class="answer"><summary>Answer</summary>
#
# It needs about as many as for one fork. Each move has at most two answers, and the
# 1,024 routes come from the product in (15.2).
#
# </details>
#
# **3.** You want the angle of a square tile with no markings. How many peaks should the
# mixture have, and what is the mean arrow?
#
# <details class="answer"><summary>Answer</summary>
#
# It should have four peaks, a quarter of a turn apart. Their arrows cancel, so the mean
# arrow is zero. If you do not need to tell the four apart, use a period of 90°, which
# leaves one peak.
#
# </details>
#
# ## Further reading
#
# [Graves (2013)](bibliography.md) put a mixture on an LSTM, and rolled it forward to
# write by hand. [Ha and Schmidhuber (2018)](bibliography.md) used a mixture on an LSTM
# to simulate a video game, and trained a player inside the simulation.
# [Bengio and others (2015)](bibliography.md) treat exposure bias by feeding a network
# some of its own samples in training. For the angles of objects in photographs, with
# mixtures on a circle, see [Prokudin, Gehler and Nowozin (2018)](bibliography.md).

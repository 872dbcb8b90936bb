# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 0. A question with two answers
#
# It is 15 °C in New York. What is the date?
#
# May and October are both good guesses. Now give the same question to a regression
# model that has studied a year of the city's weather. It names a day in late July or
# thereabouts, though not one July hour in its data was that cold. A quite different
# model says the same.
#
# The models are not broken. They do exactly what we asked of them, and we asked for
# the wrong thing. This book is about what we asked for, why it is so often right, how
# to tell when it is wrong, and what to ask for instead.
#
# **In this chapter you will**
#
# - watch two ordinary models give an answer that is never true;
# - see that the answer is an average of two good ones;
# - read a better answer straight off the data;
# - learn how the book is laid out, and how to run it.

# %% tags=["parameters"]
seed = 0
test_share = 0.25

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from helpers import plots
from helpers.datasets import load_weather

plots.use_style()

# %% tags=["remove-cell"]
# Cells of asserts check the text against the results. The site leaves them out.
CHANGED = (
    "This result differs from what the text says. If you changed the seed, a size or "
    "the code, that is the likely cause. Compare the two, then run the cells below."
)

# %% [markdown]
# ## A year of weather
#
# Our table holds the hourly readings from New York's three airports in 2013 (see the
# [data credits](data.md)). We need two of its columns: the temperature in °C, and the
# day of the year, which counts from 1 on 1 January.

# %%
weather = load_weather()
print(f"{len(weather):,} readings on {weather['day'].nunique()} days")
weather[["airport", "day", "hour", "temperature"]].head(3).round(1)

# %% [markdown]
# Each **row** of a table is one example: here, one reading. The rows that a model
# learns from are its *training rows*, which other books call training examples.
#
# A model should be judged on rows that it has not seen, so we set some aside as *test
# rows*. The reading at two o'clock is nearly a copy of the one at three, and a model
# that had seen one would hardly be tested by the other. So we hold out whole days, a
# quarter of them.

# %%
from sklearn.model_selection import GroupShuffleSplit

splitter = GroupShuffleSplit(n_splits=1, test_size=test_share, random_state=seed)
train_rows, test_rows = next(splitter.split(weather, groups=weather["day"]))
train, test = weather.iloc[train_rows], weather.iloc[test_rows]

# %% [markdown]
# ## The easy direction
#
# Start with the question that people usually ask: given the date, how warm is it? We
# call what we are given the **input**, $x$, and what we want to know the **target**,
# $t$. A **regression model** is a function $f$ that turns an input into a guess at the
# target. Nearly always it is fitted by **least squares**: among the functions that the
# model can express, choose the one that makes
#
# $$
# \sum_{q=1}^{n} \bigl(f(x_q) - t_q\bigr)^2 \tag{0.1}
# $$
#
# smallest, where $q$ counts through the $n$ training rows.
#
# We use a regression tree, which cuts the input's range into a few pieces and predicts
# one number for each. [Chapter 3](03_regression_trees.ipynb) builds one from nothing.

# %%
from sklearn.tree import DecisionTreeRegressor

forward = DecisionTreeRegressor(max_leaf_nodes=12, random_state=seed)
forward.fit(train[["day"]], train["temperature"])
r2_forward = forward.score(test[["day"]], test["temperature"])
print(f"R² on held-out days: {r2_forward:.2f}")

# %% tags=["remove-cell"]
assert 0.7 < r2_forward < 0.9, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "Temperature against date for one year. The grey readings form an arch, cold in January, hot in July and cold again in December. A green staircase runs through the middle of the arch."}}
month_starts = pd.date_range("2013-01-01", periods=12, freq="MS")
months = {
    "ticks": month_starts.day_of_year[::2],
    "labels": month_starts.strftime("%b")[::2],
}
days = pd.DataFrame({"day": np.arange(1, 366)})

ax = plots.plot_data(train["day"], train["temperature"], s=3, alpha=0.2)
ax.step(days["day"], forward.predict(days), color=plots.TREE, where="mid", label="tree")
ax.set(xlabel="date", ylabel="temperature (°C)")
ax.set_xticks(**months)
ax.legend(loc="upper left")
plt.show()

# %% [markdown]
# **Figure 0.1.** From date to temperature. On any one date the readings form a single
# clump, and the tree's prediction lies in it or near it.
#
# This works. The score $R^2$ is the share of the target's variance that the model
# accounts for: here well over two thirds, on days that the model never saw. What is
# left is the difference between night and day, and between one week's weather and the
# next, which the date cannot tell us.
#
# ## The same table, turned around
#
# Now swap the columns, so that the temperature is the input and the day is the target.
# In case trees should be to blame for what follows, we also fit a small **neural
# network**: a smooth curve with many adjustable numbers, which are again chosen to
# minimise (0.1). The [primer](primer_neural_networks.ipynb) builds one in a few lines.

# %%
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

tree = DecisionTreeRegressor(max_leaf_nodes=12, random_state=seed)
layers = MLPRegressor(hidden_layer_sizes=(20,), activation="tanh", random_state=seed)
network = TransformedTargetRegressor(
    make_pipeline(StandardScaler(), layers), transformer=StandardScaler()
)
for model in (tree, network):
    model.fit(train[["temperature"]], train["day"])

# %% [markdown]
# The two scalers are there because a network trains best on numbers near zero. Now we
# can put the opening question to both models.


# %% tags=["nbval-ignore-output"]
def as_date(day):
    return pd.Timestamp("2012-12-31") + pd.to_timedelta(np.round(day), unit="D")


mild = pd.DataFrame({"temperature": [15.0]})
answers = {}
for name, model in [("tree", tree), ("network", network)]:
    answers[name] = as_date(model.predict(mild)[0])
    print(f"At 15 °C the {name} says {answers[name]:%d %B}")

# %% tags=["remove-cell"]
assert all(date.month in (7, 8) for date in answers.values()), CHANGED

# %% [markdown]
# High summer. How cold did it ever get in July?

# %%
month = as_date(weather["day"]).dt.month
coldest_in_july = weather["temperature"][month == 7].min()
print(f"The coldest July reading was {coldest_in_july:.1f} °C")

# %% tags=["remove-cell"]
assert coldest_in_july > 17, CHANGED

# %% [markdown]
# So the answer is not a near miss, like a forecast that is two degrees out. It is a
# time of year at which the thing we observed did not happen.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Date against temperature. The grey readings form a horseshoe that opens to the left, with a spring arm below and an autumn arm above. The tree's staircase and the network's curve both run through the empty space between the arms."}}
degrees = pd.DataFrame({"temperature": np.linspace(-10, 37, 300)})

ax = plots.plot_data(train["temperature"], train["day"], s=3, alpha=0.2)
ax.plot(degrees, tree.predict(degrees), color=plots.TREE, label="tree")
ax.plot(degrees, network.predict(degrees), color=plots.MEAN, label="network")
ax.axvline(15, color=plots.TRUTH, lw=1, ls=":")
ax.set(xlabel="temperature (°C)", ylabel="date")
ax.set_yticks(**months)
ax.legend(loc="upper right")
plt.show()

# %% [markdown]
# **Figure 0.2.** From temperature to date: Figure 0.1 with its axes swapped. The dotted
# line at 15 °C meets the data twice, once in spring and once in autumn. Both models
# pass through the gap between.
#
# The arch has become a horseshoe, whose arms join only in the hottest weather. A milder
# temperature belongs to two seasons, and a function can return only one date.
#
# ## Where the answer came from
#
# Why July, of all the dates that the models might have chosen? Collect every reading
# within a degree of 15 °C, and take the plain average of their days.

# %%
near_15 = weather["day"][weather["temperature"].between(14, 16)]
average_day = near_15.mean()
within_a_month = (abs(near_15 - average_day) <= 30).mean()
print(f"{len(near_15):,} readings, whose average date is {as_date(average_day):%d %B}")
print(f"{within_a_month:.1%} of them lie within 30 days of that date")

# %% tags=["remove-cell"]
assert as_date(average_day).month == 7 and as_date(average_day).day > 20, CHANGED
assert within_a_month < 0.01, CHANGED

# %% tags=["hide-input"] mystnb={"image": {"alt": "A histogram of the dates of readings near 15 degrees. One hill covers April to early June, and another covers September to November. A vertical line marks their average, in late July, where there are no bars."}}
fig, ax = plt.subplots(figsize=(6.4, 3.2))
ax.hist(near_15, bins=np.arange(0, 379, 14), color=plots.DATA, edgecolor="white")
ax.axvline(average_day, color=plots.MEAN, label="average")
ax.set(xlabel="date", ylabel="readings between 14 and 16 °C")
ax.set_xticks(**months)
ax.legend(loc="upper left")
plt.show()

# %% [markdown]
# **Figure 0.3.** When it was about 15 °C. The average is the point at which the
# histogram would balance, and nothing requires there to be any data at that point.
#
# That is the models' answer, near enough, and we found it with no model at all. Least
# squares pushes *any* flexible model towards the average of the targets that go with
# each input, which is called the **conditional mean**.
# [Chapter 1](01_conditional_mean.ipynb) proves this. It follows that a deeper tree, a
# bigger network or ten more years of weather would not help. They would find late July
# more precisely.
#
# In the easy direction the conditional mean served us well, because the temperatures on
# one date have a single peak, and their average lies near it. A peak is called a
# **mode**, and such a distribution is **unimodal**. Here there are two modes, so the
# distribution is **multimodal**, and almost no reading lies near its average.
#
# You might suspect the calendar, which wraps around: December is next to January,
# though their day numbers are far apart. That does add to the trouble in cold weather,
# and [chapter 13](13_counts_zeros_and_angles.ipynb) deals with it. But May and October
# are different seasons however we number the days (Exercise 0.3).
#
# ## A better kind of answer
#
# Asked the opening question, a New Yorker would say "probably May or October, and
# certainly not July". That says how likely *each* date is. We write it $p(t \mid x)$,
# read "the density of $t$ given $x$", and call it the **conditional distribution**.
#
# Figure 0.3 is a rough picture of it for one temperature. To get the whole thing, make
# such a histogram for every temperature, and scale each to have an area of 1.

# %%
degree_edges, day_edges = np.arange(-10, 37, 2), np.linspace(0, 365, 27)
counts, _, _ = np.histogram2d(
    weather["temperature"], weather["day"], bins=[degree_edges, day_edges]
)
density = counts / counts.sum(axis=1, keepdims=True) / np.diff(day_edges)

# %% tags=["remove-cell"]
assert np.allclose(density @ np.diff(day_edges), 1), CHANGED


# %% tags=["hide-input"] mystnb={"image": {"alt": "A grid of blue cells with temperature across and date up. Dark cells form two bands that start in January and December on the cold side and meet in July on the hot side. The network's curve runs through the white space between the bands."}}
def middles(edges):
    return (edges[:-1] + edges[1:]) / 2


ax = plots.plot_density(middles(degree_edges), middles(day_edges), density)
ax.plot(degrees, network.predict(degrees), color=plots.MEAN, label="network")
ax.set(xlabel="temperature (°C)", ylabel="date", xlim=(-10, 36))
ax.set_yticks(**months)
ax.legend(loc="upper right")
plt.show()

# %% [markdown]
# **Figure 0.4.** The conditional distribution, found by counting. Each column is a
# histogram seen from above, darker where dates are more likely. The least-squares curve
# aims at one number from each column, its average, and loses the rest. At the far left,
# where readings are few, it misses even that.
#
# This picture says which date is the most likely, how sure we can be, and which dates
# we can rule out. And we can always average a column to get the curve back.
#
# Is it a better prediction? Let us play a game on the held-out days. A player sees the
# temperature and names a month, and scores if the month is right. One player names the
# month of the tree's prediction. The other names the month that was most common at that
# temperature among the training rows.


# %%
def month_of(day):
    return pd.DatetimeIndex(as_date(day)).month.to_numpy()


def band(rows):
    return (rows["temperature"].clip(-6, 32) // 2).to_numpy()


commonest = pd.crosstab(band(train), month_of(train["day"])).idxmax(axis=1)
guesses = {
    "month of the mean": month_of(tree.predict(test[["temperature"]])),
    "most likely month": commonest[band(test)].to_numpy(),
}
right = {name: guess == month_of(test["day"]) for name, guess in guesses.items()}
for name, hits in right.items():
    print(f"{name}: right {hits.mean():.0%} of the time")

# %% tags=["remove-cell"]
assert right["most likely month"].mean() > 1.5 * right["month of the mean"].mean(), (
    CHANGED
)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two bar charts of the share of right guesses in each true month. The month of the mean has a tall bar in high summer and next to nothing elsewhere. The most likely month has bars in most months of the year."}}
fig, axes = plt.subplots(2, figsize=(6.4, 4), sharex=True, sharey=True)
for ax, (name, hits), colour in zip(axes, right.items(), [plots.TREE, plots.MIXTURE]):
    by_month = 100 * pd.Series(hits).groupby(month_of(test["day"])).mean()
    ax.bar_label(ax.bar(by_month.index, by_month, color=colour), fmt="%.0f", size=10)
    ax.set(title=f"{name.capitalize()}: {hits.mean():.0%} right", ylabel="% right")
    ax.margins(y=0.2)
ax.set_xticks(range(1, 13), month_starts.strftime("%b"))
ax.set_xlabel("true month")
plt.show()

# %% [markdown]
# **Figure 0.5.** How often each player is right on held-out days. The mean keeps to the
# middle of the year, so it hardly scores outside summer. The most likely month scores
# in all four seasons.
#
# A thermometer is a poor calendar, but the player who looks at the distribution wins
# clearly.

# %% tags=["remove-cell"]
seasons = month_of(test["day"]) % 12 // 3
assert right["month of the mean"][seasons != 2].mean() < 0.03, CHANGED
assert set(seasons[right["most likely month"]]) == {0, 1, 2, 3}, CHANGED

# %% [markdown]
# Counting worked because we have one input and tens of thousands of rows. With ten
# inputs, each cut into twenty bands, there would be $20^{10}$ columns to fill, and
# nearly all would be empty. We need something that does for distributions what a
# regression model does for averages: learns a smooth rule from a modest table. That is
# the **mixture density network** of [Bishop (1994)](bibliography.md). It is an ordinary
# network whose outputs, in place of one guess, describe several peaks: where each one
# is, how wide it is, and how much it counts. Throughout the book, the **width** of a
# peak means its standard deviation, the typical distance of its values from its centre.
#
# Questions of this kind are common. A robot can reach one point with its elbow up or
# down. A car at a junction will turn left or right, and the average of the two is the
# kerb.
#
# ## How to read this book
#
# One argument runs through the chapters.
#
# | Chapters | What they show |
# | --- | --- |
# | [1](01_conditional_mean.ipynb) and [2](02_inverse_problems.ipynb) | Least squares finds the conditional mean, and on inverse problems the mean fails. |
# | [3](03_regression_trees.ipynb) and [4](04_tree_regressors.ipynb) | Trees, forests and boosting are good ways to find that mean, and fail in the same place. |
# | [5](05_mixture_density_networks.ipynb) to [8](08_robot_arm.ipynb) | A mixture density network predicts the distribution. We derive it, train it by hand, return to New York, and steer a robot arm. |
# | [9](09_when_training_fails.ipynb) and [10](10_judging_distributions.ipynb) | How training goes wrong, and how to judge a predicted distribution. |
# | [11](11_distributional_trees.ipynb) and [12](12_your_data.ipynb) | Trees can predict distributions too. Then we take one real table through to a decision. |
# | [13](13_counts_zeros_and_angles.ipynb) to [17](17_few_rows.ipynb) | Targets that are not plain numbers, decisions, sequences and images, other ways to predict a distribution, and tables with few rows. |
#
# You need derivatives and integrals, and you should have fitted a model with
# scikit-learn. If probability densities are new to you, read the
# [primer on probability](primer_probability.ipynb) next. The [notation](notation.md) and the
# [glossary](glossary.md) are there for looking things up.
#
# Each idea is first written out in the page, in a few lines of NumPy. The package
# `helpers` holds a faster and more careful version for your own work (see its
# [reference](api.md)). In the figures, grey is always data, black the truth, vermilion
# the mean, green a tree, and blue a predicted distribution.
#
# A figure marked **Try it** is live in the web edition. Drag its handles, or reach them
# with Tab and move them with the arrow keys; Shift takes larger steps. In a notebook, run
# the cell below its picture.
#
# ## How to run it
#
# Every chapter is a Jupyter notebook that runs alone, in about a minute. You can open
# it in Colab or Binder, download it, or install the whole book.
# [How do I…](how_do_i.md#run-a-chapter) gives the steps for each, on Windows too.
#
# The first code cell of each chapter holds its random seed and its sizes. Change them
# and run again. With another seed the numbers will move, and the conclusions should
# not. With far fewer rows, a claim may stop being true. In Binder and in the
# repository, folded cells test the text's claims against the results. If one fails it
# says so, and you can carry on from the next cell.
#
# ## Exercises
#
# ### Exercise 0.1: the best single guess (easy)
#
# Suppose that 15 °C occurs only on day 130 (10 May) and day 290 (17 October), equally
# often. You must name one day, $f$. Find the $f$ with the least average squared error.
# Compare its error with that of always answering day 130. How often is each guess right?

# %% [markdown]
# #### Solution
#
# The average squared error is $\frac12 (f - 130)^2 + \frac12 (f - 290)^2$. Its
# derivative is $(f - 130) + (f - 290)$, which is zero at $f = 210$: 29 July. That guess
# is always 80 days out, for an error of $80^2 = 6400$. Day 130 is exactly right half of
# the time and 160 days out otherwise, for an error of $\frac12 \cdot 160^2 = 12800$. So
# squared error much prefers the guess that is never right.

# %%
f = np.arange(1, 366)
error = 0.5 * (f - 130) ** 2 + 0.5 * (f - 290) ** 2
print(f"Best day: {f[error.argmin()]}, with error {error.min():.0f}")

# %% tags=["remove-cell"]
assert f[error.argmin()] == 210, CHANGED
assert error.min() == 6400, CHANGED
assert error[f == 130] == 12800, CHANGED

# %% [markdown]
# ### Exercise 0.2: where the mean is fine (easy)
#
# For readings within a degree of 0, 10, 20 and 30 °C, compute the average day and the
# share of the readings that lie within 30 days of it. Predict the pattern from
# Figure 0.2 before you run anything.

# %% [markdown]
# #### Solution
#
# The share should be near zero while the arms of the horseshoe are far apart, and
# should rise as they join. At 30 °C there is one season, and the mean is a fair answer.
# A model's output does not say which case you are in.

# %%
share = {}
for degree in (0, 10, 20, 30):
    found = weather["day"][abs(weather["temperature"] - degree) <= 1]
    share[degree] = (abs(found - found.mean()) <= 30).mean()
    print(f"{degree:2} °C: {as_date(found.mean()):%d %b}, {share[degree]:.0%} nearby")

# %% tags=["remove-cell"]
assert share[0] < 0.02 and share[10] < 0.02 and share[30] > 0.5, CHANGED

# %% [markdown]
# ### Exercise 0.3: start the year in July (medium)
#
# Number the days from 1 July (day 182), so that the winter is no longer cut in two.
# What is the average date at 15 °C now? And at 0 °C?

# %% [markdown]
# #### Solution
#
# At 0 °C the new numbering helps, because December and January were one peak that the
# calendar had split. At 15 °C there really are two peaks. Their average now falls on
# the other side of the year, in the depth of winter, and is as poor an answer as before.

# %%
from_july = (weather["day"] - 182) % 365
for degree in (0, 15):
    found = from_july[abs(weather["temperature"] - degree) <= 1]
    date = as_date((found.mean() + 182) % 365)
    share[degree] = (abs(found - found.mean()) <= 30).mean()
    print(f"{degree:2} °C: {date:%d %b}, {share[degree]:.0%} nearby")

# %% tags=["remove-cell"]
assert share[0] > 0.3 and share[15] < 0.1 and date.month in (1, 2), CHANGED

# %% [markdown]
# ## Take-aways
#
# - A model fitted by least squares aims at the average of the targets that go with each
#   input: the conditional mean.
# - When those targets have one peak and lie evenly about it, the mean is a typical
#   value. A long tail pulls it away from the peak, and between several peaks it can be
#   a value that never occurs.
# - That is a fault of the question, so no better model of the mean can mend it.
# - The conditional distribution $p(t \mid x)$ keeps every answer, with its probability.
#   Learning it from data is the subject of this book.
#
# [Chapter 1](01_conditional_mean.ipynb) proves the first of these claims. **On the
# one-hour tour,** go straight to [chapter 2](02_inverse_problems.ipynb).
#
# ## Quick questions
#
# **1.** Would a hundred years of readings move the answer at 15 °C out of summer?
#
# <details class="answer"><summary>Answer</summary>
#
# No. More rows give a better estimate of the same average.
#
# </details>
#
# **2.** Half of a shop's customers spend about 5 dollars, and half about 95. With no
# other input, what does least squares predict?
#
# <details class="answer"><summary>Answer</summary>
#
# About 50 dollars, which nobody spends.
#
# </details>
#
# **3.** Why did we hold out whole days, and not random rows?
#
# <details class="answer"><summary>Answer</summary>
#
# Readings an hour apart are near copies. A model could score well on one by remembering
# the other.
#
# </details>
#
# ## Further reading
#
# [Bishop (1994)](bibliography.md) is a short report that makes this book's main
# argument. [Bishop (2006)](bibliography.md) retells it in a few pages.

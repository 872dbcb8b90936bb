# %% [markdown]
# # Homework 1: best guesses
#
# After chapters 0 to 2. Squared error asks for the mean. Here you change the error in
# three ways, and find what it asks for instead.

# %%
import numpy as np
from numpy.testing import assert_allclose
from own_work import own_work
from scipy import optimize

# %% [markdown]
# ## A conditional mean, without bins
#
# To guess at the input $x_0$, give row $q$ the weight
# $w_q = \exp\bigl(-(x_q - x_0)^2 / 2h^2\bigr)$. Find the $f$ that makes
# $\sum_q w_q (f - t_q)^2$ least, and return it for each $x_0$ in `x_new`.
#
# Far from the data every weight underflows to zero, and your answer must still be
# right. What can you do to all the weights without changing $f$?


# %%
def local_mean(x, t, x_new, h):
    """x and t have shape (n,). The result has the shape of x_new, (k,)."""
    ### BEGIN SOLUTION
    log_w = -0.5 * ((x_new[:, None] - x) / h) ** 2
    w = np.exp(log_w - log_w.max(axis=1, keepdims=True))
    return w @ t / w.sum(axis=1)
    ### END SOLUTION


# %% task="local_mean" points=3
with own_work():
    x, t = np.array([0.0, 2.0]), np.array([10.0, 20.0])
    assert_allclose(local_mean(x, t, np.array([1.0, 500.0]), 1.0), [15, 20])
    ### BEGIN HIDDEN TESTS
    x, t = np.random.default_rng(1).normal(size=(2, 40))
    x_new = np.linspace(-2, 2, 5)
    for h in (0.3, 2.0):
        roots = np.exp(-((x_new[:, None] - x) ** 2) / (4 * h**2))
        expected = [np.polyfit(x, t, 0, w=root)[0] for root in roots]
        assert_allclose(local_mean(x, t, x_new, h), expected)
    ### END HIDDEN TESTS

# %% [markdown]
# ## An error in percent
#
# A miss of 10 matters more on a price of 20 than on a price of 2,000. For positive
# targets, derive the $f$ that makes $\sum_q \bigl((f - t_q) / t_q\bigr)^2$ least.


# %%
def best_relative_guess(t):
    """t has shape (n,). Return one number."""
    ### BEGIN SOLUTION
    return np.sum(1 / t) / np.sum(1 / t**2)
    ### END SOLUTION


# %% task="best_relative_guess" points=3
with own_work():
    assert_allclose(best_relative_guess(np.array([1.0, 2.0])), 1.2)
    ### BEGIN HIDDEN TESTS
    for t in np.random.default_rng(2).lognormal(3, 1, size=(3, 30)):
        expected = optimize.minimize_scalar(lambda f, t=t: np.sum((f / t - 1) ** 2)).x
        assert_allclose(best_relative_guess(t), expected, rtol=1e-5)
    ### END HIDDEN TESTS

# %% [markdown] task="best_relative_guess_in_words" points=2
# Does this guess lie above or below the mean? Say why, for any positive targets.
#
# **Model answer.** Below, unless the targets are all equal. Setting the derivative to
# zero gives $f = \sum_q w_q t_q / \sum_q w_q$, with $w_q = 1 / t_q^2$. This is a
# weighted mean in which the smaller a target is, the more it counts, so it is less than
# the plain mean.
#
# **Marks.** One for the weighted mean. One for concluding from the weights that it lies
# below.

# %% [markdown]
# ## A lopsided square
#
# Weight $(f - t_q)^2$ by `level` where the target is above the guess, and by
# `1 - level` elsewhere. The best guess is called an **expectile**. Set the derivative to
# zero, and you will find a weighted mean whose weights depend on $f$. Solve for $f$, to
# six digits or better.


# %%
def expectile(t, level):
    """t has shape (n,), and 0 < level < 1. Return one number."""

    ### BEGIN SOLUTION
    def slope(f):
        return np.sum(np.where(t > f, level, 1 - level) * (f - t))

    return optimize.brentq(slope, t.min() - 1, t.max() + 1)
    ### END SOLUTION


# %% task="expectile" points=4
with own_work():
    assert_allclose(expectile(np.array([0.0, 10.0]), 0.8), 8, rtol=1e-5)
    ### BEGIN HIDDEN TESTS
    t = np.random.default_rng(3).gamma(2, 5, size=60)
    for level in (0.05, 0.5, 0.9):
        guess = expectile(t, level)
        above, below = np.maximum(t - guess, 0), np.maximum(guess - t, 0)
        assert_allclose(level * above.sum(), (1 - level) * below.sum(), rtol=1e-4)
    ### END HIDDEN TESTS

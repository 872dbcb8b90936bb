# %% [markdown]
# # Homework 2: trees
#
# After chapters 3 and 4. You will write one missing piece each of a tree, a forest and
# a booster.

# %%
import numpy as np
from numpy.testing import assert_allclose
from own_work import own_work

# %% [markdown]
# ## A split of weighted rows
#
# Row $q$ counts $w_q > 0$ times, where $w_q$ need not be whole. Each side of a split
# predicts the number that makes its own $\sum_q w_q (f - t_q)^2$ least. Return the
# threshold with the least total error. It lies halfway between two neighbouring values
# of `x`, which is not sorted and may hold ties.


# %%
def weighted_split(x, t, w):
    """x, t and w have shape (n,). Return one number."""
    ### BEGIN SOLUTION
    order = np.argsort(x)
    x, weight, total = x[order], np.cumsum(w[order]), np.cumsum((w * t)[order])
    left = total[:-1] ** 2 / weight[:-1]
    right = (total[-1] - total[:-1]) ** 2 / (weight[-1] - weight[:-1])
    best = np.argmax(np.where(np.diff(x) > 0, left + right, -np.inf))
    return (x[best] + x[best + 1]) / 2
    ### END SOLUTION


# %% task="weighted_split" points=4
with own_work():
    x, t = np.array([1.0, 2.0, 3.0]), np.array([0.0, 4.0, 10.0])
    assert_allclose(weighted_split(x, t, np.array([1.0, 1.0, 1.0])), 2.5)
    assert_allclose(weighted_split(x, t, np.array([9.0, 9.0, 0.5])), 1.5)
    ### BEGIN HIDDEN TESTS
    rng = np.random.default_rng(1)
    for _ in range(10):
        x = rng.permutation(np.arange(30.0) // 3)
        t, w = rng.normal(size=30), rng.lognormal(size=30)
        errors = [
            sum(
                w[side] @ (t[side] - np.average(t[side], weights=w[side])) ** 2
                for side in (x < cut, x > cut)
            )
            for cut in np.arange(9) + 0.5
        ]
        assert_allclose(weighted_split(x, t, w), np.argmin(errors) + 0.5)
    ### END HIDDEN TESTS

# %% [markdown]
# ## How much do the trees disagree?
#
# `predictions[b, q]` is tree $b$'s prediction for training row $q$, and `samples[b]`
# lists the rows, with repeats, that tree $b$ was grown on. For each row, return the mean
# and the variance of the predictions of the trees that never saw it. The variance divides
# by the number of those trees. A row that every tree saw gets `nan` for both.


# %%
def out_of_bag(predictions, samples):
    """Both have shape (n_trees, n). Return (mean, variance), each of shape (n,)."""
    ### BEGIN SOLUTION
    seen = np.zeros(predictions.shape, bool)
    np.put_along_axis(seen, samples, True, axis=1)
    unseen = np.ma.array(predictions, mask=seen)
    return unseen.mean(axis=0).filled(np.nan), unseen.var(axis=0).filled(np.nan)
    ### END SOLUTION


# %% task="out_of_bag" points=3
with own_work():
    predictions = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 7.0]])
    found = out_of_bag(predictions, np.array([[0, 0, 0], [0, 1, 1]]))
    assert_allclose(found, [[np.nan, 2, 5], [np.nan, 0, 4]])
    ### BEGIN HIDDEN TESTS
    rng = np.random.default_rng(2)
    predictions, samples = rng.normal(size=(6, 40)), rng.integers(40, size=(6, 40))
    for q, found in enumerate(np.transpose(out_of_bag(predictions, samples))):
        kept = [predictions[b, q] for b in range(6) if q not in samples[b]] or [np.nan]
        assert_allclose(found, [np.mean(kept), np.var(kept)], atol=1e-9)
    ### END HIDDEN TESTS

# %% [markdown] task="out_of_bag_in_words" points=2
# A forest has large leaves, and a great many rows with noisy targets. Would two standard
# deviations of its trees' predictions, either side of their mean, hold 95% of new
# targets?
#
# **Model answer.** No, far fewer. Each tree predicts the mean of a leaf, so the trees'
# variance measures doubt about the conditional mean. It is small when a leaf has many
# rows. A new target also varies about that mean, by noise that no number of rows
# removes.
#
# **Marks.** One for saying that the trees disagree about the mean. One for the noise
# that is left out.

# %% [markdown]
# ## Boosting a count
#
# A booster for counts keeps $F_q$, the logarithm of its prediction for row $q$. The
# row's loss is $e^{F_q} - t_q F_q$. The next tree adds one number $v$ to $F_q$ for all
# the rows in a leaf. Derive the $v$ that makes the leaf's total loss least, and return it
# for each leaf. You may assume that every leaf holds a count above zero.


# %%
def leaf_values(t, F, leaf):
    """All have shape (n,), and leaf holds 0, 1, ..., L - 1. Return shape (L,)."""
    ### BEGIN SOLUTION
    return np.log(np.bincount(leaf, t) / np.bincount(leaf, np.exp(F)))
    ### END SOLUTION


# %% task="leaf_values" points=3
with own_work():
    found = leaf_values(np.array([1.0, 3.0, 1.0]), np.zeros(3), np.array([0, 0, 1]))
    assert_allclose(found, [np.log(2), 0], atol=1e-6)
    ### BEGIN HIDDEN TESTS
    rng = np.random.default_rng(3)
    t, F, leaf = rng.poisson(3, 50) * 1.0, rng.normal(size=50), rng.integers(4, size=50)
    slopes = np.exp(F + np.asarray(leaf_values(t, F, leaf))[leaf]) - t
    assert_allclose([slopes[leaf == k].sum() for k in range(4)], 0, atol=1e-4)
    ### END HIDDEN TESTS

# %% [markdown]
# # Homework 6: judging any model
#
# After chapter 10. Some models give no density, but only samples or an interval.
# You will score both kinds, and repair an interval that covers too little.

# %%
import numpy as np
from numpy.testing import assert_allclose
from own_work import own_work

# %% [markdown]
# ## The interval score
#
# A central interval from $L$ to $U$ claims to hold the target with probability `level`.
# Its score is its length, plus $2 / (1 - \text{level})$ times the distance by which the
# target lies outside it. Return each row's score.


# %%
def interval_score(low, high, t, level):
    """low, high and t have shape (n,), and so has the result."""
    ### BEGIN SOLUTION
    return high - low + 2 / (1 - level) * np.abs(t - np.clip(t, low, high))
    ### END SOLUTION


# %% task="interval_score" points=2
with own_work():
    found = interval_score(np.zeros(2), np.full(2, 2.0), np.array([1.0, 3.0]), 0.9)
    assert_allclose(found, [2, 22])
    ### BEGIN HIDDEN TESTS
    low, high, t = np.random.default_rng(1).normal([[-1], [1], [0]], 0.4, (3, 50))
    t = 4 * t
    # It is the sum of two quantile losses, rescaled.
    ends = [(t - end) * (q - (t < end)) for end, q in [(low, 0.1), (high, 0.9)]]
    assert_allclose(interval_score(low, high, t, 0.8), 10 * np.sum(ends, axis=0))
    ### END HIDDEN TESTS

# %% [markdown] task="interval_score_in_words" points=4
# Show that the expected score is least when $L$ and $U$ are the true quantiles. The
# target has a continuous CDF, $F$.
#
# **Model answer.** Write $a = (1 - \text{level}) / 2$. The score is
# $U - L + \max(L - t, 0) / a + \max(t - U, 0) / a$, so each end can be chosen alone.
# Raising $L$ raises the penalty only where $t < L$, so the expected score has the slope
# $-1 + F(L) / a$ in $L$. In the same way its slope in $U$ is $1 - (1 - F(U)) / a$. These
# vanish at $F(L) = a$ and $F(U) = 1 - a$. Neither slope ever falls, so that is the
# minimum.
#
# **Marks.** One for separating the ends, one for each slope and its zero, and one for
# showing that it is a minimum.

# %% [markdown]
# ## The CRPS of a sample
#
# Treat $K$ samples $s_k$ as a distribution with probability $1/K$ on each. Its CRPS is
#
# $$
# \frac1K \sum_k |s_k - t| - \frac{1}{2K^2} \sum_k \sum_l |s_k - s_l|.
# $$
#
# The test has a million samples, so you cannot form every pair. Sort them, and count how
# often each is the larger of a pair.


# %%
def sample_crps(samples, t):
    """samples has shape (K,), and t is a number. Return one number."""
    ### BEGIN SOLUTION
    K = len(samples)
    larger_minus_smaller = 2 * np.arange(K) - (K - 1)
    return np.abs(samples - t).mean() - larger_minus_smaller @ np.sort(samples) / K**2
    ### END SOLUTION


# %% task="sample_crps" points=4
with own_work():
    assert_allclose(sample_crps(np.array([2.0, 0.0]), 1.0), 0.5)
    samples = np.random.default_rng(2).normal(size=10**6)
    assert_allclose(sample_crps(samples, 0.0), 0.2337, atol=0.002)
    ### BEGIN HIDDEN TESTS
    for samples in np.random.default_rng(3).poisson(4, size=(3, 25)) * 1.0:
        pairs = np.abs(samples[:, None] - samples).mean()
        expected = np.abs(samples - 2.5).mean() - pairs / 2
        assert_allclose(sample_crps(samples, 2.5), expected)
    ### END HIDDEN TESTS

# %% [markdown]
# ## A conformal margin for each end
#
# One margin for both ends of an interval limits how often it misses, but all the misses
# may fall on one side. Give each end its own margin, by which it moves outwards. From
# $n$ calibration rows, return the least margins with which a new, exchangeable row falls
# below the interval with probability at most `too_low`, and above it with probability at
# most `too_high`. Use chapter 10's argument from ranks. A margin is negative if its end
# is too far out, and infinite if there are too few rows to promise anything.


# %%
def conformal_margins(low, high, t, too_low, too_high):
    """low, high and t have shape (n,). Return (lower margin, upper margin)."""

    ### BEGIN SOLUTION
    def margin(needed, share):
        rank = int(np.ceil((len(t) + 1) * (1 - share)))
        return np.append(np.sort(needed), np.inf)[rank - 1]

    return margin(low - t, too_low), margin(t - high, too_high)
    ### END SOLUTION


# %% task="conformal_margins" points=4
with own_work():
    rows = np.zeros(4), np.full(4, 2.0), np.array([1.0, -3.0, 2.5, 7.0])
    assert_allclose(conformal_margins(*rows, 0.5, 0.25), [-1, 5])
    assert_allclose(conformal_margins(*rows, 0.1, 0.5), [np.inf, 0.5])
    ### BEGIN HIDDEN TESTS
    # Each of 21 rows takes its turn as the new one.
    low, high, t = np.random.default_rng(4).normal([[-2], [2], [0]], 0.7, (3, 21))
    for shares, expected in [((0.3, 0.1), (6, 2)), ((0.05, 0.2), (1, 4))]:
        others = (np.delete([low, high, t], q, axis=1) for q in range(21))
        below, above = np.transpose([conformal_margins(*o, *shares) for o in others])
        assert (np.sum(t < low - below), np.sum(t > high + above)) == expected
    ### END HIDDEN TESTS

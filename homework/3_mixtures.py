# %% [markdown]
# # Homework 3: questions for a mixture
#
# After chapter 5. A network has given you one mixture of $m$ Gaussians: the arrays
# `alpha`, `sigma` and `mu`, each of shape `(m,)`. You will ask it three questions.

# %%
import numpy as np
from numpy.testing import assert_allclose
from own_work import own_work
from scipy import optimize, special

# %% [markdown]
# ## The chance of a range
#
# Return the probability that the target lies between `low` and `high`, either of which
# may be infinite. `special.ndtr` is the standard Gaussian's cumulative distribution
# function.


# %%
def chance_between(low, high, alpha, sigma, mu):
    """Return one number."""
    ### BEGIN SOLUTION
    return alpha @ (
        special.ndtr((high - mu) / sigma) - special.ndtr((low - mu) / sigma)
    )
    ### END SOLUTION


# %% task="chance_between" points=3
with own_work():
    mixture = np.array([0.3, 0.7]), np.array([1.0, 2.0]), np.array([-20.0, 20.0])
    assert_allclose(chance_between(-np.inf, 20, *mixture), 0.65)
    ### BEGIN HIDDEN TESTS
    alpha, sigma, mu = np.array([[0.2, 0.5, 0.3], [0.4, 1.5, 0.8], [-1.0, 0.5, 3.0]])
    for low, high in [(-2, 0), (0.3, 4)]:
        t = low + (high - low) * (np.arange(4000)[:, None] + 0.5) / 4000
        heights = np.exp(-0.5 * ((t - mu) / sigma) ** 2) / sigma / np.sqrt(2 * np.pi)
        expected = (high - low) * np.mean(heights @ alpha)
        assert_allclose(chance_between(low, high, alpha, sigma, mu), expected, 1e-5)
    ### END HIDDEN TESTS

# %% [markdown]
# ## A quantile
#
# Return the value that the target falls below with probability `level`, to six digits
# or better. It is not the weighted mean of the components' quantiles, but those do tell
# you where to search. Your search must work in any units, however large or small.


# %%
def quantile(level, alpha, sigma, mu):
    """0 < level < 1. Return one number."""

    ### BEGIN SOLUTION
    def excess(t):
        return alpha @ special.ndtr((t - mu) / sigma) - level

    own = mu + sigma * special.ndtri(level)
    low, high = np.min(own - sigma), np.max(own + sigma)
    return optimize.brentq(excess, low, high, xtol=1e-10 * sigma.min())
    ### END SOLUTION


# %% task="quantile" points=4
with own_work():
    mixture = np.array([0.3, 0.7]), np.array([1.0, 2.0]), np.array([-20.0, 20.0])
    assert_allclose(quantile(0.15, *mixture), -20, rtol=1e-5)
    ### BEGIN HIDDEN TESTS
    alpha, sigma, mu = np.array([[0.2, 0.5, 0.3], [0.4, 1.5, 0.8], [-1.0, 0.5, 3.0]])
    for units in (1e-4, 1, 1e6):
        for level in (0.001, 0.4, 0.97):
            found = quantile(level, alpha, units * sigma, units * mu) / units
            assert_allclose(alpha @ special.ndtr((found - mu) / sigma), level, 1e-3)
    ### END HIDDEN TESTS

# %% [markdown] task="quantile_in_words" points=2
# Why must the mixture's quantile lie between the least and the greatest of its
# components' quantiles?
#
# **Model answer.** The mixture's CDF is $\sum_i \alpha_i F_i$, a weighted mean of the
# components' CDFs. At the least of their quantiles every $F_i$ is at most `level`, and
# so is their mean. At the greatest, every one is at least `level`. The CDF is continuous
# and rises, so it reaches `level` between the two.
#
# **Marks.** One for the CDF as a weighted mean. One for the bounds at both ends.

# %% [markdown]
# ## Skewness
#
# The skewness is the average of $(t - \text{mean})^3$, divided by the cube of the
# standard deviation. A Gaussian has none, but a mixture can. Derive it in closed form:
# within component $i$, write $t - \text{mean}$ as $(t - \mu_i) + (\mu_i - \text{mean})$,
# and multiply out.


# %%
def skewness(alpha, sigma, mu):
    """Return one number."""
    ### BEGIN SOLUTION
    gap = mu - alpha @ mu
    return alpha @ (gap**3 + 3 * gap * sigma**2) / (alpha @ (gap**2 + sigma**2)) ** 1.5
    ### END SOLUTION


# %% task="skewness" points=3
with own_work():
    mixture = np.array([0.8, 0.2]), np.array([1.0, 1.0]), np.array([0.0, 5.0])
    assert_allclose(skewness(*mixture), 1.07331, rtol=1e-4)
    ### BEGIN HIDDEN TESTS
    alpha, sigma, mu = np.array([[0.2, 0.5, 0.3], [0.4, 1.5, 0.8], [-1.0, 0.5, 3.0]])
    t = np.linspace(-15, 15, 3001)
    p = np.exp(-0.5 * ((t[:, None] - mu) / sigma) ** 2) @ (alpha / sigma)
    t = t - np.average(t, weights=p)
    expected = np.average(t**3, weights=p) / np.average(t**2, weights=p) ** 1.5
    assert_allclose(skewness(alpha, sigma, mu), expected, rtol=1e-4)
    ### END HIDDEN TESTS

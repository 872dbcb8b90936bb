# %% [markdown]
# # Homework 7: counts, angles and costs
#
# After chapters 13 and 14. You will model a count in another way than the book does,
# average a time of day, and find the cost of running out.

# %%
import numpy as np
from numpy.testing import assert_allclose
from own_work import own_work
from scipy import special

# %% [markdown]
# ## A mixture of Poissons
#
# Component $i$ gives the count $y$ the probability $\lambda_i^y e^{-\lambda_i} / y!$. A
# row of `z` holds $m$ logits and then $m$ values of $\ln \lambda_i$. Return $E$ and
# $\delta$, for counts up to thousands. `special.gammaln(y + 1)` is $\ln y!$.


# %%
def poisson_module(z, y, m):
    """z has shape (n, 2m), and y has shape (n,). Return (E, delta)."""
    ### BEGIN SOLUTION
    log_alpha, log_rate, y = special.log_softmax(z[:, :m], axis=1), z[:, m:], y[:, None]
    ell = log_alpha + y * log_rate - np.exp(log_rate) - special.gammaln(y + 1)
    pi = special.softmax(ell, axis=1)
    delta = np.hstack([np.exp(log_alpha) - pi, pi * (np.exp(log_rate) - y)])
    return -special.logsumexp(ell, axis=1), delta
    ### END SOLUTION


# %% task="poisson_module" points=4
with own_work():
    E, delta = poisson_module(np.zeros((1, 2)), np.array([2]), 1)
    assert_allclose(E, [1 + np.log(2)])
    assert_allclose(delta, [[0, -1]], atol=1e-6)
    ### BEGIN HIDDEN TESTS
    from scipy import stats

    z, y = np.random.default_rng(1).normal(0.5, 1, (4, 6)), np.array([0, 1, 7, 2000])

    def expected_loss(z):
        terms = z[:, :3] + stats.poisson.logpmf(y[:, None], np.exp(z[:, 3:]))
        return np.logaddexp.reduce(z[:, :3], 1) - np.logaddexp.reduce(terms, 1)

    E, delta = poisson_module(z, y, 3)
    assert_allclose(E, expected_loss(z))
    rises = [expected_loss(z + e) - expected_loss(z - e) for e in 1e-5 * np.eye(6)]
    assert_allclose(delta, np.transpose(rises) / 2e-5, rtol=1e-5, atol=1e-5)
    ### END HIDDEN TESTS

# %% [markdown] task="poisson_module_in_words" points=2
# Which kind of count can the book's rounded Gaussians fit, that this mixture cannot?
#
# **Model answer.** One whose variance is less than its mean, such as the number of
# wheels on a car. A Poisson's variance equals its mean. So the mixture's variance is its
# mean, $\bar\lambda = \sum_i \alpha_i \lambda_i$, plus
# $\sum_i \alpha_i (\lambda_i - \bar\lambda)^2$, which is never negative. A rounded
# Gaussian has a width of its own, which can be as small as the counts need.
#
# **Marks.** One for the kind of count. One for showing that mixing only adds variance.

# %% [markdown]
# ## The mean hour
#
# The mean of 23:00 and 01:00 should be midnight. Put the hour $t$ on the unit circle, at
# the angle $2\pi t / 24$, average that point, and read off the hour that the average
# points to. Do so in closed form, for a hidden mixture of Gaussians with arrays of shape
# `(m,)`. If $u$ is Gaussian with centre 0 and width $s$, the average of $\cos u$ is
# $e^{-s^2/2}$.


# %%
def mean_hour(alpha, sigma, mu):
    """Return one number, from 0 to 24."""
    ### BEGIN SOLUTION
    turn = 2 * np.pi / 24
    return (
        np.angle(alpha @ np.exp(1j * turn * mu - (turn * sigma) ** 2 / 2)) / turn % 24
    )
    ### END SOLUTION


# %% task="mean_hour" points=3
with own_work():
    assert_allclose(mean_hour(np.full(2, 0.5), np.ones(2), np.array([21.0, 1.0])), 23)
    ### BEGIN HIDDEN TESTS
    alpha, sigma, mu = np.array([[0.2, 0.5, 0.3], [0.5, 5.0, 2.0], [22.0, 9.0, -5.0]])
    t = np.linspace(-50, 70, 6001)
    p = np.exp(-0.5 * ((t[:, None] - mu) / sigma) ** 2) @ (alpha / sigma)
    angle = np.arctan2(p @ np.sin(np.pi * t / 12), p @ np.cos(np.pi * t / 12))
    assert_allclose(mean_hour(alpha, sigma, mu), 12 * angle / np.pi % 24, atol=1e-4)
    ### END HIDDEN TESTS

# %% [markdown]
# ## The expected shortage
#
# Demand $t$ follows a mixture of Gaussians, and you hold `stock`. Derive the average of
# $\max(t - \text{stock}, 0)$ in closed form. Start with one standard Gaussian, and use
# the fact that its density has the derivative $-u$ times itself.


# %%
def expected_shortage(stock, alpha, sigma, mu):
    """Return one number."""
    ### BEGIN SOLUTION
    u = (mu - stock) / sigma
    height = np.exp(-(u**2) / 2) / np.sqrt(2 * np.pi)
    return alpha @ (sigma * (height + u * special.ndtr(u)))
    ### END SOLUTION


# %% task="expected_shortage" points=3
with own_work():
    found = expected_shortage(5.0, np.ones(1), np.array([2.0]), np.array([5.0]))
    assert_allclose(found, 0.79788, rtol=1e-3)
    ### BEGIN HIDDEN TESTS
    alpha, sigma, mu = np.array([[0.2, 0.5, 0.3], [1.0, 5.0, 2.0], [10.0, 20.0, 35.0]])
    t = np.linspace(-30, 70, 20001)
    p = np.exp(-0.5 * ((t[:, None] - mu) / sigma) ** 2) @ (alpha / sigma)
    for stock in (0.0, 18.0, 36.0):
        expected = np.average(np.maximum(t - stock, 0), weights=p)
        assert_allclose(expected_shortage(stock, alpha, sigma, mu), expected, 1e-3)
    ### END HIDDEN TESTS

# %% [markdown]
# # Homework 4: error modules
#
# After chapters 6 and 7. Change the components, and only the error module changes. You
# will derive two new ones. Stay in logarithms: the tests include a target that is
# hundreds of widths from every centre.

# %%
import numpy as np
from numpy.testing import assert_allclose
from own_work import own_work
from scipy import special


def finite_differences(loss, z, step=1e-5):
    """An estimate of each row's gradient, to check yours against."""
    nudges = step * np.eye(z.shape[1])
    return np.transpose([loss(z + e) - loss(z - e) for e in nudges]) / (2 * step)


# %% [markdown]
# ## A width for each target
#
# In the book, a component has one width for all $c$ targets. Give it one for each:
#
# $$
# \phi_i(t) = \prod_{k=1}^c \frac{1}{\sqrt{2\pi}\,\sigma_{ik}}
# \exp\left(-\frac{(t_k - \mu_{ik})^2}{2\sigma_{ik}^2}\right).
# $$
#
# A row of `z` holds $m$ logits, then $mc$ log widths, then $mc$ centres. The last two
# run component by component, so that each reshapes to `(m, c)`. Return
# $E = -\ln \sum_i \alpha_i \phi_i(t)$ for each row.


# %%
def diagonal_loss(z, t, m):
    """z has shape (n, m + 2mc), and t has shape (n, c). Return shape (n,)."""
    ### BEGIN SOLUTION
    log_sigma, mu = z[:, m:].reshape(len(z), 2, m, -1).swapaxes(0, 1)
    u = (t[:, None] - mu) / np.exp(log_sigma)
    log_phi = -np.sum(u**2 / 2 + log_sigma + np.log(2 * np.pi) / 2, axis=2)
    return -special.logsumexp(special.log_softmax(z[:, :m], axis=1) + log_phi, axis=1)
    ### END SOLUTION


# %% task="diagonal_loss" points=3
with own_work():
    z, t = np.array([[0, 0, np.log(2), 1, 1]]), np.array([[1.0, 3.0]])
    assert_allclose(diagonal_loss(z, t, 1), [np.log(4 * np.pi) + 0.5])
    ### BEGIN HIDDEN TESTS
    from scipy import stats

    rng = np.random.default_rng(1)
    for m, c, distance in [(3, 2, 0), (2, 3, 0), (3, 1, 300)]:
        z, t = rng.normal(0, 0.5, (4, m + 2 * m * c)), rng.normal(distance, 1, (4, c))
        for row, target, found in zip(z, t, diagonal_loss(z, t, m), strict=True):
            log_sigma, mu = row[m:].reshape(2, m, c)
            terms = stats.norm.logpdf(target, mu, np.exp(log_sigma)).sum(axis=1)
            total = np.logaddexp.reduce(row[:m] + terms) - np.logaddexp.reduce(row[:m])
            assert_allclose(found, -total)
    ### END HIDDEN TESTS

# %% [markdown]
# ## Its gradient
#
# Derive $\delta = \partial E / \partial z$, in terms of the responsibilities. The test
# compares your answer with finite differences of your own `diagonal_loss`.


# %%
def diagonal_gradient(z, t, m):
    """Return an array with the shape of z."""
    ### BEGIN SOLUTION
    log_sigma, mu = z[:, m:].reshape(len(z), 2, m, -1).swapaxes(0, 1)
    u = (t[:, None] - mu) / np.exp(log_sigma)
    pi = special.softmax(z[:, :m] - np.sum(u**2 / 2 + log_sigma, axis=2), axis=1)
    parts = [
        special.softmax(z[:, :m], axis=1) - pi,
        pi[..., None] * (1 - u**2),
        -pi[..., None] * u / np.exp(log_sigma),
    ]
    return np.hstack([part.reshape(len(z), -1) for part in parts])
    ### END SOLUTION


# %% task="diagonal_gradient" points=4
with own_work():
    rng = np.random.default_rng(2)
    z, t = rng.normal(0, 0.5, (4, 15)), rng.normal(size=(4, 2))
    expected = finite_differences(lambda z: diagonal_loss(z, t, 3), z)
    assert_allclose(diagonal_gradient(z, t, 3), expected, atol=1e-6)

    ### BEGIN HIDDEN TESTS
    # A complex step gives the derivative to the last digits.
    def expected_loss(z, t):
        log_sigma, mu = z[2:].reshape(2, 2, 3)
        terms = z[:2] - np.sum((t - mu) ** 2 / np.exp(2 * log_sigma) / 2 + log_sigma, 1)
        top = terms.real.max()
        return np.log(np.exp(z[:2]).sum()) - top - np.log(np.exp(terms - top).sum())

    for distance in (0, 300):
        z, t = rng.normal(0, 0.5, 14), rng.normal(distance, 1, 3)
        expected = [expected_loss(z + 1e-30j * e, t).imag / 1e-30 for e in np.eye(14)]
        found = diagonal_gradient(z[None], t[None], 2)
        assert_allclose(found, [expected], rtol=1e-8, atol=1e-9)
    ### END HIDDEN TESTS

# %% [markdown] task="diagonal_gradient_in_words" points=2
# What has become of the $c$ in the book's gradient for a log width?
#
# **Model answer.** Each log width now has the gradient $\pi_i (1 - u_{ik}^2)$, where
# $u_{ik} = (t_k - \mu_{ik}) / \sigma_{ik}$. The $c$ has become 1, since each width
# appears in only one of the $c$ factors. Tie the widths together, and their gradients
# add up to the book's, $\pi_i (c - \sum_k u_{ik}^2)$.
#
# **Marks.** One for the new gradient. One for showing how the sum over $k$ restores the
# $c$.

# %% [markdown]
# ## Heavier tails
#
# Return to one target, and use Laplace components,
# $\phi_i(t) = \exp(-|t - \mu_i| / b_i) / 2b_i$. A row of `z` holds $m$ logits, $m$ values
# of $\ln b_i$ and $m$ centres. Return $E$ and $\delta$.


# %%
def laplace_module(z, t, m):
    """z has shape (n, 3m), and t has shape (n,). Return (E, delta)."""
    ### BEGIN SOLUTION
    logits, log_b, mu = np.split(z, 3, axis=1)
    u = (t[:, None] - mu) / np.exp(log_b)
    log_alpha = special.log_softmax(logits, axis=1)
    ell = log_alpha - np.abs(u) - log_b - np.log(2)
    pi = special.softmax(ell, axis=1)
    pulls = [
        pi - np.exp(log_alpha),
        pi * (np.abs(u) - 1),
        pi * np.sign(u) / np.exp(log_b),
    ]
    return -special.logsumexp(ell, axis=1), -np.hstack(pulls)
    ### END SOLUTION


# %% task="laplace_module" points=3
with own_work():
    E, delta = laplace_module(np.zeros((1, 3)), np.array([3.0]), 1)
    assert_allclose(E, [3 + np.log(2)])
    assert_allclose(delta, [[0, -2, -1]], atol=1e-6)
    ### BEGIN HIDDEN TESTS
    z, t = np.random.default_rng(3).normal(0, 0.5, (4, 9)), np.array([-1, 0.2, 2, 2000])

    def expected_loss(z):
        terms = z[:, :3] - np.abs(t[:, None] - z[:, 6:]) / np.exp(z[:, 3:6]) - z[:, 3:6]
        return np.log(2 * np.exp(z[:, :3]).sum(axis=1)) - np.logaddexp.reduce(terms, 1)

    E, delta = laplace_module(z, t, 3)
    assert_allclose(E, expected_loss(z))
    assert_allclose(delta, finite_differences(expected_loss, z), rtol=1e-6, atol=1e-6)
    ### END HIDDEN TESTS

# %% [markdown] task="laplace_module_in_words" points=2
# How hard can one outlier now pull on a centre? Compare a Gaussian component.
#
# **Model answer.** The centre's gradient is
# $\pi_i \operatorname{sign}(\mu_i - t) / b_i$, whose size is at most $1 / b_i$ however
# far away the target is. A Gaussian's is $\pi_i (\mu_i - t) / \sigma_i^2$, which grows
# with the distance. An outlier can still pull hard on a Laplace component's width.
#
# **Marks.** One for the bound. One for the Gaussian's pull, which has none.

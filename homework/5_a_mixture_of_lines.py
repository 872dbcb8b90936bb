# %% [markdown]
# # Homework 5: a mixture of lines
#
# After chapters 6 to 9. The simplest model with several answers is a mixture of straight
# lines. Component $i$ has a constant weight $\alpha_i$, a constant width $\sigma_i$, and
# the centre $a_i + b_i x$. You will fit it with no gradient at all, by the EM algorithm.
# `lines` has shape `(m, 2)`, and its row $i$ is $(a_i, b_i)$.

# %%
import numpy as np
from numpy.testing import assert_allclose
from own_work import own_work
from scipy import special

# %% [markdown]
# ## Share out the rows
#
# Return the responsibility $\pi_{qi}$ of each component for each row, and the mean loss
# $E$ over the rows. Both must survive a row that is far from every line.


# %%
def share_out(x, t, alpha, sigma, lines):
    """x and t have shape (n,). Return (pi, E), where pi has shape (n, m)."""
    ### BEGIN SOLUTION
    u = (t[:, None] - lines[:, 0] - lines[:, 1] * x[:, None]) / sigma
    ell = np.log(alpha / sigma / np.sqrt(2 * np.pi)) - u**2 / 2
    return special.softmax(ell, axis=1), -special.logsumexp(ell, axis=1).mean()
    ### END SOLUTION


# %% task="share_out" points=3
with own_work():
    model = np.array([0.25, 0.75]), np.ones(2), np.array([[0.0, 1.0], [0.0, -1.0]])
    pi, E = share_out(np.array([0.0, 90.0]), np.array([0.0, 40.0]), *model)
    assert_allclose(pi, [[0.25, 0.75], [1, 0]], atol=1e-9)
    assert_allclose(E, 626.6121, atol=1e-4)
    ### BEGIN HIDDEN TESTS
    rng = np.random.default_rng(1)
    (x, t), lines = rng.normal(size=(2, 9)), rng.normal(size=(3, 2))
    alpha, sigma = np.array([[0.2, 0.5, 0.3], [0.4, 1.5, 0.8]])
    misses = t[:, None] - np.vander(x, 2, increasing=True) @ lines.T
    p = alpha * np.exp(-(misses**2) / (2 * sigma**2)) / np.sqrt(2 * np.pi * sigma**2)
    pi, E = share_out(x, t, alpha, sigma, lines)
    assert_allclose(pi, p / p.sum(axis=1, keepdims=True), atol=1e-9)
    assert_allclose(E, -np.log(p.sum(axis=1)).mean())
    ### END HIDDEN TESTS

# %% [markdown]
# ## Refit
#
# Hold the responsibilities fixed. Derive the weights, widths and lines that make
# $-\sum_q \sum_i \pi_{qi} \ln \alpha_i \phi_i(t_q \mid x_q)$ least. A line through just
# two rows would get a width of zero, so keep every width at `floor` or more.


# %%
def refit(x, t, pi, floor):
    """Return (alpha, sigma, lines)."""
    ### BEGIN SOLUTION
    lines = np.array([np.polyfit(x, t, 1, w=np.sqrt(w))[::-1] for w in pi.T])
    misses = t[:, None] - lines[:, 0] - lines[:, 1] * x[:, None]
    sigma = np.sqrt(np.average(misses**2, axis=0, weights=pi))
    return pi.mean(axis=0), np.maximum(sigma, floor), lines
    ### END SOLUTION


# %% task="refit" points=4
with own_work():
    x, t = np.array([0.0, 1, 0, 1, 2]), np.array([1.0, 3, 0, 3, 0])
    alpha, sigma, lines = refit(x, t, np.eye(2)[[0, 0, 1, 1, 1]], 0.1)
    assert_allclose([alpha, sigma], [[0.4, 0.6], [0.1, np.sqrt(2)]])
    assert_allclose(lines, [[1, 2], [1, 0]], atol=1e-9)
    ### BEGIN HIDDEN TESTS
    rng = np.random.default_rng(2)
    (x, t), pi = rng.normal(size=(2, 30)), rng.dirichlet(np.ones(3), 30)
    alpha, sigma, lines = refit(x, t, pi, 0.01)
    u = (t[:, None] - np.vander(x, 2, increasing=True) @ np.transpose(lines)) / sigma
    for slope in (pi - alpha, pi * u, pi * u * x[:, None], pi * (u**2 - 1)):
        assert_allclose(slope.sum(axis=0), 0, atol=1e-6)
    ### END HIDDEN TESTS

# %% [markdown]
# ## Take turns, from several starts
#
# Each entry of `starts` is a first guess at the responsibilities. From each, call `refit`
# and then `share_out`, `n_rounds` times. Return the model that ends with the least loss.


# %%
def fit_lines(x, t, starts, floor, n_rounds):
    """Return (alpha, sigma, lines)."""
    ### BEGIN SOLUTION
    runs = []
    for pi in starts:
        for _ in range(n_rounds):
            model = refit(x, t, pi, floor)
            pi, E = share_out(x, t, *model)
        runs.append((E, model))
    return min(runs, key=lambda run: run[0])[1]
    ### END SOLUTION


# %% task="fit_lines" points=3
with own_work():
    rng = np.random.default_rng(3)
    x = rng.uniform(-1, 1, 300)
    t = np.where(rng.random(300) < 0.3, 1 + 2 * x, -x) + rng.normal(0, 0.1, 300)
    even, uneven = np.full((300, 2), 0.5), np.eye(2)[(t > 0.5) * 1]
    alpha, sigma, lines = fit_lines(x, t, [even, uneven], 0.01, 40)
    assert_allclose(np.array(lines)[np.argsort(alpha)], [[1, 2], [0, -1]], atol=0.05)
    ### BEGIN HIDDEN TESTS
    alpha, sigma, lines = fit_lines(x, -3 * t, [even, uneven, even], 0.4, 40)
    assert_allclose(np.array(lines)[np.argsort(alpha)], [[-3, -6], [0, 3]], atol=0.15)
    assert_allclose(sigma, [0.4, 0.4])
    ### END HIDDEN TESTS

# %% [markdown] task="fit_lines_in_words" points=2
# One of the test's starts gives every component the same share of every row. Why can
# that one never succeed?
#
# **Model answer.** With the same shares, `refit` gives every component the same weight,
# width and line: that of least squares. Identical components give each row the same
# density, so `share_out` returns equal shares again. Nothing in either step breaks the
# tie, so the model stays one line.
#
# **Marks.** One for each of the two steps.

"""Each answer in book/examination.md, found by another route than the solution's."""

import re

import numpy as np
import pytest
import torch
from scipy import optimize, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.tree import DecisionTreeRegressor

from tools.notebooks import BOOK

RUBRIC, *QUESTIONS = (BOOK / "examination.md").read_text("utf-8").split("\n## Question")


def least(function):
    return optimize.minimize_scalar(function, tol=1e-12)


def best_guess():
    t, p = np.array([20, 30, 60]), np.array([0.6, 0.1, 0.3])
    squared, absolute = (
        least(lambda f: p @ (f - t) ** 2),
        least(lambda f: p @ abs(f - t)),
    )
    settings = np.linspace(-1, 2, 3001)
    means = [settings[abs(settings**2 - x) < 1e-6].mean() for x in (0.25, 2.25)]
    return [squared.x, squared.fun, absolute.x, absolute.fun, *means]


def trees():
    x, t = np.arange(1, 5)[:, None], np.array([1, 3, 8, 12])
    errors = [k * t[:k].var() + (4 - k) * t[k:].var() for k in (1, 2, 3)]
    far = DecisionTreeRegressor(max_depth=1).fit(x, t).predict([[100]])[0]
    misses = (t.mean() - t).reshape(2, 2)
    steps = [least(lambda v, m=m: np.sum((m + v) ** 2) / 2 + v**2).x for m in misses]
    after = t.mean() + 0.5 * np.array(steps)
    variances = [np.mean(np.where(np.eye(B), 4, 0.5 * 4)) for B in (10, 10**4 // 4)]
    floor = round(variances[1], 2)
    return [*errors, far, t.mean(), *misses.sum(1), *steps, *after, variances[0], floor]


def mixture():
    z = torch.tensor([[0, np.log(3)], [0, np.log(2)], [0, 4]], requires_grad=True)
    choice = torch.distributions.Categorical(logits=z[0])
    components = torch.distributions.Normal(z[2], z[1].exp())
    whole = torch.distributions.MixtureSameFamily(choice, components)
    t = torch.tensor(2.0, dtype=z.dtype)
    terms, loss = choice.probs * components.log_prob(t).exp(), -whole.log_prob(t)
    loss.backward()
    found = [*choice.probs, whole.mean, whole.variance, *terms, loss]
    return [v.item() for v in [*found, *terms / terms.sum(), *z.grad[2], *z.grad[1]]]


def forecast():
    model = stats.norm(0, 0.5)
    excess = stats.norm.expect(lambda t: stats.norm.logpdf(t) - model.logpdf(t))
    end = 1.645 * model.std()
    residuals = [0.2, 0.4, 0.5, 0.9, 1.1, 1.3, 1.8, 2.6, 4.0]
    margin = next(r for rank, r in enumerate(residuals, 1) if rank / 10 >= 0.8)
    rows = next(n for n in range(100) if 100 * n >= 95 * (n + 1))
    return [excess, end, stats.norm.cdf(end) - stats.norm.cdf(-end), margin, rows]


def counts():
    y = np.arange(12)
    p = np.diff(stats.norm.cdf(y + 0.5, 1.5, 1), prepend=0)
    found = [*p[:4], p[3:].sum(), -np.log(p[3:].sum()), *p.cumsum()[1:4]]
    for under in (4, 9):
        costs = [p @ np.maximum(under * (y - a), a - y) for a in y]
        found += [under / (under + 1), np.argmin(costs)]
    return found


def few_rows():
    covariance = np.array([[4, 2], [2, 2]])
    second = np.linspace(-10, 20, 3001)
    p = stats.multivariate_normal([1, 3], covariance).pdf([[3, t] for t in second])
    mean = np.average(second, weights=p)
    variance = np.average((second - mean) ** 2, weights=p)

    t = np.arange(8, 13)
    assert round(stats.t.ppf(0.95, 4), 3) == 2.132
    half = least(lambda h: (stats.ttest_ind([10 + abs(h)], t).statistic - 2.132) ** 2).x

    process = GaussianProcessRegressor(RBF(1), alpha=0.25, optimizer=None)
    (centre,), (width,) = process.fit([[0]], [2]).predict([[1]], return_std=True)
    return [
        *np.linalg.cholesky(covariance)[np.tril_indices(2)],
        *[mean, variance, t.mean(), t.std(ddof=1), 10 - abs(half), 10 + abs(half)],
        *[process.L_.item() ** 2, RBF(1)([[0]], [[1]]).item()],
        *[centre, width**2, width**2 + 0.25],
    ]


ANSWERS = [best_guess, trees, mixture, forecast, counts, few_rows]


@pytest.mark.parametrize(
    "question, answers",
    list(zip(QUESTIONS, ANSWERS, strict=True)),
    ids=[a.__name__ for a in ANSWERS],
)
def test_each_number_in_bold_is_right_to_its_last_digit(question, answers):
    printed = re.findall(r"\*\*(-?[\d.]+)\*\*", question.replace("−", "-"))
    for text, value in zip(printed, answers(), strict=True):
        decimals = max(3, len(text.partition(".")[2]))
        assert float(text) == round(value, decimals)


def test_the_marks_add_up_and_each_solution_awards_its_own():
    assert len(QUESTIONS) == 6
    for question in QUESTIONS:
        asked, solution = question.split("### Solution")
        offered = [int(n) for n in re.findall(r"\((\d) marks\)", asked)]
        parts = re.split(r"\n\n\([a-d]\) ", solution)[1:]
        assert [sum(map(int, re.findall(r"\[(\d)\]", p))) for p in parts] == offered
        assert sum(offered) == 20


def test_the_table_of_the_gaussian():
    rows = [line.split("|")[2:-1] for line in RUBRIC.splitlines() if "| $" in line]
    u, probabilities = np.array(rows, float)
    assert list(stats.norm.cdf(u).round(4)) == list(probabilities)

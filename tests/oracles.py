"""Independent references, and random mixtures to try them on."""

import numpy as np
from scipy import stats
from scipy.special import logsumexp

from helpers import Mixture, MixtureBlend, Support
from helpers._distributions.observation.transform import Transform

COVARIANCES = ["isotropic", "diagonal", "full"]
_ASINH = Transform("asinh", 0.8, linear_from=4)
# Observation models with a transform or a truncated limit, as arguments.
OBSERVED = {
    "log": {"transform": Transform("log", linear_from=3)},
    "asinh": {"transform": _ASINH},
    "positive": {"support": "positive"},
    "price": {"support": "positive", "transform": _ASINH},
    "amount": {"support": "nonnegative", "transform": _ASINH},
    "count": {"support": "count", "transform": _ASINH},
    "open share": {"support": Support(0, 2, truncated="both")},
    "truncated count": {"support": Support(0, 9, 1, truncated="low")},
}


def n_outputs(m, c, covariance):
    a_component = {
        "isotropic": c + 2,
        "diagonal": 2 * c + 1,
        "full": (c + 1) * (c + 2) // 2,
    }
    return m * a_component[covariance]


def torch_loss(z, t, m, covariance):
    """E from torch.distributions, for outputs laid out as `mdn_loss` documents."""
    import torch
    from torch import distributions

    n, c = t.shape
    k = 1 if covariance == "isotropic" else c
    logits, log_sigma, mu, off_diagonal = z.tensor_split(
        [m, m + m * k, m + m * k + m * c], dim=1
    )
    factor = torch.diag_embed(log_sigma.exp().reshape(n, m, k).expand(n, m, c))
    if covariance == "full" and c > 1:
        mixing = torch.eye(c, dtype=z.dtype).repeat(n, m, 1, 1)
        mixing[..., *torch.tril_indices(c, c, -1)] = off_diagonal.reshape(n, m, -1)
        factor = torch.linalg.solve_triangular(mixing, factor, upper=False)
    components = distributions.MultivariateNormal(
        mu.reshape(n, m, c), scale_tril=factor
    )
    choice = distributions.Categorical(logits=logits)
    return -distributions.MixtureSameFamily(choice, components).log_prob(t)


def random_mixture(seed, n=6, m=4, c=None, covariance="isotropic"):
    rng = np.random.default_rng(seed)
    means = rng.normal(0, 2, (n, m) if c is None else (n, m, c))
    scales = np.exp(
        rng.normal(-0.5, 0.7, (n, m) if covariance == "isotropic" else (n, m, c))
    )
    if covariance == "full":
        scales = scales[..., None] * np.eye(c) + np.tril(
            rng.normal(0, 0.5, (n, m, c, c)), -1
        )
    return Mixture(rng.dirichlet(np.ones(m), n), means, scales)


def observed_mixture(name, seed=0, **sizes):
    d = random_mixture(seed, **sizes)
    return Mixture(d.weights, d.means + 0.5, d.scales, **OBSERVED[name])


def covariance_of(d, row, i):
    scale, c = d.scales[row, i], np.size(d.means[row, i])
    return scale @ scale.T if np.ndim(scale) == 2 else np.eye(c) * scale**2


def scipy_log_joint(d, row, t):
    return np.log(d.weights[row]) + np.transpose(
        [
            stats.multivariate_normal(mean, covariance_of(d, row, i)).logpdf(t)
            for i, mean in enumerate(d.means[row])
        ]
    )


def scipy_logpdf(d, row, t):
    return logsumexp(scipy_log_joint(d, row, t), axis=-1)


def scipy_mixture(d, row):
    parts = [
        stats.Normal(mu=mu, sigma=s)
        for mu, s in zip(d.means[row], d.scales[row], strict=True)
    ]
    return stats.Mixture(parts, weights=d.weights[row])


def two_branches(seed, n=400):
    """t = ±(1 + x), with noise of 0.1."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, n)
    return x[:, None], rng.choice([-1, 1], n) * (1 + x) + rng.normal(0, 0.1, n)


def linear_table(seed, n=300):
    """t = 2 x₀ − x₁, with noise of 0.3; x₂ is idle."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, 2 * X[:, 0] - X[:, 1] + rng.normal(0, 0.3, n)


def every_model(X, y, weights=None, **given):
    """The default blend, and its members, which are the others at their defaults."""
    blend = MixtureBlend(random_state=0).fit(X, y, weights, **given)
    return blend.estimators_ | {"Blend": blend}

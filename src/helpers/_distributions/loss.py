"""The error module: outputs z and a target t in, the loss E and its gradient δ out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from helpers._distributions.components.conditioning import given_exact, within
from helpers._distributions.components.layout import Layout, Outputs
from helpers._distributions.numerics.normal import log_density, softmax
from helpers._distributions.observation.intervals import (
    Intervals,
    check_censored,
    check_possible,
    log_jacobian,
)
from helpers._distributions.observation.observation import Observations, observations_of
from helpers._distributions.observation.support import Support
from helpers._distributions.several.joint import latent_ranges
from helpers._utils.checks import Array, as_numbers, check_finite
from helpers._utils.chunks import row_chunks


def error_module(
    z: Array, targets: Intervals, layout: Layout, out: Array | None = None
) -> tuple[Array, Array]:
    """E and δ = ∂E/∂z, unchecked, for z shaped (outputs, ...) and targets (c, ...).

    The rows lie on the last axis, where NumPy's inner loops run over them. δ is written
    to `out`, which may be z itself unless the covariance is full.
    """
    logits, log_sigma, mu, off_diagonal = layout.split(z)
    delta = np.empty(z.shape, z.dtype) if out is None else out
    d_logits, d_log_sigma, d_mu, d_off_diagonal = layout.split(delta)

    # u = (I + A)(μ − t) / σ: how far off each centre is, in standard deviations.
    residual = mu - targets.t
    mixed = residual.copy() if layout.triangle_rows else residual
    for k, row in layout.triangle_rows:
        mixed[:, k] += (off_diagonal[:, row] * residual[:, :k]).sum(axis=1)
    inverse_sigma = np.negative(log_sigma)
    np.exp(inverse_sigma, out=inverse_sigma)
    covariance = None
    if targets.exact:  # The commonest case, with no array that it can do without.
        u = np.multiply(mixed, inverse_sigma, out=mixed)
        u_squared = None
        log_phi = log_density(u, log_sigma)
    elif layout.triangle_rows:
        found = _correlated_terms(mixed, layout.split(z), targets, layout)
        log_phi, u, u_squared, residual, covariance = found
    else:
        log_phi, u, u_squared = targets.terms(mixed, log_sigma, axis=1)

    log_phi = log_phi[:, 0] if log_phi.shape[1] == 1 else log_phi.sum(axis=1)
    is_finite = log_phi.min(initial=0) > -np.inf
    log_phi += logits
    pi, log_joint = softmax(log_phi, out=log_phi)
    alpha, log_total = softmax(logits, out=d_logits)
    pi = pi[:, None]
    if not is_finite:
        # A component infinitely far off has π = 0, and 0 × ∞ must come out as 0.
        u, inverse_sigma = np.where(pi > 0, u, 0), np.where(pi > 0, inverse_sigma, 0)
        u_squared = None if u_squared is None else np.where(pi > 0, u_squared, 0)

    np.subtract(alpha, pi[:, 0], out=d_logits)  # α − π
    pi_u = pi * u
    np.multiply(pi_u, inverse_sigma, out=d_mu)  # π (μ − t) / σ²
    squares = np.multiply(pi_u, u, out=pi_u) if u_squared is None else pi * u_squared
    if log_sigma.shape[1] < layout.c:  # π (c − ‖u‖²)
        np.subtract(layout.c * pi, squares.sum(axis=1, keepdims=True), out=d_log_sigma)
    else:  # π (1 − u²)
        np.subtract(pi, squares, out=d_log_sigma)
    for k, row in layout.triangle_rows:
        # Entry k of u also depends on row k of A, and on the centres before k.
        d_off_diagonal[:, row] = d_mu[:, k, None] * residual[:, :k]
        d_mu[:, :k] += d_mu[:, k, None] * off_diagonal[:, row]
        if covariance is not None:
            d_off_diagonal[:, row] += pi * inverse_sigma[:, [k]] * covariance[:, k, :k]
    return log_total - log_joint, delta


def _correlated_terms(
    mixed: Array, outputs: Outputs, targets: Intervals, layout: Layout
) -> list[Array]:
    """ln φ, the means of u, u² and μ − t, and the covariance of u with μ − t.

    They are over the latent values that could have given the targets. δ is then the
    mean of the δ of those values, as in the EM algorithm.
    """
    log_sigma, mu, off_diagonal = (part.swapaxes(0, 1) for part in outputs[1:])
    inverse_sigma = np.exp(-log_sigma, dtype=float)
    lower, upper = (offsets[:, None] for offsets in targets.offsets)
    chosen = np.flatnonzero((lower < upper).reshape(layout.c, -1).any(axis=1))
    lower, upper = lower[chosen], upper[chosen]

    g = np.zeros((layout.c, len(chosen), *mu.shape[1:]))  # columns of diag(1/σ) (I + A)
    g[chosen, np.arange(len(chosen))] = 1
    for k, row in layout.triangle_rows:
        g[k, chosen < k] = off_diagonal[row][chosen[chosen < k]]
    g *= inverse_sigma[:, None]
    u = mixed.swapaxes(0, 1) * inverse_sigma
    found = within(given_exact(u, g, lower < upper), lower, upper)

    u -= np.einsum("kj...,j...->k...", g, found.mean)
    residual = mu - targets.t[:, None]
    residual[chosen] -= found.mean
    covariance = np.zeros((layout.c, *mu.shape))
    covariance[:, chosen] = np.einsum("kj...,jl...->kl...", g, found.covariance)
    u_squared = u**2 + np.einsum("kj...,kj...->k...", g, covariance[:, chosen])
    log_phi = found.log_likelihood - log_sigma.sum(axis=0, keepdims=True)
    vectors = [part.swapaxes(0, 1) for part in (log_phi, u, u_squared, residual)]
    return [*vectors, np.moveaxis(covariance, 2, 0)]


def mdn_loss(
    z: ArrayLike,
    t: ArrayLike,
    n_components: int,
    *,
    covariance: str = "isotropic",
    support: Any = None,
    transform: Any = None,
    censored: ArrayLike | None = None,
) -> tuple[Array, Array]:
    r"""The negative log-likelihood of a Gaussian mixture, and its exact gradient.

    .. math:: E = -\ln \sum_i \alpha_i \phi_i(t), \qquad
        \delta = \partial E / \partial z

    Nothing is floored or clipped. A float32 ``z`` is computed in float32, and any
    other in float64.

    Parameters
    ----------
    z : array of shape (n, m(c + 2))
        Raw outputs: m logits, then m values of ln σ, then the m·c centres,
        component by component.
    t : array of shape (n,) or (n, c)
        Targets.
    n_components : int
        The number of components, m.
    covariance : {"isotropic", "diagonal", "full"}
        With "diagonal" or "full" there are m·c values of ln σ, component by
        component. With "full", each component also has c(c − 1)/2 outputs after
        the centres. They fill the lower triangle of a matrix A row by row, and
        the covariance is LLᵀ with L = (I + A)⁻¹ diag(σ).
    support : Support, str, list or None
        How latent values are observed, as for ``Mixture``. For a count or a limit,
        φ is then the component's probability of what was observed. Several targets
        with supports cannot have a full covariance.
    transform : "log", a model's ``transform_``, list or None
        As for ``Mixture``. The centres and widths are then those of the transformed
        target, while ``t`` and E stay in the target's own units.
    censored : array of shape (n,), optional
        1 where the truth is at least ``t``, −1 where it is at most ``t``, else 0.

    Returns
    -------
    E : array of shape (n,)
        Each row's loss in nats, with every constant.
    delta : array shaped like z
        The gradient of each row's loss with respect to that row of ``z``.

    Examples
    --------
    >>> E, delta = mdn_loss([[0.0, 0.0, 0.0]], [2.0], n_components=1)
    >>> E.round(3), delta
    (array([2.919]), array([[ 0., -3., -2.]]))
    """
    z = np.asarray(z)
    z = z if z.dtype == np.float32 else as_numbers(z, "z")
    t = as_numbers(t, "t")
    _check_shapes(z.shape, t.shape)
    t = t[:, None] if t.ndim == 1 else t
    layout = Layout.checked(n_components, t.shape[1], covariance)
    layout.check_width(z.shape[1])
    check_finite(t, "The target t", "Drop those rows.")
    check_finite(z, "z", "If training diverged, lower the learning rate.")
    observations = observations_of(support, transform, layout.c)
    check_covariance(layout, observations)
    sides = check_censored(censored, len(t))
    if not all(observation.is_plain for observation in observations):
        check_possible(t, observations, "The target t", sides)

    error, delta = _in_blocks(z, Intervals.of(t, observations, sides), layout)
    error -= log_jacobian(t, observations, sides)
    if any(observation.is_truncated for observation in observations):
        # The likelihood is divided by the probability of the range that is kept.
        kept = latent_ranges(observations, len(t))
        kept_error, kept_delta = _in_blocks(z, kept, layout)
        error -= kept_error
        delta -= kept_delta
    return error, delta


def _in_blocks(z: Array, targets: Intervals, layout: Layout) -> tuple[Array, Array]:
    """`error_module` for arrays with the rows first, a few rows at a time."""
    error, delta = np.empty(len(z), z.dtype), np.empty(z.shape, z.dtype, order="F")
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in row_chunks(len(z), 3 * z.shape[1]):
            part = targets.take(rows).map(lambda a: a.T.astype(z.dtype, order="C"))
            outputs = delta[rows].T  # Its memory serves for z first.
            outputs[...] = z[rows].T
            own = outputs.copy() if layout.triangle_rows else outputs
            error[rows], _ = error_module(own, part, layout, out=outputs)
    return error, delta


def check_covariance(layout: Layout, observations: Observations) -> None:
    """Refuse a full covariance where the likelihood has no closed form."""
    if layout.triangle_rows and any(o.support != Support() for o in observations):
        raise ValueError(
            "Periods, limits and steps need covariance='diagonal' or 'isotropic' here. "
            "MDNRegressor also fits limits and steps with a full covariance."
        )


def _check_shapes(z_shape: tuple[int, ...], t_shape: tuple[int, ...]) -> None:
    if len(z_shape) != 2:
        raise ValueError(
            f"z has shape {z_shape}. Give one row of outputs for each target, "
            "shape (n, outputs); for a single row, pass z[None]."
        )
    n = z_shape[0]
    if len(t_shape) not in (1, 2) or t_shape[0] != n or 0 in t_shape[1:]:
        raise ValueError(
            f"t has shape {t_shape}, but z has {n} rows. "
            f"Give t the shape ({n},) or ({n}, c)."
        )

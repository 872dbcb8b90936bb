"""The Gaussian, in logarithms. u, a and b count standard deviations from μ."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import erfcx

from helpers._utils.checks import Array

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
# A Gaussian this many periods wide is uniform on the circle, to 12 digits.
UNIFORM_WIDTH = 1.2
# It stands for ∞, so that ∞ × φ(∞) is 0.
_FAR = 1e100


def log_density(u: Any, log_sigma: Any) -> Any:
    """ln φ = −u²/2 − ln σ − ½ ln 2π. It is plain arithmetic, so tensors do too."""
    terms = u * u
    terms *= -0.5
    terms -= log_sigma
    terms -= HALF_LOG_2PI
    return terms


class Terms(NamedTuple):
    """All that the loss and its gradient need to know of one component and target."""

    log_phi: Array  # ln of the target's density, or of its probability
    u: Array  # the mean of u = (μ − t) / σ over the latent values that give it
    u_squared: Array  # the mean of u²


def truncated(a: Array, b: Array) -> Terms:
    """The terms of a standard Gaussian u that is known to lie between a and b.

    With P = Φ(b) − Φ(a), they are ln P, E u = (φ(a) − φ(b)) / P, and
    E u² = 1 + (a φ(a) − b φ(b)) / P. The interval is mirrored into the lower tail,
    where Φ is accurate, and everything is divided by φ(b), so that nothing underflows.
    """
    sign = np.where(a > -b, -1, 1)
    a, b = np.minimum(a, -b), np.minimum(b, -a)
    b = np.clip(b, -_FAR, 9)
    a = np.minimum(np.maximum(a, -2 * _FAR), b)
    ratio = np.exp(np.maximum((b - a) * (b + a) / 2, -400))  # φ(a) / φ(b)
    mass = erfcx(b * -(0.5**0.5)) - ratio * erfcx(a * -(0.5**0.5))
    mass *= (math.pi / 2) ** 0.5  # P / φ(b)
    with np.errstate(divide="ignore", invalid="ignore"):
        found = Terms(
            log_density(b, -np.log(mass)),
            (ratio - 1) / mass * sign,
            1 + (a * ratio - b) / mass,
        )
        # Where φ is nearly flat, the difference loses more than the midpoint would.
        flat = (b - a) * (1 - a) < 1e-3
        if flat.any():
            middle = (a + b)[flat] / 2
            found.log_phi[flat] = log_density(middle, -np.log((b - a)[flat]))
            found.u[flat] = sign[flat] * middle
            found.u_squared[flat] = middle**2
    return found


def log_mass(a: Array, b: Array) -> Array:
    """ln (Φ(b) − Φ(a))."""
    return truncated(a, b).log_phi


def terms(
    residual: Array,
    log_sigma: Array,
    lower: Array | None = None,
    upper: Array | None = None,
    period: float = 0,
) -> Terms:
    """For latent values between t + lower and t + upper, with residual = μ − t."""
    if period:
        return _wrapped_terms(residual, log_sigma, lower, upper, period)
    inverse_sigma = np.exp(-log_sigma)
    if lower is None or upper is None:
        return _exact_terms(residual * inverse_sigma, log_sigma)

    # In float64, since the two ends may agree in most of their digits.
    a = np.subtract(residual, upper, dtype=float) * inverse_sigma
    b = np.subtract(residual, lower, dtype=float) * inverse_sigma
    is_interval = lower < upper
    if is_interval.all():
        return Terms(*(p.astype(residual.dtype, copy=False) for p in truncated(a, b)))
    found = _exact_terms(residual * inverse_sigma, log_sigma)
    at = np.flatnonzero(np.broadcast_to(is_interval, found.u.shape))
    for whole, part in zip(found, truncated(a.take(at), b.take(at)), strict=True):
        whole.put(at, part)
    return found


def _exact_terms(u: Array, log_sigma: Array) -> Terms:
    u = np.ascontiguousarray(u)
    return Terms(log_density(u, log_sigma), u, u * u)


def _wrapped_terms(
    residual: Array,
    log_sigma: Array,
    lower: Array | None,
    upper: Array | None,
    period: float,
) -> Terms:
    """On a circle, each turn is one more component of a mixture."""
    log_sigma = np.minimum(log_sigma, math.log(UNIFORM_WIDTH * period))
    widest = math.exp(np.fmax.reduce(log_sigma, None, initial=-1e3)) / period
    # Enough turns that those left out are below the rounding error.
    log_precision = -math.log(np.finfo(residual.dtype).eps)
    n_turns = max(math.ceil(math.sqrt(0.25 + 2 * log_precision * widest**2) - 0.5), 1)
    shifts = (period * np.arange(-n_turns, n_turns + 1)).astype(residual.dtype)
    nearest = residual - period * np.round(residual / period)
    turns = terms(np.add.outer(shifts, nearest), log_sigma, lower, upper)
    shares, log_phi = softmax(np.maximum(turns.log_phi, np.finfo(shifts.dtype).min))
    u = (shares * turns.u).sum(axis=0)
    return Terms(log_phi, u, (shares * turns.u_squared).sum(axis=0))


def softmax(logits: Array, out: Array | None = None) -> tuple[Array, Array]:
    """The softmax and the log-sum-exp over the first axis."""
    top = logits.max(axis=0)
    shares = np.subtract(logits, top, out=out)
    np.exp(shares, out=shares)
    total = shares.sum(axis=0)
    shares /= total
    return shares, top + np.log(total)

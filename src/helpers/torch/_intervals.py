"""A Gaussian's probability of an observed value, in a form that autograd can follow.

No value is inspected, so every case is computed for every row and `where` chooses.
The cases that it does not choose must stay finite, or their gradients would be NaN.
"""

import math

import torch
from torch import Tensor

from helpers._distributions.numerics.normal import UNIFORM_WIDTH, log_density


def log_phi(
    lower: Tensor, upper: Tensor, mu: Tensor, log_sigma: Tensor, period: float = 0
) -> Tensor:
    """ln P(lower < t < upper), or ln of the density where the two are equal."""
    no_lower, no_upper = lower.isinf(), upper.isinf()
    # An open interval shrinks to its finite end, or to 0 if it has none.
    lower = torch.where(no_lower, upper.masked_fill(no_upper, 0), lower)
    upper = torch.where(no_upper, lower, upper)
    half = ((upper - lower) / 2).to(mu.dtype)
    residual = mu - lower.to(mu.dtype) - half
    if period:
        return _wrapped(residual, log_sigma, half, period)
    distance = torch.where(no_upper, residual, -residual)
    one_sided = _log_cdf(distance * torch.exp(-log_sigma))
    one_sided = one_sided.masked_fill(no_lower & no_upper, 0)
    two_sided = _within(residual, log_sigma, half)
    return torch.where(no_lower | no_upper, one_sided, two_sided)


def _log_cdf(v: Tensor) -> Tensor:
    """ln Φ. The gradient of torch's own log_ndtr is lost far out in float32."""
    size = torch.where(v < 0, -v, v)  # abs would have no gradient at 0.
    tail = torch.log(torch.special.erfcx(size * 0.5**0.5) / 2) - v * v / 2
    return torch.where(v < 0, tail, torch.log1p(-torch.exp(tail)))


def truncated_quantile(a: Tensor, b: Tensor, share: Tensor) -> Tensor:
    """That quantile of a standard Gaussian between a and b, or its mirror image.

    The interval is mirrored into the lower tail, and all is done in logarithms, since
    in float32 Φ is 1 from 5.4 on, and 0 below −14.
    """
    tiny = torch.finfo(share.dtype).eps
    share = share.clamp(tiny, 1 - tiny)
    is_mirrored = a > -b
    a, b = torch.minimum(a, -b), torch.minimum(b, -a)
    log_level = torch.logaddexp(
        torch.special.log_ndtr(a) + torch.log1p(-share),
        torch.special.log_ndtr(b) + torch.log(share),
    )
    far = -torch.sqrt(-2 * log_level)
    for _ in range(3):  # Newton's steps, with ln Φ's slope taken as −u.
        far = far + (_log_cdf(far) - log_level) / far
    u = torch.where(log_level < -50, far, torch.special.ndtri(log_level.exp()))
    return torch.where(is_mirrored, -u, u)


def _within(residual: Tensor, log_sigma: Tensor, half: Tensor) -> Tensor:
    """ln P(|t − middle| < half), or ln of the density where `half` is 0."""
    inverse_sigma = torch.exp(-log_sigma)
    u, h = residual * inverse_sigma, half * inverse_sigma
    # Where φ is nearly flat, a difference loses more than a series about the midpoint.
    small = torch.finfo(u.dtype).eps ** 0.2
    flat = h * (1 + u.abs()) < small
    curve = torch.where(flat, h, 0) ** 2 * (u * u - 1) / 6
    log_width = torch.log(torch.where(half > 0, 2 * half, 1))
    series = log_density(u, log_sigma) + log_width + curve
    below, up_to = _log_cdf(-u.abs() - h), _log_cdf(-u.abs() + h)
    log_ratio = (below - up_to).clamp(max=-small / 4)
    return torch.where(flat, series, up_to + torch.log(-torch.expm1(log_ratio)))


def _wrapped(
    residual: Tensor, log_sigma: Tensor, half: Tensor, period: float
) -> Tensor:
    """The sum over as many turns as the widest Gaussian needs."""
    log_sigma = log_sigma.clamp(max=math.log(UNIFORM_WIDTH * period))
    log_precision = -math.log(torch.finfo(residual.dtype).eps)
    k = math.ceil(UNIFORM_WIDTH * math.sqrt(2 * log_precision))
    turns = torch.arange(-k, k + 1, dtype=residual.dtype, device=residual.device)
    nearest = residual - period * torch.round(residual / period)
    shifted = nearest[..., None] + period * turns
    each_turn = _within(shifted, log_sigma[..., None], half[..., None])
    return torch.logsumexp(each_turn, dim=-1)

"""The loss of `helpers.mdn_loss`, for autograd to differentiate."""

from typing import Any

import torch
from torch import Tensor

from helpers._distributions.components.layout import Layout
from helpers._distributions.loss import check_covariance
from helpers._distributions.numerics.normal import log_density
from helpers._distributions.observation.intervals import check_censoring
from helpers._distributions.observation.observation import Observations, observations_of
from helpers.torch._intervals import log_phi


def mdn_loss(
    z: Tensor,
    t: Tensor,
    n_components: int,
    *,
    covariance: str = "isotropic",
    support: Any = None,
    transform: Any = None,
    censored: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """Each row's negative log-likelihood E, for autograd to differentiate.

    The arguments are those of ``helpers.mdn_loss``, as tensors on any one device, with
    any leading dimensions: ``z`` shaped (batch, time, outputs) takes ``t`` shaped
    (batch, time) or (batch, time, c), and gives E shaped (batch, time).

    ``mask`` has the shape of E, and is True for the rows that count. The others get a
    loss and a gradient of 0, whatever they hold, so targets may be padded with NaN.
    A mask of numbers is checked to hold only 0 and 1.

    Half precision is raised to float32. Values are not inspected, which would make a
    GPU wait: a NaN in a row that counts gives a NaN in E, and a target outside the
    ``support`` gives ∞.
    """
    rows = z.shape[:-1]
    c = count_targets(z, t)
    layout = Layout.checked(n_components, c, covariance)
    layout.check_width(z.shape[-1])
    observations = observations_of(support, transform, c)
    check_covariance(layout, observations)
    z, t = at_least_float32(z).reshape(-1, z.shape[-1]), t.reshape(-1, c)
    t = t.to(torch.promote_types(t.dtype, z.dtype))
    check_censoring(censored is not None, observations)
    if censored is not None:
        censored = _one_a_row(censored, "censored", rows, z)
    if mask is None:
        return _error(z, t, censored, layout, observations).reshape(rows)

    # Hide the padding first: masking E alone leaves 0 × NaN in the gradient.
    mask = _one_a_row(mask, "mask", rows, z)
    if mask.dtype != torch.bool and not ((mask == 0) | (mask == 1)).all():
        raise ValueError(
            "mask holds values other than 0 and 1. For an additive mask of 0 and −∞, "
            "pass mask == 0. For weights, multiply each row's mdn_loss by its weight."
        )
    padding = mask == 0
    z, t = (part.masked_fill(padding[:, None], 0) for part in (z, t))
    error = _error(z, t, censored, layout, observations)
    return error.masked_fill(padding, 0).reshape(rows)


def _error(
    z: Tensor,
    t: Tensor,
    censored: Tensor | None,
    layout: Layout,
    observations: Observations,
) -> Tensor:
    """E for z shaped (n, outputs) and t shaped (n, c)."""
    logits, log_sigma, mu, off_diagonal = layout.split(z.T.contiguous())
    log_alpha = torch.log_softmax(logits, dim=0)
    if censored is None and all(observation.is_plain for observation in observations):
        joint = _log_densities(t.T.to(z.dtype) - mu, log_sigma, off_diagonal, layout)
        return -torch.logsumexp(log_alpha + joint, dim=0)

    sides = 0 if censored is None else censored.to(t.dtype)
    bounds = [o.latent_interval(t[:, k], sides) for k, o in enumerate(observations)]
    log_sigma = log_sigma.expand_as(mu)

    joint = kept = log_alpha
    if layout.triangle_rows:  # There are only transforms, so each interval is a point.
        latent = torch.stack([lower for lower, _ in bounds]).to(z.dtype)
        joint = joint + _log_densities(latent - mu, log_sigma, off_diagonal, layout)
    else:
        for k, observation in enumerate(observations):
            own = mu[:, k], log_sigma[:, k], observation.period
            joint = joint + log_phi(bounds[k][0], bounds[k][1], *own)
            if observation.is_truncated:
                start, end = observation.latent_range(t[:, k])
                kept = kept + log_phi(start, end, *own)
    error = -torch.logsumexp(joint, dim=0)
    if any(observation.is_truncated for observation in observations):
        error = error + torch.logsumexp(kept, dim=0)
    for k, observation in enumerate(observations):
        error = error - observation.log_jacobian(*bounds[k]).to(z.dtype)
        error = error.masked_fill(~observation.is_possible(t[:, k], sides), torch.inf)
    return error


def _log_densities(
    residual: Tensor, log_sigma: Tensor, off_diagonal: Tensor, layout: Layout
) -> Tensor:
    """ln φ of exact latent targets, (m, n), from residuals shaped (m, c, n)."""
    # No matrix product here, so autocast finds nothing to lower in precision.
    if layout.triangle_rows:
        row, column = torch.tril_indices(layout.c, layout.c, -1, device=residual.device)
        residual = residual.index_add(1, row, off_diagonal * residual[:, column])
    return log_density(residual * torch.exp(-log_sigma), log_sigma).sum(dim=1)


def at_least_float32(tensor: Tensor) -> Tensor:
    """Half precision raised to float32, and any other as it is."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def count_targets(z: Tensor, t: Tensor) -> int:
    """c, from the shapes of z and t."""
    rows = tuple(z.shape[:-1])
    if z.ndim and t.shape == rows:
        return 1
    if z.ndim and t.shape[:-1] == rows and t.shape[-1]:
        return t.shape[-1]
    raise ValueError(
        f"t has shape {tuple(t.shape)}, but z has shape {tuple(z.shape)}. Give t the "
        f"shape {rows}, with a last axis added if there are several targets."
    )


def _one_a_row(values: Any, name: str, rows: torch.Size, z: Tensor) -> Tensor:
    """The argument `name` as a flat tensor on the device of z."""
    tensor = torch.as_tensor(values, device=z.device)
    if tensor.shape != rows:
        raise ValueError(
            f"{name} has shape {tuple(tensor.shape)}. Give one entry for each row of "
            f"outputs, shape {tuple(rows)}."
        )
    return tensor.reshape(-1)

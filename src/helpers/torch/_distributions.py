"""Outputs z as `torch.distributions` objects, to sample from on their own device."""

from typing import Any

import torch
from torch import Tensor, distributions

from helpers._distributions.components.layout import Layout
from helpers._distributions.observation.observation import Observations
from helpers.torch._intervals import log_phi, truncated_quantile
from helpers.torch._loss import mdn_loss

# Validation reads the values, which would make a GPU wait.
_UNCHECKED: Any = {"validate_args": False}


def gaussian_mixture(z: Tensor, layout: Layout) -> distributions.MixtureSameFamily:
    """The latent mixture, with the leading dimensions of z as its batch shape."""
    m, c, _ = layout
    logits, *parts = z.split(list(layout.sizes), dim=-1)
    log_sigma, mu, entries = (p.unflatten(-1, (m, p.shape[-1] // m)) for p in parts)
    sigma = log_sigma.exp()
    components: distributions.Distribution
    if c == 1:
        components = distributions.Normal(mu[..., 0], sigma[..., 0], **_UNCHECKED)
    elif layout.triangle_rows:
        row, column = torch.tril_indices(c, c, -1, device=z.device)
        a = z.new_zeros(*mu.shape, c)
        a[..., row, column] = entries
        factor = torch.linalg.solve_triangular(  # (I + A)⁻¹ diag(σ)
            a, torch.diag_embed(sigma), upper=False, unitriangular=True
        )
        components = distributions.MultivariateNormal(
            mu, scale_tril=factor, **_UNCHECKED
        )
    else:
        each = distributions.Normal(mu, sigma, **_UNCHECKED)
        components = distributions.Independent(each, 1, **_UNCHECKED)
    choice = distributions.Categorical(logits=logits, **_UNCHECKED)
    return distributions.MixtureSameFamily(choice, components, **_UNCHECKED)


class ObservedMixture(distributions.Distribution):
    """What is observed of the latent mixture `hidden`."""

    arg_constraints: Any = {}

    def __init__(self, z: Tensor, layout: Layout, observations: Observations) -> None:
        self.hidden = gaussian_mixture(z, layout)
        self._z = z
        self._layout = layout
        self._observations = observations
        super().__init__(self.hidden.batch_shape, self.hidden.event_shape, **_UNCHECKED)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        """Draws of the observed value."""
        if any(observation.is_truncated for observation in self._observations):
            t = self._sample_truncated(sample_shape)
        else:
            t = self.hidden.sample(sample_shape)
        if not self.event_shape:
            return self._observations[0].observe(t)
        each = enumerate(self._observations)
        return torch.stack([o.observe(t[..., k]) for k, o in each], dim=-1)

    def log_prob(self, value: Tensor) -> Tensor:
        """ln of the value's probability or density, as from `mdn_loss`."""
        given = value.shape[: value.ndim - len(self.event_shape)]
        rows = torch.broadcast_shapes(given, self.batch_shape)
        return -mdn_loss(
            self._z.expand(*rows, -1),
            value.expand((*rows, *self.event_shape)),
            self._layout.m,
            covariance=self._layout.covariance,
            support=[observation.support for observation in self._observations],
            transform=[observation.transform for observation in self._observations],
        )

    @torch.no_grad()
    def _sample_truncated(self, sample_shape: Any) -> Tensor:
        """A component by the mass that it keeps, then its inverse cdf."""
        components: Any = self.hidden.component_distribution
        normal = getattr(components, "base_dist", components)
        shape = *self.batch_shape, self._layout.m, self._layout.c
        mu, sigma = normal.loc.reshape(shape), normal.scale.reshape(shape)
        ranges = [o.latent_range(mu[..., 0]) for o in self._observations]
        start, end = (torch.stack(ends, dim=-1) for ends in zip(*ranges, strict=True))
        log_kept = log_phi(start, end, mu, sigma.log()).sum(dim=-1)
        logits = self.hidden.mixture_distribution.logits + log_kept
        choice = distributions.Categorical(logits=logits, **_UNCHECKED)
        drawn = choice.sample(sample_shape)[..., None, None]
        shares = mu.new_empty(*drawn.shape[:-1], self._layout.c).uniform_()
        u = truncated_quantile((start - mu) / sigma, (end - mu) / sigma, shares)
        each = torch.clamp(mu + sigma * u, start, end)
        t = each.take_along_dim(drawn, dim=-2)[..., 0, :]
        return t if self.event_shape else t[..., 0]

"""Draws of the latent mixture, and their implicit reparameterisation gradients."""

import torch
from torch import Tensor

from helpers._distributions.components.layout import Layout
from helpers._distributions.numerics.normal import log_density
from helpers._distributions.observation.observation import Observations
from helpers.torch._intervals import log_phi, truncated_quantile


class Components:
    """The parts of z, rows first: (..., m) for the logits, and (..., m, c) for μ, ln σ.

    `start` and `end` bound what truncation keeps, and `log_kept` is ln of its mass.
    """

    def __init__(self, z: Tensor, layout: Layout, observations: Observations) -> None:
        m = layout.m
        self.layout = layout
        self.logits, *parts = z.split(list(layout.sizes), dim=-1)
        log_sigma, self.mu, self.entries = (
            part.unflatten(-1, (m, part.shape[-1] // m)) for part in parts
        )
        self.log_sigma = log_sigma.expand_as(self.mu)
        self.is_truncated = any(o.is_truncated for o in observations)
        ranges = [o.latent_range(z.new_zeros(())) for o in observations]
        self.start, self.end = map(torch.stack, zip(*ranges, strict=True))
        self.log_kept = torch.zeros_like(self.mu)
        if self.is_truncated:
            self.log_kept = log_phi(self.start, self.end, self.mu, self.log_sigma)

    def log_weights(self) -> Tensor:
        """ln of each component's share of what truncation keeps, (..., m)."""
        return torch.log_softmax(self.logits + self.log_kept.sum(dim=-1), dim=-1)

    @torch.no_grad()
    def sample(self, sample_shape: tuple[int, ...]) -> Tensor:
        """Shape (*sample_shape, ..., c). Autocast finds no matrix product to lower."""
        choice = torch.distributions.Categorical(
            logits=self.log_weights(), validate_args=False
        )
        drawn = choice.sample(torch.Size(sample_shape))[..., None, None]

        def chosen(part: Tensor) -> Tensor:
            part = part.expand(*sample_shape, *part.shape)
            return part.take_along_dim(drawn, dim=-2)[..., 0, :]

        mu, sigma = chosen(self.mu), chosen(self.log_sigma).exp()
        if self.is_truncated:
            a, b = (self.start - mu) / sigma, (self.end - mu) / sigma
            u = truncated_quantile(a, b, torch.rand_like(mu))
            return torch.clamp(mu + sigma * u, self.start, self.end)
        residual = sigma * torch.randn_like(mu)
        for k, row in self.layout.triangle_rows:  # (I + A)⁻¹, by forward substitution
            own = chosen(self.entries[..., row])
            residual[..., k] -= (own * residual[..., :k]).sum(dim=-1)
        return mu + residual

    def reparameterised(self, t: Tensor) -> Tensor:
        """The same draws, with the gradient −∂F/∂θ ÷ p(t) (Figurnov and others, 2018).

        F is the distribution function of each target in turn, given the earlier ones.
        So a draw keeps its level F as the parameters θ move.
        """
        rows = dict(self.layout.triangle_rows)
        log_weights, columns = self.log_weights(), list[Tensor]()
        for k, draw in enumerate(t.unbind(-1)):
            mu, log_sigma = self.mu[..., k], self.log_sigma[..., k]
            if k in rows:
                earlier = torch.stack(columns, dim=-1)[..., None, :] - self.mu[..., :k]
                mu = mu - (self.entries[..., rows[k]] * earlier).sum(dim=-1)
            log_shares = torch.log_softmax(log_weights, dim=-1) - self.log_kept[..., k]

            # The nearer tail is used, since 1 − F has no digits left far out.
            at = draw[..., None]
            with torch.no_grad():
                u = (at - mu) * torch.exp(-log_sigma)
                log_p = (log_shares + log_density(u, log_sigma)).logsumexp(dim=-1)
                is_upper = (log_weights.softmax(dim=-1) * u.sign()).sum(dim=-1) > 0
            lower = torch.where(is_upper[..., None], at, self.start[k])
            upper = torch.where(is_upper[..., None], self.end[k], at)
            log_masses = log_shares + log_phi(lower, upper, mu, log_sigma)
            log_tail = log_masses.logsumexp(dim=-1)
            slope = torch.exp(log_tail - log_p).detach() * torch.where(is_upper, 1, -1)
            columns.append(draw + slope * (log_tail - log_tail.detach()))

            u = (columns[k][..., None] - mu) * torch.exp(-log_sigma)
            log_weights = log_shares + log_density(u, log_sigma)
        return torch.stack(columns, dim=-1)

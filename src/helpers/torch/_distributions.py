"""Outputs z as `torch.distributions` objects, to sample from on their own device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, distributions

from helpers._distributions.components.layout import Layout
from helpers._distributions.observation.observation import (
    Observation,
    Observations,
    observations_of,
)
from helpers._distributions.scalar.moments import component_moments
from helpers.torch._intervals import log_phi
from helpers.torch._loss import mdn_loss
from helpers.torch._sampling import Components

# Validation reads the values, which would make a GPU wait.
_UNCHECKED: Any = {"validate_args": False}
_STEP = 1e-3  # of the central differences, in standard deviations


class _FromOutputs(distributions.Distribution):
    """What a plain mixture and an observed one share."""

    _z: Tensor
    _layout: Layout
    _observations: Observations
    has_rsample = True

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        """The same distributions, repeated to fill `batch_shape`."""
        z = self._z.expand(*batch_shape, -1)
        return distribution_of(z, self._layout, self._observations)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        """Draws of the observed value."""
        return self._observed(self._components().sample(sample_shape))

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        """Draws whose gradients reach the weights, the centres and the widths."""
        if not self.has_rsample:
            raise NotImplementedError(
                "A target with a step moves only in jumps, so its draws have no "
                "gradient. Weight log_prob of sample's draws by their rewards instead."
            )
        components = self._components()
        return self._observed(
            components.reparameterised(components.sample(sample_shape))
        )

    def log_prob(self, value: Tensor) -> Tensor:
        """ln of the value's probability or density, as from `mdn_loss`."""
        rows = self._rows_of(value)
        return -mdn_loss(
            self._z.expand(*rows, -1),
            value.expand((*rows, *self.event_shape)),
            self._layout.m,
            covariance=self._layout.covariance,
            support=[observation.support for observation in self._observations],
            transform=[observation.transform for observation in self._observations],
        )

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a scalar target of `value` or less."""
        self._refuse_angles("cdf")
        if self.event_shape:
            raise NotImplementedError(
                "cdf needs a scalar target. Use head.to_mixture(z).marginal(k).cdf."
            )
        self._rows_of(value)
        parts = self._components()
        value = value.to(torch.promote_types(value.dtype, self._z.dtype))
        edge = self._observations[0].upper_edge(value)[..., None]
        is_below = edge <= parts.start
        mu, log_sigma = parts.mu[..., 0], parts.log_sigma[..., 0]
        log_masses = log_phi(
            parts.start, torch.where(is_below, parts.end, edge), mu, log_sigma
        )
        shares = torch.exp(parts.log_weights() + log_masses - parts.log_kept[..., 0])
        return shares.masked_fill(is_below, 0).sum(dim=-1)

    def _components(self) -> Components:
        return Components(self._z, self._layout, self._observations)

    def _observed(self, t: Tensor) -> Tensor:
        y = [o.observe(t[..., k]) for k, o in enumerate(self._observations)]
        return torch.stack(y, dim=-1) if self.event_shape else y[0]

    def _rows_of(self, value: Tensor) -> torch.Size:
        """The result's shape. One target a row must not meet every other row."""
        batch, event = tuple(self.batch_shape), tuple(self.event_shape)
        given = tuple(value.shape[: value.ndim - len(event)])
        if (*given, *event) == value.shape:
            rows = torch.broadcast_shapes(given, batch)
            own, others = ([k for k in shape if k != 1] for shape in (batch, given))
            is_crossed = rows.numel() > max(np.prod(given), np.prod(batch))
            if not (is_crossed and others[-len(own) :] == own):
                return rows
        raise ValueError(
            f"The value has shape {tuple(value.shape)}, but a draw has shape "
            f"{batch + event}. Reshape it to that. For every row at each of some "
            "points, expand the points to a shape that ends so."
        )

    def _refuse_angles(self, name: str) -> None:
        if any(observation.period for observation in self._observations):
            raise NotImplementedError(
                f"On a circle, {name} depends on where it is cut. Use "
                "head.to_mixture(z), or the sine and cosine of rsample's draws."
            )


class GaussianMixture(_FromOutputs, distributions.MixtureSameFamily):
    """A plain mixture, with the leading dimensions of z as its batch shape."""

    def __init__(self, z: Tensor, layout: Layout) -> None:
        self._z = z
        self._layout = layout
        self._observations = observations_of(None, None, layout.c)
        parts, c = self._components(), layout.c
        mu, sigma = parts.mu, parts.log_sigma.exp()
        components: distributions.Distribution
        if c == 1:
            components = distributions.Normal(mu[..., 0], sigma[..., 0], **_UNCHECKED)
        elif layout.triangle_rows:
            row, column = torch.tril_indices(c, c, -1, device=z.device)
            a = z.new_zeros(*mu.shape, c)
            a[..., row, column] = parts.entries
            factor = torch.linalg.solve_triangular(  # (I + A)⁻¹ diag(σ)
                a, torch.diag_embed(sigma), upper=False, unitriangular=True
            )
            components = distributions.MultivariateNormal(
                mu, scale_tril=factor, **_UNCHECKED
            )
        else:
            each = distributions.Normal(mu, sigma, **_UNCHECKED)
            components = distributions.Independent(each, 1, **_UNCHECKED)
        choice = distributions.Categorical(logits=parts.logits, **_UNCHECKED)
        super().__init__(choice, components, **_UNCHECKED)


class ObservedMixture(_FromOutputs):
    """What is observed of the latent mixture `hidden`."""

    arg_constraints: Any = {}

    def __init__(self, z: Tensor, layout: Layout, observations: Observations) -> None:
        self.hidden = GaussianMixture(z, layout)
        self.has_rsample = not any(observation.step for observation in observations)
        self._z = z
        self._layout = layout
        self._observations = observations
        super().__init__(self.hidden.batch_shape, self.hidden.event_shape, **_UNCHECKED)

    @property
    def mean(self) -> Tensor:
        """Of the observed value."""
        return self._moments()[0]

    @property
    def variance(self) -> Tensor:
        """Of each coordinate of the observed value."""
        return self._moments()[1]

    def _moments(self) -> Tensor:
        self._refuse_angles("a mean or a variance")
        parts = self._components()
        sigma = self.hidden.component_distribution.stddev.reshape(parts.mu.shape)
        each = [
            _component_moments(parts.mu[..., k], sigma[..., k], observation)
            for k, observation in enumerate(self._observations)
        ]
        means, variances = torch.stack(each, dim=-1)
        weights = parts.log_weights().exp()[..., None]
        mean = (weights * means).sum(dim=-2)
        variance = (weights * (variances + (means - mean[..., None, :]) ** 2)).sum(-2)
        found = torch.stack([mean, variance])
        return found if self.event_shape else found[..., 0]


def _component_moments(mu: Tensor, sigma: Tensor, observation: Observation) -> Tensor:
    """Each component's mean and variance, from the closed forms that `Mixture` uses.

    Those run on the CPU. Autograd gets their slopes from central differences.
    """
    centres, widths = (part.detach().cpu().double().numpy() for part in (mu, sigma))

    def at(centre_step: float, width_step: float) -> Tensor:
        moved = centres + centre_step * widths, widths * (1 + width_step)
        return torch.as_tensor(np.array(component_moments(*moved, observation)[1:]))

    moments = at(0, 0).to(mu)
    if mu.requires_grad:
        for part, step in [(mu, np.array([_STEP, 0])), (sigma, np.array([0, _STEP]))]:
            slopes = ((at(*step) - at(*-step)) / (2 * _STEP)).to(mu)
            moments = moments + slopes * (part - part.detach()) / sigma.detach()
    return moments


def distribution_of(z: Tensor, layout: Layout, observations: Observations) -> Any:
    """The distribution that z stands for."""
    if all(observation.is_plain for observation in observations):
        return GaussianMixture(z, layout)
    return ObservedMixture(z, layout, observations)

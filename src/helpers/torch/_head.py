"""`MixtureHead`: the last layer of a mixture density network."""

import json
import math
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from helpers._distributions.components.layout import Layout
from helpers._distributions.loss import check_covariance
from helpers._distributions.mixture import Mixture, as_mixture
from helpers._distributions.observation.observation import Observations, observations_of
from helpers._distributions.observation.support import Support, check_support
from helpers._distributions.observation.transform import Transform, check_transform
from helpers._storage.migrations import FORMAT_VERSION, VERSION, upgrade
from helpers._utils.checks import Array, as_numbers, check_count, check_positive
from helpers.torch._distributions import distribution_of
from helpers.torch._loss import (
    at_least_float32,
    count_targets,
    mdn_loss,
)

# In periods. A wider component is so nearly uniform that its gradient cannot bring it
# back, and one that starts on the wrong side of the circle is soon that wide.
_WIDEST = 0.4


class MixtureHead(torch.nn.Module):
    """The last layer of a mixture density network: features in, outputs z out.

    Features may have any leading dimensions, such as (batch, time). The outputs are
    in the target's own units. They start with the centres within one ``scale`` of
    ``centre``, and σ near ``scale``, so give those two or standardise the targets.
    Under autocast the head keeps its own precision, since a centre in half precision
    has only two or three digits. The ``state_dict`` records the settings, and a head
    with other settings refuses it. To reuse the weights anyway, delete the key
    ``_extra_state``.

    Parameters
    ----------
    in_features : int
        The width of the layer before.
    n_components : int
        The number of components, m.
    n_targets : int
        The number of targets, c.
    covariance : {"isotropic", "diagonal", "full"}
        The shape of a component.
    min_scale : float
        A floor under σ, as a share of ``scale``. It is already applied in the ``z``
        that the head returns. 0 is no floor.
    centre, scale : float, sequence of c floats, or None
        About the target's mean and standard deviation. None is 0 and 1, or for a
        target with a period, values that suit it. Unless both are None and there is no
        period, they are kept in the ``state_dict``.
    support : Support, str, list or None
        How the target is observed, as for ``Mixture``: ``"count"``, say, or
        ``Support(period=360)`` for an angle in degrees. The centres then start evenly
        round the circle, and σ stays below 0.4 periods.
    transform : "log", a model's ``transform_``, list or None
        As for ``Mixture``. ``centre`` and ``scale`` are then those of the transformed
        target, while ``loss`` and the distributions take the target itself.
    """

    centre: Tensor | None
    scale: Tensor | None

    def __init__(
        self,
        in_features: int,
        n_components: int,
        n_targets: int = 1,
        *,
        covariance: str = "isotropic",
        min_scale: float = 1e-3,
        centre: Any = None,
        scale: Any = None,
        support: Any = None,
        transform: Any = None,
    ) -> None:
        super().__init__()
        layout = Layout.checked(n_components, n_targets, covariance)
        self.n_components, self.n_targets, self.covariance = layout
        self.min_scale = check_positive(min_scale, "min_scale", zero=True)
        self.support = check_support(support, n_targets)
        self.transform = check_transform(transform, n_targets)
        check_covariance(layout, self._observations)
        centre, scale = _units(centre, scale, self._observations, layout)
        self.register_buffer("centre", centre)
        self.register_buffer("scale", scale)
        self.linear = torch.nn.Linear(
            check_count(in_features, "in_features"), self._layout.n_outputs
        )
        with torch.no_grad():
            self.linear.weight *= 0.1
            centres = self._layout.split(self.linear.bias.zero_()).mu
            centres += torch.linspace(-1, 1, n_components + 2)[1:-1, None]
            for k, period in enumerate(o.period for o in self._observations):
                if period:  # Evenly round the circle, so that every angle is near one.
                    shares = (torch.arange(n_components) + 0.5) / n_components - 0.5
                    centres[:, k] = shares * period / scale[k]

    def __getstate__(self) -> dict[str, Any]:
        return {VERSION: FORMAT_VERSION} | super().__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgrade("MixtureHead", state))

    def get_extra_state(self) -> Tensor:
        """The settings, as a tensor so that any format of checkpoint can hold them.

        They are ASCII codes, which survive half precision and averaging.
        """
        codes = list(json.dumps(self._settings()).encode())
        return torch.tensor(codes, dtype=torch.float32, device="cpu")

    def set_extra_state(self, state: Tensor) -> None:
        """The settings have been checked before any weight was loaded."""

    def _load_from_state_dict(self, state: Any, prefix: str, *args: Any) -> None:
        # Checkpoints from before 0.4 hold no settings.
        codes = state.setdefault(f"{prefix}_extra_state", self.get_extra_state())
        stored = json.loads(bytes(codes.float().round().int().tolist()))
        for name, value in self._settings().items():
            if stored[name] != value:
                raise RuntimeError(
                    f"The checkpoint is of a head with {name}={stored[name]}, and this "
                    f"one has {name}={value}. Build the head with that setting."
                )
        if f"{prefix}scale" in state and self.scale is None:
            raise RuntimeError(
                "The checkpoint is of a head with a centre and a scale, and this one "
                "has none. Build it with any scale=, which loading then replaces."
            )
        super()._load_from_state_dict(state, prefix, *args)

    def extra_repr(self) -> str:
        """The settings, for ``print``."""
        return ", ".join(f"{name}={value}" for name, value in self._settings().items())

    def _settings(self) -> dict[str, str]:
        """What decides the meaning of the weights, in one spelling."""
        supports = [observation.support for observation in self._observations]
        transforms = [observation.transform for observation in self._observations]
        return {
            "n_components": str(self.n_components),
            "n_targets": str(self.n_targets),
            "covariance": repr(self.covariance if self.n_targets > 1 else "isotropic"),
            "min_scale": f"{self.min_scale:g}",
            "support": _listed([None if s == Support() else s for s in supports]),
            "transform": _listed(
                ["log" if t == Transform("log") else t for t in transforms]
            ),
        }

    def forward(self, features: Tensor) -> Tensor:
        """The outputs z, in the order that ``mdn_loss`` takes."""
        m, c, _ = self._layout
        z = self._in_full_precision(features)
        logits, log_sigma, mu, entries = z.split(list(self._layout.sizes), dim=-1)
        if self.min_scale:
            floor = torch.full_like(log_sigma, math.log(self.min_scale))
            log_sigma = torch.logaddexp(log_sigma, floor)
        if self.centre is not None and self.scale is not None:
            scale = at_least_float32(self.scale)
            mu = self.centre.repeat(m) + scale.repeat(m) * mu
            log_sigma = log_sigma + scale[: log_sigma.shape[-1] // m].log().repeat(m)
            if self._layout.triangle_rows:
                row, column = torch.tril_indices(c, c, -1, device=z.device)
                entries = entries * (scale[row] / scale[column]).repeat(m)
        if any(observation.period for observation in self._observations):
            log_sigma = -torch.logaddexp(-log_sigma, -self._log_ceiling(log_sigma))
        return torch.cat([logits, log_sigma, mu, entries], dim=-1)

    def loss(
        self,
        z: Tensor,
        t: Tensor,
        *,
        censored: Tensor | None = None,
        mask: Tensor | None = None,
    ) -> Tensor:
        """The mean of ``mdn_loss`` over the rows that ``mask`` keeps, to minimise."""
        m, c, covariance = self._layout
        if count_targets(z, t) != c:
            raise ValueError(
                f"t has shape {tuple(t.shape)}, but the head was made for {c} "
                "target(s). Set n_targets to the number of columns of t."
            )
        error = mdn_loss(
            z,
            t,
            m,
            covariance=covariance,
            support=self.support,
            transform=self.transform,
            censored=censored,
            mask=mask,
        )
        if mask is None:
            return error.mean()
        return error.sum() / torch.as_tensor(mask).count_nonzero().clamp(min=1)

    def to_distribution(self, z: Tensor) -> torch.distributions.Distribution:
        """The distribution that ``z`` stands for, on its device, to ``sample`` from.

        It is a ``MixtureSameFamily``, with the leading dimensions of ``z`` as its batch
        shape. With a support or a transform, it answers for the observed value, and
        that mixture is its ``hidden``. It has ``sample``, ``rsample``, ``log_prob``,
        ``cdf``, ``mean``, ``variance`` and ``expand``. A target with a step has no
        ``rsample``, and an angle has no ``cdf``, ``mean`` or ``variance``.

        The gradients of ``rsample`` are unbiased, and also reach the weights. They do
        so through draws that fall between the components. Between peaks that are over
        about five σ apart such draws are rare, so train those weights by ``log_prob``.
        """
        self._layout.check_width(z.shape[-1])
        return distribution_of(at_least_float32(z), self._layout, self._observations)

    def to_mixture(self, z: Tensor) -> Mixture:
        """The ``Mixture`` that ``z`` stands for, in NumPy on the CPU.

        Leading dimensions are flattened into rows, in the order of ``t.reshape(-1)``.
        """
        self._layout.check_width(z.shape[-1])
        outputs = z.detach().cpu().double().reshape(-1, z.shape[-1]).numpy().T.copy()
        return as_mixture(self._layout.gaussians(outputs), self.support, self.transform)

    @property
    def _layout(self) -> Layout:
        return Layout(self.n_components, self.n_targets, self.covariance)

    @property
    def _observations(self) -> Observations:
        return observations_of(self.support, self.transform, self.n_targets)

    def _apply(self, fn: Any, recurse: bool = True) -> Any:
        """``to`` and ``half`` come here. The units move, but keep their digits."""
        before = dict(self.named_buffers(recurse=False))
        super()._apply(fn, recurse)
        for name, after in list(self.named_buffers(recurse=False)):
            if after.dtype.itemsize < 4:
                setattr(self, name, before[name].to(after.device))
        return self

    def _log_ceiling(self, log_sigma: Tensor) -> Tensor:
        """ln of the widest σ for each of these outputs; ∞ for a target on a line."""
        widest = [_WIDEST * (o.period or math.inf) for o in self._observations]
        if self.covariance == "isotropic":
            widest = [max(widest)]
        # Filled in on the device, since a copy to it would make a GPU wait.
        each = [log_sigma.new_full([1], math.log(width)) for width in widest]
        return torch.cat(each).repeat(self.n_components)

    def _in_full_precision(self, features: Tensor) -> Tensor:
        """The linear layer is called as a module, so that its hooks run."""
        stored = self.linear.weight.dtype
        device = features.device.type
        features = features.to(torch.promote_types(stored, torch.float32))
        can_autocast = torch.amp.is_autocast_available(device)
        with torch.autocast(device, enabled=False) if can_autocast else nullcontext():
            if features.dtype == stored:
                return self.linear(features)
            raised = {name: p.float() for name, p in self.linear.named_parameters()}
            return torch.func.functional_call(self.linear, raised, features)


def _listed(each: list[Any]) -> str:
    return repr(each[0] if len(set(each)) == 1 else each)


def _units(
    centre: Any, scale: Any, observations: Observations, layout: Layout
) -> tuple[Tensor, Tensor] | tuple[None, None]:
    """The checked centre and scale of each target, or None if there are none."""
    if centre is None and scale is None and not any(o.period for o in observations):
        return None, None
    if centre is None:
        centre = [o.origin + o.period / 2 if o.period else 0 for o in observations]
    if scale is None:
        scale = [o.period / (2 * layout.m + 2) if o.period else 1 for o in observations]
    centre = _each_target(centre, "centre", layout.c)
    scale = _each_target(scale, "scale", layout.c)
    if (scale <= 0).any():
        raise ValueError(f"scale is {scale.tolist()}. Give numbers above 0.")
    if layout.covariance == "isotropic" and (scale != scale[0]).any():
        raise ValueError(
            f"The targets have scales {scale.tolist()}, but an isotropic component has "
            "one σ for all. Give a single scale, or covariance='diagonal'."
        )
    dtype = torch.promote_types(torch.get_default_dtype(), torch.float32)
    return torch.tensor(centre, dtype=dtype), torch.tensor(scale, dtype=dtype)


def _each_target(given: Any, name: str, c: int) -> Array:
    values = as_numbers(given.tolist() if isinstance(given, Tensor) else given, name)
    if values.shape not in [(), (c,)] or not np.isfinite(values).all():
        raise ValueError(
            f"{name} is {given!r}. Give a finite number, or one for each of the {c} "
            "target(s)."
        )
    return np.full(c, values)

"""A monotone map y = g(t), so that a skewed y can have a latent t that is not."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from helpers._storage.state import Stored, tagged
from helpers._utils.arrays import namespace
from helpers._utils.checks import one_each

# exp and sinh overflow in float64 beyond about twice this.
_LARGEST_EXPONENT = 340.0


@tagged("Transform")
@dataclass(frozen=True)
class Transform(Stored):
    """y = shift + scale × G(t), where G is exp for "log" and sinh for "asinh".

    So t = ln(y / scale) or t = asinh(y / scale). The second is like the first for a y
    well above `scale`, and also takes 0 and negative values.

    Beyond t = ±`linear_from`, G goes on along its tangent. Otherwise one wide component
    with a tiny weight would be enough to make the mean astronomical. With a negative
    `scale`, G(t) is G(−t), so that y still rises with t.

    The methods take NumPy's arrays and torch's tensors alike.
    """

    kind: str
    scale: float = 1.0
    linear_from: float = _LARGEST_EXPONENT
    shift: float = 0.0

    def __post_init__(self) -> None:
        if self.kind not in ("log", "asinh"):
            raise ValueError(f"kind is {self.kind!r}. Give 'log' or 'asinh'.")

    @property
    def sign(self) -> int:
        """−1 if the transform is mirrored."""
        return 1 if self.scale > 0 else -1

    @property
    def curved(self) -> tuple[float, float]:
        """The range of t in which g is not a straight line."""
        start = -self.linear_from if self.kind == "asinh" else -math.inf
        if self.sign > 0:
            return start, self.linear_from
        return -self.linear_from, -start

    @property
    def exponentials(self) -> dict[int, float]:
        """Where it is curved, g(t) = shift + Σ aᵣ exp(r t). These are the aᵣ, by r."""
        if self.kind == "log":
            return {self.sign: self.scale}
        return {1: abs(self.scale) / 2, -1: -abs(self.scale) / 2}

    def from_latent(self, t: Any) -> Any:
        """y = g(t)."""
        xp = namespace(t)
        inner = xp.clip(t, *self.curved)
        curve = xp.exp if self.kind == "log" else xp.sinh
        on_curve = self.shift + self.scale * curve(self.sign * inner)
        if xp is np and (t == inner).all():  # A tensor's values are not inspected.
            return on_curve
        # Not t − inner, which is NaN where both are infinite.
        beyond = xp.where(t == inner, 0, t) - xp.where(t == inner, 0, inner)
        return on_curve + beyond * xp.exp(self.log_slope(inner))

    def to_latent(self, y: Any) -> Any:
        """t = g⁻¹(y). For "log", a y that no t reaches gives an infinite t."""
        xp = namespace(y)
        value = (y - self.shift) / self.scale
        if self.kind == "asinh":
            top, slope = math.sinh(self.linear_from), math.cosh(self.linear_from)
            inner = xp.clip(value, -_largest(value, top), _largest(value, top))
            return self.sign * (xp.arcsinh(inner) + (value - inner) / slope)
        top = math.exp(self.linear_from)
        inner = xp.clip(xp.where(value > 0, value, 1), 0, _largest(value, top))
        t = xp.log(inner) + (value - inner) / top
        return self.sign * xp.where(value > 0, t, -math.inf)

    def log_slope(self, t: Any) -> Any:
        """ln g′(t). A density of t, less this, is the density of y."""
        xp = namespace(t)
        inner = xp.clip(t, *self.curved)
        if self.kind == "log":
            return math.log(abs(self.scale)) + self.sign * inner
        return math.log(abs(self.scale) / 2) + xp.logaddexp(inner, -inner)

    def curvature(self, t: Any) -> Any:
        """The derivative of `log_slope`, which lies between −1 and 1."""
        start, end = self.curved
        on_curve = self.sign if self.kind == "log" else namespace(t).tanh(t)
        return on_curve * ((start < t) & (t < end))

    def affine(self, factor: float, shift: float) -> "Transform":
        """The transform of factor × y + shift. A negative factor also mirrors t."""
        scale, moved = self.scale * factor, self.shift * factor + shift
        return replace(self, scale=float(scale), shift=float(moved))


def _largest(values: Any, bound: float) -> float:
    """`bound`, or as much of it as the type of `values` can hold."""
    return min(bound, float(namespace(values).finfo(values.dtype).max))


# None, one Transform for one target, or one or None for each of several.
Transforms = Transform | tuple[Transform | None, ...] | None


def _named(transform: Any) -> Transform | None:
    if isinstance(transform, str) and transform == "log":
        return Transform("log")
    if transform is None or isinstance(transform, Transform):
        return transform
    raise ValueError(
        f"transform is {transform!r}. Give 'log', a fitted model's transform_, or "
        "None. An estimator also takes 'auto'."
    )


def each_transform(transform: Any, n_targets: int) -> tuple[Transform | None, ...]:
    """One checked transform, or None, for each target."""
    return tuple(map(_named, one_each(transform, "transform", n_targets)))


def check_transform(transform: Any, n_targets: int) -> Transforms:
    """The argument `transform`. It is None if no target has one."""
    transforms = each_transform(transform, n_targets)
    if not any(transforms):
        return None
    return transforms[0] if n_targets == 1 else transforms

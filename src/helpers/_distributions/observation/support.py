"""`Support`: the values that a target can take."""

import math
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from helpers._storage.state import Stored, tagged
from helpers._utils.checks import check_choice, check_positive, one_each


@tagged("Support")
@dataclass(frozen=True, repr=False)
class Support(Stored):
    """The values that one target can take.

    Behind each observed y stands a latent t, which follows a Gaussian mixture. The
    support says how t is observed. In place of a ``Support``, give ``"real"``,
    ``"count"`` (0, 1, 2, …), ``"nonnegative"`` (with a point mass at 0), ``"positive"``
    (with none) or ``"share"`` (0 to 1).

    Parameters
    ----------
    low, high : float or None
        The limits. A t beyond one is observed as that limit, which therefore has a
        probability of its own, as in a Tobit model.
    step : float or None
        t is rounded to a whole number of steps from a limit, or else from ``origin``.
    period : float or None
        y and y + period are the same, as with an angle. Any y is accepted, and
        results lie in the turn that starts at ``low``, or at 0.
    origin : float
        One possible value, for a step with no limit.
    truncated : {"low", "high", "both"} or None
        The limits that have no point mass. What lies beyond them is left out, and the
        rest is scaled up to a probability of 1.

    Examples
    --------
    >>> stars = Support(low=0.5, high=5, step=0.5)
    >>> day_of_the_year = Support(low=1, step=1, period=365)
    >>> price = Support(low=0, truncated="low")
    """

    low: float | None = None
    high: float | None = None
    step: float | None = None
    period: float | None = None
    origin: float = field(default=0, kw_only=True)
    truncated: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name in ("low", "high", "step", "period", "origin"):
            self._set(name, _checked_number(getattr(self, name), name))
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if low >= high:
            raise ValueError(f"low is {low} and high is {high}. Give low below high.")
        if self.period and self.high is not None:
            spans = [self.period, self.period - (self.step or 0)]
            if not any(math.isclose(high - low, s, rel_tol=1e-5) for s in spans):
                raise ValueError(
                    "A circle has no upper limit. Give its period, and as low the "
                    "value at which a turn starts."
                )
            self._set("high", None)
        self._check_steps(self.period or high - low)
        self._check_truncation()

    def __repr__(self) -> str:
        shown = {k: v for k, v in vars(self).items() if v != getattr(Support, k)}
        return f"Support({', '.join(f'{k}={v!r}' for k, v in shown.items())})"

    def _set(self, name: str, value: float | None) -> None:
        object.__setattr__(self, name, value)

    def _check_steps(self, span: float) -> None:
        if not self.step or span == math.inf:
            return
        if not math.isclose(span / self.step, round(span / self.step), rel_tol=1e-6):
            raise ValueError(
                f"The {'period' if self.period else 'range from low to high'}, {span}, "
                f"is not a whole number of steps of {self.step}. Change one of them."
            )

    def _check_truncation(self) -> None:
        if self.truncated is None:
            return
        check_choice(self.truncated, "truncated", ["low", "high", "both"])
        ends = ["low", "high"] if self.truncated == "both" else [self.truncated]
        if self.period or any(getattr(self, end) is None for end in ends):
            raise ValueError(
                f"truncated is {self.truncated!r}, but there is no such limit. Give "
                f"{' and '.join(ends)}, and no period."
            )


def _checked_number(value: Any, name: str) -> float | None:
    """A plain int or float, so that equal supports print alike. ±∞ is no limit."""
    if value is None or value == {"low": -math.inf, "high": math.inf}.get(name):
        return None
    if name in ("step", "period"):
        check_positive(value, name)
    elif not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} is {value!r}. Give a number, or None.")
    number = float(value)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def truncation(low: bool, high: bool) -> str | None:
    """The argument `truncated`, from whether each limit is."""
    if low and high:
        return "both"
    if low or high:
        return "low" if low else "high"
    return None


NAMED = {
    "real": Support(),
    "count": Support(low=0, step=1),
    "nonnegative": Support(low=0),
    "positive": Support(low=0, truncated="low"),
    "share": Support(low=0, high=1),
}
# None, one Support for one target, or one for each of several.
Supports = Support | tuple[Support, ...] | None


def _named(support: Any) -> Support:
    if isinstance(support, Support):
        return support
    if support is None or (isinstance(support, str) and support in NAMED):
        return NAMED[support or "real"]
    raise ValueError(
        f"support is {support!r}. Give a Support, or one of "
        f"{', '.join(map(repr, NAMED))}. An estimator also takes 'auto'."
    )


def each_support(support: Any, n_targets: int) -> tuple[Support, ...]:
    """One checked Support for each target."""
    return tuple(map(_named, one_each(support, "support", n_targets)))


def check_support(support: Any, n_targets: int) -> Supports:
    """None stays None. Otherwise a Support for one target, or a tuple for several."""
    if support is None:
        return None
    supports = each_support(support, n_targets)
    return supports[0] if n_targets == 1 else supports

"""Mark a student's error module, and say which term is wrong."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from helpers._distributions.loss import mdn_loss
from helpers._distributions.numerics.normal import HALF_LOG_2PI
from helpers._utils.checks import Array

_M, _N = 3, 7


def check_error_module(error_module: Callable[[Array, Array, int], Any]) -> None:
    """Test your own loss and gradient. An ``AssertionError`` says what is wrong.

    ``error_module(z, t, m)`` takes z of shape (n, m(c + 2)), laid out as for
    ``mdn_loss``, and t of shape (n, c). It returns ``(E, delta)``. While you are
    still working on the gradient, return E alone.
    """
    try:
        inspect.signature(error_module).bind("z", "t", "m")
    except TypeError:
        raise TypeError(
            "Pass a function of three arguments: the outputs z, the targets t, and the "
            "number of components m. If yours takes two, pass lambda z, t, m: f(z, t)."
        ) from None
    rng = np.random.default_rng(0)
    for c, distance, case in [
        (1, 0, "With one target"),
        (2, 0, "With two targets"),
        (1, 200, "For a target far from every centre"),
    ]:
        z, t = rng.normal(0, 0.5, (_N, _M * (c + 2))), rng.normal(distance, 1, (_N, c))
        with np.errstate(all="ignore"):
            answer = error_module(z.copy(), t.copy(), _M)
        E, delta = answer if isinstance(answer, tuple) else (answer, None)
        faults = _faults(z, t, np.asarray(E), delta)
        if len(faults) > 1 and _is_own_gradient(error_module, z, t, delta):
            faults = [
                "δ is right for your E, but that is not the Gaussian mixture's loss.",
                faults[0],
            ]
        if faults and distance:
            faults = ["The densities underflow. Stay in logarithms, with log-sum-exp."]
        if faults:
            raise AssertionError(f"{case}:\n- " + "\n- ".join(faults))
    print("E is right." if delta is None else "E and all three gradients are right.")


def _is_own_gradient(error_module: Any, z: Array, t: Array, delta: Any) -> bool:
    """Whether δ agrees with central differences of the module's own E."""
    with np.errstate(all="ignore"):
        slopes = [
            (
                error_module(z + h, t.copy(), _M)[0]
                - error_module(z - h, t.copy(), _M)[0]
            )
            / 2e-6
            for h in 1e-6 * np.eye(z.shape[1])
        ]
    return bool(np.allclose(np.transpose(slopes), delta, rtol=1e-4, atol=1e-6))


def _faults(z: Array, t: Array, E: Array, delta: Any) -> list[str]:
    """A sentence for each term that is wrong, with a hint at a known mistake."""
    if E.shape != (_N,):
        return [f"E has shape {E.shape}. Return one loss a row, shape ({_N},)."]
    if delta is not None and np.shape(delta) != z.shape:
        return [
            f"delta has shape {np.shape(delta)}. Give it the shape of z, {z.shape}."
        ]
    given = [E] + ([] if delta is None else np.split(delta, [_M, 2 * _M], axis=1))
    faults = []
    for found, (name, right, mistakes) in zip(given, _terms(z, t), strict=False):
        if not np.allclose(found, right.reshape(found.shape), rtol=1e-4, atol=1e-6):
            mistakes["Its sign is reversed."] = -right
            hints = [
                hint
                for hint, mistake in mistakes.items()
                if np.allclose(
                    found, mistake.reshape(found.shape), rtol=1e-4, atol=1e-6
                )
            ]
            faults.append(" ".join([f"{name} is wrong.", *hints[:1]]))
    return faults


def _terms(z: Array, t: Array) -> list[tuple[str, Array, dict[str, Array]]]:
    """Each term's name, its right value, and what each common mistake would give."""
    c = t.shape[1]
    E, delta = mdn_loss(z, t, _M)
    logits, log_sigma, mu = np.split(z, [_M, 2 * _M], axis=1)
    d_logits, d_sigma, d_mu = np.split(delta, [_M, 2 * _M], axis=1)
    alpha, sigma = softmax(logits, axis=1), np.exp(log_sigma)
    pi = alpha - d_logits
    d_mu = d_mu.reshape(_N, _M, c)
    miss = mu.reshape(_N, _M, c) - t[:, None]
    ratio = (miss**2).sum(axis=2) / sigma**2

    def loss(log_height: Array, exponent: Array) -> Array:
        ell = np.log(alpha) + log_height - exponent - c * HALF_LOG_2PI
        return -np.logaddexp.reduce(ell, axis=1)

    loss_mistakes = {
        "The constant (c/2) ln 2π is missing.": E - c * HALF_LOG_2PI,
        "The constant ½ ln 2π is needed c times.": E - (c - 1) * HALF_LOG_2PI,
        "σ needs the power c in the normaliser.": loss(-log_sigma, ratio / 2),
        "The normaliser 1/σᶜ is missing.": loss(0 * sigma, ratio / 2),
        "The exponent needs σ², not σ.": loss(-c * log_sigma, ratio * sigma / 2),
        "The exponent lacks its ½.": loss(-c * log_sigma, ratio),
    }
    width_mistakes = {
        "The bracket ends in − c, not − 1.": -pi * (ratio - 1),
        "Differentiate with respect to ln σ, not σ.": d_sigma / sigma,
        "Weight it by π, not by α.": -alpha * (ratio - c),
        "The squared distance is divided by σ², not σ.": -pi * (ratio * sigma - c),
    }
    centre_mistakes = {
        "Divide by σ², not σ.": d_mu * sigma[..., None],
        "Weight it by π, not by α.": (alpha / sigma**2)[..., None] * miss,
        "The responsibility π is missing.": miss / sigma[..., None] ** 2,
        "Order the centres component by component.": d_mu.swapaxes(1, 2),
    }
    return [
        ("E", E, loss_mistakes),
        ("The logits' gradient", d_logits, {"The softmax's α is missing.": -pi}),
        ("The log widths' gradient", d_sigma, width_mistakes),
        ("The centres' gradient", d_mu, centre_mistakes),
    ]

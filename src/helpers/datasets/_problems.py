"""Bishop's two inverse problems."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from helpers._distributions.numerics.roots import solve
from helpers._utils.checks import Array, as_numbers, check_count
from helpers._utils.random import Seed, generator

AMPLITUDE, NOISE = 0.3, 0.1
UPPER_ARM, FOREARM = 0.8, 0.2


def sine_forward(t: ArrayLike) -> Array:
    """The sine toy's forward map, t + 0.3 sin 2πt, without its noise."""
    t = as_numbers(t, "t")
    return t + AMPLITUDE * np.sin(2 * np.pi * t)


def make_inverse_sine(
    n_samples: int = 1000, random_state: Seed = None
) -> tuple[Array, Array]:
    """The sine toy: x = t + 0.3 sin 2πt + U(−0.1, 0.1), with t ~ U(0, 1).

    Returns ``X``, shape (n, 1), which holds the effect x, and ``y``, shape (n,),
    which holds its cause t.
    """
    n, rng = check_count(n_samples, "n_samples"), generator(random_state)
    t = rng.uniform(0, 1, n)
    return (sine_forward(t) + rng.uniform(-NOISE, NOISE, n))[:, None], t


def _length_below(level: Array) -> Array:
    """The length of the set of t in (0, 1) whose forward map is below `level`."""
    fold = np.arccos(-1 / (2 * np.pi * AMPLITUDE)) / (2 * np.pi)
    length = np.zeros(len(level))
    for low, high in pairwise([0, fold, 1 - fold, 1]):  # The map is monotone on each.
        # Where the level is never crossed, the nearer end stands in.
        cross = solve(
            lambda t, i: sine_forward(t) - level[i],
            np.full(len(level), low, float),
            np.full(len(level), high, float),
            np.arange(len(level)),
        )
        length += high - cross if low == fold else cross - low
    return length


def inverse_sine_density(x: ArrayLike, t: ArrayLike) -> Array:
    """The sine toy's true p(t | x): uniform on the t that could have caused x.

    ``x`` and ``t`` have the same shape, or one is a single number; for a grid, use
    ``np.meshgrid``. The (n, 1) ``X`` of ``make_inverse_sine`` pairs with its ``y``
    row by row. An x that no t can cause has density 0.
    """
    x, t = as_numbers(x, "x"), as_numbers(t, "t")
    x = x[:, 0] if t.ndim == 1 and x.shape == (len(t), 1) else x
    if x.ndim and t.ndim and x.shape != t.shape:
        raise ValueError(
            f"x has shape {x.shape} and t has shape {t.shape}. Give them the same "
            "shape; for every pair, build both with np.meshgrid."
        )
    levels, position = np.unique(x.ravel(), return_inverse=True)
    length = _length_below(levels + NOISE) - _length_below(levels - NOISE)
    height = np.divide(1, length, out=np.zeros_like(length), where=length > 0)
    possible = (np.abs(sine_forward(t) - x) <= NOISE) & (t >= 0) & (t <= 1)
    return possible * height[position].reshape(x.shape)


def arm_forward(angles: ArrayLike) -> Array:
    """Where the arm's tip is, shape (..., 2), for joint angles shaped (..., 2).

    x₁ = L₁ cos θ₁ − L₂ cos(θ₁ + θ₂), and x₂ is the same with sines, for L₁ = 0.8
    and L₂ = 0.2. At θ₂ = π the arm is straight.
    """
    theta = as_numbers(angles, "angles")
    if theta.shape[-1:] != (2,):
        raise ValueError(
            f"angles has shape {theta.shape}. Give θ₁ and θ₂ on the last axis, "
            "shape (n, 2)."
        )
    first, both = theta[..., 0], theta.sum(axis=-1)
    tip = [UPPER_ARM * f(first) - FOREARM * f(both) for f in (np.cos, np.sin)]
    return np.stack(tip, axis=-1)


def make_robot_arm(
    n_samples: int = 3000, random_state: Seed = None
) -> tuple[Array, Array]:
    """The two-link arm, with θ₁ ~ U(0.3, 1.2), θ₂ ~ U(π/2, 3π/2) and no noise.

    Returns ``X``, shape (n, 2), the tip's position, and ``y``, shape (n, 2), the
    angles that put it there.
    """
    n, rng = check_count(n_samples, "n_samples"), generator(random_state)
    angles = rng.uniform([0.3, np.pi / 2], [1.2, 3 * np.pi / 2], (n, 2))
    return arm_forward(angles), angles

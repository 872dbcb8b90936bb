"""What each of a model's outputs z means."""

from typing import Any, NamedTuple

import numpy as np

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.normal import softmax
from helpers._storage.state import tagged
from helpers._utils.checks import Array, check_choice, check_count


class Outputs(NamedTuple):
    """Views of z, with the rows last.

    Only a full covariance has off-diagonal entries. They fill the lower triangle of
    a matrix A, row by row, and the entries of (I + A)(t − μ) are then independent,
    each with its own σ.
    """

    logits: Any  # (m, ...)
    log_sigma: Any  # (m, 1 or c, ...)
    mu: Any  # (m, c, ...)
    off_diagonal: Any  # (m, 0 or c(c − 1)/2, ...)


@tagged("layout")
class Layout(NamedTuple):
    """The order of the outputs, for m components and c targets."""

    m: int
    c: int
    covariance: str

    @classmethod
    def checked(cls, n_components: int, n_targets: int, covariance: str) -> "Layout":
        """From a user's arguments."""
        return cls(
            check_count(n_components, "n_components"),
            check_count(n_targets, "n_targets"),
            check_choice(covariance, "covariance", ["isotropic", "diagonal", "full"]),
        )

    @property
    def sizes(self) -> Outputs:
        """How many outputs each part has."""
        m, c, covariance = self
        n_sigmas = 1 if covariance == "isotropic" else c
        n_off_diagonal = c * (c - 1) // 2 if covariance == "full" else 0
        return Outputs(m, m * n_sigmas, m * c, m * n_off_diagonal)

    @property
    def n_outputs(self) -> int:
        """The width of z."""
        return sum(self.sizes)

    @property
    def triangle_rows(self) -> list[tuple[int, slice]]:
        """For each row k of A, which off-diagonal entries it holds."""
        rows = range(1, self.c if self.covariance == "full" else 0)
        return [(k, slice(k * (k - 1) // 2, k * (k + 1) // 2)) for k in rows]

    def split(self, z: Any) -> Outputs:
        """The parts of z, an array or a tensor shaped (outputs, ...)."""
        m, sigmas, centres, entries = self.sizes
        rows = z.shape[1:]
        return Outputs(
            z[:m],
            z[m : m + sigmas].reshape(m, sigmas // m, *rows),
            z[m + sigmas : m + sigmas + centres].reshape(m, self.c, *rows),
            z[m + sigmas + centres :].reshape(m, entries // m, *rows),
        )

    def gaussians(self, z: Array) -> Gaussians:
        """The mixtures, rows first, from z shaped (outputs, n)."""
        logits, log_sigma, mu, entries = (np.moveaxis(p, -1, 0) for p in self.split(z))
        scales = np.exp(log_sigma)
        if self.triangle_rows:
            # The Cholesky factor is (I + A)⁻¹ diag(σ), by forward substitution.
            scales = scales[..., None] * np.eye(self.c)
            for k, row in self.triangle_rows:
                scales[:, :, k] -= (entries[:, :, row, None] * scales[:, :, :k]).sum(2)
        return Gaussians(softmax(logits.T)[0].T, mu, scales)

    def check_width(self, n_columns: int) -> None:
        """Refuse a z of another width, showing the sum."""
        m, c, covariance = self
        if n_columns != self.n_outputs:
            count = {
                "isotropic": f"{m} × ({c} + 2)",
                "diagonal": f"{m} × (2 × {c} + 1)",
                "full": f"{m} × ({c} + 1) × ({c} + 2) / 2",
            }[covariance]
            raise ValueError(
                f"z has {n_columns} columns, but {m} component{'s' * (m != 1)} and "
                f"{c} target{'s' * (c != 1)} need {count} = {self.n_outputs}. "
                f"Give the last layer {self.n_outputs} outputs."
            )

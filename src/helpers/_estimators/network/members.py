"""The networks of an ensemble: how each starts, and one step of training for all."""

from dataclasses import dataclass

import numpy as np

from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.network.backpropagation import (
    Network,
    as_layers,
    weight_shapes,
)
from helpers._estimators.network.optimiser import AdamW
from helpers._estimators.parts.design import Design
from helpers._estimators.parts.head import Head
from helpers._utils.checks import Array
from helpers._utils.random import systematic_resample

# A correlated component can get stuck covering two modes. So the off-diagonal entries
# get this learning-rate multiplier, and the components part first.
_OFF_DIAGONAL_RATE = 0.1
# A batch's δ is clipped at this multiple of the recent batches' length.
_LONGEST_DELTA = 10
_MOST_STARTING_ROWS = 4096


# An ensemble scores nearly as well as its best member on each row, so it pays to have
# members that suit different tables. They differ in how fast they learn from the
# piecewise-linear inputs, and the first is a plain network.
PIECEWISE_RATES = [0.0, 0.0, 0.1, 0.1, 0.5]


@dataclass
class NetworkSettings:
    """`MDNRegressor`'s arguments, checked, and with its defaults filled in."""

    head: Head
    hidden: tuple[int, ...]
    n_members: int
    n_steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    validation_fraction: float
    progress: bool

    @property
    def piecewise_rates(self) -> Array:
        """Each member's learning-rate multiplier for the piecewise-linear inputs."""
        return np.resize(PIECEWISE_RATES, self.n_members)


class Members:
    """All the members' weights lie in one array, shaped (members, weights)."""

    def __init__(
        self,
        settings: NetworkSettings,
        n_plain: int,
        gains: Array,
        rng: np.random.Generator,
    ) -> None:
        """`gains` scales each input's first weights, and how fast they learn.

        The inputs after the first `n_plain` are piecewise-linear ones.
        """
        self.head = settings.head
        layout = settings.head.layout
        n_members = settings.n_members
        self.shapes = weight_shapes([len(gains), *settings.hidden, layout.n_outputs])
        n_weights = sum(rows * columns for rows, columns in self.shapes)
        self.weights = rng.standard_normal((n_members, n_weights), np.float32)
        *hidden, last = layers = as_layers(self.weights, self.shapes)
        self.network = Network(layers, settings.batch_size)
        for layer in hidden[:1]:  # Only the plain inputs count at first.
            layer *= 0.5 / np.sqrt(gains[:n_plain] @ gains[:n_plain] + 1)
        for layer in hidden[1:]:
            layer *= 0.7 / np.sqrt(layer.shape[2])
        last *= 0.01
        layers[0][:, :, :n_plain] *= gains[:n_plain]
        # The piecewise-linear inputs start with weights of 0.
        layers[0][:, :, n_plain:-1] = 0

        self.gradient = np.empty_like(self.weights)
        self.layer_gradients = as_layers(self.gradient, self.shapes)
        decay = np.zeros_like(self.weights[:1])
        multipliers = np.ones_like(self.weights)
        for layer in as_layers(decay, self.shapes):
            layer[:, :, :-1] = settings.weight_decay  # Biases do not decay.
        rates = as_layers(multipliers, self.shapes)
        rates[0][:, :, :-1] = gains
        for k, piecewise_rate in enumerate(settings.piecewise_rates):
            rates[0][k, :, n_plain:-1] *= piecewise_rate
            layout.split(rates[-1][k]).off_diagonal[...] *= _OFF_DIAGONAL_RATE
        self.optimiser = AdamW(self.weights, decay, multipliers)
        self.recent_length: Array | None = None  # of each member's δ

    def start_from(self, design: Design, training_rows: Array) -> None:
        """Set each member's output biases from its own training rows."""
        for k, rows in enumerate(training_rows[:, :_MOST_STARTING_ROWS]):
            drawn = rows[systematic_resample(design.weights[rows])]
            share = design.latent_share
            t = share * design.targets.t[drawn]
            start = self.head.start(t, design.on_limit[drawn], share)
            self.network.layers[-1][k, :, -1] += start

    def errors(self, network: Network, x: Array, t: Intervals) -> tuple[Array, Array]:
        """E and δ, for x shaped (members, rows, inputs) and t (members, rows, c)."""
        z = network.forward(x.swapaxes(1, 2))
        return self.head.error(z.swapaxes(0, 1), t.map(lambda a: a.transpose(2, 0, 1)))

    def step(self, x: Array, t: Intervals, rate: float) -> None:
        """Forward, the error module, backward, and a move of the weights."""
        _, delta = self.errors(self.network, x, t)
        # δ grows as 1/σ², so it is divided by a running mean of its norm. A batch with
        # a rare event must count for more than the others, or the mean would miss such
        # events, but not so much more that it swamps Adam's running sums.
        length = np.sqrt(np.einsum("okn,okn->k", delta, delta))
        if self.recent_length is None:
            self.recent_length = length
        unit = np.maximum(self.recent_length, length / _LONGEST_DELTA)
        clipped = np.minimum(length, _LONGEST_DELTA * self.recent_length)
        self.recent_length = self.recent_length + (clipped - self.recent_length) / 20
        delta /= unit[:, None] + 1e-12
        delta += 1e-15  # Subnormal numbers are very slow on some processors.
        self.network.backward(delta.swapaxes(0, 1), self.layer_gradients)
        self.optimiser.step(self.gradient, rate)

"""The training loop of `MDNRegressor`: chapter 7's, for several networks at once."""

from collections.abc import Iterator

import numpy as np

from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.network.backpropagation import Network, as_layers
from helpers._estimators.network.members import Members, NetworkSettings
from helpers._estimators.network.optimiser import rate_factor
from helpers._estimators.parts.design import Design
from helpers._estimators.training_rows.holdout import hold_out
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks
from helpers._utils.progress import progress_bar
from helpers._utils.random import systematic_resample

# A blend judges the ensemble by the members that held a row out. One alone scores
# worse and is narrower than the whole, and three are much like it.
_OVERLAP = 3
_N_CHECKS = 40
_AVERAGE_EVERY = 4
# Shares of the steps: the span of the weights' average, and the least wait for a gain.
_AVERAGE_SPAN, _PATIENCE = 0.02, 0.5
_LEAST_GAIN, _LEAST_WAIT = 0.005, 100  # nats, and steps
# A share of what training has gained, within which a later checkpoint is preferred.
_MARGIN = 0.035


def _batches(
    rows: Array, weights: Array, size: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Endless batches, from one shuffled pass over each member's rows after another.

    A row comes up in proportion to its weight.
    """
    n_passes = -(-20 * size // rows.shape[1])  # Few rows would leave big remainders.

    def one_pass() -> Array:
        if not np.ptp(weights):
            return rng.permuted(rows, axis=1)
        drawn = [own[systematic_resample(weights[own], rng.random())] for own in rows]
        return rng.permuted(drawn, axis=1)

    while True:
        order = np.hstack([one_pass() for _ in range(n_passes)])
        for start in range(0, order.shape[1] - size + 1, size):
            yield order[:, start : start + size]


class _Checkpoints:
    """Each member's last weights whose held-out loss was about its least.

    "About", since members that disagree widen their ensemble, which makes up for each
    being a little too sure of itself. The margin is a small share of what training
    has gained, and never more than the held-out rows can measure.
    """

    def __init__(self, weights: Array, n_held_out: int) -> None:
        self.weights = weights.copy()
        self.noise = max(n_held_out, 1) ** -0.5
        self.first: Array | None = None
        self.least = np.full(len(weights), np.inf)
        self.to_beat = np.inf

    def offer(self, weights: Array, errors: Array) -> bool:
        """Keep the weights that are good enough, and say if the members have gained."""
        self.first = errors if self.first is None else self.first
        self.least = np.fmin(self.least, errors)
        margin = np.fmin(_MARGIN * (self.first - self.least), self.noise)
        good = errors <= self.least + margin
        self.weights[good] = weights[good]
        if gained := bool(self.least.mean() < self.to_beat):
            self.to_beat = self.least.mean() - _LEAST_GAIN
        return gained


class Training:
    """Each member's rows, and the loop that trains on them with early stopping."""

    def __init__(
        self, design: Design, settings: NetworkSettings, rng: np.random.Generator
    ) -> None:
        self.settings = settings
        self.rng = rng
        self.x = design.matrix
        self.design = design
        self.t = design.targets.map(lambda array: array.astype(np.float32))
        self.row_weights = design.weights.astype(np.float32)
        splits = hold_out(
            design.blocks,
            settings.validation_fraction,
            settings.n_members,
            rng,
            overlap=_OVERLAP,
        )
        # Each is (members, rows). Whole groups make unequal lists, so some rows repeat.
        self.rows, self.held_out = (
            np.stack([np.resize(rows, max(map(len, side))) for rows in side])
            for side in zip(*splits, strict=True)
        )
        self.stops_early = not np.isin(self.held_out[0, 0], self.rows[0])
        self.curve: list[tuple[int, float, float]] = []  # step, training, held out

    def run(self, gains: Array, n_plain: int) -> list[Array]:
        """Train the members, and return the layers that are kept."""
        members = Members(self.settings, n_plain, gains, self.rng)
        n_steps = self.settings.n_steps
        members.start_from(self.design, self.rows)
        average = members.weights.copy()
        last_gain = 0
        kept = _Checkpoints(average, self.held_out.shape[1])
        # Checks are closest early on, when a small table is learnt and soon overfitted.
        checks = set(np.round(np.linspace(0, 1, _N_CHECKS + 1) ** 2 * n_steps).tolist())
        batches = _batches(
            self.rows, self.row_weights, self.settings.batch_size, self.rng
        )
        # The mean loss of few members is noisy, so they wait longer.
        least_wait = max(_PATIENCE / self.settings.n_members * n_steps, _LEAST_WAIT)
        steps = range(1, n_steps + 1)
        for step in progress_bar(steps, n_steps, "Training", self.settings.progress):
            rate = self.settings.learning_rate * rate_factor(step, n_steps)
            members.step(*self._take(next(batches)), rate)
            if step % _AVERAGE_EVERY == 0 or step == n_steps:
                span = max(min(_AVERAGE_SPAN * n_steps, step / 4), _AVERAGE_EVERY)
                average += _AVERAGE_EVERY / span * (members.weights - average)
            if step in checks:
                errors = self._check(members, average, step)
                if not self.stops_early or kept.offer(average, errors):
                    last_gain = step
                elif step - last_gain >= max(least_wait, step / 4):
                    break

        best = kept.weights if self.stops_early else average
        if not np.isfinite(best).all() or (self.stops_early and np.inf in kept.least):
            raise FloatingPointError(
                "Training diverged: the loss is not finite. Lower learning_rate, and "
                "look for targets that are many orders of magnitude beyond the rest."
            )
        return [w.copy() for w in as_layers(best, members.shapes)]

    def _take(self, rows: Array) -> tuple[Array, Intervals]:
        """The inputs and targets of rows shaped (members, rows)."""
        return self.x.take(rows, 0), self.t.map(lambda array: array.take(rows, 0))

    def _check(self, members: Members, weights: Array, step: int) -> Array:
        """Extend the learning curve, and return each member's held-out loss."""
        layers = as_layers(weights, members.shapes)
        numbers_a_row = 2 * len(weights) * max(w.shape[2] for w in layers)

        def losses(rows: Array) -> Array:
            total = np.zeros(len(rows))
            for part in row_chunks(rows.shape[1], numbers_a_row):
                chunk = rows[:, part]
                network = Network(layers, chunk.shape[1])
                error, _ = members.errors(network, *self._take(chunk))
                total += (error * self.row_weights[chunk]).sum(axis=1)
            return total / self.row_weights[rows].sum(axis=1)

        n_held = self.held_out.shape[1] * self.stops_early
        held = losses(self.held_out[:, :n_held])  # NaN if no rows are held out.
        watched = losses(self.rows[:, : max(n_held, 256, self.settings.batch_size)])
        self.curve.append((step, watched.mean(), held.mean()))
        return held

"""A generalised Pareto tail, where the targets show one.

Beyond the largest target a fitted mixture is thin, since no row asks for more. So the
excesses over each row's own quantile are fitted by a generalised Pareto law. At
prediction, the mixture's top 5% is replaced by a ladder of Gaussians that follows it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, stats
from scipy.special import boxcox, logsumexp

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.normal import truncated
from helpers._distributions.observation.observation import Observation
from helpers._distributions.scalar.quantiles import quantiles
from helpers._distributions.scalar.univariate import Univariate
from helpers._distributions.several.joint import within_reach
from helpers._estimators.training_rows.holdout import HeldOut
from helpers._estimators.training_rows.rows import Rows
from helpers._storage.state import tagged
from helpers._tables.schema import Table
from helpers._utils.checks import Array
from helpers._utils.random import systematic_resample

_MOST_ROWS, _FEWEST_EXCESSES = 10_000, 50
# Those two quantiles are low ones, which a row's own large target hardly moves in
# training. The shares give the thresholds that are tried.
_LEVELS, _SHARES = np.array([0.25, 0.65]), [0.5, 0.25, 0.1]
# A lighter tail is left to the mixture. A heavier one would have nearly no mean.
_LEAST_SHAPE, _MOST_SHAPE = 0.2, 0.9
# Cramér and von Mises' statistic passes this once in 20, if the fitted law is right.
_MISFIT = 0.13
_MISFIT_AT_THE_TOP = 3.0  # nats, which chance gives as seldom
_REPLACED = 0.05
# Each rung has exp(−_RUNG) times the probability of the last.
_N_RUNGS, _RUNG = 20, 0.7


@tagged("tail")
@dataclass
class Tail:
    """Of z = (y − origin) / unit, where two of each row's own quantiles set those.

    A `share` of the rows pass `threshold`, by excesses with this `scale` and `shape`.
    With `side` −1 it is the lower tail.
    """

    side: int
    share: float
    threshold: float
    scale: float
    shape: float

    def spliced(self, latent: Gaussians, observation: Observation) -> Gaussians:
        """The mixtures with this tail, which have 20 more components."""
        if self.side < 0:
            mirrored = replace(self, side=1).spliced(*_mirrored(latent, observation))
            return _mirrored(mirrored, observation)[0]
        parts = (self._spliced(chunk, observation) for _, chunk in latent.chunks(16))
        return Gaussians.join(parts)

    def _spliced(self, body: Gaussians, observation: Observation) -> Gaussians:
        origin, unit, above_limit = _origin_and_unit(body, observation)

        def at(rungs: Array) -> Array:
            """The latent value with exp(−`_RUNG` × rungs) of the tail beyond it."""
            odds = self.share / _REPLACED * np.exp(_RUNG * rungs)
            z = self.threshold + self.scale * boxcox(odds, self.shape)
            return observation.to_latent(origin + unit * z)

        # A rung's own width spills upwards, so it stands a little lower.
        places = np.arange(_N_RUNGS) + 0.5 - 0.15 * _RUNG
        widths = 0.55 * (at(places + 0.5) - at(places - 0.5)) + 1e-12
        masses = -np.diff(np.r_[np.exp(-_RUNG * np.arange(_N_RUNGS)), 0])

        # Each of the body's components keeps the moments that it has below the ladder.
        mu, sigma = body.means[..., 0], body.scales[..., 0]
        edge = (at(np.zeros(1)) - mu) / sigma
        log_kept, u, u_squared = truncated(np.full_like(edge, -np.inf), edge)
        log_kept += body.log_weights()
        kept = np.exp(log_kept - logsumexp(log_kept, axis=1, keepdims=True))
        narrowed = sigma * np.sqrt(np.maximum(u_squared - u**2, 1e-4))
        tail = _REPLACED * above_limit
        return Gaussians(
            np.c_[kept * (1 - tail), tail * masses],
            np.c_[mu + sigma * u, at(places)][..., None],
            np.c_[narrowed, widths][..., None],
        )


def _mirrored(
    latent: Gaussians, observation: Observation
) -> tuple[Gaussians, Observation]:
    return latent._replace(means=-latent.means), observation.affine(-1, 0)


def _origin_and_unit(latent: Gaussians, observation: Observation) -> list[Array]:
    """Of what lies above any lower limit, and its probability; each (n, 1)."""
    d = Univariate(latent, observation)
    below = (
        (d.alpha * d.limit_masses()[0]).sum(axis=1, keepdims=True).clip(max=1 - 1e-9)
    )
    middle, high = observation.from_latent(
        quantiles(latent, below + (1 - below) * _LEVELS)
    ).T
    return [middle[:, None], np.maximum(high - middle, 1e-300)[:, None], 1 - below]


def learn_tail(
    rows: Rows,
    predict: Callable[[Table], Gaussians],
    observation: Observation,
    held_out: HeldOut | None,
) -> Tail | None:
    """None unless the long tail is clearly heavy, and not that of a log-normal law."""
    rng, y = np.random.default_rng(0), rows.targets[:, 0]
    side = 1 if y.mean() > np.median(y) else -1
    own = observation.affine(side, 0)
    chosen = systematic_resample(rows.weights)
    chosen = rng.permutation(chosen[side * y[chosen] > own.low])[:_MOST_ROWS]
    if own.high < np.inf or len(chosen) < 2 * _FEWEST_EXCESSES:
        return None
    latent = predict(rows.table[chosen])
    latent = latent._replace(means=side * latent.means)
    parts = [_origin_and_unit(chunk, own) for _, chunk in latent.chunks(16)]
    origin, unit, _ = np.concatenate(parts, axis=1)[..., 0]
    seen = side * y[chosen] + own.step * rng.uniform(-0.5, 0.5, len(chosen))
    # Copies are no further evidence.
    worth = len(np.unique(rows.groups[chosen])) / len(chosen)
    tail = _fit_tail((seen - origin) / unit, np.median(origin / unit), worth, side)
    if tail and held_out and _is_worse(tail, held_out, rows, observation):
        return None
    return tail


def _fit_tail(z: Array, offset: float, worth: float, side: int) -> Tail | None:
    """From the lowest threshold above which the law fits. y is 0 at z = −`offset`."""
    for n_failed, share in enumerate(_SHARES):
        threshold = float(np.quantile(z, 1 - share))
        excesses = z[z > threshold] - threshold
        if worth * len(excesses) < _FEWEST_EXCESSES:
            return None
        shape, scale = _fit_pareto(excesses)
        law = stats.genpareto(shape, scale=scale)
        if worth * stats.cramervonmises(excesses, law.cdf).statistic > _MISFIT:
            continue
        if worth * _gain_at_the_top(excesses, shape, scale) > _MISFIT_AT_THE_TOP:
            continue
        error = (1 + shape) / np.sqrt(worth * len(excesses))
        if shape < max(_LEAST_SHAPE, 3 * error):
            return None
        # A law that misfitted from lower down is in doubt, and must win more clearly.
        rival = _as_lognormal(excesses, threshold + offset, share)
        if law.logpdf(excesses).sum() < rival + n_failed:
            return None
        return Tail(side, share, threshold, scale, min(shape, _MOST_SHAPE))
    return None


def _fit_pareto(excesses: Array) -> tuple[float, float]:
    """The likeliest shape above 0, and scale. Given their ratio, both are known."""

    def shape(log_ratio: float) -> float:
        return float(np.log1p(np.exp(log_ratio) * excesses).mean())

    around = -np.log(np.median(excesses))
    log_ratio = optimize.minimize_scalar(
        lambda r: np.log(shape(r)) - r + shape(r), bounds=(around - 8, around + 4)
    ).x
    return shape(log_ratio), shape(log_ratio) / float(np.exp(log_ratio))


def _gain_at_the_top(excesses: Array, shape: float, scale: float) -> float:
    """What a law of their own gains on the largest fifth, which matter most."""
    start = np.quantile(excesses, 0.8)
    if len(top := excesses[excesses > start] - start) < 5:
        return np.inf
    own_shape, own_scale = _fit_pareto(top)
    own = stats.genpareto.logpdf(top, own_shape, scale=own_scale)
    implied = stats.genpareto.logpdf(top, shape, scale=scale + shape * start)
    return float(np.sum(own - implied))


def _as_lognormal(excesses: Array, start: float, share: float) -> float:
    """The log-likelihood as the top `share` of a log-normal law, with its best σ."""
    if start <= 0:
        return -np.inf
    logs, edge = np.log1p(excesses / start), stats.norm.isf(share)
    mean, square = logs.mean(), np.mean(logs**2)
    inverse = (np.sqrt((edge * mean) ** 2 + 4 * square) - edge * mean) / (2 * square)
    log_p = stats.norm.logpdf(edge + inverse * logs) + np.log(inverse / share / start)
    return float(np.sum(log_p - logs))


def _is_worse(
    tail: Tail, held_out: HeldOut, rows: Rows, observation: Observation
) -> bool:
    """Whether held-out rows clearly speak against it, as if the model overfits."""
    y, body = (
        rows.targets[held_out.rows],
        within_reach(held_out.gaussians, (observation,)),
    )
    without, with_tail = (
        Univariate(latent, observation).log_likelihood(y)
        for latent in (body, tail.spliced(body, observation))
    )
    gains = with_tail - without
    return bool(gains.mean() + 2 * gains.std() / np.sqrt(len(y)) < -0.005)

"""Mixtures of several targets: keep some, given what is known of the others."""

import numpy as np
from scipy.special import logsumexp

from helpers._distributions.components.boxes import N_POINTS, as_pieces, points_within
from helpers._distributions.components.conditioning import Conditioned, within
from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.numerics.normal import log_mass
from helpers._distributions.observation.intervals import Intervals
from helpers._distributions.observation.observation import Observations
from helpers._distributions.scalar.univariate import Univariate
from helpers._utils.checks import Array
from helpers._utils.chunks import row_chunks

# The most pieces that a component is cut into, for values and for truncated limits.
PIECES_FOR_VALUES, PIECES_FOR_LIMITS = 16, 4
# With fewer slices than this to an interval, matching moments goes wrong if an interval
# cuts off this share of a component whose correlations reach this.
_ENOUGH_SLICES, _LEAST_CUT, _LEAST_CORRELATION = 4, 0.002, 0.5
_SAMPLED_PIECES = 8
_MOST_REDRAWS = 200


def latent_ranges(observations: Observations, n_rows: int) -> Intervals:
    """All that is known of a target that is not given: that it is observed at all."""
    zeros = np.zeros(n_rows)
    start, end = np.stack([o.latent_range(zeros) for o in observations], axis=2)
    return Intervals(np.zeros_like(start), start, end)


def known_intervals(
    given: dict[int, Array], observations: Observations, n_rows: int
) -> Intervals:
    """The `latent_ranges`, narrowed to the values that are `given` for some targets."""
    ranges = latent_ranges(observations, n_rows)
    t, (lower, upper) = ranges.t, ranges.offsets
    for k, values in given.items():
        own = Intervals.of(values[:, None], observations[k : k + 1])
        t[:, [k]] = own.t
        lower[:, [k]], upper[:, [k]] = own.offsets
    periods = tuple(o.period if k in given else 0 for k, o in enumerate(observations))
    return Intervals(t, lower, upper, periods)


def observe(t: Array, observations: Observations) -> Array:
    """The observed values for latent ones shaped (..., c)."""
    return np.stack([o.observe(t[..., k]) for k, o in enumerate(observations)], axis=-1)


def within_reach(chunk: Gaussians, observations: Observations) -> Gaussians:
    """With no centre more than 4 σ beyond a truncated limit, so that mass is left."""
    if not any(observation.is_truncated for observation in observations):
        return chunk
    start, end = latent_ranges(observations, 1).offsets
    reach = 4 * chunk.widths()
    return chunk._replace(means=np.clip(chunk.means, start - reach, end + reach))


def reduced(
    chunk: Gaussians, known: Intervals, kept: list[int], most_pieces: int
) -> tuple[Gaussians, Array]:
    """The latent mixtures of the `kept` targets, and ln p of what is `known`, (n,).

    `known` has a column for every target, and those of the kept ones are not read.
    """
    is_free = np.isinf(np.vstack(known.offsets)).all(axis=0)
    dropped = [k for k in range(chunk.c) if k not in kept and not is_free[k]]
    if not dropped:
        return chunk.columns(kept), np.zeros(len(chunk.weights))
    if chunk.full:
        log_joint, rest = _correlated(
            chunk.columns(dropped + kept), known.columns(dropped), most_pieces
        )
    else:  # Within a component the targets are independent, so only weights change.
        targets = known.columns(dropped).take(np.s_[:, None])
        log_joint = chunk.columns(dropped).log_joint(targets)[:, 0]
        rest = chunk.columns(kept)
    total = logsumexp(log_joint, axis=1)
    with np.errstate(invalid="ignore"):
        weights = np.exp(log_joint - total[:, None])
    rest = rest._replace(weights=weights)
    if weights.shape != chunk.weights.shape:  # Most pieces are not needed.
        rest = rest.components(weights.any(axis=0))
    return rest, total


def _correlated(
    chunk: Gaussians, known: Intervals, most_pieces: int
) -> tuple[Array, Gaussians]:
    """ln αφ of the first targets, which are `known`, and the components of the rest.

    With the Cholesky factor partitioned, the rest are μ₂ + L₂₁ v + L₂₂ ε, where
    v = L₁₁⁻¹ (t₁ − μ₁) and ε is standard Gaussian.
    """
    d = known.t.shape[1]
    first = chunk.columns(list(range(d)))
    slopes = chunk.scales[:, :, d:, :d] @ np.linalg.inv(first.scales)
    means = chunk.means[:, :, d:] + _times(slopes, known.t[:, None] - first.means)
    scales = chunk.scales[:, :, d:, d:]
    if known.lower is None:
        log_joint = first.log_joint(known.take(np.s_[:, None]))[:, 0]
        return log_joint, Gaussians(chunk.weights, means, scales)

    is_open = np.less(*known.offsets).any(axis=0)
    slopes = slopes[..., is_open]
    # Every target counts, so that a row's answer does not depend on the other rows.
    n_slices = int(most_pieces ** (1 / d) + 1e-9)
    found = first.posterior(known, n_slices)
    if n_slices < _ENOUGH_SLICES:
        found = _with_sampled_pieces(found, chunk, known, slopes)
    n_copies = len(found.mean[0]) // chunk.weights.shape[1]
    log_alpha, means, scales, slopes = (
        array.repeat(n_copies, axis=1)
        for array in (chunk.log_weights(), means, scales, slopes)
    )
    means = means + _times(slopes, found.mean.T)
    added = slopes @ found.covariance.T @ slopes.swapaxes(2, 3)
    scales = _cholesky(scales @ scales.swapaxes(2, 3) + added)
    return log_alpha + found.log_likelihood.T, Gaussians(chunk.weights, means, scales)


def _with_sampled_pieces(
    matched: Conditioned, chunk: Gaussians, known: Intervals, slopes: Array
) -> Conditioned:
    """With new pieces in the place of the `matched` ones, where those go wrong.

    `slopes`, shaped (n, m, rest, open), says how the other targets follow those that
    lie in intervals.
    """
    first = chunk.columns(list(range(known.t.shape[1])))
    prior, lower, upper = first.given_exact(known)
    is_exact = (lower == upper).T[:, 0]
    lower = np.where(is_exact, -np.inf, lower.T[:, 0])
    upper = np.where(is_exact, np.inf, upper.T[:, 0])
    mean = prior.mean.T
    covariance = prior.covariance.T + np.eye(len(prior.mean)) * is_exact[:, None, None]
    sigma = np.sqrt(np.diagonal(covariance, 0, 2, 3))
    cuts = log_mass((lower[:, None] - mean) / sigma, (upper[:, None] - mean) / sigma)
    # With no other target, one interval's probability is exact.
    is_cut = (cuts < -_LEAST_CUT).sum(axis=2) > (0 if slopes.shape[2] else 1)
    rows, components = np.nonzero(is_cut & _is_correlated(chunk))
    if not len(rows):
        return matched

    # Each is (n, m, pieces, ...). The added pieces start with no weight.
    n, m = chunk.weights.shape
    arrays = [a.T.reshape(n, m, -1, *a.T.shape[2:]) for a in matched]
    added = np.zeros(_SAMPLED_PIECES, int)
    log_p, means, covariances = (np.concatenate([a, a[:, :, added]], 2) for a in arrays)
    log_p[..., -_SAMPLED_PIECES:] = log_p[rows, components] = -np.inf
    for part in row_chunks(len(rows), N_POINTS * len(prior.mean)):
        row, at = rows[part], (rows[part], components[part])
        points, log_w = points_within(mean[at], covariance[at], lower[row], upper[row])
        points *= ~is_exact[row, None]
        log_w += prior.log_likelihood.T[at][:, None]
        pieces = as_pieces(points, log_w, slopes[at][:, :1].sum(1), _SAMPLED_PIECES)
        for array, own in zip((log_p, means, covariances), pieces, strict=True):
            array[(*at, slice(-_SAMPLED_PIECES, None))] = own
    arrays = [a.reshape(n, -1, *a.shape[3:]) for a in (log_p, means, covariances)]
    return Conditioned(*(array.T for array in arrays))


def _is_correlated(chunk: Gaussians) -> Array:
    """Whether any two targets are clearly correlated in each component, (n, m)."""
    rows = chunk.scales / chunk.widths()[..., None]
    correlations = np.abs(rows @ rows.swapaxes(2, 3) - np.eye(chunk.c))
    return correlations.max(axis=(2, 3)) > _LEAST_CORRELATION


def log_likelihoods(chunk: Gaussians, targets: Intervals) -> Array:
    """ln p of latent points or boxes shaped (n or 1, g, c); the result is (n, g)."""
    if not chunk.full or targets.lower is None:
        return logsumexp(chunk.log_joint(targets), axis=2)
    n, g = len(chunk.weights), targets.t.shape[1]
    pairs = targets.map(
        lambda a: np.broadcast_to(a, (n, g, chunk.c)).reshape(n * g, -1)
    )
    repeated = chunk.take(np.arange(n).repeat(g))
    return reduced(repeated, pairs, [], PIECES_FOR_VALUES)[1].reshape(n, g)


def sample(
    chunk: Gaussians, observations: Observations, size: int, rng: np.random.Generator
) -> Array:
    """Observed draws, shape (size, n, c)."""
    if not any(observation.is_truncated for observation in observations):
        return observe(chunk.sample(size, rng), observations)
    if chunk.c == 1:
        return Univariate(chunk, observations[0]).sample(size, rng)[..., None]
    return observe(_sample_truncated(chunk, observations, size, rng), observations)


def _sample_truncated(
    chunk: Gaussians, observations: Observations, size: int, rng: np.random.Generator
) -> Array:
    """Latent draws inside the truncated limits, by rejection; shape (size, n, c).

    Where nearly all draws would be rejected, each component is first replaced by the
    Gaussian with the moments of its part inside.
    """
    start, end = latent_ranges(observations, 1).offsets
    draws = chunk.sample(size, rng)
    for attempt in range(2 * _MOST_REDRAWS):
        is_outside = ((draws < start) | (draws > end)).any(axis=2)
        turns, rows = np.nonzero(is_outside)
        if not len(rows):
            break
        if attempt == _MOST_REDRAWS:
            chunk = _moved_inside(chunk, start, end)
        draws[turns, rows] = chunk.sample(1, rng, rows)[0]
    return draws


def _moved_inside(chunk: Gaussians, start: Array, end: Array) -> Gaussians:
    factors = chunk.as_full().scales
    covariances = factors @ factors.swapaxes(2, 3)
    prior = Conditioned(chunk.log_weights().T, chunk.means.T, covariances.T)
    found = within(prior, start.T[:, None], end.T[:, None])
    weights = np.exp(found.log_likelihood - found.log_likelihood.max(axis=0))
    return Gaussians(weights.T, found.mean.T, _cholesky(found.covariance.T))


def _times(matrices: Array, vectors: Array) -> Array:
    return np.einsum("nmjk,nmk->nmj", matrices, vectors)


def _cholesky(covariances: Array) -> Array:
    """With the diagonal raised by a hair, which rounding may have taken from it."""
    return np.linalg.cholesky(covariances * (1 + 1e-10 * np.eye(covariances.shape[-1])))

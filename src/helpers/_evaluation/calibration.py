"""Whether ranges hold and predictions lean, overall or for each group of rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from helpers._distributions.mixture import (
    Mixture,
    observations_in,
    univariates,
)
from helpers._distributions.scalar.wrapped import arc
from helpers._evaluation.censoring import true_values
from helpers._evaluation.scores import log_likelihoods
from helpers._tables.schema import as_pandas
from helpers._utils.checks import Array, check_aligned, check_share

# The chance of any false alarm in one table, which Bonferroni's rule shares out.
FALSE_ALARMS = 0.04


def calibration(
    distribution: Mixture,
    y: ArrayLike,
    by: Any = None,
    *,
    level: float = 0.9,
    censored: ArrayLike | None = None,
) -> pd.DataFrame:
    """Check predicted distributions against what came, overall or for each group.

    Each group gets two exact tests on its probability integral transforms: whether the
    right share lies in the central interval, and whether they lean to one side. For a
    right model, under 5% of tables have any false alarm, however many groups there are.

    **The rows are taken to be independent.** Neighbouring days of a series, or copies
    of one case, share their luck, and then raise false alarms more often.

    Parameters
    ----------
    distribution : Mixture
        Of a scalar target, for rows that the model was not fitted on.
    y : array of shape (n,)
    by : array of shape (n,), or DataFrame, optional
        Each row's group, such as ``X["shop"]`` or ``dates.dt.to_period("M")``. Missing
        is a group too. The columns of a DataFrame are checked one by one, and the index
        then has the column and the value.
    level : float
        The share of the targets that an interval should hold.
    censored : array of shape (n,), optional
        As for ``coverage``.

    Returns
    -------
    DataFrame
        A line for each group. ``rows`` counts it. ``coverage`` and ``log_score`` are as
        from those functions. ``bias`` is the predicted mean less the truth, on average,
        so it is positive where predictions are too high. ``is_off`` is True only where
        a test fails beyond chance. With many rows, that may be a small fault.
        ``plots.plot_calibration`` draws it.
    """
    level, d = check_share(level, "level"), distribution
    chunks = univariates(d, "calibration")
    by = by.to_frame(index=False) if isinstance(by, pd.MultiIndex) else as_pandas(by)
    check_aligned(y, by=by, censored=censored)
    log_p = log_likelihoods(d, y, censored)
    y = true_values(d, y, censored)
    at_most, at_least = np.exp(np.hstack([own.log_tails(y[r]) for r, own in chunks]))
    # Where y has a probability of its own, its PIT is drawn from the span of that.
    # The seed is not a small one, which may also have drawn simulated targets.
    share = np.random.default_rng(2**40).random(len(y))
    pit = np.clip(share * at_most + (1 - share) * (1 - at_least), 1e-12, 1 - 1e-12)
    rows = pd.DataFrame(
        {
            "coverage": 2 * np.minimum(at_most, at_least) >= 1 - level,
            "bias": arc(d.mean() - y, observations_in(d)[0].period),
            "log_score": -log_p,
            "inside": abs(2 * pit - 1) <= level,
            "normal_score": ndtri(pit),
        }
    )
    table = _by_group(rows, by)
    n = table["rows"].to_numpy()
    inside = np.round(n * table.pop("inside").to_numpy())
    tails = np.minimum(binom.cdf(inside, n, level), binom.sf(inside - 1, n, level))
    leaning = ndtr(-np.sqrt(n) * abs(table.pop("normal_score").to_numpy()))
    # Each group has two tests, and each test has two sides.
    table["is_off"] = np.minimum(tails, leaning) < FALSE_ALARMS / (4 * len(table))
    table.attrs["level"] = level
    return table


def _by_group(rows: pd.DataFrame, by: Any) -> pd.DataFrame:
    """The number of rows, and each column's mean."""
    if isinstance(by, pd.DataFrame):
        parts = {name: _by_group(rows, cells) for name, cells in by.items()}
        parts = {k: p.set_axis(p.index.astype(object)) for k, p in parts.items()}
        return pd.concat(parts, names=["column", "value"])
    labels: Array | pd.Series = np.full(len(rows), "all") if by is None else by
    if np.shape(labels) != (len(rows),):
        raise ValueError(
            f"by has shape {np.shape(labels)}. Give a label for each of the "
            f"{len(rows)} rows, such as X['shop']."
        )
    keys = pd.Series(labels).reset_index(drop=True)
    groups = rows.groupby(keys, dropna=False, observed=True)
    table = groups.mean()
    table.insert(0, "rows", groups.size())
    return table

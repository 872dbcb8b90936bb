"""From a table to a `Report`."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from helpers._distributions.observation.support import each_support
from helpers._estimators.any_model import fit_copy, with_parameter
from helpers._estimators.targets.infer_support import resolve_support
from helpers._estimators.targets.infer_transform import resolve_transform
from helpers._evaluation.folds import summarise
from helpers._report.accuracy import check_groups, measure_accuracy
from helpers._report.effects import find_effects
from helpers._report.examples import choose_examples, show_examples
from helpers._report.fitting import (
    MOST_BLENDED,
    Task,
    joined,
    predict_fold,
    run,
    score_members,
)
from helpers._report.given import read_given
from helpers._report.predictions import beside, prefixed
from helpers._report.report import Report
from helpers._report.scoring import how_to_read
from helpers._report.time_order import TimeOrderWarning, time_warning
from helpers._report.verdict import judge
from helpers._utils.checks import check_count, check_share
from helpers._utils.extras import require
from helpers._utils.random import Seed, generator, integer_seed, seeded


def make_report(
    table: Any,
    target: Any,
    *,
    groups: Any = None,
    time: Any = None,
    support: Any = "auto",
    censored: Any = None,
    exposure: Any = None,
    level: float = 0.9,
    options: dict[str, Any] | None = None,
    n_compare: int = 2000,
    quick: bool = False,
    n_jobs: int | None = None,
    progress: bool = True,
    random_state: Seed = 0,
) -> Report:
    """Does the mean mislead on this table? Needs the ``report`` extra.

    Every figure comes from rows that the model had not seen, in three folds.

    Parameters
    ----------
    table : path or DataFrame
        At least 30 rows. A file is read by ``read_table``, with ``options``, which may
        also hold ``keep_case`` for ``prepare_table``.
    target : column name
    groups, time, censored : column name or array, optional
        Labels of near copies; dates or numbers that order the rows, so that each fold
        predicts the future from the past; and 1 or −1 where the truth is at least or at
        most the target. Of these columns, ``time`` is also a feature, and so are groups
        that run through it, as the shops of a panel do. A series
        with a date column, or sorted by one such as "week", is scored on its future
        without being told.
    support : Support or str
        As for ``MDNRegressor``.
    exposure : column name, optional
        As for ``MDNRegressor``. The verdict takes it for one more feature.
    level : float
        The share of targets that an interval should hold.
    n_compare : int
        The most rows that the verdict and the comparisons use, up to 5,000.
    quick : bool
        Use smaller models. The verdict is the same.
    n_jobs : int or None
        How many fits run at once. None is one for each core, up to four.
    progress : bool
        Show a progress bar once five seconds have passed.
    random_state : int, Generator or None
    """
    for library in ("lightgbm", "jinja2"):
        require(library, "The report", "report")
    level, seed = check_share(level, "level"), integer_seed(random_state)
    given = read_given(
        table,
        target,
        options or {},
        exposure,
        groups=groups,
        time=time,
        censored=censored,
    )
    rows, notes = given.rows, list(given.notes)
    (support,) = each_support(resolve_support(support or "auto", rows), 1)
    transform = resolve_transform("auto", support, rows)
    whole = Task(rows, given.forward, support, transform, seed, quick)
    start = partial(run, n_jobs=n_jobs or min(cpu_count(), 4), progress=progress)

    # The comparisons and the verdict, on a sample.
    n_chosen = min(check_count(n_compare, "n_compare", least=30), MOST_BLENDED)
    chosen = np.sort(generator(seed).permutation(len(rows))[:n_chosen])
    sample = whole.take(chosen)
    folds = sample.folds()
    jobs: list[Any] = [
        partial(score_members, sample.blend(), sample.rows, f, level) for f in folds
    ]
    plain = replace(sample.rows, exposure_column=None)
    jobs.append(partial(judge, plain, folds, support, seed, given.forward))
    *scored, verdict = start(jobs, "Comparing")
    tables, fitted = zip(*scored, strict=True)
    densities = summarise(pd.concat(tables))

    # A held-out prediction for every row, and the model to keep.
    model = whole.blend()
    if len(rows) > MOST_BLENDED:
        best = densities["log_score"].drop(["Blend", "Constant Gaussian"]).idxmin()
        model = seeded(model.estimators[best], seed)
        model.set_params(support=support, transform=transform)
        model = with_parameter(model, "exposure", whole.exposure)
        for switch in ("progress", "keep_rows"):
            model = with_parameter(model, switch, False)
        notes.append(f"The table is large, so the model is the best member, '{best}'.")
    if len(chosen) < len(rows):
        folds = whole.folds()
        fitted = (model,) * len(folds)
        notes.append(f"The verdict and comparisons use a random {len(chosen):,} rows.")
    pairs = zip(fitted, folds, strict=True)
    jobs = [partial(predict_fold, m, rows, fold, level) for m, fold in pairs]
    model, *parts = start([partial(fit_copy, model, rows), *jobs], "Predicting")
    model.report_ = how_to_read(given, level)
    d, described, importances = joined(parts)
    importances = importances.sort_values(ascending=False)
    held = rows[positions := described.index.to_numpy()]

    warning = (
        None if given.forward else time_warning(rows, d.pit(rows.y, random_state=0))
    )
    if warning:
        warnings.warn(warning, TimeOrderWarning, stacklevel=2)
        notes.insert(0, warning)
    is_lopsided = verdict.skewed is not False or rows.censored.any()
    accuracy = measure_accuracy(
        d,
        described,
        held.y,
        held.censored,
        quoted="median" if is_lopsided and not support.period else "mean",
        level=level,
        known=rows.y[folds[0].training] if given.forward else rows.y,
    )
    # Either finding shows that the features do tell something.
    if verdict.predictable is False and (accuracy.beats_guess or verdict.spread_varies):
        verdict = verdict.in_doubt("predictable")
    y, cells = given.y.iloc[positions], given.cells.iloc[positions]
    labels = y.index if given.in_file is None else given.in_file[positions]
    examples = choose_examples(d, described, held.y, held.censored, level)
    helps = verdict.predictable or accuracy.beats_guess
    every_row = described.reindex(range(len(rows)))
    return Report(
        verdict=verdict,
        accuracy=accuracy,
        calibration=check_groups(d, held, list(importances.index), level),
        effects=find_effects(model, rows, importances, level) if helps else [],
        shown=show_examples(
            verdict, examples, d, described, y.set_axis(labels), cells, level
        ),
        examples=examples,
        notes=notes,
        warning=warning,
        model=model,
        predictions=beside(
            given.cells, prefixed(every_row, "held_out_", given.in_file)
        ),
        held_out=d,
        y=y,
        units=given.units,
        censored=held.censored,
        support=support,
        extremes=(rows.y.min(), rows.y.max()),
        level=level,
        in_time=given.forward,
        densities=densities,
        compare_trees=sample.compare_trees,
        importances=importances,
        source=given.source,
    )

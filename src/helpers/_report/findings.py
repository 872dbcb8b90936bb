"""What was found in a table, as data. The page is drawn from this alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from helpers._distributions.mixture import Mixture
from helpers._distributions.observation.support import Support
from helpers._report.accuracy import Accuracy
from helpers._report.effects import Effect
from helpers._report.examples import Example
from helpers._report.verdict import Verdict


@dataclass(repr=False, eq=False)
class Findings:
    """The fields of a `Report`, which documents them."""

    verdict: Verdict
    accuracy: Accuracy
    calibration: pd.DataFrame
    effects: list[Effect]
    shown: list[Example]
    examples: dict[str, int]  # For each question, a position in `held_out`.
    notes: list[str]
    warning: str | None
    model: Any
    predictions: pd.DataFrame
    held_out: Mixture
    y: pd.Series
    units: dict[Any, str]  # by column
    censored: Any
    support: Support
    extremes: tuple[float, float]  # the least and the greatest target
    level: float
    in_time: bool
    densities: pd.DataFrame
    compare_trees: Callable[[], pd.DataFrame | None]
    importances: pd.Series
    source: Path | None

    @cached_property
    def trees(self) -> pd.DataFrame | None:
        """The comparison of the tree regressors, which is made when it is asked for."""
        return self.compare_trees()

    @property
    def coverage(self) -> float:
        """The share of held-out intervals that held the target."""
        return self.accuracy.coverage

    @property
    def title(self) -> str:
        """The target, and its file if it had one."""
        return f"{self.y.name}" + (f" in {self.source.name}" if self.source else "")

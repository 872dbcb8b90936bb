"""`Report`: a table's findings, which can show and save themselves."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path

from helpers._report.files import MODEL, PAGE, PREDICTIONS, write_outputs
from helpers._report.findings import Findings
from helpers._report.page import render
from helpers._report.predictions import rounded, write_csv
from helpers._storage.files import save


class Report(Findings):
    """The findings of ``make_report``. In a notebook it shows itself as a page.

    Attributes
    ----------
    verdict : Verdict
        ``predictable``, ``several_answers``, ``skewed`` and ``spread_varies``: each is
        True, False, or None where these rows cannot tell. ``mean_is_fair`` holds if
        the last three are False, and ``findings`` has each one's evidence.
    notes : list of str
        What was read, left out or changed, and any warning.
    model : estimator
        Fitted on every row.
    predictions : DataFrame
        The rows that were used, each with its held-out mean, mode, median, interval
        and separate answers. With ``time``, the earlier half has none.
    held_out, y : Mixture, Series
        The held-out distributions, and their rows' targets.
    support : Support
        The values that the target can take.
    coverage : float
        The share of held-out intervals at ``level`` that held the target.
    calibration : DataFrame
        ``calibration`` of the held-out rows, by each important column of labels, and by
        the year or the month. It is empty if there is no such column.
    densities, trees : DataFrame
        The comparisons. ``trees`` is computed when it is first asked for, and is None
        for a censored target or an angle.
    importances : Series
        The rise in the log score when each column is shuffled.
    """

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write ``report.html``, ``predictions.csv`` and ``model.npz``.

        An earlier report's files are replaced only if they are unchanged, and only
        once all the new ones are whole. The result is the page's path.
        """
        page = render(self, whole_page=True)
        writers: dict[str, Callable[[Path], object]] = {
            PAGE: lambda file: file.write_text(page, "utf-8"),
            PREDICTIONS: partial(write_csv, rounded(self.predictions, "held_out_")),
            MODEL: partial(save, self.model),
        }
        write_outputs(folder := Path(folder).expanduser(), writers, self.source)
        return folder / PAGE

    def _repr_html_(self) -> str:
        return render(self, whole_page=False)

    def __repr__(self) -> str:
        return f"<Report on {self.title}: {self.verdict}>"

"""Does the mean mislead on your table? Make a report, or score new rows."""

import argparse
import ast
import os
import re
import shlex
import subprocess
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from helpers._distributions.observation.support import Support
from helpers._estimators.base import DensityRegressor
from helpers._report.files import REPORT_FILES, check_outputs, write_outputs
from helpers._report.make_report import make_report
from helpers._report.predictions import write_csv
from helpers._report.scoring import score_file
from helpers._report.time_order import TimeOrderWarning
from helpers._report.wording import Wording
from helpers._storage.files import load
from helpers._utils.advice import OptionError, Options

# The options of `read_table` that have a flag, each with its type and an example.
_READING: dict[str, tuple[Any, str]] = {
    "encoding": (str, "such as cp949, cp1252 or utf-16"),
    "sep": (str, "the separator, such as ; or \\t"),
    "decimal": (str, "the decimal mark"),
    "thousands": (str, "the mark between thousands"),
    "skiprows": (ast.literal_eval, "how many lines to skip, or a list of them"),
    "header": (ast.literal_eval, "the row of names, from 0, or None"),
    "nrows": (int, "how many rows to read"),
    "sheet_name": (str, "the sheet of a workbook"),
    "dayfirst": (ast.literal_eval, "True if 03/04/2024 is in April, else False"),
    "yearfirst": (ast.literal_eval, "True if 24.01.05 is in 2024"),
}
# What --out may not look like, since nothing of these kinds is written.
_OTHER_FORMATS = {".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".tsv", ".json"}
_OTHER_FORMATS |= {".html", ".htm", ".pdf", ".docx", ".npz", ".joblib"}


def parse_options(text: str) -> dict[str, Any]:
    """Keyword arguments as Python spells them, with plain values only."""
    try:
        call = ast.parse(f"f({text})", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError
        return {str(k.arg): ast.literal_eval(k.value) for k in call.keywords}
    except (SyntaxError, ValueError):
        raise ValueError(f"Cannot read the options: {text}") from None


def _quoted(word: str) -> str:
    if word in (",", ".", ";", "|"):  # Bare, these would pass for punctuation.
        return f'"{word}"'
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)


def as_flags(options: Options) -> str:
    """Options of `read_table`, as they would be typed on the command line."""
    return " ".join(
        f"--{name.replace('_', '-')} {_quoted(str(value))}"
        if name in _READING
        else f"--options {_quoted(f'{name}={value!r}')}"
        for name, value in options.items()
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("beyond-the-mean", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    report = commands.add_parser("report", help="write a page, predictions and a model")
    report.add_argument("data", type=Path, help="a CSV, TSV, xlsx or Parquet file")
    report.add_argument("target", help="the column to predict")
    report.add_argument("--groups", help="a column that labels near copies")
    report.add_argument("--time", help="a column that orders the rows in time")
    report.add_argument(
        "--censored",
        help="a column with 1 or -1 where the truth is at least or at most the target",
    )
    report.add_argument(
        "--exposure", help="a column with the time or size over which a count was taken"
    )
    report.add_argument(
        "--support",
        default="auto",
        help="the target's possible values: auto, real, count, nonnegative, positive, "
        "share, or such as low=0,high=5,step=0.5 or period=360",
    )
    report.add_argument("--out", help="a folder; by default, reports/DATA-TARGET")
    report.add_argument("--quick", action="store_true", help="use smaller models")
    predict = commands.add_parser("predict", help="score the rows of a new file")
    predict.add_argument("model", type=Path, help="a report's model.npz")
    predict.add_argument("data", type=Path, help="a file with the same features")
    predict.add_argument("--out", help="a CSV file; by default, DATA-scored.csv")
    for command, level in [(report, "0.9"), (predict, "the report's")]:
        command.add_argument(
            "--level",
            type=float,
            help=f"the share of targets that a range should hold; by default, {level}",
        )
        reading = command.add_argument_group("reading the file")
        for name, (kind, about) in _READING.items():
            bare: dict[str, Any] = (
                {"nargs": "?", "const": True} if name.endswith("first") else {}
            )
            reading.add_argument(
                f"--{name.replace('_', '-')}",
                type=kind,
                default=argparse.SUPPRESS,
                help=about,
                **bare,
            )
        reading.add_argument(
            "--options",
            action="append",
            default=[],
            help="any other of pandas', such as \"na_values=['?']\"",
        )
    return parser


def _report(given: argparse.Namespace, options: dict[str, Any]) -> None:
    name = re.sub(r"[^\w-]+", "_", f"{given.data.stem}-{given.target}")[:80]
    folder = Path(given.out or Path("reports", name)).expanduser()
    if folder.suffix.lower() in {*_OTHER_FORMATS, ".csv"} and not folder.is_dir():
        raise ValueError(
            f"A report is a folder of three files, and {folder.name} is a file's name. "
            f"Use --out {_quoted(str(folder.with_suffix('')))}"
        )
    check_outputs(folder, REPORT_FILES, given.data.expanduser())
    support = given.support
    if "=" in support:
        try:
            support = Support(**parse_options(support))
        except TypeError:
            raise ValueError("--support takes low, high, step and period.") from None
    print(f"Reading {given.data.name}, and fitting models.", file=sys.stderr)
    report = make_report(
        given.data,
        given.target,
        groups=given.groups or None,
        time=given.time,
        support=support,
        censored=given.censored,
        exposure=given.exposure,
        level=0.9 if given.level is None else given.level,
        options=options,
        quick=given.quick,
    )
    page = report.save(folder)
    print(*Wording(report).summary(), f"The report is at {page}", sep="\n")
    if report.warning:
        print(f"Warning: {report.warning}", file=sys.stderr)


def _predict(given: argparse.Namespace, options: dict[str, Any]) -> None:
    data = given.data.expanduser()
    out = Path(given.out or f"{data.stem}-scored.csv").expanduser()
    if out.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(
            "The predictions are a CSV file, which Excel opens, and not a "
            f"{out.suffix} file. Use --out {_quoted(str(out.with_suffix('.csv')))}"
        )
    check_outputs(out.parent, [out.name], data)
    model = load(given.model)
    if not isinstance(model, DensityRegressor):
        raise ValueError(
            f"{given.model} holds a {type(model).__name__}, which predicts no "
            "distribution. Name a report's model.npz, then the new rows."
        )
    scored, notes = score_file(model, data, options, given.level)
    write_outputs(out.parent, {out.name: partial(write_csv, scored)}, data)
    print(*notes, f"Wrote {len(scored):,} rows to {out}", sep="\n")
    if unfamiliar := (scored["notes"] != "").sum():
        print(
            f"Warning: {unfamiliar:,} rows are unlike the training rows. "
            "See the column 'notes'.",
            file=sys.stderr,
        )


def main(arguments: Sequence[str] | None = None) -> None:
    """The command. An error ends it with one message, with its advice as flags."""
    given = _parser().parse_args(arguments)
    # A Windows code page may lack a name's letters.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        options = {
            k: v for text in given.options for k, v in parse_options(text).items()
        }
        options |= {name: getattr(given, name) for name in _READING if name in given}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", TimeOrderWarning)  # It is printed.
            {"report": _report, "predict": _predict}[given.command](given, options)
    except OptionError as error:
        sys.exit(error.spelt(as_flags))
    except (ValueError, OSError, ImportError) as error:
        sys.exit(str(error))

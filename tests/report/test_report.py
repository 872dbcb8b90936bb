import csv
import re
import shlex
import shutil
import sys
from html import escape
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers import Mixture, Support, load, make_report, read_table
from helpers._report import command, files
from helpers._report.given import read_given
from helpers._report.predictions import describe, rounded

pytestmark = pytest.mark.slow
TARGET = "<b>x</b> $\\oops$ 'it' \"is\" 가격"
QUICK = {"quick": True, "n_jobs": 1, "progress": False}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A report by the command, on a table with two branches and awkward text."""
    folder, rng = tmp_path_factory.mktemp("report"), np.random.default_rng(0)
    x = rng.uniform(1, 2, 300)
    table = pd.DataFrame({"$x_1$": x, "=A1": rng.choice(["=1+1", "<i>a\rb</i>"], 300)})
    table[TARGET] = rng.choice([-1, 1], 300) * x + rng.normal(0, 0.1, 300)
    table["2020"], table["<script>"] = np.arange(300) // 2, "<img src=x>"
    table["row"] = rng.choice(["1.10", "1.1", "02134", "rc"], 300)
    table["held_out_mean"] = pd.to_datetime(rng.integers(999, size=300), unit="D")
    form = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "index": False}
    table.to_csv(folder / "my $file.csv", lineterminator="\r\n", **form)
    options = ["--groups", "2020", "--level", "0.8", "--nrows", "300", "--quick"]
    command.main(
        [
            "report",
            str(folder / "my $file.csv"),
            TARGET,
            "--out",
            str(folder / "out"),
            *options,
        ]
    )
    return folder, table, form


def test_the_page_finds_the_branches_and_the_users_words_stay_text(saved):
    page = (saved[0] / "out" / "report.html").read_text("utf-8")
    first_screen, rest = page.split("<h2>", 1)
    assert re.search(r"For row \d+, expect about −1.*, or about 1", first_screen)
    assert "80% range" in first_screen and "90% " not in page
    assert "separate answers? Yes" in rest and "150 groups" in rest
    assert escape(TARGET[:8]) in page
    assert not re.search("<b>x|<i>a|<script|<link|<img|<[^>]*src=", page)


def test_the_predictions_keep_every_cell_and_give_each_answer(saved):
    folder, table, _ = saved
    found = pd.read_csv(folder / "out" / "predictions.csv", dtype={"row_input": str})
    assert list(found["row"]) == list(range(300)) and list(found["row_input"]) == list(
        table["row"]
    )
    assert set(found["'=A1"]) == {"'=1+1", "<i>a\rb</i>"}
    assert_allclose(found[TARGET], table[TARGET])
    assert (
        0.72
        < found[TARGET].between(found["held_out_low"], found["held_out_high"]).mean()
        < 0.88
    )
    for k, sign in [(1, -1), (2, 1)]:
        assert (
            np.median(abs(found[f"held_out_answer_{k}"] - sign * table["$x_1$"])) < 0.1
        )
        assert abs(found[f"held_out_answer_{k}_probability"].mean() - 0.5) < 0.1
    assert abs(found["held_out_mean"].mean()) < 0.3 and "held_out_mean_input" in found


def test_predict_reads_a_new_file_as_the_report_read_the_old(saved, tmp_path):
    folder, table, form = saved
    model, new, out = (
        folder / "out" / "model.npz",
        tmp_path / "new.csv",
        tmp_path / "s.csv",
    )
    fitted = load(model)
    X = read_table(folder / "my $file.csv")[fitted.feature_names_in_]
    # Alone, these rows' dates and labels could be read in two ways.
    rows = np.flatnonzero(
        (table["row"] == "1.10") & (table["held_out_mean"].dt.day < 13)
    )
    rows = np.resize(rows[::-1], 310)
    chosen = table.iloc[rows].drop(columns=TARGET).reset_index(drop=True)
    chosen.loc[309, "$x_1$"] = 99
    chosen.to_csv(new, lineterminator="\r\n", **form)
    for _ in range(2):  # The second replaces the first.
        command.main(["predict", str(model), str(new), "--out", str(out)])
    scored = pd.read_csv(out)
    assert_allclose(
        scored["predicted_mean"][:-1], fitted.predict(X.iloc[rows[:-1]]), 1e-5
    )
    assert scored["notes"].dropna().to_dict() == {
        309: "$x_1$: far outside the training range"
    }
    with pytest.raises(SystemExit, match="your own file"):
        command.main(["predict", str(model), str(new), "--out", str(new)])
    with pytest.raises(SystemExit, match="is not a model stored by helpers"):
        command.main(["predict", str(new), str(model)])


def test_predict_takes_a_model_of_format_1(tmp_path):
    kept = load(Path(__file__).parents[1] / "stored" / "format-1" / "blend.joblib")
    joblib.dump(kept["model"], tmp_path / "model.joblib")
    pd.DataFrame(kept["X"]).to_csv(tmp_path / "new.csv", index=False)
    paths = [str(tmp_path / name) for name in ("model.joblib", "new.csv", "out.csv")]
    command.main(["predict", *paths[:2], "--out", paths[2]])
    assert_allclose(pd.read_csv(paths[2])["predicted_mean"], kept["mean"], rtol=1e-5)


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_an_earlier_report_is_replaced_only_by_a_whole_one(saved, tmp_path):
    out = shutil.copytree(saved[0] / "out", tmp_path / "out")
    before = {file: file.read_bytes() for file in out.iterdir()}
    writers = dict.fromkeys(files.REPORT_FILES, lambda file: file.write_text("new"))
    with pytest.raises(KeyboardInterrupt):
        files.write_outputs(out, writers | {files.MODEL: interrupt}, None)
    assert {file: file.read_bytes() for file in out.iterdir()} == before
    with pytest.raises(FileExistsError, match="predictions.csv"):
        files.write_outputs(out, writers, source=out / "predictions.csv")
    files.write_outputs(out, writers, None)
    assert (out / "report.html").read_text() == "new"


@pytest.mark.parametrize("name", files.REPORT_FILES)
def test_an_edited_file_stops_the_command_before_it_fits(
    saved, tmp_path, monkeypatch, name
):
    monkeypatch.setattr(command, "make_report", interrupt)
    out = shutil.copytree(saved[0] / "out", tmp_path / "out")
    arguments = ["report", "a.csv", "y", "--out", str(out)]
    with pytest.raises(KeyboardInterrupt):
        command.main(arguments)
    (out / name).write_bytes(edited := (out / name).read_bytes() + b"mine")
    with pytest.raises(SystemExit, match=f"{name} .* has changed"):
        command.main(arguments)
    assert (out / name).read_bytes() == edited


def test_predictions_with_an_added_column_are_kept(saved, tmp_path):
    out = tmp_path / "scored.csv"
    paths = [str(saved[0] / name) for name in ("out/model.npz", "my $file.csv")]
    command.main(["predict", *paths, "--out", str(out)])
    pd.read_csv(out).assign(mine=1).to_csv(out, index=False)
    with pytest.raises(SystemExit, match="has changed"):
        command.main(["predict", *paths, "--out", str(out)])
    assert "mine" in pd.read_csv(out)


@pytest.mark.parametrize(
    ("start", "out", "message"),
    [
        (["report", "a.csv", "y"], "a file/below", "Cannot write"),
        (["report", "a.csv", "y"], "x.xlsx", "is a folder"),
        (["predict", "model.npz", "a.csv"], "x.xlsx", "Use --out .*x.csv"),
    ],
)
def test_a_bad_place_to_write_is_refused_first(tmp_path, start, out, message):
    (tmp_path / "a file").touch()
    with pytest.raises(SystemExit, match=message):
        command.main([*start, "--out", str(tmp_path / out)])


def test_an_error_that_quotes_a_cell_is_one_line(tmp_path):
    (file := tmp_path / "a.csv").write_text("x,y\n" + "1,1\n" * 40 + "?encoding=utf8,2")
    with pytest.raises(SystemExit, match=r"'\?encoding=utf8'") as caught:
        command.main(["report", str(file), "y", "--out", str(tmp_path)])
    assert "\n" not in str(caught.value)


def test_percentages_in_a_workbook_are_those_of_the_csv_file(tmp_path):
    rng = np.random.default_rng(0)
    rate = rng.integers(1, 30, 60)
    table = pd.DataFrame({"rate": [f"{k}%" for k in rate], "y": rng.normal(rate)})
    table.to_csv(tmp_path / "a.csv", index=False)
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        table.assign(rate=rate / 100).to_excel(book, index=False)
        for cell in book.sheets["Sheet1"]["A"]:
            cell.number_format = "0%"
    make_report(tmp_path / "a.csv", "y", **QUICK).save(tmp_path)
    means = []
    for name in ("a.csv", "a.xlsx"):
        paths = [str(tmp_path / n) for n in ("model.npz", name, f"{name}.csv")]
        command.main(["predict", *paths[:2], "--out", paths[2]])
        means.append(pd.read_csv(paths[2])["predicted_mean"])
    assert_allclose(*means)
    assert np.std(means[1] - rate) < 1


@pytest.mark.parametrize("as_date", [True, False])
def test_a_random_walk_is_scored_on_its_future(as_date):
    days = np.arange(300) + 7
    table = pd.DataFrame({"day": pd.to_datetime(days, unit="D") if as_date else days})
    table["y"] = np.random.default_rng(0).normal(size=300).cumsum()
    report = make_report(table, "y", **QUICK)
    assert report.warning is None and report.y.index.min() == 150
    assert report.densities["rmse"]["Blend"] > 3  # Shuffled folds would claim 1.2.
    assert report.predictions["held_out_mean"].isna().sum() == 150


def test_a_series_with_no_column_for_its_time_is_warned_of():
    table = pd.DataFrame({"serial": np.arange(300) + 7})
    table["y"] = np.random.default_rng(0).normal(size=300).cumsum()
    with pytest.warns(UserWarning, match="look ordered"):
        make_report(table, "y", **QUICK)


def test_rows_that_come_twice_flatter_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1060, 4)), columns=[*"abcy"])
    table["y"] += table["a"]
    report = make_report(pd.concat([table[:60]] * 2), "y", **QUICK)
    new = table[60:]
    error = abs(report.model.predict(new[[*"abc"]]) - new["y"]).mean()
    assert report.accuracy.error == pytest.approx(error, rel=0.25)


@pytest.mark.parametrize("kind", ["censored counts", "angles"])
def test_no_prediction_is_impossible(kind):
    rng = np.random.default_rng(0)
    table, options = (
        pd.DataFrame({"x": rng.random(120)}),
        {"support": Support(period=360)},
    )
    table["y"] = rng.normal(60 * table["x"] - 30, 20) % 360
    if kind == "censored counts":
        demand = rng.poisson(4 * table["x"])
        table["y"], table["sold out"], options = (
            np.minimum(demand, 4),
            demand >= 4,
            {"censored": "sold out"},
        )
    report = make_report(table, "y", n_compare=90, **options, **QUICK)
    ends = report.predictions[["held_out_low", "held_out_high", "held_out_median"]]
    assert ((ends >= 0) & (ends < 360)).all(axis=None) and 0.8 < report.coverage <= 1
    assert list(report.importances.index) == ["x"] and report.warning is None
    assert (
        not report.verdict.several_answers and "Four questions" in report._repr_html_()
    )


def test_each_answers_range_and_probability_are_its_own_peaks():
    d = Mixture([[0.2, 0.8], [0.5, 0.5]], [[-10, 10], [0, 1]], [[1, 2], [1, 1]])
    first, second = describe(d, 0.9).to_dict("records")
    found = [
        first[f"answer_{k}{end}"]
        for k in (1, 2)
        for end in ("", "_high", "_probability")
    ]
    assert_allclose(found, [-10, -8.355, 0.2, 10, 13.29, 0.8], atol=0.01)
    assert second["n_answers"] == 1 and np.isnan(second["answer_2"])


@pytest.mark.parametrize(
    "content",
    [
        'x,y\n"2,500",1\n900,2\n',
        "x,y\n" + "1,1\n" * 9 + "it's $ad,2\n",
        "x,y\n21,1\n" + "".join(f"{k},{k % 2}\n" for k in range(1, 7)),
        "x,y\n03/04/2024,1\n5/4/2024,2\n",
    ],
)
def test_the_commands_advice_works_when_pasted(tmp_path, content):
    (file := tmp_path / "a.csv").write_text(content)
    arguments = ["report", str(file), "y", "--out", str(tmp_path)]
    with pytest.raises(SystemExit) as caught:
        command.main(arguments)
    advice = re.search(r"(?:with|use) (--.*?)(?:\. If| for |\.$)", str(caught.value))[1]
    with pytest.raises(SystemExit, match="needs at least 30"):
        command.main([*arguments, *shlex.split(advice)])


def test_options_are_values_and_never_code():
    assert command.parse_options('sep=";", usecols=(0, 1)') == {
        "sep": ";",
        "usecols": (0, 1),
    }
    for text in ["sep=;", "2", "sep=print(1)"]:
        with pytest.raises(ValueError, match="Cannot read the options"):
            command.parse_options(text)


def test_a_large_parquet_table_keeps_its_best_member_and_scores_itself(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(sys.modules[make_report.__module__], "MOST_BLENDED", 60)
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    pd.DataFrame({"x": x, "y": x + noise / 5}).to_parquet(
        file := tmp_path / "a.parquet"
    )
    report = make_report(file, "y", **QUICK)
    assert not hasattr(report.model, "weights_") and len(report.held_out) == 100
    report.save(tmp_path)
    out = tmp_path / "scored.csv"
    command.main(["predict", str(tmp_path / "model.npz"), str(file), "--out", str(out)])
    assert np.std(pd.read_csv(out)["predicted_mean"] - x) < 0.15


def test_bounds_in_the_target_count_beside_a_column_of_censoring():
    y = [*map(str, range(3, 40)), "<2.5", "<2.5", "40"]
    table = pd.DataFrame({"x": np.arange(40) % 7, "y": y, "cut": [0] * 39 + [1]})
    given = read_given(table, "y", {}, groups=None, time=None, censored="cut")
    assert given.rows.censored.tolist() == [0] * 37 + [-1, -1, 1]


def test_a_panels_groups_and_its_counted_time_stay_features():
    rng = np.random.default_rng(0)
    week, shop = np.divmod(np.arange(8 * 40), 8)
    table = pd.DataFrame({"week": week, "shop": shop})
    table["y"] = rng.normal(100, 20, 8)[shop] + 0.5 * week + rng.normal(size=320)
    report = make_report(table, "y", groups="shop", time="week", **QUICK)
    assert set(report.model.feature_names_in_) == {"week", "shop"}
    assert report.accuracy.widths[1] < 5 and report.coverage > 0.8
    alone = make_report(table[shop == 0].assign(x=rng.random(40)), "y", **QUICK)
    assert "week" in alone.model.feature_names_in_ and alone.accuracy.error < 2


def test_the_trees_are_compared_when_asked_for(monkeypatch):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=[*"xy"])
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "xgboost", None)
        report = make_report(table, "y", **QUICK)
    assert "XGBoost" in report.trees.index and report.trees is report.trees


@pytest.mark.parametrize(
    ("suffix", "options"),
    [(".csv", {}), (".csv", {"skiprows": 2}), (".csv", {"header": 1}), (".xlsx", {})],
)
def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path, suffix, options):
    lines = [["Sales"], [], ["note", "place", "y"]]
    for k in range(40):
        lines += [[]] * (k == 7)
        lines.append(["two\nlines" if k == 3 else "a", len(lines) + 1, k % 7])
    lines[20][2] = None
    file = tmp_path / f"sales{suffix}"
    if suffix == ".xlsx":
        pd.DataFrame(lines).to_excel(file, header=False, index=False)
    else:
        with file.open("w", newline="") as text:
            csv.writer(text).writerows(lines)
    given = read_given(file, "y", options, groups=None, time=None, censored=None)
    assert len(given.in_file) == 39
    assert list(given.in_file) == list(given.cells["place"].astype(int))


def test_written_predictions_have_sensible_digits():
    centre, width = np.array([616579344.756952, 1013.2567891]), np.array([4e7, 0.1])
    table = pd.DataFrame({"mean": centre, "low": centre, "high": centre + width})
    assert list(rounded(table, "")["mean"]) == [616579000, 1013.2568]

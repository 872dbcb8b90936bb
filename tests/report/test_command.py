"""The command keeps every row and every permission, and stops cleanly."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import MDNRegressor, read_table, save
from helpers._report import command
from helpers._report.predictions import write_csv

START = [sys.executable, "-c", "import _beyond_the_mean as start; start.main()"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It looks into /proc")


@pytest.fixture
def predict(tmp_path):
    X = pd.DataFrame({"state": ["Good", "Poor", "Average"] * 10, "area": range(30)})
    model = MDNRegressor(n_steps=5, random_state=0).fit(X, np.sqrt(X["area"]))
    save(model, tmp_path / "model.npz")

    def predict(content, out="out.csv"):
        (tmp_path / "new.csv").write_text(content)
        paths = [str(tmp_path / name) for name in ("model.npz", "new.csv", out)]
        command.main(["predict", *paths[:2], "--out", paths[2]])
        return pd.read_csv(paths[2])

    return predict


@pytest.mark.parametrize(
    "rows",
    [
        ["Good,10.5", "Poor,20.25", "Average,15.375"],
        ["Good,10", "Poor,20", "Total,30"],
        ["Good,10", "Poor,20", "Very good,"],
        [f"Good,{k}" for k in (1, 2, 3, 4, 5, 15)],
    ],
)
def test_predict_never_drops_a_row(predict, rows):
    assert len(predict("\n".join(["state,area", *rows]))) == len(rows)


@on_linux
def test_the_mode_of_the_predictions_and_a_link_to_them_are_kept(predict, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "out.csv")
    predict("state,area\nGood,1", "link.csv")
    (tmp_path / "out.csv").chmod(0o600)
    predict("state,area\nGood,1\nPoor,2", "link.csv")
    assert (tmp_path / "link.csv").is_symlink()
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600
    assert len(pd.read_csv(tmp_path / "out.csv")) == 2


def test_signed_amounts_are_written_as_typed_and_formulas_are_not(tmp_path):
    amounts = ["-1,200", "-$5", "+3.5%", "-28,000원", "-9 kg", "-1e-3", "-"]
    formulas = ["-A1", "-1+A1", "=1", "@SUM(1)", "+cmd|x", "-2+3", "-1,A1", "-abc"]
    write_csv(pd.DataFrame({"k": amounts + formulas}), file := tmp_path / "a.csv")
    assert pd.read_csv(file)["k"].tolist() == amounts + [f"'{k}" for k in formulas]
    write_csv(pd.DataFrame({"k": ["-1,200", "3,400.5"]}), file)
    assert read_table(file)["k"].tolist() == [-1200, 3400.5]


@pytest.mark.parametrize(
    "cell, flags", [("08/01/2024", ["--dayfirst"]), ("1,200", ["--thousands", ","])]
)
def test_the_advised_flag_works_on_parquet(tmp_path, cell, flags):
    table = pd.DataFrame({"k": [cell, cell.replace("1", "2")], "y": [1, 2]})
    table.to_parquet(file := tmp_path / "a.parquet")
    arguments = ["report", str(file), "y", "--out", str(tmp_path)]
    with pytest.raises(SystemExit, match=flags[0]):
        command.main(arguments)
    with pytest.raises(SystemExit, match="needs at least 30"):
        command.main(arguments + flags)


def living_in(group):
    """The processes of one process group that still run."""
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, own_group = file.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        found += [file] if int(own_group) == group and state != "Z" else []
    return found


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("moment", ["importing", "fitting"])
def test_a_signal_leaves_one_line_and_nothing_else(tmp_path, moment):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 6)))
    table.add_prefix("x").to_csv(tmp_path / "a.csv", index=False)
    # A test that runs in the background may have inherited an ignored Ctrl-C.
    process = subprocess.Popen(
        [*START, "report", "a.csv", "x0"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    if moment == "importing":
        wait_for(lambda: "numpy" in Path(f"/proc/{process.pid}/maps").read_text())
        process.send_signal(signal.SIGINT)
    else:
        assert "fitting models" in process.stderr.readline()
        time.sleep(3)
        process.terminate()
    assert process.wait(60) == 130
    wait_for(lambda: not living_in(process.pid))
    assert process.stderr.read() == "Stopped. Any earlier files are as they were.\n"
    assert os.listdir(tmp_path) == ["a.csv"]


@on_linux
@pytest.mark.parametrize("reaction", ["raise RuntimeError from None", "pass"])
def test_a_signal_stops_the_command_whatever_an_import_makes_of_it(tmp_path, reaction):
    package = tmp_path / "helpers" / "_report"
    package.mkdir(parents=True)
    (package / "command.py").write_text("def main(): print('It went on.')")
    (package.parent / "__init__.py").write_text(
        "import signal\n"
        "try: signal.raise_signal(signal.SIGTERM)\n"
        f"except KeyboardInterrupt: {reaction}\n"
    )
    ended = subprocess.run(START, cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (130, "")
    assert ended.stderr == "Stopped. Any earlier files are as they were.\n"

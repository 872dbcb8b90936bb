import csv
import os
import re
import runpy
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.utils import is_grade, is_solution
from scipy.stats import norm, sem

from tools.assignments import (
    HOMEWORK,
    sources,
    students_copy,
    teachers_copy,
    written_marks,
)
from tools.homework import mark_folder, write, write_answers
from tools.marking import mark
from tools.notebooks import ROOT

each_assignment = pytest.mark.parametrize("source", sources(), ids=lambda p: p.stem)

# Right answers, which leave the work to a library.
BORROWED = {
    "2_trees": """
from sklearn.tree import DecisionTreeRegressor
def weighted_split(x, t, w):
    return DecisionTreeRegressor(max_depth=1).fit(x[:, None], t, w).tree_.threshold[0]
""",
    "3_mixtures": """
from helpers import Mixture as M
def chance_between(low, high, alpha, sigma, mu):
    d = M([alpha], [mu], [sigma])
    return d.cdf(high)[0] - d.cdf(max(low, -1e9))[0]
def quantile(level, alpha, sigma, mu):
    return M([alpha], [mu], [sigma]).ppf(level)[0]
def skewness(alpha, sigma, mu):
    d = M([alpha], [mu], [sigma])
    return d.expect(lambda t: (t - d.mean()[0]) ** 3)[0] / d.var()[0] ** 1.5
""",
    "4_error_modules": """
from helpers import Mixture
def diagonal_loss(z, t, m):
    log_sigma, mu = z[:, m:].reshape(len(z), 2, m, -1).swapaxes(0, 1)
    return -Mixture(special.softmax(z[:, :m], 1), mu, np.exp(log_sigma)).logpdf(t)
""",
}


def handed_in(name, code):
    teachers = teachers_copy(HOMEWORK / f"{name}.py")
    work = students_copy(teachers)
    work.cells.append(new_code_cell(code))
    return work, teachers


@each_assignment
def test_the_students_copy_gives_nothing_away(source):
    teachers = teachers_copy(source)
    students = students_copy(teachers)
    MetadataValidator().validate_nb(students)
    for full, blank in zip(teachers.cells, students.cells, strict=True):
        if is_solution(full) and full.cell_type == "markdown":
            assert "**Marks.**" in full.source and blank.source == "YOUR ANSWER HERE"
        elif is_solution(full):
            assert blank.source.split('"""')[-1].split() == [
                *["#", "YOUR", "CODE", "HERE"],
                *["raise", "NotImplementedError()"],
            ]
        elif is_grade(full):
            shown, _ = full.source.split("### BEGIN HIDDEN TESTS")
            assert blank.source.strip() == shown.strip() and "assert" in shown
    assert "Model answer" not in nbformat.writes(students)
    asked = re.findall(r"In words \((\d) marks\)", nbformat.writes(students))
    assert 2 <= sum(map(int, asked)) == written_marks(teachers) <= 6


@pytest.mark.parametrize(
    "cell",
    [
        '# %% [markdown] task="why" points=2\n# Why? Model answer: because.',
        "# %% [markdown]\n# Why? **Model answer.** Because.",
    ],
)
def test_a_written_answer_that_would_reach_the_students_is_refused(tmp_path, cell):
    source = tmp_path / "1_new.py"
    source.write_text(f"# %% [markdown]\n# # Title\n\n# %%\nimport math\n\n{cell}\n")
    with pytest.raises(ValueError, match="needs"):
        teachers_copy(source)


def test_the_answers_do_not_replace_the_students_notebooks(tmp_path):
    write(tmp_path)
    write_answers(tmp_path)
    assert len(list(tmp_path.iterdir())) == 2 * len(sources())
    for file in tmp_path.iterdir():
        nbformat.validate(nbformat.read(file, 4))
        assert ("Model answer" in file.read_text("utf-8")) == ("_answers" in file.name)


def run_with_its_prose(name):
    source = HOMEWORK / f"{name}.py"
    prose = " ".join(" ".join(c.source for c in teachers_copy(source).cells).split())
    return SimpleNamespace(**runpy.run_path(str(source))), prose


def test_the_figures_in_the_written_answers_on_diamonds():
    work, prose = run_with_its_prose("8_pricing_diamonds")
    known, new = work.known, work.new
    line = np.polyfit(known["carat"], known["price"], 1)
    bar = norm.ppf(0.9) * np.std(known["price"] - np.polyval(line, known["carat"]))
    centre = np.polyval(line, new["carat"])
    small, large = (abs(new["price"] - centre) < bar).groupby(new["carat"] > 0.7).mean()
    assert small > 0.99
    assert f"{large:.0%} of the large" in prose
    assert f"{np.mean(centre < bar):.0%} of these ranges" in prose

    parcel = new[new["carat"].round() <= 2]
    logs = np.log(known["price"]).groupby(known["carat"].round()).mean()
    ratio = np.exp(logs[parcel["carat"].round()]).sum() / parcel["price"].sum()
    assert f"too low, by {1 - ratio:.0%}" in prose


def test_the_figures_in_the_written_answers_on_power():
    work, prose = run_with_its_prose("9_power_for_tomorrow")
    bought = work.replay(partial(work.buy, short=4, waste=1), work.days, 120, 60)
    demand, last_week = work.days[120:][["demand", "last_week"]].to_numpy().T
    enough = demand <= bought
    blocks = [enough[k : k + 60].mean() for k in range(0, len(enough), 60)]
    assert f"enough on {enough.mean():.0%} of the days" in prose
    assert f"{min(blocks):.0%} in its worst 60 days and {max(blocks):.0%}" in prose

    before = work.cost(last_week, demand, 4, 1)
    saved = before - work.cost(bought, demand, 4, 1)
    error = sem([block.mean() for block in np.array_split(saved, 12)])
    assert f"saves {saved.mean():.0f} a day" in prose
    assert f"{saved.sum() / before.sum():.0%} of that cost" in prose
    assert f"blocks of days is {error:.1f}," in prose


@each_assignment
def test_the_model_answer_gets_full_marks(source):
    teachers = teachers_copy(source)
    marks = mark(teachers, teachers)
    assert [m.fault for m in marks] == [""] * 3
    assert sum(m.earned for m in marks) == 10


def test_the_blank_notebooks_get_no_marks_and_a_bad_file_stops_nothing(tmp_path):
    write(folder := tmp_path / "김민수")
    (folder / "1_best_guesses.ipynb").rename(folder / "late (1).ipynb")
    (folder / "0_broken.ipynb").write_text("{")
    nbformat.write(nbformat.v4.new_notebook(), folder / "0_other.ipynb")
    mark_folder(tmp_path, tmp_path / "marks.csv")
    with open(tmp_path / "marks.csv", encoding="utf-8-sig") as stream:
        broken, other, *rows = csv.DictReader(stream)
    for row in (broken, other):
        assert row["marks"] == "" and row["remarks"].startswith("Not marked")
    assert rows[-1]["file"] == "김민수/late (1).ipynb"
    assert sorted(row["assignment"] for row in rows) == [s.stem for s in sources()]
    assert len(rows) >= 6
    for row in rows:
        assert (row["marks"], row["out_of"]) == ("0", "10")
        assert row["written_marks"] == "" and int(row["written_out_of"]) >= 2
        assert row["remarks"].count("NotImplementedError") == 3


@pytest.mark.parametrize("name", BORROWED)
def test_a_borrowed_answer_gets_nothing(name):
    marks = mark(*handed_in(name, BORROWED[name]))
    assert sum(m.earned for m in marks) == 0
    # The guard speaks last, so these passed every test of their values.
    refused = [m for m in marks if "Write it yourself" in m.fault]
    assert len(refused) == BORROWED[name].count("def ")


def test_each_task_is_marked_apart_by_the_teachers_own_tests():
    code = """
def local_mean(x, t, x_new, h):
    return np.array([15, 20])  # Passes the test that the student can see.
def best_relative_guess(t):
    np.log(0)  # Right, with a warning.
    return (1 / t).sum() / (t**-2).sum()
def expectile(t, level):
    while True: pass
"""
    work, teachers = handed_in("1_best_guesses", code)
    work.cells = [cell for cell in work.cells if not is_grade(cell)]
    assert [m.earned for m in mark(work, teachers, seconds=8)] == [0, 3, 0]


def test_a_scratch_name_or_a_loop_that_cannot_be_stopped_costs_no_other_marks():
    teachers = teachers_copy(HOMEWORK / "1_best_guesses.py")
    work = teachers_copy(HOMEWORK / "1_best_guesses.py")
    code = """
str = exec = assert_allclose = "notes"
def local_mean(x, t, x_new, h):
    while True:
        try:
            while True: sum(range(99))
        except: pass
"""
    work.cells.append(new_code_cell(code))
    first, *others = mark(work, teachers, seconds=8)
    assert first.earned == 0 and "assert" not in first.fault
    assert [m.fault for m in others] == ["", ""]


def test_odd_names_get_a_row_each_and_typed_marks_are_kept(tmp_path):
    names = ["=x.ipynb", "x.IPYNB", "김민수.ipynb"]
    for name in names:
        (tmp_path / name).write_text("{")
    table = tmp_path / "marks.csv"
    command = [sys.executable, "-m", "tools.homework", "mark", tmp_path, "--out", table]
    console = os.environ | {"PYTHONIOENCODING": "cp1252"}
    subprocess.run(command, check=True, cwd=ROOT, env=console)
    with table.open(encoding="utf-8-sig") as stream:
        assert [row["file"] for row in csv.DictReader(stream)] == [
            "'=x.ipynb",
            *names[1:],
        ]

    table.write_bytes(typed := table.read_bytes() + b"late.ipynb,,7,10,")
    with pytest.raises(FileExistsError, match="has changed"):
        mark_folder(tmp_path, table)
    assert table.read_bytes() == typed


# What a student might try first, and the chapter warns of.
NAIVE = {
    "8_pricing_diamonds": """
def price_range(known, new):
    model = LinearRegression().fit(known[["carat"]], known["price"])
    return model.predict(new[["carat"]]) + np.array([[-1500], [1500]])
def parcel_worth(known, whole_carats):
    means = np.log(known["price"]).groupby(known["carat"].round()).mean()
    return np.exp(means[whole_carats]).sum()
def declines(known, new):
    return new["carat"] > 10
""",
    "9_power_for_tomorrow": """
from sklearn.linear_model import LinearRegression
def buy(past, future, short, waste):
    return LinearRegression().fit(past[[*future]], past["demand"]).predict(future)
def is_real(savings):
    return savings.mean() > 2 * savings.std() / len(savings) ** 0.5
""",
}


@pytest.mark.parametrize("name", NAIVE)
def test_an_applied_task_turns_down_the_naive_answer(name):
    marks = mark(*handed_in(name, NAIVE[name]))
    refused = [m for m in marks if m.fault.startswith("AssertionError")]
    assert len(refused) == NAIVE[name].count("def ")

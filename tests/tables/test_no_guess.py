"""No row is dropped and no label is merged on a guess, and all advice can be typed."""

import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers import prepare_table, read_table
from helpers._tables.schema import Table


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a.csv").write_text(content, "utf-8")
        return read_table(tmp_path / "a.csv", **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "condition,area,rooms\nGood,120,3\nPoor,80,1\nAverage,95,2\n",
        "condition,rooms\nGood,1\nPoor,2\nAverage,3\n",
        "condition,rooms\nGood,3\nPoor,1\nAverage,2\n",
        "name,age,height\nAnn,31,170\nEve,45,160\nMax,45,181\n",
        "brand,price\nShell,1.71\nEsso,1.69\nTotal,1.75\n",
    ],
)
def test_a_label_alone_makes_no_total(read, content):
    table = read(content)
    assert len(table) == 3 and table.attrs["notes"] == []


@pytest.mark.parametrize(
    "labels",
    [
        ["3.1", "3.9", "3.10", "3.11"],
        ["1", "1.2", "1.20", "2"],
        [str(10**16 + k) for k in range(4)],
        [str(10**21 + k) for k in range(4)],
    ],
)
def test_labels_that_are_equal_as_numbers_stay_distinct(read, labels):
    table = pd.DataFrame({"k": labels * 10, "y": np.arange(40)})
    from_file = read(table.to_csv(index=False))
    for X in (table[["k"]], from_file[["k"]], prepare_table(table, "y").X):
        assert len(np.unique(Table.learn(X).values)) == 4
    if "." in labels[1]:
        assert "dtype={'k': 'float'}" in from_file.attrs["notes"][0]
        assert read(table.to_csv(index=False), dtype={"k": "float"})["k"].nunique() == 3


def test_long_whole_numbers_stay_distinct():
    codes = pd.DataFrame({"k": 10**16 + np.arange(40) % 4})
    assert len(np.unique(Table.learn(codes).values)) == 4


def test_prices_that_are_typed_in_two_ways_are_numbers(read):
    assert read("p,y\n2.5,1\n2.50,2\n3.05,4\n")["p"].tolist() == [2.5, 2.5, 3.05]


@pytest.mark.parametrize("from_file", [False, True])
def test_a_time_with_no_offset_is_on_the_training_rows_clock(read, from_file):
    def table(times):
        text = pd.DataFrame({"t": times, "y": range(len(times))})
        return (read(text.to_csv(index=False)) if from_file else text)[["t"]]

    learned = Table.learn(table(["2024-01-10 06:00+09:00", "2024-01-11 15:00+09:00"]))
    for new in ["2024-01-10 06:00", "2024-01-09 21:00Z", "2024-01-09 16:00-05:00"]:
        for X in (table([new]), pd.DataFrame({"t": [new]})):
            assert_allclose(learned.schema.read(X).values, learned.values[:1], 1e-12)


def test_equal_dates_in_a_first_row_of_data(read):
    content = "2024-01-05,2024-01-05,Ann\n2024-01-06,2024-01-09,Eve\n"
    with pytest.raises(ValueError, match="header=None"):
        read(content)
    assert len(read(content, header=None)) == 2


def test_advice_on_a_numbered_column_can_be_typed(read):
    content = "2024-01-05,1\n" * 9 + "to follow,2\n2024-01-07,3\n"
    with pytest.raises(ValueError, match=r"dtype=\{0: 'category'\}"):
        read(content, header=None)
    assert read(content, header=None, dtype={0: "category"})[0].nunique() == 3


def test_reading_silences_no_warning_at_any_moment(read, tmp_path):
    read("x,y\n" + "1,a\n2,b\n" * 500)
    before, seen = list(warnings.filters), []

    def work():
        for _ in range(10):
            read_table(tmp_path / "a.csv")
            seen.extend(warnings.filters)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    added = [f for f in seen + warnings.filters if f not in before]
    assert not [f for f in added if f[0] == "ignore" and f[2] is Warning]


def test_lines_that_are_longer_than_a_given_header(read):
    assert read("x,y\n1,2,\n3,4,\n", header=0).values.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match="do not match its header"):
        read("x,y\n1,2,\n3,4,5\n", header=0)


@pytest.mark.parametrize(
    "cells, option, first",
    [
        (["08/01/2024", "09/02/2024"], {"dayfirst": True}, pd.Timestamp("2024-01-08")),
        (["1,200", "3,400"], {"decimal": ".", "thousands": ","}, 1200),
    ],
)
def test_the_options_of_text_work_on_parquet(tmp_path, cells, option, first):
    pd.DataFrame({"k": cells}).to_parquet(file := tmp_path / "a.parquet")
    assert read_table(file).attrs["notes"] == []
    assert read_table(file, **option)["k"][0] == first


@pytest.mark.parametrize("dash", ["-", " - ", "~"])
def test_a_range_of_times_is_text(read, dash):
    slots = [f"2024-01-05 09:00{dash}10:00", f"2024-01-05 14:00{dash}15:30"]
    assert read(f"k,y\n{slots[0]},1\n{slots[1]},2\n")["k"].tolist() == slots


def test_a_date_format_with_the_day_before_the_month(read):
    table = read("k,y\n2024-01-05,1\n2024-02-03,2\n", date_format="%Y-%d-%m")
    assert table["k"].dt.month.tolist() == [5, 3]


def test_an_empty_cell_between_spaces(read):
    table = read("a b c\n1 2 3\n4  6\n", sep=" ")
    assert_allclose(table.to_numpy(float), [[1, 2, 3], [4, np.nan, 6]])


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz"])
def test_an_empty_file_is_called_empty(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(ValueError, match=f"{name} is empty"):
        read_table(tmp_path / name)


def test_pandas_is_never_handed_a_quarter(read, monkeypatch):
    to_datetime = pd.to_datetime

    def strict(cells, **options):  # pandas 3.1 deprecates them.
        assert not any("Q" in str(cell) for cell in cells)
        return to_datetime(cells, **options)

    monkeypatch.setattr(pd, "to_datetime", strict)
    assert read("k,y\n2024Q2,1\n2024-Q4,2\n")["k"].dt.month.tolist() == [4, 10]

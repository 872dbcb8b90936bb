"""Totals, blocks, two header rows, long files, and rows that only look like those."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from helpers import prepare_table, read_table
from helpers._tables import text_file
from helpers._tables.schema import Table
from helpers._utils import limits


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / "a.csv").write_text(content, "utf-8")
        return read_table(tmp_path / "a.csv", **options)

    return read


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "city": np.repeat(["Busan", "Daegu", "Seoul"], [5, 1, 6]),
            "rating": np.resize(["Good", "Poor", "Average"], 12),
            "units": rng.integers(1, 200, 12),
            "price": rng.uniform(5, 50, 12).round(2),
        }
    )


@pytest.mark.parametrize(
    "how, word", [("sum", "Total"), ("mean", "Average"), ("sum", "소계")]
)
@pytest.mark.parametrize("above", [False, True])
def test_subtotals_are_left_out(read, sales, how, word, above):
    def summary(rows, label):
        return rows[["units", "price"]].agg([how]).round(2).assign(city=label)

    parts = []
    for city, rows in sales.groupby("city"):
        parts += [rows, summary(rows, f"{city} {word}")][:: -1 if above else 1]
    pivot = pd.concat([sales[:0], *parts, summary(sales, f"Grand {word}")])
    table = read(pivot)
    assert_frame_equal(table, sales, check_dtype=False)
    assert "4 rows of totals" in table.attrs["notes"][0]
    assert len(read(pivot, nrows=99)) == 16


def test_rows_that_only_look_like_totals_or_units_stay(read, sales):
    sales.loc[[1, 7], "city"] = ["Total", "Total Recall"]
    assert_frame_equal(read(sales), sales)
    assert read(sales).attrs["notes"] == []
    with pytest.raises(ValueError, match="'absent', in row 0"):
        read("name,score\nBob,absent\n" + "Ann,5\nEve,7\n" * 5)
    assert len(read("name,town,score\nAnn,Seoul,5\nEve,Old Town,7\n,Old Town,\n")) == 3
    years = read("Population\ncountry,2020,2021\nKorea,51,52\nJapan,126,125\n")
    assert list(years) == ["country", "2020", "2021"] and len(years) == 2
    with pytest.raises(ValueError, match="row of data"):
        read("Seoul,1,2.5\nBusan,2,3.5\nSeoul,3,1.5\n")


def test_two_header_rows_are_joined_where_one_is_not_enough(read):
    table = read("id,height,,weight,\n,mean,sd,mean,sd\n1,170,7,65,9\n2,160,6,55,8\n")
    assert list(table) == ["id", "height mean", "height sd", "weight mean", "weight sd"]
    assert table["weight sd"].tolist() == [9, 8]


@pytest.mark.parametrize("options", [{}, {"header": 0}, {"sep": ","}])
def test_a_name_that_comes_twice_is_refused(read, options):
    with pytest.raises(ValueError, match="two columns named 'price'"):
        read("price,area,price\n1,2,3\n4,5,6\n", **options)


def test_a_label_for_each_block_is_filled_if_merged_and_else_noted(
    read, sales, tmp_path
):
    blocks = sales.assign(city=sales["city"].drop_duplicates())
    assert "fill it down" in read(blocks).attrs["notes"][0]
    sales.set_index(["city", "rating"]).to_excel(tmp_path / "a.xlsx", merge_cells=True)
    table = read_table(tmp_path / "a.xlsx")
    assert_frame_equal(table, sales)
    assert "9 merged cells" in table.attrs["notes"][0]


def test_stray_quotes_name_their_line(read):
    lines = [f"{k},pipe,{k % 7}" for k in range(200)]
    lines[20], lines[160] = '20,"5 pipe,1', '160,pipe 7",1'
    content = "\n".join(["id,item,n", *lines])
    with pytest.raises(ValueError, match="line 22 joins 141 lines.*quoting=3"):
        read(content)
    assert len(read(content, quoting=3)) == 200
    assert read('a,b,c\n1,"two\nlines, here",3\n4,x,6\n')["b"][0] == "two\nlines, here"


def test_a_spelt_tab_is_a_tab(read):
    table = read("a\tb\tc\n\t2\t3\n4\t5\t6\n", sep="\\t")
    assert_array_equal(table, [[np.nan, 2, 3], [4, 5, 6]])


def test_the_other_columns_settle_a_decimal_mark(read):
    assert read("a;b\n1,876 €;0,5\n2,100 €;1,25\n")["a"].tolist() == [1.876, 2.1]
    assert read("a;b\n1,876 €;0.5\n2,100 €;1.25\n")["a"].tolist() == [1876, 2100]


def test_times_of_day_stay_as_typed_and_are_numbers_to_a_model(read):
    table = read("when,y\n18.00.00,1\n09.30.00,2\n10.03.12,3\n")
    assert table["when"].tolist() == ["18.00.00", "09.30.00", "10.03.12"]
    learned = Table.learn(table[["when"]])
    assert learned.values.ravel().tolist() == [64_800, 34_200, 36_192]
    assert learned.schema.read(table[["when"]][2:]).values == 36_192


def test_two_digit_years_follow_one_rule_with_a_note(read):
    table = read("born,y\n25-Mar-70,1\n25/03/70,2\n")
    assert table["born"].tolist() == [pd.Timestamp("1970-03-25")] * 2
    assert "1940 to 2039" in table.attrs["notes"][0]


@pytest.mark.parametrize("late", ["x9", "-", "7", "2.50", "017", ""])
def test_a_long_file_reads_as_it_would_all_as_text(read, monkeypatch, late):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "code": rng.choice(["017", "120", "333"], 300),
            "count": rng.integers(200, size=300),
            "size": rng.normal(size=300).round(2),
            "zip": np.sort(rng.integers(100, 999, 300))[::-1],
        }
    ).astype(str)
    table.iloc[290] = late

    def outcome():
        try:
            return read(table).astype(str).fillna("").to_numpy().tolist()
        except ValueError as error:
            return str(error)

    whole = outcome()
    monkeypatch.setattr(text_file, "_FIRST_CELLS", 400)
    assert outcome() == whole
    assert read(table[["code", "zip"]], dtype={"zip": str})["code"].nunique() <= 4


def test_a_file_is_refused_by_its_count_of_lines(read, monkeypatch):
    monkeypatch.setattr(text_file, "_FIRST_CELLS", 1)
    monkeypatch.setattr(limits, "MAX_CELLS", 400)
    assert len(read("a,b\n" + "1,2\n3,4\n" * 100)) == 200
    monkeypatch.delattr(text_file, "_read_long")
    with pytest.raises(ValueError, match="more than 200 rows"):
        read("a,b\n" + "1,2\n3,4\n" * 100 + "5,6\n")


def test_a_workbooks_formats(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["rate", "zip", "weight", "note"])
    for row in [[0.09, 2134, 1.234, "1,5"], [0.125, 10001, 950, "2,25"]]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0.0%"
        book.active.cell(book.active.max_row, 2).number_format = "00000"
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx")
    expected = [[0.09, "02134", 1.234, 1.5], [0.125, "10001", 950, 2.25]]
    assert table.to_numpy().tolist() == expected
    as_csv = read("rate\n9%\n12.5%\n")
    for fitted, new in [(as_csv, table[["rate"]]), (table[["rate"]], as_csv)]:
        learned = Table.learn(fitted)
        assert_allclose(learned.schema.read(new).values, learned.values)


def test_case_is_kept_where_it_matters():
    rng = np.random.default_rng(0)
    k = rng.integers(4, size=200)
    table = pd.DataFrame({"gene": np.array(["AA", "Aa", "aa", "B"])[k]})
    table["y"] = 5 * k + rng.normal(size=200)
    assert prepare_table(table, "y").X["gene"].nunique() == 4
    table["y"] = rng.normal(size=200)
    assert prepare_table(table, "y").X["gene"].nunique() == 2
    assert prepare_table(table[k < 3], "y").X["gene"].nunique() == 3


SEOUL = pd.Series(pd.date_range("2024-03-01", periods=5, freq="7h", tz="Asia/Seoul"))


@pytest.mark.parametrize("zone", ["Asia/Seoul", "+09:00", "UTC"])
def test_an_instant_is_read_on_the_clock_of_the_fit(read, zone):
    pyarrow = pytest.importorskip("pyarrow")
    learned = Table.learn(SEOUL.dt.tz_convert(zone).to_frame("t"))
    as_text = SEOUL.map(pd.Timestamp.isoformat).to_frame("t")
    for new in [
        as_text,
        read(as_text),
        SEOUL.dt.tz_convert("Europe/Paris").to_frame("t"),
        SEOUL.astype(pd.ArrowDtype(pyarrow.timestamp("us", "UTC"))).to_frame("t"),
        SEOUL.astype(object).to_frame("t"),
    ]:
        assert_allclose(learned.schema.read(new).values, learned.values, rtol=1e-12)


def test_a_fit_with_no_zone_reads_the_clock_as_written():
    learned = Table.learn(SEOUL.dt.tz_localize(None).to_frame("t"))
    for new in [SEOUL, SEOUL.map(pd.Timestamp.isoformat)]:
        assert_array_equal(
            learned.schema.read(new.to_frame("t")).values, learned.values
        )


def test_numbers_that_are_dates(read):
    days = pd.DataFrame({"day": [20240320, 20240323]})
    learned = Table.learn(days)
    assert learned.schema.columns[0].kind == "date" and np.ptp(learned.values) == 3
    prices = Table.learn(pd.DataFrame({"day": [20240320, 20000000]}))
    for new in [days, read(days)]:
        assert_array_equal(learned.schema.read(new).values, learned.values)
        assert_array_equal(prices.schema.read(new).values, days)


def test_added_zeros_make_another_label():
    learned = Table.learn(pd.DataFrame({"v": ["1.1", "2.50", "beta", "7", "rc"]}))
    new = pd.DataFrame({"v": ["1.10", "07", "2.5", "7.0"]})
    assert learned.schema.read(new).values.ravel().tolist() == [-1, -1, 1, 2]

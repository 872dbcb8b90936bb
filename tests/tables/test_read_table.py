from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from helpers import read_table
from helpers._utils import limits

CLEAN = pd.DataFrame(
    {
        "area [m²]": [50.5, 1200.25, 75.0, 80.125, 64.0, 99.5],
        "rooms": [1, 12, 3, 3, 2, 4],
        "동네": ["강남", "종로", "강남", "a, b", "종로", "강남"],
        "sold": pd.date_range("2024-01-02", periods=6, freq="7D", unit="us"),
        "new": [True, False, True, True, False, False],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="houses.csv", **options):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(data)
        return read_table(tmp_path / name, **options)

    return read


def saved(**options):
    return CLEAN.to_csv(index=False, **options)


SAME = {
    "clean": TEXT,
    "semicolons and decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "a space in thousands": saved(sep=";", decimal=",").replace("1200,", "1\u00a0200,"),
    "tabs": saved(sep="\t"),
    "bars": saved(sep="|"),
    "byte-order mark": "\ufeff" + TEXT,
    "CRLF": TEXT.replace("\n", "\r\n"),
    "empty rows": "\n" + TEXT.replace("\n", "\n\n,,,,\n"),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "an empty last column": TEXT.replace("\n", ",\n"),
    "padding": TEXT.replace("rooms", " rooms ").replace("종로", " 종로 "),
    "Korean in pieces": normalize("NFD", TEXT),
    "thousands": TEXT.replace("1200.25", '"1,200.25"'),
    "points in thousands": saved(sep=";", decimal=",").replace("1200,", "1.200,"),
    "a line for Excel": "sep=;\n" + saved(sep=";"),
    "full-width digits": TEXT.replace("50.5", "５０．５"),
    "upper case": TEXT.replace("True", "TRUE").replace("False", "false"),
} | {
    spelling: saved(date_format=spelling)
    for spelling in ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%Y. %m. %d."]
    + [
        "%Y년 %m월 %d일",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%Y%m%d",
        "%Y-%m-%dT%H:%M:%SZ",
    ]
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_table_however_it_was_saved(read, form):
    assert_frame_equal(read(SAME[form], "Houses.CSV"), CLEAN)


WITH_A_NOTE = {
    "above": [
        "Houses sold\n" + TEXT,
        "Houses, by area\n\n" + TEXT,
        "Houses,,,,\n,,,,\n" + TEXT,
        "Houses\n" + saved(sep=";", decimal=","),
        "Exported:,2024-05-01\nRows:,6\n" + TEXT,
        "Size,,Place,Sale,\n" + TEXT,
    ],
    "units": [f"{HEADER}\nm²,,,,\n{BODY}", f"{HEADER}\n면적,방,곳,날짜,새것\n{BODY}"],
    "totals": [
        TEXT + "1569.375,25,Total,,\n",
        f"{HEADER}\n,25,합계,,\n{BODY}",
        TEXT + ",4.2,Average,,\n1200.25,12,Max,,\nSource: the land registry\n",
    ],
    "below": [TEXT + "\nSource: the land registry\n"],
    "header": [TEXT + HEADER],
    "right": [TEXT.replace("True\n", "True,,check this\n", 1)],
}


@pytest.mark.parametrize("word", WITH_A_NOTE)
def test_what_is_no_data_is_left_out_with_a_note(read, word):
    for content in WITH_A_NOTE[word]:
        table = read(content)
        assert_frame_equal(table, CLEAN)
        assert any(word in note for note in table.attrs["notes"])


@pytest.mark.parametrize("options", [{"header": 1}, {"skiprows": 1}])
def test_a_header_can_be_named(read, options):
    assert_frame_equal(read("Houses\n" + TEXT, **options), CLEAN)


@pytest.mark.parametrize(
    "content, option, options",
    [
        (TEXT.encode("cp949"), "encoding", {"encoding": "cp949"}),
        (TEXT.encode("utf-16"), "encoding", {"encoding": "utf-16"}),
        (TEXT + "1569.375,25,,,\n", "nrows=6", {"nrows": 6}),
    ],
)
def test_the_message_names_an_option_that_works(read, content, option, options):
    with pytest.raises(ValueError, match=option):
        read(content)
    assert_frame_equal(read(content, **options), CLEAN)


def test_western_windows(read):
    content = "café,€\nthé,1\n".encode("cp1252")
    with pytest.raises(ValueError, match='encoding="cp1252"'):
        read(content)
    assert read(content, encoding="cp1252").to_dict("list") == {
        "café": ["thé"],
        "€": [1],
    }


@pytest.mark.parametrize("slip", ["1,20", "n/a?", "$75", "75%", "7 5"])
def test_a_slip_among_numbers_is_named(read, slip):
    content = TEXT.replace("75.0", f'"{slip}"')
    with pytest.raises(ValueError) as caught:
        read(content)
    assert all(word in str(caught.value) for word in ["area [m²]", "row 2", slip])
    assert np.isnan(read(content, na_values=[slip]).iloc[2, 0])
    assert read(content, dtype={"area [m²]": "category"}).iloc[2, 0] == slip


def test_what_could_be_read_in_two_ways_is_not_guessed(read):
    dates = "when,x\n01/02/2024,1\n03/04/2024,2\n"
    with pytest.raises(ValueError, match="01/02/2024.*dayfirst"):
        read(dates)
    assert list(read(dates, dayfirst=True)["when"].dt.month) == [2, 4]
    assert list(read(dates, dayfirst=False)["when"].dt.month) == [1, 3]
    with pytest.raises(ValueError, match="13/01/2024', in row 2"):
        read(dates + "13/01/2024,3\n", dayfirst=False)
    for number in ["1.234", "1,234"]:
        with pytest.raises(ValueError, match=f"{number}.*decimal=.*thousands="):
            read(f"a;b\n{number};1\n12;2\n")
    with pytest.raises(ValueError, match="header=None"):
        read("1,2\n3,4\n")
    with pytest.raises(ValueError, match="do not match its header"):
        read("a,b\n1,2,3\n4,5,6\n")


def test_a_comma_in_a_name_does_not_choose_the_separator(read):
    assert read("a,b;c\n1,5;2\n").to_dict("list") == {"a,b": [1.5], "c": [2]}


def test_xlsx_and_parquet(tmp_path):
    CLEAN.to_excel(tmp_path / "a.xlsx", index=False)
    CLEAN.to_excel(tmp_path / "b.xlsx", index=False, startrow=3, startcol=2)
    CLEAN.to_parquet(tmp_path / "a.parquet")
    for name, options in [
        ("a.xlsx", {}),
        ("b.xlsx", {}),
        ("b.xlsx", {"header": 3, "usecols": "C:G"}),
        ("a.parquet", {}),
    ]:
        table = read_table(tmp_path / name, **options)
        assert table["sold"].dtype.kind == "M"  # Its unit follows pandas' version.
        assert_frame_equal(table.astype({"sold": CLEAN["sold"].dtype}), CLEAN)


def test_wrong_files_and_options(read, tmp_path):
    for content, name, options, words in [
        (TEXT, "houses.csv", {"seperator": ";"}, "seperator"),
        (TEXT, "houses.csv", {"encoding": "korean!x"}, "Check the options"),
        (TEXT, "houses.pdf", {}, "Save it as"),
        (TEXT, "houses.xlsx", {}, "what its name says"),
        (TEXT, "houses.parquet", {}, "what its name says"),
        ("", "empty.csv", {}, "is empty"),
        (HEADER, "bare.csv", {}, "no rows"),
    ]:
        with pytest.raises(ValueError, match=words):
            read(content, name, **options)
    with pytest.raises(FileNotFoundError, match="Did you mean houses.csv"):
        read_table(tmp_path / "house.csv")


def test_limits(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(300 * 10**6)
    with pytest.raises(ValueError, match="limit of 250 MB"):
        read_table(tmp_path / "huge.csv")
    with pytest.raises(ValueError, match="2,001 columns"):
        read(",".join(f"c{j}" for j in range(2001)))
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    CLEAN.to_parquet(tmp_path / "a.parquet")
    for attempt in [lambda: read(TEXT), lambda: read_table(tmp_path / "a.parquet")]:
        with pytest.raises(ValueError, match="more than 5 rows"):
            attempt()

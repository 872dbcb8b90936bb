import pytest

from benchmarks.publish import with_tables

PAGE = "## One\n\n| a |\n| 1 |\n\nWords.\n\n| b |\n| 2 |\n\n## Two\n\n| c |\n| 3 |\n"


def test_only_the_sections_tables_change():
    found = with_tables(PAGE, "One", "noise\n| a |\n| 7 |\n\n| b |\n| 8 |\n")
    assert found == PAGE.replace("1", "7").replace("2", "8")


def test_a_table_is_found_by_its_first_cell_and_can_keep_its_other_rows():
    assert with_tables(PAGE, "One", "| b |\n| 8 |") == PAGE.replace("2", "8")
    page = "## One\n\n| a | x |\n| ours | 1 |\n| peer | 2 |\n"
    found = with_tables(page, "One", "| a | x |\n| ours | 7 |", keep_rows=True)
    assert found == page.replace("1", "7")
    with pytest.raises(ValueError, match="columns"):
        with_tables(page, "One", "| a | y |\n| ours | 7 |", keep_rows=True)


@pytest.mark.parametrize("printed", ["Traceback", "| c |\n\n| b |"])
def test_a_failed_run_changes_nothing(printed):
    with pytest.raises(ValueError, match="(?i)no table"):
        with_tables(PAGE, "Two", printed)

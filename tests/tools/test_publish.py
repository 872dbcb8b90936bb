import pytest

from benchmarks.publish import with_tables

PAGE = "## One\n\n| a |\n| 1 |\n\nWords.\n\n| b |\n| 2 |\n\n## Two\n\n| c |\n| 3 |\n"


def test_only_the_sections_tables_change():
    found = with_tables(PAGE, "One", "noise\n| a |\n| 7 |\n\n| b |\n| 8 |\n")
    assert found == PAGE.replace("1", "7").replace("2", "8")


@pytest.mark.parametrize("printed", ["Traceback", "| a |\n\n| b |"])
def test_a_failed_run_changes_nothing(printed):
    with pytest.raises(ValueError, match="do not fit"):
        with_tables(PAGE, "Two", printed)

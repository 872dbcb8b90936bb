"""Each check of the chapters must fail when its fault is put into a good chapter."""

import jupytext
import nbformat
import pytest

from tools import rules
from tools.notebooks import BOOK, first_difference

CHAPTER = BOOK / "00_introduction.ipynb"


@pytest.fixture
def notebook():
    return nbformat.read(CHAPTER, 4)


def cell_with(notebook, text):
    return next(cell for cell in notebook.cells if text in cell.source)


@pytest.mark.parametrize(
    "text, change, message",
    [
        ("load_weather()", {"execution_count": None}, "never run"),
        ("seed = 0", {"metadata": {}}, "tagged `parameters`"),
        ("plt.show()", {"metadata": {}}, "no alt text"),
        ("**Figure 0.5.**", {"source": "Prose."}, "no caption"),
        ("**Figure 0.5.**", {"source": "**Figure 0.7.**"}, "should be numbered 0.5"),
        (
            "load_weather()",
            {"metadata": {"tags": ["nbval-ignore-output"]}},
            "asserts nothing",
        ),
        ("load_weather()", {"metadata": {"tags": ["nbval-skip"]}}, "escapes nbval"),
        ("#### Solution", {"metadata": {}}, "starts open"),
        ("#### Solution", {"source": "Prose."}, "needs one solution"),
        ("High summer", {"source": "See {eq}`loss`."}, "raw text"),
        ("assert coldest_in_july", {"source": "assert True"}, "has no message"),
        ("assert coldest_in_july", {"source": "weather = 0"}, "a hidden cell sets"),
        ("assert coldest_in_july", {"source": "rng.random()"}, "draws from rng"),
        ("Exercise 0.2:", {"source": "### Exercise 0.2: a"}, "mark of difficulty"),
        ("## Take-aways", {"source": "## Take-aways"}, "last sections"),
        ("## Take-aways", {"source": "## Take-aways"}, "three to five"),
    ],
)
def test_a_fault_is_reported(notebook, text, change, message):
    cell_with(notebook, text).update(change)
    assert any(message in problem for rule in rules.RULES for problem in rule(notebook))


def code(source, *tags):
    return nbformat.v4.new_code_cell(source, metadata={"tags": list(tags)})


@pytest.mark.parametrize(
    "after, accepted",
    [
        ([code("assert score < 1", "remove-cell")], True),
        ([code("score", "remove-cell")], False),
        ([code("assert score < 1")], False),
        ([code("score"), code("assert score < 1", "remove-cell")], False),
        ([], False),
    ],
)
def test_an_ignored_output_may_be_asserted_in_the_hidden_cell_after_it(after, accepted):
    cells = [code("print(score)", "nbval-ignore-output"), *after]
    problems = rules.ignored_outputs_are_asserted(nbformat.v4.new_notebook(cells=cells))
    assert len(list(problems)) == (0 if accepted else 1)


def test_a_name_that_a_visible_cell_sets_again_is_not_a_hidden_one():
    cells = [code("x = 1", "remove-cell"), code("x = 2"), code("f = lambda: x")]
    notebook = nbformat.v4.new_notebook(cells=cells)
    assert list(rules.hidden_cells_can_be_left_out(notebook)) == []
    del notebook.cells[1]
    assert len(list(rules.hidden_cells_can_be_left_out(notebook))) == 1


def test_only_asserts_that_a_reader_sees_are_counted():
    shown = code("assert a\nfor b in c:\n    assert b  # assert")
    cells = [shown, code("assert d", "remove-cell")]
    assert rules.n_visible_asserts(nbformat.v4.new_notebook(cells=cells)) == 2


@pytest.mark.parametrize(
    "title, right, wrong", [("probability", "P", "N"), ("neural networks", "N", "P")]
)
def test_each_primer_has_its_own_letter(title, right, wrong):
    text = f"# Primer: {title}\n\n**Figure {wrong}.1.** By ({right}.2)."
    primer = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
    assert list(rules.numbers_are_in_order(primer)) == [
        f"Figure {wrong}.1 should be numbered {right}.1."
    ]
    assert list(rules.dangling_references([primer])) == [
        f"Equation {right}.2 is mentioned, but does not exist."
    ]


def test_a_dangling_reference_is_reported(notebook):
    cell_with(notebook, "High summer").source = "By (0.9), and unlike $f (0.8)$."
    assert list(rules.dangling_references([notebook])) == [
        "Equation 0.9 is mentioned, but does not exist."
    ]


@pytest.mark.parametrize(
    "change", [{"source": "1"}, {"metadata": {}}, {"cell_type": "raw"}]
)
def test_a_pair_out_of_step_is_noticed(notebook, change):
    notebook.cells[1].update(change)
    assert first_difference(notebook, jupytext.read(CHAPTER.with_suffix(".py"))) == 2

"""The conventions of docs/writing-a-chapter.md. Each rule yields what breaks it."""

import ast
import re
import symtable
from collections.abc import Iterator
from itertools import zip_longest

from nbformat import NotebookNode

_LIVE_CELL = re.compile(r'#.*\nplots\.live_figure\("(\w+)"[\w, ]*\)')


def _cells(notebook: NotebookNode, kind: str) -> Iterator[tuple[int, NotebookNode]]:
    return ((i, c) for i, c in enumerate(notebook.cells, 1) if c.cell_type == kind)


def _prose(notebook: NotebookNode) -> str:
    return "\n\n".join(cell.source for _, cell in _cells(notebook, "markdown"))


def _n_pictures(cell: NotebookNode) -> int:
    kinds = [kind for out in cell.get("outputs", []) for kind in out.get("data", [])]
    return sum(kind.startswith("image/") for kind in kinds)


def _is_hidden(cell: NotebookNode) -> bool:
    return "remove-cell" in cell.metadata.get("tags", [])


def _asserts(cell: NotebookNode) -> list[ast.Assert]:
    return [n for n in ast.walk(ast.parse(cell.source)) if isinstance(n, ast.Assert)]


def _globals(cell: NotebookNode) -> tuple[set[str], set[str]]:
    """The global names that a cell sets, and those that it only reads."""
    top = symtable.symtable(cell.source, "cell", "exec")
    assigned = {s.get_name() for s in top.get_symbols() if s.is_local()}
    read, scopes = set(), [top]
    for scope in scopes:
        read |= {s.get_name() for s in scope.get_symbols() if s.is_global()}
        scopes += scope.get_children()
    return assigned, read - assigned


def _hidden_check(notebook: NotebookNode, number: int) -> str:
    """The code straight after cell `number`, if the site leaves it out."""
    after = dict(_cells(notebook, "code")).get(number + 1)
    return str(after.source) if after is not None and _is_hidden(after) else ""


def was_run_in_order(notebook: NotebookNode) -> Iterator[str]:
    for count, (number, cell) in enumerate(_cells(notebook, "code"), 1):
        if cell.execution_count != count:
            yield f"Cell {number} was never run, or not in order. Run: make refresh"
        for output in cell.outputs:
            if output.output_type == "error" or output.get("name") == "stderr":
                yield f"Cell {number} shows an error or a warning."


def starts_with_parameters(notebook: NotebookNode) -> Iterator[str]:
    _, first = next(_cells(notebook, "code"))
    if (
        "parameters" not in first.metadata.get("tags", [])
        or "seed = " not in first.source
    ):
        yield "The first code cell must be tagged `parameters`, and set `seed`."


def figures_are_described(notebook: NotebookNode) -> Iterator[str]:
    for number, (cell, after) in enumerate(
        zip_longest(notebook.cells, notebook.cells[1:]), 1
    ):
        if not _n_pictures(cell):
            continue
        if _n_pictures(cell) > 1:
            yield f"Cell {number} draws several figures. Give each its own cell."
        if not cell.metadata.get("mystnb", {}).get("image", {}).get("alt", "").strip():
            yield f"The figure in cell {number} has no alt text."
        if after is None or not after.source.startswith("**Figure "):
            yield f"The figure in cell {number} has no caption."
    if re.search(r"!\[\s*\]\(", _prose(notebook)):
        yield "A picture in the prose has no alt text."


def ignored_outputs_are_asserted(notebook: NotebookNode) -> Iterator[str]:
    for number, cell in _cells(notebook, "code"):
        if _LIVE_CELL.fullmatch(cell.source):
            continue
        tags = [tag for tag in cell.metadata.get("tags", []) if tag.startswith("nbval")]
        if "NBVAL_" in cell.source or set(tags) - {"nbval-ignore-output"}:
            yield f"Cell {number} escapes nbval. Only nbval-ignore-output is allowed."
        elif tags and "assert" not in cell.source + _hidden_check(notebook, number):
            yield f"Cell {number} has its output ignored, and asserts nothing."


def live_figures_have_their_cells(notebook: NotebookNode) -> Iterator[str]:
    for cell, after in zip_longest(notebook.cells, notebook.cells[1:]):
        for name in re.findall(r"_static/live/(\w+)\.png", cell.source):
            call = after and _LIVE_CELL.fullmatch(after.source)
            if not call or call[1] != name:
                yield f"The live figure {name} needs its cell, straight after Try it."
            elif after.metadata.get("tags") != ["remove-input", "nbval-skip"]:
                yield f"Tag the cell of {name} with remove-input and nbval-skip."


def hidden_checks_explain_themselves(notebook: NotebookNode) -> Iterator[str]:
    for number, cell in _cells(notebook, "code"):
        if _is_hidden(cell) and any(check.msg is None for check in _asserts(cell)):
            yield f"An assert in cell {number} has no message. End it with CHANGED."


def hidden_cells_can_be_left_out(notebook: NotebookNode) -> Iterator[str]:
    set_in_hiding: set[str] = set()
    for number, cell in _cells(notebook, "code"):
        assigned, read = _globals(cell)
        if _is_hidden(cell):
            set_in_hiding |= assigned
            if "rng" in read:
                yield f"Hidden cell {number} draws from rng. Give it its own generator."
        else:
            for name in sorted(read & set_in_hiding):
                yield f"Cell {number} uses {name}, which a hidden cell sets."
            set_in_hiding -= assigned


def n_visible_asserts(notebook: NotebookNode) -> int:
    cells = [cell for _, cell in _cells(notebook, "code") if not _is_hidden(cell)]
    return sum(len(_asserts(cell)) for cell in cells)


def exercises_are_marked(notebook: NotebookNode) -> Iterator[str]:
    for title in re.findall(r"^### (Exercise .*)", _prose(notebook), re.M):
        if not title.endswith(("(easy)", "(medium)", "(hard)")):
            yield f"{title} needs a mark of difficulty."


def ends_with_ways_to_go_on(notebook: NotebookNode) -> Iterator[str]:
    prose = _prose(notebook)
    ending = ["Take-aways", "Quick questions", "Further reading"]
    if re.findall(r"^## (.*)", prose, re.M)[-3:] != ending:
        yield f"The last sections must be: {', '.join(ending)}."
    if not 3 <= prose.count('<details class="answer">') <= 5:
        yield "There must be three to five quick questions."


def solutions_are_folded(notebook: NotebookNode) -> Iterator[str]:
    headings = re.findall(r"^(### Exercise|#### Solution)", _prose(notebook), re.M)
    if headings != ["### Exercise", "#### Solution"] * (len(headings) // 2):
        yield "Each exercise needs one solution."
    in_solution = False
    for number, cell in _cells(notebook, "markdown"):
        later_heading = re.search(r"\n#{1,4} ", cell.source)
        if cell.source.startswith("#"):
            in_solution = cell.source.startswith("#### Solution")
            if in_solution and not cell.metadata.get("jp-MarkdownHeadingCollapsed"):
                yield f"The solution in cell {number} starts open. Run: make refresh"
        if "\n#### Solution" in cell.source or (in_solution and later_heading):
            yield f"Cell {number} mixes a solution with other text. Split it."


def markdown_is_plain(notebook: NotebookNode) -> Iterator[str]:
    pattern = r"^(?:```|:::)\{\w+|\{[\w:]+\}`|^\([\w-]+\)=$|\\label\{|\\eqref\{"
    for found in re.findall(pattern, _prose(notebook), re.M):
        yield f"JupyterLab would show {found} as raw text."


_PRIMER_LETTERS = {"Primer": "P", "Primer: neural": "N"}
_LABELS = {
    "Figure": (r"\*\*Figure ([\dNP]+\.\d+)\.\*\*", r"Figures?\s+([\dNP]+\.\d+)"),
    "Exercise": (r"### Exercise ([\dNP]+\.\d+)", r"Exercises?\s+([\dNP]+\.\d+)"),
    "Equation": (r"\\tag\{([\dNP]+\.\d+)\}", r"(?<!\S)\(([\dNP]+\.\d+)\)"),
}


def numbers_are_in_order(notebook: NotebookNode) -> Iterator[str]:
    prose = _prose(notebook)
    in_title = re.findall(r"\d+|Primer: neural|Primer", prose)[0]
    chapter = _PRIMER_LETTERS.get(in_title, in_title)
    for kind, (label, _) in _LABELS.items():
        for count, number in enumerate(re.findall(label, prose), 1):
            if number != f"{chapter}.{count}":
                yield f"{kind} {number} should be numbered {chapter}.{count}."


def dangling_references(notebooks: list[NotebookNode]) -> Iterator[str]:
    prose = "\n\n".join(map(_prose, notebooks))
    outside_formulas = re.sub(r"\$\$.*?\$\$|\$.*?\$", "", prose, flags=re.S)
    for kind, (label, mention) in _LABELS.items():
        mentioned = set(re.findall(mention, outside_formulas))
        for number in sorted(mentioned - set(re.findall(label, prose))):
            yield f"{kind} {number} is mentioned, but does not exist."


RULES = [
    was_run_in_order,
    starts_with_parameters,
    figures_are_described,
    ignored_outputs_are_asserted,
    live_figures_have_their_cells,
    hidden_checks_explain_themselves,
    hidden_cells_can_be_left_out,
    exercises_are_marked,
    ends_with_ways_to_go_on,
    solutions_are_folded,
    markdown_is_plain,
    numbers_are_in_order,
]

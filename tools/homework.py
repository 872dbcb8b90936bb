"""Write the assignments, or mark a folder of them: python -m tools.homework."""

import argparse
import sys
from functools import partial
from pathlib import Path

import nbformat
import pandas as pd
from nbformat import NotebookNode

from helpers._report.files import check_outputs, write_outputs
from helpers._report.predictions import write_csv
from tools.assignments import sources, students_copy, teachers_copy, written_marks
from tools.marking import mark

_COLUMNS = [
    "file",
    "assignment",
    "marks",
    "out_of",
    "written_marks",
    "written_out_of",
    "remarks",
]


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources():
        notebook = students_copy(teachers_copy(source))
        nbformat.write(notebook, folder / f"{source.stem}.ipynb")
    print(f"The students' {len(sources())} notebooks are in {folder}")


def write_answers(folder: Path) -> None:
    """Named apart from the students' notebooks, so that neither replaces the other."""
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources():
        nbformat.write(teachers_copy(source), folder / f"{source.stem}_answers.ipynb")
    print(f"The model answers are in {folder}")


def _result(file: Path, assignments: dict[str, NotebookNode]) -> dict[str, str]:
    """The title tells the assignment, since students and upload forms rename files."""
    work = nbformat.read(file, 4)
    lines = {line.strip() for cell in work.cells for line in cell.source.splitlines()}
    for name, teachers in assignments.items():
        if teachers.cells[0].source.splitlines()[0] in lines:
            marks = mark(work, teachers)
            return {
                "assignment": name,
                "marks": f"{sum(m.earned for m in marks):g}",
                "out_of": f"{sum(m.possible for m in marks):g}",
                "written_out_of": str(written_marks(teachers)),
                "remarks": " | ".join(f"{m.task}: {m.fault}" for m in marks if m.fault),
            }
    raise ValueError("it has the title of no assignment")


def mark_folder(folder: Path, table: Path) -> None:
    found = (f.relative_to(folder) for f in folder.rglob("*.[iI][pP][yY][nN][bB]"))
    names = sorted(n for n in found if not any(p.startswith(".") for p in n.parts))
    if not names:
        sys.exit(f"There is no notebook in {folder}.")
    check_outputs(table.parent, [table.name], None)  # It may hold marks typed by hand.
    assignments = {source.stem: teachers_copy(source) for source in sources()}
    rows = []
    for name in names:
        try:
            row = _result(folder / name, assignments)
            print(f"{name}: {row['marks']} out of {row['out_of']}", flush=True)
        except Exception as error:  # One bad file must not stop the class's marks.
            row = {"remarks": f"Not marked: {str(error) or type(error).__name__}"}
            print(f"{name}: {row['remarks']}", flush=True)
        rows.append({"file": name.as_posix(), **row})
    marks = pd.DataFrame(rows, columns=_COLUMNS)
    write_outputs(
        table.parent, {table.name: partial(write_csv, marks, index=False)}, None
    )
    print(f"The marks are in {table}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    writing = commands.add_parser("write", help="write the students' notebooks")
    writing.add_argument("--out", type=Path, default="_build/homework")
    answering = commands.add_parser("answers", help="write the model answers")
    answering.add_argument("--out", type=Path, default="_build/answers")
    marking = commands.add_parser(
        "mark", help="run and mark every notebook in a folder"
    )
    marking.add_argument("folder")
    marking.add_argument("--out", type=Path, default="_build/marks.csv")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(errors="replace")  # A code page may lack a name's letters.
    if arguments.command == "write":
        write(arguments.out)
    elif arguments.command == "answers":
        write_answers(arguments.out)
    elif arguments.folder:
        try:
            mark_folder(Path(arguments.folder), arguments.out)
        except OSError as error:
            sys.exit(str(error))
    else:
        parser.error("name the folder, as in: make marks FOLDER=handed-in")


if __name__ == "__main__":
    main()

"""Write files whole or not at all, and never over a file that is not as we left it.

A hidden file beside them, in the form of sha256sum, lists what was written.
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from helpers._utils.drafts import draft_of, publish

PAGE, PREDICTIONS, MODEL = REPORT_FILES = "report.html", "predictions.csv", "model.npz"


def _line(file: Path, name: str) -> str:
    with file.open("rb") as content:
        return f"{hashlib.file_digest(content, 'sha256').hexdigest()}  {name}"


def _checksums(folder: Path, names: Iterable[str]) -> Path:
    return folder / f".{next(iter(names))}.sha256"


def check_outputs(folder: Path, names: Iterable[str], source: Path | None) -> list[str]:
    """Raise what writing these files would. Gives the checksums of those there now."""
    record = _checksums(folder, names)
    written = (
        record.read_text("utf-8", "replace").splitlines() if record.is_file() else []
    )
    present = []
    for file in filter(Path.exists, (folder / name for name in names)):
        is_source = source is not None and source.exists() and file.samefile(source)
        line = _line(file, file.name) if file.is_file() else None
        if is_source or line is None or line not in written:
            raise FileExistsError(
                f"{file} is your own file, or has changed since it was written, so it "
                "was not replaced. Move it, or choose another place to write to."
            )
        present.append(line)
    nearest = next(p for p in [folder, *folder.absolute().parents] if p.exists())
    for name in names:
        with draft_of(nearest / name if nearest == folder else nearest / ".trial"):
            pass
    return present


def write_outputs(
    folder: Path, writers: dict[str, Callable[[Path], object]], source: Path | None
) -> None:
    """Each writer makes one file. They move into `folder` once all are whole."""
    check_outputs(folder, writers, source)
    folder.mkdir(parents=True, exist_ok=True)
    record = _checksums(folder, writers)
    with ExitStack() as stack:
        drafts = {
            name: stack.enter_context(draft_of(folder / name))
            for name in [record.name, *writers]
        }
        for name, write in writers.items():
            write(drafts[name])
        lines = [_line(drafts[name], name) for name in writers]
        # The old files stay listed, in case the moves below are interrupted.
        lines += check_outputs(folder, writers, source)
        drafts[record.name].write_text(
            "".join(f"{line}\n" for line in dict.fromkeys(lines)), "utf-8"
        )
        for name, draft in drafts.items():
            publish(draft, folder / name)

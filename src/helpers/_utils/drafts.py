"""Replace a file whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def draft_of(file: Path) -> Iterator[Path]:
    """An empty file beside `file`, with its permissions. It is removed at the end.

    Not `tempfile`'s: those are private to their owner, and on Windows it retries
    without end in a folder that cannot be written to.
    """
    draft = file.resolve().with_name(f".draft-{secrets.token_hex(8)}")
    try:
        try:
            draft.touch(exist_ok=False)
            if file.exists():
                file.open("ab").close()  # On Windows this fails if Excel has it open.
                shutil.copymode(file, draft)
        except OSError as error:
            raise type(error)(
                f"Cannot write to {file.parent} ({error.strerror}). Close any program "
                "that has its files open, or choose another place to write to."
            ) from None
        yield draft
    finally:
        if draft.exists():
            draft.unlink()


def publish(draft: Path, file: Path) -> None:
    """Put the draft in the place of `file`, or of what that links to."""
    draft.replace(file.resolve())

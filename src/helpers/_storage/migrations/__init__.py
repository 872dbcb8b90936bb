"""Bring an old state to today's format, one format at a time.

Only this folder knows the old formats. A migration works on plain data, and imports
none of the live classes, so it never needs to change once its release is out.
"""

from helpers._storage import errors
from helpers._storage.migrations import to_format_2, to_format_3, to_format_4
from helpers._storage.migrations.nodes import TAG, State

__all__ = ["FORMAT_VERSION", "TAG", "VERSION", "State", "check_version", "upgrade"]

# Each takes a tag and that class's state in the format before its own.
_MIGRATIONS = {2: to_format_2.migrate, 3: to_format_3.migrate, 4: to_format_4.migrate}
FORMAT_VERSION = max(_MIGRATIONS)
VERSION = "_format_version"


def check_version(version: int) -> None:
    """Refuse a format that is later than this release."""
    if version > FORMAT_VERSION:
        raise errors.later_format(version, FORMAT_VERSION)


def upgrade(tag: str, state: State) -> State:
    """The state in today's format, without its version."""
    state = dict(state)
    version = state.pop(VERSION, 1)  # Supports and heads had none before format 3.
    check_version(version)
    for later in range(version + 1, FORMAT_VERSION + 1):
        state = _MIGRATIONS[later](tag, state)
    return state

"""An object's state as a tree of plain data, in which each class is a stable tag.

Pickles and `.npz` files carry the same tree, and neither names a private module. So a
class may move or be renamed, as long as its tag and its fields stay.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from inspect import Parameter, signature
from typing import Any, TypeVar

from helpers._storage import errors
from helpers._storage.checksum import CHECKSUM, checksum
from helpers._storage.migrations import (
    FORMAT_VERSION,
    TAG,
    VERSION,
    State,
    check_version,
    upgrade,
)

T = TypeVar("T", bound=type)

_FIRST_WITH_CHECKSUM = 4  # the format
CLASSES: dict[str, Any] = {}
TAGS: dict[type, str] = {}


def tagged(tag: str) -> Callable[[T], T]:
    """Let a class be stored under `tag`, which must never change.

    The class is a `Stored`, or a dataclass or named tuple that is part of one's state.
    """

    def register(cls: T) -> T:
        CLASSES[tag] = cls
        TAGS[cls] = tag
        return cls

    return register


class Stored:
    """An object that users store: its attributes, a format version and a checksum."""

    # Whether training rows can be read back from it. Its settings decide, not its data.
    holds_rows_ = False

    def __getstate__(self) -> State:
        state = {VERSION: FORMAT_VERSION} | to_tree(vars(self))
        return state | {CHECKSUM: checksum(state)}

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        if CHECKSUM in state or state.get(VERSION, 1) >= _FIRST_WITH_CHECKSUM:
            _check(state)
        # A user's subclass has no tag, and is migrated as the class that it extends.
        tags = (TAGS[cls] for cls in type(self).__mro__ if cls in TAGS)
        state = from_tree(upgrade(next(tags, type(self).__name__), state))
        # A constructor argument that is newer than the file takes its default.
        for name, argument in signature(type(self)).parameters.items():
            if argument.default is not Parameter.empty:
                state.setdefault(name, argument.default)
        vars(self).update(state)

    def __reduce__(self) -> tuple[Any, ...]:
        return blank, (TAGS.get(type(self), type(self)),), self.__getstate__()


def _check(state: State) -> None:
    """Take the checksum out of `state`, and refuse a state that does not match it."""
    check_version(state.get(VERSION, 1))  # A later format may sum differently.
    if state.pop(CHECKSUM, None) != checksum(state):
        raise errors.damaged(ValueError("its checksum does not match"))


def blank(tag: str | type) -> Any:
    """An object with no state yet. Every pickle names this function, so it stays."""
    return object.__new__(CLASSES[tag] if isinstance(tag, str) else tag)


def to_tree(value: Any) -> Any:
    """`value`, with each tagged part as a dict of its tag and its fields.

    A `Stored` object within it, such as a blend's member, stays an object, since it
    has a version of its own. So does anything foreign, which only pickle can carry.
    """
    kind = type(value)
    if kind in TAGS and not isinstance(value, Stored):
        names = [f.name for f in fields(kind)] if is_dataclass(kind) else value._fields
        return {TAG: TAGS[kind]} | {k: to_tree(getattr(value, k)) for k in names}
    if kind is dict:
        return {key: to_tree(item) for key, item in value.items()}
    if kind in (list, tuple):
        return kind(map(to_tree, value))
    return value


def from_tree(tree: Any) -> Any:
    """The inverse of `to_tree`."""
    kind = type(tree)
    if kind is dict:
        items = {key: from_tree(item) for key, item in tree.items()}
        return CLASSES[items.pop(TAG)](**items) if TAG in items else items
    if kind in (list, tuple):
        return kind(map(from_tree, tree))
    return tree

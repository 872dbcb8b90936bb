"""A state tree as NumPy's `.npz` archive: its arrays, and the rest as JSON.

In the JSON, None, booleans, numbers, text and lists stand for themselves. Any other
value is an object with one key, which names its kind: ``{"tuple": [1, 2]}``.
"""

import datetime
import json
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from helpers._storage import errors
from helpers._storage.generators import random_generator, random_state
from helpers._storage.migrations import FORMAT_VERSION, check_version
from helpers._storage.state import TAGS, Stored, blank
from helpers._utils.checks import Array

_CONTENTS = "beyond-the-mean"
_Numbered = dict[int, tuple[str, Array]]  # by identity, each array and its number


def write_npz(model: Stored, file: BinaryIO, with_rows: bool) -> None:
    """Write `model` to an open file, or raise a TypeError for what cannot be stored."""
    arrays: _Numbered = {}
    contents = {"format": FORMAT_VERSION, "model": _encode(model, arrays, with_rows)}
    named: dict[str, Any] = dict(arrays.values())
    named[_CONTENTS] = np.frombuffer(json.dumps(contents).encode(), np.uint8)
    np.savez_compressed(file, **named)


def read_npz(file: BinaryIO) -> Stored:
    """The model in an open file that starts as a zip archive does."""
    if not zipfile.is_zipfile(file):  # An archive's directory comes last.
        raise errors.cut_off()
    file.seek(0)
    with np.load(file, allow_pickle=False) as arrays:
        if _CONTENTS not in arrays:
            if name := arrays.zip.testzip():
                raise zipfile.BadZipFile(f"{name} fails its check")
            if "0" in arrays:  # It starts as ours do.
                raise zipfile.BadZipFile("its directory ends early")
            raise errors.foreign("it is an archive of something else")
        contents = json.loads(arrays[_CONTENTS].tobytes())
        check_version(contents["format"])
        return _decode(contents["model"], arrays)


def _encode(value: Any, arrays: _Numbered, with_rows: bool) -> Any:
    """`value` as JSON's types. An array joins `arrays`, and leaves its number."""

    def encode(item: Any) -> Any:
        return _encode(item, arrays, with_rows)

    match value:
        case np.ndarray() if value.dtype == object:
            return {"objects": encode(value.tolist())}
        case np.ndarray():
            # A blend's members share the baseline's arrays, which are written once.
            number, _ = arrays.setdefault(id(value), (str(len(arrays)), value))
            return {"array": number}
        case np.generic():
            return {"scalar": encode(np.asarray(value))}
        case None | bool() | int() | float() | str():
            return value
        case Stored() if value.holds_rows_ and not with_rows:
            raise errors.holds_rows(type(value).__name__)
        case Stored() if type(value) in TAGS:
            return {"stored": [TAGS[type(value)], encode(value.__getstate__())]}
        case list():
            return [*map(encode, value)]
        case tuple() | range() if type(value) in (tuple, range):  # Names would be lost.
            return {"tuple": [*map(encode, value)]}
        case set():
            return {"set": [*map(encode, value)]}
        case dict():  # As pairs, since JSON's keys are only text.
            return {"dict": [[encode(k), encode(v)] for k, v in value.items()]}
        case bytes():
            return {"bytes": encode(np.frombuffer(value, np.uint8))}
        case datetime.datetime():  # A column may be named by a date.
            return {"timestamp": value.isoformat()}
        case datetime.date():
            return {"date": value.isoformat()}
        case np.random.Generator():
            return {"generator": encode(value.bit_generator.state)}
        case np.random.RandomState():
            return {"random state": encode(value.get_state(legacy=False))}
    name = f"{type(value).__module__}.{type(value).__qualname__}"
    raise TypeError(
        f"This model holds a {name}, and save stores only helpers' own models and "
        "plain data. Fit it without that, or store it with joblib.dump, whose files "
        "can run code when they are loaded."
    )


def _decode(value: Any, arrays: Mapping[str, Array]) -> Any:
    """The inverse of `_encode`."""
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, encoded),) = value.items()
    content = _decode(encoded, arrays)
    match kind:
        case "objects":
            return np.array(content, object)
        case "array":
            return arrays[content]
        case "scalar":
            return content[()]
        case "stored":
            tag, state = content
            model = blank(tag)
            model.__setstate__(state)
            return model
        case "tuple":
            return tuple(content)
        case "set":
            return set(content)
        case "dict":
            return dict(content)
        case "bytes":
            return content.tobytes()
        case "timestamp":
            return pd.Timestamp(content)
        case "date":
            return datetime.date.fromisoformat(content)
        case "generator":
            return random_generator(content)
        case "random state":
            return random_state(content)
    raise KeyError(kind)

"""Read a pickle or a joblib file without running anything that it names.

A pickle is a program: it calls functions and fills in objects. Here every name in it
stands for a `Placeholder`, which only notes its arguments and its state. A second pass
then builds the few kinds of value that a model can hold.
"""

import bz2
import datetime
import gzip
import io
import lzma
import math
import pickle
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from helpers._storage import errors
from helpers._storage.generators import BIT_GENERATORS, random_generator, random_state
from helpers._storage.migrations.old_names import OLD_CLASSES, Placeholder, placeholder
from helpers._storage.state import CLASSES, Stored, blank
from helpers._utils.checks import Array

# joblib.load would choose among these itself, but cannot be told to run no code.
_DECOMPRESS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x80": bytes,
    b"x": zlib.decompress,
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7zXZ": lzma.decompress,
    b"]\x00": lzma.decompress,
}
# How each of those, and pickle, says that its input ended too soon.
_ENDED_EARLY = ("truncated", "ended before", "Ran out of input")


def read_pickle(content: bytes) -> Any:
    """The model, or the plain containers of models, that `content` holds."""
    starts = [start for start in _DECOMPRESS if content.startswith(start)]
    if not starts or (starts == [b"x"] and int.from_bytes(content[:2]) % 31):
        raise errors.foreign("it is neither an .npz file nor a pickle")
    try:
        unpickled = _DECOMPRESS[starts[0]](content)
        if not unpickled.startswith(b"\x80"):
            raise errors.foreign("it is a compressed file of something else")
        noted = _Unpickler(_Stream(unpickled)).load()
    except MemoryError as error:  # The content fits, so a length in it is wrong.
        raise errors.damaged(error) from None
    except Exception as error:
        if any(words in str(error) for words in _ENDED_EARLY):
            raise errors.cut_off() from None
        raise
    built: dict[int, Any] = {}
    result = _build(noted, built)
    if not any(isinstance(value, Stored) for value in built.values()):
        raise errors.foreign("it is a pickle of something else")
    return result


class _Stream:
    """Bytes with no `peek`, so that an unpickler reads no further than it must."""

    def __init__(self, content: bytes) -> None:
        self._bytes = io.BytesIO(content)
        self.readline = self._bytes.readline

    def read(self, size: int) -> bytes:
        content = self._bytes.read(size)
        if len(content) < size:
            raise EOFError("The data is truncated.")
        return content


class _Unpickler(pickle.Unpickler):
    """Gives a placeholder for each allowed name, and refuses any other."""

    def __init__(self, stream: _Stream) -> None:
        super().__init__(stream)
        self.stream = stream

    def find_class(self, module: str, name: str) -> type:
        module = module.replace("numpy.core.", "numpy._core.")  # NumPy 1's name
        path = f"{module.replace('__builtin__', 'builtins')}.{name}"
        if path == "joblib.numpy_pickle.NumpyArrayWrapper":
            return self._array_reader()
        if path not in _BUILDERS and path not in _NOTED and path not in OLD_CLASSES:
            raise errors.UnreadableFile(
                f"holds {path}, which is not one of helpers' own models, so load does "
                "not open it. If you trust the file, open it with joblib.load, which "
                "runs any code in it."
            )
        return placeholder(path)

    def _array_reader(self) -> type:
        """joblib pickles an array's description, and writes its bytes right after."""
        stream = self.stream

        class ArrayReader(Placeholder):
            path = "joblib array"

            def __setstate__(self, state: dict[str, Any]) -> None:
                dtype = _build(state["dtype"], {})
                if dtype.hasobject:
                    self.args = (_Unpickler(stream).load(),)
                    return
                if state.get("numpy_array_alignment_bytes"):
                    stream.read(stream.read(1)[0])
                data = stream.read(math.prod(state["shape"]) * dtype.itemsize)
                self.args = (_array(data, dtype, state["shape"], state["order"]),)

        return ArrayReader


def _build(value: Any, built: dict[int, Any]) -> Any:
    """`value` with its placeholders built. `built` keeps shared objects shared."""
    if id(value) in built:
        return built[id(value)]
    if isinstance(value, dict):
        result: Any = {_build(k, built): _build(v, built) for k, v in value.items()}
    elif isinstance(value, list | tuple | set):
        result = type(value)(_build(item, built) for item in value)
    elif isinstance(value, Placeholder):
        result = type(value)(*_build(value.args, built))
        result.state = _build(value.state, built)
        result = _from_placeholder(result)
    elif isinstance(value, type) and issubclass(value, Placeholder):
        return value.path.rpartition(".")[2]  # A type, as in the option dtype=str.
    else:
        return value
    built[id(value)] = result
    return result


def _from_placeholder(noted: Placeholder) -> Any:
    """The value, or the placeholder itself if only a migration can read it."""
    if noted.path in _BUILDERS:
        return _BUILDERS[noted.path](noted.args, noted.state)
    name = noted.path.rpartition(".")[2]
    if noted.path in OLD_CLASSES and issubclass(CLASSES.get(name, object), Stored):
        return _stored((name,), noted.state)
    return noted


def _stored(args: tuple[str], state: dict[str, Any]) -> Stored:
    model = blank(args[0])
    model.__setstate__(state)
    return model


def _array(data: Any, dtype: np.dtype, shape: tuple[int, ...], order: Any) -> Array:
    """Objects come as a list. `frombuffer` refuses to make them out of bytes."""
    if isinstance(data, list):
        return np.fromiter(data, object, len(data)).reshape(shape)
    return np.frombuffer(data, dtype).reshape(shape, order=order).copy("K")


def _reconstructed_array(_: Any, state: tuple[Any, ...]) -> Array:
    _, shape, dtype, is_fortran, data = state
    return _array(data, dtype, shape, "F" if is_fortran else "C")


def _dtype(args: tuple[Any, ...], state: tuple[Any, ...]) -> np.dtype:
    """Through the public constructor, which checks what unpickling would trust."""
    _, byte_order, _, names, fields, size = state[:6]
    if not names:
        return np.dtype(args[0]).newbyteorder(byte_order)
    formats, offsets = zip(*(fields[name] for name in names), strict=True)
    return np.dtype(
        {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
    )


def _bit_generator_state(_: Any, state: Any) -> dict[str, Any]:
    return state[0] if isinstance(state, tuple) else state


_TIME_UNITS = {7: "s", 8: "ms", 9: "us", 10: "ns"}  # as NumPy numbers them
# For each name, what builds its value from its arguments and its state.
_BUILDERS: dict[str, Callable[[Any, Any], Any]] = {
    "helpers._storage.state.blank": _stored,
    "joblib array": lambda args, _: args[0],
    "numpy.dtype": _dtype,
    "numpy._core.multiarray._reconstruct": _reconstructed_array,
    "numpy._core.multiarray.scalar": lambda args, _: np.frombuffer(args[1], args[0])[0],
    "numpy._core.numeric._frombuffer": lambda args, _: _array(*args),
    "numpy.random._pickle.__bit_generator_ctor": _bit_generator_state,
    "numpy.random._pickle.__generator_ctor": (
        lambda args, state: random_generator(state or args[0])
    ),
    "numpy.random._pickle.__randomstate_ctor": lambda _, state: random_state(state),
    "builtins.bytearray": lambda args, _: bytearray(*args),
    "builtins.bytes": lambda *_: b"",
    "builtins.set": lambda args, _: set(*args),
    "_codecs.encode": lambda args, _: args[0].encode("latin1"),
    "datetime.date": lambda args, _: datetime.date(*args),
    "datetime.datetime": lambda args, _: datetime.datetime(*args),
    "pandas._libs.tslibs.timestamps._unpickle_timestamp": (
        lambda args, _: pd.Timestamp(args[0], unit=_TIME_UNITS[args[3]])
    ),
}
# Names that come up only as arguments of those, or as types among a report's options.
_NOTED = {
    *(f"builtins.{name}" for name in ["str", "int", "float", "bool", "object"]),
    *(f"numpy.random._{name.lower()}.{name}" for name in BIT_GENERATORS),
    "numpy.random._pcg64.PCG64DXSM",
    "numpy.random.bit_generator.SeedSequence",
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence",
    "numpy.ndarray",
}

"""`save` and `load`."""

from os import PathLike
from pathlib import Path
from typing import Any

from helpers._storage import errors
from helpers._storage.npz import read_npz, write_npz
from helpers._storage.pickles import read_pickle
from helpers._storage.state import Stored
from helpers._utils.drafts import draft_of, publish


def save(model: Any, path: str | PathLike[str], with_rows: bool = False) -> None:
    """Store an estimator, a ``Mixture`` or ``ConformalRegions`` as one ``.npz`` file.

    The file holds arrays and plain values, and no pickle. It is written whole or not at
    all, so a failure leaves an earlier file as it was. A pipeline, a search or a class
    of your own is refused with a ``TypeError``, also as the member of a blend.

    A model from which training rows can be read back is refused with a ``ValueError``,
    unless ``with_rows`` is True. That is a forest, a deep ``RegressionTree``, and a
    blend or a Gaussian process that was not fitted with ``keep_rows=False``.
    """
    if not isinstance(model, Stored):
        raise TypeError(
            f"save(model, path) stores helpers' own models, and got a "
            f"{type(model).__name__}. Store anything else with joblib.dump."
        )
    file = Path(path).expanduser()
    if not file.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {file.parent}. Create it first.")
    with draft_of(file) as draft:
        with draft.open("wb") as stream:
            write_npz(model, stream, with_rows)
        publish(draft, file)


def load(path: str | PathLike[str]) -> Any:
    """Open what ``save`` stored, in this release or an earlier one. No code in it runs.

    It also opens what ``joblib.dump`` or ``pickle`` stored, if that holds only helpers'
    own models. A ``ValueError`` says if the file is foreign, damaged, cut off, or of a
    later format.
    """
    file = Path(path).expanduser()
    with file.open("rb") as stream:
        is_archive = stream.read(2) == b"PK"
        stream.seek(0)
        try:
            return read_npz(stream) if is_archive else read_pickle(stream.read())
        except errors.UnreadableFile as error:
            raise ValueError(f"{file} {error.predicate}") from None
        except (ImportError, MemoryError):
            raise
        except Exception as error:  # Wrong bytes can fail in any way.
            raise ValueError(f"{file} {errors.damaged(error).predicate}") from error

"""Why a file is no stored model, and why a model is not stored."""


class UnreadableFile(ValueError):
    """`predicate` says what is wrong and what to do, in words that follow a name."""

    def __init__(self, predicate: str) -> None:
        super().__init__(predicate)
        self.predicate = predicate

    def __str__(self) -> str:
        return f"The file {self.predicate}"


def foreign(what: str) -> UnreadableFile:
    """For a file that something else wrote."""
    return UnreadableFile(
        f"is not a model stored by helpers: {what}. Give a file that helpers.save "
        "wrote, such as a report's model.npz."
    )


def cut_off() -> UnreadableFile:
    """For a file whose end is missing."""
    return UnreadableFile(
        "is cut off: it ends before the model does. Copy or download it again."
    )


def damaged(error: Exception) -> UnreadableFile:
    """For a file that starts as ours do, and then cannot be read."""
    return UnreadableFile(
        f"is damaged ({type(error).__name__}: {str(error)[:100]}). Use another copy, "
        "or fit the model again."
    )


def later_format(found: int, known: int) -> UnreadableFile:
    """For a file that a later release wrote."""
    return UnreadableFile(
        f"was stored in format {found}, and this release reads up to format {known}. "
        "Upgrade beyond-the-mean."
    )


def holds_rows(name: str) -> ValueError:
    """For a model of this class that would give its training rows away."""
    return ValueError(
        f"This {name} holds training rows, which anyone with the file could read back. "
        "If the file stays private, pass with_rows=True. To hand it over, fit a model "
        "that holds none: a MixtureBlend or a GaussianProcessDensityRegressor with "
        "keep_rows=False, or a new MDNRegressor or BoostedMixtureRegressor."
    )

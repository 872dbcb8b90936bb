"""The worked trace in docs/architecture.md has the shapes that it states."""

import re
from pathlib import Path

from helpers._estimators.training_rows.rows import Rows

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


def test_the_trace_is_what_the_code_does():
    text, names = PAGE.read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", text, re.S)[1], names)
    model, d = names["model"], names["d"]
    rows = Rows.check(names["X"][:108], names["y"][:108])
    (linear,) = model.baseline_.models.values()
    (p,), (s, k) = linear.coefficients.mean.shape, linear.coefficients.own_means.shape
    assert model.support_.low == 0 and model.transform_.shift == 0
    for statement in [
        f"`time_column` is {rows.time_column} and",
        f"`series_column` is {rows.series_column}",
        f"cut into {rows.blocks.max() + 1} blocks",
        f"{len(linear.terms.shared)} shared terms with {p} columns",
        f"{len(linear.terms.own)} terms with {k} columns for each shop",
        f"({p},), and ({s}, {k}) for the shops",
        f"whose matrix is (108, {len(model.encoding_.sources)})",
        f"each with {model.head_.layout.n_outputs} outputs",
        f"weights {d.weights.shape}",
    ]:
        assert statement in text

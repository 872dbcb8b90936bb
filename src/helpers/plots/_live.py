"""The book's live figures, in a notebook."""

import json
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np

from helpers._utils.checks import check_choice

_SHARED = ["core", "mdn"]
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{name}</title>
<style>{style}
html {{ --pst-color-background: white; background: white; overflow: hidden; }}
body {{ font: 15px/1.4 system-ui, sans-serif; margin: 0; }}
* {{ box-sizing: border-box; }}
.live {{ margin: 0; }}</style>
<div class="live" data-figure="{name}"></div>
<script>{scripts}
new ResizeObserver(() => {{
  if (frameElement) frameElement.style.height = `${{document.body.offsetHeight}}px`;
}}).observe(document.body);
</script></html>"""


@dataclass
class _Frame:
    """In a frame of its own, the notebook's styles and keys leave a figure alone."""

    name: str
    page: str

    def __repr__(self) -> str:
        return f"<The live figure {self.name!r}. It shows in a trusted notebook.>"

    def _repr_html_(self) -> str:
        # An untrusted notebook strips the style with the frame. The line and the
        # chapter's still picture then show in its place.
        return (
            f'<style>.live-fallback, img[src*="live/{self.name}.png"] '
            "{ display: none !important; }</style>"
            '<p class="live-fallback">Run this cell to see the live figure.</p>'
            f'<iframe title="Live figure: {self.name}" srcdoc="{escape(self.page)}" '
            'style="border: 0; height: 520px; max-width: 860px; width: 100%"></iframe>'
        )


def live_figure(name: str, *models: Any) -> Any:
    """One of the book's live figures, to end a notebook's cell with. It works offline.

    Parameters
    ----------
    name : str
        As in the chapter's own cell, such as "guess".
    *models
        Only for "arm": chapter 8's least-squares pipeline, and its ``MDNRegressor``.
    """
    folder = files("helpers.plots") / "live"
    found = [file.name[:-3] for file in folder.iterdir() if file.name.endswith(".js")]
    check_choice(name, "name", sorted(set(found) - set(_SHARED)))
    scripts = [(folder / f"{k}.js").read_text("utf-8") for k in [*_SHARED, name]]
    if name == "arm":
        scripts.insert(-1, arm_weights(*models))
    style = (folder / "live.css").read_text("utf-8")
    return _Frame(name, _PAGE.format(name=name, style=style, scripts="".join(scripts)))


def arm_weights(least_squares: Any, mdn: Any) -> str:
    """Chapter 8's two networks, as the JavaScript that arm.js reads."""
    scaler, plain = least_squares
    layers = zip(plain.coefs_, plain.intercepts_, strict=True)
    weights = {
        "leastSquares": {
            "centre": scaler.mean_,
            "spread": scaler.scale_,
            "layers": [np.c_[w.T, b] for w, b in layers],
        },
        "mixture": {
            "curves": {
                j: {"shift": curve.shift, "scale": curve.scale}
                for j, curve in mdn.encoding_.transforms.items()
            },
            "centre": mdn.inputs_.centre,
            "spread": 1 / mdn.inputs_.factor,
            "layers": [members[0] for members in mdn.layers_],
            "m": mdn.n_components_,
            "targetCentre": mdn.target_scale_.centre,
            "targetSpread": mdn.target_scale_.spread,
        },
    }
    return f"Live.armWeights = {json.dumps(weights, default=np.ndarray.tolist)};\n"

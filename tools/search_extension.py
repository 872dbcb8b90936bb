"""A Sphinx extension that lists each page's passages, for _static/excerpts.js."""

import json
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.utils.math import tex2unichar
from sphinx.application import Sphinx

_PASSAGE = (
    nodes.paragraph | nodes.caption | nodes.term | nodes.title | nodes.literal_block
)
_SYMBOLS = tex2unichar.mathalpha | tex2unichar.mathbin | tex2unichar.mathrel
_SYMBOLS |= tex2unichar.mathop | tex2unichar.mathord
_SYMBOLS |= {name: f"{name} " for name in ["ln", "log", "exp", "max", "min", "tanh"]}
_SYMBOLS |= {"sqrt": "√", "mid": "|", "%": "%"}
_pages: dict[str, list[dict[str, str]]] = {}


def _as_letters(formula: str) -> str:
    """A formula in plain characters, such as σ²."""
    formula = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1)/(\2)", formula)
    formula = re.sub(r"\\([a-zA-Z]+|.)", lambda m: _SYMBOLS.get(m[1], " "), formula)
    return re.sub("[{}]", "", formula.replace("^2", "²"))


def _plain_text(passage: nodes.Element) -> str:
    parts = (
        _as_letters(text.astext()) if isinstance(text.parent, nodes.math) else text
        for text in passage.findall(nodes.Text)
    )
    return " ".join("".join(parts).split())


def list_passages(app: Sphinx, doctree: nodes.document, name: str) -> None:
    _pages[name] = []
    for number, node in enumerate(doctree.findall(lambda n: isinstance(n, _PASSAGE))):
        is_heading = isinstance(node, nodes.title | nodes.caption)
        ids = (node.parent if is_heading else node)["ids"]
        if not ids:
            ids.append(f"passage-{number}")
        passage = {"id": ids[0], "kind": node.tagname, "text": _plain_text(node)}
        _pages[name].append(passage)


def load_on_search_page(app: Sphinx, name: str, *_: Any) -> None:
    if name == "search":
        # Sphinx writes this page after all the others.
        script = f"window.passages = {json.dumps(_pages)};\n"
        (folder := Path(app.outdir, "_static")).mkdir(exist_ok=True)
        (folder / "passages.js").write_text(script, "utf-8")
        app.add_js_file("passages.js")
        app.add_js_file("excerpts.js")


def setup(app: Sphinx) -> dict[str, Any]:
    # After the captions have joined their figures.
    app.connect("doctree-resolved", list_passages, priority=600)
    app.connect("html-page-context", load_on_search_page)
    return {"parallel_read_safe": True}

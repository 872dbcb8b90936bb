"""A Sphinx extension that dresses the chapters' plain Markdown for the web.

Chapters use no MyST directives, so that they read properly in JupyterLab too.
"""

import os
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

_CAPTION = re.compile(r"Figure (\w+)\.(\d+)\.")
_STILL = re.compile(r"_static/live/(\w+)\.png$")


def repository_url() -> str:
    return os.environ.get("BOOK_REPOSITORY_URL", "").rstrip("/").removesuffix(".git")


def link_repository(app: Sphinx, config: Config) -> None:
    """Add the Binder, Colab and repository buttons, if there is a repository."""
    if url := repository_url():
        launch = {
            "binderhub_url": "https://mybinder.org",
            "notebook_interface": "jupyterlab",
        }
        if url.startswith("https://github.com/"):  # Colab opens no other kind.
            launch["colab_url"] = "https://colab.research.google.com"
        config.html_theme_options.update(
            repository_url=url,
            repository_branch="main",
            use_repository_button=True,
            launch_buttons=launch,
        )


def adjust_menus(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Colab gets the reader's copy of a chapter, and the package can be downloaded."""
    menus = {b.get("label"): b.get("buttons") for b in context["header_buttons"]}
    for button in menus.get("launch-buttons", []):
        if button["text"] == "Colab":  # The GitHub workflow fills this branch.
            button["url"] = button["url"].replace("/main/book/", "/notebooks/book/")
    for wheel in Path(app.srcdir, "book", "_static").glob("*.whl"):
        button = {
            "type": "link",
            "url": context["pathto"](f"_static/{wheel.name}", 1),
            "text": ".whl",
            "tooltip": "Download the package that the notebooks use",
            "icon": "fas fa-box",
            "label": "download-package-button",
        }
        menus.get("download-buttons", []).append(button)


def link_wheel(app: Sphinx, name: str, source: list[str]) -> None:
    """The page on installing links to this build's wheel, and names its repository."""
    wheels = list(Path(app.srcdir, "book", "_static").glob("*.whl"))
    if name == "docs/installing" and wheels:
        words, file = "the package's wheel", wheels[0].name
        link = f'<a href="../_static/{file}" download>{words}</a>'
        source[0] = source[0].replace(f"[{words}](#the-wheel)", link)
        source[0] = source[0].replace("beyond_the_mean-VERSION-py3-none-any.whl", file)
        if url := repository_url():
            source[0] = source[0].replace("of the repository,", f"of <{url}>,", 1)


def fold_solutions(app: Sphinx, doctree: nodes.document) -> None:
    """A section headed "Solution" becomes a closed <details> inside its exercise."""
    for section in list(doctree.findall(nodes.section)):
        title, *body = section.children
        if title.astext().startswith("Exercise "):
            section["classes"].append("exercise")
        elif title.astext() == "Solution":
            start = '<details class="solution"><summary>Solution</summary>'
            opening, closing = (
                nodes.raw("", tag, format="html") for tag in (start, "</details>")
            )
            section.parent.replace(section, [opening, *body, closing])


def keep_formulas_as_written(app: Sphinx, doctree: nodes.document) -> None:
    """Sphinx wraps several lines in a `split`, inside which a \\tag is an error."""
    for formula in doctree.findall(nodes.math_block):
        formula["nowrap"] = True
        formula[:] = [nodes.Text(rf"\[{formula.astext()}\]")]


def attach_captions(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """A paragraph that opens "**Figure 1.2.**" joins the picture before it."""
    image = None
    for node in list(
        doctree.findall(lambda n: isinstance(n, nodes.image | nodes.paragraph))
    ):
        if isinstance(node, nodes.image):
            image = node
        elif image is not None and (label := _CAPTION.match(node.astext())):
            figure = nodes.figure(ids=[f"figure-{label[1]}-{label[2]}"])
            image.parent.replace(image, figure)
            figure += [image, nodes.caption("", "", *node.children)]
            node.parent.remove(node)
            image = None


def wrap_live_figures(app: Sphinx, doctree: nodes.document) -> None:
    """A still from _static/live/, and the line after it, become that live figure."""
    for image in list(doctree.findall(nodes.image)):
        if still := _STILL.search(image["uri"]):
            name, start = still[1], image.parent.parent.index(image.parent)
            scripts = ["core", "mdn", *["arm-weights"] * (name == "arm"), name]
            opening = f'<div class="live" data-figure="{name}">'
            closing = "".join(
                f'<script src="../_static/live/{s}.js"></script>' for s in scripts
            )
            for offset, html in [(2, f"{closing}</div>"), (0, opening)]:
                raw = nodes.raw("", html, format="html")
                image.parent.parent.insert(start + offset, raw)


def _surnames(citation: str) -> list[str]:
    """Those in "Chen, T. and Guestrin, C. (2016)" or "Chen and Guestrin (2016)"."""
    return re.findall(r"[^\W\d_a-z][\w-]+", citation)


def _anchor(entry: str) -> str:
    return str(nodes.make_id(" ".join([*_surnames(entry), entry[-5:-1]])))


def cited_entry(citation: str, bibliography: str) -> str | None:
    """The entry with that first author and year, whose other authors match best."""
    names = _surnames(citation)
    entries = [
        entry
        for entry in re.findall(r"^\w.*\(\d{4}\)$", bibliography, re.M)
        if _surnames(entry)[:1] == names[:1] and entry[-6:] in citation
    ]
    return min(entries, key=lambda e: len({*_surnames(e)} ^ {*names}), default=None)


def link_citations(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """Each entry of the bibliography gets an anchor, and each citation goes to it."""
    if name == "book/bibliography":
        for term in doctree.findall(nodes.term):
            term["ids"].append(_anchor(term.astext()))
    bibliography = Path(app.srcdir, "book", "bibliography.md").read_text("utf-8")
    for link in doctree.findall(nodes.reference):
        is_citation = link.get("refuri", "").endswith("bibliography.html")
        if is_citation and (entry := cited_entry(link.astext(), bibliography)):
            link["refuri"] += f"#{_anchor(entry)}"


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("config-inited", link_repository)
    app.connect("source-read", link_wheel)
    # Before the contents are collected, so that no "Solution" is listed in them.
    app.connect("doctree-read", fold_solutions, priority=100)
    app.connect("doctree-read", keep_formulas_as_written)
    app.connect("doctree-read", wrap_live_figures)
    app.connect("doctree-resolved", attach_captions)
    app.connect("doctree-resolved", link_citations)
    app.connect("html-page-context", adjust_menus, priority=600)  # After the theme.
    return {"parallel_read_safe": True}

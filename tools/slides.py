"""Make each class's slides from the built chapters: python -m tools.slides SITE.

The plan in book/teachers.md says which chapters a class has. Nothing is written for
the slides alone, so they cannot fall out of step with the book.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag

from tools.notebooks import BOOK

_TEMPLATE = Path(__file__).with_suffix(".html")
_ROOM_IN_LETTERS = 760
_FORMULA_IN_LETTERS = 120  # What it takes, beyond the letters in which it is typed
_CLASS_ROW = re.compile(r'^\| (\d+)\. (.*) \| <a href="\.\./slides/.*$', re.M)
_CHAPTER_LINK = re.compile(r"\]\((\w+)\.ipynb\)")


@dataclass(frozen=True)
class Lesson:
    """One row of the plan. Its chapters are file names without the suffix."""

    number: int
    title: str
    chapters: list[str]
    activity: str
    homework: str

    @property
    def file(self) -> str:
        return f"slides/class-{self.number:02}.html"


@dataclass(frozen=True)
class Slide:
    """The heading and the body are HTML. The kind is a class in slides.css."""

    kind: str
    heading: str
    body: str


def plan(teachers_page: str) -> list[Lesson]:
    """The rows that open with a class's number, and end with a link to its slides."""
    lessons = []
    for number, row in _CLASS_ROW.findall(teachers_page):
        title, reading, activity, homework = row.split(" | ")
        chapters = _CHAPTER_LINK.findall(reading)
        if not chapters:
            raise ValueError(f"Class {number} of the plan links to no chapter.")
        lessons.append(Lesson(int(number), title, chapters, activity, homework))
    return lessons


def _article(site: Path, chapter: str) -> Tag:
    """A chapter without its exercises and code, and with links that work in slides/."""
    html = (site / "book" / f"{chapter}.html").read_text("utf-8")
    article = BeautifulSoup(html, "html.parser").select("article.bd-article")[0]
    for element in article.select(".headerlink, section.exercise, details, script"):
        element.extract()
    for element in article.select("[id]:not(section)"):
        del element["id"]
    for link in article.select("a[href]"):
        if not urlsplit(str(link["href"])).scheme:
            link["href"] = ".." + urljoin(f"/book/{chapter}.html", str(link["href"]))
    return article


def _is_formula(element: Tag | None) -> bool:
    return element is not None and element.css.match("div.math")


def _is_numbered(element: Tag) -> bool:
    return r"\tag{" in element.text


def _continues_a_sentence(element: Tag | None) -> bool:
    """Is it a paragraph such as "where x is the input", after a formula?"""
    if element is None or element.name != "p":
        return False
    return _is_formula(element.find_previous_sibling()) and element.text[:1].islower()


def _passage(formula: Tag) -> list[Tag]:
    """A formula with the paragraph that leads to it, and the rest of its sentence."""
    parts = [formula]
    while _is_formula(parts[0]) or _continues_a_sentence(parts[0]):
        before = parts[0].find_previous_sibling()
        if before is None or not (before.name == "p" or _is_formula(before)):
            break
        parts.insert(0, before)
    while (after := parts[-1].find_next_sibling()) is not None:
        is_awaited = _is_formula(after) and not parts[-1].text.rstrip().endswith(".")
        if not (is_awaited or _continues_a_sentence(after)):
            break
        parts.append(after)
    return parts


def _lead_up(first: Tag) -> list[Tag]:
    """The step or the paragraph before, unless it belongs to another equation."""
    before = first.find_previous_sibling()
    if _is_formula(before):
        step = _passage(before)
        return [] if any(map(_is_numbered, step)) else step
    if before is None or before.name != "p":
        return []
    return [] if _is_formula(before.find_previous_sibling()) else [before]


def _comment(last: Tag) -> list[Tag]:
    """The paragraph after a formula, unless it leads to another."""
    after = last.find_next_sibling()
    if not _is_formula(last) or after is None or after.name != "p":
        return []
    return [after] if after.text.rstrip().endswith(".") else []


def _with_context(parts: list[Tag]) -> list[Tag]:
    """A passage may lean on its neighbours, so they join it where there is room."""
    before, after = _lead_up(parts[0]), _comment(parts[-1])
    for longer in ([*before, *parts, *after], [*before, *parts], [*parts, *after]):
        n_letters = sum(len(part.text) for part in longer)
        n_formulas = sum(map(_is_formula, longer))
        if n_letters + _FORMULA_IN_LETTERS * n_formulas <= _ROOM_IN_LETTERS:
            return longer
    return parts


def _joined(elements: list[Tag]) -> str:
    return "\n".join(map(str, elements))


def _list_after(article: Tag, words: str) -> Tag:
    label = article.find(lambda e: e.name in ("p", "h2") and e.text.startswith(words))
    if label is None or (items := label.find_next_sibling(["ul", "ol"])) is None:
        title = article.select("h1")[0].text
        raise ValueError(f'"{title}" needs a list after "{words}", for its slides.')
    return items


def _argument(article: Tag, chapter: str) -> Iterator[Slide]:
    """The numbered equations, figures and live figures, in the chapter's order."""
    shown: set[int] = set()
    for element in article.select("div.math, figure, div.live"):
        section = element.find_parent("section")
        heading = section.select("h1, h2, h3")[0].decode_contents()
        if element.name == "figure":
            parts = element.select("img, figcaption")
            yield Slide("figure", heading, f"<figure>{_joined(parts)}</figure>")
        elif not _is_formula(element):
            still, task = element.select("img")[0], element.select("p")[-1]
            url = f"../book/{chapter}.html#{section['id']}"
            link = f'<a href="{url}">Open the live figure.</a>'
            caption = f"<figcaption>{task.decode_contents()} {link}</figcaption>"
            yield Slide("figure", heading, f"<figure>{still}{caption}</figure>")
        elif _is_numbered(element) and id(element) not in shown:
            parts = _with_context(_passage(element))
            shown.update(map(id, parts))
            yield Slide("equation", heading, _joined(parts))


def chapter_slides(site: Path, chapter: str) -> list[Slide]:
    article = _article(site, chapter)
    title = article.select("h1")[0].decode_contents()
    question = article.select("section > p")[0]
    goals = _list_after(article, "In this ")
    return [
        Slide("opening", title, str(question)),
        Slide("list", goals.find_previous_sibling().text, str(goals)),
        *_argument(article, chapter),
        Slide("list", "Take-aways", str(_list_after(article, "Take-aways"))),
    ]


def deck(site: Path, lesson: Lesson) -> str:
    """One class's slides, as a page that sits in the site's folder slides/."""
    slides = [s for chapter in lesson.chapters for s in chapter_slides(site, chapter)]
    tasks = (
        f"<p><strong>In class.</strong> {escape(lesson.activity)}</p>"
        f"<p><strong>Afterwards.</strong> {escape(lesson.homework)}.</p>"
    )
    slides.append(Slide("list", "Your turn", tasks))
    title = escape(f"Class {lesson.number}: {lesson.title}")
    sections = [
        f'<section class="slide {slide.kind}" id="slide-{number}">\n'
        f'<h2>{slide.heading}</h2>\n<div class="body">{slide.body}</div>\n'
        f"<footer><span>Beyond the Mean · {title}</span>"
        f"<span>{number} / {len(slides)}</span></footer>\n</section>"
        for number, slide in enumerate(slides, 1)
    ]
    template = Template(_TEMPLATE.read_text("utf-8"))
    return template.substitute(title=title, slides="\n".join(sections))


def write(site: Path) -> None:
    (site / "slides").mkdir(exist_ok=True)
    for lesson in plan((BOOK / "teachers.md").read_text("utf-8")):
        (site / lesson.file).write_text(deck(site, lesson), "utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))

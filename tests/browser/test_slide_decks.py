import io
import re
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.test_site import GRAVE_FINDINGS
from tools.notebooks import BOOK
from tools.slides import plan

PLAN = plan((BOOK / "teachers.md").read_text("utf-8"))
each_class = pytest.mark.parametrize("lesson", PLAN, ids=lambda c: str(c.number))

# Whatever leaves its slide's body, and text too small for the back of a room.
MISFITS = """() => [...document.querySelectorAll(".slide")].filter((slide) => {
    const body = slide.querySelector(".body"), box = body.getBoundingClientRect();
    const parts = body.querySelectorAll("p, li, img, figcaption, div.math, mjx-math");
    return parseFloat(getComputedStyle(body).fontSize) < 20
        || slide.scrollHeight > slide.clientHeight
        || [...parts].map((part) => part.getBoundingClientRect()).some((part) =>
            part.left < box.left - 2 || part.right > box.right + 2
            || part.top < box.top - 2 || part.bottom > box.bottom + 2);
}).map((slide) => slide.id)"""
TEXT = """() => {
    const copy = document.querySelector("main").cloneNode(true);
    copy.querySelectorAll("code, mjx-container").forEach((node) => node.remove());
    return copy.textContent;
}"""


@pytest.fixture
def present(visit):
    def present(lesson, width=1280, height=720):
        page = visit(lesson.file, width=width, height=height)
        page.evaluate("slidesReady")
        return page

    return present


@each_class
def test_no_slide_overflows_and_no_formula_is_broken(present, lesson):
    page = present(lesson)
    assert page.evaluate(MISFITS) == []
    assert page.locator("mjx-merror, .math:not(:has(mjx-container))").count() == 0
    assert page.locator("mjx-mtext[style*='red']").count() == 0  # an unknown command
    assert not re.findall(r"\$|\\[a-z(\[]|\*\*", page.evaluate(TEXT))
    assert page.evaluate("[...document.images].every((i) => i.naturalWidth && i.alt)")


@each_class
def test_a_deck_has_its_chapters_equations_and_figures_once_each(site, lesson):
    labels, expected = r"\\tag\{[\w.]+\}|(?:\*\*|<strong>)(Figure [\w.]+)", []
    for chapter in lesson.chapters:
        source = (BOOK / f"{chapter}.py").read_text("utf-8").split("# ## Exercises")[0]
        expected += [found[1] or found[0] for found in re.finditer(labels, source)]
    html = (site / lesson.file).read_text("utf-8")
    assert [found[1] or found[0] for found in re.finditer(labels, html)] == expected
    for link in BeautifulSoup(html, "html.parser").select("a[href]"):
        url = urlsplit(link["href"])
        if not url.scheme:
            target = (site / "slides" / url.path).read_text("utf-8")
            assert not url.fragment or f'id="{url.fragment}"' in target


def test_the_keyboard_moves_through_the_slides_and_a_reload_keeps_the_place(present):
    page = present(PLAN[2], width=1024, height=768)
    shown, last = page.locator(".slide:visible"), page.locator(".slide").count()
    keys = ["ArrowLeft", "ArrowRight", "Space", "PageUp", "End", "PageDown", "Home"]
    for key, number in zip(keys, [1, 2, 3, 2, last, last, 1], strict=True):
        page.keyboard.press(key)
        expect(shown).to_have_id(f"slide-{number}")
    page.get_by_role("button", name="Next").press("Space")
    page.reload()
    expect(shown).to_have_id("slide-2")
    assert shown.bounding_box() == pytest.approx(
        {"x": 0, "y": 96, "width": 1024, "height": 576}, abs=1
    )


def test_one_slide_prints_to_a_page(present):
    page = present(PLAN[6])
    count = page.locator(".slide").count()
    printed = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    numbers = [re.findall(rf"(\d+) / {count}", p.extract_text()) for p in printed]
    assert numbers == [[str(number)] for number in range(1, count + 1)]


def test_axe_finds_nothing_grave(present, axe):
    page = present(PLAN[2])
    page.add_style_tag(content=".slide { position: static; visibility: visible }")
    page.add_script_tag(path=axe)
    assert page.evaluate(GRAVE_FINDINGS, {"preload": False}) == []

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tools.notebooks import site_pages

PAGES = [f"{name}.html" for name in site_pages()]
each_page = pytest.mark.parametrize("name", [*PAGES, "search.html"])

GRAVE_FINDINGS = """async (options) => (await axe.run(options)).violations
    .filter((found) => ["serious", "critical"].includes(found.impact))
    .flatMap((found) => found.nodes.slice(0, 3).map((node) =>
        `${found.id}: ${node.html.slice(0, 120)} ${node.any[0]?.message}`))"""
TEXT_OUTSIDE_CODE = """() => {
    const copy = document.querySelector("article").cloneNode(true);
    copy.querySelectorAll("pre, code, mjx-container").forEach((node) => node.remove());
    return copy.textContent;
}"""

SCROLLING = """(selector) => [...document.querySelectorAll(selector)]
    .filter((element) => element.scrollWidth > element.clientWidth + 1)
    .map((element) => element.id || element.textContent.slice(0, 80))"""


@cache
def parsed(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@each_page
def test_a_phone_shows_every_formula_and_no_sideways_scroll(visit, name):
    page = visit(name, width=360)
    page.evaluate(
        "document.querySelectorAll('article details').forEach(d => d.open = true)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.evaluate(
        "new Promise((done) => setTimeout(() => requestAnimationFrame(done)))"
    )
    assert page.evaluate(SCROLLING, "div.math") == []
    assert page.locator("mjx-merror, .math:not(:has(mjx-container))").count() == 0
    assert page.locator("mjx-mtext[style*='red']").count() == 0  # an unknown command
    if name in PAGES:
        assert not re.findall(
            r".{20}(?:\$|\\[a-z(\[]|\*\*).{20}", page.evaluate(TEXT_OUTSIDE_CODE)
        )


@each_page
def test_code_fits_a_laptop_and_axe_finds_nothing_grave_in_either_theme(
    visit, axe, name
):
    page = visit(name)
    page.evaluate(
        "document.querySelectorAll('details.solution').forEach(d => d.open = true)"
    )
    assert page.evaluate(SCROLLING, "div.highlight, div.highlight pre") == []
    page.add_script_tag(path=axe)
    page.add_style_tag(content="* { transition: none !important }")
    only = {"resultTypes": ["violations"], "preload": False}
    assert page.evaluate(GRAVE_FINDINGS, only) == []
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    assert page.evaluate(GRAVE_FINDINGS, only | {"runOnly": ["color-contrast"]}) == []


@each_page
def test_links_lead_somewhere(site, name):
    for link in parsed(site / name).select("a[href]"):
        url = urlsplit(link["href"])
        if not url.scheme:
            here = site / name
            target = (here.parent / unquote(url.path)).resolve() if url.path else here
            assert target.exists(), link
            assert not url.fragment or parsed(target).find(id=unquote(url.fragment)), (
                link
            )


def test_checks_are_hidden_and_answers_unfold(visit):
    page = visit("book/13_counts_zeros_and_angles.html")
    shown = page.locator("article").text_content()
    assert "CHANGED" not in shown and "live_figure" not in shown
    answer = page.locator("details.answer").first
    assert not answer.locator("p").is_visible()
    answer.get_by_text("Answer").click()
    assert answer.locator("p").is_visible()


@pytest.mark.parametrize(
    "query, title",
    [
        ("conformal", "Judging a distribution"),
        ("잔차", "Glossary"),
        ("save a model", "How do I"),
        ("90% interval", "How do I"),
    ],
)
def test_a_search_gives_an_excerpt_and_opens_at_the_hit(visit, query, title):
    page, word = visit("book/index.html"), query.split()[-1]
    page.keyboard.press("Control+k")
    page.keyboard.insert_text(query)
    page.keyboard.press("Enter")
    link = page.locator("a", has_text=title)
    result = page.locator("#search-results li", has=link).first
    expect(result.locator("p.context")).to_contain_text(word, ignore_case=True)
    result.locator("a").click()
    page.wait_for_url("**/*.html#*")
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    hit = page.locator(":target:not(section), section:target > :is(h1, h2, h3)")
    expect(hit).to_contain_text(word, ignore_case=True)
    expect(hit).to_be_in_viewport()


def test_on_a_phone_the_contents_close_and_a_figure_enlarges(visit):
    page = visit("book/00_introduction.html", width=360, height=640, has_touch=True)
    page.locator(".bd-header-article .secondary-toggle").tap()
    drawer = page.locator("dialog[open]")
    drawer.get_by_role("link", name="Take-aways").tap()
    expect(drawer).to_have_count(0)
    expect(page.locator("section:target > h2")).to_be_in_viewport()

    page.locator("figure img").first.tap()
    assert drawer.locator("img").bounding_box()["width"] > 700
    drawer.get_by_role("button", name="Close").tap()
    expect(drawer).to_have_count(0)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("censored", "censor"),
        ("Exercise 14.2", "Exercise 14.2"),
        ("save a model", "save"),
    ],
)
def test_the_first_result_is_the_heading_that_was_asked_for(visit, query, words):
    page = visit(f"search.html?q={query}")
    expect(page.locator("p.search-summary")).to_contain_text("finished")
    first = page.locator("#search-results li").first
    expect(first.locator("p.context b")).to_contain_text(words, ignore_case=True)


def test_a_hit_in_the_glossary_keeps_its_headword(visit):
    page = visit("search.html?q=rows drawn with replacement")
    result = page.locator("#search-results li", has_text="Glossary")
    expect(result.locator("p.context")).to_contain_text("Bagging")


def test_a_deep_link_stays_on_its_target_on_a_slow_machine(visit, site):
    page = visit("book/index.html")
    slowly = page.context.new_cdp_session(page)
    slowly.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    chapter = (site / "book" / "06_loss_and_gradient.html").as_uri()
    page.goto(f"{chapter}#exercises", timeout=180_000)
    page.evaluate("async () => { await MathJax.startup.promise }")
    page.wait_for_timeout(1000)
    assert 0 <= page.locator("#exercises > h2").bounding_box()["y"] < 200


@each_page
def test_a_citation_opens_its_own_entry(site, name):
    entries = parsed(site / "book" / "bibliography.html")
    for link in parsed(site / name).select("article a[href*='bibliography.html']"):
        if year := re.search(r"\(\d{4}\)", link.text):
            entry = entries.find(id=urlsplit(link["href"]).fragment).text
            assert entry.startswith(re.match(r"\w+", link.text)[0])
            assert year[0] in entry


def test_a_phone_shows_whole_results_and_nothing_over_them(visit):
    page = visit("book/06_loss_and_gradient.html", width=360, formulas=False)
    assert page.evaluate(SCROLLING, ".cell_output pre") == []
    page.evaluate("document.querySelector('#pst-back-to-top').style.display = 'block'")
    expect(page.locator("#pst-back-to-top")).to_be_hidden()


def test_the_reference_offers_the_forest_no_censoring(site):
    reference = parsed(site / "book" / "api.html")
    assert "censored" in reference.find(id="helpers.MDNRegressor.fit").text
    assert (
        "censored" not in reference.find(id="helpers.ForestDensityRegressor.fit").text
    )


def test_installing_starts_with_the_wheel_that_the_site_has(visit, site):
    page = visit("docs/installing.html", formulas=False)
    (wheel,) = (site / "_static").glob("*.whl")
    link = page.locator("article a", has_text="wheel").first
    assert link.evaluate("(a) => a.href") == wheel.as_uri()
    expect(page.locator("article pre").first).to_contain_text(f'"{wheel.name}[report]"')


def test_a_copy_button_keeps_the_focus(visit):
    button = (
        visit("book/how_do_i.html", formulas=False).locator("button.copybtn").nth(2)
    )
    button.press("Enter")
    expect(button).to_be_focused()


def test_a_wide_tables_first_column_stays_in_view(visit):
    page = visit("docs/benchmarks.html", width=360, formulas=False)
    row = page.locator("article tbody tr").first
    row.locator("td").last.scroll_into_view_if_needed()
    expect(row.locator("td").first).to_be_in_viewport(ratio=0.9)


def test_a_search_lists_each_passage_once_with_its_symbols(visit):
    page = visit("search.html?q=responsibility", formulas=False)
    expect(page.locator("p.search-summary")).to_contain_text("found")
    links = page.locator("#search-results li > a").evaluate_all(
        "(a) => a.map((l) => l.href)"
    )
    assert len(links) == len(set(links)) > 3
    assert "π" in page.evaluate("JSON.stringify(passages['book/06_loss_and_gradient'])")

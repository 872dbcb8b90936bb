import re

import pytest
from bs4 import BeautifulSoup

from tools.notebooks import BOOK, chapters
from tools.slides import Lesson, chapter_slides, deck, plan

TEACHERS = (BOOK / "teachers.md").read_text("utf-8")
PLAN = plan(TEACHERS)
NEEDS = {
    int(chapter): {int(n) for n in needs.split(",")}
    for chapter, needs in re.findall(r"^\| (\d+) \| ([\d, ]+) \|", TEACHERS, re.M)
}

CHAPTER = r"""<article class="bd-article"><section id="top">
<h1>1. A title<a class="headerlink" href="#top">#</a></h1>
<p>A question?</p>
<p><strong>In this chapter you will</strong></p><ul><li>learn.</li></ul>
<section id="idea"><h2>An idea</h2>
<p>An aside.</p>
<p>As in <a href="00_start.html#end">chapter 0</a>,</p>
<div class="math">\[a = b, \tag{1.1}\]</div><p>and so</p>
<div class="math">\[b = a, \tag{1.2}\]</div><p>where all is well.</p>
<p>A step.</p><div class="math">\[c = d\]</div>
<p>Turn it:</p><div class="math">\[d = c \tag{1.3}\]</div><p>A comment.</p>
<p>Next,</p><div class="math">\[e \tag{1.4}\]</div>
<figure><img alt="Dots" src="../_images/a.png"><figcaption>Look.</figcaption></figure>
<div class="live"><p><img alt="A still" src="b.png"></p><p>Try it.</p></div></section>
<section class="exercise"><h3>Exercise</h3><div class="math">\tag{1.5}</div></section>
<section><h2>Take-aways</h2><ul><li>Remember.</li></ul></section></section></article>"""


@pytest.fixture
def site(tmp_path):
    (tmp_path / "book").mkdir()
    (tmp_path / "book" / "01.html").write_text(CHAPTER)
    return tmp_path


def test_slides_follow_the_chapter_and_keep_a_formula_in_its_sentence(site):
    slides = chapter_slides(site, "01")
    texts = [
        " ".join(BeautifulSoup(s.body, "html.parser").text.split()) for s in slides
    ]
    assert texts == [
        "A question?",
        "learn.",
        r"An aside. As in chapter 0, \[a = b, \tag{1.1}\] and so "
        r"\[b = a, \tag{1.2}\] where all is well.",
        r"A step. \[c = d\] Turn it: \[d = c \tag{1.3}\] A comment.",
        r"Next, \[e \tag{1.4}\]",
        "Look.",
        "Try it. Open the live figure.",
        "Remember.",
    ]
    assert [s.heading for s in slides[:3]] == [
        "1. A title",
        "In this chapter you will",
        "An idea",
    ]
    assert 'href="../book/00_start.html#end"' in slides[2].body
    assert 'href="../book/01.html#idea"' in slides[-2].body


def test_the_plans_words_are_shown_as_written(site):
    page = deck(site, Lesson(1, "Q & A", ["01"], "Is <b> $5?", "Nothing"))
    assert "Is <b> $5?" in BeautifulSoup(page, "html.parser").text


def test_a_chapter_without_goals_stops_the_build(site):
    (site / "book" / "01.html").write_text(CHAPTER.replace("In this chapter", "Here"))
    with pytest.raises(ValueError, match=r"1\. A title.* needs a list"):
        chapter_slides(site, "01")


def test_every_chapter_has_one_class_and_every_class_links_to_its_slides():
    taught = [chapter for lesson in PLAN for chapter in lesson.chapters]
    assert sorted(taught) == [chapter.stem for chapter in chapters()]
    assert [lesson.number for lesson in PLAN] == list(range(1, len(PLAN) + 1))
    assert re.findall(r'href="\.\./(.*?)"', TEACHERS) == [c.file for c in PLAN]


def classes_after(words):
    listed = re.search(rf"{words} classes ([\d, ]+ and \d+)", TEACHERS)[1]
    return [int(n) for n in re.findall(r"\d+", listed)]


@pytest.mark.parametrize(
    "classes",
    [
        range(1, len(PLAN) + 1),
        classes_after("use"),
        sorted(classes_after("use") + classes_after("add")),
    ],
    ids=["whole", "short", "with decisions"],
)
def test_a_course_teaches_each_chapter_after_those_that_it_needs(classes):
    assert set(NEEDS) == set(range(2, 18))
    taught = set()
    for number in classes:
        chapter = int(PLAN[number - 1].chapters[-1][:2])
        assert NEEDS.get(chapter, set()) <= taught
        taught.add(chapter)


def test_the_exercises_in_the_plan_exist():
    for lesson in PLAN:
        source = (BOOK / f"{lesson.chapters[-1]}.py").read_text("utf-8")
        for number in re.findall(r"\d+\.\d+", lesson.homework):
            assert f"### Exercise {number}:" in source

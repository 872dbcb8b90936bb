"""What every live figure must do, and how each behaves at the limits of its drawing."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from helpers import Mixture, mdn_loss
from tests.browser.figures import PAGES

PHONE = {"width": 390, "height": 664, "has_touch": True}


@pytest.mark.parametrize("name", PAGES)
def test_a_figure_works_on_a_phone_resets_and_gives_paper_a_still(show, name):
    figure = show(name, **PHONE)
    if name == "training":
        figure.click("Draw my own points")
    handle, address = figure.root.locator(".live-handle").first, figure.page.url
    start = figure.readout.inner_text()
    figure.page.touchscreen.tap(*figure.middle(handle) + [12, 0])
    expect(figure.readout).to_have_text(start)
    for act in [
        lambda: figure.drag(handle, -30, -20),
        lambda: figure.drag(handle, -30, -20, touch=True),
        lambda: handle.press("ArrowLeft"),
    ]:
        place, words = (
            handle.get_attribute("aria-valuenow"),
            figure.readout.inner_text(),
        )
        act()
        expect(figure.readout).not_to_have_text(words)
        assert float(handle.get_attribute("aria-valuenow")) < float(place)
    assert figure.page.url == address

    figure.page.evaluate("y => scrollBy(0, y - 60)", figure.root.bounding_box()["y"])
    picture = figure.panels.first.bounding_box()
    dock = figure.root.locator(".live-dock").bounding_box()
    assert picture["y"] + picture["height"] <= dock["y"]
    assert dock["y"] + dock["height"] <= PHONE["height"] + 1

    figure.click("Clear" if name == "training" else "Reset")
    expect(figure.readout).to_have_text(start)
    expect(figure.root.locator("img")).to_be_hidden()
    figure.page.emulate_media(media="print")
    expect(handle).to_be_hidden()
    expect(figure.root.locator("img")).to_be_visible()


@pytest.mark.parametrize("name", ["fold", "training"])
def test_a_slider_agrees_with_its_figure_after_going_back(show, name):
    figure = show(name)
    slider = figure.root.locator("input")
    slider.press("ArrowRight")
    figure.page.locator("a.right-next").click()
    figure.page.wait_for_load_state()
    figure.page.go_back()
    assert slider.input_value() == figure.root.locator("label span").inner_text()


def test_the_share_near_the_guess_is_that_of_four_minutes(show):
    figure, d = show("guess"), Mixture([[0.7, 0.3]], [[30, 60]], [[3, 6]])
    figure.press("Guess", "ArrowLeft", 37)
    assert figure.says("Guess 31.5")
    assert figure.number(r"median\)\.") == round(100 * (d.cdf(33.5) - d.cdf(29.5))[0])


def test_the_fold_marks_a_cut_density_and_rounding_contradicts_nothing(show):
    figure = show("fold")
    figure.root.get_by_label("Bend").fill("0.38")
    causes, mean = figure.readout.inner_text().split("The mean")
    ranges = np.array(re.findall(r"([\d.]+) to (\d+\.\d+)", causes), float)
    assert "impossible" in mean and len(ranges) == 2
    assert not any(low <= figure.number("mean is") <= high for low, high in ranges)
    figure.root.get_by_label("Bend").fill("0.3")
    figure.drag(figure.handle("Reading"), -150, 0)
    assert figure.says("reading of 0.00") and figure.says("the handle stops here")
    expect(figure.panels.last).to_contain_text("goes on to 28.")


def test_a_tree_survives_a_split_dragged_past_its_children(show):
    figure = show("tree")
    figure.press("Split 0", "Shift+ArrowLeft", 4)
    for _ in range(4):
        figure.click("Grow the best split")
    assert figure.says("room for no more leaves")
    tree = figure.panels.last.text_content()
    for _ in range(5):
        figure.press("Split 0", "Shift+ArrowRight")
        rings = figure.root.locator(".live-handle:visible span").all()
        corners = np.array([[*ring.bounding_box().values()][:2] for ring in rings])
        gaps = np.linalg.norm(corners[:, None] - corners, axis=2)
        assert np.all(gaps[~np.eye(len(rings), dtype=bool)] >= 22)
    assert figure.says("is outside its box")
    figure.press("Split 0", "Shift+ArrowLeft", 5)
    assert figure.panels.last.text_content() == tree


def test_the_frame_changes_nothing_in_the_mixture(show):
    figure = show("gradient")
    start = figure.readout.inner_text()
    figure.press("Centre of component 2", "Shift+ArrowRight", 5)
    assert figure.says("lies beyond the frame")
    figure.press("Centre of component 2", "Shift+ArrowLeft", 5)
    assert figure.readout.inner_text() == start

    figure.press("Target", "Shift+ArrowRight", 6)
    assert figure.says("Two heads") and figure.panels.first.locator(".cut").count() == 3
    figure.press("Width of component 3", "Shift+ArrowRight", 5)
    assert figure.says("the handle stops here") and figure.numbers("Widths")[2] == 3
    assert figure.panels.first.locator(".head.c2").count() == 1  # 3 from the target

    figure.click("Reset")
    figure.press("Target", "Shift+ArrowRight", 6)
    for _ in range(3):
        figure.click("Take ten steps")
    centre = figure.handle("Centre of component 3").get_attribute("aria-valuenow")
    assert centre == "6" and figure.says("Steps that would overshoot were shortened")


def test_a_step_is_a_step_of_gradient_descent(show):
    figure = show("gradient")
    z = np.r_[np.log([0.5, 0.2, 0.3, 1, 1.2, 0.7]), -2, 0.7, 3][None]
    figure.press("Target", "ArrowLeft", 5)
    figure.press("Centre of component 2", "ArrowRight", 3)
    figure.press("Width of component 1", "ArrowRight", 4)
    figure.press("Weight of component 1", "ArrowUp", 5)
    z[0, [0, 3, 7]] = np.log(0.75), np.log(1.2), 1.0
    for _ in range(3):
        E, delta = mdn_loss(z, [-0.5], 3)
        assert figure.number("E =") == pytest.approx(E[0], abs=0.006)
        assert figure.number("δ is") == pytest.approx(delta[0, 0], abs=0.006)
        figure.click("Take one step")
        z -= 0.2 * delta


def test_training_pauses_and_resets(show):
    figure = show("training")
    figure.click("Train")
    expect(figure.readout).to_contain_text(re.compile(r"Step \d\d"))
    figure.click("Pause")
    paused = figure.number("Step")
    figure.page.wait_for_timeout(200)
    assert figure.number("Step") == paused
    figure.click("Reset")
    assert figure.number("Step") == 0


def test_a_stroke_is_the_same_at_any_speed_and_can_be_undone(show):
    figure = show("training", reduced_motion="reduce")
    figure.click("Draw my own points")
    panel, pen = figure.panels.last, figure.handle("Pen")
    figure.drag(panel, 80, 40, button="right")
    assert figure.says("No points yet")
    counts = []
    for element, steps in [(panel, 1), (panel, 40), (pen, 1)]:
        figure.drag(element, 80 if element is pen else -80, 40, steps)
        counts.append(figure.number("on"))
    fast, slow, by_pen = np.diff(counts, prepend=0)
    assert fast == slow == by_pen + 3 > 40  # Pressing on a panel leaves a first dot.
    figure.click("Undo")
    assert figure.number("on") == counts[1]

    for _ in range(4):
        figure.click("Train 500 steps")
    figure.stroke(figure.middle(panel) + np.tile([[-100, 0], [100, 9]], (8, 1)))
    assert figure.says("Step 2000, on 1500 points") and figure.says("no more points")


def test_a_swipe_scrolls_past_the_drawing_and_a_tap_draws(show):
    figure = show("training", **PHONE)
    figure.click("Draw my own points")
    start = figure.middle(figure.panels.first) + [80, 0]
    top = figure.page.evaluate("scrollY")
    figure.page.touchscreen.tap(*start)
    expect(figure.readout).to_contain_text("on 3 points")
    figure.stroke(start + np.linspace([-160, 0], [-160, -120], 8), touch=True)
    figure.page.wait_for_function("top => scrollY > top + 50", arg=top)
    assert figure.says("on 3 points")


@pytest.mark.parametrize("mu, sigma", [(2, 2), (-4, 4), (6, 4), (0.5, 0.1), (2.7, 0.6)])
def test_a_record_has_the_probabilities_of_a_mixture(show, mu, sigma):
    figure = show("record")
    for label, move in [("Centre", mu - 2), ("Width", sigma - 2)]:
        key = "ArrowRight" if move > 0 else "ArrowLeft"
        figure.press(label, key, round(10 * abs(move)))
    d = Mixture([[1]], [[mu]], [[sigma]], support="count")
    for y in (0, 3):
        assert figure.number(f"of {y} is") == pytest.approx(d.pdf(y)[0], abs=6e-4)
    assert figure.number("mean count is") == pytest.approx(d.mean()[0], abs=0.006)

    hidden, record = figure.root.locator("svg").all()
    heights = record.locator(".area").evaluate_all(
        "bars => bars.map((bar) => bar.getBBox().height)"
    )
    expected = [*d.pdf_grid(np.arange(9))[0], 1 - d.cdf(8)[0]]
    assert np.divide(heights, sum(heights)) == pytest.approx(expected, abs=0.003)
    cut_off = re.findall(r"(\d+)% further", hidden.text_content())
    outside = d.hidden.cdf(-6)[0] + 1 - d.hidden.cdf(10)[0]
    assert sum(map(int, cut_off)) == pytest.approx(100 * outside, abs=1)


def test_reset_brings_back_the_start_and_a_finished_run_says_so(show):
    figure = show("training", reduced_motion="reduce")
    start = figure.readout.inner_text()
    figure.root.get_by_label("Components").fill("1")
    for _ in range(6):
        figure.click("Train 500 steps")
    figure.click("Train again from the start")
    assert figure.number("Step") == 500
    figure.click("Draw my own points")
    figure.drag(figure.panels.last, 40, 40)
    figure.click("Reset")
    assert figure.readout.inner_text() == start


def test_steps_go_on_once_the_target_leaves_a_collapsed_component(show):
    figure = show("gradient")
    figure.press("Target", "Shift+ArrowRight", 3)
    assert figure.numbers("Distances to the target") == [5, 2.3, 0]
    for _ in range(10):
        if not figure.says("would fall for ever"):
            figure.click("Take ten steps")
    assert figure.says("would fall for ever")
    figure.press("Target", "Shift+ArrowLeft", 3)
    loss = figure.number("E =")
    figure.click("Take one step")
    assert figure.number("E =") < loss and not figure.says("would fall for ever")


def test_handles_drag_while_text_is_selected_across_them(show):
    figure = show("decision")
    assert figure.number(r"too many\), is") == 0.8
    figure.page.evaluate("getSelection().selectAllChildren(document.body)")
    figure.drag(figure.handle("Too few"), -110, 0, steps=20)
    assert figure.number(r"too many\), is") < 0.72


@pytest.mark.parametrize("width", [360, 700, 900, 1280])
def test_the_training_controls_keep_their_places_and_the_drawing(show, width):
    figure = show("training", width=width, reduced_motion="reduce")
    page = figure.page
    slider, live = page.locator(".live input[type=range]"), page.locator(".live")

    def place():
        return slider.bounding_box()["x"]

    before = place()
    for _ in range(6):
        figure.click("Train 500 steps")
    assert live.get_by_role("button", name="Train again").count() == 1
    assert place() == before
    figure.click("Draw my own points")
    page.locator(".live .is-drawable svg").first.click(position={"x": 90, "y": 60})
    for words in ("Back to the sine toy", "Draw my own points"):
        figure.click(words)
    assert "on 3 points" in live.inner_text()

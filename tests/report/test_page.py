"""The page's sentences, against a table whose truth is known."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers import make_report
from helpers._report.amounts import number, ticks, with_unit
from helpers._report.charts import chart
from helpers._report.examples import Answer, Bars, Example
from helpers._report.verdict import Verdict
from helpers._report.wording import Wording

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def report():
    """A plane with Gaussian noise of $10,000."""
    rng = np.random.default_rng(0)
    area, age = rng.uniform(0, 100, (2, 1000))
    town = rng.choice(["Busan", "Seoul"], 1000)
    price = 3e5 + 1000 * area - 500 * age + 4e4 * (town == "Seoul")
    price = [f"${p:,.0f}" for p in rng.normal(price, 1e4)]
    table = pd.DataFrame({"area": area, "age": age, "town": town, "price": price})
    return make_report(table, "price", quick=True, n_jobs=1, progress=False)


def dollars(text):
    return float(re.search(r"\$([\d,]+\d)", text)[1].replace(",", ""))


def test_the_first_screen_is_right_and_in_the_targets_unit(report):
    enough, error, width = Wording(report).headlines()
    assert enough.answer == "Yes"
    assert dollars(error.answer) == pytest.approx(7979, rel=0.1)
    assert dollars(width.answer) == pytest.approx(32_897, rel=0.1)


def test_each_feature_acts_the_way_it_does(report):
    said = {effect.name: Wording(report).effect(effect) for effect in report.effects}
    assert "the higher the prediction" in said["area"]
    assert "the lower the prediction" in said["age"]
    assert "higher for “Seoul” than for “Busan”" in said["town"]
    assert dollars(said["town"]) == pytest.approx(40_000, rel=0.1)


def test_the_typical_row_is_typical_and_is_shown(report):
    (row,) = report.shown
    assert row.bars.n_peaks == 1
    assert row.answers[0].low <= row.truth <= row.answers[0].high
    assert f"<span>town</span> {row.cells['town']}" in report._repr_html_()


def read_chart(svg):
    """The bars' ends on the axis, their shares of the area, and which are coloured."""
    places, labels = np.transpose(
        re.findall(r'<text x="([\d.]+)%" y="143">(.*?)<', svg)
    )
    values = [float(re.sub(r"[$,]", "", v).replace("−", "-")) for v in labels]
    axis = np.polynomial.Polynomial.fit(places.astype(float), values, 1)
    pattern = r'<rect x="([\d.]+)%" width="([\d.]+)%" .*?height="([\d.]+)" fill="(.*?)"'
    bars = np.array(re.findall(pattern, svg))
    x, width, height = bars[:, :3].astype(float).T
    middle, half = x + width / 2, width / 0.9 / 2
    return axis(middle - half), axis(middle + half), height / height.sum(), bars[:, 3]


@pytest.mark.parametrize("kind", ["spread", "two answers", "count"])
def test_each_bar_is_the_models_own_probability(kind):
    rng = np.random.default_rng(1)
    x, noise = rng.uniform(0, 1, 900), rng.normal(size=900)
    y = {
        "spread": 9803 + 3000 * x + 20 * np.exp(4 * x) * noise,
        "two answers": rng.choice([-1, 1], 900) * (1 + x) + 0.15 * noise,
        "count": rng.poisson(3 + 12 * x),
    }[kind]
    table = pd.DataFrame({"x": x, "y": np.round(y, 2)})
    report = make_report(table, "y", quick=True, n_jobs=1, progress=False)
    page = report._repr_html_()
    charts = re.findall(r'aria-label="The chances for row (\d+)(.*?)</svg>', page, re.S)
    assert len(charts) >= 1 + (kind == "spread")
    for row, svg in charts:
        low, high, shares, colours = read_chart(svg)
        d = report.held_out[[report.y.index.get_loc(int(row))] * len(low)]
        chances = d.cdf(high) - d.cdf(low)
        assert chances.sum() > 0.97
        assert shares * chances.sum() == pytest.approx(chances, abs=0.003)
        held = chances[colours == "#4a9bc9"].sum()
        assert (
            0.87 < held < 0.97
            if kind != "spread"
            else held == pytest.approx(0.9, 0.005)
        )
        truth = re.search(r"true value was (.*?)\.\"", svg)[1]
        assert float(truth.replace(",", "").replace("−", "-")) == table["y"][int(row)]
    assert not re.search(r"The prediction is \d+\.\d", page) or kind != "count"
    if kind == "two answers":
        _, error, width = Wording(report).headlines()
        assert error.answer.endswith("for the nearest answer")
        assert float(width.answer.split()[0]) == pytest.approx(0.49, rel=0.25)


def test_a_group_whose_ranges_fail_is_named_and_a_season_is_told():
    rng = np.random.default_rng(0)
    days, shop = np.divmod(np.arange(1500), 3)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(3 * days, "D")
    season = 5 * np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 196) / 365)
    noise = rng.normal(0, 1, 1500) * np.where((shop == 2) & (days > 420), 8, 1)
    sales = 50 + season + 6 * (dates.weekday == 5) + 4 * shop + noise
    table = pd.DataFrame({"date": dates, "shop": np.array([*"ABC"])[shop], "y": sales})
    report = make_report(table, "y", quick=True, n_jobs=1, progress=False)
    words = Wording(report)
    named = [s for s in words.groups_off() if s.startswith("Where shop")]
    assert len(named) == 1 and "“C”" in named[0] and named[0] in report._repr_html_()
    said = {effect.name: words.effect(effect) for effect in report.effects}
    assert "higher on Saturdays" in said["date"]
    assert re.search("higher in (June|July|August)", said["date"])


def test_weak_signs_and_a_better_plain_model_are_told(report):
    spread = report.verdict.findings["spread_varies"]._replace(
        answer=None, has_signs=True
    )
    verdict = Verdict.of(
        [*(report.verdict.findings | {"spread_varies": spread}).values()]
    )
    densities = report.densities.copy()
    densities.loc["Blend", "crps"] *= 1.2
    changed = replace(report, verdict=verdict, densities=densities)
    enough, error, _ = Wording(changed).headlines()
    assert enough.detail.startswith("There are signs that some rows are less certain")
    assert "plain regression" in error.detail
    assert "plain regression" not in Wording(report).headlines()[1].detail


def test_statistics_are_folded_away(report):
    unfolded = re.sub("<details.*?</details>", "", report._repr_html_(), flags=re.S)
    assert not re.search(r"nats|PIT|CRPS|Support\(|e\+\d", unfolded)


def test_a_range_that_passes_north_is_marked_on_both_sides():
    bars = Bars(np.arange(-90, 91, 20), np.full(9, 1 / 9), {})
    row = Example("typical", 0, None, 5, 0, 0, [Answer(0, 330, 30, 1)], bars)
    likely = [bar.is_likely for bar in chart(row, 0, "°", 360).bars]
    assert likely == [False] * 3 + [True] * 3 + [False] * 3


def test_numbers_are_written_for_people():
    assert number(1_234_567_890) == "1.23 billion"
    assert number(1013.257, scale=0.5) == "1,013.26"
    assert with_unit(-1234.5, "$") == "−$1,230"
    assert with_unit(0.09, "×100%") == "9%"
    assert ticks(0.3, 4.9, 6) == [1, 2, 3, 4]

"""Run the "How do I…" page, and compare its answers with the truth about its café."""

import os
import re
from contextlib import chdir
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from tools.notebooks import BOOK

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    text, names = (BOOK / "how_do_i.md").read_text("utf-8"), {}
    with chdir(tmp_path_factory.mktemp("recipes")):
        for recipe in re.findall(r"```python\n(.*?)```", text, re.S):
            if "import shap" not in recipe or find_spec("shap"):
                exec(recipe, names)
    return SimpleNamespace(**names)


def test_the_intervals(page):
    truth = stats.norm(440, 34).interval(0.9)
    assert (*page.low, *page.high) == pytest.approx(truth, abs=15)
    assert tuple(*page.region) == pytest.approx(truth, abs=15)


def test_the_count_and_the_decision(page):
    truth = stats.poisson(10)
    assert page.exactly_ten == pytest.approx(truth.pmf(10), abs=0.04)
    assert page.more_than_twelve == pytest.approx(truth.sf(12), abs=0.1)
    assert page.to_bake == page.demand.ppf(3 / 4)[0]
    assert page.to_bake == pytest.approx(truth.ppf(3 / 4), abs=1)


def test_a_raised_floor_removes_the_peak_on_tied_values(page):
    truth = stats.norm(440, 34).pdf(400)
    assert page.density_at_400 == pytest.approx(truth, rel=0.3)
    plain = page.MDNRegressor(random_state=0).fit(page.X, page.reported)
    assert plain.predict_distribution(page.tomorrow).pdf(400) > 2 * truth


def test_the_loaded_model(page):
    assert page.loaded.predict(page.tomorrow) == page.d.mean()


def test_the_search(page):
    assert page.median == pytest.approx(440, abs=15)


def test_the_new_rows(page):
    found = page.unfamiliar[["row", "column"]].to_numpy().tolist()
    assert found == [[1, "temperature"], [2, "sky"]]


def test_the_forecast(page):
    best = stats.norm(0, 10 + page.X["temperature"]).entropy().mean()
    assert page.scores.loc["Forest", "log_score"] == pytest.approx(best, abs=0.2)
    assert page.scores.loc["Forest", "coverage"] == pytest.approx(0.9, abs=0.06)


def test_the_worst_cases(page):
    worst = stats.poisson(10).ppf(np.linspace(0.9505, 0.9995, 50)).mean()
    # By chance, this café's dry days near 24 °C have a variance of 12.6, and not 10.
    assert page.on_the_busiest_days == pytest.approx(worst, abs=2.5)


def test_the_days_and_their_total_are_covered(page):
    level = page.level[page.later].to_numpy()[:, None]
    actual = page.ahead.loc[page.later].to_numpy() * level
    for (low, high), y in [
        (page.each_day, actual),
        (page.in_total, actual.sum(axis=1)),
    ]:
        assert 0.85 <= np.mean((low <= y) & (y <= high)) <= 0.96


def test_another_model_confirms_the_short_list(page):
    from sklearn.ensemble import ExtraTreesRegressor

    listed = page.short_list[list(page.mixes)]
    assert len(listed) == 5 and (listed["cement"] == 300).all()
    assert (page.candidates >= 0).all(axis=None)
    forest = ExtraTreesRegressor(random_state=0).fit(page.mixes, page.strength)
    assert (forest.predict(listed) > 45).all()


def test_many_series_beat_last_years_value_and_a_new_one_is_wide(page):
    sales = page.homes.set_index(["city", "year", "month"])["sales"]
    test = page.back_test
    before = sales.reindex(
        zip(test["city"], test["year"] - 1, test["month"], strict=True)
    )
    naive = np.nanmean(abs(before.to_numpy() / test["sales"] - 1))
    assert page.by_city["error"].mean() < 0.75 * naive
    assert list(page.by_horizon.index) == list(range(1, 13))
    # Its training years held a crash, and these did not, so it covers more than 80%.
    assert page.by_horizon["covered"].min() > 0.75
    with pytest.warns(UserWarning, match="unseen"):
        new = page.panel.predict_distribution(page.after[["date"]].assign(city="new"))
    low, high = new.interval(0.8)
    assert (high / low).min() > 5 > np.median(page.most / page.least)


def test_the_tuned_trees(page):
    assert len(page.comparison) == 6
    assert page.tuned.best_score_ > page.comparison.loc["Decision tree", page.rmsle]
    assert set(page.gains.index) == set(page.houses)
    assert page.gains.index[-1] == "Mo_Sold"


def test_what_moves_the_spread(page):
    assert page.moves.idxmax().tolist() == ["temperature"] * 2
    widths = 2 * stats.norm.ppf(0.95) * (10 + page.effects.index)
    assert page.effects["width"].to_numpy() == pytest.approx(widths, rel=0.25)
    (grid,), (sigma,) = page.dependence["grid_values"], page.dependence["average"]
    assert sigma == pytest.approx(10 + grid, rel=0.25)


def test_shap_gives_the_spread_to_the_temperature(page):
    if not (find_spec("shap") or os.environ.get("NO_SKIPS")):
        pytest.skip("SHAP is not installed.")
    temperature = page.X["temperature"]
    truth = (temperature[700:720] - temperature[:50].mean()).to_numpy()
    assert page.shap_values.values[:, 0] == pytest.approx(truth, abs=5)
    assert abs(page.shap_values.values[:, 1]).mean() < 2


def test_the_months_with_a_rival_are_off(page):
    off = page.by_month.index[page.by_month["is_off"]]
    assert list(map(str, off)) == ["2024-08", "2024-09"]


def test_the_policy_finds_a_root(page):
    assert np.median(abs(page.learned.sample(200, 0) ** 2 - 1)) < 0.15


def test_the_portfolio(page):
    rates = np.exp(-page.next_year["age"].to_numpy() / 40)
    assert np.mean(abs(page.expected_costs / (rates * 1000 * 2.5 / 1.5) - 1)) < 0.1
    rng = np.random.default_rng(0)
    counts = rng.poisson(rates.sum(), 20_000)
    totals = [1000 * (1 + rng.pareto(2.5, count)).sum() for count in counts]
    assert page.capital == pytest.approx(np.quantile(totals, 0.995), rel=0.08)


def test_the_bands(page):
    ends = np.ravel(page.true_takings.interval(0.9))
    assert ends == pytest.approx(stats.norm(440, 34).interval(0.9), abs=15)

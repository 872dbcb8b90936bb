import numpy as np
import pandas as pd
import pytest

from benchmarks.checking import KINDS, alarm_rate
from helpers import Mixture, Support, calibration, coverage, log_score


def gaussians(means, sigma=1.0, **settings):
    ones = np.ones((len(means), 1))
    return Mixture(ones, np.reshape(means, (-1, 1)), sigma * ones, **settings)


@pytest.mark.parametrize("n_groups", [1, 50])
@pytest.mark.parametrize("kind", KINDS)
def test_a_right_model_seldom_raises_an_alarm(kind, n_groups):
    # At a true rate of 4%, 12 alarms in 120 tables have a chance of 0.3%.
    assert alarm_rate(kind, n_groups, 20, 0, range(120)) < 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_half_a_standard_deviation_is_found_in_200_rows(kind):
    assert alarm_rate(kind, 12, 200, 0.5, range(30)) >= 0.9


def test_each_group_gets_its_own_figures():
    rng = np.random.default_rng(0)
    by = pd.Series(np.repeat(["high", None, "narrow", "right", "wide"], 400))
    sigma = by.map({"narrow": 1.5, "wide": 0.5}).fillna(1).to_numpy()
    y = rng.normal(-0.4 * (by == "high"), sigma)
    table = calibration(d := gaussians(np.zeros(2000)), y, by)
    assert list(table) == ["rows", "coverage", "bias", "log_score", "is_off"]
    assert list(table.index[table["is_off"]]) == ["high", "narrow", "wide"]
    assert list(table["rows"]) == [400] * 5
    own = (by == "high").to_numpy()
    expected = [coverage(d[own], y[own]), -y[own].mean(), log_score(d[own], y[own])]
    assert list(table.loc["high"].iloc[1:4]) == pytest.approx(expected)


def test_months_and_several_columns():
    dates = pd.Series(pd.date_range("2024-01-01", periods=1200, freq="2h"))
    y = np.random.default_rng(1).normal(1.0 * (dates.dt.month == 3))
    by = pd.DataFrame({"month": dates.dt.to_period("M"), "late": dates.dt.hour > 11})
    table = calibration(gaussians(np.zeros(1200)), y, by).loc["month"]
    assert [str(month) for month in table.index[table["is_off"]]] == ["2024-03"]


def test_an_angle_leans_the_shorter_way():
    d = gaussians(np.full(300, 355), 10, support=Support(period=360))
    y = np.random.default_rng(0).normal(365, 10, 300) % 360
    (found,) = calibration(d, y).itertuples()
    assert found.is_off and found.bias == pytest.approx(-10, abs=2)


def test_labels_that_do_not_match_the_rows_are_refused():
    d, y = gaussians(np.zeros(4)), pd.Series([0.0, 1, 2, 3])
    with pytest.raises(ValueError, match="each of the 4 rows"):
        calibration(d, y, "shop")
    with pytest.raises(ValueError, match="different orders"):
        calibration(d, y, pd.Series(list("aabb"))[::-1])

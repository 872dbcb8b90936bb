import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from helpers._distributions.components.gaussians import Gaussians
from helpers._estimators.training_rows.groups import check_groups
from helpers._estimators.training_rows.holdout import HeldOut, hold_out
from helpers._estimators.training_rows.rows import Rows


@pytest.mark.parametrize("n_groups", [2, 7, 100])
def test_every_row_is_on_one_side_and_no_group_on_both(n_groups):
    rng = np.random.default_rng(0)
    groups = np.arange(100) % n_groups
    for training, held in hold_out(groups, 0.1, 5, rng):
        assert sorted([*training, *held]) == list(range(100)) and len(held) >= 10
        assert len(training) and not set(groups[training]) & set(groups[held])


def test_the_sets_hold_out_different_rows():
    pairs = hold_out(np.arange(100), 0.12, 5, np.random.default_rng(0))
    assert len({row for _, held in pairs for row in held}) == 60


@pytest.mark.parametrize("groups", [["a", "b"], ["a", "b", None], ["a", "a", "a"]])
def test_bad_groups(groups):
    with pytest.raises(ValueError, match="group"):
        check_groups(groups, 3)


@pytest.mark.parametrize(("n_splits", "shared"), [(1, 1), (2, 1), (3, 2), (5, 3)])
def test_overlapping_splits_share_each_held_out_row(n_splits, shared):
    rng = np.random.default_rng(0)
    splits = hold_out(np.arange(120), 0.1, n_splits, rng, overlap=3)
    assert set(np.bincount(np.concatenate([held for _, held in splits]))) == {shared}


@pytest.mark.parametrize("size", [1, 3, 7, 12, 20, 40])
def test_every_group_is_trained_on_by_some_split(size):
    groups, rng = np.arange(200) // size, np.random.default_rng(0)
    splits = hold_out(groups, 0.1, 5, rng, overlap=3)
    assert len({row for training, _ in splits for row in training}) == 200


def test_a_held_out_row_is_predicted_only_by_members_that_never_saw_it():
    def predict(rows):  # Member k has two components, both at k.
        means = np.tile(np.repeat([0.0, 1.0, 2.0], 2), (len(rows), 1))[..., None]
        return Gaussians(np.full((len(rows), 6), 1 / 6), means, np.ones_like(means))

    held = HeldOut.of_ensemble([np.array(r) for r in ([4, 7], [7, 9], [9, 9])], predict)
    assert held.rows.tolist() == [4, 7, 9]
    assert held.gaussians.mean()[:, 0] == pytest.approx([0, 0.5, 1.5])
    assert held.gaussians.weights.sum(axis=1) == pytest.approx(1)


def test_copies_go_together_and_chance_repeats_do_not():
    rng = np.random.default_rng(0)
    X, rows = rng.normal(size=(100, 2)), np.arange(300) % 100
    for y in (rng.normal(size=100), rng.integers(2, size=100)):
        assert_array_equal(Rows.check(X[rows], y[rows]).groups, rows)
    few = rng.integers(3, size=(300, 2))
    for y in (rng.poisson(2, 300), few.sum(axis=1)):
        assert Rows.check(few, y).n_groups == 300


def test_neighbours_in_time_go_together_unless_groups_run_through_all_of_it():
    day, y = np.arange(1200) // 20, np.arange(1200.0)
    X = pd.DataFrame({"date": pd.to_datetime(day, unit="D")})
    assert_array_equal(Rows.check(X, y).blocks, day // 2)
    assert_array_equal(Rows.check(y[:, None], y, time=day).blocks, day // 2)
    shops = np.arange(1200) % 20
    assert_array_equal(Rows.check(X, y, groups=shops).blocks, shops)
    # As a feature they are series, which the model is to forecast.
    assert_array_equal(Rows.check(X.assign(k=shops), y, groups=shops).blocks, day // 2)

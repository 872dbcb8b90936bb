"""Inverse problems: limits, dependence and real answers, for every estimator."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import helpers
from helpers import MDNRegressor, MixtureBlend, Support, check_rows
from helpers.datasets import load_table

pytestmark = pytest.mark.slow

LOWER, UPPER = np.array([0, -1.5, -1.5]), np.array([1.5, 1.5, 1.5])


def every_model(X, y):
    blend = MixtureBlend(random_state=0).fit(X, y)
    return {"Blend": blend} | blend.estimators_


def reach(angles):
    turns = np.cumsum(angles, axis=-1)
    return np.stack([f(turns) @ [0.5, 0.3, 0.2] for f in (np.cos, np.sin)], axis=-1)


@pytest.fixture(scope="module")
def arm():
    angles = np.random.default_rng(0).uniform(LOWER, UPPER, (3200, 3))
    limits = [Support(*ends) for ends in zip(LOWER, UPPER, strict=True)]
    model = MDNRegressor(support=limits, random_state=0)
    return model.fit(reach(angles[200:]), angles[200:]), reach(angles[:200])


def test_concrete_has_no_negative_ingredient_and_keeps_its_zeros(tmp_path):
    mixes, strength = load_table("concrete")
    X = pd.DataFrame({"strength": strength, "age": mixes.pop("age")})
    zeros = (mixes == 0).mean().to_numpy()
    models = every_model(X, mixes)
    for name, model in models.items():
        draws = model.predict_distribution(X[::3]).sample(50, random_state=0)
        assert draws.min() == 0, name
        found = (draws == 0).mean(axis=(0, 1))
        assert found == pytest.approx(zeros, abs=0.15), name
        assert not found[zeros == 0].any(), name
        assert draws.mean(axis=(0, 1)) == pytest.approx(mixes.mean(), rel=0.15), name
    helpers.save(models["Blend"], tmp_path / "model.npz", with_rows=True)
    loaded = helpers.load(tmp_path / "model.npz")
    rest = loaded.predict_distribution(X[:3]).condition({"cement": 300})
    assert rest.names == tuple(mixes.columns[1:])
    assert (loaded.predict(X[:3]) == models["Blend"].predict(X[:3])).all()


def test_the_arm_keeps_its_limits_and_offers_only_real_answers(arm):
    model, goals = arm
    d = model.predict_distribution(goals)
    draws = d.sample(50, random_state=0)
    assert ((draws >= LOWER) & (draws <= UPPER)).all()
    misses = [
        np.linalg.norm(reach(locations) - goal, axis=1)
        for (locations, _), goal in zip(d.modes(), goals, strict=True)
    ]
    assert np.quantile(np.concatenate(misses), 0.98) < 0.1
    assert check_rows(model, goals).empty


def test_a_goal_out_of_reach_is_flagged_and_its_width_makes_sense(arm):
    model, _ = arm
    goals = np.array([[0.6, 0.6], [0.9, 0.9], [0, 0], [-0.4, -0.4]])
    found = check_rows(model, goals)
    assert set(found["row"]) == {1, 2, 3}
    assert set(found["problem"]) == {"an unfamiliar combination"}
    with pytest.warns(UserWarning, match="an unfamiliar combination"):
        d = model.predict_distribution(goals)
    assert (d.hidden.var() ** 0.5).max() < 2 * np.pi


def test_every_model_learns_a_plain_correlation():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1500, 3))
    noise = rng.multivariate_normal([0, 0], [[1, 0.95], [0.95, 1]], len(X))
    y = np.c_[2 * X[:, 0], X[:, 0] + X[:, 1]] + noise
    for name, model in every_model(X, y).items():
        draws = model.predict_distribution(X[:100]).sample(500, random_state=0)
        assert (draws @ [1, -1]).std(axis=0).mean() == pytest.approx(
            0.1**0.5, rel=0.25
        ), name


def test_dependence_survives_a_point_mass_a_count_and_a_transform():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1500, 2))
    t = rng.multivariate_normal([0, 0, 0], 0.2 * np.eye(3) + 0.8, len(X)) + X[:, :1] / 2
    y = np.c_[t[:, 0].clip(0), (1.5 * t[:, 1] + 1).round().clip(0), np.exp(t[:, 2])]
    for name, model in every_model(X, y).items():
        assert model.support_[:2] == (Support(low=0), Support(low=0, step=1)), name
        assert model.transform_[2] is not None, name
        d = model.predict_distribution(X)
        draws = d.sample(3, random_state=0).reshape(-1, 3)
        assert spearmanr(draws)[0] == pytest.approx(spearmanr(y)[0], abs=0.13), name
        assert d.mean().mean(axis=0) == pytest.approx(y.mean(axis=0), rel=0.1), name


def test_a_list_may_state_some_targets_and_leave_others_to_be_inferred():
    rng = np.random.default_rng(0)
    X, y = rng.random((200, 1)), np.c_[rng.poisson(3, 200), rng.uniform(2, 3, 200)]
    model = MDNRegressor(
        support=["auto", "positive"], transform=[None, "log"], n_steps=50
    )
    model.fit(X, y)
    assert model.support_[0].step == 1 and model.transform_[1].kind == "log"
    with pytest.raises(ValueError, match="in its column 1"):
        model.fit(X, y * [1, -1])

"""Judging policies on frames whose true values are known."""

import cbandit
import numpy as np
import pytest
from conftest import OFFERS, best_offers, make_visits


def test_the_interval_covers_what_the_policy_would_earn(trained):
    fresh = make_visits(3000, seed=1)
    truth = 0.9 * (trained.predict(fresh) == best_offers(fresh)).mean()
    for estimator in ("ips", "snips", "doubly_robust"):
        result = cbandit.evaluate(trained, fresh, estimator=estimator, confidence=0.999)
        assert truth - 0.2 < result.lower < truth < result.upper < truth + 0.2
    assert result.effective_size == (trained.predict(fresh) == fresh.action).sum()


def test_each_kind_of_target_is_compared_with_the_first(trained, visits):
    fresh = make_visits(3000, seed=1).assign(_baseline="coupon")
    targets = {
        "logger": "logger",
        "trained": trained,
        "reordered": cbandit.Policy(OFFERS[::-1], categories=["store"]).fit(visits),
        "uniform": "uniform",
        "coupon": cbandit.Always("coupon"),
        "baseline": "baseline",
        "oracle": fresh.action == best_offers(fresh),
    }
    table = cbandit.compare(targets, fresh).to_frame()
    coupons = fresh.reward[fresh.action == "coupon"].mean()
    assert np.allclose(table.value[["logger", "uniform"]], fresh.reward.mean())
    assert np.allclose(table.value[["coupon", "baseline"]], coupons)
    assert (table.gain_lower[["trained", "reordered", "oracle"]] > 0.2).all()
    assert np.allclose(table.gain, table.value - fresh.reward.mean(), atol=1e-3)


def test_a_replay_learns_on_a_copy(visits):
    policy = cbandit.Policy(OFFERS, categories=["store"])
    assert cbandit.evaluate(policy, visits, play="learning").value > 0.4
    assert policy.rounds == 0


def test_a_log_that_is_too_small_warns(trained):
    with pytest.warns(UserWarning, match="effective"):
        assert cbandit.evaluate(trained, make_visits(60, seed=1)).warning


def test_the_lift_is_the_difference_between_the_sides_of_a_holdout():
    random = np.random.default_rng(0)
    held_out = random.random(8000) < 0.5
    data = {"sold": random.random(8000) < np.where(held_out, 0.2, 0.5), "old": held_out}
    estimate = cbandit.lift(data, "sold", holdout=0.5, held_out="old")
    assert 0.2 < estimate.lower < 0.3 < estimate.upper < 0.4

"""One round at a time, in every kind of space."""

import copy
import pickle

import cbandit
import numpy as np
import pytest
from conftest import OFFERS, best_offers, contexts_of


def play(policy, reward_of, rounds=300, **offers):
    for turn in range(rounds):
        decision = policy.choose({"turn": turn % 2}, **offers)
        policy.learn(decision, reward_of(decision.action))
    return policy.choose({"turn": 0}, explore=False, **offers).action


def test_arms_are_learned_by_label_from_dicts(visits):
    policy = cbandit.Policy(OFFERS, categories=["store"])
    right = []
    for context, best in zip(contexts_of(visits), best_offers(visits)):
        decision = policy.choose(context)
        right.append(decision.action == best)
        policy.learn(decision, right[-1])
        assert OFFERS[decision.arm] == decision.action
    assert np.mean(right[-500:]) > 0.7
    assert policy.rounds == len(visits)
    assert set(policy.relevance()) == {"store", "member", "age", "version"}


@pytest.mark.parametrize("context_dim", [None, 2])
def test_rows_of_numbers_are_contexts(context_dim):
    policy = cbandit.Policy(2, context_dim=context_dim)
    for row in np.random.default_rng(0).normal(size=(400, 2)):
        decision = policy.choose(row)
        policy.learn(decision, decision.action == (row[1] > 0))
    strided = np.array([[0, 9], [2, 9]], float)[:, 0]
    rows = [strided, [0, -2], np.float32([0, 2])]
    assert [policy.choose(row, explore=False).action for row in rows] == [1, 0, 1]


def test_points_and_grids_are_played_by_label():
    points = cbandit.Policy(cbandit.Points({"low": [0], "middle": [1], "high": [2]}))
    assert play(points, lambda label: label == "middle") == "middle"
    grid = cbandit.Policy(cbandit.Grid(0, 1, 4))
    assert grid.points[play(grid, lambda arm: arm == 3)] == [0.875]


def test_candidates_are_dicts_or_rows():
    items = [{"item": name, "price": price} for price, name in enumerate("abc")]
    policy = cbandit.Policy(cbandit.Candidates())
    assert play(policy, lambda item: item["item"] == "b", offer=items) is items[1]
    assert policy.choose({}, policy.catalogue(items[::-1]), explore=False).action is items[1]
    by_rows = cbandit.Policy(cbandit.Candidates(2))
    assert list(play(by_rows, lambda row: row[0], offer=[[0, 1], [1, 0]])) == [1, 0]


def test_a_box_and_a_price_keep_to_their_offers():
    assert 0.5 < play(cbandit.Policy(cbandit.Box(0, 1)), lambda x: -((x - 0.7) ** 2)) < 0.9
    box = cbandit.Policy(cbandit.Box([0, 0], [9, 9], start=[1, 8], scale=[0.1, 0.1]))
    assert np.allclose(box.choose().action, [1, 8], atol=1)
    price = cbandit.Policy(cbandit.Price(3, 10))
    assert 4.5 < play(price, lambda p: (p - 2) * (p < 7), payoff=(-2, 1)) < 7.5
    assert 8 <= price.choose(None, (8, 9)).action <= 9


def test_an_offer_and_a_baseline_last_for_one_round():
    policy = cbandit.Policy(OFFERS)
    assert play(policy, lambda label: label == "bundle") == "bundle"
    plain = bytes(policy.choose(explore=False))
    assert policy.choose(None, ["coupon"]).action == "coupon"
    assert bytes(policy.choose(baseline="none", explore=False)) != plain
    assert bytes(policy.choose(explore=False)) == plain


def test_a_slate_is_distinct_and_takes_positions_and_weights():
    policy = cbandit.Policy(OFFERS, seed=1)
    slate = policy.choose_top(2, {"age": 30}, baseline=["none", "coupon"])
    assert len({place.action for place in slate}) == 2
    outcomes = set()
    for amendments in ({}, {"weight": 5}, {"position": 0}):
        twin = copy.copy(policy)
        twin.learn(slate[1], 1, **amendments)
        outcomes.add(bytes(twin))
    assert len(outcomes) == 3


def test_a_decision_waits_unchanged_and_pickles(trained):
    waiting = trained.choose({"store": 3})
    saved = bytes(waiting)
    for store in range(40):
        trained.choose({"store": store})
    thawed = pickle.loads(pickle.dumps(waiting))
    assert (bytes(waiting), thawed.action) == (saved, waiting.action)
    twins = [copy.copy(trained) for _ in range(3)]
    for twin, decision in zip(twins, (waiting, thawed, saved)):
        twin.learn(decision, 1)
    means = [
        twin.scores([{"store": 3, "member": None, "age": None, "version": None}]).mean
        for twin in twins
    ]
    assert np.allclose(means[0], means[1]) and np.allclose(means[0], means[2])


def test_labels_keep_their_types_through_files_and_pickles(tmp_path):
    policy = cbandit.Policy([np.int64(10), 2.5, "3", True], seed=1)
    assert policy.add_arm("new") == "new"
    policy.retire_arm(10.0)
    policy.save(tmp_path / "model")
    for twin in (cbandit.Policy.load(tmp_path / "model"), pickle.loads(pickle.dumps(policy))):
        assert list(map(repr, twin.labels)) == ["10", "2.5", "'3'", "True", "'new'"]
        assert bytes(twin) == bytes(policy)
        assert 10 not in [place.action for place in twin.choose_top(4)]


def test_options_reach_the_library():
    policy = cbandit.Policy(2, "linucb", context_dim=1, adapt=False, lambda_=0.25, seed=2**63 + 1)
    assert (policy.algorithm, policy.option("adapt")) == ("linucb", "off")
    assert (policy.option("lambda"), policy.option("seed")) == (0.25, 2**63 + 1)
    with pytest.warns(UserWarning, match="bandwidth has no effect"):
        cbandit.Policy(2, "ekucb", context_dim=1, kernel="linear", bandwidth=2)


def test_a_copy_repeats_its_draws_until_it_is_reseeded():
    policy = cbandit.Policy(50, floor=0.9, seed=1)
    twin, reseeded = copy.deepcopy(policy), copy.deepcopy(policy)
    reseeded.reseed(7)
    draws = [[each.choose().arm for _ in range(20)] for each in (policy, twin, reseeded)]
    assert draws[0] == draws[1] != draws[2]

"""Frames and arrays: fit, predict and scores."""

import subprocess
import sys

import cbandit
import numpy as np
import pandas as pd
import pytest
from cbandit import _rounds
from cbandit import policy as policy_module
from conftest import OFFERS, best_offers, contexts_of, make_visits


def fitted(data, *roles, **named):
    return cbandit.Policy(OFFERS, categories=["store"], seed=1).fit(data, *roles, **named)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(_rounds, "CHUNK_ROWS", 300)
    monkeypatch.setattr(policy_module, "CHUNK_ROWS", 300)


def test_a_fitted_policy_predicts_as_it_chooses(trained):
    fresh = make_visits(300, seed=1)
    predicted = trained.predict(fresh)
    assert (predicted == best_offers(fresh)).mean() > 0.7
    assert list(predicted) == [trained.choose(c, explore=False).action for c in contexts_of(fresh)]


def test_scores_have_a_column_for_each_arm_on_offer(trained):
    fresh = make_visits(300, seed=1)
    scores = trained.scores(fresh).to_frame()
    assert (scores["mean"].idxmax(axis=1) == best_offers(fresh)).mean() > 0.7
    assert (scores["width"] > 0).all(axis=None)
    offers = [["bundle", "none"], None]
    some = trained.scores(fresh[:2], offer=offers)
    assert np.isnan(some.mean).tolist() == [[False, True, False], [False] * 3]
    assert set(trained.predict(fresh, offer=[["coupon"]] * 300)) == {"coupon"}


@pytest.mark.parametrize(
    "reshape",
    [
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"store": "category", "version": "category"}),
        lambda frame: frame.astype({"store": "float32", "age": "Int16", "action": "category"}),
        lambda frame: frame.astype(object).where(frame.notna(), None),
        lambda frame: frame.astype(object).where(frame.notna(), pd.NA),
        lambda frame: frame[frame.columns[::-1]].set_index(frame.index[::-1]),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.to_records(index=False),
    ],
)
def test_every_form_of_the_same_data_trains_the_same_policy(reshape):
    visits = make_visits(300)
    assert np.array_equal(
        fitted(reshape(visits)).scores(visits).mean, fitted(visits).scores(reshape(visits)).mean
    )


def test_fit_starts_afresh_and_partial_fit_goes_on(trained, visits, small_chunks):
    expected = trained.scores(visits).mean
    halves = fitted(visits[:700]).partial_fit(visits[700:].assign(extra="ignored"))
    assert np.allclose(halves.scores(visits).mean, expected)
    assert np.allclose(halves.fit(visits).scores(visits).mean, expected)
    assert halves.rounds == len(visits)


def test_roles_are_named_or_given_and_are_no_part_of_the_context(visits):
    renamed = visits.rename(columns={"action": "offer", "reward": "bought"}).assign(w=2.0, _id=1)
    policy = fitted(renamed, "offer", visits.reward.to_numpy(), weight="w", context=["age"])
    assert set(policy.relevance()) == {"age"}
    policy = fitted(renamed, "offer", "bought", weight="w")
    assert set(policy.relevance()) == {"store", "member", "age", "version"}
    unweighted = fitted(renamed.drop(columns="w"), "offer", "bought")
    assert policy.scores(visits).width.mean() != unweighted.scores(visits).width.mean()


def test_text_tags_and_vectors_mean_the_same_in_bulk_and_online():
    frame = pd.DataFrame(
        {
            "query": ["Red shoes", "blue HAT", None, "red hat"],
            "tags": [["a", "b"], [], ["b"], None],
            "place": [np.array([1.0, 2]), None, [0, None], (3, 4)],
        }
    )
    rounds = pd.concat([frame] * 100)
    actions = np.arange(400) // 4 % 2
    policy = cbandit.Policy(2, text=["query"])
    policy.fit(rounds, actions, actions == np.tile([0, 1, 1, 0], 100))
    online = [policy.choose(row, explore=False).action for row in frame.to_dict("records")]
    assert list(policy.predict(frame)) == online == [0, 1, 1, 0]
    shouted = frame.assign(query=["SHOES, red!", "hat blue", None, "hat red"])
    assert np.array_equal(policy.scores(shouted).mean, policy.scores(frame).mean)


@pytest.mark.parametrize("context_dim", [None, 3])
def test_arrays_are_learned(context_dim):
    random = np.random.default_rng(0)
    rows, arms = random.normal(size=(900, 3)), random.integers(0, 2, 900)
    best = rows[:, 0] > 0
    if context_dim is None:
        rows[::7, 1] = np.nan
    policy = cbandit.Policy(2, context_dim=context_dim).fit(
        np.asfortranarray(rows), arms, arms == best
    )
    assert (policy.predict(rows) == best).mean() > 0.9
    assert policy.predict(rows[:0]).shape == (0,)


def test_a_policy_of_plain_numbers_takes_a_frames_columns_by_name():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    policy = cbandit.Policy(2, "linucb", context_dim=2).fit(frame, frame.index % 2, frame.a)
    expected = policy.scores(frame.to_numpy()).mean
    assert np.array_equal(policy.scores(frame[["b", "a"]]).mean, expected)
    assert bytes(policy.choose({"b": 1, "a": 2}, explore=False)) == bytes(
        policy.choose([2, 1], explore=False)
    )


def test_candidates_are_shared_or_come_with_each_row():
    items = pd.DataFrame({"item": ["a", "b", "c"]})
    places = np.arange(300) % 3
    users = {"user": ["u"] * 300}
    shared = cbandit.Policy(cbandit.Candidates(), seed=1).fit(
        users, places, places == 2, candidates=items
    )
    offers = [items.to_dict("records")] * 300
    own = cbandit.Policy(cbandit.Candidates(), seed=1).fit(users, places, places == 2, offer=offers)
    assert bytes(shared) == bytes(own)
    offers = [[{"item": "c"}, {"item": "a"}], [{"item": "a"}, {"item": "b"}, {"item": "c"}]]
    assert list(own.predict({"user": ["u"] * 2}, offer=offers)) == [0, 2]
    assert np.isnan(own.scores({"user": ["u"] * 2}, offer=offers).mean).sum() == 1


def test_continuous_actions_are_fitted_and_scored():
    random = np.random.default_rng(0)
    sales = pd.DataFrame({"price": random.uniform(3, 10, 600), "cost": 2.0, "rain": 1.0})
    sales["reward"] = (sales.price - 2) * (sales.price < random.normal(7, 0.5, 600))
    policy = cbandit.Policy(cbandit.Price(3, 10))
    policy.fit(sales, "price", payoff=(-sales.cost, 1), context=["rain"])
    assert 5 < policy.predict(sales[:1], payoff=(-2, 1))[0] < 7.5
    assert policy.scores(sales[:1], [3, 6, 10], payoff=(-2, 1)).mean.argmax() == 1
    doses = pd.DataFrame(random.random((400, 2)), columns=["x", "y"])
    box = cbandit.Policy(cbandit.Box([0, 0], [1, 1])).fit(doses, ["x", "y"], doses.x - doses.y)
    ((x, y),) = box.predict([{}])
    assert x > 0.7 and y < 0.3


def test_a_failure_in_a_late_row_leaves_the_policy_as_it_was(trained, visits, small_chunks):
    before = bytes(trained)
    visits.loc[1500, ["reward", "version"]] = np.nan, "new"
    for method in (trained.fit, trained.partial_fit):
        with pytest.raises(cbandit.InputError, match="row 1500: the reward is missing"):
            method(visits)
        assert bytes(trained) == before


def test_a_bar_is_shown_only_when_asked_for(visits, capsys):
    fitted(visits)
    assert capsys.readouterr() == ("", "")
    fitted(visits, progress=True)
    assert "100%" in capsys.readouterr().err


def test_numpy_is_the_only_requirement():
    program = (
        "import sys; sys.modules['pandas'] = sys.modules['tqdm'] = None; import cbandit;"
        "print(cbandit.Policy(['a']).fit({'x': ['u'], 'y': [1]}, ['a'], [1]).rounds)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"1\n"

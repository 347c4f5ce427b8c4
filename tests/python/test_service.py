"""The service, and its journal as a frame."""

import contextlib
import sqlite3

import cbandit
import numpy as np
import pandas as pd
import pytest
from conftest import OFFERS, best_offers, contexts_of, make_visits, tool


def serve(service, visits, **offers):
    decisions = []
    for row, (context, best) in enumerate(zip(contexts_of(visits), best_offers(visits))):
        decisions.append(service.choose(row, context, now=row, **offers))
        service.reward(row, decisions[-1].action == best)
    service.step(len(visits))
    return decisions


def test_a_journal_reads_back_as_the_frame_that_was_served(trained, tmp_path):
    visits = make_visits(200, seed=1)
    with cbandit.Service(trained, tmp_path, thread=False) as service:
        decisions = serve(service, visits, offer=OFFERS[1:], baseline="coupon")
        assert service.policy().rounds == trained.rounds + 200
    journal = cbandit.read_journal(tmp_path)
    context = list(visits.columns[:4])
    pd.testing.assert_frame_equal(journal[context].astype(visits.dtypes[context]), visits[context])
    assert list(journal.action) == [decision.action for decision in decisions]
    assert list(journal.probability) == [decision.probability for decision in decisions]
    assert list(journal.reward) == list(journal.action == best_offers(visits))
    assert (journal._id[7], journal._time[7]) == ("7", 7)
    assert (journal._offer[7], journal._baseline[7]) == (OFFERS[1:], "coupon")


def test_categories_and_words_known_only_by_their_hashes_still_train(tmp_path):
    visits = make_visits(300).assign(version=lambda frame: frame.version + " of the app")
    untrained = cbandit.Policy(OFFERS, categories=["store"], text=["version"])
    with cbandit.Service(untrained, tmp_path, thread=False) as service:
        serve(service, visits)
    journal = cbandit.read_journal(tmp_path)
    assert journal.store.dropna().str.fullmatch("#[0-9a-f]{16}").all()
    original = visits.assign(action=journal.action, reward=journal.reward)
    expected = untrained.fit(original).scores(visits).mean
    assert np.array_equal(untrained.fit(journal).scores(visits).mean, expected)
    hashed, plain = contexts_of(journal)[0], contexts_of(visits)[0]
    assert bytes(untrained.choose(hashed, explore=False)) == bytes(
        untrained.choose(plain, explore=False)
    )
    named = cbandit.read_journal(tmp_path, {"store": range(10)})
    assert named.store.astype(float).equals(visits.store)


@pytest.mark.parametrize(
    ("space", "context", "offers"),
    [
        (cbandit.Arms(3), np.ones(2), {}),
        (cbandit.Points([[0, 1], [1, 0]]), {"tags": ["a", "b"], "v": [1, 2]}, {"baseline": 1}),
        (cbandit.Candidates(), {"reward": 2}, {"offer": [{"id": "a", "v": [1, 2]}, {"n": 1}]}),
        (cbandit.Candidates(1), None, {"offer": [[1], [2], [3]], "baseline": 2}),
        (cbandit.Price(1, 9), {"x": 1}, {"offer": (2, 8), "payoff": (-1, 1), "baseline": 5}),
        (cbandit.Box([0, 0], [1, 1]), np.ones(2), {"offer": ([0, 0], [0.5, 1])}),
    ],
)
def test_in_every_space_a_journal_teaches_what_the_tool_learns_from_it(
    space, context, offers, tmp_path
):
    dim = len(context) if isinstance(context, np.ndarray) else None
    policy = cbandit.Policy(space, context_dim=dim)
    with cbandit.Service(policy, tmp_path / "journal", thread=False) as service:
        for row in range(60):
            decision = service.choose(row, context, now=0, **offers)
            won = decision.action - 1 if "payoff" in offers else 1
            service.reward(row, won * (row % 3 == 0))
        service.step(0)
    journal = cbandit.read_journal(tmp_path / "journal")
    tool("train", tmp_path / "journal", "--save", tmp_path / "model")
    expected = cbandit.Policy.load(tmp_path / "model")
    actions = list(journal.action[:3]) if isinstance(space, (cbandit.Box, cbandit.Price)) else None
    own, tools = (each.scores(journal, actions).mean for each in (policy.fit(journal), expected))
    assert policy.rounds == 60 and np.allclose(own, tools)


def test_refused_rewards_are_exceptions_of_their_own():
    with cbandit.Service(cbandit.Policy(2), timeout=5, thread=False) as service:
        service.choose_top(["paid", "late"], now=0)
        service.reward("paid", 1)
        with pytest.raises(cbandit.RepeatedIdError):
            service.reward("paid", 1)
        with pytest.raises(cbandit.UnknownIdError):
            service.reward("other", 1)
        service.step(6)
        with pytest.raises(cbandit.ExpiredIdError):
            service.reward("late", 1)
        assert service.counters()["mean_reward"] == pytest.approx(0.5, abs=0.01)


def test_leaving_the_block_frees_the_folder_and_a_service_resumes(tmp_path):
    with cbandit.Service(cbandit.Policy(["a"]), tmp_path) as service:
        with pytest.raises(cbandit.FileError):
            cbandit.Service(None, tmp_path)
        service.add_arm("b")
        service.retire_arm("a")
        assert service.choose("waits").action == "b"
    with pytest.raises(cbandit.InputError, match="closed"):
        service.choose("another")
    assert cbandit.read_journal(tmp_path).empty
    with cbandit.Service(None, tmp_path) as resumed:
        resumed.reward("waits", 1)
        resumed.step()
        assert resumed.policy().labels == ["a", "b"]
    assert list(cbandit.read_journal(tmp_path).action) == ["b"]


def test_a_policy_is_deployed_and_rolled_back_but_not_with_other_labels(trained):
    with cbandit.Service(cbandit.Policy(OFFERS), thread=False) as service:
        service.add_arm("gift")
        with pytest.raises(cbandit.InputError, match="bundle"):
            service.deploy(cbandit.Policy(OFFERS[::-1]))
        service.deploy(trained)
        service.choose("after", {"store": 3})
        assert (service.policy().rounds, service.policy().labels[3]) == (trained.rounds, "gift")
        service.roll_back()
        assert service.policy().rounds == 0


def test_a_holdout_is_journalled_and_gives_the_lift(visits, tmp_path):
    # With no step to learn in, the guard would keep to the baseline.
    trained = cbandit.Policy(OFFERS, categories=["store"], seed=1, safety=1).fit(visits)
    with cbandit.Service(trained, tmp_path, holdout=0.5, thread=False) as service:
        service.choose("never shown", baseline="none", now=0)
        service.cancel("never shown")
        decisions = serve(service, make_visits(1000, seed=1), baseline="none")
    journal = cbandit.read_journal(tmp_path)
    assert list(journal._held_out) == [decision.held_out for decision in decisions]
    assert set(journal.action[journal._held_out]) == {"none"}
    sides = journal.groupby("_held_out").reward.mean()
    estimate = cbandit.lift(journal)
    assert 0 < estimate.lower < sides[False] - sides[True] < estimate.upper


def test_a_damaged_round_is_refused_unless_the_journal_is_salvaged(trained, tmp_path):
    with cbandit.Service(trained, tmp_path, thread=False) as service:
        serve(service, make_visits(20, seed=1))
    with contextlib.closing(sqlite3.connect(tmp_path / "journal.db")) as database, database:
        database.execute("UPDATE rounds SET reward = 5 WHERE id = '7'")
    with pytest.raises(cbandit.Error, match="damaged"):
        cbandit.read_journal(tmp_path)
    with pytest.warns(UserWarning, match="1 damaged"):
        assert len(cbandit.read_journal(tmp_path, salvage=True)) == 19

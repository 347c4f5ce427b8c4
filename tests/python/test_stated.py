"""Knobs, limits, known values and ladders: round by round, in frames and through a journal."""

import math
import pickle

import cbandit
import numpy as np
import pandas as pd
import pytest

CODECS = cbandit.Knobs(
    {"codec": ["none", "zip"], "level": range(1, 4), "window": [4, 16], "share": (0, 1)},
    when={"level": ("codec", "zip")},
)


def test_a_setting_is_a_dict_of_the_knobs_that_apply():
    policy = pickle.loads(pickle.dumps(cbandit.Policy(CODECS, seed=1)))
    pinned = {"codec": "none", "window": 16, "share": 0.25}
    assert policy.choose({}, offer=pinned).action == pinned
    action = policy.choose({}, offer={"codec": "zip", "level": (2, 9)}).action
    assert action["level"] in (2, 3) and isinstance(action["level"], int)
    assert action.keys() == CODECS.knobs.keys()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cbandit.Policy(cbandit.Knobs({"size": [3, 1]})), '"size": levels'),
        (lambda: cbandit.Policy(cbandit.Knobs({"size": (1, 2, 3)})), '"size"'),
        (lambda: cbandit.Policy(cbandit.Knobs({"a": ["x"]}, {"a": ("a", "x")})), "circle"),
        (lambda: cbandit.Policy(CODECS).choose({}, offer={"speed": 1}), "speed"),
        (lambda: cbandit.Policy(CODECS).choose({}, baseline={"codec": "lz"}), "lz"),
        (lambda: cbandit.Policy(2).choose({}, known={"spend": [1, 2]}), '"spend" is unknown'),
        (lambda: cbandit.Policy(2).choose({}, known={"reward": {0: 1}}), "a value for each"),
        (lambda: cbandit.Policy(2).choose({}, ladder=[1, 2]), "for a price"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(cbandit.InputError, match=message):
        call()


def test_knobs_and_outcomes_are_found_among_a_frames_columns():
    frame = pd.DataFrame(
        {"size": 1.0, "codec": ["none", "zip", "zip"], "level": [None, 1, 3], "late": [0, None, 1]}
    ).assign(reward=[0, 1, 2])
    policy = cbandit.Policy(cbandit.Knobs({"codec": ["none", "zip"], "level": [1, 3]}, CODECS.when))
    policy.set_limit("late", 2)
    assert math.isnan(policy.limits["late"].mean)
    policy.fit(pd.concat([frame] * 50))
    assert policy.limits == {"late": (2, pytest.approx(0.5))}
    assert list(policy.relevance()) == ["size"]
    assert policy.predict(frame[:1]).tolist() == [{"codec": "zip", "level": 3}]
    scores = policy.scores(frame[:1], [{"codec": "none"}, {"codec": "zip", "level": 1}])
    assert scores.to_frame()["mean"].to_numpy()[0] == pytest.approx([0, 1], abs=0.2)


def test_a_known_fee_counts_at_once_and_for_one_round():
    policy = cbandit.Policy(["a", "b"], seed=1)
    policy.set_limit("late", 9)
    for _ in range(100):
        decision = policy.choose({})
        policy.learn(decision, decision.arm, outcomes={"late": 3})
    assert policy.choose({}, known={"reward": {"b": -2, "a": 0}}, explore=False).action == "a"
    assert policy.choose({}, explore=False).action == "b"
    assert policy.limits["late"].mean == 3


@pytest.mark.parametrize(
    ("space", "offers", "columns"),
    [
        (
            CODECS,
            {"offer": {"share": 0.5}, "baseline": {"codec": "none", "window": 4, "share": 0.5}},
            {"_offer", "_baseline"},
        ),
        (
            cbandit.Price(1, 10),
            {"ladder": [3, 5], "baseline": 5, "known": {"spend": [1, 1]}},
            {"_ladder", "_baseline", "_known_spend"},
        ),
    ],
)
def test_a_journal_trains_a_policy_with_its_outcomes(tmp_path, space, offers, columns):
    policy, played = cbandit.Policy(space, seed=1), []
    policy.set_limit("spend", 2)
    with cbandit.Service(policy, tmp_path / "journal") as service:
        service.set_limit("late", 0.5)
        for event in range(40):
            played.append(service.choose(event, {"x": event}, **offers).action)
            service.set_outcomes(event, {"late": event % 4 == 0})
            service.reward(event, 0)
        service.step()
    journal = cbandit.read_journal(tmp_path / "journal")
    assert journal.action.tolist() == played and set(journal) >= {"_outcome_late", *columns}
    assert (journal._baseline == offers["baseline"]).all()
    policy.set_limit("late", 0.5)
    means = [limit.mean for limit in policy.fit(journal).limits.values()]
    np.testing.assert_allclose(means, [1 if "known" in offers else np.nan, 0.25])

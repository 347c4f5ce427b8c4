"""Wrong input raises an error that names it, and nothing else happens."""

import contextlib
import datetime
import decimal
import fractions
import warnings

import cbandit
import numpy as np
import pandas as pd
import pytest
from conftest import OFFERS, make_visits


def test_nan_none_and_na_all_mean_missing(trained):
    contexts = [{}] + [{"store": gap, "age": gap} for gap in (None, np.nan, pd.NA, pd.NaT)]
    assert len({bytes(trained.choose(context, explore=False)) for context in contexts}) == 1


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("version", 3, 'field "version" mixes types'),
        ("age", "old", 'field "age" mixes types'),
        ("member", 1, 'field "member" mixes types'),
        ("version", ["a"], 'field "version" mixes types'),
        ("version", "1.0\0", 'field "version" .* NUL'),
        ("version", "\ud800", 'field "version" .* Unicode'),
        ("age", np.inf, 'field "age": row 5'),
        ("store", 1e17, 'field "store" .* digits'),
        ("action", "gift", "column \"action\" is 'gift'"),
        ("action", None, "row 5: the action is missing"),
        ("probability", 0, "row 5: probability is 0"),
    ],
)
def test_a_bad_cell_is_named(column, value, message):
    frame = make_visits(20).astype(object)
    frame.at[5, column] = value
    with pytest.raises(cbandit.InputError, match=message):
        cbandit.Policy(OFFERS, categories=["store"]).fit(frame)


def dense():
    return cbandit.Policy(2, context_dim=2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p, f: p.predict(f.drop(columns="age")), 'no column "age"'),
        (lambda p, f: p.predict(np.ones((2, 4))), "by name"),
        (lambda p, f: p.choose([1, 2]), "by name"),
        (lambda p, f: p.choose({"age": "old"}), 'field "age" is a string'),
        (lambda p, f: p.choose({"version": 2.0}), 'as the string "2.0"'),
        (lambda p, f: p.predict(f.astype({"member": int})), 'field "member" .* as a boolean'),
        (lambda p, f: cbandit.Policy(OFFERS, categories=["stor"]).fit(f), '"stor"'),
        (lambda p, f: p.learn(cbandit.Policy(OFFERS[::-1]).choose({}, ["none"]), 1), "another arm"),
        (lambda p, f: p.choose({}, ["gift"]), "'gift'"),
        (lambda p, f: p.fit(f, reward=[1, 0]), "reward has 2 rows"),
        (lambda p, f: p.fit(f, reward=f.reward[::-1]), "another index"),
        (lambda p, f: p.fit(f, wieght="age"), '"wieght"'),
        (lambda p, f: p.fit(f, offer=[["none"]] * len(f)), "not on offer"),
        (lambda p, f: p.fit(f.assign(day=pd.Timestamp(0))), 'field "day"'),
        (lambda p, f: p.fit(pd.concat([f, f.age], axis=1)), 'two columns are named "age"'),
        (lambda p, f: p.add_arm("none"), "'none'"),
        (lambda p, f: p.learn(p.choose(), None), "reward"),
        (lambda p, f: dense().choose(np.ones(3)), r"shape \(3,\)"),
        (lambda p, f: dense().predict(np.ones((4, 3))), r"shape \(4, 3\)"),
        (lambda p, f: dense().predict(np.ones(2)), r"shape \(2,\)"),
        (lambda p, f: dense().predict([[1, 2], [3, None]]), "row 1, column 1"),
        (lambda p, f: cbandit.Policy(2).fit(np.ones((1, 2)), 0, 1).choose([1]), r"shape \(1,\)"),
        (lambda p, f: cbandit.Policy([3, 3.0]), '"3"'),
        (lambda p, f: cbandit.Policy("ab"), "must be a list"),
        (lambda p, f: cbandit.Policy(2, flor=0.1), "flor"),
        (lambda p, f: cbandit.Policy(2, seed=-1), "seed"),
    ],
)
def test_a_bad_call_is_named_and_teaches_nothing(call, message):
    frame = make_visits(20)
    policy = cbandit.Policy(OFFERS, categories=["store"]).fit(frame)
    before = policy.scores(frame).mean
    with pytest.raises(cbandit.InputError, match=message):
        call(policy, frame)
    assert np.array_equal(policy.scores(frame).mean, before)


def test_a_file_that_is_absent_or_damaged_raises_the_librarys_message(tmp_path):
    with pytest.raises(OSError, match="absent"):
        cbandit.Policy.load(tmp_path / "absent")
    (tmp_path / "cut").write_bytes(bytes(cbandit.Policy(2))[:-9])
    with pytest.raises(cbandit.Error, match="cut") as raised:
        cbandit.Policy.load(tmp_path / "cut")
    assert raised.value.status == 8


ODD_VALUES = [
    *(None, pd.NA, True, -1, 0, 1, 2**64, 10**400, 0.5, np.nan, -np.inf, 1j, object(), len),
    *("", "a", "a\0", "\ud800", "a b=c", "#" + "0" * 16, b"a", datetime.date.min),
    *(decimal.Decimal("NaN"), fractions.Fraction(1, 3), np.timedelta64(1, "s"), np.array(1.0)),
    *([], [[]], [None], [1, 2], [[1], [1, 2]], ["a", 1], [{}], [{}, 1], [[{}], [{"a": []}]]),
    *((), (1, 2), ("a", "b"), {1}, {}, {1: 1}, {"": 1}, {"a": {}}, {"a": [[1]]}, {"a": [1, "b"]}),
    *(
        np.ones((2, 0)),
        np.ones((2, 1)),
        np.ones((2, 2, 2)),
        np.array(["a", "b"]),
        np.ones(2, ">f8"),
    ),
    *(np.ma.masked_all(2), np.zeros(2, "M8[s]"), pd.DataFrame(), pd.DataFrame({"a": [1, 2]})),
]


def calls_with(policy, service, value):
    rows = {"n": [1, 2]} if policy._model.context_dim is None else np.ones((2, 2))
    context = {"n": 1} if policy._model.context_dim is None else [1, 2]
    for role in ("offer", "baseline", "payoff"):
        yield lambda role=role: policy.choose(context, **{role: value})
    for role in cbandit._rounds.ROUND_ROLES:
        yield lambda role=role: policy.fit(rows, **{"action": 1, "reward": 0, role: value})
    yield from (
        lambda: policy.choose(value),
        lambda: policy.choose({"f": value}),
        lambda: policy.choose_top(value, context),
        lambda: policy.learn(value, 1),
        lambda: policy.learn(policy.choose(context), value, weight=value, position=value),
        lambda: policy.fit(value, 1, 0),
        lambda: policy.fit({"f": [value, value]}, 1, 0),
        lambda: policy.scores(rows, value),
        lambda: policy.scores(rows, candidates=value),
        lambda: policy.catalogue(value),
        lambda: policy.add_arm(None, value),
        lambda: policy.retire_arm(value),
        lambda: policy.reseed(value),
        lambda: policy.option(value),
        lambda: cbandit.compare({"a": policy, "b": value}, rows, 1, 0, probability=1),
        lambda: service.choose(value, context, now=value),
        lambda: service.choose_top(value, context),
        lambda: service.reward(value, value),
    )


@pytest.mark.parametrize(
    ("space", "context_dim"),
    [(3, None), (cbandit.Candidates(), None), (cbandit.Candidates(1), 2), (cbandit.Price(1, 2), 2)],
)
def test_any_value_in_any_place_works_or_raises_our_error(space, context_dim):
    warnings.simplefilter("ignore")
    with cbandit.Service(cbandit.Policy(space, context_dim=context_dim), thread=False) as service:
        for value in ODD_VALUES:
            for call in calls_with(cbandit.Policy(space, context_dim=context_dim), service, value):
                with contextlib.suppress(cbandit.Error):
                    call()


def test_any_value_makes_a_space_or_raises_our_error():
    for value in ODD_VALUES:
        spaces = [value, cbandit.Points(value), cbandit.Candidates(value), cbandit.Price(value, 9)]
        spaces += [cbandit.Box(value, value), cbandit.Box(0, 2, value), cbandit.Grid(0, 1, value)]
        arguments = [{"space": space} for space in spaces]
        arguments += [{"space": 2, n: value} for n in ("algorithm", "context_dim", "text", "seed")]
        for named in arguments:
            with contextlib.suppress(cbandit.Error):
                cbandit.Policy(**named)

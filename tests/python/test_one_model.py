"""Python, C++ and the tool give one model the same fields, and get the same choices."""

import io
import json
import subprocess

import cbandit
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, build_folder, make_visits, tool

CONTEXT = ["store", "member", "age", "version"]


def choices_of_host(model, frame):
    lines = frame[CONTEXT].fillna(0).astype({"store": int, "member": int})
    text = lines.to_csv(sep=" ", header=False, index=False)
    host = build_folder() / "tests/python/host"
    output = subprocess.check_output([host, model], input=text, text=True)
    return pd.DataFrame(map(str.split, output.splitlines()), columns=["label", "mean"])


def choices_of_tool(model, frame, folder):
    frame.to_csv(folder / "contexts.csv", index=False)
    output = tool("choose", model, folder / "contexts.csv")
    return list(pd.read_csv(io.StringIO(output), dtype=str).iloc[:, 0])


def test_cpp_and_the_tool_serve_a_frames_policy_as_python_does(trained, tmp_path):
    trained.save(tmp_path / "model")
    fresh = make_visits(300, seed=1)
    predicted, served = trained.predict(fresh), choices_of_host(tmp_path / "model", fresh)
    assert list(served.label) == list(predicted)
    means = trained.scores(fresh).to_frame()["mean"]
    assert list(map(float, served["mean"])) == [means[a][i] for i, a in enumerate(predicted)]
    assert choices_of_tool(tmp_path / "model", fresh[CONTEXT], tmp_path) == list(predicted)


def test_a_whole_number_has_one_spelling_whatever_its_type(trained):
    stores = [3, 3.0, np.int8(3), np.float32(3), "3", "3.0"]
    rounds = {bytes(trained.choose({"store": s, "member": True}, explore=False)) for s in stores}
    rounds.add(bytes(trained.choose({"store": 3, "member": "TRUE"}, explore=False)))
    assert len(rounds) == 1
    assert bytes(trained.choose({"store": 4, "member": True}, explore=False)) not in rounds


@pytest.mark.parametrize("flags", [[], ["--policy", "linucb"]])
def test_python_serves_the_tools_model_as_the_tool_does(visits, tmp_path, flags):
    visits.to_csv(tmp_path / "log.csv", index=False)
    tool("train", tmp_path / "log.csv", "--text", "store", "--save", tmp_path / "model", *flags)
    policy, fresh = cbandit.Policy.load(tmp_path / "model"), make_visits(200, seed=1)[CONTEXT]
    expected = choices_of_tool(tmp_path / "model", fresh, tmp_path)
    assert list(policy.predict(fresh)) == expected
    assert [policy.choose(row, explore=False).action for _, row in fresh.iterrows()] == expected
    assert b'"python"' not in bytes(policy)
    with pytest.raises(cbandit.InputError, match="partial_fit"):
        policy.fit(visits)


def test_cpp_has_the_labels_of_the_tools_model(visits, tmp_path):
    visits.to_csv(tmp_path / "log.csv", index=False)
    tool("train", tmp_path / "log.csv", "--text", "store", "--save", tmp_path / "model")
    fresh = make_visits(50, seed=1).assign(version="1")
    expected = choices_of_tool(tmp_path / "model", fresh[CONTEXT], tmp_path)
    assert list(choices_of_host(tmp_path / "model", fresh).label) == expected


def test_the_tool_goes_on_training_pythons_model(trained, visits, tmp_path):
    trained.save(tmp_path / "model")
    visits.to_csv(tmp_path / "log.csv", index=False)
    tool("train", tmp_path / "log.csv", "--from", tmp_path / "model", "--save", tmp_path / "more")
    more = cbandit.Policy.load(tmp_path / "more")
    assert np.allclose(more.scores(visits).mean, trained.partial_fit(visits).scores(visits).mean)


def test_pythons_labels_and_options_outlive_training_by_the_tool(tmp_path):
    log = pd.DataFrame({"age": [20, 60] * 30, "action": [7, 8, 9] * 20, "reward": [1, 0] * 30})
    early = log[log.action < 9]
    cbandit.Policy([7, 8], "linucb").fit(early).save(tmp_path / "model")
    log.to_csv(tmp_path / "log.csv", index=False)
    tool("train", tmp_path / "log.csv", "--from", tmp_path / "model", "--save", tmp_path / "more")
    more = cbandit.Policy.load(tmp_path / "more")
    assert more.labels == [7, 8, 9]
    assert more.fit(log).algorithm == "linucb"


@pytest.mark.parametrize(
    "space", [cbandit.Arms([7, 8]), cbandit.Box(0, 1), cbandit.Price(1, 2), cbandit.Candidates()]
)
@pytest.mark.parametrize("context_dim", [None, 2])
def test_the_tool_opens_an_untrained_policy(space, context_dim, tmp_path):
    policy = cbandit.Policy(space, context_dim=context_dim)
    policy.save(tmp_path / "model")
    assert policy.algorithm in json.dumps(json.loads(tool("inspect", tmp_path / "model", "--json")))


@pytest.mark.parametrize("name", ["dense-1.0.cb", "dense-1.1.cb", "records-1.1.cb"])
def test_the_models_of_earlier_releases_have_their_labels(name):
    policy = cbandit.Policy.load(ROOT / "tests/tool/models" / name)
    assert policy.labels and all(isinstance(label, str) for label in policy.labels)

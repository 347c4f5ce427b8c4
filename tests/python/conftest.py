"""A shop whose best offer depends on the store, and the ways to reach C and the tool."""

import os
import subprocess
from pathlib import Path

import cbandit
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
OFFERS = ["none", "coupon", "bundle"]


def make_visits(rows, seed=0):
    """Logged at random. Stores are floats, as they become in a column that has gaps."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "store": np.where(random.random(rows) < 0.05, np.nan, random.integers(1, 7, rows)),
            "member": random.random(rows) < 0.5,
            "age": np.where(random.random(rows) < 0.1, np.nan, random.integers(18, 80, rows)),
            "version": random.choice(["1.0", "2.0", "True"], rows),
            "action": random.choice(OFFERS, rows),
            "probability": 1 / 3,
        }
    )
    frame["reward"] = (frame.action == best_offers(frame)) * (random.random(rows) < 0.9) * 1.0
    return frame


def best_offers(frame):
    codes = frame.store.astype(float).fillna(0).astype(int) + (frame.version == "2.0")
    return np.array(OFFERS)[codes % 3]


def contexts_of(frame):
    return frame[["store", "member", "age", "version"]].to_dict("records")


@pytest.fixture
def visits():
    return make_visits(2000)


@pytest.fixture
def trained(visits):
    return cbandit.Policy(OFFERS, categories=["store"], seed=1).fit(visits)


def output_of(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build_folder():
    return Path(os.environ.get("CBANDIT_BUILD", ROOT / "build"))


def tool(*arguments):
    return output_of(build_folder() / "examples/cbandit", *arguments)

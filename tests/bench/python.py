"""Time the Python package beside the same learning in C, by the processor's time.

Needs the package installed, pandas, and the program that python_peer.c builds.
"""

import argparse
import importlib
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import cbandit
import numpy as np

NUMBERS, CATEGORY_SIZES, ARMS, ONLINE_ROUNDS = 4, (5, 30, 10000), 5, 50000


def make_rounds(rows: int) -> Any:
    """In the layout that python_peer.c reads."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, NUMBERS))
    codes = np.column_stack([random.integers(0, size, rows) for size in CATEGORY_SIZES])
    arms = random.integers(0, ARMS, rows)
    is_best = arms == (codes[:, 0] + (numbers[:, 0] > 0)) % ARMS
    return np.column_stack([numbers, codes, arms, random.random(rows) < 0.1 + 0.4 * is_best])


def frame_of(rounds: Any) -> Any:
    columns = {f"n{i}": rounds[:, i] for i in range(NUMBERS)}
    for i in range(len(CATEGORY_SIZES)):
        columns[f"c{i}"] = [f"v{code:.0f}" for code in rounds[:, NUMBERS + i]]
    return importlib.import_module("pandas").DataFrame(columns)


def time_fit(name: str, policy: cbandit.Policy, data: Any, rounds: Any, peer: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, file = Path(folder, "model"), Path(folder, "rounds")
        policy.save(model)
        rounds.tofile(file)
        form = "array" if isinstance(data, np.ndarray) else "frame"
        in_c = float(subprocess.check_output([peer, model, file, form]))
    start = time.process_time()
    policy.fit(data, rounds[:, -2], rounds[:, -1])
    in_python = time.process_time() - start
    print(f"fit, {name}: {in_python:.2f} s; C {in_c:.2f} s; ratio {in_python / in_c:.2f}")


def time_rounds(name: str, policy: cbandit.Policy, contexts: Any, best_arms: list[int]) -> None:
    start = time.process_time()
    for context, best in zip(contexts, best_arms):
        decision = policy.choose(context)
        policy.learn(decision, 1.0 if decision.action == best else 0.0)
    print(f"a round, {name}: {(time.process_time() - start) / len(contexts) * 1e6:.1f} µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--peer", default="build/tests/bench/python_peer")
    arguments = parser.parse_args()
    rounds = make_rounds(arguments.rows)
    numbers, frame = rounds[:, :NUMBERS], frame_of(rounds)
    time_fit(
        "an array with context_dim",
        cbandit.Policy(ARMS, context_dim=NUMBERS),
        numbers,
        rounds,
        arguments.peer,
    )
    time_fit("an array without", cbandit.Policy(ARMS), numbers, rounds, arguments.peer)
    time_fit("a frame", cbandit.Policy(ARMS), frame, rounds, arguments.peer)

    rows, dicts = numbers[:ONLINE_ROUNDS], frame[:ONLINE_ROUNDS].to_dict("records")
    best_arms = (rows[:, 0] > 0).astype(int).tolist()
    time_rounds(
        "a row with context_dim", cbandit.Policy(ARMS, context_dim=NUMBERS), rows, best_arms
    )
    time_rounds("a row without", cbandit.Policy(ARMS), rows, best_arms)
    time_rounds("a dict", cbandit.Policy(ARMS), dicts, best_arms)


if __name__ == "__main__":
    main()

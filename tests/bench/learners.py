"""Play labelled tables as bandits with a neural network and with boosted trees.

A round pays 1 if the arm is the row's last cell. Both learners see numbers that were standardised
over the whole table, which no live learner could. Prints each one's total regret, as a mean over
the seeds. Needs pandas, scikit-learn and LightGBM.
"""

import argparse
import importlib
from collections.abc import Callable
from typing import Any

# Loaded by name, so that checking this file's types needs none of them.
np, pandas, lightgbm, neural_network = (
    importlib.import_module(name)
    for name in ("numpy", "pandas", "lightgbm", "sklearn.neural_network")
)
Array = Any
Table = tuple[Array, Array]  # contexts and labels

UNITS, BATCH, ROUNDS_A_STEP, BONUS = 100, 64, 2, 0.3
TREES, LEAF_ROWS, FEWEST_OUTCOMES = 60, 5, 3


class Rounds:
    """A table, and the arms played on its rows so far."""

    def __init__(self, contexts: Array, labels: Array) -> None:
        self.contexts, self._labels = contexts, labels
        self.arm_count = int(labels.max()) + 1
        self.arms = np.empty(0, dtype=int)

    def play(self, arms: Array) -> None:
        self.arms = np.append(self.arms, arms)

    def rewards(self) -> Array:
        return np.equal(self.arms, self._labels[: len(self.arms)])

    def regret(self) -> int:
        return len(self.arms) - int(self.rewards().sum())

    def next_contexts(self, count: int) -> Array:
        return self.contexts[len(self.arms) :][:count]

    def are_over(self) -> bool:
        return len(self.arms) == len(self.contexts)


def last_layer(network: Any, contexts: Array) -> Array:
    for weights, offsets in zip(network.coefs_[:-1], network.intercepts_[:-1]):
        contexts = (contexts @ weights + offsets).clip(min=0)
    return contexts


def play_network(rounds: Rounds, random: Any) -> None:
    """NeuralLinear (Riquelme et al., 2018) with a UCB bonus, trained on replayed rounds."""
    network = neural_network.MLPRegressor(
        hidden_layer_sizes=(UNITS, UNITS),
        alpha=1e-3,
        learning_rate_init=2e-3,
        random_state=random.integers(1000),
    )
    network.partial_fit(rounds.contexts[:1], np.zeros((1, rounds.arm_count)))
    network.coefs_[-1][:] = network.intercepts_[-1][:] = 0
    covariances = np.stack([np.eye(UNITS)] * rounds.arm_count)
    renewed_at = 0
    while not rounds.are_over():
        for features in last_layer(network, rounds.next_contexts(ROUNDS_A_STEP)):
            leverage = covariances @ features
            variances = (leverage @ features).clip(min=0)
            means = features @ network.coefs_[-1] + network.intercepts_[-1]
            ties = 1e-9 * random.random(rounds.arm_count)
            arm = int((means + BONUS * variances**0.5 + ties).argmax())
            covariances[arm] -= np.outer(leverage[arm], leverage[arm]) / (1 + variances[arm])
            rounds.play(arm)

        # An arm that was not played gets its own prediction as its target, and so no gradient.
        arms = rounds.arms
        replayed = random.integers(len(arms), size=BATCH)
        targets = network.predict(rounds.contexts[replayed])
        targets[np.arange(BATCH), arms[replayed]] = rounds.rewards()[replayed]
        network.partial_fit(rounds.contexts[replayed], targets)

        if len(arms) >= renewed_at + min(renewed_at // 5, 500):
            renewed_at = len(arms)
            features = last_layer(network, rounds.contexts[:renewed_at])
            for arm in range(rounds.arm_count):
                own = features[arms == arm]
                covariances[arm] = np.linalg.inv(own.T @ own + np.eye(UNITS))


def tree_scores(seen: Array, rewards: Array, coming: Array, random: Any) -> Array:
    """One arm's chances of paying; draws from a Beta posterior while it has too little to fit."""
    losses, wins = np.bincount(rewards, minlength=2)
    if min(losses, wins) < FEWEST_OUTCOMES:
        return random.beta(wins + 1, losses + 1, size=len(coming))
    model = lightgbm.LGBMClassifier(
        n_estimators=TREES, min_child_samples=LEAF_ROWS, n_jobs=1, verbosity=-1
    )
    return model.fit(seen, rewards).booster_.predict(coming, num_threads=1)


def play_trees(rounds: Rounds, random: Any) -> None:
    """Greedy, with a classifier an arm that is fitted anew whenever the rounds have grown by 5%."""
    while not rounds.are_over():
        arms, rewards = rounds.arms, rounds.rewards()
        seen, coming = rounds.contexts[: len(arms)], rounds.next_contexts(max(len(arms) // 20, 10))
        scores = [
            tree_scores(seen[arms == arm], rewards[arms == arm], coming, random)
            for arm in range(rounds.arm_count)
        ]
        rounds.play(np.argmax(scores, axis=0))


def read_table(path: str) -> Table:
    table = pandas.read_csv(path, na_filter=False)
    labels, _ = pandas.factorize(table.pop(table.columns[-1]), sort=True)
    for name in table.select_dtypes("number"):
        table[name] = (table[name] - table[name].mean()) / (table[name].std() or 1)
    return pandas.get_dummies(table).to_numpy(dtype=float), labels


def mean_regret(play: Callable[[Rounds, Any], None], table: Table, seeds: int) -> float:
    total = 0
    for seed in range(1, seeds + 1):
        rounds = Rounds(*table)
        play(rounds, np.random.default_rng(seed))
        total += rounds.regret()
    return total / seeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", metavar="TABLE")
    parser.add_argument("--seeds", type=int, default=5, help="runs to average")
    arguments = parser.parse_args()
    print(f"{'network':>8} {'trees':>8}  table")
    for path in arguments.tables:
        table = read_table(path)
        network = mean_regret(play_network, table, arguments.seeds)
        trees = mean_regret(play_trees, table, arguments.seeds)
        print(f"{network:8.0f} {trees:8.0f}  {path}", flush=True)


if __name__ == "__main__":
    main()

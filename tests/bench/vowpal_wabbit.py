"""Run Vowpal Wabbit for the quality benchmark; its packages ship no program of their own.

Each argument after the data file is one set of options. For each, a line with the mean loss and
the seconds a round is printed. The time covers parsing, choosing and learning, but not start-up.
Vowpal Wabbit parses on a second thread, so it gets the lesser of wall time and processor time.
"""

import importlib
import sys
import time

NOT_INSTALLED = 3


def main(data: str, settings: list[str]) -> int:
    try:
        native = importlib.import_module("pylibvw")
    except ImportError:
        return NOT_INSTALLED
    for options in settings:
        learner = native.vw(["--quiet", "--data", data, *options.split()])
        wall, processor = time.perf_counter(), time.process_time()
        learner.run_parser()
        elapsed = min(time.perf_counter() - wall, time.process_time() - processor)
        rounds = learner.get_weighted_examples()
        print(learner.get_sum_loss() / rounds, elapsed / rounds)
        learner.finish()
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))

"""What policies would have earned on the rounds that another one logged."""

import ctypes
import dataclasses
import importlib
import warnings
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from ._columns import Data
from ._constants import Estimator, Play
from ._library import Handle, create, lib
from ._model import Model
from ._rounds import ROUND_ROLES, Rounds
from ._values import Label, member, number, shown, vector
from .errors import InputError
from .policy import Policy

PlayName = Literal["greedy", "exploring", "learning"]
EstimatorName = Literal["ips", "snips", "doubly_robust"]


@dataclasses.dataclass(frozen=True)
class Always:
    """A target that plays one arm in every round."""

    label: Label


Target = Policy | Always | Literal["logger", "uniform", "baseline"] | ArrayLike


class Estimate(NamedTuple):
    """A mean reward a round, or a difference of two, with its interval."""

    value: float
    lower: float
    upper: float

    def __str__(self) -> str:
        return f"{self.value:.4g} ({self.lower:.4g} to {self.upper:.4g})"


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """A target's mean reward a round.

    effective_size: how many rounds of the target's own the log is worth
    mean_weight:    near 1 if the log covers what the target plays
    warning:        why the estimate should not be trusted, or None
    gain:           in a comparison, what it earns a round more than the first target
    """

    value: float
    lower: float
    upper: float
    effective_size: float
    mean_weight: float
    warning: str | None
    gain: Estimate | None = None

    def __str__(self) -> str:
        text = str(Estimate(self.value, self.lower, self.upper))
        return text if self.gain is None else f"{text}, a gain of {self.gain}"


class Comparison(dict[str, Evaluation]):
    """Each target's evaluation, by its name."""

    def to_frame(self) -> Any:
        """A pandas frame with a row for each target."""
        rows = []
        for evaluation in self.values():
            gain = evaluation.gain or Estimate(0, 0, 0)
            gains = {"gain": gain.value, "gain_lower": gain.lower, "gain_upper": gain.upper}
            rows.append(vars(evaluation) | gains)
        return importlib.import_module("pandas").DataFrame(rows, index=list(self))

    def __str__(self) -> str:
        return "\n".join(f"{name}: {evaluation}" for name, evaluation in self.items())


def _estimate(function: Any, *arguments: Any) -> Estimate:
    outputs = [ctypes.c_double() for _ in Estimate._fields]
    function(*arguments, *map(ctypes.byref, outputs))
    return Estimate(*(output.value for output in outputs))


def _log_of(model: Model, data: Any, roles: Mapping[str, Any], progress: bool) -> Handle:
    rounds = Rounds(model, data, roles, ROUND_ROLES)
    rounds.add_outcomes()
    log = rounds.new_log()
    for first, count in rounds.chunks(progress, "read"):
        lib.cb_log_add_table(log, rounds.table, first, count)
    return log


def _judge(target: Target, model: Model, log: Handle, play: Play) -> Handle:
    """The model is a copy that no other thread has."""
    arguments: tuple[Any, ...]
    if isinstance(target, Policy):
        arguments = lib.cb_evaluate_policy, log, model.handle, play
    elif isinstance(target, Always):
        arguments = lib.cb_evaluate_arm, log, model.space, model.arm_of("the arm", target.label)
    elif not isinstance(target, str):
        chances = vector("a target's probabilities", target, lib.cb_log_size(log))
        arguments = lib.cb_evaluate_probabilities, log, chances.ctypes, len(chances)
    elif target == "logger":
        arguments = lib.cb_evaluate_logger, log
    elif target in ("uniform", "baseline"):
        arguments = getattr(lib, f"cb_evaluate_{target}"), log, model.space
    else:
        raise InputError(f'a target is {shown(target)}, not "logger", "uniform" or "baseline"')
    return create(lib.cb_evaluation_destroy, *arguments)


def _compare(
    targets: Mapping[str, Target],
    data: Any,
    roles: dict[str, Any],
    settings: tuple[PlayName, EstimatorName, float],
    progress: bool,
) -> Comparison:
    play = member("play", Play, settings[0])
    measure = member("estimator", Estimator, settings[1]), number("confidence", settings[2])
    listed = list(targets.values()) if isinstance(targets, Mapping) else []
    policy = next((target for target in listed if isinstance(target, Policy)), None)
    if policy is None:
        raise InputError("the targets must be a dict with a Policy, which says what can be played")
    results, first, reader = Comparison(), None, None
    for name, target in targets.items():
        # Each policy reads the data for itself, by its own fields and its own order of arms.
        policy = target if isinstance(target, Policy) else policy
        if policy is not reader:
            reader, model = policy, policy._model.adopt(policy._model.clone_handle())
            log = _log_of(model, data, roles, progress)
        judged = _judge(target, model, log, play)
        warning = lib.cb_evaluation_warning(judged)
        results[name] = Evaluation(
            *_estimate(lib.cb_evaluation_estimate, judged, *measure),
            lib.cb_evaluation_effective_size(judged),
            lib.cb_evaluation_mean_weight(judged),
            warning.decode() if warning else None,
            _estimate(lib.cb_evaluation_difference, judged, first, *measure) if first else None,
        )
        first = first or judged
        if warning:
            warnings.warn(f"{name}: {warning.decode()}", stacklevel=3)
    return results


def evaluate(
    policy: Policy,
    data: Any,
    action: Any = None,
    reward: Any = None,
    *,
    play: PlayName = "greedy",
    estimator: EstimatorName = "snips",
    confidence: float = 0.95,
    progress: bool = False,
    **roles: Any,
) -> Evaluation:
    """Judges a policy on logged rounds that it has not learned. It reads them as `fit` does.

    It plays its best guess, explores as in `choose`, or learns as it goes, on a copy.
    """
    roles |= {"action": action, "reward": reward}
    settings = play, estimator, confidence
    return _compare({"policy": policy}, data, roles, settings, progress)["policy"]


def compare(
    targets: Mapping[str, Target],
    data: Any,
    action: Any = None,
    reward: Any = None,
    *,
    play: PlayName = "greedy",
    estimator: EstimatorName = "snips",
    confidence: float = 0.95,
    progress: bool = False,
    **roles: Any,
) -> Comparison:
    """Judges several targets on the same rounds, and each against the first.

    A target is a Policy, "logger", "uniform", "baseline", Always(label), or the probability that
    any other rule gives to each logged action.
    """
    roles |= {"action": action, "reward": reward}
    return _compare(targets, data, roles, (play, estimator, confidence), progress)


def lift(data: Any, reward: Any = None, *, confidence: float = 0.95, **roles: Any) -> Estimate:
    """What a service with a holdout earned a round more than the baseline, from its journal.

    The interval holds however often it is looked at.
    """
    # Only the rewards and the sides of the experiment count, so the rounds need no real space.
    named = (reward, *roles.values(), "reward", "_reward", "_holdout", "_held_out", "_weight")
    names = {name for name in (*named, "_position") if isinstance(name, str)}
    columns = {name: column for name, column in Data(data).columns.items() if name in names}
    roles |= {"action": 0, "reward": reward, "context": []}
    log = _log_of(Policy(1, context_dim=0)._model, columns, roles, False)
    return _estimate(lib.cb_evaluate_lift, log, number("confidence", confidence))

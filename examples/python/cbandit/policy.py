"""The learner: one round at a time, or whole frames."""

import contextlib
import ctypes
import importlib
import math
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._constants import MAX_ARMS, MAX_DIM, RECORD, Column, FieldKind, OptionType
from ._knobs import dict_of
from ._library import Handle, copy_array, create, lib, listed_names, pointers_to, saved_bytes
from ._model import Model
from ._options import Option, options_text
from ._rounds import CHOICE_ROLES, CHUNK_ROWS, ROUND_ROLES, Rounds
from ._values import (
    Floats,
    Label,
    PathLike,
    c_path,
    c_string,
    items_of,
    matrix,
    number,
    shown,
    whole,
)
from .decision import Catalogue, Decision, Request, new_decision
from .errors import Error, InputError
from .spaces import Arms, Space

Context = Mapping[str, Any] | ArrayLike | None


@dataclass(frozen=True)
class Scores:
    """Each action's expected reward and the width of the policy's doubt about it.

    `mean` and `width` are rows x actions, and NaN where an action is not on offer.
    """

    actions: list[Any]
    mean: Floats
    width: Floats

    def to_frame(self) -> Any:
        """A pandas frame with the columns ("mean", action) and ("width", action)."""
        pandas = importlib.import_module("pandas")
        names = [str(each) if isinstance(each, dict) else each for each in self.actions]
        columns = pandas.MultiIndex.from_product([["mean", "width"], names])
        return pandas.DataFrame(np.hstack([self.mean, self.width]), columns=columns)


class Limit(NamedTuple):
    """An outcome's bound, and its mean so far. That is NaN until a round has had the outcome."""

    most: float
    mean: float


def label_array(labels: list[Label]) -> NDArray[Any]:
    """Of numbers or booleans if the labels are all of one such type, and otherwise of objects."""
    types = set(map(type, labels))
    return np.array(labels, None if len(types) == 1 and str not in types else object)


class Policy:
    """A learner that takes a context, gives an action and hears the reward.

    `space` is a list of the arms' labels, or any Space. Contexts are dicts or rows of numbers, in
    which any value may be missing. With `context_dim` they are exactly so many numbers, which C
    passes as an array. `categories` names fields whose numbers are codes, and `text` those that
    hold free text. Other keywords are the library's options, such as seed=1.

    Any number of threads may share a policy. A call that fails leaves it as it was.
    """

    def __init__(
        self,
        space: Space | Iterable[Label] | int,
        algorithm: str = "auto",
        *,
        context_dim: int | None = None,
        categories: Iterable[str] = (),
        text: Iterable[str] = (),
        **options: Option,
    ) -> None:
        dim = RECORD if context_dim is None else whole("context_dim", context_dim, 0, MAX_DIM)
        handle, labels = (space if isinstance(space, Space) else Arms(space))._create(dim)
        try:
            model = Model.create(handle, algorithm, options_text(options))
        except InputError as error:
            if "with CB_RECORD" not in str(error):
                raise
            raise InputError(f"{error}; or give a context_dim", error.status) from None
        if labels:
            model.set_labels(labels)
        model.declare(categories, text)
        for name in listed_names(lambda index: lib.cb_policy_unused_option(model.handle, index)):
            warnings.warn(f"{name} has no effect as this policy is set up", stacklevel=2)
        self._model = model

    @classmethod
    def _of(cls, model: Model) -> "Policy":
        policy = cls.__new__(cls)
        policy._model = model
        return policy

    # One round at a time

    def choose(
        self,
        context: Context = None,
        offer: Any = None,
        *,
        baseline: Any = None,
        payoff: tuple[float, float] | None = None,
        ladder: ArrayLike | None = None,
        known: Mapping[str, Any] | None = None,
        explore: bool = True,
    ) -> Decision:
        """Picks an action; with explore=False, the one that looks best.

        `offer` is some of the arms, the round's candidates, or (lower, upper) in a box or a price.
        `baseline` is what today's rule would play. A won price pays payoff[0] + payoff[1] * price.
        Knobs are offered as a dict, of values that pin them or of (lower, upper). `ladder` lists the
        prices that are allowed. `known` gives, by outcome or under "reward", what each action is known
        to come to.
        """
        model = self._model
        request = Request(model, context, offer, baseline, payoff)
        if ladder is not None or known is not None:
            request.state(offer, ladder, known)
        choose = lib.cb_policy_choose if explore else lib.cb_policy_exploit
        with model.lock:
            choose(model.handle, request.context, request.context_dim, request.handle)
        return request.decision(request.handle)

    def choose_top(
        self,
        count: int,
        context: Context = None,
        offer: Any = None,
        *,
        baseline: Any = None,
        known: Mapping[str, Any] | None = None,
    ) -> list[Decision]:
        """A slate of `count` actions, best first. `baseline` has one for each place."""
        model = self._model
        request = Request(model, context, offer, None, None)
        request.state(offer, None, known)
        handles = request.slate(whole("count", count, 1, MAX_ARMS), baseline)
        arguments = request.context, request.context_dim, pointers_to(handles), len(handles)
        with model.lock:
            lib.cb_policy_choose_top(model.handle, *arguments)
        return [request.decision(handle) for handle in handles]

    def learn(
        self,
        decision: Decision | bytes,
        reward: float,
        *,
        outcomes: Mapping[str, float] | None = None,
        weight: float | None = None,
        position: int | None = None,
    ) -> None:
        """Higher rewards are better. `outcomes` has the values of those that have limits.

        `position` is where a slate's action was in fact shown.
        """
        model = self._model
        if isinstance(decision, Decision):
            saved, met = decision._round, decision._met
            if model.labels and decision.arm is not None:
                model.check_is_arm(decision.action, decision.arm)
        elif isinstance(decision, bytes):
            saved, met = decision, []
        else:
            raise InputError(f"the decision is {shown(decision)}; it must be one that was chosen")
        is_amended = weight is not None or position is not None or outcomes is not None
        if is_amended or not isinstance(saved, Handle):
            saved = _amended(model, bytes(decision), weight, position)
            for name, outcome in given_outcomes(outcomes):
                lib.cb_decision_set_outcome(saved, name, outcome)
        value = number("the reward", reward)
        with model.lock:
            lib.cb_policy_learn(model.handle, saved, value)
            if met:
                model.meet(met)

    def set_limit(self, outcome: str, most: float) -> None:
        """The mean of this outcome is to be at most `most`. It may be set again at any time."""
        self._model.set_limit(outcome, most)

    @property
    def limits(self) -> dict[str, Limit]:
        """By outcome. A mean that stays above its bound shows that the bound cannot be met."""
        return {name: Limit(*values) for name, values in self._model.limits().items()}

    def catalogue(self, candidates: Iterable[Mapping[str, Any]]) -> Catalogue:
        """Converts dicts or a frame's rows once, so that offering them again costs little."""
        return Catalogue(self._model, candidates)

    # Whole frames

    def fit(
        self,
        data: Any,
        action: Any = None,
        reward: Any = None,
        *,
        progress: bool = False,
        **roles: Any,
    ) -> "Policy":
        """Forgets all that was learned, and learns the rows in order.

        `data` is a frame, a matrix, a dict of columns or a list of dicts. `action`, `reward` and
        the other roles are names of its columns, or have a value for each row. The remaining
        columns are the context. progress=True shows a bar, through tqdm.
        """
        old = self._model
        if old.note.recipe is None:
            raise InputError(
                "this policy was not made in Python, so it cannot be made afresh; call "
                "partial_fit to go on from it, or create a new Policy"
            )
        with old.lock:
            model = Model.create(old.space, *old.note.recipe)
            model.take_labels(old)
            for outcome, (most, _) in old.limits().items():
                model.set_limit(outcome, most)
        # A code stays a category, even if the new frame has lost the dtype that said so.
        fields = old.note.fields.values()
        codes = {
            f.name: f.kind for f in fields if f.kind is FieldKind.CATEGORY and not f.as_written
        }
        model.note.declared = codes | old.note.declared
        rounds = _logged_rounds(model, data, action, reward, roles)
        if rounds.count and not fields:
            rounds.check_has_columns(old.note.declared)
        _learn_rounds(model.handle, rounds, progress)
        model.meet(rounds.met)
        self._model = model
        return self

    def partial_fit(
        self,
        data: Any,
        action: Any = None,
        reward: Any = None,
        *,
        progress: bool = False,
        **roles: Any,
    ) -> "Policy":
        """As `fit`, but goes on from what was learned, and with the fields that it knows."""
        model = self._model
        rounds = _logged_rounds(model, data, action, reward, roles)
        with model.lock:
            # The library undoes a failure within one call, but not the calls before it.
            handle = model.clone_handle() if rounds.count > CHUNK_ROWS else model.handle
            _learn_rounds(handle, rounds, progress)
            model.handle = handle
            model.meet(rounds.met)
        return self

    def predict(self, data: Any, *, progress: bool = False, **roles: Any) -> NDArray[Any]:
        """Each row's best action, with no exploration. A candidate is given by its place."""
        model = self._model
        rounds = Rounds(model, data, roles, CHOICE_ROLES)
        arms = np.empty(rounds.count, np.intp)
        actions = np.empty((rounds.count, model.action_dim))
        with _reading(model, rounds) as handle:
            for first, count in rounds.chunks(progress, "predict"):
                outputs = arms[first:].ctypes, actions[first:].ctypes
                lib.cb_policy_exploit_table(handle, rounds.table, first, count, *outputs)
        if model.knobs:
            return np.fromiter(map(model.knobs.setting, actions), object, len(actions))
        if model.is_continuous:
            return actions[:, 0] if model.action_dim == 1 else actions
        return label_array(model.labels)[arms] if model.labels else arms

    def scores(
        self, data: Any, actions: Any = None, *, progress: bool = False, **roles: Any
    ) -> Scores:
        """Scores every arm or candidate in each row; where there are none, the `actions` given."""
        model = self._model
        if model.has_no_list != (actions is not None):
            raise InputError("actions are to be given for a box, a price or knobs, and only then")
        rounds = Rounds(model, data, roles, CHOICE_ROLES)
        with _reading(model, rounds) as handle:
            if actions is None:
                listed = rounds.labels or list(range(rounds.widest_offer))
                return Scores(listed, *_predict(handle, rounds, len(listed), progress))
            settings = items_of("actions", actions) if model.knobs else []
            given = model.knobs.cell_codes("actions", settings) if settings else actions
            points = matrix("actions", given, model.action_dim)
            scores = np.empty((2, rounds.count, len(points)))
            for place, point in enumerate(points):
                rounds.set_column(Column.ACTION, np.tile(point, (rounds.count, 1)))
                scores[:, :, place : place + 1] = _predict(handle, rounds, 1, progress)
        names = (
            points[:, 0].tolist() if model.action_dim == 1 else list(map(tuple, points.tolist()))
        )
        return Scores(settings or names, scores[0], scores[1])

    # Arms and upkeep

    @property
    def labels(self) -> list[Label]:
        """By arm, retired arms included. An arm with no label goes by its number."""
        return list(self._model.labels)

    @property
    def points(self) -> Floats:
        """The arms' coordinates, a row for each."""
        model = self._model
        with model.lock:
            shape = len(model.labels), model.action_dim
            rows = [lib.cb_space_point(model.space, arm) for arm in range(shape[0])]
            return np.array([copy_array(row, shape[1]) for row in rows]).reshape(shape)

    def add_arm(self, label: Label | None = None, coordinates: ArrayLike | None = None) -> Label:
        """Returns the new arm's label, which is its number if none is given."""
        model = self._model
        with model.lock:
            text, point = model.check_new_arm(label, coordinates)
            lib.cb_policy_add_arm(model.handle, point.ctypes, len(point), None)
            if text is not None:
                lib.cb_policy_set_label(model.handle, len(model.labels), text)
            return model.list_new_arm(label)

    def retire_arm(self, label: Label) -> None:
        """The arm is never chosen again. Rewards for it are still learned."""
        model = self._model
        with model.lock:
            lib.cb_policy_retire_arm(model.handle, model.arm_of("the arm", label))

    def _call(self, function: Any, *arguments: Any) -> Any:
        model = self._model
        with model.lock:
            return function(model.handle, *arguments)

    def reseed(self, seed: int) -> None:
        """A copy may repeat its original's random draws, until it is given a seed of its own."""
        self._call(lib.cb_policy_reseed, whole("seed", seed, 0, 2**64 - 1))

    def advance_clock(self, elapsed: float) -> None:
        """With clock="host", forgets as much as so many units of time call for."""
        self._call(lib.cb_policy_advance_clock, number("elapsed", elapsed))

    def refit(self) -> None:
        """With refit="manual", runs the refit that would otherwise pause a `learn`."""
        self._call(lib.cb_policy_refit)

    @property
    def rounds(self) -> int:
        """How many rewards it has learned."""
        return int(self._call(lib.cb_policy_rounds))

    @property
    def algorithm(self) -> str:
        return str(self._call(lib.cb_policy_algorithm).decode())

    def option(self, name: str) -> Option:
        """The value now in use, whether it was set, is the default, or was learned."""
        c_name, names = c_string("the option's name", name), listed_names(lib.cb_option_name)
        kind = lib.cb_option_type_of(names.index(name)) if name in names else OptionType.REAL
        getters: dict[int, tuple[Any, Any]] = {
            OptionType.REAL: (lib.cb_policy_get_real, ctypes.c_double()),
            OptionType.INTEGER: (lib.cb_policy_get_integer, ctypes.c_uint64()),
            OptionType.WORD: (lib.cb_policy_get_word, ctypes.c_char_p()),
        }
        getter, output = getters[kind]
        self._call(getter, c_name, ctypes.byref(output))
        value: Option = output.value.decode() if kind == OptionType.WORD else output.value
        return value

    def relevance(self, *, of_candidates: bool = False) -> dict[str, float]:
        """Each named field's share in what the policy has learned."""
        fields = self._model.learned_fields()
        return {name: share for name, side, share in fields if side == of_candidates}

    # Saving

    def save(self, path: PathLike) -> None:
        """Replaces the file atomically. C, C++ and the tool open it."""
        model = self._model
        with model.lock:
            lib.cb_policy_save_file(model.ready_handle(), c_path(path))

    @classmethod
    def load(
        cls, path: PathLike, *, categories: Iterable[str] = (), text: Iterable[str] = ()
    ) -> "Policy":
        """Opens a saved policy, or the last checkpoint in a journal's folder.

        One that a C program trained does not say which fields are `categories` or `text`.
        """
        handle, name = Handle(lib.cb_policy_destroy), c_path(path)
        if os.path.isdir(name):
            lib.cb_service_read_journal(name, handle.out, None)
        else:
            lib.cb_policy_load_file(name, handle.out)
        model = Model(handle)
        model.declare(categories, text)
        return cls._of(model)

    def __bytes__(self) -> bytes:
        model = self._model
        with model.lock:
            return saved_bytes(lib.cb_policy_save, model.ready_handle())

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_model": (bytes(self), self._model.note.declared)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        saved, declared = state["_model"]
        model = Model(create(lib.cb_policy_destroy, lib.cb_policy_load, saved, len(saved)))
        model.note.declared = dict(declared)
        self.__dict__.update(state, _model=model)

    def __repr__(self) -> str:
        played = shown(self.labels) if self.labels else self._model.kind.name.lower()
        return f"<Policy {self.algorithm} over {played}, after {self.rounds} rounds>"


def given_outcomes(outcomes: Mapping[str, float] | None) -> list[tuple[bytes, float]]:
    """As the library takes them, without those that are missing."""
    pairs = dict_of("outcomes", {} if outcomes is None else outcomes).items()
    given = [
        (c_string("an outcome", name), number(f"outcome {shown(name)}", v)) for name, v in pairs
    ]
    return [(name, value) for name, value in given if not math.isnan(value)]


def _amended(model: Model, saved: bytes, weight: float | None, position: int | None) -> Handle:
    """A copy of the round, since another thread may be reading the decision itself."""
    handle = new_decision(model)
    lib.cb_decision_load(handle, saved, len(saved))
    if weight is not None:
        lib.cb_decision_set_weight(handle, number("weight", weight))
    if position is not None:
        lib.cb_decision_set_position(handle, whole("position", position, 0, MAX_ARMS - 1))
    return handle


def _logged_rounds(
    model: Model, data: Any, action: Any, reward: Any, roles: dict[str, Any]
) -> Rounds:
    rounds = Rounds(model, data, roles | {"action": action, "reward": reward}, ROUND_ROLES)
    rounds.add_outcomes()
    return rounds


def _learn_rounds(handle: Handle, rounds: Rounds, progress: bool) -> None:
    log = rounds.new_log()
    for first, count in rounds.chunks(progress, "fit"):
        lib.cb_log_clear(log)
        lib.cb_log_add_table(log, rounds.table, first, count)
        try:
            lib.cb_policy_learn_batch(handle, log)
        except Error as error:
            match = re.match(r"round (\d+) of the log(.*)", str(error), re.DOTALL)
            if not match:
                raise
            raise type(error)(f"row {first + int(match[1])}{match[2]}", error.status) from None


@contextlib.contextmanager
def _reading(model: Model, rounds: Rounds) -> Iterator[Handle]:
    """Long work reads a copy, so that other threads need not wait for it."""
    if rounds.count > CHUNK_ROWS:
        yield model.clone_handle()
    else:
        with model.lock:
            yield model.handle


def _predict(handle: Handle, rounds: Rounds, columns: int, progress: bool) -> tuple[Floats, Floats]:
    if rounds.count and not columns:
        raise InputError("this policy chooses among candidates; give an offer, or candidates")
    means, widths = np.empty((2, rounds.count, columns))
    for first, count in rounds.chunks(progress, "scores"):
        outputs = means[first:].ctypes, widths[first:].ctypes
        lib.cb_policy_predict_table(handle, rounds.table, first, count, columns, *outputs)
    return means, widths

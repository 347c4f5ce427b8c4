"""A policy's handle, its lock, and what turns Python's labels and fields into the library's."""

import collections
import ctypes
import re
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._constants import MAX_ARMS, RECORD, FieldKind, SpaceKind
from ._fields import ROW_FIELD, Field
from ._knobs import KnobList
from ._library import Handle, copy_array, create, lib
from ._note import Note
from ._options import parse_options
from ._values import (
    DICT,
    NUMBER,
    STRING,
    Floats,
    Label,
    c_string,
    items_of,
    number,
    plain_spelling,
    shown,
    sort_of,
    spelling,
    vector,
    whole,
)
from .errors import InputError

# Decisions that wait to be used again, which saves a round from allocating its scratch.
MOST_SPARE_DECISIONS = 16

_WHOLE = re.compile(rb"0|-?[1-9][0-9]{0,17}")


def _builtin(label: Any) -> Label:
    """The label in a type that JSON keeps."""
    text, sort = spelling("a label", label), sort_of(label)
    if sort is NUMBER:
        return int(text) if isinstance(label, (int, np.integer)) else float(text)
    return text if sort is STRING else bool(label)


class Model:
    """`handle` and its space are used only under `lock`, since `learn` needs the policy alone."""

    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        self.lock = threading.RLock()
        self.spare_decisions: collections.deque[Handle] = collections.deque(
            maxlen=MOST_SPARE_DECISIONS
        )
        self.note = Note(lib.cb_policy_note(handle))
        self.note_is_stale = False
        self.kind = SpaceKind(lib.cb_space_kind_of(self.space))
        self.is_continuous = self.kind in (SpaceKind.BOX, SpaceKind.PRICE)
        self.knobs = KnobList(self.space)
        self.has_no_list = self.is_continuous or bool(self.knobs)
        context_dim = lib.cb_space_context_dim(self.space)
        self.context_dim: int | None = None if context_dim == RECORD else context_dim
        action_dim = lib.cb_space_action_dim(self.space)
        self.has_record_candidates: bool = action_dim == RECORD
        self.action_dim: int = 0 if self.has_record_candidates else action_dim
        self.labels: list[Label] = []
        self._arms: dict[str, int] = {}
        for arm in range(lib.cb_space_arm_count(self.space)):
            self._list_arm(self._saved_label(arm))

    @classmethod
    def create(cls, space: Any, algorithm: str, options: str) -> "Model":
        name = c_string("the algorithm", algorithm)
        arguments = name, space, parse_options(options)
        model = cls(create(lib.cb_policy_destroy, lib.cb_policy_create, *arguments))
        model.note.recipe = algorithm, options
        model.note.is_ours = model.note_is_stale = True
        return model

    @property
    def space(self) -> int:
        return int(lib.cb_policy_space(self.handle))

    def _saved_label(self, arm: int) -> Label:
        """The note has a label's Python type, and is the only place where 1.1 kept labels."""
        saved = lib.cb_space_label(self.space, arm)
        noted = self.note.labels[arm] if arm < len(self.note.labels) else None
        if noted is not None and saved in (None, spelling("a label", noted).encode()):
            return noted
        if saved is None:
            return arm
        # An arm that a service or C has added is a whole number if it and the first look so.
        is_whole = self.labels and type(self.labels[0]) is int and _WHOLE.fullmatch(saved)
        return int(saved) if is_whole else str(saved.decode())

    def _list_arm(self, label: Label) -> None:
        arm = len(self.labels)
        if self._arms.setdefault(spelling("a label", label), arm) != arm:
            raise InputError(f"arm {arm} has no label, and its number is another arm's")
        self.labels.append(label)

    def set_labels(self, labels: list[Any]) -> None:
        """For a new model, whose arms go by number so far."""
        builtins = [_builtin(label) for label in labels]
        texts = [spelling("a label", label) for label in builtins]
        for arm, text in enumerate(texts):
            lib.cb_policy_set_label(self.handle, arm, c_string("a label", text))
        self.labels, self._arms = builtins, {text: arm for arm, text in enumerate(texts)}

    def take_labels(self, other: "Model") -> None:
        self.labels, self._arms = list(other.labels), dict(other._arms)

    def check_new_arm(self, label: Any, coordinates: Any) -> tuple[bytes | None, Floats]:
        """The label and the coordinates of an arm to add, as the library takes them."""
        if not self.labels:
            raise InputError("this policy has no arms, so none can be added")
        text = spelling("the label", len(self.labels) if label is None else label)
        if not text or text in self._arms:
            raise InputError(f"a new arm needs a label of its own, which {shown(text)} is not")
        point = vector("coordinates", () if coordinates is None else coordinates, self.action_dim)
        return None if label is None else c_string("the label", text), point

    def list_new_arm(self, label: Any) -> Label:
        self._list_arm(len(self.labels) if label is None else _builtin(label))
        self.note_is_stale = True
        return self.labels[-1]

    def arm_of(self, what: str, label: Any) -> int:
        """An arm by its label, or a candidate by its place in the offer."""
        if not self.labels:
            return whole(what, label, 0, MAX_ARMS - 1)
        text = spelling(what, label)
        arm = self._arms.get(text, self._arms.get(plain_spelling(text)))
        if arm is None:
            raise InputError(f"{what} is {shown(label)}, but the arms are {shown(self.labels)}")
        return arm

    def check_is_arm(self, label: Any, arm: int) -> None:
        """A round names its arm by number, which another policy may give to another label."""
        is_own = arm < len(self.labels) and self.labels[arm] is label
        if not is_own and self.arm_of("the decision's action", label) != arm:
            raise InputError(f"the decision is of a policy in which {shown(label)} is another arm")

    def coordinates_of(self, decision: Handle) -> Floats:
        return copy_array(lib.cb_decision_action(decision), self.action_dim)

    def declare(self, categories: Iterable[str], text: Iterable[str]) -> None:
        declared = dict(self.note.declared)
        for what, names, kind in (
            ("categories", categories, FieldKind.CATEGORY),
            ("text", text, FieldKind.TEXT),
        ):
            for name in items_of(what, names):
                c_string(f"a name in {what}", name)
                known = [each.kind for each in self.note.fields.values() if each.name == name]
                if {declared.setdefault(name, kind), *known} != {kind}:
                    raise InputError(f'field "{name}" is in {what}, but is of another kind already')
        if declared and self.context_dim is not None and not self.has_record_candidates:
            raise InputError("categories and text need a policy with no context_dim")
        self.note.declared = declared

    def has_met(self, field: Field) -> bool:
        known = self.note.fields.get((field.name, field.of_candidates))
        if known is None or known.values is None:
            return known is not None
        return field.values is not None and known.values.keys() >= field.values.keys()

    def meet(self, fields: list[Field]) -> None:
        if fields:
            self.note.meet(fields)
            self.note_is_stale = True

    def learned_fields(self) -> list[tuple[str, bool, float]]:
        """The library's own list: each name, whether it is of candidates, and its relevance."""
        name, side, relevance = ctypes.c_char_p(), ctypes.c_int(), ctypes.c_double()
        outputs = ctypes.byref(name), ctypes.byref(side), ctypes.byref(relevance)
        fields = []
        with self.lock:
            for index in range(lib.cb_policy_field_count(self.handle)):
                lib.cb_policy_field(self.handle, index, *outputs)
                text = (name.value or b"").decode(errors="replace")
                fields.append((text, bool(side.value), relevance.value))
        return fields

    def limits(self) -> dict[str, tuple[float, float]]:
        """By outcome, its bound and its mean so far."""
        name, most, mean = ctypes.c_char_p(), ctypes.c_double(), ctypes.c_double()
        limits = {}
        with self.lock:
            for index in range(lib.cb_policy_limit_count(self.handle)):
                lib.cb_policy_limit(self.handle, index, *map(ctypes.byref, (name, most, mean)))
                limits[(name.value or b"").decode(errors="replace")] = most.value, mean.value
        return limits

    def set_limit(self, outcome: str, most: float) -> None:
        with self.lock:
            lib.cb_policy_set_limit(
                self.handle, c_string("the outcome", outcome), number("most", most)
            )

    def known_name(self, outcome: Any) -> bytes | None:
        """The library has NULL for the known part of the reward."""
        return None if outcome == "reward" else c_string("an outcome", outcome)

    def known_row(self, what: str, values: Any) -> Floats:
        """A value for each arm or candidate, in their order or in a dict by label."""
        if sort_of(values) is not DICT:
            return vector(what, values)
        by_arm = {self.arm_of(f"a key of {what}", key): value for key, value in values.items()}
        if not self.labels or len(by_arm) != len(self.labels):
            raise InputError(f"{what} must have a value for each of {shown(self.labels)}")
        return vector(what, [by_arm[arm] for arm in range(len(by_arm))])

    def context_names(self) -> list[str]:
        return [name for name, of_candidates in self.note.fields if not of_candidates]

    def row_length(self) -> int | None:
        """Of the rows that a policy over records has learned, if any."""
        field = self.note.fields.get((ROW_FIELD, False))
        return None if field is None or self.context_dim is not None else field.length or None

    def check_takes_rows(self) -> None:
        """A row of numbers would be a new field, and every field that was learned be missing."""
        if (ROW_FIELD, False) not in self.note.fields:
            learned = [
                name for name, of_candidates, _ in self.learned_fields() if not of_candidates
            ]
            names = self.context_names() or learned
            if names and ROW_FIELD not in names:
                raise InputError(
                    f"the policy takes the fields {shown(names)} by name, not by place"
                )

    def ready_handle(self) -> Handle:
        """Under `lock`: the handle, with its note brought up to date for a copy or a file."""
        if self.note_is_stale and self.note.is_ours:
            has_no_arms = self.has_no_list or self.has_record_candidates
            text = self.note.text(
                self.context_dim, self.labels, None if has_no_arms else list(self._arms)
            )
            lib.cb_policy_set_note(self.handle, text)
        self.note_is_stale = False
        return self.handle

    def clone_handle(self) -> Handle:
        with self.lock:
            return create(lib.cb_policy_destroy, lib.cb_policy_clone, self.ready_handle())

    def adopt(self, handle: Handle) -> "Model":
        """A model of a relative's handle, with what a host's note could not keep."""
        model = Model(handle)
        model.note.declared = self.note.declared | model.note.declared
        return model

"""One round: its context and offer on the way into the library, and the choice on the way out."""

import collections
import ctypes
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ._columns import is_pandas
from ._constants import RECORD, SIZE_MAX, SpaceKind
from ._fields import ROW_FIELD, Field, joined
from ._knobs import dict_of
from ._library import Handle, create, lib, pointers_to, saved_bytes
from ._model import Model
from ._records import dense_row, fill_record, new_record, scratch
from ._values import DICT, MISSING, items_of, matrix, shown, sort_of, vector
from .errors import InputError

# A row of floats that has the right length needs no conversion, and goes straight to the library.
_FLOAT = np.dtype(np.float64)
_C_ROW_FIELD = ROW_FIELD.encode()


class Decision:
    """A choice, to be learned later with its reward. It never changes, and it pickles.

    action:      an arm's label, the chosen candidate, a number, an array in a box of many sides,
                 or a dict of the knobs that apply
    arm:         the arm's number, or the place in the offer or the ladder; otherwise None
    probability: the chance of this action, or its density; NaN if the algorithm does not know it
    held_out:    whether a service left this round to the baseline
    """

    __slots__ = ("_met", "_round", "_spares", "action", "arm", "held_out", "probability")

    def __init__(
        self,
        action: Any,
        arm: int | None,
        probability: float,
        held_out: bool,
        saved: Handle | bytes,
        met: list[Field],
        spares: "collections.deque[Handle] | None" = None,
    ) -> None:
        self.action = action
        self.arm = arm
        self.probability = probability
        self.held_out = held_out
        self._round = saved
        self._met = met
        self._spares = spares

    def __bytes__(self) -> bytes:
        """The round as cb_decision_save gives it, which Policy.learn takes too."""
        saved = self._round
        return saved_bytes(lib.cb_decision_save, saved) if isinstance(saved, Handle) else saved

    def __reduce__(self) -> tuple[Any, ...]:
        outcome = self.action, self.arm, self.probability, self.held_out
        return Decision, (*outcome, bytes(self), self._met)

    def __del__(self) -> None:
        spares = getattr(self, "_spares", None)
        if spares is not None:
            spares.append(self._round)

    def __repr__(self) -> str:
        return f"Decision(action={shown(self.action)}, probability={self.probability:.3g})"


class Catalogue:
    """Candidates that Policy.catalogue has converted once, to be offered many times."""

    def __init__(self, model: Model, candidates: Iterable[Mapping[str, Any]]) -> None:
        given: Any = candidates
        if is_pandas(given, "DataFrame"):
            given = given.to_dict("records")
        self.candidates: tuple[Mapping[str, Any], ...] = tuple(items_of("the offer", given))
        met: list[Field] = []
        self._records = [new_record() for _ in self.candidates]
        for place, (candidate, record) in enumerate(zip(self.candidates, self._records)):
            if sort_of(candidate) is not DICT:
                raise InputError(f"candidate {place} is {shown(candidate)}; it must be a dict")
            fill_record(model, record, candidate, True, met)
        self._met = list(joined({}, met).values())
        self._pointers = pointers_to(self._records)


def new_decision(model: Model) -> Handle:
    with model.lock:
        return create(lib.cb_decision_destroy, lib.cb_decision_create, model.space)


class Request:
    """A decision of the library that holds a round's offers, and is ready for a choice."""

    __slots__ = ("candidates", "context", "context_dim", "handle", "is_reusable", "met", "model")

    def __init__(self, model: Model, context: Any, offer: Any, baseline: Any, payoff: Any) -> None:
        self.model = model
        self.met: list[Field] = []
        self.candidates: Any = None
        try:
            self.handle = model.spare_decisions.pop()
        except IndexError:
            self.handle = new_decision(model)
        # Offers stand in a decision, so it serves again only if the next round must replace them.
        self.is_reusable = (
            baseline is None
            and payoff is None
            and (offer is None or not (model.labels or model.has_no_list))
        )
        self.context: bytes | None = None
        self.context_dim = RECORD if model.context_dim is None else model.context_dim
        is_row = context.__class__ is np.ndarray and context.dtype is _FLOAT
        if is_row and context.shape == (model.context_dim,):
            self.context = context.tobytes()
        elif is_row and context.shape == (model.row_length(),):
            record = scratch.row_records[len(context)]
            lib.cb_record_set_vector(record, _C_ROW_FIELD, context.tobytes(), len(context))
            lib.cb_decision_offer_context(self.handle, record)
        else:
            self._offer_context(context)
        if offer is not None:
            self._offer_actions(offer)
        elif not (model.labels or model.has_no_list):
            raise InputError("this policy chooses among candidates, so the round needs an offer")
        if payoff is not None:
            lib.cb_decision_offer_payoff(self.handle, *vector("payoff", payoff, 2))
        if baseline is not None:
            offer_baseline(model, self.handle, baseline)

    def state(self, offer: Any, ladder: Any, known: Any) -> None:
        """Offers a ladder of prices and known values, where they are not None."""
        if ladder is not None:
            if self.model.kind is not SpaceKind.PRICE or offer is not None:
                raise InputError("a ladder is for a price, and takes the offer's place")
            prices = vector("the ladder", ladder)
            lib.cb_decision_offer_actions(self.handle, prices.ctypes, len(prices), 1)
            self.is_reusable = False
        if known is not None:
            for name, values in dict_of("known", known).items():
                row = self.model.known_row(f"known[{shown(name)}]", values)
                outcome = self.model.known_name(name)
                lib.cb_decision_offer_known(self.handle, outcome, row.ctypes, len(row))
            self.is_reusable = False

    def _offer_context(self, context: Any) -> None:
        model = self.model
        if is_pandas(context, "Series"):
            by_name = model.context_dim is None or model.context_names()
            context = context.to_dict() if by_name else context.to_numpy()
        sort = sort_of(context)
        if model.context_dim is not None:
            row = dense_row(model, context) if sort is DICT else () if context is None else context
            self.context = vector("the context", row, model.context_dim).tobytes()
            return
        if sort is MISSING:
            context = {}
        elif sort is not DICT:
            model.check_takes_rows()
            context = {ROW_FIELD: vector("the context", context)}
        record = scratch.record
        fill_record(model, record, context, False, self.met)
        lib.cb_decision_offer_context(self.handle, record)

    def _offer_actions(self, offer: Any) -> None:
        model, dim = self.model, self.model.action_dim
        if model.has_no_list:
            knobs = model.knobs
            lower, upper = (*knobs.corners("the offer", offer),) if knobs else bounds_of(offer, dim)
            lib.cb_decision_offer_range(self.handle, lower.ctypes, upper.ctypes, dim)
        elif model.labels:
            arms = [model.arm_of("an arm on offer", each) for each in items_of("the offer", offer)]
            lib.cb_decision_offer_arms(self.handle, (ctypes.c_size_t * len(arms))(*arms), len(arms))
        elif model.has_record_candidates:
            catalogue = offer if isinstance(offer, Catalogue) else Catalogue(model, offer)
            lib.cb_decision_offer_records(self.handle, catalogue._pointers, len(catalogue._records))
            self.candidates = catalogue.candidates
            self.met += [field for field in catalogue._met if not model.has_met(field)]
        else:
            points = self.candidates = matrix("the offer", offer, dim).copy()
            lib.cb_decision_offer_actions(self.handle, points.ctypes, len(points), dim)

    def slate(self, count: int, baselines: Any) -> list[Handle]:
        """The decisions of a slate, this one first, each with its own baseline."""
        handles = [self.handle] + [new_decision(self.model) for _ in range(count - 1)]
        self.is_reusable = False
        if baselines is not None:
            listed = items_of("baseline", baselines)
            if len(listed) != count:
                raise InputError(f"baseline has {len(listed)} actions, but the slate has {count}")
            for handle, baseline in zip(handles, listed):
                offer_baseline(self.model, handle, baseline)
        return handles

    def decision(self, handle: Handle, held_out: bool = False) -> Decision:
        """What the library chose into one of this request's handles."""
        model = self.model
        arm = None
        if model.is_continuous:
            coordinates = model.coordinates_of(handle)
            action: Any = float(coordinates[0]) if model.action_dim == 1 else coordinates
            if not self.is_reusable and (rung := lib.cb_decision_arm(handle)) != SIZE_MAX:
                arm = rung
        elif model.knobs:
            action = model.knobs.setting(model.coordinates_of(handle))
        else:
            arm = lib.cb_decision_arm(handle)
            action = model.labels[arm] if self.candidates is None else self.candidates[arm]
        spares = model.spare_decisions if self.is_reusable else None
        probability = lib.cb_decision_probability(handle)
        return Decision(action, arm, probability, held_out, handle, self.met, spares)


def bounds_of(offer: Any, dim: int) -> Sequence[Any]:
    bounds = items_of("the offer", offer)
    if len(bounds) != 2:
        raise InputError(f"the offer is {shown(offer)}; it must be a lower and an upper bound")
    return [vector("a bound of the offer", bound, dim) for bound in bounds]


def offer_baseline(model: Model, handle: Handle, baseline: Any) -> None:
    if sort_of(baseline) is MISSING:
        return
    if model.has_no_list:
        what, knobs = "the baseline", model.knobs
        action = knobs.codes(what, baseline) if knobs else vector(what, baseline, model.action_dim)
        lib.cb_decision_offer_baseline(handle, SIZE_MAX, action.ctypes, len(action))
    else:
        lib.cb_decision_offer_baseline(handle, model.arm_of("the baseline", baseline), None, 0)

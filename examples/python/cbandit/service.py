"""A policy in production."""

import ctypes
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from numpy.typing import ArrayLike

from ._constants import MAX_ARMS
from ._library import Handle, create, lib, listed_names, pointers_to
from ._model import Model
from ._options import Option, options_text, parse_options
from ._values import Label, PathLike, c_path, c_string, items_of, number, shown, spelling, whole
from .decision import Decision, Request
from .errors import InputError
from .policy import Context, Policy, given_outcomes

EventId = str | int


def _c_id(event_id: EventId) -> bytes:
    return c_string("the id", spelling("the id", event_id))


def _time(now: float | None) -> float:
    return time.time() if now is None else number("now", now)


def _model_of(policy: Policy) -> Model:
    if not isinstance(policy, Policy):
        raise InputError(f"the policy is {shown(policy)}; it must be a Policy")
    return policy._model


class Service:
    """Serves a copy of a policy from any number of threads, and learns from rewards by their ids.

    With a `folder` it keeps a journal there, and resumes from one that is there already; `policy`
    may then be None. Other keywords are the service's options, such as timeout=600. Times are
    seconds of time.time(), unless every call is given a `now`. Use it in a `with`, or close it.
    """

    def __init__(
        self, policy: Policy | None, folder: PathLike | None = None, **options: Option
    ) -> None:
        given = None if policy is None else _model_of(policy)
        self._handle = create(
            lib.cb_service_destroy,
            lib.cb_service_open,
            given and given.clone_handle(),
            None if folder is None else c_path(folder),
            parse_options(options_text(options)),
        )
        self._idle = threading.Condition()
        self._calls = 0
        self._is_closed = False
        self._changing = threading.RLock()
        served = self._served_handle()
        self._model = given.adopt(served) if given else Model(served)

    @contextmanager
    def _open(self) -> Iterator[Handle]:
        """Counts the calls under way, since the library must not be closed beneath one."""
        with self._idle:
            if self._is_closed:
                raise InputError("the service is closed")
            self._calls += 1
        try:
            yield self._handle
        finally:
            with self._idle:
                self._calls -= 1
                self._idle.notify_all()

    def _call(self, function: Any, *arguments: Any) -> None:
        with self._open() as handle:
            function(handle, *arguments)

    def _served_handle(self) -> Handle:
        with self._open() as handle:
            return create(lib.cb_policy_destroy, lib.cb_service_policy, handle)

    def _decision(self, request: Request, handle: Handle) -> Decision:
        if request.model.labels and lib.cb_decision_arm(handle) >= len(request.model.labels):
            # Another thread has just added this arm, and is about to list its label.
            with self._changing:
                request.model = self._model
        held_out = ctypes.c_int()
        lib.cb_decision_holdout(handle, ctypes.byref(held_out))
        with request.model.lock:
            request.model.meet(request.met)
        return request.decision(handle, bool(held_out))

    def choose(
        self,
        event_id: EventId,
        context: Context = None,
        offer: Any = None,
        *,
        baseline: Any = None,
        payoff: tuple[float, float] | None = None,
        ladder: ArrayLike | None = None,
        known: Mapping[str, Any] | None = None,
        now: float | None = None,
    ) -> Decision:
        """As Policy.choose. The round then waits for its reward under `event_id`."""
        request = Request(self._model, context, offer, baseline, payoff)
        request.state(offer, ladder, known)
        arguments = request.context, request.context_dim, request.handle
        self._call(lib.cb_service_choose, _c_id(event_id), _time(now), *arguments)
        return self._decision(request, request.handle)

    def choose_top(
        self,
        event_ids: list[EventId],
        context: Context = None,
        offer: Any = None,
        *,
        baseline: Any = None,
        known: Mapping[str, Any] | None = None,
        now: float | None = None,
    ) -> list[Decision]:
        """As Policy.choose_top, with an id for each place."""
        ids = [_c_id(each) for each in items_of("event_ids", event_ids)]
        request = Request(self._model, context, offer, None, None)
        request.state(offer, None, known)
        handles = request.slate(whole("the number of ids", len(ids), 1, MAX_ARMS), baseline)
        arguments = request.context, request.context_dim, pointers_to(handles), len(handles)
        c_ids = (ctypes.c_char_p * len(ids))(*ids)
        self._call(lib.cb_service_choose_top, c_ids, _time(now), *arguments)
        return [self._decision(request, handle) for handle in handles]

    def reward(self, event_id: EventId, reward: float) -> None:
        """Raises RepeatedIdError, ExpiredIdError or UnknownIdError if the round cannot take it."""
        self._call(lib.cb_service_reward, _c_id(event_id), number("the reward", reward))

    def set_outcomes(self, event_id: EventId, outcomes: Mapping[str, float]) -> None:
        """Gives outcomes that have limits, before the reward. It fails as a reward would."""
        for name, value in given_outcomes(outcomes):
            self._call(lib.cb_service_set_outcome, _c_id(event_id), name, value)

    def set_limit(self, outcome: str, most: float) -> None:
        """As Policy.set_limit. It writes the model to the journal."""
        self._call(lib.cb_service_set_limit, c_string("the outcome", outcome), number("most", most))

    def cancel(self, event_id: EventId) -> None:
        """Takes back a round that was never shown. It fails as a reward would."""
        self._call(lib.cb_service_cancel, _c_id(event_id))

    def step(self, now: float | None = None) -> None:
        """Ends the rounds whose wait is over, learns, and writes the journal."""
        self._call(lib.cb_service_step, _time(now))

    def sync(self) -> None:
        """Makes every round and reward so far survive a kill or a loss of power."""
        self._call(lib.cb_service_sync)

    def add_arm(self, label: Label | None = None, coordinates: ArrayLike | None = None) -> Label:
        """Returns the new arm's label, which is its number if none is given."""
        with self._changing:
            model = self._model
            text, point = model.check_new_arm(label, coordinates)
            self._call(lib.cb_service_add_labelled_arm, text, point.ctypes, len(point), None)
            return model.list_new_arm(label)

    def retire_arm(self, label: Label) -> None:
        self._call(lib.cb_service_retire_arm, self._model.arm_of("the arm", label))

    def deploy(self, policy: Policy) -> None:
        """Serves a copy of another policy from now on. Its arms must be in the same order."""
        given = _model_of(policy)
        with self._changing:
            self._call(lib.cb_service_deploy, given.clone_handle())
            self._model = given.adopt(self._served_handle())

    def roll_back(self) -> None:
        """Goes back to the policy that the last deploy replaced."""
        with self._changing:
            self._call(lib.cb_service_roll_back)
            self._model = self._model.adopt(self._served_handle())

    def policy(self) -> Policy:
        """A copy of the policy, as it has learned so far."""
        return Policy._of(self._model.adopt(self._served_handle()))

    def counters(self) -> dict[str, float]:
        counters, value = {}, ctypes.c_double()
        for name in listed_names(lib.cb_service_counter_name):
            self._call(lib.cb_service_counter, name.encode(), ctypes.byref(value))
            counters[name] = value.value
        return counters

    def close(self) -> None:
        """Waits for the calls under way, and syncs the journal. Rounds that wait stay in it."""
        with self._idle:
            if self._is_closed:
                return
            self._is_closed = True
            self._idle.wait_for(lambda: self._calls == 0)
            try:
                lib.cb_service_sync(self._handle)
            finally:
                self._handle.close()

    def __enter__(self) -> "Service":  # noqa: PYI034
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

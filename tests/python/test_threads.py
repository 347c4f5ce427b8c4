"""Sharing between threads, and the freeing of handles."""

import contextlib
import copy
import ctypes
import gc
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import cbandit
import pytest
from conftest import OFFERS, contexts_of, make_visits


def run_at_once(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        for future in [pool.submit(job) for job in jobs]:
            future.result()


def test_threads_share_a_policy_and_no_round_is_lost(trained):
    visits, before = make_visits(200, seed=1), trained.rounds

    def play():
        for context in contexts_of(visits):
            trained.learn(trained.choose(context), 1)

    def work_in_bulk():
        for turn in range(5):
            trained.partial_fit(visits)
            trained.add_arm(f"arm {turn} of {threading.get_ident()}")
            assert set(trained.predict(visits)) <= set(trained.labels)
            assert pickle.loads(pickle.dumps(trained)).rounds > before

    run_at_once(play, play, play, work_in_bulk, work_in_bulk)
    assert trained.rounds == before + (3 + 2 * 5) * len(visits)


def test_a_service_gains_arms_and_closes_while_threads_use_it(tmp_path):
    service = cbandit.Service(cbandit.Policy(OFFERS), tmp_path)
    chosen, rewarded, is_busy = set(), set(), threading.Event()

    def serve():
        with pytest.raises(cbandit.InputError, match="closed"):
            for turn in range(10**7):
                event = f"{threading.get_ident()} {turn}"
                service.choose(event, {"turn": turn % 5})
                chosen.add(event)
                service.reward(event, 1)
                rewarded.add(event)
                is_busy.set()

    def change_and_close():
        with service:
            assert is_busy.wait(60)
            for turn in range(5):
                service.add_arm(f"new {turn}")

    run_at_once(serve, serve, serve, change_and_close)
    with cbandit.Service(None, tmp_path) as resumed:
        for event in chosen - rewarded:
            resumed.cancel(event)
    assert set(cbandit.read_journal(tmp_path)._id) == rewarded


class MallocInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 7),
        ("in_use", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


@pytest.mark.filterwarnings("ignore:same")
def test_handles_are_freed_without_the_garbage_collector():
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    visits = make_visits(100)

    def use_everything():
        policy = cbandit.Policy(OFFERS).fit(visits)
        policy.learn(copy.copy(policy).choose({"age": 1}, OFFERS), 1, weight=2)
        cbandit.compare({"logger": "logger", "same": policy}, visits)
        cbandit.Service(policy, thread=False).choose_top(["a", "b"])
        with contextlib.suppress(cbandit.Error):
            policy.partial_fit(visits, reward=float("nan"))

    gc.disable()
    try:
        in_use = []
        for _ in range(8):
            use_everything()
            in_use.append(mallinfo().in_use)
    finally:
        gc.enable()
    # Each turn makes policies, tables and logs of several times 10,000 bytes.
    assert in_use[-1] - in_use[2] < 5 * 10_000

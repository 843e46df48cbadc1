"""Ways for one thread to wait for another.

They share no lock, unlike those of `threading`. So a KeyboardInterrupt cannot leave one held, and a signal handler can
wait for the same thing as the code that it interrupted.
"""

from __future__ import annotations

import copy
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from ._error import PaddockError

T = TypeVar("T")

_forks = 0
_thread = threading.local()


def _count_fork() -> None:
    global _forks
    _forks += 1


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_count_fork)


def forked() -> PaddockError:
    return PaddockError("this belongs to the process that called fork, and its child cannot use it", "forked")


def check_can_wait() -> None:
    """Python may run an app's `__del__` where no answer could ever come."""
    if sys.is_finalizing():
        raise PaddockError("Python is exiting, so the runtime is closed", "shut_down")
    if getattr(_thread, "serves", False):
        raise PaddockError("a finalizer cannot wait here, on the thread that speaks to the server", "would_block")


def deadline_after(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout


def time_left(deadline: float | None) -> float | None:
    return None if deadline is None else max(0.0, deadline - time.monotonic())


def start_thread(work: Callable[[], object], name: str, *, serves: bool = False) -> threading.Thread:
    """The thread never keeps the app alive, takes none of its signals, and cannot kill it by SIGPIPE."""

    def run() -> None:
        _thread.serves = serves
        if sys.platform != "win32":
            # A fault that is blocked would go round faulthandler.
            faults = {signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL}
            signal.pthread_sigmask(signal.SIG_BLOCK, set(range(1, 32)) - faults)
        work()

    thread = threading.Thread(target=run, name=f"paddock-{name}", daemon=True)
    thread.start()
    return thread


class Promise(Generic[T]):
    """A value or an error that comes later. The first one stands."""

    __slots__ = ("_callbacks", "_forks", "_outcomes")

    def __init__(self) -> None:
        self._outcomes: list[T | BaseException] = []
        self._callbacks: list[Callable[[], object]] = []
        self._forks = _forks

    @property
    def done(self) -> bool:
        return bool(self._outcomes)

    @property
    def outcome(self) -> T | BaseException:
        return self._outcomes[0]

    def settle(self, outcome: T | BaseException) -> None:
        self._outcomes.append(outcome)
        while True:
            try:
                callback = self._callbacks.pop(0)
            except IndexError:
                return
            callback()

    def then(self, callback: Callable[[], object]) -> None:
        """Calls back once: now, or on the thread that settles it. The callback must neither block nor raise."""
        if self._forks != _forks and not self._outcomes:
            raise forked()
        self._callbacks.append(callback)
        if self._outcomes and self.forget(callback):
            callback()

    def forget(self, callback: Callable[[], object]) -> bool:
        """False if it is too late."""
        try:
            self._callbacks.remove(callback)
        except ValueError:
            return False
        return True

    def wait(self, timeout: float | None = None) -> bool:
        if self._outcomes:
            return True
        if self._forks != _forks:
            raise forked()
        if timeout == 0:
            return False
        check_can_wait()
        deadline = deadline_after(timeout)
        gate = threading.Lock()
        gate.acquire()
        release = gate.release
        # On Windows, Ctrl-C does not interrupt a wait for a lock.
        longest = 0.1 if sys.platform == "win32" else 86400.0
        try:
            self.then(release)
            while not self._outcomes and (left := time_left(deadline)) != 0:
                gate.acquire(timeout=longest if left is None else min(left, longest))
        finally:
            self.forget(release)
        return bool(self._outcomes)

    def result(self) -> T:
        self.wait()
        outcome = self._outcomes[0]
        if isinstance(outcome, BaseException):
            # Several threads may raise it, and each needs a traceback of its own.
            raise copy.copy(outcome)
        return outcome


def in_thread(work: Callable[[], T], name: str) -> Promise[T]:
    promise: Promise[T] = Promise()

    def run() -> None:
        try:
            outcome: T | BaseException = work()
        except Exception as error:
            outcome = error
        promise.settle(outcome)

    start_thread(run, name)
    return promise


def all_done(promises: Sequence[Promise[Any]]) -> Promise[Any]:
    """Only its being done means anything. The outcomes are those of `promises`."""
    if len(promises) == 1:
        return promises[0]
    whole: Promise[None] = Promise()

    def check() -> None:
        if all(promise.done for promise in promises):
            whole.settle(None)

    for promise in promises:
        promise.then(check)
    return whole


class Mailbox(Generic[T]):
    """A queue with an end, which threads and event loops can both wait for."""

    def __init__(self) -> None:
        self._items: deque[T] = deque()
        self._changed: Promise[None] = Promise()
        self.ended: Promise[None] = Promise()

    def put(self, item: T) -> None:
        self._items.append(item)
        self._wake()

    def end(self, error: BaseException | None = None) -> None:
        self.ended.settle(error)
        self._wake()

    def _wake(self) -> None:
        changed, self._changed = self._changed, Promise()
        changed.settle(None)

    def take(self) -> T | Promise[None] | None:
        """The next item, None at the end, or a promise after which to ask again. Raises the end's error."""
        # Both are read before the items, so that nothing which comes meanwhile is missed.
        changed, ended = self._changed, self.ended.done
        try:
            return self._items.popleft()
        except IndexError:
            return self.ended.result() if ended else changed

    def get(self, timeout: float | None = None) -> T | None:
        deadline = deadline_after(timeout)
        while isinstance(item := self.take(), Promise):
            if not item.wait(time_left(deadline)):
                raise TimeoutError(f"nothing came within {timeout} seconds")
        return item

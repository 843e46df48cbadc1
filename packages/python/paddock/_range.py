"""One command and all that it starts, as the server reports them. Nothing here blocks."""

from __future__ import annotations

import errno
import operator
import os
import signal
import warnings
from typing import Any, Literal, cast

from ._connection import Connection
from ._error import PaddockError
from ._options import DEFAULT_GRACE, Command, milliseconds
from ._streams import MakePipe, Streams, plain_pipe
from ._types import Fields, Proof, Status
from ._waiting import Promise, all_done, in_thread

LINGER_SECONDS = 0.1
"""What a command leaves gets this long to finish by itself, as a filter in `>(...)` must."""
RELAY_SECONDS = 1.0
"""How long an exit waits for relayed output to reach its file. What the command left may keep that output open."""
_ANSWER_SECONDS = 10.0
_ENDING = ("SIGTERM", "SIGKILL")
_KILL = 9


def exit_code(status: Status) -> int:
    if "exit_code" in status:
        return status["exit_code"]
    if "signal_number" in status:
        return -status["signal_number"]
    raise PaddockError(f"it is not known how the command ended{_why(status)}", "unconfirmed", status)


def _why(status: Status) -> str:
    return "".join(f": {text}" for text in (status.get("reason"), status.get("detail")) if text)


class Range:
    """With `whole` it takes one request, which also stops leftovers, and only `settled` is reported."""

    def __init__(
        self,
        connection: Connection,
        command: Command,
        *,
        whole: bool = False,
        timeout: float | None = None,
        linger: float | None = None,
        make_pipe: MakePipe = plain_pipe,
    ) -> None:
        self.connection = connection
        self._command = command
        self._whole = whole
        self._id = connection.new_id()
        self._sent = False
        self._signals_sent: set[int | str] = set()
        params = command.params(connection)
        if timeout is not None:
            params["timeout_ms"] = max(1, milliseconds(timeout))
        if linger is not None:
            params["linger_ms"] = milliseconds(linger)
        self.streams = Streams(connection, command.options, make_pipe)
        params.update(self.streams.modes, id=self._id)
        try:
            self._request = connection.request("process/run" if whole else "process/start", params)
        except PaddockError as error:
            raise command.explain(error) from None
        self.started: Promise[Fields] = Promise()
        self.exited: Promise[Status] = Promise()
        self.settled: Promise[Status] = Promise()
        self.delivered = all_done([self.settled, *self.streams.file_outputs])
        """It has settled, and its output is in its files."""
        self.over = all_done([self.settled, *self.streams.outputs])
        """It has settled, and its output is in its files and pipes."""

    @property
    def patience(self) -> float:
        """Seconds after which a stop that is still unanswered means that the server is out of reach."""
        grace = self._command.options.get("grace")
        return (DEFAULT_GRACE if grace is None else float(grace)) + _ANSWER_SECONDS

    def start(self) -> None:
        self.connection.soon(self._start)

    def stop(self) -> None:
        """Works after a `start` that was interrupted, too: the writer thread knows whether that came first."""
        if not self.settled.done:
            self.connection.soon(self._stop)

    def stop_rest_after(self, which: int | Literal["SIGTERM", "SIGKILL"]) -> None:
        """Once the command is gone, if that signal means its end or has caused it."""
        always = which in (*_ENDING, signal.SIGTERM, _KILL)

        def stop_if_ended() -> None:
            exit = self.exited.outcome
            if always or (isinstance(exit, dict) and exit.get("signal_number") == which):
                self.stop()

        if which not in self._signals_sent and not self.connection.inherited:
            self._signals_sent.add(which)
            self.exited.then(stop_if_ended)

    def signal(self, which: int | Literal["SIGTERM", "SIGKILL"]) -> Promise[Any]:
        connection = self.connection
        if connection.windows:
            if which not in (*_ENDING, signal.SIGTERM):
                raise ValueError(f"Unsupported signal: {which}")
            return connection.call("process/stop", {"id": self._id})
        if which not in _ENDING:
            which = int(operator.index(cast(int, which)))
        if which == 0:  # It only asks whether the command lives.
            return self.look()
        # Another machine may number its signals differently.
        name = which if connection.local else next((each.name for each in signal.Signals if each == which), which)
        return connection.call("process/signal", {"id": self._id, "signal": str(name)})

    def look(self) -> Promise[Status]:
        if self.settled.done:
            return self.settled
        status: Promise[Status] = Promise()
        answer = self.connection.call("process/status", {"id": self._id})
        # The server forgets a range once it has sent the last status.
        answer.then(lambda: status.settle((self.settled if self.settled.done else answer).outcome))
        return status

    @property
    def proof(self) -> Proof | None:
        settled = self.settled
        return settled.outcome.get("proof") if settled.done and isinstance(settled.outcome, dict) else None

    def pid(self) -> int:
        """Once it has started."""
        answer = self.started.result()
        if "pid" not in answer:
            raise PaddockError("the command was stopped before it could start", "stopped")
        return int(answer["pid"])

    def proven(self) -> Status:
        """The last status, if it proves that the range is gone. The time to wait for it must be over."""
        if not self.settled.wait(0):
            raise PaddockError("could not confirm the range is gone: the server does not answer", "unconfirmed")
        status = self.settled.result()
        if "proof" not in status:
            left = "".join(f"; pid {each.get('pid')} remains" for each in status.get("processes", ()))
            raise PaddockError(f"could not confirm the range is gone{_why(status)}{left}", "unconfirmed", status)
        if status.get("state") == "failed":
            raise PaddockError(f"Paddock lost track of the command{_why(status)}", "unconfirmed", status)
        return status

    def check_output_whole(self) -> None:
        if self.streams.failure:
            raise self.streams.failure
        if self.settled.done:
            self.settled.result()

    def warn_unless_gone(self) -> None:
        """For when an interrupt or a cancellation is on its way up, which no error may replace."""
        try:
            self.proven()
        except PaddockError as error:
            if error.code in ("unconfirmed", "server_lost"):
                warnings.warn(f"{self._command.args!r}: {error}", RuntimeWarning, stacklevel=2)
        except (OSError, ValueError):
            pass  # It never started.

    def _start(self) -> None:
        self._sent = True
        connection, answer = self.connection, self._request.answer
        if not self._whole:
            exit: Promise[Status] = Promise()
            exit.then(lambda: self._exit(exit.outcome))
            connection.expect(("process/exited", self._id), exit)
            last: Promise[Status] = Promise()
            last.then(lambda: self._settle(last.outcome))
            connection.expect(("process/settled", self._id), last)
        answer.then(self._answered)
        self.streams.open_channels()
        connection.submit(self._request, self.streams.passed)
        self.streams.start_relays()

    def _stop(self) -> None:
        if self._sent:
            self.connection.submit(self.connection.request("process/stop", {"id": self._id}))
        else:
            self._refuse(PaddockError("the command was stopped before it could start", "stopped"))

    def _answered(self) -> None:
        outcome = self._request.answer.outcome
        if isinstance(outcome, PaddockError) and outcome.code not in ("server_lost", "shut_down"):
            self._refuse(self._command.explain(outcome))
            return
        if not isinstance(outcome, BaseException):
            # The writer may not have come to it yet, and a copy would keep the app's file locked or busy.
            self.streams.close_passed()
        self.started.settle(outcome)
        if self._whole or isinstance(outcome, BaseException):
            self._settle(outcome)

    def _refuse(self, error: BaseException) -> None:
        self.streams.abandon()
        self.started.settle(error)
        self._settle(error)

    def _exit(self, outcome: Status | BaseException) -> None:
        if self._whole or all(output.done for output in self.streams.file_outputs):
            self.exited.settle(outcome)
            return
        try:
            written = in_thread(lambda: all_done(self.streams.file_outputs).wait(RELAY_SECONDS), "exit")
        except RuntimeError:  # No more threads can be started.
            self.exited.settle(outcome)
        else:
            written.then(lambda: self.exited.settle(outcome))

    def _settle(self, outcome: Status | BaseException) -> None:
        if not self._whole:
            self.connection.unexpect(("process/settled", self._id))
            if self.connection.unexpect(("process/exited", self._id)):
                self._exit(outcome)
        self.streams.close_input()
        self.settled.settle(outcome)


def ignore_if_exited(answer: Promise[Any]) -> None:
    """A signal for a command that has just exited is no error, as in `subprocess`."""
    try:
        answer.result()
    except PaddockError as error:
        if error.code == "invalid_argument":
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL)) from error
        # A finalizer's signal is sent, although it cannot wait for the answer.
        if error.code not in ("refused", "unknown_id", "would_block"):
            raise

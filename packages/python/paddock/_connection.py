"""The protocol of docs/protocol.md, spoken with one server.

A writer thread sends all frames. Signal handlers run on the main thread alone, so no KeyboardInterrupt can cut a frame
short, and no event loop ever blocks on the server. A reader thread hands out what comes, and never waits for the app.
"""

from __future__ import annotations

import contextlib
import errno
import itertools
import json
import os
import queue
import sys
from collections.abc import Callable, Sequence
from typing import Any, cast

from ._descriptor import Descriptor, no_fork_off_main
from ._error import PaddockError
from ._server import Server
from ._types import Event, Fields, Reply
from ._waiting import Mailbox, Promise, forked, start_thread

_PROTOCOL = 1
_MESSAGE_BYTES = 8 << 20
_EXIT_SECONDS = 5.0
_EVENTS: dict[str, Any] = {
    "paddock/job/settled": "job_settled",
    "paddock/job/stopRequested": "job_stop_requested",
    "note": "note",
}

_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False).encode
_live: set[Connection] = set()


def raw_environment() -> dict[Any, Any]:
    """What is behind `os.environ`. It is compared and copied in one step, whatever other threads do."""
    return cast("dict[Any, Any]", getattr(os.environ, "_data", os.environ))


class Request:
    """Encoded by the caller, who thus gets the error for what cannot be sent."""

    __slots__ = ("answer", "body", "id")

    def __init__(self, id: int, method: str, params: Fields) -> None:
        self.id = id
        self.body = _encode({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()
        if len(self.body) > _MESSAGE_BYTES:
            raise PaddockError("the request is too long (limit: 8 MiB)", "limit_reached", errno=errno.E2BIG)
        self.answer: Promise[Any] = Promise()


class Channel:
    """What the server has sent on a channel: data if it is the writer, and credit if it is the reader."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.number = connection.new_id()
        self.mailbox: Mailbox[Any] = Mailbox()

    def send(self, kind: bytes, count: int, data: bytes = b"") -> None:
        self._connection.soon(lambda: self._connection.write(kind, self.number, count, data))

    def used(self, data: bytes | None) -> bytes:
        """Gives back the credit for what was taken from the mailbox."""
        if data and not self.mailbox.ended.done:
            self.send(b"C", len(data))
        return data or b""

    def close(self) -> None:
        if self._connection.drop(self.number):
            self.send(b"E", 0)


class Connection:
    """Must be made under `no_fork`. What is marked "writer" is only for tasks that were given to `soon`."""

    def __init__(self, command: Sequence[str], cwd: str | None, publish: Callable[[Event], None]) -> None:
        self.first_environment = raw_environment().copy()
        self.hello: Promise[Fields] = Promise()
        self.local = cwd is not None  # Only the package's own program is given a folder.
        """It shares the app's machine, and began with its environment. Known once `hello` has come."""
        self.windows = False
        self.inherited = False
        """This process is a forked child of the one that the server belongs to."""
        self.new_id = itertools.count(1).__next__
        self._name = " ".join(command)
        self._publish = publish
        self._tasks: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._expected: dict[object, Promise[Any]] = {}
        self._channels: dict[int, Mailbox[Any]] = {}
        self._early_exits: dict[str, Fields] = {}
        self._failure: PaddockError | None = None
        self._closing = self._retired = self._writer_gone = False
        self._fault = ""
        self._reaped: Promise[None] = Promise()
        try:
            # A copy, since another thread may change the real one during the exec.
            self._server = Server(command, cwd, self.first_environment)
        except OSError as error:
            # As FileNotFoundError, it would be taken to mean the caller's command.
            raise PaddockError(f"could not start '{self._name}': {error}", "server_lost") from error
        _live.add(self)
        try:
            self._writer = start_thread(self._write_all, "writer", serves=True)
            start_thread(self._read_all, "reader", serves=True)
        except BaseException:
            self._tasks.put(None)
            self._server.kill()
            self._server.reap(_EXIT_SECONDS)
            self._reaped.settle(None)
            raise

    @property
    def usable(self) -> bool:
        return not (self._failure or self._closing or self.inherited) and self._server.process.poll() is None

    def soon(self, task: Callable[[], object]) -> None:
        """Runs the task on the writer thread, after those before it. It always runs, and must not raise."""
        if self.inherited:
            raise forked()
        self._tasks.put(task)
        if self._writer_gone:
            self._run_last_tasks()

    def request(self, method: str, params: Fields) -> Request:
        return Request(self.new_id(), method, params)

    def call(self, method: str, params: Fields) -> Promise[Any]:
        request = self.request(method, params)
        self.soon(lambda: self.submit(request))
        return request.answer

    def cancel(self, request: Request) -> None:
        message = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request.id}}
        body = _encode(message).encode()
        if not request.answer.done and not self.inherited:
            self.soon(lambda: self.write(b"M", 0, len(body), body))

    def submit(self, request: Request, descriptors: Sequence[Descriptor] = ()) -> None:
        """Writer. Closes the descriptors."""
        self.expect(request.id, request.answer)
        if self._writer_gone:
            self._fail(request.id, self._failure or self._shut_down())
        self.write(b"M", len(descriptors), len(request.body), request.body, [each.number for each in descriptors])
        for each in descriptors:
            each.close()

    def write(self, kind: bytes, first: int, second: int, body: bytes, descriptors: Sequence[int] = ()) -> None:
        """Writer. After a failure nothing can follow, so the server is told to leave, and the reader reports that."""
        if self._writer_gone or self._failure:
            return
        try:
            self._server.send(kind, first, second, body, descriptors)
        except OSError as error:
            if not isinstance(error, ConnectionError):
                self._fault = self._fault or f"a request could not be sent: {error}"
            self._server.end_input()

    def expect(self, key: object, promise: Promise[Any]) -> None:
        """The key is a request's id, or a notification's method with its subject's id."""
        self._expected[key] = promise
        if self._failure:
            self._fail(key, self._failure)

    def expect_exit(self, terminal_id: str, promise: Promise[Any]) -> None:
        """Only in a callback of the answer that names the terminal, whose exit may have come first."""
        if terminal_id in self._early_exits:
            promise.settle(self._early_exits.pop(terminal_id))
        else:
            self.expect(("terminal/exited", terminal_id), promise)

    def unexpect(self, key: object) -> bool:
        return self._expected.pop(key, None) is not None

    def open(self, channel: Channel) -> None:
        """Writer, before the request that names the channel."""
        self._channels[channel.number] = channel.mailbox
        if self._failure:
            self.drop(channel.number, self._failure)

    def drop(self, channel: int, error: PaddockError | None = None) -> bool:
        mailbox = self._channels.pop(channel, None)
        if mailbox:
            mailbox.end(error)
        return mailbox is not None

    def retire(self) -> None:
        """Ends the server once its calls, processes and raw terminals are over."""
        if not (self.inherited or self._closing):
            self._retired = True
            self.soon(self._end_if_idle)

    def end(self) -> Promise[None]:
        """Ends the server's input, and so all its ranges. Gives the promise that it has been reaped."""
        self._closing = True
        self._tasks.put(None)
        return self._reaped

    def close(self) -> None:
        if not self.inherited and not self.end().wait(_EXIT_SECONDS):
            self._server.kill()
            self._reaped.wait(_EXIT_SECONDS)

    def _end_if_idle(self) -> None:
        if not self._expected and not self._channels:
            self.end()

    def _shut_down(self) -> PaddockError:
        return PaddockError("the runtime was closed, which ends all its work", "shut_down")

    def _fail(self, key: object, error: PaddockError) -> None:
        if promise := self._expected.pop(key, None):
            promise.settle(error)

    def _write_all(self) -> None:
        while task := self._tasks.get():
            task()
            # It must not keep a finished range alive while the thread is idle.
            del task
        self._writer_gone = True
        self._server.end_input()
        self._run_last_tasks()

    def _run_last_tasks(self) -> None:
        with contextlib.suppress(queue.Empty):
            while True:
                if task := self._tasks.get_nowait():
                    task()

    def _read_all(self) -> None:
        try:
            for kind, first, second, body in self._server.frames():
                if kind == b"M":
                    self._receive(json.loads(body.decode(errors="replace")))
                elif kind == b"E":
                    self.drop(first)
                elif (mailbox := self._channels.get(first)) and second:
                    mailbox.put(body if kind == b"D" else second)
                if self._retired:
                    self.soon(self._end_if_idle)
        except ConnectionError:
            pass
        except Exception as error:
            self._fault = self._fault or str(error)
            self._server.kill()
        self._finish()

    def _receive(self, message: Fields) -> None:
        method, params = message.get("method"), message.get("params", {})
        if method is None:
            outcome = _refusal(message["error"]) if "error" in message else message.get("result")
            if promise := self._expected.pop(message.get("id"), None):
                promise.settle(outcome)
            elif message.get("id") is None:
                # Nobody can tell whose request this answers, and its caller would wait for ever.
                raise ValueError(f"it could not read a request: {outcome}")
        elif promise := self._expected.pop((method, params.get("id", params.get("terminal_id"))), None):
            promise.settle(params)
        elif method == "terminal/exited":
            self._early_exits[params["terminal_id"]] = params
        elif method in _EVENTS:
            self._publish(Event(_EVENTS[method], cast(Reply, params)))
        elif method == "fault":
            self._fault = params["text"]
        elif method == "hello":
            if params["protocol"] != _PROTOCOL:
                raise ValueError(f"it speaks protocol {params['protocol']}, and this package speaks {_PROTOCOL}")
            self.local |= (params["pid"], params["parent"]) == (self._server.process.pid, os.getpid())
            self.windows = params["system"] == "windows"
            self.hello.settle(params)

    def _finish(self) -> None:
        closed, self._closing = self._closing, True
        code = self._server.reap(1.0)
        how = self._fault or (f"it died of signal {-code}" if code < 0 else f"it exited with {code}")
        lost = f"the server '{self._name}' was lost: {how}."
        if self.hello.done:
            lost += " Its ranges are being stopped, which cannot be confirmed. Nothing is run again."
        self._failure = failure = self._shut_down() if closed else PaddockError(lost, "server_lost")
        if not closed:
            self._publish(Event("server_lost", {"text": lost}))
        self.hello.settle(failure)
        for number in list(self._channels):
            self.drop(number, failure)
        for key in list(self._expected):
            self._fail(key, failure)
        # This frees a writer that is blocked on a socket which some other process still holds.
        self._server.kill()
        self._tasks.put(None)
        self._writer.join()
        with no_fork_off_main:
            self._server.close()
            _live.discard(self)
        self._reaped.settle(None)


def _refusal(error: Fields) -> PaddockError:
    data = error.get("data") or {}
    code = data.get("code", "invalid_argument" if error["code"] == -32602 else "refused")
    return PaddockError(error["message"], code, errno=getattr(errno, data.get("errno", ""), None))


def close_all() -> None:
    connections = list(_live)
    for connection in connections:
        connection.end()
    for connection in connections:
        connection.close()


def _disown_all() -> None:
    # No promise is settled, because its callbacks would wake the parent's threads through shared descriptors.
    while _live:
        connection = _live.pop()
        connection.inherited = True
        connection._server.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)

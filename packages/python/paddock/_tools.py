"""An owner's jobs and terminals: the tools of docs/tools.md as methods, which either block or can be awaited."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypedDict, TypeVar

from ._connection import Channel, Connection, Request
from ._link import Link
from ._options import Path, surroundings, wire_bytes, wire_path
from ._types import Fields, Reply
from ._waiting import Promise

if TYPE_CHECKING:
    from typing_extensions import Unpack

R = TypeVar("R")


class _Reading(TypedDict, total=False):
    wait_ms: int
    until: str | Sequence[str]
    max_bytes: int


class _Waiting(_Reading, total=False):
    until_port: int
    quiet_ms: int


class _Looking(_Waiting, total=False):
    offset: int | None
    search: str | Sequence[str]
    tail: int
    fresh: bool


class _Starting(TypedDict, total=False):
    wait_ms: int
    until: str | Sequence[str]
    until_port: int
    quiet_ms: int


class _Place(TypedDict, total=False):
    cwd: Path
    env: Mapping[str, str | None]


class _Job(_Waiting, _Place, total=False):
    stdin: str
    keep_stdin: bool
    background: bool
    timeout_ms: int
    grace_ms: int
    memory_mb: int
    label: str


class _Screen(_Place, total=False):
    cols: int
    rows: int
    term: str


class _Opening(_Screen, _Starting, total=False):
    command: str
    label: str


class RawOptions(_Screen, total=False):
    replace_env: bool
    answer_queries: bool
    wait_ms: int


def tool_request(connection: Connection, owner: str, method: str, arguments: Mapping[str, Any]) -> Request:
    params = {name: value for name, value in arguments.items() if value is not None}
    if method in ("run", "terminal_open", "terminal/open"):
        cwd, env = params.pop("cwd", None), params.pop("env", None)
        if connection.local and cwd is not None:
            cwd = os.path.expanduser(os.fsdecode(cwd))
        params.update(surroundings(connection, cwd, env, params.pop("replace_env", False)))
        if isinstance(params.get("argv"), (list, tuple)):
            params["argv"] = [wire_path(each) for each in params["argv"]]
    if method not in ("paddock/job/append", "paddock/job/settle"):
        params["owner"] = owner
    return connection.request(method, params)


class Tools(ABC, Generic[R]):
    def __init__(self, link: Link, name: str) -> None:
        self._link = link
        self.name = name

    @abstractmethod
    def request(self, method: str, /, **arguments: Any) -> R:
        """Any method of the server's, such as `paddock/job/start`, on behalf of this owner."""

    def run(self, command: str | Sequence[Path], **arguments: Unpack[_Job]) -> R:
        """A string runs under the shell, and a list without one. What outlasts the wait becomes a job."""
        program: Fields = {"command": command} if isinstance(command, str) else {"argv": command}
        return self.request("run", **program, **arguments)

    def job_read(self, job_id: str, **arguments: Unpack[_Looking]) -> R:
        return self.request("job_read", job_id=job_id, **arguments)

    def job_send(
        self,
        job_id: str,
        text: str | None = None,
        *,
        close: bool | None = None,
        signal: str | None = None,
        **arguments: Unpack[_Reading],
    ) -> R:
        return self.request("job_send", job_id=job_id, text=text, close=close, signal=signal, **arguments)

    def job_wait(self, job_ids: Sequence[str] | None = None, *, all: bool = False, wait_ms: int | None = None) -> R:
        return self.request("job_wait", job_ids=job_ids, all=all, wait_ms=wait_ms)

    def job_restart(self, job_id: str, **arguments: Unpack[_Starting]) -> R:
        return self.request("job_restart", job_id=job_id, **arguments)

    def job_stop(
        self, job_id: str, *, reason: str | None = None, grace_ms: int | None = None, wait_ms: int | None = None
    ) -> R:
        return self.request("job_stop", job_id=job_id, reason=reason, grace_ms=grace_ms, wait_ms=wait_ms)

    def follow(self, job_id: str, offset: int = 0, *, wait_ms: int | None = None, max_bytes: int | None = None) -> R:
        """Reads without consuming, as soon as there is output."""
        return self.request("paddock/follow", job_id=job_id, offset=offset, wait_ms=wait_ms, max_bytes=max_bytes)

    def list(self) -> R:
        return self.request("list")

    def archive(self) -> R:
        """Stops all this owner's jobs, commands and terminals, and waits for them."""
        return self.request("paddock/archive")

    def terminal_open(self, argv: Sequence[Path] | None = None, **arguments: Unpack[_Opening]) -> R:
        return self.request("terminal_open", argv=argv, **arguments)

    def terminal_send(
        self,
        terminal_id: str,
        text: str | None = None,
        *,
        submit: bool | None = None,
        keys: Sequence[str] | None = None,
        **arguments: Unpack[_Waiting],
    ) -> R:
        return self.request("terminal_send", terminal_id=terminal_id, text=text, submit=submit, keys=keys, **arguments)

    def terminal_read(
        self,
        terminal_id: str,
        view: Literal["new", "screen", "scrollback"] | None = None,
        **arguments: Unpack[_Looking],
    ) -> R:
        return self.request("terminal_read", terminal_id=terminal_id, view=view, **arguments)

    def terminal_resize(self, terminal_id: str, cols: int, rows: int) -> R:
        return self.request("terminal_resize", terminal_id=terminal_id, cols=cols, rows=rows)

    def terminal_signal(
        self, terminal_id: str, signal: Literal["interrupt", "terminate", "kill", "suspend", "hangup"]
    ) -> R:
        return self.request("terminal_signal", terminal_id=terminal_id, signal=signal)

    def terminal_close(self, terminal_id: str) -> R:
        return self.request("terminal_close", terminal_id=terminal_id)


class RawTerminal(ABC, Generic[R]):
    """A terminal that the app draws itself. The owner's tools work on it too, by its `id`."""

    id: str

    def __init__(self, connection: Connection, owner: str, argv: Sequence[Path], options: RawOptions) -> None:
        self._connection = connection
        self._owner = owner
        self._channel = Channel(connection)
        self._exited: Promise[Reply] = Promise()
        arguments = {"argv": argv, "channel": self._channel.number, **options}
        self._opening = tool_request(connection, owner, "terminal/open", arguments)
        self._opening.answer.then(self._opened)

    def _open(self) -> None:
        self._connection.open(self._channel)
        self._connection.submit(self._opening)

    def _opened(self) -> None:
        outcome = self._opening.answer.outcome
        if isinstance(outcome, BaseException):
            self._connection.drop(self._channel.number)
        else:
            self.id = outcome["terminal_id"]
            self._connection.expect_exit(self.id, self._exited)

    def _abandon(self) -> None:
        """The wait for its opening was interrupted, so nobody else could ever close it."""

        def close() -> None:
            if not isinstance(self._opening.answer.outcome, BaseException):
                self._channel.close()
                self._connection.call("terminal_close", {"owner": self._owner, "terminal_id": self.id})

        self._connection.cancel(self._opening)
        # The answer may be on its way already.
        self._connection.soon(lambda: self._opening.answer.then(close))

    @abstractmethod
    def _ask(self, request: Request) -> R: ...

    def _request(self, method: str, **arguments: Any) -> R:
        return self._ask(tool_request(self._connection, self._owner, method, {"terminal_id": self.id, **arguments}))

    def write(self, keystrokes: str | bytes) -> R:
        return self._request(
            "terminal/type", text=keystrokes if isinstance(keystrokes, str) else wire_bytes(keystrokes)
        )

    def resize(self, cols: int, rows: int) -> R:
        return self._request("terminal_resize", cols=cols, rows=rows)

    def close(self) -> R:
        """Stops its whole range. Output that has not arrived yet is dropped."""
        self._channel.close()
        return self._request("terminal_close")

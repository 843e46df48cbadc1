"""The blocking API."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from subprocess import PIPE, STDOUT, CalledProcessError
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from ._connection import Connection, Request
from ._error import PaddockError
from ._link import Link, default_link
from ._options import Args, Options, Path, RunOptions, WaitOptions, is_text
from ._popen import Popen as _Popen
from ._run import CompletedProcess, Run
from ._tools import RawOptions, RawTerminal, Tools, tool_request
from ._types import Event, Reply
from ._waiting import Mailbox

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


def _greeted(connection: Connection) -> Connection:
    connection.hello.result()
    return connection


def _ask(connection: Connection, request: Request) -> Reply:
    try:
        connection.soon(lambda: connection.submit(request))
        return cast(Reply, request.answer.result() or {})
    except BaseException:
        connection.cancel(request)
        raise


class Terminal(RawTerminal[Reply]):
    def _ask(self, request: Request) -> Reply:
        return _ask(self._connection, request)

    def read(self, timeout: float | None = None) -> bytes:
        """The next raw output, or b"" at its end. The program waits while too much is unread."""
        return self._channel.used(self._channel.mailbox.get(timeout))

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def wait(self, timeout: float | None = None) -> Reply:
        """The terminal's fields, once its program has exited and all its output has arrived."""
        if not self._exited.wait(timeout):
            raise TimeoutError(f"{self.id} did not exit within {timeout} seconds")
        return self._exited.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.close()
        except PaddockError as error:
            if error.code not in ("unknown_id", "forked"):
                raise


class Owner(Tools[Reply]):
    """One chat's jobs and terminals. An interrupted call is cancelled."""

    def request(self, method: str, /, **arguments: Any) -> Reply:
        connection = _greeted(self._link.connection())
        return _ask(connection, tool_request(connection, self.name, method, arguments))

    def raw_terminal(self, argv: Sequence[Path], **options: Unpack[RawOptions]) -> Terminal:
        terminal = Terminal(_greeted(self._link.connection()), self.name, argv, options)
        try:
            terminal._connection.soon(terminal._open)
            terminal._opening.answer.result()
        except BaseException:
            terminal._abandon()
            raise
        return terminal


class Events:
    """All events from its creation on, for as long as it is kept. It ends when the runtime is closed."""

    def __init__(self, mailbox: Mailbox[Event]) -> None:
        self._mailbox = mailbox

    def get(self, timeout: float | None = None) -> Event | None:
        """None at the end. Raises TimeoutError."""
        return self._mailbox.get(timeout)

    def __iter__(self) -> Iterator[Event]:
        while event := self.get():
            yield event


class Runtime:
    """A server of its own, started on first use by `command`, such as `["ssh", "box", "paddock", "serve"]`."""

    def __init__(self, command: Sequence[str | os.PathLike[str]] | None = None) -> None:
        self._link = Link(command)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the server and all its ranges, with no proof. To have one, stop or archive them first."""
        self._link.close()

    def owner(self, name: str) -> Owner:
        return Owner(self._link, name)

    def events(self) -> Events:
        return Events(self._link.subscribe())

    @overload
    def run(self, args: Args, **options: Unpack[RunOptions]) -> CompletedProcess[bytes]: ...
    @overload
    def run(
        self,
        args: Args,
        *,
        text: Literal[True],
        encoding: str | None = None,
        errors: str | None = None,
        **options: Unpack[RunOptions],
    ) -> CompletedProcess[str]: ...
    @overload
    def run(
        self, args: Args, *, encoding: str, errors: str | None = None, **options: Unpack[RunOptions]
    ) -> CompletedProcess[str]: ...
    @overload
    def run(self, args: Args, **options: Any) -> CompletedProcess[Any]: ...
    def run(self, args: Args, **options: Any) -> CompletedProcess[Any]:
        """As `subprocess.run`. It stops what the command left, and neither returns nor raises before that is gone."""
        run = Run(args, options)
        run.prepare(_greeted(self._link.connection_as_now()))
        try:
            run.range.start()
            run.gather()
        except BaseException:
            if not run.range.connection.inherited:
                run.range.stop()
                run.gather_for(run.range.patience)
                run.range.warn_unless_gone()
            raise
        finally:
            run.pipes.close()
        return run.result()

    def call(self, args: Args, **options: Unpack[WaitOptions]) -> int:
        return self.run(args, **options).returncode

    def check_call(self, args: Args, **options: Unpack[WaitOptions]) -> int:
        if code := self.call(args, **options):
            raise CalledProcessError(code, args)
        return 0

    @overload
    def check_output(self, args: Args, **options: Unpack[RunOptions]) -> bytes: ...
    @overload
    def check_output(
        self,
        args: Args,
        *,
        text: Literal[True],
        encoding: str | None = None,
        errors: str | None = None,
        **options: Unpack[RunOptions],
    ) -> str: ...
    @overload
    def check_output(
        self, args: Args, *, encoding: str, errors: str | None = None, **options: Unpack[RunOptions]
    ) -> str: ...
    @overload
    def check_output(self, args: Args, **options: Any) -> Any: ...
    def check_output(self, args: Args, **options: Any) -> Any:
        for name in ("stdout", "check"):
            if name in options:
                raise ValueError(f"{name} argument not allowed, it will be overridden.")
        if "input" in options and options["input"] is None:
            options["input"] = "" if is_text(options) else b""
        return self.run(args, stdout=PIPE, check=True, **options).stdout

    def getstatusoutput(self, cmd: str, *, encoding: str | None = None, errors: str | None = None) -> tuple[int, str]:
        done = self.run(cmd, shell=True, text=True, stdout=PIPE, stderr=STDOUT, encoding=encoding, errors=errors)
        return done.returncode, done.stdout.removesuffix("\n")

    def getoutput(self, cmd: str, *, encoding: str | None = None, errors: str | None = None) -> str:
        return self.getstatusoutput(cmd, encoding=encoding, errors=errors)[1]

    @overload
    def Popen(self, args: Args, bufsize: int = -1, **options: Unpack[Options]) -> _Popen[bytes]: ...
    @overload
    def Popen(
        self,
        args: Args,
        bufsize: int = -1,
        *,
        text: Literal[True],
        encoding: str | None = None,
        errors: str | None = None,
        **options: Unpack[Options],
    ) -> _Popen[str]: ...
    @overload
    def Popen(
        self, args: Args, bufsize: int = -1, *, encoding: str, errors: str | None = None, **options: Unpack[Options]
    ) -> _Popen[str]: ...
    @overload
    def Popen(self, args: Args, bufsize: int = -1, **options: Any) -> _Popen[Any]: ...
    def Popen(self, args: Args, bufsize: int = -1, **options: Any) -> _Popen[Any]:
        return _Popen(args, bufsize, _link=self._link, **options)


default_runtime = Runtime()
default_runtime._link = default_link

"""The asyncio forms. They work in any event loop, and share the default server with the blocking ones."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator, Coroutine, Sequence
from subprocess import DEVNULL, PIPE, STDOUT
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast, overload

from ._connection import Connection, Request
from ._descriptor import Descriptor
from ._error import PaddockError
from ._link import Link, default_link
from ._options import Args, Command, Options, Path, RunOptions
from ._range import LINGER_SECONDS, RELAY_SECONDS, Range, exit_code, ignore_if_exited
from ._run import CompletedProcess, Run
from ._streams import plain_pipe
from ._tools import RawOptions, RawTerminal, Tools, tool_request
from ._types import Event, Proof, Reply, Status
from ._waiting import Mailbox, Promise, in_thread

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = [
    "DEVNULL",
    "PIPE",
    "STDOUT",
    "Events",
    "Owner",
    "Process",
    "Runtime",
    "Terminal",
    "create_subprocess_exec",
    "create_subprocess_shell",
    "run",
]

_T = TypeVar("_T")
_LIMIT = 1 << 16


async def _wait(promise: Promise[Any], timeout: float | None = None) -> None:
    if promise.done:
        return
    loop = asyncio.get_running_loop()
    done = asyncio.Event()

    def wake() -> None:
        with contextlib.suppress(RuntimeError):  # The loop has been closed.
            loop.call_soon_threadsafe(done.set)

    promise.then(wake)
    timer = None if timeout is None else loop.call_later(timeout, done.set)
    try:
        await done.wait()
    finally:
        promise.forget(wake)
        if timer:
            timer.cancel()


async def _result(promise: Promise[_T]) -> _T:
    await _wait(promise)
    return promise.result()


async def _get(mailbox: Mailbox[_T]) -> _T | None:
    while isinstance(item := mailbox.take(), Promise):
        await _wait(item)
    return item


async def _greeted(connection: Connection) -> Connection:
    await _result(connection.hello)
    return connection


async def _ask(connection: Connection, request: Request) -> Reply:
    try:
        connection.soon(lambda: connection.submit(request))
        return cast(Reply, await _result(request.answer) or {})
    except BaseException:
        connection.cancel(request)
        raise


async def _give_up(range: Range, reason: BaseException) -> None:
    range.stop()
    # A coroutine that is being closed may not wait.
    if not isinstance(reason, GeneratorExit):
        await _wait(range.settled, range.patience)
        if not isinstance(reason, PaddockError):
            range.warn_unless_gone()


def _loop_pipe(command_reads: bool) -> tuple[Descriptor, Any]:
    """A pipe whose other end an event loop can wait for."""
    if sys.platform == "win32":
        import msvcrt
        from asyncio import windows_utils

        read, write = windows_utils.pipe(duplex=command_reads, overlapped=(not command_reads, command_reads))
        theirs, ours = (read, write) if command_reads else (write, read)
        flags = os.O_NOINHERIT | (os.O_RDONLY if command_reads else 0)
        return Descriptor(msvcrt.open_osfhandle(theirs, flags)), windows_utils.PipeHandle(ours)
    else:
        return plain_pipe(command_reads)


class Process:
    """As `asyncio.subprocess.Process`. `stop`, `wait_settled` and `async with` concern the command's whole range."""

    pid: int

    def __init__(self, range: Range) -> None:
        self._range = range
        self._loop = asyncio.get_running_loop()
        self._transports: list[asyncio.BaseTransport] = []
        self.stdin: asyncio.StreamWriter | None = None
        self.stdout: asyncio.StreamReader | None = None
        self.stderr: asyncio.StreamReader | None = None

    def __repr__(self) -> str:
        return f"<paddock.aio.Process {self.pid}>"

    async def _start(self, limit: int) -> None:
        try:
            self._range.start()
            await _wait(self._range.started)
            self.pid = self._range.pid()
            for index, end in enumerate(self._range.streams.ours):
                if end is not None:
                    await self._attach(index, end, limit)
        except BaseException as error:
            self._close_pipes()
            for end in filter(None, self._range.streams.ours):
                end.close()
            await _give_up(self._range, error)
            raise

    async def _attach(self, index: int, end: Any, limit: int) -> None:
        loop, reader = self._loop, asyncio.StreamReader(limit)
        protocol = asyncio.StreamReaderProtocol(reader)
        pipe = open(end.release(), "rb" if index else "wb", 0) if isinstance(end, Descriptor) else end
        if index == 0:
            writing, _ = await loop.connect_write_pipe(lambda: protocol, pipe)
            self._transports.append(writing)
            self.stdin = asyncio.StreamWriter(writing, protocol, None, loop)
        else:
            self._transports.append((await loop.connect_read_pipe(lambda: protocol, pipe))[0])
            setattr(self, "stdout" if index == 1 else "stderr", reader)

    def _close_pipes(self) -> None:
        for transport in self._transports:
            transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Closes the pipes, waits for the command, and stops what it left. A cancellation stops it all at once."""
        self._close_pipes()
        if error is not None and not isinstance(error, Exception):
            await _give_up(self._range, error)
            return
        try:
            await self.wait()
            await _wait(self._range.settled, LINGER_SECONDS)
        except BaseException as interruption:
            await _give_up(self._range, interruption)
            raise
        await self.stop()
        await self.wait_settled()

    @property
    def returncode(self) -> int | None:
        """None while it runs, and also if its end is not known, for which `wait` raises."""
        with contextlib.suppress(PaddockError):
            if self._range.exited.done:
                return exit_code(self._range.exited.result())
        return None

    @property
    def proof(self) -> Proof | None:
        """How it is known that the range is gone. None until then."""
        return self._range.proof

    async def wait(self) -> int:
        return exit_code(await _result(self._range.exited))

    async def communicate(self, input: bytes | bytearray | memoryview | None = None) -> tuple[bytes, bytes]:
        async def feed() -> None:
            if self.stdin:
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    if input and not self.stdin.is_closing():
                        self.stdin.write(input)
                        await self.stdin.drain()
                self.stdin.close()

        async def read(stream: asyncio.StreamReader | None) -> Any:
            return await stream.read() if stream else None

        _, stdout, stderr = await asyncio.gather(feed(), read(self.stdout), read(self.stderr))
        await self.wait()
        self._range.check_output_whole()
        return stdout, stderr

    def send_signal(self, signal: int) -> None:
        self._signal(signal)

    def terminate(self) -> None:
        self._signal("SIGTERM")

    def kill(self) -> None:
        self._signal("SIGKILL")

    def _signal(self, signal: int | Literal["SIGTERM", "SIGKILL"]) -> None:
        self._range.stop_rest_after(signal)
        if self._range.exited.done:
            exit_code(self._range.exited.result())
            # As in asyncio, a child whose output is still held open can be signalled without an error.
            if not self._range.settled.done and any(pipe and not pipe.at_eof() for pipe in (self.stdout, self.stderr)):
                return
            raise ProcessLookupError
        answer = self._range.signal(signal)

        # The call cannot wait, so a refusal goes to the loop's exception handler. A lost server shows in `wait`.
        def report() -> None:
            outcome = answer.outcome
            if isinstance(outcome, PaddockError) and outcome.code not in ("server_lost", "shut_down"):
                with contextlib.suppress(RuntimeError):  # The loop has been closed.
                    self._loop.call_soon_threadsafe(ignore_if_exited, answer)

        answer.then(report)

    async def status(self) -> Status:
        """The range as it is now, with its `processes` and `ports`."""
        return await _result(self._range.look())

    async def stop(self) -> Status:
        """Asks the whole range to end, kills it after the grace period, and waits for the proof."""
        self._range.stop()
        await _wait(self._range.settled, self._range.patience)
        status = self._range.proven()
        await self.wait()
        await _wait(self._range.delivered, RELAY_SECONDS)
        return status

    async def wait_settled(self) -> Status:
        """Waits until the whole range is gone, and stops nothing."""
        await _wait(self._range.delivered)
        status = self._range.proven()
        await self.wait()
        self._range.check_output_whole()
        return status


class Terminal(RawTerminal[Coroutine[Any, Any, Reply]]):
    async def _ask(self, request: Request) -> Reply:
        return await _ask(self._connection, request)

    async def read(self) -> bytes:
        """The next raw output, or b"" at its end. The program waits while too much is unread."""
        return self._channel.used(await _get(self._channel.mailbox))

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while data := await self.read():
            yield data

    async def wait(self) -> Reply:
        """The terminal's fields, once its program has exited and all its output has arrived."""
        return await _result(self._exited)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        try:
            await self.close()
        except PaddockError as error:
            if error.code not in ("unknown_id", "forked"):
                raise


class Owner(Tools[Coroutine[Any, Any, Reply]]):
    """One chat's jobs and terminals. Cancelling a call cancels it in the server."""

    async def request(self, method: str, /, **arguments: Any) -> Reply:
        connection = await _greeted(self._link.connection())
        return await _ask(connection, tool_request(connection, self.name, method, arguments))

    async def raw_terminal(self, argv: Sequence[Path], **options: Unpack[RawOptions]) -> Terminal:
        terminal = Terminal(await _greeted(self._link.connection()), self.name, argv, options)
        try:
            terminal._connection.soon(terminal._open)
            await _result(terminal._opening.answer)
        except BaseException:
            terminal._abandon()
            raise
        return terminal


class Events:
    """All events from its creation on, for as long as it is kept. It ends when the runtime is closed."""

    def __init__(self, mailbox: Mailbox[Event]) -> None:
        self._mailbox = mailbox

    async def get(self) -> Event | None:
        """None at the end."""
        return await _get(self._mailbox)

    async def __aiter__(self) -> AsyncIterator[Event]:
        while event := await self.get():
            yield event


class Runtime:
    """A server of its own, started on first use by `command`, such as `["ssh", "box", "paddock", "serve"]`."""

    def __init__(self, command: Sequence[str | os.PathLike[str]] | None = None) -> None:
        self._link = Link(command)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Ends the server and all its ranges, with no proof. To have one, stop or archive them first."""
        await _result(in_thread(self._link.close, "close"))

    def owner(self, name: str) -> Owner:
        return Owner(self._link, name)

    def events(self) -> Events:
        return Events(self._link.subscribe())

    @overload
    async def run(self, args: Args, **options: Unpack[RunOptions]) -> CompletedProcess[bytes]: ...
    @overload
    async def run(
        self,
        args: Args,
        *,
        text: Literal[True],
        encoding: str | None = None,
        errors: str | None = None,
        **options: Unpack[RunOptions],
    ) -> CompletedProcess[str]: ...
    @overload
    async def run(
        self, args: Args, *, encoding: str, errors: str | None = None, **options: Unpack[RunOptions]
    ) -> CompletedProcess[str]: ...
    @overload
    async def run(self, args: Args, **options: Any) -> CompletedProcess[Any]: ...
    async def run(self, args: Args, **options: Any) -> CompletedProcess[Any]:
        """As `paddock.run`. Cancelling it stops the range, and takes effect once that is gone."""
        run = Run(args, options)
        run.prepare(await _greeted(self._link.connection_as_now()))

        def gather() -> None:
            try:
                run.gather()
            finally:
                run.pipes.close()

        try:
            run.range.start()
            if any(run.pipes.files):
                await _result(in_thread(gather, "run"))
            else:
                await _wait(run.range.over, run.longest_wait)
        except BaseException as error:
            await _give_up(run.range, error)
            raise
        return run.result()

    async def create_subprocess_exec(
        self, program: Path, *args: Path, limit: int = _LIMIT, **options: Unpack[Options]
    ) -> Process:
        return await self._create([program, *args], False, limit, dict(options))

    async def create_subprocess_shell(
        self, cmd: str | bytes, *, limit: int = _LIMIT, **options: Unpack[Options]
    ) -> Process:
        if not isinstance(cmd, (str, bytes)):
            raise ValueError("cmd must be a string")
        return await self._create(cmd, True, limit, dict(options))

    async def _create(self, args: Args, shell: bool, limit: int, options: dict[str, Any]) -> Process:
        if bool(options.setdefault("shell", shell)) != shell:
            raise ValueError(f"shell must be {shell}")
        for name in ("text", "universal_newlines", "encoding", "errors", "bufsize"):
            if options.get(name):
                raise ValueError(f"{name} cannot be used here, since asyncio's streams carry bytes")
        if limit <= 0:
            raise ValueError("Limit cannot be <= 0")
        command = Command(args, options)
        connection = await _greeted(self._link.connection_as_now())
        process = Process(Range(connection, command, make_pipe=_loop_pipe))
        await process._start(limit)
        return process


_default = Runtime()
_default._link = default_link

run = _default.run
create_subprocess_exec = _default.create_subprocess_exec
create_subprocess_shell = _default.create_subprocess_shell

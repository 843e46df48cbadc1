"""Gives a command its three streams: as the descriptors themselves, or relayed over channels by threads."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

from ._connection import Channel, Connection
from ._descriptor import Descriptor
from ._error import PaddockError
from ._types import Fields
from ._waiting import Promise, in_thread

NAMES = ("stdin", "stdout", "stderr")
CHUNK = 1 << 16
_FIRST_CREDIT = 1 << 20

MakePipe = Callable[[bool], tuple[Descriptor, Any]]
"""Is told whether the command reads. Gives the command's end, and the app's."""


def plain_pipe(command_reads: bool) -> tuple[Descriptor, Descriptor]:
    read, write = Descriptor.pipe()
    return (read, write) if command_reads else (write, read)


@contextlib.contextmanager
def readable_when_done(promise: Promise[Any]) -> Iterator[int]:
    read, write = Descriptor.pipe()

    # It keeps both ends open, so as never to write to a closed pipe, or to a number that has been used again.
    def wake(_: Descriptor = read) -> None:
        os.write(write.number, b"!")

    promise.then(wake)
    try:
        yield read.number
    finally:
        promise.forget(wake)


def _inheritable(number: int) -> bool:
    try:
        return sys.platform == "win32" or os.get_inheritable(number)
    except OSError:
        return False


class Streams:
    def __init__(self, connection: Connection, options: Mapping[str, Any], make_pipe: MakePipe) -> None:
        self._connection = connection
        self._passes = connection.local and not connection.windows
        self._relays: list[tuple[int, Channel, Descriptor]] = []
        self.modes: Fields = {}
        self.passed: list[Descriptor] = []
        self.ours: list[Any] = [None, None, None]
        """The app's ends of the pipes."""
        self.outputs: list[Promise[None]] = []
        """Each relayed output is done once all of it has been written."""
        self.file_outputs: list[Promise[None]] = []
        """Those of them that do not wait for the app to read a PIPE."""
        self.failure: PaddockError | None = None
        """Why a relayed stream is not whole."""
        for index, name in enumerate(NAMES):
            given = options.get(name)
            if index == 2 and (given == STDOUT or (given not in (None, PIPE) and given == options.get("stdout"))):
                self.modes[name] = {"mode": "merge"}
            elif theirs := self._descriptor(index, given, options.get("pipesize") or -1, make_pipe):
                self.modes[name] = self._mode(index, theirs)

    def _descriptor(self, index: int, given: Any, pipesize: int, make_pipe: MakePipe) -> Descriptor | None:
        if given is None:
            # A relay would take input that the command never asked for, and that the app may want.
            if index == 0 and not self._passes:
                return None
            try:
                return Descriptor.copy_of(index) if _inheritable(index) else None
            except OSError:
                if sys.platform != "win32":
                    raise
                return None  # An app without a console has no standard streams.
        if given == DEVNULL:
            return None
        if given == STDOUT:
            raise ValueError("STDOUT can only be used for stderr")
        if given != PIPE:
            return Descriptor.copy_of(given if isinstance(given, int) else given.fileno())
        theirs, self.ours[index] = make_pipe(index == 0)
        if sys.platform == "linux" and pipesize > 0:
            import fcntl

            fcntl.fcntl(theirs.number, fcntl.F_SETPIPE_SZ, pipesize)
        return theirs

    def _mode(self, index: int, theirs: Descriptor) -> Fields:
        if self._passes:
            self.passed.append(theirs)
            return {"mode": "passed", "index": len(self.passed) - 1}
        channel = Channel(self._connection)
        self._relays.append((index, channel, theirs))
        if index > 0:
            self.outputs.append(Promise())
            if self.ours[index] is None:
                self.file_outputs.append(self.outputs[-1])
        return {"mode": "pipe", "channel": channel.number}

    def open_channels(self) -> None:
        for _, channel, _ in self._relays:
            self._connection.open(channel)

    def start_relays(self) -> None:
        """On the writer thread, after the request."""
        outputs = iter(self.outputs)
        for index, channel, descriptor in self._relays:
            self._start_relay(index, channel, descriptor, next(outputs) if index > 0 else Promise())

    def _start_relay(self, index: int, channel: Channel, descriptor: Descriptor, done: Promise[None]) -> None:
        def finish(outcome: object) -> None:
            if isinstance(outcome, PaddockError):
                self.failure = outcome if index > 0 else self.failure
            elif outcome is not None:
                self.failure = PaddockError(f"could not relay {NAMES[index]}: {outcome}", "relay_failed")
            channel.close()
            with contextlib.suppress(OSError):
                descriptor.close()
            done.settle(None)

        relay = _relay_output if index > 0 else _relay_input
        try:
            work = in_thread(lambda: relay(channel, descriptor.number), NAMES[index])
        except RuntimeError as error:  # No more threads can be started.
            finish(error)
        else:
            work.then(lambda: finish(work.outcome))

    def close_input(self) -> None:
        """Nobody is left to read it."""
        for index, channel, _ in self._relays:
            if index == 0:
                channel.close()

    def close_passed(self) -> None:
        for descriptor in self.passed:
            descriptor.close()

    def abandon(self) -> None:
        """The command has not started, and never will."""
        self.close_passed()
        for _, channel, _ in self._relays:
            self._connection.drop(channel.number)
        for output in self.outputs:
            output.settle(None)


def _relay_output(channel: Channel, number: int) -> None:
    while data := channel.mailbox.get():
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[os.write(number, rest) :]
            except BlockingIOError:
                _await_ready(writing=[number])
            except OSError as error:
                # The reader has gone, which the command learns in its turn. Windows calls that EINVAL.
                if isinstance(error, ConnectionError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
                    return
                raise
        channel.used(data)


def _relay_input(channel: Channel, number: int) -> None:
    credit, mailbox = _FIRST_CREDIT, channel.mailbox
    with readable_when_done(mailbox.ended) as ended:
        while True:
            while isinstance(more := mailbox.take() if credit else mailbox.get(), int):
                credit += more
            _await_ready(reading=[number, ended])
            if mailbox.ended.done:
                return
            with contextlib.suppress(BlockingIOError):
                if not (data := os.read(number, min(credit, CHUNK))):
                    return
                credit -= len(data)
                channel.send(b"D", len(data), data)


def _await_ready(reading: Sequence[int] = (), writing: Sequence[int] = ()) -> None:
    """Windows cannot wait for a pipe, so there the read itself blocks."""
    if sys.platform != "win32":
        poll = select.poll()
        for number in (*reading, *writing):
            poll.register(number, select.POLLIN if number in reading else select.POLLOUT)
        poll.poll()

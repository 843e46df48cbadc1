"""The app's ends of a command's pipes as file objects, and the exchange of all their data."""

from __future__ import annotations

import contextlib
import errno
import io
import math
import os
import select
import sys
from collections.abc import Mapping
from typing import IO, Any

from ._options import is_text
from ._range import Range
from ._streams import CHUNK, readable_when_done
from ._waiting import Promise, all_done, in_thread, time_left

_LARGEST_PIPE = 1 << 24
_LONGEST_POLL = 86400.0
CAN_POLL = sys.platform != "win32"


class Pipes:
    def __init__(self, range: Range, options: Mapping[str, Any]) -> None:
        self._range = range
        self._text = is_text(options)
        self._input = memoryview(b"")
        self._chunks: tuple[list[bytes], ...] = ([], [], [])
        self._threads: list[Promise[None]] | None = None
        self.files: list[IO[Any] | None] = [None, None, None]
        bufsize = options.get("bufsize")
        by_line = self._text and bufsize == 1
        try:
            for index, end in enumerate(range.streams.ours):
                if end is None:
                    continue
                file: Any = open(end.release(), "rb" if index else "wb", -1 if by_line or bufsize is None else bufsize)
                self.files[index] = file
                if self._text:
                    self.files[index] = io.TextIOWrapper(
                        file,
                        options.get("encoding"),
                        options.get("errors"),
                        line_buffering=by_line and index == 0,
                        write_through=index == 0,
                    )
        except BaseException:
            self.close()
            raise

    def close(self) -> BaseException | None:
        """Gives the error, if input was still buffered and nothing is left to read it."""
        broken_pipe = ignoring_broken_pipe()
        # Output first, so that a command which is blocked on it cannot block the flush of its input.
        for file in reversed(self.files):
            if file:
                with broken_pipe:
                    file.close()
        return broken_pipe.last

    def give(self, input: Any) -> None:
        """What `exchange` is to write."""
        stdin: Any = self.files[0]
        if stdin and input:
            if stdin.closed:
                raise ValueError("I/O operation on closed file")
            if self._text:
                input = input.replace("\n", os.linesep) if sys.platform == "win32" else input
                input = input.encode(stdin.encoding, stdin.errors)
            self._input = memoryview(input).cast("B")

    def exchange(self, deadline: float | None) -> bool:
        """Writes the input and reads the output, to their ends. False if time ran out; it can then be called again."""
        if not any(self.files):
            return True
        return self._exchange_by_poll(deadline) if CAN_POLL else self._exchange_by_threads(deadline)

    def raw(self, index: int) -> bytes | None:
        """What has been read so far, as `TimeoutExpired` has it."""
        return b"".join(self._chunks[index]) or None

    def output(self, index: int) -> Any:
        file: Any = self.files[index]
        if file is None:
            return None
        data = b"".join(self._chunks[index])
        self._chunks[index][:] = [data]
        if not self._text:
            return data
        return data.decode(file.encoding, file.errors).replace("\r\n", "\n").replace("\r", "\n")

    def _exchange_by_poll(self, deadline: float | None) -> bool:
        if sys.platform == "win32":
            raise AssertionError("Windows cannot poll a pipe")
        stdin = self.files[0]
        if stdin and not stdin.closed:
            with ignoring_broken_pipe():
                stdin.flush()
            with ignoring_broken_pipe():
                if self._input:
                    os.set_blocking(stdin.fileno(), False)
                else:
                    stdin.close()
        busy = {file.fileno(): (index, file) for index, file in enumerate(self.files) if file and not file.closed}
        poll = select.poll()
        for number, (index, _) in busy.items():
            poll.register(number, select.POLLIN if index else select.POLLOUT)
        # A process outside the range may hold a pipe open for ever. Once the range is gone, one read empties each.
        with readable_when_done(self._range.over) as over:
            poll.register(over, select.POLLIN)
            while busy:
                last, left = self._range.over.done, time_left(deadline)
                for number, events in poll.poll(None if left is None else math.ceil(min(left, _LONGEST_POLL) * 1000)):
                    if number == over:
                        continue
                    index, file = busy[number]
                    if not self._move(index, number, _LARGEST_PIPE if last and events & select.POLLIN else CHUNK):
                        poll.unregister(number)
                        del busy[number]
                        with ignoring_broken_pipe():
                            file.close()
                if last:
                    self.close()
                    break
                if busy and left == 0:
                    return False
        return True

    def _move(self, index: int, number: int, size: int) -> bool:
        """Reads or writes once. False at the stream's end."""
        if index > 0:
            if data := os.read(number, size):
                self._chunks[index].append(data)
            return bool(data)
        with ignoring_broken_pipe():
            with contextlib.suppress(BlockingIOError):
                self._input = self._input[os.write(number, self._input[:CHUNK]) :]
            return bool(self._input)
        return False

    def _exchange_by_threads(self, deadline: float | None) -> bool:
        def start(index: int, file: IO[Any]) -> Promise[None]:
            def move_all() -> None:
                with ignoring_broken_pipe(), file:
                    if index == 0:
                        file.flush()
                    while self._move(index, file.fileno(), CHUNK):
                        pass

            return in_thread(move_all, "pipe")

        if self._threads is None:
            self._threads = [start(index, file) for index, file in enumerate(self.files) if file and not file.closed]
        if self._threads and not all_done(self._threads).wait(time_left(deadline)):
            return False
        for thread in self._threads:
            thread.result()
        return True


class ignoring_broken_pipe:
    """A command need not read its input. Windows reports that as EINVAL."""

    last: BaseException | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self.last = error
        invalid = sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL
        return invalid or isinstance(error, BrokenPipeError)

"""One `paddock serve` process, and the frames that go to and from it."""

from __future__ import annotations

import array
import contextlib
import errno
import os
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ._descriptor import no_fork_off_main

_HEADER = struct.Struct(">cII")


def _send_descriptors(link: socket.socket, data: memoryview, descriptors: Sequence[int]) -> int:
    """How much of the data went with them."""
    rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", descriptors))
    while True:
        try:
            return link.sendmsg([data], [rights])
        except OSError as error:
            if error.errno != errno.EMSGSIZE:
                raise
        # macOS does not wait for room for such a message, and does not announce it.
        data = data[:1]
        time.sleep(0.001)


class Server:
    """One thread may send while another reads. It must be made under `no_fork`."""

    def __init__(self, command: Sequence[str], cwd: str | None, env: Mapping[Any, Any]) -> None:
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, cwd=cwd, env=env, creationflags=flags
            )
            assert self.process.stdin and self.process.stdout
            self._input, self._output = self.process.stdin, self.process.stdout
        else:
            import fcntl

            ours, theirs = socket.socketpair()
            with ours, theirs:
                # Whatever socket.setdefaulttimeout says.
                ours.setblocking(True)
                theirs.setblocking(True)
                # In its own session, Ctrl-C does not reach it. The app decides what that means.
                end = theirs.fileno()
                self.process = subprocess.Popen(
                    command, stdin=end, stdout=end, cwd=cwd, env=env, start_new_session=True
                )
                # If the app has closed a standard stream, this must not take its place.
                self._output = socket.socket(fileno=fcntl.fcntl(ours, fcntl.F_DUPFD_CLOEXEC, 3))
                self._output.setblocking(True)

    def send(self, kind: bytes, first: int, second: int, body: bytes = b"", descriptors: Sequence[int] = ()) -> None:
        rest = memoryview(_HEADER.pack(kind, first, second) + body)
        if sys.platform == "win32":
            while rest:
                rest = rest[self._input.write(rest) :]
        else:
            if descriptors:
                rest = rest[_send_descriptors(self._output, rest, descriptors) :]
            if rest:
                self._output.sendall(rest)

    def frames(self) -> Iterator[tuple[bytes, int, int, bytes]]:
        """Ends with the server's output. Raises ValueError for what is no frame."""
        buffer = bytearray()
        while chunk := os.read(self._output.fileno(), 1 << 16):
            buffer += chunk
            while len(buffer) >= _HEADER.size:
                kind, first, second = _HEADER.unpack_from(buffer)
                if kind not in b"MDCE" or (kind == b"M" and first != 0) or second > 1 << 28:
                    raise ValueError(f"it wrote {bytes(buffer[:80])!r}, which is not Paddock's protocol")
                end = _HEADER.size + (second if kind in b"MD" else 0)
                if len(buffer) < end:
                    break
                body = bytes(memoryview(buffer)[_HEADER.size : end])
                del buffer[:end]
                yield kind, first, second, body

    def end_input(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._input.close()
            else:
                self._output.shutdown(socket.SHUT_WR)

    def kill(self) -> None:
        """Its keepers then end its ranges."""
        # The app may have given up the rights that it started the server with.
        with contextlib.suppress(PermissionError):
            self.process.kill()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                self._output.shutdown(socket.SHUT_RDWR)

    def reap(self, patience: float) -> int:
        try:
            return self.process.wait(patience)
        except subprocess.TimeoutExpired:
            self.kill()
            return self.process.wait()

    def close(self) -> None:
        with no_fork_off_main:
            self._output.close()

    def disown(self) -> None:
        """For a forked child, whose child the server is not."""
        self._output.close()
        self.process.returncode = 0

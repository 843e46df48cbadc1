"""The app's side of its warden. src/warden/desk.hpp describes what they say to each other."""

from __future__ import annotations

import _thread
import contextlib
import os
import subprocess
import sys

from ._error import PaddockError
from ._program import program_path

_GRANT_SIZE = 21


def refusal(why: object) -> Exception:
    return PaddockError(f"Paddock cannot contain this app's children: {why}", "containment_unavailable")


def post(grace: float | None) -> bytes:
    """Starts the app's warden, unless it has one. Gives the folder of its pipes."""
    env = None if grace is None else {**os.environ, "PADDOCK_GRACE": f"{grace:f}"}
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    argv = [program_path(), "app", "ward", str(os.getpid())]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env=env, creationflags=flags)
    except OSError as error:
        raise refusal(error) from error
    # An app that ignores SIGCHLD sees every child exit with 0.
    if done.returncode or done.stderr:
        raise refusal(done.stderr.decode(errors="replace").strip().removeprefix("paddock: "))
    return done.stdout


def thread_number() -> str:
    try:
        return os.path.basename(os.readlink("/proc/thread-self"))
    except OSError:
        return "0"


class _End:
    """One end of a named pipe. The app may close any descriptor, and get its number again for a file."""

    def __init__(self, path: bytes, flags: int) -> None:
        assert sys.platform != "win32"
        import fcntl

        # An open for reading alone would wait for ever if the warden had just died.
        opened = os.open(path, flags | os.O_NONBLOCK)
        try:
            self._identity = os.fstat(opened)
            # If the app has closed a standard stream, this must not take its place.
            self.number = fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, 3)
        finally:
            os.close(opened)

    def is_ours(self) -> bool:
        try:
            return os.path.samestat(os.fstat(self.number), self._identity)
        except (OSError, AttributeError):
            return False

    def drop_unread(self) -> None:
        os.set_blocking(self.number, False)
        try:
            with contextlib.suppress(BlockingIOError):
                os.read(self.number, 4096)
        finally:
            os.set_blocking(self.number, True)

    def __del__(self) -> None:
        if os and self.is_ours():
            os.close(self.number)


class Line:
    """All threads share it. Each of its calls blocks for a moment."""

    turn = _thread.allocate_lock()
    """To wait for a receipt. Threads that attach at once have several lines to one pipe."""

    def __init__(self, folder: bytes) -> None:
        # With a reader of our own, a warden that has died costs no signal.
        self._orders = _End(folder + b"/orders", os.O_RDWR)
        self._grants = _End(folder + b"/grants", os.O_RDONLY)
        self._receipts = _End(folder + b"/receipts", os.O_RDONLY)
        os.set_blocking(self._grants.number, True)

    @staticmethod
    def attach(grace: float | None, *, is_fork: bool = False) -> Line:
        cause: object = "its warden does not stay"
        # Another program's clean-up can take the folder in the instant before it is locked.
        for _ in range(3):
            try:
                line = Line(post(grace))
            except OSError as error:
                cause = error
                continue
            if line.confirm("attach fork" if is_fork else "attach"):
                return line
        raise refusal(cause)

    def tell(self, order: str) -> bool:
        try:
            return self._orders.is_ours() and os.write(self._orders.number, f"{order}\n".encode()) > 0
        except BlockingIOError:
            return False  # The pipe fills up only without a warden.

    def confirm(self, order: str) -> bool:
        """False if the warden has died."""
        with Line.turn:
            if not self._receipts.is_ours():
                return False
            self._receipts.drop_unread()  # An interrupt can come between an order and its answer.
            return self.tell(order) and bool(os.read(self._receipts.number, 1))

    def grant(self, thread: str) -> tuple[int, bool] | None:
        """Leave to spawn one child: its token, and whether it needs that in `PADDOCK_RANGES`."""
        asked = self._grants.is_ours() and self.tell(f"mark {thread}")
        answer = os.read(self._grants.number, _GRANT_SIZE) if asked else b""
        return (int(answer[1:]), answer.startswith(b"v")) if answer else None

"""A command from its start until its range is gone, for both `paddock.run` and `paddock.aio.run`."""

from __future__ import annotations

import subprocess
import warnings
from typing import Any, TypeVar

from ._connection import Connection
from ._error import PaddockError
from ._options import Args, Command
from ._pipes import Pipes
from ._range import Range, exit_code
from ._types import Proof, Status
from ._waiting import deadline_after, time_left

T = TypeVar("T")


class CompletedProcess(subprocess.CompletedProcess[T]):
    """`proof` says how it is known that the range is gone, and `status` has all that the server reported."""

    def __init__(self, args: Any, returncode: int, stdout: T | None, stderr: T | None, status: Status) -> None:
        super().__init__(args, returncode, stdout, stderr)
        self.proof: Proof = status["proof"]
        self.status = status


class Run:
    range: Range

    def __init__(self, args: Args, options: dict[str, Any]) -> None:
        self._input = options.pop("input", None)
        self._timeout = options.pop("timeout", None)
        self._linger = options.pop("linger", None)
        if not (self._linger or 0) >= 0:
            raise ValueError("linger must not be negative")
        self._check = options.pop("check", False)
        if self._input is not None:
            if options.get("stdin") is not None:
                raise ValueError("stdin and input arguments may not both be used.")
            options["stdin"] = subprocess.PIPE
        if options.pop("capture_output", False):
            if options.get("stdout") is not None or options.get("stderr") is not None:
                raise ValueError("stdout and stderr arguments may not be used with capture_output.")
            options["stdout"] = options["stderr"] = subprocess.PIPE
        self._command = Command(args, options)

    def prepare(self, connection: Connection) -> None:
        # The server keeps the time, so the timeout holds while the app is suspended.
        self.range = Range(connection, self._command, whole=True, timeout=self._timeout, linger=self._linger)
        self.pipes = Pipes(self.range, self._command.options)
        try:
            self.pipes.give(self._input)
        except BaseException:
            self.pipes.close()
            raise

    @property
    def longest_wait(self) -> float | None:
        """Seconds after which the range should long have been over."""
        return None if self._timeout is None else max(0, self._timeout) + self.range.patience

    def gather(self) -> None:
        self.gather_for(self.longest_wait)

    def gather_for(self, seconds: float | None) -> bool:
        deadline = deadline_after(seconds)
        return self.pipes.exchange(deadline) and self.range.over.wait(time_left(deadline))

    def result(self) -> CompletedProcess[Any]:
        args, pipes, status = self._command.args, self.pipes, self.range.proven()
        cause = status.get("cause")
        if cause == "timeout" or not self.range.over.done:
            raise subprocess.TimeoutExpired(args, self._timeout, pipes.raw(1), pipes.raw(2))
        self.range.check_output_whole()
        code = exit_code(status)
        if code == 0 and cause not in (None, "leftovers"):
            reason = status.get("reason", cause)
            raise PaddockError(f"the command exited with 0, but its range was stopped: {reason}", "stopped", status)
        if cause == "leftovers" and "detail" in status:
            if code == 0:
                raise PaddockError(f"the command exited with 0, but {status['detail']}", "cut_short", status)
            warnings.warn(status["detail"], RuntimeWarning, stacklevel=4)
        done = CompletedProcess(args, code, pipes.output(1), pipes.output(2), status)
        if self._check:
            done.check_returncode()
        return done

"""Runs commands as `subprocess` does, and stops all that they start. `paddock.aio` has the asyncio forms."""

from __future__ import annotations

import os
from collections.abc import Iterable
from subprocess import DEVNULL, PIPE, STDOUT, CalledProcessError, SubprocessError, TimeoutExpired

from ._options import Path as _Path
from ._popen import Popen
from ._program import program_path
from ._run import CompletedProcess
from ._runtime import Events, Owner, Runtime, Terminal
from ._runtime import default_runtime as _default
from ._types import Event, PaddockError, Reply, Status

__all__ = [
    "DEVNULL",
    "PIPE",
    "STDOUT",
    "CalledProcessError",
    "CompletedProcess",
    "Event",
    "Events",
    "Owner",
    "PaddockError",
    "Popen",
    "Reply",
    "Runtime",
    "Status",
    "SubprocessError",
    "Terminal",
    "TimeoutExpired",
    "call",
    "check_call",
    "check_output",
    "contain",
    "program_path",
    "run",
]

run = _default.run
call = _default.call
check_call = _default.check_call
check_output = _default.check_output


def contain(argv: Iterable[_Path]) -> list[str]:
    """The same command under `paddock wrap`, for another library to start. Its range ends with it, or with the app."""
    if isinstance(argv, (str, bytes)):
        raise TypeError("argv must be a list: a program and its arguments")
    return [program_path(), "wrap", "--", *map(os.fsdecode, argv)]

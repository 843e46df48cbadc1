"""The names of the package that need a server."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ._options import Path
from ._popen import Popen
from ._program import program_path
from ._run import CompletedProcess
from ._runtime import Events, Owner, Runtime, Terminal, default_runtime
from ._types import Event, Reply, Status

__all__ = [
    "CompletedProcess",
    "Event",
    "Events",
    "Owner",
    "Popen",
    "Reply",
    "Runtime",
    "Status",
    "Terminal",
    "call",
    "check_call",
    "check_output",
    "contain",
    "getoutput",
    "getstatusoutput",
    "run",
]

run = default_runtime.run
call = default_runtime.call
check_call = default_runtime.check_call
check_output = default_runtime.check_output
getoutput = default_runtime.getoutput
getstatusoutput = default_runtime.getstatusoutput


def contain(argv: Iterable[Path]) -> list[str]:
    """The same command under `paddock wrap`, for another library to start. Its range ends with it, or with the app."""
    if isinstance(argv, (str, bytes)):
        raise TypeError("argv must be a list: a program and its arguments")
    return [program_path(), "wrap", "--", *map(os.fsdecode, argv)]

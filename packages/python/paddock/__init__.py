"""Runs commands as `subprocess` does, and stops all that they start. `paddock.aio` has the asyncio forms."""

from __future__ import annotations

import atexit
import sys
from subprocess import DEVNULL, PIPE, STDOUT, CalledProcessError, SubprocessError, TimeoutExpired

from ._error import PaddockError
from ._install import install
from ._program import program_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *  # noqa: F403
else:
    # An app that only calls `install` does not wait for the rest to be imported.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if sys.is_finalizing():
            raise PaddockError("Python is exiting, so the runtime is closed", "shut_down")
        from . import _api

        globals().update({each: getattr(_api, each) for each in _api.__all__})
        return getattr(_api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


# Registered on import, so that it runs after the app's own handlers, which may still start commands.
@atexit.register
def _close_servers() -> None:
    if connection := sys.modules.get(f"{__name__}._connection"):
        connection.close_all()


__all__ = [  # noqa: F405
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
    "getoutput",
    "getstatusoutput",
    "install",
    "program_path",
    "run",
]

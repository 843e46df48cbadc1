"""Runs commands as `subprocess` does, and stops all that they start. `paddock.aio` has the asyncio forms."""

from __future__ import annotations

from subprocess import DEVNULL, PIPE, STDOUT, CalledProcessError, SubprocessError, TimeoutExpired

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
        from . import _api

        return getattr(_api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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

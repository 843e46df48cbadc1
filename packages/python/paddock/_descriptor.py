"""Descriptors that a forked child must not keep, since they would hold a pipe or a server's input open."""

from __future__ import annotations

import os
import sys
import threading

no_fork = threading.RLock()
"""Held from the opening of a descriptor until it has been recorded."""

_open: dict[object, int] = {}


class Descriptor:
    """Owns `number`, which must have been opened under `no_fork`."""

    __slots__ = ("_key", "number")

    def __init__(self, number: int) -> None:
        self.number = number
        self._key = object()
        _open[self._key] = number

    @classmethod
    def copy_of(cls, number: int) -> Descriptor:
        with no_fork:
            return cls(os.dup(number))

    @classmethod
    def pipe(cls) -> tuple[Descriptor, Descriptor]:
        with no_fork:
            read, write = os.pipe()
            return cls(read), cls(write)

    def release(self) -> int:
        """Hands it over to the caller."""
        return _open.pop(self._key)

    def close(self) -> None:
        if self._key in _open:
            with no_fork:
                if _open.pop(self._key, None) is not None:
                    os.close(self.number)

    def __del__(self) -> None:
        # An interrupt can cut __init__ short, and at exit the module may have been cleared.
        if _open and hasattr(self, "_key"):
            self.close()


def _close_all_in_child() -> None:
    try:
        while _open:
            os.close(_open.popitem()[1])
    finally:
        no_fork.release()


if sys.platform != "win32":
    os.register_at_fork(before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=_close_all_in_child)

"""Descriptors that a forked child must not keep, since they would hold a pipe or a server's input open."""

from __future__ import annotations

import os
import sys
import threading

no_fork = threading.RLock()
"""Held from the opening of a descriptor until it has been recorded."""

no_fork_off_main = threading.RLock()
"""The same for other threads. A signal handler may wait for them while the code it interrupted holds `no_fork`."""

_open: dict[object, int] = {}


def _lock() -> threading.RLock:
    return no_fork if threading.get_ident() == threading.main_thread().ident else no_fork_off_main


class Descriptor:
    """Owns `number`, which must have been opened under one of those locks."""

    __slots__ = ("_key", "number")

    def __init__(self, number: int) -> None:
        self.number = number
        self._key = object()
        _open[self._key] = number

    @classmethod
    def copy_of(cls, number: int) -> Descriptor:
        with _lock():
            return cls(os.dup(number))

    @classmethod
    def pipe(cls) -> tuple[Descriptor, Descriptor]:
        with _lock():
            read, write = os.pipe()
            return cls(read), cls(write)

    def release(self) -> int:
        """Hands it over to the caller."""
        return _open.pop(self._key)

    def close(self) -> None:
        with _lock():
            if _open.pop(self._key, None) is not None:
                os.close(self.number)

    def __del__(self) -> None:
        # An interrupt can cut __init__ short, and at exit the module may have been cleared.
        if _open and getattr(self, "_key", None) in _open:
            self.close()


def _close_all_in_child() -> None:
    while _open:
        os.close(_open.popitem()[1])


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_all_in_child)
    # The one that is registered last is taken first.
    for _each in (no_fork_off_main, no_fork):
        os.register_at_fork(before=_each.acquire, after_in_parent=_each.release, after_in_child=_each.release)

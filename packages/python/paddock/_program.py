"""Finds the program that the package drives."""

import functools
import os


@functools.cache
def _anchored(path: str) -> str:
    """A relative path goes on meaning the same after the app has changed its folder."""
    return os.path.abspath(path) if os.path.dirname(path) else path


def program_path() -> str:
    """The `paddock` program of this package. `PADDOCK_PROGRAM` names another."""
    name = "paddock.exe" if os.name == "nt" else "paddock"
    return _anchored(os.environ.get("PADDOCK_PROGRAM") or os.path.join(os.path.dirname(__file__), "bin", name))

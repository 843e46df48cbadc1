"""Finds the program that the package drives."""

import os


def program_path() -> str:
    """The `paddock` program of this package. `PADDOCK_PROGRAM` names another."""
    name = "paddock.exe" if os.name == "nt" else "paddock"
    return os.environ.get("PADDOCK_PROGRAM") or os.path.join(os.path.dirname(__file__), "bin", name)

"""Turns `subprocess`'s arguments into the protocol's."""

from __future__ import annotations

import errno
import math
import os
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import IO, Any, Protocol, TypeAlias, TypedDict

from ._connection import Connection, raw_environment
from ._error import PaddockError
from ._types import Fields


class _HasFileno(Protocol):
    def fileno(self) -> int: ...


Path: TypeAlias = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"
Args: TypeAlias = "Path | Sequence[Path]"
File: TypeAlias = "int | IO[Any] | _HasFileno | None"


class Options(TypedDict, total=False):
    stdin: File
    stdout: File
    stderr: File
    shell: bool
    executable: Path | None
    cwd: Path | None
    env: Mapping[str, Path] | Mapping[bytes, Path] | None
    pipesize: int
    grace: float | None
    memory_bytes: int | None
    max_processes: int | None
    close_fds: bool
    start_new_session: bool
    restore_signals: bool
    process_group: int | None
    creationflags: int
    pass_fds: Collection[int]
    preexec_fn: Callable[[], object] | None
    startupinfo: None
    user: None
    group: None
    extra_groups: None
    umask: int


class WaitOptions(Options, total=False):
    timeout: float | None
    linger: float | None
    bufsize: int


class RunOptions(WaitOptions, total=False):
    input: str | bytes | bytearray | memoryview | None
    capture_output: bool
    check: bool


_HONOURED = frozenset(
    "stdin stdout stderr shell executable cwd env pipesize grace memory_bytes max_processes "
    "bufsize text universal_newlines encoding errors close_fds start_new_session".split()
)
_NEW_GROUP, _NO_WINDOW = 0x200, 0x8000000
_HARMLESS: dict[str, tuple[object, ...]] = {
    # A command has a session and a group of its own anyway.
    "preexec_fn": (None, getattr(os, "setsid", None), getattr(os, "setpgrp", None)),
    "pass_fds": (None, (), [], set()),
    "restore_signals": (True,),
    "process_group": (None, -1, 0),
    "startupinfo": (None,),
    "creationflags": (0, _NEW_GROUP, _NO_WINDOW, _NEW_GROUP | _NO_WINDOW),
    "user": (None,),
    "group": (None,),
    "extra_groups": (None,),
    "umask": (-1,),
}
_LONGEST_SECONDS = 10**9
DEFAULT_GRACE = 3.0


def check_options(options: Mapping[str, Any]) -> None:
    for name in options.keys() - _HONOURED:
        if name not in _HARMLESS:
            raise TypeError(f"got an unexpected keyword argument '{name}'")
        if options[name] not in _HARMLESS[name]:
            raise ValueError(f"Paddock cannot honour the option {name}={options[name]!r}")
    if options.get("executable") is not None and not options.get("shell"):
        raise ValueError("Paddock cannot honour the option executable without shell=True")
    if not isinstance(options.get("bufsize") or 0, int):
        raise TypeError("bufsize must be an integer")
    text, newlines = options.get("text"), options.get("universal_newlines")
    if text is not None and newlines is not None and bool(text) != bool(newlines):
        raise subprocess.SubprocessError("Cannot disambiguate when both text and universal_newlines are supplied")
    if not (options.get("grace") or 0) >= 0:
        raise ValueError("grace must not be negative")


def is_text(options: Mapping[str, Any]) -> bool:
    return any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))


def milliseconds(seconds: float) -> int:
    return math.ceil(min(max(seconds, 0), _LONGEST_SECONDS) * 1000)


def wire_bytes(raw: bytes) -> str | Fields:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return {"bytes": list(raw)}


def wire_path(value: Path) -> str | Fields:
    """The bytes that `subprocess` would give to the system."""
    raw = os.fsencode(value)
    if b"\0" in raw:
        raise ValueError("embedded null byte")
    return wire_bytes(raw)


def _wire_environment(variables: Iterable[tuple[Path, Path | None]]) -> Fields:
    wired = {}
    for name, value in variables:
        key = wire_path(name)
        if not isinstance(key, str):
            raise ValueError(f"Paddock cannot honour the option env with the name {name!r}, which is not UTF-8")
        # On Windows, the name of a drive's folder begins with "=".
        if "=" in (key[1:] if sys.platform == "win32" else key):
            raise ValueError("illegal environment variable name")
        wired[key] = None if value is None else wire_path(value)
    return wired


_last_changes: tuple[object, object, Fields] = (None, None, {})


def _environment_changes(connection: Connection) -> Fields:
    """What the app has changed since the server began."""
    global _last_changes
    # Decoding the whole environment takes a tenth as long as running `true`. Its raw form compares at once.
    raw, first = raw_environment(), connection.first_environment
    last_raw, last_first, changes = _last_changes
    if last_first is not first or last_raw != raw:
        last_raw = raw.copy()
        then, now = ({os.fsdecode(name): each[name] for name in each} for each in (first, last_raw))
        names = {name for name in then.keys() | now.keys() if then.get(name) != now.get(name)}
        changes = _wire_environment((name, now.get(name)) for name in names)
        _last_changes = last_raw, first, changes
    return dict(changes)


def _present_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        if sys.platform != "linux":
            raise
        return f"/proc/{os.getpid()}/cwd"  # It has been removed, and has no other name.


def surroundings(connection: Connection, cwd: Path | None, env: Mapping[Any, Any] | None, replace: bool) -> Fields:
    """`cwd` and `env`. A command on this machine starts from the app's own, as they are now."""
    params: Fields = {}
    if cwd is not None:
        cwd = os.fsdecode(cwd)
        if not cwd:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), cwd)
    if connection.local and not (cwd and os.path.isabs(cwd)):
        cwd = os.path.join(_present_folder(), cwd) if cwd else _present_folder()
    if cwd:
        params["cwd"] = wire_path(cwd)
    if replace:
        params["replace_env"] = True
    variables = _environment_changes(connection) if connection.local and not replace else {}
    if env:
        variables.update(_wire_environment(env.items()))
    if variables or replace:
        params["env"] = variables
    return params


class Command:
    """What to run. All that can be refused without a server is refused here."""

    def __init__(self, args: Args, options: Mapping[str, Any]) -> None:
        check_options(options)
        self.args = args
        self.options = options
        if isinstance(args, (str, bytes)):
            self._argv: list[Path] = [args]
        elif isinstance(args, os.PathLike):
            if options.get("shell"):
                raise TypeError("path-like args is not allowed when shell is true")
            self._argv = [args]
        else:
            self._argv = list(args)
        if not self._argv:
            raise IndexError("args is empty")
        self._program = (options.get("executable") or "/bin/sh") if options.get("shell") else self._argv[0]

    def params(self, connection: Connection) -> Fields:
        options, argv = self.options, self._argv
        env = options.get("env")
        if env and None in env.values():
            raise TypeError("expected str, bytes or os.PathLike object, not NoneType")
        params = surroundings(connection, options.get("cwd"), env, replace=env is not None)
        if connection.local and env is None and (pwd := os.environ.get("PWD")) is not None:
            params.setdefault("env", {})["PWD"] = wire_path(pwd)
        if not options.get("shell"):
            params["argv"] = [wire_path(each) for each in argv]
        elif not connection.windows:
            params["argv"] = [wire_path(each) for each in (self._program, "-c", *argv)]
        elif options.get("executable"):
            raise ValueError("Paddock cannot honour the option executable on Windows")
        else:
            params["script"] = wire_path(self.args if isinstance(self.args, str) else subprocess.list2cmdline(argv))
        if options.get("grace") is not None:
            params["grace_ms"] = milliseconds(options["grace"])
        for cap in ("memory_bytes", "max_processes"):
            if options.get(cap) is not None:
                params[cap] = options[cap]
        return params

    def explain(self, error: BaseException) -> BaseException:
        """What `subprocess` would raise for a start that was refused."""
        if not isinstance(error, PaddockError):
            return error
        if error.errno == errno.E2BIG or "too many values" in str(error):
            return OSError(errno.E2BIG, os.strerror(errno.E2BIG), self._program)
        usual = {"program_not_found": errno.ENOENT, "program_not_executable": errno.EACCES, "bad_folder": errno.ENOENT}
        if error.code in usual or (error.code == "system" and error.errno):
            number = error.errno or usual[error.code]
            culprit = self.options.get("cwd") if error.code == "bad_folder" else self._program
            return OSError(number, os.strerror(number), culprit)
        return ValueError(str(error)) if error.code == "invalid_argument" else error

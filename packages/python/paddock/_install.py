"""`subprocess` goes on spawning. These hooks only tell the warden when, and which children the app ends."""

from __future__ import annotations

import _thread
import functools
import operator
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping

from ._warden import Line, post, refusal, thread_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_VARIABLE = "PADDOCK_RANGES"
_TOKEN = "_paddock_token"


class _Hooks:
    def __init__(self, grace: float | None) -> None:
        self._grace = grace
        self._line: Line | None = Line.attach(grace)
        self._is_fork = False
        self._spawning: set[int] = set()
        """The threads that are inside a hook."""

    def after_fork(self) -> None:
        """A fork of the app gets a warden of its own, when it first spawns."""
        self._line, self._is_fork = None, True
        self._spawning &= {_thread.get_ident()}
        Line.turn = _thread.allocate_lock()

    @property
    def has_warden(self) -> bool:
        return self._line is not None

    def tell(self, order: str) -> None:
        if line := self._line:
            line.tell(order)

    def in_new_range(self, fork: Callable[[int | None, bool], Any], pid_in: Callable[[Any], object]) -> Any:
        """`fork` is given the child's token, and whether that has to go into its environment."""
        thread, number = _thread.get_ident(), thread_number()
        # One hooked function may call another, and so may the warden's start, or a signal handler.
        if thread in self._spawning:
            self.tell(f"nested {number}")
            return fork(None, False)
        line = grant = result = None
        try:
            self._spawning.add(thread)
            while not ((line := self._line) and (grant := line.grant(number))):
                self._line = Line.attach(self._grace, is_fork=self._is_fork)
            result = fork(*grant)
            return result
        finally:
            try:
                if line and self._line:  # In the child of a fork there is none.
                    pid = pid_in(result)
                    line.confirm(f"forked {grant[0] if grant else 0} {pid if isinstance(pid, int) else 0} {number}")
            finally:
                self._spawning.discard(thread)


def _stamped(env: Mapping[Any, Any] | None, token: int) -> dict[Any, Any]:
    copy = dict(os.environ if env is None else env)
    outer = copy.pop(_VARIABLE, None) or copy.pop(_VARIABLE.encode(), None)
    return {**copy, _VARIABLE: f"{os.fsdecode(outer)}:{token}" if outer else str(token)}


def _place_of_env() -> int:
    """Among the arguments of the private method that every spawn goes through. Raises if it has changed."""

    class Reached(Exception):
        pass

    class Probe(subprocess.Popen[bytes]):
        def _execute_child(self, *arguments: object) -> None:
            raise Reached(arguments)

    env: dict[str, str] = {}
    try:
        Probe([os.devnull], env=env)
    except Reached as reached:
        for place, argument in enumerate(reached.args[0]):
            if argument is env and hasattr(subprocess.Popen, "_execute_child"):
                return place
    except (OSError, TypeError):
        pass
    raise refusal("this subprocess module does not spawn through Popen._execute_child. Use paddock.run and Popen")


def _hook_subprocess(hooks: _Hooks, env_at: int) -> None:
    popen: Any = subprocess.Popen
    execute_child, send_signal = popen._execute_child, popen.send_signal

    @functools.wraps(execute_child)
    def spawn(self: Any, *arguments: Any) -> None:
        def fork(token: int | None, needs_variable: bool) -> None:
            given = list(arguments)
            if token:
                setattr(self, _TOKEN, token)
            if token and needs_variable:
                given[env_at] = _stamped(given[env_at], token)
            execute_child(self, *given)

        hooks.in_new_range(fork, lambda _: getattr(self, "pid", None))

    @functools.wraps(send_signal)
    def signal_child(self: Any, sig: int) -> None:
        send_signal(self, sig)
        # No signal goes to a child that has exited.
        if self.returncode is not None and sig in (signal.SIGTERM, signal.SIGKILL) and hasattr(self, _TOKEN):
            hooks.tell(f"ended {getattr(self, _TOKEN)}")

    popen._execute_child, popen.send_signal = spawn, signal_child


class _Builtin:
    """Stands in for a function of `os`, which is pickled by its name, and is not bound as a class attribute."""

    def __init__(self, name: str, around: Callable[..., Any]) -> None:
        self._original, self._around = getattr(os, name), around
        functools.update_wrapper(self, self._original)
        self.__module__ = "os"

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._around(functools.partial(self._original, **options), *arguments)

    def __reduce__(self) -> str:
        return str(self._original.__name__)


def _hook_signals(hooks: _Hooks, name: str, sign: int) -> None:
    """`Popen`, asyncio and psutil all signal through these."""

    def note(target: int, number: int) -> None:
        if number:
            hooks.tell(f"signalled {sign * operator.index(target)} {operator.index(number):d}")

    def send(original: Callable[..., None], *arguments: int) -> None:
        try:
            original(*arguments)
        except ProcessLookupError:
            note(*arguments)
            raise
        note(*arguments)

    setattr(os, name, _Builtin(name, send))


def _hook_fork(hooks: _Hooks, name: str, pid_in: Callable[[Any], object]) -> None:
    """Or its child could be born with the mark that the app wears for another thread's."""

    def fork(original: Callable[..., Any], *arguments: Any) -> Any:
        def with_grant(token: int | None, needs_variable: bool) -> Any:
            match arguments:
                case (path, argv, Mapping() as env) if token and needs_variable:  # Those of `posix_spawn`.
                    return original(path, argv, _stamped(env, token))
            return original(*arguments)

        if name.startswith("fork") and not hooks.has_warden:
            return original(*arguments)
        return hooks.in_new_range(with_grant, pid_in)

    if hasattr(os, name):
        setattr(os, name, _Builtin(name, fork))


_installed = False


def install(*, grace: float | None = None) -> None:
    """Contains all that the app starts from now on, through `subprocess`, asyncio and all that is built on them.

    `grace` is the seconds between asking and killing: 3, or what `PADDOCK_GRACE` says. A second call does nothing.
    Raises `PaddockError` where it cannot take effect.
    """
    global _installed
    if _installed:
        return
    if grace is not None and not grace >= 0:
        raise ValueError("grace must not be negative")
    if sys.platform == "win32":
        post(grace)
    else:
        env_at = _place_of_env()
        hooks = _Hooks(grace)
        os.register_at_fork(after_in_child=hooks.after_fork)
        _hook_subprocess(hooks, env_at)
        for name in ("fork", "posix_spawn", "posix_spawnp"):
            _hook_fork(hooks, name, lambda pid: pid)
        _hook_fork(hooks, "forkpty", lambda pid_and_terminal: pid_and_terminal and pid_and_terminal[0])
        _hook_fork(hooks, "system", lambda _status: None)
        _hook_signals(hooks, "kill", 1)
        _hook_signals(hooks, "killpg", -1)
    _installed = True

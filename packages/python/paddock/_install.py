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

from ._warden import Line, post, refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_VARIABLE = "PADDOCK_RANGES"
_TOKEN = "_paddock_token"


class _Hooks:
    def __init__(self, grace: float | None) -> None:
        self._grace = grace
        self._line: Line | None = Line.attach(grace)
        self._spawning: set[int] = set()
        """The threads that are inside a hook."""

    def forget_warden(self) -> None:
        """A fork of the app gets one of its own, when it first spawns."""
        self._line = None

    def tell(self, order: str) -> None:
        if line := self._line:
            line.tell(order)

    def _grant(self) -> tuple[Line, int, bool]:
        while not ((line := self._line) and (grant := line.grant())):
            self._line = Line.attach(self._grace)
        return line, *grant

    def spawn(self, original: Callable[..., None], env_at: int, child: Any, *arguments: Any) -> None:
        thread = _thread.get_ident()
        if thread in self._spawning:  # It is the warden's own start, or a signal handler's child.
            return original(child, *arguments)
        self._spawning.add(thread)
        try:
            line, token, needs_variable = self._grant()
            try:
                setattr(child, _TOKEN, token)
                if needs_variable:
                    stamped = _stamped(arguments[env_at], token)
                    arguments = (*arguments[:env_at], stamped, *arguments[env_at + 1 :])
                return original(child, *arguments)
            finally:
                pid = getattr(child, "pid", None)
                line.confirm(f"forked {token} {pid if isinstance(pid, int) else 0}")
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
        hooks.spawn(execute_child, env_at, self, *arguments)

    @functools.wraps(send_signal)
    def signal_child(self: Any, sig: int) -> None:
        send_signal(self, sig)
        # No signal goes to a child that has exited.
        if self.returncode is not None and sig in (signal.SIGTERM, signal.SIGKILL) and hasattr(self, _TOKEN):
            hooks.tell(f"ended {getattr(self, _TOKEN)}")

    popen._execute_child, popen.send_signal = spawn, signal_child


def _hook_signals(hooks: _Hooks, name: str, sign: int) -> None:
    """`Popen`, asyncio and psutil all signal through these."""
    original = getattr(os, name)

    @functools.wraps(original)
    def send(target: int, number: int, /) -> None:
        try:
            original(target, number)
        except ProcessLookupError:
            note(target, number)
            raise
        note(target, number)

    def note(target: int, number: int) -> None:
        if number:
            hooks.tell(f"signalled {sign * operator.index(target)} {operator.index(number):d}")

    # As a class attribute, a built-in function is not bound. Neither is this.
    setattr(os, name, functools.update_wrapper(_Unbound(send), original))


class _Unbound:
    def __init__(self, function: Callable[[int, int], None]) -> None:
        self._function = function

    def __call__(self, target: int, number: int, /) -> None:
        self._function(target, number)

    def __reduce__(self) -> str:
        return self._function.__name__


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
        os.register_at_fork(after_in_child=hooks.forget_warden)
        _hook_subprocess(hooks, env_at)
        _hook_signals(hooks, "kill", 1)
        _hook_signals(hooks, "killpg", -1)
    _installed = True

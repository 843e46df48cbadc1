"""Which server a runtime's next call goes to."""

from __future__ import annotations

import atexit
import os
import sys
import weakref
from collections.abc import Sequence

from ._connection import Connection, close_all
from ._descriptor import no_fork, no_fork_off_main
from ._program import program_path
from ._types import Event, PaddockError
from ._waiting import Mailbox, check_can_wait

# Registered on import, so that it runs after the app's own handlers, which may still start commands.
atexit.register(close_all)


def _identity() -> object:
    if sys.platform == "win32":
        return None
    return os.getuid(), os.geteuid(), os.getgid(), os.getegid(), os.getgroups()


def _living(subscribers: set[weakref.ref[Mailbox[Event]]]) -> list[Mailbox[Event]]:
    return [mailbox for each in subscribers.copy() if (mailbox := each())]


class Link:
    """Starts a server on first use, and another after a loss, a fork or a change of the app's user or groups."""

    def __init__(self, command: Sequence[str | os.PathLike[str]] | None = None) -> None:
        self._current: tuple[Connection, object] | None = None
        if isinstance(command, (str, bytes)) or (command is not None and not command):
            raise ValueError("command must be a list: a program and its arguments")
        self._command = None if command is None else [os.fspath(each) for each in command]
        self._connections: weakref.WeakSet[Connection] = weakref.WeakSet()
        self._subscribers: set[weakref.ref[Mailbox[Event]]] = set()
        self._closed = False

    def __del__(self) -> None:
        if self._current:
            self._current[0].retire()

    def connection(self) -> Connection:
        """Never waits for the server. Its `hello` may still be to come."""
        check_can_wait()
        identity = _identity()
        with no_fork:
            if self._closed:
                raise PaddockError("the runtime is closed", "shut_down")
            if self._current:
                connection, began_as = self._current
                if began_as != identity:
                    connection.retire()
                elif connection.usable:
                    return connection
            connection = self._start()
            self._connections.add(connection)
            self._current = connection, identity
            return connection

    def _start(self) -> Connection:
        subscribers = self._subscribers

        # It does not refer to the link, which can thus be collected while its server runs.
        def publish(event: Event) -> None:
            with no_fork_off_main:
                for mailbox in _living(subscribers):
                    mailbox.put(event)

        if self._command:
            return Connection(self._command, None, publish)
        program = program_path()
        program = os.path.abspath(program) if os.path.dirname(program) else program
        # In the root, it keeps no folder of the app's in use.
        return Connection([program, "serve", "--quiet"], os.sep, publish)

    def subscribe(self) -> Mailbox[Event]:
        mailbox: Mailbox[Event] = Mailbox()
        with no_fork:
            self._subscribers.add(weakref.ref(mailbox, self._subscribers.discard))
            if self._closed:
                mailbox.end()
        return mailbox

    def close(self) -> None:
        with no_fork:
            self._closed = True
        for connection in list(self._connections):
            connection.close()
        for mailbox in _living(self._subscribers):
            mailbox.end()


default_link = Link()

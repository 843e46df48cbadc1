"""Which server a runtime's next call goes to."""

from __future__ import annotations

import os
import weakref
from collections.abc import Sequence

from ._connection import Connection
from ._descriptor import no_fork, no_fork_off_main
from ._error import PaddockError
from ._inheritance import settings, user_and_groups
from ._program import program_path
from ._types import Event
from ._waiting import Mailbox, check_can_wait

_MOST_OTHER_SERVERS = 4


def _living(subscribers: set[weakref.ref[Mailbox[Event]]]) -> list[Mailbox[Event]]:
    return [mailbox for each in subscribers.copy() if (mailbox := each())]


class Link:
    """Starts a server on first use, and another after a loss, a fork or a change of the app's user or groups."""

    def __init__(self, command: Sequence[str | os.PathLike[str]] | None = None) -> None:
        self._current: tuple[Connection, object, object] | None = None
        """The main server, which has the owners' work, and the user and the settings with which it began."""
        self._others: dict[object, Connection] = {}
        """For commands, by the settings that differ from those. The one that was used last comes last."""
        if isinstance(command, (str, bytes)) or (command is not None and not command):
            raise ValueError("command must be a list: a program and its arguments")
        self._command = None if command is None else [os.fspath(each) for each in command]
        self._connections: weakref.WeakSet[Connection] = weakref.WeakSet()
        self._subscribers: set[weakref.ref[Mailbox[Event]]] = set()
        self._closed = False

    def __del__(self) -> None:
        if self._current:
            self._current[0].retire()
        self._retire_others()

    def _retire_others(self, keeping: int = 0) -> None:
        while len(self._others) > keeping:
            self._others.pop(next(iter(self._others))).retire()

    def connection(self) -> Connection:
        """Never waits for the server. Its `hello` may still be to come."""
        check_can_wait()
        identity = user_and_groups()
        with no_fork:
            if self._closed:
                raise PaddockError("the runtime is closed", "shut_down")
            if self._current:
                connection, began_as, _ = self._current
                if began_as != identity:
                    connection.retire()
                elif connection.usable:
                    return connection
            self._retire_others()
            self._current = self._start(), identity, settings()
            return self._current[0]

    def connection_as_now(self) -> Connection:
        """The same, for a command that is to inherit what it would from the calling thread."""
        main, now = self.connection(), settings()
        with no_fork:
            if self._current and self._current[2] == now:
                return main
            known = self._others.pop(now, None)
            self._others[now] = connection = known if known and known.usable else self._start()
            self._retire_others(keeping=_MOST_OTHER_SERVERS)
            return connection

    def _start(self) -> Connection:
        subscribers = self._subscribers

        # It does not refer to the link, which can thus be collected while its server runs.
        def publish(event: Event) -> None:
            with no_fork_off_main:
                for mailbox in _living(subscribers):
                    mailbox.put(event)

        # In the root, our own keeps no folder of the app's in use.
        command, folder = (self._command, None) if self._command else ([program_path(), "serve", "--quiet"], os.sep)
        connection = Connection(command, folder, publish)
        self._connections.add(connection)
        return connection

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

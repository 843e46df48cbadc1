"""`Popen`, as in `subprocess`."""

from __future__ import annotations

from subprocess import TimeoutExpired
from typing import IO, TYPE_CHECKING, Any, AnyStr, Generic, Literal, overload

from ._error import PaddockError
from ._link import Link, default_link
from ._options import Args, Command, Options, is_text
from ._pipes import Pipes
from ._range import LINGER_SECONDS, RELAY_SECONDS, Range, exit_code, ignore_if_exited
from ._types import Proof, Status
from ._waiting import check_can_wait, deadline_after, time_left

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Popen(Generic[AnyStr]):
    """`wait` and `poll` concern the command alone, and `stop` and `wait_settled` its whole range.

    A signal goes to the command. If that ends it, the rest of the range is stopped.
    """

    stdin: IO[AnyStr] | None
    stdout: IO[AnyStr] | None
    stderr: IO[AnyStr] | None

    @overload
    def __init__(self: Popen[bytes], args: Args, bufsize: int = -1, **options: Unpack[Options]) -> None: ...
    @overload
    def __init__(
        self: Popen[str],
        args: Args,
        bufsize: int = -1,
        *,
        text: Literal[True],
        encoding: str | None = None,
        errors: str | None = None,
        **options: Unpack[Options],
    ) -> None: ...
    @overload
    def __init__(
        self: Popen[str],
        args: Args,
        bufsize: int = -1,
        *,
        encoding: str,
        errors: str | None = None,
        **options: Unpack[Options],
    ) -> None: ...
    @overload
    def __init__(self: Popen[Any], args: Args, bufsize: int = -1, **options: Any) -> None: ...
    def __init__(self, args: Args, bufsize: int = -1, **options: Any) -> None:
        link: Link = options.pop("_link", default_link)
        options["bufsize"] = bufsize
        command = Command(args, options)
        connection = link.connection_as_now()
        connection.hello.result()
        self.args = args
        self.returncode: int | None = None
        self.text_mode = self.universal_newlines = is_text(options)
        self.encoding: str | None = options.get("encoding")
        self.errors: str | None = options.get("errors")
        self._communicating = False
        self._range = range = Range(connection, command)
        self._pipes = Pipes(range, options)
        self.stdin, self.stdout, self.stderr = self._pipes.files
        try:
            range.start()
            self.pid = range.pid()
        except BaseException as error:
            self._pipes.close()
            self._give_up(warn=not isinstance(error, PaddockError))
            raise

    def __repr__(self) -> str:
        return f"<paddock.Popen: returncode: {self.returncode} args: {self.args!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Waits for the command, and then stops what it left. After Ctrl-C, which it never got, it is not awaited."""
        self._pipes.files = [self.stdin, self.stdout, self.stderr]
        if self._range.connection.inherited:
            self._pipes.close()
            return
        if error is not None and not isinstance(error, Exception):
            self._give_up()
            self._pipes.close()
            return
        try:
            unread_input = self._pipes.close()
            self.wait()
            self._range.settled.wait(LINGER_SECONDS)
        except BaseException as interruption:
            self._give_up(warn=not isinstance(interruption, PaddockError))
            raise
        self.stop()
        self.wait_settled()
        if unread_input:
            raise unread_input

    def _give_up(self, warn: bool = True) -> None:
        self._range.stop()
        self._range.settled.wait(self._range.patience)
        if warn:
            self._range.warn_unless_gone()

    def poll(self) -> int | None:
        if self.returncode is None and self._range.exited.wait(0):
            self.returncode = exit_code(self._range.exited.result())
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        self._range.exited.wait(timeout)
        if (code := self.poll()) is None:
            raise TimeoutExpired(self.args, timeout or 0)
        return code

    def communicate(self, input: AnyStr | None = None, timeout: float | None = None) -> tuple[AnyStr, AnyStr]:
        if self._communicating and input:
            raise ValueError("Cannot send input after starting communication")
        if not self._range.over.done:
            check_can_wait()
        pipes, deadline = self._pipes, deadline_after(timeout)
        # The app may have replaced one, as with `stdin = None` after closing it.
        pipes.files = [self.stdin, self.stdout, self.stderr]
        only = self.stdout or self.stderr
        if only and timeout is None and not self._communicating and pipes.files.count(None) == 2:
            # Through the file object, so that what an earlier `readline` has buffered is not lost.
            with only:
                data = only.read()
            outputs: Any = (data, None) if self.stdout else (None, data)
        else:
            if not self._communicating:
                pipes.give(input)
                self._communicating = True
            if not (pipes.exchange(deadline) and self._range.exited.wait(time_left(deadline))):
                raise TimeoutExpired(self.args, timeout or 0, pipes.raw(1), pipes.raw(2))
            outputs = pipes.output(1), pipes.output(2)
        self.wait()
        self._range.check_output_whole()
        return outputs[0], outputs[1]

    def send_signal(self, sig: int) -> None:
        self._signal(sig)

    def terminate(self) -> None:
        self._signal("SIGTERM")

    def kill(self) -> None:
        self._signal("SIGKILL")

    def _signal(self, signal: int | Literal["SIGTERM", "SIGKILL"]) -> None:
        self._range.stop_rest_after(signal)
        if self.poll() is None:
            ignore_if_exited(self._range.signal(signal))

    @property
    def proof(self) -> Proof | None:
        """How it is known that the range is gone. None until then."""
        return self._range.proof

    def status(self) -> Status:
        """The range as it is now, with its `processes` and `ports`."""
        return self._range.look().result()

    def stop(self) -> Status:
        """Asks the whole range to end, kills it after the grace period, and waits for the proof."""
        self._range.stop()
        self._range.settled.wait(self._range.patience)
        status = self._range.proven()
        self._range.delivered.wait(RELAY_SECONDS)
        self.returncode = exit_code(status)
        return status

    def wait_settled(self, timeout: float | None = None) -> Status:
        """Waits until the whole range is gone, and stops nothing."""
        if not self._range.delivered.wait(timeout):
            raise TimeoutExpired(self.args, timeout or 0)
        status = self._range.proven()
        self.returncode = exit_code(status)
        self._range.check_output_whole()
        return status

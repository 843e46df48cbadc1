"""The error for what Paddock refuses or cannot prove."""

from __future__ import annotations

import subprocess

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._types import Status


class PaddockError(subprocess.SubprocessError):
    """Paddock refused a request, lost its server, or cannot prove how a range ended.

    `code` is the server's name for a refusal, or else `server_lost`, `shut_down`, `forked`, `unconfirmed`, `stopped`,
    `cut_short`, `relay_failed` or `would_block`. `status` is the range's last one, if there is any.
    """

    def __init__(self, message: str, code: str = "system", status: Status | None = None, errno: int | None = None):
        super().__init__(message)
        self.code = code
        self.status = status
        self.errno = errno

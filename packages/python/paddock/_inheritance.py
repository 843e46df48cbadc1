"""What a child inherits from the app without being told. A server has it as it was when that started."""

import os
import re
import sys

_INHERITED = re.compile(rb"\n(?:Umask|Cap[A-Z]\w+|NoNewPrivs|Seccomp\w*|Cpus_allowed):.*")

if sys.platform != "win32":
    import resource

    # The limit on resident memory is not enforced, and changes with each spawn after `install`.
    _LIMITS = {getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_") and name != "RLIMIT_RSS"}


def user_and_groups() -> object:
    if sys.platform == "win32":
        return None
    return os.getuid(), os.geteuid(), os.getgid(), os.getegid(), os.getgroups()


def settings() -> object:
    """Differs once the umask, a limit, the priority, the processors or a restriction has changed."""
    if sys.platform == "win32":
        return None
    return _umask_and_restrictions(), os.getpriority(os.PRIO_PROCESS, 0), *map(resource.getrlimit, _LIMITS)


def _umask_and_restrictions() -> object:
    if sys.platform != "linux":
        # It can be read only by setting it. A file that another thread makes meanwhile is private.
        os.umask(umask := os.umask(0o077))
        return umask
    try:
        with open("/proc/thread-self/status", "rb", 0) as status:
            return tuple(_INHERITED.findall(status.read(1 << 16)))
    except OSError:
        return None  # As when the app is out of descriptors.

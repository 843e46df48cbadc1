"""What the tests share. Import it before `paddock`, which it puts on the path."""

from __future__ import annotations

import gc
import os
import select
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "packages/python"
sys.path.insert(0, str(PACKAGE))
os.environ["PYTHONPATH"] = os.pathsep.join([str(PACKAGE), str(Path(__file__).resolve().parent)])
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"

PROGRAM = os.environ["PADDOCK_PROGRAM"]
PATIENCE = 30
"""Seconds after which what should have been at once has failed."""
RELAYED = ["sh", "-c", '"$0" serve --quiet; exit $?', PROGRAM]
"""The server is not the app's own child, so it is taken to be on another machine."""
STUBBORN_DAEMON = "setsid -f sh -c 'trap \"\" TERM INT HUP; echo ready >&9; exec sleep 60' >/dev/null 2>&1"
"""For `Witness.script`: leaves a daemon that ignores TERM, and says "ready" once it does."""


def python(code):
    return [sys.executable, "-S", "-c", textwrap.dedent(code)]


def children():
    """The ids of this process's children, zombies included."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
        except OSError:
            pass  # It has gone meanwhile.
    return found


def server_pid(runtime):
    return runtime._link.connection().hello.result()["pid"]


def next_event(events):
    """But for notes, which depend on the machine."""
    while (event := events.get(PATIENCE)).kind == "note":
        pass
    return event


def kill_and_await(pid):
    handle = os.pidfd_open(pid) if hasattr(os, "pidfd_open") else _pidfd_open(pid)
    os.kill(pid, 9)
    assert select.select([handle], [], [], PATIENCE)[0]
    os.close(handle)


def _pidfd_open(pid):
    """For a Python that was built against an old C library."""
    import ctypes

    return ctypes.CDLL(None).syscall(434, pid, 0)


class Witness:
    """A named pipe that processes hold open. It tells whether any lives, without asking Paddock."""

    def __init__(self, test, path=None):
        self.path = str(path or test.folder() / "witness")
        os.mkfifo(self.path)
        self._pipe = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        self.said = ""
        test.addCleanup(os.close, self._pipe)

    def script(self, text):
        """A shell script all of whose processes hold the witness, as descriptor 9."""
        return f"exec 9>'{self.path}'; {text}"

    def anyone_alive(self):
        try:
            while data := os.read(self._pipe, 4096):
                self.said += data.decode()
        except BlockingIOError:
            return True
        return False

    def _await(self, condition, failure, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not condition(self.anyone_alive()):
            assert time.monotonic() < deadline, f"{failure}; the witness heard {self.said!r}"
            select.select([self._pipe], [], [], 1)

    def hear(self, text):
        self._await(lambda _: text in self.said, f"nobody said {text!r}")

    def await_all_gone(self, seconds=PATIENCE):
        self._await(lambda alive: not alive, "a process survives", seconds)


class Checks:
    """Fails a test that leaves a ResourceWarning, or an error that could not be raised."""

    def setUp(self):
        super().setUp()
        unraisable = []
        caught = warnings.catch_warnings()
        caught.__enter__()
        warnings.simplefilter("error", ResourceWarning)
        hook, sys.unraisablehook = sys.unraisablehook, lambda info: unraisable.append(repr(info.exc_value))

        def check():
            gc.collect()
            sys.unraisablehook = hook
            caught.__exit__(None, None, None)
            self.assertEqual(unraisable, [])

        self.addCleanup(check)

    def folder(self):
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        return Path(folder).resolve()

    def skip(self, reason):
        print(f"SKIPPED: {self.id()}: {reason}")
        self.skipTest(reason)

    def start_app(self, code, *arguments, **options):
        """A Python app of its own that uses the package, with all warnings on."""
        argv = [sys.executable, "-X", "dev", "-c", "import os, sys, paddock\n" + textwrap.dedent(code), *arguments]
        app = subprocess.Popen(argv, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options})
        self.addCleanup(app.__exit__, None, None, None)
        self.addCleanup(app.kill)
        return app

    def app_output(self, code, *arguments, **options):
        """What such an app prints. It must succeed, and write no error or warning."""
        app = self.start_app(code, *arguments, **options)
        output, errors = app.communicate(timeout=PATIENCE)
        self.assertEqual((app.returncode, errors), (0, ""), output)
        return output


class TestCase(Checks, unittest.TestCase):
    pass


class AsyncTestCase(Checks, unittest.IsolatedAsyncioTestCase):
    pass

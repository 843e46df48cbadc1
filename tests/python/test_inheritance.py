"""A command has the app's state at the call, and ends as `subprocess` would have it."""

import asyncio
import os
import subprocess
import unittest
from subprocess import PIPE

from support import STUBBORN_DAEMON, TestCase, Witness

import paddock
from paddock import aio


class Inheritance(TestCase):
    def test_the_apps_state_at_the_call(self):
        code = """
            import ctypes, resource, subprocess
            facts = "umask; nice; ulimit -f; grep -E '^(NoNewPrivs|Cpus_allowed):' /proc/self/status"
            with paddock.Runtime() as runtime:
                job = runtime.owner("chat").run(command="sleep 60", background=True)["job_id"]
                for change in [
                    lambda: None,
                    *(lambda mask=mask: os.umask(mask) for mask in (0o77, 0o27, 0o7, 0o2, 0o17, 0o37, 0o22)),
                    lambda: os.nice(1),
                    lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 30, 1 << 30)),
                    lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
                    lambda: ctypes.CDLL(None).prctl(38, 1, 0, 0, 0),
                ]:
                    change()
                    assert runtime.getoutput(facts) == subprocess.getoutput(facts), runtime.getoutput(facts)
                print(runtime.owner("chat").job_read(job)["state"])
        """
        self.assertEqual(self.app_output(code), "running\n")

    def test_the_range_ends_with_a_child_that_the_app_has_killed(self):
        for rest in ("sleep 60; true", "true"):
            witness = Witness(self)
            child = paddock.Popen(witness.script(f"{STUBBORN_DAEMON}; {rest}"), shell=True, stdout=PIPE, grace=0.1)
            witness.hear("ready")
            if rest == "true":
                child.wait()
            child.kill()
            child.communicate(timeout=10)
            witness.await_all_gone()

    def test_the_same_in_asyncio(self):
        async def main():
            child = await aio.create_subprocess_shell(witness.script(f"{STUBBORN_DAEMON}; sleep 60"), grace=0.1)
            witness.hear("ready")
            child.terminate()
            await asyncio.wait_for(child.wait_settled(), 10)

        witness = Witness(self)
        asyncio.run(main())
        self.assertFalse(witness.anyone_alive())

    def test_a_write_to_a_command_that_has_exited_fails(self):
        for options in ({"bufsize": 0}, {}):
            with self.assertRaises(BrokenPipeError), paddock.Popen(["true"], stdin=PIPE, **options) as child:
                child.wait()
                child.stdin.write(b"x")

    def test_what_programs_for_subprocess_use(self):
        self.assertEqual(paddock.run(["true"], preexec_fn=os.setsid).returncode, 0)
        script = "echo a; echo b >&2; exit 3"
        self.assertEqual(paddock.getstatusoutput(script), subprocess.getstatusoutput(script))
        self.assertEqual(paddock.getoutput(script), "a\nb")

    def test_linger(self):
        late = "(sleep .5; echo late) &"
        self.assertEqual(paddock.check_output(late, shell=True), b"")
        self.assertEqual(paddock.check_output(late, shell=True, linger=10), b"late\n")


if __name__ == "__main__":
    unittest.main()

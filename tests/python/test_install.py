"""`paddock.install()` contains all that an app starts, and changes nothing else."""

import contextlib
import json
import os
import select
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path
from subprocess import PIPE

from support import PACKAGE, PATIENCE, PROGRAM, ROOT, STUBBORN_DAEMON, TestCase, Witness
from test_escapes import CHILD, ESCAPES

DAEMON = 'setsid -f sh -c "echo ready >&9; exec sleep 60" >/dev/null 2>&1'
PREAMBLE = "import asyncio, json, os, signal, subprocess, sys, paddock\npaddock.install(grace=0.2)\n"
NOBODY = 65534


def running(program):
    for link in Path("/proc").glob("[0-9]*/exe"):
        with contextlib.suppress(OSError):
            if os.readlink(link) == program:
                yield int(link.parent.name)


class Install(TestCase):
    python = "/usr/bin/python3"
    before = ()

    def start(self, code, *arguments, **options):
        argv = [*self.before, self.python, "-X", "dev", "-W", "ignore", "-c", PREAMBLE + textwrap.dedent(code)]
        app = subprocess.Popen([*argv, *arguments], stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True, **options)
        self.addCleanup(app.__exit__, None, None, None)
        self.addCleanup(app.kill)
        return app

    def expect(self, app, line):
        heard = app.stdout.readline() if select.select([app.stdout], [], [], PATIENCE)[0] else "(silence)\n"
        if heard != line:
            app.kill()
            self.fail(heard + app.stderr.read())

    def test_only_what_the_app_has_ended_is_stopped_before_the_app_ends(self):
        code = """
            import concurrent.futures
            left, by_system, *ended = sys.argv[1:]
            def start(script, **options):
                child = subprocess.Popen(script, shell=True, stdout=subprocess.PIPE, **options)
                child.stdout.readline()
                return child
            subprocess.run(left, shell=True)
            child = start(ended[0]); os.system(by_system); child.kill(); child.communicate()
            os.killpg(start(ended[1], preexec_fn=os.setsid).pid, signal.SIGTERM)
            concurrent.futures.ThreadPoolExecutor().submit(start, ended[2], close_fds=False).result().terminate()
            exited = start(ended[3].removesuffix("; exec sleep 60")); exited.wait(); exited.kill()
            try:
                subprocess.run(ended[4], shell=True, stdout=subprocess.DEVNULL, timeout=0.5)
            except subprocess.TimeoutExpired:
                pass
            async def main():
                child = await asyncio.create_subprocess_shell(ended[5], stdout=subprocess.PIPE)
                await child.stdout.readline()
                child.kill()
                await child.wait()
            asyncio.run(main())
            print("done", flush=True)
            input()
        """
        kept, ended = [Witness(self) for _ in range(2)], [Witness(self) for _ in range(6)]
        scripts = [each.script(f"{STUBBORN_DAEMON}; echo; exec sleep 60") for each in ended]
        app = self.start(code, *(each.script(DAEMON) for each in kept), *scripts)
        self.expect(app, "done\n")
        for witness in ended:
            witness.await_all_gone()
        self.assertEqual([each.anyone_alive() for each in kept], [True, True])
        app.kill()
        # Without a mark, nothing leads to what was started behind the back of `subprocess`.
        for witness in kept[:1] if self.before else kept:
            witness.await_all_gone()

    def test_a_fork_lives_on_and_has_children_of_its_own(self):
        code = """
            parents, forks = sys.argv[1:]
            subprocess.run(parents, shell=True)
            if os.fork():
                input()
                os._exit(0)
            subprocess.run(forks, shell=True)
            print("started", flush=True)
            signal.sigwait([signal.SIGUSR1])
        """
        parents, forks = Witness(self), Witness(self)
        fork = self.folder() / "pid"
        app = self.start(code, parents.script(STUBBORN_DAEMON), forks.script(f"{DAEMON}; echo $PPID >{fork}"))
        self.expect(app, "started\n")
        parents.hear("ready")
        print(file=app.stdin, flush=True)
        parents.await_all_gone()
        self.assertTrue(forks.anyone_alive())
        os.kill(int(fork.read_text()), 9)
        forks.await_all_gone()

    def test_interrupts_and_other_threads_mix_up_no_ranges(self):
        code = """
            import random, threading, time
            kept, ended = sys.argv[1:]
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            for _ in range(300):
                try:
                    signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 5e-4))
                    subprocess.Popen(["true"])
                    time.sleep(1)
                except KeyboardInterrupt:
                    pass
            others = threading.Thread(target=lambda: [os.system(kept) for _ in range(20)])
            others.start()
            for _ in range(20):
                child = subprocess.Popen(ended, shell=True, stdout=subprocess.PIPE)
                child.stdout.readline(), child.kill(), child.communicate()
            others.join()
            print("done", flush=True)
            input()
        """
        kept, ended = Witness(self), Witness(self)
        # Without a mark they outlive the app, so they end with their witness.
        daemon = "setsid -f sh -c 'echo $$ >&9; while sleep 1 && echo >&9; do :; done' >/dev/null 2>&1"
        app = self.start(code, kept.script(daemon), ended.script("setsid -f sleep 60; echo; exec sleep 60"))
        self.expect(app, "done\n")
        ended.await_all_gone()
        kept._await(lambda _: len(kept.said.split()) == 20, "not all have started")
        for pid in kept.said.split():
            os.kill(int(pid), 0)

    def test_threads_of_a_fork_may_all_spawn_first(self):
        code = """
            import threading
            for _ in range(10):
                if not (pid := os.fork()):
                    threads = [threading.Thread(target=subprocess.run, args=["true"]) for _ in range(4)]
                    signal.alarm(30), [each.start() for each in threads], [each.join() for each in threads]
                    os._exit(0)
                assert os.waitpid(pid, 0)[1] == 0
            print("done")
        """
        self.expect(self.start(code), "done\n")

    def test_a_signal_handler_may_spawn(self):
        code = """
            # A child can end before Popen has returned, so the handlers nest as deep as they have turns.
            children, turns = [], iter(range(50, 0, -1))
            signal.signal(signal.SIGCHLD, lambda *_: next(turns, 0) and children.append(subprocess.Popen("true")))
            while len(children) < 100:
                children.append(subprocess.Popen("true"))
            print("done")
        """
        self.expect(self.start(code), "done\n")

    def test_posix_spawn_starts_a_range(self):
        code = """
            child = os.posix_spawnp("sh", ["sh", "-c", sys.argv[1]], os.environ)
            input(), os.kill(child, signal.SIGTERM), input()
        """
        witness = Witness(self)
        app = self.start(code, witness.script(f"{DAEMON}; exec sleep 60"))
        witness.hear("ready")
        print(file=app.stdin, flush=True)
        witness.await_all_gone()

    def test_a_daemon_is_found_between_two_programs(self):
        code = """
            for _ in range(40):
                child = subprocess.Popen(sys.argv[1], shell=True, stdout=subprocess.PIPE)
                child.stdout.readline(), child.kill(), child.communicate()
            print("done", flush=True)
            input()
        """
        witness = Witness(self)
        again = """again='[ $0 -lt 50000 ] && exec sh -c "$again" $(($0 + 1))'"""
        daemon = f"""export {again}; setsid -f sh -c 'echo; exec sh -c "$again" 0' 2>/dev/null"""
        self.expect(self.start(code, witness.script(f"{daemon}; exec sleep 60")), "done\n")
        witness.await_all_gone()

    def test_an_app_may_close_all_descriptors_and_use_their_numbers(self):
        code = """
            os.closerange(3, 100)
            files = [open(sys.argv[1], "a") for _ in range(10)]
            child = subprocess.Popen(["sleep", "60"])
            child.kill()
            print(child.wait(), os.path.getsize(sys.argv[1]), [file.close() for file in files].count(None))
        """
        self.expect(self.start(code, self.folder() / "file"), "-9 0 10\n")


class WithoutMarks(Install):
    before = ("prlimit", "--rss=1000000000000")


class Fetched(Install):
    def setUp(self):
        super().setUp()
        self.python = ROOT / "build/tools" / self.name / "bin/python3"
        if not self.python.exists():
            self.skip(f"needs {self.name}")


class Oldest(Fetched):
    name = "python-oldest"


class Newest(Fetched):
    name = "python-newest"


del Fetched


class Escapes(TestCase):
    start, expect, python, before = Install.start, Install.expect, Install.python, ()

    def check(self, ending, user=None):
        folder = Path(tempfile.mkdtemp(dir="/tmp"))
        self.addCleanup(shutil.rmtree, folder)
        shutil.copytree(PACKAGE, folder / "lib/python")
        program, child = (shutil.copy(each, folder / "lib") for each in (PROGRAM, CHILD))
        witnesses = {escape: Witness(self, folder / escape) for escape in ESCAPES}
        for witness in witnesses.values():
            os.chmod(witness.path, 0o666)
        if user:
            os.chown(folder, user, user)
        env = dict(os.environ, PADDOCK_PROGRAM=program, PYTHONPATH=str(folder / "lib/python"))
        env.update(XDG_RUNTIME_DIR=str(folder), XDG_STATE_HOME=str(folder))
        commands = json.dumps([[child, "escape", str(folder / escape), escape] for escape in ESCAPES])
        code = f"children = list(map(subprocess.Popen, json.loads(sys.argv[1])))\ninput()\n{ending}\ninput()"
        app = self.start(code, commands, env=env, user=user, group=user, cwd="/")
        for witness in witnesses.values():
            witness.hear("escaped")
            witness.hear("ready")
        (warden,) = map(os.pidfd_open, running(program))
        self.addCleanup(os.close, warden)
        print(file=app.stdin, flush=True)
        for escape, witness in witnesses.items():
            with self.subTest(escape):
                witness.await_all_gone(seconds=10)  # The chains end by themselves in the end.
        app.kill()
        self.assertTrue(select.select([warden], [], [], PATIENCE)[0], "the warden outlives its app")

    def test_none_survives(self):
        for user in (None, NOBODY) if os.getuid() == 0 else (None,):
            for ending in ("for child in children: child.kill()", "os.kill(os.getpid(), 9)"):
                with self.subTest(ending, user=user):
                    self.check(ending, user)


class Line(TestCase):
    def test_it_imports_nothing_that_needs_a_server(self):
        code = "paddock.install(); print([name for name in ('paddock._api', 'asyncio', 'json') if name in sys.modules])"
        self.assertEqual(self.app_output(code), "[]\n")

    def test_it_fails_and_says_why_where_it_cannot_take_effect(self):
        for sabotage, why in [
            ("os.environ['PADDOCK_PROGRAM'] = '/no/such'", "No such file"),
            ("import subprocess; del subprocess.Popen._execute_child", "does not spawn through"),
        ]:
            errors = self.start_app(f"{sabotage}\npaddock.install()").communicate()[1]
            self.assertRegex(errors, f"PaddockError: Paddock cannot contain this app's children: .*{why}")

    def test_a_child_is_contained_after_the_app_has_given_up_root(self):
        if os.getuid() != 0:
            self.skip("needs root")
        code = """
            import subprocess
            paddock.install(grace=0.2)
            witness = open(sys.argv[1], "w")
            os.setgid(65534), os.setuid(65534)
            child = subprocess.Popen("setsid -f sleep 60; echo ready; exec sleep 60", shell=True, stdout=witness)
            witness.close()
            input(), child.kill(), child.wait(), input()
        """
        witness = Witness(self)
        app = self.start_app(code, witness.path, stdin=PIPE)
        witness.hear("ready")
        print(file=app.stdin, flush=True)
        witness.await_all_gone()


if __name__ == "__main__":
    unittest.main()

"""The package is a good guest in its app."""

import contextlib
import os
import signal
import subprocess
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

from support import (
    PATIENCE,
    RELAYED,
    STUBBORN_DAEMON,
    TestCase,
    Witness,
    children,
    kill_and_await,
    next_event,
    server_pid,
)

import paddock

# Python 3.12 and newer warn of any fork beside a thread.
ALLOW_FORK = "import warnings; warnings.filterwarnings('ignore', '.*fork', DeprecationWarning)"


class Lifetime(TestCase):
    def test_nothing_starts_before_the_first_call_and_no_signal_is_touched(self):
        code = """
            import signal, threading, support
            def signals():
                return [signal.getsignal(n) for n in range(1, 32)], signal.pthread_sigmask(signal.SIG_BLOCK, [])
            before = signals()
            print(support.children(), threading.active_count())
            paddock.run(["true"])
            print(len(support.children()), signals() == before)
        """
        self.assertEqual(self.app_output(code), "[] 1\n1 True\n")

    def test_at_exit_the_server_is_reaped_and_its_ranges_are_gone(self):
        witness = Witness(self)
        code = """
            paddock.Popen(sys.argv[1], shell=True)
            print(paddock.run.__self__._link.connection().hello.result()["pid"], flush=True)
            sys.stdin.read()
            sys.exit(7)
        """
        app = self.start_app(code, witness.script(f"{STUBBORN_DAEMON}; sleep 60"), stdin=PIPE)
        server = int(app.stdout.readline())
        witness.hear("ready")
        app.stdin.close()
        self.assertEqual(app.wait(PATIENCE), 7)
        self.assertFalse(os.path.exists(f"/proc/{server}"))
        witness.await_all_gone()
        self.assertEqual(app.stderr.read(), "")

    def test_an_exit_handler_can_run_commands(self):
        code = """
            import atexit
            paddock.run(["true"])
            atexit.register(paddock.run, ["echo", "last"])
        """
        self.assertEqual(self.app_output(code), "last\n")

    def test_a_closed_runtime_leaves_no_child_thread_or_descriptor(self):
        def held():
            for thread in threading.enumerate():
                if thread not in threads:
                    thread.join(PATIENCE)
            return children(), set(threading.enumerate()), os.listdir("/proc/self/fd")

        threads = threading.enumerate()
        for command in (None, RELAYED):
            before = held()
            with paddock.Runtime(command) as runtime:
                runtime.run(["cat"], input=b"a", capture_output=True)
                self.assertRaises(FileNotFoundError, runtime.Popen, ["no-such-program"], stdin=PIPE, stdout=PIPE)
                child = runtime.Popen(["sleep", "60"])
            self.assertEqual(held(), before)
            with self.assertRaises(paddock.PaddockError) as caught:
                runtime.run(["true"])
            self.assertEqual(caught.exception.code, "shut_down")
            # The server's last word has a proof only if the range ended in time.
            with contextlib.suppress(paddock.PaddockError):
                self.assertEqual(child.wait_settled(PATIENCE)["cause"], "shutdown")

    def test_a_forgotten_runtime_ends_after_its_last_process(self):
        runtime = paddock.Runtime()
        connection = runtime._link.connection()
        with runtime.Popen(["cat"], stdin=PIPE, stdout=PIPE) as child:
            del runtime
            self.assertEqual(child.communicate(b"alive")[0], b"alive")
        self.assertTrue(connection._reaped.wait(PATIENCE))

    def test_the_server_holds_neither_the_apps_folder_nor_its_session(self):
        with paddock.Runtime() as runtime:
            pid = server_pid(runtime)
            self.assertEqual((os.readlink(f"/proc/{pid}/cwd"), os.getsid(pid)), ("/", pid))


class Surroundings(TestCase):
    def test_folder_and_environment_are_those_of_the_call(self):
        code = """
            import subprocess
            def compare():
                for argv in (["env", "-0"], ["pwd", "-P"]):
                    theirs, ours = (set(api.check_output(argv).split(b"\\0")) for api in (subprocess, paddock))
                    print([each for each in theirs ^ ours if not each.startswith(b"PADDOCK_")])
            os.environ.update(CHANGED="old", REMOVED="old", TMUX="a", NOTIFY_SOCKET="b", COLUMNS="9")
            compare()
            os.chdir("/usr")
            os.environ.update(CHANGED="new", ADDED="caf\\udce9")
            del os.environ["REMOVED"]
            compare()
            os.environ.update(CHANGED="old", REMOVED="back")
            os.environ.pop("PWD", None)
            compare()
        """
        self.assertEqual(self.app_output(code), "[]\n" * 6)

    def test_a_command_starts_in_a_folder_that_was_removed(self):
        folder = self.folder() / "gone"
        folder.mkdir()
        code = "os.rmdir(os.getcwd()); paddock.run(['readlink', '/proc/self/cwd'])"
        self.assertEqual(self.app_output(code, cwd=folder), f"{folder} (deleted)\n")

    def test_the_standard_streams_are_those_of_the_call(self):
        path = self.folder() / "log"
        code = """
            paddock.run(["echo", "first"])
            with open(sys.argv[1], "w") as log:
                os.dup2(log.fileno(), 1)
            paddock.run(["head", "-c", "2"])
            paddock.run(["cat"])
        """
        app = self.start_app(code, path, stdin=PIPE)
        self.assertEqual(app.communicate("typed", timeout=PATIENCE), ("first\n", ""))
        self.assertEqual(path.read_text(), "typed")

    def test_an_app_without_standard_streams(self):
        code = """
            report = os.dup(1)
            for number in range(3):
                os.close(number)
            first = paddock.run("cat; echo a", shell=True).returncode
            second = paddock.run(["cat"], input=b"b", capture_output=True).stdout
            os.write(report, repr((first, second)).encode())
        """
        self.assertEqual(self.app_output(code), "(0, b'b')")

    def test_the_apps_own_settings_do_no_harm(self):
        code = """
            import signal, socket
            socket.setdefaulttimeout(0.001)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            print(paddock.call("sleep 0.05; exit 3", shell=True))
        """
        self.assertEqual(self.app_output(code), "3\n")

    def test_a_change_of_user_or_group_gets_a_new_server(self):
        if os.geteuid() != 0:
            self.skip("needs root")
        code = """
            import shutil, tempfile
            folder = tempfile.mkdtemp(dir="/tmp")
            os.chown(folder, 65534, 65534)
            program = os.environ["PADDOCK_PROGRAM"]
            shutil.copy(os.path.join(os.path.dirname(program), "paddock-keeper"), folder)
            os.environ["PADDOCK_PROGRAM"] = shutil.copy(program, folder)
            for name in ("HOME", "TMPDIR", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"):
                os.environ.pop(name, None)
            os.environ["XDG_RUNTIME_DIR"] = os.environ["XDG_STATE_HOME"] = folder + "/user"
            os.mkdir(folder + "/user", 0o700)
            os.chown(folder + "/user", 65534, 65534)
            os.chdir("/")
            first = paddock.run.__self__._link.connection()
            with paddock.Popen(["cat"], stdin=paddock.PIPE) as earlier:
                os.setgroups([])
                os.setgid(65534)
                paddock.run("echo $(id -u) $(id -G)", shell=True)
                os.setuid(65534)
                paddock.run("echo $(id -u) $(id -G)", shell=True)
                earlier.communicate(b"earlier\\n")
            print(first._reaped.wait(30))
            paddock.run.__self__.close()
            shutil.rmtree(folder, ignore_errors=True)
        """
        self.assertEqual(self.app_output(code), "0 65534\n65534 65534\nearlier\nTrue\n")


class ThreadsAndSignals(TestCase):
    def test_threads_share_one_server_and_get_their_own_answers(self):
        for command in (None, RELAYED):
            before = children()
            with paddock.Runtime(command) as runtime, ThreadPoolExecutor(8) as pool:

                def call(number, runtime=runtime):
                    done = runtime.run(f"cat; exit {number}", shell=True, input=b"%d" % number, capture_output=True)
                    return done.returncode, int(done.stdout)

                self.assertEqual(list(pool.map(call, range(120))), [(number, number) for number in range(120)])
                self.assertEqual(len(children()), len(before) + 1)

    def test_a_range_outlives_the_thread_that_started_it_and_its_server(self):
        with paddock.Runtime() as runtime:
            with ThreadPoolExecutor(1) as pool:
                child = pool.submit(runtime.Popen, ["cat"], stdin=PIPE, stdout=PIPE).result()
            self.assertEqual(child.communicate(b"alive")[0], b"alive")

    def test_ctrl_c_stops_the_range_before_run_raises(self):
        witness = Witness(self)
        code = """
            try:
                paddock.run(sys.argv[1], shell=True, capture_output=True, grace=0.2)
            except KeyboardInterrupt:
                print("interrupted", flush=True)
            sys.stdin.read()
            paddock.run(["echo", "next"])
        """
        app = self.start_app(code, witness.script(f"{STUBBORN_DAEMON}; sleep 60"), stdin=PIPE, start_new_session=True)
        witness.hear("ready")
        os.killpg(app.pid, signal.SIGINT)
        self.assertEqual(app.stdout.readline(), "interrupted\n")
        self.assertFalse(witness.anyone_alive())
        self.assertEqual(app.communicate(timeout=PATIENCE), ("next\n", ""))

    def test_an_interrupt_at_any_line_harms_no_other_thread_and_leaves_no_range(self):
        # The request is larger than a socket's buffer, so that it is sent in pieces.
        witness = Witness(self)
        code = """
            import itertools, threading, warnings
            warnings.simplefilter("ignore", ResourceWarning)
            package, answers, over = os.path.dirname(paddock.__file__), [], threading.Event()

            def bystander():
                while not over.wait(0.005):
                    answers.append(paddock.check_output(["echo", "whole"]))

            def in_finalizer(frame):
                return frame and (frame.f_code.co_name == "__del__" or in_finalizer(frame.f_back))

            def interrupt_at(count):
                lines = itertools.count()
                def trace(frame, event, _):
                    if not frame.f_code.co_filename.startswith(package) or in_finalizer(frame):
                        return None
                    # A real interrupt never comes between a block's last line and the release of its lock.
                    if event == "line" and not no_fork._is_owned() and next(lines) == count:
                        raise KeyboardInterrupt
                    return trace
                sys.settrace(trace)
                try:
                    with open(sys.argv[1], "w") as held:
                        paddock.run(["true", *["x" * 100_000] * 4], stdin=paddock.PIPE, stdout=held)
                except KeyboardInterrupt:
                    return True
                finally:
                    sys.settrace(None)

            from paddock._descriptor import no_fork
            server = paddock.run.__self__._link.connection()
            paddock.run(["true"])
            thread = threading.Thread(target=bystander)
            thread.start()
            interrupted = sum(1 for _ in itertools.takewhile(interrupt_at, range(2000)))
            over.set()
            thread.join()
            print(100 < interrupted < 2000, set(answers), paddock.run.__self__._link.connection() is server, flush=True)
            sys.stdin.read()
        """
        app = self.start_app(code, witness.path, stdin=PIPE)
        self.assertEqual(app.stdout.readline(), "True {b'whole\\n'} True\n")
        witness.await_all_gone()
        self.assertEqual(app.communicate(timeout=PATIENCE), ("", ""))

    def test_a_signal_handler_can_stop_the_child_that_the_app_waits_for(self):
        code = """
            import signal
            child = paddock.Popen(["sleep", "60"])
            signal.signal(signal.SIGALRM, lambda *_: print(child.stop()["proof"]))
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            print(child.wait())
        """
        self.assertEqual(self.app_output(code), "kernel\n-15\n")

    def test_a_signal_handler_can_run_commands_whatever_it_interrupted(self):
        code = """
            import signal
            from paddock._descriptor import no_fork
            from support import RELAYED
            def handle(*_):
                for command in (None, RELAYED):
                    with paddock.Runtime(command) as runtime:
                        runtime.owner("chat").run("true", background=True)
                        print(*(runtime.check_output(["cat"], input=word, text=True) for word in "ab"))
            signal.signal(signal.SIGUSR1, handle)
            with no_fork:
                signal.raise_signal(signal.SIGUSR1)
        """
        self.assertEqual(self.app_output(code), "a b\n" * 2)

    def test_another_thread_can_change_the_environment(self):
        code = """
            import threading
            over = threading.Event()
            def change():
                while not over.wait(0.0001):
                    os.environ.update(dict.fromkeys(map(str, range(50)), "a"))
                    for number in range(50):
                        del os.environ[str(number)]
            sys.setswitchinterval(1e-5)
            threading.Thread(target=change).start()
            try:
                print(sum(paddock.call(["true"]) for _ in range(50)))
            finally:
                over.set()
        """
        self.assertEqual(self.app_output(code), "0\n")


class Finalizers(TestCase):
    def test_one_on_the_packages_own_thread_can_signal_and_never_hangs(self):
        code = """
            import gc
            class Holder:
                def __del__(self):
                    child.kill()
                    for use in (paddock.Popen.wait, paddock.Popen.communicate, lambda _: paddock.run(["true"])):
                        try:
                            use(bystander)
                        except paddock.PaddockError as error:
                            print(error.code)
            gc.disable()
            child = paddock.Popen(["sleep", "60"])
            with paddock.Popen(["cat"], stdin=paddock.PIPE) as bystander:
                holder = Holder()
                holder.cycle = holder
                del holder
                paddock.run.__self__._link.connection().soon(gc.collect)
                print(child.wait())
        """
        self.assertEqual(self.app_output(code), "would_block\n" * 3 + "-9\n")

    def test_one_at_the_apps_exit_never_hangs(self):
        code = """
            class Holder:
                def __del__(self, paddock=paddock, write=os.write):
                    try:
                        paddock.run(["true"])
                    except paddock.PaddockError as error:
                        write(1, error.code.encode())
            holder = Holder()
        """
        self.assertEqual(self.app_output(code), "shut_down")


class Fork(TestCase):
    def test_the_child_gets_its_own_server_and_cannot_disturb_the_parent(self):
        code = f"""
            {ALLOW_FORK}
            from support import RELAYED, server_pid
            for runtime in (paddock.run.__self__, paddock.Runtime(RELAYED)):
                parents = server_pid(runtime)
                with runtime.Popen(["cat"], stdin=paddock.PIPE, stdout=paddock.PIPE) as child:
                    if (pid := os.fork()) == 0:
                        for use in (child.kill, child.stop, child.wait, child.poll, child.status):
                            try:
                                use()
                            except paddock.PaddockError as error:
                                print(error.code, end=" ")
                        print(runtime.check_output(["echo", "own"]), server_pid(runtime) != parents)
                        sys.exit(0)
                    print(os.waitpid(pid, 0)[1], child.communicate(b"alive")[0], child.returncode, flush=True)
        """
        self.assertEqual(self.app_output(code), ("forked " * 5 + "b'own\\n' True\n0 b'alive' 0\n") * 2)

    def test_a_living_child_does_not_keep_a_dead_parents_ranges(self):
        witness = Witness(self)
        code = f"""
            {ALLOW_FORK}
            paddock.Popen(sys.argv[1], shell=True, stdin=paddock.DEVNULL)
            if os.fork():
                print("forked", flush=True)
            sys.stdin.read()
        """
        app = self.start_app(code, witness.script("echo ready >&9; exec sleep 60"), stdin=PIPE)
        app.stdout.readline()
        witness.hear("ready")
        app.kill()
        witness.await_all_gone()

    def test_a_pool_of_forked_workers_beside_busy_threads(self):
        code = f"""
            {ALLOW_FORK}
            import multiprocessing, threading
            def echo(number):
                return int(paddock.check_output(["echo", str(number)]))
            busy = []
            thread = threading.Thread(target=lambda: busy.extend(map(echo, range(100))))
            echo(0)
            thread.start()
            with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=2) as pool:
                print(pool.map(echo, range(20), 1) == list(range(20)))
                thread.join()
                pool.close()
                pool.join()
            print(busy == list(range(100)))
        """
        self.assertEqual(self.app_output(code), "True\nTrue\n")


class LostServer(TestCase):
    def test_calls_in_progress_fail_nothing_runs_twice_and_the_next_call_works(self):
        for command in (None, RELAYED):
            witness = Witness(self)
            with paddock.Runtime(command) as runtime, ThreadPoolExecutor(2) as pool:
                events = runtime.events()
                child = runtime.Popen(witness.script("exec sleep 60"), shell=True, stdout=PIPE)
                script = witness.script("echo ran >&9; exec sleep 60")
                running = pool.submit(runtime.run, script, shell=True, capture_output=True)
                witness.hear("ran")
                kill_and_await(server_pid(runtime))
                for use in (running.result, child.wait, child.poll, child.stop, child.kill, child.communicate):
                    with self.assertRaisesRegex(paddock.PaddockError, "was lost") as caught:
                        use()
                    self.assertEqual(caught.exception.code, "server_lost")
                self.assertIsNone(child.returncode)
                self.assertEqual(next_event(events).kind, "server_lost")
                self.assertEqual(runtime.check_output(["echo", "next"]), b"next\n")
                witness.await_all_gone()
                self.assertEqual(witness.said, "ran\n")

    def test_the_loss_of_an_idle_server_fails_no_call(self):
        with paddock.Runtime() as runtime:
            for _ in range(10):
                kill_and_await(server_pid(runtime))
                self.assertEqual(runtime.call(["false"]), 1)

    def test_a_lost_keeper_is_no_success(self):
        with paddock.Runtime() as runtime:
            child = runtime.Popen("echo $PPID; exec sleep 60", shell=True, stdout=PIPE)
            with child.stdout:
                keeper = int(child.stdout.readline())
            self.assertGreater(keeper, 1)
            os.kill(keeper, signal.SIGKILL)
            self.assertRaisesRegex(paddock.PaddockError, "keeper lost", child.wait_settled, PATIENCE)

    def test_a_server_that_cannot_start_is_named(self):
        cases = {
            "could not start 'no-such-server'": ["no-such-server"],
            "exited with 255": ["sh", "-c", "exit 255"],
            "Welcome to the box.*not Paddock's protocol": ["sh", "-c", "echo Welcome to the box; exec sleep 60"],
        }
        for message, command in cases.items():
            with self.subTest(message), paddock.Runtime(command) as runtime:
                self.assertRaisesRegex(paddock.PaddockError, message, runtime.run, ["true"])
        self.assertTrue(issubclass(paddock.PaddockError, subprocess.SubprocessError))


if __name__ == "__main__":
    unittest.main()

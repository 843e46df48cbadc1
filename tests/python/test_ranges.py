"""What the package adds to `subprocess`: the whole range, its proof, and streams that lose nothing."""

import fcntl
import os
import socket
import subprocess
import threading
import time
import unittest
from subprocess import PIPE

from support import PATIENCE, RELAYED, STUBBORN_DAEMON, TestCase, Witness, python

import paddock


class Local(TestCase):
    command = None

    @classmethod
    def setUpClass(cls):
        cls.runtime = paddock.Runtime(cls.command)
        cls.addClassCleanup(cls.runtime.close)

    def start_with_daemon(self, then, **options):
        witness = Witness(self)
        child = self.runtime.Popen(witness.script(f"{STUBBORN_DAEMON}; {then}"), shell=True, grace=0.1, **options)
        witness.hear("ready")
        return child, witness

    def test_run_stops_a_leftover_that_holds_its_output(self):
        witness = Witness(self)
        script = witness.script("trap '' TERM; setsid sleep 60 & echo done")
        done = self.runtime.run(script, shell=True, capture_output=True, grace=0.1)
        self.assertFalse(witness.anyone_alive())
        self.assertIsInstance(done, subprocess.CompletedProcess)
        self.assertEqual((done.returncode, done.stdout, done.proof), (0, b"done\n", "kernel"))
        self.assertEqual(done.status["cause"], "leftovers")

    def test_run_ends_although_a_process_outside_the_range_holds_its_pipe(self):
        path = str(self.folder() / "socket")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as outsider:
            outsider.bind(path)
            code = f"""
                import socket
                channel = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
                channel.connect({path!r})
                socket.send_fds(channel, [b"!"], [1])
                print("all of it")
            """
            self.assertEqual(self.runtime.check_output(python(code), timeout=PATIENCE), b"all of it\n")

    def test_a_timeout_raises_once_the_range_is_gone(self):
        witness = Witness(self)
        with self.assertRaises(subprocess.TimeoutExpired):
            self.runtime.run(witness.script(f"{STUBBORN_DAEMON}; sleep 60"), shell=True, timeout=0.5, grace=0.1)
        self.assertFalse(witness.anyone_alive())

    def test_wait_is_for_the_command_and_stop_for_the_range(self):
        child, witness = self.start_with_daemon("exit 4")
        self.assertEqual((child.wait(), child.proof), (4, None))
        self.assertRaises(subprocess.TimeoutExpired, child.wait_settled, 0.05)
        self.assertEqual(len(child.status()["processes"]), 1)
        self.assertTrue(witness.anyone_alive())
        status = child.stop()
        self.assertFalse(witness.anyone_alive())
        self.assertEqual((status["proof"], child.proof, child.returncode), ("kernel", "kernel", 4))
        self.assertEqual([child.stop(), child.wait_settled(), child.status()], [status] * 3)

    def test_wait_settled_stops_nothing(self):
        marker = self.folder() / "finished"
        child = self.runtime.Popen(f"(sleep 0.3; touch {marker}) &", shell=True)
        self.assertEqual(child.wait_settled()["state"], "completed")
        self.assertTrue(marker.exists())

    def test_the_grace_period_is_kept(self):
        with self.runtime.Popen("trap '' TERM; echo; exec sleep 60", shell=True, stdout=PIPE, grace=0.3) as child:
            child.stdout.readline()
            began = time.monotonic()
            child.stop()
            self.assertGreaterEqual(time.monotonic() - began, 0.29)
            self.assertEqual(child.returncode, -9)

    def test_leaving_the_block_waits_for_the_command_and_stops_the_rest(self):
        child, witness = self.start_with_daemon("cat; exit 5", stdin=PIPE)
        with child:
            pass
        self.assertEqual((child.returncode, child.proof, witness.anyone_alive()), (5, "kernel", False))

    def test_leaving_the_block_by_an_interrupt_does_not_wait_for_the_command(self):
        child, witness = self.start_with_daemon("echo up >&9; exec sleep 60")
        witness.hear("up")  # The shell blocks signals while it starts a process, and the grace period is short.
        with self.assertRaises(KeyboardInterrupt), child:
            raise KeyboardInterrupt
        self.assertFalse(witness.anyone_alive())
        self.assertEqual(child.wait(), -15)

    def test_caps_are_enforced_or_refused(self):
        calls = {
            "memory_bytes": (python("data = b'x' * (300 << 20)"), 50 << 20),
            "max_processes": (["sh", "-c", "for i in $(seq 20); do sleep 5 & done"], 5),
        }
        for cap, (argv, value) in calls.items():
            with self.subTest(cap):
                try:
                    self.assertNotEqual(self.runtime.run(argv, capture_output=True, **{cap: value}).returncode, 0)
                except paddock.PaddockError as error:
                    self.assertEqual(error.code, "cap_unenforceable")

    def test_bad_values_are_refused(self):
        for name, value in [("grace", -1), ("memory_bytes", -1), ("max_processes", "many")]:
            with self.subTest(name), self.assertRaisesRegex(ValueError, name):
                self.runtime.run(["true"], **{name: value})

    def test_more_arguments_than_the_protocol_takes_are_refused_and_harm_nothing(self):
        with self.runtime.Popen(["cat"], stdin=PIPE, stdout=PIPE) as bystander:
            with self.assertRaisesRegex(OSError, "too long"):
                self.runtime.run(["true", *["a"] * 110_000], capture_output=True)
            self.assertEqual(bystander.communicate(b"alive")[0], b"alive")

    def test_input_for_a_closed_pipe_is_refused(self):
        with self.runtime.Popen(["cat"], stdin=PIPE, stdout=PIPE) as child:
            child.stdin.close()
            self.assertRaisesRegex(ValueError, "closed file", child.communicate, b"lost")

    def test_no_copy_of_a_file_outlasts_the_run(self):
        path = self.folder() / "locked"
        for _ in range(30):
            with open(path, "w") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self.runtime.run(["true"], stdout=file)

    def test_blocked_streams_hold_up_no_other(self):
        flood = self.runtime.Popen(["head", "-c", "30M", "/dev/zero"], stdout=PIPE)
        deaf = self.runtime.Popen(["sleep", "60"], stdin=PIPE)
        with flood, deaf:
            feeder = threading.Thread(target=deaf.communicate, args=[bytes(30 << 20)])
            feeder.start()
            data = os.urandom(10 << 20)
            self.assertTrue(self.runtime.check_output(["cat"], input=data, timeout=PATIENCE) == data)
            self.assertEqual((flood.poll(), feeder.is_alive()), (None, True))
            deaf.stop()
            feeder.join()
            self.assertEqual(len(flood.stdout.read()), 30 << 20)

    def test_a_slow_reader_loses_nothing_in_flat_memory(self):
        code = f"""
            import re, time
            from support import server_pid

            def peak(pid):
                with open(f"/proc/{{pid}}/status") as status:
                    return int(re.search(r"VmHWM:\\s*(\\d+)", status.read())[1]) >> 10

            with paddock.Runtime({self.command!r}) as runtime:
                runtime.run(["true"])
                pids = os.getpid(), server_pid(runtime)
                before, total = [peak(pid) for pid in pids], 0
                with runtime.Popen(["head", "-c", "200M", "/dev/zero"], stdout=paddock.PIPE) as child:
                    while data := child.stdout.read(1 << 20):
                        total += len(data)
                        time.sleep(0.004)
                print(total >> 20, *(peak(pid) - was for pid, was in zip(pids, before)))
        """
        total, app_growth, server_growth = map(int, self.app_output(code).split())
        self.assertEqual(total, 200)
        self.assertLess(app_growth, 16)
        # A sanitizer keeps freed memory back.
        if not os.environ.get("PADDOCK_SANITIZE"):
            self.assertLess(server_growth, 16)

    def test_output_that_cannot_be_written_is_no_success(self):
        with open("/dev/full", "w") as full:
            try:
                self.assertNotEqual(self.runtime.call(["echo", "lost"], stdout=full, stderr=paddock.DEVNULL), 0)
            except paddock.PaddockError as error:
                self.assertEqual((error.code, self.command), ("relay_failed", RELAYED))

    def test_output_that_is_cut_short_is_no_success(self):
        with self.assertRaises(paddock.PaddockError) as raised:
            self.runtime.run(["bash", "-c", "exec > >(sleep 30; cat); echo hi"], capture_output=True)
        self.assertEqual(raised.exception.code, "cut_short")


class Relayed(Local):
    command = RELAYED


class Contain(TestCase):
    def test_another_librarys_child_leaks_nothing(self):
        witness = Witness(self)
        argv = paddock.contain([b"sh", "-c", witness.script("setsid sleep 60 & cat; exit 3")])
        done = subprocess.run(argv, input=b"through", stdout=PIPE, stderr=paddock.DEVNULL, timeout=PATIENCE)
        self.assertEqual((done.returncode, done.stdout, witness.anyone_alive()), (3, b"through", False))
        self.assertRaises(TypeError, paddock.contain, "sh -c true")


if __name__ == "__main__":
    unittest.main()

"""Owners' jobs and terminals, raw terminals and events, blocking and awaited."""

import asyncio
import os
import unittest
from unittest import mock

from support import PATIENCE, PROGRAM, RELAYED, AsyncTestCase, TestCase, Witness, next_event

import paddock
from paddock import aio

BASH = ["bash", "--norc", "--noprofile"]
WAIT = PATIENCE * 1000


class Local(TestCase):
    command = None

    def setUp(self):
        super().setUp()
        self.runtime = paddock.Runtime(self.command)
        self.addCleanup(self.runtime.close)
        self.chat = self.runtime.owner("chat")

    def test_a_command_in_the_foreground(self):
        reply = self.chat.run("cat; echo $A; pwd -P; exit 3", stdin="in\n", env={"A": "b"}, cwd="/usr")
        self.assertEqual((reply["output"], reply["exit_code"], reply["proof"]), ("in\nb\n/usr\n", 3, "kernel"))
        self.assertIn("exit 3", reply["text"])
        self.assertEqual(self.chat.run(["echo", "$A"])["output"], "$A\n")

    def test_a_job_from_start_to_end(self):
        events = self.runtime.events()
        job = self.chat.run("cat; exit 4", background=True, keep_stdin=True, label="echoer")["job_id"]
        self.assertEqual([each["label"] for each in self.chat.list()["jobs"]], ["echoer"])
        self.assertEqual(self.chat.job_send(job, "one\n", until="one")["output"], "one\n")
        self.assertEqual(self.chat.follow(job)["output"], "one\n")
        self.chat.job_send(job, close=True)
        self.assertEqual(self.chat.job_wait([job], wait_ms=WAIT)["jobs"][0]["exit_code"], 4)
        self.assertEqual(self.chat.job_read(job, offset=0)["output"], "one\n")
        event = next_event(events)
        self.assertEqual((event.kind, event.fields["owner"], event.fields["job_id"]), ("job_settled", "chat", job))
        self.assertRaises(TimeoutError, events.get, 0.01)
        self.runtime.close()
        self.assertEqual(list(events), [])

    def test_owners_are_apart_and_archive_ends_ones_work(self):
        witness, other = Witness(self), self.runtime.owner("other")
        job = self.chat.run(witness.script("echo ready >&9; setsid sleep 60 & wait"), background=True)["job_id"]
        others = other.run(["sleep", "60"], background=True)["job_id"]
        witness.hear("ready")
        with self.assertRaisesRegex(paddock.PaddockError, "belongs to another session") as caught:
            other.job_stop(job)
        self.assertEqual(caught.exception.code, "wrong_owner")
        self.assertEqual([each["state"] for each in self.chat.archive()["jobs"]], ["killed"])
        self.assertFalse(witness.anyone_alive())
        self.assertEqual(other.job_stop(others, reason="enough")["reason"], "enough")

    def test_work_that_the_host_runs_itself(self):
        events = self.runtime.events()
        job = self.chat.request("paddock/job/start", kind="helper", label="search")["job_id"]
        self.chat.request("paddock/job/append", job_id=job, text="found\n")
        self.assertEqual(self.chat.job_read(job)["output"], "found\n")
        self.chat.job_stop(job, wait_ms=0)
        self.assertEqual(next_event(events).kind, "job_stop_requested")
        self.chat.request("paddock/job/settle", job_id=job, state="killed")
        self.assertEqual(next_event(events).fields["state"], "killed")

    def test_a_misspelt_argument_is_refused_by_name(self):
        self.assertRaisesRegex(paddock.PaddockError, "wait_sm", self.chat.run, "true", wait_sm=1)

    def test_a_terminal_for_a_model(self):
        terminal = self.chat.terminal_open(BASH, cols=50)["terminal_id"]
        self.chat.terminal_resize(terminal, 70, 20)
        reply = self.chat.terminal_send(terminal, "stty size; (exit 3)")
        self.assertEqual((reply["output"].strip(), reply["exit_code"]), ("20 70", 3))
        self.chat.terminal_send(terminal, "sh -c 'echo a$((1+1)); exec sleep 60'", until="a2")
        self.chat.terminal_signal(terminal, "interrupt")
        self.assertIn("20 70", self.chat.terminal_read(terminal, "screen")["output"])
        self.assertEqual(self.chat.terminal_close(terminal)["proof"], "kernel")

    def test_a_raw_terminal_carries_bytes_both_ways(self):
        script = r"stty raw -echo; printf '\033[1m\377>'; head -c 3 | od -An -tx1; stty size; exit 6"
        with self.chat.raw_terminal(["sh", "-c", script]) as terminal:
            output = b""
            while b">" not in output:
                output += terminal.read(PATIENCE)
            self.assertRaises(TimeoutError, terminal.read, 0.01)
            self.assertRaises(TimeoutError, terminal.wait, 0.01)
            terminal.resize(33, 11)
            terminal.write("é")
            terminal.write(b"\xfe")
            self.assertEqual(output + b"".join(terminal), b"\033[1m\xff> c3 a9 fe\n11 33\n")
            self.assertEqual(terminal.wait(PATIENCE)["exit_code"], 6)

    def test_a_raw_terminal_that_exits_at_once(self):
        with self.chat.raw_terminal(["echo", "brief"]) as terminal:
            self.assertEqual((b"".join(terminal), terminal.wait(PATIENCE)["exit_code"]), (b"brief\r\n", 0))
        self.assertRaisesRegex(paddock.PaddockError, "no-such-program", self.chat.raw_terminal, ["no-such-program"])

    def test_a_raw_terminal_waits_for_its_reader(self):
        with self.chat.raw_terminal(["head", "-c", "5M", "/dev/zero"]) as terminal:
            for _ in range(1500):  # Each takes in what was written for the old size.
                terminal.resize(80, 24)
            self.assertRaises(TimeoutError, terminal.wait, 0.3)
            self.assertEqual(sum(map(len, terminal)), 5 << 20)

    def test_closing_an_unread_raw_terminal_ends_its_range(self):
        witness = Witness(self)
        with self.chat.raw_terminal(["sh", "-c", witness.script("setsid sleep 60 & echo ready >&9; yes")]) as terminal:
            witness.hear("ready")
        self.assertFalse(witness.anyone_alive())
        self.assertEqual(terminal.wait(PATIENCE)["terminal_id"], terminal.id)


class Relayed(Local):
    command = RELAYED


class Surroundings(TestCase):
    def test_jobs_get_the_apps_folder_and_environment_of_the_moment(self):
        self.addCleanup(os.chdir, os.getcwd())
        with paddock.Runtime() as runtime:
            chat = runtime.owner("chat")
            chat.list()
            os.chdir("/usr")
            with mock.patch.dict(os.environ, LATER="yes"):
                self.assertEqual(chat.run("pwd -P; echo $LATER", cwd="bin")["output"], "/usr/bin\nyes\n")

    def test_a_weaker_containment_is_an_event(self):
        with paddock.Runtime([PROGRAM, "serve", "--quiet"]) as runtime:
            events = runtime.events()
            weak = runtime.run(["true"]).status["containment"] in ("subreaper", "process-group")
        self.assertEqual(["weaker process containment" in each.fields["text"] for each in events], [True] * weak)


class Awaited(AsyncTestCase):
    async def asyncSetUp(self):
        self.runtime = aio.Runtime()
        self.addAsyncCleanup(self.runtime.close)
        self.chat = self.runtime.owner("chat")

    async def test_a_job_and_its_event(self):
        events = self.runtime.events()
        job = (await self.chat.run("echo a; exit 2", background=True))["job_id"]
        event = await asyncio.wait_for(anext(each async for each in events if each.kind != "note"), PATIENCE)
        self.assertEqual((event.fields["job_id"], event.fields["exit_code"]), (job, 2))

    async def test_cancelling_a_foreground_command_stops_it(self):
        witness = Witness(self)
        task = asyncio.ensure_future(self.chat.run(witness.script("echo ready >&9; sleep 60"), wait_ms=WAIT))
        await asyncio.to_thread(witness.hear, "ready")
        task.cancel()
        await asyncio.to_thread(witness.await_all_gone)

    async def test_a_cancelled_read_consumes_nothing(self):
        job = (await self.chat.run(["cat"], background=True, keep_stdin=True))["job_id"]
        with self.assertRaises(asyncio.TimeoutError):
            await asyncio.wait_for(self.chat.job_read(job, until="word", wait_ms=WAIT), 0.05)
        self.assertEqual((await self.chat.job_send(job, "word\n", until="word"))["output"], "word\n")

    async def test_a_raw_terminal(self):
        async with await self.chat.raw_terminal(["sh", "-c", "read line; echo got $line"]) as terminal:
            await terminal.write("it\r")
            self.assertEqual(b"".join([data async for data in terminal]), b"it\r\ngot it\r\n")
            self.assertEqual((await terminal.wait())["exit_code"], 0)

    async def test_a_raw_terminal_whose_opening_is_cancelled_is_closed(self):
        witness = Witness(self)
        script = witness.script("echo ready >&9; exec sleep 60")
        # bash is awaited until its first prompt, which this start-up file keeps from coming.
        (startup := self.folder() / "bashrc").write_text(script)
        task = asyncio.ensure_future(self.chat.raw_terminal(["bash", "--rcfile", startup], wait_ms=WAIT))
        await asyncio.to_thread(witness.hear, "ready")
        self.assertTrue(task.cancel())
        await asyncio.to_thread(witness.await_all_gone, 5)


if __name__ == "__main__":
    unittest.main()

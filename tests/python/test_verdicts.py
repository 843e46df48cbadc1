"""No last status that lacks a proof or an ending looks like success. A real server rarely gives one."""

import asyncio
import json
import sys
import unittest
from pathlib import Path
from subprocess import DEVNULL

from support import TestCase

import paddock
from paddock import aio

SERVER = [sys.executable, "-S", str(Path(__file__).with_name("scripted_server.py"))]
QUIET = {"stdout": DEVNULL, "stderr": DEVNULL}
UNPROVEN = {"state": "stopping", "exit_code": 0, "detail": "it is stuck", "processes": [{"pid": 77}]}
DOUBTFUL = {
    "could not confirm the range is gone: it is stuck; pid 77 remains": UNPROVEN,
    "could not confirm the range is gone: timeout": {"state": "stopping", "cause": "timeout", "reason": "timeout"},
    "not known how the command ended": {"state": "killed", "proof": "kernel"},
    "lost track of the command: keeper lost": {
        "state": "failed",
        "proof": "kernel",
        "exit_code": 0,
        "reason": "keeper lost",
    },
}


class Verdicts(TestCase):
    def setUp(self):
        super().setUp()
        self.runtime = paddock.Runtime(SERVER)
        self.addCleanup(self.runtime.close)

    def start(self, status):
        return self.runtime.Popen([json.dumps(status)], **QUIET)

    def test_every_way_to_end_raises(self):
        ways = {
            "run": lambda status: self.runtime.run([json.dumps(status)], **QUIET),
            "stop": lambda status: self.start(status).stop(),
            "wait_settled": lambda status: self.start(status).wait_settled(),
            "with": lambda status: self.start(status).__exit__(None, None, None),
        }
        for name, way in ways.items():
            for message, status in DOUBTFUL.items():
                with self.subTest(name, status=status), self.assertRaises(paddock.PaddockError) as caught:
                    way(status)
                self.assertEqual(caught.exception.status["state"], status["state"])
                if name != "with":
                    self.assertIn(message, str(caught.exception))

    def test_every_awaited_way_to_end_raises(self):
        async def check():
            async with aio.Runtime(SERVER) as runtime:
                for message, status in DOUBTFUL.items():
                    child = await runtime.create_subprocess_exec(json.dumps(status), **QUIET)
                    for way in (runtime.run([json.dumps(status)], **QUIET), child.wait_settled(), child.stop()):
                        with self.assertRaisesRegex(paddock.PaddockError, message):
                            await way

        asyncio.run(check())

    def test_an_unknown_ending_is_no_exit_code(self):
        child = self.start({"state": "killed", "proof": "kernel"})
        self.assertRaises(paddock.PaddockError, child.wait)
        self.assertRaises(paddock.PaddockError, child.poll)
        self.assertIsNone(child.returncode)

    def test_a_run_that_was_cut_short_is_no_success(self):
        status = {"state": "killed", "proof": "kernel", "cause": "memory_limit", "reason": "memory limit"}
        with self.assertRaisesRegex(paddock.PaddockError, "exited with 0.*memory limit"):
            self.runtime.run([json.dumps({**status, "exit_code": 0})], **QUIET)
        done = self.runtime.run([json.dumps({**status, "signal_number": 9})], **QUIET)
        self.assertEqual((done.returncode, done.status["cause"]), (-9, "memory_limit"))

    def test_a_weaker_proof_is_passed_on(self):
        status = {"state": "completed", "proof": "observed", "exit_code": 0, "of_a_later_release": 1}
        self.assertEqual(self.runtime.run([json.dumps(status)], **QUIET).proof, "observed")

    def test_another_protocol_is_refused(self):
        with paddock.Runtime([*SERVER, "2"]) as runtime:
            self.assertRaisesRegex(paddock.PaddockError, "speaks protocol 2", runtime.run, ["true"])


if __name__ == "__main__":
    unittest.main()

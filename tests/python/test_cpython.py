"""CPython's own tests of subprocess and of asyncio's subprocesses pass after `install()`, as they do without it."""

import json
import os
import subprocess
import unittest

from support import TestCase

PYTHON = "/usr/bin/python3"
RUNNER = """
import json, sys, unittest
if sys.argv[1] == "installed":
    import paddock
    paddock.install()
result = unittest.main(module=None, argv=["", *sys.argv[3:]], exit=False).result
failed = {getattr(test, "test_case", test).id(): text for test, text in result.failures + result.errors}
with open(sys.argv[2], "w") as report:
    json.dump([result.testsRun - len(result.skipped), failed], report)
"""


class CPython(TestCase):
    def outcome(self, mode, *names):
        folder = self.folder()
        argv = [PYTHON, "-c", RUNNER, mode, folder / "report", *names]
        done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads((folder / "report").read_text())

    def check(self, suite, least):
        if not os.path.exists(PYTHON) or subprocess.run([PYTHON, "-c", f"import {suite}"]).returncode:
            self.skip("needs Debian's libpython3-testsuite")
        count, failed = self.outcome("installed", suite)
        self.assertGreater(count, least)
        failed_anyway = self.outcome("plain", *failed)[1] if failed else {}
        self.assertEqual([text for name, text in failed.items() if name not in failed_anyway], [])

    def test_subprocess(self):
        self.check("test.test_subprocess", 250)

    def test_asyncio(self):
        self.check("test.test_asyncio.test_subprocess", 100)


if __name__ == "__main__":
    unittest.main()

"""The examples of docs/python.md are the files in examples/python, and they work."""

import re
import shlex
import subprocess
import sys
import unittest

from support import PATIENCE, PROGRAM, ROOT, TestCase, Witness, python

EXAMPLES = ROOT / "examples/python"
LANGUAGE_SERVER = r"""
    import json, sys
    length = int(sys.stdin.buffer.readline().removeprefix(b"Content-Length: "))
    assert sys.stdin.buffer.readline() == b"\r\n"
    request = json.loads(sys.stdin.buffer.read(length))
    body = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"serverInfo": {"name": request["method"]}}})
    print(f"Content-Length: {len(body)}\r\nContent-Type: application/vscode-jsonrpc\r\n\r\n{body}", end="", flush=True)
    sys.stdin.read()
"""


class Examples(TestCase):
    def output(self, name, *arguments):
        argv = [sys.executable, "-X", "dev", EXAMPLES / name, *arguments]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn(b"Warning", done.stderr)
        return done.stdout.decode()

    def output_with_a_leaky_server(self, name, server):
        witness = Witness(self)
        script = witness.script(f"setsid sleep 60 & echo started >&9; exec {shlex.join(server)}")
        output = self.output(name, "sh", "-c", script)
        self.assertEqual((witness.anyone_alive(), witness.said), (False, "started\n"))
        return output

    def test_the_page_links_to_each(self):
        linked = re.findall(r"\(\.\./examples/python/(\w+\.py)\)", (ROOT / "docs/python.md").read_text())
        self.assertCountEqual(linked, [path.name for path in EXAMPLES.glob("*.py")])

    def test_the_pages_first_lines(self):
        first = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
        self.assertRegex(self.app_output(first), r"^0 git version \S+ kernel\n$")

    def test_shell_tool(self):
        expected = "left a daemon\n[exit 0, proof: kernel]\nworking\n[timed out, and all of it was stopped]\n"
        self.assertEqual(self.output("shell_tool.py"), expected)

    def test_language_server(self):
        output = self.output_with_a_leaky_server("language_server.py", python(LANGUAGE_SERVER))
        self.assertEqual(output, "initialize\nkernel\n")

    def test_mcp_client(self):
        self.assertEqual(self.output_with_a_leaky_server("mcp_client.py", [PROGRAM, "mcp"]), "paddock\n")

    def test_raw_terminal(self):
        self.assertRegex(self.output("raw_terminal.py"), r"30 100\r\n\x1b\[1mbold\x1b\[m\r\nexit 3\n$")


if __name__ == "__main__":
    unittest.main()

"""After SIGKILL of the app, no known escape survives: on this machine, and through ssh on loopback."""

import json
import os
import shlex
import socket
import subprocess
import unittest
from subprocess import PIPE

from support import PROGRAM, TestCase, Witness

ESCAPES = (
    "plain background nohup setsid daemon ignores-signals stopped own-group bare-setsid chain setsid-chain".split()
)
CHILD = os.path.join(os.path.dirname(PROGRAM), "paddock-test-child")


class Escapes(TestCase):
    def check_none_survives(self, command):
        code = """
            import json
            runtime = paddock.Runtime(json.loads(sys.argv[1]))
            for line in sys.stdin:
                runtime.Popen(json.loads(line), stdin=paddock.DEVNULL, grace=0.2)
        """
        app = self.start_app(code, json.dumps(command), stdin=PIPE)
        witnesses = {escape: Witness(self) for escape in ESCAPES}
        for escape, witness in witnesses.items():
            print(json.dumps([CHILD, "escape", witness.path, escape]), file=app.stdin, flush=True)
            witness.hear("escaped")
            witness.hear("ready")
        self.assertEqual([escape for escape, witness in witnesses.items() if witness.anyone_alive()], ESCAPES)
        app.kill()
        for escape, witness in witnesses.items():
            with self.subTest(escape):
                # The chains end by themselves in the end, which must not count.
                witness.await_all_gone(seconds=10)

    def test_on_this_machine(self):
        self.check_none_survives(None)

    def test_through_ssh(self):
        if not os.environ.get("PADDOCK_TEST_PID_NAMESPACE"):
            self.skip("needs root and a pid namespace, to run sshd")
        if not os.path.exists("/usr/sbin/sshd"):
            self.skip("needs openssh-server")
        folder = self.folder()
        port = self.start_sshd(folder)
        options = ["-F", "none", "-i", f"{folder}/user", "-p", str(port), "-o", "LogLevel=ERROR"]
        options += ["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null"]
        remote = f"XDG_RUNTIME_DIR={folder} XDG_STATE_HOME={folder} exec {shlex.quote(PROGRAM)} serve --quiet"
        command = ["ssh", *options, "127.0.0.1", remote]
        code = f"""
            with paddock.Runtime({command!r}) as runtime:
                data = os.urandom(3 << 20)
                script = "cat; echo ${{SSH_CLIENT%% *}} >&2; exit 3"
                done = runtime.run(script, shell=True, input=data, capture_output=True)
                print(done.returncode, done.stdout == data, done.stderr, done.proof)
        """
        self.assertEqual(self.app_output(code), "3 True b'127.0.0.1\\n' kernel\n")
        self.check_none_survives(command)

    def start_sshd(self, folder):
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            port = placeholder.getsockname()[1]
        settings = [
            f"ListenAddress 127.0.0.1:{port}",
            f"HostKey {folder}/host",
            f"AuthorizedKeysFile {folder}/user.pub",
        ]
        (folder / "config").write_text("\n".join([*settings, "StrictModes no", "PidFile none", ""]))
        start = (
            f"mount -t tmpfs -o mode=755 tmpfs /run && mkdir /run/sshd && exec /usr/sbin/sshd -D -e -f {folder}/config"
        )
        sshd = subprocess.Popen(["unshare", "--mount", "sh", "-c", start], stderr=PIPE, text=True)
        self.addCleanup(sshd.__exit__, None, None, None)
        self.addCleanup(sshd.kill)
        self.assertIn("Server listening", sshd.stderr.readline())
        return port


if __name__ == "__main__":
    unittest.main()

"""The same calls, given to `subprocess` and to Paddock, must have the same results."""

import fcntl
import os
import select
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from unittest import mock

from support import PATIENCE, RELAYED, TestCase, Witness, python

import paddock

_folder = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(_folder.cleanup)
HERE = Path(_folder.name).resolve()
ODD = os.fsencode(HERE) + b"/caf\xe9"
os.mkdir(ODD)
(HERE / "bin").mkdir()
for name, text, mode in [
    ("plain.txt", "one\ntwo\n", 0o644),
    ("bin/tool", "#!/bin/sh\necho tool $*\n", 0o755),
    ("bin/forbidden", "#!/bin/sh\n", 0o644),
    ("bin/no-format", "echo text without an interpreter\n", 0o755),
    ("bin/no-interpreter", "#!/nowhere/sh\n", 0o755),
]:
    (HERE / name).write_text(text)
    (HERE / name).chmod(mode)
(HERE / "loop").symlink_to("loop")
LARGE = bytes(range(256)) * 20_000


def run(args, **options):
    if not {"stdout", "stderr"} & options.keys():
        options["capture_output"] = True
    return lambda api: api.run(args, **options)


def sh(script, **options):
    return run(["sh", "-c", script], **options)


def time_out_when_ready(api, script, **options):
    """The output of a script that timed out after it wrote to stderr. A timeout includes the start, however slow."""
    for seconds in (0.2, 1, 5, PATIENCE):
        try:
            api.run(script, shell=True, capture_output=True, timeout=seconds, **options)
        except subprocess.TimeoutExpired as expired:
            if expired.stderr:
                return expired.stdout, expired.stderr
    return f"{api} never timed it out when it was ready"


CALLS = {
    **{f"exit_{code}": sh(f"exit {code}") for code in (0, 1, 2, 125, 126, 127, 137, 255, 256)},
    **{f"signal_{name}": sh(f"kill -{name} $$") for name in ("TERM", "KILL", "INT", "HUP", "SEGV", "PIPE", "USR1")},
    "realtime_signal": sh("kill -40 $$"),
    "both_streams": sh("echo out; echo err >&2; exit 3"),
    "nothing_captured": lambda api: api.run(["true"]),
    "stdout_alone": sh("echo out; echo err >&2", stdout=PIPE, stderr=DEVNULL),
    "stderr_alone": sh("echo out; echo err >&2", stdout=DEVNULL, stderr=PIPE),
    "merged_in_order": sh("for i in 1 2 3; do echo o$i; echo e$i >&2; done", stdout=PIPE, stderr=STDOUT),
    "merged_into_null": sh("echo err >&2", stdout=DEVNULL, stderr=STDOUT),
    "by_dev_stdout": sh("echo out >/dev/stdout; echo err >/dev/stderr"),
    "only_three_descriptors": sh("ls /proc/$$/fd"),
    "output_closed_early": sh("echo a; exec >&- 2>&-; sleep 0.05; exit 4"),
    "every_byte": run(["cat"], input=bytes(range(256))),
    "empty_input": run(["cat"], input=b""),
    "large_input_and_output": run(["cat"], input=LARGE),
    "large_on_both_streams": run(["tee", "/dev/stderr"], input=LARGE),
    "large_output": run(["head", "-c", "20000000", "/dev/zero"]),
    "input_unread": run(["true"], input=LARGE),
    "input_partly_read": run(["head", "-c", "5"], input=LARGE),
    "input_as_memoryview": run(["cat"], input=memoryview(b"view")),
    "null_input": run(["cat"], stdin=DEVNULL),
    "pipe_without_input": run(["cat"], stdin=PIPE),
    "text": run(["cat"], input="héllo ☃ 𝄞\n", text=True),
    "text_empty": run(["true"], text=True),
    "newlines": run(["printf", r"a\r\nb\rc\n\r"], universal_newlines=True),
    "newlines_in_bytes": run(["printf", r"a\r\nb\r"]),
    "latin_1": run(["od", "-An", "-tx1"], input="é", encoding="latin-1"),
    "utf_16": run(["cat"], input="é\r\n☃", encoding="utf-16"),
    "undecodable": run(["printf", r"\377"], encoding="utf-8"),
    "replaced": run(["printf", r"a\377b"], errors="replace"),
    "surrogates": run(["cat"], input="a\udcffb", encoding="utf-8", errors="surrogateescape"),
    "unencodable": run(["cat"], input="☃", encoding="ascii"),
    "unknown_encoding": run(["true"], encoding="no-such-encoding"),
    "text_for_bytes": run(["cat"], input="text"),
    "bytes_for_text": run(["cat"], input=b"bytes", text=True),
    "awkward_arguments": run(["printf", "[%s]", "", " ", "a b", "'\"", "$HOME", "*", "\n", "\\", "☃", "--"]),
    "bytes_arguments": run([b"printf", b"%s", b"caf\xe9"]),
    "surrogate_arguments": run(["printf", "%s", "caf\udce9"]),
    "path_arguments": run([HERE / "bin/tool", Path("a/b")]),
    "path_as_args": run(HERE / "bin/tool"),
    "string_as_args": run("true"),
    "tuple_as_args": run(("echo", "a")),
    "many_arguments": run(["echo", *map(str, range(20_000))]),
    "too_long_an_argument": run(["echo", "x" * 200_000]),
    "too_long_an_argument_for_the_protocol": run(["echo", "x" * 2_000_000]),
    "too_long_a_command": run(["echo", *["x" * 100_000] * 100]),
    "shell": run("echo $0; echo a | tr a b; exit 5", shell=True),
    "shell_with_arguments": run(["echo $0 $1", "zero", "one"], shell=True),
    "shell_as_bytes": run(b"echo caf\xe9", shell=True),
    "shell_by_executable": run("echo $0 ${BASH_VERSION:+bash}", shell=True, executable="/bin/bash"),
    "shell_cannot_find": run("no-such-program", shell=True),
    "shell_with_path": run(HERE / "bin/tool", shell=True),
    "cwd": run(["pwd", "-P"], cwd=str(HERE)),
    "cwd_as_path": run(["pwd", "-P"], cwd=HERE / "bin"),
    "cwd_not_utf_8": run(["pwd", "-P"], cwd=ODD),
    "cwd_relative": run(["pwd", "-P"], cwd=".."),
    "path_relative_to_cwd": run(["tool"], env={"PATH": "bin"}, cwd=HERE),
    "program_relative_to_cwd": run(["./tool", "x"], cwd=HERE / "bin"),
    "env_inherited": lambda api: sorted(
        each for each in api.check_output(["env", "-0"]).split(b"\0") if not each.startswith(INCIDENTAL)
    ),
    "env_replaces": sh("echo $ONLY ${HOME-none}", env={"ONLY": "this"}),
    "env_empty": sh("echo ${HOME-none}", env={}),
    "env_as_bytes": run(["printenv", "A"], env={b"A": b"caf\xe9=\n"}),
    "env_finds_the_program": run(["tool"], env={"PATH": str(HERE / "bin")}),
    "env_hides_the_program": run(["true"], env={"PATH": str(HERE / "bin")}),
    "env_bad_name": run(["true"], env={"A=B": "c"}),
    "env_bad_value": run(["true"], env={"A": 1}),
    "env_none_value": run(["true"], env={"A": None}),
    "env_null_byte": run(["true"], env={"A": "a\0b"}),
    "not_found": run(["no-such-program"]),
    "not_found_by_path": run([str(HERE / "missing")]),
    "not_found_as_bytes": run([b"no-such-caf\xe9"]),
    "not_found_with_a_space": run("echo hello"),
    "not_executable": run([str(HERE / "bin/forbidden")]),
    "not_executable_in_path": run(["forbidden"], env={"PATH": str(HERE / "bin")}),
    "folder_as_program": run([str(HERE)]),
    "program_under_a_file": run([str(HERE / "plain.txt/x")]),
    "missing_interpreter": run([str(HERE / "bin/no-interpreter")]),
    "cwd_missing": run(["true"], cwd=str(HERE / "missing")),
    "cwd_missing_as_path": run(["true"], cwd=HERE / "missing"),
    "cwd_is_a_file": run(["true"], cwd=str(HERE / "plain.txt")),
    "cwd_is_a_loop": run(["true"], cwd=str(HERE / "loop")),
    "cwd_empty": run(["true"], cwd=""),
    "no_arguments": run([]),
    "null_byte": run(["echo", "a\0b"]),
    "number_as_argument": run(["echo", 1]),
    "unknown_option": run(["true"], no_such_option=1),
    "bad_descriptor": run(["true"], stdout=987),
    "input_and_stdin": run(["cat"], input=b"", stdin=PIPE),
    "capture_and_stdout": run(["true"], capture_output=True, stdout=PIPE),
    "text_contradicted": run(["true"], text=True, universal_newlines=False),
    "harmless_options": run(["echo"], close_fds=True, start_new_session=True, pass_fds=(), preexec_fn=None, umask=-1),
    "check_passes": sh("echo a", check=True),
    "check_fails": sh("echo a; echo b >&2; exit 9", check=True, text=True),
    "check_signal": sh("kill $$", check=True),
    "check_returncode": lambda api: api.run(["false"]).check_returncode(),
    "timeout_unused": sh("echo a", timeout=PATIENCE),
    "timeout": run(["sleep", "60"], timeout=0.1),
    "timeout_zero": run(["sleep", "60"], timeout=0),
    "timeout_without_pipes": lambda api: api.call(["sleep", "60"], timeout=0.1),
    "timeout_with_output": lambda api: time_out_when_ready(api, "echo a; echo ready >&2; exec sleep 60", text=True),
    "timeout_with_input_unread": run(["sleep", "60"], input=LARGE, timeout=0.1),
    "call": lambda api: api.call("exit 7", shell=True),
    "check_call": lambda api: api.check_call(["true"]),
    "check_call_fails": lambda api: api.check_call(["false"]),
    "check_output": lambda api: api.check_output(["cat"], input="a\r\n", text=True),
    "check_output_no_input": lambda api: api.check_output(["cat"], input=None),
    "check_output_fails": lambda api: api.check_output("echo a; exit 2", shell=True),
    "check_output_with_stdout": lambda api: api.check_output(["true"], stdout=PIPE),
}
INCIDENTAL = (b"PADDOCK_", b"_=", b"SHLVL=", b"OLDPWD=")
"""Paddock's mark, and what the shell in RELAYED changes."""


def case(call):
    CALLS[call.__name__] = call


@case
def files(api):
    with open(HERE / "plain.txt") as source, tempfile.TemporaryFile() as target:
        target.write(b"before\n")
        target.flush()
        api.run(["sh", "-c", "cat; echo err >&2"], stdin=source, stdout=target, stderr=target)
        target.seek(0)
        return target.read()


@case
def file_as_number_at_an_offset(api):
    with open(HERE / "plain.txt", "rb", 0) as source:
        source.seek(4)
        return api.check_output(["cat"], stdin=source.fileno())


@case
def file_is_whole_after_wait(api):
    with tempfile.TemporaryFile() as target:
        code = api.Popen(["head", "-c", "5000000", "/dev/zero"], stdout=target).wait()
        return code, os.fstat(target.fileno()).st_size


@case
def pipeline(api):
    with api.Popen(["seq", "200000"], stdout=PIPE) as first:
        with api.Popen(["tail", "-1"], stdin=first.stdout, stdout=PIPE) as second:
            first.stdout.close()
            return second.communicate(), first.wait(), second.returncode


@case
def pipeline_whose_reader_leaves(api):
    with api.Popen(["yes"], stdout=PIPE) as first, api.Popen(["head", "-1"], stdin=first.stdout, stdout=PIPE) as second:
        first.stdout.close()
        return second.communicate(), first.wait(PATIENCE)


@case
def dialogue(api):
    with api.Popen(["cat"], stdin=PIPE, stdout=PIPE, text=True, bufsize=1) as child:
        lines = []
        for word in ("one", "two"):
            print(word, file=child.stdin)
            lines.append(child.stdout.readline())
        running = child.poll()
    return lines, running, child.returncode, child.stdin.closed, child.stdout.closed


@case
def kinds_of_file_object(api):
    kinds = []
    for options in ({}, {"bufsize": 0}, {"text": True}, {"encoding": "latin-1", "errors": "ignore"}):
        with api.Popen(["true"], stdin=PIPE, stdout=PIPE, **options) as child:
            for file in (child.stdin, child.stdout):
                kinds.append((type(file), getattr(file, "encoding", None), os.get_inheritable(file.fileno())))
            kinds.append((child.stderr, child.args, bool(child.universal_newlines)))
    return kinds


@case
def end_of_output_before_exit(api):
    with api.Popen("echo a; exec >&-; read x; exit 6", shell=True, stdin=PIPE, stdout=PIPE) as child:
        return child.stdout.read(), child.poll(), child.stdin.close(), child.wait()


@case
def communicate_after_readline(api):
    with api.Popen(["printf", r"a\nb\nc\n"], stdout=PIPE) as child:
        return child.stdout.readline(), child.communicate()


@case
def communicate_after_a_write(api):
    with api.Popen(["cat"], stdin=PIPE, stdout=PIPE) as child:
        child.stdin.write(b"buffered ")
        return child.communicate(b"given")


@case
def communicate_again_after_a_timeout(api):
    with api.Popen("echo early; exec sleep 60", shell=True, stdin=PIPE, stdout=PIPE, stderr=PIPE) as child:
        select.select([child.stdout], [], [], PATIENCE)
        expired = outcome(lambda _: child.communicate(b"", timeout=0.05), api)[:3]
        second_input = outcome(lambda _: child.communicate(b"late"), api)
        child.kill()
        return expired, second_input, child.communicate(), child.returncode


@case
def wait_times_out(api):
    with api.Popen(["sleep", "60"]) as child:
        expired = outcome(lambda _: child.wait(0.05), api)
        child.terminate()
        return expired, child.wait(), child.poll(), child.wait(0)


@case
def signal_is_handled(api):
    script = "trap 'echo got; exit 3' USR1; echo $$; for i in $(seq 3000); do sleep 0.01; done"
    with api.Popen(script, shell=True, stdout=PIPE) as child:
        own_pid = int(child.stdout.readline()) == child.pid
        child.send_signal(signal.SIGUSR1)
        return own_pid, child.communicate(), child.returncode


@case
def odd_signals(api):
    with api.Popen(["sleep", "60"]) as child:
        refusals = [outcome(lambda _, each=each: child.send_signal(each), api) for each in (0, -1, 99, "TERM", 1.5)]
        child.send_signal(40)
        return refusals, child.wait()


@case
def suspended_is_not_exited(api):
    with api.Popen(["cat"], stdin=PIPE, stdout=PIPE) as child:
        child.send_signal(signal.SIGSTOP)
        suspended = outcome(lambda _: child.wait(0.05), api), child.poll()
        child.send_signal(signal.SIGCONT)
        return suspended, child.communicate(b"resumed"), child.returncode


@case
def signal_after_exit(api):
    with api.Popen(["true"]) as child:
        return child.wait(), child.kill(), child.terminate(), child.returncode


@case
def signal_reaches_the_command_alone(api):
    script = "exec 3<&0; trap 'exit 0' USR1; cat <&3 & echo ready; wait"
    with api.Popen(script, shell=True, stdin=PIPE, stdout=PIPE, bufsize=0) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGUSR1)
        code = child.wait()
        child.stdin.write(b"still here\n")
        return code, child.stdout.readline()


@case
def write_after_exit(api):
    with api.Popen(["true"], stdin=PIPE, bufsize=0) as child:
        child.wait()
        for _ in range(100):
            child.stdin.write(LARGE)


@case
def popen_not_found(api):
    return api.Popen(["no-such-program"], stdin=PIPE, stdout=PIPE, stderr=PIPE)


@case
def pipe_size(api):
    with api.Popen(["true"], stdout=PIPE, pipesize=1 << 18) as child:
        return fcntl.fcntl(child.stdout, fcntl.F_GETPIPE_SZ)


def outcome(call, api):
    try:
        result = call(api)
    except subprocess.CalledProcessError as error:
        return type(error), error.returncode, error.cmd, error.stdout, error.stderr
    except subprocess.TimeoutExpired as error:
        # subprocess sometimes reports the time that was left.
        return type(error), error.cmd, round(error.timeout), error.stdout, error.stderr
    except OSError as error:
        return type(error), error.errno, error.strerror, error.filename
    except Exception as error:
        return (type(error),)
    if isinstance(result, subprocess.CompletedProcess):
        return result.args, result.returncode, result.stdout, result.stderr
    return result


class Local(TestCase):
    api = paddock

    def compare(self, call):
        expected, actual = outcome(call, subprocess), outcome(call, self.api)
        # A difference in megabytes of output would take minutes to show.
        self.assertTrue(expected == actual, f"\nsubprocess: {expected!r:.3000}\npaddock:    {actual!r:.3000}")


for _name, _call in CALLS.items():
    setattr(Local, f"test_{_name}", lambda self, call=_call: self.compare(call))


class Relayed(Local):
    @classmethod
    def setUpClass(cls):
        cls.api = paddock.Runtime(RELAYED)
        cls.addClassCleanup(cls.api.close)


class WithoutPoll(TestCase):
    """On Windows, threads serve the pipes."""

    def test_calls_with_pipes(self):
        names = ["large_on_both_streams", "input_unread", "empty_input", "timeout", "communicate_again_after_a_timeout"]
        with mock.patch("paddock._pipes.CAN_POLL", False), paddock.Runtime(RELAYED) as self.api:
            for name in names:
                with self.subTest(name):
                    Local.compare(self, CALLS[name])


class ListedDifferences(TestCase):
    """Each difference that docs/python.md lists."""

    def test_run_stops_what_the_command_left(self):
        def survives(api):
            witness = Witness(self)
            api.run(witness.script("exec 3<&0; cat <&3 >/dev/null &"), shell=True, stdin=read)
            return witness.anyone_alive()

        read, write = os.pipe()
        with open(read), open(write, "w"):
            self.assertEqual((survives(subprocess), survives(paddock)), (True, False))

    def test_a_timeout_asks_before_it_kills(self):
        script = "trap 'echo asked; exit 0' TERM; echo ready >&2; for i in $(seq 6000); do sleep 0.01; done"
        self.assertEqual([time_out_when_ready(api, script)[0] for api in (subprocess, paddock)], [None, b"asked\n"])

    def test_a_script_that_names_no_interpreter_runs_under_sh(self):
        self.assertRaisesRegex(OSError, "Exec format error", subprocess.run, HERE / "bin/no-format")
        self.assertEqual(paddock.check_output(HERE / "bin/no-format"), b"text without an interpreter\n")

    def test_on_windows_a_signal_stops_the_range(self):
        with paddock.Runtime(RELAYED) as runtime:
            child = runtime.Popen(["sleep", "60"])
            child._range.connection.windows = True
            self.assertRaisesRegex(ValueError, "Unsupported signal", child.send_signal, signal.SIGINT)
            child.kill()
            self.assertEqual(child.wait_settled(PATIENCE)["cause"], "request")

    def test_the_command_has_its_own_session_and_another_parent(self):
        code = python("import os; print(os.getsid(0) == os.getpid(), os.getppid())")
        self.assertEqual(subprocess.check_output(code, text=True), f"False {os.getpid()}\n")
        own_session, parent = paddock.check_output(code, text=True).split()
        self.assertEqual(own_session, "True")
        self.assertNotEqual(int(parent), os.getpid())

    def test_only_three_descriptors_and_no_ignored_signal_are_inherited(self):
        self.addCleanup(signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, signal.SIG_IGN))
        with open(os.devnull) as file, paddock.Runtime() as runtime:
            os.set_inheritable(file.fileno(), True)
            for script, codes in [(f"test -e /proc/$$/fd/{file.fileno()}", [0, 1]), ("kill -USR1 $$", [0, -10])]:
                self.assertEqual(
                    [api.call(script, shell=True, close_fds=False) for api in (subprocess, runtime)], codes
                )

    def test_putenv_has_no_effect(self):
        self.addCleanup(os.unsetenv, "BY_PUTENV")
        with paddock.Runtime() as runtime:
            runtime.run(["true"])
            os.putenv("BY_PUTENV", "yes")
            outputs = [api.check_output("echo $BY_PUTENV", shell=True) for api in (subprocess, runtime)]
        self.assertEqual(outputs, [b"yes\n", b"\n"])

    def test_options_that_cannot_be_honoured_are_refused_by_name(self):
        refused = {
            "preexec_fn": print,
            "pass_fds": [2],
            "user": 0,
            "group": 0,
            "extra_groups": [],
            "umask": 0o77,
            "executable": "/bin/true",
            "restore_signals": False,
            "process_group": 1234,
            "startupinfo": object(),
            "creationflags": 0x10,
        }
        marker = self.folder() / "ran"
        for name, value in refused.items():
            for start in (paddock.run, paddock.Popen):
                with self.subTest(name), self.assertRaisesRegex(ValueError, f"option {name}"):
                    start(["touch", marker], **{name: value})
        self.assertFalse(marker.exists())

    def test_a_relayed_command_has_only_what_the_call_gives(self):
        code = f"""
            with paddock.Runtime({RELAYED!r}) as runtime:
                os.chdir("/usr")
                runtime.run(["true"])
                os.chdir("/")
                os.environ["LATER"] = "yes"
                runtime.run("pwd -P; echo ${{LATER-no}}; cat", shell=True)
            print(sys.stdin.read())
        """
        with open(HERE / "plain.txt") as source:
            self.assertEqual(self.app_output(code, stdin=source), "/usr\nno\none\ntwo\n\n")

    def test_a_relayed_command_gets_pipes_in_place_of_files(self):
        with paddock.Runtime(RELAYED) as runtime, open(sys.executable) as file:
            codes = [api.call(["test", "-p", "/dev/stdin"], stdin=file) for api in (subprocess, paddock, runtime)]
        self.assertEqual(codes, [1, 1, 0])


if __name__ == "__main__":
    unittest.main()

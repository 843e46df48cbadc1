"""`paddock.aio`: the same results as `asyncio.subprocess`, and cancellation."""

import asyncio
import contextlib
import signal
import subprocess
import unittest
from asyncio.subprocess import DEVNULL, PIPE, STDOUT

from support import PATIENCE, RELAYED, STUBBORN_DAEMON, AsyncTestCase, Witness

import paddock
from paddock import aio

LARGE = bytes(range(256)) * 20_000


def talk(script, input=None, **options):
    async def call(api):
        streams = {"stdin": DEVNULL if input is None else PIPE, "stdout": PIPE, "stderr": PIPE}
        child = await api.create_subprocess_shell(script, **{**streams, **options})
        return await child.communicate(input), child.returncode

    return call


def start(*argv, **options):
    return lambda api: api.create_subprocess_exec(*argv, **options)


CALLS = {
    "streams_and_code": talk("echo out; echo err >&2; exit 3"),
    "signal": talk("kill -USR1 $$"),
    "merged": talk("echo a; echo b >&2; echo c", stderr=STDOUT),
    "no_pipes": talk("echo a", stdout=DEVNULL, stderr=DEVNULL),
    "large": talk("tee /dev/stderr", LARGE),
    "input_unread": talk("true", LARGE),
    "empty_input": talk("cat", b""),
    "cwd_and_env": talk("pwd -P; echo $A ${HOME-none}", cwd="/usr", env={"A": "b"}),
    "text_is_refused": talk("true", text=True),
    "bufsize_is_refused": talk("true", bufsize=1),
    "list_for_the_shell": talk(["true"]),
    "shell_is_refused": start("true", shell=True),
    "not_found": start("no-such-program", stdin=PIPE, stdout=PIPE),
    "not_executable": start("/etc/passwd"),
    "bad_folder": start("true", cwd="/etc/passwd"),
}


def case(call):
    CALLS[call.__name__] = call


@case
async def dialogue(api):
    child = await api.create_subprocess_exec("cat", stdin=PIPE, stdout=PIPE)
    child.stdin.write(b"one\ntwo")
    await child.stdin.drain()
    heard = await child.stdout.readline(), await child.stdout.readexactly(3), child.returncode
    child.stdin.close()
    await child.stdin.wait_closed()
    return heard, await child.stdout.read(), await child.wait(), type(child.stdin), type(child.stdout), child.stderr


@case
async def line_over_the_limit(api):
    child = await api.create_subprocess_exec("head", "-c", "100", "/dev/zero", stdout=PIPE, limit=10)
    try:
        await child.stdout.readline()
    finally:
        await child.communicate()


@case
async def signals(api):
    codes = []
    for send in (lambda c: c.terminate(), lambda c: c.kill(), lambda c: c.send_signal(signal.SIGHUP)):
        child = await api.create_subprocess_exec("sleep", "60")
        send(child)
        codes.append(await child.wait())
    return codes


@case
async def signal_from_another_thread(api):
    child = await api.create_subprocess_exec("sleep", "60")
    await asyncio.to_thread(child.kill)
    return await child.wait()


@case
async def signal_after_exit(api):
    child = await api.create_subprocess_exec("true")
    await child.wait()
    child.kill()


@case
async def a_cancelled_wait_stops_nothing(api):
    child = await api.create_subprocess_exec("cat", stdin=PIPE, stdout=PIPE)
    return await outcome(lambda _: asyncio.wait_for(child.wait(), 0.05), api), await child.communicate(b"alive")


@case
async def drain_waits_for_the_reader(api):
    child = await api.create_subprocess_exec("sleep", "60", stdin=PIPE)
    child.stdin.write(LARGE)
    blocked = await outcome(lambda _: asyncio.wait_for(child.stdin.drain(), 0.2), api)
    child.kill()
    with contextlib.suppress(BrokenPipeError):
        await child.stdin.wait_closed()
    return blocked, await child.wait()


async def outcome(call, api):
    try:
        return await call(api)
    except OSError as error:
        return type(error), error.errno, error.filename
    except Exception as error:
        return (type(error),)


class Local(AsyncTestCase):
    command = None

    async def asyncSetUp(self):
        self.api = aio.Runtime(self.command)
        self.addAsyncCleanup(self.api.close)

    async def test_run_gives_what_the_blocking_run_does(self):
        done = await self.api.run("cat; echo b >&2; exit 2", shell=True, input="é\r\n", capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout, done.stderr, done.proof), (2, "é\n", "b\n", "kernel"))
        with self.assertRaises(subprocess.CalledProcessError):
            await self.api.run(["false"], check=True)
        with self.assertRaises(FileNotFoundError):
            await self.api.run(["no-such-program"], capture_output=True)
        with self.assertRaises(subprocess.TimeoutExpired):
            await self.api.run(["sleep", "60"], timeout=0.05)

    async def test_runs_overlap(self):
        runs = [self.api.run(["echo", str(number)], capture_output=True) for number in range(40)]
        self.assertEqual([int(done.stdout) for done in await asyncio.gather(*runs)], list(range(40)))

    async def test_a_cancelled_run_ends_once_its_range_is_gone(self):
        witness = Witness(self)
        task = asyncio.ensure_future(
            self.api.run(witness.script(f"{STUBBORN_DAEMON}; sleep 60"), shell=True, grace=0.1)
        )
        await asyncio.to_thread(witness.hear, "ready")
        task.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await task
        self.assertFalse(witness.anyone_alive())

    async def test_a_start_that_is_cancelled_at_any_step_leaves_nothing(self):
        await self.api.run(["true"])
        for steps in range(12):
            witness = Witness(self)
            with open(witness.path, "wb") as held:
                streams = {"stdin": PIPE, "stdout": held, "stderr": PIPE}
                task = asyncio.ensure_future(self.api.create_subprocess_shell("echo ready; exec sleep 60", **streams))
                await asyncio.sleep(0)
            if steps:
                witness.hear("ready")  # It holds the loop up, so the steps count from the start.
            for _ in range(steps - 1):
                await asyncio.sleep(0)
            if task.cancel():
                with self.assertRaises(asyncio.CancelledError):
                    await task
            else:
                await task.result().stop()
                await task.result().communicate()
            await asyncio.to_thread(witness.await_all_gone)

    async def test_the_command_and_its_range_end_separately(self):
        witness = Witness(self)
        child = await self.api.create_subprocess_shell(witness.script(f"{STUBBORN_DAEMON}; exit 4"), grace=0.1)
        await asyncio.to_thread(witness.hear, "ready")
        self.assertEqual((await child.wait(), child.proof), (4, None))
        self.assertEqual(len((await child.status())["processes"]), 1)
        with self.assertRaises(asyncio.TimeoutError):
            await asyncio.wait_for(child.wait_settled(), 0.05)
        self.assertEqual((await child.stop())["proof"], "kernel")
        self.assertFalse(witness.anyone_alive())
        self.assertEqual((await child.wait_settled())["exit_code"], 4)

    async def test_leaving_the_block_stops_what_the_command_left(self):
        witness = Witness(self)
        script = witness.script(f"{STUBBORN_DAEMON}; cat")
        async with await self.api.create_subprocess_shell(script, stdin=PIPE, stdout=PIPE, grace=0.1) as child:
            await asyncio.to_thread(witness.hear, "ready")
        self.assertEqual((child.returncode, child.proof, witness.anyone_alive()), (0, "kernel", False))

    async def test_an_unread_stream_holds_its_command_back(self):
        async with await self.api.create_subprocess_exec("head", "-c", "20M", "/dev/zero", stdout=PIPE) as child:
            with self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(child.wait(), 0.3)
            self.assertEqual(len(await child.stdout.read()), 20 << 20)


def _comparing(call):
    async def test(self):
        expected, actual = [await asyncio.wait_for(outcome(call, api), PATIENCE) for api in (asyncio, self.api)]
        self.assertTrue(expected == actual, f"\nasyncio: {expected!r:.2000}\npaddock: {actual!r:.2000}")

    return test


for _name, _call in CALLS.items():
    setattr(Local, f"test_{_name}", _comparing(_call))


class Relayed(Local):
    command = RELAYED


class DefaultRuntime(unittest.TestCase):
    def test_it_outlives_event_loops_and_is_shared(self):
        parents = ["sh", "-c", "cut -d' ' -f4 /proc/$PPID/stat"]
        servers = {asyncio.run(aio.run(parents, capture_output=True)).stdout for _ in range(2)}
        self.assertEqual(servers, {paddock.check_output(parents)})


if __name__ == "__main__":
    unittest.main()

"""The Python package beside `subprocess`. PADDOCK_PROGRAM, or else PADDOCK_BIN, names the program."""

from __future__ import annotations

import asyncio
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "packages/python"))
if "PADDOCK_BIN" in os.environ:
    os.environ.setdefault("PADDOCK_PROGRAM", os.environ["PADDOCK_BIN"])

import paddock
from paddock import aio

STREAM_BYTES = 500_000_000
# Behind a shell the server is not our own child, so streams take the way that they take through ssh.
RELAYED = ["sh", "-c", '"$0" serve --quiet; exit $?', paddock.program_path()]


def verdict(value: float, target: float | None) -> str:
    return "" if target is None else f"   at most {target:g}: {'met' if value <= target else 'MISSED'}"


def compare(title: str, rounds: int, *contenders: tuple[str, Callable[[], object], float | None]) -> None:
    """The first contender is the floor. Each has a name, its work and its target."""
    times: dict[str, list[float]] = {name: [] for name, _, _ in contenders}
    order, chance = list(contenders), random.Random(1)
    for _, work, _ in contenders:
        work()  # To warm up.
    for _ in range(rounds):
        # Shuffled, so that nobody always pays for what the one before left the kernel to do.
        chance.shuffle(order)
        for name, work, _ in order:
            start = time.perf_counter()
            work()
            times[name].append((time.perf_counter() - start) * 1000)
    print(f"{title} (median of {rounds}, and quartiles)")
    floor = statistics.median(times[contenders[0][0]])
    for name, _, target in contenders:
        low, median, high = statistics.quantiles(times[name], method="inclusive")
        spread = f"({low / floor:.2f} to {high / floor:.2f})"
        print(f"  {name:<34} {median:9.3f} ms {median / floor:6.2f}x {spread}{verdict(median / floor, target)}")


def stream(api: Any, pause: float = 0) -> None:
    total = 0
    with api.Popen(["head", "-c", str(STREAM_BYTES), "/dev/zero"], stdout=subprocess.PIPE) as child:
        while data := child.stdout.read(1 << 20):
            total += len(data)
            if pause:
                time.sleep(pause)
    assert (total, child.returncode) == (STREAM_BYTES, 0)


def peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def slow_reader(name: str, command: list[str] | None) -> None:
    with paddock.Runtime(command) as runtime:
        # The command's parent is its keeper, whose parent is the server.
        server = int(runtime.check_output("cut -d' ' -f4 /proc/$PPID/stat", shell=True))
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = peak_megabytes(os.getpid()) + peak_megabytes(server)
        stream(runtime, pause=0.005)
        growth = peak_megabytes(os.getpid()) + peak_megabytes(server) - before
    print(f"  {name:<34} {growth:9.2f} {'MB':<10}{verdict(growth, 16)}")


async def asyncio_true() -> None:
    await (await asyncio.create_subprocess_exec("true")).wait()


def main() -> None:
    containment = paddock.run(["true"]).status["containment"]
    compare(
        f"Python: run true, under {containment}",
        1000,
        ("subprocess.run", lambda: subprocess.run(["true"], check=True), None),
        ("paddock.run", lambda: paddock.run(["true"], check=True), 1.6),
    )
    compare(
        "Python: the same, capturing its output",
        1000,
        ("subprocess.run", lambda: subprocess.run(["true"], check=True, capture_output=True), None),
        ("paddock.run", lambda: paddock.run(["true"], check=True, capture_output=True), 1.6),
    )
    loop = asyncio.new_event_loop()
    compare(
        "Python: run true in asyncio",
        500,
        ("asyncio's subprocess", lambda: loop.run_until_complete(asyncio_true()), None),
        ("paddock.aio.run", lambda: loop.run_until_complete(aio.run(["true"], check=True)), None),
    )
    loop.close()
    with paddock.Runtime(RELAYED) as relayed:
        compare(
            "Python: stream 500 MB",
            7,
            ("subprocess.Popen", lambda: stream(subprocess), None),
            ("paddock.Popen", lambda: stream(paddock), 1.5),
            ("paddock.Popen, relayed", lambda: stream(relayed), None),
        )
    print("Python: growth of the app and the server, streaming 500 MB to a slow reader")
    slow_reader("paddock.Popen", None)
    slow_reader("paddock.Popen, relayed", RELAYED)


if __name__ == "__main__":
    main()

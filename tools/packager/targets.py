"""The systems that have packages, and what each tool calls them."""

import platform
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    os: str
    """Node's `process.platform`."""
    cpu: str
    """Node's `process.arch`."""
    libc: str | None
    zig: str
    wheel_platform: str

    @property
    def name(self) -> str:
        """packages/node/src/program.ts must arrive at the same."""
        return "-".join(filter(None, [self.os, self.cpu, self.libc]))


TARGETS = {
    target.name: target
    for target in [
        Target("linux", "x64", "glibc", "x86_64-linux-gnu.2.17", "manylinux_2_17_x86_64"),
        Target("linux", "x64", "musl", "x86_64-linux-musl", "musllinux_1_1_x86_64"),
        Target("linux", "arm64", "glibc", "aarch64-linux-gnu.2.17", "manylinux_2_17_aarch64"),
        Target("linux", "arm64", "musl", "aarch64-linux-musl", "musllinux_1_1_aarch64"),
        Target("darwin", "x64", None, "x86_64-macos.13.0", "macosx_13_0_x86_64"),
        Target("darwin", "arm64", None, "aarch64-macos.13.0", "macosx_13_0_arm64"),
        Target("win32", "x64", None, "x86_64-windows-gnu", "win_amd64"),
        Target("win32", "arm64", None, "aarch64-windows-gnu", "win_arm64"),
    ]
}


def this_machine() -> str:
    """The name of its target. The builds borrow Debian's libraries, so the machine runs Linux with glibc."""
    machine = platform.machine()
    cpu = {"x86_64": "x64", "aarch64": "arm64"}.get(machine, machine)
    return f"linux-{cpu}-glibc"

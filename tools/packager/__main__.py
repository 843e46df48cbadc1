"""The command line of scripts/package."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from . import npm
from .programs import build_with_zig
from .project import ROOT
from .targets import TARGETS, this_machine
from .wheel import write_wheel


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/package", description="Makes the npm tarballs and the wheels.")
    known = ", ".join([*TARGETS, "all"])
    parser.add_argument("names", nargs="*", metavar="TARGET", help=f"{known}; by default, this machine's")
    parser.add_argument("--unoptimised", action="store_true", help="build quickly, for a test")
    parser.add_argument("--output", type=Path, default=ROOT / "build/packages", help="by default, build/packages")
    arguments = parser.parse_args()
    names = list(TARGETS) if arguments.names == ["all"] else arguments.names or [this_machine()]
    for name in names:
        if name not in TARGETS:
            parser.error(f"'{name}' is not one of {known}")
    targets = [TARGETS[name] for name in names]

    output = arguments.output.resolve()
    output.mkdir(parents=True, exist_ok=True)
    # npm refuses to install *.tgz if an earlier run has left another system's among them.
    for earlier in [*output.glob("paddock-runtime-*.tgz"), *output.glob("paddock_runtime-*.whl")]:
        earlier.unlink()
    npm.pack_main(targets, output)
    for target in targets:
        with tempfile.TemporaryDirectory() as folder:
            built = Path(folder)
            build_with_zig(target, built, optimised=not arguments.unoptimised)
            print(write_wheel(target.wheel_platform, built, output), flush=True)
            npm.pack_programs(target, built, output)


try:
    main()
except subprocess.CalledProcessError as failure:
    sys.exit(f"paddock: this failed: {' '.join(map(str, failure.cmd))}")

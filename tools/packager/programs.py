"""Builds what a package carries for one system: the programs in bin/, and the licences of what is linked in."""

import shutil
import subprocess
from pathlib import Path

from .project import ROOT
from .targets import Target

DEBIAN_LIBRARIES = ["libasio-dev", "libcli11-dev", "libutf8proc-dev", "nlohmann-json3-dev"]


def run(*argv: str | Path) -> None:
    subprocess.run(argv, cwd=ROOT, check=True)


def build_with_zig(target: Target, folder: Path, *, optimised: bool) -> None:
    build = ROOT / "build/zig" / (target.name if optimised else f"{target.name}-unoptimised")
    options = [f"-DZIG_TARGET={target.zig}", "-DBUILD_TESTING=OFF", "--log-level=WARNING"]
    if not optimised:
        options.append("-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DNDEBUG")
    run("cmake", "--preset", "zig", "-B", build, *options)
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--component", "programs", "--prefix", folder)
    copy_licences(target, folder / "licenses")


def build_natively(folder: Path) -> None:
    """With this machine's own compiler and libraries, for use on it alone."""
    run(ROOT / "scripts/paddock", "--version")
    run("cmake", "--install", "build/run", "--component", "programs", "--strip", "--prefix", folder)


def copy_licences(target: Target, folder: Path) -> None:
    folder.mkdir()
    for library in DEBIAN_LIBRARIES:
        shutil.copy(f"/usr/share/doc/{library}/copyright", folder / library.removesuffix("-dev"))
    # The rest of what zig links in asks for no notice in a compiled program.
    zig_libraries = Path(subprocess.check_output(["zig", "env"], text=True).split('.lib_dir = "')[1].split('"')[0])
    if target.libc == "musl":
        shutil.copy(zig_libraries / "libc/musl/COPYRIGHT", folder / "musl")
    if target.os == "win32":
        shutil.copy(zig_libraries / "libc/mingw/COPYING", folder / "mingw-w64")

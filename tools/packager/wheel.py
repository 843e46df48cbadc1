"""The wheel for one system."""

import base64
import hashlib
import stat
import zipfile
from pathlib import Path

from .project import MANIFEST, ROOT

STEM = f"{MANIFEST['name'].replace('-', '_')}-{MANIFEST['version']}"
INFO = f"{STEM}.dist-info"
METADATA = f"""\
Metadata-Version: 2.1
Name: {MANIFEST["name"]}
Version: {MANIFEST["version"]}
Summary: {MANIFEST["description"]}
License: {MANIFEST["license"]}
Classifier: Typing :: Typed
Requires-Python: >=3.10
Description-Content-Type: text/markdown

"""


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(platform: str, built: Path, output: Path) -> str:
    """Returns the name of the file."""
    tag = f"py3-none-{platform}"
    sources = ROOT / "packages/python"
    files = {
        source.relative_to(sources).as_posix(): source.read_bytes()
        for source in [*sorted(sources.glob("paddock/**/*.py")), sources / "paddock/py.typed"]
    }
    # One copy is for PATH. The package has its own, since it cannot tell where an installer has put the first.
    programs = {
        f"{folder}/{program.name}": program.read_bytes()
        for folder in ["paddock/bin", f"{STEM}.data/scripts"]
        for program in sorted(built.glob("bin/*"))
    }
    files |= programs
    for licence in [ROOT / "LICENSE", *sorted(built.glob("licenses/*"))]:
        files[f"{INFO}/licenses/{licence.name}"] = licence.read_bytes()
    files[f"{INFO}/METADATA"] = METADATA.encode() + (ROOT / "README.md").read_bytes()
    files[f"{INFO}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: paddock\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{INFO}/RECORD"] = f"{record}{INFO}/RECORD,,\n".encode()

    wheel = output / f"{STEM}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name in programs else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel.name

"""The npm tarballs: one with the JavaScript, and one with the programs for each system."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .project import MANIFEST, NODE_PACKAGE, ROOT
from .targets import Target


def name_for(target: Target) -> str:
    return f"{MANIFEST['name']}-{target.name}"


def pack(folder: Path, manifest: dict[str, Any], output: Path) -> None:
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    shutil.copy(ROOT / "LICENSE", folder)
    subprocess.run(["npm", "pack", "--loglevel=warn", "--pack-destination", output], cwd=folder, check=True)


def pack_programs(target: Target, built: Path, output: Path) -> None:
    """Adds the manifest to the folder `built`."""
    manifest = {
        "name": name_for(target),
        "version": MANIFEST["version"],
        "description": f"The programs of {MANIFEST['name']} for {target.name}",
        "license": MANIFEST["license"],
        "os": [target.os],
        "cpu": [target.cpu],
        # The command belongs to this package so that it is the program itself. Node 20 cannot exec, so a launcher
        # in the main package would stay between the caller and the program, and could not pass on SIGKILL.
        "bin": {"paddock": "bin/paddock.exe" if target.os == "win32" else "bin/paddock"},
        # Yarn would otherwise leave the programs in an archive.
        "preferUnplugged": True,
    }
    if target.libc:
        manifest["libc"] = [target.libc]
    pack(built, manifest, output)


def pack_main(targets: list[Target], output: Path) -> None:
    """The targets' packages are optional peers, for which no installer asks a registry."""
    manifest = {key: value for key, value in MANIFEST.items() if key not in ("devDependencies", "scripts")}
    manifest["peerDependencies"] = {name_for(target): MANIFEST["version"] for target in targets}
    manifest["peerDependenciesMeta"] = {name_for(target): {"optional": True} for target in targets}
    with tempfile.TemporaryDirectory() as folder:
        compiler = NODE_PACKAGE / "node_modules/.bin/tsc"
        for project, built in [("tsconfig.json", "dist"), ("tsconfig.esm.json", "dist/esm")]:
            subprocess.run([compiler, "--project", NODE_PACKAGE / project, "--outDir", Path(folder, built)], check=True)
        shutil.copy(ROOT / "README.md", folder)
        pack(Path(folder), manifest, output)

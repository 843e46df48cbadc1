"""What pip calls to install from a checkout or a git URL (PEP 517). Paddock has no source distribution."""

import re
import sysconfig
import tempfile
from pathlib import Path

from .programs import build_natively
from .wheel import write_wheel


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as built:
        build_natively(Path(built))
        return write_wheel(re.sub(r"[-.]", "_", sysconfig.get_platform()), Path(built), Path(wheel_directory))

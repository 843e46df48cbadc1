"""What all the packages share."""

import json
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
NODE_PACKAGE = ROOT / "packages/node"
# The wheels take their name, version and summary from here too.
MANIFEST: dict[str, Any] = json.loads((NODE_PACKAGE / "package.json").read_text(encoding="utf-8"))

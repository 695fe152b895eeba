"""Point requirements on our own packages at this checkout, so that pip never looks them up on an index.

The root and every plugin hold an identical copy, because each is built on its own.
"""

import os
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class SiblingsHook(MetadataHookInterface):  # type: ignore[misc, unused-ignore]
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root)
        releasing = "GAMEMCP_RELEASE" in os.environ or (root / "PKG-INFO").exists()

        def requirement(relative_path: str) -> str:
            folder = (root / relative_path).resolve()
            name = f"game-mcp-{folder.name}"
            return f"{name}=={metadata['version']}" if releasing else f"{name} @ {folder.as_uri()}"

        metadata["dependencies"] = [requirement(self.config["core"]), *self.config.get("requires", [])]
        if plugins := self.config.get("plugins"):
            also = self.config.get("also", {})
            extras = {name: [name, *also.get(name, [])] for name in plugins} | {"all": plugins}
            metadata["optional-dependencies"] = {
                extra: [requirement(f"plugins/{name}") for name in names] for extra, names in extras.items()
            }

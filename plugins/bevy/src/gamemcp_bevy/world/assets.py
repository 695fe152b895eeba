"""Files that components need, such as models, named by their content."""

import hashlib
import re
from pathlib import Path

from gamemcp import ToolError
from gamemcp.files import write_atomic

_ASSET_ID = re.compile(r"[0-9a-f]{32}\.[a-z0-9]{1,8}")


class AssetStore:
    """Assets never change or go away, so undo and the journal need only their ids."""

    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder, assets are kept in memory."""
        self._folder = folder
        self._in_memory: dict[str, bytes] = {}

    def add(self, data: bytes, extension: str) -> str:
        """Store the bytes and return their id, which is also a safe file name."""
        asset_id = f"{hashlib.sha256(data).hexdigest()[:32]}.{extension.lstrip('.').lower()}"
        if not _ASSET_ID.fullmatch(asset_id):
            raise ToolError("invalid_asset", f"{extension!r} is not a usable file extension.")
        if self._folder is None:
            self._in_memory[asset_id] = data
        elif not (self._folder / asset_id).exists():
            write_atomic(self._folder / asset_id, data)
        return asset_id

    def read(self, asset_id: str) -> bytes:
        if asset_id in self._in_memory:
            return self._in_memory[asset_id]
        # The id may come from a loaded file, so it must not be able to name any other path.
        if self._folder and _ASSET_ID.fullmatch(asset_id) and (self._folder / asset_id).is_file():
            return (self._folder / asset_id).read_bytes()
        raise ToolError("asset_missing", f"The asset {asset_id!r} is missing. Load its file again.")

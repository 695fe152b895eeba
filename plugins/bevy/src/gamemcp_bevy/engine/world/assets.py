"""Files that components need, such as models, named by their content."""

import hashlib
import re
from pathlib import Path

from gamemcp import ToolError
from gamemcp.files import write_atomic

ASSET_ID = re.compile(r"[0-9a-f]{32}\.[a-z0-9]{1,8}")


def asset_id_of(data: bytes, extension: str) -> str:
    return f"{hashlib.sha256(data).hexdigest()[:32]}.{extension.lstrip('.').lower()}"


class AssetStore:
    """Assets never change or go away, so undo and the journal need only their ids."""

    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder, assets are kept in memory."""
        self._folder = folder
        self._in_memory: dict[str, bytes] = {}

    def add(self, data: bytes, extension: str) -> str:
        """Store the bytes and return their id, which is also a safe file name."""
        asset_id = asset_id_of(data, extension)
        if not ASSET_ID.fullmatch(asset_id):
            raise ToolError("invalid_asset", f"{extension!r} is not a usable file extension.")
        if self._folder is None:
            self._in_memory[asset_id] = data
        elif not (self._folder / asset_id).exists():
            try:
                write_atomic(self._folder / asset_id, data)
            except OSError as error:
                raise ToolError(
                    "journal_failed",
                    f"A model or texture could not be stored in {self._folder} ({error.strerror}), so the world is "
                    "unchanged. Mend that, then retry.",
                    cause="environment",
                ) from error
        return asset_id

    def take_from(self, other: "AssetStore") -> None:
        """Add all that another store holds."""
        for asset_id in other.ids():
            self.add(other.read(asset_id), asset_id.partition(".")[2])

    def ids(self) -> list[str]:
        files = self._folder.glob("*") if self._folder else ()
        return [*self._in_memory, *(file.name for file in files if ASSET_ID.fullmatch(file.name))]

    def read(self, asset_id: str, offset: int = 0, size: int | None = None) -> bytes:
        """The whole asset, or at most `size` bytes of it from `offset`."""
        if asset_id in self._in_memory:
            return self._in_memory[asset_id][offset : None if size is None else offset + size]
        # The id may come from a loaded file, so it must not be able to name any other path.
        if not (self._folder and ASSET_ID.fullmatch(asset_id) and (path := self._folder / asset_id).is_file()):
            raise ToolError("asset_missing", f"The asset {asset_id!r} is missing. Load its file again.")
        length = path.stat().st_size
        with path.open("rb") as file:
            file.seek(min(offset, length))
            return file.read(length if size is None else min(size, length))

"""Reading the files that the addon writes."""

import contextlib
import json
from pathlib import Path
from typing import Any

from gamemcp import files

MAX_FILE_BYTES = 64 * 1024 * 1024


def read_json(path: str | Path, size: int) -> Any:
    """None while the file is missing, locked, empty or half written: the addon writes in place.

    Only the `size` bytes that the caller measured are read, as the file may since have grown past any limit.
    """
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - see mailbox.py
            return _DECODER.decode(file.read(size).decode(errors="replace"))
    except (OSError, ValueError, RecursionError):
        return None


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _number(text: str) -> float:
    # The engine's own encoder writes 1 as 1.0.
    value = float(text)
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value


_DECODER = json.JSONDecoder(parse_float=_number)


class ManifestFile:
    """A realm's list of tools. It outlives the game, so it never proves that the game is running."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._cache = files.FileCache(_load_manifest)
        self._content: dict[str, Any] = {}

    def read(self) -> dict[str, Any]:
        """Its last whole content. Empty if there is no file."""
        with contextlib.suppress(OSError, ValueError):
            self._content = self._cache.get(self._path)
        return self._content


def _load_manifest(path: Path) -> dict[str, Any]:
    if (stamp := files.stamp(path)) is None:
        return {}
    content = read_json(path, stamp.size) if stamp.size <= MAX_FILE_BYTES else None
    if not isinstance(content, dict):
        raise ValueError("the manifest is not whole")
    return content

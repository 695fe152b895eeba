"""Reading the files that the addon writes."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 64 * 1024 * 1024


def read_json(path: Path, size: int) -> Any:
    """None while the file is missing, locked, empty or half written: the addon writes in place.

    Only the `size` bytes that the caller measured are read, as the file may since have grown past any limit.
    """
    try:
        with path.open("rb") as file:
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


@dataclass
class ManifestFile:
    """A realm's list of tools. It outlives the game, so it never proves that the game is running."""

    path: Path
    _stamp: tuple[int, int] | None = None
    _content: dict[str, Any] = field(default_factory=dict)

    def read(self) -> dict[str, Any]:
        """Its last whole content, as the same object until that changes. Empty if there is no file."""
        try:
            status = self.path.stat()
        except OSError:
            self._stamp, self._content = None, {}
            return self._content
        stamp = (status.st_mtime_ns, status.st_size)
        if stamp != self._stamp and status.st_size <= MAX_FILE_BYTES:
            content = read_json(self.path, status.st_size)
            if isinstance(content, dict):
                self._stamp, self._content = stamp, content
        return self._content

"""The bytes of config.json, up to its size limit."""

from pathlib import Path

MAX_BYTES = 4 * 1024 * 1024


def read_within_limit(path: Path) -> bytes:
    """The file, or as much as shows that it is too large."""
    with path.open("rb") as stream:
        return stream.read(min(path.stat().st_size, MAX_BYTES) + 1)

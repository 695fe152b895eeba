"""Whether there is memory enough to parse a large file."""

from contextlib import suppress
from pathlib import Path

from gamemcp._base.errors import ToolError

_LARGE_BYTES = 4 * 2**20
# What parsed JSON takes beyond its text, rounded up from real files.
_VALUE_BYTES = 32
_OBJECT_BYTES = 100
_PIECE_BYTES = 2**14
_SAMPLE_BYTES = 4099
_SAMPLED_ONE_IN = 17


def check_room_to_parse(path: Path, content: bytes) -> None:
    """Raise ToolError unless this JSON will fit. pydantic's parser aborts or hangs when memory runs out."""
    if len(content) < _LARGE_BYTES:
        return
    # Counting through all of it would take nearly as long as parsing it.
    starts = range(0, len(content), _SAMPLE_BYTES * _SAMPLED_ONE_IN)
    sample = b"".join(content[start : start + _SAMPLE_BYTES] for start in starts)
    text = len(sample) - sample.count(b" ")
    needed = _SAMPLED_ONE_IN * (text + _VALUE_BYTES * sample.count(b",") + _OBJECT_BYTES * sample.count(b"{"))
    if not _has_room(needed):
        message = f"Reading {path} needs about {needed >> 20} MB of free memory. Free that much, and try again."
        raise ToolError("out_of_memory", message, cause="environment")


def _has_room(size: int) -> bool:
    """One block costs nothing, as its pages are never touched. Only pieces fit where an earlier file was let go."""
    for piece in (size, _PIECE_BYTES):
        with suppress(MemoryError):
            held = [bytes(piece) for _ in range(0, size, piece)]
            held.clear()
            return True
    return False

"""The saves that were read last."""

import gc
from pathlib import Path

from gamemcp import files
from gamemcp_tts.saves.save import Save, load

_KEPT = 2
# Reading a save takes three times its size, so at the limit there is no room for another beside it.
LARGE_BYTES = 128 * 2**20


class SaveCache:
    """Remembers the last two until their files change. They are let go before a large one is read."""

    def __init__(self) -> None:
        self._saves = files.FileCache(load, keep=_KEPT)
        self._large: tuple[Path, files.Stamp] | None = None

    def get(self, path: Path) -> Save:
        stamp = files.stamp(path)
        if stamp is not None and stamp.size > LARGE_BYTES and self._large != (path, stamp):
            self._large = (path, stamp)
            self._saves = files.FileCache(load, keep=_KEPT)
            # A save's objects point at their holders, so only the collector frees them.
            gc.collect()
        return self._saves.get(path)

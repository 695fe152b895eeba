"""Each server journals its world in a folder of its own. Those that other servers left are what can be recovered."""

import contextlib
import shutil
import time
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from gamemcp.files import write_atomic
from gamemcp_bevy.world.journal import JOURNAL_FILE

ALWAYS_KEPT = 20
KEEP_DAYS = 30
_CLAIM_SECONDS = 5

JournalState = tuple[int, int]
"""A journal's size, and when it was written in nanoseconds. Every edit changes it."""


class _Saved(BaseModel):
    version: int = 1
    state: JournalState = (0, 0)
    folder: Path | None = None


class Session:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record = folder / "saved.json"
        self._lock = FileLock(folder / "in-use.lock", thread_local=False)

    def claim(self) -> None:
        """Show other servers that the world is in use, until this process ends."""
        with contextlib.suppress(OSError):
            self._lock.acquire(timeout=_CLAIM_SECONDS)

    @property
    def in_use(self) -> bool:
        try:
            with self._lock.acquire(blocking=False):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def state(self) -> JournalState:
        try:
            journal = (self.folder / JOURNAL_FILE).stat()
        except OSError:
            return 0, 0
        return journal.st_size, journal.st_mtime_ns

    @property
    def edited_at(self) -> float:
        """0 if it never was."""
        return self.state()[1] / 1e9

    @property
    def is_unsaved(self) -> bool:
        return self.state() != self._saved().state

    @property
    def world_folder(self) -> Path | None:
        """Where the world was last saved to or loaded from."""
        return self._saved().folder

    def mark_saved(self, state: JournalState, folder: Path | None) -> None:
        """Note that the world, as it was in that state, is kept elsewhere. Without the note it only seems unsaved."""
        with contextlib.suppress(OSError, ValueError):
            write_atomic(self._record, _Saved(state=state, folder=folder).model_dump_json(), sync=False)

    def others(self) -> list["Session"]:
        """The other sessions that hold edits, the latest first."""
        folders = [journal.parent for journal in self.folder.parent.glob(f"*/{JOURNAL_FILE}")]
        return sorted((Session(folder) for folder in folders if folder != self.folder), key=lambda s: -s.edited_at)

    def forget_old_ones(self) -> None:
        kept = {self.folder, *(session.folder for session in self.others()[:ALWAYS_KEPT])}
        for folder in set(self.folder.parent.iterdir()) - kept:
            with contextlib.suppress(OSError):  # Another server may be tidying too.
                session = Session(folder)
                age = time.time() - (session.edited_at or folder.stat().st_mtime)
                if age > KEEP_DAYS * 24 * 3600 and not session.in_use:
                    shutil.rmtree(folder)

    def _saved(self) -> _Saved:
        try:
            return _Saved.model_validate_json(self._record.read_bytes())
        except (OSError, ValueError):
            return _Saved()

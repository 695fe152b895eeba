"""Each server journals its world in a folder of its own. Those that other servers left are what can be recovered.

Unsaved work that a clear or a load replaces is set aside in such a folder too, so it outlasts the undo history.
"""

import contextlib
import os
import shutil
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from gamemcp.files import write_atomic
from gamemcp_bevy.engine.world.journal import (
    ASSETS_FOLDER,
    JOURNAL_FILE,
    Journal,
    journal_failure,
    open_world,
    write_journal,
)
from gamemcp_bevy.engine.world.step import Step
from gamemcp_bevy.engine.world.world import World

SAVED_ONES_KEPT = 20
KEEP_DAYS = 30
_CLAIM_SECONDS = 5

JournalState = tuple[int, int]
"""A journal's size, and when it was written in nanoseconds. Every edit changes it."""
NEVER_SAVED = (0, 0)


class Origin(BaseModel):
    """The saves that one world came from or went to.

    Attributes:
        folder: The latest of them.
        digests: For each folder, what the world's file must still hold for saving over it to lose nothing.
    """

    folder: Path | None = None
    digests: dict[Path, list[str]] = {}


class _Record(BaseModel):
    """saved.json. Version 1 had one `folder` in place of `origins`, which go by `World.id`."""

    version: int = 2
    state: JournalState = NEVER_SAVED
    folder: Path | None = None
    origins: dict[str, Origin] = {}


class Session:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record_file = folder / "saved.json"
        self._lock = FileLock(folder / "in-use.lock", thread_local=False)
        self._updating = threading.Lock()

    def open_world(self) -> World:
        """This session's world, which other servers see as in use until this process ends."""
        with contextlib.suppress(OSError):
            self._lock.acquire(timeout=_CLAIM_SECONDS)
        world, journal = open_world(self.folder)
        world.recorder = _Keeper(self, world, journal)
        return world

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
            return NEVER_SAVED
        return journal.st_size, journal.st_mtime_ns

    @property
    def edited_at(self) -> float:
        """0 if it never was."""
        return self.state()[1] / 1e9

    @property
    def is_unsaved(self) -> bool:
        return self.state() != self._record().state

    def mark_saved(self, state: JournalState) -> None:
        """Note that the world, as it was in that state, is kept elsewhere. Without the note it only seems unsaved."""
        with self._updating_record() as record:
            record.state = state

    def origin(self, world_id: str) -> Origin:
        record = self._record()
        return record.origins.get(world_id) or Origin(folder=record.folder)

    def note_save(self, world_id: str, folder: Path, *digests: str) -> None:
        """Note that a world came from a folder or went to it."""
        with self._updating_record() as record:
            origin = record.origins.setdefault(world_id, Origin())
            origin.folder, origin.digests[folder] = folder, list(digests)

    def take_origins(self, other: "Session", *world_ids: str) -> None:
        with self._updating_record() as record:
            record.origins |= {world_id: other.origin(world_id) for world_id in world_ids}

    def forget_origins(self) -> None:
        with self._updating_record() as record:
            record.origins = {}

    def others(self) -> list["Session"]:
        """The other sessions that hold edits, the latest first."""
        folders = [journal.parent for journal in self.folder.parent.glob(f"*/{JOURNAL_FILE}")]
        return sorted((Session(folder) for folder in folders if folder != self.folder), key=lambda s: -s.edited_at)

    def forget_old_ones(self) -> None:
        """Unsaved work is never forgotten."""
        others = self.others()
        saved = [session.folder for session in others if not session.is_unsaved]
        kept = {self.folder, *(session.folder for session in others)} - set(saved[SAVED_ONES_KEPT:])
        for folder in set(self.folder.parent.iterdir()) - kept:
            with contextlib.suppress(OSError):  # Another server may be tidying too.
                session = Session(folder)
                age = time.time() - (session.edited_at or folder.stat().st_mtime)
                if age > KEEP_DAYS * 24 * 3600 and not session.in_use:
                    shutil.rmtree(folder)

    def _record(self) -> _Record:
        try:
            return _Record.model_validate_json(self._record_file.read_bytes())
        except (OSError, ValueError):
            return _Record()

    @contextlib.contextmanager
    def _updating_record(self) -> Iterator[_Record]:
        with self._updating:
            yield (record := self._record())
            with contextlib.suppress(OSError, ValueError):
                write_atomic(self._record_file, record.model_dump_json(), sync=False)


class _Keeper:
    """The `Recorder` of a live world: it journals each change, and sets unsaved work aside before it is replaced."""

    def __init__(self, session: Session, world: World, journal: Journal) -> None:
        self._session = session
        self._world = world
        self._journal = journal

    def record(self, change: Step | str) -> None:
        world = self._world
        steps = {"undo": world.undo_steps, "redo": world.redo_steps}
        step = change if isinstance(change, Step) else steps[change][-1] if change in steps else None
        if step is None or step.world_ids is None:
            self._journal.record(change)
        elif change == "undo":
            self._journal.record(change)
            self._take_back(step.world_ids[0])
        else:
            self._set_aside()
            self._journal.record(change)
            self._session.mark_saved(self._session.state())

    def rewrite(self, world: World) -> None:
        self._set_aside()
        self._journal.rewrite(world)

    def close(self) -> None:
        self._journal.close()

    def _aside_folder(self, world_id: str) -> Path:
        return self._session.folder.with_name(f"{self._session.folder.name}-{world_id[-8:]}")

    def _set_aside(self) -> None:
        world, session = self._world, self._session
        if not (world.entities and session.is_unsaved):
            return
        aside, edited_at = Session(self._aside_folder(world.id)), session.edited_at
        try:
            if (assets := session.folder / ASSETS_FOLDER).is_dir():
                shutil.copytree(assets, aside.folder / ASSETS_FOLDER, copy_function=_link, dirs_exist_ok=True)
            write_journal(aside.folder / JOURNAL_FILE, world.with_own_history())
            os.utime(aside.folder / JOURNAL_FILE, (edited_at, edited_at))
        except OSError as error:
            raise journal_failure(aside.folder, error) from error
        aside.take_origins(session, world.id)
        aside.mark_saved(NEVER_SAVED)

    def _take_back(self, world_id: str) -> None:
        if (aside := self._aside_folder(world_id)).exists():
            shutil.rmtree(aside, ignore_errors=True)
        else:
            self._session.mark_saved(self._session.state())


def _link(source: str, target: str) -> None:
    """Assets never change, so two folders can share one file where the disk allows."""
    try:
        os.link(source, target)
    except FileExistsError:
        pass
    except OSError:
        shutil.copyfile(source, target)

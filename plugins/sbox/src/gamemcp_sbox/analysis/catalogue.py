"""Keeping a project from one call to the next, for as long as nothing in it changes."""

import os
import sys
import time
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from gamemcp_sbox.analysis.project import Contents, Project
from gamemcp_sbox.saved.project import walk

# File times move in steps of up to this, so a later write may leave a recent one as it was.
CLOCK_STEP_NS = 2_000_000_000

# For each file or folder: its times of writing and of change, then whatever else tells it apart.
Survey = list[tuple[int, int, int, int | str]]
_FIELDS = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


class _Kept(NamedTuple):
    project: Project
    watched: list[bytes]
    survey: Survey


class Catalogue:
    """After a change only the changed files are read again. With none, one quick survey of the disk is all."""

    def __init__(self) -> None:
        self.contents = Contents()
        self._kept: _Kept | None = None

    def project(self, folder: Path) -> Project:
        kept = self._kept
        reusable = kept is not None and kept.project.folder == folder and not kept.project.read_failed
        if kept is not None and reusable and _survey(folder, kept.watched) == kept.survey:
            return kept.project
        long_ago = time.time_ns() - CLOCK_STEP_NS
        project = Project(self.contents, folder)
        # A folder's time shows that a file has come or gone, which is all that matters of a picture or a sound.
        paths = [*project.folders, *(file.full_name for file in project.files if file.kind != "other")]
        top = len(str(folder / "x")) - 1
        watched = [os.fsencode(path[top:] or ".") for path in paths]
        survey = _survey(folder, watched)
        settled = survey and all(written < long_ago and changed < long_ago for written, changed, *_ in survey)
        self._kept = _Kept(project, watched, survey) if settled else None
        return project


def _survey(folder: Path, watched: Iterable[bytes]) -> Survey:
    """Empty if something has gone. `watched` are relative to the folder, and so quicker to look up."""
    try:
        if sys.platform == "win32":
            # There a listing has the times in it, and on some disks a folder's own time never moves.
            listed = ((entry.stat(), entry.path) for entry in walk(folder))
            return [(status.st_mtime_ns, status.st_ctime_ns, status.st_size, path) for status, path in listed]
        top = os.open(folder, os.O_RDONLY)
        try:
            return [_FIELDS(os.stat(path, dir_fd=top)) for path in watched]
        finally:
            os.close(top)
    except OSError:
        return []

"""How files name a resource, and finding it. The engine ignores letter case in paths, so this does too."""

import io
import json
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gamemcp_sbox.model import SHAPE_ERRORS, as_text

NO_ID = "00000000-0000-0000-0000-000000000000"
META = ".meta"
_MAX_META_BYTES = 2**20


class Reference(NamedTuple):
    """A resource as a file names it. If a .meta file has the id, that wins over the path."""

    path: str
    id: str | None = None


@lru_cache(maxsize=4096)
def resource_path(name: str) -> str:
    """As the engine spells it. Prefabs once ended in .object."""
    path = name.replace("\\", "/").lstrip("/").lower()
    return f"{path.removesuffix('.object')}.prefab" if path.endswith(".object") else path


def read_reference(value: Any) -> Reference:
    """From a path, or from {"Id": ..., "Path": ...}."""
    if not isinstance(value, dict):
        return _by_path(as_text(value))
    guid = as_text(value.get("Id") or NO_ID).lower()
    return Reference(resource_path(as_text(value.get("Path") or "")), None if guid == NO_ID else guid)


@lru_cache(maxsize=4096)
def _by_path(name: str) -> Reference:
    return Reference(resource_path(name))


def read_start(path: str | Path, limit: int) -> bytes:
    """Asking for `limit` bytes outright would allocate them, for each of thousands of small files."""
    with io.FileIO(path) as stream:
        return stream.read(min(limit, os.fstat(stream.fileno()).st_size))


def read_meta_id(meta: str | Path) -> str | None:
    try:
        return as_text(json.loads(read_start(meta, _MAX_META_BYTES))["guid"]).lower()
    except (OSError, *SHAPE_ERRORS):
        return None


def is_file(path: str | Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)


class Assets:
    """Looks up resources under some roots. It remembers the folders it has listed, so use one for one job.

    Args:
        roots: The assets folders of a project.
        others: More folders to look up paths in. They may be huge, so they are never searched for an id.
    """

    def __init__(self, roots: Iterable[Path], others: Iterable[Path] = ()) -> None:
        self._searched = tuple(dict.fromkeys(roots))
        self.roots = tuple(dict.fromkeys([*self._searched, *others]))
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._by_id: dict[str, tuple[str, Path]] | None = None

    def find(self, resource: str) -> Path | None:
        """Only listed names are followed, so `..` in a file's reference cannot lead out of the roots."""
        places = [str(root) for root in self.roots]
        for step in resource.replace("\\", "/").casefold().split("/"):
            if step not in ("", "."):
                # Folders that differ only in letter case are one to the engine.
                places = [found for place in places for found in self._listing(place).get(step, ())]
        return next((Path(place) for place in places if is_file(place)), None)

    def resolve(self, reference: Reference) -> tuple[str, Path | None]:
        """The path that a resource has now, and its file."""
        file = self.find(reference.path)
        if reference.id is None or (file is not None and read_meta_id(f"{file}{META}") == reference.id):
            return reference.path, file
        return self._ids().get(reference.id, (reference.path or reference.id, file))

    def _ids(self) -> dict[str, tuple[str, Path]]:
        if self._by_id is None:
            self._by_id = {}
            for root in self._searched:
                for meta in sorted(root.rglob(f"*{META}")):
                    if (guid := read_meta_id(meta)) and is_file(file := meta.with_suffix("")):
                        self._by_id.setdefault(guid, (resource_path(file.relative_to(root).as_posix()), file))
        return self._by_id

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            try:
                names = sorted(os.listdir(folder))  # noqa: PTH208
            except OSError:
                names = []
            for name in names:
                listing.setdefault(name.casefold(), []).append(os.path.join(folder, name))  # noqa: PTH118
        return self._listings[folder]

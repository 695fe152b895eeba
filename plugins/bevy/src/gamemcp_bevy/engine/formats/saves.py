"""A saved world: a folder with SKILL.md, world.json, its earlier saves and assets/.

Assets are named by their content and written first, so the save happens at one stroke, when world.json is replaced.
"""

import contextlib
import hashlib
import io
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic_core import to_json

from gamemcp import NextAction, ToolError
from gamemcp.files import FileCache, back_up, replace, write_atomic
from gamemcp_bevy.engine.formats.files import MAX_FILE_BYTES, noting_reads, read_bytes, read_text, within, writing
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.assets import ASSET_ID, AssetStore, asset_id_of
from gamemcp_bevy.engine.world.components.appearance import Material, Shape
from gamemcp_bevy.engine.world.document import FORMAT, Json, entities_as_json, from_document, to_document
from gamemcp_bevy.engine.world.step import Patch

WORLD_FILE = "world.json"
PREVIOUS_FILE = "world.previous.json"
HISTORY_FOLDER = "history"
RON_FILE = "world.ron"
SKILL_FILE = "SKILL.md"
EARLIER_SAVES_KEPT = 20
_NOTES_MARK = "<!-- Saving rewrites the text above this line and keeps the text below it. -->"
_LOCK_SECONDS = 120
_CLOSING_BYTES = len(b"\n}\n")
_IN_HISTORY = re.compile(r"world\.(\d+)\.json")
_LEFT_BY_A_KILLED_SAVE = re.compile(
    r"\.+(world\.json\.new|(world\.(previous\.json|json\.new)|SKILL\.md)\.[0-9a-f]{8}\.tmp)"
)


@dataclass(frozen=True)
class Summary:
    """`entity_count` is None for a file that is damaged or not ours."""

    description: str = ""
    entity_count: int | None = None


def save_world(
    world: World,
    folder: Path,
    name: str,
    description: str | None = None,
    *,
    may_replace: Collection[str] | None = None,
    announce: Callable[[str], None] = lambda digest: None,
) -> Summary | None:
    """Save into a folder that the caller may write. Pass `world.copy()` of a live world.

    Args:
        description: None keeps that of the world which is already there.
        may_replace: Refuse if there is a world with any other `digest_of`. None replaces whatever is there.
        announce: Given the new save's digest just before it is written.

    Returns:
        The save that was replaced, if any.
    """
    with writing(folder):
        skill = within(folder, SKILL_FILE)
        if not world_file(folder) and (text := _text_of(skill)) and _NOTES_MARK not in text:
            raise ToolError("not_a_world", f"{folder} holds a skill that is not a world. Choose another name or path.")
        (history := within(folder, HISTORY_FOLDER)).mkdir(parents=True, exist_ok=True)
        with FileLock(history / ".lock", timeout=_LOCK_SECONDS):
            existing = world_file(folder)
            old = existing.read_bytes() if existing else b""
            summary = _summarise(old)
            description = summary.description if description is None else description
            new = _encode(world, name, description)
            digest, old_digest = _digest(new), _digest(old)
            if existing and may_replace is not None and old_digest not in (digest, *may_replace):
                raise _conflict(existing, summary, len(world.entities), came_from_it=bool(may_replace))
            _write_assets(world, folder)
            announce(digest)
            if digest != old_digest:
                _replace_document(folder, new, old if summary.entity_count is not None else None)
                _drop_oldest_saves(folder)
            _write_skill(skill, _skill(name, description, folder, len(world.entities)))
            for file in folder.iterdir():
                if _LEFT_BY_A_KILLED_SAVE.fullmatch(file.name):
                    file.unlink(missing_ok=True)
    return summary if existing and digest != old_digest else None


def read_save(file: Path, assets: AssetStore) -> Patch:
    """The contents of a world.json, for `Transaction.replace_all`. Its assets are checked and added to the store."""
    folder, text = folder_of(file), read_text(file)
    try:
        document = json.loads(text, object_pairs_hook=_object_reader())
    except (ValueError, RecursionError) as error:
        previous = folder / PREVIOUS_FILE
        advice = f" The save before it is {previous}." if file.name == WORLD_FILE and previous.exists() else ""
        reason = "it is empty" if not text or text.isspace() else error
        raise ToolError("invalid_world", f"{file} is not a valid world: {reason}.{advice}") from error
    del text
    contents = from_document(document)
    copy_assets(contents, lambda asset_id: read_bytes(within(folder, f"assets/{asset_id}")), assets)
    return contents


def world_file(folder: Path) -> Path | None:
    """The file that a folder's world is loaded from."""
    return next(filter(os.path.isfile, (folder / name for name in (WORLD_FILE, RON_FILE))), None)


def folder_of(file: Path) -> Path:
    """The folder of the world that a save belongs to."""
    return (
        file.parent.parent if file.parent.name == HISTORY_FOLDER and _IN_HISTORY.fullmatch(file.name) else file.parent
    )


def earlier_saves(folder: Path) -> list[Path]:
    """The latest first."""
    return [*filter(os.path.isfile, [folder / PREVIOUS_FILE]), *reversed(_history(folder).values())]


def digest_of(file: Path) -> str:
    return _digest(read_bytes(file))


def summary_of(file: Path) -> Summary:
    with contextlib.suppress(OSError, ToolError), noting_reads():  # Listing a world is no use of it.
        return _summaries.get(file)
    return Summary()


def copy_assets(contents: Patch, read: Callable[[str], bytes], target: AssetStore) -> None:
    for asset_id in assets_of(contents):
        if not ASSET_ID.fullmatch(asset_id):
            raise ToolError("invalid_world", f"This world names the asset {asset_id[:200]!r}, which is no asset id.")
        data, extension = read(asset_id), asset_id.partition(".")[2]
        if asset_id_of(data, extension) != asset_id:
            raise ToolError("invalid_world", f"This world's asset {asset_id} is damaged. Restore it from a backup.")
        target.add(data, extension)


def assets_of(contents: Patch) -> list[str]:
    components = (c for entity in contents.entities.values() if entity for c in entity.components.values())
    holders = [*components, *filter(None, contents.singletons.values())]
    return sorted({asset_id for holder in holders for asset_id in holder.asset_ids()})


def _object_reader() -> Callable[[list[tuple[str, object]]], Json]:
    """Refuses a repeated key. Shapes and materials that are written alike become one object, to halve the memory."""
    seen: dict[str, object] = {}

    def read(pairs: list[tuple[str, object]]) -> Json:
        if len(fields := dict(pairs)) < len(pairs):
            [(key, count)] = Counter(key for key, _ in pairs).most_common(1)
            raise ValueError(f"{key[:200]!r} occurs {count} times, as after a merge. Delete or rename all but one")
        for key in fields.keys() & {Shape.key, Material.key}:
            fields[key] = seen.setdefault(repr(fields[key]), fields[key])
        return fields

    return read


def _digest(data: bytes) -> str:
    """The same for a file that git or an editor has only given other line ends."""
    return hashlib.sha256(data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()


def _summarise(data: bytes) -> Summary:
    try:
        # Of the inner objects only the keys are kept, so that a large world is not built just to be counted.
        document = json.loads(data, object_hook=lambda fields: fields if "format" in fields else dict.fromkeys(fields))
    except (ValueError, RecursionError):
        return Summary()
    if isinstance(document, dict) and document.get("format") == FORMAT and isinstance(document.get("entities"), dict):
        return Summary(str(document.get("description", "")), len(document["entities"]))
    return Summary()


_summaries = FileCache(lambda file: _summarise(read_bytes(file)), keep=1_000)


def _conflict(file: Path, saved: Summary, entity_count: int, *, came_from_it: bool) -> ToolError:
    size = f"{file.stat().st_size:,} bytes" if saved.entity_count is None else f"{saved.entity_count:,} entities"
    why = "has changed since this world was loaded or saved" if came_from_it else "is not where this world came from"
    return ToolError(
        "file_exists",
        f"{file} {why}. It has {size}, and this world has {entity_count:,} entities. Nothing was saved. Load it with "
        "gen_load_world, save under another name, or pass overwrite to replace it and keep it as an earlier save.",
        cause="state",
        next_actions=[NextAction("gen_load_world", "Open the one on disk.", {"path": str(file.parent)})],
        executed=False,
        details={"saved_entity_count": saved.entity_count, "entity_count": entity_count},
    )


def _encode(world: World, name: str, description: str) -> bytes:
    """JSON with a line for each entity, so that it reads and diffs well."""

    out = io.BytesIO()

    def write(items: Iterable[tuple[str, object]], indent: bytes) -> None:
        out.write(b"{")
        for number, (key, value) in enumerate(items):
            out.write((b",\n  " if number else b"\n  ") + indent + to_json(key) + b": ")
            if indent or not isinstance(value, dict):
                out.write(to_json(value))
            else:
                write(entities_as_json(world) if key == "entities" else value.items(), b"  ")
            if out.tell() + _CLOSING_BYTES > MAX_FILE_BYTES:
                raise ToolError(
                    "too_large",
                    f"This world would take over {MAX_FILE_BYTES >> 20} MB, the most that can be loaded, so nothing "
                    "was saved. Delete some of its custom meshes, or bring them in with gen_load_gltf.",
                    cause="state",
                )
        out.write(b"\n" + indent + b"}")

    write({"name": name, "description": description, **to_document(world, with_entities=False)}.items(), b"")
    out.write(b"\n")
    return out.getvalue()


def _write_assets(world: World, folder: Path) -> None:
    for asset_id in assets_of(world.contents()):
        data, file = world.assets.read(asset_id), within(folder, f"assets/{asset_id}")
        if not file.exists() or file.read_bytes() != data:
            write_atomic(file, data)


def _replace_document(folder: Path, new: bytes, old: bytes | None) -> None:
    # The new one is written first, so that a full disk costs none of those that are there.
    current, previous, staged = (within(folder, name) for name in (WORLD_FILE, PREVIOUS_FILE, f".{WORLD_FILE}.new"))
    try:
        write_atomic(staged, new)
        if old is not None:
            if previous.exists():
                replace(previous, folder / HISTORY_FOLDER / f"world.{max(_history(folder), default=0) + 1}.json")
            write_atomic(previous, old)
            saved_at = current.stat().st_mtime
            os.utime(previous, (saved_at, saved_at))
        elif current.exists():
            back_up(current)  # Damaged, or not ours: it must not push out a good earlier save.
        replace(staged, current)
    finally:
        staged.unlink(missing_ok=True)


def _history(folder: Path) -> dict[int, Path]:
    """The saves before the previous one, by rising number."""
    files = (folder / HISTORY_FOLDER).glob("world.*.json")
    return dict(sorted((int(named[1]), file) for file in files if (named := _IN_HISTORY.fullmatch(file.name))))


def _drop_oldest_saves(folder: Path) -> None:
    mentioned = re.compile(ASSET_ID.pattern.encode()).findall
    unused: set[bytes] = set()
    for file in earlier_saves(folder)[EARLIER_SAVES_KEPT:]:
        unused.update(mentioned(file.read_bytes()))
        file.unlink()
    # Also the user's own copies, and the backups of damaged saves.
    for file in [*folder.glob("*.json*"), *_history(folder).values()]:
        if unused and file.is_file():
            unused.difference_update(mentioned(file.read_bytes()))
    for asset_id in unused:
        within(folder, f"assets/{asset_id.decode()}").unlink(missing_ok=True)


def _text_of(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace") if file.exists() else ""


def _write_skill(file: Path, text: str) -> None:
    old = _text_of(file)
    # Notes in another encoding would not survive being written again.
    if old and (_NOTES_MARK not in old or "\N{REPLACEMENT CHARACTER}" in old) and not old.startswith(text):
        back_up(file)
    if not old.startswith(text):
        write_atomic(file, text + (old.partition(_NOTES_MARK)[2] or "\n"))


def _skill(name: str, description: str, folder: Path, entity_count: int) -> str:
    summary = " ".join(description.replace(_NOTES_MARK, "").split()) or f"The 3D world {name}."
    # A JSON string is a YAML string too.
    return f"""---
name: {to_json(name).decode()}
description: {to_json(summary).decode()}
user-invocable: true
metadata:
  type: "world"
---

# {name}

{summary}

This is a saved 3D world of {entity_count:,} entities. To open it, call `gen_load_world` with the path of this folder,
`{folder.name}`, then look at it with `gen_screenshot`.

{_NOTES_MARK}"""

"""A saved world: a folder with SKILL.md, world.json and assets/.

Assets are named by their content and written first, so the save happens at one stroke, when world.json is replaced.
"""

import contextlib
import json
import re
import threading
from collections.abc import Callable
from pathlib import Path

from pydantic_core import from_json, to_json

from gamemcp import ToolError
from gamemcp.files import back_up, write_atomic
from gamemcp_bevy.formats.files import read_bytes, read_text, within, writing
from gamemcp_bevy.world import World
from gamemcp_bevy.world.assets import ASSET_ID, AssetStore, asset_id_of
from gamemcp_bevy.world.document import FORMAT, Json, from_document, to_document
from gamemcp_bevy.world.step import Patch

WORLD_FILE = "world.json"
PREVIOUS_FILE = "world.previous.json"
RON_FILE = "world.ron"
SKILL_FILE = "SKILL.md"
_NOTES_MARK = "<!-- Saving rewrites the text above this line and keeps the text below it. -->"
_HEADER_BYTES = 64 * 1024
_LEFT_BY_A_KILLED_SAVE = re.compile(
    r"\.+(world\.json\.new|(world\.(previous\.json|json\.new)|SKILL\.md)\.[0-9a-f]{8}\.tmp)"
)
_saving = threading.Lock()


def save_world(world: World, folder: Path, name: str, description: str | None = None) -> bool:
    """Save into a folder that the caller may write. Pass `world.copy()` of a live world.

    Args:
        description: None keeps that of the world which is already there.

    Returns:
        Whether there is a previous copy beside it.
    """
    with _saving, writing(folder):
        current, previous, skill = (within(folder, file) for file in (WORLD_FILE, PREVIOUS_FILE, SKILL_FILE))
        old_skill = skill.read_text("utf-8-sig", "replace") if skill.exists() else None
        if old_skill and _NOTES_MARK not in old_skill and not (current.exists() or (folder / RON_FILE).exists()):
            raise ToolError("not_a_world", f"{folder} holds a skill that is not a world. Choose another name or path.")
        old, dropped = (file.read_bytes() if file.exists() else b"" for file in (current, previous))
        old_header = _header_of(old)
        if description is None:
            description = str(old_header.get("description", ""))
        new = _encode({"name": name, "description": description, **to_document(world)})
        for asset_id in assets_of(world.contents()):
            data, file = world.assets.read(asset_id), within(folder, f"assets/{asset_id}")
            if not file.exists() or file.read_bytes() != data:
                write_atomic(file, data)
        if new != old:
            _replace_document(current, new, old if old_header else None, previous)
            if old_header:
                _remove_unused_assets(folder, dropped, old + new)
        if old_skill and _NOTES_MARK not in old_skill:
            back_up(skill)
        notes = (old_skill or "").partition(_NOTES_MARK)[2] or "\n"
        write_atomic(skill, _skill(name, description, folder, len(world.entities)) + notes)
        for file in folder.iterdir():
            if _LEFT_BY_A_KILLED_SAVE.fullmatch(file.name):
                file.unlink(missing_ok=True)
        return previous.exists()


def read_save(file: Path, assets: AssetStore) -> Patch:
    """The contents of a world.json, for `Transaction.replace_all`. Its assets are checked and added to the store."""
    try:
        document = from_json(read_text(file))
    except ValueError as error:
        previous = file.with_name(PREVIOUS_FILE)
        advice = f" The save before it is {previous}." if previous != file and previous.exists() else ""
        raise ToolError("invalid_world", f"{file} is not valid JSON: {error}.{advice}") from error
    contents = from_document(document)
    copy_assets(contents, lambda asset_id: read_bytes(within(file.parent, f"assets/{asset_id}")), assets)
    return contents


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


def description_of(file: Path) -> str:
    """Read from the file's first lines, where saving puts it; empty if it is not there."""
    with contextlib.suppress(OSError, ValueError, AttributeError), file.open("rb") as stream:
        return str(from_json(stream.read(_HEADER_BYTES), allow_partial=True).get("description", ""))
    return ""


def _header_of(data: bytes) -> Json:
    """A saved document, unchecked; empty if the bytes are not one."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) and document.get("format") == FORMAT else {}


def _encode(document: Json) -> bytes:
    """JSON with a line for each entity, so that it reads and diffs well."""

    def block(encoded: dict[str, bytes], indent: bytes) -> bytes:
        lines = (b"\n  " + indent + to_json(key) + b": " + value for key, value in encoded.items())
        return b"{" + b",".join(lines) + b"\n" + indent + b"}"

    def encode(value: object) -> bytes:
        return block({k: to_json(v) for k, v in value.items()}, b"  ") if isinstance(value, dict) else to_json(value)

    return block({key: encode(value) for key, value in document.items()}, b"") + b"\n"


def _replace_document(current: Path, new: bytes, old: bytes | None, previous: Path) -> None:
    # The new one is written first, so that a full disk costs neither of the two that are there.
    staged = within(current.parent, f".{WORLD_FILE}.new")
    try:
        write_atomic(staged, new)
        if old is not None:
            write_atomic(previous, old)
        elif current.exists():
            back_up(current)  # Damaged, or not ours: it must not push out a good previous copy.
        staged.replace(current)
    finally:
        staged.unlink(missing_ok=True)


def _remove_unused_assets(folder: Path, dropped: bytes, kept: bytes) -> None:
    mentioned = re.compile(ASSET_ID.pattern.encode()).findall
    for asset_id in set(mentioned(dropped)) - set(mentioned(kept)):
        within(folder, f"assets/{asset_id.decode()}").unlink(missing_ok=True)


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

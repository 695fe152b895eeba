"""Writing the game's scripts into a folder without losing an edit."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamemcp import files
from gamemcp_tts.scripts.bundles import editable_files
from gamemcp_tts.scripts.folder import GUID, RECORD_NAME, Folder, read_text, record_key
from gamemcp_tts.scripts.live import Slot, Snapshot
from gamemcp_tts.scripts.parts import KINDS, ROOT, digest, normalised


@dataclass
class _Layout:
    """Which files each script goes into, and what each of them should hold."""

    scripts: dict[Slot, list[Path]]
    texts: dict[Path, str]
    warnings: list[str]


def pull(snapshot: Snapshot, folder: Folder, writable: Callable[[Path], Path]) -> dict[str, Any]:
    layout = _lay_out(snapshot, folder)
    record = folder.record
    # Everything that can refuse comes before the first write.
    targets = {path: writable(path) for path in [*layout.texts, folder.path / RECORD_NAME]}
    outcomes = {path: _outcome(path, text, record.files.get(folder.key(path))) for path, text in layout.texts.items()}
    for path, text in layout.texts.items():
        if outcomes[path] == "written":
            files.write_atomic(targets[path], text.encode(errors="replace"))
        if outcomes[path] != "conflicts":
            record.files[folder.key(path)] = digest(text)
    for slot, paths in layout.scripts.items():
        # Otherwise the old digest stays, so that a push is refused until someone has merged the two.
        if all(outcomes[path] != "conflicts" for path in paths):
            record.scripts[record_key(slot)] = digest(snapshot.text(slot))
    folder.save_record(targets[folder.path / RECORD_NAME])
    listed = {
        outcome: [folder.key(path) for path in outcomes if outcomes[path] == outcome]
        for outcome in ("written", "keptEdited", "conflicts")
    }
    if listed["conflicts"]:
        layout.warnings.append(
            "The files under conflicts changed both here and in the game, and were left alone. See the difference with "
            "tts_preview_push, merge it into them, and push with force."
        )
    unchanged = list(outcomes.values()).count("unchanged")
    return {"folder": folder.path, **listed, "unchanged": unchanged, "warnings": layout.warnings}


def _outcome(path: Path, in_game: str, last_synced: str | None) -> str:
    if not path.exists():
        return "written"
    on_disk = digest(read_text(path))
    if on_disk == digest(in_game):
        return "unchanged"
    if on_disk == last_synced:
        return "written"
    return "keptEdited" if last_synced in (None, digest(in_game)) else "conflicts"


def _lay_out(snapshot: Snapshot, folder: Folder) -> _Layout:
    layout = _Layout({}, {}, [f"Skipped {guid}: several objects have that GUID." for guid in snapshot.ambiguous])
    existing = folder.object_files()
    # By folded path, since most disks ignore letter case.
    claimed: dict[str, str] = {}
    for owner in snapshot.by_guid.values():
        if not GUID.fullmatch(owner.guid):
            layout.warnings.append(f"Skipped {owner.name}: its GUID cannot be part of a file name.")
            continue
        for kind in KINDS:
            slot, text = (owner.guid, kind), owner.text(kind)
            if not text and slot not in existing:
                continue
            own_file = existing.get(slot) or folder.new_object_file(owner, kind)
            wanted = [
                (own_file if source == ROOT else folder.find(source) or folder.path / source, content)
                for source, content in editable_files(kind, text).items()
            ]
            mine = {str(path).casefold(): content for path, content in wanted}
            if any((claimed.get(key := str(path).casefold(), mine[key]) != content) for path, content in wanted):
                layout.warnings.append(f"{own_file.name} stays bundled: it has another version of a shared module.")
                wanted, mine = [(own_file, normalised(text))], {}
            claimed |= mine
            layout.scripts[slot] = [path for path, _ in wanted]
            layout.texts.update(wanted)
    return layout

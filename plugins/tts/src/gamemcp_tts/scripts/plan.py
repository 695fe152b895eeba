"""Working out what a push would change, before anything is sent."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gamemcp import ToolError
from gamemcp_tts.link.wire import GLOBAL, Message
from gamemcp_tts.saves import read_save
from gamemcp_tts.scripts.bundles import bundle, editable_files, unbundle
from gamemcp_tts.scripts.diffs import diff_lines
from gamemcp_tts.scripts.folder import Folder, file_label, read_text, record_key
from gamemcp_tts.scripts.live import Scripted, Slot, Snapshot, shared_guid
from gamemcp_tts.scripts.parts import KINDS, ROOT, Kind, digest, normalised
from gamemcp_tts.scripts.source import Edit, Replacement

_MAX_DIFF_LINES = 400


@dataclass
class Wanted:
    """A script as the caller wants it: bundled, with the file that it came from, if any."""

    text: str
    file: Path | None = None


@dataclass
class Plan:
    before: Snapshot
    changes: dict[Slot, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    shared_guids: set[str] = field(default_factory=set)
    conflicts: list[Slot] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def merged(self) -> list[Scripted]:
        """Every script and UI that the game has, with the changes made. One left out of this is not touched."""
        # The game might give the script of a shared GUID to the wrong object.
        objects = {item.guid: item for item in self.before.objects if item.guid not in self.shared_guids}
        for (guid, kind), text in self.changes.items():
            owner = objects.get(guid) or Scripted(guid, self.names[guid])
            objects[guid] = replace(owner, lua=text) if kind == "lua" else replace(owner, xml=text)
        return list(objects.values())

    def originals(self) -> list[Scripted]:
        """What undoes the changes. An object that gets its first script is listed empty, or it would keep it."""
        bare = {guid for guid, _ in self.changes} - {item.guid for item in self.before.objects}
        return [*self.before.objects, *(Scripted(guid, self.names[guid]) for guid in sorted(bare))]

    def label(self, slot: Slot) -> dict[str, Any]:
        return {"guid": slot[0], "name": self.names[slot[0]], "kind": slot[1]}

    def diff(self, slot: Slot) -> str:
        old, new = unbundle(slot[1], self.before.text(slot)).files, unbundle(slot[1], self.changes[slot]).files
        lines = [
            line
            for path in sorted(old.keys() | new.keys())
            for line in diff_lines(path or record_key(slot), old.get(path, ""), new.get(path, ""))
        ]
        more = [f"({len(lines) - _MAX_DIFF_LINES} more lines)"] if len(lines) > _MAX_DIFF_LINES else []
        return "\n".join(lines[:_MAX_DIFF_LINES] + more)


def from_folder(folder: Folder) -> dict[Slot, Wanted]:
    found = folder.object_files()
    if not found:
        message = f"{folder.objects} has no file like Global.-1.lua or Name.a1b2c3.lua. Fill it with tts_pull_scripts."
        raise ToolError("no_scripts", message, executed=False)
    wanted = {}
    for slot, path in found.items():
        text = read_text(path)
        try:
            wanted[slot] = Wanted(bundle(slot[1], text, folder.read_source), path)
        except ToolError as error:
            if digest(text) == folder.record.scripts.get(record_key(slot)):
                # The game's own copy, which was never bundled. It must not hold up the other files.
                continue
            raise ToolError(error.code, f"{path.name}: {error.message}", executed=False) from None
    return wanted


def from_backup(path: Path) -> dict[Slot, Wanted]:
    try:
        stored = read_save(path).data
    except ToolError as error:
        if error.code not in ("file_not_found", "save_invalid"):
            raise
        stored = {}
    match stored:
        case {"version": 1, "scriptStates": list(states)}:
            objects = Snapshot({"scriptStates": states}).by_guid.values()
            return {(item.guid, kind): Wanted(item.text(kind)) for item in objects for kind in KINDS}
    raise ToolError(
        "backup_unreadable", f"{path} is no backup that this game-mcp can read. Give one that a push named."
    )


def from_arguments(scripts: list[Replacement], edits: list[Edit], snapshot: Snapshot) -> dict[Slot, Wanted]:
    """Modules come from the game's own bundles, the same object's first."""
    sources: dict[Slot, dict[str, str]] = {}
    for script in scripts:
        for kind, text in zip(KINDS, (script.lua, script.xml), strict=True):
            if text is not None:
                if (script.guid, kind) in sources:
                    raise ToolError("invalid_argument", f"scripts gives the {kind} of {script.guid} twice. Give one.")
                sources[script.guid, kind] = unbundle(kind, snapshot.text((script.guid, kind))).files | {ROOT: text}
    for edit in edits:
        if (slot := (edit.guid, edit.kind)) not in sources:
            sources[slot] = editable_files(edit.kind, snapshot.require(edit.guid).text(edit.kind))
        _apply(edit, sources[slot])

    def bundled(kind: Kind, own: dict[str, str]) -> str:
        def read(path: str) -> str | None:
            others = (unbundle(kind, item.text(kind)).files for item in snapshot.objects)
            return own[path] if path in own else next((files[path] for files in others if path in files), None)

        return bundle(kind, own[ROOT], read)

    return {slot: Wanted(bundled(slot[1], own)) for slot, own in sources.items()}


def make_plan(
    wanted: Mapping[Slot, Wanted], snapshot: Snapshot, table: list[Message], read: Mapping[Slot, str], *, lenient: bool
) -> Plan:
    """`read` has the digests that the caller last saw. If `lenient`, scripts of absent objects are skipped."""
    plan = Plan(snapshot, names={item["guid"]: item["name"] or item["type"] for item in table})
    plan.names |= {guid: item.name for guid, item in snapshot.by_guid.items()}
    holders = Counter(item["guid"] for item in table)
    plan.shared_guids = snapshot.ambiguous | {guid for guid, count in holders.items() if count > 1}
    for slot, script in wanted.items():
        (guid, kind), label = slot, script.file.name if script.file else record_key(slot)
        if guid not in plan.names:
            absent = f"no object on the table has the GUID '{guid}'. One inside a bag or deck must be taken out first."
            if not lenient:
                raise ToolError("object_not_found", f"Nothing was pushed: {absent}", executed=False)
            plan.warnings.append(f"Skipped {label}: {absent}")
        elif unbundle(kind, script.text).files == unbundle(kind, snapshot.text(slot)).files:
            continue
        elif guid in plan.shared_guids:
            raise shared_guid(guid)
        elif script.file and not script.text.strip():
            plan.warnings.append(f'Skipped {label}, which is empty. To remove a script or UI, give "" in scripts.')
        else:
            plan.changes[slot] = script.text
            if slot in read and read[slot] != digest(snapshot.text(slot)):
                plan.conflicts.append(slot)
            elif script.file and slot not in read and not _is_named_after(script.file, guid, plan.names[guid]):
                plan.conflicts.append(slot)
                plan.warnings.append(f"{label} has the GUID of an object with another name: {plan.names[guid]}.")
    return plan


def _is_named_after(file: Path, guid: str, name: str) -> bool:
    """A folder made for another save may share a GUID with this one. Editors differ in what they keep of a name."""
    written, actual = ("".join(filter(str.isalnum, file_label(text))).casefold() for text in (file.stem[:-7], name))
    return guid == GLOBAL or written in actual or actual in written


def _apply(edit: Edit, files: dict[str, str]) -> None:
    old = normalised(edit.old) or edit.old
    counts = {path: text.count(old) for path, text in files.items() if old in text}
    if (total := sum(counts.values())) != 1:
        advice = "Include more of the lines around it." if total else "Read the script again with tts_read_script."
        message = f"{old[:80]!r} occurs {total} times in the {edit.kind} of {edit.guid}, not once. {advice}"
        raise ToolError("edit_does_not_apply", message, executed=False)
    (path,) = counts
    files[path] = files[path].replace(old, normalised(edit.new))

"""Writing a mod's scripts into a folder without losing what was there."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gamemcp import ToolError, files
from gamemcp_tts.backups import Backups
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts.folder import Folder, file_digest, read_exactly
from gamemcp_tts.scripts.mods import Mod
from gamemcp_tts.scripts.names import NESTED_FOLDER, Step
from gamemcp_tts.scripts.parts import KINDS, ROOT, Kind, digest, is_portable, normalised
from gamemcp_tts.scripts.snapshot import Slot, Snapshot
from gamemcp_tts.scripts.wanted import some

_MOST_LISTED = 200


@dataclass
class _Layout:
    """Which files each script goes into, and what each of them should hold."""

    scripts: dict[Slot, list[Path]] = field(default_factory=dict)
    texts: dict[Path, tuple[Kind, str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def pull(
    snapshot: Snapshot, mod: Mod, folder: Folder, writable: Callable[[Path], Path], backups: Backups, *, force: bool
) -> dict[str, Any]:
    record = folder.record
    if why := folder.differences_from(mod, snapshot):
        if not force:
            message = f"Nothing was pulled: {folder.path} is another mod's: {why}. Give another folder, or pass force."
            raise ToolError("other_mod", message, cause="state", executed=False)
        record.scripts, record.earlier = {}, {}
    folder.refuse_duplicates(snapshot.by_guid)
    layout = _lay_out(snapshot, folder)
    # Everything that can refuse comes before the first write.
    targets = {path: writable(path) for path in [*layout.texts, folder.record_path]}
    outcomes = {path: _outcome(folder, path, *content) for path, content in layout.texts.items()}
    older = [slot for slot in layout.scripts if not force and digest(snapshot.text(slot)) in record.seen(slot)[:-1]]
    for path in (path for slot in older for path in layout.scripts[slot]):
        if outcomes[path] != "unchanged" and path.exists():
            outcomes[path] = "keptNewer"
    replaced = [path for path, outcome in outcomes.items() if outcome == "written" and path.exists()]
    backup = backups.keep_files({path: read_exactly(path) for path in replaced}) if replaced else None
    for path, (kind, text) in layout.texts.items():
        if outcomes[path] == "written":
            files.write_atomic(targets[path], text, sync=path in replaced)
        if outcomes[path] not in ("conflicts", "keptNewer"):
            record.files[folder.key(path)] = file_digest(kind, text)
    for slot, paths in layout.scripts.items():
        # Otherwise the old digest stays, so that a push is refused until someone has merged the two.
        if all(outcomes[path] not in ("conflicts", "keptNewer") for path in paths):
            record.note(slot, snapshot.text(slot))
    record.mod = mod.sample()
    record.write(targets[folder.record_path])
    result = _report(folder, outcomes, layout.warnings)
    return result | ({"replaced": [*map(folder.key, replaced[:_MOST_LISTED])], "backup": backup} if backup else {})


def _report(folder: Folder, outcomes: dict[Path, str], warnings: list[str]) -> dict[str, Any]:
    result: dict[str, Any] = {"folder": folder.path}
    for outcome in ("written", "keptEdited", "keptNewer", "conflicts"):
        paths = [path for path in outcomes if outcomes[path] == outcome]
        result[outcome] = [folder.key(path) for path in paths[:_MOST_LISTED]]
        result |= {f"{outcome}Total": len(paths)} if len(paths) > _MOST_LISTED else {}
    if result["conflicts"]:
        warnings.append(
            "The files under conflicts changed both here and in the mod, and were left alone. See the difference with "
            "tts_preview_push, merge it into them, and push with force."
        )
    if result["keptNewer"]:
        warnings.append("The mod has older versions of the files under keptNewer. To go back to those, pass force.")
    return result | {"unchanged": list(outcomes.values()).count("unchanged"), "warnings": warnings}


def _outcome(folder: Folder, path: Path, kind: Kind, text: str) -> str:
    if not path.exists():
        return "written"
    on_disk, in_mod = file_digest(kind, folder.text(path)), file_digest(kind, text)
    last_synced = folder.record.files.get(folder.key(path))
    if on_disk == in_mod:
        return "unchanged"
    if on_disk == last_synced:
        return "written"
    return "keptEdited" if last_synced in (None, in_mod) else "conflicts"


def _lay_out(snapshot: Snapshot, folder: Folder) -> _Layout:
    layout = _Layout(warnings=[f"Skipped {guid}: several objects have that GUID." for guid in snapshot.ambiguous])
    # By folded path, since most disks ignore letter case.
    claimed: dict[str, str] = {}
    whole = []
    for owner in snapshot.by_guid.values():
        for kind in KINDS:
            slot, text = (owner.guid, kind), owner.text(kind)
            if slot == (GLOBAL, "xml") and not snapshot.has_global_ui:
                layout.warnings.append(
                    "Skipped Global's XML: asking for it would make the editor rewrite its files. Have the user load "
                    "the save again and pull once more, or pull from the save file."
                )
            elif text or slot in folder.object_files:
                own_file, sources = folder.file_for(owner, kind), snapshot.files(slot)
                modules = [source for source in sources if source != ROOT]
                wanted = [] if not all(_may_be_file(source, kind, snapshot) for source in modules) else sources.items()
                places = [(folder.place_for(source, own_file), content) for source, content in wanted]
                mine = {str(path).casefold(): content for path, content in places}
                keyed = ((str(path).casefold(), content) for path, content in places)
                if not places or any(claimed.get(key, mine[key]) != content for key, content in keyed):
                    whole.append(own_file.name)
                    places, mine = [(own_file, normalised(text))], {}
                claimed |= mine
                layout.scripts[slot] = [path for path, _ in places]
                layout.texts.update((path, (kind, content)) for path, content in places)
    if whole:
        why = "has another version of a shared module, or a module whose name cannot be a file's here"
        layout.warnings.append(f"Each of {some(whole)} stays bundled: it {why}.")
    return layout


def _may_be_file(source: str, kind: Kind, snapshot: Snapshot) -> bool:
    """Whether a module can be a file in the folder, and would not then be taken for some object's own."""
    if not is_portable(source) or source.casefold().startswith(NESTED_FOLDER):
        return False
    stem = "" if "/" in source else source.rpartition(".")[0]
    if stem.lower() == "global":
        return bool(snapshot.text((GLOBAL, kind)))
    return (step := Step.of(stem)) is None or not (step.key in snapshot.by_guid or len(step.guid) == 6)

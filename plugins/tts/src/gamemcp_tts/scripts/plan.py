"""Working out what a push or a build would change, before anything is sent or written."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from gamemcp import NextAction, ToolError
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts import checks
from gamemcp_tts.scripts.diffs import script_diff
from gamemcp_tts.scripts.folder import Folder, file_digest
from gamemcp_tts.scripts.lua_bundles import mentions_include
from gamemcp_tts.scripts.mods import Mod
from gamemcp_tts.scripts.names import may_be_label_of
from gamemcp_tts.scripts.parts import AFTER, BEFORE, ROOT, Kind, digest, normalised
from gamemcp_tts.scripts.record import record_key
from gamemcp_tts.scripts.snapshot import Scripted, Slot, Snapshot
from gamemcp_tts.scripts.wanted import Wanted, some

_MAX_DIFF_LINES = 400


@dataclass
class Plan:
    """Attributes:
    names: The name of each object that could be given a script, by key.
    other_mod: Why the source is another mod's, or "".
    """

    before: Snapshot
    names: Mapping[str, str]
    wanted: Wanted
    folder: Folder | None = None
    other_mod: str = ""
    changes: dict[Slot, str] = field(default_factory=dict)
    conflicts: list[Slot] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.warnings += self.wanted.warnings
        files = self.folder.object_files if self.folder else {}
        for slot, text in self.wanted.scripts.items():
            if text == self.before.text(slot) or self.before.unbundled(slot[1], text).files == self.before.files(slot):
                continue
            if slot in files and not files[slot].text.strip() and self.before.files(slot)[ROOT].strip():
                name = files[slot].path.name
                self.warnings.append(f'Skipped {name}, which is empty. To remove a script or UI, give "" in scripts.')
            else:
                self.changes[slot] = text

    def leave_out(self, is_barred: Callable[[Slot], bool], refusal: Callable[[str], ToolError], why: str) -> None:
        """For objects that cannot be changed. That is refused if one was asked for by name, and otherwise said."""
        slots = list(filter(is_barred, self.changes))
        for slot in slots:
            if slot not in self.wanted.followers:
                raise refusal(slot[0])
            del self.changes[slot]
        if slots:
            self.warnings.append(f"Skipped {self.listed(slots)}: {why}.")

    def find_conflicts(self, read: Mapping[Slot, str]) -> None:
        """`read` has the digests that the caller last saw, for scripts of which the folder has no record."""
        for slot in self.changes:
            seen = self.folder.record.seen(slot) if self.folder else []
            file = self.folder.object_files.get(slot) if self.folder else None
            if seen or slot in read:
                if digest(self.before.text(slot)) not in (seen or [read[slot]]):
                    self.conflicts.append(slot)
            elif file and slot[0] != GLOBAL and not may_be_label_of(file.step.label, self.names[slot[0]]):
                self.conflicts.append(slot)
                name = self.names[slot[0]]
                self.warnings.append(f"{file.path.name} has the GUID of an object with another name: {name}.")

    def check_syntax(self) -> None:
        checked = set()
        for slot, text in self.changes.items():
            parts, known = self.before.unbundled(slot[1], text), self.before.files(slot)
            changed = frozenset(item for item in parts.files.items() if known.get(item[0]) != item[1])
            has_includes = any(map(mentions_include, parts.files.values()))
            # A module compiles by itself, so one verdict holds for every bundle. An include depends on its place.
            stands_alone = parts.loader and not has_includes and not {BEFORE, AFTER} & dict(changed).keys()
            if not (stands_alone and changed in checked):
                checks.check(slot[1], text, self.before.text(slot), partial(self._file_name, slot))
            if stands_alone:
                checked.add(changed)

    def refusal(self, outcome: str, holder: str) -> ToolError | None:
        """Why this needs `force`, if it does. `holder` is what has the scripts now, such as "the game"."""
        details = {"conflicts": [*map(self.label, self.conflicts[:50])], "warnings": self.warnings}
        if self.other_mod:
            why = f"this source is not of the mod in {holder}: {self.other_mod}. If it is, pass force."
        elif self.conflicts:
            why = (
                f"{self.listed(self.conflicts)} in {holder} is not what was read, so it has changed or is from another "
                "save. Compare the two and merge them, then pass force."
            )
        else:
            return None
        preview = NextAction("tts_preview_push", "With the same source, shows what would be overwritten.")
        return ToolError(
            "changed_in_game" if self.conflicts else "other_mod",
            f"{outcome}: {why}",
            cause="state",
            next_actions=[preview] if holder == "the game" else [],
            executed=False,
            details=details,
        )

    def merged(self, without: Collection[str] = ()) -> list[Scripted]:
        """Every script and UI that the game has, with the changes made."""
        objects = {item.guid: item for item in self.before.objects if item.guid not in without}
        for (guid, kind), text in self.changes.items():
            objects[guid] = (objects.get(guid) or Scripted(guid, self.names[guid])).with_text(kind, text)
        return list(objects.values())

    def originals(self) -> list[Scripted]:
        """What undoes the changes. An object that gets its first script is listed empty, or it would keep it."""
        bare = {guid for guid, _ in self.changes} - {item.guid for item in self.before.objects}
        return [*self.before.objects, *(Scripted(guid, self.names[guid]) for guid in sorted(bare))]

    def label(self, slot: Slot) -> dict[str, Any]:
        return {"guid": slot[0], "name": self.names[slot[0]], "kind": slot[1]}

    def listed(self, slots: list[Slot]) -> str:
        return some(f"the {kind} of {self.names[key]} ({key})" for key, kind in slots)

    def diffs(self, label: Callable[[Slot], dict[str, Any]]) -> list[dict[str, Any]]:
        """A change to a shared module is shown once, with how many more scripts get it."""
        shown: dict[str, dict[str, Any]] = {}
        for slot, text in self.changes.items():
            diff = script_diff(slot[1], record_key(slot), self.before.text(slot), text, _MAX_DIFF_LINES)
            if diff in shown:
                shown[diff].setdefault("alsoIn", []).append(slot[0])
            else:
                shown[diff] = label(slot) | {"diff": diff}
        return list(shown.values())

    def record(self, mod: Mod) -> None:
        """Note in the folder's record that the changes were made. The caller writes it."""
        assert self.folder is not None
        folder, record = self.folder, self.folder.record
        if self.other_mod:
            record.scripts, record.earlier = {}, {}
        in_step: dict[Path, Kind] = {}
        for slot, file in folder.object_files.items():
            if slot[0] not in self.names or (slot in self.wanted.scripts) != (slot in self.changes):
                continue
            if slot in self.changes and not record.seen(slot):
                record.note(slot, self.before.text(slot))
            record.note(slot, self.after(slot))
            sources = self.before.unbundled(slot[1], self.after(slot)).files
            for source in [ROOT] if file.text == normalised(self.after(slot)) else sources:
                if path := folder.find(source, file.path):
                    in_step[path] = slot[1]
        record.files |= {folder.key(path): file_digest(kind, folder.text(path)) for path, kind in in_step.items()}
        now = Mod.of(mod.name, mod.guids, self.after((GLOBAL, "lua")), self.after((GLOBAL, "xml")))
        record.mod = now.sample()

    def after(self, slot: Slot) -> str:
        return self.changes.get(slot, self.before.text(slot))

    def _file_name(self, slot: Slot, source: str) -> str:
        file = self.folder.object_files.get(slot) if self.folder else None
        if self.folder and (path := self.folder.find(source, file.path if file else None)):
            return self.folder.key(path)
        return source or f"{self.names[slot[0]]}.{record_key(slot)}"

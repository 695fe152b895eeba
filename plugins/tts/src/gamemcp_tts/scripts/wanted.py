"""The scripts that a caller wants, from a folder or from edits, bundled as the game's own copies are."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial

from gamemcp import ToolError
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts.bundles import bundle, comparable, unbundle
from gamemcp_tts.scripts.folder import Folder, ObjectFile
from gamemcp_tts.scripts.parts import AFTER, BEFORE, KINDS, ROOT, Kind, Reader, normalised
from gamemcp_tts.scripts.snapshot import Slot, Snapshot
from gamemcp_tts.scripts.source import EVERY_SCRIPT, Edit, Replacement

_NOT_SHARED = (ROOT, BEFORE, AFTER)

# Gives the keys of the objects that a caller's `guid` means, for one kind of script.
Resolver = Callable[[str, Kind], list[str]]


@dataclass
class Wanted:
    """Attributes:
    scripts: The bundled text of each script that may differ from the present one.
    followers: Those of them that were not asked for by name, and so may be left out with a warning.
    modules: The versions that each changed module had.
    """

    scripts: dict[Slot, str] = field(default_factory=dict)
    followers: set[Slot] = field(default_factory=set)
    modules: dict[tuple[Kind, str], set[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def from_folder(folder: Folder, snapshot: Snapshot, existing: Collection[str], *, nested: bool) -> Wanted:
    """`existing` has the keys of all objects that could be given a script."""
    folder.refuse_duplicates(existing)
    wanted, lacking = Wanted(), set[str]()
    updates: dict[tuple[Kind, str, str], str] = {}

    def read(path: str, file: ObjectFile, known: dict[str, str]) -> str | None:
        if (text := folder.read(path, file.path)) is None and path in known and path not in _NOT_SHARED:
            lacking.add(path)
        return known.get(path) if text is None else text

    chosen = {slot: file for slot, file in folder.object_files.items() if nested or not file.is_nested}
    for slot, file in chosen.items():
        kind, old = slot[1], snapshot.text(slot)
        if slot[0] not in existing or file.text == normalised(old):
            continue
        known = snapshot.files(slot)
        reader: Reader = partial(read, file=file, known=known)
        now = {path: file.text if path == ROOT else reader(path) or "" for path in known}
        if not (changed := [path for path in known if not _same(kind, now[path], known[path])]):
            continue
        try:
            wanted.scripts[slot] = bundle(kind, file.text, reader, old)
        except ToolError as error:
            raise ToolError(error.code, f"{folder.key(file.path)}: {error.message}", executed=False) from None
        if all(path not in _NOT_SHARED for path in changed):
            wanted.followers.add(slot)
        # A file that is itself a whole bundle has modules of its own.
        if ROOT not in changed or len(unbundle(kind, file.text).files) == 1:
            updates |= {(kind, path, known[path]): now[path] for path in changed if path not in _NOT_SHARED}
    _pass_on(updates, wanted, snapshot, skip=folder.object_files, read=lambda kind, path: folder.read(path))
    if absent := [file for slot, file in chosen.items() if slot[0] not in existing and file.path not in folder.used]:
        where = "the save" if nested else "the table (for what is inside bags and decks, use tts_save_build)"
        listed = some(folder.key(file.path) for file in absent)
        wanted.warnings.append(f"Skipped {listed}: there is no object with that GUID in {where}.")
    if lacking:
        wanted.warnings.append(f"The folder lacks {some(sorted(lacking))}, so the bundled copy stays as it is.")
    return wanted


def from_arguments(scripts: list[Replacement], edits: list[Edit], snapshot: Snapshot, resolve: Resolver) -> Wanted:
    """Modules come from the present bundles, the same object's first."""
    sources: dict[Slot, dict[str, str]] = {}
    for script in scripts:
        for kind, text in zip(KINDS, (script.lua, script.xml), strict=True):
            for slot in [(key, kind) for key in resolve(script.guid, kind)] if text is not None else ():
                if slot in sources:
                    raise ToolError("invalid_argument", f"scripts gives the {kind} of {script.guid} twice. Give one.")
                sources[slot] = snapshot.files(slot) | {ROOT: normalised(text or "")}
    replaced, asked = set(sources), set(sources)
    # Each edit reaches every copy of its module at once, so that the next edit finds them alike.
    wanted = Wanted()
    for edit in edits:
        versions: dict[tuple[str, str], str] = {}
        for slot, path in _targets(edit, snapshot, sources, resolve):
            files = sources.setdefault(slot, dict(snapshot.files(slot)))
            old, files[path] = files[path], files[path].replace(normalised(edit.old) or edit.old, normalised(edit.new))
            if path not in _NOT_SHARED:
                versions[path, old] = files[path]
                wanted.modules.setdefault((edit.kind, path), set()).add(old)
            if edit.guid != EVERY_SCRIPT and (edit.guid != GLOBAL or slot[0] == GLOBAL):
                asked.add(slot)
        for slot in (slot for slot in snapshot.slots() if slot[1] == edit.kind) if versions else ():
            for (path, old), new in versions.items():
                if (sources.get(slot) or snapshot.files(slot)).get(path) == old:
                    sources.setdefault(slot, dict(snapshot.files(slot)))[path] = new

    def read(path: str, kind: Kind, own: dict[str, str]) -> str | None:
        if path in own or path in _NOT_SHARED:
            return own.get(path)
        others = (sources.get(slot) or snapshot.files(slot) for slot in snapshot.slots() if slot[1] == kind)
        return next((files[path] for files in others if path in files), None)

    for slot, own in sources.items():
        # A whole new script that needs no module does not go into the old one's bundle.
        old = "" if slot in replaced and "require" not in own[ROOT] else snapshot.text(slot)
        wanted.scripts[slot] = bundle(slot[1], own[ROOT], partial(read, kind=slot[1], own=own), old)
    wanted.followers = sources.keys() - asked
    _warn_of_other_versions(wanted, snapshot)
    return wanted


def some(names: Iterable[str], shown: int = 10) -> str:
    listed = list(names)
    return ", ".join(listed[:shown]) + (f" and {len(listed) - shown} more" if len(listed) > shown else "")


def _same(kind: Kind, first: str, second: str) -> bool:
    return first == second or comparable(kind, first) == comparable(kind, second)


def _pass_on(
    updates: dict[tuple[Kind, str, str], str],
    wanted: Wanted,
    snapshot: Snapshot,
    skip: Collection[Slot],
    read: Callable[[Kind, str], str | None],
) -> None:
    """Give changed modules to the scripts that bundle them but have no file in the folder."""
    for kind, path, old in updates:
        wanted.modules.setdefault((kind, path), set()).add(old)
    for slot in (slot for slot in snapshot.slots() if slot not in skip) if updates else ():
        kind, known = slot[1], snapshot.files(slot)
        files = {path: updates.get((kind, path, text), text) for path, text in known.items()}
        if files != known:
            reader = partial(
                lambda path, own, kind: own[path] if path in own else read(kind, path), own=files, kind=kind
            )
            wanted.scripts[slot] = bundle(kind, files[ROOT], reader, snapshot.text(slot))
            wanted.followers.add(slot)
    _warn_of_other_versions(wanted, snapshot)


def _warn_of_other_versions(wanted: Wanted, snapshot: Snapshot) -> None:
    keepers = defaultdict(list)
    for slot in snapshot.slots() if wanted.modules else ():
        for (kind, path), versions in wanted.modules.items():
            text = snapshot.files(slot).get(path) if kind == slot[1] else None
            if text is not None and text not in versions and slot not in wanted.scripts:
                keepers[path].append(f"{snapshot.by_guid[slot[0]].name} ({slot[0]})")
    wanted.warnings += [
        f"Another version of {path} stays as it is in {some(names)}." for path, names in keepers.items()
    ]


def _targets(
    edit: Edit, snapshot: Snapshot, sources: dict[Slot, dict[str, str]], resolve: Resolver
) -> list[tuple[Slot, str]]:
    """Each script that the edit is for, and the one file of it that holds the old text."""
    old = normalised(edit.old) or edit.old

    def counts(slot: Slot) -> dict[str, int]:
        files = sources.get(slot) or snapshot.files(slot)
        return {path: text.count(old) for path, text in files.items() if edit.module in (None, path) and old in text}

    everywhere = [slot for slot in snapshot.slots() if slot[1] == edit.kind]
    if edit.guid == EVERY_SCRIPT:
        slots = [slot for slot in everywhere if counts(slot)]
    elif edit.guid == GLOBAL and edit.module and edit.module not in snapshot.files((GLOBAL, edit.kind)):
        slots = [slot for slot in everywhere if counts(slot)][:1]
    else:
        slots = [(key, edit.kind) for key in resolve(edit.guid, edit.kind)]
    found = {slot: counts(slot) for slot in slots}
    for key, total in [(slot[0], sum(paths.values())) for slot, paths in found.items()] or [("any object", 0)]:
        if total != 1:
            if not total and slots and (key, edit.kind) not in sources:
                snapshot.require(key)
            advice = "Include more of the lines around it." if total else "Search for it, and give its guid or module."
            message = (
                f"{old[:80]!r} occurs {total} times in the {edit.module or edit.kind} of {key}, not once. {advice}"
            )
            raise ToolError("edit_does_not_apply", message, executed=False)
    return [(slot, path) for slot, paths in found.items() for path in paths]

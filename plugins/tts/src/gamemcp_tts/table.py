"""The loaded game as a whole: which mod it is, what its save lacks, and keeping a copy of it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gamemcp import Host, ToolError
from gamemcp_tts.backups import Backups
from gamemcp_tts.link.wire import GLOBAL, Message
from gamemcp_tts.saves import comparing
from gamemcp_tts.saves.save import Save
from gamemcp_tts.scripts.mods import Mod
from gamemcp_tts.scripts.snapshot import Scripted, Snapshot
from gamemcp_tts.session import Session

COPY_SECONDS = 90.0


@dataclass
class Loaded:
    """What is loaded in the game.

    Attributes:
        census: The GUID, name and type of each object on the table.
        save: The file that a reload goes back to, if it can be read.
    """

    scripts: Snapshot
    census: list[Message]
    save: Save | None
    mod: Mod


@dataclass
class Copy:
    """Every object as a save holds it, Global's saved state, and what else the table has.

    Attributes:
        fixtures: Snap points, notes and so on, as the game's Lua gives them.
        failed: What the game would not give.
        unreadable: How many objects it would not give.
    """

    objects: list[Message]
    state: str
    fixtures: Message
    failed: list[str]
    unreadable: int

    def as_save(self) -> Save:
        return Save({"ObjectStates": self.objects})


class Table:
    def __init__(self, session: Session, host: Host[Any], read_save: Callable[[Path], Save], backups: Backups) -> None:
        self._session = session
        self._in_thread = host.in_thread
        self._read_save = read_save
        self._backups = backups

    async def loaded(self, *, fetch: bool = False) -> Loaded:
        """With `fetch` the scripts are asked for even if that makes an editor rewrite its files."""
        census = await self._session.ask("scripting.census")
        scripts = await (self._session.scripts.fetch() if fetch else self._session.scripts.current())

        def describe() -> Loaded:
            try:
                save = self._read_save(Path(scripts.save_path))
            except ToolError:
                save = None
            return Loaded(scripts, census, save, mod_of(save, scripts, [item["guid"] for item in census]))

        return await self._in_thread(describe)

    async def copy(self, *, asks_scripts: bool = True) -> Copy:
        """With `asks_scripts`, each script's onSave is called, as the game does every ten seconds."""
        got = await self._session.ask("keeping.copy_table", COPY_SECONDS, asks_scripts=asks_scripts)
        unreadable = got.get("unreadable", {}).get("count", 0)
        return Copy(_with_states(got), got.get("state") or "", got["fixtures"] or {}, got["failed"], unreadable)

    async def unsaved(self, loaded: Loaded, copy: Copy) -> list[Message]:
        """Objects, at any depth, that a reload removes. Without the save, only those that we heard being made."""

        def compare() -> list[Message]:
            now = copy.as_save()
            if loaded.save is None:
                added = [node for node in now.nodes if node.guid in self._session.scripts.created]
            else:
                added = comparing.match(loaded.save, now).added
            # The game makes hand zones for a save that has none.
            outermost = comparing.outermost([node for node in added if node.text("Name") != "HandTrigger"])
            return [node.placed() | ({"holding": held} if held else {}) for node, held in outermost.items()]

        return await self._in_thread(compare)

    async def keep(self, loaded: Loaded, copy: Copy, scripts: list[Scripted]) -> Path:
        """The loaded save's own settings go in too, which makes the backup a save that the game can load."""
        root = loaded.save.root.data if loaded.save else {}
        own = loaded.scripts.by_guid[GLOBAL]
        as_save = {"LuaScript": own.lua, "LuaScriptState": copy.state, "XmlUI": own.xml, "ObjectStates": copy.objects}
        content = root | as_save | _identity(loaded, scripts) | {"fixtures": copy.fixtures}
        return await self._in_thread(self._backups.keep, "table", content)

    async def keep_now(self) -> Path:
        loaded = await self.loaded()
        return await self.keep(loaded, await self.copy(), loaded.scripts.objects)

    async def keep_objects(self, guids: list[str]) -> Path:
        objects = _with_states(await self._session.ask("keeping.copy_objects", guids=guids))
        content = {"savePath": self._session.save_path, "ObjectStates": objects}
        return await self._in_thread(self._backups.keep, "objects", content)

    async def keep_scripts(self, loaded: Loaded, scripts: list[Scripted]) -> Path:
        guids = [item.guid for item in scripts if item.guid != GLOBAL]
        objects = _with_states(await self._session.ask("keeping.copy_objects", guids=guids))
        content = _identity(loaded, scripts) | {"ObjectStates": objects}
        return await self._in_thread(self._backups.keep, "scripts", content)


def mod_of(save: Save | None, scripts: Snapshot, on_table: list[str]) -> Mod:
    own = scripts.by_guid[GLOBAL]
    name, guids = (save.root.text("SaveName"), save.guids) if save else ("", [])
    return Mod.of(name, [*on_table, *guids], own.lua, own.xml)


def backup_differences(backup: Message, loaded: Loaded) -> str:
    """Why a backup is another mod's, or ""."""
    try:
        return Mod.model_validate(backup["mod"]).differences(loaded.mod)
    except (KeyError, ValidationError):
        # Version 1 has only the save's path to go by, besides the scripts.
        scripts = Snapshot.of(backup)
        own = scripts.by_guid[GLOBAL]
        mod = Mod.of(scripts.save_path, scripts.by_guid.keys() - {GLOBAL}, own.lua, own.xml)
        return mod.differences(loaded.mod.model_copy(update={"name": loaded.scripts.save_path}))


def _identity(loaded: Loaded, scripts: list[Scripted]) -> Message:
    return {
        "savePath": loaded.scripts.save_path,
        "mod": loaded.mod.sample().model_dump(),
        "scriptStates": [item.as_state() for item in scripts],
    }


def _with_states(answer: Message) -> list[Message]:
    return [one["data"] | ({"LuaScriptState": one["state"]} if "state" in one else {}) for one in answer["objects"]]

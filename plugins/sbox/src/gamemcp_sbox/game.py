"""s&box as a game. What does the work is imported on first use."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from gamemcp import Capability, Check, Context, Game, Setup, Tool, ToolError
from gamemcp_sbox.settings import SboxSettings

if TYPE_CHECKING:
    from gamemcp_sbox.analysis.catalogue import Catalogue
    from gamemcp_sbox.editor.connection import Editor
    from gamemcp_sbox.editor.mirror import Mirror
    from gamemcp_sbox.queries import Query
    from gamemcp_sbox.saved.store import Store

HEALTH_SECONDS = 6.0
# The core allows three for a refresh.
_REFRESH_SECONDS = 2.5
_POLL_INTERVAL = 0.5
# Each search for an editor starts a program.
_SEARCH_INTERVAL = 3.0

GUIDE = """\
# s&box

1. `get_scene_summary` shows what the open scene holds. Every result names its `source` and `scene`: check that it is
   the scene you mean. In play mode it is the running one, and `scene.playing` is true.
2. `find_game_objects` and `find_game_objects_in_radius` give ids. Pass an id to `get_game_object_details` and
   `get_component_properties`: names are often shared.
3. After saving C#, call `sbox_verify_edit`. It waits for the build, and with `playSeconds` also plays.
4. To edit, play or take screenshots, search `games_tool_names` for the editor's own tools. They are named
   `sbox_editor_<name>`. Changes need the grant `sbox.write`; commands, packages and code need `sbox.unsafe`.
5. After a change, read the object again. After a timeout, look before you repeat: the call may have run.

If several editors or games run, pass `instance` to any live tool. `games_status` lists them.

With no editor, pass `scene` (a path, or a name in the project) to any scene tool. That reads the file as last saved.
Before renaming or deleting, ask `sbox_find_usages`; afterwards, `sbox_check_references`. `sbox_diff_scenes` compares
with a git revision, and `sbox_merge_scenes` settles a merge conflict. These four read saved files too.

Units are inches and degrees; +x is forward, +y left and +z up. A null field is one that the source cannot know.
`enabled` is an object's own flag, and `active` takes its ancestors into account.
"""


class Sbox(Game):
    def __init__(self, settings: SboxSettings, tools: Sequence[Tool]) -> None:
        super().__init__(
            "sbox",
            name="s&box",
            description="Query and edit the scene open in the s&box editor; check, search and merge saved projects.",
            tools=tools,
            main_loop=6,
            capabilities=[
                Capability("write", "Change scenes and assets, write merged scenes, and start or stop play mode."),
                Capability("unsafe", "Run console commands, install packages and write code, with your full rights."),
            ],
            aliases=["s&box"],
            guide=GUIDE,
        )
        self.settings = settings
        self._next_poll = 0.0

    @cached_property
    def editor(self) -> Editor:
        from gamemcp_sbox.editor.connection import Editor

        return Editor(self, self.settings)

    @cached_property
    def saved(self) -> Store:
        from gamemcp_sbox.saved.store import Store

        return Store(self.settings.project, self.find_engine)

    @cached_property
    def catalogue(self) -> Catalogue:
        from gamemcp_sbox.analysis.catalogue import Catalogue

        return Catalogue()

    @cached_property
    def _mirror(self) -> Mirror:
        from gamemcp_sbox.editor.mirror import Mirror

        return Mirror(self, self.editor)

    @asynccontextmanager
    async def query(self, ctx: Context[Any], scene: str | None, instance: int | str | None) -> AsyncIterator[Query]:
        """The saved file if one is named, and else the editor. One never stands in for the other."""
        from gamemcp_sbox.queries import Query
        from gamemcp_sbox.saved.store import FileSource

        if scene and instance:
            raise ToolError("invalid_argument", "Give scene for a saved file, or instance for a running one, not both.")
        if scene:
            file = FileSource(ctx, self.saved, scene)
            yield Query(self.host, file, await file.read_scene())
            return
        try:
            async with self.editor.visit(ctx.tool_name, instance) as source:
                yield Query(self.host, source, await source.read_scene())
        except ToolError as error:
            if error.code in ("not_connected", "no_scene"):
                error.details |= await self.show()
            raise

    def find_engine(self) -> Path | None:
        from gamemcp_sbox.engine import find_engine

        return find_engine(self.settings.cli, self.host.steam_dir)

    def in_use(self) -> bool:
        return bool(self.settings.project or self.settings.cli or self.settings.url or self.find_engine())

    async def show(self) -> dict[str, Any]:
        from gamemcp_sbox.saved import project

        with suppress(ToolError):
            folder = project.project_folder(self.settings.project)
            return {"savedScenes": await self.host.in_thread(project.scene_names, folder)}
        return {}

    async def status(self) -> Mapping[str, Any]:
        editor = self.editor
        about: dict[str, Any]
        try:
            with anyio.fail_after(HEALTH_SECONDS):
                source = await editor.reach(look_again=True)
                with suppress(ToolError):
                    await self._mirror.refresh(source.link)
        except (ToolError, TimeoutError) as error:
            timed_out = not isinstance(error, ToolError) or error.code == "timeout"
            about = {"status": "unresponsive" if timed_out else "disconnected", "detail": str(error) or "No answer."}
        else:
            about = {"status": "connected", **source.link.address, **source.provenance(source.info)}
            about["editorTools"] = self._mirror.count
        return about | {"instances": [vars(instance) for instance in editor.instances]}

    async def connect(self, ctx: Context[Any]) -> Any:
        source = await self.editor.reach(ctx.tool_name, look_again=True)
        await self._mirror.refresh(source.link)
        return {"connected": True, **source.link.address, **source.provenance(source.info)}

    async def refresh_tools(self) -> None:
        with anyio.move_on_after(_REFRESH_SECONDS), suppress(ToolError):
            await self._mirror.refresh()

    async def forward(self, name: str) -> Tool | None:
        from gamemcp_sbox.editor.mirror import PREFIX

        return self._mirror.stand_in(name) if name.startswith(PREFIX) else None

    async def poll_events(self) -> None:
        if anyio.current_time() < self._next_poll:
            return
        self._next_poll = anyio.current_time() + _POLL_INTERVAL
        with anyio.move_on_after(_REFRESH_SECONDS):
            try:
                await self.editor.poll_consoles()
            except ToolError:
                self._next_poll = anyio.current_time() + _SEARCH_INTERVAL

    async def setup(self, user: Setup) -> None:
        from gamemcp_sbox.installation import checked_project, install

        found = None if self.settings.project else await self._open_project()
        if found and not user.confirm(f"The editor has {found} open. Install the library there?"):
            found = None
        folder = checked_project(self.settings.project or found)
        install(folder, user)
        if found:
            user.save("sbox.project", str(folder))

    async def _open_project(self) -> Path | None:
        """The project of the one editor that is running."""
        try:
            editors = [instance for instance in await self.editor.list_instances() if instance.kind == "editor"]
        except ToolError:
            return None
        if len(editors) > 1:
            message = (
                f"Several editors are running: {', '.join(map(str, editors))}. "
                'Choose with: gamemcp setup sbox --set sbox.project="FOLDER"'
            )
            raise ToolError("ambiguous_instance", message, cause="config")
        return editors[0].folder if editors else None

    async def doctor(self) -> Sequence[Check]:
        from gamemcp_sbox.doctor import editor_checks, installation_checks

        installed = await self.host.in_thread(installation_checks, self.settings, self.host.steam_dir)
        return [*installed, *await editor_checks(self.editor)]

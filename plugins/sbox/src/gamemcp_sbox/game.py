"""s&box as a game. What does the work is imported on first use."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import anyio

from gamemcp import Capability, Check, Context, Game, Setup, Tool, ToolError
from gamemcp_sbox.settings import SboxSettings

if TYPE_CHECKING:
    from gamemcp_sbox.editor.connection import Editor
    from gamemcp_sbox.editor.mirror import Mirror
    from gamemcp_sbox.queries import Query
    from gamemcp_sbox.saved.store import Store

HEALTH_SECONDS = 6.0
# The core allows three for a refresh.
_REFRESH_SECONDS = 2.5
_POLL_INTERVAL = 0.5

GUIDE = """\
# s&box

1. `get_scene_summary` shows what the open scene holds. Every result names its `source` and `scene`: check that it is
   the scene you mean. In play mode it is the running one, and `scene.playing` is true.
2. `find_game_objects` and `find_game_objects_in_radius` give ids. Pass an id to `get_game_object_details` and
   `get_component_properties`: names are often shared.
3. To edit, play, take screenshots or read compile errors, search `games_tool_names` for the editor's own tools. They
   are named `sbox_editor_<name>`. Changes need the grant `sbox.write`; commands, packages and code need `sbox.unsafe`.
4. After a change, read the object again. After a timeout, look before you repeat: the editor may still run the call.

With no editor, pass `scene` (a path, or a name in the project) to any scene tool. That reads the file as last saved.
`sbox_diff_scenes` and `sbox_check_references` read saved files too.

Units are inches and degrees; +x is forward, +y left and +z up. A null field is one that the source cannot know.
`enabled` is an object's own flag, and `active` takes its ancestors into account.
"""


class Sbox(Game):
    def __init__(self, settings: SboxSettings, tools: Sequence[Tool]) -> None:
        super().__init__(
            "sbox",
            name="s&box",
            description="Query and edit the scene that is open in the s&box editor, or read saved scenes.",
            tools=tools,
            capabilities=[
                Capability("write", "Change scenes and assets in the editor, and start or stop play mode."),
                Capability("unsafe", "Run console commands, install packages and write code, with your full rights."),
            ],
            aliases=["s&box"],
            guide=GUIDE,
        )
        self.settings = settings
        self._cleanup = AsyncExitStack()
        self._next_poll = 0.0

    @cached_property
    def editor(self) -> Editor:
        from gamemcp_sbox.editor.connection import Editor

        editor = Editor(self.host, self.events)
        self._cleanup.push_async_callback(editor.close)
        return editor

    @cached_property
    def saved(self) -> Store:
        from gamemcp_sbox.saved.store import Store

        return Store(self.settings.project)

    @cached_property
    def _mirror(self) -> Mirror:
        from gamemcp_sbox.editor.mirror import Mirror

        return Mirror(self, self.editor)

    @asynccontextmanager
    async def query(self, ctx: Context[Any], scene: str | None) -> AsyncIterator[Query]:
        """The saved file if one is named, and else the editor. One never stands in for the other."""
        from gamemcp_sbox.queries import Query
        from gamemcp_sbox.saved.store import FileSource

        if scene:
            file = FileSource(ctx, self.saved, scene)
            yield Query(self.host, file, await file.read_scene())
            return
        try:
            async with self.editor.visit(ctx.tool_name) as source:
                yield Query(self.host, source, await source.read_scene())
        except ToolError as error:
            if error.code in ("not_connected", "no_scene"):
                error.details |= await self.show()
            raise

    async def close(self) -> None:
        await self._cleanup.aclose()

    async def show(self) -> dict[str, Any]:
        from gamemcp_sbox.saved import project

        with suppress(ToolError):
            folder = project.project_folder(self.settings.project)
            return {"savedScenes": await self.host.in_thread(project.scene_names, folder)}
        return {}

    async def status(self) -> Mapping[str, Any]:
        editor = self.editor
        try:
            with anyio.fail_after(HEALTH_SECONDS):
                source = await editor.reach(look_again=True)
                with suppress(ToolError):
                    await self._mirror.refresh(source.link)
        except (ToolError, TimeoutError) as error:
            timed_out = not isinstance(error, ToolError) or error.code == "timeout"
            return {"status": "unresponsive" if timed_out else "disconnected", "detail": str(error) or "No answer."}
        about = {"url": source.link.url, **source.provenance(source.info), "editorTools": self._mirror.count}
        return {"status": "connected", **about}

    async def connect(self, ctx: Context[Any]) -> Any:
        source = await self.editor.reach(ctx.tool_name, look_again=True)
        await self._mirror.refresh(source.link)
        return {"connected": True, "url": source.link.url, **source.provenance(source.info)}

    async def refresh_tools(self) -> None:
        with anyio.move_on_after(_REFRESH_SECONDS), suppress(ToolError):
            await self._mirror.refresh()

    async def forward(self, name: str) -> Tool | None:
        from gamemcp_sbox.editor.mirror import PREFIX

        return self._mirror.stand_in(name) if name.startswith(PREFIX) and not self._mirror.is_current else None

    async def poll_events(self) -> None:
        if anyio.current_time() < self._next_poll:
            return
        self._next_poll = anyio.current_time() + _POLL_INTERVAL
        with anyio.move_on_after(_REFRESH_SECONDS), suppress(ToolError):
            async with self.editor.visit():
                pass

    async def setup(self, user: Setup) -> None:
        from gamemcp_sbox.installation import checked_project, install

        found = None if self.settings.project else await self._open_project()
        if found and not user.confirm(f"The editor has {found} open. Install the library there?"):
            found = None
        folder = checked_project(self.settings.project or found)
        install(folder, user)
        if found:
            user.save("sbox.project", str(folder))

    async def _open_project(self) -> str | None:
        from gamemcp_sbox.editor.link import reading_reply

        with anyio.move_on_after(HEALTH_SECONDS), suppress(ToolError), reading_reply():
            reply = await (await self.editor.reach()).link.call("editor_status")
            root = reply.json()["Paths"]["ProjectRoot"]
            return root if isinstance(root, str) else None
        return None

    async def doctor(self) -> Sequence[Check]:
        from gamemcp_sbox.doctor import editor_checks, project_checks

        return [*await self.host.in_thread(project_checks, self.settings.project), *await editor_checks(self.editor)]

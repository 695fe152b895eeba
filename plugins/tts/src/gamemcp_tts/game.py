"""Tabletop Simulator as the core sees it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from gamemcp import Capability, Check, Context, Game, NextAction, Setup, Tool, ToolError
from gamemcp_tts import saves
from gamemcp_tts.guide import GUIDE
from gamemcp_tts.link.wire import ROUTE_TAG, Message
from gamemcp_tts.settings import TtsSettings

if TYPE_CHECKING:
    from gamemcp_tts.console import Console
    from gamemcp_tts.link.bridge import TtsBridge
    from gamemcp_tts.scripts.live import LiveScripts

START_SECONDS = 30.0
STOP_SECONDS = 20.0
_LOAD_A_SAVE = "The game answers only once a save is loaded: ask the user to load one, then call tts_status."
_CAPABILITIES = (
    Capability("unsafe", "Run any Lua in the game, and give objects scripts or UI."),
    Capability("write", "Change the table, push scripts with Save & Play, and pull them to any folder."),
)


class Tabletop(Game):
    """The link, the console and the scripts, each loaded on first use; and starting and stopping the game."""

    def __init__(self, settings: TtsSettings, tools: Iterable[Tool]) -> None:
        self.settings = settings
        self._save_path = ""
        super().__init__(
            "tts",
            name="Tabletop Simulator",
            description="Inspect and change the table, run Lua, edit and reload scripts, and read saves.",
            tools=tools,
            main_loop=5,
            keep_names=True,
            capabilities=_CAPABILITIES,
            aliases=["tabletop", "tabletop-simulator"],
            guide=GUIDE,
        )

    @cached_property
    def bridge(self) -> TtsBridge:
        from gamemcp_tts.link.bridge import TtsBridge

        self.add_bridge(bridge := TtsBridge(self.settings, self._hear))
        return bridge

    @cached_property
    def scripts(self) -> LiveScripts:
        from gamemcp_tts.scripts.live import LiveScripts

        return LiveScripts(self)

    @cached_property
    def console(self) -> Console:
        from gamemcp_tts.console import Console

        return Console(self.events, self.scripts.describe_error)

    @cached_property
    def turn(self) -> anyio.Lock:
        """Held while the caller's Lua is on its way."""
        return anyio.Lock(fast_acquire=True)

    async def ask(self, operation: str, /, **arguments: Any) -> Any:
        """Call one of the functions in our Lua files."""
        from gamemcp_tts import lua
        from gamemcp_tts.running import operate

        return await operate(self, lua.operation(operation, arguments))

    def path(self, given: str) -> Path:
        """A path to read. A relative one is in the workspace."""
        try:
            return (self.host.workspace / Path(given).expanduser()).resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise ToolError("invalid_path", f"{given[:200]!r} is not a usable path: {error}.") from None

    @property
    def data_dir(self) -> Path:
        """The folder that holds `Saves` and `Mods`."""
        seen = next((folder.parent for folder in Path(self._save_path).parents if folder.name == "Saves"), None)
        return self.settings.data_dir or seen or saves.usual_data_dir()

    def _hear(self, message: Message, fetched: bool) -> None:
        self.scripts.note(message, fetched=fetched)
        self._save_path = self.scripts.latest.save_path if self.scripts.latest else ""
        if not fetched:
            self.console.hear(message)

    async def status(self) -> dict[str, Any]:
        problem = None
        try:
            await self.bridge.check()
        except ToolError as error:
            problem = error
        route = self.bridge.route
        status: dict[str, Any] = {
            "status": "disconnected" if problem else "connected",
            "connected": problem is None,
            "gatewayAnswers": route.role in ("client", "host"),
            "gameAnswers": problem is None,
        }
        if route.role is not None:
            status |= {"mode": "direct" if route.role == "direct" else "gateway", "routeTag": ROUTE_TAG}
            status["holdsEditorPort"] = route.role != "client"
        if route.gateway is not None:
            status["otherClients"] = [client.id for client in route.gateway.hub.clients[1:]]
        if problem is not None:
            detail = problem.message.partition(" The call ")[0]
            if problem.code == "timeout":
                detail = "The game is open but silent: it has no save loaded, is loading, or is stuck in a script."
            status |= {"code": problem.code, "detail": detail}
        elif self._save_path:
            status["savePath"] = self._save_path
        return status

    async def poll_events(self) -> None:
        # The game's messages are lost unless someone listens, but one try per link is enough.
        if self.bridge.state == "disconnected" and self.bridge.last_error is None:
            with contextlib.suppress(ToolError):
                await self.bridge.connect()

    async def connect(self, ctx: Context[Any]) -> Any:
        self.bridge.route.released = False
        await self.bridge.check()
        return await self.status()

    async def start(self, ctx: Context[Any], timeout: float | None = None) -> Any:
        from gamemcp_tts import installation

        if (status := await self.status())["connected"]:
            return status | {"alreadyRunning": True}
        folder = await self.host.in_thread(installation.find_folder, self.host.steam_dir)
        already_running = bool(await self.host.in_thread(installation.running, folder))
        if not already_running:
            await self.host.in_thread(installation.launch)
        running = already_running
        with anyio.move_on_after(timeout or START_SECONDS):
            # It opens at its menu, so an answer is only worth waiting for if the caller asked and we can hear it.
            while not running or (timeout is not None and "mode" in status and not status["connected"]):
                await anyio.sleep(0.25)
                running = running or bool(await self.host.in_thread(installation.running, folder))
                status = await self.status()
        if not status["connected"]:
            detail = _LOAD_A_SAVE if running else "Steam was asked to start the game, which has not appeared yet."
            if "mode" not in status:
                # Without the editor port, loading a save will not help.
                detail = status["detail"]
            status |= {"status": "running" if running else "starting", "detail": detail}
        return status | {"alreadyRunning": already_running}

    async def stop(self, ctx: Context[Any]) -> Any:
        return await self._end(force=False)

    async def kill(self, ctx: Context[Any]) -> Any:
        return await self._end(force=True)

    async def _end(self, *, force: bool) -> Mapping[str, Any]:
        from gamemcp_tts import installation

        folder = await self.host.in_thread(installation.find_folder, self.host.steam_dir)
        found = await self.host.in_thread(installation.running, folder)
        for process in found:
            await self.host.in_thread(process.kill if force else process.terminate)
        if not all([await process.wait(STOP_SECONDS) for process in found]):
            actions = [NextAction("games_kill", "End it by force, losing what is unsaved.", {"gameId": self.id})]
            message = f"Tabletop Simulator is still running after {STOP_SECONDS:g} s. It may be asking the user."
            raise ToolError("stop_failed", message, cause="game", next_actions=[] if force else actions)
        return {"status": "stopped", "wasRunning": bool(found)}

    async def setup(self, user: Setup) -> None:
        user.say("Nothing needs installing in Tabletop Simulator: start it and load a save.")
        user.say("To keep an editor connected too, use one that can join a gateway, such as TTS Tools for VS Code.")
        atom_sources = Path.home() / "Documents" / "Tabletop Simulator"
        is_new = atom_sources.is_dir() and str(atom_sources) not in self.settings.include_paths
        if is_new and user.confirm(f"Look for require and #include files in {atom_sources} too?"):
            user.save("tts.include_paths", [*self.settings.include_paths, str(atom_sources)])

    async def doctor(self) -> Sequence[Check]:
        from gamemcp_tts import installation

        try:
            checks = [Check("installed", "ok", str(installation.find_folder(self.host.steam_dir)))]
        except ToolError:
            checks = [Check("installed", "warn", "in no Steam library", "Only games_start needs it: set steam_dir.")]
        status = await self.status()
        if "mode" not in status:
            problem, _, fix = status["detail"].partition(". ")
            return [*checks, Check("editor port", "warn" if status["code"] == "no_gateway" else "fail", problem, fix)]
        checks.append(
            Check("editor port", "ok", "free to hold" if status["holdsEditorPort"] else "shared by a gateway")
        )
        if not status["connected"]:
            return [*checks, Check("game", "warn", status["detail"], "Start Tabletop Simulator and load a save.")]
        return [*checks, Check("game", "ok", "answers"), await self._check_lua()]

    async def _check_lua(self) -> Check:
        from gamemcp_tts.running import Execution

        code = 'return {text = "é世\\"", nested = {{0.1}}}'
        try:
            result = await Execution(self, code, "-1", max_seconds=10, listen_seconds=0).run()
        except ToolError as error:
            result = error.as_json()
        if result.get("returnValue") == {"text": 'é世"', "nested": [[0.1]]}:
            return Check("Lua", "ok", "tables and text come back intact")
        return Check("Lua", "fail", str(result)[:300], "Load an empty table. If it still fails, report this line.")

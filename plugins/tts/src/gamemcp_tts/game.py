"""Tabletop Simulator as the core sees it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from gamemcp import Capability, Check, Context, Game, NextAction, Setup, Tool, ToolError
from gamemcp_tts.guide import GUIDE
from gamemcp_tts.link.wire import ROUTE_TAG
from gamemcp_tts.settings import STEAM_APP_ID, TtsSettings, usual_data_dir

if TYPE_CHECKING:
    from gamemcp_tts.backups import Backups
    from gamemcp_tts.saves.cache import SaveCache
    from gamemcp_tts.saves.save import Save
    from gamemcp_tts.session import Session
    from gamemcp_tts.table import Table

START_SECONDS = 30.0
STOP_SECONDS = 20.0
_COPY_SECONDS = 30.0
_FORCED_COPY_SECONDS = 10.0
# Steam may have to start, or to update the game, first.
_LATE_START_SECONDS = 300.0
_LOAD_A_SAVE = "The game answers only once a save is loaded: ask the user to load one, then call tts_status."
_CAPABILITIES = (
    Capability("unsafe", "Run any Lua in the game, and give objects scripts or UI."),
    Capability("write", "Change the table, push scripts, write files anywhere, and close a game that you opened."),
)


class Tabletop(Game):
    """Status, set-up, and starting and stopping the game. The session is loaded on first use."""

    def __init__(self, settings: TtsSettings, tools: Iterable[Tool]) -> None:
        self.settings = settings
        self._session: Session | None = None
        super().__init__(
            "tts",
            name="Tabletop Simulator",
            description="See, change and playtest the table, run Lua, edit scripts, and read and build saves.",
            tools=tools,
            main_loop=5,
            keep_names=True,
            capabilities=_CAPABILITIES,
            aliases=["tabletop", "tabletop-simulator"],
            guide=GUIDE,
        )

    @property
    def session(self) -> Session:
        if self._session is None:
            from gamemcp_tts.session import Session

            self._session = Session(self.settings, self.events)
            self.add_bridge(self._session.bridge)
        return self._session

    @property
    def table(self) -> Table:
        from gamemcp_tts.table import Table

        return Table(self.session, self.host, self.read_save, self.backups)

    @property
    def backups(self) -> Backups:
        from gamemcp_tts.backups import Backups

        return Backups(self.host.lasting_state_dir / "backups")

    @cached_property
    def _saves(self) -> SaveCache:
        from gamemcp_tts.saves.cache import SaveCache

        return SaveCache()

    def read_save(self, path: Path) -> Save:
        """The latest are remembered until their files change. Call it in a thread."""
        return self._saves.get(path)

    @property
    def data_dir(self) -> Path:
        """The folder that holds `Saves` and `Mods`."""
        loaded = Path(self._session.save_path if self._session else "")
        seen = next((folder.parent for folder in loaded.parents if folder.name == "Saves"), None)
        return self.settings.data_dir or seen or usual_data_dir()

    def in_use(self) -> bool:
        from gamemcp import steam

        if self.settings.model_fields_set or self.data_dir.is_dir():
            return True
        granted = any(self.host.allowed(f"{self.id}.{capability.name}") for capability in self.capabilities)
        return granted or steam.find_app(STEAM_APP_ID, self.host.steam_dir) is not None

    async def status(self) -> dict[str, Any]:
        problem = None
        try:
            await self.session.bridge.check()
        except ToolError as error:
            problem = error
        route = self.session.bridge.route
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
            detail = (problem.__cause__ if isinstance(problem.__cause__, ToolError) else problem).message
            if problem.code == "timeout":
                detail = "The game is open but silent: it has no save loaded, is loading, or is stuck in a script."
            status |= {"code": problem.code, "detail": detail}
        elif self.session.save_path:
            status["savePath"] = self.session.save_path
        return status

    async def poll_events(self) -> None:
        # The game's messages are lost unless someone listens, but one try per link is enough.
        if self.session.bridge.state == "disconnected" and self.session.bridge.last_error is None:
            with contextlib.suppress(ToolError):
                await self.session.bridge.connect()

    async def connect(self, ctx: Context[Any]) -> Any:
        self.session.bridge.route.released = False
        await self.session.bridge.check()
        return await self.status()

    async def start(self, ctx: Context[Any], timeout: float | None = None) -> Any:
        from gamemcp_tts import installation

        if (status := await self.status())["connected"]:
            return status | {"alreadyRunning": True}
        folder = await self.host.in_thread(installation.find_folder, self.host.steam_dir)
        already_running = bool(await self.host.in_thread(installation.running, folder))
        appeared = anyio.Event()
        if already_running:
            appeared.set()
        else:
            await self.host.in_thread(installation.launch)
            self.spawn(self._note_launched, folder, appeared)
        with anyio.move_on_after(timeout or START_SECONDS):
            await appeared.wait()
            status = await self.status()
            # It opens at its menu, so an answer is only worth waiting for if the caller asked and we can hear it.
            while timeout is not None and "mode" in status and not status["connected"]:
                await anyio.sleep(0.25)
                status = await self.status()
        running = appeared.is_set()
        if not status["connected"]:
            detail = _LOAD_A_SAVE if running else "Steam was asked to start the game, which has not appeared yet."
            if "mode" not in status:
                # Without the editor port, loading a save will not help.
                detail = status["detail"]
            status |= {"status": "running" if running else "starting", "detail": detail}
        return status | {"alreadyRunning": already_running}

    async def _note_launched(self, folder: Path, appeared: anyio.Event) -> None:
        from gamemcp_tts import installation

        with anyio.move_on_after(_LATE_START_SECONDS):
            while not (found := await self.host.in_thread(installation.running, folder)):
                await anyio.sleep(0.25)
            await self.host.in_thread(installation.remember_launched, self._launch_record, found)
            appeared.set()

    @property
    def _launch_record(self) -> Path:
        return self.host.lasting_state_dir / "launched.json"

    async def stop(self, ctx: Context[Any]) -> Any:
        return await self._end(ctx, force=False)

    async def kill(self, ctx: Context[Any]) -> Any:
        return await self._end(ctx, force=True)

    async def _end(self, ctx: Context[Any], *, force: bool) -> Mapping[str, Any]:
        from gamemcp import processes
        from gamemcp_tts import installation

        in_thread = self.host.in_thread
        found = await in_thread(installation.running, await in_thread(installation.find_folder, self.host.steam_dir))
        launched = await in_thread(installation.recall_launched, self._launch_record)
        targets = await in_thread(installation.with_descendants, launched)
        if found and not launched:
            ctx.require("write", "Closing a Tabletop Simulator that games_start did not open")
            targets = await in_thread(installation.with_descendants, found)
        kept = await self._keep_table(_FORCED_COPY_SECONDS if force else _COPY_SECONDS) if targets else {}
        ending = await processes.end(targets, force=force, seconds=STOP_SECONDS)
        if ending.remaining:
            actions = [NextAction("games_kill", "End it by force, losing what is unsaved.", {"gameId": self.id})]
            why = " ".join(ending.refusals) or "It may be asking the user."
            raise ToolError(
                "stop_failed",
                f"Tabletop Simulator is still running after {STOP_SECONDS:g} s. {why}",
                cause="game",
                next_actions=[] if force else actions,
                details={"ended": ending.ended, "remaining": ending.remaining, **kept},
            )
        return {"status": "stopped", "wasRunning": bool(targets), "ended": ending.ended, **kept}

    async def _keep_table(self, seconds: float) -> dict[str, str]:
        """A game that is at its menu, or frozen, has nothing to give, and must still be closed."""
        with anyio.move_on_after(seconds), contextlib.suppress(ToolError):
            await self.session.bridge.ping(2)
            return {"backup": str(await self.table.keep_now())}
        return {"note": "The game gave no table to back up."}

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
            result = await Execution(self.session, code, "-1", max_seconds=10, listen_seconds=0).run()
        except ToolError as error:
            result = error.as_json()
        if result.get("returnValue") == {"text": 'é世"', "nested": [[0.1]]}:
            return Check("Lua", "ok", "tables and text come back intact")
        return Check("Lua", "fail", str(result)[:300], "Load an empty table. If it still fails, report this line.")

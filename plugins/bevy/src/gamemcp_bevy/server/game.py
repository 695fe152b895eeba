"""The `bevy` game: its lifecycle and its checks."""

import base64
import os
import secrets
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from gamemcp import Capability, Check, Context, Game, Host, Media, NextAction, Result, Setup, Tool, ToolError
from gamemcp_bevy.server.bridge import EngineBridge
from gamemcp_bevy.server.guidance import GUIDE
from gamemcp_bevy.shared.requests import SAVE_STARTING_POINT, STATUS
from gamemcp_bevy.shared.requirements import RENDERER_ADVICE, can_draw, has_display, missing_pybevy
from gamemcp_bevy.shared.settings import BevySettings
from gamemcp_bevy.shared.tools import Request
from gamemcp_bevy.shared.tools.pictures import SCREENSHOT
from gamemcp_bevy.shared.tools.worlds import LOAD_WORLD

T = TypeVar("T")

_STATUS_SECONDS = 5
_TRIAL_SECONDS = 120
_SANDBOX = {"sandbox": True, "note": "This is game-mcp's own sandbox. The user's own Bevy game is gameId brp."}


class BevyGame(Game):
    host: Host[BevySettings]

    def __init__(self, host: Host[BevySettings], tools: Iterable[Tool], main_loop: int) -> None:
        folder = host.state_dir / "journals" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}-{secrets.token_hex(2)}"
        self.engine = EngineBridge(host, folder, host.settings)
        self._services: dict[Callable[[BevyGame], Any], Any] = {}
        super().__init__(
            "bevy",
            name="Bevy sandbox",
            description="game-mcp's own Bevy sandbox for building worlds. "
            "Not the user's Bevy game: that is the game brp.",
            tools=tools,
            main_loop=main_loop,
            keep_names=True,
            capabilities=[Capability("write", "Write pictures, exports and saved worlds outside the workspace.")],
            bridge=self.engine,
            guide=GUIDE,
        )

    def service(self, kind: "Callable[[BevyGame], T]") -> T:
        """This game's one `kind(game)`, made on first use: for state that outlives the engine."""
        if kind not in self._services:
            self._services[kind] = kind(self)
        service: T = self._services[kind]
        return service

    def limitations(self) -> Sequence[str]:
        return [reason] if (reason := missing_pybevy()) else []

    async def run(
        self, request: Request, args: BaseModel | None = None, ctx: Context[Any] | None = None, **more: Any
    ) -> Result:
        """Ask the engine. `more` replaces or adds arguments, such as a path that has been checked."""
        params = {} if args is None else args.model_dump(mode="json", exclude_unset=True, by_alias=True)
        command = request.name
        try:
            value = await self.engine.request(command, params | more)
        except ToolError as error:
            # An engine that has just died takes a moment to seem dead. Only what changes nothing may be sent twice.
            if error.code != "connection_lost" or not any(t.name == command and t.read_only for t in self.tools):
                raise
            value = await self.engine.request(command, params | more)
        pictures = value.pop("pictures", ()) if isinstance(value, dict) else ()
        for path in value.pop("files_read", ()) if isinstance(value, dict) else ():
            if ctx is not None:
                ctx.readable(path)  # So that a saved scenario takes a copy along.
        return Result(value, media=[Media(base64.b64decode(png)) for png in pictures])

    async def resume(self) -> None:
        if (self.host.state_dir / "experiments").is_dir():
            from gamemcp_bevy.server.services.experiments import Worker  # It loads filelock.

            self.service(Worker).wake()

    async def starting_point(self, ctx: Context[Any], folder: Path, since: float) -> Sequence[NextAction]:
        start = await self.engine.request(SAVE_STARTING_POINT.name, {"path": str(folder / "world"), "since": since})
        load = NextAction("gen_load_world", "The world that the steps start from.", {"path": f"{folder.name}/world"})
        return [load] if start["saved"] else []

    async def close(self) -> None:
        await self.engine.stop()

    def in_use(self) -> bool:
        """It needs no game and no set-up, so it is in use wherever it can draw, or has been used."""
        return can_draw() or self.host.lasting_state_dir.exists() or (self.host.workspace / "skills").exists()

    async def connect(self, ctx: Context[Any]) -> Any:
        return await super().connect(ctx) | _SANDBOX

    async def status(self) -> Mapping[str, Any]:
        return {**await self._engine_status(), **_SANDBOX}

    async def _engine_status(self) -> Mapping[str, Any]:
        if self.engine.state == "connecting":
            return {"status": "starting"}
        if not self.engine.running or self.engine.state != "connected":
            status = {"status": "stopped", "detail": "The engine starts by itself on the next gen_* call."}
            crash = {"exit_code": self.engine.exit_code, "log": str(self.engine.log_file)}
            return status if self.engine.exit_code is None else status | crash
        try:
            state = await self.engine.request(STATUS.name, timeout=_STATUS_SECONDS)
        except ToolError as error:
            return {"status": "running", "detail": error.message}
        return {"status": "connected", **state, "log": str(self.engine.log_file)}

    async def start(self, ctx: Context[Any]) -> Any:
        if (await self.status()).get("window") in ("closed", "failed"):
            await self.engine.stop()  # A process can open its window only once.
        await self.engine.connect()
        return await self.status()

    async def stop(self, ctx: Context[Any]) -> Any:
        return await self._stop(force=False)

    async def kill(self, ctx: Context[Any]) -> Any:
        return await self._stop(force=True)

    async def setup(self, user: Setup) -> None:
        user.say("Bevy needs nothing installed into a game. Drawing a test picture...")
        for check in await self.doctor():
            if check.status == "fail":
                raise ToolError("renderer_unavailable", f"{check.detail} {check.fix}".strip(), cause="environment")
            user.say(f"{check.name}: {check.detail}")

    async def doctor(self) -> Sequence[Check]:
        from gamemcp_bevy.server.services.checks import check_servers  # It loads an HTTP client.

        if self.host.settings.headless:
            window = "off, by bevy.headless"
        else:
            window = "opens on first use" if has_display() else "none, as there is no display; pictures still work"
        checks = [await self._check_renderer(), Check("window", "ok", window)]
        if scene := self.host.settings.scene:
            checks.append(await self._check_scene(scene))
        return checks + await check_servers(self.host.settings)

    async def _stop(self, *, force: bool) -> Any:
        await self.engine.stop(force=force)
        return {"status": "stopped", "detail": "The world is kept, and comes back with the next gen_* call."}

    async def _check_renderer(self) -> Check:
        if reason := missing_pybevy():
            return Check("renderer", "warn", reason)
        async with self._trial_engine() as trial:
            try:
                await trial.request(SCREENSHOT.name, {"width": 64, "height": 48}, timeout=_TRIAL_SECONDS)
            except ToolError as error:
                log = trial.log_file.read_text("utf-8", "replace")[-500:] if trial.log_file.exists() else ""
                return Check("renderer", "fail", f"{error.message}\n{log}".strip(), RENDERER_ADVICE)
        return Check("renderer", "ok", "Bevy drew a test picture")

    async def _check_scene(self, scene: Path) -> Check:
        async with self._trial_engine() as trial:
            try:
                loaded = await trial.request(LOAD_WORLD.name, {"path": str(scene)}, timeout=_TRIAL_SECONDS)
            except ToolError as error:
                return Check("scene", "fail", error.message, "Set bevy.scene to a saved world's folder or a .glb file.")
        return Check("scene", "ok", f"{loaded['path']} has {loaded['entities']:,} entities")

    @asynccontextmanager
    async def _trial_engine(self) -> AsyncIterator[EngineBridge]:
        """An engine with no window, on a world that is thrown away."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            trial = EngineBridge(self.host, Path(folder, "journals", "trial"), BevySettings(headless=True))
            self.add_bridge(trial)
            try:
                yield trial
            finally:
                await trial.stop()

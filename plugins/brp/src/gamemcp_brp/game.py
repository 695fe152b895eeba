"""The user's Bevy game: reaching it, and building and running it."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import anyio
from pydantic import Field

from gamemcp import Capability, Check, Context, Host, LaunchedGame, Program, Setup, Tool, ToolError, looks_secret
from gamemcp_brp.bridge import BrpBridge
from gamemcp_brp.output import event_for, panic_in
from gamemcp_brp.protocol import DISCOVER, EXTRAS
from gamemcp_brp.settings import DEFAULT_URL, BrpSettings, endpoint_of

if TYPE_CHECKING:
    from gamemcp_brp.mutability import Mutability
    from gamemcp_brp.project import Project
    from gamemcp_brp.watches import Source, Watches
    from gamemcp_brp.world import World

_CAPABILITIES = (
    Capability("write", "Change the running Bevy game, and send it keys and clicks."),
    Capability("build", "Build and run the Cargo project, which runs its code and that of its dependencies."),
    Capability("unsafe", "Call the game's own methods, which may do anything.", offer=False),
)
_VIRTUAL_TIME = "bevy_time::time::Time<bevy_time::virt::Virtual>"
_TARGETS_SHOWN = 150


class BevyGame(LaunchedGame):
    """`number` counts the copies of the game, from 1."""

    def __init__(self, host: Host[BrpSettings], tools: Sequence[Tool], url: str, number: int) -> None:
        self.settings = host.settings
        self.url = url
        self._number = number
        self._bridge = BrpBridge(lambda: self.endpoint, self.settings.answer_seconds)
        super().__init__(
            "brp" if number == 1 else f"brp{number}",
            name="Your Bevy game" if number == 1 else f"Copy {number} of your Bevy game",
            description="The user's own Bevy (Rust) game, live over the Bevy Remote Protocol. Not the gen_* sandbox.",
            attach=endpoint_of(url),
            bridge=self._bridge,
            tools=tools,
            main_loop=6,
            capabilities=_CAPABILITIES,
            guide=files(__package__).joinpath("guide.md").read_text(encoding="utf-8"),
        )
        self._attached: tuple[World, Mutability] | None = None
        self._attaching = anyio.Lock()
        self._watches: Watches | None = None

    async def explain(self, error: ToolError) -> ToolError:
        explained = await super().explain(error)
        if explained.code in ("timeout", "unresponsive"):
            explained.message += " A very large query on a debug build may need a higher brp.answer_seconds."
        return explained

    async def world(self) -> World:
        """The running game, reached now if it was not yet."""
        if self._attached is not None and self.is_attached(self._attached[0]):
            return self._attached[0]
        from gamemcp_brp.mutability import Mutability
        from gamemcp_brp.own_methods import live_tools
        from gamemcp_brp.world import World

        # Outside the lock, so that calls to a stalled game wait together and not in turn.
        while (greeting := self._bridge.greeting) is None:
            await self.request(DISCOVER)
        async with self._attaching:
            if self._attached is None or self._attached[0].greeting is not greeting:
                world = World(self.request, greeting)
                await world.load_types()
                self.set_live_tools(await live_tools(world, self, [tool.name for tool in self.tools]))
                self._attached = world, Mutability(world, self._declares_mutable)
            return self._attached[0]

    async def mutability(self) -> Mutability:
        await self.world()
        assert self._attached is not None
        return self._attached[1]

    def is_attached(self, world: World) -> bool:
        return world.greeting is self._bridge.greeting

    @property
    def watches(self) -> Watches:
        if self._watches is None:
            from gamemcp_brp.watches import Watches

            self._watches = Watches(self.events, self.spawn)
        return self._watches

    async def watch(self, world: World, description: str, source: Source) -> dict[str, Any]:
        from gamemcp_brp.showing import PAGE_BYTES, size

        cursor = self.events.cursor
        started = await self.watches.start(description, source, lambda: self.is_attached(world))
        result = {"watch": started.id, "of": description, "cursor": cursor}
        return result | ({"current": dict(started.current)} if size(started.current) < PAGE_BYTES else {})

    def in_use(self) -> bool:
        from gamemcp_brp.manifests import bevy_was_fetched, is_in_project

        is_set_up = self.settings.project is not None or self.url != DEFAULT_URL
        return self._number == 1 and (is_set_up or bevy_was_fetched() or is_in_project(Path.cwd()))

    def summary(self) -> Mapping[str, Any]:
        return {"url": self.url}

    async def refresh_tools(self) -> None:
        # A search must not wait on a closed port, which takes two seconds on Windows.
        if self._bridge.greeting is not None:
            await self.world()

    async def forward(self, name: str) -> Tool | None:
        """A game's own method, called before anything else has reached the game."""
        from gamemcp_brp.own_methods import live_tools

        with contextlib.suppress(ToolError):
            tools = await live_tools(await self.world(), self, [tool.name for tool in self.tools])
            return next((tool for tool in tools if name in (tool.name, f"{self.id}_{tool.name}")), None)
        return None

    async def start(
        self,
        ctx: Context[Any],
        timeout: float | None = None,
        bin: Annotated[str | None, Field(description="The binary to run, if the project has several.")] = None,
        example: Annotated[str | None, Field(description="An example to run instead.")] = None,
        package: Annotated[str | None, Field(description="Its package, if the name alone is ambiguous.")] = None,
        profile: Annotated[str | None, Field(description="A Cargo profile, such as release.")] = None,
        features: Annotated[list[str] | None, Field(description="More Cargo features.")] = None,
        args: Annotated[list[str] | None, Field(description="Arguments for the game.")] = None,
        env: Annotated[dict[str, str] | None, Field(description="Variables for the game. Needs unsafe.")] = None,
    ) -> Any:
        from gamemcp_brp import building

        ctx.require("build", "Building and running the project")
        if env:
            ctx.require("unsafe", "Setting variables, which can make Cargo run any program,")
        if bin and example:
            raise ToolError("invalid_argument", "Give bin or example, not both.", executed=False)
        await self._refuse_if_running()
        for name, value in (env or {}).items():
            if looks_secret(name):
                self.host.secrets.add(value, name)
        project = await self._project()
        kind = "bin" if bin else "example" if example else None
        target = project.choose(bin or example or self.settings.target, kind, package)
        flags = building.selection(target, [*self.settings.features, *(features or ())], profile)
        warnings = await building.build(project, flags, env or {}, ctx.progress)
        # Through Cargo, which tells Bevy where the assets are and the system where Bevy's dynamic library is.
        command = [*project.cargo, "run", "--quiet", "--message-format=short", *flags, "--", *(args or ())]
        variables = {"BRP_EXTRAS_PORT": "{port}", **(env or {})}
        program = Program(command, cwd=project.folder, env=variables, port=endpoint_of(self.url).port)
        result = await self.launch(program, timeout=timeout) | {target.kind: target.name, "warnings": warnings}
        if result["status"] == "connected":
            return result | {"bevy": (await self.world()).dialect.version}
        return result | {"hint": f"It must serve {self.url}: 'gamemcp doctor' says what the project lacks."}

    async def connect(self, ctx: Context[Any]) -> Any:
        return {**await super().connect(ctx), "url": self.url, "bevy": (await self.world()).dialect.version}

    async def status(self) -> Mapping[str, Any]:
        status = {**await super().status(), "url": self.url}
        if status["status"] == "connected":
            with contextlib.suppress(ToolError):
                world = await self.world()
                status |= {"bevy": world.dialect.version, "extras": world.dialect.has(f"{EXTRAS}screenshot")}
                status |= await _frame_rate(world)
        return status

    async def show(self) -> Mapping[str, Any]:
        shown = {**await super().show(), "url": self.url}
        try:
            project = await self._project()
        except ToolError as error:
            return shown | {"project": None, "detail": error.message}
        targets = [target.as_json() for target in project.runnable]
        more = {"moreTargets": len(targets) - _TARGETS_SHOWN} if len(targets) > _TARGETS_SHOWN else {}
        return shown | {"project": str(project.folder), "targets": targets[:_TARGETS_SHOWN], **more}

    async def setup(self, user: Setup) -> None:
        from gamemcp_brp.setup import set_up

        set_up(self.settings, user)

    async def doctor(self) -> Sequence[Check]:
        from gamemcp_brp.setup import examine

        project = await self.host.in_thread(examine, self.settings) if self._number == 1 else []
        return [*project, *await super().doctor()]

    def on_output(self, line: str) -> None:
        self.events.emit(*event_for(line))

    def crash_reason(self, output: str) -> str | None:
        return panic_in(output)

    async def ask_to_quit(self) -> None:
        world = await self.world()
        if world.dialect.has(f"{EXTRAS}shutdown"):
            await world.change(f"{EXTRAS}shutdown", None)
        else:
            await world.change("world.write_message", {"message": "bevy_app::app::AppExit", "value": "Success"})

    async def _refuse_if_running(self) -> None:
        """Before the build, which may take minutes, and on Windows cannot replace a running program."""
        if await self.is_running():
            message = f"{self.name} is running already. To run new code, call games_stop first."
        elif (await super().status())["status"] in ("connected", "unresponsive"):
            message = f"A game that the user started is at {self.url}. Use it as it is, or ask them to close it."
        else:
            return
        raise ToolError("already_running", message, cause="state", executed=False)

    async def _project(self) -> Project:
        from gamemcp_brp.project import load_project

        return await self.host.in_thread(load_project, self.settings)

    async def _declares_mutable(self, crate: str, name: str) -> bool:
        from gamemcp_brp.mutability import declared_mutable

        try:
            return await self.host.in_thread(declared_mutable, (await self._project()).folders_of(crate), name)
        except (ToolError, OSError):
            return False


async def _frame_rate(world: World) -> dict[str, Any]:
    if world.dialect.has(f"{EXTRAS}get_diagnostics"):
        measured = await world.call(f"{EXTRAS}get_diagnostics")
        if fps := measured["fps"]["average"]:
            return {"fps": round(fps, 1), "frameMs": round(measured["frame_time_ms"]["average"], 2)}
    if _VIRTUAL_TIME in world.registry.resources:
        clock = await world.resource(_VIRTUAL_TIME)
        if clock["context"]["paused"]:
            return {"paused": True}
        longest = clock["context"]["max_delta"]
        speed = clock["context"]["effective_speed"]
        # The clock takes a longer frame for one of the longest length.
        if speed and 0 < (seconds := clock["delta_secs_f64"] / speed) < longest["secs"] + longest["nanos"] / 1e9:
            return {"fps": round(1 / seconds, 1), "frameMs": round(seconds * 1000, 2), "measuredOver": "one frame"}
    return {}

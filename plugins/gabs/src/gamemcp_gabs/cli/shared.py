"""What the `games` commands share: their options, running with the plugin loaded, and printing."""

import functools
import json
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import anyio
import rich_click as click
from click import get_current_context

from gamemcp import Options, Runtime, ToolError, open_runtime
from gamemcp_gabs.game import ConfiguredGame
from gamemcp_gabs.settings import Folders

T = TypeVar("T")
Command = Callable[..., Any]

_META = "gamemcp_gabs."


def _remember(ctx: click.Context, parameter: Any, value: Any) -> None:
    if value:
        ctx.meta[_META + parameter.name] = value


def global_options(command: Command) -> Command:
    """GABS takes these before or after the subcommand."""
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember}
    folder = click.Path(file_okay=False, path_type=Path)
    levels = click.Choice(["trace", "debug", "info", "warn", "error"], case_sensitive=False)
    for option in (
        click.option(
            "--log-level",
            type=levels,
            metavar="LEVEL",
            help="debug adds each raw result; error hides warnings.",
            **shared,
        ),
        click.option("--configDir", "folder", type=folder, metavar="DIR", help="The folder of config.json.", **shared),
    ):
        command = option(command)
    return command


json_option = click.option("--json", is_flag=True, expose_value=False, callback=_remember, help="Print JSON.")
game_argument = click.argument("game_id", metavar="ID")


@dataclass(frozen=True)
class Invocation:
    folder: Path | None = None
    log_level: str = "info"
    json: bool = False

    def run(self, work: Callable[[Runtime], Awaitable[T]], allow: Sequence[str] = ()) -> T:
        async def with_runtime() -> T:
            settings = {} if self.folder is None else {"gabs.config_dir": self.folder}
            async with open_runtime(Options(only=["gabs"], settings=settings, allow=allow)) as runtime:
                return await work(runtime)

        return anyio.run(with_runtime)

    def folders(self) -> Folders:
        async def find(runtime: Runtime) -> Folders:
            return Folders(runtime.host("gabs"))

        return self.run(find)

    def call(self, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The result of a call. A failure is printed, and ends the command."""
        return self.run(lambda runtime: self.call_in(runtime, tool, arguments))

    async def call_in(self, runtime: Runtime, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        result = await runtime.call(tool, arguments)
        value = dict(result.value)
        if self.json or self.log_level in ("trace", "debug"):
            click.echo(json.dumps(value, indent=2, ensure_ascii=False, default=str), err=not self.json)
        if "configError" in value:
            self.warn(f"{value['configError']} The last good copy is in use, and nothing can be started.")
        for key in ("configWarnings", "validationWarnings", "startWarnings"):
            for warning in value.get(key, ()):
                self.warn(warning)
        if "editNotice" in value:
            self.warn(value["editNotice"])
        if result.is_error:
            if value.get("outputTail"):
                click.echo(value["outputTail"].rstrip(), err=True)
            raise ToolError(value["code"], f"{value['message']} ({value['code']})")
        return value

    def say(self, text: str) -> None:
        if not self.json:
            click.echo(text)

    def warn(self, text: str) -> None:
        if self.log_level != "error":
            click.echo(f"{click.style('Warning:', fg='yellow', bold=True)} {text}", err=True)


def with_invocation(command: Command) -> Command:
    """Add the global options. The command receives them as its first argument."""

    @functools.wraps(command)
    def invoke(**arguments: Any) -> Any:
        meta = get_current_context().meta
        given = {key.removeprefix(_META): value for key, value in meta.items() if key.startswith(_META)}
        return command(Invocation(**given), **arguments)

    return global_options(invoke)


def configured_game(runtime: Runtime, reference: str) -> ConfiguredGame:
    game = runtime.game(reference)
    if not isinstance(game, ConfiguredGame):
        raise ToolError("game_not_found", f"{reference} is not a game of the config file.")
    return game


def is_interactive() -> bool:
    return sys.stdin.isatty()

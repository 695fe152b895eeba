"""What several commands share: the options that choose plugins, settings and grants, and running with them."""

import functools
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import anyio
import rich_click as click
from click import Command as ClickCommand
from click import get_current_context

from gamemcp._base.logging import set_verbose
from gamemcp._base.standard_streams import diverted_stdout
from gamemcp._plugins.guard import Guard, several
from gamemcp._plugins.hooks import SettingOption
from gamemcp._plugins.loading import Plugins
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import Runtime, open_runtime

T = TypeVar("T")
Command = Callable[..., Any]

_PLUGIN_SETTINGS = "gamemcp.plugin_settings"

only_option = click.option("--only", metavar="A,B", help="Load only these plugins.")
tools_option = click.option(
    "--tools", metavar="LIST", help="What to list: starter (the default), all, GAME or GAME.GROUP, with commas."
)
allow_option = click.option("--allow", metavar="CAP", multiple=True, help="Grant a capability, such as tts.unsafe.")
set_option = click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Override a setting.")
config_option = click.option(
    "--config", type=click.Path(dir_okay=False, path_type=Path), help="Read this config file in place of the user's."
)
_read_only_option = click.option("--read-only", is_flag=True, help="Refuse every tool that can change something.")
_verbose_option = click.option("--verbose", is_flag=True, help="Log protocol messages and the tool list to stderr.")


def runtime_options(command: Command) -> Command:
    """Add the options of `serve`. The command receives them as `options`."""

    @functools.wraps(command)
    def with_options(
        *,
        only: str | None,
        tools: str | None,
        allow: tuple[str, ...],
        read_only: bool,
        assignments: tuple[str, ...],
        config: Path | None,
        verbose: bool,
        **others: Any,
    ) -> Any:
        set_verbose(verbose)
        settings = parse_assignments(assignments) | plugin_settings()
        options = Options(
            only=None if only is None else split_commas([only]),
            tools=tools or "starter",
            allow=split_commas(allow),
            read_only=read_only,
            settings=settings,
            config=config and config.expanduser().absolute(),
        )
        return command(options=options, **others)

    decorated: Command = with_options
    for option in [
        _verbose_option,
        config_option,
        set_option,
        _read_only_option,
        allow_option,
        tools_option,
        only_option,
    ]:
        decorated = option(decorated)
    return decorated


class CommandWithPluginOptions(click.RichCommand):
    """Looks for plugins' own flags only when one may be meant, since that imports every plugin despite --only."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {flag for parameter in self.params for flag in parameter.opts}
        if any(word == "-h" or (word.startswith("--") and word.partition("=")[0] not in known) for word in args):
            for plugin_name, option in ask_installed_plugins("gamemcp_options"):
                if option.flag not in known:
                    store = functools.partial(_store_setting, f"{plugin_name}.{option.key}")
                    self.params.append(
                        click.RichOption(
                            [option.flag], metavar=option.metavar, help=option.help, expose_value=False, callback=store
                        )
                    )
        return super().parse_args(ctx, args)


def plugin_settings() -> dict[str, str]:
    """What the plugins' own flags have set."""
    settings: dict[str, str] = get_current_context().meta.get(_PLUGIN_SETTINGS, {})
    return settings


def _store_setting(key: str, ctx: click.Context, _parameter: click.Parameter, value: str | None) -> None:
    if value is not None:
        ctx.meta.setdefault(_PLUGIN_SETTINGS, {})[key] = value


def ask_installed_plugins(hook_name: str) -> list[tuple[str, Any]]:
    """Each item that any plugin gives for a command-line hook, with that plugin's name."""
    guard = Guard()
    plugins = Plugins(guard)
    returns = several(ClickCommand if hook_name == "gamemcp_commands" else SettingOption)
    items: list[tuple[str, Any]] = []

    async def ask() -> None:
        await plugins.load(None, {})
        for plugin in plugins.working:
            items.extend((plugin.name, item) for item in await plugins.ask(plugin, hook_name, returns) or ())

    with diverted_stdout():
        anyio.run(ask)
    for subject, problem in guard.problems.items():
        click.echo(f"Warning: {subject}: {problem}", err=True)
    return items


def split_commas(texts: Iterable[str]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",") if part.strip()]


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise click.UsageError(f"--set takes KEY=VALUE, such as tts.command_port=39999, not '{assignment}'.")
        settings[key.strip()] = value
    return settings


def with_runtime(options: Options, work: Callable[[Runtime], Awaitable[T]]) -> T:
    """Run `work` with the plugins loaded. Meanwhile stdout goes to stderr, so print the outcome afterwards."""

    async def run() -> T:
        async with open_runtime(options) as runtime:
            return await work(runtime)

    with diverted_stdout():
        return anyio.run(run)


def print_table(columns: list[str], rows: Iterable[Iterable[Any]]) -> None:
    """Cells are plain text, or rich's `Text` for colour."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, column in enumerate(columns):
        table.add_column(column, overflow="fold", no_wrap=position == 0)
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(str(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        # In a pipe, a folded line would split the names and commands that are searched for or copied.
        console.width = 1000
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))

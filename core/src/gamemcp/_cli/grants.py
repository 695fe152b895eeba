"""`gamemcp allow` and `gamemcp deny`."""

import rich_click as click

from gamemcp._base.errors import config_error, did_you_mean
from gamemcp._capabilities.grants import read_grants, store_grant
from gamemcp._cli.shared import CommandWithPluginOptions, plugin_settings, print_table, with_runtime
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import Runtime


@click.command(cls=CommandWithPluginOptions)
@click.argument("capabilities", metavar="[CAP]...", nargs=-1)
def allow(capabilities: tuple[str, ...]) -> None:
    """Grant a capability, such as tts.unsafe, or list them all. A running server sees it on its next call.

    'GAME.*' lifts a block on that game, and grants nothing.
    """
    if capabilities:
        _store(capabilities, allowed=True)
        return

    async def states(runtime: Runtime) -> list[tuple[str, str, str]]:
        denied = read_grants(runtime.folders.grants_file).deny
        rows = [
            (name, "granted" if runtime.grants.allows(name) else "denied" if name in denied else "off", description)
            for name, description in runtime.capabilities().items()
        ]
        return rows + [(name, "denied", "The whole game is blocked.") for name in denied if name.endswith(".*")]

    print_table(["Capability", "State", "What it allows"], with_runtime(Options(settings=plugin_settings()), states))


@click.command(cls=CommandWithPluginOptions)
@click.argument("capabilities", metavar="CAP...", nargs=-1, required=True)
def deny(capabilities: tuple[str, ...]) -> None:
    """Take a capability away, even from a server started with --allow. 'GAME.*' blocks a whole game."""
    _store(capabilities, allowed=False)


def _store(capabilities: tuple[str, ...], *, allowed: bool) -> None:
    async def store(runtime: Runtime) -> None:
        path = runtime.folders.grants_file
        stored = read_grants(path)
        known = [*runtime.capabilities(), *(f"{game.id}.*" for game in runtime.server.games)]
        for capability in capabilities:
            if capability not in (*known, *stored.allow, *stored.deny):
                hint = did_you_mean(capability, known)
                raise config_error(f"There is no capability '{capability}'.{hint} 'gamemcp allow' lists them.")
        for capability in capabilities:
            store_grant(path, capability, allowed=allowed)

    with_runtime(Options(settings=plugin_settings()), store)
    for capability in capabilities:
        if capability.endswith(".*"):
            click.echo(f"{capability[:-2]} is {'no longer blocked. That grants nothing' if allowed else 'blocked'}.")
        else:
            click.echo(f"{capability} is {'granted' if allowed else 'denied'}.")

"""The `games_*` and `job_*` tools: a plugin on the public API like any other, whose game is the server itself."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, cast

from gamemcp import Context, Game, Resource, Result, Server, Tool, hookimpl
from gamemcp._builtin import attention, batch, calling, discovery, events, jobs, lifecycle, overview, saving
from gamemcp._builtin.core_game import CoreGame
from gamemcp._builtin.resources import game_resources

_MAIN_LOOP = [
    overview.games_status,
    discovery.games_tool_names,
    discovery.games_tool_detail,
    calling.games_call_tool,
    calling.games_call_read_only,
    lifecycle.games_start,
    lifecycle.games_stop,
    events.games_events,
    jobs.job_collect,
    calling.games_read_result,
]
_OTHERS = [
    batch.games_batch,
    saving.games_save_scenario,
    overview.games_list,
    lifecycle.games_connect,
    overview.games_show,
    lifecycle.games_kill,
    attention.games_get_attention,
    attention.games_ack_attention,
    discovery.games_tools,
    jobs.job_list,
    jobs.job_cancel,
]

_INSTRUCTIONS = """\
game-mcp sees and drives running games. Only some tools are listed: find others with games_tool_names, and run them \
with games_call_tool. If a failed call may have run, check before repeating it. Only the user can grant a capability."""


@hookimpl
def gamemcp_games(server: Server) -> list[Game]:
    return [CoreGame(server, [*_MAIN_LOOP, *_OTHERS], len(_MAIN_LOOP))]


@hookimpl
async def gamemcp_call(
    server: Server,
    ctx: Context[Game],
    tool: Tool,
    arguments: Mapping[str, Any],
    proceed: Callable[[], Awaitable[Result]],
) -> Result:
    await attention.refuse_if_needed(server, ctx.game, tool)
    core = cast(CoreGame, server.games.get("core"))
    return await core.recorder.record(ctx, tool, arguments, proceed)


@hookimpl
def gamemcp_instructions() -> str:
    return _INSTRUCTIONS


@hookimpl
def gamemcp_resources(server: Server) -> list[Resource]:
    return [resource for game in server.games for resource in game_resources(server, game)]


@hookimpl
def gamemcp_example_requests() -> Path:
    return Path(__file__).with_name("example_requests.toml")

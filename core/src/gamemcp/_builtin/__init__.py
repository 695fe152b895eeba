"""The `games_*` and `job_*` tools: a plugin on the public API like any other, whose game is the server itself."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from gamemcp import Context, Game, Resource, Result, Server, Tool, hookimpl
from gamemcp._builtin import attention, calling, discovery, events, jobs, lifecycle, overview
from gamemcp._builtin.core_game import CoreGame
from gamemcp._builtin.resources import game_resources
from gamemcp._builtin.scenarios import batch, saving

_MAIN_LOOP = [
    overview.games_status,
    discovery.games_tool_names,
    discovery.games_tool_detail,
    calling.games_call_tool,
    lifecycle.games_start,
    events.games_events,
    jobs.job_collect,
    calling.games_read_result,
]
_OTHERS = [
    batch.games_batch,
    overview.games_list,
    lifecycle.games_stop,
    lifecycle.games_connect,
    overview.games_show,
    lifecycle.games_kill,
    attention.games_get_attention,
    attention.games_ack_attention,
    discovery.games_tools,
    saving.games_save_scenario,
    jobs.job_list,
    jobs.job_cancel,
]

_INSTRUCTIONS = """\
game-mcp lets you see and drive running games. games_status says which games there are and whether they answer.
Only some tools are listed. Find any other with games_tool_names (a query in plain words), read its arguments with \
games_tool_detail, and run it with games_call_tool. That goes for every tool that a result names, too.
A failure gives a code, a message and nextActions. If it says that the call may have run, check before repeating it. \
If it names a capability, ask the user to run the command that it gives: you cannot grant one.
A slow call returns a job_id: wait with job_collect. A game's console lines and errors ride on its next result.
games_batch runs several calls at once; games_save_scenario keeps your latest calls as a test."""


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
    result = await proceed()
    core = server.games.get("core")
    # Of our own tools only the lifecycle is a step of a scenario: the rest discover, route or fetch.
    if isinstance(core, CoreGame) and tool.recorded and (ctx.game is not core or tool.group == "lifecycle"):
        core.recorder.record(ctx.tool_name, arguments, result)
    return result


@hookimpl
def gamemcp_instructions() -> str:
    return _INSTRUCTIONS


@hookimpl
def gamemcp_resources(server: Server) -> list[Resource]:
    return [resource for game in server.games for resource in game_resources(server, game)]

"""The `games_*` and `job_*` tools: a plugin like any other, whose game is the server itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gamemcp._builtin import attention, calling, discovery, events, jobs, lifecycle, overview, scenarios
from gamemcp._builtin.core_game import CoreGame
from gamemcp._builtin.resources import game_resources
from gamemcp._game import Game
from gamemcp._hooks import Resource, hookimpl

if TYPE_CHECKING:
    from gamemcp._runtime import Runtime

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
    scenarios.games_batch,
    overview.games_list,
    lifecycle.games_stop,
    lifecycle.games_connect,
    overview.games_show,
    lifecycle.games_kill,
    attention.games_get_attention,
    attention.games_ack_attention,
    discovery.games_tools,
    scenarios.games_save_scenario,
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


class BuiltinPlugin:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @hookimpl
    def gamemcp_games(self) -> list[Game]:
        return [CoreGame(self._runtime, [*_MAIN_LOOP, *_OTHERS], len(_MAIN_LOOP))]

    @hookimpl
    def gamemcp_instructions(self) -> str:
        return _INSTRUCTIONS

    @hookimpl
    def gamemcp_resources(self) -> list[Resource]:
        return [resource for game in self._runtime._games for resource in game_resources(self._runtime, game)]

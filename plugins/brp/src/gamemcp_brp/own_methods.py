"""The methods that a game has beyond those that our fixed tools cover, as live tools."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Any, Protocol

from gamemcp import Context, Tool, ToolError
from gamemcp_brp.protocol import BUILT_IN, EXTRAS, Refusal
from gamemcp_brp.values import from_text
from gamemcp_brp.watch_sources import follow_method
from gamemcp_brp.watches import Source
from gamemcp_brp.world import World

_ANY_PARAMS = {"type": "object", "properties": {}, "additionalProperties": True}
_CALL_ARGUMENTS = {
    "type": "object",
    "properties": {
        "method": {"type": "string", "description": "The name that the game gave it."},
        "params": {"type": "string", "description": "Its parameters, as JSON."},
    },
    "required": ["method"],
}
_SCHEDULE_TOOLS = {
    "schedule.list": ("List the game's schedules, such as Update, by label.", {"type": "object", "properties": {}}),
    "schedule.graph": (
        "Show the systems and sets of one of the game's schedules, and their order.",
        {"type": "object", "properties": {"schedule_label": {"type": "string"}}, "required": ["schedule_label"]},
    ),
}


class _Game(Protocol):
    async def world(self) -> World: ...
    async def watch(self, world: World, description: str, source: Source) -> dict[str, Any]: ...


async def live_tools(world: World, game: _Game, taken: list[str]) -> list[Tool]:
    """`taken` are the names of the fixed tools, which a game's method must not replace."""
    if not world.dialect.has("rpc.discover"):
        return [_call_by_name(game)]
    published = await _published(world)
    names, tools = set(taken), []
    for method in sorted(world.dialect.methods - BUILT_IN):
        if method.startswith(EXTRAS):
            continue
        entry = published.get(method, {})
        name = re.sub(r"[^A-Za-z0-9]+", "_", entry.get("name", method)).strip("_").removeprefix("brp_")[:50]
        while not name or name in names:
            name += "_method"
        names.add(name)
        tools.append(_tool(name, method, entry, game))
    return tools


async def _published(world: World) -> dict[str, Mapping[str, Any]]:
    """The descriptions and schemas that the game gave bevy_brp_extras, by method."""
    try:
        catalogue = await world.call(f"{EXTRAS}agent_tools") if world.dialect.has(f"{EXTRAS}agent_tools") else {}
    except Refusal:
        return {}
    return {entry["method"]: entry for entry in catalogue.get("tools", ())}


def _tool(name: str, method: str, entry: Mapping[str, Any], game: _Game) -> Tool:
    schema = entry.get("params_schema") or {}
    has_fields = "properties" in schema

    async def call(ctx: Context[Any], arguments: dict[str, Any]) -> Any:
        params = from_text(arguments["params"]) if list(arguments) == ["params"] and not has_fields else arguments
        params, world = params if arguments or has_fields else None, await game.world()
        if "+watch" in method:
            return await game.watch(
                world, f"{method} {json.dumps(params)}", partial(follow_method, world, method, params)
            )
        result = await world.change(method, params)
        return result if isinstance(result, dict) else {"result": result}

    if method in _SCHEDULE_TOOLS:
        description, arguments = _SCHEDULE_TOOLS[method]
        return Tool(name, description, call, arguments=arguments, read_only=True, group="read")
    description = (
        entry.get("description") or f"Call {method}, a method of the game's own. Its source says what it does."
    )
    if "+watch" in method:
        description += " It starts a watch, whose messages games_events reads."
    if not has_fields:
        description += " The arguments are sent as its parameters. Give any other kind of value as 'params'."
    return Tool(
        name,
        description,
        call,
        arguments=schema if has_fields else _ANY_PARAMS,
        requires=["unsafe"],
        group="methods",
        details={"method": method},
        output_schema=entry.get("result_schema"),
    )


def _call_by_name(game: _Game) -> Tool:
    async def call(ctx: Context[Any], arguments: dict[str, Any]) -> Any:
        if (method := arguments["method"]) in BUILT_IN or "+watch" in method:
            message = f"{method} is not sent this way: the other brp tools check what could make the game panic."
            raise ToolError("invalid_argument", message, executed=False)
        return {"result": await (await game.world()).change(method, from_text(arguments.get("params")))}

    description = "Call a method of the game's own by name. Bevy 0.15 cannot list them: the game's source has them."
    return Tool("call", description, call, arguments=_CALL_ARGUMENTS, requires=["unsafe"], group="methods")

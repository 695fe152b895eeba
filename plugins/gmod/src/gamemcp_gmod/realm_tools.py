"""The tools that run in the game: fixed ones from the definitions, and live ones from a manifest."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from gamemcp import Context, Result, Tool, ToolError
from gamemcp_gmod.connection import RELAY_SECONDS, Connection
from gamemcp_gmod.definitions import DEFINITIONS, SUFFIXES, Definition, Realm
from gamemcp_gmod.definitions.model import DEFAULT_TIMEOUT, LONGEST_TIMEOUT
from gamemcp_gmod.loose_arguments import normalized
from gamemcp_gmod.results import as_result
from gamemcp_gmod.secret_values import note_command, note_variable, without_secret_value
from gamemcp_gmod.source_files import add_files
from gamemcp_gmod.wire import objects_in

_MAX_SCHEMA_DEPTH = 32
_BUILT_IN = {(item.id, realm): item for item in DEFINITIONS for realm in item.realms}
_WAITING = ("job_collect", "debug_record_read", "gmod_run_tests")
_ON_PLAYER = {"type": "string", "description": "Run it on this opted-in player's client: a name, userid or SteamID."}


def fixed_tools() -> list[Tool]:
    return [
        _built_in(item, realm, item.describe(realm), item.schema, item.timeout)
        for (_, realm), item in _BUILT_IN.items()
    ]


def manifest_changes(realm: Realm, manifest: Mapping[str, Any]) -> tuple[list[Tool], list[str]]:
    """The tools that a manifest adds or changes, and the names of the fixed ones that it lacks."""
    functions = {
        entry["id"]: entry
        for entry in objects_in(manifest.get("functions"))
        if isinstance(entry.get("id"), str) and re.fullmatch(r"[a-z0-9_]+", entry["id"])
    }
    if not functions:
        return [], []
    # Only our addon, which gives a boot id, says which tools are read-only.
    marked = "boot_id" in manifest
    live = [tool for _, entry in sorted(functions.items()) if (tool := _live(entry, realm, marked=marked)) is not None]
    lacking = [name + SUFFIXES[realm] for name, where in _BUILT_IN if where == realm and name not in functions]
    return live, lacking


def _built_in(item: Definition, realm: Realm, description: str, schema: Mapping[str, Any], timeout: float) -> Tool:
    options: dict[str, Any] = {"asked_wait": _asked_wait} if item.id in _WAITING else {}
    return _tool(
        item.id,
        realm,
        description,
        schema,
        timeout,
        read_only=item.read_only,
        destructive=item.requires is not None or item.id in ("reload_file", "gmod_run_tests"),
        group=item.group,
        keywords=item.keywords,
        verdict=item.verdict,
        normalize=partial(normalized, item.properties),
        **options,
    )


def _tool(
    function_id: str, realm: Realm, description: str, schema: Mapping[str, Any], timeout: float, **options: Any
) -> Tool:
    properties = schema.get("properties")
    if realm == "client" and isinstance(properties, dict):
        schema = {**schema, "properties": properties | {"on_player": _ON_PLAYER}}
    return Tool(
        function_id + SUFFIXES[realm],
        description,
        _handler(function_id, realm, timeout),
        arguments=schema,
        timeout=timeout + (RELAY_SECONDS if realm == "client" else 0),
        **options,
    )


def _live(entry: Mapping[str, Any], realm: Realm, *, marked: bool) -> Tool | None:
    function_id = entry["id"]
    description = str(entry.get("description") or f"{function_id}, a tool that an addon adds to the {realm} realm.")
    schema = _repaired(entry.get("schema"))
    schema = schema if isinstance(schema, dict) else {"type": "object"}
    asked = entry.get("timeout")
    timeout = min(asked, LONGEST_TIMEOUT) if isinstance(asked, int | float) and asked > 0 else DEFAULT_TIMEOUT
    read_only = entry.get("read_only") is True
    if (item := _BUILT_IN.get((function_id, realm))) is not None:
        found = item._replace(read_only=read_only) if marked else item
        same = (found, description, schema, timeout) == (item, item.describe(realm), item.schema, item.timeout)
        return None if same else _built_in(found, realm, description, schema, timeout)
    return _tool(
        function_id,
        realm,
        description,
        schema,
        timeout,
        read_only=read_only,
        group="addons",
        details={"requires": entry.get("requires") or []},
    )


def _repaired(schema: Any, key: str = "", depth: int = 0) -> Any:
    """The engine's own encoder writes every empty table as `[]`, also where a schema needs an object."""
    if schema == [] and key not in ("required", "enum", "default", "examples"):
        return {}
    if not isinstance(schema, dict):
        return schema
    if depth > _MAX_SCHEMA_DEPTH:
        return {}
    named = key == "properties"
    return {name: _repaired(child, "" if named else name, depth + 1) for name, child in schema.items()}


def _asked_wait(arguments: Mapping[str, Any]) -> float | None:
    wait = arguments.get("wait", arguments.get("seconds"))
    return None if wait is None or arguments.get("async") else float(wait)


def _handler(function_id: str, realm: Realm, timeout: float) -> Any:
    async def call(ctx: Context[Connection], given: dict[str, Any]) -> Result:
        game, arguments = ctx.game, dict(given)
        player = arguments.pop("on_player", None) if realm == "client" else None
        sources: list[str] = []
        if function_id == "job_collect" and game.host.read_only:
            # The job is another host's, which must still find its result.
            arguments["_keep"] = True
        elif function_id == "cvar_set":
            note_variable(game.host.secrets, str(arguments.get("name")), str(arguments.get("value")))
        elif function_id == "console_cmd":
            note_command(game.host.secrets, str(arguments.get("command")))
        elif function_id in ("reload_file", "gmod_check_lua") and realm == "client" and "path" in arguments:
            sources = await _sources_for_guest(game, player, str(arguments["path"]))
        # A client tool's own deadline allows for the network, which the host's client does not need.
        seconds = timeout if realm == "client" else None
        answer = await game.call(realm, function_id, arguments, player=player, sources=sources, timeout=seconds)
        if function_id in ("cvar_state", "cvar_set"):
            answer = without_secret_value(answer)
            if "cvars" in answer:
                answer["cvars"] = [without_secret_value(row) for row in objects_in(answer["cvars"])]
        if "all_passed" in answer:
            await game.host.in_thread(add_files, objects_in(answer.get("cases")), game.install.game_dir)
        if "content" not in answer:
            return Result(answer)
        attach = arguments.get("inline") is not False and answer.get("inline") is not False
        return await game.host.in_thread(partial(as_result, answer, game.install.data, attach_picture=attach))

    return call


async def _sources_for_guest(game: Connection, player: str | None, path: str) -> list[str]:
    install = await game.find_install()
    if not (player or game.is_dedicated()):
        return []
    from gamemcp_gmod.glua.finding import find_project
    from gamemcp_gmod.reloading import sources_for_client

    try:
        return sources_for_client(*await game.host.in_thread(find_project, install.game_dir, path, None))
    except ToolError:
        # The client then says that it has no current copy.
        return []

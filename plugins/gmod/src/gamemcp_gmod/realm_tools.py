"""The tools that run in the game: fixed ones from the definitions, and live ones from a manifest."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from gamemcp import Context, Result, Tool
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.definitions import DEFINITIONS, SUFFIXES, Definition, Realm
from gamemcp_gmod.definitions.model import DEFAULT_TIMEOUT, LONGEST_TIMEOUT, WAIT
from gamemcp_gmod.results import as_result, checked
from gamemcp_gmod.secret_values import note_command, note_variable, without_secret_value
from gamemcp_gmod.wire import objects_in

_MAX_SCHEMA_DEPTH = 32
_BUILT_IN = {(item.id, realm): item for item in DEFINITIONS for realm in item.realms}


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
    tool = Tool(
        item.id + SUFFIXES[realm],
        description,
        _handler(item.id, realm),
        arguments=schema,
        read_only=item.read_only,
        destructive=item.requires is not None or item.id == "reload_file",
        timeout=timeout,
        group=item.group,
        keywords=item.keywords,
    )
    if item.properties.get("wait") is WAIT:
        tool.asked_wait = _asked_wait
    return tool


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
    return Tool(
        function_id + SUFFIXES[realm],
        description,
        _handler(function_id, realm),
        arguments=schema,
        read_only=read_only,
        timeout=timeout,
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
    return float(arguments["wait"]) if "wait" in arguments else None


def _handler(function_id: str, realm: Realm) -> Any:
    async def call(ctx: Context[Connection], arguments: dict[str, Any]) -> Result:
        game = ctx.game
        if function_id == "job_collect" and game.host.read_only:
            # The job is another host's, which must still find its result.
            arguments = arguments | {"_keep": True}
        if function_id == "cvar_set":
            note_variable(game.host.secrets, str(arguments.get("name")), str(arguments.get("value")))
        if function_id == "console_cmd":
            note_command(game.host.secrets, str(arguments.get("command")))
        answer = checked(await game.realms[realm].call(function_id, arguments))
        if function_id in ("cvar_state", "cvar_set"):
            answer = without_secret_value(answer)
            if "cvars" in answer:
                answer["cvars"] = [without_secret_value(row) for row in objects_in(answer["cvars"])]
        if "content" not in answer:
            return Result(answer)
        attach = arguments.get("inline") is not False and answer.get("inline") is not False
        return await game.host.in_thread(partial(as_result, answer, game.install.data, attach_picture=attach))

    return call

"""Checks that a plugin's tools will work in every client."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gamemcp._base.errors import describe
from gamemcp._plugins.served_tools import ServedTool
from gamemcp._registry.catalogue import PORTABLE_NAME
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import open_runtime

_SHORTEST_DESCRIPTION = 20
# Claude Code cuts a description here.
_LONGEST_DESCRIPTION = 2048


async def check_tools(
    home: Path, plugin: str, *, hooks: object | None = None, settings: Mapping[str, Any] | None = None
) -> None:
    """Raise AssertionError, listing every fault, unless the plugin loads and its tools are fit to be listed.

    It checks names, descriptions, annotations, capabilities, and that each schema is portable.

    Args:
        home: A folder of the test's own.
        plugin: The plugin's entry-point name.
        hooks: The plugin's module, if it is not installed.
    """
    extra = {} if hooks is None else {plugin: hooks}
    async with open_runtime(Options(home=home, only=[plugin], plugins=extra, settings=settings or {})) as runtime:
        # A stray variable on the author's machine is no fault of the plugin.
        problems = [problem for problem in runtime.server.problems() if problem["subject"] != "settings"]
        faults = [f"{problem['subject']}: {problem['problem']}" for problem in problems]
        for entry in runtime.server.tools:
            if entry.game.host.name == plugin:
                faults += [f"{entry.name}: {fault}" for fault in _faults(entry)]
    if faults:
        raise AssertionError("\n".join([f"The {plugin} plugin has faults:", *faults]))


def _faults(entry: ServedTool) -> Iterator[str]:
    tool = entry.tool
    if not PORTABLE_NAME.fullmatch(entry.name):
        yield f"the name must match {PORTABLE_NAME.pattern}"
    if not _SHORTEST_DESCRIPTION <= len(tool.description) <= _LONGEST_DESCRIPTION:
        yield f"say what it does and when to choose it, in {_SHORTEST_DESCRIPTION} to {_LONGEST_DESCRIPTION} characters"
    if tool.read_only and tool.destructive:
        yield "it is marked both read-only and destructive"
    needed = {*tool.requires, *(name for names in tool.argument_requires.values() for name in names)}
    for name in sorted(needed - {capability.name for capability in entry.game.capabilities}):
        yield f"it requires '{name}', which the game does not declare"
    if tool.read_only and {"unsafe", "write"} & set(tool.requires):
        yield "it is marked read-only but requires a capability to change things"
    try:
        schema = tool.input_schema
    except Exception as error:
        yield f"its arguments cannot be described: {describe(error)}"
        return
    yield from _schema_faults(schema, "arguments")


def _schema_faults(schema: Mapping[str, Any], path: str) -> Iterator[str]:
    """References, tuples, constants and nullable unions are rewritten before listing. These cannot be."""
    import jsonschema

    if path == "arguments":
        try:
            jsonschema.Draft202012Validator.check_schema(dict(schema))
        except jsonschema.SchemaError as error:
            yield f"its schema is not valid: {error.message}"
            return
    for name in schema.get("required", []):
        if name not in schema.get("properties", {}):
            yield f"{path}.{name} is required but not declared"
    if schema.get("type") == "null":
        yield f"{path} can only be null"
    children = [(f"{path}.{name}", child) for name, child in schema.get("properties", {}).items()]
    children += [(path + "|", variant) for variant in schema.get("anyOf", [])]
    children += [(f"{path}[]", schema["items"])] if "items" in schema else []
    for child_path, child in children:
        yield from _schema_faults(child, child_path)

"""Which of the editor's tools need which grant. Any library can add tools, so the rules go by name and argument."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

# Ozmium marks none of its tools.
OZMIUM_READ_ONLY = frozenset(
    {
        *("browse_assets", "search_assets", "get_asset_dependencies", "get_component_types", "get_editor_context"),
        *("get_editor_log", "get_material_properties", "get_mesh_info", "get_model_info", "get_object_bounds"),
        *("get_play_state", "get_prefab_structure", "get_scene_statistics", "get_scene_unsaved"),
        "get_selected_objects",
    }
)
_NEVER_READ_ONLY = {
    "console_command",
    "instance_console_command",
    "run_console_command",
    "run_csharp",
    "install_package",
}
_ONLY_WRITES = {"batch_transform", "ui_probe_batch"}
_UNSAFE_WORDS = {
    *("console", "command", "cmd", "concmd", "convar", "cvar"),
    *("install", "package", "library", "publish"),
    *("code", "csharp", "script", "source", "shader", "razor", "file"),
    # These could call any other tool or method.
    *("batch", "call", "eval", "exec", "execute", "invoke", "run"),
}
_UNSAFE_ARGUMENTS = {"command", "code", "csharp", "script", "tool", "call"}
_SOURCE_TYPES = ("cs", "razor", "scss", "shader", "hlsl", "fxc", "action", "sbproj", "csproj", "dll")


def is_read_only(definition: Mapping[str, Any], is_ozmium: bool) -> bool:
    if definition["name"].lower() in _NEVER_READ_ONLY:
        return False
    if is_ozmium:
        return definition["name"] in OZMIUM_READ_ONLY
    return (definition.get("annotations") or {}).get("readOnlyHint") is True


def _words(name: str) -> set[str]:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    return {*words, *(word.removesuffix("s") for word in words)}


def grant_for(name: str, argument_names: Iterable[str]) -> str:
    """The capability that every call of a tool needs, given that it is not read-only."""
    if name in _ONLY_WRITES:
        return "write"
    unsafe = _words(name) & _UNSAFE_WORDS or any(_words(argument) & _UNSAFE_ARGUMENTS for argument in argument_names)
    return "unsafe" if unsafe else "write"


def carries_code(arguments: Mapping[str, Any]) -> bool:
    """Whether the arguments name a source file or its type, or hold an ActionGraph, which is a script."""
    if any(key.lower() in ("type", "extension") and _is_source(f".{value}") for key, value in arguments.items()):
        return True
    pending: list[Any] = [arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, Mapping):
            if {"nodes", "links"} <= {key.lower() for key in value}:
                return True
            pending += value.values()
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, str) and _is_source(value):
            return True
        elif isinstance(value, str) and ("{" in value or "[" in value):
            # The editor unwraps JSON that is sent as text, and forgives comments in it.
            if re.search(r'"nodes"', value, re.IGNORECASE) and re.search(r'"links"', value, re.IGNORECASE):
                return True
            with suppress(ValueError, RecursionError):
                pending.append(json.loads(value))
    return False


def _is_source(path: str) -> bool:
    # Windows drops spaces and dots from the end of a file's name.
    _, dot, suffix = path.rstrip(". ").lower().rpartition(".")
    return bool(dot) and suffix.strip() in _SOURCE_TYPES

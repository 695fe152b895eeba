"""The editor's `asset_write` replaces a file with no undo, so we keep what it held, and can write that back."""

from pathlib import Path
from typing import Any

from gamemcp import Host, ToolError, files
from gamemcp_sbox.copies import keep_copy
from gamemcp_sbox.editor.link import Link

TOOL = "asset_write"
_RESTORE = {"type": "string", "description": "In place of json: previousKeptAs from an earlier result, to undo it."}


def with_restore(schema: dict[str, Any]) -> dict[str, Any]:
    required = [name for name in schema.get("required") or () if name != "json"]
    return schema | {"properties": {**schema["properties"], "restore": _RESTORE}, "required": required}


async def editors_arguments(host: Host[Any], given: dict[str, Any]) -> dict[str, Any]:
    """With the text of the copy that `restore` names as `json`."""
    if ("json" in given) == ("restore" in given):
        raise ToolError("invalid_argument", "Give either json or restore.", executed=False)
    if "json" in given:
        return given
    copy = _folder(host) / files.caller_path(given["restore"]).name
    if not copy.is_file():
        message = f"{copy.parent} has no copy '{copy.name[:200]}'. Give previousKeptAs from a result of asset_write."
        raise ToolError("file_not_found", message, executed=False)
    text = (await host.in_thread(copy.read_bytes)).decode()
    return {name: value for name, value in given.items() if name != "restore"} | {"json": text}


async def keep_previous(host: Host[Any], link: Link, path: str) -> Path:
    previous = await link.call("asset_read", {"path": path})
    return await host.in_thread(keep_copy, files.caller_path(path).name, previous.text.encode(), _folder(host))


def _folder(host: Host[Any]) -> Path:
    return host.lasting_state_dir / "assets"

"""Turns what the addon answered into a tool's result or error."""

import base64
import re
from pathlib import Path
from typing import Any

from gamemcp import Media, NextAction, Result, ToolError
from gamemcp_gmod.wire import objects_in

_IMAGE_TYPES = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png"}


def checked(answer: dict[str, Any]) -> dict[str, Any]:
    """The answer if it is a success. Anything but `ok: true` is raised."""
    if answer.get("ok") is True:
        return answer
    message = str(answer.get("error") or "The tool failed and gave no reason.")
    details = {key: value for key, value in answer.items() if key != "error"}
    if message.startswith("MCP bridge is disabled"):
        raise ToolError(
            "bridge_disabled", _with_switch(message, "mcp_enable"), cause="config", executed=False, details=details
        )
    if capability := re.match(r"capability disabled:\W*(\w*)", message):
        message = _with_switch(message, f"mcp_allow_{capability[1]}")
        raise ToolError("capability_disabled", message, cause="config", executed=False, details=details)
    if message.startswith("unknown function:"):
        message += ". The running addon lacks this tool: run 'gamemcp setup gmod', then mcp_reload."
        raise ToolError("unknown_function", message, cause="state", executed=False, details=details)
    code = "handler_error" if message.startswith("handler error:") else str(answer.get("code") or "tool_failed")
    if code == "interrupted":
        status = NextAction("host_status", "See whether the game is back.")
        raise ToolError(code, message, cause="state", next_actions=[status], details=details)
    raise ToolError(code, message, cause="call" if answer.get("executed") is False else "game", details=details)


def as_result(answer: dict[str, Any], data_dir: Path, *, attach_picture: bool) -> Result:
    """Decodes `content` blocks, and with `attach_picture` also the file at `path`. It may read the disk."""
    value = dict(answer)
    blocks = objects_in(value.get("content"))
    if not any(block.get("type") in ("text", "image", "audio") for block in blocks):
        return Result(value)
    del value["content"]
    media = [_decoded(block) for block in blocks if block.get("type") in ("image", "audio")]
    text = "\n".join(str(block.get("text", "")) for block in blocks if block.get("type") == "text")
    if isinstance(value.get("path"), str):
        path = value["path"] = _inside(data_dir, value["path"])
        if attach_picture and not media and path.suffix in _IMAGE_TYPES:
            media = [Media(path.read_bytes(), _IMAGE_TYPES[path.suffix])]
    if text and value.keys() == {"ok"}:
        return Result(text, media)
    return Result(value | {"text": text} if text else value, media)


def _with_switch(message: str, switch: str) -> str:
    named = re.search(r"mcp_\w+ 1", message)
    return message if named else f"{message}. Ask the user to run '{switch} 1' in the game's console."


def _decoded(block: dict[str, Any]) -> Media:
    try:
        data = base64.b64decode(str(block.get("data", "")))
    except ValueError:
        raise ToolError("bad_answer", f"The tool's {block['type']} is not valid base64.", cause="game") from None
    default = "image/jpeg" if block["type"] == "image" else "audio/wav"
    return Media(data, str(block.get("mimeType") or block.get("mime") or default))


def _inside(data_dir: Path, relative: str) -> Path:
    path = None if "\0" in relative else (data_dir / relative).resolve()
    if path is None or not path.is_relative_to(data_dir.resolve()):
        raise ToolError("bad_answer", f"The tool named a file outside {data_dir}, so it was not read.", cause="game")
    return path

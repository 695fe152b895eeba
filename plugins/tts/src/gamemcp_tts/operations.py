"""Calling the functions in our own Lua files."""

import re
from typing import Any

from gamemcp import NextAction, ToolError
from gamemcp_tts import lua
from gamemcp_tts.link import wire
from gamemcp_tts.link.bridge import TtsBridge

OPERATION_SECONDS = 30.0
_REFUSAL = re.compile(r"<<(\w+)>>(.*)", re.DOTALL)


async def operate(bridge: TtsBridge, chunk: lua.Chunk, seconds: float = OPERATION_SECONDS) -> Any:
    """The value of one of our own operations."""
    answer = chunk.answer(await bridge.execute(chunk.text, wire.GLOBAL, seconds))
    if answer is None:
        raise no_answer()
    if "error" in answer:
        raise failure(str(answer["error"]), executed=False)
    return next(iter(answer["values"]), None)


def failure(raised: str, *, executed: bool) -> ToolError:
    """For an error in our Lua. `executed` is for a refusal, where it is known."""
    if (refusal := _REFUSAL.search(raised)) is None:
        return ToolError("game_error", f"The game raised an error: {raised[:500]}", cause="game", executed="unknown")
    search = NextAction("tts_find_objects", "Look it up. What is inside a bag or deck is not on the table.")
    actions = [search] if refusal[1] == "object_not_found" else []
    return ToolError(refusal[1], refusal[2], next_actions=actions, executed=executed)


def no_answer() -> ToolError:
    message = "The game gave no usable answer; it may have reloaded. The call may have run: check before repeating it."
    return ToolError("answer_lost", message, cause="game", executed="unknown")

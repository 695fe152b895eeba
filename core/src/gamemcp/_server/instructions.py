"""The server's instructions. Some clients repeat them in every tool, so they are kept short."""

import re

from gamemcp._registry.listing import CORE_ID
from gamemcp._runtime.runtime import Runtime

MAX_BYTES = 1000
_MOST_GAMES_NAMED = 8


async def instructions(runtime: Runtime) -> str:
    """The core's lines, one for the games that are not set up, and each other plugin's share of what is left."""
    games = runtime.server.games
    lines = [await runtime.server.instructions(CORE_ID)]
    if unused := [game.id for game in games if game not in games.in_use and not games.is_from_source(game)]:
        lines.append(f"Not set up, but searchable: {', '.join(unused[:_MOST_GAMES_NAMED])} (gamemcp setup GAME)."[:200])
    without_use = {game.host.name for game in games} - {game.host.name for game in games.in_use}
    names = [plugin.name for plugin in runtime.plugins.working if plugin.name not in {CORE_ID, *without_use}]
    waiting = [_sentences(await runtime.server.instructions(name)) for name in names]
    taken: list[list[str]] = [[] for _ in waiting]
    room = MAX_BYTES - len("\n".join(lines).encode())
    while any(waiting):
        for sentences, line in zip(waiting, taken, strict=True):
            if sentences and (size := len(sentences[0].encode()) + 1) <= room:
                line.append(sentences.pop(0))
                room -= size
            else:
                sentences.clear()
    return "\n".join([*lines, *(" ".join(line) for line in taken if line)])


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in re.split(r"(?<=[.!?])\s+|\n", text) if sentence]

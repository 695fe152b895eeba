"""Tabletop Simulator: a Lua round trip through MCP, and summarising a large save."""

import json

import anyio.to_thread

from tests.benchmarks.harness import Figure, RawClient, interleaved, milliseconds
from tests.tts.rig import running_game
from tests.tts.stand_in import piece

# What the TTS Tools MCP server waits after every return, before any cost of its own.
UPSTREAM_WAIT_MS = 250
SAVE_BYTES = 30_000_000
FLAGS = ("Locked", "Grid", "Snap", "IgnoreFoW", "MeasureMovement", "DragSelectable", "Autoraise", "Sticky", "Tooltip")


def write_large_save(path):
    """Many small objects, which is the hard case: long scripts cost the parser much and us nothing."""

    def thing(number, kind, **more):
        fields = dict.fromkeys(FLAGS, True) | {"Description": "", "LuaScript": "", "XmlUI": "", "CardID": number}
        return piece(f"{number:06x}", kind, f"{kind} {number}", (number / 7, 1.4600001, -number / 3), **fields, **more)

    def deck(number):
        return thing(number, "Deck", ContainedObjects=[thing(number * 52 + card, "Card") for card in range(52)])

    decks = SAVE_BYTES // len(json.dumps({"ObjectStates": [deck(400)]}, indent=2)) + 1
    path.write_text(json.dumps({"ObjectStates": [deck(number) for number in range(decks)]}, indent=2))


def _measure(folder):
    write_large_save(save := folder / "large.json")

    def load():
        with save.open(encoding="utf-8") as stream:
            json.load(stream)

    arguments = ("--only=tts", "--allow=tts.unsafe")
    with running_game(folder) as game, RawClient.gamemcp(folder / "home", *arguments, settings=game.settings) as client:
        game.unruly = False
        (call,) = interleaved(lambda: client.median_ms("tts_execute_lua", {"script": "return 1"}, calls=50))
        summary, parse = interleaved(
            lambda: milliseconds(lambda: client.call("tts_save_summary", {"path": str(save)})),
            lambda: milliseconds(load),
            rounds=5,
        )
    return [
        Figure("upstream's fixed wait, over `return 1` through MCP", UPSTREAM_WAIT_MS, call, "ms", at_least=25),
        Figure("summary of a 30 MB save, over json.load", summary, parse, "ms", at_most=3),
    ]


async def measure(folder):
    return await anyio.to_thread.run_sync(_measure, folder)

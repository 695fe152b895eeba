"""Tabletop Simulator: a Lua round trip through MCP, and querying and building large saves."""

import json
import time

import anyio.to_thread

from gamemcp_tts.scripts.bundles import bundle
from tests.benchmarks.harness import Figure, RawClient, interleaved, milliseconds, on_one_core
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


def write_scripted_save(path):
    """Few objects with long scripts, each a bundle of the same modules around a root of its own."""
    code = "".join(
        f"function M.rule{n}(card, bonus)\n  return card.value * {n} + (bonus or 0)\nend\n" for n in range(170)
    )
    modules = {f"lib/part{part}.lua": f"local M = {{ part = {part} }}\n{code}return M" for part in range(4)}
    requires = "".join(f'require("lib.part{part}")\n' for part in range(4))

    def card(number):
        return piece(
            f"{number:06x}", "Card", "Card", LuaScript=bundle("lua", f"id = {number}\n{requires}", modules.get)
        )

    bags = [piece(f"ba{bag:04}", "Bag", ContainedObjects=[card(bag * 24 + n) for n in range(24)]) for bag in range(24)]
    path.write_text(json.dumps({"ObjectStates": bags}, indent=2))


def _save_figures(client, save, subject, queries, changes):
    def load():
        with save.open(encoding="utf-8") as stream:
            return json.load(stream)

    def load_and_dump():
        # Indented, as the game writes a save.
        save.with_name("dumped.json").write_text(json.dumps(load(), indent=2), encoding="utf-8")

    def timed(tool, **arguments):
        return lambda: milliseconds(lambda: client.call(tool, {"path": str(save), **arguments}))

    def first():
        save.touch()
        # A file that was written this very moment is not cached.
        time.sleep(0.05)
        return timed("tts_save_summary")()

    cold, *warm, parse = interleaved(first, *(timed(t, **a) for t, a in queries), lambda: milliseconds(load), rounds=5)
    build, baseline = interleaved(timed("tts_save_build", **changes), lambda: milliseconds(load_and_dump), rounds=3)
    return [
        Figure(f"first query of {subject}, over json.load", cold, parse, "ms", at_most=3),
        Figure(f"slowest second query of {subject}, over json.load", max(warm), parse, "ms", at_most=0.2),
        Figure(f"building {subject}, over loading and dumping it", build, baseline, "ms", at_most=4),
    ]


@on_one_core()
def _measure(folder):
    write_large_save(large := folder / "large.json")
    write_scripted_save(scripted := folder / "scripted.json")
    queries = [
        ("tts_save_find", {"query": "card 77"}),
        ("tts_save_search_scripts", {"query": "rule17("}),
        ("tts_save_inspect", {"object": "ObjectStates/3/ContainedObjects/5"}),
        ("tts_save_summary", {}),
    ]
    arguments = ("--only=tts", "--allow=tts.unsafe")
    with running_game(folder) as game, RawClient.gamemcp(folder / "home", *arguments, settings=game.settings) as client:
        game.unruly = False
        (call,) = interleaved(lambda: client.median_ms("tts_execute_lua", {"script": "return 1"}, calls=50))
        figures = [
            Figure("upstream's fixed wait, over `return 1` through MCP", UPSTREAM_WAIT_MS, call, "ms", at_least=25)
        ]
        new_script = {"scripts": [{"guid": "ObjectStates/3/ContainedObjects/5", "lua": "x = 1"}]}
        figures += _save_figures(client, large, "a 30 MB save of small objects", queries, new_script)
        client.call("tts_pull_scripts", {"path": str(scripted)})
        sources = folder / "home/workspace/tts-scripts"
        # The worst case for a build: every script in the file changes.
        module = sources / "lib/part0.lua"
        module.write_text(module.read_text().replace("part = 0", "part = 9"))
        return figures + _save_figures(
            client, scripted, "a 30 MB save of 576 bundles", queries, {"folder": str(sources)}
        )


async def measure(folder):
    return await anyio.to_thread.run_sync(_measure, folder)

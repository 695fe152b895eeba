"""The user's own Bevy game: reads and writes in frames, and a large query beside the raw request.

It needs the real example game, which .ci/bevy-game builds.
"""

import http.client
import json
from pathlib import Path

import anyio.to_thread

from tests.benchmarks.harness import Figure, RawClient, interleaved, milliseconds
from tests.brp import rig
from tests.support import TOOLS

FRAME_MS = 1000 / 60
READ = ("brp_get", {"entity": "Player"})
WRITE = ("brp_set", {"entity": "Crab", "component": "Transform", "path": "translation.x", "value": 1})
QUERY = ("brp_query", {"components": ["Coin", "Transform"]})
RAW_QUERY = {"data": {"components": ["coin_run::Coin", "bevy_transform::components::transform::Transform"]}}


def raw_query(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(
        "POST", "/", json.dumps({"jsonrpc": "2.0", "id": 1, "method": "world.query", "params": RAW_QUERY})
    )
    assert len(json.load(connection.getresponse())["result"]) > 10_000
    connection.close()


def _measure(folder, program):
    grants = ("--allow=brp.write", "--allow=brp.unsafe")
    with (
        rig.running_game(folder, program=program) as game,
        RawClient.gamemcp(folder / "home", "--only=brp", *grants, settings=game.settings) as client,
    ):
        read, write, at_once = interleaved(
            lambda: client.median_ms(*READ, calls=20),
            lambda: client.median_ms(*WRITE, calls=20),
            lambda: client.concurrent_ms(*READ),
        )
        client.call("brp_coin_run_scatter", {"count": 10_000})
        query, raw = interleaved(
            lambda: milliseconds(lambda: client.call(*QUERY)), lambda: milliseconds(lambda: raw_query(game.port))
        )
    return [
        Figure("reading an entity by name, over a frame", read, FRAME_MS, "ms", at_most=1.25),
        Figure("a checked write by name, over a frame", write, FRAME_MS, "ms", at_most=2.25),
        Figure("32 such reads at once, over a frame", at_once, FRAME_MS, "ms", at_most=4),
        Figure("a query of 10,000 entities, over the raw request", query, raw, "ms", at_most=1.5),
    ]


async def measure(folder):
    program = rig.REAL or TOOLS / "cargo-target/coin_run"
    if not Path(program).is_file():
        print("brp was not measured: run .ci/bevy-game first, to build the game.")
        return []
    return await anyio.to_thread.run_sync(_measure, folder, program)

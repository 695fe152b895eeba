"""Warm search at two sizes, with the real model, and what saving a note costs in embeddings."""

import json
import os
import random
import time
from contextlib import ExitStack

from tests.benchmarks.harness import Figure, RawClient, interleaved
from tests.memory.model import model_folder

WORDS = "door key tower moat lever knight torch bridge gold wolf cave river chest spell boss quest map sword".split()
SEARCH = ("memory_search", {"query": "where is the key to the tower"})


def write_notes(folder, passages):
    """Fifty passages to a file, as in daily logs."""
    chance = random.Random(passages)
    folder.mkdir()
    for day in range(passages // 50):
        notes = (" ".join(chance.choices(WORDS, k=6)) + f" {day} {number}" for number in range(50))
        (path := folder / f"{day}.md").write_text("\n\n".join(notes))
        os.utime(path, (0, 0))


def embedded(client):
    """How many passages the server has embedded, once a search has set it going and it has caught up."""
    client.call(*SEARCH)
    while True:
        status = json.loads(client.call("games_status", {"gameId": "memory"})["content"][0]["text"])
        if not status["embeddings"].startswith(("starting", "loading", "embedding")):
            return status["passagesEmbedded"]
        time.sleep(0.2)


async def measure(folder):
    with ExitStack() as stack:
        clients = []
        for passages in (10_000, 1000):
            write_notes(notes := folder / str(passages), passages)
            settings = {"memory.workspace": notes, "memory.model_dir": model_folder()}
            clients.append(stack.enter_context(RawClient.gamemcp(folder, "--only", "memory", settings=settings)))
            assert embedded(clients[-1]) == passages
        times = interleaved(*(lambda c=client: c.median_ms(*SEARCH, calls=10) for client in clients))
        clients[0].call("memory_save", {"content": "The key is under the mat."})
        added = embedded(clients[0]) - 10_000
    return [
        Figure("Warm search, 10,000 passages beside 1,000", *times, "ms", at_most=5),
        Figure("Passages embedded after saving one note", added, 1, "passages", at_most=1),
    ]

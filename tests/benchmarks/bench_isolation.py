"""Calls to one game while a second is hung, a third floods events and Bevy renders."""

import json
import statistics
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from tests.benchmarks.harness import Figure, interleaved, milliseconds
from tests.core import chess
from tests.support import http_server
from tests.together.catalogue import offline_settings
from tests.together.rigs import as_flags
from tests.together.soak import HttpClient

CALLS = 400
GAMES = '''
from gamemcp import Context, Game, JsonLinesBridge, hookimpl, tool

@tool(read_only=True, timeout=600)
async def ask(ctx: Context, method: str):
    """Pass a request to the game."""
    return await ctx.game.request(method)

@hookimpl
def gamemcp_games():
    return [Game(name, tools=[ask], bridge=JsonLinesBridge(port)) for name, port in %r.items()]
'''


async def measure(folder):
    with ExitStack() as stack:
        ports = {}
        for manner in ("calm", "hung", "flood"):
            command = [sys.executable, Path(__file__).with_name("noisy_game.py"), manner]
            game = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(game.kill)
            ports[manner] = int(game.stdout.readline())
        variables = chess.installed(folder / "site", noisy=GAMES % ports)
        base, server = stack.enter_context(http_server(folder, *as_flags(offline_settings(folder)), env=variables))
        client, painter = (stack.enter_context(closing(HttpClient(base, stateless=False))) for _ in range(2))
        painter.call("gen_spawn_primitive", {"name": "cube", "shape": "Cuboid"})
        painter.call("gen_screenshot", {})
        memory = []

        def p99():
            times = [milliseconds(lambda: client.call("calm_ask", {"method": "look"})) for _ in range(CALLS)]
            return statistics.quantiles(times, n=100)[-1]

        def paint(done):
            while not done.is_set():
                painter.call("gen_screenshot", {})

        def p99_in_trouble():
            stuck = {"tool": "hung_ask", "arguments": {"method": "look"}, "async": True}
            jobs = [json.loads(client.call("games_call_tool", stuck))["job_id"] for _ in range(32)]
            client.call("flood_ask", {"method": "flood"})
            (rendering := threading.Thread(target=paint, args=[done := threading.Event()])).start()
            measured = p99()
            memory.append(psutil.Process(server.pid).memory_info().rss / 2**20)
            done.set()
            rendering.join()
            client.call("flood_ask", {"method": "rest"})
            for job in jobs:
                client.call("job_cancel", {"job_id": job})
            return measured

        troubled, quiet = interleaved(p99_in_trouble, p99)
    return [
        Figure(f"p99 of a fourth game, beside 3 x its quiet {quiet:.1f} ms + 10", troubled, 3 * quiet + 10, "ms", 1),
        Figure("Server memory, last round beside first", memory[-1], memory[0], "MB", at_most=1.1),
    ]

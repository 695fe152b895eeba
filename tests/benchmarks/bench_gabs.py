"""Calls through the gabs plugin, against the bare SDK and against calling the same game directly."""

import os
import socket
import statistics
import time

import anyio

from gamemcp_gabp import _wire as wire
from tests.benchmarks.harness import ECHO, Figure, RawClient, interleaved, milliseconds
from tests.gabs.helpers import GAME, Site

SLEEP = {"ms": 100}
CALLS = 32
INPUTS = {"seed": "7", "world": "Westmarch", "save": "before the raid"}


class DirectClient:
    def __init__(self, env):
        self.socket = socket.create_connection(("127.0.0.1", int(env["GABP_SERVER_PORT"])))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = wire.FrameReader()
        self.exchange("session/hello", {"token": env["GABP_TOKEN"]})

    def exchange(self, method, params, count=1):
        for _ in range(count):
            self.socket.sendall(wire.encode_frame(wire.envelope("request", method=method, params=params)))
        while count:
            count -= len(list(self.reader.feed(self.socket.recv(65536))))


def crash_report_ms(site, server):
    """From the game's last instruction until the client has read its exit code, and a full log tail."""
    server.call("games_start", GAME | {"launchInputs": INPUTS})
    try:
        server.call("demo_test_crash", {"stamp": True, "lines": 5000})
    except RuntimeError as failure:
        reported = time.time()
        if '"exitCode":7' not in str(failure):
            raise
    return (reported - site.lines("crashed")[-1]) * 1000


def measure_calls(site):
    declared = {name: {"description": name, "type": "string", "args": [f"--{name}=${{value}}"]} for name in INPUTS}
    site.configure(launchInputs=declared)
    with RawClient.gamemcp(site.home, "--only=gabs", settings=site.settings) as server, RawClient.bare_echo() as bare:
        server.call("games_start", GAME)
        direct = DirectClient(site.lines("launches")[-1]["env"])
        routed = {"gameId": "demo", "tool": "demo_test_echo", "arguments": ECHO[1]}
        by_name, through_call_tool, echo = interleaved(
            lambda: server.median_ms("demo_test_echo", ECHO[1]),
            lambda: server.median_ms("games_call_tool", routed),
            lambda: bare.median_ms(*ECHO),
        )
        together, directly = interleaved(
            lambda: server.concurrent_ms("games_call_tool", {"tool": "demo_test_sleep", "arguments": SLEEP}, CALLS),
            lambda: milliseconds(
                lambda: direct.exchange("tools/call", {"name": "test/sleep", "arguments": SLEEP}, CALLS)
            ),
        )
        direct.socket.close()
        server.call("games_kill", GAME)
        crash = statistics.median(crash_report_ms(site, server) for _ in range(9))
    return [
        Figure("Median call of a game's tool by name, against a bare SDK echo", by_name, echo, "ms", at_most=1.5),
        Figure(
            "Median call through games_call_tool, against a bare SDK echo", through_call_tool, echo, "ms", at_most=1.5
        ),
        Figure(
            f"{CALLS} concurrent calls of 100 ms, against calling the game directly",
            together,
            directly,
            "ms",
            at_most=1.5,
        ),
        Figure("Reporting a crash with its exit code, against the target", crash, 100, "ms", at_most=1),
    ]


async def count_syncs(site, calls=1000):
    syncs, real_fsync = [], os.fsync
    async with site.server() as client:
        await client.ok("games_start", GAME)
        os.fsync = syncs.append
        try:
            for _ in range(calls):
                await client.ok("demo_test_echo", ECHO[1])
        finally:
            os.fsync = real_fsync
    return Figure("Disk syncs, against the number of calls", len(syncs), calls, "", at_most=0)


async def measure(folder):
    site = Site(folder)
    try:
        return [*await anyio.to_thread.run_sync(measure_calls, site), await count_syncs(site)]
    finally:
        site.finish()

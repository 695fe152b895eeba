"""The file bridge, through a real server process, against the stand-in engine at the game's own tick."""

import statistics
import time

import anyio.to_thread
import psutil

from tests.benchmarks.harness import ROUNDS, Figure, RawClient, milliseconds
from tests.gmod.standin import make_game, running, settings_for

TICK_MS = 15
CALLS = 200
IDLE_SECONDS = 10
IDLE_FRAMES = 400
CALL = ("lua_run_sv", {"code": "return 1"})

# Times all that the addon does on a frame, by the process's own clock. Its calls into the stand-in count too.
METER = """
local pulse = hook.GetTable().Think.MCP_Pulse
spent, frames = 0, 0
MCP.internal.bridge.lastRequest = -math.huge
hook.Add("Think", "MCP_Pulse", function()
    local started = os.clock()
    pulse()
    spent, frames = spent + os.clock() - started, frames + 1
end)"""


def _idle_ms_per_frame(engine):
    """The sum for both realms, which on a listen server share a frame."""
    realms = ("server", "client")
    for realm in realms:
        engine.lua(METER, realm)
    time.sleep(IDLE_FRAMES * TICK_MS / 1000)
    return sum(engine.lua("return spent / frames * 1000", realm) for realm in realms)


def _measure(folder):
    game_dir = make_game(folder)
    with (
        running(game_dir, "-tick", str(TICK_MS / 1000)) as engine,
        RawClient.gamemcp(folder / "home", "--only", "gmod", settings=settings_for(game_dir)) as client,
    ):
        client.call("player_state_cl", {})
        client.median_ms(*CALL, calls=10)
        serial = statistics.mean(milliseconds(lambda: client.call(*CALL)) for _ in range(CALLS))
        together = statistics.median(client.concurrent_ms(*CALL) for _ in range(ROUNDS))
        server = psutil.Process(client.process.pid)
        before = sum(server.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        idle = sum(server.cpu_times()[:2]) - before
        engine.console("mcp_poll_interval 0.25")
        addon = _idle_ms_per_frame(engine)
    return [
        Figure("Back-to-back calls, mean, to one tick", serial, TICK_MS, "ms", at_most=1.25),
        Figure("32 concurrent calls, to one tick", together, TICK_MS, "ms", at_most=3),
        Figure("CPU time of a connected, idle host, to the time passed", idle, IDLE_SECONDS, "s", at_most=0.01),
        Figure("CPU time of the idle addon on a frame, to one tick", addon, TICK_MS, "ms", at_most=0.01),
    ]


async def measure(folder):
    return await anyio.to_thread.run_sync(_measure, folder)

"""The server with every plugin loaded, beside a bare SDK server."""

import compileall
import sys

import psutil

from tests.benchmarks.harness import ECHO, Figure, RawClient, interleaved, milliseconds
from tests.core import chess
from tests.together.catalogue import offline_settings

OUR_ECHO = ("chess_echo", ECHO[1])
CALLS = 1500
# One start differs from the next by more than the target allows.
START_ROUNDS = 31
# What Windows runs, since its pipes cannot be polled.
ON_THREADS = (
    "import gc; gc.disable(); from gamemcp._server import pipes; pipes.can_poll = lambda *_: False; "
    "from gamemcp.__main__ import main; main()"
)


async def measure(folder):
    settings = [f"--set={key}={value}" for key, value in offline_settings(folder).items()]
    variables = chess.installed(folder / "site")
    compileall.compile_dir(folder / "site", quiet=1)

    def ours():
        return RawClient([sys.executable, "-m", "gamemcp", "serve", *settings], variables)

    def threaded():
        return RawClient([sys.executable, "-c", ON_THREADS, "serve", *settings], variables)

    for warm_up in (ours, RawClient.bare_echo):
        start_ms(warm_up)
    start = interleaved(lambda: start_ms(ours), lambda: start_ms(RawClient.bare_echo), rounds=START_ROUNDS)
    memory = interleaved(lambda: idle_mb(ours), lambda: idle_mb(RawClient.bare_echo))
    with ours() as polled, threaded() as threads, RawClient.bare_echo() as bare:
        pairs = [(polled, OUR_ECHO), (threads, OUR_ECHO), (bare, ECHO)]
        call = interleaved(*(lambda c=client, a=echo: c.median_ms(*a) for client, echo in pairs))
        rate = interleaved(
            *(lambda c=client, a=echo: 1000 * CALLS / c.concurrent_ms(*a, CALLS) for client, echo in pairs)
        )
    return [
        Figure("Median call", call[0], call[2], "ms", at_most=0.7),
        Figure("Median call, thread streams", call[1], call[2], "ms", at_most=1.0),
        Figure("Throughput, 32 in flight", rate[0], rate[2], "calls/s", at_least=2.0),
        Figure("Throughput, 32 in flight, thread streams", rate[1], rate[2], "calls/s", at_least=1.1),
        Figure("Start to tools/list", *start, "ms", at_most=1.1),
        Figure("Idle memory", *memory, "MB", at_most=1.15),
    ]


def start_ms(start):
    clients = []

    def list_tools():
        clients.append(start())
        clients[0].request("tools/list", {})

    elapsed = milliseconds(list_tools)
    with clients[0]:
        return elapsed


def idle_mb(start):
    with start() as client:
        client.request("tools/list", {})
        return psutil.Process(client.process.pid).memory_info().rss / 2**20

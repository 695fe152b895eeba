"""Mixed calls from eight HTTP clients to one server with every game, and what the server holds before and after."""

import http.client
import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import anyio
import psutil

from gamemcp_brp.http import IDLE_SECONDS
from tests.core import chess
from tests.support import eventually, http_server
from tests.together.rigs import as_flags, running_games

CLIENTS = 8
# A plugin that looks inside the server.
GAUGE = '''
import asyncio
from gamemcp import Game, hookimpl, tool

@tool(read_only=True)
async def tasks():
    """Count the server's tasks."""
    return len(asyncio.all_tasks())

@hookimpl
def gamemcp_games():
    return [Game("gauge", tools=[tasks])]
'''


class HttpClient:
    """Blocking and cheap, so that the server does most of the work. It speaks either protocol era."""

    def __init__(self, base, *, stateless):
        self._connection = http.client.HTTPConnection(urlsplit(base).netloc, timeout=120)
        self._ids = itertools.count(1)
        version = "2026-07-28" if stateless else "2025-11-25"
        self._headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": version,
        }
        about = {"protocolVersion": version, "clientInfo": {"name": "soak", "version": "1"}}
        self._meta = None
        if stateless:
            self._meta = {f"io.modelcontextprotocol/{k}": v for k, v in (about | {"clientCapabilities": {}}).items()}
        else:
            headers, _ = self._post({"id": 0, "method": "initialize", "params": about | {"capabilities": {}}})
            self._headers["Mcp-Session-Id"] = headers["Mcp-Session-Id"]
            self._post({"method": "notifications/initialized"})

    def call(self, tool, arguments, *, fails=False):
        params = {"name": tool, "arguments": arguments} | ({"_meta": self._meta} if self._meta else {})
        message = {"id": next(self._ids), "method": "tools/call", "params": params}
        _, body = self._post(message, {"Mcp-Method": "tools/call", "Mcp-Name": tool})
        answer = json.loads([line for line in body.splitlines() if b'"jsonrpc"' in line][-1].removeprefix(b"data:"))
        assert (answer["id"], answer.get("result", {}).get("isError")) == (message["id"], fails), answer
        return answer["result"]["content"][0]["text"]

    def close(self):
        if self._meta is None:
            self._connection.request("DELETE", "/mcp", headers=self._headers)
            self._connection.getresponse().read()
        self._connection.close()

    def _post(self, message, headers=None):
        self._connection.request(
            "POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}), self._headers | (headers or {})
        )
        response = self._connection.getresponse()
        return response.headers, response.read()


def mixed_calls(client, number, probes, count, seed):
    """Make `count` calls, chosen at random."""
    chance = random.Random(f"{number} {seed}")
    name = f"cube{number}"

    def echo():
        text = str(chance.random())
        assert json.loads(client.call("chess_echo", {"text": text})) == {"text": text}

    def job():
        started = client.call("games_call_tool", {"tool": "chess_think", "arguments": {"seconds": 0}, "async": True})
        client.call("job_collect", {"job_id": json.loads(started)["job_id"]})

    def long_result():
        handle = json.loads(client.call("chess_echo", {"text": "x", "times": 70_000}))["handle"]
        client.call("games_read_result", {"handle": handle, "limit": 100})

    def edit():
        client.call("gen_spawn_primitive", {"name": name, "shape": "Cuboid"})
        client.call("gen_delete_entity", {"name": name})

    actions = [
        (echo, 1),
        (job, 2),
        (long_result, 2),
        (edit, 2),
        (lambda: client.call("chess_say", {"text": "line", "times": 50}), 1),
        (lambda: client.call("chess_echo", {"txet": ""}, fails=True), 1),
        (lambda: client.call("games_tool_names", {"query": "spawn a prop", "limit": 5}), 1),
        (lambda: client.call("games_batch", {"steps": [{"tool": "chess_hint"}] * 3}), 1),
        *((lambda probe=probe: client.call(*probe), 1) for probe in probes.values()),
    ]
    while count > 0:
        action, calls = chance.choice(actions)
        action()
        count -= calls


async def soak(folder, warm_up_calls, calls):
    """Gives what the server held after the warm-up, and at the end."""
    (temporary := folder / "temporary").mkdir()
    variables = chess.installed(folder / "site", gauge=GAUGE) | dict.fromkeys(["TMPDIR", "TEMP"], str(temporary))
    async with running_games(folder / "games") as (settings, probes):
        with http_server(folder / "home", *as_flags(settings), env=variables) as (base, process):
            server = psutil.Process(process.pid)

            def run(count):
                def work(number):
                    with closing(HttpClient(base, stateless=number % 2 == 1)) as client:
                        mixed_calls(client, number, probes, count // CLIENTS, count)

                with ThreadPoolExecutor(CLIENTS) as pool:
                    list(pool.map(work, range(CLIENTS)))

            def held():
                with closing(HttpClient(base, stateless=True)) as client:
                    leftovers = [*temporary.rglob("*"), *folder.rglob("*.tmp")]
                    return {
                        "memory": sum(item.memory_info().rss for item in [server, *server.children(True)]) / 2**20,
                        "tasks": int(client.call("gauge_tasks", {})),
                        "descriptors": server.num_handles() if psutil.WINDOWS else server.num_fds(),
                        "temporary files": len(leftovers),
                        "child processes": len(server.children(recursive=True)),
                    }

            async def settled():
                """Connections that clients have closed take a moment to go, and brp's spare ones a little longer."""
                await anyio.sleep(IDLE_SECONDS)
                readings = []

                async def steady():
                    await anyio.sleep(0.3)
                    readings.append(await anyio.to_thread.run_sync(held))
                    counts = [reading | {"memory": 0} for reading in readings[-3:]]
                    return counts == counts[:1] * 3

                await eventually(steady, 120)
                return readings[-1]

            await anyio.to_thread.run_sync(run, warm_up_calls)
            before = await settled()
            await anyio.to_thread.run_sync(run, calls)
            return before, await settled()

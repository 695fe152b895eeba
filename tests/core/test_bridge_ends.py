"""The same cases for the game's end of the bridge in each language, each on its real runtime."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import pytest

import gamemcp
from gamemcp import Context, Game, JsonLinesBridge, hookimpl, tool
from gamemcp.testing import connect
from tests.sbox.csharp.toolchain import Dotnet
from tests.support import need

BRIDGES = Path(gamemcp.__file__).parent / "_template" / "bridge"
TOKEN = "open sesame"
PYTHON_GAME = """
from game_bridge import GameBridge, Refusal
calls = []
def echo(value):
    calls.append(1)
    bridge.emit("echoed", "Echo é", calls=len(calls))
    return value
def refuse():
    raise Refusal("loading", "The level is loading.")
bridge = GameBridge({"echo": echo, "refuse": refuse, "fail": lambda: {}["oops"], "calls": lambda: len(calls),
                     "nothing": lambda: None, "no_json": lambda: print})
print("ready" if bridge.listening else "silent", flush=True)
while bridge.listening:
    bridge.poll(1)
"""
LUA_GAME = """
local GameBridge = require("game_bridge")
local calls, bridge = 0, nil
bridge = GameBridge.new({ json = require("dkjson"), methods = {
    echo = function(params)
        calls = calls + 1
        bridge:emit("echoed", "Echo \\195\\169", { calls = calls })
        return params.value
    end,
    refuse = function() GameBridge.refuse("loading", "The level is loading.") end,
    fail = function() error("oops") end,
    calls = function() return calls end,
    nothing = function() end,
    no_json = function() return print end,
} })
print(bridge.listener and "ready" or "silent")
io.stdout:flush()
while bridge.listener do bridge:poll(1) end
"""
CSHARP_GAME = """
var calls = 0;
using var bridge = new GameMcp.GameBridge();
bridge.Methods["echo"] = parameters =>
{
    bridge.Emit("echoed", "Echo é", new { calls = ++calls });
    return parameters["value"];
};
bridge.Methods["refuse"] = _ => throw new GameMcp.Refusal("loading", "The level is loading.");
bridge.Methods["fail"] = _ => throw new System.InvalidOperationException("oops");
bridge.Methods["calls"] = _ => calls;
bridge.Methods["nothing"] = _ => null;
bridge.Methods["no_json"] = _ => typeof(int);
System.Console.WriteLine(bridge.Listening ? "ready" : "silent");
for (; bridge.Listening; System.Threading.Thread.Sleep(5)) bridge.Poll();
"""


@pytest.fixture(scope="module", params=["python", "luajit", "lua5.4", "csharp"])
def run_game(request, tmp_path_factory):
    """Runs the game with these variables, and gives its first line."""
    if request.param == "csharp":
        dotnet, folder = Dotnet(), tmp_path_factory.mktemp("csharp")
        (folder / "Game.cs").write_text(CSHARP_GAME, encoding="utf-8")
        assert dotnet.compile(folder / "game.dll", [folder / "Game.cs", BRIDGES / "GameBridge.cs"], target="exe") == ""
    elif request.param == "python":
        command = [getattr(sys, "_base_executable", sys.executable), "-SBc", PYTHON_GAME]
    else:
        command = [need(shutil.which(request.param), f"{request.param}, lua-socket and lua-dkjson"), "-e", LUA_GAME]

    @contextmanager
    def run(**variables):
        with ExitStack() as stack:
            with mock.patch.dict(os.environ, variables):
                if request.param == "csharp":
                    process = stack.enter_context(dotnet.run(folder / "game.dll"))
                else:
                    process = stack.enter_context(subprocess.Popen(command, cwd=BRIDGES, stdout=subprocess.PIPE))
                    stack.callback(process.kill)
            yield process.stdout.readline().strip()

    return run


@pytest.fixture(scope="module")
def port(run_game):
    with run_game(GAME_BRIDGE_PORT=str(port := free_port()), GAME_BRIDGE_TOKEN=TOKEN) as first_line:
        assert first_line == b"ready"
        yield port


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@tool()
async def ask(ctx: Context[Game], method: str, params: dict[str, Any] | None = None):
    """Send any request."""
    return {"answer": await ctx.game.request(method, params)}


def client_for(home, port, token=TOKEN):
    plugin = ModuleType("gamemcp_toy")
    plugin.gamemcp_games = hookimpl(lambda: [Game("toy", tools=[ask], bridge=JsonLinesBridge(port, token=token))])
    return connect(home, plugins={"toy": plugin})


def line(method, **params):
    return json.dumps({"id": 1, "method": method, "params": params}).encode() + b"\n"


def dial(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def everything_until_it_hangs_up(connection):
    received = b""
    with suppress(ConnectionError):
        while data := connection.recv(1 << 16):
            received += data
    return received


def test_without_a_token_it_does_not_listen(run_game):
    with run_game(GAME_BRIDGE_PORT=str(free_port())) as first_line:
        assert first_line == b"silent"


async def test_values_events_and_failures_reach_the_assistant(home, port):
    async with client_for(home, port) as client:
        value = {"text": 'é "😀"\n', "list": [1, -2.5, True], "large": "x" * 20_000}
        reply = await client.call("toy_ask", method="echo", params={"value": value})
        assert reply.value == {"answer": value}
        assert [(event["kind"], event["text"], event["calls"] > 0) for event in reply.events] == [
            ("echoed", "Echo é", True)
        ]
        assert await client.ok("toy_ask", method="nothing") == {"answer": None}
        errors = [await client.fails("toy_ask", method=name) for name in ("refuse", "fail", "no_json", "missing")]
        assert [error["code"] for error in errors] == ["loading", "game_error", "game_error", "unknown_method"]
        assert (errors[0]["message"], "oops" in errors[1]["message"]) == ("The level is loading.", True)
        assert (await client.ok("games_status", gameId="toy"))["status"] == "connected"


async def test_nothing_runs_without_the_token_and_no_garbage_stops_the_game(home, port):
    async with client_for(home, port, token="wrong") as client:
        assert (await client.fails("toy_ask", method="calls"))["code"] == "bad_token"
    echo = line("echo", value=1)
    openings = [echo, line("hello"), line("hello", token=True), b"POST / HTTP/1.1\r\n\r\n", b"x" * 5000 + b"\xff"]
    openings += [b"[]\n", b"null\n", b'{"params": 1}\n', b"[" * 3000 + b"\n", line("hello", token=TOKEN) + b"{\n"]
    openings += [line("hello", token=TOKEN, padding="x" * 4096)]
    async with client_for(home, port) as client:
        before = await client.ok("toy_ask", method="calls")
        for opening in openings:
            with dial(port) as connection:
                connection.sendall(opening + (echo if opening.endswith(b"\n") else b""))
                assert b"echoed" not in everything_until_it_hangs_up(connection)
        assert await client.ok("toy_ask", method="calls") == before


def test_requests_may_come_in_pieces_or_together_while_others_idle(port):
    large = "x" * 6_000_000
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(dial(port))
        connection = stack.enter_context(dial(port))
        hello = line("hello", token=TOKEN)
        connection.sendall(hello[:9])
        time.sleep(0.05)
        connection.sendall(hello[9:] + b'\r\n{"cancel": 9}\n' + line("echo", value=large) + line("echo", value=2))
        lines = stack.enter_context(connection.makefile("rb"))
        messages = [json.loads(lines.readline()) for _ in range(5)]
    assert [message["result"] for message in messages if "id" in message] == [{"protocol": 1}, large, 2]

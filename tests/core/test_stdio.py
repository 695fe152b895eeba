import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from gamemcp.testing import spawn
from tests.core import chess

INITIALIZE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
THREADED = (
    "from gamemcp._server import pipes; pipes.can_poll = lambda *_: False; from gamemcp.__main__ import main; main()"
)
IMPATIENT = "from gamemcp import __main__ as command; command.EXIT_SECONDS = 1; command.main()"


def line(**message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def call(request_id, name, **arguments):
    return line(id=request_id, method="tools/call", params={"name": name, "arguments": arguments})


@contextmanager
def raw_server(home, env, *arguments, start=("-m", "gamemcp")):
    command = [sys.executable, *start, "serve", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        (home.parent / "stderr").open("wb") as errors,
        subprocess.Popen(
            command, env={**os.environ, **env, "GAMEMCP_HOME": str(home)}, stderr=errors, **pipes
        ) as server,
    ):

        def exchange(data):
            server.stdin.write(data)
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        try:
            exchange(b"\xef\xbb\xbf" + line(id=0, method="initialize", params=INITIALIZE))
            server.stdin.write(line(method="notifications/initialized"))
            yield exchange
            server.stdin.close()
            assert server.wait(60) == 0
        finally:
            server.kill()


@pytest.mark.parametrize("start", [("-m", "gamemcp"), ("-c", THREADED)], ids=["polled", "threads as on Windows"])
def test_broken_messages_and_stray_prints_leave_the_server_serving(home, installed, start):
    with raw_server(home, installed, "--only", "chess", start=start) as exchange:
        assert exchange(b"{not json\n")["error"]["code"] == -32700
        assert exchange(b"\xff\xfe\n")["error"]["code"] == -32700
        assert exchange(b"[" * 100_000 + b"\n")["error"]["code"] == -32700
        assert exchange(b'{"id": 4, "method": "ping"}\n')["id"] == 4
        assert exchange(line(id=5, method="no/such"))["error"]["code"] == -32601
        assert exchange(line(id=6, method="tools/call", params={"name": 1}))["error"]["code"] == -32602
        assert "finite" in exchange(call(7, "chess_think", seconds=float("nan")))["result"]["content"][0]["text"]
        assert "64 MB" in exchange(b"x" * (65 << 20) + b"\n")["error"]["message"]
        printed = exchange(b"\r\n" + call(8, "chess_misbehave", how="print").replace(b"\n", b"\r\n"))
        assert printed["result"]["content"][0]["text"] == "printed"
        assert len(exchange(call(9, "chess_photo", side=400))["result"]["content"][1]["data"]) > 600_000
    errors = (home.parent / "stderr").read_text()
    assert all(stray in errors for stray in ("stray print", "stray write", "stray child"))


def test_closing_stdin_ends_the_server_during_a_call(home, installed):
    with raw_server(home, installed, "--only", "chess", "--verbose") as exchange:
        waiting = {"name": "chess_think", "arguments": {"seconds": 55}, "_meta": {"progressToken": "t"}}
        assert exchange(line(id=1, method="tools/call", params=waiting))["params"]["message"] == "thinking"
    errors = (home.parent / "stderr").read_text()
    assert "listed tools" in errors
    assert "tools/call" in errors


def test_a_handler_that_never_returns_does_not_keep_the_server_after_its_client(home, installed):
    with raw_server(home, installed, "--only", "chess", start=("-c", IMPATIENT)) as exchange:
        stuck = {"tool": "chess_ponder", "arguments": {"seconds": 3600}, "timeout": 1}
        assert "did not finish" in exchange(call(1, "games_call_tool", **stuck))["result"]["content"][0]["text"]


@pytest.mark.parametrize("era", ["legacy", "auto"])
async def test_plugins_that_fail_to_import_are_reported_beside_those_that_work(home, tmp_path, era):
    env = chess.installed(
        tmp_path / "site", broken="print('hello'); import no_such_module", quitter="raise SystemExit(1)"
    )
    async with spawn(home, "--only", "chess,broken,quitter", "--board", "glass", env=env, era=era) as client:
        problems = (await client.ok("games_status"))["problems"]
        assert [problem["subject"] for problem in problems] == ["plugin broken", "plugin quitter"]
        assert "no_such_module" in problems[0]["problem"]
        assert (await client.ok("games_show", gameId="chess"))["settings"]["board"] == "glass"

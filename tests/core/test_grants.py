import json
from pathlib import Path

import pytest
from pydantic import Field

import gamemcp
from gamemcp import Arguments, Game, Tool
from gamemcp._runtime import audit
from tests.core.test_discovery import plugin_of
from tests.support import run_cli


def store(home, **grants):
    home.mkdir(exist_ok=True)
    (home / "grants.json").write_text(json.dumps({"version": 1, **grants}))


async def test_a_running_server_sees_the_command_that_its_refusal_gives(serve, home, installed):
    async with serve() as client:
        error = await client.fails("chess_script", code="x")
        assert (error["code"], error["command"]) == ("capability_required", "gamemcp allow chess.unsafe")
        assert run_cli(home, *error["command"].split()[1:], env=installed).returncode == 0
        assert await client.ok("chess_script", code="x") == "ran x"
        assert run_cli(home, "deny", "chess.unsafe", env=installed).returncode == 0
        assert "has denied" in (await client.fails("chess_script", code="x"))["message"]


async def test_an_argument_can_need_a_grant(serve):
    async with serve() as client:
        assert await client.ok("chess_hint", script="") == {"scripted": False}
        assert "'script'" in (await client.fails("chess_hint", script="x"))["message"]


async def test_deny_beats_a_grant_and_read_only_beats_both(serve, home):
    store(home, deny=["chess.*"])
    async with serve(allow=["chess.unsafe"]) as client:
        for name, arguments in [("chess_echo", {"text": "a"}), ("games_events", {"gameId": "chess"})]:
            assert (await client.fails(name, arguments))["code"] == "game_denied"
        assert (await client.ok("games_status", gameId="chess"))["status"] == "denied"
    store(home, allow=["chess.unsafe"])
    async with serve(read_only=True) as client:
        assert (await client.fails("games_call_tool", tool="script", arguments={"code": "x"}))["code"] == "read_only"
        assert await client.ok("games_call_tool", tool="echo", arguments={"text": "a"}) == {"text": "a"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"{", "line 1"), (b'{"version": 2}', "'version'"), (b'{"denny": []}', "'denny'"), (b"\xff\xfe{\0", "not UTF-8")],
)
async def test_unreadable_grants_let_nothing_run(serve, home, content, cause):
    async with serve(allow=["chess.unsafe"]) as client:
        home.mkdir(exist_ok=True)
        (home / "grants.json").write_bytes(content)
        message = (await client.fails("chess_script", code="x"))["message"]
        assert "grants.json" in message
        assert cause in message


async def test_a_misspelt_grant_stops_the_server(serve):
    with pytest.raises(gamemcp.ToolError, match=r"Did you mean 'chess\.unsafe'"):
        async with serve(allow=["chess.unsave"]):
            pass


async def test_writing_outside_the_workspace_needs_a_grant_also_through_a_link(serve, home, tmp_path):
    workspace, outside = home / "workspace", tmp_path / "outside"
    outside.mkdir()
    async with serve() as client:
        assert await client.ok("chess_save", path="é/a.pgn") == {"path": str(workspace / "é" / "a.pgn")}
        (workspace / "link").symlink_to(outside)
        for path in (outside / "a.pgn", "../../outside/a.pgn", "link/a.pgn"):
            assert (await client.fails("chess_save", path=str(path)))["capability"] == "chess.write"
        assert (await client.fails("chess_save", path="a\0b"))["code"] == "invalid_path"
    assert list(outside.iterdir()) == []
    async with serve(allow=["chess.write"]) as client:
        await client.ok("chess_save", path="link/a.pgn")
    assert (outside / "a.pgn").read_text() == "e4"


@pytest.mark.parametrize("in_workspace", [False, True])
async def test_no_grant_opens_our_own_files(serve, home, in_workspace):
    settings = {"workspace": home} if in_workspace else {}
    async with serve(allow=["chess.write"], settings=settings) as client:
        for path in ("grants.json", "GRANTS.JSON", "config.toml", "state/audit.jsonl"):
            assert (await client.fails("chess_save", path=str(home / path)))["code"] == "protected_path"


async def test_installed_code_is_never_a_place_to_write(serve):
    async with serve(allow=["chess.write"]) as client:
        for package in (gamemcp, pytest):
            path = Path(package.__file__).with_name("game.pgn")
            assert (await client.fails("chess_save", path=str(path)))["code"] == "protected_path"


async def test_every_call_is_one_audit_line_without_values(serve, home):
    async with serve() as client:
        await client.ok("games_call_tool", tool="chess_echo", arguments={"text": "hunter2"})
        await client.fails("chess_script", code="hunter2")
    text = (home / "state" / "audit.jsonl").read_text()
    lines = [(line["tool"], line["outcome"], line["arguments"]) for line in map(json.loads, text.splitlines())]
    assert lines == [
        ("chess_echo", "ok", ["text"]),
        ("games_call_tool", "ok", ["tool", "arguments"]),
        ("chess_script", "capability_required", ["code"]),
    ]
    assert "hunter2" not in text


async def test_the_audit_log_rotates(serve, home, monkeypatch):
    monkeypatch.setattr(audit, "FILE_BYTES", 500)
    async with serve() as client:
        for _ in range(40):
            await client.ok("chess_echo", text="a")
    names = {path.name for path in (home / "state").glob("audit*")} - {"audit.jsonl"}
    assert names == {"audit.1.jsonl", "audit.2.jsonl", "audit.3.jsonl"}


@pytest.mark.parametrize("key", ["lua_script", "luaScript"])
async def test_an_argument_needs_its_grant_by_any_of_its_names(serve, key):
    class Spawn(Arguments, populate_by_name=True):
        lua_script: str = Field("", alias="luaScript")

    spawn = Tool("spawn", "Spawns.", lambda _ctx, _args: "ran", arguments=Spawn, argument_requires={key: ["unsafe"]})
    async with serve(plugins={"table": plugin_of([Game("table", tools=[spawn])])}) as client:
        assert await client.ok("spawn") == await client.ok("spawn", luaScript="") == "ran"
        for name in ("lua_script", "luaScript"):
            assert (await client.fails("spawn", {name: "x"}))["capability"] == "table.unsafe"

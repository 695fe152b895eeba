import asyncio
import itertools
import socket

import anyio
import pytest

from gamemcp_tts import installation
from gamemcp_tts.link import bridge, gateway, route, wire
from tests.support import eventually
from tests.tts.helpers import events, lua, push, settle, write
from tests.tts.peers import editor, editors_gateway


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


@pytest.fixture
async def hosting(client):
    assert (await client.ok("tts_status"))["holdsEditorPort"]
    return client


async def test_status_tells_the_gateway_from_the_game(client, game):
    status = await client.ok("tts_status")
    expected = {"connected": True, "mode": "gateway", "routeTag": "MCP", "gatewayAnswers": True, "gameAnswers": True}
    assert expected.items() <= status.items()
    game.stop()
    status = await client.ok("tts_status")
    assert (status["connected"], status["gatewayAnswers"], status["gameAnswers"]) == (False, True, False)
    assert "not running" in status["detail"]


CALLS = {
    "tts_execute_lua": {"script": "return 1"},
    "tts_send_custom_message": {"customMessage": {"a": 1}},
    "tts_list_scripts": {},
    "tts_push_scripts": {"reload": True, "listenAfterLoadMs": 0},
}


async def refused_then_served(client, game):
    game.stop()
    for name, arguments in CALLS.items():
        failure = await client.fails(name, arguments)
        assert (failure["code"], failure["executed"]) == ("game_not_running", False)
    game.start()
    for name, arguments in CALLS.items():
        await client.ok(name, arguments)


async def test_a_refused_connection_fails_the_call_and_nothing_else(client, game):
    await refused_then_served(client, game)


async def test_a_refused_connection_behind_an_editors_gateway(client, game):
    async with editors_gateway(game):
        await refused_then_served(client, game)


async def test_a_crash_during_a_call_is_noticed(hosting, game):
    game.tamper = lambda data: None
    async with anyio.create_task_group() as group:

        async def crash():
            await eventually(lambda: game.run("return score") == 1)
            game.stop()

        group.start_soon(crash)
        failure = await hosting.fails("tts_execute_lua", script="score = 1", maxWaitMs=80_000)
    assert (failure["code"], failure["executed"]) == ("game_closed", "unknown")


async def test_a_crash_during_a_reload_is_noticed_and_a_slow_reload_is_left_alone(hosting, game, monkeypatch):
    looks = itertools.count()

    def is_open():
        if not game.pushes() or next(looks) < 3:
            return True
        game.stop()
        return False

    monkeypatch.setattr(installation, "is_open", is_open)
    monkeypatch.setattr(bridge, "PATIENCE_SECONDS", 0.1)
    game.tamper = lambda data: None if game.pushes() else data
    failure = await hosting.fails("tts_push_scripts", reload=True)
    assert (failure["code"], failure["executed"], "backup" in failure) == ("game_closed", "unknown", True)
    assert game.received[-1] == game.pushes()[0]


async def test_it_joins_an_editors_gateway_behind_another_mcp_client(client, game, monkeypatch):
    monkeypatch.setattr(route, "HEARTBEAT_SECONDS", 0.05)
    async with editors_gateway(game) as theirs, editor(game, "tts-tools-mcp-1", "MCP") as first:
        result = await client.ok("tts_execute_lua", script='print("<@MCP@>for us") return {1}')
        assert (result["returnValue"], result["prints"]) == ([1], ["for us"])
        assert len((await client.ok("tts_spawn_object", type="Bag"))["guid"]) == 6
        assert (await client.fails("tts_execute_lua", script="\n="))["error"]["line"] == 2
        assert (await first.next(messageID=2))["payload"]["message"] == "for us"
        assert list(theirs.tags.values()) == ["MCP", "MCP"]
        assert not (await client.ok("tts_status"))["holdsEditorPort"]
        await eventually(lambda: sum(frame["type"] == "heartbeat" for frame in theirs.frames) > 3)


async def test_a_port_that_an_editors_gateway_gave_up_is_not_taken_unasked(client, game):
    for _ in range(2):
        async with editors_gateway(game):
            assert not (await client.ok("games_connect", gameId="tts"))["holdsEditorPort"]
        await eventually(lambda: client.runtime.game("tts").session.bridge.state == "disconnected")
        failure = await client.fails("tts_list_objects")
        assert (failure["code"], failure["nextActions"][0]["tool"]) == ("port_released", "games_connect")
        assert is_free(game.editor_port)
    assert (await client.ok("games_connect", gameId="tts"))["holdsEditorPort"]


async def test_reading_behind_an_editors_gateway_does_not_make_it_rewrite_its_files(client, game):
    async with editors_gateway(game):
        await client.ok("tts_list_scripts")
        await client.ok("tts_read_script")
        await client.ok("tts_preview_push", scripts=[{"lua": "x = 1"}])
        assert "Global's XML" in (await client.ok("tts_pull_scripts"))["warnings"][0]
        assert (await client.fails("tts_push_scripts", scripts=[{"lua": "x = = 1"}]))["code"] == "syntax_error"
        game.run('getObjectFromGUID("d1ce01").setLuaScript("sides = 20")')
        assert (await client.ok("tts_read_script", guid="d1ce01"))["text"] == "sides = 20"
        assert {"messageID": 0} not in game.received
        game.load(game.save)
        await settle(client, game)
        assert (await client.ok("tts_pull_scripts"))["written"] == ["Global.-1.xml"]


async def test_edits_that_an_editor_undoes_before_a_refused_push_come_back(client, game, tmp_path):
    folder = write(tmp_path / "p", {".tts/objects/Global.xml": "<Text>edited"})
    async with editors_gateway(game):
        backup = (await client.fails("tts_push_scripts", folder=folder))["backup"]
        write(tmp_path / "p", {".tts/objects/Global.xml": "<Text>Score</Text>"})
        await client.ok("tts_restore", backup=backup)
    assert (tmp_path / "p/.tts/objects/Global.xml").read_text() == "<Text>edited"


async def test_an_editor_works_through_our_gateway(hosting, game):
    async with editor(game, tag="TTSTOOLS") as theirs:
        ports = {"version": 1, "editorPort": game.editor_port, "commandPort": game.command_port}
        assert ports.items() <= theirs.hello.items()
        assert theirs.registered == {"type": "registered", "clientId": "editor", "routeTag": "TTSTOOLS"}
        theirs.send(type="executeLua", requestId=1, script='return "é世"')
        theirs.send(type="executeLua", requestId=2, script="x = 1", guid="d1ce01")
        assert await lua(hosting, "return 3") == 3
        assert (await theirs.next(requestId=1))["returnValue"] == "é世"
        assert await theirs.next(requestId=2) == {"type": "return", "requestId": 2}
        await hosting.ok("tts_list_scripts")
        await settle(hosting, game)
        assert theirs.got(messageID=1) == []
        await push(hosting, scripts=[{"lua": "x = 2"}])
        assert (await theirs.next(messageID=1))["payload"]["scriptStates"][0]["script"] == "x = 2"
        theirs.send(type="command", payload={"messageID": 0})
        await theirs.next(type="event", messageID=1)
        assert (await hosting.ok("tts_status"))["otherClients"] == ["editor"]


async def test_tags_pick_the_earliest_client(hosting, game):
    async with editor(game, "one", "TOOL") as one, editor(game, "two", "TOOL") as two:
        game.unruly = False
        game.say(2, message="<@TOOL@> mine")
        game.say(3, error="e", errorMessagePrefix="<@TOOL@>p")
        game.say(4, customMessage="<@NOBODY@>all")
        assert (await one.next(messageID=2))["payload"]["message"] == " mine"
        assert (await one.next(messageID=3))["payload"]["errorMessagePrefix"] == "p"
        assert (await two.next(messageID=4))["payload"]["customMessage"] == "<@NOBODY@>all"
        assert two.got(type="event") == events(hosting, "print") == []


async def test_bad_frames_draw_errors_and_the_connection_stays(hosting, game):
    async with editor(game, None) as theirs:
        theirs.writer.write(b"\r\n\n{oops\n")
        await theirs.next(type="error", message="Invalid JSON")
        theirs.send(type="dance")
        await theirs.next(type="error", message="Unknown control message type")
        theirs.send(type="executeLua", requestId=4, script="")
        await theirs.next(type="error", message="Not registered", requestId=4)
        theirs.send(type="register", clientId="x", routeTag="lower")
        assert await theirs.next(type="registered") == {"type": "registered", "clientId": "x"}
        assert "routeTag" in (await theirs.next(type="error"))["message"]
        game.stop()
        theirs.send(type="executeLua", requestId=5, script="")
        assert (await theirs.next(requestId=5))["message"].startswith("executeLua send failed:")
        theirs.send(type="heartbeat")
        await theirs.next(type="heartbeat")
        async with editor(game, "x"):
            assert (await hosting.ok("tts_status"))["otherClients"] == ["x"]


async def test_clients_that_are_silent_oversized_or_web_pages_are_dropped(hosting, game, monkeypatch):
    async with editor(game, None) as page:
        page.writer.write(b'POST / HTTP/1.1\r\n\r\n{"type":"shutdown"}\n')
        await eventually(lambda: page.closed)
    monkeypatch.setattr(wire, "MAX_MESSAGE_BYTES", 100_000)
    async with editor(game, None) as endless:
        endless.writer.write(b"x" * 200_000)
        await eventually(lambda: endless.closed)
    game.unruly = False
    game.say(2, message="x" * 200_000)
    await settle(hosting, game)
    assert events(hosting, "print") == []
    monkeypatch.setattr(gateway, "SILENCE_SECONDS", 0.5)
    async with editor(game, None, beats=False) as silent:
        await eventually(lambda: silent.closed)
    assert await lua(hosting, "return 1") == 1


async def test_shutdown_is_honoured_by_every_server_until_asked(hosting, serve, game):
    async with serve() as second:
        assert await lua(second, "return 2") == 2
        async with editor(game, None) as stranger:
            stranger.send(type="shutdown")
            await eventually(lambda: hosting.runtime.game("tts").session.bridge.state == "disconnected")
        for server in (hosting, second):
            assert (await server.fails("tts_list_objects"))["code"] == "port_released"
        assert is_free(game.editor_port)
        assert is_free(game.gateway_port)
        async with editors_gateway(game):
            assert await lua(second, "return 2") == 2
    assert (await hosting.ok("games_connect", gameId="tts"))["holdsEditorPort"]


async def test_the_port_can_be_released_for_an_editor_that_cannot_share(hosting, game):
    assert await hosting.ok("tts_release_port") == {"released": True}
    assert (await hosting.ok("tts_status"))["code"] == "port_released"
    assert is_free(game.editor_port)


async def test_a_release_says_why_it_freed_nothing(hosting, serve):
    async with serve() as second:
        await second.ok("tts_status")
        result = await second.ok("tts_release_port")
    assert (result["released"], "another program's gateway" in result["detail"]) == (False, True)


async def test_a_connection_that_dies_while_it_is_accepted_costs_nobody_their_link(hosting, game, monkeypatch):
    accept, faults = socket.socket.accept, [OSError(64, "The specified network name is no longer available")]

    def flaky_accept(listener):
        if faults and listener.getsockname()[1] == game.editor_port:
            raise faults.pop()
        return accept(listener)

    monkeypatch.setattr(socket.socket, "accept", flaky_accept)
    for number in range(3):
        assert await lua(hosting, f"return {number}") == number
    assert (faults, hosting.runtime.game("tts").session.bridge.links) == ([], 1)


async def test_servers_that_start_together_share_one_gateway_and_outlive_it(serve):
    async with serve() as survivor:
        async with serve() as other:
            statuses = await asyncio.gather(other.ok("tts_status"), survivor.ok("tts_status"))
            assert sorted((status["connected"], status["holdsEditorPort"]) for status in statuses) == [(1, 0), (1, 1)]
        await eventually(lambda: survivor.runtime.game("tts").session.bridge.route.role != "client")
        assert await lua(survivor, "return 1") == 1


async def test_client_mode_never_listens_and_direct_mode_never_shares(serve, game):
    async with serve(settings={"tts.mode": "client"}) as client:
        status = await client.ok("tts_status")
        assert (status["code"], status["gatewayAnswers"], is_free(game.editor_port)) == ("no_gateway", False, True)
    async with serve(settings={"tts.mode": "direct", "tts.host": "localhost"}) as client:
        status = await client.ok("tts_status")
        assert (status["mode"], status["gameAnswers"], is_free(game.gateway_port)) == ("direct", True, True)


@pytest.mark.parametrize("taken", ["editor_port", "gateway_port"])
async def test_a_port_that_another_program_holds_is_named_and_left_alone(client, game, monkeypatch, taken):
    with socket.create_server(("127.0.0.1", getattr(game, taken))), monkeypatch.context() as patch:
        patch.setattr(route, "HELLO_SECONDS", 0.1)
        failure = await client.fails("tts_list_objects")
        assert failure["code"] == "port_in_use"
        assert str(getattr(game, taken)) in failure["message"]
    assert is_free(game.gateway_port)
    assert await lua(client, "return 1") == 1

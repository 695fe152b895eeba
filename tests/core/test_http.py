import anyio
import httpx2
import mcp
import pytest
from mcp.client.sse import sse_client

from gamemcp.testing import Client, spawn
from tests.core import chess
from tests.support import free_port, http_server, run_cli


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    with http_server(folder / "home", "--only", "chess", "--tools", "all", env=chess.installed(folder)) as (base, _):
        yield base


@pytest.mark.parametrize("transport", ["handshake", "stateless", "sse"])
async def test_calls_progress_and_cancellation(url, transport):
    target = sse_client(f"{url}/sse") if transport == "sse" else f"{url}/mcp"
    async with mcp.Client(target, mode="auto" if transport == "stateless" else "legacy") as connected:
        client = Client(connected)
        assert await client.ok("chess_echo", text="é") == {"text": "é"}
        cursor = (await client.ok("games_events", gameId="chess"))["cursor"]
        async with anyio.create_task_group() as group:

            async def on_progress(*_):
                group.cancel_scope.cancel()

            await connected.call_tool("chess_think", {"seconds": 40}, progress_callback=on_progress)
        events = (await client.ok("games_events", gameId="chess", cursor=cursor, wait=30))["events"]
        assert [event["text"] for event in events] == ["interrupted"]


async def test_a_handshake_client_is_told_when_tools_change(url):
    told = anyio.Event()

    async def on_message(message):
        if "list_changed" in getattr(message, "method", ""):
            told.set()

    async with mcp.Client(f"{url}/mcp", mode="legacy", message_handler=on_message) as connected:
        await connected.list_tools()
        for attempt in range(60):
            # Its stream for notifications opens a moment after the handshake.
            await Client(connected).ok("chess_learn", tools=[{"name": f"trick{attempt}"}])
            with anyio.move_on_after(0.5):
                await told.wait()
                return
    pytest.fail("no notification came")


@pytest.mark.parametrize(("method", "path"), [("POST", "/mcp"), ("GET", "/sse"), ("POST", "/messages/")])
def test_host_and_origin_are_checked_on_every_endpoint(url, method, path):
    with httpx2.Client(base_url=url, trust_env=False) as http:
        assert http.request(method, path, json={}, headers={"Host": "example.com"}).status_code == 421
        assert http.request(method, path, json={}, headers={"Origin": "http://example.com"}).status_code == 403


def test_an_address_beyond_loopback_is_refused_without_a_token(home):
    done = run_cli(home, "serve", "--only", "", "--http", "0.0.0.0:0", "--no-token")
    assert (done.returncode, "bearer token" in done.stderr) == (2, True)


def test_a_port_in_use_is_named(home, url):
    done = run_cli(home, "serve", "--only", "", "--http", url.rpartition(":")[2])
    assert (done.returncode, "Cannot listen" in done.stderr) == (1, True)


async def test_a_token_is_needed_once_set_and_the_relay_sends_it(home, installed):
    token = {"GAMEMCP_HTTP_TOKEN": "sésame".encode().hex()}
    with http_server(home, "--only", "chess", env=installed | token, token=True) as (url, _):
        with httpx2.Client(base_url=url, trust_env=False) as http:
            assert http.post("/mcp", json={}).status_code == 401
            assert http.get("/sse", headers={"Authorization": "Bearer wrong"}).status_code == 401
        async with spawn(home, "--connect", url, env=token) as client:
            assert await client.ok("chess_echo", text="a") == {"text": "a"}


async def test_relayed_clients_share_one_set_of_games(home, url):
    async with spawn(home, "--connect", url) as first, spawn(home, "--connect", f"{url}/mcp", era="auto") as second:
        await first.ok("chess_learn", tools=[{"name": "shared"}])
        assert "chess_shared" in await second.listed()
        assert "white moves first" in first.mcp.instructions
        assert (await first.mcp.read_resource("game://chess/guide")).contents[0].text == "# Open with e4"
        assert len((await first.call("chess_photo", side=8)).media) == 1
        progress = []

        async def on_progress(done, total, message):
            progress.append(message)

        await first.mcp.call_tool("chess_think", {"seconds": 0.3}, progress_callback=on_progress)
        assert progress == ["thinking"]
        with pytest.raises(mcp.MCPError, match="Closest"):
            await first.call("chess_ecko")


async def test_a_relay_outlives_a_restart_of_the_shared_server(home, installed):
    port = free_port()
    with http_server(home, "--only", "chess", env=installed, port=port) as (url, process):
        async with spawn(home, "--connect", url) as client:
            await client.ok("chess_echo", text="a")
            process.kill()
            process.wait()
            with pytest.raises(mcp.MCPError, match="shared server"):
                await client.call("chess_echo", text="a")
            with http_server(home, "--only", "chess", env=installed, port=port):
                assert await client.ok("chess_echo", text="b") == {"text": "b"}


@pytest.mark.parametrize("option", [["--allow", "chess.unsafe"], ["--set", "workspace=x"], ["--read-only"]])
def test_a_relay_refuses_grants_and_settings(home, url, option):
    done = run_cli(home, "serve", "--connect", url, *option)
    assert (done.returncode, "only relays" in done.stderr) == (2, True)


def test_a_relay_says_when_nothing_answers(home):
    done = run_cli(home, "serve", "--connect", f"127.0.0.1:{free_port()}")
    assert (done.returncode, "No game-mcp server answers" in done.stderr) == (1, True)

"""The game-side library, and the example game that uses it."""

import io
import shutil
import socket
import subprocess
import sys
import threading
from typing import Annotated, Literal

import anyio
import pytest
from PIL import Image

from gamemcp import testing
from gamemcp_gabp import GabpError, Server, _wire
from tests.gabs.helpers import GAME, LANTERN, PYTHON
from tests.gabs.rig import load_lantern, rig
from tests.gabs.schemas import validate, validate_exchange
from tests.support import ROOT, run_cli

TOKEN = "t" * 32
LANTERN_ID = {"gameId": "lantern"}


class Caller:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), 30)
        self.reader = _wire.FrameReader()
        self.events, self.exchanges = [], []

    def send(self, method, **params):
        self.method = method
        self.socket.sendall(_wire.encode_frame(_wire.envelope("request", method=method, params=params)))

    def answer(self):
        while data := self.socket.recv(1):
            for message in self.reader.feed(data):
                if message["type"] == "response":
                    self.exchanges.append((message, self.method))
                    return message.get("error") or message["result"]
                self.events.append(message)
        return "closed"

    def ask(self, method, **params):
        self.send(method, **params)
        return self.answer()


@pytest.fixture
def server():
    server = Server("Test", channels=["game/log"])

    @server.tool("math/add", threaded=True)
    def add(a: Annotated[int, "First."], b: list[float] | None = None, mode: Literal["x"] = "x"):
        """Add."""
        if a < 0:
            raise GabpError("Negative.", {"a": a})
        return {1: float("nan"), 2: server}.get(a, a)

    server.tool("game/thread")(lambda: threading.get_ident())
    server.resource("gabp://test/save")(lambda: b"\0")
    yield server
    server.close()


@pytest.fixture
def dial(server):
    port, callers = server.start(0, TOKEN), []

    def dial(token=TOKEN):
        callers.append(caller := Caller(port))
        caller.welcome = caller.ask("session/hello", token=token) if token else None
        return caller

    yield dial
    for caller in callers:
        caller.socket.close()


def test_nothing_is_served_without_the_token(dial):
    wrong, silent, noisy = dial("wrong"), dial(None), dial()
    assert (wrong.welcome["code"], wrong.answer()) == (-32101, "closed")
    assert (silent.ask("tools/call", name="math/add")["code"], silent.answer()) == (-32100, "closed")
    noisy.socket.sendall(b"Content-Length: -1\r\n\r\n")
    assert (noisy.answer(), dial().welcome["app"]["name"]) == ("closed", "Test")


def test_tools_are_described_and_take_either_name_for_their_arguments(dial):
    caller = dial()
    schema = caller.ask("tools/list")["tools"][0]["inputSchema"]
    assert (schema["required"], schema["properties"]["a"]) == (["a"], {"type": "integer", "description": "First."})
    assert schema["properties"]["b"]["anyOf"][0] == {"type": "array", "items": {"type": "number"}}
    assert [
        caller.ask("tools/call", name="math/add", **{key: {"a": 2**63}}) for key in ("arguments", "parameters")
    ] == [2**63] * 2
    assert caller.ask("tools/call", name="math/add", arguments={"a": -1}) == {
        "code": -32402,
        "message": "Negative.",
        "data": {"a": -1},
    }
    calls = [("math/add", {"a": 1}), ("math/add", {"a": 2}), ("math/add", {"z": 1}), ("no/tool", {}), ("bad.name", {})]
    codes = [caller.ask("tools/call", name=name, arguments=arguments)["code"] for name, arguments in calls]
    assert codes == [-32402, -32402, -32602, -32400, -32600]


def test_tools_run_on_the_thread_that_pumps_and_all_that_is_sent_is_valid(server, dial):
    caller = dial()
    for method, params, expected in [
        ("tools/call", {"name": "game/thread"}, threading.get_ident()),
        (
            "resources/read",
            {"uri": "gabp://test/save"},
            {"content": "AA==", "mimeType": "text/plain", "encoding": "base64"},
        ),
    ]:
        caller.send(method, **params)
        server.pump(wait=30)
        assert caller.answer() == expected
    caller.ask("events/subscribe", channels=["game/log", *_wire.ATTENTION_CHANNELS])
    server.emit("game/log", "heard")
    caller.ask("events/unsubscribe", channels=["game/log"])
    server.emit("game/log", "unheard")
    server.ask_attention("First.")
    server.ask_attention("Second.", blocking=False)
    item = caller.ask("attention/current")["attention"]
    assert (item["summary"], item["blocking"], item["totalUrgentEntries"]) == ("Second.", True, 2)
    assert [caller.ask("attention/ack", attentionId=given)["acknowledged"] for given in ("x", item["attentionId"])] == [
        False,
        True,
    ]
    assert [event["channel"] for event in caller.events] == ["game/log", *_wire.ATTENTION_CHANNELS]
    for method in ("tools/list", "resources/list", "state/get"):
        caller.ask(method)
    for response, method in caller.exchanges:
        validate_exchange(response, method, "response")
    for event in caller.events[1:]:
        validate(event, "envelope.schema.json")
        validate(event["payload"], "common/attention.schema.json")


def test_the_library_needs_only_the_standard_library():
    script = "import gamemcp_gabp; print(gamemcp_gabp.Server('Alone').start())"
    assert subprocess.check_output([PYTHON, "-S", "-c", script], cwd=ROOT / "plugins/gabs/src", text=True).split() == [
        "None"
    ]


@pytest.mark.anyio
async def test_the_manuals_bridge_and_config_work(site, client):
    def example(page, language):
        return (ROOT / "docs" / page).read_text(encoding="utf-8").split(f"```{language}\n")[1].partition("```")[0]

    site.config_file.write_text(example("gabs/config.md", "json"))
    assert list((await client.ok("games_show", gameId="colony"))["launchInputs"]) == ["save"]
    site.write({"demo": {"target": sys.executable, "args": ["-c", example("gabs/bridge.md", "python")]}})
    try:
        await client.ok("games_start", GAME)
        assert await client.ok("demo_player_heal") == {"health": 15}
        assert (await client.fails("demo_player_heal", amount=0))["data"] == {"health": 15}
    finally:
        await client.ok("games_kill", GAME)


def test_the_example_can_be_won_from_the_keyboard(capsys, monkeypatch):
    lantern = load_lantern()
    monkeypatch.setattr("sys.stdin", io.StringIO("ssdddddd\nwwddssddss\n"))
    lantern["play_in_terminal"](lantern["Cave"](1))
    assert capsys.readouterr().out.endswith("You found every gem!\n")


@pytest.mark.anyio
async def test_the_example_is_played_as_its_manual_says(site):
    await anyio.run_process([sys.executable, LANTERN, "--write-config", site.config_dir])
    async with testing.spawn(site.home, "--only=gabs", f"--configDir={site.config_dir}") as client:
        try:
            started = await client.ok("games_start", LANTERN_ID, launchInputs={"seed": 1})
            assert started["contextDelivery"]["overall"] == "verified"
            for way, steps in [("south", 2), ("east", 6), ("north", 2), *[("east", 2), ("south", 2)] * 2]:
                seen = await client.ok("player/move", direction=way, steps=steps)
            assert (seen["state"], seen["gemsLeft"]) == ("won", 0)
            (picture,) = (await client.call("lantern_screen_capture")).media
            assert Image.open(io.BytesIO(picture.data)).getpixel((11 * 32, 5 * 32)) == (255, 210, 90)
            assert "@" in (await client.mcp.read_resource("gab://lantern/resources/gabp/lantern/map")).contents[0].text
            assert (await client.fails("player/move", direction="up"))["code"] == "invalid_argument"
        finally:
            assert (await client.ok("games_stop", LANTERN_ID))["code"] == "terminated"


@pytest.mark.anyio
async def test_the_example_scenario_fails_once_walls_stop_holding_and_leaves_no_game_running(site):
    broken = shutil.copytree(LANTERN.parent, site.folder / "broken") / LANTERN.name
    broken.write_text(broken.read_text(encoding="utf-8").replace('[direction] == "wall"', '[direction] == "door"'))
    site.write({"lantern": {"target": sys.executable, "args": [str(broken)]}})
    done = await anyio.to_thread.run_sync(site.cli, "run", "--only=gabs", ROOT / "docs/examples/scenarios/gabs.toml")
    async with site.server() as client:
        assert (await client.ok("games_kill", LANTERN_ID))["ended"] == []
    assert (done.returncode, "game_error" in done.stdout) == (1, True), done.stdout + done.stderr


@pytest.mark.anyio
async def test_the_example_scenario_passes_against_the_rig(tmp_path, home):
    async with rig(tmp_path) as running:
        arguments = ["run", "--only=gabs", *(f"--set={key}={value}" for key, value in running.settings.items())]
        done = await anyio.to_thread.run_sync(run_cli, home, *arguments, ROOT / "docs/examples/scenarios/gabs.toml")
        assert done.returncode == 0, done.stdout + done.stderr
        async with testing.connect(home, only=["gabs"], settings=running.settings) as client:
            assert (await client.ok(*running.probe))["gemsLeft"] == 2
            assert (await client.fails("games_kill", LANTERN_ID))["code"] == "capability_required"
            assert (await client.ok("games_status", LANTERN_ID))["diagnostics"]["runtime"]["pids"] == []

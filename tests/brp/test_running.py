"""Building and running the project, set-up, and games that are absent, stalled or something else."""

import json
import socketserver
import threading
from contextlib import asynccontextmanager

import pytest

from gamemcp import processes
from tests.brp.rig import REAL, STAND_IN_CARGO, project_settings, running_game
from tests.support import ROOT, eventually, free_port, run_cli

SCENARIO = ROOT / "docs/examples/scenarios/brp.toml"
BUG = "coins: Query<(Entity, &Coin, &Transform)>"


def edit(project, *pairs):
    source = project["brp.project"] / "src/main.rs"
    text = source.read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    source.write_text(text)
    return source


@pytest.fixture
def building(serve, project):
    @asynccontextmanager
    async def client():
        async with serve(project) as connected:
            try:
                yield connected
            finally:
                await connected.call("games_kill", gameId="brp")

    return client


async def start(client, **arguments):
    job = await client.ok(
        "games_call_tool", {"tool": "games_start", "arguments": {"gameId": "brp", **arguments}, "async": True}
    )
    return await client.call("job_collect", job_id=job["job_id"], wait=280)


async def test_the_project_is_built_and_run_and_a_panic_is_a_crash(building):
    progress = []

    async def on_progress(done, total, message):
        progress.append((done, total, message))

    async with building() as client:
        assert (await client.ok("games_show", gameId="brp"))["targets"][0]["name"] == "coin_run"
        assert "Did you mean 'coin_run'" in (await client.fails("games_start", gameId="brp", bin="coinrun"))["message"]
        result = await client.mcp.call_tool(
            "games_start", {"gameId": "brp", "timeout": 280}, progress_callback=on_progress
        )
        assert json.loads(result.content[0].text)["status"] == "connected"
        assert any("coin_run" in message and done < total for done, total, message in progress)
        assert (await client.fails("games_start", gameId="brp"))["code"] == "already_running"

        await client.ok("brp_set", entity="Crab", component="Health", path="current", value=0)
        warnings = (await client.ok("games_events", gameId="brp", kind="warning", wait=30))["events"]
        assert warnings[0]["text"] == "coin_run: Crab is down"

        await client.call("brp_set", entity="Crab", component="Health", path="max", value=0)

        async def failure():
            reply = await client.call("brp_get", entity="Crab")
            return reply.is_error and reply.value

        crash = await eventually(failure)
        assert (crash["code"], crash["exitCode"]) == ("game_crashed", 101)
        assert "main.rs:" in crash["message"]
        assert "Crab has no maximum health" in crash["message"]

        assert (await start(client)).value["status"] == "connected"
        assert (await client.ok("brp_get", entity="Crab"))["components"]["Health"]["max"] == 10
        assert (await client.ok("games_stop", gameId="brp"))["ended"]


async def test_a_compile_error_comes_with_its_file_and_line(building, project):
    source = edit(project, ("score.points +=", "score.pionts +="))
    line = next(number for number, text in enumerate(source.read_text().splitlines(), 1) if "pionts" in text)
    async with building() as client:
        failure = (await start(client)).value
    (error,) = failure["errors"]
    assert (failure["code"], source.samefile(error["file"]), error["line"]) == ("build_failed", True, line)
    assert "pionts" in error["message"]


async def test_cancelling_a_build_ends_its_compilers(building, project):
    edit(project, ("mod level;", "mod level; // A long build."))
    project["brp.cargo"] = STAND_IN_CARGO  # Only its build can be held open.
    noted = project["brp.project"] / "compiler.pid"
    async with building() as client:
        job = await client.ok("games_call_tool", {"tool": "games_start", "arguments": {"gameId": "brp"}, "async": True})
        compiler = processes.Process.of(int(await eventually(lambda: noted.exists() and noted.read_text())))
        await client.ok("job_cancel", job_id=job["job_id"])
        assert await compiler.wait(30)


def test_the_example_scenario_fails_until_the_bug_is_fixed(home, project):
    flags = ["--only=brp", "--allow=brp.build", "--allow=brp.write", *(f"--set={k}={v}" for k, v in project.items())]
    try:
        broken = run_cli(home, "run", SCENARIO, *flags)
        assert (broken.returncode, "points" in broken.stdout) == (1, True), broken.stdout + broken.stderr
        edit(
            project,
            (BUG, BUG.replace("&Transform", "&GlobalTransform")),
            ("place.translation)", "place.translation())"),
        )
        mended = run_cli(home, "run", SCENARIO, *flags)
        assert mended.returncode == 0, mended.stdout + mended.stderr
    finally:
        run_cli(home, "call", "games_kill", "gameId=brp", *flags)


def test_setup_and_doctor_find_the_project_and_print_what_it_lacks(home, tmp_path):
    (folder := tmp_path / "mon jeu/src").mkdir(parents=True)
    manifest = '\ufeff[package]\r\nname = "jeu"\r\nversion = "0.1.0"\r\n[dependencies]\r\nbevy = "0.18"\r\n'
    (folder.parent / "Cargo.toml").write_bytes(manifest.encode())
    (folder / "main.rs").write_text("// RemoteHttpPlugin\nfn main() {}\n")
    flags = [f"--set={key}={value}" for key, value in project_settings().items()]
    for command in (["doctor", "--only=brp"], ["setup", "brp", "--yes"]):
        said = run_cli(home, *command, *flags, cwd=folder).stdout
        assert "cargo add bevy --features bevy_remote" in said
        assert "RemoteHttpPlugin::default()" in said
    assert "mon jeu" in (home / "config.toml").read_text(encoding="utf-8")


async def test_a_game_that_the_user_started_is_neither_replaced_nor_ended(serve, game, project):
    async with serve(project | game.settings) as client:
        assert (await client.fails("games_start", gameId="brp"))["code"] == "already_running"
        assert (await client.fails("games_kill", gameId="brp"))["code"] == "not_launched"
    assert game.process.poll() is None


async def test_a_stalled_game_is_unresponsive_until_it_goes_on(serve, game):
    async with serve(game.settings | {"brp.answer_seconds": 2}) as client:

        async def answers():
            return not (await client.call("brp_get", entity="Crab")).is_error

        await eventually(answers)
        with game.stalled():
            refusal = await client.fails("brp_set", entity="Crab", component="Transform", path="scale", value=3)
            assert (refusal["code"], refusal["executed"]) == ("unresponsive", False)
            assert (await client.ok("games_status", gameId="brp"))["status"] == "unresponsive"
        await eventually(answers)


@pytest.mark.parametrize(
    "body",
    [None, b"<html>Hello</html>", b'{"ok": true}', b'{"jsonrpc": "2.0", "id": 1, "error": {"code": -32601}}'],
    ids=["not HTTP", "a web page", "JSON", "other JSON-RPC"],
)
async def test_a_port_that_is_not_brp_says_so(serve, body):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body or b"")
            while self.request.recv(65536):
                self.request.sendall(head + body if body else b"SSH-2.0-OpenSSH\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        async with serve({"brp.url": f"localhost:{server.server_address[1]}"}) as client:
            codes = [
                (await client.fails("brp_query"))["code"],
                (await client.fails("games_connect", gameId="brp"))["code"],
            ]
        server.shutdown()
    assert codes == ["not_brp", "not_brp"]


async def test_each_copy_of_the_game_has_its_own_tools(serve, game):
    async with serve({"brp.url": free_port(), "brp.more_urls": [game.port]}, allow=()) as client:
        refusal = await client.fails("brp_query")
        assert (refusal["code"], "RemoteHttpPlugin" in refusal["message"]) == ("not_connected", True)
        assert (await client.ok("brp2_get", entity="Crab"))["name"] == "Crab"


@pytest.mark.skipif(not REAL, reason="only real Bevy loads glTF")
async def test_the_example_loads_a_gltf_level_with_its_extras(serve, tmp_path):
    nodes = [{"name": "Gate", "extras": {"key": "brass"}}]
    document = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": nodes}
    (level := tmp_path / "mon niveau.gltf").write_text(json.dumps(document))
    with running_game(tmp_path, "--level", level) as game:
        async with serve(game.settings, allow=()) as client:

            async def loaded():
                return (await client.ok("brp_query", components=["GltfExtras"], name="Gate"))["entities"]

            (gate,) = await eventually(loaded)
    assert json.loads(gate["components"]["GltfExtras"]["value"]) == {"key": "brass"}

"""`gamemcp games`, `setup` and `doctor`."""

import json
import subprocess
import sys
import tracemalloc

import anyio
import pytest
from click.testing import CliRunner

from gamemcp._cli import gamemcp
from gamemcp_gabs.cli import editing
from gamemcp_gabs.lifecycle import arrival
from tests.gabs.helpers import GAME, PYTHON, hook, install_steam_app, is_alive, posix_only
from tests.support import free_port


@pytest.fixture
def run(site):
    """Runs a command in this process, checks its exit code and gives its output."""
    env = {
        "GAMEMCP_HOME": str(site.home),
        "GAMEMCP_GABS_CONFIG_DIR": str(site.config_dir),
        "GAMEMCP_STEAM_DIR": str(site.folder / "Steam"),
    }

    def run(*arguments, code=0, typed=None):
        result = CliRunner().invoke(gamemcp, list(map(str, arguments)), env=env, input=typed, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


def test_an_oversized_config_is_refused_without_being_read(site, run):
    with site.config_file.open("wb") as stream:
        stream.truncate(size := 100 << 20)
    tracemalloc.start()
    try:
        assert "larger than 4 MB" in run("games", "add", "new", "--target", "game", code=2)
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()


def test_add_and_remove_back_up_and_keep_unknown_keys(site, run, monkeypatch):
    original = {"Games": {"old": {"target": "é", "note": [2**70]}}, "theirs": {"a": None}}
    site.config_file.write_text(json.dumps(original))
    monkeypatch.chdir(site.folder)
    assert "Added new" in run("games", "add", "new", "--target", "bin/game", "--arg=--fast", "--arg", "a b")
    added = {"id": "new", "name": "new", "launchMode": "DirectPath", "target": str(site.folder / "bin/game")}
    assert json.loads(site.config_file.read_bytes())["Games"]["new"] == added | {"args": ["--fast", "a b"]}
    assert [json.loads(path.read_bytes()) for path in site.config_dir.glob("*.bak")] == [original]
    assert "new  new (DirectPath)" in run("games", "list")
    assert "already" in run("games", "add", "new", code=1)
    assert "letter case" in run("games", "add", "NEW", code=2)
    assert "Did you mean 'new'" in run("games", "remove", "nwe", code=1)
    run("games", "remove", "new")
    assert json.loads(site.config_file.read_bytes()) == original

    site.config_file.write_text("{")
    assert "was not changed" in run("games", "add", "other", code=2)
    assert "line 1" in run("games", "list", code=1)
    assert site.config_file.read_text() == "{"


def test_add_asks_a_terminal_and_flags_go_before_or_after(site, run, monkeypatch):
    elsewhere = site.folder / "elsewhere"
    assert "target is empty" in run("games", "--configDir", elsewhere, "add", "bare")
    monkeypatch.setattr(editing, "is_interactive", lambda: True)
    assert "Warning" not in run(
        "games", "add", "s", "--configDir", elsewhere, "--log-level=error", typed="S\nsteamappid\n480\n\n\n"
    )
    entry = json.loads((elsewhere / "config.json").read_bytes())["games"]["s"]
    assert entry == {"id": "s", "name": "S", "launchMode": "SteamAppId", "target": "480"}
    assert not site.config_file.exists()


@pytest.mark.anyio
async def test_a_game_started_from_the_command_line_is_picked_up_by_a_server(site, client, run):
    inputs = {
        "seed": {"description": "A seed.", "type": "integer", "args": ["${value}"]},
        "fast": {"description": "No menus.", "type": "boolean", "args": ["--fast"]},
    }
    site.configure("--record", launchInputs=inputs, profiles={"a": {}, "b": {}}, defaultProfile="a")

    async def command(*arguments, code=0):
        return await anyio.to_thread.run_sync(lambda: run("games", *arguments, code=code))

    assert "launch_input_invalid" in await command("start", "demo", "--input", "seed=x", code=1)
    arguments = ["games", "start", "demo", "--profile", "b", "--input", "seed=76561198000000001", "--input=fast=true"]
    started = await anyio.to_thread.run_sync(site.cli, *arguments)
    assert (started.returncode, started.stdout.partition(":")[0]) == (0, "started_attachment_deferred"), started.stderr
    launch = await site.launched()
    assert (launch["args"], site.lines("received")) == (["--fast", "76561198000000001"], [])
    assert "demo: running (b)" in await command("status")
    assert (await client.ok("games_connect", GAME))["toolCount"] > 10
    assert json.loads(await command("status", "demo", "--json"))["status"] == "shared-running"
    assert "track record of b: started 1×" in await command("show", "demo")
    assert "terminated" in await command("stop", "demo")
    assert not is_alive(launch["pid"])
    assert (await client.fails("games_call_tool", tool="demo_test_echo"))["code"] == "not_running"
    assert "was not running" in await command("kill", "demo")


def test_doctor_and_forgetting_a_claim(site, run):
    site.configure()
    run("games", "start", "demo")
    assert "✓ game: running" in run("games", "doctor", "demo")
    assert "Nothing was forgotten" in run("games", "repair", "demo", "--forget-runtime", code=1)
    site.state_file("claim.json").write_text("{")
    advice = f'gamemcp games repair demo --forget-runtime --configDir "{site.config_dir}"'
    assert advice in run("games", "doctor", "demo", code=1)
    run("games", "repair", "demo", "--forget-runtime", "-y")
    assert "demo: stopped" in run("games", "status", "demo")

    site.configure(target=str(site.folder / "missing"))
    report = run("games", "doctor", "demo", "--show-last-good", code=1)
    assert ("There is no file" in report, f'"target": {json.dumps(PYTHON, ensure_ascii=False)}' in report) == (
        True,
        True,
    )
    assert "There is no file" in run("doctor", "--only", "gabs", code=1)


def test_a_failed_start_prints_the_games_output(site, run, monkeypatch):
    monkeypatch.setattr(arrival, "_SETTLE_SECONDS", 20)
    site.configure("--exit=3")
    output = run("games", "start", "demo", code=1)
    assert ("cannot open the save file" in output, "exited with code 3" in output) == (True, True)


def test_repair_makes_a_steam_game_managed(site, run):
    folder = install_steam_app(site)
    site.write({"demo": {"launchmode": "SteamAppId", "target": "480", "mine": 1}})
    assert "games repair demo" in run("games", "doctor", "demo")
    assert "Nothing was changed" in run("games", "repair", "demo", code=1)
    site.script(folder / "spacewar", "")
    run("games", "repair", "demo")
    entry = json.loads(site.config_file.read_bytes())["games"]["demo"]
    assert entry == {"launchmode": "SteamManaged", "target": "480", "mine": 1}
    assert ((folder / "steam_appid.txt").read_text(), len(list(site.config_dir.glob("*.bak")))) == ("480\n", 1)


@pytest.mark.anyio
async def test_attach_needs_no_entry(site, client, run):
    port, token = free_port(), "t" * 32
    game = await site.run_by_hand(port=port, token=token)
    attach = ["games", "attach", "demo", "--port", port, "--token"]
    assert "refused the token" in await anyio.to_thread.run_sync(lambda: run(*attach, "wrong", code=1))
    await anyio.to_thread.run_sync(run, *attach, token)
    assert await client.ok("demo_test_echo", a=1) == {"a": 1}
    assert (await client.fails("games_kill", GAME))["code"] == "capability_required"
    assert "--end-others" in await anyio.to_thread.run_sync(lambda: run("games", "kill", "demo", code=1))
    assert game.poll() is None
    assert f"pid {game.pid}" in await anyio.to_thread.run_sync(run, "games", "kill", "demo", "--end-others")
    assert game.wait(30) != 0


def test_the_commands_print_no_secret_and_keep_their_files_private(site, run):
    posix_only("file modes")
    assert "games add" in run("setup", "gabs")
    stop = hook("pass", env={"RCON_PASSWORD": "sesame3"})
    site.configure("+sv_password", "sesame1", env={"API_KEY": "sesame2"}, lifecycle={"stop": stop})
    site.config_file.chmod(0o644)
    run("games", "start", "demo")
    printed = run("games", "show", "demo") + run("games", "doctor", "demo", "--show-last-good")
    assert ("sesame" in printed, '"API_KEY": "[hidden]"' in printed) == (False, True)
    assert "others can read it" in run("doctor", "--only", "gabs")
    run("games", "add", "new", "--target", "game")
    assert [path.stat().st_mode & 0o777 for path in site.config_dir.iterdir()] == [0o600, 0o600]


def test_serving_loads_nothing_heavy_until_a_game_is_used(site):
    site.configure()
    script = (
        "import anyio, gamemcp, sys\n"
        "async def main():\n"
        "    options = gamemcp.Options(only=['gabs'], settings={'gabs.config_dir': sys.argv[1]})\n"
        "    async with gamemcp.open_runtime(options) as runtime:\n"
        "        listing = await runtime.call('games_list')\n"
        "        print(listing.value['count'], *{'psutil', 'filelock'} & sys.modules.keys())\n"
        "anyio.run(main)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, site.config_dir], text=True).split() == ["1"]

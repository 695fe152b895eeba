import shutil
import subprocess
import sys

import anyio
import pytest

from gamemcp import steam
from gamemcp.testing import check_tools, spawn
from tests.support import ROOT, run_cli
from tests.tts.pieces import Object
from tests.tts.rig import rig


def flags(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]


async def test_the_tools_are_fit_to_list(home, game):
    await check_tools(home, "tts", settings=game.settings)


async def test_search_finds_tools_by_a_modders_words(client):
    wanted = {"save and play": "tts_push_scripts", "cards in hand": "tts_list_players", "unbundle": "tts_pull_scripts"}
    for query, name in wanted.items():
        assert name in (await client.call("games_tool_names", query=query, limit=3)).text


async def test_over_stdio(home, tmp_path):
    async with rig(tmp_path) as running, spawn(home, "--only=tts", *flags(running.settings)) as client:
        assert {"tts_status", "tts_execute_lua", "tts_send_custom_message"} <= set(await client.listed())
        assert (await client.ok(*running.probe))["players"][1]["name"] == "世界"
        prompt = await client.mcp.get_prompt("tts_fix_error", {"problem": "dice vanish"})
        assert "dice vanish" in prompt.messages[0].content.text


@pytest.mark.parametrize("is_broken", [False, True])
def test_the_example_scenario_passes_unless_the_game_is_broken(home, game, monkeypatch, is_broken):
    if is_broken:
        monkeypatch.setattr(Object, "flip", lambda self: None)
    scenario = ROOT / "docs/examples/scenarios/tts.toml"
    done = run_cli(home, "run", scenario, "--only=tts", "--allow=tts.write", *flags(game.settings))
    assert done.returncode == is_broken, done.stdout + done.stderr


async def test_doctor_checks_the_whole_way_and_says_what_to_do(client, game):
    async def checks():
        return {check.name: check for check in await client.runtime.game("tts").doctor()}

    assert [check.status for check in (await checks()).values()] == ["warn", "ok", "ok", "ok"]
    game.stop()
    assert "load a save" in (await checks())["game"].fix


def test_setup_offers_the_grants_and_atoms_source_folder(home, game, tmp_path):
    (tmp_path / "Documents/Tabletop Simulator").mkdir(parents=True)
    user = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    done = run_cli(home, "setup", "tts", "--yes", *flags(game.settings), env=user)
    assert all(text in done.stdout for text in ("Saved tts.include_paths", "allow tts.unsafe", "allow tts.write"))


async def test_nothing_is_started_or_ended_without_an_installation(client, game):
    assert (await client.ok("games_start", gameId="tts"))["alreadyRunning"]
    game.stop()
    for name in ("games_start", "games_stop", "games_kill"):
        assert (await client.fails(name, gameId="tts"))["code"] == "not_installed"


@pytest.mark.skipif(sys.platform != "linux", reason="borrows the sleep program as the game")
@pytest.mark.parametrize("ending", ["games_stop", "games_kill"])
async def test_start_and_stop_through_steam(serve, game, tmp_path, monkeypatch, ending):
    installed = tmp_path / "Steam/steamapps/common/Tabletop Simulator"
    installed.mkdir(parents=True)
    (installed.parent.parent / "appmanifest_286160.acf").write_text(
        '"AppState"\n{\n"installdir" "Tabletop Simulator"\n}'
    )
    opened, started = [], []

    def run_in(folder):
        program = shutil.which("sleep")
        started.append(subprocess.Popen(["Tabletop Simulator.x86_64", "80"], executable=program, cwd=folder))

    def open_command(url):
        opened.append(url)
        run_in(installed)
        return [shutil.which("true")]

    monkeypatch.setattr(steam, "open_command", open_command)
    settings = {"steam_dir": str(tmp_path / "Steam")}
    game.stop()
    run_in(tmp_path)
    try:
        async with serve(allow=[], settings=settings) as client:
            assert (await client.ok("games_start", gameId="tts"))["status"] == "running"
            async with anyio.create_task_group() as group:

                async def load_a_save():
                    await anyio.sleep(0.3)
                    game.start()

                group.start_soon(load_a_save)
                assert (await client.ok("games_start", gameId="tts", timeout=60))["status"] == "connected"
            await client.ok("tts_release_port")
            assert "games_connect" in (await client.ok("games_start", gameId="tts", timeout=60))["detail"]
            assert opened == ["steam://rungameid/286160"]
        namesake, ours = started
        async with serve(allow=[], settings=settings) as restarted:
            assert [process["pid"] for process in (await restarted.ok(ending, gameId="tts"))["ended"]] == [ours.pid]
            assert (namesake.poll(), ours.wait(30) < 0) == (None, True)
            run_in(installed)
            assert (await restarted.fails(ending, gameId="tts"))["capability"] == "tts.write"
            assert started[-1].poll() is None
        async with serve(settings=settings) as granted:
            stopped = await granted.ok(ending, gameId="tts")
            assert stopped["ended"][0]["pid"] == started[-1].pid
            assert (await granted.ok("tts_save_summary", path=stopped["backup"]))["topLevel"] == 7
    finally:
        for process in started:
            process.kill()
            process.wait()

"""Without a grant, a stop or a kill ends all that our launch led to, and nothing else."""

import os
import shlex
import shutil

import pytest

from tests.gabs.helpers import GAME, PYTHON, STAND_IN, install_steam_app, is_alive, posix_only, status_becomes
from tests.support import eventually

pytestmark = pytest.mark.anyio

SLEEP = shutil.which("sleep")


def game(site, program=PYTHON):
    return shlex.join([str(program), "-S", str(STAND_IN), str(site.folder)])


def ended(result):
    assert result["code"] == "terminated", result
    assert all(f"{item['name']} (pid {item['pid']})" in result["message"] for item in result["ended"])
    return {item["pid"] for item in result["ended"]}


@pytest.mark.parametrize(
    ("wrapper", "tool"),
    [
        ("{game} --hold-bridge", "games_kill"),
        ("{game} --hold-bridge &", "games_stop"),
        ("(env -i {game} &) &", "games_kill"),
        ("while [ ! -e '{folder}/finished' ]; do {game}; done", "games_stop"),
    ],
    ids=["waits", "exits", "drops the environment", "restarts"],
)
async def test_a_later_server_ends_the_game_behind_a_wrapper_script(site, wrapper, tool):
    script = site.script(site.folder / "run.sh", wrapper.format(game=game(site), folder=site.folder))
    site.write({"demo": {"target": str(script)}})
    async with site.server() as client:
        assert (await client.ok("games_start", GAME, timeout=1))["code"].startswith("started_")
    await site.launched()
    async with site.server() as client:
        assert (await client.ok("games_status", GAME))["status"] == "running"
        gone = ended(await client.ok(tool, GAME))
    assert site.lines("launches")[0]["pid"] in gone
    assert not any(is_alive(pid) for pid in [*gone, *(launch["pid"] for launch in site.lines("launches"))])


async def test_a_stop_asks_the_game_first_and_names_what_stays(site):
    text = f"{game(site)} --ignore-term --hold-bridge &\n{game(site)} --main\necho 1 > '{site.folder}/copied'"
    site.write({"demo": {"target": str(site.script(site.folder / "run.sh", text))}})
    async with site.server({"gabs.stop_verify_seconds": 3}) as client:
        main = (await client.ok("games_start", GAME))["pid"]
        await eventually(lambda: len(site.lines("launches")) == 2)
        (helper,) = {launch["pid"] for launch in site.lines("launches")} - {main}
        result = await client.ok("games_stop", GAME)
        assert (result["code"], [item["pid"] for item in result["remaining"]]) == ("action_succeeded_running", [helper])
        assert (main in [item["pid"] for item in result["ended"]], site.lines("copied")) == (True, [1])
        # A helper is not the game, but it is still ours to end.
        await status_becomes(client, "stopped")
        assert ended(await client.ok("games_kill", GAME)) == {helper}


async def test_a_namesake_from_another_folder_is_not_the_game(site):
    posix_only("the program sleep")
    program = site.unique_program()
    (site.folder / "other").mkdir()
    namesake = shutil.copy(SLEEP, site.folder / "other" / program.name)
    site.configure("--hold-bridge", target=str(program), stopProcessName=program.name)
    before = site.run([namesake, "300"])
    async with site.server(allow=["demo.end_others"]) as client:
        assert (await client.ok("games_kill", GAME))["ended"] == []
        pid = (await client.ok("games_start", GAME, timeout=1))["pid"]
        after = site.run([namesake, "300"])
        assert ended(await client.ok("games_kill", GAME)) == {pid}
        assert (await client.ok("games_status", GAME))["status"] == "stopped"
    assert (before.poll(), after.poll()) == (None, None)


async def test_a_game_that_we_did_not_start_needs_a_grant(site, client):
    program = site.unique_program()
    site.configure(stopProcessName=program.name)
    theirs = await site.run_by_hand(program=program)
    for claimed in (False, True):
        if claimed:
            assert (await client.fails("games_start", GAME))["code"] == "external_instance_detected"
        for tool in ("games_stop", "games_kill"):
            refusal = await client.fails(tool, GAME)
            assert (refusal["capability"], f"pid {theirs.pid}" in refusal["message"]) == ("demo.end_others", True)
    assert theirs.poll() is None
    async with site.server(allow=["demo.end_others"]) as granted:
        assert ended(await granted.ok("games_stop", GAME)) == {theirs.pid}


@pytest.mark.parametrize("mode", ["SteamAppId", "DirectPath"])
async def test_a_store_that_the_launch_opened_is_spared_with_its_other_games(site, client, monkeypatch, mode):
    posix_only("a POSIX shell")
    program = site.unique_program()
    (steam := site.folder / "steam").symlink_to("/bin/sh")
    library = f"{game(site, program)} --ours & {game(site)} --hold-bridge & echo $$ > '{site.folder}/store'; wait"
    opener = site.script(site.folder / "bin/xdg-open", f"{shlex.join([str(steam), '-c', library])} &")
    monkeypatch.setenv("PATH", f"{opener.parent}{os.pathsep}{os.environ['PATH']}")
    target = "480" if mode == "SteamAppId" else str(opener)
    site.write({"demo": {"launchMode": mode, "target": target, "stopProcessName": program.name}})
    pid = (await client.ok("games_start", GAME))["pid"]
    await eventually(lambda: len(site.lines("launches")) == 2 and site.lines("store"))
    assert ended(await client.ok("games_kill", GAME)) == {pid}
    (other_game,) = {launch["pid"] for launch in site.lines("launches")} - {pid}
    assert (is_alive(other_game), is_alive(site.lines("store")[0])) == (True, True)


async def test_a_running_steams_answer_to_our_launch_is_ours_but_not_a_later_start_by_hand(site, monkeypatch):
    posix_only("the program sleep")
    name = site.unique_program().name
    program = shutil.copy(SLEEP, install_steam_app(site) / name)
    (site.folder / "other").mkdir()
    namesake = shutil.copy(SLEEP, site.folder / "other" / name)
    opener = site.script(site.folder / "bin/xdg-open", "")
    monkeypatch.setenv("PATH", f"{opener.parent}{os.pathsep}{os.environ['PATH']}")
    entry = {"launchMode": "SteamAppId", "target": "480", "stopProcessName": name}
    site.write({"demo": entry}, timeouts={"startup": {"processStartSeconds": 0.1}})
    async with site.server({"steam_dir": str(site.folder / "Steam")}) as client:
        assert (await client.ok("games_start", GAME))["code"] == "unobserved"
        another_game, ours = site.run([namesake, "300"]), site.run([program, "300"])
        assert ended(await client.ok("games_kill", GAME)) == {ours.pid}

        await client.ok("games_start", GAME)
        ours = site.run([program, "300"])
        await status_becomes(client, "running")
        ours.kill()
        ours.wait()
        theirs = site.run([program, "300"])
        assert (await client.fails("games_kill", GAME))["code"] == "capability_required"
    assert (another_game.poll(), theirs.poll()) == (None, None)


async def test_a_launch_of_the_first_release_is_ended_whole(site):
    site.write({"demo": {"target": str(site.script(site.folder / "run.sh", f"{game(site)} --hold-bridge &"))}})
    async with site.server() as client:
        await client.ok("games_start", GAME, timeout=1)
    pid = (await site.launched())["pid"]
    site.edit_state("claim.json", launch=None)
    async with site.server() as client:
        assert ended(await client.ok("games_kill", GAME)) == {pid}

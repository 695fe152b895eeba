"""What is stored survives a killed process and a full disk, and opens in later releases."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import anyio
import pytest

from gamemcp_gabs.state.records import Claim, EndpointCache, Exit, History, Lease
from tests.gabs.helpers import GAME, posix_only

STORED = Path(__file__).with_name("stored")
WRITER = """
import anyio, gamemcp, sys
from gamemcp_gabs.config.editing import edit_games
from gamemcp_gabs.state.records import Claim

async def main():
    async with gamemcp.open_runtime(gamemcp.Options(only=["gabs"])) as runtime:
        game = runtime.game("demo")
        session = game.session
        claim = Claim(game_id="demo", source="external", phase="active", context=session.context(None))

        def write():
            session.track_record.count_start(claim)
            session.store.write(claim)

        while True:
            await session.store.locked(write)
            edit_games(game.folders, lambda games: games.update({f"g{len(games)}": {}}))
            print("done", flush=True)

anyio.run(main)
"""
FULL_DISK = """
import resource, sys
from gamemcp.__main__ import main
resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))
main()
"""


def holds(opened, stored):
    """A later release may add fields, but keeps every stored one."""
    if not isinstance(stored, dict):
        return opened == stored
    return all(key in opened and holds(opened[key], value) for key, value in stored.items())


def environment(site):
    return os.environ | {"GAMEMCP_HOME": str(site.home), "GAMEMCP_GABS_CONFIG_DIR": str(site.config_dir)}


@pytest.mark.parametrize(
    ("name", "kind"),
    [("claim", Claim), ("history", History), ("lease", Lease), ("exit", Exit), ("endpoint", EndpointCache)],
)
def test_each_stored_sample_opens_whole(name, kind):
    content = (STORED / f"{name}.json").read_bytes()
    assert holds(kind.model_validate_json(content).model_dump(mode="json", by_alias=True), json.loads(content))


@pytest.mark.anyio
async def test_a_stored_track_record_still_matches_its_config(site, client):
    posix_only("the POSIX paths of the stored config")
    shutil.copy(STORED / "last-good-config.json", site.config_file)
    await client.ok("games_list")
    folder = client.runtime.game("demo").session.store.folder
    folder.mkdir()
    shutil.copy(STORED / "history.json", folder)
    (record,) = (await client.ok("games_show", GAME))["trackRecord"]
    assert (record["workloadStarts"], record["startsByInputs"]) == (2, {"world": 2})


def test_writers_that_are_killed_lose_nothing_that_they_acknowledged(site):
    site.configure()
    dice, acknowledged = random.Random(6), 0
    for _ in range(2):
        writers = [
            subprocess.Popen([sys.executable, "-c", WRITER], env=environment(site), stdout=subprocess.PIPE)
            for _ in "ab"
        ]
        try:
            assert all(writer.stdout.readline() for writer in writers)
            time.sleep(dice.uniform(0.02, 0.1))
        finally:
            for writer in writers:
                writer.kill()
                with writer:
                    acknowledged += 1 + writer.stdout.read().count(b"\n")
        assert len(json.loads(site.config_file.read_bytes())["games"]) > acknowledged
        assert (
            History.model_validate_json(site.state_file("history.json").read_bytes()).profiles[""].workload_starts
            >= acknowledged
        )
        assert Claim.model_validate_json(site.state_file("claim.json").read_bytes()).game_id == "demo"


@pytest.mark.anyio
async def test_a_full_disk_changes_nothing_and_starts_nothing(site, connected):
    posix_only("RLIMIT_FSIZE")
    await connected.ok("games_stop", GAME)
    before = [path.read_bytes() for path in (site.config_file, site.state_file("history.json"))]
    for arguments in (["add", "new", "--description", "x" * 600], ["start", "demo"]):
        command = [sys.executable, "-B", "-c", FULL_DISK, "games", *arguments]
        done = await anyio.run_process(command, env=environment(site), check=False)
        assert (done.returncode, b"too large" in done.stderr, b"Traceback" in done.stderr) == (1, True, False), (
            done.stderr
        )
    assert [path.read_bytes() for path in (site.config_file, site.state_file("history.json"))] == before
    assert len(site.lines("launches")) == 1
    assert (await connected.ok("games_start", GAME))["code"] == "started_connected"


@pytest.mark.anyio
async def test_a_track_record_that_cannot_be_read_is_set_aside_not_overwritten(site, connected):
    history = site.state_file("history.json")
    history.write_text('{"version": 2}')
    await connected.ok("games_stop", GAME)
    assert [path.read_text() for path in history.parent.glob("history.json.*.bak")] == ['{"version": 2}']

"""Passwords and keys stay out of results, events, logs and saved scenarios. Harmless values garble nothing."""

import json
import stat

import httpx2
import pytest

from gamemcp_gabs.config import secrets
from gamemcp_gabs.config.model import LaunchInput
from gamemcp_gabs.lifecycle import inspection
from tests.gabs.helpers import GAME, hook, posix_only, status_becomes
from tests.support import http_server

pytestmark = pytest.mark.anyio

INPUTS = {
    "join": {"description": "The server's password.", "type": "string", "args": ["--join=${value}"]},
    "map": {"description": "A map.", "type": "string", "args": ["--map", "${value}"]},
    "seed": {"description": "A seed.", "type": "integer", "args": ["--seed", "${value}"]},
}
GIVEN = {"join": "hunter2\\é", "map": "Westmarch", "seed": 7}
ENV = {"WORLD_API_KEY": "sk-of-the-config", "WORLD_OWNER": "open sesame", "MODE": "test", "LEVEL": "1"}
SECRETS = ("hunter2", "sk-of-the-config", "rcon-of-the-config", "ours-alone")


def leaks(*texts):
    return [secret for secret in SECRETS for text in texts if secret in text]


@pytest.fixture
def configured(site, monkeypatch):
    monkeypatch.setenv("GAMEMCP_WORLD_KEY", "ours-alone")
    site.configure("+rcon_password", "rcon-of-the-config", env=ENV, launchInputs=INPUTS)


@pytest.mark.parametrize(
    ("args", "shown"),
    [
        (["+rcon_password", "x", "+map", "gm_flatgrass"], ["+rcon_password", "[hidden]", "+map", "gm_flatgrass"]),
        (["+sv_setsteamaccount", "ABC", "-authkey", "k"], ["+sv_setsteamaccount", "[hidden]", "-authkey", "[hidden]"]),
        (["-password", "-dashed"], ["-password", "[hidden]"]),
        (["--accessToken=a b", "/pass:x"], ["--accessToken=[hidden]", "/pass:[hidden]"]),
        (["-Dapi.key=x", "+rcon_password a b"], ["-Dapi.key=[hidden]", "+rcon_password [hidden]"]),
        (["Island?ServerPassword=x?Port=1"], ["Island?ServerPassword=[hidden]?Port=1"]),
        (["-c", "game +sv_password 'a b' -fast"], ["-c", "game +sv_password '[hidden]' -fast"]),
        (["--db", "postgres://me:pw@host/db"], ["--db", "postgres://me:[hidden]@host/db"]),
        (["--auth", "--windowed", "--auth=false", "--key-file", "a.pem", "--no-password", "-x", "C:/keys/a"], None),
    ],
)
def test_the_secrets_among_arguments(args, shown):
    assert secrets.shown_arguments(args) == (shown or args)


def test_the_secrets_among_variables_and_inputs():
    env = ENV | {"LICENCE": "lic_9fK2mQ7xLp0ZaB4c", "USE_AUTH": "true", "SAVES": "/home/me/SaveGames2024"}
    assert [name for _, name in secrets.of_command([], env)] == ["WORLD_API_KEY", "LICENCE"]

    def is_secret(name, value="abcd", **keys):
        return secrets.is_secret_input(name, LaunchInput(**{"description": "Text.", "type": "string"} | keys), value)

    assert is_secret("password")
    assert is_secret("code", args=["+sv_password", "${value}"])
    assert is_secret("code", env={"SERVER_TOKEN": "${value}"})
    assert is_secret("code", "9fK2mQ7xLp0ZaB4c")
    assert not is_secret("map", "gm_construct_v2", args=["+map", "${value}"])
    assert not is_secret("auth", enum=["abcd"])


async def test_what_a_game_tells_of_its_launch_is_hidden_and_nothing_else(site, configured, client):
    await client.ok("games_start", GAME, launchInputs=GIVEN)
    launch = await site.launched()
    assert "GAMEMCP_WORLD_KEY" not in launch["env"]
    assert (launch["args"][2], launch["env"]["WORLD_API_KEY"]) == ("--join=hunter2\\é", "sk-of-the-config")
    told = [await client.call("demo_test_tell"), await client.call("games_show", GAME)]
    assert told[1].value["game"]["args"][-2:] == ["+rcon_password", "[hidden]"]
    assert "[env WORLD_OWNER]" in json.dumps(told[0].events)
    harmless = {"text": "A test of Westmarch, level 1, took 7 s"}
    assert await client.ok("demo_test_echo", harmless) == harmless

    told += [await client.call("demo_test_crash"), await client.call("games_status", GAME)]
    output = told[-1].value["lastExit"]["outputTail"]
    assert "'--map', '[launch input]', '--seed', '[launch input]'" in output
    assert all(f"'{name}': '[env {name}]'" in output for name in ("MODE", "WORLD_OWNER")), output
    assert "'LEVEL': '1'" in output
    log = site.state_file("launch.log").read_text(encoding="utf-8", errors="replace")
    assert leaks(log, *(reply.text + json.dumps(reply.events) for reply in told)) == []
    assert [text for text in ("Westmarch", "open sesame", launch["env"]["GABP_TOKEN"]) if text in log + output] == []


@pytest.mark.parametrize("can_inspect", [True, False])
async def test_a_second_server_hides_them_too_though_no_input_is_stored(site, configured, monkeypatch, can_inspect):
    async with site.server() as first:
        await first.ok("games_start", GAME, launchInputs=GIVEN)
    if not can_inspect:
        monkeypatch.setattr(inspection, "given_texts", lambda _processes: [])
    site.configure()
    async with site.server() as second:
        told = [await second.call("demo_test_tell"), await second.call("demo_test_crash")]
        assert "--join=[hidden]" in told[0].value["args"]
        output = (await status_becomes(second, "stopped"))["lastExit"]["outputTail"]
    assert "'--seed', '[launch input]'" in output
    assert leaks(output, *(reply.text + json.dumps(reply.events) for reply in told)) == []
    assert not [path for path in site.home.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


async def test_a_saved_scenario_holds_no_text_that_was_a_launch_input(site, configured, client):
    await client.ok("games_start", GAME, launchInputs=GIVEN)
    await client.ok("demo_test_echo", a=1)
    await client.ok("games_save_scenario", path="join.toml")
    (path,) = site.home.rglob("join.toml")
    saved = path.read_text(encoding="utf-8")
    assert (leaks(saved), "Westmarch" in saved, "JOIN" in saved, "seed = 7" in saved) == ([], False, True, True), saved


async def test_a_hook_gets_none_of_our_keys_and_tells_none_of_its_own(site, configured, client):
    script = "import os; print(os.environ['WORLD'], os.environ.get('GAMEMCP_WORLD_KEY')); raise SystemExit(9)"
    site.configure(lifecycle={"status": hook(script, env={"WORLD": "of the hook"}, timeoutSeconds=60)})
    assert (await client.ok("games_status", GAME))["detail"].endswith("[env WORLD] None")


async def test_files_are_private_and_the_log_is_capped(site, client):
    posix_only("file modes")
    script = "import sys; sys.stdout.write(('x' * 99 + '\\n') * 150_000); sys.exit('last')"
    site.configure(args=["-S", "-c", script], env=ENV)
    assert (await client.fails("games_start", GAME))["outputTail"].endswith("last")
    stored = [path for path in (site.home / "state/gabs").rglob("*") if path.is_file() and path.suffix != ".lock"]
    assert sum(path.stat().st_size for path in stored) < 9_000_000
    assert {stat.S_IMODE(path.stat().st_mode) for path in stored} == {0o600}
    site.configure("--exit=3")
    assert (await client.fails("games_start", GAME))["outputTail"] == "cannot open the save file"


def test_the_api_key_guards_the_http_server(site):
    site.configure(top={"apiKey": "open-sesame"})
    with http_server(site.home, "--only=gabs", f"--configDir={site.config_dir}", token=True) as (url, _):

        def is_refused(token):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return httpx2.post(f"{url}/mcp", json={}, headers=headers, trust_env=False).status_code == 401

        assert [is_refused(token) for token in (None, "wrong", "open-sesame")] == [True, True, False]

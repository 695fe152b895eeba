import stat
import sys
from pathlib import Path

import httpx2
import pytest
from pydantic import SecretStr

from gamemcp import Game, GameSource, Settings, Tool, ToolError, hookimpl, looks_secret
from gamemcp._server.tokens import choose_token
from gamemcp.testing import spawn
from tests.core import chess
from tests.core.test_discovery import plugin_of
from tests.support import http_server, run_cli

KEY = 'sé"same-123'
LOBBY = """
from gamemcp import *

class Lobby(Game):
    async def start(self, ctx, password: str, pin: int = 0, level: str = ""):
        self.host.secrets.add(password, "password")
        self.host.secrets.add(str(pin), "pin", masked=False)
        return {"opened": password == "hunter2!" and pin == 4711}

@hookimpl
def gamemcp_games():
    return [Lobby("lobby")]
"""


class Leaky:
    @hookimpl
    def gamemcp_settings(self):
        class LeakySettings(Settings):
            key: SecretStr | None = None

        return LeakySettings

    @hookimpl
    def gamemcp_games(self):
        async def tell(ctx, how: str):
            ctx.game.events.emit("print", f"key={KEY}", detail={"key": KEY})
            if how == "return":
                return {"nested": [f"the key is {KEY}."], "variable": "from-the-variable"}
            raise ToolError("refused", KEY) if how == "refuse" else RuntimeError(KEY)

        return [Game("leaky", tools=[Tool("tell", "Gives the key away.", tell)])]


async def test_a_secret_reaches_no_result_event_or_log(serve, monkeypatch, capfd):
    monkeypatch.setenv("GAMEMCP_MEMORY_SEARCH_API_KEY", "from-the-variable")
    async with serve(plugins={"leaky": Leaky()}, settings={"leaky.key": KEY}) as client:
        reply = await client.call("leaky_tell", how="return")
        assert reply.value == {"nested": ["the key is [hidden]."], "variable": "[hidden]"}
        assert (reply.events[0]["text"], reply.events[0]["detail"]) == ("key=[hidden]", {"key": "[hidden]"})
        assert (await client.call("leaky_tell", how="refuse")).value["message"] == "[hidden]"
        assert "RuntimeError: [hidden]" in (await client.call("leaky_tell", how="crash")).text
        assert (await client.ok("games_events", gameId="leaky", match="same-1"))["events"] == []
    log = capfd.readouterr().err
    assert ("RuntimeError: [hidden]" in log, "same-123" in log) == (True, False)


async def test_a_short_secret_does_not_spoil_longer_words(serve):
    async with serve() as client:
        client.runtime.secrets.add("test", "password")
        assert await client.ok("chess_echo", text="playtest +password test") == {"text": "playtest +password [hidden]"}


@pytest.mark.parametrize("name", ["+rcon_password", "OPENAI_API_KEY", "apiKey", "--auth-token", "sv_setsteamaccount"])
def test_names_of_secrets(name):
    assert looks_secret(name)
    assert not any(map(looks_secret, ["sv_gravity", "keyboard_layout", "passive_mode", "author", "+map"]))


async def test_a_scenario_refers_to_secrets_by_variable(home, tmp_path):
    variables = chess.installed(tmp_path / "site", lobby=LOBBY)
    async with spawn(home, "--only", "chess,lobby", env=variables) as client:
        await client.ok("games_start", gameId="lobby", password="hunter2!", pin=4711, level="cave")
        await client.ok("chess_echo", text="$5 rcon hunter2!")
        saved = await client.ok("games_save_scenario", path="lobby", expect={"text": "$5 rcon hunter2!"})
    text = Path(saved["path"]).read_text(encoding="utf-8")
    assert ("hunter2" in text, "4711" in text, "cave" in text) == (False, False, True)
    assert saved["needsVariables"] == ["GAMEMCP_SECRET_PASSWORD", "GAMEMCP_SECRET_PIN"]
    done = run_cli(home, "run", saved["path"], "--only", "chess,lobby", env=variables)
    assert (done.returncode, "Set the variable GAMEMCP_SECRET_PASSWORD" in done.stderr) == (2, True)
    given = {"GAMEMCP_SECRET_PASSWORD": "hunter2!", "GAMEMCP_SECRET_PIN": "4711"}
    done = run_cli(home, "run", saved["path"], "--only", "chess,lobby", env=variables | given)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_scenario_reads_no_other_variable(home, tmp_path):
    (file := tmp_path / "a.toml").write_text('[[steps]]\ntool = "echo"\narguments.text = { "$env" = "$PATH" }')
    done = run_cli(home, "run", file, "--only", "")
    assert (done.returncode, "must start with GAMEMCP_SECRET_" in done.stderr) == (2, True)


def is_private(path):
    return sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600


async def test_a_config_that_holds_a_key_is_the_users_alone(serve, home, installed):
    home.mkdir()
    (config := home / "config.toml").write_text("# mine\n")
    config.chmod(0o644)
    assert run_cli(home, "setup", "chess", "--set", "http_token=abcdefgh", env=installed).returncode == 0
    assert (is_private(config), "abcdefgh" in config.read_text()) == (True, True)
    config.chmod(0o644)
    async with serve():
        assert is_private(config)


async def test_http_has_a_token_by_default_which_the_relay_finds(home, installed):
    with http_server(home, "--only", "chess", env=installed, token=True) as (url, _):
        token = (home / "http-token").read_text()
        assert (len(token) > 30, is_private(home / "http-token")) == (True, True)
        with httpx2.Client(base_url=url, trust_env=False) as http:
            assert http.post("/mcp", json={}).status_code == 401
            assert http.post("/mcp", json={}, headers={"Authorization": f"Bearer {token}"}).status_code != 401
        async with spawn(home, "--connect", url) as client:
            assert await client.ok("chess_echo", text=token) == {"text": "[hidden]"}


async def test_the_setting_comes_before_a_plugins_key(serve):
    source = type("Source", (GameSource,), {"refresh": lambda _: [], "http_token": lambda _: "the-api-key"})
    for settings, token in [({}, "the-api-key"), ({"http_token": "the-setting"}, "the-setting")]:
        async with serve(plugins={"many": plugin_of(source())}, settings=settings) as client:
            assert (await choose_token(client.runtime))[0] == token

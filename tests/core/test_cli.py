import json
import sys
import tomllib
from pathlib import Path

import pytest

from gamemcp._cli.setup import _Terminal
from tests.core import chess
from tests.support import run_cli

SETS_UP = """
from gamemcp import Capability, Check, Game, Settings, hookimpl

class GoSettings(Settings):
    size: int = 19
    found: str = ""

class Go(Game):
    async def setup(self, user):
        if user.confirm("Use the board on the shelf?"):
            user.save("go.found", "shelf")

    async def doctor(self):
        return [Check("stones", "fail", "None left.", "Buy stones.")]

gamemcp_settings = hookimpl(lambda: GoSettings, specname="gamemcp_settings")

@hookimpl
def gamemcp_games():
    return [Go("go", capabilities=[Capability("unsafe", "Cheat."), Capability("write", "Write.")])]
"""


@pytest.fixture
def cli(home, tmp_path):
    env = chess.installed(tmp_path / "site", go=SETS_UP, broken="raise RuntimeError('no board')")
    return lambda *arguments, **options: run_cli(home, *arguments, env=env | options.pop("env", {}), **options)


def test_call_prints_the_result_and_exits_with_1_on_a_tool_error(cli):
    done = cli("call", "chess_say", "-", "--only", "chess", stdin='\ufeff{"text": "é"}\r\n')
    assert (done.returncode, done.stdout, "é 0" in done.stderr) == (0, "{}\n", True)
    refused = cli("call", "script", '{"code": "x"}', "--only", "chess")
    assert (refused.returncode, json.loads(refused.stdout)["code"]) == (1, "capability_required")
    assert cli("call", "script", '{"code": "x"}', "--only", "chess", "--allow", "chess.unsafe").stdout == "ran x\n"
    unquoted = cli("call", "echo", "{text:a}", "--only", "chess")
    assert (unquoted.returncode, "not JSON" in unquoted.stderr) == (2, True)


def test_call_saves_pictures(cli):
    done = cli("call", "photo", '{"side": 4}', "--only", "chess")
    assert Path(done.stderr.partition("Saved ")[2].strip()).read_bytes().startswith(b"\x89PNG")


def test_tools_searches(cli):
    assert cli("tools", "run", "a", "script", "--only", "chess").stdout.splitlines()[2].startswith("chess_script")
    listed = json.loads(cli("tools", "--json", "--only", "chess", "--tools", "chess.board").stdout)
    assert listed[-1]["name"] == "chess_script"


def test_setup_stores_settings_keeps_comments_and_only_offers_grants(cli, home):
    home.mkdir()
    (home / "config.toml").write_bytes(b"\xef\xbb\xbf# mine\r\n[chess]\r\nboard = 'ice'\r\n")
    done = cli("setup", "go", "--yes", "--set", "go.size=9", "--allow", "go.write")
    assert "gamemcp allow go.unsafe" in done.stdout
    text = (home / "config.toml").read_text(encoding="utf-8")
    assert "# mine" in text
    assert tomllib.loads(text) == {"chess": {"board": "ice"}, "go": {"found": "shelf", "size": 9}}
    assert json.loads((home / "grants.json").read_text())["allow"] == ["go.write"]


@pytest.mark.parametrize("key", ["go.names", "chess.names", "names"])
@pytest.mark.parametrize("value", [{"a": "b", "c": {"d": 1}}, "text", ["x"]])
@pytest.mark.parametrize(
    "text",
    [
        "go.size = 9\nmax_result_bytes = 40000\n",
        "go = { size = 9 }\nmax_result_bytes = 40000",
        "go.size = 9\nchess.port = 1\ngo.found = 'x'\n[maze]\nsize = 2",
        "[go.names]\nold = 1\n[chess]\nport = 1\n[go]\nsize = 9\n",
    ],
)
def test_saving_a_setting_moves_no_other(tmp_path, text, key, value):
    (path := tmp_path / "config.toml").write_text(text, encoding="utf-8")
    _Terminal(path, yes=True).save(key, value)
    wanted = tomllib.loads(text)
    table, _, name = key.rpartition(".")
    (wanted.setdefault(table, {}) if table else wanted)[name] = value
    assert tomllib.loads(path.read_text(encoding="utf-8")) == wanted


def test_a_no_break_space_in_the_config_is_named(cli, home):
    home.mkdir()
    (home / "config.toml").write_text("version =\N{NO-BREAK SPACE}1\n", encoding="utf-8")
    assert "line 1 has a no-break space" in cli("tools").stderr


def test_allow_names_a_misspelt_capability_and_stores_nothing(cli, home):
    done = cli("allow", "go.write", "chess.unsave")
    assert (done.returncode, "Did you mean 'chess.unsafe'" in done.stderr) == (2, True)
    assert not (home / "grants.json").exists()


def test_doctor_prints_the_fix_beside_each_failure(cli):
    done = cli("doctor", "--only", "chess,go,broken")
    assert (done.returncode, "✗ stones: None left.\n      Fix: Buy stones." in done.stdout) == (1, True)
    assert "no board" in done.stdout
    report = json.loads(cli("doctor", "--only", "chess", "--json").stdout)
    assert report["ok"] is True
    assert report["checks"][-1] == {"game": "chess", "name": "game", "status": "ok", "detail": "ready", "fix": ""}


@pytest.mark.skipif(sys.platform != "linux", reason="WSL is Linux")
def test_doctor_explains_wsl(cli):
    done = cli("doctor", "--only", "chess", env={"WSL_DISTRO_NAME": "Debian"})
    assert "Windows side" in done.stdout
    assert '"command":"py.exe"' in done.stdout


def test_plugins_shows_versions_and_tracebacks(cli):
    printed = cli("plugins").stdout
    assert next(row for row in printed.splitlines() if row.startswith("chess")).split()[1:3] == ["plugin-chess", "1.2"]
    assert "plugin_broken.py" in printed
    assert "RuntimeError: no board" in printed


def test_a_plugin_adds_a_command(cli):
    assert cli("chess-rules").stdout == "Bishops go diagonally.\n"


@pytest.mark.parametrize(
    "command",
    ["--help", "tools", "call games_list", "allow", "plugins", "doctor --only chess", "install zed --print", "run -h"],
)
def test_commands_that_do_not_serve_never_import_mcp(cli, command):
    done = cli(*command.split(), env={"PYTHONVERBOSE": "1"})
    assert done.returncode == 0
    assert "import 'gamemcp'" in done.stderr
    assert "import 'mcp" not in done.stderr

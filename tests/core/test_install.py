import json
import sys
import tomllib
from pathlib import Path

import mcp
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from gamemcp import ToolError
from gamemcp._cli.clients import commented_json
from gamemcp._cli.clients.entries import ServerList
from gamemcp._cli.clients.known import CLIENTS
from tests.core import chess
from tests.support import run_cli

FILES = {
    "claude-desktop": (".config/Claude/claude_desktop_config.json", None, "mcpServers"),
    "claude-code": (".claude.json", ".mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", ".codex/config.toml", "mcp_servers"),
    "vscode": (".config/Code/User/mcp.json", ".vscode/mcp.json", "servers"),
    "zed": (".config/zed/settings.json", ".zed/settings.json", "context_servers"),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"),
    "windsurf": (".codeium/windsurf/mcp_config.json", None, "mcpServers"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", "mcpServers"),
}
ZED = """\ufeff// Zed settings\r
{\r
\t"theme": "One // Dark", /* mine */\r
\t"context_servers": {\r
\t\t"other": {"command": "x",}, // keep\r
\t},\r
}\r
"""
LIMITED = """
from gamemcp import Game, hookimpl

class Old(Game):
    def limitations(self):
        return ["This Python cannot draw."]

@hookimpl
def gamemcp_games():
    return [Old("old")]
"""


@pytest.fixture
def user(tmp_path):
    (tmp_path / "Zoë Doe").mkdir()
    return tmp_path / "Zoë Doe"


@pytest.fixture
def install(home, user, tmp_path):
    env = chess.installed(tmp_path / "site", old=LIMITED) | {"HOME": str(user), "USERPROFILE": str(user)}
    return lambda *arguments, more=None: run_cli(home, "install", *arguments, env=env | (more or {}), cwd=user)


def entry_in(path, key):
    text = path.read_text(encoding="utf-8-sig")
    return (tomllib.loads if path.suffix == ".toml" else commented_json.loads)(text)[key]["gamemcp"]


@pytest.mark.skipif(sys.platform != "linux", reason="the paths are those of Linux")
@pytest.mark.parametrize("client", FILES)
def test_each_client_gets_an_entry_in_its_own_files(client, user, tmp_path, monkeypatch):
    from gamemcp._cli import install as command

    user_file, project_file, key = FILES[client]
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "with_runtime", lambda *_: [])
    assert CliRunner().invoke(command.install, [client]).exit_code == 0
    assert entry_in(user / user_file, key)["command"] == sys.executable
    assert CliRunner().invoke(command.install, [client, "--project"]).exit_code == (0 if project_file else 2)
    assert not project_file or entry_in(tmp_path / project_file, key) == entry_in(user / user_file, key)


def test_the_files_of_windows_and_macos(user, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: user)
    monkeypatch.setenv("APPDATA", str(user / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(user / "Local"))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        assert CLIENTS["vscode"].user_file() == user / "Library/Application Support/Code/User/mcp.json"
        assert CLIENTS["zed"].user_file() == user / ".config/zed/settings.json"
        patch.setattr(sys, "platform", "win32")
        assert CLIENTS["zed"].user_file() == user / "Roaming/Zed/settings.json"
        assert CLIENTS["claude-desktop"].user_file() == user / "Roaming/Claude/claude_desktop_config.json"
        (store := user / "Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming").mkdir(parents=True)
        assert CLIENTS["claude-desktop"].user_file() == store / "Claude/claude_desktop_config.json"


async def test_the_entry_starts_a_server_with_the_options_given(install, user, tmp_path):
    install("cursor", "--only", "chess", "--tools", "chess.board", "--allow", "chess.unsafe")
    entry = entry_in(user / ".cursor/mcp.json", "mcpServers")
    entry["env"]["PYTHONPATH"] = str(tmp_path / "site")
    (user / "anyio.py").write_text("raise SystemExit('a file of the project was imported')")
    async with mcp.Client(mcp.StdioServerParameters(**entry, cwd=user)) as client:
        assert (await client.list_tools()).tools[-1].name == "chess_script"
        assert (await client.call_tool("chess_script", {"code": "x"})).content[0].text == "ran x"


def test_comments_survive_a_second_run_changes_nothing_and_remove_restores(install, user):
    (path := user / ".zed/settings.json").parent.mkdir()
    path.write_bytes(ZED.encode())
    install("zed", "--project", "--only", "chess")
    installed = path.read_bytes()
    assert entry_in(path, "context_servers")["args"][-2:] == ["--only", "chess"]
    assert b"\n" not in installed.replace(b"\r\n", b"")
    assert "already up to date" in install("zed", "--project", "--only", "chess").stdout
    assert [copy.read_bytes() for copy in path.parent.glob("*.bak")] == [ZED.encode()]
    install("zed", "--project", "--remove")
    assert path.read_bytes() == ZED.replace("}, // keep", "} // keep").removeprefix("\ufeff").encode()


def test_toml_keeps_its_comments_and_the_users_own_fields(tmp_path):
    text = "# top\r\n[mcp_servers.gamemcp] # ours\r\ncommand = 'old'\r\nenabled = false\r\n\r\n[other]\r\na = 1\r\n"
    updated = ServerList(tmp_path / "a.toml", "mcp_servers", text).with_entry({"command": "C:\\new\\py", "args": []})
    assert tomllib.loads(updated)["mcp_servers"]["gamemcp"] == {"command": "C:\\new\\py", "enabled": False, "args": []}
    assert updated.startswith("# top\r\n[mcp_servers.gamemcp] # ours\r\n")
    removed = ServerList(tmp_path / "a.toml", "mcp_servers", updated).without_entry()
    assert (tomllib.loads(removed)["other"], "gamemcp" in removed) == ({"a": 1}, False)


@pytest.mark.parametrize("content", [b'{"mcpServers": {', b'{"mcpServers": []}', "{}".encode("utf-16")])
def test_a_file_that_cannot_be_read_is_left_untouched(install, user, content):
    (user / ".mcp.json").write_bytes(content)
    done = install("claude-code", "--project", "--only", "chess")
    assert (done.returncode, "left untouched" in done.stderr) == (2, True)
    assert [path.read_bytes() for path in user.iterdir()] == [content]


def test_print_writes_nothing_and_warnings_are_given(install, user):
    done = install("vscode", "--print", "--only", "old", more={"WSL_DISTRO_NAME": "Debian"})
    assert json.loads(done.stdout)["servers"]["gamemcp"]["type"] == "stdio"
    assert "Warning: old: This Python cannot draw." in done.stderr
    assert ('"command": "py.exe"' in done.stderr) == (sys.platform == "linux")
    assert install("vscode", "--only", "chess", "--allow", "chess.unsave").returncode == 2
    assert list(user.iterdir()) == []


GAPS = st.sampled_from(["", " ", "\n", '\r\n  // a, "b" }\r\n', "/* {, */"])
SCALARS = st.sampled_from(["1", "null", '"// no"', '"a\\",}"', "[1,]"])


@st.composite
def commented_objects(draw, depth=0):
    keys = draw(st.lists(st.sampled_from(["a", "servers", "gamemcp", "z"]), unique=True))
    members = [
        f'{draw(GAPS)}"{key}"{draw(GAPS)}:{draw(GAPS)}'
        + draw(commented_objects(depth + 1) if key == "servers" and depth == 0 else SCALARS)
        + draw(GAPS)
        for key in keys
    ]
    return "{" + ",".join(members) + (draw(st.sampled_from(["", ","])) if keys else "") + draw(GAPS) + "}"


@given(commented_objects())
def test_any_commented_json_keeps_its_values_and_comments(text):
    before = commented_json.loads(text)
    added = commented_json.with_value(text, ["servers", "gamemcp"], {"args": ["é"]})
    servers = before.get("servers", {}) | {"gamemcp": {"args": ["é"]}}
    assert commented_json.loads(added) == before | {"servers": servers}
    assert (added.count("// a"), added.count("/*")) == (text.count("// a"), text.count("/*"))
    del servers["gamemcp"]
    assert commented_json.loads(commented_json.without(added, ["servers", "gamemcp"])) == before | {"servers": servers}


def test_a_byte_order_mark_is_dropped_even_where_the_entry_is_current(tmp_path):
    text = '\ufeff{"mcpServers": {"other": {}, "gamemcp": {"command": "python"}}}'
    for command in ("python", "another"):
        updated = ServerList(tmp_path / "config.json", "mcpServers", text).with_entry({"command": command})
        assert json.loads(updated)["mcpServers"] == {"other": {}, "gamemcp": {"command": command}}


@pytest.mark.parametrize(
    "servers",
    [
        'mcp_servers.other.command = "x"\n',
        'mcp_servers.gamemcp.command = "x"\n',
        'mcp_servers = { other = { command = "x" } }\n',
        '[mcp_servers]\ngamemcp.command = "x"\n',
        '[mcp_servers.gamemcp.env]\nA = "b"\n\n# Mine.\n[mcp_servers.other]\n',
    ],
)
def test_toml_in_any_layout_keeps_the_settings_and_comments_below_the_entry(tmp_path, servers):
    path, fields = tmp_path / "config.toml", {"command": "python", "env": {"A": "c"}}
    text = f'{servers}model = "mine"\n'
    expected = tomllib.loads(text)
    expected["mcp_servers"]["gamemcp"] = fields
    added = ServerList(path, "mcp_servers", text).with_entry(fields)
    assert tomllib.loads(added) == expected
    removed = ServerList(path, "mcp_servers", added).without_entry()
    del expected["mcp_servers"]["gamemcp"]
    assert {"mcp_servers": {}} | tomllib.loads(removed) == expected
    assert removed.count("# Mine.") == text.count("# Mine.")


def test_options_that_the_user_added_survive_a_second_install(tmp_path):
    arguments = ["-m", "gamemcp", "serve", "--allow", "a.b", "--read-only", "--only=c", "--set", "d=1"]
    servers = ServerList(tmp_path / "mcp.json", "servers", json.dumps({"servers": {"gamemcp": {"args": arguments}}}))
    entry = json.loads(servers.with_entry({"args": ["serve", "--only", "e"]}))["servers"]["gamemcp"]
    assert entry["args"] == ["serve", "--only", "e", "--read-only", "--set", "d=1"]


def test_a_file_of_comments_alone_gets_the_entry(tmp_path):
    text = ServerList(tmp_path / "mcp.json", "servers", "// Mine.").with_entry({"command": "x"})
    assert text.startswith("// Mine.\n")
    assert commented_json.loads(text) == {"servers": {"gamemcp": {"command": "x"}}}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [('{"env": "x"}', "env of gamemcp"), ('{"url": "x"}', "at a URL"), ('{}, "gamemcp": {}', "by hand")],
)
def test_an_entry_that_cannot_be_edited_is_refused_with_the_cause(tmp_path, entry, cause):
    path, text = tmp_path / "mcp.json", f'{{"servers": {{"gamemcp": {entry}}}}}'
    with pytest.raises(ToolError, match=cause):
        ServerList(path, "servers", ServerList(path, "servers", text).with_entry({"command": "x"})).without_entry()

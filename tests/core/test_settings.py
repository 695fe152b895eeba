import pytest

from gamemcp import ToolError


def write_config(home, text, encoding="utf-8"):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(text.encode(encoding))


async def settings_of(serve, **options):
    async with serve(**options) as client:
        return (await client.ok("games_show", gameId="chess"))["settings"]


async def test_set_beats_a_variable_which_beats_the_file(serve, home, monkeypatch):
    write_config(home, "[chess]\nboard = 'stone'\nopenings = ['a']\n")
    assert await settings_of(serve) == {"port": None, "board": "stone", "openings": ["a"]}
    monkeypatch.setenv("GAMEMCP_CHESS_BOARD", "glass")
    monkeypatch.setenv("GAMEMCP_CHESS_OPENINGS", '["b"]')
    assert await settings_of(serve) == {"port": None, "board": "glass", "openings": ["b"]}
    assert (await settings_of(serve, settings={"chess.board": "ice"}))["board"] == "ice"


async def test_a_file_from_a_windows_editor_reads_the_same(serve, home):
    write_config(home, "\ufeff\r\n[chess]\r\n\r\nboard = 'C:\\jeux vidéo\\new'\r\n")
    assert (await settings_of(serve))["board"] == "C:\\jeux vidéo\\new"


@pytest.mark.parametrize(
    ("text", "encoding", "said"),
    [
        ("[chess]\nbord = 'x'", "utf-8", r"Unknown setting 'chess.bord' in .*config.toml. Did you mean 'chess.board'"),
        ("worksapce = 'x'", "utf-8", "Did you mean 'workspace'"),
        ("[chess]\nport = 'high'", "utf-8", "Setting 'chess.port' in .*valid integer"),
        ('[chess]\nboard = "C:\\Users\\x"', "utf-8", r"line 2: .* single quotes: board = 'C:\\Users\\x'"),
        ('\r\nworkspace = "C:\\new\\tools"\r\n', "utf-8", r"line 2: .* single quotes"),
        ("[chess", "utf-8", "not valid TOML"),
        ("version = 2", "utf-8", "has version 2.* Upgrade game-mcp"),
        ("version = '1'", "utf-8", "no quotes, as: version = 1"),
        ("[chess]", "utf-16", "not UTF-8"),
    ],
)
async def test_a_mistake_in_the_file_is_named(serve, home, text, encoding, said):
    write_config(home, text, encoding)
    with pytest.raises(ToolError, match=said):
        await settings_of(serve)


async def test_strays_that_may_belong_to_a_removed_plugin_only_warn(serve, home, monkeypatch):
    write_config(home, "[chest]\nboard = 'x'")
    monkeypatch.setenv("GAMEMCP_WORKSPAEC", "x")
    async with serve() as client:
        table, variable = [item["problem"] for item in (await client.ok("games_list"))["problems"]]
    assert "Did you mean 'chess'" in table
    assert "Did you mean 'GAMEMCP_WORKSPACE'" in variable
    with pytest.raises(ToolError, match=r"Did you mean 'chess\.board'"):
        await settings_of(serve, settings={"chest.board": "x"})

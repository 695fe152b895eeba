"""Paths as callers and users spell them, and the rule for replacing a file."""

from pathlib import Path

import pytest

from gamemcp import Game, Tool, ToolError, files
from tests.core import chess
from tests.core.test_discovery import plugin_of
from tests.support import eventually, run_cli


async def export(ctx, paths: list[str], text: str, world: str = "", overwrite: bool = False):
    async with ctx.replacing(paths, overwrite=overwrite, origin=world) as replaced:
        for path in paths:
            files.write_atomic(ctx.writable(path), text)
    return [path.name for path in replaced]


async def read(ctx, path: str):
    return {"text": ctx.readable(path).read_text()}


@pytest.fixture
def serve_files(serve):
    tools = [Tool("export", "Writes.", export), Tool("read", "Reads.", read)]
    return serve(plugins={"disk": plugin_of([Game("disk", tools=tools)])})


async def test_only_our_own_unchanged_file_is_replaced(serve_files, home):
    workspace = home / "workspace"
    files.write_atomic(workspace / "level.bin", "the user's")
    async with serve_files as client:
        error = await client.fails("export", paths=["level.gltf", "level.bin"], text="1")
        assert (error["code"], error["executed"], "level.bin" in error["message"]) == ("file_exists", False, True)
        assert {path.name: path.read_text() for path in workspace.iterdir()} == {"level.bin": "the user's"}
        assert await client.ok("export", paths=["a.glb"], text="1", world="land") == []
        assert await client.ok("export", paths=["a.glb"], text="2", world="land") == ["a.glb"]
        assert "something else" in (await client.fails("export", paths=["a.glb"], text="3", world="sea"))["message"]
        (workspace / "a.glb").write_text("X")
        assert "has changed" in (await client.fails("export", paths=["a.glb"], text="3", world="land"))["message"]
        assert await client.ok("export", paths=["a.glb"], text="4", overwrite=True) == ["a.glb"]
    assert (workspace / "a.glb").read_text() == "4"


async def test_every_spelling_of_a_path_reads_the_same_file(serve_files, home):
    files.write_atomic(file := home / "workspace" / "é dir" / "~a.txt", "found")
    files.write_atomic(Path.home() / "at-home.txt", "found")
    async with serve_files as client:
        for path in (f'"{file}"', f" '{file}' ", "é dir\\~a.txt", "./é dir/~a.txt", "~/at-home.txt"):
            assert await client.ok("read", path=path) == {"text": "found"}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("games", "{home}/games"),
        ("$HOME/games", "{user}/games"),
        ("${HOME}/games", "{user}/games"),
        ("%USERPROFILE%/games", "{user}/games"),
        ("~/games", "{user}/games"),
        ("%MY_DISK%/$Recycle.Bin", "{user}/disk/$Recycle.Bin"),
    ],
)
async def test_a_path_setting_does_not_depend_on_the_current_folder(serve, home, monkeypatch, written, expected):
    monkeypatch.setenv("MY_DISK", str(Path.home() / "disk"))
    files.write_atomic(home / "config.toml", f"workspace = '{written}'")
    async with serve() as client:
        assert client.runtime.workspace == Path(expected.format(home=home, user=Path.home()))


async def test_a_path_setting_with_an_unset_variable_is_refused(serve, home):
    files.write_atomic(home / "config.toml", "workspace = '%NOWHERE%/games'")
    with pytest.raises(ToolError, match="variable NOWHERE is not set"):
        async with serve():
            pass


async def test_a_file_is_loaded_again_only_when_it_has_changed(tmp_path):
    loads = []
    cache = files.FileCache(lambda path: loads.append(path) or path.read_text())
    (file := tmp_path / "a").write_text("1")
    await eventually(lambda: files.stamp(file).settled)
    assert (cache.get(file), cache.get(file), len(loads)) == ("1", "1", 1)
    for text in "234":
        file.write_text(text)
        assert cache.get(file) == text


READER = """
from gamemcp import Game, files, hookimpl, tool

@tool()
def read(ctx, path: str):
    files.write_atomic(ctx.game.host.state_dir / "journal", "noise")
    return ctx.readable(path).read_text()

@hookimpl
def gamemcp_games():
    return [Game("reader", tools=[read])]
"""


def test_a_scenario_leaves_the_users_workspace_and_state_alone(home, tmp_path):
    workspace, beside = home / "workspace", tmp_path / "tests"
    for folder, names in [(workspace, ["a.pgn", "b.pgn", "both", "mine"]), (beside, ["both"])]:
        for name in names:
            files.write_atomic(folder / name, folder.name)
    steps = [("chess_save", path, None) for path in ("a.pgn", workspace / "b.pgn")]
    steps += [("read", *pair) for pair in [("a.pgn", "e4"), ("both", "tests"), ("mine", "workspace")]]
    text = "".join(
        f"[[steps]]\ntool = '{tool}'\narguments.path = '{path}'\n" + (f"expect.'@' = '{read}'\n" if read else "")
        for tool, path, read in steps
    )
    files.write_atomic(beside / "a.toml", text)
    variables = chess.installed(tmp_path / "site", reader=READER)
    command = ["run", beside, "--only", "chess,reader"]
    done = run_cli(home, *command, env=variables)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {path.read_text() for path in workspace.iterdir()} == {"workspace"}
    assert [path.name for path in (home / "state").iterdir()] == ["audit.jsonl"]
    (workspace / "both").unlink()
    assert run_cli(home, *command, "--real-workspace", env=variables).returncode == 0
    assert (workspace / "a.pgn").read_text() == "e4"
